"""The checks that a new basis must pass before it is published."""

from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from streamcb.errors import BadFile, ConfigError
from streamcb.model.recipe import Recipe
from streamcb.retrieval.base import ConceptBase
from streamcb.retrieval.table import Table
from streamcb.settings import Building
from streamcb.storage.layers import Layer

if TYPE_CHECKING:
    from streamcb.lab.datasets import RetrievalSet
    from streamcb.model.fit import Fitted  # the builder imports this file, and needs no LAPACK

_ENOUGH_WORDS = 500  # among fewer, a site may really have a single topic
_COLLAPSED = 0.98  # the length of the mean of the unit vectors


def evaluation_set(settings: Building) -> "RetrievalSet | None":
    """Read afresh for each rebuild, so that a mended set needs no restart."""
    if not settings.gate_set:
        return None
    from streamcb.lab.datasets import load_set

    try:
        return load_set(settings.gate_set)
    except BadFile as error:
        raise ConfigError(f"--gate-set: {error}") from None


def objection(
    fitted: "Fitted",
    recipe: Recipe,
    tokens: int,
    current: ConceptBase | None,
    settings: Building,
    force: bool = False,
) -> str | None:
    """Why the basis must be held back, if it must. `force` waives all but the first check."""
    vectors, arrays = fitted.rows.vectors, fitted.basis.to_arrays().values()
    numbers = [vectors, *(array for array in arrays if isinstance(array, np.ndarray))]
    if not all(np.isfinite(array.sum()) for array in numbers):
        return "some vectors are not finite"
    if force or current is None:  # any base serves better than none
        return None
    if len(vectors) >= _ENOUGH_WORDS and np.linalg.norm(vectors.mean(axis=0)) > _COLLAPSED:
        return "the vectors have collapsed onto one direction"
    if (test := evaluation_set(settings)) is None:
        return None

    from streamcb.lab.evaluation import score_base

    manifest = replace(current.manifest, recipe=recipe, tokens=tokens, words=len(fitted.words))
    table = Table(Layer.of(fitted.words, fitted.frequency, fitted.rows))
    candidate = ConceptBase(manifest, table, lambda: fitted.basis)
    before, after = score_base(current, test).mrr, score_base(candidate, test).mrr
    if after < before * (1 - settings.gate_drop):
        return (
            f"MRR on {test.name} fell from {before:.3f} to {after:.3f}, "
            f"by more than {settings.gate_drop:.0%}"
        )
    return None

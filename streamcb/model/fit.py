"""From counts to a basis: section 2 of Bessho et al., and what a recipe adds to it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from streamcb.model.alignment import alignment, procrustes
from streamcb.model.arrays import Ids, unit
from streamcb.model.basis import Basis, Origin, Rows
from streamcb.model.context import context_table
from streamcb.model.corpus import Corpus
from streamcb.model.estimators import STEP, Estimator, eligible
from streamcb.model.hashing import directions
from streamcb.model.order import by_frequency
from streamcb.model.recipe import Recipe
from streamcb.model.smoothing import smoothed
from streamcb.model.sparse import column_sums
from streamcb.model.svd import truncated_svd
from streamcb.model.transforms import transform

_SETTLE_FROM = 32  # uses as a compound; a rarer one is cheap to estimate at each change


class Fitted(NamedTuple):
    basis: Basis
    words: list[str]  # every word that has a vector, the most frequent first
    frequency: Ids
    rows: Rows
    drift: float | None  # from the previous basis, where there is one to compare with


def fit(corpus: Corpus, recipe: Recipe, previous: Basis | None = None) -> Fitted:
    """A new basis, rotated onto the previous one, and the row of every word under it."""
    basis, drift = _aligned_basis(corpus, recipe, previous)
    vocabulary = corpus.vocabulary
    wanted = eligible(vocabulary, np.arange(len(vocabulary)), recipe)
    words = _ranked(corpus, np.flatnonzero(wanted))

    # The rows are the largest thing here, so those that are found move up in place.
    rows = Estimator(corpus, basis, recipe, only=words).rows(words)
    found = np.flatnonzero(rows.origins)
    for start in range(0, len(found) if len(found) < len(words) else 0, STEP):
        at = found[start : start + STEP]
        rows.vectors[start : start + len(at)] = rows.vectors[at]
    rows = Rows(rows.vectors[: len(found)], rows.origins[found], rows.evidence[found])
    words = words[found]
    return Fitted(basis, vocabulary.spell(words), vocabulary.frequency[words], rows, drift)


def fit_basis(corpus: Corpus, recipe: Recipe) -> Basis:
    return _aligned_basis(corpus, recipe, None)[0]


def _ranked(corpus: Corpus, words: Ids) -> Ids:
    return words[by_frequency(corpus.vocabulary.spell(words), corpus.vocabulary.frequency[words])]


def _aligned_basis(
    corpus: Corpus, recipe: Recipe, previous: Basis | None
) -> tuple[Basis, float | None]:
    basis = _decomposed(corpus, recipe)
    unsmoothed = basis.vectors
    if recipe.smooth.wanted:
        basis = smoothed(basis, corpus.thesaurus, recipe.smooth)
    if recipe.estimate.method == "context":
        basis = replace(basis, context=context_table(corpus, basis, unsmoothed, recipe))
    basis = _with_frequent_compounds(corpus, basis, recipe)
    if turn := alignment(basis, previous):
        return basis.rotated(turn[0]), turn[1]
    return basis, None


def _decomposed(corpus: Corpus, recipe: Recipe) -> Basis:
    """The paper's basis: equation (2)."""
    settings, vocabulary, dimensions = recipe.svd, corpus.vocabulary, recipe.svd.dimensions
    by_attribute = recipe.counts.columns == "attributes"
    columns = corpus.counts.columns if by_attribute else corpus.wanted_columns()
    if not set(columns) <= set(corpus.counts.columns):
        corpus.track(columns)
    counted, matrix = corpus.counts.matrix.whole()
    if len(columns) < matrix.shape[1]:
        matrix = corpus.rows(counted, columns)
    words = vocabulary.most_frequent(settings.rows, counted[np.diff(matrix.indptr) > 0])

    counts = corpus.rows(words, columns)
    totals = column_sums(counts)
    u, s, v = truncated_svd(transform(counts, totals, settings), dimensions)
    # A word that shares no context with the rest can fall outside the leading components.
    placed = np.linalg.norm(u, axis=1) > 1e-6
    words, weights = words[placed], s**settings.sigma_power * s / np.hypot(s, settings.noise_floor)

    # A young site's counts are short of rank, but its vectors are as long as they will ever be.
    axes = np.eye(len(s), dimensions, dtype=np.float32)
    if len(s) and (recipe.smooth.wanted or recipe.text.grammar):
        # Hashed directions will join these vectors. To keep their bearing to them from one
        # rebuild to the next, take axes that the columns' names fix, not the SVD's own.
        axes = procrustes(v.T @ directions(columns, dimensions))
    return Basis(
        words=vocabulary.spell(words),
        vectors=unit((u[placed] * weights) @ axes),
        origins=np.full(len(words), Origin.SVD, np.uint8),
        evidence=vocabulary.frequency[words],
        columns=columns,
        column_totals=totals,
        projector=((v * (weights / s)) @ axes).astype(np.float32),
        frame=np.eye(dimensions, dtype=np.float32),
    )


def _with_frequent_compounds(corpus: Corpus, basis: Basis, recipe: Recipe) -> Basis:
    """A compound has no counts to project, so its estimate would cost more with every use."""
    vocabulary = corpus.vocabulary
    frequent = vocabulary.frequency - vocabulary.plain_frequency >= _SETTLE_FROM
    frequent[vocabulary.find(basis.words)] = False
    if not frequent.any():
        return basis
    words = _ranked(corpus, np.flatnonzero(frequent))
    rows = Estimator(corpus, basis, recipe, only=words).settle(words)
    found = np.flatnonzero(rows.origins)
    return replace(
        basis,
        words=basis.words + vocabulary.spell(words[found]),
        vectors=np.vstack([basis.vectors, rows.vectors[found]]),
        origins=np.append(basis.origins, rows.origins[found]),
        evidence=np.append(basis.evidence, rows.evidence[found]),
    )

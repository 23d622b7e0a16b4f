"""Hide known words, estimate each from a few of its sentences, and rank its true vector."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace as with_fields

from streamcb.errors import ConfigError
from streamcb.model.arrays import Ids, Vectors
from streamcb.model.basis import Basis, Origin
from streamcb.model.corpus import Corpus
from streamcb.model.estimators import Estimator, minimum_variance
from streamcb.model.fit import fit_basis
from streamcb.model.postings import Postings
from streamcb.model.recipe import Recipe, SmoothSettings
from streamcb.text.tokens import Tokens


class Scores(NamedTuple):
    """The MRR of the true vector among those of the SVD words."""

    sentences: int
    min_variance: float
    projection: float
    context_only: float  # the recipe's estimate for a word whose spelling says nothing
    with_kanji: float  # the same, given its kanji. The thesaurus never lists a hidden word.


def hide_words(
    corpus: Corpus, recipe: Recipe, hidden: int = 500, sentences: Sequence[int] = (1, 2, 5, 10, 30)
) -> Iterator[Scores]:
    """The hidden words come from those ranked between 10% and 40% of the SVD words."""
    basis, random = fit_basis(corpus, recipe), np.random.default_rng(0)
    size = np.count_nonzero(basis.origins == Origin.SVD)
    if size < 10:
        raise ConfigError("there are too few words to hide any; give more posts")
    places = random.permutation(np.arange(size // 10, size * 4 // 10))[:hidden]
    ids = corpus.vocabulary.find(corpus.vocabulary.spell(places, basis.words))
    skip = np.ones(len(corpus.vocabulary), bool)
    skip[ids] = False
    held, uses = Postings(corpus.sentences, skip).of(ids).by_sentence()
    drawn = [random.permutation(row) for row in np.split(held[uses.indices], uses.indptr[1:-1])]

    def mrr(estimates: Vectors) -> float:
        scores = estimates @ basis.vectors[:size].T
        own = scores[np.arange(len(places)), places]
        return float(np.mean(1 / (scores >= own[:, None]).sum(axis=1)))

    unsmoothed = with_fields(recipe, smooth=SmoothSettings(half_trust=recipe.smooth.half_trust))
    for count in sentences:
        few = _renamed(corpus, ids, [row[:count] for row in drawn])
        new = np.arange(len(corpus.vocabulary), len(few.vocabulary))
        few.track(basis.columns)
        estimator = Estimator(few, _without(basis, places), recipe)
        yield Scores(
            count,
            mrr(minimum_variance(*estimator.contexts(new), basis.vectors)),
            mrr(estimator.projected(new)),
            mrr(Estimator(few, estimator.basis, unsmoothed).estimate(new).vectors),
            mrr(estimator.estimate(new).vectors),
        )


def _renamed(corpus: Corpus, ids: Ids, chosen: list[Ids]) -> Corpus:
    """A corpus of each word's chosen sentences, in which a new word stands in for it."""
    text, words = corpus.sentences, corpus.vocabulary.words
    sentences = np.concatenate(chosen)
    tokens, offsets = text.places(sentences)
    owners = np.repeat(np.repeat(np.arange(len(ids)), list(map(len, chosen))), np.diff(offsets))
    found = text.ids.array[tokens]
    found = np.where(found == ids[owners], len(words) + owners, found).astype(np.int32)
    names = words + [f"{word} " for word in corpus.vocabulary.spell(ids)]
    one_post = np.array([0, len(sentences)])
    renamed = Tokens(names, found, text.spans.array[tokens], offsets, one_post)
    return Corpus.of(renamed, corpus.settings, corpus.thesaurus)


def _without(basis: Basis, places: Ids) -> Basis:
    """Hidden words say nothing about each other."""
    origins, context = basis.origins.copy(), basis.context.copy()
    origins[places] = Origin.NONE
    if len(context):
        context[places] = 0
    return replace(basis, origins=origins, context=context)

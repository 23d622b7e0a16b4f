"""Vectors for the words that the SVD did not see: section 3 of Bessho et al.

An estimate is a function of the basis and of the word's live sentences, and is worked out afresh
when one of them changes. Rare words have few sentences, so this costs about what a running sum
would, needs no dense row of state for each word, and leaves no rounding error after a delete.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from streamcb.model.arrays import Growing, Ids, Vectors, unit
from streamcb.model.basis import Basis, Origin, Rows
from streamcb.model.context import companions, sampled_uses, tally
from streamcb.model.corpus import Corpus
from streamcb.model.hashing import fingerprints
from streamcb.model.postings import Postings, Uses
from streamcb.model.recipe import Recipe
from streamcb.model.smoothing import priors, trust
from streamcb.model.sparse import csr
from streamcb.model.threads import in_threads
from streamcb.model.transforms import transform
from streamcb.model.vocabulary import Vocabulary
from streamcb.text.clean import KATAKANA
from streamcb.text.tokens import offsets_of, ranges

STEP = 4_000  # words estimated at a time
_HEAD_START = 2  # uses: the learned table makes more of a sentence than the SVD does
_LOOSE_PARTS = 0.25  # of the usual weight, for the parts of a run of katakana


def project(rows: csr_array, projector: Vectors) -> Vectors:
    """Equation (3): h V′ Σ′⁻¹, scaled to length 1."""
    return unit(rows @ projector)


def minimum_variance(uses: csr_array, known: csr_array, vectors: Vectors) -> Vectors:
    """The minimiser of equation (6), scaled to length 1.

    Σ_c z(w|c) / (z_k(c) + z(w|c)) · Σ_i z(w_i|c) v(w_i), where `uses` is z(w|c), new words by
    sentences, and `known` is z(w_i|c), sentences by registered words.
    """
    shares = uses.astype(np.float32)
    shares.data /= known.sum(axis=1)[shares.indices] + shares.data
    return unit((shares @ known) @ vectors)


def eligible(vocabulary: Vocabulary, words: Ids, recipe: Recipe) -> NDArray[np.bool_]:
    """Whether the live posts use each word enough for it to be published."""
    frequency, settings = vocabulary.frequency[words], recipe.estimate
    enough = (vocabulary.plain_frequency[words] > 0) | (frequency >= settings.compound_from)
    at = np.flatnonzero(~enough & (frequency >= settings.katakana_from))
    enough[at] = _katakana(vocabulary.spell(words[at]))
    return enough


class Estimator:
    """The current row of any word of a changing corpus, under one basis."""

    def __init__(
        self, corpus: Corpus, basis: Basis, recipe: Recipe, only: Ids | None = None
    ) -> None:
        """If it will be asked about `only` some words, the others need not be indexed."""
        self.corpus, self.basis, self.recipe = corpus, basis, recipe
        settled = corpus.vocabulary.enter(basis.words)
        self._places = Growing(np.full(len(corpus.vocabulary), -1, np.int32))
        self._places.array[settled] = np.arange(len(settled))
        skip = np.full(len(self._places), only is not None)
        if only is not None:
            skip[only] = False
        skip[settled] = True
        self.postings = Postings(corpus.sentences, skip)

    @property
    def places(self) -> NDArray[np.int32]:
        """For each word, its row in the basis, or -1."""
        return self._places.grow_to(len(self.corpus.vocabulary), -1)

    def rows(self, words: Ids) -> Rows:
        basis, size = self.basis, len(words)
        vectors = np.zeros((size, basis.vectors.shape[1]), np.float32)
        rows = Rows(vectors, np.zeros(size, np.uint8), np.zeros(size, np.int64))
        places, wanted = self.places[words], eligible(self.corpus.vocabulary, words, self.recipe)

        at = np.flatnonzero(wanted & (places >= 0))
        rows.vectors[at] = basis.vectors[places[at]]
        rows.origins[at], rows.evidence[at] = basis.origins[places[at]], basis.evidence[places[at]]

        loose = np.flatnonzero(wanted & (places < 0))
        loose = loose[np.argsort(words[loose])]  # words that came together lie together in memory
        steps = [loose[start : start + STEP] for start in range(0, len(loose), STEP)]

        def fill(at: Ids) -> None:
            found = self.estimate(words[at])
            rows.vectors[at] = found.vectors
            rows.origins[at], rows.evidence[at] = found.origins, found.evidence

        if len(steps) > 1:  # once these two have caught up, an estimate only reads
            self.postings.catch_up()
            self.corpus.count_waiting()
        list(in_threads(fill, steps))
        return rows

    def settle(self, words: Ids) -> Rows:
        """`estimate` for frequent words, from a sample of their uses where the method allows."""
        if self.recipe.estimate.method != "context":
            return self.estimate(words)
        uses = sampled_uses(self.corpus, self.basis, words)

        def step(start: int) -> Rows:
            part = uses.part(start, start + STEP)
            return self._finished(part.words, *self.from_uses(part))

        steps = [vars(rows).values() for rows in in_threads(step, range(0, len(words), STEP))]
        return Rows(*map(np.concatenate, zip(*steps, strict=True)))

    def estimate(self, words: Ids) -> Rows:
        """Rows for words that are not settled."""
        settings, vocabulary = self.recipe.estimate, self.corpus.vocabulary
        vectors = np.zeros((len(words), self.basis.vectors.shape[1]), np.float32)
        origins = np.zeros(len(words), np.uint8)
        if settings.method not in ("none", "min-variance"):
            least = 1 if settings.method == "projection" else settings.project_from
            if len(at := np.flatnonzero(vocabulary.plain_frequency[words] >= least)):
                vectors[at] = self.projected(words[at])
                origins[at] = Origin.PROJECTION * vectors[at].any(axis=1)
        at = np.flatnonzero(origins == Origin.NONE)
        if settings.method in ("min-variance", "hybrid"):
            vectors[at] = minimum_variance(*self.contexts(words[at]), self.basis.vectors)
            origins[at] = Origin.MIN_VARIANCE * vectors[at].any(axis=1)
        elif settings.method == "context":
            vectors[at], origins[at] = self.from_uses(self.postings.of(words[at]))
        return self._finished(words, vectors, origins)

    def _finished(self, words: Ids, vectors: Vectors, origins: NDArray[np.uint8]) -> Rows:
        """Add what the words' attributes and kanji say, and scale to length 1."""
        vocabulary = self.corpus.vocabulary
        frequency = vocabulary.frequency[words]
        if self.recipe.smooth.wanted:
            spelled = vocabulary.spell(words)
            vectors += priors(self.basis, spelled, self.recipe.smooth)
            bare = np.flatnonzero(origins == Origin.NONE)
            listed = self.basis.listings(vocabulary.spell(bare, spelled)) >= 0
            spelling = Origin.SPELLING * vectors[bare].any(axis=1)
            origins[bare] = np.where(listed, Origin.THESAURUS, spelling)
        return Rows(unit(vectors), origins, frequency)

    def from_uses(self, uses: Uses) -> tuple[Vectors, NDArray[np.uint8]]:
        """What these uses say about their words, weighted by how far that can be trusted."""
        basis, text = self.basis, self.corpus.sentences
        near, weights, offsets = companions(text, uses)
        places, known = self.places[near], len(basis.context)
        places[places >= known] = -1
        sums = tally(places, weights, offsets, known).sqrt() @ basis.context
        if known < self.recipe.svd.rows:
            # The site is young, so a word that the SVD has not seen is new rather than rare, and
            # may be all that a sentence has.
            strangers, local = self._strangers(near, places < 0)
            weights *= near != np.repeat(uses.words, np.diff(offsets))
            sums += tally(local, weights, offsets, len(strangers)).sqrt() @ strangers
        vectors = unit(sums)
        origins = np.asarray(Origin.CONTEXT * vectors.any(axis=1), np.uint8)
        vectors *= trust(uses.counts + _HEAD_START, self.recipe.smooth)
        if self.recipe.estimate.parts:
            self._add_parts(uses, vectors, origins)
        return vectors, origins

    def _add_parts(self, uses: Uses, vectors: Vectors, origins: NDArray[np.uint8]) -> None:
        text, vocabulary, settings = self.corpus.sentences, self.corpus.vocabulary, self.recipe
        tokens, offsets = ranges(uses.tokens - text.spans.array[uses.tokens], uses.tokens)
        if not len(tokens):
            return
        offsets = offsets[offsets_of(uses.counts)]
        ids = text.ids.array[tokens]
        parts, local = self._strangers(ids, np.ones(len(ids), bool))
        shares = tally(local, np.ones(len(ids), np.int64), offsets, len(parts))
        at = np.flatnonzero(np.diff(offsets))
        # MeCab often cuts an invented word into real ones that have nothing to do with it.
        loose = _katakana(vocabulary.spell(uses.words[at]))
        weights = settings.estimate.parts * np.where(loose, _LOOSE_PARTS, 1).astype(np.float32)
        vectors[at] += weights[:, None] * unit(shares[at] @ parts)
        origins[at] = np.where(loose, Origin.CONTEXT, Origin.COMPOUND)

    def _strangers(self, ids: Ids, wanted: NDArray[np.bool_]) -> tuple[Vectors, Ids]:
        """Vectors that owe nothing to these words' own sentences, and each id's row among them.

        The rows go by spelling, so that sums over them round alike whatever came first.
        """
        vocabulary, basis = self.corpus.vocabulary, self.basis
        words, inverse = np.unique(ids[wanted], return_inverse=True)
        order = np.argsort(fingerprints(vocabulary.spell(words)))
        words, local = words[order], np.full(len(ids), -1)
        local[wanted] = np.argsort(order)[inverse]
        places = self.places[words]
        vectors = np.empty((len(words), basis.vectors.shape[1]), np.float32)
        vectors[places >= 0] = basis.vectors[places[places >= 0]]
        spelled = vocabulary.spell(words[places < 0])
        guessed = unit(priors(basis, spelled, self.recipe.smooth))
        bare = np.flatnonzero(~guessed.any(axis=1))
        guessed[bare] = basis.directions(vocabulary.spell(bare, spelled))
        vectors[places < 0] = guessed
        return vectors, local

    def projected(self, words: Ids) -> Vectors:
        counts = self.corpus.rows(words, self.basis.columns)
        rows = transform(counts, self.basis.column_totals, self.recipe.svd)
        return project(rows, self.basis.projector)

    def contexts(self, words: Ids) -> tuple[csr_array, csr_array]:
        """z(w|c) and z(w_i|c) over the sentences of these words."""
        sentences, uses = self.postings.of(words).by_sentence()
        ids, offsets = self.corpus.sentences.plain(sentences)
        places = self.places[ids]
        known = places >= 0
        known[known] = self.basis.origins[places[known]] == Origin.SVD
        ones = np.ones(np.count_nonzero(known), np.float32)
        return uses, csr(ones, places[known], offsets_of(known)[offsets], len(self.basis.words))


def _katakana(words: list[str]) -> NDArray[np.bool_]:
    return np.fromiter(map(bool, map(KATAKANA.fullmatch, words)), bool, len(words))

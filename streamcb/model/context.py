"""A word's vector from the words near it: the paper's minimum variance, with a learned table.

Minimum variance adds up the vectors of a word's companions, and so lands among its companions.
Here each companion adds what it says about the words that are used near it, which a ridge
regression learns from the SVD words (after Khodak et al., "A La Carte Embedding").
"""

import numpy as np
from scipy.sparse import csr_array

from streamcb.model.arrays import Ids, Vectors, unit
from streamcb.model.basis import Basis, text_weights
from streamcb.model.corpus import Corpus
from streamcb.model.hashing import fingerprints
from streamcb.model.postings import Uses
from streamcb.model.recipe import Recipe
from streamcb.model.sentences import Live, Sentences
from streamcb.model.sparse import csr
from streamcb.text.tokens import offsets_of, ranges

SAMPLE = 24  # uses of a frequent word that stand for all of them
_REACH = 24  # tokens on each side of a word's only use; n uses each reach 1/√n as far
_LEAST_REACH = 4
_NEAR = 840  # a weight is this over the distance: an integer, so its sums are exact in any order
_TEACHERS = 6_000  # the SVD words that the regression learns from
_RIDGE = 0.3
_HALF_LEARNED = 200_000  # tokens at which the regression counts as much as plain vectors do


def sampled_uses(corpus: Corpus, basis: Basis, words: Ids) -> Uses:
    """About `SAMPLE` uses of each word, and at least one.

    A sentence's lot is a hash of its words, so the sample owes nothing to the order of arrival,
    and changes little from one rebuild to the next.
    """
    vocabulary, text = corpus.vocabulary, corpus.sentences
    hashes = np.zeros(len(vocabulary), np.uint32)
    hashes[vocabulary.find(basis.words)] = fingerprints(basis.words).astype(np.uint32)
    row_of = np.full(len(vocabulary), -1, np.int32)
    row_of[words] = np.arange(len(words))
    quota = np.minimum(SAMPLE / vocabulary.frequency[words] * 2**32, 2**32 - 1).astype(np.uint32)
    # Threads may miss each other's updates to this, which only lets more uses through.
    luckiest = np.full(len(words), 2**32 - 1, np.uint32)

    def pick(ids: Ids, offsets: Ids, live: Live) -> tuple[Ids, Ids]:
        lengths, rows = np.diff(offsets), row_of.take(ids)
        drawn = np.add.reduceat(hashes.take(ids), offsets[:-1], dtype=np.uint32)
        at = np.flatnonzero((rows >= 0) & live)
        rows, lots = rows[at], np.repeat(drawn, lengths)[at]
        np.minimum.at(luckiest, rows, lots)
        kept = lots <= np.maximum(quota, luckiest)[rows]
        return at[kept], lots[kept]

    lots, tokens, sentences = text.scan(pick, 0, len(text))
    rows = row_of[text.ids.array[tokens]].astype(np.int64)
    np.minimum.at(luckiest, rows, lots.astype(np.uint32))
    kept = np.flatnonzero(lots <= np.maximum(quota, luckiest)[rows])
    kept = kept[np.argsort(rows[kept], kind="stable")]
    return Uses(words, rows[kept], tokens[kept], sentences[kept])


def companions(text: Sentences, uses: Uses) -> tuple[Ids, Ids, Ids]:
    """The plain words near each use, other than its parts: (word, weight, each row's offset)."""
    spans, bounds = text.spans.array, text.offsets.array
    reach = np.maximum(_REACH / np.sqrt(np.maximum(uses.counts, 1)), _LEAST_REACH)
    reach = reach.astype(np.int64)[uses.rows]
    first, last = uses.tokens - spans[uses.tokens], uses.tokens
    # For each use, the run before it and then the run after it.
    starts = np.column_stack([np.maximum(first - reach, bounds[uses.sentences]), last + 1])
    stops = np.column_stack([first, np.minimum(last + 1 + reach, bounds[uses.sentences + 1])])
    tokens, offsets = ranges(starts.ravel(), stops.ravel())
    distances = np.abs(tokens - np.repeat(np.column_stack([first, last]).ravel(), np.diff(offsets)))
    weights = (_NEAR // np.maximum(np.arange(_REACH + 1), 1))[distances] * (spans[tokens] == 0)
    return text.ids.array[tokens], weights, offsets[2 * offsets_of(uses.counts)]


def tally(columns: Ids, weights: Ids, offsets: Ids, width: int) -> csr_array:
    """Add up each row's whole weights by column, leaving out column -1."""
    held = (columns >= 0) & (weights > 0)
    matrix = csr(weights[held], columns[held], offsets_of(held)[offsets], width)
    matrix.sum_duplicates()
    return matrix.astype(np.float32)


def context_table(corpus: Corpus, basis: Basis, unsmoothed: Vectors, recipe: Recipe) -> Vectors:
    """`Basis.context`, for a basis that holds just its SVD words."""
    size, vocabulary = len(basis.words), corpus.vocabulary
    if not size:
        return basis.vectors
    ids = vocabulary.find(basis.words)
    places = np.full(len(vocabulary), -1, np.int32)
    places[ids] = np.arange(size)

    # A companion is described by its own vector, and by the column that it counts towards.
    numbers = {column: number for number, column in enumerate(basis.columns)}
    renumber = np.array([numbers.get(column, -1) for column in corpus.counts.columns] + [-1])
    by_column = np.pad(unit(basis.projector), ((0, 1), (0, 0)))
    described = np.hstack([unsmoothed, by_column[renumber[corpus.counts.columns_of(ids)[:, 0]]]])

    # The commonest words are unlike any new word, and the rarest have the least certain vectors.
    teachers = np.arange(size // 50, size)[: 2 * _TEACHERS]
    teachers = teachers[:: 1 + (len(teachers) > _TEACHERS)]
    near, weights, offsets = companions(
        corpus.sentences, sampled_uses(corpus, basis, ids[teachers])
    )
    weights *= near != np.repeat(ids[teachers], np.diff(offsets))
    x = unit(tally(places[near], weights, offsets, size).sqrt() @ described)
    gram = (x.T @ x).astype(np.float64) + _RIDGE * np.eye(x.shape[1])
    learned = described @ np.linalg.solve(gram, x.T @ basis.vectors[teachers]).astype(np.float32)
    learned /= max(float(np.linalg.norm(learned, axis=1).mean()), 1e-6)

    share = corpus.tokens / (corpus.tokens + _HALF_LEARNED)
    plain = basis.vectors * text_weights(basis.evidence, corpus.tokens, recipe)[:, None]
    # What all words have in common would add up, and draw every new word to the vaguest ones.
    common = unit(basis.evidence @ plain)
    plain -= np.outer(plain @ common, common)
    return np.asarray(share * learned + (1 - share) * plain, np.float32)

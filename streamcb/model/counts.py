"""Co-occurrence counts: words by attributes, or words by frequent words."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack, vstack

from streamcb.model.arrays import Growing, Ids
from streamcb.model.hashing import fingerprints
from streamcb.model.recipe import CountSettings
from streamcb.model.sentences import by_word
from streamcb.model.sparse import LevelledMatrix, csr, holding, largest_in
from streamcb.model.vocabulary import Vocabulary
from streamcb.text.thesaurus import Thesaurus
from streamcb.text.tokens import offsets_of

_NOT_LOOKED_UP = -2  # most words are only ever compounds, which count towards nothing


def cooccurrences(
    ids: Ids, offsets: Ids, columns_of: Callable[[Ids], Ids], columns: int, settings: CountSettings
) -> tuple[NDArray[np.int64], csr_array]:
    """Figures 1 and 3 of Bessho et al., for the sentences `ids[offsets[s] : offsets[s + 1]]`.

    `columns_of` gives each word's columns, padded with -1. With S the sentence-by-word matrix and
    A the word-by-column map, the counts are Sᵀ(SA), less the self term. Returns words and rows.
    """
    words, in_sentence = by_word(ids, offsets)
    listed = columns_of(words)
    known = listed >= 0
    ones = np.ones(np.count_nonzero(known), np.int32)
    own = csr(ones, listed[known], offsets_of(known.sum(axis=1)), columns)

    total = csr_array((len(words), columns), dtype=np.int32)
    if settings.sentence_weight:
        weighted, uses = own * settings.sentence_weight, in_sentence.sum(axis=1)
        left, right = in_sentence, in_sentence.T.tocsr() @ weighted
        if not settings.self_count:  # inside the product, which spares a pass over its result
            selves = diags_array(uses, format="csr", dtype=np.int32)
            left, right = hstack([left, selves], "csr"), vstack([right, -weighted], "csr")
        total = left @ holding(right, int(uses.max()) * largest_in(right))
    if settings.window:
        _, at_token = by_word(ids, np.arange(len(ids) + 1))
        near = _window(offsets, settings.window)
        windows = at_token @ (near @ (at_token.T.tocsr() @ own))
        total = total + windows if total.nnz else windows
    return words, total


def _window(offsets: Ids, weights: tuple[int, ...]) -> csr_array:
    """Tokens by tokens: the weight for their distance, where they share a sentence."""
    lengths, tokens = np.diff(offsets), np.arange(offsets[-1], dtype=np.int32)
    steps = np.array([*range(-len(weights), 0), *range(1, len(weights) + 1)], np.int32)
    others = tokens[:, None] + steps
    inside = others >= np.repeat(offsets[:-1], lengths)[:, None]
    inside &= others < np.repeat(offsets[1:], lengths)[:, None]
    values = np.broadcast_to(np.array([*weights[::-1], *weights], np.int64), others.shape)
    return csr(values[inside], others[inside], offsets_of(inside.sum(axis=1)), len(tokens))


class Counts:
    """The counts under one list of columns. Rows are word numbers."""

    def __init__(
        self,
        columns: list[str],
        vocabulary: Vocabulary,
        settings: CountSettings,
        thesaurus: Thesaurus,
    ) -> None:
        self._first_spare, self._spare = len(thesaurus.attributes), 0
        if settings.columns == "attributes" and settings.spare_columns:
            self._spare = max(settings.spare_columns, settings.word_columns - self._first_spare)
            # No attribute has a comma in its name.
            columns = thesaurus.attributes + [f"spare,{number}" for number in range(self._spare)]
        self.columns = columns
        self.matrix = LevelledMatrix(len(columns))
        self._vocabulary = vocabulary
        self._settings = settings
        if settings.columns == "attributes":
            self._senses, width = thesaurus.senses, settings.attributes_per_word
        else:
            self._senses, width = {word: (number,) for number, word in enumerate(columns)}, 1
        self._table = Growing(np.zeros((0, width), np.int32))

    def columns_of(self, words: Ids) -> NDArray[np.int32]:
        """For each word, the columns that it counts towards, padded with -1."""
        table = self._table.grow_to(len(self._vocabulary), _NOT_LOOKED_UP)
        new = words[table[words, 0] == _NOT_LOOKED_UP]
        spelled, width = self._vocabulary.spell(new), table.shape[1]
        rows = np.full((len(new), width), -1, np.int32)
        if self._spare:
            rows[:, 0] = self._first_spare + fingerprints(spelled) % self._spare
        for row, senses in enumerate(map(self._senses.get, spelled)):
            if senses:
                rows[row, : len(senses)] = senses[:width]
        table[new] = rows
        return table[words]

    def add(self, ids: Ids, offsets: Ids, sign: int) -> None:
        if len(ids) and self.columns:
            words, counts = cooccurrences(
                ids, offsets, self.columns_of, len(self.columns), self._settings
            )
            self.matrix.add(words, counts if sign > 0 else -counts)

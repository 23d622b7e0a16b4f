"""The way from a word to the places where it is used."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from streamcb.model.arrays import Ids
from streamcb.model.sentences import Live, Sentences
from streamcb.model.sparse import LevelledMatrix, csr
from streamcb.text.tokens import offsets_of

_INDEX_STEP = 2_000_000  # sentences indexed at a time, which bounds the memory for it
_ANY_TOKEN = 2**62


class Uses(NamedTuple):
    """Some occurrences of some words, in the order of the words."""

    words: Ids
    rows: Ids  # which of `words` it is
    tokens: Ids  # its place in the corpus
    sentences: Ids

    def part(self, start: int, stop: int) -> "Uses":
        """The uses of `words[start:stop]`."""
        at = slice(*self.rows.searchsorted([start, stop]))
        return Uses(
            self.words[start:stop], self.rows[at] - start, self.tokens[at], self.sentences[at]
        )

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.rows, minlength=len(self.words))

    def by_sentence(self) -> tuple[Ids, csr_array]:
        """The ascending sentences, and z(w|c): the words by those sentences."""
        sentences, local = np.unique(self.sentences, return_inverse=True)
        matrix = csr(np.ones(len(local), np.int64), local, offsets_of(self.counts), len(sentences))
        matrix.sum_duplicates()
        return sentences, matrix


class Postings:
    """The uses of each word that is not skipped. Catches up when asked."""

    def __init__(self, sentences: Sentences, skip: NDArray[np.bool_]) -> None:
        self._sentences = sentences
        self._wanted = np.append(~skip, True)  # the last entry stands for every later word
        self._matrix = LevelledMatrix(_ANY_TOKEN)  # words by tokens: the sentence, plus 1
        self._indexed = 0

    def catch_up(self) -> None:
        for start in range(self._indexed, end := len(self._sentences), _INDEX_STEP):
            found = self._sentences.scan(self._pick, start, min(start + _INDEX_STEP, end))
            words, tokens, sentences = found
            # Sorting these keys is several times faster than a stable argsort of the words.
            keys = np.sort(words << 32 | np.arange(len(words)))
            words, order = keys >> 32, keys & (2**32 - 1)
            firsts = np.flatnonzero(np.diff(words, prepend=-1))
            offsets = np.append(firsts, len(words))
            self._matrix.add(
                words[firsts], csr(sentences[order] + 1, tokens[order], offsets, _ANY_TOKEN)
            )
        self._indexed = end

    def _pick(self, ids: Ids, offsets: Ids, live: Live) -> tuple[Ids, Ids]:
        at = np.flatnonzero(self._wanted.take(ids, mode="clip") & live)
        return at, ids[at]

    def of(self, words: Ids) -> Uses:
        """Every use of these words in a live sentence."""
        self.catch_up()
        found = self._matrix.take(words)
        rows, sentences = np.repeat(np.arange(len(words)), np.diff(found.indptr)), found.data - 1
        live = self._sentences.alive.array[sentences]
        return Uses(words, rows[live], found.indices[live], sentences[live])

"""Words, their numbers, and how often the live posts use them."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from streamcb.model.arrays import Arrays, Growing, Ids
from streamcb.model.order import by_frequency

_COMMON = 8  # uses


class Vocabulary:
    def __init__(self, stored: Arrays | None = None) -> None:
        self.words: list[str] = list(stored["words"]) if stored else []
        self._numbers: dict[str, int] = {}
        self._whole = not stored  # whether `_numbers` has every word
        frequency, joined = np.zeros((2, len(self.words)), np.int64)
        if stored:
            np.add.at(frequency, stored["ids"], 1)
            np.add.at(joined, stored["ids"][np.flatnonzero(stored["spans"] > 0)], 1)
        self._frequency, self._plain = Growing(frequency), Growing(frequency - joined)

    def __len__(self) -> int:
        return len(self.words)

    @property
    def frequency(self) -> NDArray[np.int64]:
        return self._frequency.array

    @property
    def plain_frequency(self) -> NDArray[np.int64]:
        """Uses as a single token. It is 0 for a word seen only as a compound."""
        return self._plain.array

    @property
    def numbers(self) -> dict[str, int]:
        if not self._whole:
            self._numbers = dict(zip(self.words, range(len(self.words)), strict=True))
            self._whole = True
        return self._numbers

    def find(self, words: Sequence[str]) -> NDArray[np.int32]:
        """Each word's number, or -1."""
        if not self._whole:
            # A rebuild looks up only common words, and so is spared a table of millions of others.
            if not self._numbers:
                common = np.flatnonzero(self.frequency >= _COMMON)
                self._numbers = dict(zip(self.spell(common), common.tolist(), strict=True))
            if (found := _numbers_in(self._numbers, words)).min(initial=0) >= 0:
                return found
        return _numbers_in(self.numbers, words)

    def enter(self, words: Sequence[str]) -> NDArray[np.int32]:
        """The numbers of distinct words, adding those that are new."""
        numbers = self.find(words)
        new = np.flatnonzero(numbers < 0)
        first, size = len(self), len(self) + len(new)
        numbers[new] = np.arange(first, size)
        fresh = self.spell(new, words)
        self._frequency.grow_to(size)
        self._plain.grow_to(size)
        self._numbers.update(zip(fresh, range(first, size), strict=True))
        self.words += fresh
        return numbers

    def spell(self, ids: Ids, words: Sequence[str] | None = None) -> list[str]:
        return list(map((self.words if words is None else words).__getitem__, ids.tolist()))

    def count(self, ids: Ids, spans: NDArray[np.uint8], sign: int) -> None:
        np.add.at(self.frequency, ids, sign)
        np.add.at(self.plain_frequency, ids[spans == 0], sign)

    def most_frequent(self, limit: int, among: Ids | None = None) -> NDArray[np.int64]:
        """By plain frequency."""
        frequency = self.plain_frequency
        ids = np.flatnonzero(frequency) if among is None else among[frequency[among] > 0]
        if len(ids) > limit:
            ids = ids[frequency[ids] >= np.partition(frequency[ids], -limit)[-limit]]
        return ids[by_frequency(self.spell(ids), frequency[ids])[:limit]].astype(np.int64)


def _numbers_in(numbers: dict[str, int], words: Sequence[str]) -> NDArray[np.int32]:
    return np.fromiter(map(numbers.get, words, repeat(-1)), np.int32, len(words))

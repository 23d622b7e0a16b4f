"""A version's rows: its layers, seen as one table without copying their vectors."""

import copy
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from streamcb.model.arrays import Ids, Vectors
from streamcb.model.basis import Origin
from streamcb.storage.layers import Layer

_FEW = range(2, 9)  # queries
_BLOCK = 128  # rows that stay in the cache


class Table:
    """Immutable. A word keeps its slot in every table that `over` derives from this one."""

    def __init__(self, full: Layer) -> None:
        size = len(full.words)
        self.origins, self.frequency, self.evidence = full.origins, full.frequency, full.evidence
        self.dimensions = full.vectors.shape[1]
        self._full = full
        self._slots = dict(zip(full.words, range(size), strict=True))
        self._later_slots: dict[str, int] = {}
        self._later_words: list[str] = []
        self._deltas: list[tuple[Ids, Vectors]] = []
        self._flat = [full.vectors.reshape(-1).data]  # each layer's vectors
        self._delta_of = np.zeros(size, np.int16)  # 1 for the first delta, 0 for the full layer
        self._row_of = np.arange(size, dtype=np.int32)

    def __len__(self) -> int:
        """The slots, among them those of removed words."""
        return len(self.origins)

    def over(self, delta: Layer) -> "Table":
        table = copy.copy(self)
        new = [
            word
            for word, slot in zip(delta.words, self._find(delta.words), strict=True)
            if slot < 0
        ]
        size = len(self) + len(new)
        table._later_words = self._later_words + new
        table._later_slots = self._later_slots | dict(zip(new, range(len(self), size), strict=True))
        slots = np.array(table._find(delta.words), np.int64)
        moved = slots[delta.has_vector]
        table._deltas = [*self._deltas, (moved, delta.vectors)]
        table._flat = [*self._flat, delta.vectors.reshape(-1).data]
        for name, at, values in (
            ("origins", slots, delta.origins),
            ("frequency", slots, delta.frequency),
            ("evidence", slots, delta.evidence),
            ("_delta_of", moved, len(table._deltas)),
            ("_row_of", moved, np.arange(len(moved))),
        ):
            column = np.pad(getattr(self, name), (0, len(new)))
            column[at] = values
            setattr(table, name, column)
        return table

    def _find(self, words: Iterable[str]) -> list[int]:
        first, later = self._slots, self._later_slots.get
        return [first[word] if word in first else later(word, -1) for word in words]

    def find(self, words: Iterable[str]) -> NDArray[np.int64]:
        """Each word's slot, or -1 if it has no vector."""
        slots = np.array(self._find(words), np.int64)
        if self._deltas and len(self):
            slots[self.origins[slots] == Origin.NONE] = -1
        return slots

    def slot(self, word: str) -> int:
        """`find` for one word."""
        if (slot := self._slots.get(word)) is None:
            slot = self._later_slots.get(word, -1)
        return slot if slot >= 0 and self.origins.item(slot) else -1

    def view(self, slot: int) -> memoryview:
        """A slot's vector, not copied."""
        start = self._row_of.item(slot) * self.dimensions
        return self._flat[self._delta_of.item(slot)][start : start + self.dimensions]

    def _matrix(self, source: int) -> Vectors:
        return self._deltas[source - 1][1] if source else self._full.vectors

    def spell(self, slots: Ids) -> list[str]:
        first, later, size = self._full.words, self._later_words, len(self._full.words)
        return [first[slot] if slot < size else later[slot - size] for slot in slots.tolist()]

    def live(self) -> NDArray[np.int64]:
        """The slots that have a vector."""
        return np.flatnonzero(self.origins != Origin.NONE)

    def vectors(self, slots: Ids) -> Vectors:
        """A copy of these slots' vectors."""
        if not self._deltas:
            return self._full.vectors.take(slots, axis=0)
        found = np.empty((len(slots), self.dimensions), np.float32)
        sources, rows = self._delta_of[slots], self._row_of[slots]
        for source in set(sources.tolist()):
            at = sources == source
            found[at] = self._matrix(source)[rows[at]]
        return found

    def cosines(self, queries: Vectors) -> Vectors:
        """Queries by slots. A removed word scores minus infinity."""
        scores = _products(queries, self._full.vectors)
        if self._deltas:
            scores = np.pad(scores, ((0, 0), (0, len(self._later_words))))
            for slots, vectors in self._deltas:
                scores[:, slots] = queries @ vectors.T
            scores[:, self.origins == Origin.NONE] = -np.inf
        return scores


def _products(queries: Vectors, rows: Vectors) -> Vectors:
    """`queries @ rows.T`. BLAS first repacks the rows, which a few queries do not repay."""
    if len(queries) not in _FEW:
        return queries @ rows.T
    blocks, width = len(rows) // _BLOCK, rows.shape[1]
    whole = rows[: blocks * _BLOCK].reshape(blocks, 1, _BLOCK, width) @ queries[:, :, None]
    scores = whole.swapaxes(0, 1).reshape(len(queries), blocks * _BLOCK)
    return np.hstack([scores, queries @ rows[blocks * _BLOCK :].T])

"""A sparse integer matrix that takes small additions without being copied."""

from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from streamcb.model.arrays import Ids
from streamcb.text.tokens import offsets_of

_SUM_STEP = 500_000  # entries


def csr(data: np.ndarray, indices: Ids, offsets: Ids, columns: int) -> csr_array:
    """A CSR matrix with 32-bit indices where they fit, since scipy keeps whatever it is given."""
    kind = np.int32 if max(len(indices), columns) < 2**31 else np.int64
    parts = data, indices.astype(kind, copy=False), offsets.astype(kind, copy=False)
    return csr_array(parts, shape=(len(offsets) - 1, columns))


def holding(matrix: csr_array, largest: int) -> csr_array:
    """With 32-bit entries if they have room for `largest`, which saves a third of the memory."""
    data = matrix.data.astype(np.int32 if largest < 2**31 else np.int64, copy=False)
    return csr(data, matrix.indices, matrix.indptr, matrix.shape[1])


def largest_in(matrix: csr_array) -> int:
    """The furthest that an entry is from zero."""
    return int(max(matrix.data.max(initial=0), -matrix.data.min(initial=0)))


def row_block(matrix: csr_array, rows: slice) -> csr_array:
    """`matrix[rows]` for a run of rows, without scipy's two passes over its entries."""
    offsets = matrix.indptr[rows.start : rows.stop + 1]
    held = slice(offsets[0], offsets[-1])
    return csr(matrix.data[held], matrix.indices[held], offsets - offsets[0], matrix.shape[1])


def column_sums(matrix: csr_array) -> NDArray[np.float64]:
    """scipy's own sum would first copy every entry to 64 bits."""
    sums = np.zeros(matrix.shape[1])
    for start in range(0, matrix.nnz, _SUM_STEP):
        step = slice(start, start + _SUM_STEP)
        sums += np.bincount(matrix.indices[step], matrix.data[step], len(sums))
    return sums


class _Level(NamedTuple):
    rows: Ids  # ascending; the rows that `matrix` holds
    matrix: csr_array
    largest: int  # no entry is further from zero

    def spread(self, rows: Ids) -> csr_array:
        """The same entries, with empty rows put in to match `rows`, an ascending superset."""
        lengths = np.zeros(len(rows), np.int64)
        lengths[np.searchsorted(rows, self.rows)] = np.diff(self.matrix.indptr)
        return csr(self.matrix.data, self.matrix.indices, offsets_of(lengths), self.matrix.shape[1])

    def take(self, rows: Ids) -> csr_array:
        starts, stops = (self.rows.searchsorted(rows, side) for side in ("left", "right"))
        found, bounds = self.matrix[starts[stops > starts]], self.matrix.indptr
        offsets = offsets_of(bounds[stops] - bounds[starts])
        return csr(found.data, found.indices, offsets, self.matrix.shape[1])


class LevelledMatrix:
    """The sum of a few immutable matrices, each several times larger than the next.

    An addition is a new level, and levels of like size merge. So an entry is copied a logarithmic
    number of times, and a snapshot is a copy of a short list.
    """

    def __init__(self, columns: int) -> None:
        self.columns = columns
        self._levels: list[_Level] = []

    def add(self, rows: Ids, matrix: csr_array) -> None:
        """Add `matrix` to the ascending `rows`."""
        largest = largest_in(matrix)
        self._levels.append(_Level(rows.astype(np.int32), holding(matrix, largest), largest))
        while (
            len(self._levels) > 1 and self._levels[-2].matrix.nnz < 3 * self._levels[-1].matrix.nnz
        ):
            self._merge_last()

    def _merge_last(self) -> None:
        older, newer = self._levels[-2:]
        rows = np.sort(np.concatenate([older.rows, newer.rows]), kind="stable")
        rows = rows[np.diff(rows, prepend=-1) > 0]  # several times faster than np.union1d
        largest = older.largest + newer.largest
        total = holding(older.spread(rows), largest) + holding(newer.spread(rows), largest)
        self._levels[-2:] = [_Level(rows, total, largest)]

    def take(self, rows: Ids) -> csr_array:
        """These rows, in this order."""
        rows = rows.astype(np.int32, copy=False)
        largest = sum(level.largest for level in self._levels)
        parts = [holding(level.take(rows), largest) for level in reversed(self._levels)]
        return reduce(add, parts) if parts else csr_array((len(rows), self.columns), dtype=np.int32)

    def whole(self) -> tuple[Ids, csr_array]:
        """The ascending rows that were ever added to, and their sums."""
        while len(self._levels) > 1:
            self._merge_last()
        if not self._levels:
            return np.zeros(0, np.int32), csr_array((0, self.columns), dtype=np.int64)
        return self._levels[0].rows, self._levels[0].matrix

    def copy(self) -> "LevelledMatrix":
        twin = LevelledMatrix(self.columns)
        twin._levels = list(self._levels)
        return twin

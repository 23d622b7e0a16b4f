"""Small array tools that the rest of the model shares."""

from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Ids = NDArray[np.integer]
Arrays = dict[str, Any]  # by name, numpy arrays and lists of strings: the form that is stored

_T = TypeVar("_T", bound=np.generic)
_TINY = 1e-20  # below this squared length, a row is rounding error and has no direction


def unit(rows: NDArray[np.floating]) -> Vectors:
    """Scale each row to length 1. A zero row stays zero."""
    squares = np.vecdot(rows, rows)[..., None]
    scale = (squares > _TINY) / np.sqrt(np.maximum(squares, _TINY))
    return np.asarray(rows * scale, np.float32)


def scale_to_unit(vector: Vectors, out: Vectors) -> None:
    """`unit` for one vector, in a third of the calls. With no direction, `out` is left alone."""
    if (square := float(vector.dot(vector))) > _TINY:
        np.multiply(vector, square**-0.5, out)


class Growing(Generic[_T]):
    """An array that grows at its end in amortised constant time."""

    def __init__(self, start: NDArray[_T]) -> None:
        self._buffer = self.array = start

    def __len__(self) -> int:
        return len(self.array)

    def grow_to(self, size: int, fill: int = 0) -> NDArray[_T]:
        if size > len(self.array):
            self._append(size, fill)
        return self.array

    def extend(self, values: NDArray[Any]) -> None:
        if len(values):
            self._append(len(self.array) + len(values), values)

    def _append(self, size: int, values: NDArray[Any] | int) -> None:
        old = len(self.array)
        if size > len(self._buffer):
            self._buffer = np.empty((size + size // 2, *self.array.shape[1:]), self.array.dtype)
            self._buffer[:old] = self.array
        self._buffer[old:size] = values
        self.array = self._buffer[:size]

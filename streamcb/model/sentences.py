"""The tokens of every post."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from streamcb.model.arrays import Arrays, Growing, Ids
from streamcb.model.sparse import csr
from streamcb.model.threads import in_threads
from streamcb.text.tokens import offsets_of, ranges

_SCAN_STEP = 30_000  # sentences searched at a time, whose arrays then fit the cache

Live = NDArray[np.bool_] | np.bool_  # for each token, or for all
# From some sentences' ids and offsets, the ascending places of the tokens wanted, and their values.
Pick = Callable[[Ids, Ids, Live], tuple[Ids, Ids]]


class Sentences:
    """Append-only, so another thread can read what is there. A deleted sentence is only marked."""

    def __init__(self, stored: Arrays | None = None) -> None:
        """What is stored is not copied until something is added."""
        self.ids = Growing(stored["ids"] if stored else np.zeros(0, np.int32))
        self.spans = Growing(stored["spans"] if stored else np.zeros(0, np.uint8))  # as in `Tokens`
        self.offsets = Growing(stored["offsets"] if stored else np.zeros(1, np.int64))
        self.alive = Growing(np.ones(len(self.offsets) - 1, bool))

    def __len__(self) -> int:
        return len(self.alive)

    def extend(self, ids: Ids, spans: NDArray[np.uint8], offsets: NDArray[np.int64]) -> None:
        self.offsets.extend(offsets[1:] + len(self.ids))
        self.ids.extend(ids)
        self.spans.extend(spans)
        self.alive.extend(np.ones(len(offsets) - 1, bool))

    def places(self, sentences: Ids) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where these sentences' tokens are in `ids`, and each sentence's offset among them."""
        return ranges(self.offsets.array[sentences], self.offsets.array[sentences + 1])

    def plain(self, sentences: Ids) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """These sentences' words without the compounds, and the offset of each sentence."""
        places, offsets = self.places(sentences)
        keep = self.spans.array[places] == 0
        return self.ids.array[places[keep]], offsets_of(keep)[offsets]

    def scan(self, pick: Pick, start: int, stop: int) -> NDArray[np.int64]:
        """Search these sentences, in threads. Three rows: each find's value, token and sentence."""

        def search(first: int) -> NDArray[np.int64]:
            last = min(first + _SCAN_STEP, stop)
            bounds, alive = self.offsets.array[first : last + 1], self.alive.array[first:last]
            offsets = bounds - bounds[0]
            live = np.True_ if alive.all() else np.repeat(alive, np.diff(offsets))
            at, values = pick(self.ids.array[bounds[0] : bounds[-1]], offsets, live)
            sentences = offsets.searchsorted(at, "right") + (first - 1)
            return np.array([values, at + bounds[0], sentences], np.int64)

        found = in_threads(search, range(start, stop, _SCAN_STEP))
        return np.hstack([np.zeros((3, 0), np.int64), *found])


def by_word(ids: Ids, offsets: Ids) -> tuple[NDArray[np.int64], csr_array]:
    """The ascending words of some sentences, and their word-by-sentence matrix of counts."""
    size = int(ids.max(initial=-1)) + 1
    local: Ids
    if size > 8 * len(ids):  # a small batch must not pay for the whole vocabulary
        words, local = np.unique(ids, return_inverse=True)
    else:
        used = np.zeros(size, bool)
        used[ids] = True
        words, local = np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[ids]
    matrix = csr(np.ones(len(ids), np.int32), local, offsets, len(words)).T.tocsr()
    matrix.sum_duplicates()
    return words.astype(np.int64), matrix

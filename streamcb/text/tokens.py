"""Analysed posts, as flat arrays against their own word list."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Tokens:
    words: list[str]
    ids: NDArray[np.int32]  # one a token: its place in `words`
    spans: NDArray[np.uint8]  # 0 for a word; for a compound, how many tokens before it are parts
    sentence_offsets: NDArray[np.int64]  # sentence s is ids[offsets[s] : offsets[s + 1]]
    post_offsets: NDArray[np.int64]  # post p is sentences offsets[p] to offsets[p + 1]

    @property
    def posts(self) -> int:
        return len(self.post_offsets) - 1

    @property
    def sentences(self) -> int:
        return len(self.sentence_offsets) - 1

    def take(self, posts: NDArray[np.integer]) -> "Tokens":
        """These posts alone, in this order, against a list of just the words that they use."""
        sentences, post_offsets = ranges(self.post_offsets[posts], self.post_offsets[posts + 1])
        bounds = self.sentence_offsets
        tokens, sentence_offsets = ranges(bounds[sentences], bounds[sentences + 1])
        ids = self.ids[tokens]
        used = np.zeros(len(self.words), bool)
        used[ids] = True
        renumber = np.cumsum(used, dtype=np.int32) - 1
        words = [self.words[word] for word in np.flatnonzero(used).tolist()]
        return Tokens(words, renumber[ids], self.spans[tokens], sentence_offsets, post_offsets)


def numbering() -> dict[str, int]:
    """Gives each word the next number when it is first looked up."""
    return defaultdict(count().__next__)


def join(runs: Iterable[Tokens]) -> Tokens:
    """The posts of one or more runs, end to end, against one word list."""
    numbers, pieces = numbering(), []
    for run in runs:
        renumber = np.fromiter(map(numbers.__getitem__, run.words), np.int32, len(run.words))
        lengths = np.diff(run.sentence_offsets), np.diff(run.post_offsets)
        pieces.append((renumber[run.ids], run.spans, *lengths))
    ids, spans, sentences, posts = map(np.concatenate, zip(*pieces, strict=True))
    return Tokens(list(numbers), ids, spans, offsets_of(sentences), offsets_of(posts))


def offsets_of(lengths: NDArray[np.integer | np.bool_]) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(
    starts: NDArray[np.integer], stops: NDArray[np.integer]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every `range(start, stop)` end to end, and the offset at which each begins."""
    lengths = stops - starts
    offsets = offsets_of(lengths)
    joined = np.repeat(starts - offsets[:-1], lengths)
    joined += np.arange(offsets[-1])
    return joined, offsets

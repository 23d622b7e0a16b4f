"""The posts of an index, in immutable blocks that each have their own inverted lists.

A change makes a new tuple of blocks that shares nearly everything with the old one, so a search
needs no lock. Small blocks merge as they come, up to a fixed size that bounds any one write.
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from streamcb.model.arrays import Ids
from streamcb.retrieval import terms
from streamcb.retrieval.terms import Keys
from streamcb.text.tokens import Tokens, join, offsets_of

_POST_BITS = 16
BLOCK_SIZE = 12_000_000  # characters
_OVERHEAD = 192  # characters that a post counts for beside its text, which keeps places in 16 bits
_LENGTH = 0.4
_GROWTH = 4  # a block merges into the next larger one until that is this many times its size


@dataclass(frozen=True, eq=False)
class Posts:
    ids: list[str]
    texts: list[str]  # normalised
    tokens: Tokens

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.fromiter(map(len, self.texts), np.int64, len(self.texts)) + _OVERHEAD

    @cached_property
    def bounds(self) -> NDArray[np.int64]:
        """Post p has the tokens from `bounds[p]` to `bounds[p + 1]`."""
        return self.tokens.sentence_offsets[self.tokens.post_offsets]

    @cached_property
    def keys(self) -> Keys:
        """Of `tokens.words`."""
        return terms.word_keys(self.tokens.words)

    def span(self, post: int) -> slice:
        return slice(self.bounds[post], self.bounds[post + 1])

    def take(self, posts: Ids) -> "Posts":
        places = posts.tolist()
        ids, texts = [self.ids[p] for p in places], [self.texts[p] for p in places]
        return Posts(ids, texts, self.tokens.take(posts))

    @classmethod
    def join(cls, parts: Sequence["Posts"]) -> "Posts":
        if len(parts) == 1:
            return parts[0]
        joined = join([part.tokens for part in parts])
        texts = list(chain.from_iterable(part.texts for part in parts))
        return cls(list(chain.from_iterable(part.ids for part in parts)), texts, joined)


class Block:
    """A deleted post stays in the lists until the block is rewritten, but counts for nothing."""

    def __init__(self, posts: Posts, characters: bool) -> None:
        self.posts, self.characters = posts, characters
        count = len(posts.ids)
        self.places = dict(zip(posts.ids, range(count), strict=True))
        self.alive = np.ones(count, bool)
        self.size = self._built_size = int(posts.sizes.sum())
        self.ties = terms.hashes(posts.ids)  # an order for equal scores that history cannot change

        places, words = np.arange(count), np.diff(posts.bounds)
        found = [posts.keys[posts.tokens.ids] << _POST_BITS | places.repeat(words)]
        self.lengths = words
        if characters:
            codes, lengths = terms.encode(posts.texts)
            owners, first = places.repeat(lengths), codes[:-1]
            letter, pairs = first != terms.GAP, terms.pair_keys(first, codes[1:])
            found.append((terms.character_keys(first) << _POST_BITS | owners)[letter])
            found.append((pairs << _POST_BITS | owners)[pairs != 0])
            self.lengths = terms.letters(lengths, letter)
        self.total_length = int(self.lengths.sum())

        entries = np.concatenate(found)
        entries.sort()
        entries = entries[_starts(entries)]
        self._lists = entries.astype(np.uint16)
        entries >>= _POST_BITS
        starts = np.flatnonzero(_starts(entries))
        self._keys = entries[starts]
        self._offsets = np.append(starts, len(entries)).astype(np.int32)
        self._holders = np.diff(self._offsets).astype(np.uint16)  # live posts, for each key

    @property
    def worn(self) -> bool:
        return self.size < 0.75 * self._built_size

    def live(self) -> Posts:
        return self.posts if self.alive.all() else self.posts.take(np.flatnonzero(self.alive))

    def without(self, ids: set[str]) -> "Block":
        held = [self.places[post] for post in self.places.keys() & ids]
        if not (places := [place for place in held if self.alive[place]]):
            return self
        gone = Block(self.posts.take(np.array(places)), self.characters)
        block = copy.copy(self)
        block.alive, block._holders = self.alive.copy(), self._holders.copy()
        block.alive[places] = False
        block._holders[self._keys.searchsorted(gone._keys)] -= gone._holders
        block.size -= gone.size
        block.total_length -= gone.total_length
        return block

    def holders(self, keys: Keys) -> NDArray[np.int64]:
        """How many live posts hold each key."""
        places, found = terms.locate(self._keys, keys)
        return np.asarray(self._holders[places] * found if len(self._keys) else found, np.int64)

    def sums(self, keys: Keys, weights: NDArray[np.float64]) -> NDArray[np.number]:
        """For each post, live or not, the sum of the weights of the keys that it holds."""
        places, found = terms.locate(self._keys, keys)
        places = places[found]
        if not len(places):
            return np.zeros(len(self.alive))
        starts, stops = self._offsets[places], self._offsets[places + 1]
        lists = [self._lists[a:b] for a, b in zip(starts.tolist(), stops.tolist(), strict=True)]
        posts = np.concatenate(lists, dtype=np.intp)
        return np.bincount(posts, weights[found].repeat(stops - starts), len(self.alive))


def _starts(ascending: Keys) -> NDArray[np.bool_]:
    starts = np.ones(len(ascending), bool)
    np.not_equal(ascending[1:], ascending[:-1], out=starts[1:])
    return starts


def _pieces(posts: Posts) -> Iterator[Posts]:
    filled = (np.cumsum(posts.sizes) - posts.sizes) // BLOCK_SIZE
    edges = [*np.flatnonzero(_starts(filled)).tolist(), len(filled)]
    return (posts.take(np.arange(start, stop)) for start, stop in pairwise(edges))


Found = tuple[Block, int]  # a post: its block, and its place there


class Blocks:
    """The live posts at one moment. A post's number is its place in all the blocks end to end."""

    def __init__(self, characters: bool, blocks: Sequence[Block] = ()) -> None:
        self.characters = characters  # whether characters and their pairs are terms
        self.blocks = tuple(blocks)

    def changed(self, leaving: set[str], entering: Posts | None = None) -> "Blocks":
        kept = [block.without(leaving) for block in self.blocks]
        parts: list[tuple[int, Block | Posts]] = [(b.size, b) for b in kept if b.size]
        if entering:
            parts += [(int(piece.sizes.sum()), piece) for piece in _pieces(entering)]
        groups: list[tuple[int, list[Block | Posts]]] = []
        for size, part in sorted(parts, key=lambda sized: -sized[0]):
            group = [part]
            while groups and groups[-1][0] < min(_GROWTH * size, BLOCK_SIZE - size):
                larger, members = groups.pop()
                size, group = size + larger, members + group
            groups.append((size, group))
        return Blocks(self.characters, [self._block(group) for _, group in groups])

    def _block(self, group: list[Block | Posts]) -> Block:
        if len(group) == 1 and isinstance(group[0], Block) and not group[0].worn:
            return group[0]
        parts = [part.live() if isinstance(part, Block) else part for part in group]
        return Block(Posts.join(parts), self.characters)

    @cached_property
    def count(self) -> int:
        return sum(int(np.count_nonzero(block.alive)) for block in self.blocks)

    @cached_property
    def mean_length(self) -> float:
        return max(sum(block.total_length for block in self.blocks), 1) / max(self.count, 1)

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        return offsets_of(np.array([len(block.alive) for block in self.blocks], np.int64))

    @cached_property
    def alive(self) -> NDArray[np.bool_]:
        return np.concatenate([block.alive for block in self.blocks])

    @cached_property
    def ties(self) -> NDArray[np.uint64]:
        return np.concatenate([block.ties for block in self.blocks])

    @cached_property
    def relative_lengths(self) -> NDArray[np.float64]:
        lengths = np.concatenate([block.lengths for block in self.blocks], dtype=np.float64)
        return np.asarray(lengths / self.mean_length)

    @cached_property
    def discounts(self) -> NDArray[np.float64]:
        """What one use of a term is worth in each post: less in a long one, none if dead."""
        return self.alive / (1 + _LENGTH * self.relative_lengths)

    def number(self, post: str) -> int | None:
        for start, block in zip(self.offsets.tolist(), self.blocks, strict=False):
            place = block.places.get(post)
            if place is not None and block.alive[place]:
                return int(start + place)
        return None

    def at(self, numbers: Ids) -> list[Found]:
        owners = self.offsets.searchsorted(numbers, "right") - 1
        places = (numbers - self.offsets[owners]).tolist()
        return [(self.blocks[o], place) for o, place in zip(owners.tolist(), places, strict=True)]

    def holders(self, keys: Keys) -> NDArray[np.int64]:
        return sum((block.holders(keys) for block in self.blocks), np.zeros(len(keys), np.int64))

    def sums(self, keys: Keys, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.concatenate([block.sums(keys, weights) for block in self.blocks])

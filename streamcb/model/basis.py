"""What one rebuild fixes, and the rows of a version. Readers import this, so it needs no scipy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from streamcb.model.arrays import Arrays, Ids, Vectors, unit
from streamcb.model.hashing import directions, fingerprint, fingerprints
from streamcb.model.recipe import Recipe, SmoothSettings

_SENSE_DECAY = 0.8  # each of a word's attributes counts this much of the one before
_LETTERS = 8  # a word's kanji are looked for among this many characters


class Origin(IntEnum):
    """How a vector was made. The numbers are stored: add new ones, and never reuse one."""

    NONE = 0  # the word has no vector
    SVD = 1
    PROJECTION = 2
    MIN_VARIANCE = 3
    THESAURUS = 4  # from its attributes and kanji alone
    CONTEXT = 5  # from the words near it, through the basis's `context` table
    COMPOUND = 6  # the same, and from its parts
    SPELLING = 7  # from its kanji alone

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


def count_origins(origins: NDArray[np.uint8]) -> dict[str, int]:
    counts = np.bincount(origins, minlength=len(Origin))
    return {origin.label: int(counts[origin]) for origin in Origin if origin != Origin.NONE}


@dataclass(frozen=True)
class Rows:
    """The vectors of some words."""

    vectors: Vectors  # unit length; zero where the origin is NONE
    origins: NDArray[np.uint8]
    evidence: NDArray[np.int64]  # the uses of the word that its vector rests on


@dataclass(frozen=True)
class Basis:
    """Every field is a numpy array or a list of strings, and is stored as it is."""

    words: list[str]  # the settled words, whose rows stay as they are until the next rebuild
    vectors: Vectors
    origins: NDArray[np.uint8]
    evidence: NDArray[np.int64]
    columns: list[str]
    column_totals: NDArray[np.float64]
    projector: Vectors  # columns by dimensions: V′Σ′⁻¹ in equation (3)
    frame: Vectors  # the rotation onto the basis before, which hashed directions go through too

    # The rest is empty unless the recipe asks for it.
    # For each SVD word, what it says about a word that is used near it.
    context: Vectors = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    # The thesaurus: its words' fingerprints, ascending, and their attributes, padded with -1.
    listed: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))
    senses: NDArray[np.int32] = field(default_factory=lambda: np.zeros((0, 0), np.int32))
    kanji: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(0, np.uint32))  # ascending
    features: Vectors = field(
        default_factory=lambda: np.zeros((0, 0), np.float32)
    )  # one for each kanji, then each attribute

    def to_arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def rotated(self, rotation: Vectors) -> "Basis":
        """The same cosines, on other axes."""
        turning = ("vectors", "projector", "frame", "context", "features")
        arrays = self.to_arrays()
        return replace(self, **{n: arrays[n] @ rotation for n in turning if len(arrays[n])})

    def directions(self, names: Sequence[str]) -> Vectors:
        """Vectors that tell these names apart, and mean nothing else."""
        return directions(names, len(self.frame)) @ self.frame

    @cached_property
    def direction(self) -> Callable[[str], Vectors]:
        """One of `directions`, remembered for all the versions under this basis."""
        frame = self.frame
        return cache(lambda name: directions([name], len(frame))[0] @ frame)

    def listings(self, words: Sequence[str]) -> Ids:
        """Each word's row in `senses`, or -1."""
        return _places(self.listed, fingerprints(words))

    def features_of(self, words: Sequence[str], settings: SmoothSettings) -> tuple[Ids, Vectors]:
        """For each word, rows of `features` and their weights. Padding has weight 0."""
        letters = np.array(words, f"<U{_LETTERS}").view(np.uint32).reshape(-1, _LETTERS)
        kanji, listings = _places(self.kanji, letters), self.listings(words)
        senses = np.full((len(words), self.senses.shape[1]), -1)
        senses[listings >= 0] = self.senses[listings[listings >= 0]]
        weights = (
            settings.kanji * unit((kanji >= 0).astype(np.float32)),
            settings.attributes * unit((senses >= 0) * _SENSE_DECAY ** np.arange(senses.shape[1])),
        )
        return np.hstack([kanji, senses + len(self.kanji)]), np.hstack(weights)

    def guess(self, word: str, recipe: Recipe) -> tuple[Vectors, Origin] | None:
        """A vector for a word that no live post uses, if the thesaurus lists it."""
        key = np.uint64(fingerprint(word))
        place = self.listed.searchsorted(key)
        if place == len(self.listed) or self.listed[place] != key:
            return None
        (rows,), (weights,) = self.features_of([word], recipe.smooth)
        return unit(weights @ self.features[rows]), Origin.THESAURUS


def _places(ascending: Ids, keys: Ids) -> Ids:
    """Where each key is, or -1."""
    if not len(ascending):
        return np.full(keys.shape, -1)
    places = ascending.searchsorted(keys)
    return np.where(ascending.take(places, mode="clip") == keys, places, -1)


def text_weights(frequency: NDArray[np.int64], tokens: int, recipe: Recipe) -> Vectors:
    """How much each word adds to a text's vector. The paper weighs all words alike.

    A word has weight 1 if it is one token in 10,000. Adding as many tokens to the total keeps a
    young site from taking its few words for common ones.
    """
    rarity = np.log((tokens + 10_000) / (frequency + 1)) / np.log(10_000)
    return np.asarray(np.maximum(rarity, 0.01) ** recipe.text.idf_power, np.float32)

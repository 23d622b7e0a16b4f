"""A basis with its layers, and the deltas that keep them level with the corpus."""

from dataclasses import dataclass

import numpy as np

from streamcb.model.arrays import Growing
from streamcb.model.basis import Basis, Origin
from streamcb.model.corpus import Corpus
from streamcb.model.estimators import Estimator, eligible
from streamcb.model.recipe import Recipe
from streamcb.storage.formats import unpack
from streamcb.storage.layers import Layer, merge
from streamcb.storage.store import FileRef, Store
from streamcb.storage.versions import BasisInfo

_MERGED_AT_ONCE = 4  # so a version has a logarithmic number of layers


@dataclass(frozen=True)
class _Stored:
    ref: FileRef
    tier: int  # how many merges its rows have been through


class Edition:
    """Loading only reads the corpus, so long as that has all of the layers' words."""

    def __init__(
        self,
        store: Store,
        corpus: Corpus,
        recipe: Recipe,
        basis: BasisInfo,
        layers: list[FileRef],
        stamp: int,
    ) -> None:
        self.basis, self.stamp = basis, stamp  # words touched after the stamp need new rows
        self.merges: list[FileRef] = []
        self._store, self._corpus = store, corpus
        self._layers = [_Stored(ref, 0) for ref in layers]
        self._origins = Growing(np.zeros(0, np.uint8))
        for ref in layers:
            layer = Layer(**unpack(store.glance(ref), ref.name))
            words = corpus.vocabulary.enter(layer.words)
            self.origins[words] = layer.origins
        fixed = Basis(**unpack(store.load(basis.file), basis.file.name))
        self.columns = fixed.columns
        self._estimator = Estimator(corpus, fixed, recipe)

    def warm(self) -> None:
        """Index the corpus now, so that the first delta does not wait for it."""
        self._estimator.postings.catch_up()

    @property
    def origins(self) -> np.ndarray:
        """By word number, as the layers have it."""
        return self._origins.grow_to(len(self._corpus.vocabulary))

    @property
    def layers(self) -> list[FileRef]:
        return [layer.ref for layer in self._layers]

    def refresh(self, stamp: int) -> None:
        """Store a delta for the words touched since the last one, if any has or had a vector."""
        corpus, estimator = self._corpus, self._estimator
        words = np.flatnonzero(corpus.touched > self.stamp)
        words = words[
            eligible(corpus.vocabulary, words, estimator.recipe)
            | (self.origins[words] != Origin.NONE)
        ]
        rows = estimator.rows(words)
        had, has = self.origins[words] != Origin.NONE, rows.origins != Origin.NONE
        moved = has & ~(had & (estimator.places[words] >= 0))  # settled words only change frequency
        self.merges = []
        if (kept := np.flatnonzero(had | has)).size:
            words, vocabulary = words[kept], corpus.vocabulary
            origins, evidence = rows.origins[kept], rows.evidence[kept]
            spelled, frequency = vocabulary.spell(words), vocabulary.frequency[words]
            self._push(
                Layer(spelled, origins, frequency, evidence, moved[kept], rows.vectors[moved])
            )
            self.origins[words] = origins
        self.stamp = stamp

    def _push(self, delta: Layer) -> None:
        layers, tier = [*self._layers, _Stored(delta.save(self._store), 0)], 0
        first, run = len(layers) - 1, _MERGED_AT_ONCE - 1
        while first > run and all(layer.tier <= tier for layer in layers[first - run : first]):
            first, tier = first - run, tier + 1
        if tier:
            self.merges = [layer.ref for layer in layers[first:]]
            merged = merge([*(Layer.load(self._store, ref) for ref in self.merges[:-1]), delta])
            layers[first:] = [_Stored(merged.save(self._store), tier)]
        self._layers = layers

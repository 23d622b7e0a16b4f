"""Text vectors: the weighted sum of a text's word vectors, scaled to length 1.

A recipe may add function words, which tell 開く from 開かない, and いつ from どこ. They are never
counted and have no rows: each has a hashed direction, so it matches only itself.
"""

from collections.abc import Callable, Sequence

import numpy as np

from streamcb.model.arrays import Vectors, scale_to_unit
from streamcb.model.basis import Basis, Origin, text_weights
from streamcb.retrieval.table import Table
from streamcb.storage.versions import Manifest
from streamcb.text.analyser import FUNCTION_MARK, analyser_for

_LEAST_WORDS = 5  # a shorter text is a word with its endings, and should stay near that word
_MEMO_WORDS = 200_000

# A vector's bytes, which join faster than arrays stack; its weight; whether it is a content word's.
Term = tuple[memoryview, float, bool]


class Embedder(dict[str, Term | None]):
    """For one version. It remembers each word's term, since a look-up costs more than the sum."""

    def __init__(self, manifest: Manifest, table: Table, basis: Callable[[], Basis]) -> None:
        self._recipe, self._table, self._basis = manifest.recipe, table, basis
        recipe = manifest.recipe
        # By slot, and then for a word that the site has never used, which the slot -1 finds.
        self.weights = text_weights(np.append(table.frequency, 0), manifest.tokens, recipe)
        self.weights[:-1][table.origins == Origin.COMPOUND] *= recipe.text.compounds
        self._words = analyser_for(recipe.analyser).words_of

    def __missing__(self, word: str) -> Term | None:
        if len(self) >= _MEMO_WORDS:
            self.clear()
        term: Term | None = None
        if word[0] == FUNCTION_MARK:
            term = self._basis().direction(word).data, self._recipe.text.grammar, False
        elif (slot := self._table.slot(word)) >= 0:
            term = self._table.view(slot), self.weights.item(slot), True
        elif guess := self._basis().guess(word, self._recipe):
            term = guess[0].data, self.weights.item(-1), True
        self[word] = term
        return term

    def embed(self, texts: Sequence[str]) -> Vectors:
        dimensions, settings = self._table.dimensions, self._recipe.text
        sums, power = np.zeros((len(texts), dimensions), np.float32), settings.repeat_power
        for row, words in enumerate(self._words(texts, settings.grammar > 0)):
            counted: dict[str, int] = {}
            for word in words:  # on a short text, Counter takes twice as long
                counted[word] = counted.get(word, 0) + 1
            vectors, weights, known, whole = [], [], False, len(words) >= _LEAST_WORDS
            for term, uses in zip(map(self.__getitem__, counted), counted.values(), strict=True):
                if term and (whole or term[2]):
                    vectors.append(term[0])
                    weights.append(term[1] if uses == 1 else term[1] * uses**power)
                    known |= term[2]
            if known:
                rows = np.frombuffer(b"".join(vectors), np.float32).reshape(-1, dimensions)
                scale_to_unit(np.array(weights, np.float32).dot(rows), sums[row])
        return sums

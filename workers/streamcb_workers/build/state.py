"""The corpus at a known position in the stream."""

import logging
from collections import Counter
from contextlib import suppress

from streamcb.errors import Damaged, NotFound
from streamcb.model.corpus import Corpus
from streamcb.model.recipe import Recipe
from streamcb.position import START, Position
from streamcb.storage.checkpoints import Checkpoint, Checkpoints
from streamcb.storage.log import Log
from streamcb.storage.segments import Segment
from streamcb.storage.site import thesaurus_for
from streamcb.storage.store import Store

_log = logging.getLogger(__name__)
_STAMPS_PER_MS = 1024


def _first_stamp(position: Position) -> int:
    return min(position.ms, 2**52) * _STAMPS_PER_MS  # a bare XADD may choose any 64-bit id


class State:
    def __init__(self, store: Store, recipe: Recipe) -> None:
        """Starts from the newest checkpoint that is whole and suits the recipe, or from nothing."""
        self.recipe, self.log = recipe, Log(store, recipe.analyser)
        thesaurus = thesaurus_for(recipe, store)
        self.corpus, self.position = Corpus(recipe.counts, thesaurus), START
        self.checkpoint: Checkpoint | None = None
        self.stamp = 0  # rises with every segment, and marks the words that it touched
        checkpoints = Checkpoints(store)
        with suppress(NotFound):
            try:
                _, newest = checkpoints.last()
                if newest and newest.suits(recipe, thesaurus):
                    self.corpus = checkpoints.load(newest, thesaurus)
                    self.checkpoint, self.position = newest, Position.parse(newest.position)
            except Damaged:
                _log.warning("recounting the segments", exc_info=True)
        _ = self.corpus.vocabulary.numbers  # built now, so that no delta waits seconds for it
        self._stamped_from, self.loaded = self.position, self.checkpoint

    def apply(self, segment: Segment) -> Counter[str]:
        self.stamp = max(self.stamp + 1, _first_stamp(segment.last))
        outcomes = self.corpus.apply(segment.changes, segment.tokens, self.stamp)
        self.position = segment.last
        if segment.compacted:  # what came and went in that stretch has left no stamp
            self._stamped_from = segment.last
        return outcomes

    def stamp_at(self, position: Position) -> int:
        """A stamp below that of every word touched after this position. -1 if any may have been."""
        if position == self.position:
            return self.stamp
        return _first_stamp(position) - 1 if position >= self._stamped_from else -1

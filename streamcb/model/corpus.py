"""The live posts as numbers: the state that the builder, a rebuild and the lab all work on."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from streamcb.model.arrays import Arrays, Growing, Ids
from streamcb.model.counts import Counts
from streamcb.model.ledger import NO_MARK, Changes, Ledger
from streamcb.model.recipe import CountSettings
from streamcb.model.sentences import Sentences
from streamcb.model.sparse import LevelledMatrix, csr
from streamcb.model.vocabulary import Vocabulary
from streamcb.text.thesaurus import Thesaurus
from streamcb.text.tokens import Tokens, offsets_of, ranges

_COUNT_STEP = 2_000_000  # tokens counted at a time: large batches merge less, small ones fit


class Corpus:
    """However events are batched or ordered, `counts` equals a recount of the live posts."""

    def __init__(self, settings: CountSettings, thesaurus: Thesaurus) -> None:
        self.settings = settings
        self.thesaurus = thesaurus
        self.ledger = Ledger()
        self.vocabulary = Vocabulary()
        self.sentences = Sentences()
        self.tokens = 0  # in live posts
        self.churn = 0  # tokens added or removed, ever
        self._posts = Growing(np.zeros((0, 2), np.int64))  # by slot: first and past-last sentence
        self._touched = Growing(np.zeros(0, np.int64))
        self._counts = self._new_counts(thesaurus.attributes if self._by_attribute else [])
        self._counted = 0  # later sentences wait, so that small batches are counted together

    @classmethod
    def of(cls, tokens: Tokens, settings: CountSettings, thesaurus: Thesaurus) -> "Corpus":
        """A fixed set of posts, for batch work."""
        corpus, size = cls(settings, thesaurus), tokens.posts
        ids, marks = list(map(str, range(size))), np.full(size, NO_MARK)
        corpus.apply(Changes(ids, marks, np.ones(size, bool), np.ones(size, np.int64)), tokens)
        return corpus

    @property
    def _by_attribute(self) -> bool:
        return self.settings.columns == "attributes"

    def _new_counts(self, columns: list[str]) -> Counts:
        return Counts(columns, self.vocabulary, self.settings, self.thesaurus)

    @property
    def posts(self) -> int:
        return self.ledger.live

    @property
    def touched(self) -> NDArray[np.int64]:
        """For each word, the stamp of the last change to a sentence that holds it."""
        return self._touched.grow_to(len(self.vocabulary))

    @property
    def counts(self) -> Counts:
        self.count_waiting()
        return self._counts

    def apply(self, changes: Changes, tokens: Tokens, stamp: int = 1) -> Counter[str]:
        """Take a run of events, with one post in `tokens` for each. Returns their outcomes."""
        verdict = self.ledger.apply(changes)
        events, slots = verdict.events[verdict.changed], verdict.slots[verdict.changed]
        posts = self._posts.grow_to(len(self.ledger.ids))

        old, _ = ranges(posts[slots, 0], posts[slots, 1])
        if len(old):
            self._count(self._counts, old[old < self._counted], -1)
            places, _ = self.sentences.places(old)
            self._tally(
                self.sentences.ids.array[places], self.sentences.spans.array[places], -1, stamp
            )
            self.sentences.alive.array[old] = False

        if not np.array_equal(events, np.arange(tokens.posts)):
            tokens = tokens.take(events)
        ids = self.vocabulary.enter(tokens.words)[tokens.ids]
        bounds = tokens.post_offsets + len(self.sentences)
        posts[slots, 0], posts[slots, 1] = bounds[:-1], bounds[1:]
        self.sentences.extend(ids, tokens.spans, tokens.sentence_offsets)
        self._tally(ids, tokens.spans, 1, stamp)
        if len(self.sentences.ids) - self.sentences.offsets.array[self._counted] >= _COUNT_STEP:
            self.count_waiting()
        return verdict.outcomes

    def _tally(self, ids: Ids, spans: NDArray[np.uint8], sign: int, stamp: int) -> None:
        self.vocabulary.count(ids, spans, sign)
        self.touched[ids] = stamp
        self.tokens += sign * len(ids)
        self.churn += len(ids)

    def count_waiting(self) -> None:
        if self._counted == len(self.sentences):
            return
        waiting = np.flatnonzero(self.sentences.alive.array[self._counted :]) + self._counted
        self._count(self._counts, waiting, 1)
        self._counted = len(self.sentences)

    def _count(self, counts: Counts, sentences: Ids, sign: int) -> None:
        for step in self._in_steps(sentences):
            counts.add(*self.sentences.plain(step), sign)

    def _in_steps(self, sentences: Ids) -> Iterator[Ids]:
        """The sentences in runs of about `_COUNT_STEP` tokens."""
        offsets = self.sentences.offsets.array
        ends = np.cumsum(offsets[sentences + 1] - offsets[sentences])
        if len(ends):
            limits = np.arange(_COUNT_STEP, ends[-1] - _COUNT_STEP // 4, _COUNT_STEP)
            yield from np.split(sentences, np.searchsorted(ends, limits))

    def wanted_columns(self) -> list[str]:
        """The columns that a new basis would have."""
        if self._by_attribute:
            return self.thesaurus.attributes
        return self.vocabulary.spell(self.vocabulary.most_frequent(self.settings.word_columns))

    def track(self, columns: Sequence[str]) -> None:
        """Count just these word columns from now on, back-filling each one that enters."""
        old = self.counts
        wanted, present = dict.fromkeys(columns), set(old.columns)
        if self._by_attribute or wanted.keys() == present:
            return
        entering = self._new_counts([column for column in wanted if column not in present])
        self._count(entering, np.flatnonzero(self.sentences.alive.array), 1)
        staying = [number for number, column in enumerate(old.columns) if column in wanted]
        self._counts = self._new_counts([old.columns[n] for n in staying] + entering.columns)
        rows = np.flatnonzero(self.vocabulary.plain_frequency)
        halves = [old.matrix.take(rows)[:, staying], entering.matrix.take(rows)]
        self._counts.matrix.add(rows, hstack(halves, format="csr") if staying else halves[1])

    def rows(self, words: Ids, columns: list[str]) -> csr_array:
        """The counts of these words in these columns, which must be tracked."""
        counts = self.counts
        found = counts.matrix.take(words)
        if columns == counts.columns:
            return found
        numbers = {column: number for number, column in enumerate(counts.columns)}
        return found[:, [numbers[column] for column in columns]]

    def snapshot(self) -> Callable[[], Arrays]:
        """Freeze the state cheaply. The function returned does the rest, in any thread, later.

        Its arrays hold nothing of deleted text, and `from_arrays` reads them back.
        """
        matrix, columns = self.counts.matrix.copy(), self.counts.columns
        ledger, posts = self.ledger.to_arrays(), self._posts.array.copy()
        words, used = list(self.vocabulary.words), self.vocabulary.frequency > 0
        sentences = self.sentences
        ids, spans, offsets = sentences.ids.array, sentences.spans.array, sentences.offsets.array
        alive = sentences.alive.array.copy()

        def finish() -> Arrays:
            arrays = {
                "words": words,
                "ids": ids,
                "spans": spans,
                "offsets": offsets,
                "posts": posts,
            }
            renumber = np.cumsum(used, dtype=np.int32) - 1
            if not (alive.all() and used.all()):
                keep = np.repeat(alive, lengths := np.diff(offsets))
                arrays["words"] = [words[word] for word in np.flatnonzero(used).tolist()]
                arrays["ids"], arrays["spans"] = renumber[ids[keep]], spans[keep]
                arrays["offsets"] = offsets_of(lengths[alive])
                arrays["posts"] = offsets_of(alive)[posts]
            return ledger | arrays | {"columns": columns} | _stored_counts(matrix, renumber)

        return finish

    @classmethod
    def from_arrays(cls, stored: Arrays, settings: CountSettings, thesaurus: Thesaurus) -> "Corpus":
        corpus = cls(settings, thesaurus)
        corpus.ledger = Ledger(stored)
        corpus._posts = Growing(np.array(stored["posts"]))
        corpus.vocabulary = Vocabulary(stored)
        corpus.sentences = Sentences(stored)
        corpus.tokens = len(stored["ids"])
        corpus._counted = len(corpus.sentences)
        corpus._counts = corpus._new_counts(stored["columns"])
        parts = stored["count_values"], stored["count_columns"], stored["count_offsets"]
        corpus._counts.matrix.add(stored["count_rows"], csr(*parts, len(stored["columns"])))
        return corpus


def _stored_counts(matrix: LevelledMatrix, renumber: NDArray[np.int32]) -> Arrays:
    rows, counts = matrix.whole()
    lengths = np.diff(counts.indptr)
    return {
        "count_rows": renumber[rows[lengths > 0]],
        "count_offsets": offsets_of(lengths[lengths > 0]),
        "count_columns": counts.indices,
        "count_values": counts.data,
    }

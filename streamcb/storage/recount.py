"""The counts, worked out again from the stored text.

It must share no code with `model.counts`, `model.ledger` or `model.corpus`, whose work it checks.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from xxhash import xxh3_64_intdigest

from streamcb.model.recipe import CountSettings
from streamcb.model.threads import in_threads
from streamcb.storage.segments import Segment
from streamcb.text.parallel import analyse_in_processes
from streamcb.text.settings import AnalyserSettings
from streamcb.text.thesaurus import Thesaurus
from streamcb.text.tokens import Tokens

_ROWS_AT_ONCE = 4_000


class Posts:
    """The text of each live post, from events taken one at a time."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self.marks: dict[str, int] = {}

    def take(self, segment: Segment) -> None:
        rows = segment.changes
        columns = rows.marks.tolist(), rows.forced.tolist(), rows.digests.tolist(), segment.texts
        for post, mark, forced, live, text in zip(rows.ids, *columns, strict=True):
            highest = self.marks.get(post, -1)
            self.marks[post] = max(mark, highest)
            if not forced and mark <= highest:
                continue
            if live:
                self.texts[post] = text
            else:
                self.texts.pop(post, None)


class Analysed:
    """Texts tokenised afresh, each one once."""

    def __init__(self, texts: Iterable[str], settings: AnalyserSettings) -> None:
        distinct = list(dict.fromkeys(texts))
        self._numbers = {text: number for number, text in enumerate(distinct)}
        self._tokens = analyse_in_processes(distinct, settings)

    def of(self, texts: Iterable[str]) -> Tokens:
        return self._tokens.take(np.fromiter(map(self._numbers.__getitem__, texts), np.int64))


def frequencies(tokens: Tokens) -> dict[str, int]:
    return dict(zip(tokens.words, np.bincount(tokens.ids).tolist(), strict=True))


def counts(
    tokens: Tokens, columns: list[str], settings: CountSettings, thesaurus: Thesaurus
) -> Iterator[tuple[slice, csr_array]]:
    """A row for each of `tokens.words`, some at a time."""
    size, plain = len(tokens.words), tokens.spans == 0
    word, lengths = tokens.ids[plain], np.diff(tokens.sentence_offsets)
    sentence = np.repeat(np.arange(tokens.sentences, dtype=np.int32), lengths)[plain]
    towards = _columns_of(tokens.words, columns, settings, thesaurus)

    uses = _tally(word, sentence, (size, tokens.sentences))
    in_sentence = uses.T.tocsr() @ towards * settings.sentence_weight
    # Words by words: what the window adds, and what a word's meeting itself takes away.
    near = _tally(word, word, (size, size)) * (settings.self_count - 1) * settings.sentence_weight
    for gap, weight in enumerate(settings.window, 1):
        together = sentence[gap:] == sentence[:-gap]
        pairs = _tally(word[:-gap][together], word[gap:][together], (size, size))
        near = near + weight * (pairs + pairs.T)

    def step(rows: slice) -> tuple[slice, csr_array]:
        return rows, uses[rows] @ in_sentence + near[rows] @ towards

    starts = range(0, size, _ROWS_AT_ONCE)
    return in_threads(step, [slice(start, start + _ROWS_AT_ONCE) for start in starts])


def _tally(
    rows: NDArray[np.integer], columns: NDArray[np.integer], shape: tuple[int, int]
) -> csr_array:
    return coo_array((np.ones(len(rows), np.int64), (rows, columns)), shape).tocsr()


def _columns_of(
    words: list[str], columns: list[str], settings: CountSettings, thesaurus: Thesaurus
) -> csr_array:
    numbers, listed = {name: n for n, name in enumerate(columns)}, len(thesaurus.attributes)
    pairs: list[tuple[int, int]] = []
    for row, word in enumerate(words):
        if settings.columns == "words":
            if word in numbers:
                pairs.append((row, numbers[word]))
        elif senses := thesaurus.senses.get(word):
            pairs += [(row, sense) for sense in senses[: settings.attributes_per_word]]
        elif spare := len(columns) - listed:
            pairs.append((row, listed + xxh3_64_intdigest(word.encode()) % spare))
    table = np.array(pairs, np.int64).reshape(-1, 2)
    return _tally(table[:, 0], table[:, 1], (len(words), len(columns)))

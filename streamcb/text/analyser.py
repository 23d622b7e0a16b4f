"""The one path from text to words, for the workers and for every reader."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, chain, pairwise, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamcb.errors import NewerFormat
from streamcb.text.clean import normalise, sentences
from streamcb.text.private import redact
from streamcb.text.settings import AnalyserSettings
from streamcb.text.tokens import Tokens, join, offsets_of

FUNCTION_MARK = " "  # starts a function word; no content word holds a space
_AT_ONCE = 1_000_000  # characters read in one go
_ARRAYS_FROM = 32  # texts


class Reading(NamedTuple):
    words: list[str]
    ids: NDArray[np.int32]  # these two are as in `Tokens`
    spans: NDArray[np.uint8]
    ends: NDArray[np.int64]  # for each sentence, the token that it ends before


class Analyser(ABC):
    """Safe to share between threads. Get one from `analyser_for`."""

    def __init__(self, settings: AnalyserSettings) -> None:
        self.settings = settings

    @abstractmethod
    def read(self, sentences: list[str], grammar: bool = False) -> Reading:
        """The words of lower-case sentences."""

    def _sentences(self, text: str) -> list[str]:
        return sentences((redact(text) if self.settings.redact else text).lower())

    @abstractmethod
    def words(self, text: str, grammar: bool = False) -> list[str]:
        """The words and candidate compounds of any text, in order: `analyse` without its arrays.

        With `grammar`, also the function words, where the language has them apart.
        """

    def words_of(self, texts: Sequence[str], grammar: bool = False) -> Iterator[list[str]]:
        """`words` for each text. From a few texts on, the arrays pay for themselves."""
        if len(texts) < _ARRAYS_FROM:
            return (self.words(text, grammar) for text in texts)
        return chain.from_iterable(starmap(_by_text, self._batches(map(normalise, texts), grammar)))

    def _batches(
        self, texts: Iterable[str], grammar: bool = False
    ) -> Iterator[tuple[Reading, list[int]]]:
        """Readings of a few texts at a time, with how many sentences each text has."""
        waiting: list[str] = []
        sizes, characters = [], 0
        for text in texts:
            found = self._sentences(text)
            waiting += found
            sizes.append(len(found))
            if (characters := characters + len(text)) >= _AT_ONCE:
                yield self.read(waiting, grammar), sizes
                waiting, sizes, characters = [], [], 0
        yield self.read(waiting, grammar), sizes

    def analyse(self, texts: Iterable[str], *, normalised: bool = False) -> Tokens:
        """Analyse many texts. Sentences with no words are left out."""
        runs = []
        for reading, sizes in self._batches(texts if normalised else map(normalise, texts)):
            lengths = np.diff(reading.ends, prepend=0)
            posts = offsets_of(lengths > 0)[offsets_of(np.array(sizes, np.int64))]
            runs.append(Tokens(*reading[:3], offsets_of(lengths[lengths > 0]), posts))
        return runs[0] if len(runs) == 1 else join(runs)

    def key(self, typed: str) -> str | None:
        """The entry for a word as a person types it (走った, ﾊﾟｿｺﾝ); None unless it is one word."""
        words, ids, spans, _ = self.read(self._sentences(normalise(typed)))
        return words[ids[-1]] if len(ids) - sum(spans.tolist()) == 1 else None

    def keys(self, typed: Iterable[str]) -> list[str | None]:
        return [self.key(word) for word in typed]


def _by_text(reading: Reading, sizes: list[int]) -> Iterator[list[str]]:
    words = np.array(reading.words, object)[reading.ids].tolist()
    ends = [0, *reading.ends.tolist()]
    for first, last in pairwise(accumulate(sizes, initial=0)):
        yield words[ends[first] : ends[last]]


@cache
def analyser_for(settings: AnalyserSettings) -> Analyser:
    if settings.rules != AnalyserSettings().rules:
        raise NewerFormat(f"this base uses analyser rules {settings.rules}; upgrade streamcb")
    if settings.language == "en":
        from streamcb.text.english import EnglishAnalyser

        return EnglishAnalyser(settings)
    from streamcb.text.japanese import JapaneseAnalyser

    return JapaneseAnalyser(settings)

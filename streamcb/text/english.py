"""English: every word in lower case, as it is written."""

import re
from itertools import chain

import numpy as np

from streamcb import limits
from streamcb.text.analyser import Analyser, Reading
from streamcb.text.clean import normalise
from streamcb.text.japanese import TECHNICAL_NAME, whole_word
from streamcb.text.settings import AnalyserSettings
from streamcb.text.tokens import numbering

_LETTER = r"[^\W_]"
_EDGE = f"(?:(?<!{_LETTER})|(?!{_LETTER}))"  # so that anti-café is not cut after its f


class EnglishAnalyser(Analyser):
    def __init__(self, settings: AnalyserSettings) -> None:
        super().__init__(settings)
        own = {normalise(word).lower().strip() for word in settings.words} - {""}
        kept = [whole_word(word) for word in sorted(own, key=len, reverse=True)]
        if settings.compounds:
            kept.append(TECHNICAL_NAME)
        protected = f"(?:{'|'.join(kept)}){_EDGE}|" if kept else ""
        self._find = re.compile(f"{protected}{_LETTER}+").findall
        self._has_phrases = any(" " in word for word in own)

    def _words_in(self, sentence: str) -> list[str]:
        found = [word for word in self._find(sentence) if len(word) <= limits.WORD_CHARS]
        return [word.replace(" ", "_") for word in found] if self._has_phrases else found

    def words(self, text: str, grammar: bool = False) -> list[str]:
        return list(chain.from_iterable(map(self._words_in, self._sentences(normalise(text)))))

    def read(self, sentences: list[str], grammar: bool = False) -> Reading:
        words: list[str] = []
        ends, numbers = [], numbering()
        for sentence in sentences:
            words += self._words_in(sentence)
            ends.append(len(words))
        ids = np.fromiter(map(numbers.__getitem__, words), np.int32, len(words))
        return Reading(list(numbers), ids, np.zeros(len(ids), np.uint8), np.array(ends, np.int64))

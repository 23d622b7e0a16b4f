"""Japanese: content words in their base form, and the compounds that the dictionary splits."""

import re
from functools import lru_cache
from itertools import chain, compress, count

import numpy as np

from streamcb import limits
from streamcb.text import mecab
from streamcb.text.analyser import FUNCTION_MARK, Analyser, Reading
from streamcb.text.clean import KANJI, KATAKANA, normalise
from streamcb.text.settings import AnalyserSettings
from streamcb.text.tokens import numbering

_CONTENT = ("名詞", "動詞", "形容詞", "形状詞", "副詞", "接尾辞-名詞的")
_ENDINGS = ("助動詞", "助詞-接続助詞", "助詞-格助詞")
_TOO_COMMON = frozenset(["為る", "有る", "居る", "成る", "無い", "事", "様", "為"])
_NEVER_PARTS = frozenset(["御", "さん", "ちゃん", "君", "達", "等", "氏", "頃", "各", "同", "第"])
_LETTER = re.compile(r"[^\W_]")
_MOST_DIGITS = 4  # a year is a word; an account number is not
_MOST_PARTS = 5
_MEMO_LINES = 500_000

# Node.js, C++, Wi-Fi, iPhone15, .NET: letters with something in them at which MeCab would cut.
TECHNICAL_NAME = (
    r"(?<![a-z0-9])(?:[a-z][a-z0-9]*+(?:(?:[._-][a-z0-9]++)++(?:\+\+|#)?|\+\+|#)"
    r"|[a-z]++[0-9][a-z0-9]*+|\.net(?![a-z0-9]))"
)
_LATIN = re.compile(r"[a-z]")
# A protected name goes through MeCab as this unknown noun, and is put back afterwards.
_STAND_IN = "zqxjw"

# How a morpheme can take part in a compound: not at all, anywhere, or only at the start; in
# capitals if it is a word itself. The end of a sentence and the stand-in for a name break one too.
_BREAKS, _JOINS, _OPENS, _ENDS, _NAMES = "-", "j", "o", ".", "n"
_RUN = re.compile("[ojOJ][jJ]+")
Entry = tuple[str, str, str, str]  # the word or ""; that or the function word; part; surface


def _word(morpheme: mecab.Morpheme) -> str:
    """A morpheme's entry in the vocabulary, or "" if it is not a content word."""
    surface, _, pos, _, lemma, base = morpheme
    if (
        not pos.startswith(_CONTENT)
        or lemma in _TOO_COMMON
        or len(surface) > limits.WORD_CHARS
        or not _LETTER.search(surface)
        or (surface.isdigit() and len(surface) > _MOST_DIGITS)
    ):
        return ""
    lemma = lemma.partition("-")[0]  # the rest is a gloss
    if not lemma or surface.isascii():
        return surface
    # A lemma unites spellings (りんご, 林檎), but it writes names in katakana, and it merges some
    # words that differ in their kanji (帰る, 返る).
    if lemma != base and (
        pos.startswith("名詞-固有名詞") or not set(KANJI.findall(base)) <= set(lemma)
    ):
        lemma = base
    return surface if lemma == surface else normalise(lemma).lower()


def _function_word(morpheme: mecab.Morpheme) -> str:
    known = morpheme.lemma and _LETTER.search(morpheme.surface)
    return FUNCTION_MARK + morpheme.lemma.partition("-")[0] if known else ""


def _part(morpheme: mecab.Morpheme, word: str) -> str:
    pos = morpheme.pos
    if KATAKANA.fullmatch(morpheme.surface):  # MeCab cuts タイパ into タイ and a stray パ
        return _OPENS if morpheme.spaced else _JOINS
    if morpheme.lemma in _NEVER_PARTS or pos.endswith(("数詞", "副詞可能")):
        return _BREAKS
    if pos == "接頭辞":
        return _OPENS if morpheme.spaced else _JOINS
    if word and pos.startswith(("名詞", "接尾辞", "形状詞-一般")):
        return _OPENS if morpheme.spaced else _JOINS
    if word and pos == "動詞-一般" and morpheme.form == "連用形-一般":  # 推し活, 食べ放題
        return _OPENS
    return _BREAKS


class _Entries(dict[str, Entry]):
    def __init__(self, compounds: bool) -> None:
        self._compounds = compounds

    def __missing__(self, line: str) -> Entry:
        if len(self) >= _MEMO_LINES:
            self.clear()
        morpheme = mecab.describe(line)
        if line == mecab.END:
            entry = "", "", _ENDS, ""
        elif morpheme.surface == _STAND_IN:
            entry = "", "", _NAMES, ""
        else:
            word = _word(morpheme)
            part = _part(morpheme, word) if self._compounds else _BREAKS
            part = part.upper() if word else part
            entry = word, word or _function_word(morpheme), part, morpheme.surface
        self[line] = entry
        return entry


class JapaneseAnalyser(Analyser):
    def __init__(self, settings: AnalyserSettings) -> None:
        super().__init__(settings)
        self._entries = _Entries(settings.compounds)
        own = sorted({normalise(word).lower() for word in settings.words}, key=len, reverse=True)
        patterns = [
            *map(whole_word, own),
            _STAND_IN,
            *([TECHNICAL_NAME] if settings.compounds else []),
        ]
        self._protected = re.compile(f"({'|'.join(patterns)})")
        self._suspect = self._protected if own else _LATIN  # a quick first look

    def key(self, typed: str) -> str | None:
        key, plain = super().key(typed), normalise(typed).lower()
        if key is None or key == plain:
            return key
        # An unknown word may shatter into fillers and one real word, which is not what was meant.
        morphemes = map(mecab.describe, mecab.lines_of([plain])[:-1])
        explained = (m.lemma == "御" or m.pos.startswith(_CONTENT + _ENDINGS) for m in morphemes)
        return key if all(explained) else None

    def _protect(self, sentences: list[str]) -> tuple[list[str], dict[int, list[str]]]:
        """The sentences with stand-ins, and by sentence the names replaced."""
        masked, names = list(sentences), {}
        for place in compress(count(), map(self._suspect.search, sentences)):
            if len(pieces := self._protected.split(sentences[place])) > 1:
                masked[place], names[place] = f" {_STAND_IN} ".join(pieces[::2]), pieces[1::2]
        return masked, names

    def _columns(self, lines: list[str], grammar: bool) -> tuple[list[str], str, list[str]]:
        """Each line's word, part and surface."""
        fields = list(chain.from_iterable(map(self._entries.__getitem__, lines)))
        return fields[grammar::4], "".join(fields[2::4]), fields[3::4]

    def words(self, text: str, grammar: bool = False) -> list[str]:
        masked, names = self._protect(self._sentences(normalise(text)))
        words, parts, surfaces = self._columns(mecab.lines_of(masked), grammar)
        placed = [""] * (2 * len(words))
        placed[::2] = words
        places, extra, _ = _extras(parts, surfaces, names)
        for place, word in zip(places, extra, strict=True):
            placed[place] = word
        return list(filter(None, placed))

    def read(self, sentences: list[str], grammar: bool = False) -> Reading:
        masked, names = self._protect(sentences)
        lines, which = mecab.parse(masked)
        words, parts, surfaces = self._columns(lines, grammar)
        codes = np.frombuffer(parts.encode(), np.uint8)[which]
        places, extra, sizes = _extras(
            str(codes.data, "ascii"), np.array(surfaces, object)[which].tolist(), names
        )
        numbers = numbering()
        numbers[""] = -1
        ids, spans = np.full(2 * len(which), -1, np.int32), np.zeros(2 * len(which), np.uint8)
        ids[::2] = np.fromiter(map(numbers.__getitem__, words), np.int32, len(words))[which]
        at = np.array(places, np.int64)
        ids[at], spans[at] = list(map(numbers.__getitem__, extra)), sizes
        used, ends = (ids >= 0).nonzero()[0], (codes == ord(_ENDS)).nonzero()[0]
        return Reading(list(numbers)[1:], ids[used], spans[used], used.searchsorted(2 * ends))


def _extras(
    parts: str, surfaces: list[str], names: dict[int, list[str]]
) -> tuple[list[int], list[str], list[int]]:
    """The protected names and the compounds among some morphemes: places, words and spans.

    Morpheme m has two places: 2m for its own word, and 2m + 1 for a compound that it ends.
    """
    places, words, spans = [], [], []
    at, sentence = 0, 0
    while names and (found := parts.find(_NAMES, at)) >= 0:
        sentence += parts.count(_ENDS, at, found)
        at = found + 1
        if names.get(sentence) and len(name := names[sentence].pop(0)) <= limits.WORD_CHARS:
            places.append(2 * found)
            words.append(name.replace(" ", "_"))
            spans.append(0)
    for match in _RUN.finditer(parts):
        if (size := _span_of(match[0])) is not None:
            start, stop = match.span()
            run = "".join(surfaces[start:stop])
            if len(run) <= limits.WORD_CHARS and (size or KATAKANA.fullmatch(run)):
                places.append(2 * stop - 1)
                words.append(run)
                spans.append(size)
    return places, words, spans


@lru_cache(1024)
def _span_of(run: str) -> int | None:
    """How many of a run's parts are words. None if it is too long to be a compound."""
    return sum(map(str.isupper, run)) if len(run) <= _MOST_PARTS else None


def whole_word(word: str) -> str:
    """A pattern for a user's word that does not match inside a longer Latin word."""
    before = "(?<![a-z0-9])" if word[:1].isascii() else ""
    after = "(?![a-z0-9])" if word[-1:].isascii() else ""
    return f"{before}{re.escape(word)}{after}"

"""MeCab with unidic-lite, asked for as little as will name each dictionary entry.

Printing a node's features costs half as much again as finding the node. So the tagger prints only
the surface and the left context id, and an entry's features are fetched when it is first seen.
In this dictionary, entries that share those two share the right id, so the cheapest always wins.
"""

import os
import shlex
import threading
from functools import cache
from typing import NamedTuple

import fugashi
import numpy as np
import unidic_lite
from numpy.typing import NDArray

_KNOWN_LINE, _UNKNOWN_LINE = r"%M\t%phl\n", r"%M\t%F-[0,1,2]\n"
_FEATURES = r"\n%m\t%phl\t%c\t%H"
END = "."  # no morpheme prints as this
_ARROW_FROM = 50_000  # characters
_lock = threading.Lock()  # a tagger is not thread-safe
os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)


class Morpheme(NamedTuple):
    surface: str
    spaced: bool  # white space comes before it
    pos: str  # the first three levels, such as 名詞-普通名詞-一般
    form: str = ""  # the inflected form, such as 連用形-一般
    lemma: str = ""  # empty, like `base`, for a word that the dictionary lacks
    base: str = ""  # the base form in the text's own spelling


@cache  # a dropped tagger leaks its dictionary
def _tagger(known: str, unknown: str, end: str, *flags: str) -> "fugashi.GenericTagger":
    folder = unidic_lite.DICDIR
    options = ["-d", folder, "-r", f"{folder}/mecabrc", "-O", "", "-F", known, "-U", unknown]
    return fugashi.GenericTagger(shlex.join([*options, "-E", end, "-M", "1000", *flags]))


def _printed(sentences: list[str]) -> str:
    with _lock:
        return "\n".join(map(_tagger(_KNOWN_LINE, _UNKNOWN_LINE, END).parse, sentences))


def lines_of(sentences: list[str]) -> list[str]:
    """A short line for each morpheme, with `END` after each sentence.

    Equal lines mean equal morphemes, so callers can memoise.
    """
    return _printed(sentences).split("\n") if sentences else []


def parse(sentences: list[str]) -> tuple[list[str], NDArray[np.integer]]:
    """`lines_of` for a batch: some lines, and which of them each morpheme is."""
    if sum(map(len, sentences)) < _ARROW_FROM:
        lines = lines_of(sentences)
        return lines, np.arange(len(lines))
    # Arrow finds the distinct lines without making an object of each morpheme.
    import pyarrow as pa
    import pyarrow.compute as pc

    output = pa.array([_printed(sentences)], pa.large_string())
    found = pc.split_pattern(output, "\n").values.dictionary_encode()
    return found.dictionary.to_numpy(False).tolist(), found.indices.to_numpy()


def describe(line: str) -> Morpheme:
    """The morpheme behind a line."""
    entry = line.lstrip(" ")
    spaced = len(entry) < len(line)
    surface, _, context = entry.partition("\t")
    if not context.isdigit():
        return Morpheme(surface, spaced, context)
    found = (_features(entry, surface) or _features(entry, surface, "--all-morphs")).split(",", 11)
    return Morpheme(surface, spaced, _pos(*found[:3]), found[5], found[7], found[10])


@cache
def _pos(*levels: str) -> str:
    return "-".join(level for level in levels if level != "*")


def _features(entry: str, surface: str, *flags: str) -> str:
    """Mostly the entry is the best reading of its surface alone, and no other need be listed."""
    with _lock:
        listed: str = _tagger(_FEATURES, "", "", *flags).parse(surface)
    rivals = [rest.partition("\n")[0].split("\t") for rest in listed.split(f"\n{entry}\t")[1:]]
    # Among entries that tie on every number, MeCab's best path takes the last one listed.
    return min(reversed(rivals), key=lambda rival: int(rival[0]))[1] if rivals else ""

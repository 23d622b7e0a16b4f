"""`streamcb verify`: every checksum, the chain, and a recount to compare with what is derived."""

from collections.abc import Iterable, Mapping

import msgspec
import numpy as np

from streamcb.errors import Unavailable
from streamcb.model.basis import Basis, Origin
from streamcb.model.corpus import Corpus
from streamcb.model.estimators import Estimator, eligible
from streamcb.model.recipe import Recipe
from streamcb.position import START, Position
from streamcb.storage import recount
from streamcb.storage.checkpoints import Checkpoints
from streamcb.storage.formats import unpack
from streamcb.storage.inspection import Inspection, Problem
from streamcb.storage.layers import Layer
from streamcb.storage.log import Log
from streamcb.storage.names import segment_name
from streamcb.storage.site import thesaurus_for
from streamcb.storage.store import Store
from streamcb.storage.versions import Manifest, Versions
from streamcb.text.tokens import Tokens

_MOST_PASSES = 4
_EXAMPLES = 3


class Verification(msgspec.Struct):
    files: int
    problems: list[Problem]
    position: str | None = None  # up to which it recounted; None if damage left no way to
    posts: int = 0
    tokens: int = 0
    version: int | None = None  # the one compared with the recount
    notes: list[str] = []  # what could not be compared, though nothing is wrong


def verify(store: Store) -> Verification:
    """Only reads, and may run beside the service."""
    found = Inspection(store)
    # A service that clears files away can make one pass see a gap, but not the same one twice.
    for _ in range(_MOST_PASSES - 1):
        if found.log_is_whole and not found.problems:
            break
        before, found = found.problems, Inspection(store)
        if found.problems and found.problems == before:
            break
    if not (found.log_is_whole or found.problems):
        raise Unavailable("the store changes faster than it can be read; raise --keep-recent")
    result = Verification(len(found.checked), sorted(found.problems))
    if found.mirror:
        result.notes.append("This is a mirror, which has no posts to recount; `pull` mends it.")
    damaged_table = any(problem.file.startswith("thesauri/") for problem in found.problems)
    if found.site and found.log_is_whole and not damaged_table:
        _recount(found, found.site.recipe, result)
    return result


def _recount(found: Inspection, recipe: Recipe, result: Verification) -> None:
    version = found.version
    if found.gap:
        result.notes.append(
            f"Some segments wait behind {segment_name(found.end)}, which is not written yet."
        )
    if version and version.recipe != recipe:
        result.notes.append(f"Version {version.version} has an earlier recipe, so is not compared.")
        version = None
    shown_at = max(Position.parse(version.position), found.start) if version else START

    posts, shown = recount.Posts(), dict[str, str]()
    for segment in Log(found.held, texts=True).read():
        posts.take(segment)
        if segment.last == shown_at:
            shown = dict(posts.texts)
    analysed = recount.Analysed([*posts.texts.values(), *shown.values()], recipe.analyser)
    tokens = analysed.of(posts.texts.values())
    result.position, result.posts, result.tokens = str(found.end), tokens.posts, len(tokens.ids)

    corpus, source = _as_the_builder_would(found, recipe)
    basis = None
    if version:
        basis = Basis(**unpack(found.held.get(version.basis.file.name), version.basis.file.name))
    corpus.track([*corpus.counts.columns, *(basis.columns if basis else corpus.wanted_columns())])
    result.problems += [Problem(source, each) for each in _check_corpus(corpus, posts, tokens)]

    if version and basis:
        # Whether a word can have a vector is known only for the corpus as it is now.
        estimator = Estimator(corpus, basis, recipe) if shown == posts.texts else None
        then = tokens if estimator else analysed.of(shown.values())
        faults = list(_check_version(found.held, version, then, estimator))
        if faults and Position.parse(version.position) < found.start:
            result.notes.append(
                f"Version {version.version} is older than the last compaction, so is not compared."
            )
        else:
            name, result.version = Versions(found.held).name(version.version), version.version
            result.problems += [Problem(name, fault) for fault in faults]


def _as_the_builder_would(found: Inspection, recipe: Recipe) -> tuple[Corpus, str]:
    """The corpus, and the file that it started from."""
    thesaurus, checkpoint = thesaurus_for(recipe, found.held), found.checkpoint
    corpus, position, source = Corpus(recipe.counts, thesaurus), START, "segments"
    if checkpoint and checkpoint.suits(recipe, thesaurus):
        corpus, source = Checkpoints(found.held).load(checkpoint, thesaurus), checkpoint.file.name
        position = Position.parse(checkpoint.position)
    for segment in Log(found.held, recipe.analyser).read(position):
        corpus.apply(segment.changes, segment.tokens)
    return corpus, source


def _check_corpus(corpus: Corpus, posts: recount.Posts, tokens: Tokens) -> Iterable[str]:
    ledger, vocabulary, counts = corpus.ledger, corpus.vocabulary, corpus.counts
    live = {ledger.ids[slot] for slot in np.flatnonzero(ledger.digests.array).tolist()}
    yield from _wrong("live posts", live ^ posts.texts.keys())
    marks = dict(zip(ledger.ids, ledger.marks.array.tolist(), strict=True))
    yield from _wrong("revisions", _differing(marks, posts.marks))
    used = np.flatnonzero(vocabulary.frequency)
    held = dict(zip(vocabulary.spell(used), vocabulary.frequency[used].tolist(), strict=True))
    yield from _wrong("word frequencies", _differing(held, recount.frequencies(tokens)))

    if counts.columns:
        numbers = vocabulary.find(tokens.words)
        unused = np.setdiff1d(np.arange(len(vocabulary)), numbers)
        wrong = set(vocabulary.spell(unused[counts.matrix.take(unused).nonzero()[0]]))
        for at, rows in recount.counts(tokens, counts.columns, corpus.settings, corpus.thesaurus):
            differing, _ = (counts.matrix.take(numbers[at]) - rows).nonzero()
            wrong.update(vocabulary.spell(np.unique(differing), tokens.words[at]))
        yield from _wrong("rows of counts", wrong)


def _check_version(
    store: Store, version: Manifest, tokens: Tokens, estimator: Estimator | None
) -> Iterable[str]:
    published: dict[str, int] = {}
    for ref in version.layers:
        layer = Layer.load(store, ref)
        rows = zip(layer.words, layer.origins.tolist(), layer.frequency.tolist(), strict=True)
        for word, origin, frequency in rows:
            if origin == Origin.NONE:
                published.pop(word, None)
            else:
                published[word] = frequency
    for what, stated, counted in (
        ("posts", version.posts, tokens.posts),
        ("tokens", version.tokens, len(tokens.ids)),
        ("words", version.words, len(published)),
    ):
        if stated != counted:
            yield f"states {stated:,} {what}, but there are {counted:,}"
    expected = recount.frequencies(tokens)
    wrong = {word for word, frequency in published.items() if expected.get(word) != frequency}
    yield from _wrong("word frequencies", wrong)
    if estimator:
        vocabulary = estimator.corpus.vocabulary
        absent = vocabulary.find([word for word in expected if word not in published])
        absent = absent[absent >= 0]
        absent = absent[eligible(vocabulary, absent, estimator.recipe)]
        owed = absent[estimator.rows(absent).origins != Origin.NONE]
        yield from _wrong("published words", set(vocabulary.spell(owed)))


def _differing(ours: Mapping[str, int], theirs: Mapping[str, int]) -> set[str]:
    return {key for key, _ in ours.items() ^ theirs.items()}


def _wrong(what: str, which: set[str]) -> Iterable[str]:
    if which:
        examples = ", ".join(map(repr, sorted(which)[:_EXAMPLES]))
        yield f"its {what} differ from the recount in {len(which):,} places, such as {examples}"

"""Ten times the posts, generated; one analyser against two; and the builder's own ceiling."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import streamcb
from benchmarks import freshness, generated
from benchmarks.measuring import Row, gigabytes, peak_memory, post_files, seconds_of, show, texts_of
from streamcb.model.corpus import Corpus
from streamcb.model.recipe import DEFAULT
from streamcb.storage.log import Log
from streamcb.storage.store import open_store
from streamcb.text.thesaurus import wordnet
from streamcb_workers.status import Board
from tests.support.service import Service

COPIES = 10


class Ingested(NamedTuple):
    rate: float  # posts a second, until all are counted
    rebuild: float
    builder: int
    rebuilder: int
    words: int
    posts: int


def _ingest(files: list[str], folder: Path, workers: int) -> Ingested:
    """Through `up --once`, watching the builder's status to tell counting from the rebuild."""
    shutil.rmtree(folder, ignore_errors=True)
    started = time.perf_counter()
    service = Service(folder, *files, "--once", workers=workers, env={"OPENBLAS_NUM_THREADS": "2"})
    with peak_memory(service.process.pid) as peaks:
        board = Board(service.stream)
        service.wait(lambda: (status := board.read()[0]) and status.rebuild.running, 3600)
        counted = time.perf_counter()
        service.process.wait()
    rebuild, base = time.perf_counter() - counted, streamcb.ConceptBase.open(folder)
    return Ingested(
        base.posts / (counted - started),
        rebuild,
        peaks["build"],
        peaks["rebuild"],
        len(base),
        base.posts,
    )


class Served(NamedTuple):
    restart: float
    fresh: freshness.Freshness
    rebuild: float
    builder: int


def _served(folder: Path, posts: list[str]) -> Served:
    started = time.perf_counter()
    with (
        freshness.warm_service(folder, "--no-search") as service,
        peak_memory(service.process.pid) as peaks,
    ):
        restart = time.perf_counter() - started
        fresh, board = freshness.measure(service, posts, rebuilding=False), Board(service.stream)
        ticket = board.request_rebuild()
        service.wait(lambda: board.read()[0].rebuild.running, 3600)  # a compaction may be ahead
        rebuild = seconds_of(lambda: service.wait(lambda: board.rebuilds()[1] >= ticket, 3600))
    return Served(restart, fresh, rebuild, peaks["build"])


def _compared(title: str, large: tuple, small: tuple, *rows: tuple) -> Iterator[Row]:
    for what, field, form in rows:
        big, little = getattr(large, field), getattr(small, field)
        yield Row(
            f"{title}: {what}", form(big), f"at a tenth: {form(little)}", f"{big / little:.2f}x"
        )


def _ceiling(folder: Path) -> float:
    corpus = Corpus(DEFAULT.counts, wordnet())

    def count():
        for segment in Log(open_store(folder)).read():
            corpus.apply(segment.changes, segment.tokens)
        return corpus.counts

    seconds = seconds_of(count)
    return corpus.posts / seconds


def run(data: Path, work: Path) -> Iterator[Row]:
    posts = texts_of(post_files(data))
    files = generated.write(posts, COPIES, work / "generated")
    alone, small = _ingest(files[:1], work / "small", 1), _ingest(files[:1], work / "small", 2)
    yield Row(
        "Posts counted a second, two analysers",
        f"{small.rate:,.0f}",
        f"one: {alone.rate:,.0f}",
        f"{small.rate / alone.rate:.2f}x",
    )
    yield Row("The builder's own ceiling, posts a second", f"{_ceiling(work / 'small'):,.0f}")

    tenth = _ingest(generated.write(posts[::10], 1, work / "tenth"), work / "least", 2).words
    growth = f"{small.words / tenth:.2f}x"
    yield Row(
        "The real posts: published words", f"{small.words:,}", f"at a tenth: {tenth:,}", growth
    )

    large = _ingest(files, work / "large", 2)
    title = f"At {large.posts:,} generated posts"
    yield from _compared(
        title,
        large,
        small,
        ("published words", "words", "{:,}".format),
        ("posts counted a second", "rate", "{:,.0f}".format),
        ("the rebuild that ends `--once`", "rebuild", show),
        ("the builder's memory", "builder", gigabytes),
        ("the rebuild worker's memory", "rebuilder", gigabytes),
    )

    big, little = _served(work / "large", posts), _served(work / "small", posts)
    yield Row(
        f"{title}: a new word",
        str(big.fresh),
        f"at a tenth: {little.fresh}",
        f"{big.fresh.p50 / little.fresh.p50:.2f}x",
    )
    yield from _compared(
        title,
        big,
        little,
        ("a restart, to its first delta", "restart", show),
        ("a rebuild on the running service", "rebuild", show),
        ("the builder's memory through those", "builder", gigabytes),
    )

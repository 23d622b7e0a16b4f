"""Opening a base, neighbours and text vectors, beside gensim holding the very same vectors."""

import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from gensim.models import KeyedVectors

import streamcb
from benchmarks.measuring import Row, against, in_turns, post_files, texts_of
from benchmarks.peers import content_words
from streamcb.text import mecab


def run(data: Path, work: Path) -> Iterator[Row]:
    base, saved = streamcb.ConceptBase.open(work / "default"), str(work / "vectors.kv")
    peer = KeyedVectors(base.dimensions)
    peer.add_vectors(list(base.words), base.table.vectors(base.table.live()))
    peer.save(saved)

    def process(code):
        return lambda: subprocess.run([sys.executable, "-c", code], check=True)

    opening = [
        process(
            f"import streamcb; streamcb.ConceptBase.open({str(work / 'default')!r}).vector('東京')"
        ),
        process(
            f"from gensim.models import KeyedVectors as K; K.load({saved!r}, mmap='r')['東京']"
        ),
    ]
    ours, theirs = in_turns(opening, 5)
    yield against("Open a base and read one vector, in a new process", ours, "gensim, mmap", theirs)

    rng = random.Random(0)
    words = rng.sample(base.words, 1000)
    ours, theirs = in_turns([lambda: base.neighbors("東京"), lambda: peer.most_similar("東京")], 51)
    yield against("`neighbors`, one word", ours, "`most_similar`", theirs)
    many = [lambda: base.neighbors_of(words), lambda: list(map(peer.most_similar, words))]
    ours, theirs = in_turns(many, 1)
    yield against("`neighbors_of`, 1,000 words", ours, "`most_similar`", theirs)

    def peer_embed(texts):
        return [
            peer.get_mean_vector(content_words(text) or [""], post_normalize=True) for text in texts
        ]

    posts, name = texts_of(post_files(data)), "fugashi + `get_mean_vector`"
    # Each round has texts of its own, so that neither side has met them before.
    rng.shuffle(posts)
    batches = [posts[start : start + 10_000] for start in range(0, 50_000, 10_000)]
    mine, others = iter(batches), iter(batches)
    ours, theirs = in_turns([lambda: base.embed(next(mine)), lambda: peer_embed(next(others))], 5)
    yield against("`embed`, 10,000 posts", ours, name, theirs)

    # Given the same query, whoever came second would find its dictionary entries in the cache.
    queries = texts_of([str(data / "posts-ja/jaquad-questions.jsonl.gz")])
    rng.shuffle(queries)
    left = iter(queries)
    ours, theirs = in_turns(
        [lambda: base.embed([next(left)]), lambda: peer_embed([next(left)])], 4001
    )
    yield against("`embed`, one query", ours, name, theirs)
    bare, theirs = in_turns(
        [lambda: mecab.lines_of([next(left)]), lambda: peer_embed([next(left)])], 4001
    )
    yield against("MeCab's part of that", bare, name, theirs)

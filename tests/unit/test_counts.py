"""Streamed counts against figure 3 of the paper, written as loops."""

from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from streamcb.model.corpus import Corpus
from streamcb.model.ledger import NO_MARK, Changes
from streamcb.model.postings import Postings
from streamcb.model.recipe import CountSettings
from streamcb.model.sparse import LevelledMatrix
from streamcb.storage.formats import pack, unpack
from streamcb.storage.segments import digest_of
from streamcb.text.analyser import analyser_for
from streamcb.text.settings import AnalyserSettings
from streamcb.text.thesaurus import Thesaurus

SENSES = {"a": ["x", "y"], "b": ["x"], "c": ["y", "z", "x"], "d": ["z"]}
THESAURUS = Thesaurus.parse("".join(f"{w}\t{','.join(s)}\n" for w, s in SENSES.items()).encode())
analyser = analyser_for(AnalyserSettings(language="en", compounds=False))

posts = st.lists(st.lists(st.sampled_from("abcdefg"), max_size=6), max_size=3)
events = st.tuples(st.sampled_from("12345"), st.none() | posts)
steps = st.lists(
    st.lists(events, max_size=5) | st.sampled_from(["reload", "read", "columns"]), max_size=10
)
recipes = st.builds(
    CountSettings,
    columns=st.sampled_from(["attributes", "words"]),
    attributes_per_word=st.integers(1, 3),
    word_columns=st.integers(1, 4),
    self_count=st.booleans(),
    sentence_weight=st.integers(0, 2),
    window=st.lists(st.integers(0, 3), max_size=3).map(tuple),
)


def recount(live, recipe, columns):
    counts = Counter()
    for sentence in (sentence for post in live.values() for sentence in post):
        for i, word in enumerate(sentence):
            for j, other in enumerate(sentence):
                weight = recipe.sentence_weight * (i != j or recipe.self_count)
                if 0 < abs(i - j) <= len(recipe.window):
                    weight += recipe.window[abs(i - j) - 1]
                senses = SENSES.get(other, [])[: recipe.attributes_per_word]
                for column in senses if recipe.columns == "attributes" else {other} & set(columns):
                    counts[word, column] += weight
    return +counts


def streamed(corpus):
    rows, matrix = corpus.counts.matrix.whole()
    found, words, columns = matrix.tocoo(), corpus.vocabulary.spell(rows), corpus.counts.columns
    return {
        (words[r], columns[c]): n for r, c, n in zip(found.row, found.col, found.data, strict=True)
    }


def apply(corpus, batch):
    texts = ["\n".join(map(" ".join, post or [])) for _, post in batch]
    digests = [
        0 if post is None else digest_of(text) for (_, post), text in zip(batch, texts, strict=True)
    ]
    marks, forced = np.full(len(batch), NO_MARK), np.ones(len(batch), bool)
    changes = Changes([name for name, _ in batch], marks, forced, np.array(digests, np.int64))
    corpus.apply(changes, analyser.analyse(texts))


@settings(max_examples=300)
@given(recipes, steps)
def test_counts_equal_a_recount_after_any_edits_batches_and_reloads(recipe, steps):
    corpus, live = Corpus(recipe, THESAURUS), {}
    for step in [*steps, "read"]:
        if step == "reload":
            stored = unpack(b"".join(pack(corpus.snapshot()())), "checkpoint")
            corpus = Corpus.from_arrays(stored, recipe, THESAURUS)
            assert set(corpus.vocabulary.words) == {w for p in live.values() for s in p for w in s}
        elif step == "columns":
            corpus.track(corpus.wanted_columns())
        elif step == "read":
            assert streamed(corpus) == recount(live, recipe, corpus.counts.columns)
        else:
            apply(corpus, step)
            live = {name: post for name, post in (live | dict(step)).items() if post is not None}

    uses = Counter(word for post in live.values() for sentence in post for word in sentence)
    assert (
        +Counter(dict(zip(corpus.vocabulary.words, corpus.vocabulary.frequency, strict=True)))
        == uses
    )
    assert (corpus.posts, corpus.tokens) == (len(live), uses.total())
    if recipe.columns == "words":
        assert (
            corpus.wanted_columns()
            == sorted(uses, key=lambda w: (-uses[w], w))[: recipe.word_columns]
        )


def test_a_snapshot_is_not_changed_by_what_follows():
    corpus = Corpus(CountSettings(), THESAURUS)
    apply(corpus, [("1", [["a", "b", "c"]]), ("2", [["d", "a"]])])
    expected, finish = streamed(corpus), corpus.snapshot()
    apply(corpus, [("1", None), ("3", [["e", "d"]])])
    assert streamed(corpus) != expected
    assert streamed(Corpus.from_arrays(finish(), CountSettings(), THESAURUS)) == expected


def test_counts_pass_32_bits_without_wrapping():
    matrix, row = LevelledMatrix(1), np.array([0])
    for _ in range(5):
        matrix.add(row, csr_array([[2**30]]))
    assert matrix.take(row)[0, 0] == matrix.whole()[1][0, 0] == 5 * 2**30


def test_one_batch_may_count_past_32_bits():
    recipe = CountSettings(sentence_weight=1000)
    corpus = Corpus.of(analyser.analyse(["a b " * 200] * 100), recipe, THESAURUS)
    assert streamed(corpus)["a", "x"] == 100 * 200 * 399 * 1000


def test_a_reloaded_corpus_finds_common_rare_and_new_words():
    corpus = Corpus.of(analyser.analyse(["c", "a b " * 20]), CountSettings(), THESAURUS)
    vocabulary = Corpus.from_arrays(corpus.snapshot()(), corpus.settings, THESAURUS).vocabulary
    assert vocabulary.find(["b", "a"]).tolist() == [2, 1]
    assert vocabulary.enter(["z", "c", "a"]).tolist() == [3, 0, 1]
    assert vocabulary.frequency.tolist() == [1, 20, 20, 0]


@given(st.lists(st.tuples(posts, st.booleans()), min_size=1, max_size=6))
def test_postings_give_every_live_use_of_the_words_not_skipped(batches):
    corpus = Corpus(CountSettings(), THESAURUS)
    text, words = corpus.sentences, corpus.vocabulary.enter(list("abcdefg"))
    postings = Postings(text, skip=np.arange(3) == 1)
    for post, edit in batches:
        body = "\n".join(map(" ".join, post))
        ids, digests = [str(corpus.posts - edit)], np.array([digest_of(body)])
        changes = Changes(ids, np.array([NO_MARK]), np.ones(1, bool), digests)
        corpus.apply(changes, analyser.analyse([body]))
        owners = np.repeat(np.arange(len(text)), np.diff(text.offsets.array))
        expected = [
            (word, token, owners[token])
            for token, word in enumerate(text.ids.array)
            if word != 1 and text.alive.array[owners[token]]
        ]
        uses = postings.of(words)
        assert list(zip(uses.rows, uses.tokens, uses.sentences, strict=True)) == sorted(expected)

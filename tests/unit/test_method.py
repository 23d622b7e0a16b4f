"""The model's mathematics, against slow and obvious versions of it."""

import json
from collections import Counter
from datetime import UTC, datetime
from importlib import resources

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array

from streamcb.lab.batch import base_of, corpus_of
from streamcb.lab.new_words import hide_words
from streamcb.model.basis import Origin
from streamcb.model.corpus import Corpus
from streamcb.model.estimators import Estimator, minimum_variance
from streamcb.model.fit import fit
from streamcb.model.ledger import NO_MARK, Changes
from streamcb.model.recipe import DEFAULT, PAPER
from streamcb.model.recipes import changed
from streamcb.model.svd import truncated_svd
from streamcb.retrieval.compatibility import REEMBED_DRIFT, needs_reembedding
from streamcb.storage.store import FileRef
from streamcb.storage.versions import BasisInfo
from streamcb.text.analyser import analyser_for
from streamcb.text.thesaurus import Thesaurus
from streamcb.text.tokens import Tokens, offsets_of

SMALL = changed(DEFAULT, {"svd": {"dimensions": 96}})


def sample(name):
    lines = (resources.files("streamcb") / "sample" / name).read_text("utf-8").splitlines()
    return [f"{post.get('title', '')}\n{post['text']}" for post in map(json.loads, lines)]


POSTS, LATER = sample("posts.jsonl"), sample("later.jsonl")


def unit(vector):
    return vector / np.linalg.norm(vector)


def put(corpus, posts):
    """Add or edit posts by id. None deletes one."""
    size, texts = len(posts), [text or "" for text in posts.values()]
    digests = np.array([len(text) for text in texts], np.int64)
    changes = Changes(list(posts), np.full(size, NO_MARK), np.ones(size, bool), digests)
    corpus.apply(changes, analyser_for(SMALL.analyser).analyse(texts))


@pytest.fixture(scope="module")
def base():
    return base_of(corpus_of(POSTS, SMALL), SMALL)


@pytest.mark.parametrize("shape", [(60, 25), (25, 60)])
def test_truncated_svd_agrees_with_numpy(shape):
    x = np.random.default_rng(0).poisson(1.0, shape).astype(float)
    u, s, v = truncated_svd(csr_array(x), 8)
    left, values, right = np.linalg.svd(x)
    assert s == pytest.approx(values[:8])
    assert (u * s) @ v.T == pytest.approx((left[:, :8] * values[:8]) @ right[:8], abs=1e-6)


def test_the_svd_is_the_same_when_some_blocks_of_rows_stay_sparse(monkeypatch):
    monkeypatch.setattr("streamcb.model.svd._BLOCK", 50)
    rates = np.repeat([1.0, 0.005, 1.0, 0.005], [50, 100, 50, 70])[:, None]
    x = np.random.default_rng(0).poisson(rates, (270, 40)).astype(float)
    u, s, v = truncated_svd(csr_array(x), 40)
    assert s == pytest.approx(np.linalg.svd(x)[1])
    assert (u * s) @ v.T == pytest.approx(x, abs=1e-9)


def test_a_rebuild_in_many_small_steps_and_from_a_checkpoint_gives_the_same_rows(monkeypatch):
    recipe = changed(SMALL, {"svd": {"rows": 300}})
    monkeypatch.setattr("streamcb.model.fit._SETTLE_FROM", 3)
    monkeypatch.setattr("streamcb.model.context.SAMPLE", 2)
    corpus = corpus_of(POSTS, recipe)
    put(corpus, {str(number): None for number in range(0, 200, 3)})
    whole = fit(corpus, recipe)
    monkeypatch.setattr("streamcb.model.sentences._SCAN_STEP", 17)
    monkeypatch.setattr("streamcb.model.postings._INDEX_STEP", 100)
    monkeypatch.setattr("streamcb.model.estimators.STEP", 7)
    reloaded = Corpus.from_arrays(corpus.snapshot()(), recipe.counts, corpus.thesaurus)
    for stepped in (fit(corpus, recipe), fit(reloaded, recipe)):
        assert stepped.words == whole.words
        np.testing.assert_allclose(stepped.rows.vectors, whole.rows.vectors, atol=1e-5)


def test_a_text_has_one_vector_alone_or_in_a_batch(base):
    texts = [*POSTS[:60], "", "猫", "開かない", "をのは"]
    alone = np.vstack([base.embed([text]) for text in texts])
    assert np.array_equal(base.embed(texts), alone)
    assert np.linalg.norm(alone[[0, 60, 63]], axis=1) == pytest.approx([1, 0, 0])


def test_minimum_variance_minimises_equation_6():
    random = np.random.default_rng(0)
    vectors = np.array([unit(row) for row in random.standard_normal((12, 5))])
    known, uses = random.poisson(0.5, (7, 12)), random.integers(1, 4, 7)

    def variance(new):
        points = np.vstack([vectors, new])
        clusters = np.column_stack([known, uses])
        return sum(z @ ((points - z @ points / z.sum()) ** 2).sum(axis=1) for z in clusters)

    found = minimum_variance(csr_array(uses[None]), csr_array(known), vectors)[0]
    assert found == pytest.approx(unit(minimize(variance, np.zeros(5)).x), abs=1e-4)


def test_the_paper_recipe_equals_the_paper_step_by_step():
    random, words = np.random.default_rng(0), [f"w{n:02}" for n in range(80)]
    odds = 1 / np.arange(1, 81)
    sentences = [random.choice(80, random.integers(2, 9), p=odds / odds.sum()) for _ in range(600)]
    first = {word: int(random.integers(15)) for word in range(80) if word % 5}
    table = "".join(f"{words[word]}\ta{column:02},a00\n" for word, column in first.items())

    counts = np.zeros((80, 15))
    for sentence in sentences:
        for i, word in enumerate(sentence):
            for j, other in enumerate(sentence):
                if i != j and other in first:
                    counts[word, first[other]] += 1
    frequency = Counter(np.concatenate(sentences).tolist())
    ranked = sorted(frequency, key=lambda word: (-frequency[word], word))
    u, s, vt = np.linalg.svd(np.sqrt(counts[ranked[:14]]), full_matrices=False)
    settled = {word: unit(row[:6]) for word, row in zip(ranked, u, strict=False)}
    expected = []
    for word in ranked:
        if word in settled:
            expected.append((settled[word], Origin.SVD))
        elif frequency[word] >= 32:
            expected.append((unit(np.sqrt(counts[word]) @ vt[:6].T / s[:6]), Origin.PROJECTION))
        else:
            total = np.zeros(6)
            for sentence in sentences:
                if uses := np.sum(sentence == word):
                    known = [settled[other] for other in sentence if other in settled]
                    total += uses / (len(known) + uses) * sum(known)
            expected.append((unit(total), Origin.MIN_VARIANCE))

    ids, offsets = np.concatenate(sentences), offsets_of(np.array(list(map(len, sentences))))
    tokens = Tokens(words, ids, np.zeros(len(ids), np.uint8), offsets, np.arange(601))
    recipe = changed(PAPER, {"svd": {"rows": 14, "dimensions": 6}})
    fitted = fit(Corpus.of(tokens, recipe.counts, Thesaurus.parse(table.encode())), recipe)
    vectors, origins = map(np.array, zip(*expected, strict=True))
    assert fitted.words == [words[word] for word in ranked]
    assert fitted.rows.origins.tolist() == origins.tolist()
    assert len(set(origins)) == 3
    found = fitted.rows.vectors
    assert found @ found.T == pytest.approx(vectors @ vectors.T, abs=1e-4)


@pytest.mark.parametrize("recipe", [SMALL, changed(PAPER, {"svd": {"dimensions": 96}})])
def test_alignment_keeps_cosines_and_brings_versions_together(recipe):
    old = base_of(corpus_of(POSTS[:250], recipe), recipe)
    corpus = corpus_of(POSTS, recipe)
    alone, aligned = base_of(corpus, recipe), base_of(corpus, recipe, old.basis)
    texts = [*alone.words[::10], *POSTS[:20], "恐竜はどこですか"]
    a, b = alone.embed(texts), aligned.embed(texts)
    assert np.abs(a @ a.T - b @ b.T).max() < 1e-4
    assert np.mean(np.sum(old.embed(POSTS[:50]) * aligned.embed(POSTS[:50]), axis=1)) > 0.85
    assert 0 < aligned.manifest.basis.drift < 0.3
    assert fit(corpus, recipe, aligned.basis).drift < 1e-4


def test_bases_that_cannot_be_compared_have_no_drift(base):
    narrow = changed(SMALL, {"svd": {"dimensions": 8}})
    assert fit(corpus_of(POSTS[:30], narrow), narrow, base.basis).drift is None
    assert fit(corpus_of(POSTS[:1], SMALL), SMALL, base.basis).drift is None


def test_reembedding_follows_summed_drift_and_lineage():
    def info(total, lineage="a"):
        return BasisInfo(FileRef("", 0, ""), "", datetime.now(UTC), 0, 0.0, total, lineage)

    assert not needs_reembedding(info(1), info(1 + REEMBED_DRIFT / 2))
    assert needs_reembedding(info(1), info(1 + REEMBED_DRIFT * 2))
    assert needs_reembedding(info(1 + REEMBED_DRIFT * 2), info(1))
    assert needs_reembedding(info(1), info(1, "b"))


def test_the_order_of_posts_does_not_change_the_vectors():
    posts = POSTS + [f"生成AIで{word}を調べました。" for word in ["料理", "旅行", "税金"] * 12]
    forward, backward = (fit(corpus_of(order, SMALL), SMALL) for order in (posts, posts[::-1]))
    assert "生成ai" in forward.basis.words
    assert forward.words == backward.words
    assert np.abs(forward.rows.vectors - backward.rows.vectors).max() < 1e-3


def test_a_new_word_depends_on_its_live_sentences_alone(base):
    def rows(*batches):
        corpus = corpus_of(POSTS, SMALL)
        estimator = Estimator(corpus, base.basis, SMALL)
        for batch in batches:
            put(corpus, batch)
            found = estimator.rows(corpus.vocabulary.enter(["ペンラ"]))
        return found

    posts = {f"new{n}": text for n, text in enumerate(LATER)}
    at_once = rows(posts)
    singly = [{id: posts[id]} for id in reversed(posts)]
    winding = rows({"gone": "ペンラで株を買う。"}, *singly, {"gone": None})
    assert np.array_equal(at_once.vectors, winding.vectors)
    assert at_once.evidence == winding.evidence > 0
    assert rows(posts, dict.fromkeys(posts)).origins == Origin.NONE


@pytest.mark.parametrize("word", ["ゾルバキ", "タイメロ", "kubectl"])
def test_one_sentence_places_an_invented_word(base, word):
    corpus = corpus_of(POSTS, SMALL)
    put(corpus, {"new": f"猫に{word}という餌を食べさせました。"})
    rows = Estimator(corpus, base.basis, SMALL).rows(corpus.vocabulary.find([word]))
    assert rows.origins == Origin.CONTEXT
    assert rows.vectors[0] @ base.vector("餌") > rows.vectors[0] @ base.vector("投資") + 0.2


def test_a_new_site_knows_the_thesaurus_and_nothing_else():
    young = base_of(corpus_of(POSTS[:3], DEFAULT), DEFAULT)
    assert young.origin("医者") == "thesaurus"
    doctor, physician, cat = map(young.vector, ["医者", "医師", "猫"])
    assert doctor.shape == (384,)
    assert doctor @ physician > doctor @ cat + 0.3
    assert "ゾルバキ" not in young
    assert not young.embed(["それはどこですか"]).any()


def test_function_words_tell_texts_apart_a_little(base):
    yes, no, other = base.embed(["猫が餌を食べる", "猫が餌を食べない", "株が値を下げる"])
    assert yes @ other < 0.6 < yes @ no < 0.99
    assert base.embed(["猫"])[0] == pytest.approx(base.vector("猫"), abs=1e-6)


def test_words_outside_a_small_thesaurus_find_their_topic(tmp_path):
    (tmp_path / "own.tsv").write_text("不況\t景気\n不景気\t景気\n", "utf-8")
    recipe = changed(SMALL, {"counts": {"thesaurus": str(tmp_path / "own.tsv")}})
    topics = [["pip", "venv", "numpy", "pytest"], ["helm", "kubectl", "etcd", "istio"]]
    random = np.random.default_rng(0)
    posts = ["と".join(random.permutation(topics[n % 2])[:3]) for n in range(60)]
    own = base_of(corpus_of(posts, recipe), recipe)
    assert {word for word, _ in own.neighbors("pip", 3)} == set(topics[0][1:])
    assert own.vector("不況") @ own.vector("不景気") > 0.5


def test_more_sentences_place_a_hidden_word_better():
    one, five = hide_words(corpus_of(POSTS, SMALL), SMALL, 100, [1, 5])
    assert 0 < one.context_only < five.context_only <= 1

"""A version's layers, read as one table, against a plain dictionary."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamcb.retrieval.ranking import best
from streamcb.retrieval.table import Table
from streamcb.storage.layers import Layer, merge

WORDS = list("abcdef")
changes = st.dictionaries(st.sampled_from(WORDS), st.sampled_from(["vector", "count", "remove"]))


def layer_of(model, change, rng):
    rows = []
    for word, kind in change.items():
        if kind == "remove":
            model.pop(word, None)
            rows.append((word, 0, 0, None))
        else:
            vector = rng.random(3, np.float32) if kind == "vector" or word not in model else None
            model[word] = int(rng.integers(1, 99)), model[word][1] if vector is None else vector
            rows.append((word, 1, model[word][0], vector))
    frequency = np.array([row[2] for row in rows], np.int64)
    return Layer(
        [row[0] for row in rows],
        np.array([row[1] for row in rows], np.uint8),
        frequency,
        frequency,
        np.array([row[3] is not None for row in rows], bool),
        np.array([row[3] for row in rows if row[3] is not None], np.float32).reshape(-1, 3),
    )


@given(st.sets(st.sampled_from(WORDS)), st.lists(changes, min_size=1, max_size=5))
def test_deltas_one_by_one_or_merged_give_the_same_table(first, later):
    model, rng = {}, np.random.default_rng(0)
    full = stepwise = Table(layer_of(model, dict.fromkeys(sorted(first), "vector"), rng))
    deltas = [layer_of(model, change, rng) for change in later]
    for delta in deltas:
        stepwise = stepwise.over(delta)

    for table in (stepwise, full.over(merge(deltas))):
        assert sorted(table.spell(table.live())) == sorted(model)
        assert [slot >= 0 for slot in table.find(WORDS)] == [word in model for word in WORDS]
        slots, scores = table.find(model), table.cosines(np.ones((1, 3), np.float32))[0]
        vectors = np.array([vector for _, vector in model.values()]).reshape(-1, 3)
        assert table.frequency[slots].tolist() == [count for count, _ in model.values()]
        assert np.array_equal(table.vectors(slots), vectors)
        assert np.allclose(scores[slots], vectors.sum(axis=1))
        assert np.isfinite(scores).sum() == len(model)
    assert sorted(full.spell(full.live())) == sorted(first)


@given(st.integers(0, 3000), st.integers(0, 20), st.integers(1, 5000))
def test_best_is_a_stable_sort(size, k, levels):
    scores = np.random.default_rng(size).integers(0, levels, size).astype(np.float32)
    scores[scores == 1] = -np.inf
    expected = [i for i in np.argsort(-scores, kind="stable") if scores[i] > -np.inf]
    assert best(scores, k).tolist() == expected[:k]


@given(st.integers(0, 300), st.integers(0, 10))
def test_cosines_are_the_plain_product_for_any_number_of_queries(words, queries):
    rng = np.random.default_rng(0)
    layer = layer_of({}, dict.fromkeys(map(str, range(words)), "vector"), rng)
    asked = rng.random((queries, 3), np.float32)
    np.testing.assert_allclose(Table(layer).cosines(asked), asked @ layer.vectors.T, rtol=1e-5)

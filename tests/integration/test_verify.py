"""`streamcb verify` finds damage to any file, and mistakes that no checksum would show."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from streamcb.model.recipe import DEFAULT
from streamcb.model.recipes import changed
from streamcb.storage.formats import seal
from streamcb.storage.layers import Layer
from streamcb.storage.store import open_store
from streamcb.storage.verification import verify
from streamcb.storage.versions import Versions
from tests.support.pipeline import RECIPE, Pipeline
from tests.support.service import run
from tests.support.traffic import Traffic, assert_exact


def lived_in(folder, recipe=RECIPE):
    traffic, site = Traffic(seed=3, posts=30), Pipeline(folder, recipe)
    site.send(traffic.events(40))
    site.compact()
    for _ in range(2):
        site.send(traffic.events(10))
    site.sweep()
    return site


@pytest.fixture
def site(tmp_path):
    return lived_in(tmp_path / "data")


def problems(site):
    return "\n".join(map(str, verify(open_store(site.folder)).problems))


@pytest.mark.parametrize(
    "counts",
    [
        {"attributes_per_word": 3, "self_count": True, "spare_columns": 8},
        {"window": [3, 0, 1], "sentence_weight": 2, "spare_columns": 0},
        {"columns": "words", "word_columns": 9, "window": [1], "sentence_weight": 0},
    ],
)
def test_it_agrees_with_the_builder_under_any_count_settings(tmp_path, counts):
    recipe = changed(DEFAULT, {"counts": counts, "svd": {"dimensions": 8}})
    assert_exact(tmp_path, lived_in(tmp_path, recipe).model)


@pytest.mark.parametrize("how", ["flip", "truncate"])
def test_damage_to_any_file_is_named(site, how):
    Versions(site.store).pin(site.publisher.latest.version)
    files = [path for path in site.folder.rglob("*") if path.is_file()]
    assert len(files) == verify(site.store).files > 10
    for path in files:
        good = path.read_bytes()
        half = len(good) // 2
        rest = bytes([good[half] ^ 4]) + good[half + 1 :] if how == "flip" else b""
        path.write_bytes(good[:half] + rest)
        named = [problem.file for problem in verify(site.store).problems]
        assert named == [str(path.relative_to(site.folder))]
        path.write_bytes(good)


@pytest.mark.parametrize("folder", ["segments", "parts", "layers", "bases", "counts"])
def test_a_missing_file_is_named(site, folder):
    name = site.store.list(folder)[0].name
    site.store.delete(name)
    assert f"{name}: is missing" in problems(site)


def test_segments_that_finish_out_of_order_are_noted_but_are_no_fault(site):
    for _ in range(2):
        site.accept(Traffic(seed=4).events(1))
        site.count()
    site.store.delete(early := site.store.list("segments")[-2].name)
    result = verify(site.store)
    assert not result.problems and early in result.notes[0]


def test_a_segment_under_the_wrong_name_is_named(site):
    first, second = (site.folder / file.name for file in site.store.list("segments"))
    shutil.copy(second, first)
    assert problems(site) == f"segments/{first.name}: holds another range"


def test_a_sentence_counted_twice_is_found(site):
    corpus = site.state.corpus
    corpus.counts.add(*corpus.sentences.plain(np.flatnonzero(corpus.sentences.alive.array)[:1]), 1)
    site.checkpoint()
    assert "rows of counts" in problems(site)


def test_a_lost_post_is_found(site):
    ledger = site.state.corpus.ledger
    ledger.digests.array[np.flatnonzero(ledger.digests.array)[0]] = 0
    site.checkpoint()
    assert "live posts differ" in problems(site)


def forge(site, **changes):
    manifest = structs.replace(site.publisher.latest, **changes)
    site.store.put(Versions(site.store).name(manifest.version), [seal(manifest)], replace=True)


def test_a_version_with_wrong_posts_frequencies_or_words_is_found(site):
    site.rebuild()
    latest = site.publisher.latest
    layer = Layer.load(site.store, latest.layers[0])

    forge(site, posts=latest.posts + 1)
    assert f"states {latest.posts + 1} posts" in problems(site)
    forge(site, layers=[replace(layer, frequency=layer.frequency + 1).save(site.store)])
    assert "word frequencies differ" in problems(site)
    short = Layer(**{name: column[:-1] for name, column in vars(layer).items()})
    forge(site, layers=[short.save(site.store)], words=latest.words - 1)
    assert f"published words differ from the recount in 1 places, such as '{layer.words[-1]}'" in (
        problems(site)
    )


def test_a_version_that_lags_is_compared_where_it_stands(site):
    site.accept(Traffic(seed=4).events(5))
    site.count()
    result = verify(site.store)
    assert (result.problems, result.version) == ([], site.publisher.latest.version)
    assert result.posts > site.publisher.latest.posts


def test_the_command_exits_non_zero_and_names_the_file(site):
    assert run("verify", "--data", site.folder).stdout.startswith("OK")
    name = site.store.list("segments")[0].name
    (site.folder / name).write_bytes(b"")
    failed = run("verify", "--data", site.folder, "--json", check=False)
    assert failed.returncode == 1
    assert [problem["file"] for problem in json.loads(failed.stdout)["problems"]] == [name]


def test_a_mirror_is_checked_without_its_posts(site, tmp_path):
    mirror = tmp_path / "mirror"
    run("pull", mirror, "--base", site.folder)
    assert "OK" in run("verify", "--data", mirror).stdout
    layer = Versions(open_store(mirror)).latest().layers[0]
    (mirror / layer.name).write_bytes(bytes(layer.size))
    assert [problem.file for problem in verify(open_store(mirror)).problems] == [layer.name]
    run("pull", mirror, "--base", site.folder)
    assert verify(open_store(mirror)).problems == []

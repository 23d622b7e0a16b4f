"""What retention clears away, and what it must leave."""

import os

import pytest

import streamcb
from streamcb.errors import Damaged, NotFound, Unavailable
from streamcb.position import Position
from streamcb.storage import retention
from streamcb.storage.compaction import compact
from streamcb.storage.store import open_store
from streamcb.storage.versions import Versions
from tests.support.pipeline import RECIPE, Pipeline
from tests.support.traffic import Traffic, assert_exact, assert_whole


@pytest.fixture
def site(tmp_path):
    site = Pipeline(tmp_path / "data")
    site.traffic = Traffic(seed=5, posts=30)
    site.send(site.traffic.events(30))
    return site


def move_on(site, rounds=1):
    for _ in range(rounds):
        site.send(site.traffic.events(10))
        site.rebuild()
        site.compact()
        site.sweep(later=2 * 86_400)


def test_an_open_reader_outlives_its_files_and_a_pinned_version_keeps_its_own(site):
    versions, pinned = Versions(site.store), streamcb.ConceptBase.open(site.folder)
    versions.pin(pinned.version)
    move_on(site)
    opened = streamcb.ConceptBase.open(site.folder)
    move_on(site)

    assert not any(site.store.exists(ref.name) for ref in opened.manifest.files)
    assert_whole(opened)
    assert opened.basis.words and opened.embed(["猫と犬"]).any()
    assert streamcb.ConceptBase.open(site.folder, pinned.version).words == pinned.words

    versions.unpin(pinned.version)
    site.sweep(later=2 * 86_400)
    with pytest.raises(NotFound, match="pin"):
        streamcb.ConceptBase.open(site.folder, pinned.version)


def test_the_files_do_not_grow_with_history(site):
    move_on(site, rounds=5)
    files = [path for path in site.folder.rglob("*") if path.is_file()]
    folders = "bases checkpoints compactions counts data data layers parts versions"
    assert sorted(path.parent.name for path in files) == folders.split()


def test_segments_stay_until_the_parts_that_replace_them_are_sound(site):
    site.compact()
    site.store.delete(site.store.list("parts")[0].name)
    site.sweep(later=7200)
    assert site.store.list("segments")


def test_a_compaction_never_ends_inside_a_segment(site):
    compact(site.store, Position(7, 0), RECIPE.analyser, erase=True)
    site.sweep()
    site.restart()
    site.send(site.traffic.events(5))
    assert_exact(site.folder, site.model)


def test_decay_that_leaves_size_and_time_alone_is_noticed(site):
    keeper = retention.Retention(site.store, 0, 0)
    assert keeper.sweep().healthy
    path = site.folder / site.publisher.latest.layers[0].name
    before = path.stat()
    path.write_bytes(bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not all(keeper.sweep().healthy for _ in range(retention._SWEEPS_PER_SCRUB))


@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_an_unmounted_store_is_an_outage_and_is_not_written_to(site, mount_point_stays):
    site.folder.rename(site.folder.with_name("unmounted"))
    if mount_point_stays:
        site.folder.mkdir()
    site.accept(site.traffic.events(1))
    with pytest.raises(Unavailable):
        site.count()
    assert not list(site.folder.glob("*"))


def test_a_glance_checks_every_piece_of_a_mapped_file(tmp_path, monkeypatch):
    monkeypatch.setattr("streamcb.storage.folder._GLANCE", 1 << 20)
    store, content = open_store(tmp_path), bytes(range(251)) * 10_000
    ref = store.add("layers", "bin", [content])
    assert store.glance(ref) == content
    (tmp_path / ref.name).write_bytes(content[:-1] + b"x")
    with pytest.raises(Damaged):
        store.glance(ref)

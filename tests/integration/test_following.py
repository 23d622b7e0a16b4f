"""Following, caching and mirroring, from a folder, over HTTP and from S3."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from msgspec.structs import replace

import streamcb
from streamcb import ConceptBase
from streamcb.errors import ConfigError, Damaged, NotFound, Unavailable
from streamcb.retrieval.mirror import PINS, Mirror
from streamcb.retrieval.source import open_source
from streamcb.storage.formats import seal
from streamcb.storage.names import MIRROR_LOCK
from streamcb.storage.store import FileRef
from tests.support.publishing import Press
from tests.support.s3_server import S3Server, needs_s3
from tests.support.service import COMMAND, environment, run
from tests.support.version_server import VersionServer
from tests.support.waiting import wait_for

LONG = 60  # seconds; it only ends a hang


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMCB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def press(tmp_path):
    return Press(tmp_path / "data")


@pytest.fixture
def server(press):
    with VersionServer(press) as server:
        yield server


@pytest.fixture(params=["folder", "http"])
def where(request, press):
    if request.param == "folder":
        return press.store.where
    return request.getfixturevalue("server").url


def data_files(folder):
    return {f"{path.parent.name}/{path.name}" for path in folder.rglob("*.bin")}


def names(manifest):
    return {manifest.basis.file.name, *(ref.name for ref in manifest.layers)}


def assert_same(base, press):
    truth = ConceptBase.open(press.store.where, base.version)
    assert base.manifest == truth.manifest and base.words == truth.words
    assert all(np.array_equal(base.vector(word), truth.vector(word)) for word in truth.words[-50:])


def test_readers_see_only_whole_versions_and_callbacks_come_in_order(press, where):
    seen, torn, done = [], [], threading.Event()
    with streamcb.follow(where, on_version=lambda base: seen.append(base.version)) as live:
        live.on_version(lambda base: 1 / 0)  # a broken callback stops nothing

        def read():
            while not done.wait(0.001):
                base = live.current
                if len(base.words) != 500 + 3 * (base.version - 1):
                    torn.append(base)

        readers = [threading.Thread(target=read) for _ in range(3)]
        for reader in readers:
            reader.start()
        for step in range(1, 13):
            press.delta(merging=0 if step % 4 else 3)
            if step % 3 == 0:
                assert_same(live.wait(press.latest.version, LONG), press)
        wait_for(lambda: seen[-1] == 13)
        done.set()
        for reader in readers:
            reader.join()
        assert live.wait(99, 0.01) is None
    assert not torn and seen[0] == 1 and seen == sorted(set(seen))
    assert live.wait(99) is None and live.current.version == 13  # closed, and still readable


def test_it_can_start_before_the_first_version(tmp_path):
    with pytest.raises(NotFound, match="no version is published"):
        streamcb.follow(tmp_path / "data")
    with streamcb.follow(tmp_path / "data", required=False) as live:
        assert not live.ready
        with pytest.raises(NotFound, match="no version"):
            live.current.vector("w1")
        Press(tmp_path / "data")
        assert live.wait(timeout=LONG).version == 1 and live.ready


def test_a_gap_is_crossed_and_a_rollback_is_a_new_version(press, where):
    first = press.latest
    with streamcb.follow(where) as live:
        press.latest = replace(press.latest, version=6)  # as if 2 to 6 were cleared away
        press.delta()
        assert "v7-0" in live.wait(7, LONG).words
        press.publish(first, kind="rollback", restores=1)
        assert "v7-0" not in live.wait(8, LONG).words


def test_a_pinned_follower_stays_where_it_is(press, where):
    press.delta()
    with streamcb.follow(where, 1) as pinned, streamcb.follow(where) as live:
        press.delta()
        assert live.wait(3, LONG) and pinned.current.version == 1


def test_another_site_at_the_same_address_replaces_the_first(press, server, cache):
    press.delta(), press.delta()
    ConceptBase.open(server.url, 2)
    with streamcb.follow(server.url) as remote, streamcb.follow(press.store.where) as local:
        shutil.rmtree(press.store.where)
        other = server.press = Press(press.store.where, seed=1)
        with pytest.raises(NotFound):
            ConceptBase.open(server.url, 2)
        wait_for(lambda: remote.current.manifest == local.current.manifest == other.latest)
        assert_same(remote.current, other)
    assert data_files(cache) == names(other.latest)


def test_only_deltas_are_downloaded_and_merges_are_repeated_locally(press, server, cache):
    def opening_downloads():
        assert_same(ConceptBase.open(server.url), press)
        assert data_files(cache) == names(press.latest)
        return server.files_sent()

    assert opening_downloads() == names(press.latest)
    assert opening_downloads() == set()
    for _ in range(3):
        delta = press.delta(200).layers[-1]
        assert opening_downloads() == {delta.name}
    delta = press.delta(merging=3).merges[-1]
    assert opening_downloads() == {delta.name}

    skipped = [press.delta(merging=1).merges[-1], press.delta(merging=1).merges[-1]]
    skipped.append(press.delta().layers[-1])
    assert opening_downloads() == {ref.name for ref in skipped}

    merged = press.delta(merging=2)
    press.store.delete(merged.merges[-1].name)
    assert merged.layers[-1].name in opening_downloads()

    press.delta(merging=1)  # a merge that does not give the checksum is downloaded
    press.publish(merges=[press.latest.merges[-1]])
    press.drop(press.latest.version - 1)
    assert press.latest.layers[-1].name in opening_downloads()


def test_it_serves_and_starts_from_the_cache_while_the_source_is_down(press, server, tmp_path):
    with streamcb.follow(server.url) as first:
        server.down = True
        assert isinstance(wait_for(lambda: first.error), Unavailable)
        with pytest.raises(Unavailable):
            ConceptBase.open(server.url, cache=tmp_path / "empty")
        with streamcb.follow(server.url) as second:
            assert_same(first.current, press), assert_same(second.current, press)
            press.delta()
            server.down = False
            assert first.wait(2, LONG) and second.wait(2, LONG) and first.error is None


def test_the_pins_used_last_outlive_the_source_s_copies(press, server):
    for version in range(1, PINS + 2):
        ConceptBase.open(server.url, version)
        press.delta(merging=min(version - 1, 1))
        press.drop(version)
    assert ConceptBase.open(server.url).version == PINS + 2
    assert "v2-0" in ConceptBase.open(server.url, 2).words
    with pytest.raises(NotFound):
        ConceptBase.open(server.url, 1)


def test_damage_in_the_cache_is_mended_and_unused_addresses_go(press, server, cache):
    ConceptBase.open(server.url)
    for path in [*cache.rglob("*.bin"), *cache.rglob("*.json")]:
        path.write_bytes(bytes(path.stat().st_size))
    old = cache / f"source-{'0' * 16}"
    old.mkdir(), (old / MIRROR_LOCK).touch(), os.utime(old / MIRROR_LOCK, (1, 1))
    assert_same(ConceptBase.open(server.url), press)
    assert not old.exists()


def test_readers_that_share_a_cache_download_each_file_once(press, server):
    threads = [threading.Thread(target=ConceptBase.open, args=[server.url]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sum("/files/" in path for path in server.requests) == len(names(press.latest))


@pytest.mark.parametrize(
    "spoil", [lambda b: b[:-1], lambda b: b + bytes(1 << 20), lambda b: bytes(len(b))]
)
def test_a_file_that_differs_from_its_manifest_is_never_kept(server, cache, spoil):
    server.tamper = lambda path, body: spoil(body) if "/files/" in path else body
    with pytest.raises(Damaged, match="not what its manifest says"):
        ConceptBase.open(server.url)
    assert [path.name for path in cache.rglob("*") if path.is_file()] == [MIRROR_LOCK]


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("../../outside.bin", 1),
        (f"layers/../../../{'a' * 16}.bin", 1),
        (f"versions/{'0' * 16}.json", 1),
        (f"layers/{'a' * 16}.bin", 2**60),
    ],
)
def test_a_manifest_cannot_name_a_file_outside_the_cache_or_too_large(press, server, name, size):
    bad = seal(replace(press.latest, layers=[FileRef(name, size, "0" * 16)]))
    server.tamper = lambda path, body: bad
    with pytest.raises(streamcb.StreamcbError):
        ConceptBase.open(server.url)
    assert not server.files_sent()


def test_an_address_that_is_not_a_base_says_so(server):
    server.tamper = lambda path, body: b"<html>" * 1_000_000
    with pytest.raises(Unavailable, match="check the URL"):
        ConceptBase.open(server.url)
    with pytest.raises(ConfigError, match="not ftp://"):
        ConceptBase.open(server.url.replace("http", "ftp"))


FORKING = """
import os, signal, sys, threading, streamcb
called = threading.Event()
live = streamcb.follow(sys.argv[1], on_version=lambda base: base.version == 2 and called.set())
child = os.fork()
signal.alarm(60)
os.write(1, b"ready\\n")
assert called.wait() and "v2-0" in live.current.words
assert streamcb.ConceptBase.open(sys.argv[1], 1).version == 1
live.close()
assert not child or os.waitpid(child, 0)[1] == 0
"""


def assert_both_sides_of_a_fork_follow(press, where, env):
    command = [sys.executable, "-c", FORKING, where]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment(env)) as process:
        assert [process.stdout.readline() for _ in range(2)] == [b"ready\n"] * 2
        press.delta()
        assert process.wait(LONG) == 0


def test_both_sides_of_a_fork_follow(press, where, cache):
    assert_both_sides_of_a_fork_follow(press, where, {"STREAMCB_CACHE": str(cache)})


@needs_s3
def test_s3_is_followed_across_a_fork_and_an_outage(tmp_path, cache, monkeypatch):
    with S3Server(tmp_path / "s3") as s3:
        for name, value in s3.env.items():
            monkeypatch.setenv(name, value)
        where = f"{s3.url}/site"
        with pytest.raises(NotFound, match="no version is published"):
            ConceptBase.open(where)
        press = wait_for(lambda: Press(where))
        assert_both_sides_of_a_fork_follow(press, where, s3.env | {"STREAMCB_CACHE": str(cache)})
        with streamcb.follow(where) as live:
            press.delta(merging=1)
            assert "v3-0" in live.wait(3, LONG).words
            s3.kill()
            assert isinstance(wait_for(lambda: live.error), Unavailable)
            assert live.current.version == ConceptBase.open(where).version == 3


def test_pull_keeps_a_folder_that_can_be_followed(press, server, tmp_path):
    mirror = tmp_path / "mirror"
    pull = ["pull", str(mirror), "--base", server.url, "--json"]
    size = press.latest.basis.file.size + press.latest.layers[0].size
    assert json.loads(run(*pull).stdout) == {"version": 1, "bytes": size}
    command = [*COMMAND, *pull, "--follow"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, env=environment()) as process,
        streamcb.follow(mirror) as live,
    ):
        try:
            assert json.loads(process.stdout.readline()) == {"version": 1, "bytes": 0}
            press.delta(), press.delta(merging=1)
            assert_same(live.wait(3, LONG), press)
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0


def test_a_mirror_clears_a_version_once_its_grace_is_over(press, tmp_path):
    source, folder = open_source(press.store.where), tmp_path / "mirror"
    with Mirror(source, folder, grace=60) as mirror:
        old = mirror.take(press.delta())
        new = mirror.take(press.delta(merging=1))
        assert data_files(folder) == names(old) | names(new)
        os.utime(folder / mirror.versions.name(new.version), (1, 1))
        assert mirror.take(old) == new  # a stale answer does not turn it back
        assert data_files(folder) == names(new) and mirror.versions.numbers() == [new.version]


def test_pull_leaves_a_folder_with_other_files_alone(press, tmp_path):
    Press(other := tmp_path / "other")
    before = sorted(other.rglob("*"))
    done = run("pull", other, "--base", press.store.where, check=False)
    assert done.returncode == 1 and "needs an empty folder" in done.stderr
    assert sorted(other.rglob("*")) == before

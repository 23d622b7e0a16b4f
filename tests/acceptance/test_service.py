"""One service, taken through a site's day as a user would see it."""

import json
import os
import shutil
import signal

import numpy as np
import psutil
import pytest

import streamcb
from streamcb.inbox.dead import DeadLetters
from tests.support.service import NO_REBUILDS, SAMPLE, Service, run
from tests.support.waiting import wait_for

INVENTED = "ズンドコベロンチョ"


@pytest.fixture(scope="module")
def service(sample_data, tmp_path_factory):
    data = shutil.copytree(sample_data, tmp_path_factory.mktemp("service") / "moved")
    with Service(data, *NO_REBUILDS, "--no-search") as running:
        yield running


def test_an_invented_word_is_learned_edited_and_forgotten_with_no_svd(service):
    before = service.settled()
    assert INVENTED not in before

    learned = service.send({"id": "new", "text": f"{INVENTED}は猫や犬のようなペットです"})
    assert learned.manifest.basis == before.manifest.basis
    assert learned.posts == before.posts + 1
    assert learned.frequency(INVENTED) == 1
    assert np.linalg.norm(learned.vector(INVENTED)) == pytest.approx(1, abs=1e-5)
    assert learned.vector(INVENTED) @ learned.vector("猫") > learned.vector(
        INVENTED
    ) @ learned.vector("投資")

    edited = service.send({"id": "new", "text": f"{INVENTED}は株や投資信託への投資です"})
    assert edited.posts == learned.posts
    assert edited.vector(INVENTED) @ edited.vector("猫") < edited.vector(INVENTED) @ edited.vector(
        "投資"
    )
    assert edited.frequency("猫") == before.frequency("猫")

    deleted = service.send({"id": "new", "op": "delete"})
    assert INVENTED not in deleted
    assert set(deleted.words) == set(before.words)
    assert INVENTED in edited  # an open version never changes


def test_feeding_a_file_again_publishes_nothing(service):
    before = service.settled()
    assert "Sent 294 events" in run("feed", SAMPLE, "--data", service.data).stdout
    assert service.settled().version == before.version


def test_a_bare_xadd_is_counted_and_a_malformed_one_is_a_dead_letter(service):
    before, redis = service.settled(), service.stream.redis
    redis.xadd("streamcb:posts", {"id": "bad", "text": "猫", "rev": "soon"})
    redis.xadd("streamcb:posts", {"event": b"\xff{"})
    redis.xadd("streamcb:posts", {"id": "bare", "text": "猫が走った", "rev": "3"})
    assert service.settled().posts == before.posts + 1
    letters = DeadLetters(service.stream)
    assert [(letter.id, letter.field) for letter in letters.all()] == [
        ("bad", "rev"),
        (None, "event"),
    ]

    service.send({"id": "bad", "op": "delete"}, {"id": "bare", "op": "delete"})
    assert [letter.id for letter in letters.all()] == [None]


def test_a_rebuild_keeps_every_word_and_changes_the_basis(service):
    before, after = service.settled(), service.rebuild()
    assert after.manifest.basis != before.manifest.basis
    assert set(after.words) >= set(before.words)


def test_a_second_service_on_the_folder_is_refused(service):
    refused = run("up", "--data", service.data, "--port", 0, check=False)
    assert refused.returncode == 1
    assert "already running" in refused.stderr


def test_a_port_in_use_is_refused(service, tmp_path):
    refused = run("up", "--data", tmp_path, "--port", service.url.rpartition(":")[2], check=False)
    assert refused.returncode == 1
    assert "--port" in refused.stderr


@pytest.mark.parametrize(
    ("typed", "entry"),
    [("東京", "東京"), ("走った", "走る"), ("ﾊﾟｿｺﾝ", "パソコン"), ("生成ＡＩ", "生成ai")],
)
def test_a_word_as_typed_finds_its_entry(sample_data, typed, entry):
    base = streamcb.ConceptBase.open(sample_data)
    assert entry in base.words
    assert np.array_equal(base.vector(typed), base.vector(entry))


def test_neighbors_prints_what_the_library_finds(sample_data):
    printed = json.loads(run("neighbors", "パソコン", "--base", sample_data, "--json").stdout)
    found = streamcb.ConceptBase.open(sample_data).neighbors("パソコン")
    assert [row["word"] for row in printed] == [word for word, _ in found]


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
def test_analogy_prints_what_the_library_finds(sample_data, method):
    asked = ["猫", "犬", "パソコン"]
    printed = run("analogy", *asked, "--method", method, "--base", sample_data, "--json").stdout
    found = streamcb.ConceptBase.open(sample_data).analogy(*asked, method=method)
    assert found
    assert [row["word"] for row in json.loads(printed)] == [word for word, _ in found]


def test_three_posts_give_a_base_and_a_kill_leaves_no_child(tmp_path):
    texts = ["猫は魚が好きです", "犬は肉が好きです", "東京でパソコンを買った"]
    with Service(tmp_path / "data", "--recipe", "paper") as young:
        base = young.send(*({"id": n, "text": text} for n, text in enumerate(texts)))
        assert base.posts == 3
        assert base.vector("猫").shape == (200,)
        assert np.linalg.norm(base.embed(["猫と魚", "ありがとう"]), axis=1) == pytest.approx([1, 0])
        family = young.descendants()
        young.stop(signal.SIGKILL)

    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert wait_for(lambda: all(map(is_gone, family)), what=family)


def test_a_post_edited_to_nothing_is_unlearned(service):
    assert INVENTED in service.send({"id": "blank", "text": f"{INVENTED}は猫の餌です"})
    assert service.http.post("/v1/posts", json={"id": "blank", "text": ""}).status_code == 202
    assert INVENTED not in service.settled()
    assert DeadLetters(service.stream).of(["blank"]) == []


def test_a_folder_shared_with_the_user_is_neither_fed_back_nor_cleared(tmp_path):
    theirs = tmp_path / "site/parts/old.bin"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("theirs")
    os.utime(theirs, (0, 0))
    events = [{"id": "a", "text": "秘密の猫", "rev": 1}, {"id": "a", "op": "delete", "rev": 2}]
    options = "--once", "--workers", 1, "--data", "site", "--recipe", "paper"
    run("up", "-", *options, input="\n".join(map(json.dumps, events)), cwd=tmp_path)
    (tmp_path / "new.jsonl").write_text('{"id": "b", "text": "鳥の声"}')
    assert "Sent 1 events; refused 0" in run("up", ".", *options, cwd=tmp_path).stdout
    assert set(streamcb.ConceptBase.open(tmp_path / "site").words) == {"鳥", "声"}
    assert theirs.read_text() == "theirs"


def test_a_folder_with_someone_elses_site_json_is_refused(tmp_path):
    (tmp_path / "site.json").write_text("{}")
    refused = run("up", SAMPLE, "--once", "--workers", 1, "--data", tmp_path, check=False)
    assert "site.json" in refused.stderr
    assert (tmp_path / "site.json").read_text() == "{}"


def test_a_compound_is_no_synonym_of_its_parts(sample_data, tmp_path):
    options = "--threshold", 0.3, "--base", sample_data, "--output", tmp_path / "rules"
    run("export", "--format", "synonyms", *options)
    rules = (tmp_path / "rules").read_text()
    assert "保険 =>" in rules
    assert "マイナ保険証" not in rules

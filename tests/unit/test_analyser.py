import random
import string
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import fugashi
import pytest
import unidic_lite
from hypothesis import given
from hypothesis import strategies as st

from streamcb import limits
from streamcb.inbox.readers import read_events
from streamcb.text import mecab, parallel
from streamcb.text.analyser import analyser_for
from streamcb.text.clean import clean, normalise, sentences
from streamcb.text.settings import AnalyserSettings
from tests.support.service import SAMPLE

analyser = analyser_for(AnalyserSettings())
plain = analyser_for(AnalyserSettings(compounds=False))
TEXTS = [clean(event.text, event.title, event.format) for event in read_events([SAMPLE])]


def test_content_words_come_in_their_base_form():
    assert plain.words("東京で速く走った犬が、りんごを食べている。") == [
        "東京",
        "速い",
        "走る",
        "犬",
        "林檎",
        "食べる",
    ]


def test_words_that_share_a_lemma_but_not_their_kanji_stay_apart():
    assert plain.words("家に帰る。お金が返る。") == ["家", "帰る", "金", "返る"]


@pytest.mark.parametrize("name", ["生成AI", "新NISA", "マイナ保険証", "推し活", "タイパ", "メンパ"])
def test_a_compound_is_offered_whole(name):
    assert name.lower() in analyser.words(f"最近、{name}が話題です")


def test_a_compound_follows_its_parts():
    tokens = analyser.analyse(["マイナ保険証を使う"])
    assert [tokens.words[i] for i in tokens.ids] == ["マイナ", "保険", "証", "マイナ保険証", "使う"]
    assert tokens.spans.tolist() == [0, 0, 0, 3, 0]


@pytest.mark.parametrize(
    "name", ["Node.js", "C++", "C#", ".NET", "ASP.NET", "Wi-Fi", "iPhone15", "GPT-4"]
)
def test_a_technical_name_stays_whole(name):
    assert analyser.words(f"猫と{name}と犬") == ["猫", name.lower(), "犬"]


def test_a_users_word_is_never_split():
    own = analyser_for(AnalyserSettings(words=("ぴえん", "Go")))
    assert own.words("悲しくてぴえん。GoとGoogle") == ["悲しい", "ぴえん", "go", "google"]


def test_an_unknown_word_is_not_taken_for_one_of_its_fragments():
    assert analyser.keys(["ぴえん", "猫と犬", "タイパ", "勉強した"]) == [
        None,
        None,
        "タイパ",
        "勉強",
    ]


def test_the_short_output_names_the_same_entries_as_fugashi():
    tagger = fugashi.Tagger(f"-d {unidic_lite.DICDIR} -r {unidic_lite.DICDIR}/mecabrc")
    # Entries of one spelling that tie on their cost, or on their context ids.
    rivals = ["セミが鳴く。セミの声。セミダブル。リースする。クリスマスのリース。かえる。辛い。"]
    for sentence in (s for text in TEXTS + rivals for s in sentences(text)):
        expected = [
            (n.surface, n.feature.lemma or "", n.feature.orthBase or "") for n in tagger(sentence)
        ]
        found = map(mecab.describe, mecab.lines_of([sentence])[:-1])
        assert [(m.surface, m.lemma, m.base) for m in found] == expected


def test_a_large_batch_reads_as_its_texts_do_one_by_one():
    tokens = analyser.analyse(TEXTS * 8)
    assert [tokens.words[i] for i in tokens.ids] == [
        w for t in TEXTS for w in analyser.words(t)
    ] * 8


@pytest.mark.parametrize("language", ["ja", "en"])
@pytest.mark.parametrize("grammar", [False, True])
def test_words_come_alike_with_and_without_the_arrays(language, grammar):
    reader, texts = analyser_for(AnalyserSettings(language=language)), ["", *TEXTS * 3, "。"]
    assert list(reader.words_of(texts, grammar)) == [reader.words(t, grammar) for t in texts]


def test_function_words_come_only_when_asked_for():
    assert analyser.words("開かない") == ["開く"]
    assert analyser.words("開かない", grammar=True) == ["開く", " ない"]


def test_processes_agree_with_one_process(monkeypatch):
    monkeypatch.setattr(parallel, "_CHARS_PER_PROCESS", 1)
    monkeypatch.setattr(parallel, "_TEXTS_AT_ONCE", 100)
    found = parallel.analyse_in_processes(TEXTS, AnalyserSettings())
    expected = analyser.analyse(TEXTS)
    assert [found.words[i] for i in found.ids] == [expected.words[i] for i in expected.ids]
    for name in ("spans", "sentence_offsets", "post_offsets"):
        assert getattr(found, name).tolist() == getattr(expected, name).tolist()


def test_threads_agree_with_one_thread():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(analyser.words, TEXTS)) == list(map(analyser.words, TEXTS))


@given(st.text(st.characters(exclude_categories=["Cc", "Cf", "Cs", "Zl", "Zp", "Mn"]), max_size=8))
def test_normalising_by_runs_is_nfkc(text):
    assert normalise(f"か{text}ｶﾞ") == unicodedata.normalize("NFKC", f"か{text}ｶﾞ")


@pytest.mark.parametrize(
    "noise", ["\0", "\ud800", "\u3000", "\r", "\xa0", "\u200b", "\t", "\ufeff", "😀"]
)
def test_a_stray_character_loses_nothing_and_is_no_word(noise):
    assert analyser.words(f"猫と{noise}犬") == ["猫", "犬"]


def test_half_width_and_decomposed_kana_read_as_usual():
    assert analyser.words("ﾊﾟｿｺﾝと" + unicodedata.normalize("NFD", "パソコン")) == ["パソコン"] * 2


def test_sentences_end_at_stops_but_not_inside_names_or_numbers():
    found = sentences("猫です。犬?鳥!\n魚.Node.jsは3.14です. 終わり")
    assert [s.strip() for s in found] == ["猫です", "犬", "鳥", "魚.Node.jsは3.14です", "終わり"]


@pytest.mark.parametrize(
    "unit",
    [
        "a ",
        "a",
        "ア",
        "あ",
        "漢",
        "1",
        "😀",
        "\u0301\u0316",
        "ﷺ",
        "a@",
        "a.",
        "1-",
        "://",
        "zqxjw",
        "猫が走る、",
    ],
)
def test_a_flood_with_no_full_stop_is_survived_and_bounded(unit):
    text = normalise("猫 " + unit * (20_000 // len(unit)) + " 犬")
    assert max(map(len, sentences(text))) <= limits.SENTENCE_CHARS
    words = analyser.words(text)
    assert (words[0], words[-1]) == ("猫", "犬")
    assert max(map(len, words)) <= limits.WORD_CHARS


@given(st.text(st.one_of(st.characters(), st.sampled_from("猫がア ー.+#zqxjw1\n")), max_size=60))
def test_any_text_gives_well_formed_tokens(text):
    tokens = analyser.analyse([text, ""])
    assert [tokens.words[i] for i in tokens.ids] == analyser.words(text)
    assert all(word and word.split() == [word] for word in tokens.words)
    assert tokens.post_offsets[1] == tokens.post_offsets[2] == tokens.sentences


@pytest.mark.parametrize(
    "private",
    [
        "https://example.com/secret?q=1 ",
        "https://example.com/wiki/秘密の部屋 ",
        "www.example.org/path",
        "example.co.jp",
        "taro.yamada+qa@example.jp",
        "ｔａｒｏ＠ｅｘａｍｐｌｅ．ｊｐ",
        "090-1234-5678",
        "０９０ー１２３４ー５６７８",
        "03(1234)5678",
        "+81 90 1234 5678",
        "09012345678",
        "192.0.2.15",
        "sk-" + "abcdefghijklmnopqrstuvwx",
        "AKIA" + "EXAMPLEEXAMPLEAB",
        "123e4567-e89b-12d3-a456-426614174000",
    ],
)
@pytest.mark.parametrize("reader", [analyser, plain])
def test_private_strings_are_no_words(reader, private):
    assert reader.words(f"連絡は{private}まで願います") == ["連絡", "願う"]


def test_random_keys_are_no_words():
    rng = random.Random(0)
    for alphabet in (
        string.hexdigits[:16],
        string.ascii_letters + string.digits,
        string.ascii_lowercase,
    ):
        for _ in range(100):
            assert analyser.words(f"鍵は{''.join(rng.choices(alphabet, k=32))}です") == ["鍵"]

import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.corpus.documents import WINDOW, Document, windows
from sensegrow.bootstrap.text.languages import ENGLISH
from sensegrow.bootstrap.text.phrases import Phrases
from sensegrow.bootstrap.text.prepared import prepare, prepare_texts
from sensegrow.bootstrap.text.sentences import MAX_TOKENS
from sensegrow.bootstrap.text.shards import read_prepared, write_prepared
from sensegrow.bootstrap.text.tokens import Spans


def tokens(text):
    prepared = prepare_texts([text])
    return prepared.tokens.spellings.take(prepared.tokens.type).to_pylist()


def sentences(text):
    prepared = prepare_texts([text])
    return prepared.sentence_texts(np.arange(len(prepared.sentence_offsets) - 1)).to_pylist()


@pytest.fixture
def words(tagger, wordnet):
    def words(text):
        units = tagger.read(prepare_texts([text])).analysis.units.without_overlaps()
        return [f"{wordnet.lemma[entry]}.{POS[wordnet.pos[entry]]}" for entry in units.value]

    return words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They gutted the barn and readied the site.", "gut.v barn.n ready.v site.n"),
        ("It would help us, lest we forget.", "help.v forget.v"),
        ("The lamp shines while we discuss what they possess.", "lamp.n shine.v discuss.v possess.v"),
        ("She paid her wages into the bank to earn interest.", "pay.v wage.n bank.n earn.v interest.n"),
        ("They took off from New York.", "take_off.v new_york.n"),
        ("The bank’s vault — “the BANKS” 🏦 of café society", "bank.n vault.n bank.n cafe.n society.n"),
        ("We don't know if the geese were happier.", "know.v goose.n be.v happy.a"),
        ("She has written a will, and he will sign it.", "write.v will.n sign.v"),
        ("They sold about 70 roses and kept a few tulips.", "sell.v about.r rose.n keep.v a_few.a tulip.n"),
        ("We read about 1984 at a high level of detail.", "read.v high.a level.n detail.n"),
        ("They went to a well-known school.", "go.v well-known.a school.n"),
        ("The sun was shining and she was dying her hair.", "sun.n shine.v die.v hair.n"),
    ],
)
def test_lemmas_and_parts_of_speech(words, text, expected):
    assert words(text) == expected.split()


def test_satellites_are_adjectives(words, wordnet):
    assert "able.a" in words("He was able to come first.")
    (able,) = wordnet.entries("able")
    assert {str(wordnet.key[sense]).split(":")[0] for sense in wordnet.senses(able)} == {"able%3", "able%5"}


def test_accents_match_composed_or_not(words):
    assert words(unicodedata.normalize("NFD", "a café")) == words("a café") == ["cafe.n"]


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Lee paid $3.50 at 5 p.m. on Friday."],
        ["He left at 5 p.m.", "The bank was shut."],
        ["J. R. Smith lives in the U.S. Virgin Islands."],
        ['"Is it open?"', "Nobody knew!", "It was No. 5 in the list."],
        ["it rained .", "we stayed in ."],
        ["It fell in 1931.[3][4]", "It was safe.12,13", "It held.²", "So it is."],
        ["As Lee et al.[3] showed, it is 3.5 Volts."],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_wrapped_prose_is_whole_but_a_heading_is_not_part_of_it(line_end):
    text = "A heading\nThe river ran past the mill and on towards the old town of\nYork, where it slowed.\n\nnext"
    expected = ["A heading", text[10:-6].replace("\n", line_end), "next"]
    assert sentences(text.replace("\n", line_end)) == expected


@pytest.mark.parametrize("markers", ["- - -", "• • •", "1. 2. 3.", "a) b) c)", "(i) (ii) (iii)"])
def test_the_items_of_a_list_are_sentences(markers):
    items = [f"{marker} the tenant pays the rent on the first day of the month" for marker in markers.split()]
    assert sentences("\n".join(items)) == items


def test_one_dash_at_the_start_of_a_wrapped_line_is_no_list():
    text = "The old mill had stood empty for many years, and its roof\n- which nobody had mended - was falling in."
    assert sentences(text) == [text]


def test_endless_sentence_is_cut():
    assert [len(sentence.split()) for sentence in sentences("word " * (MAX_TOKENS + 3))] == [MAX_TOKENS, 3]


@given(st.text("ab1é🏦 .,-\n!", max_size=40))
def test_tokens_equal_a_regular_expression(text):
    obvious = re.findall(r"(?:\w|(?<=\d)[.,](?=\d))+|\S", re.sub(r"(?<=\w)-(?=\w)", " ", text))
    assert tokens(text) == obvious


def test_clitics_split_but_other_apostrophes_do_not():
    assert tokens("bank's o’clock we’ll don't 'x'") == ["bank", "'s", "o’clock", "we", "’ll", "don't", "'", "x", "'"]


@given(st.lists(st.text(max_size=30), min_size=1, max_size=4))
def test_offsets_point_at_the_tokens_of_any_text(texts):
    text = prepare([Document(each) for each in texts])
    whole = "".join(each + "\n" for each in texts)
    spans = zip(text.code_points(text.tokens.start), text.code_points(text.tokens.end), strict=True)
    assert [whole[start:end] for start, end in spans] == text.tokens.spellings.take(text.tokens.type).to_pylist()
    assert set(text.document_offsets) <= set(text.sentence_offsets)


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 5)), max_size=10))
def test_overlaps_are_settled_from_the_left(pairs):
    obvious, reached = [], 0
    for start, length in sorted(pairs, key=lambda pair: (pair[0], -pair[1])):
        if start >= reached:
            obvious.append((start, reached := start + length))
    start, length = np.array(pairs, int).reshape(-1, 2).T
    kept = Spans(start, start + length, start).without_overlaps()
    assert list(zip(kept.start, kept.stop, strict=True)) == obvious


_WORDS = st.lists(st.sampled_from(["red", "fox", "den"]), min_size=1, max_size=4)


@given(st.lists(_WORDS, min_size=1, max_size=5), st.lists(_WORDS, min_size=1, max_size=4))
def test_phrases_equal_a_plain_search(phrases, texts):
    found = Phrases.build([" ".join(each) for each in phrases], ENGLISH)[0].match(
        prepare_texts([" ".join(each) for each in texts])
    )
    obvious, base = set(), 0
    for text in texts:
        obvious |= {
            (base + at, base + at + len(each))
            for each in phrases
            for at in range(len(text))
            if text[at : at + len(each)] == each
        }
        base += len(text)
    assert set(zip(found.start, found.stop, strict=True)) == obvious


@given(st.integers(1000, 90_000), st.sampled_from(["Some words. ", "Some words.\n\n", "x"]))
def test_windows_depend_on_the_text_and_not_on_how_it_arrives(block, unit):
    text = unit * (3 * WINDOW // len(unit))
    whole = list(windows(Document(text)))
    assert list(windows(Document(""), (text[at : at + block] for at in range(0, len(text), block)))) == whole
    assert "".join(each.text for each in whole) == text
    assert all(text.startswith(each.text, each.offset) and len(each.text) <= WINDOW for each in whole)
    assert all(each.text.endswith(unit) for each in whole)


def test_prepared_text_survives_storage(tmp_path):
    text = prepare(
        [Document("Café au lait. Good!", "a", "1", ("x", None)), Document(" "), Document("Two 🏦", offset=9)]
    )
    write_prepared(text, str(tmp_path / "shard.parquet"))
    again = read_prepared(str(tmp_path / "shard.parquet"))
    assert again.sentence_texts(np.arange(3)).to_pylist() == ["Café au lait.", "Good!", "Two 🏦"]
    assert again.documents.kept.to_pylist() == [["x", None], [], []]
    for name in ("type", "start", "end"):
        assert getattr(again.tokens, name).tolist() == getattr(text.tokens, name).tolist()
    assert again.document.tolist() == text.document.tolist()
    assert again.documents.key.tolist() == text.documents.key.tolist()

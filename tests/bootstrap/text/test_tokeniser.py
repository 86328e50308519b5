"""The compiled tokeniser and tests of case, each against its definition."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from sensegrow.bootstrap.text.prepared import prepare_texts, select_documents
from sensegrow.bootstrap.text.spelling import Orthography, Shape, Spelling
from sensegrow.bootstrap.text.tokens import tokenise

WORD = r"[[\p{L}\p{M}\p{Nd}\xad]--[\ufe00-\ufe0f]]"
CLITIC = rf"(?<={WORD})['’](?i:s|d|m|re|ve|ll)(?!{WORD})"
INSIDE = rf"{WORD}|(?<={WORD})(?!{CLITIC})['’](?={WORD})|(?<=\p{{Nd}})[.,:](?=\p{{Nd}})"
NO_TOKEN = rf"[\p{{Z}}\p{{C}}\ufe00-\ufe0f]|(?<={WORD})[-‐‑](?={WORD})"
TOKEN = regex.compile(rf"(?:{CLITIC}|{INSIDE})(?:{INSIDE})*|(?!{NO_TOKEN}).", regex.V1 | regex.DOTALL)
PIECES = [*"aBsSdé中𝐚7٣ \n'’-‐–.,:(€😀\xad\xa0\u0301\ufe0f\0", "re", "LL", "ve"]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def words_of(tokens):
    return tokens.spellings.take(tokens.type).to_pylist()


@settings(max_examples=1500)
@given(texts)
def test_the_tokens_are_those_of_the_definition(text):
    assert words_of(prepare_texts([text]).tokens) == TOKEN.findall(text)


def test_a_cut_divides_only_a_word():
    data = np.frombuffer("l'été, 中文\n".encode(), np.uint8)
    assert words_of(tokenise(data, np.array([2, 7, 8, 9, 12]))) == ["l'", "été", ",", "中", "文"]


@given(st.lists(st.tuples(texts, st.booleans()), max_size=6))
def test_selected_documents_are_as_if_prepared_alone(documents):
    whole = prepare_texts([text for text, _ in documents])
    selected = select_documents(whole, np.flatnonzero([is_kept for _, is_kept in documents]))
    alone = prepare_texts([text for text, is_kept in documents if is_kept])
    assert words_of(selected.tokens) == words_of(alone.tokens)
    assert sorted(selected.tokens.spellings.to_pylist()) == sorted(alone.tokens.spellings.to_pylist())
    assert selected.tokens.start.tolist() == alone.tokens.start.tolist()
    assert selected.tokens.end.tolist() == alone.tokens.end.tolist()
    assert selected.sentence_offsets.tolist() == alone.sentence_offsets.tolist()


@settings(max_examples=500)
@given(st.lists(st.text("ABÉǅßsa1٣²中'-ⅣΣ", max_size=4) | st.text(max_size=3), max_size=5))
def test_a_words_case_is_what_arrow_says(words):
    written = pa.array(words, pa.string())
    spelling = Spelling(written, Orthography())
    first = pc.utf8_slice_codeunits(written, 0, 1)
    for trait, test in (("upper", "upper"), ("lower", "lower"), ("digit", "digit"), ("letter", "alpha")):
        assert getattr(spelling, trait).tolist() == pc.call_function(f"utf8_is_{test}", [first]).to_pylist()

    def shape(word):
        if not pc.utf8_is_upper(word[:1]).as_py():
            return Shape.SMALL
        is_upper = pc.utf8_is_upper(word.rstrip("s")).as_py() and not pc.utf8_is_lower(word[1:2]).as_py()
        return Shape.CAPITALS if is_upper and len(word) > 1 else Shape.CAPITALISED

    assert spelling.shape.tolist() == list(map(shape, words))


@given(st.lists(st.sampled_from(["a", "A", "b", "é", "e", "cat"]), max_size=6), st.sets(st.sampled_from("abez")))
def test_a_word_list_gives_the_same_mask_when_it_is_new_and_when_it_is_known(types, words):
    for _ in range(2):
        spelling = Spelling(pa.array(types, pa.string()), Orthography())
        spelling.among(frozenset(words))[:] = True  # which changes only this copy
        assert spelling.among(frozenset(words)).tolist() == [word in words for word in spelling.folded.to_pylist()]

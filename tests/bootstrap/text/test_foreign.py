"""Tokens, sentences and forms of other languages. The texts are model-written."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.text.languages import language_named
from sensegrow.bootstrap.text.prepared import prepare_texts


def tokens(text, code):
    prepared = prepare_texts([text], language_named(code))
    return prepared.tokens.spellings.take(prepared.tokens.type).to_pylist()


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("fr", "L’avocat qu'il voit", "L’ avocat qu' il voit"),
        ("it", "dell'acqua un po' fredda", "dell' acqua un po ' fredda"),
        ("nl", "twee auto's", "twee auto 's"),
        ("zh", "苹果公司发布了iPhone 3.5版。", "苹果 公司 发布 了 iPhone 3.5 版 。"),
    ],
)
def test_tokens(code, text, expected):
    assert tokens(text, code) == expected.split()


@pytest.mark.parametrize(
    ("code", "sentences"),
    [
        ("zh", ["他说：“好。”", "我们走了！", "你呢？"]),
        ("de", ["Dr. Weber kam am 3. Oktober an. ", "Er blieb."]),
        ("es", ["La Sra. Ruiz llegó. ", "¿Quién la vio?"]),
    ],
)
def test_sentences(code, sentences):
    text = prepare_texts(["".join(sentences)], language_named(code))
    assert text.sentence_texts(np.arange(len(text.sentence_offsets) - 1)).to_pylist() == [*map(str.strip, sentences)]


def test_accents_tell_words_apart_however_they_are_composed():
    keys = prepare_texts(["marché marche marche\u0301 MARCHÉ"], language_named("fr")).spelling.key
    assert keys[0] == keys[2] == keys[3] != keys[1]


@pytest.mark.parametrize(
    ("code", "word", "has", "lacks"),
    [
        ("fr", "cheval.n", "chevaux", ""),
        ("fr", "marcher.v", "marche marché marchaient", ""),
        ("fr", "pouvoir.n", "pouvoirs", "peut"),
        ("fr", "carte_bancaire.n", "cartes_bancaires", ""),
        ("fr", "prendre_part.v", "pris_part", ""),
        ("it", "banca.n", "banche", ""),
        ("it", "bianco.a", "bianca bianchi", ""),
        ("it", "suonare.v", "suona suonato", ""),
    ],
)
def test_forms(code, word, has, lacks):
    forms = language_named(code).forms(word[:-2], POS.index(word[-1]), {})
    assert set(has.split()) <= forms.keys()
    assert lacks not in forms


PIECES = ["银行", "苹果公司", "了", "l", "eau", "é", "e\u0301", "3.5", *"'’ -。！\n🏦\0"]


@given(st.sampled_from(["fr", "zh", "de"]), st.lists(st.lists(st.sampled_from(PIECES)).map("".join), min_size=1))
def test_offsets_point_at_the_tokens_and_no_letter_is_lost(code, texts):
    text = prepare_texts(texts, language_named(code))
    whole, start, end = "\n".join(texts), text.code_points(text.tokens.start), text.code_points(text.tokens.end)
    found = text.tokens.spellings.take(text.tokens.type).to_pylist()
    assert [whole[first:stop] for first, stop in zip(start, end, strict=True)] == found
    assert [*filter(str.isalnum, "".join(found))] == [*filter(str.isalnum, whole)]

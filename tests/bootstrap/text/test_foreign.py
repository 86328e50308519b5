"""Tokens, sentences and forms of other languages. The texts are model-written."""

import unicodedata

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.text.languages import language_of_code
from sensegrow.bootstrap.text.prepared import prepare_texts


def tokens(text, code):
    prepared = prepare_texts([text], language_of_code(code))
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
        ("de", ["Er rief: „Komm.“ ", "Sie kam."]),
        ("hi", ["यह 2.5 किलो है।", "वह छोटा है।। ", "ठीक है | ", "चलो।"]),
        ("ur", ["یہ کتاب ہے۔ ", "کیا وہ نئی ہے؟ ", "ہاں۔"]),
        ("hy", ["Սա գիրք է։ ", "Այն նոր է։"]),
        ("el", ["Τι κάνεις; ", "Καλά είμαι."]),
        ("und", ["यह आम है। ", "वह कच्चा है।"]),
        ("es", ["La Sra. Ruiz llegó. ", "¿Quién la vio?"]),
    ],
)
def test_sentences(code, sentences):
    text = prepare_texts(["".join(sentences)], language_of_code(code))
    assert text.sentence_texts(np.arange(len(text.sentence_offsets) - 1)).to_pylist() == [*map(str.strip, sentences)]


def test_accents_tell_words_apart_however_they_are_composed():
    keys = prepare_texts(["marché marche marche\u0301 MARCHÉ"], language_of_code("fr")).spelling.key
    assert keys[0] == keys[2] == keys[3] != keys[1]


@pytest.mark.parametrize(
    ("code", "same", "other"),
    [
        ("tr", "ılık ILIK Ilık", "İLİK"),
        ("ru", "мой мо\u0301й МОЙ", "мои"),
        ("el", "λογος ΛΟΓΟΣ", "λογοι"),
        ("ro", "și şi", "si"),
        ("fa", "کتابی كتابي", "کتاب"),
        ("und", "がき", "かき"),
    ],
)
def test_spellings_of_one_word_are_folded_alike(code, same, other):
    text = prepare_texts([f"{same} {other}"], language_of_code(code))
    *keys, other_key = text.tokens.per_token(text.spelling.key).tolist()
    assert len(set(keys)) == 1
    assert other_key != keys[0]


ALPHABETS = {"tr": "Iİıia", "ru": "Ййеё\u0301", "he": "בש\u05b8\u05c1", "ar": "كا\u064e\u0654", "fr": "ÉeœŒ\u0301"}


@given(st.sampled_from(sorted(ALPHABETS)), st.data())
def test_a_lemma_is_folded_as_the_word_that_it_was_written_as(code, data):
    written = data.draw(st.text(ALPHABETS[code], min_size=1))
    orthography = language_of_code(code).orthography
    lemma, word = orthography.fold(pa.array([orthography.lemma(written), written])).to_pylist()
    assert unicodedata.normalize("NFC", lemma) == unicodedata.normalize("NFC", word)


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
    forms = language_of_code(code).forms(word[:-2], POS.index(word[-1]), {})
    assert set(has.split()) <= forms.keys()
    assert lacks not in forms


PIECES = ["银行", "苹果公司", "了", "l", "eau", "é", "e\u0301", "3.5", *"'’ -。！\n🏦\0"]


@given(st.sampled_from(["fr", "zh", "de"]), st.lists(st.lists(st.sampled_from(PIECES)).map("".join), min_size=1))
def test_offsets_point_at_the_tokens_and_no_letter_is_lost(code, texts):
    text = prepare_texts(texts, language_of_code(code))
    whole, start, end = "\n".join(texts), text.code_points(text.tokens.start), text.code_points(text.tokens.end)
    found = text.tokens.spellings.take(text.tokens.type).to_pylist()
    assert [whole[first:stop] for first, stop in zip(start, end, strict=True)] == found
    assert [*filter(str.isalnum, "".join(found))] == [*filter(str.isalnum, whole)]

import pytest

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.corpus.documents import WINDOW
from sensegrow.bootstrap.corpus.tables import read_table

DECLARING = {
    "a.xml": '<?xml version="1.0" encoding="{}"?><p>{}</p>',
    "a.html": '<html><head><meta charset="{}"></head><body>{}</body></html>',
    "b.html": '<html><meta http-equiv="Content-Type" content="text/html; charset={}"><body>{}</body></html>',
}


@pytest.mark.parametrize("name", DECLARING)
@pytest.mark.parametrize(
    ("declared", "true", "text"),
    [
        ("ISO-8859-2", "iso8859-2", "Żuraw stał nad Wisłą."),
        ("windows-1251", "cp1251", "Выдра плывёт."),
        ("Shift_JIS", "shift_jis", "川を見た。"),
        ("ISO-8859-1", "cp1252", "The otter’s café."),
        ("ISO-8859-2", "utf-8", "Żuraw stał nad Wisłą."),
        ("ISO-8859-2", "utf-16", "Żuraw stał nad Wisłą."),
        ("UTF-8", "cp1252", "The otter’s café."),
        ("UTF-16", "utf-8", "The otter."),
        ("no-such-one", "utf-8", "The otter’s café."),
    ],
)
def test_a_declared_encoding_counts_unless_the_bytes_show_it_false(reading, name, declared, true, text):
    assert reading(name, DECLARING[name].format(declared, text).encode(true)).paragraphs == [text]


def test_prose_that_speaks_of_a_declaration_has_none(reading):
    text = 'Write <meta charset="koi8-r"> at the café.'
    assert reading("a.txt", text.encode("cp1252")).paragraphs == [text]


def test_the_users_encoding_outranks_a_declaration(reading):
    content = DECLARING["a.xml"].format("ISO-8859-1", "Wisła").encode("iso8859-2")
    assert reading("a.xml", content, encoding="latin2").paragraphs == ["Wisła"]


def test_a_byte_far_into_a_file_is_named_with_its_fix(reading):
    content = b"An otter swam.\n" * 100_000 + b"A caf\xe9.\nThe end.\n"
    found = reading("a.txt", content, lossy=True)
    assert "line 100001: undecodable bytes (0xE9 is the first)" in found.losses
    assert "set --encoding" in found.losses
    assert found.documents[-1].text.endswith("A caf\ufffd.\nThe end.\n")
    assert reading("a.txt", content, encoding="cp1252").documents[-1].text.endswith("A café.\nThe end.\n")


def test_a_stray_byte_costs_markup_one_character(reading):
    found = reading("a.xml", "<a>\n<p>café</p>\n".encode() + b"<p>\xff</p><p>end</p></a>", lossy=True)
    assert found.paragraphs == ["café", "\ufffd", "end"]


def test_a_guess_of_windows_1252_is_told(reading):
    (problem,) = reading("a.txt", "One.\nA café.".encode("cp1252")).problems
    assert "line 2: not UTF-8, so it is read as Windows-1252" in str(problem)


def test_a_table_in_another_script_is_not_taken_for_windows_1252(write):
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_table(str(write("a.csv", "lemma,sense\nвыдра,зверь\n".encode("cp1251"))))


@pytest.mark.parametrize("sentence", ["水獭在河里游泳，然后回家。", "かわうそは川で泳いだ。", "นากว่ายน้ำในแม่น้ำ"])
@pytest.mark.parametrize("documents", ["auto", "line"])
def test_one_long_line_in_a_script_without_spaces_is_no_token(reading, sentence, documents):
    text = sentence * 9000
    windows = [document.text for document in reading("a.txt", text, documents=documents).documents]
    assert "".join(windows) == text
    assert max(map(len, windows)) <= WINDOW
    assert all(window.endswith("。") for window in windows) == sentence.endswith("。")

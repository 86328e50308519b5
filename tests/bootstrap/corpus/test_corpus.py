import bz2
import gzip
import lzma
import random

import pyarrow as pa
import pytest

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.decoding import text_blocks
from sensegrow.bootstrap.corpus.paths import list_corpus
from sensegrow.bootstrap.corpus.readers import read_documents

WIKI = '<doc id="7" url="u" title="A "big&quot; bank">\nBank\n\nIt lends.\n</doc>\n'
WIKI += '<doc id="8" url="v" title="B">\nText\n</doc>\n'
COMPRESSORS = {
    "": bytes,
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def read(path, **options):
    losses = []
    (file,) = list_corpus([str(path)]).files
    return list(read_documents(file, CorpusOptions(**options), losses.append)), [str(loss) for loss in losses]


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "One café.\r\nTwo.", [(None, "One café.\r\nTwo.")]),
        ("wiki_00", WIKI, [("7", "Bank\n\nIt lends.\n"), ("8", "Text\n")]),
        ("a.jsonl", '{"id": 1, "text": "One\u2028more"}\n\n{"text": "Two"}', [("1", "One\u2028more"), (None, "Two")]),
        ("no-ending", '{"text": "One"}\n', [(None, "One")]),
    ],
)
def test_formats(write, suffix, name, content, expected):
    documents, losses = read(write(name + suffix, COMPRESSORS[suffix](content.encode())))
    assert [(each.doc_id, each.text) for each in documents] == expected
    assert losses == []


def test_fields(write):
    path = write("a.jsonl", [{"body": "Text", "key": "k", "year": 2020, "tags": ["é"]}])
    (document,), _ = read(path, text_field="body", id_field="key", keep=("year", "tags", "absent"))
    assert (document.text, document.doc_id, document.kept) == ("Text", "k", ("2020", '["é"]', None))
    assert read(write("wiki", WIKI), keep=("title",))[0][0].kept == ('A "big" bank',)


def test_lines_and_paragraphs_of_a_plain_file_are_named_by_their_line(write):
    path = write("a.txt", "one\ntwo\n\nthree")
    assert [(each.doc_id, each.text) for each in read(path, documents="line")[0]] == [
        ("1", "one\n"),
        ("2", "two\n"),
        ("4", "three"),
    ]
    assert [(each.doc_id, each.text) for each in read(path, documents="paragraph")[0]] == [
        ("1", "one\ntwo\n"),
        ("4", "three"),
    ]


def test_paragraphs_of_a_record_keep_their_place_in_it(write):
    documents, _ = read(write("a.jsonl", [{"id": "r", "text": "one\n\ntwo"}]), documents="paragraph")
    assert [(each.doc_id, each.offset, each.text) for each in documents] == [("r", 0, "one\n"), ("r", 5, "two")]


@pytest.mark.parametrize(
    ("encoding", "option"),
    [("utf-8-sig", None), ("utf-16", None), ("cp1252", "cp1252"), ("utf-8-sig", "utf-8"), ("utf-16-be", "utf-16")],
)
def test_encodings(write, encoding, option):
    documents, losses = read(write("a.txt", "The café’s bank".encode(encoding)), encoding=option)
    assert ([each.text for each in documents], losses) == (["The café’s bank"], [])


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_truncated_archive_is_never_silent(write, suffix):
    text = random.Random(0).randbytes(1_000_000).hex(" ", 4)
    packed = COMPRESSORS[suffix](text.encode())
    path = write("a" + suffix, packed[: len(packed) * 3 // 4])
    documents, (loss,) = read(path)
    kept = "".join(each.text for each in documents)
    assert text.startswith(kept)
    assert len(kept) > len(text) // 3
    assert f"a{suffix}, line 1: the file is damaged" in loss
    with pytest.raises(InputError, match="damaged"):
        read(path, strict=True)


@pytest.mark.parametrize(
    ("name", "content", "texts", "loss"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": \n{"text": "b"}\n', ["a", "b"], "line 2: broken JSON"),
        ("a.jsonl", '{"body": "a"}\n', [], 'line 1: no text in a field "text"; choose among body with --text-field'),
        ("a.jsonl", "[1]\n", [], "line 1: not a JSON object"),
        ("a.txt", b"one\ntw\x81", ["one\ntw\ufffd"], "line 2: undecodable bytes"),
        ("wiki", '<doc id="1">\ncut', ["cut"], "never closed"),
        ("a.pdf", b"%PDF-1.7", [], "skipped: a PDF"),
        ("a.csv", "id,body\n1,a", [], 'no text in a field "text"; choose among id, body'),
    ],
)
def test_losses_name_the_place_and_spare_the_rest(write, name, content, texts, loss):
    documents, losses = read(write(name, content))
    assert [each.text for each in documents] == texts
    assert len(losses) == 1
    assert loss in losses[0]


def test_each_file_is_listed_once(tmp_path, write):
    for name in ("a[1].txt", "deep/my notes é.TXT", ".hidden", "__MACOSX/x", "run/manifest.json"):
        write(name, "text")
    (tmp_path / "deep/loop").symlink_to(tmp_path)
    listed = list_corpus([str(tmp_path), str(tmp_path / "a[1].txt"), f"{tmp_path}/*/*.json"], [str(tmp_path / "run")])
    assert listed.passed_over == 4
    assert [each.source for each in listed.files] == [f"{tmp_path}/a[1].txt", f"{tmp_path}/deep/my notes é.TXT"]


def test_recursive_glob_includes_the_top_level(tmp_path, write):
    write("top.txt", "a"), write("deep/low.txt", "b"), write("other.md", "c")
    assert len(list_corpus([f"{tmp_path}/**/*.txt"]).files) == 2


@pytest.mark.parametrize("lines", [3, 30_000])
def test_all_the_text_before_the_damage_in_a_gzip_file_is_read(write, lines):
    text, said = "".join(f"Line {number}\n" for number in range(lines)), []
    path = write("a.gz", gzip.compress(text.encode()) + b"junk")
    assert "".join(text_blocks(str(path), None, lambda _, problem, lost: said.append(lost))) == text
    assert said == [True]

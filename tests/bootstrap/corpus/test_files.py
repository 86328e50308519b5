"""Files as people save them give what the clean file gives."""

import csv
import gzip
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus import limits
from sensegrow.bootstrap.corpus.batches import Counts, ReadTask, plan_tasks, read_batches
from sensegrow.bootstrap.corpus.documents import WINDOW
from sensegrow.bootstrap.corpus.paths import list_corpus
from sensegrow.bootstrap.corpus.problems import Harm
from sensegrow.bootstrap.corpus.readers import read_documents
from sensegrow.bootstrap.corpus.tables import read_table
from sensegrow.bootstrap.tagging.labels import OccurrencePositions, label_table
from sensegrow.bootstrap.text.prepared import prepare

RECORDS = [{"id": "1", "text": 'The café’s bank, "old"; it lends.\nTwo.'}, {"id": "2", "text": "A crane\tflew."}]
ROWS = [["id", "text"], *([*each.values()] for each in RECORDS)]
with_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def read(path, **options):
    problems = []
    (file,) = list_corpus([str(path)]).files
    documents = list(read_documents(file, CorpusOptions(**options), problems.append))
    return documents, [str(each) for each in problems if each.harm != Harm.NONE]


def sheet(rows, delimiter=",", **options):
    csv.writer(out := io.StringIO(), delimiter=delimiter, **options).writerows(rows)
    return out.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        page = book.create_sheet()
        for row in rows:
            page.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def parquet(records):
    pq.write_table(pa.Table.from_pylist(records), out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", sheet(ROWS)),
        ("a.CSV", sheet(ROWS, ";").encode("cp1252")),
        ("a.csv", ("sep=|\r\n" + sheet(ROWS, "|")).encode("utf-8-sig")),
        ("a.csv", sheet([["My export, May"], [], [" ID", "Text ", ""], ROWS[1], ["", ""], ROWS[2]], ";")),
        ("a.csv", sheet([*ROWS[:2], ROWS[0], ROWS[2]], quoting=csv.QUOTE_ALL, lineterminator="\r")),
        ("a.csv.gz", gzip.compress(sheet(ROWS, "\t").encode("utf-16-le"))),
        ("a.tsv", sheet(ROWS, "\t").encode("utf-16")),
        ("a.xlsx", workbook([["Notes"]], [["Title"], [], ["Id", "TEXT"], [1.0, ROWS[1][1]], [2, ROWS[2][1]]])),
        ("a.parquet", parquet(RECORDS)),
        ("part-0", parquet([{"ID": int(each["id"]), "Text": each["text"], "more": b"\xff"} for each in RECORDS])),
        ("a.json", json.dumps(RECORDS)),
        ("a.json", json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("utf-16-be")),
        ("a.jsonl", "\n".join(json.dumps(each, indent=1) for each in RECORDS)),
        (
            "a.jsonl",
            b"".join(
                (json.dumps({"ID": each["id"], "Text": each["text"]}) + "\r\n").encode("utf-8-sig") for each in RECORDS
            ),
        ),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_records(write, name, content):
    documents, problems = read(write(name, content))
    assert ([{"id": each.doc_id, "text": each.text} for each in documents], problems) == (RECORDS, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_change_neither_the_windows_nor_their_keys(write, encoding, end):
    text = (
        "".join(f"Line {number} of the book.\n" + "\n" * (number % 7 == 0) for number in range(5000))
        + "The “café’s” bank — €5"
    )
    clean, _ = read(write("clean.txt", text))
    documents, problems = read(write("a.txt", text.replace("\n", end).encode(encoding)))
    assert ([each.key for each in documents], problems) == ([each.key for each in clean], [])
    assert "".join(each.text for each in documents) == text.replace("\n", end)
    assert len(clean) > 3


@pytest.mark.parametrize(
    ("name", "content", "texts", "problem"),
    [
        (
            "a.csv",
            'id,text\n1,"open\n2,two\n3,three\n',
            ["two", "three"],
            "row 2: unexpected end of data; close each quote",
        ),
        ("a.csv", "id,text\n1,one, and more\n2,two\n", ["two"], "row 2: more cells than columns"),
        ("a.csv", "text,Text\na,b\n", [], 'two columns of row 1 are named "text"'),
        ("a.csv", "text\none, and more\n", ["one, and more"], None),
        ("a.tsv", 'id\ttext\n1\t"Go," he said\n2\t"open\n3\tthree\n', ['"Go," he said', '"open', "three"], None),
        ("a.json", '[{"text": "one"},\n{"text": "tw', ["one"], "line 2: broken JSON"),
        ("a.json", '[{"text": "one"},', ["one"], "never closed"),
        ("a.jsonl", '{"text": ["one", {"a": 2}]}', [], "is not a string"),
        (
            "a.jsonl",
            '{"text": "a", "b": ' + "[" * 300 + "]" * 300 + "}\n" + '{"text": "b"}',
            ["b"],
            "line 1: nested more than 200",
        ),
        ("a.jsonl", '{"text": "b"}\n' + "[" * 100_000, ["b"], "line 2: nested more than 200"),
        ("a.parquet", parquet(RECORDS)[:-20], [], "not a whole Parquet file"),
        ("a.xlsx", workbook(ROWS)[:-40], [], "not a whole .xlsx file"),
        ("a.txt", "café\n".encode() + b"caf\xe9", ["café\ncaf\ufffd"], "line 2: undecodable bytes"),
        ("a.bin", bytes([0, 0, 1, 0xD8, 0xD8, 0xD8]) * 500, [], "not text"),
        ("a.txt", "банк на реке".encode("cp1251"), ["���� �� ����"], "set --encoding"),
        (
            "a.txt",
            "one " + "x" * 5 * WINDOW + " two",
            ["one " + "x" * (WINDOW - 4), "xxxx two"],
            "a token of over 32,000",
        ),
        ("a.tar", b"a.txt".ljust(257, b"\0") + b"ustar\0", [], "a tar archive; unpack it"),
        ("a.gz", gzip.compress(gzip.compress(b"text")), [], "an archive in an archive"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_faults_are_named_and_spare_the_rest(write, name, content, texts, problem):
    documents, problems = read(write(name, content))
    assert [each.text for each in documents] == texts
    assert [problem in each for each in problems] == [True] * bool(problem), problems


def test_nothing_is_taken_from_an_archive_that_expands_without_end(write):
    documents, (problem,) = read(write("a.gz", gzip.compress(b"a bank. " * 1_000_000) * 500))
    assert (documents, "expands more than 250 times" in problem) == ([], True)


@pytest.mark.parametrize(
    ("name", "start", "unit"),
    [
        ("a.jsonl", '{"text": "', "ab "),
        ("a.json", '[{"text": "', "ab "),
        ("a.csv", 'id,text\n1,"', "ab\n"),
        ("wiki", "<doc >\n", "ab\n"),
    ],
)
def test_an_endless_record_is_refused(write, monkeypatch, name, start, unit):
    monkeypatch.setattr(limits, "RECORD", 100_000)
    documents, (problem,) = read(write(name, start + unit * 200_000))
    assert (documents, "longer than 100,000 characters" in problem) == ([], True)


def test_an_archive_may_be_large_if_it_expands_as_text_does(write, monkeypatch):
    monkeypatch.setattr(limits, "EXPANDED", 1000)
    documents, problems = read(write("a.gz", gzip.compress((text := str(list(range(99_999)))).encode())))
    assert ("".join(each.text for each in documents), problems) == (text, [])


def test_one_long_line_of_plain_text_is_no_record(write, monkeypatch):
    monkeypatch.setattr(limits, "RECORD", 100_000)
    documents, problems = read(write("a.txt", text := "A bank lends. " * 50_000), documents="line")
    assert ("".join(each.text for each in documents), problems) == (text, [])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "My senses;;\n;;\nLemma ;POS;Sense\n\nBank;Noun;café\n;;\n".encode("cp1252")),
        ("a.txt", "lemma\tpos\tsense\r\nBank\tNoun\tcafé\r\n".encode("utf-16")),
        ("a.csv", 'lemma, pos, sense\nBank, Noun, "café"\n'),
        ("a.xlsx", workbook([["Sense"], [], ["Lemma ", "pos", "sense"], ["Bank", "Noun", "café"]])),
        ("a.json", json.dumps([{"Lemma": "Bank", "pos": "Noun", "sense": "café"}], indent=2)),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_tables(write, name, content):
    (row,) = read_table(str(write(name, content)))
    assert (row.text("lemma"), row.pos(), row.text("sense")) == ("Bank", 0, "café")


SAMPLES = {
    "a.csv": sheet(ROWS).encode(),
    "a.tsv": sheet(ROWS, "\t").encode("utf-16"),
    "a.json": json.dumps(RECORDS, indent=1).encode(),
}
SAMPLES |= {
    "a.jsonl.gz": gzip.compress(json.dumps(RECORDS[0]).encode(), mtime=0),
    "a.parquet": parquet(RECORDS),
    "wiki": b'<doc id="1">\nA bank.\n</doc>\n',
}


@with_files
@given(
    st.sampled_from(sorted(SAMPLES)),
    st.lists(st.tuples(st.integers(0, 900), st.integers(0, 3), st.binary(max_size=3)), max_size=4),
)
@example("a.csv", [])
def test_a_mangled_file_is_read_or_refused_and_never_crashes(write, name, edits):
    content = SAMPLES[name]
    for place, length, insert in edits:
        content = content[: place % len(content)] + insert + content[place % len(content) + length :]
    documents, problems = read(path := write(name, content))
    assert len(prepare(documents).documents) == len(documents)
    try:
        assert read_table(str(path))
    except InputError as error:
        problems.append(str(error))
    assert all(name in each for each in problems)


PIECES = [
    "The bank",
    " ",
    "\n",
    "\r\n",
    "\n\n",
    ". ",
    "crane’s",
    "🏦",
    "cafe\u0301",
    "BANKS",
    "“",
    "\u00a0",
    "took off",
    "-",
    "x" * 9000 + " ",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=40).map("".join)


def rows_of(tagger, batches):
    rows = []
    for _, documents in batches:
        reading = tagger.read(text := prepare(documents))
        found = tagger.find(reading)
        rows += label_table(
            OccurrencePositions(text, found), tagger.decide(reading, found), tagger.inventory, tagger.origins, 0
        ).to_pylist()
    return sorted(rows, key=lambda row: (row["doc_id"], row["doc_start"]))


@with_files
@given(
    st.lists(TEXTS, min_size=1, max_size=5),
    st.sampled_from(["auto", "line", "paragraph"]),
    st.integers(1, 40_000),
    st.integers(1, 3),
)
def test_offsets_point_at_the_occurrence_however_a_file_is_split_into_tasks(
    tagger, write, texts, documents, batch, stripes
):
    path = write("a.jsonl", [{"id": number, "text": text} for number, text in enumerate(texts)])
    files, options = tuple(list_corpus([str(path)]).files), CorpusOptions(documents=documents)
    whole = rows_of(tagger, read_batches(ReadTask(0, files, 10**9), options, Counts()))
    tasks = [ReadTask(0, files, batch, stripe, stripes) for stripe in range(stripes)]
    split = rows_of(tagger, [each for task in tasks for each in read_batches(task, options, Counts())])
    assert [row | {"confidence": 0} for row in split] == [row | {"confidence": 0} for row in whole]
    for row in whole:
        written = texts[int(row["doc_id"])][row["doc_start"] : row["doc_end"]]
        assert written == row["text"][row["start"] : row["end"]] == written.strip()
        assert written[:2].lower() in (row["lemma"][:2], "to")


def test_a_large_file_is_shared_among_the_workers(write):
    tasks = plan_tasks(list_corpus([str(write("book.txt", "A bank lends. " * 700_000))]).files, workers=2)
    shares = [
        sum(len(each.text) for _, batch in read_batches(task, CorpusOptions(), Counts()) for each in batch)
        for task in tasks
    ]
    assert sum(shares) == 9_800_000
    assert max(shares) < 6_300_000

"""A record has one label, however long it is. The tickets are model-written, and put together from lists of words."""

import itertools
import json
import shutil

import apache_beam as beam
import pyarrow.parquet as pq
import pytest
from apache_beam.testing.util import assert_that, equal_to

import sensegrow
from sensegrow import transforms

CLASSES = {"billing": "payments, invoices and refunds of money", "delivery": "shipping of a parcel by a courier"}
SHORT = [
    f"My {subject} {complaint} {when}."
    for subject, complaint, when in itertools.product(
        ["invoice", "payment", "refund", "parcel", "courier", "shipment"], ["failed", "is wrong"], ["today", "again"]
    )
]
BILLING = "The invoice and the refund of my payment are wrong. "
DELIVERY = "The courier lost the parcel of my shipment. "
# Its first window is of another class than the whole.
MIXED = (BILLING * 650 + DELIVERY * 4000).strip()
RECORDS = [{"id": number, "text": text} for number, text in enumerate([MIXED, *SHORT])]


@pytest.fixture(scope="module")
def run(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("long") / "run"
    return sensegrow.grow_sentences(RECORDS, folder, classes=CLASSES, encoder=False, rounds=1, min_confidence=0)


@pytest.fixture
def tag(cli, run, tmp_path):
    def tag(path, *options):
        cli("tag", path, "--run", run.path, "--out", tmp_path / "tagged", "--json", *options).rows()
        return pq.read_table(tmp_path / "tagged" / "labels").to_pylist()

    return tag


def test_grow_tag_stream_and_predict_give_one_label(cli, run, tag, background, until, write, tmp_path):
    (predicted,) = run.predict([MIXED])
    assert (predicted.label, run.predict([MIXED[:32_000]])[0].label) == ("delivery", "billing")
    path = write("incoming/a.jsonl", RECORDS[:1])
    copy = shutil.copytree(run.path, tmp_path / "run")
    job = background("stream", "--watch", path.parent, "--run", copy, "--no-learn")
    (grown,) = [row for row in run.labels().to_pylist() if row["doc_id"] == "0"]
    (tagged,) = tag(path)
    (printed,) = cli("tag", "--run", run.path, "--text", MIXED, "--json").rows()
    until(lambda: job.alive() and list(copy.glob("tagged/*.parquet")))
    job.stop()
    (streamed,) = pq.read_table(copy / "tagged").to_pylist()
    for row in grown, tagged, printed, streamed:
        assert (row["text"], row["label"], row["doc_start"]) == (MIXED, "delivery", 0)
    assert grown["id"] == tagged["id"] == streamed["id"]
    assert tagged["confidence"] == pytest.approx(predicted.confidence, abs=1e-3)


def test_a_long_seed_is_known_in_the_corpus(tmp_path):
    seeds = {MIXED: "billing", "Where is my parcel?": "delivery"}
    run = sensegrow.grow_sentences(
        RECORDS, tmp_path / "run", classes=CLASSES, encoder=False, seeds=seeds, rounds=1, min_confidence=0
    )
    long_rows = [row for row in run.labels().to_pylist() if len(row["text"]) > 100]
    assert [(row["label"], row["origin"]) for row in long_rows] == [("billing", "seed")]


def test_no_record_is_cut_by_the_end_of_a_batch(tag, write):
    texts = [f"Ticket {number}. {MIXED}" for number in range(11)]  # a batch has two million characters
    rows = tag(write("a.jsonl", [{"text": text} for text in texts]))
    assert sorted(row["text"] for row in rows) == sorted(texts)


@pytest.mark.parametrize(
    ("name", "documents", "between"),
    [("a.txt", "line", "\n"), ("a.jsonl", "line", "\r\n"), ("a.jsonl", "paragraph", "\n\n")],
)
def test_long_lines_and_paragraphs_are_each_one_text(tag, write, name, documents, between):
    parts = [(BILLING * 700).strip(), (DELIVERY * 500).strip(), (DELIVERY * 900).strip(), "My invoice failed."]
    text = between.join(parts)
    path = write(name, json.dumps({"text": text}) if name == "a.jsonl" else text)
    assert [row["text"] for row in tag(path, "--documents", documents)] == parts


def test_a_record_that_loses_an_endless_token_has_one_row(tag, write):
    (row,) = tag(write("a.jsonl", [{"text": f"{BILLING}{'x' * 100_000} {BILLING}"}]))
    assert row["text"].count("invoice") == 2


def test_a_plain_file_that_is_longer_than_a_batch_is_one_document(cli, write, labels, tmp_path):
    run = sensegrow.grow_sentences(
        {"text": SHORT}, tmp_path / "run", classes=CLASSES, encoder=False, rounds=0, unit="document"
    )
    text = DELIVERY * 50_000
    cli("tag", write("book.txt", text), "--run", run.path, "--out", tmp_path / "tagged", "--json").rows()
    (row,) = labels("tagged")
    (predicted,) = run.predict([text])
    assert (row["label"], row["confidence"]) == ("delivery", pytest.approx(predicted.confidence, abs=1e-3))


def test_a_users_pipeline_gives_a_document_one_row(run, tmp_path):
    model = transforms.stage_model(str(tmp_path), run.path)
    with beam.Pipeline("BundleBasedDirectRunner") as pipeline:
        documents = pipeline | beam.Create([transforms.Document(MIXED)] * 11)
        rows = documents | transforms.LabelDocuments(model)
        batches = documents | transforms.BatchDocuments() | transforms.Prepare() | transforms.Tag(model)
        tabled = batches | beam.FlatMapTuple(lambda _, table: table["label"].to_pylist())
        assert_that(rows | beam.Map(lambda row: row["label"]), equal_to(["delivery"] * 11), label="Rows")
        assert_that(tabled, equal_to(["delivery"] * 11), label="Tables")

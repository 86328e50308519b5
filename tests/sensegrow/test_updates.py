"""New files never destroy old documents, but they complete those that were cut short. The texts are model-written."""

import gzip
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sensegrow
from sensegrow.bootstrap.core.hashing import hash_pair, to_hex
from sensegrow.bootstrap.corpus.documents import WINDOW, Document, DocumentSet

CRANE = "The crane lifted steel beams at the {} building site."
SEEDS = [{"text": "My invoice is wrong.", "label": "billing"}, {"text": "My parcel is late.", "label": "delivery"}]


def export(day, count=3):
    return [{"id": number, "text": CRANE.format(f"{day}{number}"), "desk": day} for number in range(1, count + 1)]


def days(rows):
    return sorted(row["text"].split()[7][:3] for row in rows)


def test_exports_that_each_number_from_1_are_all_kept_and_that_is_said_once(grow_demo, write, labels):
    paths = [write(f"{day}.jsonl", export(day)) for day in ("mon", "tue", "wed")]
    results = [grow_demo("--min-confidence", 0.5, corpus=[path]) for path in paths]
    assert days(labels()) == ["mon"] * 3 + ["tue"] * 3 + ["wed"] * 3
    assert [result.err.count("--replace-by-id") for result in results] == [0, 1, 0]


def test_an_existing_run_accepts_the_option_and_remembers_it_until_it_is_turned_off(cli, grow_demo, write, labels):
    assert grow_demo(corpus=[path := write("mon.jsonl", export("mon"))]).status == 0
    assert not grow_demo("--replace-by-id", "--json", corpus=[path]).rows()[0]["changed"]
    assert "2 earlier documents" in grow_demo(corpus=[write("tue.jsonl", export("tue", 2))]).err
    assert days(labels()) == ["mon", "tue", "tue"]
    assert grow_demo("--no-replace-by-id", corpus=[write("wed.jsonl", export("wed", 1))]).status == 0
    assert days(labels()) == ["mon", "tue", "tue", "wed"]
    assert "give one" in grow_demo("--replace-by-id", "--no-replace-by-id").refusal()


@pytest.mark.parametrize("replaces", [False, True])
def test_classes_and_induction_take_the_option_in_python(write, labels, tmp_path, replaces):
    first, second = (write(f"{day}.jsonl", export(day)) for day in ("mon", "tue"))
    options = {"seeds": SEEDS, "min_confidence": 0, "rounds": 1}
    sensegrow.grow_sentences(first, tmp_path / "sorted", replace_by_id=replaces, encoder=False, **options)
    sensegrow.grow_sentences(second, tmp_path / "sorted")
    sensegrow.induce(first, tmp_path / "induced", words=["crane"], senses=2, language="en", replace_by_id=replaces)
    sensegrow.induce(second, tmp_path / "induced")
    wanted = ["mon"] * 3 * (not replaces) + ["tue"] * 3
    assert days(row for row in labels("sorted") if row["origin"] != "seed") == days(labels("induced")) == wanted
    assert json.loads((tmp_path / "induced/manifest.json").read_text())["induction"]["senses"] == 2


def test_a_record_with_the_same_text_and_other_fields_is_a_copy(grow_demo, write, labels):
    assert grow_demo("--keep", "desk", corpus=[write("mon.jsonl", export("mon"))]).status == 0
    before, moved = labels(), [each | {"desk": "other"} for each in export("mon")]
    result = grow_demo("--json", corpus=[write("tue.jsonl", moved)])
    assert (result.rows()[0]["documents"], result.err, labels()) == (0, "", before)
    assert grow_demo("--replace-by-id", corpus=[write("wed.jsonl", moved[::-1])]).status == 0
    assert [row["desk"] for row in labels()] == ["other"] * 3


def test_a_run_of_seeds_remembers_its_options(cli, write, labels, manifest, tmp_path):
    grow = "--seeds", write("seeds.jsonl", SEEDS), "--out", tmp_path / "run"
    options = "--keep", "desk", "--min-confidence", 0, "--rounds", 2, "--top-k", 7, "--model", "loglinear"
    assert cli("sentences", "grow", "--no-encoder", write("mon.jsonl", export("mon")), *grow, *options).status == 0
    before = manifest()
    assert cli("sentences", "grow", "--no-encoder", second := write("tue.jsonl", export("tue")), *grow).status == 0
    assert sorted(row["desk"] for row in labels() if row["origin"] != "seed") == ["mon"] * 3 + ["tue"] * 3
    assert [manifest()[key] for key in ("settings", "classifying")] == [before["settings"], before["classifying"]]
    assert "another --keep" in cli("sentences", "grow", "--no-encoder", second, *grow, "--keep", "id2").refusal()


TEXTS = [CRANE.format(number) for number in range(3)]
WHOLE_FILES = {
    "a.csv": "id,text\n" + "".join(f"{number},{text}\n" for number, text in enumerate(TEXTS)),
    "a.tsv": "text\n" + "\n".join(TEXTS),
    "a.txt": " ".join(TEXTS),
    "wiki": "".join(f'<doc id="{number}">\n{text}\n</doc>\n' for number, text in enumerate(TEXTS)),
    "a.md": "\n\n".join(TEXTS),
}


@pytest.mark.parametrize("name", WHOLE_FILES)
@pytest.mark.parametrize("rotated", [False, True])
def test_a_file_that_was_cut_short_leaves_no_half_row_once_it_is_whole(grow_demo, write, labels, name, rotated):
    whole = WHOLE_FILES[name]
    cut = write(name, whole[: whole.rindex(" at the")])
    assert grow_demo(corpus=[cut]).status == 0
    cut.unlink()
    assert "The crane lifted steel beams" in [row["text"] for row in labels()]
    path = write(f"{name}.1.gz", gzip.compress(whole.encode())) if rotated else write(name, whole)
    assert grow_demo(corpus=[path]).status == 0
    assert sorted(row["text"] for row in labels()) == TEXTS


@pytest.mark.parametrize(("known", "whole"), [((), "a-2026-01-02.csv"), (("b.csv",), "a.csv")])
def test_a_half_row_goes_also_under_a_dated_name_or_if_the_whole_is_known(grow_demo, write, labels, known, whole):
    text = WHOLE_FILES["a.csv"]
    cut = write("a.csv", text[:-25])
    assert grow_demo(corpus=[cut, *(write(name, text) for name in known)]).status == 0
    cut.unlink()
    assert grow_demo(corpus=[write(whole, text)]).err == ""
    assert sorted(row["text"] for row in labels()) == TEXTS


def test_a_longer_copy_beside_a_file_replaces_nothing(grow_demo, write, labels):
    assert grow_demo(corpus=[write("a.txt", TEXTS[0])]).status == 0
    before = labels()
    assert grow_demo("--json", corpus=[write("a-2.txt", " ".join(TEXTS))]).rows()[0]["replaced_documents"] == 0
    assert before[0] in labels()


def test_a_longer_file_that_cannot_be_read_takes_nothing_away(grow_demo, write, labels):
    assert grow_demo(corpus=[write("a.txt", TEXTS[0])]).status == 0
    assert "a.txt: skipped" in grow_demo(corpus=[write("a.txt", TEXTS[0].encode() + bytes(range(32)) * 50)]).err
    assert [row["text"] for row in labels()] == TEXTS[:1]


LOGS = {
    "log.jsonl": ("", lambda number: json.dumps({"text": CRANE.format(number)}) + "\n"),
    "log.csv": ("id,text\n", lambda number: f"{number},{CRANE.format(number)}\n"),
    "app.log": ("", lambda number: CRANE.format(number) + "\n"),
}


@pytest.mark.parametrize("name", LOGS)
@pytest.mark.parametrize("rotated", ["{}.1", "old/2027-01-01-{}"])
def test_a_log_that_grows_is_rotated_and_compressed_is_labelled_once(
    cli, grow_demo, write, stream_until, tmp_path, name, rotated
):
    header, line = LOGS[name]
    run, log, rotated = tmp_path / "run", f"in/{name}", f"in/{rotated.format(name)}"
    assert grow_demo(corpus=[write("a.txt", CRANE)]).status == 0

    def text(first, stop):
        return header + "".join(map(line, range(first, stop)))

    def stream(seen):
        def is_done():
            journal = [json.loads(path.read_text()) for path in sorted(run.glob("stream/journal/*.json"))]
            arrivals = {own["sha256"]: own for entry in journal for own in entry["arrivals"]}
            return sum(own["rows"] is not None for own in arrivals.values()) == seen

        stream_until(is_done, "--watch", tmp_path / "in", "--run", run, "--no-learn")

    write(log, text(0, 10))
    stream(1)
    write(log, text(0, 15)[:-20])
    stream(2)
    write(rotated, text(0, 20)), write(log, text(20, 22))
    stream(4)
    write(f"{rotated}.gz", gzip.compress(text(0, 20).encode())), (tmp_path / rotated).unlink()
    stream(5)
    assert sorted(pq.read_table(run / "tagged")["text"].to_pylist()) == sorted(map(CRANE.format, range(22)))


def test_a_log_and_its_compressed_copy_that_come_together_are_labelled_once(
    cli, grow_demo, write, stream_until, tmp_path
):
    assert grow_demo(corpus=[write("a.txt", CRANE)]).status == 0
    log = write("in/log.jsonl.1", export("mon"))
    write("in/log.jsonl.1.gz", gzip.compress(log.read_bytes()))
    run = tmp_path / "run"
    stream_until(lambda: len(list(run.glob("stream/documents/*"))) == 2, "--watch", log.parent, "--run", run)
    assert len(pq.read_table(run / "tagged")) == 3


def test_a_shorter_version_of_a_log_that_comes_later_brings_nothing(cli, grow_demo, write, stream_until, tmp_path):
    assert grow_demo(corpus=[write("a.txt", CRANE)]).status == 0
    log = write("in/log.jsonl", export("mon", 6))
    write("in/log.jsonl.1.gz", gzip.compress(log.read_bytes()[:-150]))
    write("in/z.txt", CRANE)
    run = tmp_path / "run"
    stream_until(lambda: list(run.glob("tagged/z*")), "--watch", log.parent, "--run", run)
    assert cli("status", run, "--json").rows()[0]["streamed"]["files"] == 2
    assert len(pq.read_table(run / "tagged")) == 7


@given(
    st.lists(st.text("ab"), min_size=1, unique=True), st.lists(st.integers(0, WINDOW), min_size=1), st.integers(0, 99)
)
def test_a_set_of_documents_knows_its_rows_by_their_ids(texts, tokens, count):
    keys = np.array([Document(text).key for text in texts], np.uint64)
    keys[0] = 0  # whose rows lie where the numbers wrap round
    ids = to_hex(hash_pair(np.repeat(keys, len(tokens)), np.tile(tokens, len(keys))))
    wanted = np.repeat(np.arange(len(keys)) < count, len(tokens)).tolist()
    assert DocumentSet(np.sort(keys[:count])).has_rows(ids).tolist() == wanted
    assert DocumentSet(rows=hash_pair(keys[:count], tokens[0])).has_rows(ids).tolist() == wanted

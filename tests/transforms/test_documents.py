"""A user's own streaming pipeline, and the counters."""

import json
import re
import shutil
from pathlib import Path

import apache_beam as beam
import pandas as pd
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.testing import test_stream
from apache_beam.testing.util import assert_that, equal_to

from sensegrow import transforms
from sensegrow.bootstrap.rounds import selection
from sensegrow.transforms.runners.runner import Runner
from sensegrow.transforms.stages import plumbing

BIRD, MACHINE = "Cranes nest in the marsh.", "A crane lifted the steel beams."


def messages():
    def at(seconds, text):
        return [beam.window.TimestampedValue(json.dumps({"id": str(seconds), "body": text}).encode(), seconds)]

    stream = test_stream.TestStream().add_elements(at(1, BIRD) + at(70, MACHINE) + at(2, BIRD) + at(3, "Nothing."))
    return stream.advance_watermark_to(65).add_elements(at(80, f"{MACHINE} {MACHINE}")).advance_watermark_to_infinity()


def streaming_pipeline():
    return beam.Pipeline("BundleBasedDirectRunner", PipelineOptions(streaming=True, flags=[]))


def test_the_documented_windowed_pipeline(demo_run, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/streaming.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names := {"__name__": "example"})
    shutil.copytree(demo_run, tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    with streaming_pipeline() as pipeline:
        counts = names["senses_a_minute"](pipeline | messages(), "run")
        by_window = counts | beam.Map(lambda count, window=beam.DoFn.WindowParam: (int(window.start), *count))
        assert_that(by_window, equal_to([(0, "crane_bird", 2), (60, "crane_machine", 3)]))


def test_rows_keep_their_documents_timestamps(demo_run, tmp_path):
    model = transforms.stage_model(str(tmp_path), str(demo_run))
    with streaming_pipeline() as pipeline:
        rows = (
            pipeline | messages() | beam.Map(lambda each: json.loads(each)["body"]) | transforms.LabelDocuments(model)
        )
        timed = rows | beam.Map(lambda row, time=beam.DoFn.TimestampParam: (int(time), row["doc_start"]))
        assert_that(timed, equal_to([(1, 0), (2, 0), (70, 2), (80, 2), (80, 34)]))


def test_a_bounded_collection_and_its_counters(demo_run):
    documents = [transforms.Document(text, kept=(text[0],)) for text in (MACHINE, "A crane.", "Nothing.")]

    def build(pipeline):
        rows = pipeline | beam.Create(documents) | transforms.LabelDocuments(str(demo_run), ["letter"], 0.9)
        assert_that(
            rows | beam.Map(lambda row: (row["letter"], row["sense"])), equal_to([("A", "crane_machine"), ("A", None)])
        )

    assert plumbing.counter_totals(Runner().submit("", build)) == {
        "documents": 3,
        "labels": 1,
        "occurrences": 2,
        "rejects": 1,
    }


def test_a_stream_sets_bad_records_aside_and_a_batch_job_fails_on_them(demo_run):
    bad = [b"bytes", transforms.Document(None), transforms.Document("A crane.", doc_id=7)]

    class Check(beam.PTransform):
        def expand(self, aside):
            assert_that(aside | beam.Keys(), equal_to(bad), label="Aside")

    def label(pipeline, **options):
        rows = pipeline | beam.Create([MACHINE, *bad, MACHINE]) | transforms.LabelDocuments(str(demo_run), **options)
        assert_that(rows | beam.Map(lambda row: row["sense"]), equal_to(["crane_machine"] * 2))

    with streaming_pipeline() as pipeline:
        label(pipeline)
    counted = plumbing.counter_totals(Runner().submit("", lambda pipeline: label(pipeline, set_aside=Check())))
    assert (counted["documents"], counted["unreadable"]) == (2, 3)
    with pytest.raises(Exception, match="takes Document or str, not bytes"):
        Runner().submit("", label)


def test_the_counters_of_grow(grow_demo, manifest, demo_records, caplog):
    with caplog.at_level("INFO", "sensegrow"):
        assert grow_demo("--rounds", 1, "--min-confidence", 0.8).status == 0
    figures = manifest()["rounds"][1]["figures"]
    rejects = figures["occurrences"] - figures["rows"]
    assert f"Preparing text: documents {len(demo_records)}" in caplog.text
    assert f"Round 1: labels {figures['rows']}, occurrences {figures['occurrences']}, rejects {rejects}" in caplog.text


def test_a_tournament_chooses_the_rows_that_one_worker_would(grow_demo, labels, manifest, monkeypatch):
    monkeypatch.setattr("sensegrow.bootstrap.corpus.batches.MIN_BATCH_CHARACTERS", 500)
    assert grow_demo("--top-k", 2, "--rounds", 2, out="one").status == 0
    monkeypatch.setattr(selection, "FAN_IN", 2)
    assert grow_demo("--top-k", 2, "--rounds", 2).status == 0
    assert len(selection.entrants_by_level(len(manifest()["shards"]))) >= 3
    pd.testing.assert_frame_equal(pd.DataFrame(labels()), pd.DataFrame(labels("one")))
    assert manifest()["rounds"][2]["figures"] == manifest("one")["rounds"][2]["figures"]

import re
import shutil
from pathlib import Path

import apache_beam as beam
import pyarrow.parquet as pq
from apache_beam.testing.util import assert_that, equal_to

from sensegrow import transforms
from sensegrow.transforms.runners.runner import Runner


def pipeline():
    return beam.Pipeline("FnApiRunner")


def test_own_documents_are_tagged_in_a_users_pipeline(demo_run, tmp_path):
    model = transforms.stage_model(str(tmp_path / "model"), str(demo_run))
    documents = [
        transforms.Document("A crane lifted the beams.", doc_id="a"),
        transforms.Document("Cranes nest in the marsh.", doc_id="b"),
    ]
    with pipeline() as begin:
        tables = (
            begin | beam.Create(documents) | transforms.BatchDocuments() | transforms.Prepare() | transforms.Tag(model)
        )
        rows = tables | beam.FlatMapTuple(lambda _, table: [(row["doc_id"], row["sense"]) for row in table.to_pylist()])
        assert_that(rows, equal_to([("a", "crane_machine"), ("b", "crane_bird")]))


def test_the_documented_example_runs(demo_run, demo_data, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/transforms.md").read_text()
    shutil.copytree(demo_run, tmp_path / "run")
    shutil.copytree(demo_data, tmp_path / "corpus", ignore=shutil.ignore_patterns("*.csv"))
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert pq.read_table(tmp_path / "out/labels").num_rows == 87
    assert [name for name in transforms.__all__ if f"`{name}" not in page] == []


def test_workers_need_only_the_corpus_and_the_output_folder(cli, demo_data, tmp_path, monkeypatch, model):
    """The cache and the inventory are gone by the time that worker processes start a round."""
    cache, inventory = tmp_path / "cache", shutil.copy(demo_data / "inventory.csv", tmp_path)
    shutil.copytree(model.folder, cache.joinpath(*Path(model.folder).parts[-2:]))
    monkeypatch.setenv("SENSEGROW_CACHE", str(cache))
    run = Runner.run

    def run_without_the_drivers_files(self, title, *rest):
        if title != "Preparing text":
            shutil.rmtree(cache, ignore_errors=True)
            Path(inventory).unlink(missing_ok=True)
        run(self, title, *rest)

    monkeypatch.setattr(Runner, "run", run_without_the_drivers_files)
    options = "--inventory", inventory, "--rounds", 1, "--workers", 2, "--offline"
    assert cli("grow", demo_data / "corpus.jsonl", "--out", tmp_path / "run", *options).status == 0
    assert not cache.exists()
    assert pq.read_table(tmp_path / "run/labels").num_rows > 60

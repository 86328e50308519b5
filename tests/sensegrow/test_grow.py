import json
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest

from sensegrow.bootstrap.run import folder
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tagging.labels import SCHEMA


def labels(run):
    return pd.read_parquet(run / "labels").sort_values("id", ignore_index=True)


def test_labels_have_the_fixed_schema_and_join_back(demo_run, demo_records):
    for shard in (demo_run / "labels").iterdir():
        assert pq.read_schema(shard) == SCHEMA
        assert pq.read_metadata(shard).row_group(0).column(0).compression == "ZSTD"
    rows, texts = labels(demo_run), {record["id"]: record["text"] for record in demo_records}
    assert rows.id.is_unique
    for row in rows.itertuples():
        assert row.text[row.start : row.end] == texts[row.doc_id][row.doc_start : row.doc_end]
        assert row.text[row.start : row.end].lower() in (row.lemma, row.lemma + "s", "mice")


def test_demo_labels_are_mostly_right(demo_run):
    # The corpus is in the order of the inventory: eight documents, then seven, then six for each sense.
    senses = ["money_bank", "river_bank", "bass_fish", "bass_music", "crane_machine", "crane_bird"]
    senses += ["mouse_animal", "mouse_device", "python_snake", "python_language"]
    truth = [sense for sense, count in zip(senses, [8, 7] + [6] * 8, strict=True) for _ in range(count)]
    rows = labels(demo_run)
    assert len(rows) >= 75
    assert (rows.sense == [truth[int(name[-2:]) - 1] for name in rows.doc_id]).mean() >= 0.95


def test_each_round_admits_at_most_k_rows_a_sense_and_the_manifest_agrees(demo_run):
    rows, manifest = labels(demo_run), json.loads((demo_run / "manifest.json").read_text())
    assert rows.groupby(["sense", "round"]).size().max() == manifest["settings"]["top_k"]
    assert rows.confidence.min() >= manifest["settings"]["min_confidence"]
    assert [each["round"] for each in manifest["rounds"]] == [0, 1, 2, 3]
    assert manifest["rounds"][-1]["figures"]["rows"] == len(rows)
    assert manifest["rounds"][-1]["figures"]["origins"] == rows.origin.value_counts().to_dict()
    assert (manifest["format_version"], manifest["stopped"]) == (3, "rounds")
    endings = {path.suffix for path in demo_run.rglob("*") if path.is_file()}
    assert endings == {".json", ".arrow", ".parquet", ".md", ".html"}


def test_stops_when_nothing_changes_and_counts_a_repeated_sentence_once(cli, grow_demo, write, tmp_path):
    record = {"text": "The crane lifted steel beams at the building site.", "title": "t"}
    corpus = write("a.jsonl", [record | {"id": 1}, record | {"id": 2}, record | {"id": 2}])
    result = grow_demo("--rounds", 9, "--keep", "title,year", corpus=[corpus])
    assert "Stopped early" in result.out
    assert 'the word "bank" never occurs' in result.err
    assert 'no record has a field "year"' in result.err
    (manifest,) = cli("status", tmp_path / "run", "--json").rows()
    assert (manifest["stopped"], len(manifest["rounds"])) == ("no_change", 3)
    assert labels(tmp_path / "run")[["sense", "round", "title"]].to_numpy().tolist() == [["crane_machine", 1, "t"]]


def test_no_confident_row_leaves_an_empty_table(cli, write, tmp_path):
    result = cli("grow", write("a.txt", "A bank."), "--words", "bank", "--out", tmp_path / "run", "--min-confidence", 1)
    assert "lower --min-confidence" in result.err
    assert list(labels(tmp_path / "run").columns) == SCHEMA.names
    assert labels(tmp_path / "run").empty


@pytest.mark.parametrize(
    ("options", "weighted"),
    [([], False), (["--model", "loglinear", "--optimiser", "sgd", "--prior", "corpus", "--no-discourse"], True)],
)
def test_either_model_serves_all_words(cli, demo_data, tmp_path, options, weighted):
    assert cli("grow", demo_data / "corpus.jsonl", "--out", tmp_path / "run", "--rounds", 1, *options).status == 0
    rows, tagger = labels(tmp_path / "run"), open_run(str(tmp_path / "run")).model().load_tagger()
    assert rows.lemma.nunique() > 30
    assert (rows.sense.str.split("%").str[0] == rows.lemma).all()
    assert (tagger.classifier.weighted, tagger.discourse) == (weighted, not weighted)
    assert tagger.shared is not None


@pytest.mark.parametrize("step", ["commit", "publish"])
def test_an_interrupted_run_resumes_to_the_same_labels(grow_demo, demo_run, tmp_path, monkeypatch, step):
    real = getattr(folder, step)

    def fail_in_round_two(run):
        if len(run.rounds) == 3:
            raise OSError("No space left on device")
        real(run)

    with monkeypatch.context() as patch:
        patch.setattr(folder, step, fail_in_round_two)
        assert grow_demo("--top-k", 4).status == 1
    assert set(labels(tmp_path / "run")["round"]) == {1}
    assert "Resuming after round" in grow_demo("--verbose").err
    pd.testing.assert_frame_equal(labels(tmp_path / "run"), labels(demo_run))


def test_a_finished_run_moves_and_is_never_overwritten(cli, grow_demo, demo_run, write, tmp_path):
    run = shutil.copytree(demo_run, tmp_path / "run")
    assert "Nothing new" in grow_demo().out
    assert "--top-k 5 (the run has 4); leave these out" in grow_demo("--top-k", 5).refusal()
    assert (
        "--words bank (the run has none), --no-discourse;" in grow_demo("--words", "bank", "--no-discourse").refusal()
    )
    assert "--rounds 5 (the run has 3)" in grow_demo("--rounds", 5).refusal()
    assert "is a run" in cli("tag", write("new.txt", "A bank."), "--out", run).refusal()
    pd.testing.assert_frame_equal(labels(run), labels(demo_run))
    assert cli("tag", "--run", run, "--text", "The python ate a rat.", "--json").rows()[0]["sense"] == "python_snake"


def test_a_folder_that_is_no_run_is_left_alone(grow_demo, write):
    kept = write("run/labels/mine.txt", "mine")
    assert "not a run" in grow_demo().refusal()
    write("run/manifest.json", '{"name": "another tool"}')
    assert "not sensegrow's" in grow_demo().refusal()
    assert kept.read_text() == "mine"


@pytest.mark.parametrize(("text", "message"), [(" \n", "no text"), ("Nothing to see.", "none of the target words")])
def test_a_useless_corpus_is_refused_and_leaves_the_folder_free(grow_demo, write, tmp_path, text, message):
    assert message in grow_demo(corpus=[write("a.txt", text)]).refusal()
    assert not (tmp_path / "run").exists()


def test_config_gives_settings_and_options_override_it(cli, demo_data, write, tmp_path):
    shutil.copy(demo_data / "inventory.csv", tmp_path)
    config = write("grow.toml", 'inventory = "inventory.csv"\nwords = ["crane"]\ntop-k = 1\nrounds = 2\n')
    assert (
        cli("grow", demo_data / "corpus.jsonl", "--out", tmp_path / "run", "--config", config, "--rounds", 1).status
        == 0
    )
    assert sorted(labels(tmp_path / "run").sense) == ["crane_bird", "crane_machine"]
    for content, message in (("topk = 1", "use top_k"), ('rounds = "3"', "a whole number"), ("=", "broken TOML")):
        assert (
            message in cli("grow", demo_data, "--out", tmp_path / "x", "--config", write("bad.toml", content)).refusal()
        )


def test_other_words_for_a_run_of_every_word_are_refused_as_such(grow_demo):
    assert grow_demo("--rounds", 0, inventory=None).status == 0
    assert "--words bank (the run has every word)" in grow_demo("--words", "bank", inventory=None).refusal()

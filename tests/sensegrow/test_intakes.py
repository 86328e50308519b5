"""The same `grow`, night after night."""

import json
import shutil

import pyarrow.parquet as pq
import pytest

from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.text.shards import read_prepared

CRANE = "The crane lifted steel beams at the {} building site."


@pytest.fixture
def night(cli, demo_data, demo_records, write, tmp_path):
    """Grow `incoming/`, which starts with half of the demo's corpus, and give the summary."""
    write("incoming/a.jsonl", demo_records[::2])
    shutil.copy(demo_data / "inventory.csv", tmp_path)
    first = ["--inventory", tmp_path / "inventory.csv"]

    def night(*options):
        (summary,) = cli("grow", tmp_path / "incoming", "--out", tmp_path / "run", "--json", *first, *options).rows()
        first.clear()
        return summary

    return night


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()}


def all_text(run):
    """Whatever can be read out of the run's files."""
    texts = [read_prepared(str(path)).documents.text.to_pylist() for path in (run / "prepared").iterdir()]
    texts += [pq.read_table(path).to_pylist() for path in run.rglob("labels/*.parquet")]
    return str(texts) + (run / "manifest.json").read_text()


def test_new_files_are_taken_in_and_old_rows_stay(night, labels, write, demo_records, tmp_path):
    first, before = night(), labels()
    prepared = snapshot(tmp_path / "run/prepared")
    write("incoming/b.jsonl", demo_records[1::2])
    (tmp_path / "incoming/a.jsonl").unlink()
    second, after = night(), labels()
    assert [row for row in after if row["source"].endswith("a.jsonl")] == before
    assert min(row["round"] for row in after if row not in before) == first["round"] + 1
    assert (second["files"], second["documents"], second["rows"]) == (1, len(demo_records[1::2]), len(after))
    assert second["admitted"] - second["dropped"] == len(after) - len(before) > 30
    assert prepared.items() <= snapshot(tmp_path / "run/prepared").items()


def test_with_nothing_new_nothing_changes(night, tmp_path):
    night()
    before, incoming = snapshot(tmp_path / "run"), tmp_path / "incoming"
    assert not night()["changed"]
    shutil.copy(incoming / "a.jsonl", incoming / "copy.jsonl")
    (incoming / "a.jsonl").rename(incoming / "renamed.jsonl")
    assert (night()["changed"], night()["known_files"]) == (False, 2)
    shutil.rmtree(incoming), incoming.mkdir()
    assert not night()["changed"]
    assert snapshot(tmp_path / "run") == before


def test_a_file_that_grows_or_is_saved_again_adds_only_its_new_documents(night, labels, write, demo_records):
    night()
    before = labels()
    write("incoming/a.jsonl", demo_records[::2][::-1])
    assert night()["documents"] == 0
    write("incoming/a.jsonl", [*demo_records[::2], {"text": CRANE.format("new")}])
    summary = night()
    assert (summary["documents"], summary["known_documents"]) == (1, len(demo_records[::2]))
    assert [row["text"] for row in labels() if row not in before] == [CRANE.format("new")]


def test_only_the_same_explicit_id_replaces_a_document(night, labels, write, tmp_path):
    def texts():
        return sorted(row["text"].split()[7] for row in labels() if "/day." in row["source"])

    write("incoming/day.jsonl", [{"id": "x", "text": CRANE.format("first")}, {"text": CRANE.format("nameless")}])
    write("incoming/day.txt", CRANE.format("line"))
    night("--documents", "line", "--replace-by-id")
    write("incoming/day.jsonl", [{"id": "x", "text": CRANE.format("second")}, {"text": CRANE.format("other")}])
    write("incoming/day.txt", CRANE.format("overwritten"))
    assert night()["replaced_documents"] == 1
    assert texts() == ["line", "nameless", "other", "overwritten", "second"]
    assert CRANE.format("first") not in all_text(tmp_path / "run")
    # A log that holds both versions changes nothing; the first file, put back, brings the old one back.
    write("incoming/log.jsonl", [{"id": "x", "text": CRANE.format(word)} for word in ("first", "second")])
    assert (night()["documents"], "second" in texts()) == (0, True)
    write("incoming/day.jsonl", [{"id": "x", "text": CRANE.format("first")}, {"text": CRANE.format("nameless")}])
    night()
    assert texts() == ["first", "line", "nameless", "other", "overwritten"]
    assert not night()["changed"]


def test_a_file_that_grows_does_not_undo_a_correction(night, labels, write, demo_records):
    night("--replace-by-id")
    write("incoming/fix.jsonl", [demo_records[0] | {"text": CRANE.format("mended")}])
    night()
    for more in (1, 2):
        write("incoming/a.jsonl", [*demo_records[::2], *({"text": CRANE.format(n)} for n in range(more))])
        assert night()["replaced_documents"] == 0
    assert [row["text"] for row in labels() if row["doc_id"] == demo_records[0]["id"]] == [CRANE.format("mended")]


def test_a_sentence_that_has_a_row_gets_no_second_one_and_the_cap_holds_across_intakes(night, labels, write):
    for day in range(3):
        write(f"incoming/{day}.jsonl", [{"id": f"{day}-{n}", "text": CRANE.format(n + 3 * day)} for n in range(8)])
        night("--top-k", 1, "--rounds", 4)
    rows = [row["text"] for row in labels() if row["sense"] == "crane_machine"]
    assert len(rows) == len(set(rows)) == 10


def test_forget_removes_text_and_rows_for_good(cli, night, labels, write, tmp_path):
    run, secret = tmp_path / "run", [{"id": n, "text": CRANE.format(f"secret {n}")} for n in range(9)]
    path = write("incoming/secret.jsonl", secret)
    night()
    before, weights = labels(), open_run(str(run)).model().weights
    assert "secret 3" in all_text(run)
    assert "did you mean" in cli("forget", run, "secret.jsonl").refusal()
    assert cli("forget", run, path, "--json").rows() == [{"forgotten": [str(path)], "dropped": 9}]
    assert labels() == [row for row in before if "secret" not in row["text"]]
    assert "secret 3" not in all_text(run)
    (outdated,) = set(weights) - set(open_run(str(run)).model().weights)
    assert not (run / "models" / outdated).exists()
    assert not night()["changed"]
    write("incoming/again.jsonl", secret[::-1])
    assert night()["documents"] == 0
    path.unlink()
    assert "already" in cli("forget", run, path).out
    assert cli("forget", run, tmp_path / "incoming").status == 0
    assert labels() == []
    write("incoming/new.txt", CRANE.format("new"))
    assert night()["rows"] == 1


def others(rows, *lemmas):
    return [row for row in rows if row["lemma"] not in lemmas]


def test_an_edited_inventory_retrains_only_its_changed_words_and_keeps_the_seeds(cli, night, labels, write, tmp_path):
    seeds = write("seeds.csv", "text,sense\nAn odd [[crane]].,crane_bird\n")
    night("--seeds", seeds)
    seeds.unlink()
    before, tag = labels(), ("tag", "--run", tmp_path / "run", "--text", "A mouse ate a python by the bank.", "--json")
    tagged, inventory = cli(*tag).rows(), (tmp_path / "inventory.csv").read_text()
    rows = [line for line in inventory.replace("crane_machine", "hoist").splitlines() if not line.startswith("bass")]
    write("inventory.csv", "\n".join([*rows, "amplifier,n,sound,a device that makes sound louder"]))
    summary = night()
    assert summary["changed_words"] == 2
    assert f"{sum(row['lemma'] == 'bass' for row in before)} rows are dropped" in summary["warnings"][0]
    assert others(labels(), "crane", "amplifier") == others(before, "crane", "bass")
    cranes = {(row["sense"], row["origin"] == "seed") for row in labels() if row["lemma"] == "crane"}
    assert cranes == {("hoist", False), ("crane_bird", False), ("crane_bird", True)}
    assert [row | {"round": 0} for row in cli(*tag).rows()] == [row | {"round": 0} for row in tagged]

    after = labels()
    write("inventory.csv", inventory.replace("crane_bird", "bird"))
    assert (
        'seeds.csv, row 2: "crane_bird" is no sense'
        in cli("grow", tmp_path / "incoming", "--out", tmp_path / "run").refusal()
    )
    assert labels() == after


def test_an_edited_seeds_file_overrules_a_row(night, labels, write):
    night("--seeds", write("seeds.jsonl", [{"text": "An odd [[crane]].", "sense": "crane_bird"}]))
    before = labels()
    row = next(row for row in before if row["sense"] == "bass_fish")
    write("seeds.jsonl", [{"text": "An odd [[crane]].", "sense": "crane_bird"}, row | {"sense": "bass_music"}])
    assert night()["changed_words"] == 1
    assert others(labels(), "bass") == others(before, "bass")
    same = [each for each in labels() if (each["text"], each["start"]) == (row["text"], row["start"])]
    assert [(each["sense"], each["origin"]) for each in same] == [("bass_music", "seed")]
    assert [same[0][name] for name in ("id", "source", "doc_start", "doc_end")] == [
        row[name] for name in ("id", "source", "doc_start", "doc_end")
    ]
    write("seeds.jsonl", "")
    night()
    assert {row["origin"] for row in labels()} & {"seed"} == set()


def test_a_copied_project_watches_its_own_files(cli, demo_data, write, labels, tmp_path, monkeypatch):
    rule = '[[rule]]\nword = "crane"\nsense = "crane_{}"\ncues = ["beams"]\nweight = 99\n'.format
    write("one/in/a.txt", CRANE.format("first")), write("one/in/b.txt", "Cranes nest in the marsh with other birds.")
    write("one/a.toml", "[weights]\nrelatives = 1\n"), write("one/b.toml", rule("machine"))
    shutil.copy(demo_data / "inventory.csv", tmp_path / "one/in")
    monkeypatch.chdir(tmp_path / "one")
    options = "--inventory", "in/inventory.csv", "--rules", "a.toml", "--rules", "b.toml"
    assert cli("grow", "in", "--out", "run", "--rounds", 1, *options).status == 0
    monkeypatch.chdir(shutil.copytree(tmp_path / "one", tmp_path / "two"))
    write("two/b.toml", rule("bird")), (tmp_path / "two/a.toml").unlink(), (tmp_path / "one/a.toml").unlink()
    (summary,) = cli("grow", "in", "--out", "run", "--json").rows()
    assert (summary["lost"], [row["sense"] for row in labels("two/run")]) == (0, ["crane_bird"] * 2)
    (tmp_path / "two/in/a.txt").unlink()
    assert cli("forget", "run", "in", "--json").rows()[0]["dropped"] == 2
    write("two/in/b.txt", "Cranes nest in the marsh with other birds. And more.")
    assert "starts with forgotten text" in cli("grow", "in", "--out", "run").err


def test_text_taken_in_with_no_rounds_is_labelled_once_there_are_some(night):
    assert night("--rounds", 0, "--strict")["rows"] == 0
    assert night("--rounds", 1)["rows"] > 35
    assert not night("--rounds", 1)["changed"]


def test_a_run_that_a_rule_cut_off_goes_on_with_the_mended_rule(cli, demo_data, write, labels, tmp_path):
    source = 'from sensegrow import rule\n@rule(words=["bass"])\ndef mine(context): {}\n'.format
    grow = "grow", demo_data / "corpus.jsonl", "--out", tmp_path / "run", "--inventory", demo_data / "inventory.csv"
    assert cli(*grow, "--rules", write("r.py", source("raise KeyboardInterrupt"))).status == 1
    assert cli(*grow, "--rules", write("r.py", source("return 'bass_fish'"))).status == 0
    assert "rule:mine" in {row["origin"] for row in labels()}


def test_python_rules_need_consent_whenever_there_is_work(cli, night, write, tmp_path):
    rules = write("r.py", "from sensegrow import rule\n@rule\ndef quiet(context): return None\n")
    night("--rules", rules)
    assert not night()["changed"]
    write("incoming/b.txt", CRANE.format("new"))
    assert "--trust-rules" in cli("grow", tmp_path / "incoming", "--out", tmp_path / "run").refusal()
    assert night("--rules", rules)["documents"] == 1


def test_prepared_text_is_bounded_and_nothing_piles_up(cli, night, labels, write, tmp_path):
    run, counts = tmp_path / "run", []
    night("--max-prepared", "0")
    before = labels()
    for day in range(3):
        write(f"incoming/{day}.txt", CRANE.format(day))
        night()
        counts.append(sum(path.is_file() for path in run.rglob("*")))
    assert counts[0] >= counts[2]
    assert (len(labels()), list((run / "prepared").iterdir())) == (len(before) + 3, [])
    assert "has the models of the rounds 0, " in cli("evaluate", run / "labels", "--run", run, "--round", 1).refusal()
    write("inventory.csv", (tmp_path / "inventory.csv").read_text().replace("programming", "computer"))
    assert (night()["changed_words"], len(labels())) == (1, len(before) + 3)
    write("inventory.csv", (tmp_path / "inventory.csv").read_text().replace("money_bank", "finance"))
    assert "--max-prepared" in night()["warnings"][0]
    renamed = [row | {"sense": row["sense"].replace("money_bank", "finance")} for row in before]
    assert [row for row in labels() if row["lemma"] == "bank"] == [row for row in renamed if row["lemma"] == "bank"]
    assert cli("forget", run, tmp_path / "incoming/a.jsonl").status == 0
    assert len(labels()) == 3


def test_the_vectors_are_refitted_when_the_corpus_has_doubled(
    night, labels, write, manifest, demo_records, monkeypatch
):
    night()
    before, language = labels(), dict(manifest()["kept"]["parts"])["word_statistics"]
    monkeypatch.setattr("sensegrow.bootstrap.analysis.fitting._MIN_CHARACTERS", 1000)
    write("incoming/b.jsonl", [*demo_records[1::2], {"text": "Nothing here. " * 100}])
    night()
    assert [each["refitted"] for each in manifest()["intakes"]] == [False, True]
    assert dict(manifest()["kept"]["parts"])["word_statistics"] != language
    kept = {(row["id"], row["sense"], row["round"]) for row in labels()}
    assert len(labels()) == len({row["id"] for row in labels()}) > 75
    assert sum((row["id"], row["sense"], row["round"]) in kept for row in before) > 0.9 * len(before)


def test_a_little_new_text_for_all_words_is_trained_on_once(cli, demo_records, write, manifest, tmp_path):
    grow = "grow", tmp_path / "incoming", "--out", tmp_path / "run", "--top-k", 1
    write("incoming/a.jsonl", demo_records[5:])
    assert cli(*grow, "--rounds", 1).status == 0
    first = manifest()["kept"]["weights"]
    write("incoming/b.jsonl", demo_records[:5])
    assert cli(*grow, "--rounds", 3).status == 0
    weights = [each["model"]["weights"] for each in manifest()["rounds"][2:]]
    assert len(weights) == 1
    assert weights[0] != first


def test_status_counts_what_was_read_skipped_and_admitted(cli, night, write, tmp_path):
    write("incoming/.hidden", "x"), write("incoming/photo.png", b"\x89PNG\r\n"), write("incoming/bad.jsonl", "{\n")
    summary = night()
    assert (summary["skipped_files"], summary["lost"], len(summary["warnings"])) == (2, 1, 2)
    shown = cli("status", tmp_path / "run").out
    for line in (
        "files 2, documents 32",
        "files with no text 2, unreadable places 1",
        f"admitted {summary['admitted']}",
    ):
        assert line in shown
    assert night()["warnings"] == []


def test_without_a_terminal_only_warnings_reach_standard_error(grow_demo):
    result = grow_demo("--rounds", 1, "--quiet")
    assert (result.status, result.out, result.err) == (0, "", "")


def edit(run, **values):
    (run / "manifest.json").write_text(json.dumps(json.loads((run / "manifest.json").read_text()) | values))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda run: (run / "manifest.json").write_text("{"), "manifest.json is damaged"),
        (lambda run: edit(run, format_version=4), "has format 4, newer than 3; upgrade"),
        (lambda run: edit(run, rounds="many"), "manifest.json is damaged"),
        (lambda run: next(run.glob("models/glosses-*")).unlink(), "is missing; restore it"),
        (lambda run: next(run.glob("models/glosses-*")).write_bytes(b"ARROW1"), "is damaged; restore it"),
    ],
)
def test_a_damaged_run_is_refused_and_left_as_it_is(cli, demo_run, grow_demo, write, tmp_path, damage, message):
    damage(run := shutil.copytree(demo_run, tmp_path / "run"))
    before = snapshot(run)
    assert message in grow_demo(corpus=[write("new.txt", CRANE)]).refusal()
    assert message in cli("tag", "--run", run, "--text", CRANE).refusal()
    assert snapshot(run) == before

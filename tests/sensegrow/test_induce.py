import csv
import json
import random
import shutil

import pytest

from sensegrow.bootstrap.tasks.induction import targets

# Model-written.
TOPICS = {
    "code": "compiler software program server library developer database computer runtime",
    "fruit": "orchard harvest ripe sweet juice cherry pear plum tree",
    "chasse": "forêt chasseur sentier gibier sanglier buisson clairière renard terrier",
    "justice": "tribunal procès juge client défense plainte verdict audience témoin",
}


def sentences(word, topic, count=60, glue="the {} {} of {} and {} with the {} {} is {}."):
    draw, words = random.Random(topic + word), TOPICS[topic].split()
    made = ([*(own := draw.sample(words, 6))[:3], word, *own[3:]] for _ in range(count))
    return [{"id": f"{word} {topic} {at}", "text": glue.format(*each)} for at, each in enumerate(made)]


def by_topic(rows, lemma):
    """The senses that each topic's rows got."""
    found = {}
    for row in (row for row in rows if row["lemma"] == lemma):
        found.setdefault(row["doc_id"].split()[1], set()).add(row["sense"])
    return found


def inventory(run):
    with (run / "inventory.csv").open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def corpus(write):
    records = [*sentences("apple", "code", 80), *sentences("apple", "fruit"), *sentences("Zorp", "code")]
    write("text/a.jsonl", records[::2])
    return write("text/b.jsonl", [*records[1::2], records[0] | {"id": "apple code again"}]).parent


@pytest.fixture
def induce(cli, corpus, tmp_path):
    return lambda *options, out="run": cli("induce", corpus, "--words", "apple,zorp", "--out", tmp_path / out, *options)


def test_senses_are_found_shown_and_assigned(induce, labels, tmp_path):
    code, fruit, zorp = induce("--json").rows()[0]["senses"]
    assert by_topic(labels(), "apple") == {"code": {code["sense"]}, "fruit": {fruit["sense"]}}
    assert (len(labels()), {row["origin"] for row in labels()}) == (201, {"cluster"})
    assert (code["rows"], code["share"], zorp["share"]) == (81, 81 / 141, 1)
    assert (code["new"], zorp["new"], fruit["nearest_wordnet"]["key"][:8]) == (True, True, "apple%1:")
    assert set(fruit["words"]) == set(TOPICS["fruit"].split())
    assert all(each["text"][each["start"] : each["end"]] == "apple" for each in fruit["typical"])
    assert [row["sense"] for row in inventory(tmp_path / "run")] == [each["sense"] for each in (code, fruit, zorp)]
    shown = induce().out
    assert all(
        part in shown for part in ("apple: 2 senses", "zorp: one sense", "new: near no WordNet sense", "[apple]")
    )


def test_names_and_rows_depend_on_neither_the_files_nor_the_workers(
    cli, induce, corpus, write, labels, tmp_path, monkeypatch
):
    monkeypatch.setattr(targets, "SAMPLE", 100)
    assert induce().status == 0
    lines = sorted(line for path in corpus.iterdir() for line in path.read_text().splitlines(keepends=True))
    monkeypatch.setattr("sensegrow.bootstrap.corpus.batches.MIN_BATCH_CHARACTERS", 1000)
    monkeypatch.setattr("sensegrow.bootstrap.rounds.selection.FAN_IN", 3)
    assert (
        cli("induce", write("one.jsonl", "".join(lines)), "--words", "zorp,apple", "--out", tmp_path / "other").status
        == 0
    )
    assert inventory(tmp_path / "other") == inventory(tmp_path / "run")
    assert [(row["id"], row["sense"]) for row in labels("other")] == [(row["id"], row["sense"]) for row in labels()]


@pytest.mark.parametrize("senses", [1, 3])
def test_the_number_may_be_given(induce, labels, senses):
    assert len(induce("--senses", senses, "--json").rows()[0]["senses"]) == 2 * senses


def test_an_edited_inventory_is_grown_from_and_never_overwritten(cli, induce, corpus, write, labels, tmp_path):
    assert induce("--senses", 3).status == 0
    rows = [row for row in inventory(tmp_path / "run") if row["lemma"] == "apple"]
    with (tmp_path / "run/inventory.csv").open("w", newline="") as file:
        (writer := csv.DictWriter(file, rows[0])).writeheader()
        writer.writerows(row | {"sense": "food" if row["nearest_wordnet"] != "new" else "firm"} for row in rows)
    assert cli("grow", corpus, "--inventory", tmp_path / "run/inventory.csv", "--out", tmp_path / "grown").status == 0
    assert by_topic(labels("grown"), "apple") == {"code": {"firm"}, "fruit": {"food"}}
    assert "inventory.new.csv" in induce("--senses", "auto").err
    assert {row["sense"] for row in inventory(tmp_path / "run")} == {"firm", "food"}


def test_the_run_serves_tag_evaluate_stream_and_forget(cli, induce, corpus, write, labels, background, until, tmp_path):
    run, fruit = tmp_path / "run", induce("--json").rows()[0]["senses"][1]["sense"]
    assert cli("tag", "--run", run, "--text", "A ripe apple fell in the orchard.", "--json").rows()[0]["sense"] == fruit
    gold = [
        {"text": each["text"].replace("apple", "[[apple]]"), "sense": topic}
        for topic in ("code", "fruit")
        for each in sentences("apple", topic, 10)
    ]
    scores = cli("evaluate", write("gold.jsonl", gold), "--run", run, "--json").rows()[0]["clustering"]
    assert scores["system"] == dict.fromkeys(scores["system"], 1) | {"clusters": 2}
    assert (scores["one_cluster"]["v_measure"], scores["random"]["adjusted_rand_index"] < 0.3) == (0, True)
    assert "one cluster" in cli("evaluate", tmp_path / "gold.jsonl", "--run", run).out

    new = write("in/new.txt", "A sweet apple from the harvest.")
    job = background("stream", "--watch", new.parent, "--run", run, "--workers", 1, "--poll", 0.1, "--learn-after", 0)
    until(lambda: job.alive() and list(run.glob("tagged/*")) and not list(run.glob("stream/waiting/*")))
    assert job.stop().err == ""
    assert [row["sense"] for row in labels() if row["source"] == str(new)] == [fruit]
    assert len(labels()) == 202
    assert "needs all its text" in cli("grow", "--out", run, "--max-prepared", 0).refusal()
    assert cli("forget", run, corpus / "a.jsonl", new).status == 0
    assert {row["source"] for row in labels()} == {str(corpus / "b.jsonl")}
    assert fruit in {row["sense"] for row in inventory(run)}
    kept = {row["text"] for row in labels()}
    assert all(example in kept for row in inventory(run) for example in row["examples"].split("|"))
    assert cli("status", run).status == 0


def test_each_marked_instance_gets_one_row(cli, write, labels, tmp_path):
    records = [*sentences("apple", "code"), *sentences("apples", "fruit")]
    marked = [
        each | {"text": each["text"].replace("apples", "[[apples]]").replace("apple ", "[[apple]] ") + " An apple."}
        for each in records
    ]
    result = cli("induce", "--examples", write("marked.jsonl", marked), "--out", tmp_path / "run")
    assert result.status == 0, result.err
    assert sorted(row["doc_id"] for row in labels()) == sorted(each["id"] for each in records)
    assert [len(senses) for senses in by_topic(labels(), "apple").values()] == [1, 1]
    assert len({row["sense"] for row in labels()}) == 2


def test_french_needs_no_wordnet(cli, write, labels, tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEGROW_CACHE", str(tmp_path / "empty"))
    glue = "Le {} de la {} et {} pour {} dans le {} des {} sur {}."
    records = [*sentences("l'avocat", "justice", 80, glue), *sentences("Avocats", "chasse", 80, glue)]
    result = cli(
        "induce", write("a.jsonl", records), "--words", "avocat|avocats", "--out", tmp_path / "run", "--offline"
    )
    assert result.status == 0, result.err
    (one,), (other,) = by_topic(labels(), "avocat").values()
    assert (one != other, len(labels()), "WordNet" in result.out) == (True, 160, False)
    assert not (tmp_path / "empty").exists()
    assert (
        cli("tag", "--run", tmp_path / "run", "--text", "L’avocat du procès.", "--json").rows()[0]["lemma"] == "avocat"
    )


def test_an_abbreviation_is_matched_as_written_and_text_is_no_formula(cli, write, labels, tmp_path):
    text = write("a.jsonl", [{"text": "=cmd() MS is a disease."}, {"text": "It took 5 ms."}])
    result = cli("induce", text, "--words", "MS,absent", "--out", tmp_path / "run")
    assert 'the word "absent" never occurs' in result.err
    assert len(labels()) == 1
    assert inventory(tmp_path / "run")[0]["examples"].startswith("'=cmd")


def test_mistakes(cli, corpus, demo_run, write, tmp_path):
    out = "--out", tmp_path / "run"
    assert "--words" in cli("induce", corpus, *out).refusal()
    assert "from 1 to" in cli("induce", corpus, "--words", "apple", "--senses", 0, *out).refusal()
    assert "holds no word" in cli("induce", corpus, "--words", "?", *out).refusal()
    assert "none of the words" in cli("induce", corpus, "--words", "absent", *out).refusal()
    twice = write("twice.jsonl", [{"id": "a", "text": "An [[apple]]."}] * 2)
    assert "row 2" in cli("induce", "--examples", twice, *out).refusal()
    assert not (tmp_path / "run").exists()
    shutil.copy(demo_run / "manifest.json", write("run/manifest.json", ""))
    assert "is a run of grow" in cli("induce", corpus, "--words", "apple", *out).refusal()
    assert json.loads((tmp_path / "run/manifest.json").read_text())["kept"]


def test_quiet_prints_nothing_and_writes_the_labels(cli, corpus, labels, tmp_path):
    result = cli("induce", corpus, "--words", "apple", "--out", tmp_path / "run", "--quiet")
    assert (result.status, result.out, result.err) == (0, "", "")
    assert len(labels()) == 141

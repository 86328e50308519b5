import csv
import re
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest

PROSE = """The farmer painted the fence. A child is eating an apple. The water was cold.
The council approved the new bridge over the river on Monday. Prices rose.
On Monday the new bridge over the river was approved by the council. The farmer painted the fence.
Heavy snow closed three mountain roads in the north. Three mountain roads in the north stayed closed after heavy snow.
The physician examined the patient in the hospital.
"""


@pytest.fixture
def grow(cli, write, examples, tmp_path):
    """From four seeds. `grow.truth` has the label of each text."""
    rows = examples("classify")
    seeds = [row for label in ("good", "bad") for row in [each for each in rows if each["label"] == label][:2]]
    corpus = [{"id": at, "text": row["text"], "shop": f"s{at}"} for at, row in enumerate(rows + rows[:50])]
    arguments = write("corpus.jsonl", corpus), "--seeds", write("seeds.jsonl", seeds)

    def grow(*options, out="run"):
        return cli("sentences", "grow", "--no-encoder", *arguments, "--out", tmp_path / out, "--json", *options)

    grow.truth = {row["text"]: row["label"] for row in rows}
    return grow


def test_rounds_add_at_most_k_right_rows_of_each_label(grow, labels, sentences, split, tmp_path):
    (summary,) = grow("--top-k", 15, "--rounds", 3, "--keep", "shop").rows()
    rows = labels()
    grown = [row for row in rows if row["origin"] == "classifier"]
    assert summary["origins"] == {"seed": 4, "classifier": len(grown)}
    per_round = Counter((row["round"], row["label"]) for row in grown)
    assert len(per_round) == 6
    assert max(per_round.values()) == 15
    assert len({row["text"] for row in rows}) == len({row["id"] for row in rows}) == len(rows)
    assert all(row["label"] == grow.truth[row["text"]] for row in rows)
    assert all(row["shop"] == f"s{row['doc_id']}" and row["confidence"] >= 0.6 for row in grown)
    assert sentences("evaluate", tmp_path / "run", split("classify").gold)["accuracy"] >= 0.9
    trained = sentences("train", tmp_path / "run" / "labels", "--task", "classify", "--out", tmp_path / "model")
    assert trained["rows"] == len(rows)


def test_the_labels_do_not_depend_on_the_workers(cli, examples, write, labels, tmp_path):
    seeds = write("seeds.jsonl", examples("paraphrase")[:30])
    for workers in (1, 2):
        options = "--seeds", seeds, "--rounds", 1, "--min-confidence", 0, "--workers", workers
        result = cli(
            "sentences", "grow", "--no-encoder", write("news.txt", PROSE), *options, "--out", tmp_path / f"by-{workers}"
        )
        assert result.status == 0, result.err
    assert labels("by-1") == labels("by-2")
    assert {"seed", "classifier", "rule:passive"} <= {row["origin"] for row in labels("by-1")}


def test_rules_outvote_the_classifier(grow, labels, write):
    rules = write(
        "mine.toml", '[[rule]]\nname = "no_hotels"\nlabel = "bad"\npatterns = ["hotels ... superb"]\nweight = 50'
    )
    grow("--rules", rules, "--rounds", 1, "--min-confidence", 0).rows()
    ruled = {row["text"] for row in labels() if (row["origin"], row["label"]) == ("rule:no_hotels", "bad")}
    seeds = {row["text"] for row in labels() if row["origin"] == "seed"}
    assert ruled == {text for text in grow.truth if "hotel" in text and "superb" in text} - seeds


def test_the_rules_in_the_manual_work(cli, write, labels, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "classes.md").read_text()
    rules = write("mine.toml", re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    seeds = write("seeds.csv", "text,label\nMy bill is wrong,billing\nThe courier is late,delivery\n")
    corpus = write("new.txt", "Send me the tracking numbers. It has not yet arrived. We had a walk.")
    result = cli(
        "sentences", "grow", "--no-encoder", corpus, "--seeds", seeds, "--rules", rules, "--out", tmp_path / "run"
    )
    assert result.status == 0, result.err
    ruled = {(row["text"], row["doc_start"]) for row in labels() if row["origin"] == "rule:parcels"}
    assert ruled == {("Send me the tracking numbers.", 0), ("It has not yet arrived.", 30)}


def test_a_persons_review_is_used_and_never_lost(grow, labels, tmp_path):
    options, sheet = ("--rounds", 1, "--min-confidence", 1), tmp_path / "run" / "review.csv"
    assert grow(*options).rows()[0]["origins"] == {"seed": 4}
    header, first, *rest = csv.reader(sheet.read_text(encoding="utf-8-sig").splitlines())
    assert header == ["label", "suggested", "confidence", "text", "sensegrow_row"]
    assert float(first[2]) <= min(float(row[2]) for row in rest)

    def answer(label):
        with sheet.open("w", newline="") as file:
            csv.writer(file, delimiter=";").writerows([header, [label, *first[1:]], *rest])

    answer("god")
    assert 'review.csv, row 2: the model has no label "god"' in grow(*options).refusal()
    answer("good")
    for _ in range(2):
        grow(*options).rows()
        assert [(row["text"], row["label"]) for row in labels() if row["origin"] == "review"] == [(first[3], "good")]
        assert sheet.read_text().count(first[3]) == 1


@pytest.mark.parametrize("task", ["paraphrase", "entailment"])
def test_pairs_are_mined_and_made(sentences, examples, write, labels, tmp_path, task):
    seeds, corpus = write("seeds.jsonl", examples(task)[:60]), write("news.txt", PROSE)
    sentences("grow", corpus, "--seeds", seeds, "--rounds", 1, "--min-confidence", 0.9, "--out", tmp_path / "run")
    rows = labels()
    made = {(row["origin"], row["text_b"]): row["label"] for row in rows}
    agree, disagree = ("paraphrase", "different") if task == "paraphrase" else ("entailment", "contradiction")
    assert made["rule:passive", "The fence was painted by the farmer."] == agree
    assert made["rule:negation", "A child is not eating an apple."] == disagree
    waiting = list(csv.DictReader((tmp_path / "run" / "review.csv").read_text(encoding="utf-8-sig").splitlines()))
    mined = [row for row in rows if row["origin"] == "classifier"] + waiting
    assert sorted((row["text_a"][:11], row["text_b"][:9]) for row in mined) == [
        ("Heavy snow ", "Three mou"),
        ("The council", "On Monday"),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--task similarity", "grow gives labels"),
        ("--model cnn", "train a network on the labels afterwards"),
        ("--keep label", 'a column "label" of their own'),
        ("--pair-rules passive", "is for pairs"),
        ("--topk 3", "did you mean --top-k"),
        ("--text-field body", "--text-field"),
    ],
)
def test_bad_options_are_refused(grow, tmp_path, options, message):
    assert message in grow(*options.split()).refusal()
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('[[rule]]\nlabel = "fine"\ncues = ["x"]', 'rule 1: the seeds have no label "fine"'),
        ('[[rule]]\nlabel = "bad"', "could never fire"),
        ('[[rule]]\nlabel = "bad"\ncue = ["x"]', "unknown field `cue`"),
        ('[[rule]]\nlabel = "bad"\npatterns = ["* x"]', "start it with a word"),
        ("label = ", "[[rule]]"),
    ],
)
def test_bad_rules_are_refused(grow, write, rules, message):
    assert message in grow("--rules", write("mine.toml", rules)).refusal()


def test_a_corpus_of_only_the_seeds_adds_nothing(sentences, examples, write, tmp_path):
    seeds = write("seeds.jsonl", examples("classify")[:20])
    copy = write("copy.jsonl", examples("classify")[:20])
    assert sentences("grow", copy, "--seeds", seeds, "--out", tmp_path / "run")["origins"] == {"seed": 20}


def test_a_formula_in_the_review_sheet_is_guarded_and_read_back_as_it_was(sentences, examples, write, tmp_path):
    seeds, corpus = write("seeds.jsonl", examples("classify")[:20]), write("a.jsonl", [{"text": "=SUM of it"}])
    grow = "grow", corpus, "--seeds", seeds, "--min-confidence", 1, "--out", tmp_path / "run"
    sentences(*grow)
    header, row = (sheet := tmp_path / "run/review.csv").read_text().splitlines()
    assert ",'=SUM of it," in row
    sheet.write_text(f"{header}\ngood{row}\n")
    sentences(*grow)
    assert "=SUM of it" in pq.read_table(tmp_path / "run/labels")["text"].to_pylist()

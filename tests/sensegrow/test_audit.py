"""`audit`, through the command and from Python. All texts here are model-written."""

import json
import os
import shutil
import signal
from collections import Counter

import pyarrow.parquet as pq
import pytest

import sensegrow
from benchmarks.mock_llm import MockLlm
from sensegrow.bootstrap.run.quotations import read_answers

# It takes every crane for a bird, and logs its questions.
TEACHER = """
from sensegrow import teacher

@teacher
def ask(questions):
    for question in questions:
        with open(__file__ + ".log", "a") as log:
            print(question.doc_id, question.doc_start, file=log)
        yield "crane_bird" if question.lemma == "crane" else next(iter(question.senses))
"""


@pytest.fixture
def run(demo_run, tmp_path):
    return shutil.copytree(demo_run, tmp_path / "run", copy_function=os.link)


@pytest.fixture
def teacher(write):
    return write("first.py", TEACHER)


@pytest.fixture
def asked(tmp_path):
    return lambda: (tmp_path / "first.py.log").read_text().splitlines()


@pytest.fixture
def tagged(cli, demo_data, run, tmp_path):
    def tag(*options):
        assert cli("tag", demo_data / "corpus.jsonl", "--run", run, "--out", tmp_path / "tags", *options).status == 0
        return pq.read_table(tmp_path / "tags/labels").to_pylist()

    return tag


def by_sense(result, group=None):
    return {sense["sense"]: sense for sense in result["senses"] if sense["group"] == group}


def test_with_every_row_answered_the_figures_are_exact(cli, run, teacher, tagged):
    rows = tagged()
    (result,) = cli("audit", run, "--teacher", teacher, "--json").rows()
    assert (result["answers"], result["rows"], result["min_confidence"]) == (len(rows), len(rows), None)
    cranes = Counter(row["sense"] for row in rows if row["lemma"] == "crane")
    bird, machine = (by_sense(result)[name] for name in ("crane_bird", "crane_machine"))
    assert bird["lemma"] == "crane"
    assert bird["count"] == dict.fromkeys(("low", "estimate", "high"), cranes.total())
    assert bird["precision"] == dict.fromkeys(("low", "estimate", "high"), 1)
    assert list(bird["recall"].values()) == pytest.approx([cranes["crane_bird"] / cranes.total()] * 3, abs=1e-4)
    assert (machine["labelled"], machine["precision"]["high"]) == (cranes["crane_machine"], 0)
    assert (machine["count"]["high"], machine["recall"]["estimate"]) == (0, None)


def test_no_question_is_asked_twice_and_a_larger_audit_extends_a_smaller(cli, run, teacher, asked):
    first = cli("audit", run, "--teacher", teacher, "--answers", 20, "--json").rows()[0]
    again = cli("audit", run, "--teacher", teacher, "--answers", 20, "--json").rows()[0]
    assert (len(asked()), first["senses"]) == (20, again["senses"])
    shown = cli("audit", run, "--teacher", teacher, "--answers", 30, "--precision", 0.99, "--by", "source")
    assert len(asked()) == len(set(asked())) == 30
    assert "agreement with first.py" in shown.out
    assert "No confidence is certified" in shown.out
    assert "takes 299 answers" in shown.err
    assert cli("audit", run, "--teacher", teacher, "--answers", 20, "--random-seed", 1).status == 0
    assert asked()[30:] != asked()[:20]
    assert cli("status", run).out.count("by the answers of first.py, of what tag gives") == 2


def test_a_certified_threshold_is_one_that_tag_meets(cli, run, tagged):
    rows = [row for row in tagged() if row["sense"]]
    cut = sorted(row["confidence"] for row in rows)[len(rows) // 4]
    truth = {(row["doc_id"], row["doc_start"]): row["sense"] if row["confidence"] > cut else "other" for row in rows}

    def ask(questions):
        return [truth.get((question.doc_id, question.doc_start), "other") for question in questions]

    result = sensegrow.audit(run, teacher=ask, precision=0.9)
    kept = [row for row in tagged("--min-confidence", result.min_confidence) if row["sense"]]
    assert result.kept == pytest.approx(len(kept) / result.rows, abs=1e-4)
    assert 0.5 < result.kept < 0.9
    assert sum(row["sense"] == truth[row["doc_id"], row["doc_start"]] for row in kept) >= 0.9 * len(kept)


def test_a_teacher_that_does_not_know_certifies_nothing(run, tagged):
    truth = {(row["doc_id"], row["doc_start"]): row["sense"] for row in tagged()}

    def knowing(questions):
        return [truth[question.doc_id, question.doc_start] for question in questions]

    def unsure(questions):
        return [sense if number % 2 else None for number, sense in enumerate(knowing(questions))]

    assert sensegrow.audit(run, teacher=knowing, precision=0.9).min_confidence is not None
    result = sensegrow.audit(run, teacher=unsure, precision=0.9)
    assert (result.min_confidence, result.precision.estimate) == (None, 1)
    assert result.not_known > 40


def test_the_labels_are_another_population_and_seeds_are_not_asked_about(cli, grow_demo, write, teacher, labels, asked):
    seed = {"text": "The crane stood still.", "start": 4, "end": 9, "sense": "crane_machine"}
    assert grow_demo("--seeds", write("seeds.jsonl", [seed]), "--rounds", 1, "--top-k", 3).status == 0
    run = teacher.parent / "run"
    cranes = [row for row in labels() if row["lemma"] == "crane"]
    (result,) = cli("audit", run, "--teacher", teacher, "--labels", "--words", "crane", "--json").rows()
    assert (result["rows"], len(asked())) == (len(cranes), len(cranes) - 1)
    assert {name: sense["count"]["estimate"] for name, sense in by_sense(result).items()} == {
        "crane_bird": len(cranes) - 1,
        "crane_machine": 1,
    }
    shown = cli("audit", run, "--teacher", teacher, "--labels", "--words", "crane", "--precision", 0.2).out
    assert f"sensegrow export {run} --format csv" in shown


@pytest.mark.parametrize("keep", [(), ("--keep", "year")])
def test_counts_by_a_field_whether_or_not_it_was_kept(cli, grow_demo, write, demo_records, teacher, keep, text_in):
    years = 999, 2001, "nineteen-oh-five"
    records = [record | {"year": years[number % 3]} for number, record in enumerate(demo_records)]
    parts = (
        write("a.jsonl", [record for record in records if record["year"] != years[2]]),
        write("b.jsonl", records[2::3]),
    )
    assert grow_demo(*keep, "--rounds", 1, corpus=parts).status == 0
    run = teacher.parent / "run"
    (result,) = cli("audit", run, "--teacher", teacher, "--by", "Year", "--words", "crane", "--json").rows()
    birds = [sense for sense in result["senses"] if sense["sense"] == "crane_bird"]
    true = [sum(record["text"].lower().count("crane") for record in records[first::3]) for first in range(3)]
    assert [(sense["group"], sense["count"]["estimate"]) for sense in birds] == [
        (None, sum(true)),
        *zip(map(str, years), true, strict=True),
    ]
    assert "True counts of crane" in cli("audit", run, "--teacher", teacher, "--by", "year", "--answers", 9).out
    assert (
        "no record in 2 corpus files has that field" in cli("audit", run, "--teacher", teacher, "--by", "x").refusal()
    )

    assert cli("forget", run, parts[1]).status == 0
    assert [path for path, content in text_in(run).items() if years[2] in content] == []
    assert {answer.item.source for answer in read_answers(str(run))} == {str(parts[0])}
    assert "of the earlier model" in cli("status", run).out
    parts[0].unlink()
    moved = cli("audit", run, "--teacher", teacher, "--by", "year")
    assert moved.status == 0 if keep else "a.jsonl is gone" in moved.refusal()


def test_the_answers_teach_only_the_next_model(cli, run, teacher, tagged):
    before = tagged()

    def ask(questions):
        truth = {(row["doc_id"], row["doc_start"]): row["sense"] for row in before}
        return [truth[question.doc_id, question.doc_start] for question in questions]

    sensegrow.audit(run, teacher=ask, answers=40)
    assert tagged() == before
    assert [cli("grow", "--out", run, "--json").rows()[0]["changed"] for _ in range(2)] == [True, False]
    answered = {answer.item.id for answer in read_answers(str(run))}
    assert {row["origin"] for row in tagged() if row["id"] in answered and row["sense"]} == {"rule:teacher"}
    assert "of the earlier model of round" in cli("status", run).out


def test_classes(cli, write, tmp_path):
    texts = {"sport": "The team won the football match", "food": "The chef cooked a tasty soup"}
    records = [{"text": f"{text} on day {day}.", "day": day % 2} for text in texts.values() for day in range(20)]
    classes = write("classes.csv", "label,description\nsport,football teams and matches\nfood,cooking and meals\n")
    run = tmp_path / "run"
    assert (
        cli("sentences", "grow", "--no-encoder", write("a.jsonl", records), "--classes", classes, "--out", run).status
        == 0
    )

    def ask(questions):
        return ["sport" if "team" in each.text else "other" if "day 1" in each.text else "food" for each in questions]

    result = sensegrow.audit(run, teacher=ask, by="day")
    whole = {sense.sense: sense for sense in result.senses if sense.group is None}
    assert {(sense.lemma, name, sense.count.estimate) for name, sense in whole.items()} == {
        (None, "food", 9),
        (None, "sport", 20),
    }
    assert (whole["food"].precision.estimate, whole["food"].recall.estimate) == (0.45, 1)
    assert {sense.group: sense.count.estimate for sense in result.senses if sense.sense == "food"} == {
        None: 9,
        "0": 5,
        "1": 4,
    }
    assert "labels whole texts" in cli("audit", run, "--words", "team").refusal()
    assert [cli("grow", "--out", run, "--json").rows()[0]["changed"] for _ in range(2)] == [True, False]
    assert "rule:teacher" in set(pq.read_table(run / "labels")["origin"].to_pylist())


def test_an_llm_is_killed_and_asked_only_what_is_left(cli, run, background, until):
    with MockLlm(delay=0.2) as server:
        command = "audit", run, "--llm", "m", "--llm-url", server.url, "--answers", 40
        job = background(*command, "--llm-concurrency", 2)
        until(lambda: job.alive() and len(list(run.glob("answers/*.json"))) >= 4)
        assert job.stop(signal.SIGKILL).out.startswith(f"LLM: text is sent to {server.url}")
    stored = len(read_answers(str(run)))
    with MockLlm(faults=0.05, retry_after=0) as server:
        result = cli(*command[:5], server.url, *command[6:], "--json")
        assert len(server.answered) == 40 - stored
    assert (result.rows()[0]["answers"], result.rows()[0]["answered_by"]) == (40, "m (LLM)")
    assert f"at most {40 - stored} calls" in result.err


def test_a_person_answers_in_the_page_and_the_result_is_printed(cli, background, run, served):
    job = background("audit", run, "--answers", 5)
    server = served(job)
    with pytest.raises(sensegrow.InputError, match="nobody has answered"):
        sensegrow.audit(run, answers=5)
    for _ in range(5):
        server.decide()
    assert server.get("/state")["item"] is None
    assert "5 of 5 random rows are right" in job.stop().out
    (result,) = cli("audit", run, "--answers", 5, "--json").rows()  # nothing is left to ask, so no page is served
    assert (result["answers"], result["answered_by"]) == (5, None)
    assert sensegrow.audit(run, answers=50).answers == 5
    assert {json.loads(path.read_text())["drawn"] for path in run.glob("review/*")} == {"audit"}


def test_review_audit_is_the_page_of_audit_labels(background, run, serve, served):
    first, _ = serve(run, "--audit").decide()
    view = served(background("audit", run, "--labels", "--answers", 10)).get("/state")
    assert (view["audit"]["judged"], view["left"]) == (1, 9)
    assert view["item"] != first


def test_an_audit_stops_storing_when_text_is_forgotten(cli, run, demo_data):
    def ask(questions):
        yield next(iter(questions[0].senses))
        assert cli("forget", run, demo_data / "corpus.jsonl").status == 0
        yield from (next(iter(question.senses)) for question in questions[1:])

    with pytest.raises(sensegrow.InputError, match="forgotten text during the audit"):
        sensegrow.audit(run, teacher=ask)
    assert read_answers(str(run)) == []


def test_a_failing_teacher_is_named_and_asked_again(run):
    errors = [OSError("no route")]

    def ask(questions):
        if errors:
            raise errors[0]
        return [next(iter(question.senses)) for question in questions]

    with pytest.raises(sensegrow.InputError, match="answered none"):
        sensegrow.audit(run, teacher=ask, answers=10)
    errors.clear()
    assert sensegrow.audit(run, teacher=ask, answers=10).not_known == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--answers", 0), "from 1 to 10,000"),
        (("--answers", 10_001), "from 1 to 10,000"),
        (("--precision", 95), "such as 0.95"),
        (("--precision", "nan"), "such as 0.95"),
        (("--by", " "), "names no field"),
        (("--words", "crame"), "near spellings: crane"),
        (("--llm", "m"), "give one"),
        (("--llm-url", "http://127.0.0.1:1"), "go with --llm"),
    ],
)
def test_mistakes(cli, run, teacher, options, cause):
    assert cause in cli("audit", run, "--teacher", teacher, *options).refusal()
    assert not (run / "answers").exists()

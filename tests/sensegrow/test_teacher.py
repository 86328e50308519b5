"""A user's own teacher."""

import enum
import io
import json
import re
import signal
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sensegrow
from sensegrow import Question, teacher
from sensegrow.bootstrap.run.quotations import read_answers

# It notes what it is asked, and then does as the test says.
TEACHER = """
import os, signal
from sensegrow import teacher

@teacher
def ask(questions):
    with open({log!r}, "a+") as log:
        log.seek(0)
        before = len(log.readlines())
        {before_noting}
        log.writelines(f"{{each.doc_id}} {{each.doc_start}}\\n" for each in questions)
    return {answers}
"""
FIRST = "[next(iter(each.senses)) for each in questions]"


@pytest.fixture
def file(write, tmp_path):
    def file(answers=FIRST, before_noting="pass"):
        log = str(tmp_path / "asked.log")
        return write("llm.py", TEACHER.format(log=log, answers=answers, before_noting=before_noting))

    return file


@pytest.fixture
def asked(tmp_path):
    return lambda: (tmp_path / "asked.log").read_text().splitlines()


def test_answers_teach_what_the_definitions_cannot_and_reach_unasked_text(write, tmp_path, demo_run, demo_data):
    """The senses' names and definitions say nothing, so all that the run knows comes from ten answers."""
    rows = sensegrow.load(demo_run).labels().to_pylist()
    truth = {
        (row["doc_id"], row["doc_start"]): "first" if row["sense"] == "crane_bird" else "second"
        for row in rows
        if row["lemma"] == "crane"
    }
    inventory = write("senses.csv", "lemma,pos,sense,definition\ncrane,n,first,one kind\ncrane,n,second,one sort\n")
    batches = []

    def ask(questions):
        batches.append(questions)
        return [truth.get((each.doc_id, each.doc_start)) for each in questions]

    options = {"inventory": inventory, "teacher": ask, "teacher_budget": 10, "rounds": 2}
    run = sensegrow.grow(demo_data / "corpus.jsonl", tmp_path / "run", **options)
    assert [len(each) for each in batches] == [5, 5]
    question = batches[0][0]
    assert (question.lemma, question.pos, question.text[question.start : question.start + 5].lower()) == (
        "crane",
        "n",
        "crane",
    )
    assert question.senses == {"first": "one kind", "second": "one sort"}
    bird, machine = run.tag(
        ["Cranes nest in the marsh, near other birds.", "The crane lifted steel beams at the site."]
    )
    assert (bird[0].sense, machine[0].sense) == ("first", "second")
    assert "rule:teacher" in run.labels()["origin"].to_pylist()


def test_a_kill_or_a_rerun_never_pays_twice(background, cli, file, asked, demo_data, tmp_path):
    killer = file(before_noting='before == 10 and os.environ.get("DIE") and os.kill(os.getpid(), signal.SIGKILL)')
    grow = "grow", demo_data / "corpus.jsonl", "--inventory", demo_data / "inventory.csv", "--out", tmp_path / "run"
    grow = *grow, "--rounds", 1, "--teacher", killer
    job = background(*grow, "--teacher-budget", 40, prelude="import os; os.environ['DIE'] = '1'")
    assert job.process.wait() == -signal.SIGKILL, job.err
    job.process.stdout.close()
    assert len(asked()) == 10
    assert cli(*grow, "--teacher-budget", 25, "--json").rows()[0]["teacher"]["asked"] == 25
    assert cli(*grow, "--json").rows()[0]["changed"] is False
    assert len(asked()) == len(set(asked())) == 25
    assert cli(*grow, "--teacher-budget", 5).status == 0
    assert len(asked()) == len(set(asked())) == 30


def test_failures_are_counted_and_named_and_the_run_goes_on(grow_demo, file, labels, asked):
    options = "--teacher-budget", 60, "--rounds", 1, "--json"
    result = grow_demo("--teacher", file("1 / 0"), *options)
    taught = result.rows()[0]["teacher"]
    assert (taught["asked"], taught["failed"]) == (30, 30)  # it is not asked for ever
    assert "failed on 30 of 30 questions: 30 with line 12: ZeroDivisionError" in result.err
    assert len(labels()) > 50

    taught = grow_demo("--teacher", file("['nonsense', *[None] * 9]"), *options).rows()[0]["teacher"]
    assert (taught["failed"], taught["unknown"]) == (6, 54)
    assert taught["causes"] == {"an unknown sense": 6}
    assert set(asked()[:10]) <= set(asked()[30:])  # what failed is asked again, once the file is mended


def test_a_server_that_was_down_is_asked_again_and_its_message_is_not_kept(grow_demo, file, monkeypatch, tmp_path):
    options = "--teacher", file(f"[int(os.environ['KEY'])] and {FIRST}"), "--teacher-budget", 5, "--rounds", 1, "--json"
    monkeypatch.setenv("KEY", "sk-secret")
    assert "sk-secret" in grow_demo(*options).err
    assert not [path for path in (tmp_path / "run").rglob("*.json") if b"sk-secret" in path.read_bytes()]
    monkeypatch.setenv("KEY", "1")
    taught = grow_demo(*options).rows()[0]["teacher"]
    assert (taught["asked"], taught["failed"]) == (5, 0)


def test_answers_are_not_paid_for_again_when_a_development_set_keeps_an_earlier_round(
    grow_demo, file, asked, write, demo_run
):
    rows = [row for row in sensegrow.load(demo_run).labels().to_pylist() if row["confidence"] > 0.99][::5]
    fields = "text", "start", "end", "lemma", "pos", "sense"
    dev = write("dev.jsonl", "".join(json.dumps({name: row[name] for name in fields}) + "\n" for row in rows))
    options = "--teacher", file(), "--dev", dev, "--rounds", 1
    assert [grow_demo(*options, "--teacher-budget", budget).status for budget in (10, 11)] == [0, 0]
    assert len(asked()) == len(set(asked())) == 21


def test_a_later_command_keeps_the_budget_and_does_not_read_the_teacher(grow_demo, file, write, manifest, demo_data):
    folder = write("texts/a.jsonl", (demo_data / "corpus.jsonl").read_text()).parent
    ask = write("texts/llm.py", file().read_text())
    assert grow_demo("--teacher", ask, "--teacher-budget", 2, "--rounds", 1, corpus=[folder]).status == 0
    assert grow_demo("--teacher-budget", 0, corpus=[folder]).status == 0
    assert (len(manifest()["inputs"]), manifest()["settings"]["teacher_budget"]) == (1, 0)


def test_a_teacher_that_guesses_is_named_and_does_little_harm(grow_demo, file, labels, demo_run):
    guess = "[list(each.senses)[at % len(each.senses)] for at, each in enumerate(questions)]"
    result = grow_demo("--teacher", file(guess), "--teacher-budget", 100, "--rounds", 2)
    assert "the teacher's answers fit neither each other nor the model" in result.err
    untaught = {row["id"]: row["sense"] for row in sensegrow.load(demo_run).labels().to_pylist()}
    same = [row["sense"] == untaught[row["id"]] for row in labels() if row["id"] in untaught]
    assert sum(same) > 0.9 * len(same) > 50


def test_the_teacher_needs_consent_and_its_sentences_can_be_taken_away(cli, grow_demo, file, asked, write, tmp_path):
    run, secret = tmp_path / "run", write("secret.txt", "Zanzibar's crane was there. A bank of Zanzibar was too.")
    assert grow_demo("--teacher", file(), "--teacher-budget", 4, "--rounds", 1).status == 0
    assert "is not asked" in grow_demo(corpus=[write("new.txt", "A crane was seen.")]).err
    assert len(asked()) == 4
    assert grow_demo("--trust-rules", corpus=[secret]).status == 0

    def holding(folder):
        return {path.parent.name for path in folder.rglob("*.*") if b"Zanzibar's crane" in path.read_bytes()}

    assert "answers" in holding(run)
    assert cli("export", run, "--format", "model", "--out", tmp_path / "model").status == 0
    assert holding(tmp_path / "model") == set()
    assert cli("forget", run, secret).status == 0
    assert holding(run) == set()


def test_mistakes_are_refused_before_any_work(grow_demo, file, write, tmp_path):
    assert "goes with --encoder" in grow_demo("--teacher", "gpt-4").refusal()
    assert "has no teachers" in grow_demo("--teacher", write("a.py", "def ask(questions): ...")).refusal()
    assert "line 1: ModuleNotFoundError" in grow_demo("--teacher", write("b.py", "import no_such_client")).refusal()
    assert "goes with --teacher or --encoder" in grow_demo("--teacher-budget", 5).refusal()
    assert "--teacher-budget" in grow_demo("--teacher-budget", -1).refusal()
    assert "--rounds 1 or more" in grow_demo("--teacher", file(), "--rounds", 0).refusal()
    assert not (tmp_path / "run" / "manifest.json").exists()


def replies_of(function, questions):
    return [reply for _, reply in teacher(function).ask_each(questions)]


ANYTHING = st.none() | st.integers() | st.text(max_size=3) | st.sampled_from(["big cat", "BIG_CAT ", "car"])


@given(ANYTHING | st.lists(ANYTHING | st.lists(ANYTHING), min_size=1, max_size=3))
def test_whatever_is_returned_each_question_gets_a_sense_a_failure_or_nothing(returned):
    question = Question("a jaguar", 2, 8, "jaguar", "n", None, 2, {"big cat": "an animal", "car": "a vehicle"})
    replies = replies_of(lambda _: returned, [question] * 2)
    assert len(replies) == 2
    for reply, said in zip(
        replies, returned if isinstance(returned, list) and len(returned) == 2 else "??", strict=True
    ):
        wanted = {"big cat": "big cat", "BIG_CAT ": "big cat", "car": "car"}.get(str(said))
        assert (reply.sense, bool(reply.failure)) == (wanted, said is not None and wanted is None)


def test_a_member_of_an_enum_is_its_value_and_a_set_has_no_order():
    question = Question("a jaguar", 2, 8, "jaguar", "n", None, 2, {"cat": "an animal", "car": "a vehicle"})
    kinds = enum.Enum("Kind", {"CAT": "cat"}, type=str)
    assert repr(replies_of(lambda _: [kinds.CAT], [question])[0].sense) == "'cat'"
    assert replies_of(lambda _: {"cat", "car"}, [question] * 2)[0].failure == "TypeError"


def test_a_generator_loses_none_of_the_answers_that_it_gave(demo_data, tmp_path):
    run = tmp_path / "run"
    stored = []

    def ask(questions):
        for question in questions[:3]:
            yield next(iter(question.senses))
            stored.append(len(read_answers(str(run))))
        yield "other"
        raise ConnectionError

    options = {"inventory": demo_data / "inventory.csv", "teacher_budget": 10, "rounds": 1}
    sensegrow.grow(demo_data / "corpus.jsonl", run, teacher=ask, **options)
    assert stored == [1, 2, 3]
    kinds = Counter((bool(answer.sense), answer.none_of_them, answer.failure) for answer in read_answers(str(run)))
    assert kinds == {(True, False, ""): 3, (False, True, ""): 1, (False, False, "ConnectionError"): 6}


def test_the_documented_teacher(grow_demo, write, monkeypatch, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "teachers.md").read_text()
    example = write("ask.py", re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n\n0\n2\n"))
    taught = grow_demo("--teacher", example, "--teacher-budget", 4, "--rounds", 1, "--json").rows()[0]["teacher"]
    assert (taught["asked"], taught["failed"], taught["unknown"], taught["none_of_them"]) == (4, 0, 1, 1)


def test_answers_silence_a_rule_that_is_wrong_also_on_new_text(write, tmp_path, demo_run, demo_data):
    truth = {(row["doc_id"], row["doc_start"]): row["sense"] for row in sensegrow.load(demo_run).labels().to_pylist()}
    rule = write(
        "wrong.toml", '[[rule]]\nname = "wrong"\nword = "crane"\nsense = "crane_bird"\ncues = ["the"]\nweight = 20\n'
    )
    options = {"inventory": demo_data / "inventory.csv", "words": ["crane"], "rules": rule}
    text = "The crane lifted the steel beams at the site."
    assert (
        sensegrow.grow(demo_data / "corpus.jsonl", tmp_path / "untaught", **options).tag(text)[0].sense == "crane_bird"
    )

    def ask(questions):
        return [truth.get((each.doc_id, each.doc_start)) for each in questions]

    run = sensegrow.grow(demo_data / "corpus.jsonl", tmp_path / "run", teacher=ask, teacher_budget=60, **options)
    assert run.tag(text)[0].sense == "crane_machine"

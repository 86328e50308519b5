"""Classes from descriptions and rules. The tickets are model-written, and put together from lists of words."""

import csv
import itertools
import json
import shutil
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow.parquet as pq
import pytest

from sensegrow.bootstrap.review.session import Session
from sensegrow.bootstrap.run.folder import open_run

CLASSES = """label,description
billing,"payments, invoices and refunds of money"
delivery,shipping of a parcel by a courier
login,password and access to an account
"""
SUBJECTS = {
    "billing": ["invoice", "payment", "refund", "bill", "money transfer"],
    "delivery": ["parcel", "shipment", "courier", "package", "shipping label"],
    "login": ["password", "account access", "login", "user account", "password reset"],
}
COMPLAINTS = ["is wrong", "failed again", "needs your help", "is a mess", "gave me trouble", "has a problem"]
TICKETS = {
    f"My {subject} {complaint} {when}.": label
    for label, subjects in SUBJECTS.items()
    for subject, complaint, when in itertools.product(subjects, COMPLAINTS, ["today", "since Monday"])
}
RECORDS = [{"id": at, "text": text, "desk": f"d{at}"} for at, text in enumerate(TICKETS)]


def precision(rows):
    return sum(row["label"] == TICKETS[row["text"]] for row in rows) / len(rows)


@pytest.fixture(scope="module")
def grown(cli, tmp_path_factory):
    """Shared: a folder with `run`, and the files that it was grown from."""
    folder = tmp_path_factory.mktemp("classes")
    (folder / "classes.csv").write_text(CLASSES)
    for name, records in ("a", RECORDS[::2]), ("b", RECORDS[1::2]):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    options = "--classes", folder / "classes.csv", "--keep", "desk", "--rounds", 2, "--out", folder / "run"
    result = cli("sentences", "grow", "--no-encoder", folder / "a.jsonl", *options)
    assert result.status == 0, result.err
    return folder


@pytest.fixture
def run(grown, tmp_path):
    return shutil.copytree(grown / "run", tmp_path / "run")


@pytest.fixture
def grow(cli, grown, tmp_path):
    def grow(*options, classes=grown / "classes.csv", out="run"):
        own = "--classes", classes, "--rounds", 2, "--out", tmp_path / out, "--json"
        encoder = [] if "--encoder" in options else ["--no-encoder"]
        return cli("sentences", "grow", grown / "a.jsonl", *own, *encoder, *options)

    return grow


def test_descriptions_alone_grow_right_rows_and_a_model(cli, run, labels, sentences, write):
    rows = labels()
    assert len(rows) >= 70
    assert precision(rows) >= 0.95
    assert all(row["desk"] == f"d{row['doc_id']}" for row in rows)
    gold = write("gold.jsonl", [{"text": each["text"], "label": TICKETS[each["text"]]} for each in RECORDS[1::2]])
    assert sentences("evaluate", run, gold)["accuracy"] >= 0.9
    (status,) = cli("status", run, "--json").rows()
    assert status["rows"] == len(rows)
    assert cli("tag", "--run", run, "--text", "Where is my parcel?", "--json").rows()[0]["label"] == "delivery"


def test_round_0_has_no_rows_and_answers_by_the_descriptions(grow, labels, sentences, tmp_path):
    grow("--rounds", 0).rows()
    assert labels() == []
    assert sentences("predict", tmp_path / "run", "--text", "I want my money refunded")[0]["label"] == "billing"


def test_a_new_file_is_taken_in_and_forgotten(cli, grown, run, labels):
    before = labels()
    (summary,) = cli("sentences", "grow", "--no-encoder", grown / "b.jsonl", "--out", run, "--json").rows()
    assert summary["rows"] == len(rows := labels()) > len(before)
    assert precision(rows) >= 0.95
    assert cli("grow", "--out", run).status == 0
    assert labels() == rows
    result = cli("forget", run, grown / "b.jsonl")
    assert result.status == 0, result.err
    assert {Path(row["source"]).name for row in labels()} == {"a.jsonl"}


def test_a_run_that_is_cut_off_resumes_to_the_same_rows(grow, grown, labels, monkeypatch):
    def fail(*_):
        raise OSError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr("sensegrow.bootstrap.tasks.classes.round.label_table", fail)
        assert grow("--keep", "desk").status != 0
    resumed = grow("--keep", "desk")
    assert resumed.status == 0, resumed.err
    assert labels() == pq.read_table(grown / "run" / "labels").sort_by("id").to_pylist()


def test_tag_and_stream_label_every_text_alike(cli, background, until, grown, run, labels, write, tmp_path):
    source = write("incoming/b.jsonl", (grown / "b.jsonl").read_text())
    result = cli("tag", source, "--run", run, "--out", tmp_path / "tagged")
    assert "90 texts" in result.out
    assert precision(tagged := labels("tagged")) >= 0.9
    job = background("stream", "--watch", source.parent, "--run", run)
    until(lambda: (cli("status", run, "--json").rows()[0].get("streamed") or {}).get("rows") == 90)
    job.stop()
    streamed = pq.read_table(run / "tagged").sort_by("id").to_pylist()
    assert [(each["id"], each["label"]) for each in streamed] == [(each["id"], each["label"]) for each in tagged]


def test_exports(cli, run, labels, sentences, tmp_path):
    assert cli("export", run, "--format", "csv", "--per-sense", 5, "--out", tmp_path / "rows.csv").status == 0
    rows = list(csv.DictReader((tmp_path / "rows.csv").open(encoding="utf-8-sig")))
    assert sorted(row["label"] for row in rows) == sorted([*SUBJECTS] * 5)
    assert cli("export", run, "--format", "model", "--out", tmp_path / "model").status == 0
    assert sentences("predict", tmp_path / "model", "--text", "I lost my password")[0]["label"] == "login"
    assert "xml" in cli("export", run, "--format", "xml", "--out", tmp_path / "rows.xml").refusal()


def test_a_decision_of_review_becomes_a_row(cli, run, labels):
    session = Session(open_run(str(run)), None)
    item = session.view().item
    session.decide(item.id, other := next(each for each in SUBJECTS if each != item.sense))
    assert cli("sentences", "grow", "--no-encoder", "--out", run).status == 0
    assert [(row["label"], row["origin"]) for row in labels() if row["text"] == item.text] == [(other, "review")]


def test_a_bad_rule_loses_its_weight(cli, grow, labels, write, tmp_path):
    table = "label,regex,name\nbilling,invoices?,good\nlogin,parcel|refund,wrong\ndelivery,today,idle\n"
    grow("--rules", write("rules.csv", table)).rows()
    rules = {each["name"]: each for each in cli("rules", tmp_path / "run", "--json").rows()[0]["rules"]}
    assert rules["good"]["weight"] > 2 > 1 > max(rules["wrong"]["weight"], rules["idle"]["weight"])
    assert rules["good"]["reliability"] > 0.9 > 0.5 > rules["wrong"]["reliability"]
    assert precision(labels()) >= 0.95


def test_python_and_toml_rules_vote_and_one_that_fails_or_hangs_is_reported(cli, grow, labels, write, tmp_path):
    python = """from sensegrow import rule

@rule(weight=40)
def bills(context):
    return "login" if "My bill " in context.text else -1

@rule
def broken(context):
    return 1 / 0
"""
    toml = '[[rule]]\nname = "couriers"\nlabel = "billing"\ncues = ["courier"]\nweight = 40\n'
    files = write("a.py", python), write("b.toml", toml), write("c.csv", "label,regex\nlogin,^(.|..|.)+(?<=[!?])$\n")
    result = grow(*itertools.chain(*(("--rules", each) for each in files)))
    assert result.status == 0, result.err
    assert {(row["label"], row["origin"]) for row in labels() if "My bill " in row["text"]} == {("login", "rule:bills")}
    assert {row["label"] for row in labels() if "courier" in row["text"]} == {"billing"}
    rules = {each["name"]: each for each in cli("rules", tmp_path / "run", "--json").rows()[0]["rules"]}
    assert "ZeroDivisionError" in rules["broken"]["error"]
    assert "takes too long" in rules["c_1"]["error"]


def test_a_teacher_is_asked_within_its_budget(grow, labels, write, tmp_path):
    teacher = f"""from sensegrow import teacher

@teacher
def ask(questions):
    with open({str(tmp_path / "asked")!r}, "a") as log:
        log.writelines(each.senses["login"] + "\\n" for each in questions)
    return [{TICKETS!r}[each.text] for each in questions]
"""
    grow("--teacher", write("teacher.py", teacher), "--teacher-budget", 20).rows()
    asked = (tmp_path / "asked").read_text().splitlines()
    assert 0 < len(asked) <= 20
    assert set(asked) == {"password and access to an account"}
    assert "rule:teacher" in {row["origin"] for row in labels()}


def test_other_takes_the_rest_and_seeds_join_in(grow, labels, write):
    classes = write("two.csv", "Label;Description\n\nbilling;payments, invoices and refunds of money\nother;\n")
    grow("--seeds", write("seeds.csv", "text,label\nThe bill is too high.,Billing\n"), classes=classes).rows()
    rows = labels()
    assert [row["label"] for row in rows if row["origin"] == "seed"] == ["billing"]
    right = [(row["label"] == "billing") == (TICKETS[row["text"]] == "billing") for row in rows if row["round"]]
    assert sum(right) / len(right) >= 0.85


@pytest.mark.parametrize(
    ("classes", "rules", "message"),
    [
        ("label,description\na,money\nA,parcels\n", None, "is in row 2 too"),
        ("label,description\na,money\nb,\n", None, "description"),
        ("label,description\nother,the rest\n", None, 'no class but "other"'),
        (CLASSES, "label,regex\nlogin,(unclosed\n", "is no regex"),
        (CLASSES, "label,regex\nlogon,password\n", "logon"),
        (CLASSES, "label,regex\nlogin,((a{999}){999}){999}\n", "repeats too often"),
    ],
)
def test_bad_classes_and_rules_are_refused(grow, write, classes, rules, message):
    options = ("--rules", write("rules.csv", rules)) if rules else ()
    assert message in grow(*options, classes=write("classes.csv", classes)).refusal()


def test_texts_of_no_class_get_none_and_are_named_unless_the_list_is_closed(cli, write, labels, tmp_path):
    topics = SUBJECTS | {"weather": ["rain", "snow", "thunder", "fog", "hail"]}
    texts = {
        f"About {a}, {b} and {c}.": topic for topic, own in topics.items() for a, b, c in itertools.permutations(own, 3)
    }
    strangers = [text for text, topic in texts.items() if topic == "weather"]
    corpus = write("c.jsonl", [{"text": text} for text in texts])
    growing = (
        "sentences",
        "grow",
        "--no-encoder",
        corpus,
        "--classes",
        write("classes.csv", CLASSES),
        "--rounds",
        2,
        "--out",
        tmp_path / "run",
    )

    def tagged(out):
        assert cli("tag", corpus, "--run", tmp_path / "run", "--out", tmp_path / out).status == 0
        return {row["text"] for row in labels(out) if row["label"] is None}

    said = cli(*growing).out
    assert "About 25% of the texts fit no class: " in said
    assert "thunder" in said.partition("fit no class: ")[2].splitlines()[0]
    assert {row["text"] for row in labels()}.isdisjoint(strangers)
    assert tagged("open") == set(strangers)
    (answer,) = cli("sentences", "predict", tmp_path / "run", "--text", strangers[0], "--json").rows()
    assert (answer["label"] in SUBJECTS, answer["confidence"] < 0.3) == (True, True)
    assert "fit no class" not in cli(*growing, "--closed").out
    assert tagged("closed") == set()


def test_review_shows_the_report_of_a_run_with_an_encoder(grow, review, encoder_name, tmp_path):
    assert grow("--encoder", encoder_name, "--rounds", 1).status == 0
    _, address = review(tmp_path / "run")
    with urllib.request.urlopen(urlsplit(address)._replace(path="/report").geturl()) as page:
        assert b"billing" in page.read()

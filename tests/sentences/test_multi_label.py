"""Runs in which a text has several classes or none. The tickets are model-written, and put together from phrases."""

import csv
import json
import pickle
import random
import shutil
from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sensegrow
from benchmarks.mock_llm import MockLlm
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tasks.multilabel.answers import BY_PEOPLE
from sensegrow.bootstrap.tasks.sentences.label_sets import ClassNames, join_cell
from sensegrow.rules.llm.completions import Completion
from sensegrow.rules.llm.prompts import read_reply
from sensegrow.rules.teachers import Question, Reply

PHRASES = {
    "billing": ["the invoice is wrong", "my payment failed", "I want a refund", "this invoice came twice"],
    "delivery": ["my parcel is late", "the courier never came", "shipping took weeks", "the parcel was torn"],
    "login": ["my password is refused", "the login page hangs", "I forgot my password", "login fails again"],
    "vip": ["I have the zorblat plan", "as a zorblat member I ask"],  # which its description does not find
}
CLASSES = {
    "billing": "invoices, payments and refunds",
    "delivery": "shipping of a parcel by a courier",
    "login": "a password or the login",
    "vip": "our best customers",
}
OPENINGS = ["Hello", "Good morning", "Dear team", "Sorry to write", "Quick note", "Me again", "Greetings", "Well"]
CLOSINGS = ["thank you", "kind regards", "please answer", "that is all", "have a nice day", "bye"]


def make_tickets():
    draw = random.Random(0)
    tickets = {}
    while len(tickets) < 300:
        labels = draw.sample(sorted(PHRASES), draw.choice([0, 1, 1, 1, 2, 2]))
        parts = [draw.choice(OPENINGS), *(draw.choice(PHRASES[label]) for label in labels), draw.choice(CLOSINGS)]
        tickets[", ".join(parts) + "."] = join_cell(labels)
    return tickets


GOLD = make_tickets()
TEXTS, UNSEEN = list(GOLD)[:240], list(GOLD)[240:]
RECORDS = [{"id": number, "text": text, "shop": "ab"[number % 2]} for number, text in enumerate(TEXTS)]
TEST = [{"text": text, "label": GOLD[text]} for text in UNSEEN]
CLASSES_CSV = "label,description\n" + "".join(f'{label},"{about}"\n' for label, about in CLASSES.items())


def knows(questions):
    assert all(question.multi_label for question in questions)
    return [GOLD[question.text] for question in questions]


def classes_by_text(folder):
    found = defaultdict(list)
    for row in pq.read_table(folder / "labels").to_pylist():
        found[row["text"]].append(row["label"] or "")
    return {text: join_cell(labels) for text, labels in found.items()}


def f1_by_class(folder):
    return {name: scores.f1 for name, scores in sensegrow.load_sentences(folder).evaluate(TEST).labels.items()}


@pytest.fixture(scope="module")
def grown(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("several")
    for name, records in (("a.jsonl", RECORDS[:200]), ("b.jsonl", RECORDS[200:])):
        (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    (folder / "classes.csv").write_text(CLASSES_CSV)
    corpus = folder / "a.jsonl", folder / "b.jsonl"
    options = "--classes", folder / "classes.csv", "--multi-label", "--no-encoder", "--keep", "shop"
    result = cli("sentences", "grow", *corpus, *options, "--out", folder / "run")
    assert result.status == 0, result.err
    return folder


@pytest.fixture
def run(grown, tmp_path):
    return shutil.copytree(grown, tmp_path / "own") / "run"


@pytest.fixture
def regrow(cli, run):
    return lambda *options: cli("sentences", "grow", "--out", run, "--json", *options)


def test_descriptions_alone_give_a_row_for_each_text_and_class(grown):
    scores = f1_by_class(grown / "run")
    assert min(scores[label] for label in ("billing", "delivery", "login")) > 0.8
    found = classes_by_text(grown / "run")
    assert any("|" in labels for labels in found.values())
    assert sum(text not in found for text in TEXTS if not GOLD[text]) > 10
    rows = pq.read_table(grown / "run" / "labels").to_pylist()
    assert all(row["confidence"] >= 0.4 and row["shop"] == "ab"[int(row["doc_id"]) % 2] for row in rows)


def test_tag_predict_and_the_labels_agree(cli, grown, tmp_path):
    run = grown / "run"
    assert cli("tag", grown / "a.jsonl", "--run", run, "--out", tmp_path / "tagged").status == 0
    predicted = cli("sentences", "predict", run, grown / "a.jsonl", "--json", "--probabilities").rows()
    labelled = classes_by_text(run)
    assert classes_by_text(tmp_path / "tagged") == {row["text"]: row["label"] for row in predicted}
    for row in predicted:
        assert row["label"] == labelled.get(row["text"], "")
        assert row["label"] == join_cell(label for label in CLASSES if row[f"probability_{label}"] >= 0.4)


def test_evaluate_counts_each_class_of_each_text(cli, grown, write, tmp_path):
    gold = write("gold.jsonl", TEST)
    out = tmp_path / "p.jsonl"
    (scores,) = cli("sentences", "evaluate", grown / "run", gold, "--json", "--predictions", out).rows()
    given = [set(json.loads(line)["label"].split("|")) - {""} for line in out.read_text().splitlines()]
    wanted = [set(row["label"].split("|")) - {""} for row in TEST]
    right = sum(len(one & other) for one, other in zip(given, wanted, strict=True))
    assert scores["f1"] == pytest.approx(2 * right / sum(map(len, given + wanted)))
    assert scores["accuracy"] == pytest.approx(np.mean([a == b for a, b in zip(given, wanted, strict=True)]))


@pytest.mark.parametrize("spell", [lambda names: "; ".join(names).upper() or "-", ", ".join, list, str])
def test_gold_may_list_its_classes_in_other_ways(grown, spell):
    model = sensegrow.load_sentences(grown / "run")
    respelt = [row | {"label": spell([name for name in row["label"].split("|") if name])} for row in TEST]
    assert model.evaluate(respelt) == model.evaluate(TEST)


@pytest.mark.parametrize(
    "rows_of",
    [
        lambda text, names: [{"text": text, "labels": set(names)}],
        lambda text, names: [{"text": text, "label": name} for name in names or [""]],
        lambda text, names: [{"text": text} | {label.upper(): int(label in names) for label in CLASSES}],
    ],
    ids=["labels", "a row for each", "a column for each"],
)
def test_gold_may_have_other_layouts(grown, rows_of):
    model = sensegrow.load_sentences(grown / "run")
    rows = [row for text in UNSEEN for row in rows_of(text, [name for name in GOLD[text].split("|") if name])]
    assert model.evaluate(rows) == model.evaluate(TEST)


def test_a_few_right_answers_do_not_upset_the_other_texts(benchmark_data, tmp_path):
    data = benchmark_data / "classes" / "several"
    gold = {row["text"].strip(): row["label"] for row in map(json.loads, (data / "corpus-gold.jsonl").open())}
    options = {"classes": data / "classes.csv", "multi_label": True, "encoder": False}
    before = sensegrow.grow_sentences(data / "corpus.jsonl", tmp_path, **options).evaluate(gold).f1
    taught = sensegrow.grow_sentences([], tmp_path, teacher=lambda some: [gold[q.text] for q in some], teacher_budget=3)
    assert taught.evaluate(gold).f1 > before - 0.02


def test_a_decision_outlasts_the_removal_of_a_class(regrow, run):
    text = fill_sheet(run, ["login"])[0]
    assert regrow().status == 0
    (run / "review.csv").unlink()
    (run.parent / "classes.csv").write_text(CLASSES_CSV.replace("login,", "access,"))
    assert 'lacks, such as "login"' in regrow().err
    (run.parent / "classes.csv").write_text(CLASSES_CSV.replace("billing,", "money,"))
    assert regrow().status == 0
    (run.parent / "classes.csv").write_text(CLASSES_CSV)
    assert regrow().status == 0
    known = open_run(str(run)).model().load(BY_PEOPLE)
    assert known.is_known[0].all()
    assert classes_by_text(run)[text] == "login"


def test_a_lone_text_gets_its_class(tmp_path):
    texts = {"text": ["My invoice is wrong, and I want a refund."] * 5}
    sensegrow.grow_sentences(texts, tmp_path, classes=CLASSES, multi_label=True, encoder=False)
    assert set(classes_by_text(tmp_path).values()) == {"billing"}


def test_a_teacher_teaches_a_class_that_its_description_misses(run):
    assert f1_by_class(run)["vip"] < 0.7
    asked = []
    sensegrow.grow_sentences([], run, teacher=lambda some: asked.extend(some) or knows(some), teacher_budget=60)
    assert len({question.text for question in asked}) == len(asked) == 60
    assert min(f1_by_class(run).values()) > 0.9
    assert sensegrow.load_sentences(run).predict(["Hello, bye."])[0].label == ""


def test_a_teacher_that_guesses_does_no_harm(grown, run):
    draw = random.Random(0)
    sensegrow.grow_sentences([], run, teacher=lambda some: [GOLD[draw.choice(TEXTS)] for _ in some], teacher_budget=60)
    before, after = (sensegrow.load_sentences(folder).evaluate(TEST).f1 for folder in (grown / "run", run))
    assert after > before - 0.03


def test_an_llm_is_asked_for_a_list(regrow, run):
    def answer(call):
        if not call.is_question:
            return "[]"
        assert call.body["response_format"]["json_schema"]["schema"]["properties"]["answer"]["type"] == "array"
        return json.dumps({"answer": GOLD[call.text].split("|") if GOLD[call.text] else ["none of them"]})

    with MockLlm(answer) as server:
        (outcome,) = regrow("--llm", "m", "--llm-url", server.url, "--teacher-budget", 60).rows()
    assert (outcome["teacher"]["asked"], outcome["teacher"]["failed"]) == (60, 0)
    assert f1_by_class(run)["vip"] > 0.9


@pytest.mark.parametrize(
    ("said", "reply"),
    [
        ('{"answer": ["vip", "Billing"]}', Reply("billing|vip")),
        ('{"answer": "vip|billing"}', Reply("billing|vip")),
        ("billing, vip", Reply("billing|vip")),
        ('{"answer": []}', Reply(none_of_them=True)),
        ('{"answer": ["do not know"]}', Reply()),
        ('{"answer": ["vip", "none of them"]}', Reply("vip")),
        ('{"answer": ["vip", "weather"]}', None),
    ],
)
def test_an_llms_list_is_read(said, reply):
    read = read_reply(Question("A text", 0, 6, "", "", None, 0, CLASSES, multi_label=True), Completion(said))
    assert read == reply if reply else read.failure


def test_rules_give_classes_and_reach_the_model(regrow, run, write):
    table = write("rules.csv", "name,label,regex\nplan,vip|billing,zorblat plan\neverything,login,[a-z]\n")
    code = "from sensegrow import rule\n@rule\ndef member(c):\n    return ['vip'] if 'member' in c.text else None\n"
    assert regrow("--rules", table, "--rules", write("rules.py", code)).status == 0
    origins = defaultdict(set)
    for row in pq.read_table(run / "labels").to_pylist():
        origins[row["origin"]].add(row["label"])
    assert (origins["rule:plan"], origins["rule:member"]) == ({"vip", "billing"}, {"vip"})
    scores = f1_by_class(run)
    assert scores["vip"] > 0.8
    assert scores["login"] > 0.8  # a rule that votes on everything is not believed


def fill_sheet(run, cells):
    with (run / "review.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row, cell in zip(rows, cells, strict=False):
        row["label"] = cell
    with (run / "review.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return [row["text"] for row in rows]


def test_the_sheet_takes_several_classes_and_a_dash_for_none(regrow, run):
    fill_sheet(run, ["vip|weather"])
    assert 'review.csv, row 2: the run has no class "weather"' in regrow().refusal()
    both, nothing, *_ = fill_sheet(run, ["VIP | login", "-", ""])
    assert regrow().status == 0
    found = classes_by_text(run)
    assert (found[both], nothing in found) == ("login|vip", False)
    decided = [json.loads(path.read_text()) for path in run.glob("review/*.json")]
    assert {own["item"]["text"]: own["sense"] for own in decided} == {both: "login|vip", nothing: None}
    assert regrow().rows()[0]["changed"] is False


def test_answers_say_nothing_of_a_class_that_is_added_later(grown, tmp_path):
    def grow(classes, **options):
        options |= {"multi_label": True, "encoder": False}
        sensegrow.grow_sentences(grown / "a.jsonl", tmp_path / "run", classes=classes, **options)

    def without_login(questions):
        return [join_cell(set(cell.split("|")) - {"login"}) for cell in knows(questions)]

    grow({label: about for label, about in CLASSES.items() if label != "login"}, teacher=without_login)
    grow(CLASSES)
    assert f1_by_class(tmp_path / "run")["login"] > 0.8


def test_seeds_alone_name_the_classes_and_the_labels_serve_as_seeds(cli, grown, write, tmp_path):
    seeds = write("seeds.csv", "text,label\n" + "".join(f'"{text}",{GOLD[text]}\n' for text in TEXTS[:60]))
    for source, out in ((seeds, "run"), (tmp_path / "run" / "labels", "again")):
        options = "--seeds", source, "--multi-label", "--no-encoder", "--out", tmp_path / out
        assert cli("sentences", "grow", grown / "a.jsonl", *options).status == 0
        assert min(f1_by_class(tmp_path / out).values()) > 0.85
        found = classes_by_text(tmp_path / out)
        assert all(found[text] == GOLD[text] for text in TEXTS[:60] if GOLD[text])


def test_one_class_is_enough(grown, tmp_path):
    classes = {"billing": CLASSES["billing"], "other": None}
    model = sensegrow.grow_sentences(grown / "a.jsonl", tmp_path, classes=classes, multi_label=True, encoder=False)
    assert [answer.label for answer in model.predict(["Hello, the invoice is wrong.", "Hello."])] == ["billing", ""]


def test_an_audit_asks_about_each_text_once_and_reports_each_class_by_group(run):
    asked = []
    result = sensegrow.audit(run, teacher=lambda some: asked.extend(some) or knows(some), answers=80, by="shop")
    assert (result.answers, len(asked), result.rows) == (80, 80, len(TEXTS))
    reported = {(sense.sense, sense.group) for sense in result.senses}
    assert reported == {(label, shop) for label in CLASSES for shop in (None, "a", "b")}


def test_audits_hold_each_classes_true_figures(run):
    """An interval may miss one time in twenty, so the test is of many samples."""
    tagged = classes_by_text(run)
    precision = np.mean([label in GOLD[text] for text, labels in tagged.items() for label in labels.split("|")])
    holds, widths = [], []
    for seed in range(8):
        result = sensegrow.audit(run, teacher=knows, answers=80, random_seed=seed)
        holds.append(result.precision.low <= precision <= result.precision.high)
        for sense in result.senses:
            has = {text for text in TEXTS if sense.sense in GOLD[text]}
            given = {text for text in tagged if sense.sense in tagged[text]}
            assert sense.labelled == len(given)
            holds.append(sense.count.low <= len(has) <= sense.count.high)
            holds.append(sense.recall.low <= len(has & given) / len(has) <= sense.recall.high)
            widths.append(sense.count.high - sense.count.low)
    assert np.mean(holds) > 0.85
    assert np.mean(widths) < 35


def test_the_same_texts_in_another_folder_get_the_same_audit(grown, run, tmp_path):
    corpus = [shutil.copy(grown / name, tmp_path) for name in ("a.jsonl", "b.jsonl")]
    sensegrow.grow_sentences(corpus, tmp_path / "again", classes=grown / "classes.csv", multi_label=True, encoder=False)
    first, second = [], []
    sensegrow.audit(run, teacher=lambda some: first.extend(some) or knows(some), answers=30)
    sensegrow.audit(tmp_path / "again", teacher=lambda some: second.extend(some) or knows(some), answers=30)
    assert [question.text for question in first] == [question.text for question in second]


def test_an_export_keeps_a_texts_rows_in_one_split(cli, grown, tmp_path):
    assert cli("export", grown / "run", "--format", "jsonl", "--split", "60,20,20", "--out", tmp_path).status == 0
    splits = [[json.loads(line) for line in path.read_text().splitlines()] for path in tmp_path.glob("*.jsonl")]
    texts = [{row["text"] for row in rows} for rows in splits]
    assert sum(map(len, texts)) == len(classes_by_text(grown / "run"))
    assert all(1 < len(rows) / len(own) < 1.8 for rows, own in zip(splits, texts, strict=True))

    assert cli("export", grown / "run", "--format", "model", "--out", tmp_path / "model").status == 0
    assert f1_by_class(tmp_path / "model") == f1_by_class(grown / "run")


def test_forget_leaves_nothing_of_a_file(cli, run, text_in):
    sensegrow.grow_sentences([], run, teacher=knows, teacher_budget=40)
    assert cli("forget", run, run.parent / "b.jsonl").status == 0
    stored = " ".join(text_in(run).values())
    assert [text for text in TEXTS[200:] if text in stored] == []
    assert f1_by_class(run)["vip"] > 0.8


@pytest.mark.parametrize("form", ["sets", "matrix", "frame"])
def test_the_estimator_keeps_the_users_order_of_classes(form):
    order = ["vip", "billing", "login", "delivery"]
    matrix = np.array([[label in GOLD[text] for label in order] for text in GOLD], int)
    y = np.where((np.arange(300)[:, None] - 60) % 300 >= 180, matrix, -1)  # the first and the last 60 are labelled
    classes = {label: CLASSES[label] for label in order}
    if form == "sets":
        y = [None if row[0] < 0 else {label for label, has in zip(order, row, strict=True) if has} for row in y]
    if form == "frame":
        y, classes = pd.DataFrame(y, columns=order, dtype="Int64").assign(never=y[:, 0].clip(max=0)), None
    fitted = sensegrow.SentenceClassifier(classes, multi_label=True, encoder=False).fit(TEXTS, y[:240])
    fitted = pickle.loads(pickle.dumps(fitted))
    assert fitted.classes_.tolist()[:4] == order
    assert fitted.score(UNSEEN, y[240:]) == (fitted.predict(UNSEEN)[:, :4] == matrix[240:]).all(axis=1).mean() > 0.8
    assert np.array_equal(fitted.predict(UNSEEN), fitted.predict_proba(UNSEEN) >= 0.4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--multi-label", "--top-k", 5], "--top-k: with --multi-label"),
        (["--multi-label", "--min-confidence", 0.2], "only from 0.4"),
        (["--multi-label", "--task", "paraphrase"], "for single texts"),
        (["--multi-label", "--seeds", "unknown.csv"], 'unknown.csv, row 2: the run has no class "weather"'),
        (["--multi-label", "--classes", "barred.csv"], 'rename "a|b"'),
        (["--multi-label", "--classes", "many.csv"], "at most 1,000"),
        (["--multi-label", "--seeds", "flags.jsonl"], "a list of 0 and 1"),
        (["--seeds", "two.csv"], 'row 2: "billing|login" looks like several labels'),
    ],
)
def test_bad_input_is_named(cli, grown, write, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    write("unknown.csv", "text,label\nIt rains.,billing|weather\n")
    write("flags.jsonl", [{"text": "Pay me.", "label": [1, 0, 0, 0]}])
    write("two.csv", "text,label\nPay me.,billing|login\n")
    write("barred.csv", "label,description\na|b,two letters\n")
    write("many.csv", "label,description\n" + "".join(f"c{number},a class\n" for number in range(1001)))
    inputs = grown / "a.jsonl", "--classes", grown / "classes.csv", "--no-encoder"
    assert message in cli("sentences", "grow", *inputs, *options, "--out", "run").refusal()


@given(st.lists(st.sampled_from(["a", "b c", "d,e", "F"])), st.sampled_from(["|", " | ", "||"]))
def test_a_cell_gives_back_its_classes_in_any_order_and_case(names, bar):
    classes = ClassNames(["a", "b c", "d,e", "F", "d", "e"])
    assert join_cell(classes.in_cell(bar.join(names).swapcase())) == join_cell(names)

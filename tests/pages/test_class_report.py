"""The report of a run of classes, in a browser. Its figures are checked against what `tag` gives for the corpus."""

import itertools
import re
import tarfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import sensegrow
from sensegrow.bootstrap.inventory.verdicts import read_verdicts
from sensegrow.bootstrap.review import class_predictions
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tasks.classes.upgrading import upgrade

ONE_WIDTH = pytest.mark.parametrize("page", [1280], indirect=True)


@pytest.fixture(scope="module")
def tagged(cli, tickets, tmp_path_factory):
    out = tmp_path_factory.mktemp("tagged") / "rows"
    assert cli("tag", tickets.run.with_name("a.jsonl"), "--run", tickets.run, "--out", out).status == 0
    return pd.read_parquet(out)


def cells(page, table):
    """The text of each cell of a table, by row, without the headings."""
    expect(page.locator(f"{table} td").first).to_be_attached()
    rows = page.locator(f"{table} tr:has(td)")
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.innerText))")


def numbers(text):
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", text.replace(",", ""))]


def cutoff_of(row):
    return 0 if row[0] == "any" else numbers(row[0])[0] - 1e-6


@ONE_WIDTH
def test_the_counts_and_estimates_are_those_of_tag(page, open_report, tickets, tagged):
    open_report(tickets.run)
    labelled = tagged.dropna(subset="label")
    by_class = labelled.groupby("label").confidence
    label_rows = pd.read_parquet(tickets.run / "labels").label.value_counts()
    table = cells(page, "#class-table")
    assert len(table) == len(tickets.descriptions)
    for name, estimate, texts, rows, _ in table:
        label = name.splitlines()[0]
        assert (int(texts), int(rows)) == (by_class.size()[label], label_rows.get(label, 0))
        assert numbers(estimate) == [pytest.approx(100 * by_class.mean()[label], abs=1)]
    estimates = [numbers(row[1]) for row in table]
    assert estimates == sorted(estimates)
    assert estimates[0] < estimates[-1]

    cutoffs = cells(page, "#cutoffs")
    assert len(cutoffs) > 3
    for row in cutoffs:
        kept = labelled.confidence[labelled.confidence >= cutoff_of(row)]
        assert numbers(row[1].replace("%", " ")) == pytest.approx([100 * len(kept) / len(tagged), len(kept)], abs=0.06)
        assert numbers(row[2]) == [pytest.approx(100 * kept.mean(), abs=0.6)]
    expect(page.locator("#cutoffs th .basis")).to_have_text(["estimated"])

    unlisted = tagged.text[tagged.label.isna()]
    expect(page.locator("#unlisted")).to_contain_text(f"no class for {len(unlisted)} of the run's {len(tagged)} texts")
    expect(page.locator("#unlisted .chips")).to_contain_text("wind")
    assert set(page.locator("#unlisted .line > :first-child").all_inner_texts()) <= set(unlisted)


def test_a_class_has_a_page_with_its_texts_and_its_confusions(page, open_report, tickets, tagged):
    open_report(tickets.run)
    page.fill("#search", "card")
    expect(page.locator("#class-table td:first-child a")).to_have_text(["card", "card_limit", "bank_card_fee"])
    page.fill("#search", "late repayment")
    page.press("#search", "Enter")
    expect(page.locator("#class-page h1")).to_have_text("refund_late")
    expect(page.locator("#classes")).to_be_hidden()
    own = tagged[tagged.label == "refund_late"].set_index("text").confidence
    typical = page.locator(".typical .line > :first-child").all_inner_texts()
    doubtful = page.locator(".doubtful .line > :first-child").all_inner_texts()
    assert own[typical].min() >= own.median() - 0.01
    assert own[doubtful[0]] == pytest.approx(own.min(), abs=0.01)
    pair = page.locator("#class-page .pair").first
    assert set(pair.locator(".sides h3 + p").all_inner_texts()) == {
        "refund or repayment",
        "late refund or late repayment",
    }
    expect(pair.locator(".line").first).to_contain_text(re.compile("refund|repayment"))

    page.get_by_role("link", name="All classes").click()
    page.fill("#search", "<b>")
    page.press("#search", "Enter")
    page.reload()
    expect(page.locator("#class-page h1")).to_contain_text("<b></script><img")
    expect(page.locator("img")).to_have_count(0)


@ONE_WIDTH
def test_cut_offs_are_measured_by_an_audit_of_the_model_and_on_gold(
    page, open_report, tickets, ticket_run, tagged, write
):
    def truth(text):
        """The true class, except that every ticket of Monday about a parcel is said to be about a hotel."""
        return "hotel" if "parcel" in text and "Monday" in text else tickets.truth[text] or "other"

    def ask(questions):
        return [truth(question.text) for question in questions]

    sensegrow.audit(ticket_run, teacher=ask, labels=True, answers=20, quiet=True)
    open_report(ticket_run)
    expect(page.locator("#cutoffs")).to_contain_text("No audit so far is of this model's predictions")
    expect(page.locator("#cutoffs th .basis")).to_have_text(["estimated"])

    result = sensegrow.audit(ticket_run, teacher=ask, answers=150, quiet=True)
    gold = tagged[[tickets.truth[text] is not None for text in tagged.text]].dropna(subset="label")
    open_report(ticket_run, "--gold", write("gold.jsonl", [{"text": text, "label": truth(text)} for text in gold.text]))
    expect(page.locator("#cutoffs th .basis")).to_have_text(["estimated", "measured", "measured"])
    rows = cells(page, "#cutoffs")
    audited = [numbers(row[3].replace("%", " ")) for row in rows]
    whole = result.precision
    assert audited[0] == pytest.approx(
        [100 * whole.estimate, 100 * whole.low, 100 * whole.high, whole.judged], abs=0.51
    )
    assert len({row[-1] for row in audited if row}) > 1
    for row in rows:
        kept = gold[gold.confidence >= cutoff_of(row)]
        assert numbers(row[4])[0] == pytest.approx(100 * (kept.label == kept.text.map(truth)).mean(), abs=0.51)
    mistake = page.locator("#confused .mistaken .pair", has_text="delivery and hotel")
    expect(mistake.locator("summary")).to_contain_text("6 texts")


@ONE_WIDTH
def test_a_persons_audit_is_measured_too(page, open_report, ticket_run, background, served):
    server = served(background("audit", ticket_run, "--answers", 12))
    answers = [server.decide(lambda view: "hotel") for _ in range(12)]
    labelled = [item for item, _ in answers if item["sense"]]
    open_report(ticket_run)
    for row in cells(page, "#cutoffs"):
        judged = sum(item["confidence"] >= cutoff_of(row) for item in labelled)
        assert numbers(row[3])[-1:] == [judged] * bool(judged)
    expect(page.locator("#confused .mistaken")).to_contain_text("among the audit's 12 answers")


@ONE_WIDTH
def test_counts_of_a_sample_say_so(page, open_report, tickets, monkeypatch):
    monkeypatch.setattr(class_predictions, "MAX_TEXTS", 100)
    open_report(tickets.run)
    expect(page.locator("#class-table th", has_text="texts")).to_contain_text("in the sample")
    expect(page.locator("#cutoffs th", has_text="kept")).to_contain_text("in the sample")
    size = int(re.search(r"a random sample of (\d+) texts", page.inner_text("#cutoffs"))[1])
    assert 70 < size < 130
    assert sum(int(row[3]) for row in cells(page, "#class-table")) == len(pd.read_parquet(tickets.run / "labels"))


def test_stored_features_of_another_model_are_not_used(tickets, tagged, monkeypatch):
    run = open_run(str(tickets.run))
    run = replace(run, candidates=tuple(replace(file, features="of the next model") for file in run.candidates))
    monkeypatch.delattr(class_predictions, "features_of")
    predicted = class_predictions.predict_corpus(run, run.model()).table.to_pandas()
    assert dict(zip(predicted.id, predicted.sense, strict=True)) == tagged.set_index("id").label.fillna("").to_dict()


@pytest.fixture(scope="module")
def thousand_classes(grow_classes):
    colours = ["red", "green", "blue", "black", "white", "yellow", "pink", "grey", "brown", "purple"]
    stuffs = ["wooden", "steel", "glass", "paper", "leather", "stone", "plastic", "silver", "cotton", "rubber"]
    things = ["chair", "table", "lamp", "box", "door", "cup", "hat", "boat", "clock", "bag"]
    goods = [" ".join(words) for words in itertools.product(colours, stuffs, things)]
    descriptions = {name.replace(" ", "_"): f"a {name}" for name in goods}
    return grow_classes(descriptions, [f"Send me the {name}." for name in goods[:600]], "--rounds", 0)


@pytest.mark.parametrize("page", [375], indirect=True)
def test_a_thousand_classes_are_paged_and_back_keeps_the_place(page, open_report, thousand_classes):
    open_report(thousand_classes)
    names = page.locator("#class-table td:first-child a")
    expect(names).to_have_count(20)
    page.get_by_role("button", name="class", exact=True).click()
    page.get_by_role("button", name="class ↑").click()
    expect(names.first).to_have_text("yellow_wooden_table")
    page.get_by_role("button", name="More, of 1,000").click()
    names.nth(70).hover()
    place = names.nth(70).bounding_box()
    names.nth(70).click()
    expect(page.locator("#class-page h1")).to_be_in_viewport()
    page.go_back()
    expect(names.nth(70)).to_be_in_viewport()
    assert names.nth(70).bounding_box() == place
    page.locator("#classes .warn a").click()
    expect(page.locator("#classes select")).to_have_value("unused")
    assert {row[2] for row in cells(page, "#class-table")} == {"0"}


@ONE_WIDTH
def test_a_run_of_pairs_shows_both_texts_and_takes_a_correction(page, cli, review, write, tmp_path):
    people = ["man", "woman", "boy", "girl", "farmer", "teacher"]
    deeds = ["slicing an onion", "playing a guitar", "riding a horse", "washing a car"]
    corpus = [{"text": f"A young {who} is {deed} today."} for who in people for deed in deeds]
    seeds = [
        {"text_a": f"A cook is {deed}.", "text_b": second, "label": label}
        for deed in deeds
        for second, label in ((f"The cook is {deed} now.", "paraphrase"), ("A dog sleeps.", "different"))
    ]
    inputs = write("a.jsonl", corpus), "--seeds", write("seeds.jsonl", seeds), "--task", "paraphrase"
    assert cli("sentences", "grow", *inputs, "--no-encoder", "--rounds", 1, "--out", tmp_path / "run").status == 0
    page.goto(review(tmp_path / "run")[1].replace("/?", "/report?"))
    expect(page.locator("#cutoffs")).to_contain_text("not calibrated in this run")
    page.locator("#class-table td a").first.click()
    line = page.locator(".typical .correctable").first
    shown = line.locator(".line > :first-child").inner_text()
    line.locator(".opener").click()
    line.get_by_role("button", name="different").click()
    expect(line.locator(".decided")).to_contain_text("✓ different")
    (verdict,) = read_verdicts(str(tmp_path / "run"))
    assert shown.split("\n↳ ") == [verdict.item.text[: verdict.item.end], verdict.item.text[verdict.item.end + 2 :]]


@ONE_WIDTH
def test_a_run_of_an_earlier_release_has_a_report_even_with_no_texts(page, open_report, tmp_path):
    for archive in "format-1-all", "format-2-all":
        with tarfile.open(Path(__file__).parents[1] / "formats" / f"{archive}.tar.xz") as tar:
            tar.extractall(tmp_path / archive, filter="data")
    without_texts = tmp_path / "format-1-all/sentence-run"
    upgrade(str(without_texts))
    for run in tmp_path / "format-2-all/classes", without_texts:
        open_report(run)
        expect(page.locator("#overview .figures b").first).to_have_text(str(len(pd.read_parquet(run / "labels"))))
        page.locator("#class-table").get_by_role("link", name="money").first.click()
        expect(page.locator(".typical .line").first).to_be_visible()
    expect(page.locator("#classes")).to_contain_text("This run stores no texts to predict")

"""The review, the audit and the report of a multi-label run, in a browser. Figures are checked against `tag`."""

import itertools
import json
import os
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.inventory.verdicts import read_verdicts
from sensegrow.bootstrap.review.multilabel_session import MultiLabelSession
from sensegrow.bootstrap.run.folder import open_run

LAPTOP = pytest.mark.parametrize("page", [1280], indirect=True)
PHONE = pytest.mark.parametrize("page", [375], indirect=True)
MARKUP = "<img src=x onerror='window.attacked=1'>"
LONG_NAME = "insurance_policy_or_any_other_cover_that_we_sell"


@dataclass(frozen=True)
class Messages:
    run: Path
    given: dict  # the confidence of each class that `tag` gives, by text


@pytest.fixture(scope="module")
def messages(cli, grow_classes, tmp_path_factory):
    """Model-written messages about one or two of eleven things, and some about none."""
    things = ["card", "parcel", "hotel", "password", "telephone", "printer", "refund", "invoice", "bicycle"]
    subjects = {thing: thing for thing in things} | {LONG_NAME: "insurance", MARKUP: "garden"}
    texts = [f"My {one} and my {other} gave me trouble." for one, other in itertools.combinations(subjects.values(), 2)]
    texts += [f"My {thing} {fault}." for thing in subjects.values() for fault in ("is wrong", "failed", "is a mess")]
    texts += [f"{sky} swept over the {land}." for sky in ("Snow", "Fog") for land in ("hills", "coast")]
    texts.append(f"My garden {MARKUP}")
    folder = tmp_path_factory.mktemp("messages")
    (folder / "rules.csv").write_text("name,label,regex\nboth,card|refund,my card and\n")
    run = grow_classes(subjects, texts, "--multi-label", "--rules", folder / "rules.csv")
    assert cli("tag", run.with_name("a.jsonl"), "--run", run, "--out", folder / "rows").status == 0
    given = {text: {} for text in texts}
    for row in pd.read_parquet(folder / "rows").dropna(subset="label").itertuples():
        given[row.text][row.label] = row.confidence
    return Messages(run, given)


@pytest.fixture
def run(messages, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(messages.run, tmp_path / "run", copy_function=os.link)


def decisions(run):
    return {verdict.item.text: verdict.sense for verdict in read_verdicts(str(run))}


def cell(names):
    return "|".join(sorted(names)) or None


def ticked(scope):
    return scope.locator("[aria-checked=true] b").all_inner_texts()


def rows_in(run):
    return set(pd.read_parquet(run / "labels")[["text", "label"]].itertuples(index=False, name=None))


def table_of(page, section):
    expect(page.locator(f"{section} td").first).to_be_attached()
    rows = page.locator(f"{section} tr:has(td)")
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.innerText))")


def numbers(text):
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", text)]


def test_a_session_stores_sets_in_order_and_refuses_an_unknown_class(run):
    session = MultiLabelSession(open_run(str(run)), None)
    first = session.view().item
    with pytest.raises(InputError, match='"boat" is no class'):
        session.decide(first.id, "card|boat")
    session.decide(first.id, "refund|card|refund")
    second = session.view().item
    session.decide(second.id, "")
    assert decisions(run) == {first.text: "card|refund", second.text: None}


@PHONE
def test_classes_are_ticked_by_key_finder_and_click_and_a_grow_counts_their_rows(page, review, run):
    before = rows_in(run)
    page.goto(review(run)[1])
    text = page.inner_text("#sentence")
    names = page.locator(".choice b").all_inner_texts()
    predicted = {label for own, label in before if own == text}
    assert ticked(page) == names[: len(predicted)]
    assert set(ticked(page)) == predicted

    page.keyboard.type(f"18/{names[-1]}\n")
    page.locator(".choice", has_text=names[6]).click()
    page.keyboard.press("Enter")  # accepts, though the focus is on a class
    chosen = predicted ^ {names[0], names[6], names[7], names[-1]}
    expect(page.locator("#unlearned")).to_have_text("1 not yet learned")
    assert decisions(run) == {text: cell(chosen)}

    page.keyboard.press("u")
    expect(page.locator("#status")).to_contain_text(f"“{text}” has {', '.join(sorted(chosen))}.")
    assert set(ticked(page)) == chosen
    assert decisions(run) == {}
    page.keyboard.press("Enter")
    expect(page.locator("#tally")).to_contain_text("1 decided")
    second = page.inner_text("#sentence")
    page.keyboard.press("n")
    expect(page.locator("#unlearned")).to_have_text("2 not yet learned")
    assert decisions(run) == {text: cell(chosen), second: None}

    page.click("#grow")
    expect(page.locator("dialog h3")).to_have_text("What changed", timeout=200_000)
    after = rows_in(run)
    assert {label for own, label in after if own in (text, second)} == chosen
    changed = len({own for own, _ in before ^ after})
    summary = page.locator("dialog .result > p").first.inner_text()
    assert numbers(summary) == [changed, len(after - before), len(before - after)]
    assert page.locator("dialog .scroll").evaluate("own => own.scrollWidth <= own.clientWidth")
    expect(page.locator("#unlearned")).to_be_hidden()


@PHONE
def test_a_correction_on_one_class_page_saves_the_whole_set(page, review, run, messages):
    page.goto(review(run)[1].replace("/?", "/report?") + "#class=parcel")
    page.fill("#holding", "hotel")
    page.keyboard.press("Enter")
    text = "My parcel and my hotel gave me trouble."
    line = page.locator("#found .correctable", has_text=text)
    expect(line.locator(".its-classes")).to_have_text("hotel, parcel")
    line.locator(".opener").click()
    assert ticked(line) == ["hotel", "parcel"]
    page.keyboard.type("invoice\n")
    line.get_by_role("checkbox", name="parcel").click()
    line.get_by_role("button", name="Save").click()
    expect(line.locator(".decided")).to_have_text("✓ hotel, invoice · not yet learned")
    assert decisions(run) == {text: "hotel|invoice"}
    line.locator(".opener").click()
    assert ticked(line) == ["hotel", "invoice"]


@LAPTOP
def test_an_audit_asks_once_about_each_text_and_its_answers_reach_the_report(
    page, background, open_report, run, messages
):
    job = background("audit", run, "--answers", 40)
    page.goto(job.process.stdout.readline().split()[1])
    for answered in range(40):
        expect(page.locator("#tally")).to_have_text(f"{answered} decided · {40 - answered} left")
        assert set(ticked(page)) == set(messages.given[page.inner_text("#sentence")])
        assert "%" not in page.inner_text("#choices")
        page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("Nothing is left to ask")
    right, judged, *_ = numbers(page.inner_text("#audit p"))
    assert right == judged > 40  # some texts were drawn twice

    open_report(run)
    assert numbers(table_of(page, "#cutoffs")[0][-1])[0] == 100
    expect(page.locator("#confused")).to_contain_text("no such text among the 40 answers")


@LAPTOP
def test_the_report_counts_labels_and_takes_only_swaps_for_confusion(page, open_report, messages, write):
    given = messages.given
    swapped = [text for text in given if "hotel" in given[text] and "invoice" not in given[text]][:3]
    truth = {text: set(own) ^ ({"hotel", "invoice"} if text in swapped else set()) for text, own in given.items()}
    gold = write("gold.jsonl", [{"text": text, "label": cell(own) or ""} for text, own in truth.items()])
    open_report(messages.run, "--gold", gold)

    counts = Counter(label for own in given.values() for label in own)
    classes = table_of(page, "#class-table")
    assert {row[0].partition("\n")[0]: int(row[5]) for row in classes} == counts
    assert {row[0] for row in classes[:2]} == {"hotel", "invoice"}
    hotel = next(row for row in classes if row[0] == "hotel")
    assert numbers(hotel[2])[0] == pytest.approx(100 - 300 / counts["hotel"], abs=0.51)
    expect(page.locator("#confused summary")).to_have_text(["3 textshotel and invoice"])
    without_class = sum(not own for own in given.values())
    expect(page.locator("#unlisted")).to_contain_text(f"no class for {without_class} of")

    cutoffs = table_of(page, "#cutoffs")
    assert cutoffs[0][0] == "≥ 0.40"
    for cutoff, kept, _, measured in cutoffs:
        least = numbers(cutoff)[0] - 1e-6
        is_right = [label in truth[text] for text in given for label in given[text] if given[text][label] >= least]
        assert numbers(kept) == pytest.approx([100 * len(is_right) / counts.total(), len(is_right)], abs=0.051)
        assert numbers(measured)[0] == pytest.approx(100 * sum(is_right) / len(is_right), abs=0.51)

    page.locator("#class-table td:first-child").get_by_role("link", name="card").click()
    together = sum({"card", "refund"} <= set(own) for own in given.values())
    expect(page.locator(".companions .chips > span").first).to_have_text(f"refund · {together}")
    expect(page.locator("#class-page .pair")).to_have_count(0)


def test_rules_on_gold_count_each_class_that_a_rule_votes_for(cli, messages, write):
    gold = [
        {"text": "My card and my refund are lost.", "label": "card|refund"},
        {"text": "My card and my parcel are lost.", "label": "parcel|card"},
        {"text": "It snows.", "label": ""},
    ]
    result = cli("rules", messages.run, "--gold", write("gold.jsonl", gold), "--json")
    (rule,) = json.loads(result.out)["rules"]
    assert (rule["gold_votes"], rule["precision"]) == (4, 0.75)

"""The report and the review page of a terminology's run, in a browser. The texts are model-written."""

import pytest
from playwright.sync_api import expect

import sensegrow
from sensegrow.bootstrap.inventory.verdicts import read_verdicts

ATTACK = "</script><img src=x onerror='window.attacked=1'>"
TERMS = {
    "id": ["X:0", "X:1", "X:2", "X:3", "X:4"],
    "name": ["Finding", "Nail abnormality", "Nail hypoplasia", "Renal failure", "Unseen thing"],
    "parents": ["", "X:0", "X:1|X:0", "X:0", "X:0"],
    "definition": ["", "", ATTACK, "", ""],
}


@pytest.fixture
def run(tmp_path):
    phrases = ["hypoplastic nails"] * 3 + ["renal failure"] * 2 + ["a nail abnormality"]
    texts = [f"{ATTACK} Child {number} presented with {phrase}." for number, phrase in enumerate(phrases)]
    return sensegrow.grow({"text": texts}, tmp_path / "run", terms=TERMS, rounds=1, quiet=True).path


def test_the_report_ranks_concepts_and_rolls_counts_up(cli, page, run, write, tmp_path):
    gold = write("gold.jsonl", [{"text": "Renal failure.", "mentions": [{"start": 0, "end": 13, "concept": "X:3"}]}])
    sensegrow.audit(run, teacher=lambda questions: [next(iter(each.senses)) for each in questions], quiet=True)
    assert cli("report", run, "--gold", gold).status == 0
    page.goto((tmp_path / "run/report.html").as_uri())
    expect(page.locator("#concepts tr td:first-child")).to_have_text(
        ["Nail hypoplasia", "Renal failure", "Nail abnormality"]
    )
    expect(page.locator("#hierarchy summary")).to_have_text(["Finding 6", "Nail abnormality 4"])
    expect(page.locator("#synonyms td").first).to_have_text("hypoplastic nails")
    expect(page.locator("#audits th")).to_have_text(["concept", "precision", "labelled", "answers"])
    expect(page.locator("#gold")).to_contain_text("100.0%")
    page.fill("#search", "hypo")
    page.locator("#concepts td a").click()
    expect(page.locator("#word")).to_contain_text(ATTACK)
    expect(page.locator("#word mark")).to_have_count(3)
    page.go_back()
    expect(page.locator("#concepts td a")).to_have_text(["Nail hypoplasia"])


@pytest.mark.parametrize("page", [375], indirect=True)
def test_back_from_a_concept_finds_the_list_as_it_was_and_an_exact_name_is_first(page, open_report, tmp_path):
    names = ["Cyst", *(f"Cystitis of type {number}" for number in range(100, 170))]
    terms = {"id": [f"X:{number}" for number in range(len(names))], "name": names}
    texts = [f"{who} has the {name.lower()}." for name in names[1:] for who in ("He", "She")] + ["It is a cyst."]
    open_report(sensegrow.grow({"text": texts}, tmp_path / "run", terms=terms, rounds=1, quiet=True).path)
    page.locator("#concepts .more").click()
    concept = page.locator("#concepts td a").nth(60)
    concept.hover()
    place = concept.bounding_box()
    concept.click()
    expect(page.locator("#word mark")).to_have_count(2)
    page.go_back()
    expect(concept).to_be_in_viewport()
    assert concept.bounding_box() == place
    page.fill("#search", "cyst")
    expect(page.locator("#concepts td a").first).to_have_text("Cyst")


def test_review_asks_about_a_name_and_its_report_takes_a_correction(page, run, review):
    page.goto(review(run)[1])
    expect(page.locator("#about-name")).to_contain_text(
        "“hypoplastic nails” count as a name? The corpus has it 3 times"
    )
    page.keyboard.press("n")
    expect(page.locator("#status")).to_contain_text("Saved")
    page.get_by_role("link", name="Report").click()
    page.locator("#concepts").get_by_role("link", name="Renal failure").click()
    page.get_by_role("button", name="No mention").first.click()
    expect(page.locator(".decided").first).to_have_text("Saved: no mention")
    assert [(verdict.item.matches, verdict.sense) for verdict in read_verdicts(run)] == [(3, "other"), (0, "other")]

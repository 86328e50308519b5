"""Reviewing a run of classes in a browser: the finder, undo, and growing again while the review goes on."""

import pytest
from playwright.sync_api import expect

from sensegrow.bootstrap.inventory.verdicts import read_verdicts, verdict_lock
from sensegrow.bootstrap.run.folder import open_run


@pytest.mark.parametrize("page", [375], indirect=True)
def test_finders_put_an_exact_name_first_and_undo_names_a_correction(page, review, ticket_run):
    page.goto(review(ticket_run)[1])
    first_choice = page.locator(".choice b").first.inner_text()
    page.fill("#finder", "CARD")
    expect(page.locator(".choice b")).to_have_text(["card", "card_limit", "bank_card_fee"])
    page.fill("#finder", "")
    expect(page.locator(".choice[aria-current=true] b")).to_have_text(first_choice)

    page.get_by_role("link", name="Report").click()
    line = page.locator("#unlisted .correctable").first
    text = line.locator(".line > :first-child").inner_text()
    line.locator(".opener").click()
    page.keyboard.type("card\n")
    expect(line.locator(".decided")).to_have_text("✓ card · not yet learned")
    assert [(verdict.item.text, verdict.sense) for verdict in read_verdicts(str(ticket_run))] == [(text, "card")]

    page.get_by_role("link", name="Questions").click()
    page.get_by_role("button", name="Undo correction").click()
    status = page.locator("#status")
    expect(status).to_have_text(f"Undone: your correction in the report, that “{text}” is card.")
    assert status.evaluate("own => own.scrollHeight <= own.clientHeight")
    expect(page.locator("#unlearned")).to_be_hidden()
    assert read_verdicts(str(ticket_run)) == []


@pytest.mark.parametrize("page", [1280], indirect=True)
def test_the_review_goes_on_undisturbed_while_the_run_grows(page, review, ticket_run, until, labels):
    job, address = review(ticket_run)
    page.goto(address)
    expect(page.locator("#sentence")).to_be_visible()
    page.keyboard.press("1")
    expect(page.locator("#unlearned")).to_have_text("1 not yet learned")
    page.click("#grow")
    until(lambda: open_run(str(ticket_run)).learned_verdicts())
    (grow,) = job.process.children()
    with verdict_lock(str(ticket_run)):  # so that it is not stopped while it holds the lock
        grow.suspend()
    try:
        page.keyboard.press("Enter")  # closes the dialog
        expect(page.locator("dialog")).to_be_hidden()
        page.keyboard.press("Enter")  # accepts the marked class, and does not press the button again
        expect(page.locator("#tally")).to_contain_text("2 decided")
        expect(page.locator("dialog")).to_be_hidden()
        expect(page.locator("#unlearned")).to_have_text("2 not yet learned")
        asked = page.inner_text("#sentence")
        page.keyboard.type("/ba")
    finally:
        grow.resume()

    expect(page.locator("#grow")).not_to_have_text("Growing…", timeout=200_000)
    page.keyboard.type("nk")  # outside the finder, N would be a decision
    expect(page.locator("#finder")).to_have_value("bank")
    expect(page.locator("#unlearned")).to_have_text("1 not yet learned")
    before, during = read_verdicts(str(ticket_run))
    assert [row["text"] for row in labels() if row["origin"] == "review"] == [before.item.text]

    page.keyboard.press("Enter")
    expect(page.locator("#tally")).to_contain_text("3 decided")
    *earlier, after = read_verdicts(str(ticket_run))
    assert (earlier, after.item.text, after.sense) == ([before, during], asked, "bank_card_fee")
    expect(page.locator("#unlearned")).to_have_text("2 not yet learned")
    page.get_by_role("button", name="See changes").click()
    expect(page.locator("dialog")).to_contain_text("not yet learned: 2 decisions")

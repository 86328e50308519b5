import os
import re
import shutil
import signal

import pytest
from playwright.sync_api import expect

from sensegrow.bootstrap.inventory.verdicts import read_verdicts


@pytest.fixture
def run(hostile_run, tmp_path):
    return shutil.copytree(hostile_run, tmp_path / "run", copy_function=os.link)


def press(page, key, decided):
    page.keyboard.press(key)
    expect(page.locator("#tally")).to_contain_text(f"{decided} decided")


def test_the_keys_and_a_crash(page, review, run):
    job, address = review(run)
    page.goto(address)
    expect(page.locator("#sentence")).to_contain_text("</script><img")
    shown = page.locator("#sentence mark").inner_text()
    press(page, "Enter", 1)
    rival = page.locator(".choice[aria-current=false]").first
    relabelled = rival.locator("b").inner_text()
    press(page, rival.locator("kbd").inner_text(), 2)
    press(page, "n", 3)
    last = page.locator("#sentence").inner_text()
    press(page, "a", 4)
    press(page, "u", 3)
    expect(page.locator("#sentence")).to_have_text(last)
    page.keyboard.press("s")
    expect(page.locator("#status")).to_have_text("Skipped.")
    job.stop(signal.SIGKILL)
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("Not saved")
    first, *rest = read_verdicts(str(run))
    assert first.item.text[first.item.start : first.item.end] == shown
    assert [each.sense for each in (first, *rest)] == [first.item.sense, relabelled, None]
    page.goto(review(run)[1])
    expect(page.locator("#tally")).to_contain_text("3 decided")
    press(page, "u", 2)


def test_an_audit(page, review, run, cli):
    job, address = review(run, "--audit")
    page.goto(address)
    expect(page.locator("#audit")).to_contain_text("drawn at random")
    for number, key in enumerate("aaan", 1):
        press(page, key, number)
    expect(page.locator("#audit")).to_contain_text(re.compile(r"3 of 4 are right.* that is [678]\d.\d%, with a 95%"))
    assert "3 of 4 random rows are right" in job.stop().out
    assert "3 of 4 random rows are right" in cli("status", run).out


def test_the_pointer_decides_once_and_moves_no_mark(page, review, run):
    page.goto(review(run)[1])
    page.locator(".choice").first.dblclick(delay=150)
    expect(page.locator("#tally")).to_contain_text("1 decided")
    skipped = page.locator("#sentence").inner_text()
    page.keyboard.press("s")
    expect(page.locator("#status")).to_have_text("Skipped.")
    page.keyboard.press("u")
    expect(page.locator("#status")).to_have_text("Undone: the skip.")
    expect(page.locator("#sentence")).to_have_text(skipped)
    assert len(read_verdicts(str(run))) == 1
    marked, hovered = (page.locator(f".choice[aria-current={each}]").first for each in ("true", "false"))
    hovered.hover()
    assert len({each.evaluate("own => getComputedStyle(own).backgroundColor") for each in (marked, hovered)}) == 2
    sense = marked.locator("b").inner_text()
    press(page, "Enter", 2)
    assert read_verdicts(str(run))[-1].sense == sense


def test_many_senses_and_a_decision_that_cannot_be_written(page, review, cli, write, tmp_path):
    corpus = write("a.txt", "".join(f"They stood in a long line at shop {number}.\n\n" for number in range(9)))
    run = tmp_path / "run"
    assert cli("grow", corpus, "--words", "line.n", "--rounds", 1, "--out", run).status == 0
    page.set_viewport_size(page.viewport_size | {"height": 625})
    page.goto(review(run)[1])
    expect(page.locator(".choice").nth(20)).to_be_attached()
    blocker = write("run/review", "a file where the folder should be")
    page.keyboard.type("/telephone conn")
    expect(page.locator(".choice")).to_have_count(1)
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("Not saved")
    page.fill("#finder", "line")
    page.keyboard.press("ArrowUp")
    for part in ("#sentence mark", ".choice[aria-current=true]", "#status", ".actions"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.95)
    blocker.unlink()
    last = page.locator(".choice b").last.inner_text()
    press(page, "Enter", 1)
    assert [each.sense for each in read_verdicts(str(run))] == [last]


def test_a_line_of_the_report_is_found_corrected_and_grown_from(page, review, run, labels):
    page.goto(review(run)[1])
    page.get_by_role("link", name="Report").click()
    page.fill("#search", "cranes")
    page.press("#search", "Enter")
    expect(page.locator("#word > h3")).to_have_text("crane.n")
    page.select_option("#of-sense", "crane_machine")
    page.fill("#holding", "STEEL")
    page.press("#holding", "Enter")
    page.reload()
    line = page.locator("#found .correctable").first
    line.locator(".opener").press("Enter")
    line.get_by_role("button", name="crane_bird").press("Enter")
    expect(line.locator(".decided")).to_have_text("✓ crane_bird · not yet learned")
    (verdict,) = read_verdicts(str(run))
    assert "steel" in verdict.item.text
    page.click("#grow")
    expect(page.locator("dialog")).to_contain_text("crane_machine → crane_bird", timeout=200_000)
    assert [row["sense"] for row in labels() if row["origin"] == "review"] == ["crane_bird"]
    with page.expect_navigation():
        page.keyboard.press("Escape")
    expect(page.locator("#word > h3")).to_have_text("crane.n")
    expect(page.locator("#unlearned")).to_be_hidden()


def test_an_open_page_lets_go_of_forgotten_text(page, review, run, cli, hostile_run):
    page.goto(review(run)[1])
    expect(page.locator("#sentence")).to_contain_text("</script><img")
    assert cli("forget", run, hostile_run.with_name("a.jsonl")).status == 0
    expect(page.locator("main")).to_contain_text("Nothing is left to ask", timeout=30_000)
    expect(page.locator("#sentence")).to_have_count(0)

import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import sensegrow
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tasks.induction.stored import SENSES
from sensegrow.pages import assembly

ONE_WIDTH = pytest.mark.parametrize("page", [1280], indirect=True)


def test_the_demos_report_shows_growth_words_and_rules(page, demo_run):
    page.goto((demo_run / "report.html").as_uri())
    rows = pd.read_parquet(demo_run / "labels")
    expect(page.locator(".figures b").first).to_have_text(str(len(rows)))
    expect(page.locator("#growth svg")).to_have_count(3)
    page.fill("#search", "cra")
    expect(page.locator("#list button")).to_have_count(1)
    page.press("#search", "Enter")
    bird = page.locator(".sense", has_text="crane_bird")
    expect(bird).to_contain_text(f"{(rows.sense == 'crane_bird').sum()} rows")
    for part in ("wading bird", " uses · ", "Most confident", "Least confident"):
        expect(bird).to_contain_text(part)
    assert bird.inner_text().count("This species of") == 1
    assert {each.lower() for each in bird.locator("mark").all_inner_texts()} <= {"crane", "cranes"}
    assert bird.locator(".chips span").count() > 0
    expect(page.locator("#rules")).to_contain_text("relatives")
    expect(page.locator("#weak")).to_contain_text("No word drifted")


def test_gold_and_hostile_text_in_packed_parts(open_report, page, hostile_run, write, monkeypatch):
    monkeypatch.setattr(assembly, "_PACKED", 0)
    monkeypatch.setattr(assembly, "_DETAILS_IN_A_PART", 2)
    gold = [{"text": "A [[crane]] lifted steel beams.", "sense": sense} for sense in ("crane_machine", "crane_bird")]
    open_report(hostile_run, "--gold", write("gold.jsonl", gold))
    expect(page.locator(".figures")).to_contain_text("50.0%right on 2 gold")
    expect(page.locator("#calibration circle")).to_have_count(1)
    page.click("#gold a")
    assert page.locator("#word .confusion td").all_inner_texts() == [
        "1 · crane_bird",
        "0",
        "1",
        "2 · crane_machine",
        "0",
        "1",
    ]
    for button in page.locator("#list button").all():
        button.click()
        expect(page.locator("#word > h3")).to_have_text(button.get_attribute("value"))
    expect(page.locator("body")).to_contain_text("attacked=1'>")
    expect(page.locator("img")).to_have_count(0)


def test_the_map_of_induced_clusters(open_report, page, cli, hostile_run, tmp_path):
    corpus = hostile_run.with_name("a.jsonl")
    result = cli("induce", corpus, "--words", "crane", "--senses", 2, "--out", tmp_path / "run")
    assert (result.status, "\x1b" in result.out) == (0, False)
    open_report(tmp_path / "run")
    expect(page.locator("#map circle")).to_have_count(len(pd.read_parquet(tmp_path / "run/labels")))
    assert len({each.get_attribute("fill") for each in page.locator("#map circle").all()}) == 2
    page.locator("#map circle").last.hover()
    expect(page.locator("#map + p mark")).to_contain_text("rane")
    expect(page.locator("#map + p")).to_contain_text("</script>")
    expect(page.locator("#list")).to_have_text("crane2 clusters")
    expect(page.locator("#list button[title], #word > p:has-text('% right')")).to_have_count(0)


@ONE_WIDTH
def test_the_map_does_not_depend_on_the_clusters(open_report, page, cli, demo_data, tmp_path):
    distances = []
    for clusters in 2, 5:
        run = tmp_path / f"run-{clusters}"
        result = cli("induce", demo_data / "corpus.jsonl", "--words", "crane", "--senses", clusters, "--out", run)
        assert result.status == 0, result.err
        open_report(run)
        expect(page.locator(".legend > span")).to_have_count(clusters)
        dots = np.array(
            page.locator("#map circle").evaluate_all("all => all.map(d => [d.cx, d.cy].map(v => v.baseVal.value))")
        )
        distances.append(np.linalg.norm(dots[:, None] - dots, axis=2))
    assert distances[0].max() > 100
    assert distances[0] == pytest.approx(distances[1], abs=2)

    stored = run / "models" / open_run(str(run)).stored[SENSES]
    words = json.loads(stored.read_text())
    del words[0]["has_true_map"]
    stored.write_text(json.dumps(words))
    open_report(run)
    expect(page.locator("#word")).to_contain_text("The map of an earlier release is left out")
    expect(page.locator("#map")).to_have_count(0)


@ONE_WIDTH
def test_most_confused_counts_every_doubtful_use_and_gives_the_glosses(open_report, page, grow_demo, write, tmp_path):
    senses = "lemma,pos,sense,definition\nzorp,n,first,a thing of one kind\nzorp,n,second,a thing of another kind\n"
    corpus = write("c.jsonl", [{"text": f"Part {number}. " + "It is a zorp. " * 100} for number in range(210)])
    assert grow_demo("--rounds", 0, "--closed", corpus=[corpus], inventory=write("senses.csv", senses)).status == 0
    assert len(open_run(str(tmp_path / "run")).shards) == 1
    open_report(tmp_path / "run")
    expect(page.locator(".confused")).to_contain_text("21,000 of the 21,000 uses read")
    expect(page.locator(".confused")).to_contain_text("first a thing of one kind")
    expect(page.locator(".confused")).to_contain_text("second a thing of another kind")


def test_back_from_a_word_returns_to_the_place_in_the_list(page, demo_run):
    page.goto((demo_run / "report.html").as_uri())
    page.add_style_tag(content="#list { max-height: 4rem }")  # so that five words make a long list
    word = page.locator("#list button").last
    word.scroll_into_view_if_needed()
    page.evaluate("scrollBy(0, 150)")
    word.hover()
    place = word.bounding_box()
    word.click()
    expect(page.locator("#word > h3")).to_have_text(word.get_attribute("value"))
    page.fill("#search", "mice")
    page.go_back()
    expect(page.locator("#list button")).to_have_count(5)
    assert word.bounding_box() == place


def test_weak_spots_are_named_and_lead_to_their_word(open_report, page, grow_demo, demo_data, write, tmp_path):
    senses = (demo_data / "inventory.csv").read_text() + "crane,n,<b>pudding,a dessert of chocolate and cream,\n"
    assert grow_demo(inventory=write("senses.csv", senses)).status == 0
    open_report(tmp_path / "run")
    spot = page.locator("#weak .spot", has_text="<b>pudding has no rows")
    expect(spot).to_contain_text("add an example or a cue")
    spot.locator("a").click()
    expect(page.locator("#word .spot")).to_contain_text("<b>pudding has no rows")


def test_words_are_ranked_and_the_address_holds_the_place(open_report, page, demo_run, write):
    gold = [
        {"text": "A [[crane]] lifted steel beams.", "sense": "crane_bird"},
        {"text": "A [[python]] hissed.", "sense": "python_snake"},
    ]
    open_report(demo_run, "--gold", write("gold.jsonl", gold))
    words = page.locator("#list button")
    expect(words.first).to_contain_text("crane.n0%")
    expect(words.nth(1)).to_contain_text("python.n100%")
    expect(words.last).to_contain_text("≈")
    expect(page.locator("#word .confused")).to_contain_text("crane_bird was taken for crane_machine 1 time in the gold")
    page.fill("#search", "mice")
    words.click()
    expect(page.locator("#word > h3")).to_be_in_viewport()
    page.click("header a:text('Rules')")
    page.reload()
    expect(page.locator("#rules h2")).to_be_in_viewport()
    expect(page.locator("#search")).to_have_value("mice")
    page.go_back()
    expect(page.locator("#word > h3")).to_have_text("mouse.n")
    expect(page.locator("#word > h3")).to_be_in_viewport()


def test_a_report_of_one_word_has_only_its_figures(open_report, page, demo_run, write):
    gold = [
        {"text": f"A [[{word}]] flew.", "sense": sense}
        for word, sense in (("crane", "crane_bird"), ("bank", "river_bank"))
    ]
    open_report(demo_run, "--words", "crane", "--gold", write("gold.jsonl", gold))
    rows = (pd.read_parquet(demo_run / "labels").lemma == "crane").sum()
    expect(page.locator(".figures .card").nth(1)).to_have_text("1word")
    expect(page.locator(".figures")).to_contain_text("right on 1 gold")
    assert page.locator("#growth svg").first.locator("circle").last.text_content().endswith(f": {rows}")
    expect(page.locator("#rules")).to_have_count(0)
    expect(page.locator("main")).not_to_contain_text("bank.n")


def test_uses_that_fit_no_sense_are_shown_with_their_word(open_report, page, grow_demo, write, tmp_path):
    texts = [f"The bank lent {number} dollars to the firm." for number in range(30)]
    texts += [f"The blood bank has {number} donors." for number in range(10)]
    senses = "lemma,pos,sense,definition\nbank,n,lender,a firm that lends money\nbank,n,shore,land beside a river\n"
    corpus = write("c.jsonl", [{"text": text} for text in texts])
    assert grow_demo(corpus=[corpus], inventory=write("senses.csv", senses)).status == 0
    open_report(tmp_path / "run")
    page.evaluate("location.hash = '#tab=words'")
    block = page.locator(".unlisted")
    expect(block).to_contain_text("About 25% fit no sense")
    expect(block.locator(".chips")).to_contain_text("blood")
    expect(block.locator(".line")).to_have_count(8)


def test_an_audits_intervals_and_its_counts_by_group(page, cli, hostile_run, tmp_path):
    run = shutil.copytree(hostile_run, tmp_path / "run", copy_function=os.link)

    def ask(questions):
        return [next(iter(question.senses)) for question in questions]

    result = sensegrow.audit(run, teacher=ask, answers=30, by="doc_id")
    assert cli("report", run, "--out", tmp_path / "report.html").status == 0
    page.goto((tmp_path / "report.html").as_uri())
    audits = page.locator("#audits")
    expect(audits).to_contain_text("The figures measure agreement with ask().")
    bird, *by_group = (sense for sense in result.senses if sense.sense == "crane_bird")
    row = audits.locator("tr", has_text="crane_bird")
    expect(row).to_contain_text(f"{bird.count.estimate} {bird.count.low} to {bird.count.high}")
    audits.locator("select").select_option("crane.n · crane_bird")
    expect(audits.locator(".group")).to_have_count(len(by_group))
    expect(audits.locator(".group title").first).to_contain_text(f"{by_group[0].group}: {by_group[0].count.estimate} (")

"""Uses that an inventory does not list. The sentences are put together from model-written lists of words."""

import json
import random
from collections import Counter

import pytest

import sensegrow
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.review.session import Session
from sensegrow.bootstrap.rounds.questions import items_of
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.pages.report import word_report
from sensegrow.rules import load_tagger

WORDS = {
    "bird": "marsh nest wings feathers flock heron migrate eggs beak wetland",
    "machine": "steel hoist lift construction cable beams tower operator load site",
    "stars": "constellation sky stars telescope southern galaxy",
}
HEADER = "lemma,pos,sense,definition\n"
BIRD = "crane,n,bird,a tall wading bird with long legs that nests in marshes\n"
ORIGAMI = "crane,n,origami,a figure that is folded from a square of paper\n"
MACHINE = "crane,n,machine,a machine that lifts heavy loads on a construction site\n"
AT_WORK = "The operator of the crane can hoist a heavy load with its steel cable."
BANKS = "bank,n,lender,a financial institution that takes deposits and lends money\nbank,n,shore,land beside a river\n"


def sentences(kind, count, word="crane"):
    chooser = random.Random(0)
    drawn = (chooser.sample(WORDS[kind].split(), 5) for _ in range(count))
    return [f"The {a} and {b} of the {word} by the {c}, {d} and {e}." for a, b, c, d, e in drawn]


@pytest.fixture
def grow(grow_demo, write):
    counts = {"bird": 150, "machine": 50}
    records = [
        {"id": f"{kind} {at}", "text": own} for kind in counts for at, own in enumerate(sentences(kind, counts[kind]))
    ]

    def grow(senses, *options, corpus=records):
        result = grow_demo(*options, corpus=[write("c.jsonl", corpus)], inventory=write("senses.csv", HEADER + senses))
        assert result.status == 0, result.err
        return result

    return grow


@pytest.fixture
def tag(tmp_path):
    return lambda text: sensegrow.load(tmp_path / "run").tag(text)[0]


def kinds(rows):
    return Counter((row["doc_id"].split()[0], row["sense"]) for row in rows)


def test_unlisted_uses_get_no_rows_and_are_named_until_a_sense_is_added(grow, labels, tag, cli, write, tmp_path):
    said = grow(BIRD + ORIGAMI).out
    assert set(kinds(labels())) == {("bird", "bird")}
    assert tag(AT_WORK).sense is None
    (line,) = (line for line in said.splitlines() if "fit no sense" in line)
    share, _, keywords = line.partition(": ")
    assert share == "About 25% of the uses of crane.n fit no sense"
    assert set(keywords.split(", ")) <= set(WORDS["machine"].split())

    gold = write("gold.jsonl", [{"text": AT_WORK, "start": 20, "end": 25, "sense": "bird"}])
    cli("evaluate", gold, "--run", tmp_path / "run", "--predictions", tmp_path / "answers.jsonl")
    answer = json.loads((tmp_path / "answers.jsonl").read_text())
    assert answer["sense"] in ("bird", "origami")
    assert answer["confidence"] < 0.5

    assert "fit no sense" not in grow(BIRD + ORIGAMI + MACHINE).out
    assert set(kinds(labels())) == {("bird", "bird"), ("machine", "machine")}


def test_a_run_is_closed_and_opened_again(grow, tag):
    grow(BIRD + ORIGAMI)
    assert "fit no sense" not in grow(BIRD + ORIGAMI, "--closed").out
    assert tag(AT_WORK).sense is not None
    assert "Nothing new" in grow(BIRD + ORIGAMI).out
    grow(BIRD + ORIGAMI, "--no-closed")
    assert tag(AT_WORK).sense is None


def test_a_lone_sense_has_other_unless_it_is_closed(grow, labels, write):
    grow(BIRD)
    assert set(kinds(labels())) == {("bird", "bird"), ("machine", "other")}
    grow(BIRD, "--closed", "--seeds", write("seeds.jsonl", [{"text": "A [[crane]] flew.", "sense": "bird"}]))
    assert {row["sense"] for row in labels()} == {"bird"}


def test_closed_needs_a_list(grow_demo):
    result = grow_demo("--closed", "--words", "crane", inventory=None)
    assert (result.status, "give --inventory" in result.err) == (2, True)


def test_a_compound_that_means_something_else_has_no_sense_though_the_corpus_lacks_it(grow, tag, write):
    corpus = [{"text": f"The bank lent {amount} dollars to the firm."} for amount in range(30)]
    grow(BANKS, corpus=corpus)
    assert tag("The blood bank opens at nine.").sense is None
    assert tag("The commercial bank opens at nine.").sense == "lender"
    seeds = write("seeds.jsonl", [{"text": "Donors came to the blood [[bank]].", "sense": "lender"}])
    grow(BANKS, "--seeds", seeds, corpus=corpus)
    assert tag("The blood bank opens at nine.").sense == "lender"


def test_a_seed_outranks_the_suspicion(grow, tag, write):
    seeds = write("seeds.jsonl", [{"text": AT_WORK, "start": 20, "end": 25, "sense": "origami"}])
    grow(BIRD + ORIGAMI, "--seeds", seeds)
    assert (tag(AT_WORK).sense, tag(AT_WORK).confidence) == ("origami", 1)


@pytest.mark.parametrize("term", ["brachydactyly", "zorblaxia"])
def test_a_term_that_is_used_in_one_way_keeps_its_sense_however_poor_the_definition(grow, labels, term):
    corpus = [{"id": f"one {at}", "text": text} for at, text in enumerate(sentences("stars", 60, term))]
    grow(f"{term},n,it,digits that look too short for the hand\n", corpus=corpus)
    assert set(kinds(labels())) == {("one", "it")}


def test_none_of_these_in_review_teaches_what_is_unlisted(grow, cli, labels, tmp_path):
    """WordNet's constellation has a capital, so only the answers can show that these uses are none of the senses."""
    kinds_and_counts = ("bird", 100), ("machine", 100), ("stars", 60)
    corpus = [
        {"id": f"{kind} {at}", "text": own}
        for kind, count in kinds_and_counts
        for at, own in enumerate(sentences(kind, count))
    ]
    grow(BIRD + MACHINE, corpus=corpus)
    assert sum(row["doc_id"].startswith("stars") for row in labels()) >= 10
    run = open_run(str(tmp_path / "run"))
    sitting = Session(run, load_tagger(run.model()))
    for _ in range(12):
        item = sitting.view().item
        kind = item.doc_id.split()[0]
        sitting.decide(item.id, None if kind == "stars" else kind)
    assert "fit no sense" in cli("grow", "--out", tmp_path / "run").out
    assert set(kinds(labels())) == {("bird", "bird"), ("machine", "machine")}


def test_a_question_that_was_drawn_at_random_says_so_and_calibrates(grow, cli, tmp_path):
    grow(BIRD + MACHINE)
    run = open_run(str(tmp_path / "run"))
    sitting = Session(run, load_tagger(run.model()))
    for count, has_random in (15, False), (1, True):
        for _ in range(count):
            item = sitting.view().item
            sitting.decide(item.id, item.doc_id.split()[0])
        drawn = [(own.drawn, own.probability) for own in sitting.verdicts.values() if own.drawn != "question"]
        assert drawn == [("random", 1 / 200)] * has_random
        assert cli("grow", "--out", tmp_path / "run").status == 0
        assert ("recalibration" in dict(open_run(str(tmp_path / "run")).model().parts)) == has_random


def test_a_line_that_the_report_shows_as_unlisted_can_be_corrected(grow, cli, labels, tmp_path):
    grow(BIRD + ORIGAMI)
    run = open_run(str(tmp_path / "run"))
    report = word_report(run, run.model(), (), None, Reporter(), live=True)
    occurrence = report.details["crane.n"].unlisted[0][4]
    item = next(own for own in items_of(report.others) if own.id == occurrence)
    Session(run, load_tagger(run.model())).correct(item, "origami")
    assert cli("grow", "--out", tmp_path / "run").status == 0
    assert [(row["id"], row["sense"]) for row in labels() if row["origin"] == "review"] == [(occurrence, "origami")]

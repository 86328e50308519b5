"""What the labels of a user's own senses are worth, and what is said where they are not good."""

import json
import random
from collections import Counter

import pytest

from sensegrow.bootstrap.evidence.model_parts import INVENTORY
from sensegrow.bootstrap.run.folder import open_run

# Model-written words for made-up sentences.
WORDS = {
    "bird": "marsh nest wings feathers flock heron migrate eggs beak wetland",
    "machine": "steel hoist lift construction cable beams tower operator load site",
}
SENSES = """lemma,pos,sense,definition
crane,n,bird,a tall wading bird with long legs that nests in marshes
crane,n,machine,a machine that lifts heavy loads on a construction site
"""
DECOY = "crane,n,decoy,a sweet dessert of chocolate and cream baked in an oven\n"


def sentences(sense, count, random_seed=0):
    chooser = random.Random(random_seed)
    drawn = (chooser.sample(WORDS[sense].split(), 5) for _ in range(count))
    return [f"The {a} and {b} of the crane by the {c}, {d} and {e}." for a, b, c, d, e in drawn]


@pytest.fixture
def corpus(write):
    counts = {"bird": 20, "machine": 280}
    texts = {f"{sense} {at}": each for sense in counts for at, each in enumerate(sentences(sense, counts[sense]))}
    return write("c.jsonl", [{"id": name, "text": text} for name, text in texts.items()])


@pytest.fixture
def grow(grow_demo, corpus, write):
    def grow(senses, *options, **where):
        result = grow_demo(*options, **{"corpus": [corpus], "inventory": write("senses.csv", senses)} | where)
        assert result.status == 0, result.err
        return result

    return grow


def test_a_rare_sense_gets_rows_and_a_decoy_none(grow, labels, cli, tmp_path):
    result = grow(SENSES + DECOY)
    rows = Counter((row["doc_id"].split()[0], row["sense"]) for row in labels())
    assert set(rows) == {("bird", "bird"), ("machine", "machine")}
    assert rows["bird", "bird"] >= 15
    for said in (result.out, cli("status", tmp_path / "run").out):
        assert "crane.n: decoy has no rows, and the corpus shows no sign of it; if it is there, add an example" in said


def test_an_empty_other_is_no_weak_spot(grow, labels, demo_data):
    spots = grow(SENSES + "crane,n,other,\n", "--json", corpus=[demo_data / "corpus.jsonl"]).rows()[0]["weak_spots"]
    assert ({row["sense"] for row in labels()}, spots) == ({"bird", "machine"}, [])


def test_senses_that_say_the_same_are_named_and_doubted(grow, labels, write):
    twin = "crane,n,hoist,a machine that lifts heavy loads at a construction site\n"
    spots = grow(SENSES + twin, "--json").rows()[0]["weak_spots"]
    (confused,) = (each for each in spots if each["kind"] == "confused")
    assert (confused["word"], confused["senses"]) == ("crane.n", ["machine", "hoist"])
    assert "merge" in confused["next_step"]
    assert confused["precision"] < 0.8 < min(row["confidence"] for row in labels() if row["sense"] == "bird")
    one_more = write("later.txt", sentences("machine", 1, random_seed=1)[0])
    assert confused in grow(SENSES + twin, "--json", corpus=[one_more]).rows()[0]["weak_spots"]


def test_a_word_that_an_intake_does_not_meet_keeps_its_weak_spots(grow, corpus, write):
    senses = SENSES + DECOY + "bank,n,money,a firm that lends money\nbank,n,river,the land beside a river\n"
    grow(senses)
    later = grow(senses, "--json", corpus=[write("later.txt", "The bank lent money to a firm.")])
    assert sorted(each["senses"] for each in later.rows()[0]["weak_spots"]) == [["decoy"], ["river"]]
    assert "Weak spots: starved 1" in grow(senses.replace(DECOY, ""), "--rounds", 0).out


def test_a_floor_that_is_given_holds_for_every_row(grow, labels, manifest):
    grow(SENSES, "--min-confidence", 0.99)
    assert all(row["confidence"] >= 0.99 for row in labels())
    assert not manifest()["settings"]["by_rank"]


def test_copies_of_sentences_in_other_files_change_nothing(grow, corpus, write, labels):
    grow(SENSES, "--top-k", 7, out="once")
    records = [json.loads(line) for line in corpus.read_text().splitlines()]
    copies = write("copies.jsonl", [each | {"id": f"copy {each['id']}"} for each in records])
    grow(SENSES, "--top-k", 7, corpus=[corpus, copies])
    assert len({row["text"] for row in labels()}) == len(labels()) == len(labels("once"))


def test_a_sense_at_its_cap_takes_newer_rows(grow, labels, write):
    grow(SENSES, "--top-k", 1, "--rounds", 10)
    before = {row["id"] for row in labels() if row["sense"] == "machine"}
    later = write("later.jsonl", [{"text": each} for each in sentences("machine", 30, random_seed=1)])
    grow(SENSES, "--rounds", 2, corpus=[later])
    rows = [row for row in labels() if row["sense"] == "machine"]
    assert (len(before), len(rows)) == (10, 10)
    assert [row["source"] for row in rows if row["id"] not in before] == [str(later)] * 2


def test_dev_recalibrates_the_labels_and_tag_and_evaluate(grow, cli, write, labels, tmp_path):
    # By this gold, a third of the sure answers are wrong.
    texts = [each.replace("crane", "[[crane]]") for each in sentences("machine", 150, random_seed=2)]
    gold = write(
        "dev.jsonl", [{"text": text, "sense": "machine" if at % 3 else "bird"} for at, text in enumerate(texts)]
    )
    errors = []
    for out, options in (("plain", ()), ("run", ("--dev", gold))):
        grow(SENSES, *options, out=out)
        scores = cli("evaluate", gold, "--run", tmp_path / out, "--json", "--predictions", tmp_path / "p.jsonl")
        errors.append(scores.rows()[0]["reliability"]["calibration_error"])
    assert errors[1] < 0.08 < 0.25 < errors[0]
    sure = [row["confidence"] for row in labels() if row["sense"] == "machine"]
    assert 0.55 < sum(sure) / len(sure) < 0.8
    (tagged,) = cli("tag", "--run", tmp_path / "run", "--text", sentences("machine", 1, 2)[0], "--json").rows()
    assert tagged["confidence"] == json.loads((tmp_path / "p.jsonl").read_text().splitlines()[0])["confidence"]


def test_a_definition_is_linked_to_the_wordnet_sense_that_says_the_same(grow, tmp_path, wordnet):
    for out, options in (("linked", ()), ("unlinked", ("--no-link",))):
        grow(SENSES + DECOY, "--rounds", 0, *options, out=out)
    linked, unlinked = (open_run(str(tmp_path / out)).model().load(INVENTORY).link for out in ("linked", "unlinked"))
    assert linked.tolist() == [wordnet.find_sense("crane%1:05:00::"), wordnet.find_sense("crane%1:06:00::"), -1]
    assert unlinked.tolist() == [-1] * 3


def test_an_edit_of_one_word_leaves_the_others_as_they_were(grow_demo, demo_data, write, cli, tmp_path):
    def tagged():
        return cli("tag", "--run", tmp_path / "run", "--text", "The python ate a mouse.", "--json").rows()

    senses = (demo_data / "inventory.csv").read_text()
    assert grow_demo(inventory=write("senses.csv", senses)).status == 0
    before = [(row["sense"], row["confidence"]) for row in tagged()]
    assert grow_demo(inventory=write("senses.csv", senses + "bank,n,tilt,the tilt of an aircraft,\n")).status == 0
    assert [(row["sense"], row["confidence"]) for row in tagged()] == before


@pytest.mark.parametrize("draw", range(2))
def test_right_seeds_take_no_senses_rows_away(grow, labels, write, draw):
    grow(SENSES, out="none")
    wanted = Counter(row["sense"] for row in labels("none"))
    for count, senses in ((1, ["machine"]), (1, ["bird"]), (3, WORDS), (10, WORDS)):
        seeds = [
            {"text": text.replace("crane", "[[crane]]"), "sense": sense}
            for sense in senses
            for text in sentences(sense, count, random_seed=draw + 5)
        ]
        grow(SENSES, "--seeds", write("seeds.jsonl", seeds), out=(out := f"{count}-{next(iter(senses))}"))
        right = Counter(row["sense"] for row in labels(out) if (row["doc_id"] or "").startswith(row["sense"]))
        assert right >= wanted

"""Abbreviations, from an inventory of bare expansions."""

import pytest

from sensegrow.bootstrap.inventory.abbreviations import is_long_form

RECEPTOR, ROOM = "estrogen receptor", "emergency room"


@pytest.fixture
def grow(grow_demo, write):
    def grow(texts, *options, senses=f"lemma,sense\nER,{RECEPTOR}\nER,{ROOM}\n"):
        corpus = write("c.jsonl", [{"text": each} for each in texts])
        result = grow_demo(*options, corpus=[corpus], inventory=write("senses.csv", senses))
        assert result.status == 0, result.err

    return grow


@pytest.fixture
def tag(cli, tmp_path):
    return lambda text: cli("tag", "--run", tmp_path / "run", "--text", text, "--json").rows()


@pytest.mark.parametrize(
    ("phrase", "short", "spells_it"),
    [
        ("estrogen receptor", "ER", True),
        ("Department of Energy", "doe", True),
        ("master of science", "ms", True),
        ("electroencephalography", "EEG", True),
        ("long thin rope", "line", False),
        ("bass guitar", "BASS", False),
        ("receptor for estrogen", "ER", False),
        ("every room in a hospital where they are treated", "ER", False),
    ],
)
def test_long_forms(phrase, short, spells_it):
    assert is_long_form(phrase, short) == spells_it


def test_a_definition_settles_the_later_uses_in_its_document(grow, tag):
    grow(["The ER was full.", "Well, er, I do not know."])
    hospital = "The ambulance rushed the injured patient to the hospital ER."
    assert [row["sense"] for row in tag(hospital)] == [ROOM]
    for defined in ("We stained for estrogen receptors (ER).", "We stained for ER (Estrogen Receptor)."):
        rows = tag(f"{defined} {hospital}")
        assert [(row["sense"], row["origin"]) for row in rows] == [(RECEPTOR, "rule:abbreviations")] * 2
    rows = tag("The estrogen receptor (ER) binds. The ER is big. An emergency room (ER) treats. The ER is big.")
    assert [row["sense"] for row in rows] == [RECEPTOR, RECEPTOR, ROOM, ROOM]
    assert tag("Well, er, no.") == []


def test_a_definition_does_not_reach_the_next_document(grow, labels):
    grow(["The estrogen receptor (ER) binds.", "The ambulance took the injured patient to the hospital ER."])
    assert {row["text"][:8]: row["sense"] for row in labels()} == {"The estr": RECEPTOR, "The ambu": ROOM}


def test_long_forms_in_the_corpus_give_the_contexts_and_the_prior(grow, tag, cli, tmp_path):
    # Nothing in the expansions speaks of violins or of harbours.
    texts = [f"The orchestra's violins played near the estrogen receptor in concert {n}." for n in range(30)]
    texts += [f"Ships and boats sailed from the harbour past the emergency room on day {n}." for n in range(6)]
    grow([*texts, "Violins played in the ER concert.", "Ships sailed past the ER harbour."])
    assert tag("The orchestra played a violin concerto for the ER.")[0]["sense"] == RECEPTOR
    assert tag("A boat sailed into the harbour of the ER with the ships.")[0]["sense"] == ROOM
    (row,) = cli("tag", "--run", tmp_path / "run", "--text", "It was the ER.", "--explain", "--json").rows()
    (prior,) = (each["log_odds"] for each in row["explanation"]["reasons"] if each["kind"] == "prior")
    assert (prior if row["sense"] == RECEPTOR else -prior) > 0.5


def test_a_users_rule_may_have_the_name_of_ours(grow, tag, write):
    rules = write("r.toml", f'[[rule]]\nname = "abbreviations"\nword = "er"\nsense = "{ROOM}"\ncues = ["zorp"]\n')
    grow(["The ER was full."], "--rules", rules)
    assert tag("The zorp ER hormone.")[0]["origin"] == "rule:abbreviations"


def test_a_bare_name_that_is_no_expansion_is_refused(grow_demo, write):
    senses = write("senses.csv", "lemma,sense\nER,hospital\n")
    assert 'nothing says what "hospital" means' in grow_demo(inventory=senses).refusal()


@pytest.mark.parametrize("column", ["cues", "definition"])
def test_saying_more_of_an_abbreviation_keeps_its_long_forms(grow, tag, column):
    senses = f"lemma,sense,{column}\nECG,electrocardiogram,heart\nECG,epicatechin gallate,tea\n"
    grow(["The ECG was normal."], senses=senses)
    (row,) = tag("The electrocardiogram (ECG) was done after green tea.")
    assert row["sense"] == "electrocardiogram"


def test_bare_expansions_find_the_plural_and_explain_a_corpus_without_capitals(grow, tag, grow_demo, write, tmp_path):
    grow(["The ER was full."])
    assert len(tag("The ERs were full.")) == 1
    result = grow_demo(corpus=[write("small.txt", "the er was full")], inventory=tmp_path / "senses.csv", out="small")
    assert "must match in case" in result.refusal()

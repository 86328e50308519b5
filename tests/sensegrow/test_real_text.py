"""Headlines, lists, chat, addresses and names get the right words."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sensegrow

MARK = re.compile(r"\[([^][=]+)=([^][]+)\]")
LINES = Path(__file__).with_name("real_text.txt").read_text().splitlines()[1:]
INVENTORY = """lemma,pos,sense,definition,forms
ER,,room,the emergency room of a hospital,ER
ER,,receptor,a protein in cells that binds a hormone,
IL-2,,protein,a protein of the immune system,IL\N{NON-BREAKING HYPHEN}2
IL-2,,aircraft,an aircraft flown in the war,
General Motors,,firm,a maker of cars,General Motors|gm.com
being,n,creature,a living creature,
being,n,existence,the state of existing,
mine,n,pit,an excavation for coal,
mine,n,bomb,an explosive device,
bank,n,firm,a firm that keeps money,
bank,n,shore,the side of a river,
"""


@pytest.fixture(scope="module")
def seed_model(model):
    return sensegrow.load()


@pytest.fixture(scope="module")
def own(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "senses.csv").write_text(INVENTORY)
    (folder / "corpus.txt").write_text("The ER, IL-2 and the bank.")
    return sensegrow.grow(folder / "corpus.txt", folder / "run", inventory=folder / "senses.csv", rounds=0, workers=1)


def check(run, line):
    line = line.replace(r"\n", "\n").replace(r"\r", "\r")
    labels = run.tag(text := MARK.sub(r"\1", line))
    assert [each.word for each in labels] == [text[each.start : each.end] for each in labels]
    assert MARK.search(line)
    for mark in MARK.finditer(line):
        start, allowed = len(MARK.sub(r"\1", line[: mark.start()])), set(mark[2].split("|"))
        there = [each for each in labels if each.sense and each.start < start + len(mark[1]) and start < each.end]
        for names in [{each.lemma, f"{each.lemma}.{each.pos}"} for each in there] or [{"-"}]:
            assert names & allowed, mark[0]


@pytest.mark.parametrize("line", LINES)
def test_wordnets_words(seed_model, line):
    check(seed_model, line)


@pytest.mark.parametrize(
    "line",
    [
        "Both [ERs=er] and the [ER=er]'s staff, but not the [ERS=-] or the [ers=-].",
        *(f"[IL{hyphen}2=il-2] is a protein." for hyphen in ("-", "‐", "‑", "–", "−", r"-\n")),
        "[IL 2=-], [IL-21=-] and [IL - 2=-] are not.",
        "[General\N{NO-BREAK SPACE}Motors=general_motors] owns [gm.com=general_motors], not x.[gm.com=-].",
        "A living [being=being] is [being=-] fed.",
        "The [mine=mine] is [mine=-], and that is all.",
        r"The [bank=bank] feared [bank=-]-\nruptcy, says @[bank=-] on www.[bank=-].org.",
        r"They fished from the [ba-\nnk=bank].",
    ],
)
def test_a_users_words(own, line):
    check(own, line)


def test_the_confidence_includes_the_doubt_about_the_word(seed_model):
    def confidence(text, word):
        return next(each.confidence for each in seed_model.tag(text) if each.word == word)

    assert confidence("She bought a new saxophone.", "saxophone") > 0.99
    assert 0.5 < confidence("The ruins of Ur lie in Iraq.", "Ur") < 0.95
    alone = confidence("They had met Shakespeare there.", "Shakespeare")
    assert 0.5 < alone < confidence("William Shakespeare. They met Shakespeare.", "Shakespeare") < 1


WORDS = "the Bank BANK banks up turn it Mr John J n't t per cent co www com amp there is 12 iv é 🏦"
PIECES = [*WORDS.split(), *" \n\r-‑–.,:;'`/@#&<>[]()•¹", *(" ", " ", "-\n", "://", "&amp;", "<b>", "&eacute;", ".[3]")]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), min_size=1, max_size=3))
def test_any_text_gets_labels_in_order_that_its_neighbours_do_not_change(seed_model, own, texts):
    for run in (seed_model, own):
        for text, labels in zip(texts, run.tag(texts), strict=True):
            edges = [edge for each in labels for edge in (each.start, each.end)]
            assert edges == sorted(edges)
            assert all(each.word == text[each.start : each.end] and 0 <= each.confidence <= 1 for each in labels)
            assert [(each.word, each.lemma) for each in labels] == [(each.word, each.lemma) for each in run.tag(text)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Los niños juegan en el parque de la ciudad, y los padres hablan con un amigo del barrio. " * 2, "Spanish"),
        ("Дети играли в саду, а собака спала у старого дома на краю деревни.", "another language"),
        ("Oil prices rise. Bank cuts rates. Storm closes port. Team wins cup. " * 4, None),
        ("We ate pâté de foie gras à la carte in Le Mans, and the café had a view of the river. " * 2, None),
    ],
)
def test_text_in_another_language_gets_a_warning(cli, write, tmp_path, text, said):
    for arguments in (["--text", text], [write("a.txt", text), "--out", tmp_path / "out", "--workers", 1]):
        result = cli("tag", *arguments)
        assert result.status == 0
        assert (said in result.err) if said else ("read as English" not in result.err)


@pytest.mark.parametrize(
    ("text", "frame"),
    [
        ("She runs a shop.", "somebody _ object"),
        ("The tap runs to a tank.", "something _ preposition"),
        ("It is run by her.", "_ passive"),
    ],
)
def test_what_follows_a_verb_speaks_for_the_senses_with_that_frame(cli, text, frame):
    (row,) = (each for each in cli("tag", "--text", text, "--explain", "--json").rows() if each["lemma"] == "run")
    assert [each["name"] for each in row["explanation"]["reasons"] if each["kind"] == "frame"] == [frame]

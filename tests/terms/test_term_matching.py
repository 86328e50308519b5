"""Which phrases match a terminology's names, and which concept they get. The texts are model-written."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sensegrow
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tasks.terms.linking import Linker
from sensegrow.bootstrap.tasks.terms.matching import MatchKind, find_matches
from sensegrow.bootstrap.tasks.terms.short_forms import find_short_forms
from sensegrow.bootstrap.tasks.terms.stemming import singular_and_stem
from sensegrow.bootstrap.text.prepared import prepare_texts


@pytest.fixture(scope="module")
def run(shared_term_run):
    return sensegrow.load(shared_term_run)


def mentions(run, text):
    return [(label.word, label.sense) for label in run.tag(text) if label.sense]


def candidates(run, text):
    return {(label.word, concept) for label in run.tag(text) for concept in label.probabilities}


@pytest.mark.parametrize(
    ("phrase", "concept", "origin"),
    [
        ("renal failure", "X:11", "name"),
        ("RENAL FAILURE", "X:11", "name"),
        ("kidney stones", "X:12", "name"),
        ("renal-failure", "X:11", "name"),
        ("hemolytic anemias", "X:14", "name"),
        ("hypoplasia of the nails", "X:2", "variant"),
        ("hypoplastic nails", "X:2", "variant"),
    ],
)
def test_a_name_is_found_in_other_forms(run, phrase, concept, origin):
    (label,) = run.tag(f"She presented with {phrase} and was seen.")
    assert (label.word, label.sense, label.origin) == (phrase, concept, origin)


def test_a_word_that_the_synonyms_swap_is_swapped_in_other_names(run):
    assert ("kidney atrophy", "X:13") in candidates(run, "She presented with kidney atrophy.")
    assert not candidates(run, "She presented with liver atrophy.")


def test_an_acronym_needs_its_capitals(run):
    assert candidates(run, "It was said that WAS is rare, and Was it?") == {("WAS", "X:8")}


def test_an_abbreviation_holds_only_in_the_document_that_defines_it(run):
    defining, other = run.tag(["Marsh fever syndrome (MFS) is rare. Most with MFS recover.", "Most with MFS recover."])
    assert [(label.word, label.sense, label.origin) for label in defining][1:] == [("MFS", "X:3", "abbreviation")] * 2
    assert other == []


def test_a_short_form_may_be_a_part_of_a_longer_name(run):
    text = "Marsh fever syndrome (MFS) antibody deficiency is rare. He has MFS antibody deficiency."
    expected = {("Marsh fever syndrome (MFS) antibody deficiency", "X:15"), ("MFS antibody deficiency", "X:15")}
    assert expected <= candidates(run, text)


def test_an_acronym_that_the_document_defines_otherwise_loses_its_concept(run):
    plain, defined = run.tag(["The WAS was high.", "The wind and sun (WAS) was high."])
    assert defined[0].probabilities["X:8"] < plain[0].probabilities["X:8"]


def test_coordination(run):
    found = candidates(run, "She presented with palmar and plantar pits.")
    assert found == {("palmar and plantar pits", "X:4"), ("plantar pits", "X:5")}


def test_a_broader_concept_inside_a_mention_is_one_too_with_an_id_of_its_own(cli, shared_term_run):
    rows = cli("tag", "--run", shared_term_run, "--text", "Él presented with ulcerative colitis.", "--json").rows()
    assert [(row["text"][row["start"] : row["end"]], row["sense"]) for row in rows] == [
        ("ulcerative colitis", "X:7"),
        ("colitis", "X:6"),
    ]
    assert len({row["id"] for row in rows}) == 2


def test_no_name_runs_across_sentences_or_documents(run):
    assert run.tag(["It was renal. Failure came later.", "It was renal", "failure came later"]) == [[], [], []]


def test_the_reasons_add_up_to_the_log_odds(run):
    (why,) = run.explain("She presented with hypoplastic nails.")
    assert "derived phrase" in {reason.name for reason in why.reasons}
    assert sum(reason.log_odds for reason in why.reasons) == pytest.approx(why.lead, abs=0.03)


PLACES = {
    "id": ["US", "FR", "TX", "P1", "P2", "M", "D", "L"],
    "name": ["United States", "France", "Texas", "Paris", "Paris", "Mobile", "San Antonio", "Le Havre"],
    "parents": ["", "", "US", "FR", "TX", "US", "TX", "FR"],
    "weight": [3e8, 6e7, 3e7, 2e6, 2.5e4, 2e5, 1.4e6, 1.7e5],
}


def test_a_gazetteer_goes_by_capitals_weight_and_the_documents_other_places(tmp_path):
    texts = [f"Day {day}: a flight from San Antonio to Le Havre left the United States." for day in range(5)]
    run = sensegrow.grow({"text": texts}, tmp_path / "run", terms=PLACES, quiet=True)

    def paris(text):
        return next(label for label in run.tag(text) if label.word == "Paris").probabilities

    alone = paris("We drove to Paris.")
    beside_texas = paris("We drove across Texas to Paris, and then to San Antonio.")
    assert alone["P1"] > alone["P2"]
    assert beside_texas["P2"] > beside_texas["P1"]
    assert not mentions(run, "Her mobile rang.")
    assert {("U.S.", "US"), ("French", "FR")} <= candidates(run, "The U.S. envoy met a French one.")


def test_another_language_has_its_own_stems_and_function_words(tmp_path):
    terms = {"E:1": "insuficiencia renal", "E:2": "dolor de cabeza"}
    texts = ["Tiene dolores de cabeza y dos insuficiencias renales.", "El dolor de la cabeza sigue."]
    run = sensegrow.grow({"text": texts}, tmp_path / "run", terms=terms, language="es", quiet=True)
    rows = sorted((row["text"][row["start"] : row["end"]], row["sense"]) for row in run.labels().to_pylist())
    assert rows == [("dolor de la cabeza", "E:2"), ("dolores de cabeza", "E:2"), ("insuficiencias renales", "E:1")]


WORDS = ["renal", "failure", "nail", "nails", "hypoplasia", "of", "the", "tremor", "ulcerative", "colitis", "blue", ","]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=9))
def test_the_matcher_finds_every_span_that_has_the_stems_of_a_name(shared_term_run, words):
    scorer = Linker.load(open_run(str(shared_term_run)).model()).scorer
    links = {"of", "the", ","}

    def stems(phrase):
        return sorted(singular_and_stem(word, "en")[1] for word in phrase if word not in links)

    names = [stems(name.lower().split()) for name in scorer.terminology.name.to_pylist()]
    expected = {
        (start, stop)
        for start, stop in itertools.combinations(range(len(words) + 1), 2)
        if not {words[start], words[stop - 1]} & links and stems(words[start:stop]) in names
        if not any(set(words[first : first + 4]) <= links for first in range(start, stop - 3))
    }
    read = scorer.index.vocabulary.read(prepare_texts([" ".join(words)]))
    matches = find_matches(read, find_short_forms(read), scorer.index)
    spans = matches.spans[matches.kind == MatchKind.PLAIN]
    assert set(zip(spans.start.tolist(), spans.stop.tolist(), strict=True)) == expected


PIECES = [
    *WORDS,
    "(",
    ")",
    "MFS",
    "(MFS)",
    "WAS",
    "and",
    "-",
    ".",
    "\n\n",
    "é",
    "😀",
    "OF",
    "marsh fever syndrome",
    "7",
    "\u00ad",
]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join), min_size=1, max_size=3))
def test_a_text_gets_the_same_labels_alone_as_among_others(run, texts):
    together = run.tag(iter(texts))
    assert [list(labels) for labels in together] == [list(run.tag(text)) for text in texts]
    for text, labels in zip(texts, together, strict=True):
        assert all(label.word == text[label.start : label.end] == label.word.strip() for label in labels)
        assert len({(label.start, label.end) for label in labels}) == len(labels)


LIST = {
    "kidney": ["renal failure", "kidney failure"],
    "flu": ["influenza", "flu"],
    "us": ["United States", "America"],
    **{name: name for name in ("IBM", "Google", "Nestlé", "McDonald's", "USB cable", "hepatitis A", "hepatitis B")},
    **{name: name for name in ("West Virginia", "National unity", "type 1 diabetes", "type 2 diabetes", "R")},
}


@pytest.fixture(scope="module")
def short_list(tmp_path_factory):
    texts = ["Shares of IBM, Google and Nestlé rose.", "He has renal failure and influenza, as does she."]
    return sensegrow.grow({"text": texts}, tmp_path_factory.mktemp("list") / "run", terms=LIST, quiet=True)


@pytest.mark.parametrize(
    ("text", "concepts"),
    [
        ("He has kidney failure and flu.", ["kidney", "flu"]),
        ("They came to America.", ["us"]),
        ("Shares of IBM, Google, Nestlé and McDonald's rose.", ["IBM", "Google", "Nestlé", "McDonald's"]),
        ("Bring two USB cables.", ["USB cable"]),
        ("It was a hepatitis B infection.", ["hepatitis B"]),
        ("We drove west of Virginia.", []),
        ("She spoke at the United Nations.", []),
    ],
)
def test_a_typed_list_gets_its_names_as_listed_and_no_others(short_list, text, concepts):
    labels = [label for label in short_list.tag(text) if label.sense]
    assert [(label.sense, label.origin) for label in labels] == [(concept, "name") for concept in concepts]


def test_two_coordinated_words_and_a_name_of_one_letter_are_candidates(short_list):
    assert ("type 1 and type 2 diabetes", "type 1 diabetes") in candidates(
        short_list, "Both type 1 and type 2 diabetes."
    )
    assert candidates(short_list, "We use R daily, and no r.") == {("R", "R")}

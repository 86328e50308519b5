"""The sentences are model-written."""

import pytest

from sensegrow.bootstrap.tasks.sentences.tables import LabelScheme
from sensegrow.rules.pairs import PAIR_RULES, PairMaker, rule_labels


@pytest.fixture(scope="module")
def rewrite(model):
    maker = PairMaker(model, list(PAIR_RULES))
    return lambda rule, text: next((each.text for each in maker([text]) if each.rule == rule), None)


@pytest.mark.parametrize(
    ("rule", "text", "wanted"),
    [
        ("passive", "The farmer painted the fence.", "The fence was painted by the farmer."),
        ("passive", "She wrote two letters in the garden.", "Two letters were written by her in the garden."),
        ("passive", "A boy is eating a slice of bread", "A slice of bread is being eaten by a boy"),
        ("passive", "The company sells old cars.", "Old cars are sold by the company."),
        ("passive", "The house has a garden.", None),
        ("passive", "She gave the boy a book.", None),
        ("passive", "The guests arrived the next day.", None),
        ("negation", "The water was cold.", "The water was not cold."),
        ("negation", "The water is not cold.", "The water is cold."),
        ("negation", "She bought a café’s chair.", "She did not buy a café’s chair."),
        ("negation", "He can swim.", "He cannot swim."),
        ("negation", "Nobody is here.", None),
        ("negation", "The man is never late.", None),
        ("antonym", "It is an expensive hotel.", "It is a cheap hotel."),
        ("antonym", "It is not expensive.", None),
        ("synonym", "They are physicians.", "They are doctors."),
        ("hypernym", "It is an oak.", "It is a wood."),
        ("hypernym", "It is not a violin.", None),
        ("scrambled", "Too few words.", None),
    ],
)
def test_a_rewriting(rewrite, rule, text, wanted):
    assert rewrite(rule, text) == wanted


def test_the_substitute_follows_the_tagged_sense(rewrite):
    assert rewrite("antonym", "It is an old car.") == "It is a new car."
    assert rewrite("antonym", "They are old people.") == "They are young people."


def test_scrambling_keeps_the_words(rewrite):
    text = "The old farmer painted the long fence twice."
    mixed = rewrite("scrambled", text)
    assert mixed != text
    assert sorted(mixed[:-1].split()) == sorted(text[:-1].split())


def test_the_rules_use_the_seeds_own_labels():
    rules = ["synonym", "hypernym", "negation", "scrambled"]
    assert list(rule_labels(LabelScheme("paraphrase", ("0", "1"), "1"), rules).values()) == [1, 0, 0, 0]
    assert list(rule_labels(LabelScheme("entailment", ("entailment", "not_entailment")), rules).values()) == [
        0,
        0,
        1,
        1,
    ]
    assert rule_labels(LabelScheme("entailment", ("a", "b", "c")), rules) == {}

"""A teacher's reliability. The texts are random letters, or from two model-written lists of words."""

import random
import string

import pytest

from sensegrow.bootstrap.inventory.verdicts import Item, TeacherAnswer
from sensegrow.bootstrap.rounds.teachers import reliability

WORDS = {
    "bird": ["marsh", "nest", "wings", "flock", "feathers", "migrate", "eggs", "beak"],
    "machine": ["steel", "lifted", "harbour", "cable", "tons", "operator", "beams", "girder"],
}
TEACHERS = {
    "right": (lambda truth, draw: truth, 0.93, 1),
    "wrong one time in five": (lambda truth, draw: truth if draw.random() < 0.6 else draw.choice([*WORDS]), 0.7, 0.92),
    "at random": (lambda truth, draw: draw.choice([*WORDS]), 0.5, 0.6),
    "always the first": (lambda truth, draw: "bird", 0.5, 0.6),
}
MODELS = {"knows": lambda truth: (truth, 0.9), "is sure of one sense": lambda truth: ("machine", 0.99)}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("teacher", TEACHERS)
@pytest.mark.parametrize("seed", range(3))
def test_a_teacher_is_judged_alike_whether_or_not_the_model_has_learned(teacher, model, seed):
    draw = random.Random(seed)
    answer, least, most = TEACHERS[teacher]
    answers = []
    for truth in [*WORDS] * 60:
        text = " ".join(["crane", *draw.sample(WORDS[truth], 4)])
        item = Item("", "", None, text, 0, 5, 0, "crane", "n", *MODELS[model](truth))
        answers.append(TeacherAnswer(item, "", 2, "", answer(truth, draw)))
    assert least <= reliability(answers) <= most


@pytest.mark.parametrize("seed", range(8))
def test_a_few_answers_that_mostly_name_one_class_and_ignore_the_model_are_guesses(seed):
    # What a very small LLM said of some news items, by the model's label. Under a quarter of it was right.
    said = {
        "business": ["business"] * 16 + ["sports"],
        "sports": ["business"] * 6 + ["technology"],
        "technology": ["business"] * 11 + ["sports", "sports", "technology", "world"],
        "world": ["business"] * 11 + ["technology"],
    }
    draw = random.Random(seed)
    answers = []
    for label, given in said.items():
        for sense in given:
            text = " ".join("".join(draw.choices(string.ascii_lowercase, k=6)) for _ in range(30))
            item = Item("", "", None, text, 0, len(text), 0, "", "n", label, draw.choice([0.4, 0.5, 0.6, 0.9]))
            answers.append(TeacherAnswer(item, "", 4, "", sense))
    assert reliability(answers) < 0.27

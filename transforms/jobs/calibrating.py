"""Score a model on `--dev`, and calibrate its confidence on that and on random samples of checked labels."""

import dataclasses
from dataclasses import dataclass

from sensegrow.bootstrap.audit.results import audited_words
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.evaluation.answers import Answerer
from sensegrow.bootstrap.evaluation.metrics import score
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.inventory.instances import Gold
from sensegrow.bootstrap.rounds.teachers import known_share
from sensegrow.bootstrap.run.quotations import read_answers
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.tagging.decisions import RECALIBRATION, JudgedLabel, Recalibration
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.rules import load_tagger


@dataclass(frozen=True)
class Calibrated:
    """A model with its confidence calibrated on all the checked labels, and its accuracy on `--dev`."""

    model: Model
    dev_accuracy: float | None  # None without `--dev`


def _judged_by_people(run: RunState) -> list[JudgedLabel]:
    """Return each label that was drawn at random for review, with its confidence then and whether it was right.

    Other review decisions are biased: questions are chosen for being uncertain, and a person picks wrong lines.
    A sample of chosen words calibrates only those words. A sample of all words is recorded without lemmas, since
    each word is corrected by its own decisions.
    """
    judged = []
    for verdict in run.learned_verdicts():
        item = verdict.item
        draws = [(draw.sense, draw.confidence, bool(audited_words(draw.audit))) for draw in verdict.draws]
        if verdict.drawn == "random":
            draws.append((item.sense, verdict.estimated or item.confidence, verdict.of_some_words))
        for sense, confidence, picked in draws:
            if sense:  # an audit also draws rows that have no label
                judged.append(JudgedLabel(item.lemma if picked else "", confidence, verdict.sense == sense, picked))
    return judged


def _judged_by_teacher(run: RunState) -> list[JudgedLabel]:
    """Return each label that was drawn at random for the teacher, with whether that fallible teacher agreed."""
    answers = [answer for answer in read_answers(run.folder) if answer.sense]
    drawn = [answer for answer in answers if answer.probability and answer.item.sense]
    known = known_share(answers) if drawn else 0
    return [
        JudgedLabel(
            "", own.estimated or own.item.confidence, own.sense == own.item.sense, False, known, max(own.choices, 2)
        )
        for own in drawn
    ]


def _evaluate_on_dev(run: RunState, model: Model) -> tuple[float | None, list[JudgedLabel]]:
    """Return the model's accuracy on `--dev`, and its predictions there with whether each was right."""
    if run.settings.dev is None:
        return None, []
    tagger = load_tagger(dataclasses.replace(model, run_code=True), cores())
    answers = Answerer(tagger, model.load(WORDNET)).answer(run.load_stored("dev", Gold))
    lemmas = {tagger.inventory.name(group): lemma for group, lemma in enumerate(tagger.inventory.lemma.to_pylist())}
    judged = [
        JudgedLabel(lemmas[answer.word], answer.confidence, answer.senses[0] in answer.gold)
        for answer in answers
        # An answer that a seed gave, or of a word with one sense, is certain and tells nothing.
        if answer.word in lemmas and answer.confidence is not None and answer.confidence < 1
    ]
    return round(score(answers).accuracy, 6), judged


def calibrate(run: RunState, model: Model) -> Calibrated:
    """Score a model on `--dev`, and calibrate it on that and on random labels that people or the teacher checked."""
    model = model.without(RECALIBRATION)
    accuracy, judged = _evaluate_on_dev(run, model)
    judged += _judged_by_people(run) + _judged_by_teacher(run)
    if judged:
        model = model.with_part(RECALIBRATION, Recalibration.fit(judged))
    return Calibrated(model, accuracy)

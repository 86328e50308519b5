"""Hold a model against what people have judged: score it on `--dev`, and recalibrate its confidence."""

import dataclasses

from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.evaluation.answers import Answerer
from sensegrow.bootstrap.evaluation.metrics import score
from sensegrow.bootstrap.inventory.instances import Gold
from sensegrow.bootstrap.review.audit import audited_words
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.recalibration import RECALIBRATION, Judged, Recalibration
from sensegrow.rules import load_tagger


def _audited(run: RunFolder) -> list[Judged]:
    """The labels that audits drew at random, as they were then.

    No other decision is a sample: questions are chosen for being doubtful, and a person picks lines for being wrong.
    An audit of some words tells of those alone. One of all names no word, since each is corrected by its decisions.
    """
    judged = []
    for verdict in run.learned_verdicts():
        for draw in verdict.draws:
            lemma = verdict.item.lemma if audited_words(draw.audit) else ""
            judged.append(Judged(lemma, draw.confidence, verdict.sense == draw.sense, word_was_picked=bool(lemma)))
    return judged


def _on_dev(run: RunFolder, model: Model) -> tuple[float | None, list[Judged]]:
    if run.settings.dev is None:
        return None, []
    tagger = load_tagger(dataclasses.replace(model, run_code=True), cores())
    answers = Answerer(tagger, model.load_wordnet()).answer(run.load_stored("dev", Gold))
    lemmas = {tagger.inventory.name(group): lemma for group, lemma in enumerate(tagger.inventory.lemma.to_pylist())}
    judged = [
        Judged(lemmas[each.word], each.confidence, each.senses[0] in each.gold)
        for each in answers
        # An answer that a seed gave, or of a word with one sense, is certain and tells nothing.
        if each.word in lemmas and each.confidence is not None and each.confidence < 1
    ]
    return round(score(answers).accuracy, 6), judged


def judge(run: RunFolder, model: Model) -> tuple[Model, float | None]:
    """The model with its confidence recalibrated, if anything is judged; and its accuracy on `--dev`."""
    model = model.without(RECALIBRATION)
    accuracy, judged = _on_dev(run, model)
    if judged := judged + _audited(run):
        model = model.with_parts(**{RECALIBRATION: Recalibration.fit(judged)})
    return model, accuracy

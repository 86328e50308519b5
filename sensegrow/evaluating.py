"""Score a model on gold, for the command line, the API and the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.evaluation.answers import Answer, Answerer
from sensegrow.bootstrap.evaluation.clusters import Clustering, named_by_gold, score_clusters
from sensegrow.bootstrap.evaluation.metrics import GoldScores, score
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.inventory.instances import Gold
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, LabelledItems, read_labelled
from sensegrow.rules import load_tagger
from sensegrow.rules.sentences.loading import load_text_rules
from sensegrow.rules.sentences.texts import Texts

CLASSES = "classes"  # stands for the word of whole texts


@dataclass(frozen=True)
class Evaluation(GoldScores):
    clustering: Clustering | None = None


def answer(model: Model, gold: Gold, reporter: Reporter, baseline: str | None = None) -> list[Answer]:
    tagger = load_tagger(model, cores(), reporter=reporter)
    return Answerer(tagger, model.load(WORDNET), baseline, reporter.warn).answer(gold)


def answer_texts(model: Model, gold: str, reporter: Reporter) -> list[Answer]:
    """The answers of a run of whole texts to a table of them, with its rules' votes."""
    classifier = SentenceModel.of_run(model)
    rows = read_labelled(gold, reporter.warn, classifier.task.labels)
    task = classifier.task.widened(rows)
    labelled = LabelledItems.of(rows, task)
    votes = [dict[str, str]() for _ in rows]
    if not model.run_code and any(each.is_code for each in model.rules):
        reporter.warn("the Python rules are not tried on the gold; allow that with --trust-rules")
    texts = Texts(labelled.items.sides[0], [None] * len(rows))
    for rule in load_text_rules(model) if task.name == CLASSIFY else ():
        own = rule.votes(texts)
        for row, label in zip(own.row[own.sense >= 0], own.sense[own.sense >= 0], strict=True):
            votes[row][rule.name] = task.labels[label]
    answers = zip(labelled.targets, classifier.answer(labelled.items, cores()).rows(), votes, strict=True)
    return [
        Answer(str(number), CLASSES, (task.labels[gold],), (str(own["label"]),), float(own["confidence"]), votes=voted)
        for number, (gold, own, voted) in enumerate(answers)
    ]


def score_answers(
    answers: Sequence[Answer], has_named_senses: bool, beta: float = 1.0, clusters: bool = False
) -> Evaluation:
    scores = score(answers if has_named_senses else named_by_gold(answers), beta)
    return Evaluation(**vars(scores), clustering=score_clusters(answers) if clusters or not has_named_senses else None)

"""Score a model on gold, for the command line, the API and the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.evaluation.answers import Answer, Answerer
from sensegrow.bootstrap.evaluation.metrics import Clustering, GoldScores, name_clusters_by_gold, score, score_clusters
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.inventory.instances import Gold
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, LabelledItems, read_labelled
from sensegrow.bootstrap.text.languages import language_named
from sensegrow.rules import load_tagger
from sensegrow.rules.text_rules import RuleTexts, load_text_rules

CLASSES = "classes"  # the `Answer.word` of whole texts, whose classes are scored as the senses of one word


@dataclass(frozen=True)
class Evaluation(GoldScores):
    """Scores on gold, with clustering scores if those were asked for or the senses are induced."""

    clustering: Clustering | None = None


def answer(model: Model, gold: Gold, reporter: Reporter, baseline: str | None = None) -> list[Answer]:
    """Predict a sense for each gold instance, with a word sense model or with the named baseline."""
    tagger = load_tagger(model, cores(), reporter=reporter)
    return Answerer(tagger, model.load(WORDNET), baseline, reporter.warn).answer(gold)


def answer_texts(model: Model, gold: str, reporter: Reporter) -> list[Answer]:
    """Classify the texts or pairs of a gold table with a run's model, and record its rules' votes on them."""
    classifier = SentenceModel.of_run(model)
    rows = read_labelled(gold, reporter.warn, classifier.task.labels)
    task = classifier.task.widened(rows)
    labelled = LabelledItems.of(rows, task)
    votes = [dict[str, str]() for _ in rows]
    if not model.run_code and any(file.is_code for file in model.rules):
        reporter.warn("the Python rules are not tried on the gold; allow that with --trust-rules")
    texts = RuleTexts(labelled.items.sides[0], [None] * len(rows), language_named(model.language_name))
    rules = load_text_rules(model) if task.name == CLASSIFY else ()
    for rule in rules:
        cast = rule.votes(texts)
        voted = cast.sense >= 0
        for row, label in zip(cast.row[voted], cast.sense[voted], strict=True):
            votes[row][rule.name] = task.labels[label]
    predictions = classifier.answer(labelled.items, cores()).rows()
    answers = []
    for number, (target, prediction, by_rule) in enumerate(zip(labelled.targets, predictions, votes, strict=True)):
        right = (task.labels[target],)
        given = (str(prediction["label"]),)
        answers.append(Answer(str(number), CLASSES, right, given, float(prediction["confidence"]), votes=by_rule))
    return answers


def score_answers(
    answers: Sequence[Answer], has_named_senses: bool, beta: float = 1.0, clusters: bool = False
) -> Evaluation:
    """Score predictions against their gold senses. Induced clusters are first mapped to gold senses."""
    scores = score(answers if has_named_senses else name_clusters_by_gold(answers), beta)
    return Evaluation(**vars(scores), clustering=score_clusters(answers) if clusters or not has_named_senses else None)

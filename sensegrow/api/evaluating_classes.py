"""Answer gold with a model of classes, for the command line and the report alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.evaluation.answers import Answer
from sensegrow.bootstrap.review.multilabel_measures import JudgedSet, judged_sets
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.multilabel.cells import read_gold
from sensegrow.bootstrap.tasks.multilabel.scores import SetScores, score_sets
from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, Items, LabelledItems, LabelScheme, read_labelled
from sensegrow.bootstrap.text.languages import language_named
from sensegrow.rules.text_rules import RuleTexts, load_text_rules

CLASSES = "classes"  # the `Answer.word` of whole texts, whose classes are scored as the senses of one word


@dataclass(frozen=True)
class GoldSets:
    """What a multi-label model and its rules make of gold."""

    judged: list[JudgedSet]  # one for each text
    answers: list[Answer]  # one for each text and class that was given or voted for
    scores: SetScores


def _rule_votes(model: Model, items: Items, task: LabelScheme, reporter: Reporter) -> list[dict[str, list[str]]]:
    """Try a run's rules on some texts. Return, for each text, the names of the rules that vote for each class."""
    votes: list[dict[str, list[str]]] = [{} for _ in range(len(items))]
    if not model.run_code and any(file.is_code for file in model.rules):
        reporter.warn("the Python rules are not tried on the gold; allow that with --trust-rules")
    texts = RuleTexts(items.sides[0], [None] * len(items), language_named(model.language_name))
    rules = load_text_rules(model) if task.name == CLASSIFY else ()
    for rule in rules:
        cast = rule.votes(texts)
        voted = cast.sense >= 0
        for row, label in zip(cast.row[voted], cast.sense[voted], strict=True):
            votes[row].setdefault(task.labels[label], []).append(rule.name)
    return votes


def answer_texts(model: Model, gold: str, reporter: Reporter) -> list[Answer]:
    """Classify the texts or pairs of a gold table with a run's model, and record its rules' votes on them."""
    classifier = SentenceModel.of_run(model)
    rows = read_labelled(gold, reporter.warn, classifier.task.labels)
    task = classifier.task.widened(rows)
    labelled = LabelledItems.of(rows, task)
    votes = _rule_votes(model, labelled.items, classifier.task, reporter)
    predictions = classifier.answer(labelled.items, cores()).rows()
    answers = []
    for number, (target, prediction, cast) in enumerate(zip(labelled.targets, predictions, votes, strict=True)):
        right = (task.labels[target],)
        given = (str(prediction["label"]),)
        by_rule = {rule: label for label, rules in cast.items() for rule in rules}
        answers.append(Answer(str(number), CLASSES, right, given, float(prediction["confidence"]), votes=by_rule))
    return answers


def _label_answers(number: int, text: JudgedSet, votes: dict[str, list[str]]) -> Iterator[Answer]:
    """Yield an answer for each class that the model gave to one text, or that a rule voted for."""
    right = tuple(sorted(text.truth))
    for label in sorted(text.given.keys() | votes.keys()):
        given = (label,) if label in text.given else ()
        by_rule = dict.fromkeys(votes.get(label, ()), label)
        yield Answer(str(number), CLASSES, right, given, text.given.get(label), votes=by_rule)


def answer_sets(model: Model, gold: str, reporter: Reporter) -> GoldSets:
    """Classify the texts of a gold table with a multi-label run's model, and record its rules' votes on them."""
    classifier = SentenceModel.of_run(model)
    labelled, names = read_gold(gold, classifier.task.labels, reporter.warn)
    predictions = classifier.answer(labelled.items, cores())
    truths = (compress(names, has) for has in labelled.targets)
    judged = judged_sets(labelled.items.sides[0], predictions, truths)
    votes = _rule_votes(model, labelled.items, classifier.task, reporter)
    answers: list[Answer] = []
    for number, text in enumerate(judged):
        answers += _label_answers(number, text, votes[number])
    return GoldSets(judged, answers, score_sets(predictions, labelled.targets, names))

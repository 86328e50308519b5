"""The work of `sensegrow evaluate`: its options, and the scoring of marked words."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sensegrow import terminal
from sensegrow.api.evaluating import answer, score_answers
from sensegrow.bootstrap.core.reporter import UnusedInput
from sensegrow.bootstrap.evaluation.answers import answers_from_key_file
from sensegrow.bootstrap.inventory.gold import read_gold
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.views.results import show_clustering, show_scores


@dataclass(frozen=True)
class EvaluateOptions:
    """The options of `sensegrow evaluate`."""

    gold: str
    keys: str | None
    run: str | None
    load_model: Callable[[], Model]
    baseline: str | None
    answers: str | None
    write_predictions: Callable[[list[dict[str, Any]], Sequence[str]], None] | None  # takes rows, and their columns
    beta: float
    details: bool
    clusters: bool
    json: bool
    verbose: bool


def evaluate_words(options: EvaluateOptions) -> None:
    """Score a model, a baseline or a file of answers on marked words, and print the scores."""
    unused = UnusedInput(terminal.TerminalReporter().warn)
    labelled = read_gold(options.gold, options.keys, unused)
    has_named_senses = True
    if options.answers is not None:
        answered = answers_from_key_file(labelled, options.answers, unused)
    else:
        model = options.load_model()
        answered = answer(model, labelled, terminal.TerminalReporter(options.verbose), options.baseline)
        has_named_senses = model.has_named_senses
    if options.write_predictions is not None:
        rows = [
            {"id": given.id, "sense": next(iter(given.senses), None), "confidence": given.confidence}
            for given in answered
        ]
        options.write_predictions(rows, ["id", "sense", "confidence"])
    scores = score_answers(answered, has_named_senses, options.beta, options.clusters)
    if options.json:
        terminal.show_json(dataclasses.asdict(scores))
    elif scores.clustering:
        show_clustering(scores.clustering, options.details)
    else:
        show_scores(scores, options.details)

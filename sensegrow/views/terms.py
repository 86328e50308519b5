"""What the commands show and accept for a run of `grow --terms`."""

import dataclasses
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from sensegrow import terminal
from sensegrow.api.term_run import MentionTagger, score_on_gold
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import Reporter, amount
from sensegrow.bootstrap.corpus.documents import Document, encodable, windows
from sensegrow.bootstrap.inventory.inventory import OTHER
from sensegrow.bootstrap.inventory.verdicts import Item
from sensegrow.bootstrap.rounds.questions import items_of
from sensegrow.bootstrap.run.manifest import Figures, Intake, LabelSet
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.labels import decode_dictionaries
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.tasks.terms.evaluation import MentionScores, PredictedMention
from sensegrow.bootstrap.tasks.terms.linking import TERMINOLOGY, Linker, describe
from sensegrow.bootstrap.text.prepared import prepare
from sensegrow.terminal import format_share
from sensegrow.views.tags import show_explanation
from sensegrow.views.tasks import WordViews

if TYPE_CHECKING:
    from sensegrow.pages.report import ReportOptions, ReportPage
    from sensegrow.views.evaluation import EvaluateOptions

_ERRORS_SHOWN = 8
_NAMES_SHOWN = 6


def _show_scores(scores: MentionScores, details: bool) -> None:
    rows = (
        [name, *map(format_share, (part.precision, part.recall, part.f1)), f"{part.gold:,}", f"{part.predicted:,}"]
        for name, part in (("by mention", scores.by_mention), ("by document", scores.by_document))
    )
    terminal.show_table([amount(scores.documents, "document"), "precision", "recall", "F1", "gold", "predicted"], rows)
    terminal.show(f"Calibration error: {scores.calibration_error:.3f}")
    for title, counts in (("Most often wrong", scores.false_mentions), ("Most often missed", scores.missed_mentions)):
        named = [f"{written} {count:,}" for written, count in counts.items()]
        if named:
            terminal.show_line(f"{title}: {', '.join(named if details else named[:_ERRORS_SHOWN])}")


def _doubtful_names(questions: Sequence[Item]) -> Iterator[str]:
    """Yield lines on the names that the first questions are about: those that are labelled, and those that are not."""
    for title, is_rejected in (("Labelled, but in doubt", False), ("Matched, but mostly rejected", True)):
        items = [item for item in questions if item.matches and (item.sense == OTHER) == is_rejected]
        named = [f"{item.text[item.start : item.end]} {item.matches:,}" for item in items[:_NAMES_SHOWN]]
        if named:
            yield f"{title}: {', '.join(named)}"


class TermViews(WordViews):
    """Formats command output and checks options for a run that labels a terminology's concepts."""

    def label_counts(self, figures: Figures) -> dict[str, int]:
        return {"names": figures.words, "concepts": figures.senses}

    def edit_line(self, intake: Intake) -> str:
        return f"Edited: {', '.join(intake.edited)}"

    def outcome_lines(self, run: RunState, published: LabelSet, folder: str) -> Iterator[str]:
        figures = published.figures
        concepts = len(run.model().load(TERMINOLOGY))
        mentions = f"{amount(figures.rows, 'mention')} of {figures.senses:,} of the {amount(concepts, 'concept')}"
        yield f"{files.join(folder, 'labels')} has {mentions}"
        if figures.rows:
            yield "Found by: " + ", ".join(f"{origin} {count:,}" for origin, count in figures.origins.items())
        questions = task_of(run).stored_questions(run)
        if questions:
            yield from _doubtful_names(items_of(questions))
            yield f"To say which names count: sensegrow review {shlex.quote(folder)}"

    def status_lines(self, run: RunState) -> dict[str, str]:
        under = f", under {', '.join(run.settings.under)}" if run.settings.under else ""
        return {"decided by": "", "words": "", "terms": f"{run.settings.terms}{under}"}

    def check_word_option(self, option: str, value: object) -> None:
        if value and option != "--explain":
            raise InputError(f"{option} is for word senses, and this run labels a terminology's concepts; leave it out")

    def check_has_rules(self, run: RunState, folder: str) -> None:
        raise InputError(
            f'{folder} labels a terminology\'s concepts, with no rules; "tag --explain" shows its evidence'
        )

    def evaluate(self, options: "EvaluateOptions") -> None:
        for option, value in (
            ("KEYS", options.keys),
            ("--baseline", options.baseline),
            ("--clusters", options.clusters),
        ):
            self.check_word_option(option, value)
        self.check_word_option("--beta", options.beta != 1)
        scores, mentions = score_on_gold(Linker.load(options.load_model()), options.gold, terminal.TerminalReporter())
        if options.write_predictions is not None:
            columns = [column.name for column in dataclasses.fields(PredictedMention)]
            options.write_predictions(list(map(dataclasses.asdict, mentions)), columns)
        if options.json:
            terminal.show_json(dataclasses.asdict(scores))
        else:
            _show_scores(scores, options.details)

    def tag_text(self, model: Model, text: str, min_confidence: float, explained: bool) -> list[dict[str, Any]]:
        tagger = MentionTagger(model)
        prepared = prepare(list(windows(Document(encodable(text)))), tagger.linker.language)
        rows: list[dict[str, Any]] = decode_dictionaries(
            tagger.linker.label(prepared, (), min_confidence).table
        ).to_pylist()
        for row, why in zip(rows, tagger.explain(text) if explained else (), strict=False):
            fields = {name: value for name, value in dataclasses.asdict(why).items() if name != "label"}
            row["explanation"] = {
                "sense": max(why.label.probabilities, key=why.label.probabilities.__getitem__)
            } | fields
        return rows

    def show_tags(self, model: Model, rows: list[dict[str, Any]]) -> None:
        if not rows:
            terminal.TerminalReporter(verbose=True).say("The text has no name of the terminology.")
            return
        terminology = model.load(TERMINOLOGY)
        concepts = terminology.concepts_of(pa.array([row["sense"] or "" for row in rows]))
        cells = (
            [
                row["text"][row["start"] : row["end"]],
                row["sense"] or "?",
                f"{row['confidence']:.2f}",
                describe(terminology, concept) if row["sense"] else "",
            ]
            for row, concept in zip(rows, concepts.tolist(), strict=True)
        )
        terminal.show_table(["match", "concept", "confidence", "meaning"], cells)
        for row in rows:
            if "explanation" in row:
                show_explanation(row | {"explanation": row["explanation"] | {"abstention": None}})

    def report(self, run: RunState, model: Model, options: "ReportOptions", reporter: Reporter) -> "ReportPage":
        from sensegrow.pages.concepts import ConceptReport

        return ConceptReport.of(run, model, options, reporter)

    def review_tagger(self, load_model: Callable[[], Model]) -> Tagger | None:
        return None

"""What the commands show and accept for each task. `Task.views` names one of these classes.

Every command that opens a run loads this module, so the methods import what is slow to load.
"""

import dataclasses
import pkgutil
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import Reporter, UnusedInput, amount_is
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES
from sensegrow.bootstrap.evidence.model_parts import WORD_STATISTICS, WORDNET
from sensegrow.bootstrap.run.manifest import Figures, Intake, LabelSet
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.tagger import Tagger

if TYPE_CHECKING:
    from sensegrow.bootstrap.evaluation.answers import Answer
    from sensegrow.pages.report import ReportOptions, ReportPage
    from sensegrow.pages.review import ReviewKind
    from sensegrow.views.evaluation import EvaluateOptions

_MAX_NAMED = 10  # words or origins in one line


def views_of(owner: RunState | Model) -> "WordViews":
    """Return the object that formats command output for the task of this run or model."""
    views: WordViews = pkgutil.resolve_name(task_of(owner).views)()
    return views


class WordViews:
    """Formats command output and checks options for word sense runs. Other tasks override what differs."""

    # Summaries

    def label_counts(self, figures: Figures) -> dict[str, int]:
        """Return this task's counts, such as words and senses, for one row of the table of rounds, by header."""
        return {"words": figures.words, "senses": figures.senses}

    def edit_line(self, intake: Intake) -> str:
        """Return a line that names the user's files which this update of the run found edited."""
        return f"Edited: {', '.join(intake.edited)}; words that changed: {intake.changed_words:,}"

    def outcome_lines(self, run: RunState, published: LabelSet, folder: str) -> Iterator[str]:
        """Yield the lines that sum up a run's labels. `folder` is its path as the user wrote it."""
        figures = published.figures
        yield _rows_line(published, folder)
        of_wordnet = run.settings.inventory is None and run.model().has_named_senses
        rare = f"; {amount_is(figures.not_first_sense, 'row')} not of WordNet's first sense" if of_wordnet else ""
        yield f"Senses with ten or more rows: {figures.senses_with_ten_rows:,}{rare}"
        coverage = wordnet_coverage(run)
        if coverage is not None:
            yield f"The wordnet has {coverage:.0%} of the corpus's content words, and may lack some of their senses"
        if run.settings.inventory is not None:
            yield from _unlisted_lines(run, folder)
        elif run.findings.withheld:
            shares = [f"{word.word} {word.share:.0%}" for word in run.findings.withheld]
            yield f"Often a name, or a use that WordNet lacks, and then left out: {_first_few(shares)}"
        if len(run.frozen) > _MAX_NAMED:
            yield f"Frozen for drift: {_first_few([word.word for word in run.frozen])}"
        else:
            yield from (f"Frozen for drift in round {word.round}: {word.word}, where {word.why}" for word in run.frozen)
        if run.settings.dev and run.kept:
            yield (
                f"Kept, as best on --dev: the model of round {run.kept.round}, the labels of round {run.findings.round}"
            )

    def outcome_json(self, run: RunState) -> dict[str, Any]:
        """Return the keys that the task adds to the `--json` output of a command that grows."""
        return {}

    def status_lines(self, run: RunState) -> dict[str, str]:
        """Return this task's lines of `sensegrow status`, by heading. They replace general lines so headed."""
        settings = run.settings
        words = ", ".join(settings.words) or "the inventory's"
        return {
            "senses": task_of(run).describe(run).source,
            "words": "every ambiguous word" if settings.all_words else words,
        }

    # Refusals

    def check_word_option(self, option: str, value: object) -> None:
        """Refuse an option about words, such as `--words`, if it is given and the task labels no words."""

    def check_labels_corpus(self, model: Model) -> None:
        """Refuse a model that cannot label a corpus."""

    def check_has_rules(self, run: RunState, folder: str) -> None:
        """Refuse `sensegrow rules` for a run that has no votes to show."""
        if not run.findings.rules:
            raise InputError(
                f"no rule has voted in {folder}, which has no round after the seed model; grow with --rounds 1 or more"
            )

    # Tagging and scoring

    def tagging_model(self, model: Model, trust_rules: bool, no_encoder: bool, device: str = "auto") -> Model:
        """Return the model with these options applied, and warn of Python rules left out for lack of `trust_rules`."""
        for file in model.rules:
            if file.is_code and not trust_rules:
                terminal.TerminalReporter().warn(
                    f"the Python rules of {file.source} are left out; "
                    f"read {model.path(file.stored)}, and allow it with --trust-rules"
                )
        return model.for_tagging(trust_rules, not no_encoder, device)

    def announce_tagging(self, model: Model, reporter: Reporter) -> None:
        """Say, before a corpus is tagged, if an option would make that faster."""
        if model.has(ENCODER_FILES):
            reporter.say("The encoder reads every sentence with a target; --no-encoder is many times faster")

    def tag_text(self, model: Model, text: str, min_confidence: float, explained: bool) -> list[dict[str, Any]]:
        """Label one text, and return the rows of `tag --text`."""
        from sensegrow.views.tags import tag_text

        return tag_text(model, text, min_confidence, explained)

    def show_tags(self, model: Model, rows: list[dict[str, Any]]) -> None:
        """Print the rows of `tag --text` as a table."""
        from sensegrow.views.tags import show_tags

        show_tags(model, rows)

    def evaluate(self, options: "EvaluateOptions") -> None:
        """Do the work of `sensegrow evaluate`, and print the scores."""
        from sensegrow.views.evaluation import evaluate_words

        evaluate_words(options)

    def answer_gold(self, model: Model, gold: str, keys: str | None, trust_rules: bool) -> list["Answer"]:
        """Label the instances of a gold file, and record the rules' votes on them, for `rules --gold`."""
        from sensegrow.bootstrap.evaluation.answers import Answerer
        from sensegrow.bootstrap.inventory.gold import read_gold
        from sensegrow.rules import load_tagger

        model = self.tagging_model(model, trust_rules, no_encoder=True)
        answerer = Answerer(load_tagger(model), model.load(WORDNET), warn=terminal.TerminalReporter().warn)
        return answerer.answer(read_gold(gold, keys, UnusedInput(answerer.warn)))

    # Pages

    def report(self, run: RunState, model: Model, options: "ReportOptions", reporter: Reporter) -> "ReportPage":
        """Gather the data of a run's HTML report."""
        from sensegrow.bootstrap.inventory.gold import read_gold
        from sensegrow.pages.report import word_report

        gold = read_gold(options.gold, options.keys, UnusedInput(reporter.warn)) if options.gold else None
        return word_report(run, model, options.words, gold, reporter, options.live)

    def review_model(self, model: Model, trust_rules: bool) -> Model:
        """Return the model that `review` works with. It leaves the encoder out, which would be too slow there."""
        return self.tagging_model(model, trust_rules, no_encoder=True)

    def review_tagger(self, load_model: Callable[[], Model]) -> Tagger | None:
        """Load the tagger with which `review` chooses its questions, or return None if it needs none."""
        from sensegrow.rules import load_tagger

        return load_tagger(load_model())

    def review_kind(self) -> "ReviewKind":
        """Return the session, the scripts and the comparison of labels that `review` uses for this task."""
        from sensegrow.pages.review import ReviewKind

        return ReviewKind()


class SenseViews(WordViews):
    """Formats command output for a run that bootstraps word senses."""

    def status_lines(self, run: RunState) -> dict[str, str]:
        settings = run.settings
        method = f"{settings.chosen_model}, prior {settings.chosen_prior}, {_selection_text(run)}"
        return super().status_lines(run) | {"method": method if settings.discourse else f"{method}, no discourse"}


class InductionViews(WordViews):
    """Formats command output and checks options for a run of induced senses."""

    def status_lines(self, run: RunState) -> dict[str, str]:
        return super().status_lines(run) | {"senses": "induced; see inventory.csv", "method": "clustering"}


class ClassViews(WordViews):
    """Formats command output and checks options for a run that classifies whole texts or pairs."""

    def label_counts(self, figures: Figures) -> dict[str, int]:
        return {"classes": figures.senses}

    def edit_line(self, intake: Intake) -> str:
        return f"Edited: {', '.join('classes' if name == 'inventory' else name for name in intake.edited)}"

    def outcome_lines(self, run: RunState, published: LabelSet, folder: str) -> Iterator[str]:
        from sensegrow.bootstrap.run.sheet import SHEET

        pools_rules = len(published.figures.origins) > _MAX_NAMED
        origins = Counter[str]()
        for origin, count in published.figures.origins.items():
            origins["by rules" if pools_rules and origin.startswith("rule:") else origin] += count
        by_origin = ", ".join(f"{count:,} {origin}" for origin, count in origins.items())
        total = _rows_line(published, folder)
        yield f"{total}: {by_origin}" if by_origin else total
        yield from _unlisted_lines(run, folder)
        if run.findings.to_review:
            sheet = files.join(folder, SHEET)
            waiting = amount_is(run.findings.to_review, "doubtful one")
            yield f"{waiting} in {sheet}; fill in labels there, and run this again"

    def outcome_json(self, run: RunState) -> dict[str, Any]:
        return {
            "rounds": [
                {
                    "round": record.round,
                    "rows": record.by_class,
                    "added": record.figures.added,
                    "dropped": record.figures.dropped,
                }
                for record in run.rounds
            ],
            "origins": run.published.figures.origins if run.published else {},
            "to_review": run.findings.to_review,
            "classes": [dataclasses.asdict(label) for label in run.findings.classes],
        }

    def status_lines(self, run: RunState) -> dict[str, str]:
        from sensegrow.bootstrap.tasks.classes.task import options_of

        return {
            "decided by": "",  # the outcome's first line tells it
            "method": f"{options_of(run).model}, {_selection_text(run)}",
            "classes": task_of(run).describe(run).source,
            "language": run.settings.language or "",
        }

    def check_word_option(self, option: str, value: object) -> None:
        if value:
            raise InputError(f"{option}: this run labels whole texts, and no words in them; leave it out")

    def evaluate(self, options: "EvaluateOptions") -> None:
        command = f"sensegrow sentences evaluate {options.run} {options.gold}"
        raise InputError(f'{options.run} labels whole texts; score it with "{command}"')

    def check_labels_corpus(self, model: Model) -> None:
        from sensegrow.bootstrap.tasks.sentences.model import require_single_texts

        require_single_texts(model)

    def check_has_rules(self, run: RunState, folder: str) -> None:
        if run.findings.round and not run.findings.rules:
            raise InputError(
                f"{folder} has no rules; give some to its grow command with --rules, or give its classes cues"
            )
        super().check_has_rules(run, folder)

    def tagging_model(self, model: Model, trust_rules: bool, no_encoder: bool, device: str = "auto") -> Model:
        return model.for_tagging(trust_rules, not no_encoder, device)  # it tags without rules, so none is left out

    def announce_tagging(self, model: Model, reporter: Reporter) -> None:
        pass  # its classifier cannot do without its encoder

    def tag_text(self, model: Model, text: str, min_confidence: float, explained: bool) -> list[dict[str, Any]]:
        from sensegrow.views.tags import classify_text

        return classify_text(model, text, min_confidence)

    def show_tags(self, model: Model, rows: list[dict[str, Any]]) -> None:
        cells = ([row["label"] or "?", f"{row['confidence']:.2f}", row["text"]] for row in rows)
        terminal.show_table(["label", "confidence", "text"], cells)

    def answer_gold(self, model: Model, gold: str, keys: str | None, trust_rules: bool) -> list["Answer"]:
        from sensegrow.api.evaluating_classes import answer_texts

        return answer_texts(self.tagging_model(model, trust_rules, no_encoder=False), gold, terminal.TerminalReporter())

    def report(self, run: RunState, model: Model, options: "ReportOptions", reporter: Reporter) -> "ReportPage":
        from sensegrow.pages.classes import ClassReport

        return ClassReport.of(run, model, options, reporter)

    def review_model(self, model: Model, trust_rules: bool) -> Model:
        return self.tagging_model(model, trust_rules, no_encoder=False)  # its classifier cannot do without it

    def review_tagger(self, load_model: Callable[[], Model]) -> Tagger | None:
        return None


class MultiLabelViews(ClassViews):
    """Formats command output for a run that gives each text any number of classes."""

    def outcome_lines(self, run: RunState, published: LabelSet, folder: str) -> Iterator[str]:
        yield from super().outcome_lines(run, published, folder)
        if set(published.figures.origins).isdisjoint(("seed", "review", "rule:teacher")):
            yield "No answer has checked the estimates. They are far too high where classes are alike"

    def status_lines(self, run: RunState) -> dict[str, str]:
        method = f"several classes for a text, confidence from {run.settings.min_confidence}"
        return super().status_lines(run) | {"method": method}

    def answer_gold(self, model: Model, gold: str, keys: str | None, trust_rules: bool) -> list["Answer"]:
        from sensegrow.api.evaluating_classes import answer_sets

        model = self.tagging_model(model, trust_rules, no_encoder=False)
        return answer_sets(model, gold, terminal.TerminalReporter()).answers

    def report(self, run: RunState, model: Model, options: "ReportOptions", reporter: Reporter) -> "ReportPage":
        from sensegrow.pages.multilabel import MultiLabelReport

        return MultiLabelReport.of(run, model, options, reporter)

    def review_kind(self) -> "ReviewKind":
        from sensegrow.bootstrap.review.multilabel_changes import set_changes
        from sensegrow.bootstrap.review.multilabel_session import MultiLabelSession
        from sensegrow.pages.review import ReviewKind

        scripts = ("label_cells.js", "label_sets.js", "several_choices.js")
        return ReviewKind(MultiLabelSession, set_changes, scripts)


def wordnet_coverage(run: RunState) -> float | None:
    """Return the share of the corpus's content words that the run's wordnet has, or None for Princeton's."""
    return run.model().load(WORD_STATISTICS).coverage if run.kept and run.has_dictionary else None


def _rows_line(published: LabelSet, folder: str) -> str:
    return f"{amount_is(published.figures.rows, 'row')} in {files.join(folder, 'labels')}"


def _selection_text(run: RunState) -> str:
    text = f"top {run.settings.top_k} a round, confidence from {run.settings.min_confidence}"
    return f"{text}, by rank" if run.settings.by_rank else text


def _first_few(names: Sequence[str]) -> str:
    more = len(names) - _MAX_NAMED
    return ", ".join(names[:_MAX_NAMED]) + (f", and {more:,} more in manifest.json" if more > 0 else "")


def _unlisted_lines(run: RunState, folder: str) -> Iterator[str]:
    """Yield summary lines on the share of occurrences or texts that fit none of the user's senses or classes."""
    withheld = run.findings.withheld
    noun = task_of(run).label_noun
    for word in withheld[:_MAX_NAMED]:
        items = f"uses of {word.word}" if word.word else "texts"
        about = f": {', '.join(word.keywords)}" if word.keywords else ""
        yield f"About {word.share:.0%} of the {items} fit no {noun}{about}"
    if len(withheld) > _MAX_NAMED:
        yield f"So do some of {_first_few([word.word for word in withheld[_MAX_NAMED:]])}"
    if withheld:
        report = f'"sensegrow report {shlex.quote(folder)}" shows some'
        yield f"  They get no rows; {report}. Add a {noun} for them, or give --closed"

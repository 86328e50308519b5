"""Check what the user knows of the classes (their table, seeds, reviews, rules), and make an intake's model of it."""

import dataclasses
import os
from collections.abc import Sequence

import msgspec
import numpy as np

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.unused import Unused
from sensegrow.bootstrap.corpus.batches import Counts
from sensegrow.bootstrap.corpus.tables import NoRows, Row
from sensegrow.bootstrap.inventory.verdicts import kept_lists, read_verdicts
from sensegrow.bootstrap.rounds.asking.reliability import with_answers
from sensegrow.bootstrap.rounds.selection import CAP_IN_KS
from sensegrow.bootstrap.run.answers import read_answers
from sensegrow.bootstrap.run.edits import Edits
from sensegrow.bootstrap.run.folder import RunFolder, open_run
from sensegrow.bootstrap.run.manifest import Classifying
from sensegrow.bootstrap.run.options import OPTIONS, deciding_options
from sensegrow.bootstrap.run.sheet_decisions import find_sheet_news
from sensegrow.bootstrap.tagging.cache import dictionary_model
from sensegrow.bootstrap.tagging.model import Model, RuleFile
from sensegrow.bootstrap.tasks.sentences.gathering import Wanted
from sensegrow.bootstrap.tasks.sentences.growing.classes import Class, as_inventory, read_classes
from sensegrow.bootstrap.tasks.sentences.growing.featurising import short_hash
from sensegrow.bootstrap.tasks.sentences.growing.given import Sayings
from sensegrow.bootstrap.tasks.sentences.growing.parts import REWRITER, VOTERS, Voters, keep_rewriter
from sensegrow.bootstrap.tasks.sentences.heads import chosen_head
from sensegrow.bootstrap.tasks.sentences.scheme import Scheme, as_model, sources_of
from sensegrow.bootstrap.tasks.sentences.sources import Sources
from sensegrow.bootstrap.tasks.sentences.tables import (
    CLASSIFY,
    ENTAILMENT,
    PARAPHRASE,
    Items,
    LabelScheme,
    read_labelled,
)
from sensegrow.rules.api import USER_WEIGHT, Unstated
from sensegrow.rules.sentences.loading import load_text_rules, store_text_rules
from sensegrow.rules.sentences.pairs import PAIR_RULES, rule_labels

from ..runners.runner import Runner
from .class_decisions import take_decisions
from .knowledge import counts_of
from .locating import kept_fields

_SEED_COLUMNS = "text", "text_a", "text_b", "label"


def _path(edits: Edits, setting: str) -> str | None:
    """The setting's file, unless it is gone."""
    return next((path for path in edits.paths.get(setting, ()) if path not in edits.gone), None)


def _stored_classes(run: RunFolder) -> list[Class]:
    return run.load_stored("classes", list[Class]) if "classes" in run.stored else []


def _stored_seeds(run: RunFolder) -> list[Row]:
    return run.load_stored("seeds", list[Row]) if "seeds" in run.stored else []


def _classes(run: RunFolder, edits: Edits, unused: Unused) -> list[Class]:
    if "inventory" in edits.changed and (path := _path(edits, "inventory")):
        run.store("classes", msgspec.json.encode(read_classes(path, unused)))
    return _stored_classes(run)


def _plain(row: Row) -> Row:
    """A seed's own columns as text."""
    return Row(row.path, row.number, {name: row.raw(name) for name in row.cells if name in _SEED_COLUMNS})


def _seeds(run: RunFolder, edits: Edits, classes: Sequence[Class], unused: Unused) -> list[Row]:
    """Beside classes, the seeds' file may be emptied: that is how a run's last seeds are taken back."""
    if "seeds" in edits.changed and (path := _path(edits, "seeds")):
        try:
            rows = read_labelled(path, unused.note, [label.label for label in classes])
        except NoRows:
            if not (classes and run.kept):
                raise
            rows = []
        if rows:
            Items.of(rows, CLASSIFY if classes else _task_name(run, rows))
        run.store("seeds", msgspec.json.encode(list(map(_plain, rows))))
    return _stored_seeds(run)


def _task_name(run: RunFolder, seeds: Sequence[Row]) -> str:
    labels = {row.text("label").lower() for row in seeds} - {""}
    entails = len(labels) > 2 or any("entail" in label for label in labels)
    asked = run.classifying and run.classifying.task
    return asked or (CLASSIFY if "text_a" not in seeds[0].cells else ENTAILMENT if entails else PARAPHRASE)


def _task(run: RunFolder, options: Classifying, classes: Sequence[Class], seeds: Sequence[Row]) -> LabelScheme:
    if not classes:
        return LabelScheme.of(_task_name(run, seeds), seeds, options.positive)
    if options.task not in (None, CLASSIFY):
        raise InputError(f"--classes describes single texts; for --task {options.task}, give only --seeds")
    return LabelScheme(CLASSIFY, tuple(label.label for label in classes)).with_positive(options.positive)


def _pair_rules(task: LabelScheme, run: RunFolder, options: Classifying, unused: Unused) -> dict[str, int]:
    if task.name == CLASSIFY:
        if options.pair_rules is not None:
            raise InputError("--pair-rules is for pairs; for single texts, write your own and give --rules FILE")
        return {}
    if run.settings.rules:
        raise InputError("--rules is for single texts; for pairs, choose among the built-in ones with --pair-rules")
    names = [name for name in options.pair_rules or PAIR_RULES if name != "none"]
    if unknown := [name for name in names if name not in PAIR_RULES]:
        raise InputError(f"--pair-rules {unknown[0]}: must be none, or some of {', '.join(PAIR_RULES)}")
    makers = rule_labels(task, names)
    if idle := [name for name in names if name not in makers]:
        unused.note(
            f"the rules {', '.join(idle)} are left out: they need the labels entailment, contradiction and neutral"
        )
    return makers


def _rule_files(run: RunFolder, old: Model | None, edits: Edits, unused: Unused) -> tuple[RuleFile, ...]:
    if old and run.settings.rules and "rules" not in edits.changed:
        return old.rules
    gone = {os.path.basename(path) for path in edits.gone}
    paths = edits.paths.get("rules", ())
    kept = [each for each in (old.rules if old else ()) if os.path.basename(each.source) in gone]
    return (*kept, *store_text_rules([path for path in paths if path not in edits.gone], run.path("models"), unused))


@dataclasses.dataclass(frozen=True)
class _Lenders:
    """The models outside the run that it takes its words from."""

    options: Classifying
    offline: bool
    reporter: Reporter

    def words(self) -> Model:
        return open_run(self.options.run).model() if self.options.run else self._dictionary()

    def senses(self) -> Model:
        """A model that tags all of WordNet's senses."""
        return (
            self.words() if self.options.run and open_run(self.options.run).settings.all_words else self._dictionary()
        )

    def _dictionary(self) -> Model:
        return dictionary_model(self.options.wordnet, self.offline, self.reporter.say)


def _sources(run: RunFolder, old: Model | None, lenders: _Lenders, task: LabelScheme) -> tuple[Sources, str]:
    """What represents the texts, and a hash of the options that chose it. The run's own files serve if they can."""
    options = lenders.options
    folder = run.path("models")
    chosen = short_hash(
        run.settings.encoder, options.run, options.network, options.wordnet, options.borrowed, task.name
    )
    if old and Scheme.of(old).options == chosen and (task.name == CLASSIFY or REWRITER in run.stored):
        return sources_of(old), chosen
    run.fitted_characters = 0
    keep_rewriter(run, None if task.name == CLASSIFY else lenders.senses())
    sources = Wanted(lenders.words(), run.settings.encoder, options.network, lenders.offline).gather(folder)
    run.wordnet_version = sources.language.load_wordnet().version
    return sources, chosen


def _voters(model: Model, makers: dict[str, int], unused: Unused) -> Voters:
    if Scheme.of(model).name != CLASSIFY:
        return Voters(list(makers), np.full(len(makers), USER_WEIGHT), makers)
    rules = load_text_rules(dataclasses.replace(model, run_code=True), unused.note)
    weights = [np.nan if isinstance(rule.weight, Unstated) else rule.weight for rule in rules]
    return Voters([rule.name for rule in rules], np.array(weights, np.float64), {})


def with_sayings(run: RunFolder, model: Model, unused: Unused, runner: Runner) -> Model:
    """The model with the classes, seeds and decisions that the run has stored."""
    task = Scheme.of(model).task
    wordnet = model.load_wordnet()

    def is_word(label: str) -> bool:
        return any(len(word) > 2 and wordnet.entries(word) for word in label.lower().split())

    classes = _stored_classes(run) or [Class(label) for label in task.labels]
    given = Sayings(classes, _stored_seeds(run), run.learned_verdicts()).texts(task, is_word, unused)
    given = dataclasses.replace(given, kept=kept_lists(kept_fields(run, runner), given.id))
    return model.with_parts(inventory=as_inventory(classes), examples=given)


def unlearned_classes(run: RunFolder, old: Model, runner: Runner) -> Model:
    """A model to grow anew, with the representations and the rules of `old`. No user's code is run."""
    scheme = Scheme.of(old)
    model = as_model(sources_of(old), scheme.task, scheme.unit, scheme.options)
    model = dataclasses.replace(model, rules=old.rules, closed=old.closed).with_parts(**{VOTERS: Voters.of(old)})
    return with_sayings(run, model, Unused(), runner)


def with_class_knowledge(
    run: RunFolder, served: Model, edits: Edits, offline: bool, runner: Runner
) -> tuple[Model, list[int], Counts]:
    """As `with_knowledge`, but the model keeps nothing that was learned of the classes. It runs the Python rules."""
    assert run.classifying is not None
    settings = run.settings
    options = run.classifying
    unused = Unused(runner.reporter.warn, settings.corpus.strict)
    old = run.kept and served
    classes = _classes(run, edits, unused)
    seeds = _seeds(run, edits, classes, unused)
    task = _task(run, options, classes, seeds)
    chosen_head(options.model, len(seeds) + len(task.labels) * min(settings.rounds, CAP_IN_KS) * settings.top_k)
    makers = _pair_rules(task, run, options, unused)
    rules = _rule_files(run, old, edits, unused)
    sources, chosen = _sources(run, old, _Lenders(options, offline, runner.reporter), task)
    model = as_model(sources.using(options.representation), task, options.unit, chosen)
    take_decisions(run, find_sheet_news(run, read_verdicts(run.folder)), task, unused, runner)
    is_edited = edits.changed & {"inventory", "seeds", "review", "sheet"}
    model = with_sayings(
        run, dataclasses.replace(model, rules=rules, closed=settings.closed), unused if is_edited else Unused(), runner
    )
    model = with_answers(model.with_parts(**{VOTERS: _voters(model, makers, unused)}), read_answers(run.folder))
    run.classifying = dataclasses.replace(options, of_pairs=task.name != CLASSIFY)
    run.store(OPTIONS, deciding_options(run))
    return model, [0] * bool(edits.changed), counts_of(unused)

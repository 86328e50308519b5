"""Validate the user's classes, seeds, review decisions and rules, and build an untrained model from them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import Reporter, UnusedInput, amount_is
from sensegrow.bootstrap.corpus.tables import NoRows, Row
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, WORDNET
from sensegrow.bootstrap.inventory.verdicts import kept_lists, read_verdicts
from sensegrow.bootstrap.rounds.questions import items_of
from sensegrow.bootstrap.rounds.selection import CAP_IN_KS
from sensegrow.bootstrap.rounds.teachers import with_answers
from sensegrow.bootstrap.run.credible_examples import credible_examples
from sensegrow.bootstrap.run.edits import Edits
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.run.quotations import read_answers
from sensegrow.bootstrap.run.sheet import (
    SheetNews,
    find_sheet_news,
    labelled_items,
    store_sheet_news,
    without_format_2_labels,
)
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.written_examples import EXAMPLES, read_written_examples, with_examples_copy
from sensegrow.bootstrap.storage import bundles
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model
from sensegrow.bootstrap.tagging.model import Model, RuleFile
from sensegrow.bootstrap.tasks.classes.candidates import short_hash
from sensegrow.bootstrap.tasks.classes.encoders import default_encoder, explaining_default_encoder
from sensegrow.bootstrap.tasks.classes.given import (
    GIVEN_TEXTS,
    ClassEntry,
    ClassSupervision,
    as_inventory,
)
from sensegrow.bootstrap.tasks.classes.parts import REWRITER, VOTERS, Voters, with_rewriter
from sensegrow.bootstrap.tasks.classes.plan import published_doubts
from sensegrow.bootstrap.tasks.classes.supervision import supervision_of
from sensegrow.bootstrap.tasks.classes.task import options_of
from sensegrow.bootstrap.tasks.sentences.heads import chosen_head
from sensegrow.bootstrap.tasks.sentences.model import SourceOptions
from sensegrow.bootstrap.tasks.sentences.sources import Scheme, as_model, sources_of
from sensegrow.bootstrap.tasks.sentences.tables import (
    CLASSIFY,
    ENTAILMENT,
    PARAPHRASE,
    Items,
    LabelScheme,
    normalise_label,
)
from sensegrow.bootstrap.text.languages import ENGLISH, language_named, missing_profile_note
from sensegrow.rules.api import USER_WEIGHT, Unstated
from sensegrow.rules.pairs import PAIR_RULES, rule_labels
from sensegrow.rules.text_rules import load_text_rules, store_text_rules

from ..jobs.locating import kept_fields, quotations_of
from ..jobs.workflow import Knowledge, unused_counts
from ..runners.runner import Runner

_SEED_COLUMNS = ("text", "text_a", "text_b", "label")
_CREDIBLE = "credible"  # the key in `stored` of the rows of `examples.csv` that are used, by class
_OPTIONS = "options"  # the key in `stored` of the options that the labels were grown with


def _deciding_options(run: RunState) -> list[object]:
    """Return the options that affect the labels, to detect changes. The content of named files is not included."""
    settings = run.settings
    rounds = [settings.rounds, settings.top_k, settings.min_confidence, settings.by_rank]
    options = vars(options_of(run)) | {"of_pairs": None}
    return [options, rounds, settings.encoder, bool(settings.rules), vars(settings.corpus) | {"strict": None}]


def has_other_options(run: RunState) -> bool:
    """Tell whether the options that affect the run's labels have changed since its last update began."""
    return run.stored.get(_OPTIONS) != bundles.content_name(
        msgspec.json.encode(_deciding_options(run)), _OPTIONS, "json"
    )


def _stored_classes(run: RunState) -> list[ClassEntry]:
    return run.load_stored("classes", list[ClassEntry]) if "classes" in run.stored else []


def _stored_seeds(run: RunState) -> list[Row]:
    return run.load_stored("seeds", list[Row]) if "seeds" in run.stored else []


def _edited_file(edits: Edits, setting: str) -> str | None:
    """Return the path of a setting's file if it has been edited, and is still there."""
    return next(iter(edits.present(setting)), None) if setting in edits.changed else None


def _read_seeds(run: RunState, path: str, unused: UnusedInput) -> list[Row]:
    """Read and check the seeds. A trained run with a table of classes accepts an empty file, to withdraw all seeds."""
    classes = _stored_classes(run)
    try:
        rows = supervision_of(run).read_seeds(path, unused.note, [described.label for described in classes])
    except NoRows:
        if classes and run.kept:
            return []
        raise
    if rows:
        if "label" not in rows[0].cells:
            rows[0].required("label")
        Items.of(rows, CLASSIFY if classes else _task_name(run, rows))
    return [
        Row(row.path, row.number, {name: row.raw(name) for name in row.cells if name in _SEED_COLUMNS}) for row in rows
    ]


def _with_edited_tables(run: RunState, edits: Edits, unused: UnusedInput) -> RunState:
    """Store the run's own copies of the classes and the seeds, if their files have been edited."""
    if path := _edited_file(edits, "inventory"):
        run = run.with_stored("classes", supervision_of(run).read_classes(path, unused))
    if path := _edited_file(edits, "seeds"):
        run = run.with_stored("seeds", _read_seeds(run, path, unused))
    return run


def _task_name(run: RunState, seeds: Sequence[Row]) -> str:
    """Return `--task`, or else the task that the seeds' columns and labels suggest."""
    if asked := options_of(run).task:
        return asked
    if "text_a" not in seeds[0].cells:
        return CLASSIFY
    labels = {row.text("label").lower() for row in seeds} - {""}
    return ENTAILMENT if len(labels) > 2 or any("entail" in label for label in labels) else PARAPHRASE


def _label_scheme(run: RunState, seeds: Sequence[Row]) -> LabelScheme:
    options = options_of(run)
    classes = _stored_classes(run)
    if not classes:
        return supervision_of(run).scheme_of_seeds(_task_name(run, seeds), seeds, options.positive)
    if options.task not in (None, CLASSIFY):
        raise InputError(f"--classes describes single texts; for --task {options.task}, give only --seeds")
    return LabelScheme(CLASSIFY, tuple(described.label for described in classes)).with_positive(options.positive)


def _pair_rules(run: RunState, task: LabelScheme, unused: UnusedInput) -> dict[str, int]:
    """Choose the built-in rules that generate text pairs, and map each one's name to the index of its label."""
    asked = options_of(run).pair_rules
    if task.name == CLASSIFY:
        if asked is not None:
            raise InputError("--pair-rules is for pairs; for single texts, write your own and give --rules FILE")
        return {}
    if run.settings.rules:
        raise InputError("--rules is for single texts; for pairs, choose among the built-in ones with --pair-rules")
    names = [name for name in asked or PAIR_RULES if name != "none"]
    if unknown := [name for name in names if name not in PAIR_RULES]:
        raise InputError(f"--pair-rules {unknown[0]}: must be none, or some of {', '.join(PAIR_RULES)}")
    makers = rule_labels(task, names)
    if idle := [name for name in names if name not in makers]:
        unused.note(
            f"the rules {', '.join(idle)} are left out: they need the labels entailment, contradiction and neutral"
        )
    return makers


def _rule_files(run: RunState, old: Model | None, edits: Edits, unused: UnusedInput) -> tuple[RuleFile, ...]:
    if old and run.settings.rules and "rules" not in edits.changed:
        return old.rules
    kept = edits.rules_that_are_gone(old) if old else []
    return (*kept, *store_text_rules(edits.present("rules"), run.path("models"), unused))


def _check_language(run: RunState, words: Model, task: LabelScheme) -> None:
    """Refuse word vectors of another language than the run's, and pairs in any language but English."""
    code = language_named(words.language_name).code
    if code != run.language.code:
        option = "--run" if options_of(run).run else "--wordnet"
        raise InputError(f'{option} is of the language "{code}"; give --language {code}, for a new --out')
    if task.name != CLASSIFY and code != ENGLISH.code:
        raise InputError(f"--language {code}: pairs are grown in English only; leave it out")


def _warn_of_language(run: RunState, reporter: Reporter) -> None:
    note = missing_profile_note(run.language)
    if note:
        reporter.warn(note)
    if run.language.code != ENGLISH.code and run.settings.encoder == default_encoder(ENGLISH.code):
        reporter.warn(f"the encoder {run.settings.encoder} knows only English; a multilingual one will do much better")


def _bare_model(
    run: RunState, old: Model | None, task: LabelScheme, offline: bool, reporter: Reporter
) -> tuple[RunState, Model]:
    """Return the run and a model with text representations but no classifier. Reuse `old`'s if the options match."""
    options = options_of(run)
    encoder = run.settings.encoder
    choice = short_hash(encoder, options.run, options.network, options.wordnet, options.borrowed, task.name)
    if old and Scheme.of(old).options == choice and (task.name == CLASSIFY or REWRITER in run.stored):
        return run, as_model(sources_of(old).using(options.representation), task, options.unit, choice, run.task)

    dictionary = partial(dictionary_model, options.wordnet, offline, reporter.say)
    lender = open_run(options.run) if options.run else None
    words = lender.model() if lender else dictionary(run.settings.language)
    _check_language(run, words, task)
    _warn_of_language(run, reporter)
    rewriter = None
    if task.name != CLASSIFY:  # the rules that write pairs need a model of all WordNet's senses
        rewriter = words if lender is None or lender.settings.all_words else dictionary()
    run = with_rewriter(run, rewriter)
    with explaining_default_encoder(encoder):
        sources = SourceOptions(words, encoder, options.network, offline).gather(run.path("models"))
    run = replace(run, fitted_characters=0, wordnet_version=sources.language.load(WORDNET).version)
    return run, as_model(sources.using(options.representation), task, options.unit, choice, run.task)


def _voters(model: Model, makers: dict[str, int], unused: UnusedInput) -> Voters:
    """Return the labelling rules and their weights. This runs the user's Python rules.

    `makers` maps each rule that generates text pairs to the index of its label.
    """
    if Scheme.of(model).name != CLASSIFY:
        return Voters(list(makers), np.full(len(makers), USER_WEIGHT), makers)
    rules = load_text_rules(replace(model, run_code=True), unused.note)
    weights = [np.nan if isinstance(rule.weight, Unstated) else rule.weight for rule in rules]
    return Voters([rule.name for rule in rules], np.array(weights, np.float64), {})


def _sheet_labels(run: RunState, news: SheetNews, task: LabelScheme) -> list[str | None]:
    """Return the class of each row newly labelled in `review.csv`. Refuse a row with no text or an unknown class."""
    labels: list[str | None] = []
    for labelled in news.labelled:
        row = Row(news.sheet.path, labelled.number, dict(labelled.cells))
        if not labelled.number and normalise_label(labelled.label) not in map(normalise_label, task.labels):
            labels.append(labelled.label)  # the sheet no longer has the row, so nobody could mend it
            continue
        Items.of([row], task.name)
        labels.append(supervision_of(run).decision(row, task))
    return labels


def with_sheet_decisions(
    run: RunState, news: SheetNews, task: LabelScheme, unused: UnusedInput, runner: Runner
) -> RunState:
    """Store the new labels of `review.csv` as review decisions, and return the run set to learn from all decisions."""
    labels = _sheet_labels(run, news, task)
    doubts = published_doubts(run) if news.labelled else None
    items = quotations_of(run, runner).placed(labelled_items(run, news, items_of(doubts) if doubts else ()))
    overruled = store_sheet_news(run, news, items, labels)
    advice = "review has decided this text otherwise, and that stands; correct it there"
    unused.note_some([f"{news.sheet.path}, row {row.number}: {advice}" for row in overruled])
    if news.emptied:
        unused.note(f"{news.sheet.path}: {amount_is(len(news.emptied), 'decision')} taken back, for an emptied label")
    run = quotations_of(without_format_2_labels(run), runner).anchor().run
    return run.with_verdicts(read_verdicts(run.folder))


def with_examples_table(run: RunState, model: Model, unused: UnusedInput) -> RunState:
    """Store the rows of `examples.csv` that are to serve as their classes' examples. `model` has word vectors."""
    examples = read_written_examples(run.folder, unused)
    run = with_examples_copy(run, examples).with_stored_file(_CREDIBLE, "")
    if not examples:
        return run
    classes = _stored_classes(run)
    credible = credible_examples(model.with_part(INVENTORY, as_inventory(classes)), examples, unused)
    return run.with_stored(_CREDIBLE, {classes[label].label: texts for label, texts in credible.items()})


def with_given_texts(run: RunState, model: Model, unused: UnusedInput, runner: Runner) -> Model:
    """Return the model with the class descriptions, seeds and review decisions that the run has stored."""
    task = Scheme.of(model).task
    classes = _stored_classes(run) or [ClassEntry(label) for label in task.labels]
    written = run.load_stored(_CREDIBLE, dict[str, list[str]]) if _CREDIBLE in run.stored else {}
    exemplified = [replace(entry, examples=(*entry.examples, *written.get(entry.label, ()))) for entry in classes]
    supervision = ClassSupervision(exemplified, _stored_seeds(run), run.learned_verdicts(), run.language)
    model = supervision_of(run).with_given(run, model, supervision, unused)
    given = model.load(GIVEN_TEXTS)
    given = replace(given, kept=kept_lists(kept_fields(run, runner), given.id))
    return model.with_part(INVENTORY, as_inventory(classes)).with_part(GIVEN_TEXTS, given)


def untrained_model(run: RunState, runner: Runner) -> Model:
    """Return an untrained model with the representations, rules and seeds of the run's model. No user's code is run."""
    old = run.model()
    scheme = Scheme.of(old)
    model = as_model(sources_of(old), scheme.task, scheme.unit, scheme.options, run.task)
    model = replace(model, rules=old.rules, closed=old.closed).with_part(VOTERS, Voters.of(old))
    return with_given_texts(run, model, UnusedInput(), runner)


def build_model(run: RunState, old: Model | None, edits: Edits, offline: bool, runner: Runner) -> Knowledge:
    """Build the untrained model that an update of the run starts from. This runs the user's Python rules.

    Of the previous model, `old`, only the text representations and the rule files are reused.
    """
    settings = run.settings
    unused = UnusedInput(runner.reporter.warn, settings.corpus.strict)
    run = _with_edited_tables(run, edits, unused)
    seeds = _stored_seeds(run)
    task = _label_scheme(run, seeds)
    run = supervision_of(run).with_classes_noted(run, task)
    most_rows = len(seeds) + len(task.labels) * min(settings.rounds, CAP_IN_KS) * settings.top_k
    chosen_head(options_of(run).model, most_rows)  # refuses a kind of classifier that cannot take so many
    makers = _pair_rules(run, task, unused)
    rules = _rule_files(run, old, edits, unused)
    run, model = _bare_model(run, old, task, offline, runner.reporter)
    run = with_sheet_decisions(run, find_sheet_news(run, read_verdicts(run.folder)), task, unused, runner)

    if edits.changed & {"inventory", EXAMPLES} and settings.inventory is not None:
        run = with_examples_table(run, model, unused)

    # What is wrong with the user's texts is said only when they are new.
    has_new_texts = edits.changed & {"inventory", "seeds", "review", "sheet"}
    model = replace(model, rules=rules, closed=settings.closed)
    model = with_given_texts(run, model, unused if has_new_texts else UnusedInput(), runner)
    model = with_answers(model.with_part(VOTERS, _voters(model, makers, unused)), read_answers(run.folder))
    run = replace(run, classifying=replace(options_of(run), of_pairs=task.name != CLASSIFY))
    run = run.with_stored(_OPTIONS, _deciding_options(run))
    changed_groups = [0] if edits.changed else []  # all the classes are one group
    return Knowledge(run, model, changed_groups, unused_counts(unused))

"""Check what the user knows (inventory, seeds, rules, aligned text, an encoder) and store it with a run's model."""

import dataclasses
import os

import msgspec

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.unused import Unused
from sensegrow.bootstrap.corpus.batches import Counts
from sensegrow.bootstrap.corpus.tables import NoRows
from sensegrow.bootstrap.evaluation.answers import Answerer
from sensegrow.bootstrap.inventory import verdicts
from sensegrow.bootstrap.inventory.changes import changed_groups
from sensegrow.bootstrap.inventory.examples import resolve_examples
from sensegrow.bootstrap.inventory.gold import read_gold, read_instances
from sensegrow.bootstrap.inventory.instances import Gold
from sensegrow.bootstrap.inventory.misplaced import misplaced
from sensegrow.bootstrap.rounds.asking.reliability import with_answers
from sensegrow.bootstrap.run.answers import read_answers
from sensegrow.bootstrap.run.edits import Edits
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.run.manifest import Pending, State
from sensegrow.bootstrap.tagging.encoder_setup import with_head, with_meanings, with_network
from sensegrow.bootstrap.tagging.model import Model, RuleFile
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.tagging.targets import choose_inventory
from sensegrow.rules.aligned.align import align
from sensegrow.rules.aligned.lexicon import read_lexicon
from sensegrow.rules.loading import load_tagger, store_rules
from sensegrow.rules.scope import Scope

from ..runners.runner import Runner
from .locating import kept_fields

_WORDNET_LANGUAGE = "wordnet_language"  # describes `other` the same way whatever the corpus


def _rule_files(model: Model, edits: Edits) -> tuple[RuleFile, ...]:
    gone = {os.path.basename(path) for path in edits.gone}
    kept = [rule for rule in model.rules if os.path.basename(rule.source) in gone]
    return (*kept, *store_rules([path for path in edits.paths["rules"] if path not in edits.gone], model.folder))


def _read_gold(run: RunFolder, setting: str, path: str, unused: Unused) -> Gold:
    """Read seeds or dev examples. The seeds' file may be emptied: that is how a run's last seeds are taken back."""
    try:
        return read_gold(path, unused=unused)
    except NoRows:
        if setting == "seeds" and run.kept is not None:
            return Gold([], [], [])
        raise


def _with_rules(state: State, rules: tuple[RuleFile, ...]) -> State:
    return dataclasses.replace(state, model=dataclasses.replace(state.model, rules=rules))


def mend_rules(run: RunFolder, pending: Pending, edits: Edits, reporter: Reporter) -> None:
    """Let an intake that was cut off go on with edited rules: it may be the old ones that stopped it."""
    target = run.located(pending.target)
    rules = _rule_files(target, edits)
    load_tagger(dataclasses.replace(target.without_encoder(), rules=rules, run_code=True), warn=reporter.warn)
    pending.target = dataclasses.replace(target, rules=rules)
    if pending.latest is not None:
        pending.latest = _with_rules(pending.latest, rules)
    elif pending.base is not None:
        pending.base = _with_rules(pending.base, rules)


def with_examples(run: RunFolder, model: Model, finder: Tagger, unused: Unused, runner: Runner) -> Model:
    """The model with the seeds and the verdicts that the run has stored."""
    examples = resolve_examples(
        run.load_stored("seeds", Gold) if "seeds" in run.stored else Gold([], [], []),
        run.learned_verdicts(),
        run.settings.seeds or verdicts.FOLDER,
        finder.inventory,
        model.load_wordnet(),
        finder.language,
        lambda text: finder.find(finder.read(text)),
        unused,
    )
    model = dataclasses.replace(model, examples="", taught="")
    if examples is None:
        return model
    model = model.with_parts(taught=examples.index(finder.inventory, finder.language))
    rows = examples.without_rejected().with_kept(kept_fields(run, runner))
    return model.with_parts(examples=rows) if len(rows.sense) else model


def _revised(run: RunFolder, model: Model, edits: Edits, unused: Unused, runner: Runner) -> Model:
    settings = run.settings
    paths = edits.paths
    edited = set(edits.changed)
    if "inventory" in edited or (run.kept is None and settings.words):
        if "inventory" in edited:
            run.stored.setdefault(_WORDNET_LANGUAGE, model.language)
        plain = dataclasses.replace(model, language=run.stored.get(_WORDNET_LANGUAGE, model.language))
        table = next(iter(paths.get("inventory", ())), None)
        model = model.with_parts(inventory=choose_inventory(plain, settings.words, table, unused, settings.link))
    if "rules" in edited:
        model = dataclasses.replace(model, rules=_rule_files(model, edits))
    finder = load_tagger(dataclasses.replace(model.without_encoder(), taught=""), warn=unused.note)
    wordnet = model.load_wordnet()
    for setting in edited & {"seeds", "dev"}:
        run.store(setting, msgspec.json.encode(_read_gold(run, setting, paths[setting][0], unused)))
    if settings.dev is not None and edited & {"dev", "inventory"}:  # a baseline's answers check the gold
        Answerer(finder, wordnet, "first-sense", unused.note, unused).answer(run.load_stored("dev", Gold))
    if "review" in edited:
        run.keep_verdicts(edits.verdicts)
    if "answers" in edited:
        model = with_answers(model, read_answers(run.folder))
    if edited & {"seeds", "review", "inventory"}:
        model = with_examples(run, model, finder, unused, runner)
    if settings.aligned and edited & {"aligned", "lexicon", "inventory"}:
        if not edits.can_align:
            raise InputError("the edited inventory needs the parallel text aligned again; give --aligned and --lexicon")
        scope = Scope(wordnet, finder.lexicon, finder.inventory)
        (source, target) = paths["aligned"]
        lexicon = read_lexicon(next(iter(paths.get("lexicon", ())), None), scope, unused)
        model = model.with_parts(alignments=align(source, target, lexicon, finder, scope, settings.corpus.encoding))
    return model


def counts_of(unused: Unused) -> Counts:
    return Counts(lost=unused.lost, warnings=unused.warnings)


def check_marked(run: RunFolder, examples: str | None, model: Model, reporter: Reporter) -> Counts:
    """What `induce` cannot use of its `--examples`."""
    unused = Unused(reporter.warn, run.settings.corpus.strict)
    if examples is not None:
        gold = read_instances(examples, unused)
        unused.lose(list(misplaced(gold, model.load_wordnet()).values()), "It is clustered as it stands")
    return counts_of(unused)


def with_knowledge(
    run: RunFolder, old: Model, edits: Edits, offline: bool, runner: Runner
) -> tuple[Model, list[int], Counts]:
    """The model with what the edited files say, the groups that this changes, and what of the files is not used.

    Nothing in the model is fitted again. This runs the Python rules.
    """
    first = run.kept is None
    encoder = run.settings.encoder
    if not (first or edits.changed):
        return old, [], Counts()
    reporter = runner.reporter
    unused = Unused(reporter.warn, run.settings.corpus.strict)
    new = _revised(run, dataclasses.replace(old, run_code=True, closed=run.settings.closed), edits, unused, runner)
    changed = []
    if not first:
        new_rules = [rule.stored for rule in old.rules] != [rule.stored for rule in new.rules]
        if new_rules or old.closed != new.closed or {"aligned", "lexicon", "teacher", "answers"} & set(edits.changed):
            changed = list(range(len(new.load_inventory().lemma)))
        elif (old.inventory, old.taught) != (new.inventory, new.taught):
            changed = changed_groups(
                old.load_inventory(), old.load_example_index(), new.load_inventory(), new.load_example_index()
            )
    if encoder is not None and first:
        new = with_network(new, encoder, offline)
        new = with_head(new, reporter) if run.settings.all_words else new
    if new.network and new.load_inventory().custom and (first or changed or old.inventory != new.inventory):
        new = with_meanings(new.unadapted(), reporter)
    return new, changed, counts_of(unused)

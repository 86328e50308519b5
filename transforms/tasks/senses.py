"""How a run of senses learns from the user's inventory, seeds, rules, aligned text and encoder."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import UnusedInput
from sensegrow.bootstrap.core.settings import Overrides
from sensegrow.bootstrap.corpus.tables import NoRows
from sensegrow.bootstrap.evaluation.answers import Answerer
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, SEED_INDEX, SEEDS, WORD_STATISTICS, WORDNET
from sensegrow.bootstrap.inventory import verdicts
from sensegrow.bootstrap.inventory.changes import changed_groups
from sensegrow.bootstrap.inventory.examples import ExampleOrigin, resolve_examples
from sensegrow.bootstrap.inventory.gold import read_gold
from sensegrow.bootstrap.inventory.instances import Gold
from sensegrow.bootstrap.rounds.teachers import with_answers
from sensegrow.bootstrap.run.credible_examples import credible_examples
from sensegrow.bootstrap.run.edits import Edits
from sensegrow.bootstrap.run.manifest import Pending
from sensegrow.bootstrap.run.quotations import read_answers
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.written_examples import EXAMPLES, read_written_examples, with_examples_copy
from sensegrow.bootstrap.tagging.encoder_setup import with_head, with_meanings, with_network
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.tagging.targets import choose_inventory
from sensegrow.bootstrap.tasks.senses.plan import has_rounds
from sensegrow.bootstrap.text.languages import ENGLISH
from sensegrow.rules.aligned import ALIGNMENTS, align, read_lexicon
from sensegrow.rules.llm.teacher import LlmTeacher
from sensegrow.rules.loading import load_tagger
from sensegrow.rules.scope import Scope
from sensegrow.rules.user_files import store_rules

from ..jobs.asking import AskTeacher
from ..jobs.locating import kept_fields
from ..jobs.request import Request
from ..jobs.steps import Step
from ..jobs.workflow import Knowledge, Workflow, unused_counts
from ..runners.runner import Runner
from . import encoder_steps, sense_steps
from .example_writing import ExampleWriter

# The key in `stored` of the wordnet's own word statistics, by which `other` is described alike whatever the corpus.
_WORDNET_STATISTICS = "wordnet_language"
_AFFECTS_ALL_WORDS = {"aligned", "lexicon", "teacher", "answers"}


def _with_edited_rules(model: Model, edits: Edits) -> Model:
    rules = *edits.rules_that_are_gone(model), *store_rules(edits.present("rules"), model.folder)
    return replace(model, rules=rules)


def _read_gold(run: RunState, setting: str, path: str, unused: UnusedInput) -> Gold:
    """Read the file of `setting`, "seeds" or "dev". A trained run accepts an empty seed file, to withdraw all seeds."""
    try:
        return read_gold(path, unused=unused)
    except NoRows:
        if setting == "seeds" and run.kept is not None:
            return Gold([], [], [])
        raise


def _with_wordnet_statistics(run: RunState, model: Model) -> Model:
    return model.with_file(WORD_STATISTICS, run.stored.get(_WORDNET_STATISTICS, model.file(WORD_STATISTICS)))


def _with_inventory(run: RunState, model: Model, edits: Edits, unused: UnusedInput) -> Model:
    """Give the model its target words and their senses, from `--words` and `--inventory`."""
    table = next(iter(edits.paths.get("inventory", ())), None)
    of_wordnet = _with_wordnet_statistics(run, model)
    return model.with_part(
        INVENTORY, choose_inventory(of_wordnet, run.settings.words, table, unused, run.settings.link)
    )


def _with_examples_table(run: RunState, model: Model, unused: UnusedInput) -> tuple[RunState, Model]:
    """Add the rows of `examples.csv` to the model's inventory, where they describe senses and train classifiers."""
    examples = read_written_examples(run.folder, unused)
    inventory = model.load(INVENTORY)
    sentences = credible_examples(_with_wordnet_statistics(run, model), examples, unused)
    if sentences or inventory.model_written is not None:
        model = model.with_part(INVENTORY, inventory.with_model_written(sentences))
    return with_examples_copy(run, examples), model


def _with_seeds(run: RunState, model: Model, finder: Tagger, unused: UnusedInput, runner: Runner) -> Model:
    """Return the model with the run's stored seeds and review decisions. `finder` locates their target words."""
    seeds = resolve_examples(
        run.load_stored("seeds", Gold) if "seeds" in run.stored else Gold([], [], []),
        run.learned_verdicts(),
        run.settings.seeds or verdicts.FOLDER,
        finder.inventory,
        model.load(WORDNET),
        finder.language,
        lambda text: finder.find(finder.read(text)),
        unused,
    )
    model = model.without(SEEDS, SEED_INDEX)
    if seeds is None:
        return model
    model = model.with_part(SEED_INDEX, seeds.index(finder.inventory, finder.language))
    rows = seeds.without_rejected().with_kept(kept_fields(run, runner))
    return model.with_part(SEEDS, rows) if len(rows.sense) else model


def _with_alignments(run: RunState, model: Model, finder: Tagger, edits: Edits, unused: UnusedInput) -> Model:
    """Give the model the senses that the translations in the parallel text point to."""
    if not edits.can_align:
        raise InputError("the edited inventory needs the parallel text aligned again; give --aligned and --lexicon")
    scope = Scope(model.load(WORDNET), finder.lexicon, finder.inventory)
    source, target = edits.paths["aligned"]
    lexicon = read_lexicon(next(iter(edits.paths.get("lexicon", ())), None), scope, unused)
    return model.with_part(ALIGNMENTS, align(source, target, lexicon, finder, scope, run.settings.corpus.encoding))


def _read_edited_files(run: RunState, model: Model, edits: Edits, unused: UnusedInput, runner: Runner) -> Knowledge:
    """Read each of the user's files that has changed, or that depends on one that has."""
    settings = run.settings
    edited = edits.changed
    if "inventory" in edited and _WORDNET_STATISTICS not in run.stored:
        run = run.with_stored_file(_WORDNET_STATISTICS, model.file(WORD_STATISTICS))
    if "inventory" in edited or (run.kept is None and settings.words):
        model = _with_inventory(run, model, edits, unused)
    if edited & {"inventory", EXAMPLES} and settings.inventory is not None:
        run, model = _with_examples_table(run, model, unused)
    if "rules" in edited:
        model = _with_edited_rules(model, edits)
    finder = load_tagger(model.without_encoder().without(SEED_INDEX), warn=unused.note)
    for setting in sorted(edited & {"seeds", "dev"}):
        run = run.with_stored(setting, _read_gold(run, setting, edits.paths[setting][0], unused))
    if settings.dev is not None and edited & {"dev", "inventory"}:  # a baseline's answers check the gold
        Answerer(finder, model.load(WORDNET), "first-sense", unused.note, unused).answer(run.load_stored("dev", Gold))
    if "review" in edited:
        run = run.with_verdicts(edits.verdicts)
    if "answers" in edited:
        model = with_answers(model, read_answers(run.folder))
    if edited & {"seeds", "review", "inventory"}:
        model = _with_seeds(run, model, finder, unused, runner)
    if settings.aligned and edited & {"aligned", "lexicon", "inventory"}:
        model = _with_alignments(run, model, finder, edits, unused)
    return Knowledge(run, model)


def _changed_groups(old: Model, new: Model, edits: Edits) -> list[int]:
    """Return the inventory indices of the words that the `new` model may label differently from the `old` one."""
    has_new_rules = [rule.stored for rule in old.rules] != [rule.stored for rule in new.rules]
    if has_new_rules or old.closed != new.closed or edits.changed & _AFFECTS_ALL_WORDS:
        return list(range(len(new.load(INVENTORY).lemma)))
    if old.file(INVENTORY) == new.file(INVENTORY) and old.file(SEED_INDEX) == new.file(SEED_INDEX):
        return []
    return changed_groups(old.load(INVENTORY), old.get(SEED_INDEX), new.load(INVENTORY), new.get(SEED_INDEX))


class SenseWorkflow(Workflow):
    """The workflow of `grow`. Each update of a run fits only what is missing or outdated, and reuses the rest."""

    task = "senses"
    setup: Sequence[Step[Any]] = (
        sense_steps.FitGlosses(),
        sense_steps.SurveyTargets(),
        encoder_steps.Distil(),
        encoder_steps.EncodeSample(),
        sense_steps.RetrainCarried(),
        sense_steps.EstimateCorpusPrior(),
        sense_steps.LearnRuleWeights(),
        sense_steps.AdaptToCorpus(),
        sense_steps.StartSenseRounds(),
    )
    each_round: Sequence[Step[Any]] = (
        encoder_steps.CheckRows(),
        AskTeacher(),
        sense_steps.AdaptToAnswers(),
        sense_steps.SenseRoundStep(),
    )
    wrap_up: Sequence[Step[Any]] = (encoder_steps.LearnGate(),)

    def create(self, request: Request, runner: Runner) -> RunState:
        overrides = request.overrides
        if overrides.language not in (None, ENGLISH.code) and request.wordnet is None and overrides.inventory is None:
            raise InputError(
                f"--language {overrides.language} needs senses: give that language's wordnet with --wordnet, "
                "or your own definitions with --inventory"
            )
        return super().create(request, runner)

    def check_overrides(self, run: RunState, overrides: Overrides) -> None:
        super().check_overrides(run, overrides)
        if overrides.under:
            raise InputError("--under keeps branches of a terminology; give --terms FILE, or leave it out")
        if overrides.closed and run.settings.inventory is None:
            raise InputError(
                "--closed says that your own list of senses is complete; give --inventory, or leave it out"
            )

    def before_resuming(self, run: RunState, edits: Edits, runner: Runner) -> RunState:
        """Load edited rules before an interrupted update resumes, since the old rules may have caused the failure."""
        if run.kept is None or "rules" not in edits.changed:
            return run
        model = _with_edited_rules(run.working_model, edits)
        load_tagger(replace(model.without_encoder(), run_code=True), warn=runner.reporter.warn)
        return run.with_progress(model=model)

    def build_model(self, run: RunState, model: Model, edits: Edits, request: Request, runner: Runner) -> Knowledge:
        is_first = run.kept is None
        if not (is_first or edits.changed):
            return Knowledge(run, model)
        settings = run.settings
        unused = UnusedInput(runner.reporter.warn, settings.corpus.strict)
        read = _read_edited_files(run, replace(model, run_code=True, closed=settings.closed), edits, unused, runner)
        new = read.model
        changed = [] if is_first else _changed_groups(model, new, edits)
        if is_first and settings.encoder is not None:
            new = with_network(new, settings.encoder, request.offline, reads_much=settings.all_words)
            if settings.all_words:
                new = with_head(new, runner.reporter)
        has_new_senses = is_first or changed or model.file(INVENTORY) != new.file(INVENTORY)
        if new.has(ENCODER_FILES) and new.load(INVENTORY).custom and has_new_senses:
            new = with_meanings(new.unadapted(), runner.reporter)
        return Knowledge(read.run, new, changed, unused_counts(unused))

    def with_llm_examples(self, knowledge: Knowledge, llm: LlmTeacher, runner: Runner) -> Knowledge:
        """Have the LLM write examples for a user's senses that have none. WordNet's senses have its own."""
        old = knowledge.model
        if not old.load(INVENTORY).custom:
            return knowledge
        seeds = old.get(SEED_INDEX)
        seeded = seeds.sense[seeds.origins == ExampleOrigin.SEED].tolist() if seeds else []
        finder = old.without_encoder().without(SEED_INDEX).load_tagger()
        if not ExampleWriter(knowledge.run, old, llm, finder).write(seeded, runner.reporter):
            return knowledge
        run, new = _with_examples_table(knowledge.run, old, UnusedInput(runner.reporter.warn))
        changed = [] if run.kept is None else _changed_groups(old, new, Edits())
        if new.has(ENCODER_FILES) and old.file(INVENTORY) != new.file(INVENTORY):
            new = with_meanings(new.unadapted(), runner.reporter)
        return replace(knowledge, run=run, model=new, changed_groups=sorted({*knowledge.changed_groups, *changed}))

    def rounds_left(self, run: RunState) -> int:
        return run.rounds_left if has_rounds(run) else 0

    def stop_reason(self, run: RunState) -> str:
        if not run.rounds_done:
            return "rounds" if run.progress.new_shards else "no_new_text"
        figures = run.rounds[-1].figures
        return "rounds" if figures.added or figures.dropped else "no_change"

    def after_forgetting(self, run: RunState, runner: Runner) -> Pending:
        model = run.model()
        if "review" in run.stored:
            finder = model.without_encoder().without(SEED_INDEX).load_tagger()
            model = _with_seeds(run, model, finder, UnusedInput(runner.reporter.warn), runner)
        return Pending(with_answers(model, read_answers(run.folder)), removes_rows=True)

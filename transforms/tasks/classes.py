"""The workflow of `sentences grow`: its options, and how a text classification run adds and forgets text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import UnusedInput
from sensegrow.bootstrap.core.settings import (
    FILE_SETTINGS,
    FLOOR_BY_RANK,
    NO_ENCODER,
    CorpusOptions,
    Overrides,
    Settings,
    option_name,
)
from sensegrow.bootstrap.corpus.tables import read_table
from sensegrow.bootstrap.inventory.verdicts import read_verdicts
from sensegrow.bootstrap.knowledge.database import NO_VERSION
from sensegrow.bootstrap.rounds.teachers import with_answers
from sensegrow.bootstrap.run.edits import Edits, digests_of
from sensegrow.bootstrap.run.folder import check_files, clear_run, open_run
from sensegrow.bootstrap.run.formats import MANIFEST, has_manifest
from sensegrow.bootstrap.run.manifest import ClassOptions, Pending
from sensegrow.bootstrap.run.quotations import read_answers
from sensegrow.bootstrap.run.sheet import find_sheet_news, format_2_news
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.classes.candidates import short_hash
from sensegrow.bootstrap.tasks.classes.encoders import default_encoder
from sensegrow.bootstrap.tasks.classes.given import GIVEN_TEXTS, Role
from sensegrow.bootstrap.tasks.classes.task import options_of
from sensegrow.bootstrap.tasks.classes.upgrading import upgrade
from sensegrow.bootstrap.tasks.sentences import folder
from sensegrow.bootstrap.tasks.sentences.heads import HEADS
from sensegrow.bootstrap.tasks.sentences.sources import ENCODER, Scheme
from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, ENTAILMENT, PARAPHRASE
from sensegrow.bootstrap.tasks.sentences.units import Units
from sensegrow.bootstrap.text.languages import ENGLISH, language_of_code
from sensegrow.rules.llm.teacher import LlmTeacher

from ..jobs.asking import AskTeacher
from ..jobs.locating import quotations_of
from ..jobs.request import Request
from ..jobs.steps import Step
from ..jobs.workflow import Knowledge, Workflow, refuse_max_prepared
from ..runners.runner import Runner
from . import class_knowledge, class_steps
from .example_writing import ExampleWriter

_ROUNDS = 12
# Chosen on SST-2's train and dev files, from 40 seeds. So few seldom give a text the 0.8 that a sense needs.
_TEXT_FLOOR = 0.6
_PAIR_FLOOR = 0.8
_ONLY_FOR_WORDS = ("dev", "aligned", "lexicon")


class ClassWorkflow(Workflow):
    """The workflow of text classification. Each update of a run bootstraps all labels anew, from cached features."""

    task = "classes"
    setup: Sequence[Step[Any]] = (
        class_steps.FitWordVectors(),
        class_steps.FeaturiseTexts(),
        class_steps.AdaptClasses(),
        class_steps.StartClassRounds(),
    )
    each_round: Sequence[Step[Any]] = (AskTeacher(), class_steps.AdaptClassesToAnswers(), class_steps.ClassRoundStep())
    wrap_up: Sequence[Step[Any]] = (class_steps.TrainAndPublish(),)

    def check_overrides(self, run: RunState, overrides: Overrides) -> None:
        refuse_max_prepared(overrides)
        for name in _ONLY_FOR_WORDS:
            if name in overrides.given():
                raise InputError(f"{option_name(name)}: {run.folder} labels whole texts; leave it out")
        if overrides.teacher_budget is not None and not (overrides.teacher or run.settings.teacher):
            raise InputError("--teacher-budget goes with --teacher or --llm; give one, or leave it out")
        super().check_overrides(run, overrides)

    def find_edits(self, run: RunState, request: Request) -> Edits:
        edits = super().find_edits(run, request)
        if find_sheet_news(run, edits.verdicts):
            edits = edits.with_changed("sheet")
        if class_knowledge.has_other_options(run):
            edits = edits.with_changed("options")
        return edits

    def intake_is_outdated(self, run: RunState, request: Request) -> bool:
        """Tell whether the user's files or options have changed since the run's unfinished update began."""
        if run.pending is None:
            return False
        edits = self.find_edits(run, request)
        return digests_of(run.given) != digests_of(edits.given) or bool(edits.changed - edits.given.keys())

    def without_outdated_intake(self, run: RunState, request: Request) -> RunState:
        if run.kept is None or not self.intake_is_outdated(run, request):
            return run
        # With digests that match no file, the next intake reads all the user's files again.
        unread = {name: tuple(replace(file, sha256="?") for file in named) for name, named in run.given.items()}
        return replace(run, pending=None, given=unread)

    def borrowed_folders(self, run: RunState) -> Sequence[str | None]:
        return options_of(run).run, options_of(run).network

    def first_round(self, run: RunState) -> int:
        return 1

    def base_model(self, run: RunState, request: Request) -> Model:
        return Model()

    def build_model(self, run: RunState, model: Model, edits: Edits, request: Request, runner: Runner) -> Knowledge:
        return class_knowledge.build_model(run, model if run.kept else None, edits, request.offline, runner)

    def after_new_text(self, knowledge: Knowledge, runner: Runner) -> Knowledge:
        """Link earlier review decisions to their source documents, where those are in the newly added text."""
        requoted = quotations_of(knowledge.run, runner).anchor()
        model = knowledge.model
        if "review" in requoted.outdated:
            model = class_knowledge.with_given_texts(requoted.run, model, UnusedInput(), runner)
        return replace(knowledge, run=requoted.run, model=model)

    def with_llm_examples(self, knowledge: Knowledge, llm: LlmTeacher, runner: Runner) -> Knowledge:
        """Have the LLM write examples for the described classes that have neither examples nor seeds."""
        given = knowledge.model.load(GIVEN_TEXTS)
        seeded = given.label[given.role == Role.SEED].tolist()
        if not ExampleWriter(knowledge.run, knowledge.model, llm).write(seeded, runner.reporter):
            return knowledge
        run = class_knowledge.with_examples_table(knowledge.run, knowledge.model, UnusedInput(runner.reporter.warn))
        model = class_knowledge.with_given_texts(run, knowledge.model, UnusedInput(), runner)
        return replace(knowledge, run=run, model=model, changed_groups=[0])

    def stop_reason(self, run: RunState) -> str:
        last = run.rounds[-1]
        if last.round >= run.settings.rounds:
            return "rounds"
        return "settled" if last.figures.added or last.figures.dropped else "no_change"

    def before_forgetting(self, run: RunState, runner: Runner) -> RunState:
        """Link every review decision to its source document. New labels in `review.csv` wait for the next `grow`."""
        news = format_2_news(run, read_verdicts(run.folder))
        return class_knowledge.with_sheet_decisions(run, news, Scheme.of(run.model()).task, UnusedInput(), runner)

    def after_forgetting(self, run: RunState, runner: Runner) -> Pending:
        model = with_answers(class_knowledge.untrained_model(run, runner), read_answers(run.folder))
        return Pending(model, last_round=run.settings.rounds, removes_rows=True)


@dataclass(frozen=True)
class ClassOverrides:
    """The `ClassOptions` that one command gives. None stands for "not given"."""

    task: str | None = None
    model: str | None = None
    unit: str | None = None
    pair_rules: tuple[str, ...] | None = None
    representation: tuple[str, ...] | None = None
    positive: str | None = None
    run: str | None = None
    network: str | None = None
    wordnet: str | None = None

    def applied_to(self, options: ClassOptions) -> ClassOptions:
        """Return the options with these overrides, and with a hash of the other runs and models that they name."""
        options = replace(options, **{name: value for name, value in vars(self).items() if value is not None})
        manifests = [files.join(path, MANIFEST) for path in (self.run, self.network) if path is not None]
        if not manifests:
            return options
        return replace(options, borrowed=short_hash([files.digest(path) for path in manifests if files.exists(path)]))


def _existing_run(out: str) -> RunState | None:
    """Open the folder's run, if it has one. Refuse a folder that holds anything else."""
    kind = folder.kind_of(out)
    if kind == folder.RUN:
        upgrade(out)
    elif kind is not None:
        raise InputError(f"--out {out} holds a sentence {kind}; choose a new or empty folder")
    if has_manifest(out):
        run = open_run(out)
        run.require_whole()
        if not (run.kept or run.pending):
            return None
        if run.classifying is None:
            raise InputError(f"--out {out} holds a run of senses; choose a new or empty folder")
        return run
    if foreign := folder.foreign_names(out, folder.RUN):
        raise InputError(
            f'--out {out} holds "{foreign[0]}", which this command did not write; choose a new or empty folder'
        )
    return None


def _has_pairs(seeds: str, options: ClassOptions) -> bool:
    return options.task != CLASSIFY if options.task else "text_a" in read_table(seeds)[0].cells


def _default_encoder(overrides: Overrides, options: ClassOptions) -> str | None:
    """Return the encoder of a new run that names none. Pairs get none, nor does a `--representation` without it."""
    if not overrides.inventory and overrides.seeds and _has_pairs(overrides.seeds, options):
        return None
    return default_encoder(overrides.language) if ENCODER in (options.representation or [ENCODER]) else None


@dataclass(frozen=True)
class SentencesGrow(ClassWorkflow):
    """The workflow of the command `sentences grow`, which may change any option of a run but how the corpus is read."""

    overrides: ClassOverrides

    def check_request(self, request: Request) -> None:
        given = self.overrides
        if given.task not in (None, CLASSIFY, PARAPHRASE, ENTAILMENT):
            raise InputError(
                f"--task {given.task}: grow gives labels, so it must be {CLASSIFY}, {PARAPHRASE} or {ENTAILMENT}"
            )
        if given.model not in (None, *HEADS):
            raise InputError(
                f"--model {given.model}: must be one of {', '.join(HEADS)}; train a network on the labels afterwards"
            )
        super().check_request(request)
        if given.unit is not None:
            Units(given.unit, CorpusOptions())

    def default_floor(self, overrides: Overrides, options: ClassOptions) -> Overrides:
        """Return the confidence threshold, and whether to select by rank, for a run without --min-confidence."""
        if overrides.inventory or not overrides.seeds:
            return Overrides(min_confidence=FLOOR_BY_RANK, by_rank=True)
        if _has_pairs(overrides.seeds, options):
            return Overrides(min_confidence=_PAIR_FLOOR, by_rank=False)
        return Overrides(min_confidence=_TEXT_FLOOR, by_rank=True)

    def _new_settings(self, overrides: Overrides, options: ClassOptions) -> Settings:
        if not (overrides.inventory or overrides.seeds):
            raise InputError("there is nothing to grow from; give --classes, or --seeds, or both")
        floor = self.default_floor(overrides, options) if overrides.min_confidence is None else Overrides()
        return Settings(rounds=_ROUNDS).updated(floor | overrides)

    def _amended_settings(self, settings: Settings, overrides: Overrides, options: ClassOptions) -> Settings:
        """Apply overrides to a run's settings. If the kind of task changes, so does the default threshold."""
        changes_kind = not settings.inventory and (
            overrides.inventory is not None
            or (overrides.seeds is not None and _has_pairs(overrides.seeds, options) != options.of_pairs)
        )
        if overrides.min_confidence is not None:
            return settings.updated(Overrides(by_rank=False) | overrides)
        return settings.updated(self.default_floor(overrides, options) | overrides if changes_kind else overrides)

    def _configured(self, run: RunState, request: Request) -> RunState:
        """Return the run with the command's options. The teacher's are left to `apply_overrides`."""
        overrides = replace(request.overrides, teacher=None, teacher_budget=None)
        if run.given:
            options = self.overrides.applied_to(options_of(run))
            settings = self._amended_settings(run.settings, overrides, options)
        else:
            options = self.overrides.applied_to(ClassOptions(of_pairs=options_of(run).of_pairs))
            teaching = Overrides(teacher=run.settings.teacher, teacher_budget=run.settings.teacher_budget)
            settings = self._new_settings(overrides | teaching, options)
        language = language_of_code(settings.language or ENGLISH.code)
        if not (run.given or run.kept):
            run = replace(run, language_name=language.name)
            default = _default_encoder(overrides, options)
            settings = replace(settings, encoder=default if overrides.encoder is None else overrides.encoder)
        elif language.code != run.language.code:
            raise InputError(f"{request.out} was grown with another --language; leave it out, or give a new --out")
        settings = replace(settings, encoder=None if settings.encoder == NO_ENCODER else settings.encoder)
        before = vars(run.settings.corpus)
        differing = [
            name for name, value in vars(settings.corpus).items() if name != "strict" and value != before[name]
        ]
        if run.inputs and differing:
            if run.kept:
                option = option_name(differing[0])
                raise InputError(
                    f"{request.out} has read its text with another {option}; leave it out, or give a new --out"
                )
            run = replace(run.with_ledger([]), inputs=(), shards=(), unscored=())
        given = {name: named for name, named in run.given.items() if getattr(settings, name)}
        return replace(run, settings=settings, classifying=options, given=given)

    def open(self, request: Request, runner: Runner) -> RunState:
        """Open or create the run with the command's options. A run with no model yet restarts if its inputs changed."""
        empty = RunState(
            Settings(),
            NO_VERSION,
            self.task,
            language_name=ENGLISH.name,
            classifying=ClassOptions(),
            folder=files.absolute(request.out),
        )
        existing = _existing_run(request.out)
        if existing is None:
            return self._configured(empty, request)
        if existing.task != self.task:
            raise InputError(f"--multi-label: {request.out} has one class a text; leave it out, or give a new --out")
        check_files(existing)
        run = self._configured(existing, request)
        if run.kept or not self.intake_is_outdated(run, request):
            return run
        if not request.corpus:
            raise InputError(
                f"{request.out} has labelled nothing yet, and starts anew with these changes; give its CORPUS"
            )
        clear_run(existing)
        return replace(empty, settings=run.settings, classifying=run.classifying, language_name=run.language_name)

    def find_edits(self, run: RunState, request: Request) -> Edits:
        """Find the user's edits. A restarted run also reads the files in its settings, which the command may omit."""
        if not run.given:
            remembered = Overrides(**{name: getattr(run.settings, name) or None for name in FILE_SETTINGS})
            request = replace(request, overrides=remembered | request.overrides)
        return super().find_edits(run, request)

"""The steps that update a text classification run. Its output labels and model change only in the last step."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import apache_beam as beam
import pyarrow as pa

from sensegrow.bootstrap.analysis.fitting import SAMPLE_CHARACTERS, min_sample_characters
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES
from sensegrow.bootstrap.evidence.votes import TEACHER
from sensegrow.bootstrap.inventory.verdicts import Item
from sensegrow.bootstrap.rounds import teachers
from sensegrow.bootstrap.rounds.questions import items_of
from sensegrow.bootstrap.rounds.round import Trained
from sensegrow.bootstrap.rounds.selection import CAP_IN_KS
from sensegrow.bootstrap.run.findings import Findings, RuleFigures
from sensegrow.bootstrap.run.folder import TEXT_LABELS
from sensegrow.bootstrap.run.manifest import CandidateFile, Figures, LabelSet, Round
from sensegrow.bootstrap.run.sheet import refill_sheet
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files, lock
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.classes import adapting
from sensegrow.bootstrap.tasks.classes.candidates import CandidatePlan, short_hash
from sensegrow.bootstrap.tasks.classes.parts import GIVEN, Voters, rewriter_of
from sensegrow.bootstrap.tasks.classes.plan import DOUBTS, ClassPlan, most_makers, quota_of, read_kept, round_name
from sensegrow.bootstrap.tasks.classes.round import (
    adapt_to_sample,
    class_findings,
    count_changes,
    count_given,
    train_final,
)
from sensegrow.bootstrap.tasks.classes.task import options_of
from sensegrow.bootstrap.tasks.sentences.sources import Scheme
from sensegrow.bootstrap.tasks.sentences.tables import text_columns
from sensegrow.bootstrap.text.shards import read_parquet

from ..jobs.asking import asks_this_round
from ..jobs.calibrating import calibrate
from ..jobs.rounds import Retrained, RoundStep, read_trained, sendable
from ..jobs.steps import ModelStep, Step, StepContext
from ..runners.runner import JobPlan
from ..stages.classes import Featurise, LearnFromSample, MakePairs, MinePairs, ReadTexts, ShardTask
from ..stages.plumbing import read_receipts
from ..stages.senses import FitWordStatistics

# The classifier reads at most so many mined pairs.
_MINED_IN_KS = 100
_FEWEST_MINED = 20_000
_BUCKET_CHARACTERS = 10_000_000
# The cost of featurising a character, against that of tagging it: worker processes pay on a smaller corpus.
_COST = 4
_ENCODER_COST = 100
SHEET_ROWS = 400  # that wait for a label


class FitWordVectors(ModelStep):
    """Fit word vectors on the corpus: once it is large enough, and again whenever it has doubled."""

    name = "fit"

    def needed(self, run: RunState) -> bool:
        options = options_of(run)
        has_own_vectors = options.run is None and not options.of_pairs
        enough = max(min_sample_characters(run.language), 2 * run.fitted_characters, 1)
        return has_own_vectors and run.characters >= enough and not run.intake.forgotten

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        share = SAMPLE_CHARACTERS / run.characters
        fit = FitWordStatistics(run.working_model, run.settings, context.scratch("sample"), share)
        return context.job_over_shards("Learning word vectors", run, run.shards, fit)

    def apply(self, run: RunState, result: Model) -> RunState:
        return run.with_progress(model=result).with_intake(refitted=True)


class _NeededFiles:
    """Finds which files of featurised texts or pairs a run lacks, by their name prefixes, and makes their input."""

    def __init__(self, run: RunState, context: StepContext) -> None:
        settings = run.settings
        self._run = run
        self.plan = CandidatePlan.of(run, run.working_model, context.scratch("waiting"))
        self.of_pairs = options_of(run).of_pairs
        self._most_mined = max(_MINED_IN_KS * settings.top_k, _FEWEST_MINED)
        made_in_a_round = max(settings.top_k // (2 * most_makers(self.plan.model)), 1)
        self._most_made = made_in_a_round * min(max(settings.rounds, 1), CAP_IN_KS)

    def stems(self) -> list[str]:
        """Return the prefix of each shard's feature files. Pairs are mined across all the shards, and so share one."""
        names = [shard.name for shard in self._run.shards]
        if self.of_pairs:
            names = [short_hash(names, self._most_mined, self._most_made)] * len(names)
        return list(map(self.plan.stem, names))

    def missing_shards(self) -> list[ShardTask]:
        """List the shards with no current feature files, each with any older files whose features it may reuse."""
        run = self._run
        present = {file.name.rpartition("-")[0] + "-" for file in run.candidates}
        if self.of_pairs:
            present = {stem for stem in self.stems()[:1] if any(name.startswith(stem) for name in present)}
        return [
            ShardTask(shard, run.shard_path(shard), [file for file in run.candidates if file.shard == shard.number])
            for shard, stem in zip(run.shards, self.stems(), strict=True)
            if stem not in present
        ]

    @property
    def lacks_given(self) -> bool:
        """Whether the feature file of the user's own texts, such as the seeds, is missing."""
        return not any(file.name.startswith(self.plan.given_stem) for file in self._run.candidates)

    def candidates(self, texts: beam.PCollection) -> list[beam.PCollection]:
        """Turn the shards' texts into batches to be featurised: of single texts, or of mined and rewritten pairs."""
        plan = self.plan
        if not self.of_pairs:
            cut = beam.FlatMapTuple(lambda task, table: plan.of_shard(task.shard, table, task.earlier))
            return [texts | "Pieces" >> cut]
        stem = self.stems()[0]
        mined = texts | MinePairs(plan, stem, self._run.characters // _BUCKET_CHARACTERS + 1, self._most_mined)
        if not Voters.of(plan.model).makers:
            return [mined]
        return [mined, texts | MakePairs(plan, stem, rewriter_of(self._run), self._most_made)]


class FeaturiseTexts(Step[tuple[CandidateFile, ...]]):
    """Compute each text's or pair's features and rule votes, once for all the rounds and later updates of the run."""

    name = "featurise"

    def job(self, run: RunState, context: StepContext) -> JobPlan | None:
        needed = _NeededFiles(run, context)
        plan = needed.plan
        shards = context.listed(needed.missing_shards(), ShardTask)
        given = [0] if needed.lacks_given else []
        receipts = context.scratch("featurised")
        if not (shards or given):
            return None

        def build(pipeline: beam.Pipeline) -> None:
            start = pipeline | "Given" >> beam.Create(given, reshuffle=False)
            waiting = [start | "Given pieces" >> beam.FlatMap(lambda _: plan.given())]
            if shards:
                waiting += needed.candidates(pipeline | ReadTexts(plan, shards))
            _ = waiting | beam.Flatten() | Featurise(plan, receipts)

        characters = run.characters_in(task.shard.number for task in shards)
        workers = context.runner.workers_for(characters * (_ENCODER_COST if plan.model.has(ENCODER_FILES) else _COST))
        outputs = {} if needed.of_pairs else {receipts: characters // plan.piece_size + len(shards) + len(given)}
        return JobPlan("Reading the texts", build, workers, outputs)

    def result(self, run: RunState, context: StepContext) -> tuple[CandidateFile, ...]:
        needed = _NeededFiles(run, context)
        stems = (needed.plan.given_stem, *set(needed.stems()))
        candidates = [file for file in run.candidates if file.name.startswith(stems)]
        candidates += read_receipts(context.scratch("featurised"), CandidateFile)
        if run.kept is None and all(file.shard == GIVEN for file in candidates):
            what = "two sentences that are alike, and none that a rule rewrites" if needed.of_pairs else "word"
            raise InputError(f"{run.inputs[0].source}: the corpus has no {what}; give more text")
        return tuple(sorted(candidates, key=lambda file: file.name))

    def apply(self, run: RunState, result: tuple[CandidateFile, ...]) -> RunState:
        return replace(run, candidates=result)


def _job_on_sample(
    title: str, learn: Callable[[ClassPlan, pa.Table | None], Model], run: RunState, context: StepContext
) -> JobPlan:
    plan = sendable(ClassPlan.of(run), context)
    scratch = context.scratch("offered")
    stage = LearnFromSample(plan, adapting.sample_size(plan.model), learn, scratch, adapting.taught_keys)
    return context.job_from(title, stage, plan.characters, {scratch: len(plan.shards) + 1})


class AdaptClasses(ModelStep):
    """Adapt the classes' descriptions to a sample of the corpus, and fit a first classifier to the seeds."""

    name = "adapt"

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        return _job_on_sample("Adapting the classes", adapt_to_sample, run, context)


class AdaptClassesToAnswers(ModelStep):
    """Refit the classes to a sample of the corpus, using the answers that the teacher has given so far."""

    name = "readapt"

    def needed(self, run: RunState) -> bool:
        return asks_this_round(run)

    def job(self, run: RunState, context: StepContext) -> JobPlan | None:
        if not run.working_model.has(TEACHER):
            return None
        return _job_on_sample("Learning from the answers", adapt_to_sample, run, context)


class StartClassRounds(Step[tuple[Model, Round]]):
    """Begin the run's history anew with round 0, whose only rows are those that a person has labelled."""

    name = "start"

    def result(self, run: RunState, context: StepContext) -> tuple[Model, Round]:
        model = calibrate(run, run.working_model).model
        figures, by_class = count_given(model)
        return model, Round(0, figures, context.lap(), None, None, by_class)

    def apply(self, run: RunState, result: tuple[Model, Round]) -> RunState:
        model, record = result
        run = run.with_progress(model=model, latest=LabelSet(round_name(run, 0), figures=record.figures))
        return replace(run, rounds=(record,), findings=Findings())


def rule_errors(run: RunState, rules: Sequence[RuleFigures]) -> list[RuleFigures]:
    """Give each rule's figures one of the errors that it raised when the texts were featurised, if any."""
    errors = {rule: error for file in run.candidates for rule, error in file.errors.items()}
    return [replace(rule, error=errors.get(rule.name, "")) for rule in rules]


class ClassRoundStep(RoundStep):
    """A self-training round over whole texts. It trains only held-out classifiers, and leaves the output unchanged."""

    publishes = False

    def findings(self, run: RunState, plan: ClassPlan, retrained: Retrained, rules: list[RuleFigures]) -> Findings:
        (bucket,) = read_trained(plan)
        return class_findings(plan, plan.tally(), rule_errors(run, rules), bucket.by_class)

    def has_converged(self, run: RunState, figures: Figures, buckets: Sequence[Trained], context: StepContext) -> bool:
        """Tell whether to stop: the labels have settled, and the teacher has no more questions to come."""
        asks_again = run.rounds_done + 1 < task_of(run).asking_rounds and teachers.question_budget(run) > 0
        return buckets[0].converged and not (context.teacher is not None and asks_again)


@dataclass(frozen=True)
class _Final:
    model: Model
    labels: LabelSet
    admitted: int
    dropped: int
    to_review: int
    stored: Mapping[str, str]  # the run's, with the record of what its sheet shows


def _items_to_review(run: RunState, folder: str) -> list[Item]:
    """Return the least confident texts that the round stored in `folder` left unlabelled."""
    doubts = read_kept(folder, DOUBTS)
    if not doubts:
        return []
    floor = quota_of(run.settings, 0).sure
    pairs = zip(items_of(doubts), doubts["is_row"].to_pylist(), strict=True)
    items = [item for item, is_row in pairs if not is_row and item.confidence < floor]
    return sorted(items, key=lambda item: (item.confidence, item.id))[:SHEET_ROWS]


class TrainAndPublish(Step[_Final]):
    """Train the final model on the last round's labels, and output both, with uncertain texts in `review.csv`."""

    name = "train"

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        return _job_on_sample("Training the model", train_final, run, context)

    def result(self, run: RunState, context: StepContext) -> _Final:
        model = context.job_result(Model)
        folder = ClassPlan.of(run).folder
        labels = LabelSet(files.name_of(folder), model.round, (TEXT_LABELS,), run.rounds[-1].figures)

        def read(label_set: LabelSet) -> pa.Table:
            return read_parquet(run.path("rounds", label_set.name, "labels", TEXT_LABELS))

        admitted, dropped = count_changes(read(run.published) if run.published else None, read(labels), "label")
        items = _items_to_review(run, folder)
        lock.confirm_lease(run.folder)
        stored = refill_sheet(run, items, text_columns(Scheme.of(model).name)).stored
        return _Final(model, labels, admitted, dropped, len(items), stored)

    def apply(self, run: RunState, result: _Final) -> RunState:
        return replace(
            run.with_intake(admitted=result.admitted, dropped=result.dropped),
            kept=result.model,
            published=result.labels,
            rounds=(*run.rounds[:-1], replace(run.rounds[-1], model=result.model)),
            findings=replace(run.findings, to_review=result.to_review),
            fitted_characters=run.characters if run.intake.refitted else run.fitted_characters,
            stored=result.stored,
        )

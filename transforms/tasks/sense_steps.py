"""The steps that update a word sense run, apart from those that use an encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import apache_beam as beam
import numpy as np

from sensegrow.bootstrap.analysis.fitting import SAMPLE_CHARACTERS
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.evidence.adaptation import ADAPTATION
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES
from sensegrow.bootstrap.evidence.gloss_model import GLOSSES, PRIOR, Prior
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, SEEDS, WORD_STATISTICS
from sensegrow.bootstrap.evidence.sharing import SHARED
from sensegrow.bootstrap.evidence.votes import ANSWERED, LEARNED, TEACHER
from sensegrow.bootstrap.inventory.changes import Renumbering
from sensegrow.bootstrap.inventory.occurrences import OccurrenceCounts
from sensegrow.bootstrap.review import lines
from sensegrow.bootstrap.rounds.diagnostics import Rivalry, Tally, find_weak_spots, still_listed
from sensegrow.bootstrap.rounds.plan import RoundPlan
from sensegrow.bootstrap.rounds.round import Trained, label_set
from sensegrow.bootstrap.run.findings import Findings, RuleFigures, WeakSpot
from sensegrow.bootstrap.run.manifest import Figures, LabelSet, Round
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.decisions import RECALIBRATION
from sensegrow.bootstrap.tagging.labels import bucket_file
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.senses.adapting.fitting import with_old_words
from sensegrow.bootstrap.tasks.senses.plan import (
    Outdated,
    SensePlan,
    has_rounds,
    plan_retraining,
    shards_to_sample,
    shards_to_score,
)
from sensegrow.bootstrap.tasks.senses.retraining import reverted_senses
from sensegrow.bootstrap.tasks.senses.round_zero import MAX_WEIGHING_SHARDS
from sensegrow.bootstrap.tasks.senses.rows import SENSE, read_rows
from sensegrow.rules.loading import unweighted_rule_indices

from ..jobs.asking import asks_this_round
from ..jobs.calibrating import Calibrated, calibrate
from ..jobs.rounds import Retrained, RoundStep, build_retraining, read_trained, sendable, training_job
from ..jobs.steps import ModelStep, Step, StepContext
from ..runners.runner import JobPlan
from ..stages.plumbing import read_receipt, write_receipt
from ..stages.rounds import ShareAcrossWords
from ..stages.senses import AdaptSenses, EstimatePrior, FitSeedModel, Survey, WeighRules, independent_tagger

_MISSING_NAMED = 50
# Retraining every word takes most of a round. New text that is less than this share of a run's text barely moves
# the models, so one round admits the rows of all.
_LITTLE_TEXT = 0.2
_CHARACTERS_OF_A_ROW = 20  # as much work as retraining on one
_SHARED_RECEIPTS = "shared"


def encodes_sample(run: RunState) -> bool:
    """Tell whether the run's current update encodes a sample of the text, to adapt a user's senses to the corpus."""
    has_encoder = run.progress.model.has(ENCODER_FILES) and run.settings.inventory is not None
    return has_encoder and bool(shards_to_score(run))


class FitGlosses(ModelStep):
    """Fit the word vectors, if they are outdated, and the gloss model, with a provisional prior over senses."""

    name = "fit"

    def needed(self, run: RunState) -> bool:
        return Outdated.of(run).glosses

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        outdated = Outdated.of(run)
        model = run.working_model.unadapted()
        if outdated.word_vectors:
            model = model.without(WORD_STATISTICS)
        if outdated.word_vectors or outdated.senses_edited or model.has(SEEDS) or not run.settings.all_words:
            model = model.without(GLOSSES)
        share = SAMPLE_CHARACTERS / max(run.progress.prepared_characters, 1)
        fit = FitSeedModel(model, run.settings, context.scratch("sample"), share)
        return context.job_over_shards("Learning word vectors", run, run.shards if outdated.word_vectors else [], fit)

    def apply(self, run: RunState, result: Model) -> RunState:
        return run.with_progress(model=result).with_intake(refitted=Outdated.of(run).word_vectors)


def _has_unsought_targets(run: RunState) -> bool:
    """Tell whether the user has named words that the corpus has not been searched for."""
    if run.settings.all_words or run.kept is None:
        return not run.settings.all_words
    return bool(run.progress.changed_groups) and run.progress.model.file(INVENTORY) != run.kept.file(INVENTORY)


def _report_missing_targets(run: RunState, found: OccurrenceCounts, reporter: Reporter) -> None:
    inventory = run.working_model.load(INVENTORY)
    if run.kept is None and not any(found.counts):
        words = ", ".join(inventory.name(group) for group in range(min(len(inventory.lemma), 5)))
        problem = f"none of the target words ({words}) occurs in the corpus; check the words, or add text"
        if forms := inventory.exact.written.to_pylist():
            problem += f'. A form such as "{forms[0]}" must match in case; list other spellings in the column forms'
        raise InputError(problem)
    missing = found.missing(inventory)
    for name in missing[:_MISSING_NAMED]:
        reporter.warn(f"{name} never occurs in the corpus")
    if len(missing) > _MISSING_NAMED:
        reporter.warn(f"{len(missing) - _MISSING_NAMED:,} more words and forms never occur")


class SurveyTargets(Step[OccurrenceCounts]):
    """Count the occurrences of each target word, to warn of missing ones and to size an encoder's sample."""

    name = "survey"

    def needed(self, run: RunState) -> bool:
        return encodes_sample(run) or (bool(shards_to_score(run)) and _has_unsought_targets(run))

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        return context.job_over_shards("Finding the words", run, shards_to_sample(run), Survey(run.working_model))

    def result(self, run: RunState, context: StepContext) -> OccurrenceCounts:
        found = context.job_result(OccurrenceCounts)
        if _has_unsought_targets(run):
            _report_missing_targets(run, found, context.runner.reporter)
        return found

    def apply(self, run: RunState, result: OccurrenceCounts) -> RunState:
        return run.with_progress(occurrences=tuple(result.counts)) if encodes_sample(run) else run


def _build_training(rows: beam.PCollection, plan: SensePlan) -> None:
    """Retrain each word's classifier and, in a run of all words, the weights that words share."""
    if plan.settings.all_words:
        receipts = files.join(plan.scratch, _SHARED_RECEIPTS)
        _ = rows | ShareAcrossWords(plan) | "Name" >> beam.Map(lambda name: write_receipt(receipts, "all", name))
    build_retraining(rows, plan)


def _work_size(run: RunState, plan: RoundPlan) -> int:
    return plan.characters + _CHARACTERS_OF_A_ROW * run.published_rows


def _retrained(run: RunState, plan: SensePlan, buckets: Sequence[Trained]) -> Retrained:
    """Combine the labels and weights of all word buckets. A word reverted for drift loses its cross-word weights."""
    frozen_words = [*plan.frozen, *(word for bucket in buckets for word in bucket.frozen)]
    frozen = tuple({word.group: word for word in frozen_words}.values())
    weights = tuple(dict.fromkeys(bucket.weights for bucket in buckets))
    model = replace(run.working_model, weights=weights, round=plan.number)
    if plan.settings.all_words:
        model = model.with_file(SHARED, read_receipt(files.join(plan.scratch, _SHARED_RECEIPTS), "all", str))
    if frozen and model.has(SHARED):
        model = model.with_part(SHARED, model.load(SHARED).without(reverted_senses(frozen, model.load(INVENTORY))))
    return Retrained(label_set(plan, buckets), model, frozen)


class RetrainCarried(Step[Retrained]):
    """Retrain on the seeds, and on the labels of earlier updates whose documents and senses are still in the run."""

    name = "settle"

    def needed(self, run: RunState) -> bool:
        outdated = Outdated.of(run)
        if outdated.is_first:
            return run.progress.model.has(SEEDS)
        return outdated.glosses or run.progress.removes_rows

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        plan = plan_retraining(run)
        sent = sendable(plan, context)

        def build(pipeline: beam.Pipeline) -> None:
            _build_training(pipeline | beam.Create([]), sent)

        return training_job("Retraining", plan, build, _work_size(run, plan), context)

    def result(self, run: RunState, context: StepContext) -> Retrained:
        plan = plan_retraining(run)
        return _retrained(run, plan, read_trained(plan))

    def apply(self, run: RunState, result: Retrained) -> RunState:
        return replace(run, frozen=result.frozen).with_progress(model=result.model, carried=result.labels)


class EstimateCorpusPrior(ModelStep):
    """Estimate the prior of WordNet's senses on the corpus, from glosses and seeds, never from self-trained labels."""

    name = "prior"

    def possible(self, settings: Settings) -> bool:
        return settings.chosen_prior == "corpus" and settings.inventory is None

    def needed(self, run: RunState) -> bool:
        return self.possible(run.settings) and Outdated.of(run).corpus_estimates

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        scratch = context.scratch("evidence")
        model = run.working_model if run.kept is None else run.working_model.without_classifier()
        estimate = EstimatePrior(model.without_encoder(), scratch, len(run.shards))
        return context.job_over_shards("Estimating the prior", run, run.shards, estimate, scratch)

    def result(self, run: RunState, context: StepContext) -> Model:
        """Return the model with the new prior: for all words if the corpus has doubled, else only for edited ones."""
        model = run.working_model
        log_odds = context.job_result(Model).load(PRIOR).log_odds.copy()
        if not Outdated.of(run).text_doubled:
            old = run.model()
            inventory = model.load(INVENTORY)
            renumbering = Renumbering.between(old.load(INVENTORY), inventory)
            unchanged = renumbering.unchanged(inventory, run.progress.changed_groups)
            log_odds[renumbering.sense[unchanged]] = old.load(PRIOR).log_odds[unchanged]
        return model.with_part(PRIOR, Prior(log_odds))


class LearnRuleWeights(ModelStep):
    """Learn a weight for each of the user's rules that has none, from how the rules agree with the other evidence."""

    name = "weigh"

    def possible(self, settings: Settings) -> bool:
        return bool(settings.rules)

    def needed(self, run: RunState) -> bool:
        return bool(run.progress.model.rules and run.shards) and Outdated.of(run).corpus_estimates

    def job(self, run: RunState, context: StepContext) -> JobPlan | None:
        model = run.working_model
        if not (context.runner.is_dry or unweighted_rule_indices(independent_tagger(model))):
            return None
        stride = (len(run.shards) - 1) // MAX_WEIGHING_SHARDS + 1
        scratch = context.scratch("votes")
        stage = WeighRules(model, scratch)
        return context.job_over_shards("Weighing the rules", run, run.shards[::stride], stage, scratch)

    def result(self, run: RunState, context: StepContext) -> Model:
        return context.job_result(Model) if context.has_job_result() else run.working_model.without(LEARNED)


def _adapts_all_words(run: RunState) -> bool:
    """Tell whether every word of an inventory is adapted to the corpus, and not only those that were edited."""
    was_never_adapted = run.kept is None or not run.kept.has(ADAPTATION)
    return Outdated.of(run).text_doubled or (was_never_adapted and has_rounds(run))


def _adapting_job(title: str, groups: Sequence[int] | None, run: RunState, context: StepContext) -> JobPlan:
    """Plan the job that adapts senses to the corpus. `groups` has the indices of the words; None means all."""
    scratch = context.scratch("sampled")
    shards = run.shards if groups is None or groups else ()
    stage = AdaptSenses(run.working_model, scratch, len(shards), groups, run.settings.chosen_prior == "corpus")
    return context.job_over_shards(title, run, shards, stage, scratch)


class AdaptToCorpus(ModelStep):
    """Adapt a user's senses and their prior to a corpus sample, from descriptions, never from self-trained labels."""

    name = "adapt"

    def possible(self, settings: Settings) -> bool:
        return settings.inventory is not None

    def needed(self, run: RunState) -> bool:
        return self.possible(run.settings) and (Outdated.of(run).senses_edited or _adapts_all_words(run))

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        groups = None if _adapts_all_words(run) else list(run.progress.changed_groups)
        return _adapting_job("Adapting the senses", groups, run, context)

    def result(self, run: RunState, context: StepContext) -> Model:
        model = context.job_result(Model)
        return model if _adapts_all_words(run) else with_old_words(model, run.model(), run.progress.changed_groups)


class AdaptToAnswers(ModelStep):
    """Refit a user's senses to a sample of the corpus, using the answers that the teacher has given so far."""

    name = "readapt"

    def possible(self, settings: Settings) -> bool:
        return bool(settings.teacher) and settings.inventory is not None

    def needed(self, run: RunState) -> bool:
        return run.settings.inventory is not None and asks_this_round(run)

    def job(self, run: RunState, context: StepContext) -> JobPlan | None:
        if not (run.working_model.has(TEACHER) or context.runner.is_dry):
            return None
        return _adapting_job("Learning from the answers", None, run, context)


@dataclass(frozen=True)
class _Start:
    labels: LabelSet
    serving: Calibrated  # until a round replaces it
    scoring: Model  # in the first round
    findings: Findings  # those of the last intake that still hold
    seconds: float


def _findings_that_hold(run: RunState) -> Findings:
    """Return the diagnostics of the run's last update, without quotations of removed text or removed senses."""
    findings = run.findings
    if run.progress.removes_rows:
        rules = [replace(rule, examples=(), error="") for rule in findings.rules]
        withheld = [replace(word, keywords=()) for word in findings.withheld]
        findings = replace(findings, rules=rules, withheld=withheld)
    if "inventory" in run.intake.edited:
        findings = replace(findings, weak_spots=still_listed(findings.weak_spots, run.working_model.load(INVENTORY)))
    return findings


def _with_earlier_rounds_retired(run: RunState) -> RunState:
    """Drop the models of earlier updates' rounds, and give round 0 an untrained copy of the current model."""
    model = run.progress.model.unadapted().without_samples().without_classifier()
    untrained = replace(model.without(RECALIBRATION, TEACHER, ANSWERED), round=0)
    return replace(
        run, rounds=tuple(replace(record, model=None if record.round else untrained) for record in run.rounds)
    )


def _with_rounds_merged(run: RunState) -> RunState:
    """Merge the remaining rounds into one with their joint quota, if an all-words run gets only a little new text."""
    progress = run.progress
    has_little_text = run.characters_in(progress.new_shards) < _LITTLE_TEXT * run.characters
    if not (has_rounds(run) and run.settings.all_words and has_little_text) or progress.changed_groups:
        return run
    return run.with_progress(rounds_at_once=run.rounds_left, last_round=run.intake.first_round)


class StartSenseRounds(Step[_Start]):
    """Make the labels and model that the rounds start from the run's output. In a new run, record them as round 0."""

    name = "start"

    def result(self, run: RunState, context: StepContext) -> _Start:
        model = run.working_model
        if run.progress.carried:
            labels = run.progress.carried
        elif run.published:
            labels = replace(run.published, held_out=())
        else:
            labels = LabelSet("0000")
        # The adaptation serves only once a round has learned with it.
        serving = Calibrated(model if model.round else model.unadapted(), None)
        if has_rounds(run) or run.published is None:
            serving = calibrate(run, serving.model)
        scoring = serving.model
        if has_rounds(run) and scoring.has(ADAPTATION) != model.has(ADAPTATION):
            scoring = calibrate(run, model).model
        return _Start(replace(labels, round=model.round), serving, scoring, _findings_that_hold(run), context.lap())

    def apply(self, run: RunState, result: _Start) -> RunState:
        labels = result.labels
        serving = result.serving
        is_first = run.published is None
        if Outdated.of(run).text_doubled:
            run = replace(run, fitted_characters=run.characters)
        if is_first:
            run = replace(run, rounds=(Round(0, labels.figures, result.seconds, serving.dev_accuracy, serving.model),))
        else:
            run = _with_rounds_merged(_with_earlier_rounds_retired(run))
        run = run.with_progress(
            model=result.scoring,
            carried=labels,
            carried_model=result.scoring,
            latest=labels,
            best_dev=serving.dev_accuracy,
        )
        if is_first and result.scoring.has(ADAPTATION):
            # Adapting has learned from the seeds. A classifier of those few alone would count them twice, and worse.
            run = run.with_progress(model=replace(result.scoring, weights=()), latest=replace(labels, held_out=()))
        run = replace(run.with_published(labels, serving.model), findings=result.findings)
        if "inventory" in run.intake.edited and not run.progress.removes_rows:
            run = run.with_intake(orphaned=run.intake.dropped)
        return run


def _weak_spots(run: RunState, retrained: Retrained, tally: Tally) -> list[WeakSpot]:
    """Find the words and senses with missing or unreliable labels after a round.

    An all-words run reports none, since no corpus uses most of the senses.
    """
    if run.settings.all_words:
        return []
    labels = retrained.labels
    inventory = retrained.model.load(INVENTORY)
    rows_by_sense = np.zeros(len(inventory.sense), np.int64)
    for bucket in range(labels.buckets):
        if labels.figures.rows and bucket_file(bucket) in labels.files:
            senses = read_rows(run.path("rounds", labels.name), bucket, [SENSE])[SENSE].to_numpy()
            rows_by_sense += np.bincount(senses, minlength=len(rows_by_sense))
    adaptation = retrained.model.get(ADAPTATION)
    rivalry = Rivalry(adaptation.attested, adaptation.rival, adaptation.likeness) if adaptation else None
    return find_weak_spots(inventory, rows_by_sense, tally, rivalry, run.findings.weak_spots)


class SenseRoundStep(RoundStep):
    """A self-training round over word occurrences. Its labels and model become the output, unless worse on `--dev`."""

    def work_size(self, run: RunState, plan: RoundPlan) -> int:
        return _work_size(run, plan)

    def build_training(self, rows: beam.PCollection, plan: SensePlan) -> None:
        _build_training(rows, plan)

    def retrained(self, run: RunState, plan: SensePlan, buckets: Sequence[Trained]) -> Retrained:
        return _retrained(run, plan, buckets)

    def findings(self, run: RunState, plan: SensePlan, retrained: Retrained, rules: list[RuleFigures]) -> Findings:
        occurrences = retrained.labels.figures.occurrences
        if not occurrences and len(run.intakes) == 1:
            raise InputError("no ambiguous WordNet word occurs in the corpus; it needs English text")
        tally = plan.tally()
        withheld = lines.with_unlisted_keywords(tally.withheld(retrained.model.load(INVENTORY)), run, retrained.model)
        return Findings(plan.number, occurrences, rules, withheld, _weak_spots(run, retrained, tally))

    def has_converged(self, run: RunState, figures: Figures, buckets: Sequence[Trained], context: StepContext) -> bool:
        return figures.added == figures.dropped == 0

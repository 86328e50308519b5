"""The steps that give an intake the model to start from. They fit what is missing or outdated, and keep the rest."""

import dataclasses
from collections.abc import Sequence

from sensegrow.bootstrap.analysis.fitting import SAMPLE_CHARACTERS
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.evidence.priors import Prior
from sensegrow.bootstrap.evidence.teacher import TEACHER
from sensegrow.bootstrap.evidence.votes import LEARNED
from sensegrow.bootstrap.inventory.changes import Renumbering
from sensegrow.bootstrap.inventory.occurrences import Found
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.senses.adapting.storing import with_old_words
from sensegrow.bootstrap.tasks.senses.task import Changes, adapts_all, checks_targets, reads_sample, shards_to_sample
from sensegrow.bootstrap.tasks.senses.weighing import MOST_SHARDS
from sensegrow.rules.loading import unweighted

from ...runners.runner import JobPlan
from ...stages.adapting import AdaptSenses
from ...stages.round_zero import EstimatePrior, FitSeedModel
from ...stages.survey import Survey
from ...stages.weighing import WeighRules, independent_tagger
from .work import Work

_MISSING_NAMED = 50


def fit_job(work: Work) -> JobPlan:
    """The job that fits the gloss model. Its result has a provisional prior, and still the old classifier."""
    run = work.run
    model = work.model.unadapted()
    changes = Changes.of(work.run, work.pending)
    if changes.refits:
        model = dataclasses.replace(model, language="")
    if changes.refits or changes.edited or model.examples or not run.settings.all_words:
        model = dataclasses.replace(model, seeds="")
    fit = FitSeedModel(model, run.settings, work.scratch("sample"), SAMPLE_CHARACTERS / max(changes.prepared, 1))
    return work.job_over_shards("Learning word vectors", run.shards if changes.refits else [], fit)


def apply_model(work: Work) -> None:
    """Take the model that the step's job made as the intake's target."""
    work.pending.target = work.result(Model)
    work.intake.refitted = Changes.of(work.run, work.pending).refits


def survey_job(work: Work) -> JobPlan:
    return work.job_over_shards("Finding the words", shards_to_sample(work.run, work.pending), Survey(work.model))


def apply_survey(work: Work) -> None:
    found = work.result(Found)
    inventory = work.model.load_inventory()
    reporter = work.runner.reporter
    if reads_sample(work.run, work.pending):
        work.pending.occurrences = list(found.counts)
    if not checks_targets(work.run, work.pending):
        return
    if work.run.kept is None and not any(found.counts):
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


def prior_job(work: Work) -> JobPlan:
    """The job that estimates the prior `corpus`: on what glosses and seeds alone say, never on the selected rows."""
    run = work.run
    scratch = work.scratch("evidence")
    model = work.model if run.kept is None else dataclasses.replace(work.model, weights=(), shared="")
    estimate = EstimatePrior(model.without_encoder(), scratch, len(run.shards))
    return work.job_over_shards("Estimating the prior", run.shards, estimate, scratch)


def apply_prior(work: Work) -> None:
    """Take the new estimate of the prior: for the changed words only, unless the text has doubled."""
    pending = work.pending
    log_odds = work.result(Model).load_prior().log_odds.copy()
    if not Changes.of(work.run, pending).doubled:
        old = work.run.model()
        inventory = work.model.load_inventory()
        numbers = Renumbering.between(old.load_inventory(), inventory)
        same = numbers.unchanged(inventory, pending.changed)
        log_odds[numbers.sense[same]] = old.load_prior().log_odds[same]
    work.take(work.model.with_parts(prior=Prior(log_odds)))


def weigh_job(work: Work) -> JobPlan | None:
    """The job that learns the weights of the user's rules, if any has none."""
    if not (work.runner.is_dry or unweighted(independent_tagger(work.model))):
        return None
    shards = work.run.shards[:: (len(work.run.shards) - 1) // MOST_SHARDS + 1]
    scratch = work.scratch("votes")
    return work.job_over_shards("Weighing the rules", shards, WeighRules(work.model, scratch), scratch)


def apply_weighed(work: Work) -> None:
    work.take(work.result(Model) if work.has_result() else work.model.without(LEARNED))


def _adapting(work: Work, title: str, groups: Sequence[int] | None) -> JobPlan:
    run = work.run
    scratch = work.scratch("sampled")
    shards = [] if groups == [] else run.shards
    stage = AdaptSenses(work.model, scratch, len(shards), groups, run.settings.chosen_prior == "corpus")
    return work.job_over_shards(title, shards, stage, scratch)


def adapt_job(work: Work) -> JobPlan:
    """The job that adapts a user's senses to the corpus: from what is said of them, never from the selected rows."""
    return _adapting(work, "Adapting the senses", None if adapts_all(work.run, work.pending) else work.pending.changed)


def apply_adapted(work: Work) -> None:
    model = work.result(Model)
    if not adapts_all(work.run, work.pending):
        model = with_old_words(model, work.run.model(), work.pending.changed)
    work.take(model)


def readapt_job(work: Work) -> JobPlan | None:
    has_answers = TEACHER in dict(work.model.more) or work.runner.is_dry
    return _adapting(work, "Learning from the answers", None) if has_answers else None


def apply_readapted(work: Work) -> None:
    if work.has_result():
        work.take(work.result(Model))

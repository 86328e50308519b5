"""The steps in which an encoder teaches. A job picks the occurrences, and the driver has them read."""

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.analysis.features import context_vectors
from sensegrow.bootstrap.core.arrays import find
from sensegrow.bootstrap.core.blas import ONE_BLAS_THREAD
from sensegrow.bootstrap.evidence.encoder.dictionary_scores import DictionaryScorer
from sensegrow.bootstrap.rounds.asking import budgets
from sensegrow.bootstrap.storage.parts import Part, column_matrix, read_parts
from sensegrow.bootstrap.tagging.encoder_setup import encoder_of
from sensegrow.bootstrap.tagging.sample_scores import SampleScores
from sensegrow.bootstrap.tasks.senses.plan import RoundPlan
from sensegrow.bootstrap.tasks.senses.task import shards_to_sample
from sensegrow.bootstrap.tasks.senses.teaching import distilling
from sensegrow.bootstrap.tasks.senses.teaching.excerpt_scorer import ExcerptScorer
from sensegrow.bootstrap.tasks.senses.teaching.excerpts import merge_excerpts
from sensegrow.bootstrap.tasks.senses.teaching.sampling import sampling_rates

from ...runners.runner import JobPlan
from ...stages.teaching import ProposeRows, SampleSentences
from .work import Work


def _picked(work: Work, most: int) -> pa.Table | None:
    return merge_excerpts(read_parts(work.result(list[Part])), most)


def distil_job(work: Work) -> JobPlan:
    run = work.run
    scratch = work.scratch("sampled")
    stage = SampleSentences(work.model, None, distilling.SAMPLE, run.settings.random_seed, len(run.shards), scratch)
    return work.job_over_shards("Drawing a sample", run.shards, stage, scratch)


def apply_distilled(work: Work) -> None:
    sample = _picked(work, distilling.SAMPLE)
    if sample is None:
        return
    model = work.model
    encoder = encoder_of(work.model, work.runner.reporter)
    scorer = encoder.scorer
    assert isinstance(scorer, DictionaryScorer)
    meanings = scorer.meanings(np.arange(len(model.load_inventory().lemma)))
    read = ExcerptScorer(encoder, work.encoded, "Encoding a sample", keeps_contexts=True).of(sample)
    assert read.contexts is not None
    slow = read.contexts[find(read.id, sample["id"].to_numpy())]
    tagger = model.load_tagger()
    with ONE_BLAS_THREAD:
        fast = context_vectors(column_matrix(sample["words"]), tagger.statistics.vectors)
        work.take(model.with_parts(seeds=distilling.distilled(tagger.glosses, fast, slow, meanings)))


def _learn(work: Work, most: int, title: str, keeps_contexts: bool) -> None:
    """Have the encoder read what the step's job picked, and add its scores to those of the intake."""
    picked = _picked(work, most)
    if not picked:
        return
    model = work.model
    encoder = encoder_of(work.model, work.runner.reporter)
    read = ExcerptScorer(encoder, work.encoded, title, keeps_contexts).of(picked)
    work.take(
        model.with_parts(lessons=SampleScores.join([*filter(None, [model.load_part("lessons", SampleScores)]), read]))
    )
    work.intake.encoded += len(picked)


def teach_job(work: Work) -> JobPlan:
    run = work.run
    scratch = work.scratch("sampled")
    most = budgets.for_sample(work.run.settings)
    shards = shards_to_sample(run, work.pending)
    rates = sampling_rates(work.pending.occurrences, most)
    stage = SampleSentences(work.model, rates, most, run.settings.random_seed, len(shards), scratch)
    return work.job_over_shards("Drawing a sample", shards, stage, scratch)


def apply_taught(work: Work) -> None:
    _learn(work, budgets.for_sample(work.run.settings), "Encoding a sample", keeps_contexts=True)
    work.pending.occurrences = []


def check_job(work: Work) -> JobPlan:
    plan = work.sendable(RoundPlan.after(work.run, trust_rules=True))
    scratch = work.scratch("proposed")
    stage = ProposeRows(plan, budgets.for_checks(work.run, work.pending), scratch)
    return work.job_of_round(f"Proposing rows for round {plan.number}", plan, stage, scratch)


def apply_checked(work: Work) -> None:
    _learn(work, budgets.for_checks(work.run, work.pending), "Checking rows", keeps_contexts=False)

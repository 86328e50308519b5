"""The steps in which a neural encoder teaches a run of senses. A job picks occurrences, and the driver encodes them."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.analysis.features import context_vectors
from sensegrow.bootstrap.core.arrays import find
from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.core.threads import ONE_BLAS_THREAD
from sensegrow.bootstrap.evidence.encoder.encoder import DictionaryScorer
from sensegrow.bootstrap.evidence.encoder.gate import ENCODER_GATE
from sensegrow.bootstrap.evidence.encoder.meanings import HEAD
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES
from sensegrow.bootstrap.evidence.gloss_model import GLOSSES
from sensegrow.bootstrap.evidence.model_parts import INVENTORY
from sensegrow.bootstrap.rounds import teachers
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage.parts import TablePart, column_matrix, read_parts
from sensegrow.bootstrap.tagging.encoder_setup import encoder_of
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.sample_scores import SAMPLE_SCORES, SampleScores
from sensegrow.bootstrap.tasks.senses import teaching
from sensegrow.bootstrap.tasks.senses.gating import learn_gate
from sensegrow.bootstrap.tasks.senses.plan import Outdated, plan_next_round, shards_to_sample
from sensegrow.bootstrap.tasks.senses.teaching import ExcerptScorer, merge_excerpts, sampling_rates
from sensegrow.bootstrap.text.shards import read_prepared
from sensegrow.rules import load_tagger

from ..jobs.rounds import sendable
from ..jobs.steps import ModelStep, Step, StepContext
from ..runners.runner import JobPlan
from ..stages.senses import ProposeRows, SampleSentences
from .sense_steps import encodes_sample


def _picked(context: StepContext, most: int) -> pa.Table | None:
    """Read up to `most` occurrences, with their sentences, that the current step's job chose for the encoder."""
    return merge_excerpts(read_parts(context.job_result(list[TablePart])), most)


class Distil(ModelStep):
    """Fit the fast gloss model of all words to an encoder's vectors of a sample of the corpus."""

    name = "distil"

    def possible(self, settings: Settings) -> bool:
        return bool(settings.encoder) and settings.all_words

    def needed(self, run: RunState) -> bool:
        return Outdated.of(run).glosses and run.progress.model.has(HEAD) and bool(run.shards)

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        scratch = context.scratch("sampled")
        seed = run.settings.random_seed
        stage = SampleSentences(run.working_model, None, teaching.DISTILLING_SAMPLE, seed, len(run.shards), scratch)
        return context.job_over_shards("Drawing a sample", run, run.shards, stage, scratch)

    def result(self, run: RunState, context: StepContext) -> Model:
        model = run.working_model
        sample = _picked(context, teaching.DISTILLING_SAMPLE)
        if sample is None:
            return model
        encoder = encoder_of(model, context.runner.reporter)
        assert isinstance(encoder.scorer, DictionaryScorer)
        meanings = encoder.scorer.meanings(np.arange(len(model.load(INVENTORY).lemma)))
        encoded = ExcerptScorer(encoder, context.encoder_cache, "Encoding a sample", keeps_contexts=True).of(sample)
        assert encoded.contexts is not None
        by_encoder = encoded.contexts[find(encoded.id, sample["id"].to_numpy())]
        tagger = model.load_tagger()
        with ONE_BLAS_THREAD:
            by_word_vectors = context_vectors(column_matrix(sample["words"]), tagger.statistics.vectors)
            return model.with_part(
                GLOSSES, teaching.distil_glosses(tagger.glosses, by_word_vectors, by_encoder, meanings)
            )


@dataclass(frozen=True)
class _Encoded:
    model: Model  # with the encoder's scores of all that it has read in the intake
    occurrences: int = 0  # that it read in this step

    def applied_to(self, run: RunState) -> RunState:
        return run.with_progress(model=self.model).with_intake(encoded=run.intake.encoded + self.occurrences)


def _encode_picked(run: RunState, context: StepContext, most: int, title: str, keeps_contexts: bool) -> _Encoded:
    """Score up to `most` occurrences that the step's job chose with the encoder, and add the scores to the model."""
    model = run.working_model
    picked = _picked(context, most)
    if not picked:
        return _Encoded(model)
    encoder = encoder_of(model, context.runner.reporter)
    scores = ExcerptScorer(encoder, context.encoder_cache, title, keeps_contexts).of(picked)
    earlier = model.get(SAMPLE_SCORES)
    joined = SampleScores.join([earlier, scores] if earlier else [scores])
    return _Encoded(model.with_part(SAMPLE_SCORES, joined), len(picked))


class EncodeSample(Step[_Encoded]):
    """Score a sample of each target word's occurrences with the encoder, to adapt the user's senses to the corpus."""

    name = "teach"

    def possible(self, settings: Settings) -> bool:
        return bool(settings.encoder) and settings.inventory is not None

    def needed(self, run: RunState) -> bool:
        return encodes_sample(run)

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        scratch = context.scratch("sampled")
        most = teachers.sample_budget(run.settings)
        shards = shards_to_sample(run)
        rates = sampling_rates(run.progress.occurrences, most)
        stage = SampleSentences(run.working_model, rates, most, run.settings.random_seed, len(shards), scratch)
        return context.job_over_shards("Drawing a sample", run, shards, stage, scratch)

    def result(self, run: RunState, context: StepContext) -> _Encoded:
        return _encode_picked(
            run, context, teachers.sample_budget(run.settings), "Encoding a sample", keeps_contexts=True
        )

    def apply(self, run: RunState, result: _Encoded) -> RunState:
        return result.applied_to(run).with_progress(occurrences=())


class CheckRows(Step[_Encoded]):
    """Have an encoder score the most doubtful of the rows that the next round would select."""

    name = "check"

    def possible(self, settings: Settings) -> bool:
        return bool(settings.encoder)

    def needed(self, run: RunState) -> bool:
        return run.progress.model.has(ENCODER_FILES) and teachers.check_budget(run) > 0

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        plan = sendable(plan_next_round(run, trust_rules=True), context)
        scratch = context.scratch("proposed")
        stage = ProposeRows(plan, teachers.check_budget(run), scratch)
        title = f"Proposing rows for round {plan.number}"
        return context.job_from(title, stage, plan.characters, {scratch: len(plan.shards)})

    def result(self, run: RunState, context: StepContext) -> _Encoded:
        return _encode_picked(run, context, teachers.check_budget(run), "Checking rows", keeps_contexts=False)

    def apply(self, run: RunState, result: _Encoded) -> RunState:
        return result.applied_to(run)


class LearnGate(Step[Model]):
    """Learn, from what the encoder has read in this update, which occurrences it need read when the run tags."""

    name = "gate"

    def possible(self, settings: Settings) -> bool:
        return bool(settings.encoder)

    def needed(self, run: RunState) -> bool:
        return run.kept is not None and run.kept.has(SAMPLE_SCORES) and run.rounds_done > 0

    def result(self, run: RunState, context: StepContext) -> Model:
        model = run.model()
        fast = load_tagger(replace(model.without_encoder(), run_code=run.working_model.run_code))
        texts = (read_prepared(run.shard_path(shard)) for shard in reversed(run.shards))
        with ONE_BLAS_THREAD:
            gate = learn_gate(fast, model, texts)
        return model if gate is None else model.with_part(ENCODER_GATE, gate)

    def apply(self, run: RunState, result: Model) -> RunState:
        assert run.kept is not None
        names = run.kept.names()
        rounds = (
            replace(record, model=result) if record.model and record.model.names() == names else record
            for record in run.rounds
        )
        return replace(run, kept=result, rounds=tuple(rounds))

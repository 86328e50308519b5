"""The steps that give whole texts their features: fit the word vectors, and make the files of candidates."""

from dataclasses import dataclass

import apache_beam as beam

from sensegrow.bootstrap.analysis.fitting import SAMPLE_CHARACTERS
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.rounds.selection import CAP_IN_KS
from sensegrow.bootstrap.run.manifest import CandidateFile
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.sentences.growing.featurising import Featurising, short_hash
from sensegrow.bootstrap.tasks.sentences.growing.parts import GIVEN, Voters, rewriter_of
from sensegrow.bootstrap.tasks.sentences.growing.plan import most_makers

from ...runners.runner import JobPlan
from ...stages.candidates import Featurise, ReadTexts, ShardTask
from ...stages.pairs import MakePairs, MinePairs
from ...stages.plumbing import read_receipts
from ...stages.round_zero import FitWordStatistics
from .work import Work

# The classifier reads at most so many mined pairs.
_MINED_IN_KS = 100
_FEWEST_MINED = 20_000
_BUCKET_CHARACTERS = 10_000_000
# Of a character, against tagging it: worker processes pay on a smaller corpus.
_COST = 4
_ENCODER_COST = 100


def fit_job(work: Work) -> JobPlan:
    run = work.run
    fit = FitWordStatistics(work.model, run.settings, work.scratch("sample"), SAMPLE_CHARACTERS / run.characters)
    return work.job_over("Learning word vectors", list(map(run.shard_path, run.shards)), fit, run.characters)


def apply_fitted(work: Work) -> None:
    work.pending.target = work.result(Model)
    work.intake.refitted = True


@dataclass(frozen=True)
class _Needs:
    """The files that a run is to have, by the stems of their names."""

    work: Work
    plan: Featurising

    @staticmethod
    def of(work: Work) -> "_Needs":
        return _Needs(work, Featurising.of(work.run, work.model, work.scratch("waiting")))

    @property
    def of_pairs(self) -> bool:
        return bool(self.work.run.classifying and self.work.run.classifying.of_pairs)

    @property
    def most_mined(self) -> int:
        return max(_MINED_IN_KS * self.work.run.settings.top_k, _FEWEST_MINED)

    @property
    def most_made(self) -> int:
        settings = self.work.run.settings
        return max(settings.top_k // (2 * most_makers(self.plan.model)), 1) * min(max(settings.rounds, 1), CAP_IN_KS)

    def stems(self) -> list[str]:
        """That of each shard's candidates. Pairs are sought across all the text, and so share one."""
        names = [shard.name for shard in self.work.run.shards]
        if self.of_pairs:
            names = [short_hash(names, self.most_mined, self.most_made)] * len(names)
        return list(map(self.plan.stem, names))

    def tasks(self) -> list[ShardTask]:
        run = self.work.run
        held = {candidate.name.rpartition("-")[0] + "-" for candidate in self.work.run.candidates}
        if self.of_pairs:
            held = {stem for stem in self.stems()[:1] if any(each.startswith(stem) for each in held)}
        return [
            ShardTask(
                shard,
                run.shard_path(shard),
                [candidate for candidate in run.candidates if candidate.shard == shard.number],
            )
            for shard, stem in zip(run.shards, self.stems(), strict=True)
            if stem not in held
        ]

    @property
    def lacks_given(self) -> bool:
        return not any(candidate.name.startswith(self.plan.given_stem) for candidate in self.work.run.candidates)

    def waiting(self, texts: beam.PCollection) -> list[beam.PCollection]:
        plan = self.plan
        run = self.work.run
        if not self.of_pairs:
            return [
                texts | "Pieces" >> beam.FlatMapTuple(lambda task, own: plan.of_shard(task.shard, own, task.earlier))
            ]
        stem = self.stems()[0]
        buckets = run.characters // _BUCKET_CHARACTERS + 1
        mined = texts | MinePairs(plan, stem, buckets, self.most_mined)
        if not Voters.of(plan.model).makers:
            return [mined]
        return [mined, texts | MakePairs(plan, stem, rewriter_of(run), self.most_made)]


def featurise_job(work: Work) -> JobPlan | None:
    needs = _Needs.of(work)
    receipts = work.scratch("featurised")
    plan = needs.plan
    tasks = work.listed(needs.tasks(), ShardTask)
    if not (tasks or needs.lacks_given):
        return None

    def build(pipeline: beam.Pipeline) -> None:
        given = pipeline | "Given" >> beam.Create([0] * needs.lacks_given, reshuffle=False)
        waiting = [given | "Given pieces" >> beam.FlatMap(lambda _: plan.given())]
        waiting += needs.waiting(pipeline | ReadTexts(plan, tasks)) if tasks else []
        _ = waiting | beam.Flatten() | Featurise(plan, receipts)

    characters = work.run.characters_in(task.shard.number for task in tasks)
    workers = work.runner.workers_for(characters * (_ENCODER_COST if plan.model.network else _COST))
    outputs = {} if needs.of_pairs else {receipts: characters // plan.piece_size + len(tasks) + needs.lacks_given}
    return JobPlan("Reading the texts", build, workers, outputs)


def apply_featurised(work: Work) -> None:
    run = work.run
    needs = _Needs.of(work)
    stems = needs.plan.given_stem, *set(needs.stems())
    new = read_receipts(work.scratch("featurised"), CandidateFile)
    run.candidates = sorted(
        [*new, *(candidate for candidate in run.candidates if candidate.name.startswith(stems))],
        key=lambda each: each.name,
    )
    if run.kept is None and all(candidate.shard == GIVEN for candidate in run.candidates):
        what = "two sentences that are alike, and none that a rule rewrites" if needs.of_pairs else "word"
        raise InputError(f"{run.inputs[0].source}: the corpus has no {what}; give more text")

"""A round as five steps. Each reads files, writes one, and returns only names and counts.

score (a shard) → select (a bucket) → collect (a shard) → retrain (a bucket), share (all buckets)
"""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bootstrap.features import NEIGHBOURING
from bootstrap.inventory.inventory import BUCKETS
from bootstrap.model import Model
from bootstrap.rounds.retraining import LOCAL, SENSE, Recipe, collect_rows, split_rows
from bootstrap.rounds.scoring import score_shard
from bootstrap.rounds.selection import CANDIDATES, Quota, select
from bootstrap.settings import Settings
from bootstrap.sharing import fit_shared
from bootstrap.storage import bundles, files
from bootstrap.storage.labels import write_labels
from bootstrap.storage.parts import Part, column_matrix, list_parts, read_parts, write_parts
from bootstrap.storage.run import Figures, Run, open_run
from bootstrap.storage.shards import read_prepared
from bootstrap.tagger import Tagger
from bootstrap.training import FOLDS, NO_FOLD, TrainingRows, train


@dataclass(frozen=True)
class Trained:
    """What became of a bucket."""

    weights: list[str]  # trained on all its rows, then without each fold
    labels: str | None
    figures: Figures


@dataclass(frozen=True)
class RoundPlan:
    """Where the next round of a run finds its input and puts its output."""

    model: Model
    held_out: tuple[tuple[str, ...], ...]
    settings: Settings
    shards: tuple[str, ...]
    earlier: str  # the folder of the last round
    folder: str
    scratch: str

    @staticmethod
    def after(run: Run | str) -> "RoundPlan":
        """The round after the last one of this run, or of the run in this folder."""
        run = open_run(run) if isinstance(run, str) else run
        last, number = run.rounds[-1], len(run.rounds)
        folders = run.round_folder(number - 1), run.round_folder(number), run.path("work")
        return RoundPlan(run.model(), last.held_out, run.settings, tuple(run.shards().values()), *folders)

    @property
    def quota(self) -> Quota:
        return Quota(self.model.round + 1, self.settings.top_k, self.settings.min_confidence)

    def outputs(self) -> dict[str, int]:
        """The folders that the first three steps write to, with the number of files that each will have."""
        shards = len(self.shards)
        return {self._candidates(): shards, _selection(self.folder): BUCKETS, self._rows(): shards}

    def _candidates(self, *name: str) -> str:
        return files.join(self.scratch, "candidates", *name)

    def _rows(self, *name: str) -> str:
        return files.join(self.scratch, "rows", *name)

    def earlier_rows(self) -> list[tuple[int, Part]]:
        """The last round's selection, by shard."""
        names = files.names(_selection(self.earlier))
        return [
            part for name in names if name.endswith(".arrow") for part in list_parts(_selection(self.earlier, name))
        ]

    def by_fold(self, tagger: Tagger) -> list[Tagger]:
        """For each fold, the tagger that may score it. The seed model has seen no document, and scores all."""
        classifiers = map(self.model.load_classifier, self.held_out)
        return [dataclasses.replace(tagger, classifier=classifier) for classifier in classifiers] or [tagger]

    def score(
        self, taggers: Sequence[Tagger], shard: int, earlier: Sequence[Part]
    ) -> tuple[list[tuple[int, Part]], int]:
        """The shard's candidates by bucket, and its number of occurrences."""
        text, inventory = read_prepared(self.shards[shard]), taggers[0].inventory
        rows = pa.concat_tables([CANDIDATES.empty_table(), *read_parts(earlier)])
        candidates, count = score_shard(taggers, text, shard, rows, self.quota, self.settings.random_seed)
        bucket = inventory.bucket[inventory.sense_group[candidates["sense"].to_numpy()]]
        return write_parts(candidates, bucket, self._candidates(f"{shard:06}.arrow")), count

    def select(self, bucket: int, candidates: Sequence[Part]) -> list[tuple[int, Part]]:
        """The bucket's chosen rows, by shard."""
        pool, chosen = CANDIDATES.empty_table(), 0
        for table in read_parts(candidates):
            pool = pa.concat_tables([pool, table])
            if len(pool) > 2 * chosen + 1_000_000:  # memory then depends on the quota, and not on the corpus
                chosen = len(pool := select(pool, self.quota))
        pool = select(pool, self.quota)
        return write_parts(pool, pool["shard"].to_numpy(), _selection(self.folder, f"{bucket:02}.arrow"))

    def collect(self, tagger: Tagger, shard: int, chosen: Sequence[Part]) -> list[tuple[int, Part]]:
        """The shard's chosen rows with their text and features, by bucket."""
        path, inventory = self._rows(f"{shard:06}.arrow"), tagger.inventory
        if not chosen:
            return write_parts(CANDIDATES.empty_table(), np.zeros(0, np.int8), path)
        text, settings = read_prepared(self.shards[shard]), self.settings
        rows = collect_rows(
            tagger, text, pa.concat_tables(read_parts(chosen)), settings.corpus.keep, settings.random_seed
        )
        return write_parts(rows, inventory.bucket[inventory.sense_group[rows[SENSE].to_numpy()]], path)

    def retrain(self, tagger: Tagger, examples: TrainingRows, bucket: int, parts: Sequence[Part]) -> Trained:
        """Write the bucket's labels, and train on them and on the dictionary's examples."""
        inventory, name, figures = tagger.inventory, None, Figures()
        rows = examples[inventory.bucket[inventory.sense_group[examples.sense]] == bucket]
        if parts:
            labels, labelled = split_rows(pa.concat_tables(read_parts(parts)))
            write_labels(labels, files.join(self.folder, "labels", name := f"bucket-{bucket:02}.parquet"))
            figures = Figures(
                rows=len(labels),
                added=int((labels["round"].to_numpy() == self.quota.round).sum()),
                words=len(np.unique(inventory.sense_group[labelled.sense])),
                senses=len(np.unique(labelled.sense)),
                confidence=int(np.rint(labels["confidence"].to_numpy() * 10_000).sum()),
                origins=dict(Counter(labels["origin"].to_pylist())),
            )
            rows += labelled
        more_rounds = self.quota.round < self.settings.rounds
        held_out = [NO_FOLD, *range(FOLDS * more_rounds)]
        recipe = Recipe.of(self.settings)
        tables = train(rows, inventory, tagger.language.vectors, recipe.learner, recipe.pruning, held_out)
        return Trained([bundles.store(table, self.model.folder, "weights") for table in tables], name, figures)

    def share(self, parts: Sequence[Part]) -> str:
        """Fit what words share, from the rows of every bucket, and name its file. A few chosen words share nothing."""
        if not (self.settings.all_words and parts):
            return ""
        rows = [
            (table[SENSE].to_numpy(), column_matrix(table[LOCAL])[:, :NEIGHBOURING].copy())
            for table in read_parts(parts, [SENSE, LOCAL])
        ]
        sense, local = (np.concatenate(column) for column in zip(*rows, strict=True))
        return self.model.with_parts(
            shared=fit_shared(self.model.load_wordnet(), self.model.load_inventory(), sense, local)
        ).shared


def _selection(round_folder: str, *name: str) -> str:
    return files.join(round_folder, "selection", *name)

"""A round as five steps. Each reads files, writes one, and returns only names and counts.

score (a shard) → select (a bucket) → collect (a shard) → retrain (a bucket), share (all buckets)
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import pyarrow as pa

from bootstrap.arrays import Array
from bootstrap.encoder.lessons import Lessons
from bootstrap.features import NEIGHBOURING
from bootstrap.inventory.inventory import BUCKETS, Inventory
from bootstrap.model import Model
from bootstrap.rounds.drift import Frozen, meaning_drift, reverted_senses, share_drift
from bootstrap.rounds.findings import RuleFigures, Tally
from bootstrap.rounds.retraining import LOCAL, SENSE, WORDS, choose_recipe, collect_rows, seed_rows, split_rows
from bootstrap.rounds.scoring import Scorer
from bootstrap.rounds.selection import CANDIDATES, Quota, select
from bootstrap.settings import Settings
from bootstrap.sharing import fit_shared
from bootstrap.storage import bundles, files
from bootstrap.storage.labels import bucket_file, write_labels
from bootstrap.storage.parts import Part, column_matrix, list_parts, read_parts, write_parts
from bootstrap.storage.run import Figures, Run, open_run
from bootstrap.storage.shards import read_prepared
from bootstrap.tagger import Tagger
from bootstrap.training import FOLDS, NO_FOLD, TrainingRows, dictionary_rows, train

_WELL_COVERED = 10  # rows of a sense


@dataclass(frozen=True)
class Trained:
    """What became of a bucket."""

    weights: list[str]  # trained on all its rows, then without each fold
    labels: str | None
    figures: Figures
    frozen: list[Frozen]  # in this round


@dataclass(frozen=True)
class Teaching:
    """What every bucket trains on beside the rows that were chosen."""

    tagger: Tagger
    dictionary: TrainingRows
    seeds: pa.Table | None


@dataclass(frozen=True)
class RoundPlan:
    """Where the next round of a run finds its input and puts its output."""

    model: Model
    settings: Settings
    number: int
    folder: str
    scratch: str
    shards: tuple[str, ...] = ()
    held_out: tuple[tuple[str, ...], ...] = ()
    earlier: str = ""  # the folder of the last round
    baseline: str = ""  # the tally of the first round, among the models
    frozen: tuple[Frozen, ...] = ()

    @staticmethod
    def after(run: Run | str, run_code: bool = False) -> "RoundPlan":
        """The round after the last one of this run, or of the run in this folder.

        `run_code` is consent to the Python rules that the run holds.
        """
        run = open_run(run) if isinstance(run, str) else run
        last, number = run.rounds[-1], len(run.rounds)
        return RoundPlan(
            dataclasses.replace(run.model(number - 1).without_encoder(), run_code=run_code),
            run.settings,
            number,
            run.round_folder(number),
            run.path("work"),
            tuple(run.shards().values()),
            last.held_out,
            run.round_folder(number - 1),
            last.baseline,
            tuple(run.frozen),
        )

    @property
    def quota(self) -> Quota:
        return Quota(self.number, self.settings.top_k, self.settings.min_confidence)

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

    def scorer(self, tagger: Tagger) -> Scorer:
        """Each fold gets the tagger that may score it. The seed model has seen no document, and scores all."""
        classifiers = map(self.model.load_classifier, self.held_out)
        taggers = [dataclasses.replace(tagger, classifier=classifier) for classifier in classifiers] or [tagger]
        lessons = bundles.load(Lessons, self.model.path(self.model.lessons)) if self.model.lessons else None
        return Scorer(taggers, self.settings.random_seed, lessons, [each.group for each in self.frozen])

    def score(
        self, scorer: Scorer, shard: int, earlier: Sequence[Part]
    ) -> tuple[list[tuple[int, Part]], list[RuleFigures]]:
        """The shard's candidates by bucket, and how the rules voted. Its tally is left in a file."""
        text, inventory = read_prepared(self.shards[shard]), scorer.taggers[0].inventory
        rows = pa.concat_tables([CANDIDATES.empty_table(), *read_parts(earlier)])
        scored = scorer.score(text, shard, rows, self.quota)
        files.write(self._tally(shard), bundles.encode(scored.tally))
        bucket = inventory.bucket[inventory.sense_group[scored.candidates["sense"].to_numpy()]]
        return write_parts(scored.candidates, bucket, self._candidates(f"{shard:06}.arrow")), scored.rules

    def _tally(self, shard: int) -> str:
        return files.join(self.scratch, "tallies", f"{shard:06}.arrow")

    def tally(self) -> Tally:
        """Of all the shards, once they are scored."""
        return reduce(add, (bundles.load(Tally, self._tally(shard)) for shard in range(len(self.shards))))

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

    def teaching(self) -> Teaching:
        tagger, examples = self.model.load_tagger(), self.model.load_examples()
        dictionary = dictionary_rows(self.model.load_wordnet(), tagger.lexicon, tagger.language, tagger.inventory)
        return Teaching(tagger, dictionary, examples and seed_rows(tagger, examples, self.settings.corpus.keep))

    def _drifted(self, tagger: Tagger, bucket: int, rows: pa.Table) -> list[Frozen]:
        """With gold to judge the rounds by, nothing is frozen."""
        if not self.baseline or self.settings.dev is not None:
            return []
        inventory, admitted = tagger.inventory, rows["round"].to_numpy()
        senses = np.flatnonzero(inventory.bucket[inventory.sense_group] == bucket)
        ages = admitted <= self.quota.first_round, admitted == self.number
        moved = meaning_drift(rows[SENSE].to_numpy(), column_matrix(rows[WORDS]), *ages, tagger.language.vectors)
        grown = share_drift(
            bundles.load(Tally, self.model.path(self.baseline)).given, self.tally().given, inventory, senses
        )
        frozen, before = {}, {each.group: each.reverted for each in self.frozen}
        for sense, how in (moved | grown).items():
            group, reverted = int(inventory.sense_group[sense]), sense in grown
            if reverted > before.get(group, -1):
                before[group] = reverted
                frozen[group] = Frozen(
                    group, inventory.name(group), self.number, f"{inventory.sense[sense]} {how}", reverted
                )
        return list(frozen.values())

    def retrain(self, teaching: Teaching, bucket: int, parts: Sequence[Part]) -> Trained:
        """Write the bucket's labels, and train on them and on the dictionary's examples.

        A word that has drifted goes back to its first rows.
        """
        tagger, inventory, name, figures = teaching.tagger, teaching.tagger.inventory, None, Figures()
        in_bucket, tables, frozen = inventory.bucket[inventory.sense_group] == bucket, list(read_parts(parts)), []
        if tables:
            frozen = self._drifted(tagger, bucket, chosen := pa.concat_tables(tables))
        if frozen:
            is_frozen = np.isin(inventory.sense_group, [each.group for each in frozen])
            tables = [chosen.filter(~is_frozen[chosen[SENSE]] | (chosen["round"].to_numpy() <= self.quota.first_round))]
        seeds = np.zeros(len(inventory.lemma), np.int64)
        if teaching.seeds is not None:
            tables.append(teaching.seeds.filter(in_bucket[teaching.seeds[SENSE]]))
            seeds = np.bincount(inventory.sense_group[tables[-1][SENSE]], minlength=len(seeds))
        rows = teaching.dictionary[in_bucket[teaching.dictionary.sense]]
        if any(map(len, tables)):
            labels, labelled = split_rows(pa.concat_tables(tables))
            write_labels(labels, files.join(self.folder, "labels", name := bucket_file(bucket)))
            figures = _figures(labels, labelled.sense, inventory, self.number)
            rows += labelled
        learns = ~reverted_senses([*self.frozen, *frozen], inventory)[rows.sense] & (self.number > 0)
        rows = rows[learns | (seeds[inventory.sense_group[rows.sense]] > 0) & (rows.fold == NO_FOLD)]
        held_out = [NO_FOLD, *range(FOLDS * (0 < self.number < self.settings.rounds))]
        trained = train(rows, inventory, tagger.language.vectors, choose_recipe(self.settings), held_out, seeds)
        return Trained([bundles.store(table, self.model.folder, "weights") for table in trained], name, figures, frozen)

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


def _figures(labels: pa.Table, sense: Array, inventory: Inventory, number: int) -> Figures:
    senses, counts = np.unique(sense, return_counts=True)
    return Figures(
        rows=len(labels),
        added=int((labels["round"].to_numpy() == number).sum()),
        words=len(np.unique(inventory.sense_group[senses])),
        senses=len(senses),
        senses_with_ten_rows=int((counts >= _WELL_COVERED).sum()),
        not_first_sense=0 if inventory.custom else int(counts[~np.isin(senses, inventory.sense_offsets)].sum()),
        confidence=int(np.rint(labels["confidence"].to_numpy() * 10_000).sum()),
        origins={each["values"]: each["counts"] for each in labels["origin"].value_counts().to_pylist()},
    )


def _selection(round_folder: str, *name: str) -> str:
    return files.join(round_folder, "selection", *name)

"""Score a shard's occurrences, each with a model that never saw its document."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...core.arrays import Array
from ...core.kernels.indexing import find_hashes
from ...evidence.reading import Reading
from ...evidence.training import folds
from ...evidence.votes import Votes
from ...inventory.occurrences import Occurrences
from ...rounds.diagnostics import Tally, rule_figures
from ...rounds.selection import CANDIDATES, Quota, shortlist
from ...run.findings import RuleFigures
from ...tagging.advice import Advice
from ...tagging.decisions import Abstention, Decisions
from ...tagging.labels import Places
from ...tagging.tagger import Tagger
from ...text.prepared import Prepared


@dataclass(frozen=True)
class ScoredOccurrences:
    candidates: pa.Table  # the shard's best
    tally: Tally
    rules: list[RuleFigures]
    rejects: int  # occurrences with no sense, or one below the floor


@dataclass(frozen=True)
class OccurrenceScorer:
    taggers: Sequence[Tagger]  # for each fold, the one trained without it
    random_seed: int = 0
    frozen: Sequence[int] = ()  # groups that gain no rows
    taken: Array | None = None  # the sorted `Places.repeats` of all the earlier rows, whose copies are barred

    def decide(self, text: Prepared, only: Sequence[int] | None) -> tuple[Reading, Occurrences, Advice, Decisions]:
        """Decide a shard's occurrences. With `only`, other groups are passed over."""
        first = self.taggers[0]
        reading = first.read(text)
        occurrences = first.find(reading)
        occurrences = occurrences if only is None else occurrences[np.isin(occurrences.group, only)]
        decided = Decisions.blank(len(occurrences))
        advice = first.advise(reading, occurrences)
        fold = folds(text.documents.key, self.random_seed)[text.document[occurrences.start]] % len(self.taggers)
        for number, tagger in enumerate(self.taggers):
            own = fold == number
            rows = np.flatnonzero(own)
            decided[rows] = tagger.decide(reading, occurrences[rows], advice.among(own))
        return reading, occurrences, advice, decided

    def score(
        self, text: Prepared, shard: int, earlier: pa.Table, quota: Quota, only: Sequence[int] | None = None
    ) -> ScoredOccurrences:
        """Score a shard. `earlier` has its rows of the last round."""
        first = self.taggers[0]
        inventory = self.taggers[0].inventory
        _, occurrences, advice, decided = self.decide(text, only)
        places = Places(text, occurrences)
        count = len(occurrences)
        ids = places.ids()
        admitted = np.full(count, quota.round, np.int32)
        earlier = earlier.sort_by("id")
        row = find_hashes(earlier["id"].to_numpy(), ids)
        repeats = places.repeats()
        old = np.flatnonzero(row >= 0)
        unchanged = old[decided.sense[old] == earlier["sense"].to_numpy()[row[old]]]
        admitted[unchanged] = earlier["round"].to_numpy()[row[unchanged]]
        # A seed is a row already, wherever else its sentence stands.
        barred = (decided.abstention != Abstention.NONE) | decided.by_person
        if self.taken is not None:
            new = np.flatnonzero((row < 0) & (decided.confidence >= np.float32(quota.min_confidence)))
            barred[new[find_hashes(self.taken, repeats[new]) >= 0]] = True
        if self.frozen:
            barred |= (admitted > quota.first_round) & np.isin(occurrences.group, self.frozen)
        where = np.full(count, shard), occurrences.start, occurrences.stop, occurrences.pos
        columns = [
            ids,
            repeats,
            decided.sense,
            np.where(barred, -1, decided.confidence),
            admitted,
            decided.origin,
            *where,
        ]
        votes = [*advice.votes, Votes.of(decided.collocation)]
        return ScoredOccurrences(
            shortlist(pa.table(columns, names=CANDIDATES.names).cast(CANDIDATES), quota),
            Tally.of(occurrences.group, decided, inventory),
            rule_figures(first.rule_weights, votes, places.in_sentences, ids, decided, inventory),
            int(((decided.abstention != Abstention.NONE) | (decided.confidence < quota.min_confidence)).sum()),
        )

"""Score a shard's occurrences, each with a model that never saw its document."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...core.arrays import Ints
from ...core.kernels.indexing import find_hashes
from ...evidence.scoring import Reading
from ...evidence.training import document_folds
from ...evidence.votes import Votes
from ...inventory.occurrences import Occurrences
from ...rounds.diagnostics import Tally, rule_figures
from ...rounds.selection import CANDIDATES, Quota, shortlist
from ...run.findings import RuleFigures
from ...tagging.decisions import Abstention, Advice, Decisions
from ...tagging.labels import OccurrencePositions
from ...tagging.tagger import Tagger
from ...text.prepared import Prepared


@dataclass(frozen=True)
class ScoredOccurrences:
    """The result of scoring one shard's occurrences."""

    candidates: pa.Table  # the shard's shortlist
    tally: Tally
    rules: list[RuleFigures]
    rejects: int  # occurrences with no sense, or one below the floor


@dataclass(frozen=True)
class OccurrenceScorer:
    """Scores a round's occurrences by cross-fitting, and shortlists them as candidate rows."""

    taggers: Sequence[Tagger]  # for each fold, the one trained without it
    random_seed: int = 0
    frozen: Sequence[int] = ()  # groups that gain no rows
    taken: Ints | None = None  # the sorted deduplication keys of all earlier rows, whose copies are barred

    def decide(self, text: Prepared, only: Sequence[int] | None) -> tuple[Reading, Occurrences, Advice, Decisions]:
        """Find a shard's occurrences, of the words in `only` if it is given, and choose a sense for each."""
        first = self.taggers[0]
        reading = first.read_for_targets(text)
        occurrences = first.find(reading)
        occurrences = occurrences if only is None else occurrences[np.isin(occurrences.group, only)]
        decided = Decisions.blank(len(occurrences))
        advice = first.advise(reading, occurrences)
        fold = document_folds(text.documents.key, self.random_seed)[text.document[occurrences.start]] % len(
            self.taggers
        )
        for number, tagger in enumerate(self.taggers):
            in_fold = fold == number
            rows = np.flatnonzero(in_fold)
            decided[rows] = tagger.decide(reading, occurrences[rows], advice.among(in_fold))
        return reading, occurrences, advice, decided

    def score(
        self, text: Prepared, shard: int, earlier: pa.Table, quota: Quota, only: Sequence[int] | None = None
    ) -> ScoredOccurrences:
        """Score a shard's occurrences and shortlist the best. `earlier` holds its selected rows of the last round."""
        tagger = self.taggers[0]
        _, occurrences, advice, decided = self.decide(text, only)
        places = OccurrencePositions(text, occurrences)
        ids = places.ids()
        dedup_keys = places.dedup_keys()

        # An earlier row that keeps its sense keeps the round in which it was admitted.
        admitted = np.full(len(occurrences), quota.round, np.int32)
        earlier = earlier.sort_by("id")
        earlier_row = find_hashes(earlier["id"].to_numpy(), ids)
        old = np.flatnonzero(earlier_row >= 0)
        unchanged = old[decided.sense[old] == earlier["sense"].to_numpy()[earlier_row[old]]]
        admitted[unchanged] = earlier["round"].to_numpy()[earlier_row[unchanged]]

        abstains = decided.abstention != Abstention.NONE
        is_barred = abstains | decided.by_person  # a seed is a row already, wherever else its sentence stands
        if self.taken is not None:
            new = np.flatnonzero((earlier_row < 0) & (decided.confidence >= np.float32(quota.min_confidence)))
            is_barred[new[find_hashes(self.taken, dedup_keys[new]) >= 0]] = True
        if self.frozen:
            is_barred |= (admitted > quota.first_round) & np.isin(occurrences.group, self.frozen)

        candidates = {
            "id": ids,
            "repeat": dedup_keys,
            "sense": decided.sense,
            "confidence": np.where(is_barred, -1, decided.confidence),
            "round": admitted,
            "origin": decided.origin,
            "shard": np.full(len(occurrences), shard),
            "start": occurrences.start,
            "stop": occurrences.stop,
            "pos": occurrences.pos,
        }
        votes = [*advice.votes, Votes.of(decided.collocation)]
        return ScoredOccurrences(
            shortlist(pa.table(candidates).cast(CANDIDATES), quota),
            Tally.of(occurrences.group, decided, tagger.inventory),
            rule_figures(tagger.rule_weights, votes, places.in_sentences, ids, decided, tagger.inventory),
            int((abstains | (decided.confidence < quota.min_confidence)).sum()),
        )

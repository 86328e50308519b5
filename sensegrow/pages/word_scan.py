"""Tag a run's text for its report: the labels hold only confident rows, and show neither frequencies nor doubts."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.core.arrays import Ints, order_by, rank_in_run
from sensegrow.bootstrap.review.lines import ITEMS, ScannedShard, as_items, scan_shards
from sensegrow.bootstrap.rounds.selection import SURE
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.tagging.decisions import Abstention, Decisions
from sensegrow.bootstrap.tagging.labels import OccurrencePositions, label_table
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.pages.concordance import Line, quotes
from sensegrow.pages.details import FULL_LINES, PAIR_LINES, PAIRS, UNLISTED_LINES, Confused
from sensegrow.pages.sampling import confidence_keys, lines_by_key, lowest_per_key


class WordScan:
    """The tagger's counts and doubtful examples on a run's newest text, which is tagged when this is constructed.

    `groups` has the inventory indices of the words to cover, or is None for all.
    """

    def __init__(self, run: RunState, tagger: Tagger, groups: list[int] | None, with_ids: bool) -> None:
        self._tagger = tagger
        self._with_ids = with_ids
        self._senses = len(tagger.inventory.sense)
        self.seen = np.zeros(self._senses, np.int64)  # (senses,) the occurrences of each
        self.confidence = np.zeros(len(tagger.inventory.lemma))  # (words,) summed over those
        self.items = [ITEMS.empty_table()]  # the lines that a live page may correct, which need not be labels
        self._pairs = [np.zeros(0, np.int64)]  # of each unsure occurrence: best sense * senses + second best
        # Tables of quotes with a `key`, which is a word, a sense and a pair of senses respectively.
        self._unlisted: list[pa.Table] = []
        self._doubtful: list[pa.Table] = []
        self._unsure: list[pa.Table] = []
        for scanned in scan_shards(run, tagger, groups):
            self._add_unlisted(scanned)
            answered = np.flatnonzero(scanned.decisions.abstention == Abstention.NONE)
            self._add_counts(scanned, answered)
            self._add_rivals(scanned, answered)

    def _quoted(self, scanned: ScannedShard, rows: Ints, keys: Ints) -> pa.Table:
        """Return the quotes of these occurrences, in the order given, with a column of their keys."""
        in_text_order = np.argsort(rows)
        rows = rows[in_text_order]
        places = OccurrencePositions(scanned.places.text, scanned.places.occurrences[rows])
        decided = scanned.decisions[rows]
        best = Decisions.of(decided.sense, decided.confidence, decided.origin)  # an item always names a sense
        items = as_items(label_table(places, best, self._tagger.inventory, self._tagger.origins, 0))
        if self._with_ids:
            known = pa.concat_tables(self.items)["id"].combine_chunks()
            self.items.append(items.filter(~pc.field("id").isin(known)))
        return quotes(items).take(np.argsort(in_text_order)).append_column("key", pa.array(keys, pa.int64()))

    def _add_unlisted(self, scanned: ScannedShard) -> None:
        decisions = scanned.decisions
        rows = np.flatnonzero((decisions.abstention == Abstention.NO_FIT) & ~decisions.by_person)
        if len(rows) and self._tagger.inventory.custom:
            group = scanned.places.occurrences.group
            rows = np.sort(rows[lowest_per_key(group[rows], scanned.places.ids()[rows], UNLISTED_LINES)])
            self._unlisted.append(self._quoted(scanned, rows, group[rows]))

    def _add_counts(self, scanned: ScannedShard, rows: Ints) -> None:
        """Count the senses of these occurrences, and quote the least confident of each sense."""
        sense = scanned.decisions.sense[rows]
        confidence = scanned.decisions.confidence[rows]
        self.seen += np.bincount(sense, minlength=self._senses)
        self.confidence += np.bincount(scanned.places.occurrences.group[rows], confidence, len(self.confidence))
        chosen = lowest_per_key(sense, confidence_keys(confidence), np.minimum(self.seen // 20 + 1, FULL_LINES))
        self._doubtful.append(self._quoted(scanned, rows[chosen], sense[chosen]))

    def _add_rivals(self, scanned: ScannedShard, rows: Ints) -> None:
        """Note the two best senses of the unsure among these occurrences, and quote the least sure of each pair."""
        decisions = scanned.decisions
        inventory = self._tagger.inventory
        group = scanned.places.occurrences.group
        rows = rows[(decisions.confidence[rows] < SURE) & (inventory.sizes[group[rows]] > 1)]
        sense = decisions.sense[rows].astype(np.int64)
        first_sense = inventory.sense_offsets[group[rows]]
        rival = first_sense + scanned.scores.best_except(rows, sense - first_sense)
        pairs = sense * self._senses + rival
        self._pairs.append(pairs)
        chosen = lowest_per_key(pairs, confidence_keys(decisions.confidence[rows]), PAIR_LINES)
        self._unsure.append(self._quoted(scanned, rows[chosen], pairs[chosen]))

    def unlisted(self) -> dict[int, list[Line]]:
        """Return, by word, some occurrences that fit none of a user's senses."""
        return lines_by_key(self._unlisted, self._with_ids)

    def doubtful(self) -> dict[int, list[Line]]:
        """Return, by sense, its least confident occurrences."""
        return lines_by_key(self._doubtful, self._with_ids)

    def confused(self, names: Sequence[str], most_lines: Ints) -> dict[int, list[Confused]]:
        """Return, by word, the pairs of senses that the tagger is most often unsure between.

        `names` has each sense's name. `most_lines`, of shape (senses,), caps a word's pairs and each pair's examples.
        """
        pairs, first, counts = np.unique(np.concatenate(self._pairs), return_index=True, return_counts=True)
        sense, rival = np.divmod(pairs, self._senses)
        group = self._tagger.inventory.sense_group[sense]
        order = order_by(group, counts.max(initial=0) - counts, first)
        is_shown = (counts[order] > 1) & (rank_in_run(group[order]) < np.minimum(most_lines[sense[order]], PAIRS))
        shown = order[is_shown]
        quoted = [table.filter(np.isin(table["key"], pairs[shown])) for table in self._unsure]
        lines = lines_by_key(quoted, self._with_ids)
        by_group = defaultdict(list)
        for pair in shown.tolist():
            examples = lines[pairs[pair]][: min(PAIR_LINES, most_lines[sense[pair]])]
            confused = Confused(names[sense[pair]], names[rival[pair]], int(counts[pair]), False, examples)
            by_group[int(group[pair])].append(confused)
        return by_group

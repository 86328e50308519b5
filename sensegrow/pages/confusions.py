"""The pairs of senses that are most often taken for each other."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from sensegrow.bootstrap.core.arrays import Array, first_occurrence_indices, offsets_of, rank_in_run, value_row_ids
from sensegrow.bootstrap.evaluation.answers import Answer
from sensegrow.bootstrap.review.scanning import Scanned
from sensegrow.bootstrap.rounds.selection import SURE
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.pages.lines import Confused, Line

# Of a word, and of a pair.
_PAIRS = 2
_LINES = 3
_MOST_DOUBTS = 20_000  # of a shard


def by_gold(answers: Sequence[Answer], quoted: dict[str, tuple[str, str, str]]) -> dict[str, list[Confused]]:
    """Each word's commonest mistakes. `quoted` has the sides of each answer's instance, by id."""
    wrong: dict[tuple[str, str, str], list[Line]] = defaultdict(list)
    for answer in answers:
        if answer.senses and answer.senses[0] not in answer.gold:
            line = (*quoted[answer.id], round(answer.confidence or 0, 2), "")
            wrong[answer.word, answer.senses[0], answer.gold[0]].append(line)
    found = defaultdict(list)
    for (word, sense, gold), lines in sorted(wrong.items(), key=lambda item: -len(item[1])):
        found[word].append(Confused(sense, gold, len(lines), True, lines[:_LINES]))
    return {word: own[:_PAIRS] for word, own in found.items()}


class Wavering:
    """Counts the doubtful occurrences by their best sense and their next best."""

    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        self._counts = Counter[tuple[int, int]]()
        self.lines: dict[tuple[int, int], list[Line]] = defaultdict(list)

    def _rivals(self, scanned: Scanned, rows: Array) -> Array:
        tagger = self._tagger
        found = scanned.places.occurrences[rows]
        odds = tagger.odds(scanned.reading, found, tagger.advise(scanned.reading, found))
        offsets = offsets_of(tagger.inventory.sizes[found.group])
        first = tagger.inventory.sense_offsets[found.group]
        odds[offsets[:-1] + scanned.decisions.sense[rows] - first] = -1
        order = np.lexsort((-odds, row := value_row_ids(offsets)))
        return first + order[first_occurrence_indices(row[order])] - offsets[:-1]

    def add(self, scanned: Scanned, rows: Array) -> list[tuple[tuple[int, int], int]]:
        """Count these of the scanned rows. Gives the rows that are worth quoting, each after its pair."""
        decisions = scanned.decisions
        inventory = self._tagger.inventory
        rows = rows[(decisions.confidence[rows] < SURE) & (inventory.sizes[scanned.places.occurrences.group[rows]] > 1)]
        rows = rows[:_MOST_DOUBTS]
        if not len(rows):
            return []
        sense = decisions.sense[rows].astype(np.int64)
        rival = self._rivals(scanned, rows)
        pairs = list(zip(sense.tolist(), rival.tolist(), strict=True))
        self._counts.update(pairs)
        order = np.lexsort((decisions.confidence[rows], key := sense * len(inventory.sense) + rival))
        chosen = order[rank_in_run(key[order]) < _LINES].tolist()
        return [(pairs[at], int(rows[at])) for at in chosen if len(self.lines[pairs[at]]) < _LINES]

    def of_groups(self, names: Sequence[str], most_lines: Array) -> dict[int, list[Confused]]:
        """`most_lines` has a number for each sense; a word that gets one line gets one pair."""
        found: dict[int, list[Confused]] = defaultdict(list)
        for (sense, rival), count in self._counts.most_common():
            most = int(most_lines[sense])
            own = found[int(self._tagger.inventory.sense_group[sense])]
            if count > 1 and len(own) < min(_PAIRS, most):
                lines = self.lines[sense, rival][: min(_LINES, most)]
                own.append(Confused(names[sense], names[rival], count, False, lines))
        return found

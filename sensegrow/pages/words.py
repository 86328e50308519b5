"""Build the report's section on each word: its senses' shares, keywords, examples and commonest confusions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.analysis.keywords import keywords_of_senses
from sensegrow.bootstrap.core.arrays import (
    Array,
    Ints,
    first_occurrence_indices,
    offsets_of,
    rank_in_run,
    run_offsets,
    value_row_ids,
)
from sensegrow.bootstrap.core.hashing import from_hex
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.evaluation.answers import Answer
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.inventory.inventory import Inventory
from sensegrow.bootstrap.inventory.senses import sense_definition
from sensegrow.bootstrap.knowledge.database import KnowledgeBase
from sensegrow.bootstrap.review.lines import ITEMS, ScannedShard, as_items, scan_shards
from sensegrow.bootstrap.rounds.selection import SURE
from sensegrow.bootstrap.run.folder import label_files
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.tagging.decisions import Abstention, Decisions
from sensegrow.bootstrap.tagging.labels import OccurrencePositions, label_table
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.text.shards import read_parquet
from sensegrow.pages.details import UNLISTED_LINES, Confused, Line, SenseDetail, Sides, WordDetail, sides

_PAIRS = 2  # of confused senses, that are shown for a word
_PAIR_LINES = 3
_DOUBTS_AT_ONCE = 20_000  # whose senses are scored again together, which bounds the memory
_KEYWORD_SIDE = 70  # characters
_KEYWORDS = 6
_KEYWORD_ROWS = 24
# Each sense of the `_FULL_WORDS` commonest words gets `_FULL_LINES` sure and unsure lines. Other senses get one each.
_FULL_WORDS = 300
_FULL_LINES = 4


def gold_confusions(answers: Sequence[Answer], quoted: dict[str, Sides]) -> dict[str, list[Confused]]:
    """Return each word's commonest mistakes on gold. `quoted` has the context of each answer's instance, by id."""
    wrong: dict[tuple[str, str, str], list[Line]] = defaultdict(list)
    for answer in answers:
        if answer.senses and answer.senses[0] not in answer.gold:
            line = Line(*quoted[answer.id], round(answer.confidence or 0, 2), "")
            wrong[answer.word, answer.senses[0], answer.gold[0]].append(line)
    by_word = defaultdict(list)
    for (word, sense, gold), lines in sorted(wrong.items(), key=lambda item: -len(item[1])):
        by_word[word].append(Confused(sense, gold, len(lines), True, lines[:_PAIR_LINES]))
    return {word: pairs[:_PAIRS] for word, pairs in by_word.items()}


class _RivalCounter:
    """Counts the occurrences that the model is unsure of, by their best and their second best sense."""

    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        self._counts = Counter[tuple[int, int]]()
        self.lines: dict[tuple[int, int], list[Line]] = defaultdict(list)

    def _second_best(self, scanned: ScannedShard, rows: Ints) -> Ints:
        tagger = self._tagger
        occurrences = scanned.places.occurrences[rows]
        odds = tagger.odds(scanned.reading, occurrences, tagger.advise(scanned.reading, occurrences))
        offsets = offsets_of(tagger.inventory.sizes[occurrences.group])
        first = tagger.inventory.sense_offsets[occurrences.group]
        odds[offsets[:-1] + scanned.decisions.sense[rows] - first] = -1
        row = value_row_ids(offsets)
        order = np.lexsort((-odds, row))
        return first + order[first_occurrence_indices(row[order])] - offsets[:-1]

    def add(self, scanned: ScannedShard, rows: Ints) -> list[tuple[tuple[int, int], int]]:
        """Count the low-confidence occurrences among `rows` by (best, second best) sense.

        Return a few of the least confident to show in the report, as (pair of senses, row).
        """
        decisions = scanned.decisions
        inventory = self._tagger.inventory
        rows = rows[(decisions.confidence[rows] < SURE) & (inventory.sizes[scanned.places.occurrences.group[rows]] > 1)]
        if not len(rows):
            return []
        sense = decisions.sense[rows].astype(np.int64)
        batches = np.split(rows, range(_DOUBTS_AT_ONCE, len(rows), _DOUBTS_AT_ONCE))
        rival = np.concatenate([self._second_best(scanned, batch) for batch in batches])
        pairs = list(zip(sense.tolist(), rival.tolist(), strict=True))
        self._counts.update(pairs)
        key = sense * len(inventory.sense) + rival
        order = np.lexsort((decisions.confidence[rows], key))
        chosen = order[rank_in_run(key[order]) < _PAIR_LINES].tolist()
        return [(pairs[index], int(rows[index])) for index in chosen if len(self.lines[pairs[index]]) < _PAIR_LINES]

    def of_groups(self, names: Sequence[str], most_lines: Ints) -> dict[int, list[Confused]]:
        """Return the most often confused pairs of senses, by inventory word. `names` has each sense's name.

        `most_lines`, of shape (senses,), caps both a word's pairs and the examples of each pair.
        """
        by_group: dict[int, list[Confused]] = defaultdict(list)
        for (sense, rival), count in self._counts.most_common():
            most = int(most_lines[sense])
            pairs = by_group[int(self._tagger.inventory.sense_group[sense])]
            if count > 1 and len(pairs) < min(_PAIRS, most):
                lines = self.lines[sense, rival][: min(_PAIR_LINES, most)]
                pairs.append(Confused(names[sense], names[rival], count, False, lines))
        return by_group


def _sense_numbers(table: pa.Table, inventory: Inventory) -> Ints:
    """Return the inventory's index of each row's sense, or -1 for a sense that it lacks."""
    known = pc.binary_join_element_wise(inventory.lemma.take(inventory.sense_group), inventory.sense, " ")
    written = pc.binary_join_element_wise(table["lemma"], table["sense"], " ").combine_chunks()
    sense = pc.index_in(written, known).fill_null(-1).to_numpy(zero_copy_only=False, writable=True)
    if len(pc.unique(known)) < len(known):  # a name serves two parts of speech
        columns = (table[column].to_pylist() for column in ("lemma", "pos", "sense"))
        for row, (lemma, pos, name) in enumerate(zip(*columns, strict=True)):
            spans = (inventory.senses(group) for group in inventory.groups(lemma, POS.index(pos)))
            candidates = (index for span in spans for index in range(span.start, span.stop))
            sense[row] = next((index for index in candidates if str(inventory.sense[index]) == name), -1)
    return sense


def _lowest_per_sense(sense: Ints, key: Array, most: Ints | int) -> Ints:
    """Return the indices of the `most` rows with the lowest keys in each sense. `most` may differ by sense."""
    order = np.lexsort((key, sense))
    return order[rank_in_run(sense[order]) < (most if isinstance(most, int) else most[sense[order]])]


class WordSurvey:
    """Collects the report's counts and examples for each word, from a run's text and labels, when constructed.

    `groups` has the inventory indices of the words to cover, or is None for all.
    """

    def __init__(self, run: RunState, tagger: Tagger, groups: list[int] | None, with_ids: bool) -> None:
        self._run = run
        self._tagger = tagger
        self._with_ids = with_ids
        inventory = tagger.inventory
        self._confidence = np.zeros(len(inventory.lemma))  # (words,): summed over the scanned occurrences
        self._rivals = _RivalCounter(tagger)
        self.scanned = [ITEMS.empty_table()]  # the lines that are quoted from the text, and need not be labels
        self.by_round: list[pa.Table] = []  # the `round`, `sense` and `confidence` of the chosen words' rows
        self._wanted = np.full(len(inventory.lemma), groups is None)
        self._wanted[groups or []] = True
        self.rows = np.zeros(len(inventory.sense), np.int64)  # (senses,): counts in the labels
        self.seen = np.zeros(len(inventory.sense), np.int64)  # (senses,): counts in the scanned text
        self._lines: dict[int, list[Line]] = defaultdict(list)
        self._doubtful: dict[int, list[Line]] = defaultdict(list)
        self._unlisted: dict[int, list[Line]] = defaultdict(list)  # by group
        self._sample: dict[int, list[Sides]] = defaultdict(list)
        self._scan(groups)
        common = np.argsort(-np.bincount(inventory.sense_group, self.seen), kind="stable")[:_FULL_WORDS]
        is_full = np.isin(inventory.sense_group, common) | (self._wanted.sum() <= _FULL_WORDS)
        self._most = np.where(is_full, _FULL_LINES, 1)  # (senses,): how many sure, and unsure, lines to quote
        for path in label_files(run):
            self._read(read_parquet(path))

    def _quoted(self, scanned: ScannedShard, rows: Ints) -> list[Line]:
        places = OccurrencePositions(scanned.places.text, scanned.places.occurrences[rows])
        decided = scanned.decisions[rows]
        best = Decisions.of(decided.sense, decided.confidence, decided.origin)  # an item always names a sense
        table = as_items(label_table(places, best, self._tagger.inventory, self._tagger.origins, 0))
        if self._with_ids:
            self.scanned.append(table)
        return self._as_lines(table)

    def _as_lines(self, table: pa.Table) -> list[Line]:
        columns = (table[name].to_pylist() for name in ("text", "start", "end", "confidence", "id"))
        return [
            Line(*sides(text, start, end), round(confidence, 2), row_id if self._with_ids else "")
            for text, start, end, confidence, row_id in zip(*columns, strict=True)
        ]

    def _note_unlisted(self, scanned: ScannedShard) -> None:
        decisions = scanned.decisions
        rows = np.flatnonzero((decisions.abstention == Abstention.NO_FIT) & ~decisions.by_person)
        if len(rows) and self._tagger.inventory.custom:
            group = scanned.places.occurrences.group
            rows = np.sort(rows[_lowest_per_sense(group[rows], scanned.places.ids()[rows], UNLISTED_LINES)])
            for word, line in zip(group[rows].tolist(), self._quoted(scanned, rows), strict=True):
                self._unlisted[word].append(line)

    def _scan(self, groups: list[int] | None) -> None:
        """Tag the run's text for sense frequencies and doubtful examples, since its labels are only confident ones."""
        for scanned in scan_shards(self._run, self._tagger, groups):
            self._note_unlisted(scanned)
            rows = np.flatnonzero(scanned.decisions.abstention == Abstention.NONE)
            sense = scanned.decisions.sense[rows]
            confidence = scanned.decisions.confidence[rows]
            self.seen += np.bincount(sense, minlength=len(self.seen))
            self._confidence += np.bincount(scanned.places.occurrences.group[rows], confidence, len(self._confidence))
            chosen = rows[_lowest_per_sense(sense, confidence, np.minimum(self.seen // 20 + 1, _FULL_LINES))]
            unsure = self._rivals.add(scanned, rows)
            quoted = np.union1d(chosen, np.array([row for _, row in unsure], np.int64))
            lines = dict(zip(quoted.tolist(), self._quoted(scanned, quoted), strict=True))
            for decided, row in zip(scanned.decisions.sense[chosen].tolist(), chosen.tolist(), strict=True):
                self._doubtful[decided].append(lines[row])
            for pair, row in unsure:
                self._rivals.lines[pair].append(lines[row])

    def _read(self, table: pa.Table) -> None:
        inventory = self._tagger.inventory
        sense = _sense_numbers(table, inventory)
        kept = (sense >= 0) & self._wanted[inventory.sense_group[sense]]
        table = table.filter(kept)
        sense = sense[kept]
        self.rows += np.bincount(sense, minlength=len(self.rows))
        confidence = table["confidence"].to_numpy()
        ids = from_hex(table["id"].combine_chunks())

        def spans(rows: Ints) -> Iterator[tuple[int, tuple[str, int, int]]]:
            columns = (table[name].take(rows).to_pylist() for name in ("text", "start", "end"))
            return zip(sense[rows].tolist(), zip(*columns, strict=True), strict=True)

        extremes = np.union1d(
            _lowest_per_sense(sense, -confidence, self._most), _lowest_per_sense(sense, confidence, self._most)
        )
        for number, line in zip(sense[extremes].tolist(), self._as_lines(table.take(extremes)), strict=True):
            self._lines[number].append(line)
        if not self._wanted.all():
            self.by_round.append(table.select(["round", "sense", "confidence"]))
        for number, span in spans(_lowest_per_sense(sense, ids, self._most**2 * _KEYWORD_ROWS)):
            if len(self._sample[number]) < self._most[number] ** 2 * _KEYWORD_ROWS:
                self._sample[number].append(sides(*span, _KEYWORD_SIDE))

    def _keywords(self) -> dict[int, list[str]]:
        tagger = self._tagger
        keywords = dict[int, list[str]]()
        senses = np.array(sorted(self._sample), np.int64)
        edges = run_offsets(tagger.inventory.sense_group[senses])
        batches = np.split(senses, edges[1000:-1:1000]) if len(senses) else []  # which bounds the memory
        for batch in batches:
            sampled = [context for sense in batch.tolist() for context in self._sample[sense]]
            number = np.repeat(np.arange(len(batch)), [len(self._sample[sense]) for sense in batch.tolist()])
            words = keywords_of_senses(
                sampled,
                number,
                tagger.inventory.sense_group[batch],
                tagger.lexicon,
                tagger.statistics.vectors,
                _KEYWORDS,
            )
            keywords |= dict(zip(batch.tolist(), words, strict=True))
        return keywords

    def _forms(self, wordnet: KnowledgeBase, groups: list[int]) -> dict[int, list[str]]:
        inventory = self._tagger.inventory
        forms = defaultdict(list)
        for listed in inventory.inflected, inventory.exact:
            for form, of_form in zip(listed.written.to_pylist(), listed.group.tolist(), strict=True):
                for group in set(of_form):
                    forms[group].append(form.lower())
        if not inventory.custom:
            for group in groups:
                forms[group] += wordnet.forms(str(inventory.lemma[group]), int(inventory.pos[group]))
        return forms

    def details(self) -> dict[str, WordDetail]:
        """Return the report's sections by word, most labelled first. A long list omits words that never occur."""
        inventory = self._tagger.inventory
        keywords = self._keywords()
        names = inventory.sense.to_pylist()
        wordnet = self._run.model().load(WORDNET)
        rows = np.bincount(inventory.sense_group, self.rows)
        seen = np.bincount(inventory.sense_group, self.seen)
        listed = self._wanted & ((rows + seen > 0) | (self._wanted.sum() <= _FULL_WORDS))

        def detail(sense: int) -> SenseDetail:
            most = self._most[sense]
            lines = self._lines.get(sense, [])
            high = sorted(lines, key=lambda line: -line.confidence)[:most]
            # A row may also have been scanned, with another confidence: the row's own stands.
            by_text = {line[:3]: line for line in (*self._doubtful.get(sense, []), *lines)}
            low = sorted({*by_text.values()} - {*high}, key=lambda line: (line.confidence, line))[:most]
            words = keywords.get(sense, []) if self.rows[sense] > 2 else []
            return SenseDetail(
                names[sense],
                sense_definition(inventory, wordnet, sense),
                int(self.rows[sense]),
                int(self.seen[sense]),
                words,
                high,
                low,
            )

        groups = [group for group in np.argsort(-rows, kind="stable").tolist() if listed[group]]
        confused = self._rivals.of_groups(names, self._most)
        forms = self._forms(wordnet, groups)
        has_right_answers = self._run.model().has_named_senses  # induced clusters have none
        details = {}
        for group in groups:
            lemma = str(inventory.lemma[group])
            has_estimate = has_right_answers and seen[group] > 0
            details[inventory.name(group)] = WordDetail(
                lemma=lemma,
                senses=list(map(detail, range(*inventory.sense_offsets[group : group + 2]))),
                estimate=round(float(self._confidence[group] / seen[group]), 3) if has_estimate else None,
                confused=confused.get(group, []),
                forms=sorted({form.replace(" ", "_") for form in forms[group]} - {lemma}),
                unlisted=self._unlisted[group][:UNLISTED_LINES],
            )
        return details

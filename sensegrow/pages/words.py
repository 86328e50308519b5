"""What the report says of each word: its senses, their shares, keywords and lines."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.analysis.keywords import keywords_of_senses
from sensegrow.bootstrap.core.arrays import Array, rank_in_run, run_offsets
from sensegrow.bootstrap.core.hashing import from_hex
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.inventory.inventory import Inventory
from sensegrow.bootstrap.inventory.senses import sense_definition
from sensegrow.bootstrap.knowledge.database import KnowledgeBase
from sensegrow.bootstrap.review.lines import ITEMS, as_items
from sensegrow.bootstrap.review.scanning import Scanned, scan
from sensegrow.bootstrap.run.folder import label_files
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.tagging.decisions import Abstention, Decisions
from sensegrow.bootstrap.tagging.labels import Places, label_table
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.text.shards import read_parquet
from sensegrow.pages.confusions import Wavering
from sensegrow.pages.lines import UNLISTED_LINES, Line, SenseDetail, WordDetail, sides

_KEYWORD_SIDE = 70  # characters
_KEYWORDS = 6
_KEYWORD_ROWS = 24
# The commonest words get this many lines of each kind for a sense; the rest, one.
_FULL_WORDS = 300
_FULL_LINES = 4


def _sense_numbers(table: pa.Table, inventory: Inventory) -> Array:
    """The sense of each row in the inventory; -1 for a row of a round that the model does not know."""
    known = pc.binary_join_element_wise(inventory.lemma.take(inventory.sense_group), inventory.sense, " ")
    written = pc.binary_join_element_wise(table["lemma"], table["sense"], " ").combine_chunks()
    sense = pc.index_in(written, known).fill_null(-1).to_numpy(zero_copy_only=False, writable=True)
    if len(pc.unique(known)) < len(known):  # a name serves two parts of speech
        for row, (lemma, pos, name) in enumerate(
            zip(*(table[each].to_pylist() for each in ("lemma", "pos", "sense")), strict=True)
        ):
            own = (inventory.senses(group) for group in inventory.groups(lemma, POS.index(pos)))
            sense[row] = next(
                (at for each in own for at in range(each.start, each.stop) if str(inventory.sense[at]) == name), -1
            )
    return sense


def _first(sense: Array, key: Array, most: Array | int) -> Array:
    """The rows with the lowest keys of each sense."""
    order = np.lexsort((key, sense))
    return order[rank_in_run(sense[order]) < (most if isinstance(most, int) else most[sense[order]])]


class Words:
    def __init__(self, run: RunState, tagger: Tagger, groups: list[int] | None, with_ids: bool) -> None:
        self._run = run
        self._tagger = tagger
        self._with_ids = with_ids
        inventory = tagger.inventory
        self._confidence = np.zeros(len(inventory.lemma))
        self._wavering = Wavering(tagger)
        self.scanned = [ITEMS.empty_table()]  # the lines that are quoted from the text, and need not be labels
        self.by_round: list[pa.Table] = []  # the `round`, `sense` and `confidence` of the chosen words' rows
        self._wanted = np.full(len(inventory.lemma), groups is None)
        self._wanted[groups or []] = True
        self.rows, self.seen = (np.zeros(len(inventory.sense), np.int64) for _ in range(2))
        self._lines: dict[int, list[Line]] = defaultdict(list)
        self._doubtful: dict[int, list[Line]] = defaultdict(list)
        self._unlisted: dict[int, list[Line]] = defaultdict(list)  # by group
        self._sample: dict[int, list[tuple[str, str, str]]] = defaultdict(list)
        self._scan(groups)
        common = np.argsort(-np.bincount(inventory.sense_group, self.seen), kind="stable")[:_FULL_WORDS]
        self._most = np.where(
            np.isin(inventory.sense_group, common) | (self._wanted.sum() <= _FULL_WORDS), _FULL_LINES, 1
        )
        for path in label_files(run):
            self._read(read_parquet(path))

    def _quoted(self, scanned: Scanned, rows: Array) -> list[Line]:
        places = Places(scanned.places.text, scanned.places.occurrences[rows])
        decided = scanned.decisions[rows]
        best = Decisions.of(decided.sense, decided.confidence, decided.origin)  # an item always names a sense
        table = as_items(label_table(places, best, self._tagger.inventory, self._tagger.origins, 0))
        self.scanned += [table] * self._with_ids
        return self._as_lines(table)

    def _as_lines(self, table: pa.Table) -> list[Line]:
        columns = (table[name].to_pylist() for name in ("text", "start", "end", "confidence", "id"))
        return [
            (*sides(*span), round(sure, 2), own * self._with_ids) for *span, sure, own in zip(*columns, strict=True)
        ]

    def _note_unlisted(self, scanned: Scanned) -> None:
        decisions = scanned.decisions
        rows = np.flatnonzero((decisions.abstention == Abstention.NO_FIT) & ~decisions.by_person)
        if len(rows) and self._tagger.inventory.custom:
            group = scanned.places.occurrences.group
            rows = np.sort(rows[_first(group[rows], scanned.places.ids()[rows], UNLISTED_LINES)])
            for own, line in zip(group[rows].tolist(), self._quoted(scanned, rows), strict=True):
                self._unlisted[own].append(line)

    def _scan(self, groups: list[int] | None) -> None:
        """Take the doubtful lines and the shares from the text, since the labels are only the confident rows."""
        for each in scan(self._run, self._tagger, groups):
            self._note_unlisted(each)
            rows = np.flatnonzero(each.decisions.abstention == Abstention.NONE)
            sense = each.decisions.sense[rows]
            confidence = each.decisions.confidence[rows]
            self.seen += np.bincount(sense, minlength=len(self.seen))
            self._confidence += np.bincount(each.places.occurrences.group[rows], confidence, len(self._confidence))
            chosen = rows[_first(sense, confidence, np.minimum(self.seen // 20 + 1, _FULL_LINES))]
            wavering = self._wavering.add(each, rows)
            quoted = np.union1d(chosen, np.array([row for _, row in wavering], np.int64))
            lines = dict(zip(quoted.tolist(), self._quoted(each, quoted), strict=True))
            for own, row in zip(each.decisions.sense[chosen].tolist(), chosen.tolist(), strict=True):
                self._doubtful[own].append(lines[row])
            for pair, row in wavering:
                self._wavering.lines[pair].append(lines[row])

    def _read(self, table: pa.Table) -> None:
        inventory = self._tagger.inventory
        sense = _sense_numbers(table, inventory)
        kept = (sense >= 0) & self._wanted[inventory.sense_group[sense]]
        table = table.filter(kept)
        sense = sense[kept]
        self.rows += np.bincount(sense, minlength=len(self.rows))
        confidence = table["confidence"].to_numpy()
        ids = from_hex(table["id"].combine_chunks())

        def spans(rows: Array) -> Iterator[tuple[int, tuple[str, int, int]]]:
            columns = (table[name].take(rows).to_pylist() for name in ("text", "start", "end"))
            return zip(sense[rows].tolist(), zip(*columns, strict=True), strict=True)

        extremes = np.union1d(_first(sense, -confidence, self._most), _first(sense, confidence, self._most))
        for own, line in zip(sense[extremes].tolist(), self._as_lines(table.take(extremes)), strict=True):
            self._lines[own].append(line)
        if not self._wanted.all():
            self.by_round.append(table.select(["round", "sense", "confidence"]))
        for own, span in spans(_first(sense, ids, self._most**2 * _KEYWORD_ROWS)):
            if len(self._sample[own]) < self._most[own] ** 2 * _KEYWORD_ROWS:
                self._sample[own].append(sides(*span, _KEYWORD_SIDE))

    def _keywords(self) -> dict[int, list[str]]:
        tagger = self._tagger
        keywords = dict[int, list[str]]()
        senses = np.array(sorted(self._sample), np.int64)
        edges = run_offsets(tagger.inventory.sense_group[senses])
        some_words = np.split(senses, edges[1000:-1:1000]) if len(senses) else []  # which bounds the memory
        for own in some_words:
            sampled = [each for sense in own.tolist() for each in self._sample[sense]]
            number = np.repeat(np.arange(len(own)), [len(self._sample[sense]) for sense in own.tolist()])
            words = keywords_of_senses(
                sampled, number, tagger.inventory.sense_group[own], tagger.lexicon, tagger.statistics.vectors, _KEYWORDS
            )
            keywords |= dict(zip(own.tolist(), words, strict=True))
        return keywords

    def _forms(self, wordnet: KnowledgeBase, groups: list[int]) -> dict[int, list[str]]:
        inventory = self._tagger.inventory
        forms = defaultdict(list)
        for own in inventory.inflected, inventory.exact:
            for form, of_form in zip(own.written.to_pylist(), own.group.tolist(), strict=True):
                for group in set(of_form):
                    forms[group].append(form.lower())
        for group in () if inventory.custom else groups:
            forms[group] += wordnet.forms(str(inventory.lemma[group]), int(inventory.pos[group]))
        return forms

    def details(self) -> dict[str, WordDetail]:
        """The senses of each word that occurs, or was chosen; the words with most rows first."""
        inventory = self._tagger.inventory
        keywords = self._keywords()
        names = inventory.sense.to_pylist()
        wordnet = self._run.model().load(WORDNET)
        rows, seen = (np.bincount(inventory.sense_group, each) for each in (self.rows, self.seen))
        listed = self._wanted & ((rows + seen > 0) | (self._wanted.sum() <= _FULL_WORDS))

        def detail(sense: int) -> SenseDetail:
            most = self._most[sense]
            lines = self._lines.get(sense, [])
            high = sorted(lines, key=lambda line: -line[3])[:most]
            # A row may also have been scanned, with another confidence: the row's own stands.
            by_text = {line[:3]: line for line in (*self._doubtful.get(sense, []), *lines)}
            low = sorted({*by_text.values()} - {*high}, key=lambda line: (line[3], line))[:most]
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
        confused = self._wavering.of_groups(names, self._most)
        forms = self._forms(wordnet, groups)
        return {
            inventory.name(group): WordDetail(
                lemma := str(inventory.lemma[group]),
                list(map(detail, range(*inventory.sense_offsets[group : group + 2]))),
                round(float(self._confidence[group] / seen[group]), 3) if seen[group] else None,
                confused.get(group, []),
                sorted({form.replace(" ", "_") for form in forms[group]} - {lemma}),
                self._unlisted[group][:UNLISTED_LINES],
            )
            for group in groups
        }

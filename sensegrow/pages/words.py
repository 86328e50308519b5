"""Build the report's section on each word: its senses' shares, keywords, examples and commonest confusions."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.threads import run_in_parallel
from sensegrow.bootstrap.evaluation.answers import Answer
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.inventory.instances import Gold
from sensegrow.bootstrap.inventory.senses import definitions_of
from sensegrow.bootstrap.knowledge.database import KnowledgeBase
from sensegrow.bootstrap.run.folder import label_files
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.pages.concordance import SIDE, Line, as_lines, quotes
from sensegrow.pages.details import FULL_LINES, PAIR_LINES, PAIRS, UNLISTED_LINES, Confused, SenseDetail, WordDetail
from sensegrow.pages.sampling import FULL_WORDS, of_commonest_words
from sensegrow.pages.word_labels import WordLabels
from sensegrow.pages.word_scan import WordScan

_MIN_KEYWORD_ROWS = 3


def gold_lines(gold: Gold, answers: Sequence[Answer]) -> dict[str, Line]:
    """Return each answer's concordance line, by its id. `gold` has one instance for each answer, in the same order."""
    rows = []
    for instance, answer in zip(gold.instances, answers, strict=True):
        first = max(instance.start - 2 * SIDE, 0)  # a document may be long, and have many instances
        text = gold.documents[instance.document][first : instance.end + 2 * SIDE]
        span = {"text": text, "start": instance.start - first, "end": instance.end - first}
        rows.append(span | {"confidence": answer.confidence or 0.0, "id": answer.id})
    lines = as_lines(quotes(pa.Table.from_pylist(rows)), with_ids=False) if rows else []
    return {answer.id: line for answer, line in zip(answers, lines, strict=True)}


def gold_confusions(answers: Sequence[Answer], quoted: dict[str, Line]) -> dict[str, list[Confused]]:
    """Return each word's commonest mistakes on gold. `quoted` has the line of each answer, by id."""
    wrong: dict[tuple[str, str, str], list[Line]] = defaultdict(list)
    for answer in answers:
        if answer.senses and answer.senses[0] not in answer.gold:
            wrong[answer.word, answer.senses[0], answer.gold[0]].append(quoted[answer.id])
    by_word = defaultdict(list)
    for (word, sense, gold), lines in sorted(wrong.items(), key=lambda item: -len(item[1])):
        by_word[word].append(Confused(sense, gold, len(lines), True, lines[:PAIR_LINES]))
    return {word: pairs[:PAIRS] for word, pairs in by_word.items()}


def _high_and_low(labelled: list[Line], scanned: list[Line], most: int) -> tuple[list[Line], list[Line]]:
    """Choose a sense's surest lines among its labels, and its least sure among those and its scanned occurrences."""
    high = sorted(labelled, key=lambda line: -line.confidence)[:most]
    # A row may also have been scanned, with another confidence: the row's own stands.
    by_text = {line[:3]: line for line in (*scanned, *labelled)}
    low = sorted({*by_text.values()} - {*high}, key=lambda line: (line.confidence, line))[:most]
    return high, low


class WordSurvey:
    """Collects the report's counts and examples for each word, from a run's text and labels, when constructed.

    `groups` has the inventory indices of the words to cover, or is None for all.
    """

    def __init__(self, run: RunState, tagger: Tagger, groups: list[int] | None, with_ids: bool) -> None:
        self._run = run
        self._inventory = tagger.inventory
        self._with_ids = with_ids
        self._wanted = np.full(len(tagger.inventory.lemma), groups is None)
        self._wanted[groups or []] = True
        self._scan, self._labels = run_in_parallel(
            lambda: WordScan(run, tagger, groups, with_ids),
            lambda: WordLabels.read(label_files(run), tagger, self._wanted),
        )
        is_common = of_commonest_words(tagger.inventory, self._scan.seen, self._wanted)
        self._most_lines = np.where(is_common, FULL_LINES, 1)  # (senses,) how many sure, and unsure, lines to quote
        self.scanned = pa.concat_tables(self._scan.items)  # the lines from the text, which need not be labels
        self.by_round = self._labels.by_round

    def _forms(self, wordnet: KnowledgeBase, lemmas: dict[int, str]) -> dict[int, list[str]]:
        inventory = self._inventory
        forms = defaultdict(list)
        for listed in inventory.inflected, inventory.exact:
            for form, of_form in zip(listed.written.to_pylist(), listed.group.tolist(), strict=True):
                for group in set(of_form):
                    forms[group].append(form.lower())
        if not inventory.custom:
            for group, lemma in lemmas.items():
                forms[group] += wordnet.forms(lemma, int(inventory.pos[group]))
        return forms

    def _sense_details(self, wordnet: KnowledgeBase) -> list[SenseDetail]:
        """Return the section of every sense of the inventory."""
        names = self._inventory.sense.to_pylist()
        definitions = definitions_of(self._inventory, wordnet, np.arange(len(names)))
        details = list(map(SenseDetail, names, definitions, self._labels.rows.tolist(), self._scan.seen.tolist()))
        labelled = self._labels.lines(self._most_lines, self._with_ids)
        doubtful = self._scan.doubtful()
        most_lines = self._most_lines.tolist()
        for sense in labelled.keys() | doubtful.keys():
            detail = details[sense]
            detail.high, detail.low = _high_and_low(labelled[sense], doubtful[sense], most_lines[sense])
            if detail.rows >= _MIN_KEYWORD_ROWS:
                detail.keywords = self._labels.keywords[sense]
        return details

    def details(self) -> dict[str, WordDetail]:
        """Return the report's sections by word, most labelled first. A long list omits words that never occur."""
        inventory = self._inventory
        wordnet = self._run.model().load(WORDNET)
        rows = np.bincount(inventory.sense_group, self._labels.rows)
        seen = np.bincount(inventory.sense_group, self._scan.seen)
        listed = self._wanted & ((rows + seen > 0) | (self._wanted.sum() <= FULL_WORDS))
        groups = np.argsort(-rows, kind="stable")
        groups = groups[listed[groups]]
        lemmas = dict(zip(groups.tolist(), inventory.lemma.take(groups).to_pylist(), strict=True))
        senses = self._sense_details(wordnet)
        confused = self._scan.confused([sense.name for sense in senses], self._most_lines)
        unlisted = self._scan.unlisted()
        forms = self._forms(wordnet, lemmas)
        has_right_answers = self._run.model().has_named_senses  # induced clusters have none
        details = {}
        for group, lemma in lemmas.items():
            has_estimate = has_right_answers and seen[group] > 0
            details[inventory.name(group)] = WordDetail(
                lemma=lemma,
                senses=senses[inventory.senses(group)],
                estimate=round(float(self._scan.confidence[group] / seen[group]), 3) if has_estimate else None,
                confused=confused.get(group, []),
                forms=sorted({form.replace(" ", "_") for form in forms[group]} - {lemma}),
                unlisted=unlisted[group][:UNLISTED_LINES],
            )
        return details

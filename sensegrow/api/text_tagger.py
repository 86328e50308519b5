"""Tag strings in this process, for `Run` and for `tag --text`.

A long string is read as several windows. `window_text`, of shape (windows,), has the index of each window's string.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sensegrow.api.labels import Label, TaggedText
from sensegrow.bootstrap.analysis.gloss_vectors import sense_vectors
from sensegrow.bootstrap.core.arrays import Floats, Ints, offsets_of
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.parts_of_speech import NOUN, POS
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.corpus.documents import Document, encodable, windows
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.evidence.scoring import Reading
from sensegrow.bootstrap.inventory.inventory import ANY_POS, Inventory, from_wordnet
from sensegrow.bootstrap.inventory.occurrences import Occurrences, find_occurrences
from sensegrow.bootstrap.inventory.senses import sense_definition
from sensegrow.bootstrap.knowledge.database import KnowledgeBase, as_lemma
from sensegrow.bootstrap.learners import calibration
from sensegrow.bootstrap.tagging.decisions import ABSTENTIONS, Advice, Decisions, abstain_on_names
from sensegrow.bootstrap.tagging.explanation import Reason, explain
from sensegrow.bootstrap.tagging.labels import OccurrencePositions
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.targets import entries_of_form
from sensegrow.bootstrap.text.prepared import prepare, prepare_texts, select_documents
from sensegrow.bootstrap.text.tokens import Spans
from sensegrow.rules import load_tagger

Span = tuple[int, int]  # (start, end)


@dataclass(frozen=True)
class Sense:
    """One sense of a word, as `Run.senses` lists it."""

    lemma: str
    pos: str | None  # None if the inventory gives none
    sense: str
    definition: str
    synset: str | None  # the name of its WordNet synset; of the first, if the sense merges several


@dataclass(frozen=True)
class Explained:
    """A label with the evidence for it. `lead` is its log odds against the `rival` sense: the sum of the `reasons`."""

    label: Label
    rival: str | None
    lead: float
    reasons: list[Reason]
    abstention: str | None  # why it has no sense


@dataclass(frozen=True)
class DecidedOccurrences:
    """The occurrences of one inventory's words in some text, with the sense decided for each."""

    places: OccurrencePositions
    decisions: Decisions
    inventory: Inventory
    odds: Floats  # of each sense of each occurrence, against its best
    advice: Advice | None = None  # None for words that have one sense


class _SpanWord(NamedTuple):
    inventory: int  # its index in `TextTagger.inventories`
    group: int
    pos: int


def senses_of(inventory: Inventory, wordnet: KnowledgeBase, group: int) -> list[Sense]:
    """List the senses of one word (a group) of an inventory, with their definitions and synsets."""

    def synset(sense: int) -> str | None:
        first, stop = inventory.member_offsets[sense : sense + 2]
        is_listed = first < stop and not inventory.is_other[sense]
        return str(wordnet.name[wordnet.synset[inventory.member[first]]]) if is_listed else None

    lemma = str(inventory.lemma[group])
    pos = None if inventory.pos[group] == ANY_POS else POS[inventory.pos[group]]
    return [
        Sense(lemma, pos, str(inventory.sense[sense]), sense_definition(inventory, wordnet, sense), synset(sense))
        for sense in range(*inventory.sense_offsets[group : group + 2])
    ]


def _windows_of(texts: Sequence[str]) -> tuple[list[Document], Ints]:
    """Cut texts into windows. Return those, and the index of each one's text."""
    parts = [(index, window) for index, text in enumerate(texts) for window in windows(Document(encodable(text)))]
    return [window for _, window in parts], np.array([index for index, _ in parts], np.int64)


def _token_spans(reading: Reading, window_text: Ints, spans: Sequence[Sequence[Span]]) -> Spans:
    """Convert each text's character spans to one flat list of token spans, whose values are the texts' indices."""
    text = reading.analysis.text
    flat = [(index, *span) for index, text_spans in enumerate(spans) for span in text_spans]
    text_index, start, end = np.array(flat, np.int64).reshape(-1, 3).T
    window = np.searchsorted(window_text << 40 | text.documents.offset, text_index << 40 | start, side="right") - 1
    offset = text.documents.offset[window]
    first, stop = text.token_spans(window, start - offset, end - offset)
    return Spans(first, np.minimum(stop, text.document_offsets[window + 1]), text_index)


class TextTagger:
    """A loaded model that gives senses to the words of strings. Any number of threads may share one."""

    def __init__(self, model: Model, reporter: Reporter) -> None:
        self.model = model
        self.tagger = load_tagger(model, cores() if model.has(ENCODER_FILES) else 1, reporter=reporter)
        self.wordnet = model.load(WORDNET)
        self._warn = reporter.warn
        self._sense_counts = np.diff(self.wordnet.sense_offsets)  # (entries,)
        inventory = self.tagger.inventory
        self._is_all_words = not inventory.custom and len(inventory.entry) == np.count_nonzero(self._sense_counts > 1)
        self._senses_cache: dict[tuple[bool, int], list[Sense]] = {}

    @cached_property
    def _unambiguous(self) -> Inventory | None:
        return from_wordnet(self.wordnet, np.flatnonzero(self._sense_counts == 1)) if self._is_all_words else None

    @property
    def inventories(self) -> list[Inventory]:
        """The model's inventory and, if that has every ambiguous word, a second one of the words with one sense."""
        return [self.tagger.inventory, *filter(None, [self._unambiguous])]

    def read(self, texts: Sequence[str]) -> tuple[Reading, Ints]:
        """Cut texts into windows and analyse them. Return the analysis, and the index of each window's text."""
        parts, window_text = _windows_of(texts)
        return self.tagger.read(prepare(parts, self.tagger.language)), window_text

    def decide_all(self, reading: Reading) -> list[DecidedOccurrences]:
        """Find and disambiguate every word of an analysed text that the model labels, one inventory at a time."""
        occurrences = self.tagger.find(reading)
        decided = [self._decide(reading, occurrences)]
        if self._unambiguous is not None:
            unambiguous = find_occurrences(reading.analysis, self._unambiguous)
            unambiguous = unambiguous[~np.isin(unambiguous.start, occurrences.start)]  # a seed may stand there
            if len(unambiguous):
                decided.append(self._decide_unambiguous(reading, unambiguous))
        return decided

    def tag(self, texts: Sequence[str], min_confidence: float) -> list[TaggedText]:
        """Return the labels of each text, in order of position. A label below `min_confidence` has no sense."""
        parts, window_text = _windows_of(texts)
        offsets = np.array([part.offset for part in parts], np.int64)
        prepared = prepare_texts([part.text for part in parts], self.tagger.language, offsets)  # a `Label` has no id
        tagged = [TaggedText((), text) for text in texts]
        chosen = self.tagger.documents_to_read(prepared)
        if not len(chosen):
            return tagged
        reading = self.tagger.read_for_targets(select_documents(prepared, chosen))
        window_text = window_text[chosen]
        for decided in self.decide_all(reading):
            labels = self._labels(decided, texts, window_text, min_confidence)
            for index, label in zip(window_text[decided.places.document].tolist(), labels, strict=True):
                tagged[index].append(label)
        for text_labels in tagged:
            text_labels.sort(key=lambda label: label.start)
        return tagged

    def tag_spans(
        self, texts: Sequence[str], spans: Sequence[Sequence[Span]], min_confidence: float
    ) -> list[TaggedText]:
        """Return one label for each given character span of each text, whether or not the tagger would find it.

        A span that is no word of the model gets no sense, no part of speech and no origin.
        """
        reading, window_text = self.read(texts)
        labels = [
            Label(text[start:end], start, end, as_lemma(text[start:end]), "", None, 0.0, "")
            for text, text_spans in zip(texts, spans, strict=True)
            for start, end in text_spans
        ]
        token_spans = _token_spans(reading, window_text, spans)
        for decided, rows in self._decide_spans(reading, token_spans, [label.word for label in labels]):
            decided_labels = self._labels(decided, texts, window_text, min_confidence)
            for index in np.flatnonzero(rows >= 0).tolist():
                blank = labels[index]
                labels[index] = replace(decided_labels[rows[index]], word=blank.word, start=blank.start, end=blank.end)
        tagged = [TaggedText((), text) for text in texts]
        for index, label in zip(token_spans.value.tolist(), labels, strict=True):
            tagged[index].append(label)
        return tagged

    def explain(self, text: str) -> list[Explained]:
        """Label the target words of a text, and list the evidence for each label."""
        reading, window_text = self.read([text])
        occurrences = self.tagger.find(reading)
        decided = self._decide(reading, occurrences)
        assert decided.advice is not None
        labels = self._labels(decided, [text], window_text, 0)
        explanations = explain(self.tagger, reading, occurrences, decided.advice)
        return [
            Explained(label, why.rival, why.lead, why.reasons, ABSTENTIONS[reason])
            for label, why, reason in zip(labels, explanations, decided.decisions.abstention.tolist(), strict=True)
        ]

    def _decide(self, reading: Reading, occurrences: Occurrences) -> DecidedOccurrences:
        tagger = self.tagger
        advice = tagger.advise(reading, occurrences)
        for failure in advice.failures(tagger.rules):
            self._warn(failure)
        places = OccurrencePositions(reading.analysis.text, occurrences)
        scores = tagger.weigh(reading, occurrences, advice)
        decisions = tagger.decide_by(scores, reading, occurrences, advice)
        return DecidedOccurrences(places, decisions, tagger.inventory, tagger.odds(scores, advice), advice)

    def _decide_unambiguous(self, reading: Reading, occurrences: Occurrences) -> DecidedOccurrences:
        """Give words their only sense, with a confidence that allows for the word itself being misread."""
        lexicon = self.tagger.lexicon
        inventory = self._unambiguous
        assert inventory is not None
        decisions = Decisions.of(occurrences.group, np.ones(len(occurrences)), np.zeros(len(occurrences), np.int16))

        def vectors_of(rows: Ints) -> Floats:
            senses = inventory.member[occurrences.group[rows]]
            return sense_vectors(self.wordnet, lexicon, self.tagger.statistics.vectors, senses, linked=False)

        entry_kinds = lexicon.entries.kind[inventory.entry[occurrences.group]]
        abstain_on_names(decisions, reading, occurrences, inventory.sizes, entry_kinds, vectors_of)
        places = OccurrencePositions(reading.analysis.text, occurrences)
        return DecidedOccurrences(places, decisions, inventory, np.ones(len(occurrences)))

    def _look_up(self, written: str, tagged_pos: int) -> _SpanWord | None:
        """Find the inventory word that a string is a form of, preferring the part of speech that it was tagged with."""
        lemma = as_lemma(written)
        entries = entries_of_form(self.tagger.lexicon, lemma)
        analyses = [(str(self.wordnet.lemma[entry]), int(self.wordnet.pos[entry])) for entry in entries]
        candidates = [
            _SpanWord(index, group, NOUN if inventory.pos[group] == ANY_POS else int(inventory.pos[group]))
            for lemma_and_pos in (*analyses, (lemma, None))
            for index, inventory in enumerate(self.inventories)
            for group in inventory.groups(*lemma_and_pos)
        ]
        return min(candidates, key=lambda word: word.pos != tagged_pos, default=None)

    def _span_words(
        self, reading: Reading, targets: Occurrences, spans: Sequence[Span], written: Sequence[str]
    ) -> dict[Span, _SpanWord | None]:
        """Map each token span to its inventory word, or None: the one detected exactly there, or else by spelling."""
        detected = {}
        for index, inventory in reversed(list(enumerate(self.inventories))):  # the first inventory wins
            occurrences = find_occurrences(reading.analysis, inventory) if index else targets
            columns = (occurrences.start, occurrences.stop, occurrences.group, occurrences.pos)
            for start, stop, group, pos in zip(*(column.tolist() for column in columns), strict=True):
                detected[start, stop] = _SpanWord(index, group, pos)
        words = {}
        for (start, stop), spelling in zip(spans, written, strict=True):
            word = detected.get((start, stop))
            if word is None and start < stop:
                word = self._look_up(spelling, reading.analysis.words.pos[stop - 1])
            words[start, stop] = word
        return words

    def _decide_spans(
        self, reading: Reading, token_spans: Spans, written: Sequence[str]
    ) -> list[tuple[DecidedOccurrences, Ints]]:
        """Disambiguate token spans. For each inventory, return its decisions and each span's row in them, or -1.

        The text's other target words are decided too, since they take part in the one-sense-per-discourse vote.
        """
        targets = self.tagger.find(reading)
        spans = list(zip(token_spans.start.tolist(), token_spans.stop.tolist(), strict=True))
        words = self._span_words(reading, targets, spans, written)
        results = []
        for index in range(len(self.inventories)):
            in_inventory = {span: word for span, word in words.items() if word and word.inventory == index}
            if not in_inventory:
                continue
            marked = Occurrences(*np.array([(*span, word.group, word.pos) for span, word in in_inventory.items()]).T)
            if index == 0:
                is_marked = Spans(marked.start, marked.stop, marked.group).cover(len(reading.analysis.text.tokens))
                marked += targets[~is_marked[targets.start]]
            order = np.argsort(marked.start, kind="stable")
            decide = self._decide if index == 0 else self._decide_unambiguous
            row_of_span = dict(zip(in_inventory, np.argsort(order).tolist(), strict=False))
            results.append((decide(reading, marked[order]), np.array([row_of_span.get(span, -1) for span in spans])))
        return results

    def _senses(self, decided: DecidedOccurrences, group: int) -> list[Sense]:
        key = (decided.advice is None, group)
        if key not in self._senses_cache:
            self._senses_cache[key] = senses_of(decided.inventory, self.wordnet, group)
        return self._senses_cache[key]

    def _labels(
        self,
        decided: DecidedOccurrences,
        texts: Sequence[str],
        window_text: Ints,
        min_confidence: float,
    ) -> list[Label]:
        """Convert arrays of decisions to one `Label` per occurrence, with a probability for every sense."""
        places = decided.places
        decisions = decided.decisions
        occurrences = places.occurrences
        if not len(occurrences):
            return []
        offsets = offsets_of(decided.inventory.sizes[occurrences.group])  # of each occurrence's senses
        best = decisions.sense - decided.inventory.sense_offsets[occurrences.group]
        confidences = decisions.confidence.astype(np.float64).round(4)
        winners = offsets[:-1] + best
        probabilities = calibration.probabilities(decided.odds, offsets, winners, confidences).round(6).tolist()
        is_answered = decisions.abstention == 0
        lengths = places.ends() - places.start
        origins = self.tagger.origins
        columns = (
            window_text[places.document],
            places.doc_start,
            places.doc_start + lengths,
            occurrences.group,
            occurrences.pos,
            np.where(is_answered & (confidences >= min_confidence), best, -1),
            np.where(is_answered, confidences, 0),
            decisions.origin,
            offsets[:-1],
        )
        labels = []
        for text_index, start, end, group, pos, choice, confidence, origin, offset in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            senses = self._senses(decided, group)
            by_sense = {sense.sense: probabilities[offset + index] for index, sense in enumerate(senses)}
            word = (texts[text_index][start:end], start, end, senses[0].lemma, POS[pos])
            if choice >= 0:
                sense = senses[choice]
                label = Label(*word, sense.sense, confidence, origins[origin], sense.definition, sense.synset, by_sense)
            else:
                label = Label(*word, None, confidence, origins[origin], None, None, by_sense)
            labels.append(label)
        return labels

"""From the tagger's arrays to `Label`s."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sensegrow.api.labels import Label, TaggedText
from sensegrow.bootstrap.core.arrays import Array, offsets_of
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.evidence.reading import Reading
from sensegrow.bootstrap.inventory.inventory import ANY_POS, Inventory
from sensegrow.bootstrap.inventory.senses import sense_definition
from sensegrow.bootstrap.knowledge.database import KnowledgeBase, as_lemma
from sensegrow.bootstrap.learners.calibration import probabilities
from sensegrow.bootstrap.tagging.decisions import ABSTENTIONS
from sensegrow.bootstrap.tagging.explanation import Reason, explain
from sensegrow.tagging.spans import Span, decide_spans, token_spans
from sensegrow.tagging.tagger import Decided, TextTagger


@dataclass(frozen=True)
class Sense:
    lemma: str
    pos: str | None  # None if the inventory gives none
    sense: str
    definition: str
    synset: str | None  # the name of WordNet's; of the first, if the sense merges several


@dataclass(frozen=True)
class Explained:
    """Why a label has its sense: `lead` is over the `rival` in log odds, and is the sum of the `reasons`."""

    label: Label
    rival: str | None
    lead: float
    reasons: list[Reason]
    abstention: str | None  # why it has no sense


def senses_of(inventory: Inventory, wordnet: KnowledgeBase, group: int) -> list[Sense]:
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


class Labeller:
    def __init__(self, held: TextTagger) -> None:
        self.held = held
        self._senses: dict[tuple[bool, int], list[Sense]] = {}  # of the groups that have been met

    def _senses_of(self, decided: Decided, group: int) -> list[Sense]:
        key = (decided.advice is None, group)
        if key not in self._senses:
            self._senses[key] = senses_of(decided.inventory, self.held.wordnet, group)
        return self._senses[key]

    def _labels(
        self, reading: Reading, decided: Decided, texts: Sequence[str], owner: Array, floor: float
    ) -> list[Label]:
        """A label for each occurrence. `owner` has the text of each window."""
        places = decided.places
        decisions = decided.decisions
        tagger = self.held.tagger
        found = places.occurrences
        text = places.text
        origins = tagger.origins
        if not len(found):
            return []
        offsets = offsets_of(decided.inventory.sizes[found.group])
        best = decisions.sense - decided.inventory.sense_offsets[found.group]
        confidence = decisions.confidence.astype(np.float64).round(4)
        odds = tagger.odds(reading, found, decided.advice) if decided.advice else np.ones(len(found))
        chances = probabilities(odds, offsets, offsets[:-1] + best, confidence).round(6).tolist()
        is_answered = decisions.abstention == 0
        end = places.doc_start + text.code_points(text.tokens.end[found.stop - 1]) - places.start
        columns = (
            *(owner[places.document], places.doc_start, end, found.group, found.pos, best),
            *(is_answered & (confidence >= floor), confidence * is_answered, decisions.origin, offsets[:-1]),
        )
        labels = []
        for number, start, stop, group, pos, own, has_sense, sure, origin, first in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            senses = self._senses_of(decided, group)
            of_each = {each.sense: chances[first + at] for at, each in enumerate(senses)}
            label = (texts[number][start:stop], start, stop, senses[0].lemma, POS[pos])
            sense = senses[own]
            if has_sense:
                labels.append(
                    Label(*label, sense.sense, sure, origins[origin], sense.definition, sense.synset, of_each)
                )
            else:
                labels.append(Label(*label, None, sure, origins[origin], None, None, of_each))
        return labels

    def tag(self, texts: Sequence[str], floor: float) -> list[TaggedText]:
        (reading, owner) = self.held.read(texts)
        tagged = [TaggedText((), text) for text in texts]
        for decided in self.held.decide_all(reading):
            labels = self._labels(reading, decided, texts, owner, floor)
            for number, label in zip(owner[decided.places.document].tolist(), labels, strict=True):
                tagged[number].append(label)
        for own in tagged:
            own.sort(key=lambda each: each.start)
        return tagged

    def tag_spans(self, texts: Sequence[str], spans: Sequence[Sequence[Span]], floor: float) -> list[TaggedText]:
        """A span that is none of the run's words gets no sense, no part of speech and no origin."""
        (reading, owner) = self.held.read(texts)
        tagged = [TaggedText((), text) for text in texts]
        marked = [(text[start:end], start, end) for text, own in zip(texts, spans, strict=True) for start, end in own]
        labels = [Label(*each, as_lemma(each[0]), "", None, 0.0, "") for each in marked]
        asked = token_spans(reading, owner, spans)
        for decided, rows in decide_spans(self.held, reading, asked, [each.word for each in labels]):
            own = self._labels(reading, decided, texts, owner, floor)
            for at in np.flatnonzero(rows >= 0).tolist():
                labels[at] = replace(own[rows[at]], word=labels[at].word, start=labels[at].start, end=labels[at].end)
        for number, label in zip(asked.value.tolist(), labels, strict=True):
            tagged[number].append(label)
        return tagged

    def explain(self, text: str) -> list[Explained]:
        (reading, owner) = self.held.read([text])
        tagger = self.held.tagger
        found = tagger.find(reading)
        decided = self.held.decide(reading, found)
        assert decided.advice is not None
        labels = self._labels(reading, decided, [text], owner, 0)
        explanations = explain(tagger, reading, found, decided.advice)
        return [
            Explained(label, why.rival, why.lead, why.reasons, ABSTENTIONS[reason])
            for label, why, reason in zip(labels, explanations, decided.decisions.abstention.tolist(), strict=True)
        ]

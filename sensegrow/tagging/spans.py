"""Decide the spans that a user marked, whether or not the tagger would have found a word there."""

from collections.abc import Sequence

import numpy as np

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.parts_of_speech import NOUN
from sensegrow.bootstrap.evidence.reading import Reading
from sensegrow.bootstrap.inventory.inventory import ANY_POS, Inventory
from sensegrow.bootstrap.inventory.occurrences import Occurrences, find_occurrences
from sensegrow.bootstrap.knowledge.database import as_lemma
from sensegrow.bootstrap.tagging.targets import read_as
from sensegrow.bootstrap.text.tokens import Spans
from sensegrow.tagging.tagger import Decided, TextTagger

Span = tuple[int, int]


def checked_span(span: Sequence[int], text: str) -> Span:
    is_pair = isinstance(span, Sequence | np.ndarray) and len(span) == 2
    if not (is_pair and all(isinstance(each, int | np.integer) for each in span)):
        raise InputError(f"the span {span!r:.40} is no pair of whole numbers; give spans=[(start, end), ...]")
    start, end = map(int, span)
    if not 0 <= start < end <= len(text):
        raise InputError(
            f"the span ({start}, {end}) is not within its text of {len(text):,} characters; "
            "give offsets in characters, the start before the end"
        )
    return start, end


def token_spans(reading: Reading, owner: Array, spans: Sequence[Sequence[Span]]) -> Spans:
    """The tokens of each text's spans, one text after another. `owner` has the text of each window."""
    text = reading.analysis.text
    number, start, end = (
        np.array([(at, *span) for at, own in enumerate(spans) for span in own], np.int64).reshape(-1, 3).T
    )
    window = np.searchsorted(owner << 40 | text.documents.offset, number << 40 | start, side="right") - 1
    offset = text.documents.offset[window]
    first, stop = text.token_spans(window, start - offset, end - offset)
    return Spans(first, np.minimum(stop, text.document_offsets[window + 1]), number)


class _Words:
    """Finds the word that some tokens are, as an inventory's number, its group and a part of speech."""

    def __init__(self, held: TextTagger, reading: Reading, found: Occurrences) -> None:
        self._held = held
        self._reading = reading
        self.inventories: list[Inventory] = [held.tagger.inventory, *filter(None, [held.unambiguous])]
        self._found: dict[tuple[int, int], tuple[int, int, int]] = {}
        for number, inventory in reversed(list(enumerate(self.inventories))):
            own = find_occurrences(reading.analysis, inventory) if number else found
            for start, stop, group, pos in zip(own.start, own.stop, own.group, own.pos, strict=True):
                self._found[start, stop] = number, group, pos

    def of(self, start: int, stop: int, written: str) -> tuple[int, int, int] | None:
        if start >= stop or (start, stop) in self._found:
            return self._found.get((start, stop))
        wordnet = self._held.wordnet
        lemma = as_lemma(written)
        readings = [(str(wordnet.lemma[at]), int(wordnet.pos[at])) for at in read_as(self._held.tagger.lexicon, lemma)]
        words = [
            (number, group, NOUN if inventory.pos[group] == ANY_POS else int(inventory.pos[group]))
            for word in (*readings, (lemma, None))
            for number, inventory in enumerate(self.inventories)
            for group in inventory.groups(*word)
        ]
        tagged = self._reading.analysis.words.pos[stop - 1]
        return min(words, key=lambda each: each[2] != tagged, default=None)


def decide_spans(
    held: TextTagger, reading: Reading, asked: Spans, written: Sequence[str]
) -> list[tuple[Decided, Array]]:
    """The decisions, each with the row in it of every span: -1 for a span that is none of its inventory's words.

    The other occurrences in the text are decided too, since they vote in their document.
    """
    found = held.tagger.find(reading)
    words = _Words(held, reading, found)
    results = []
    edges = list(zip(asked.start.tolist(), asked.stop.tolist(), strict=True))
    chosen = {span: words.of(*span, text) for span, text in zip(edges, written, strict=True)}
    for number in range(len(words.inventories)):
        own = {span: word[1:] for span, word in chosen.items() if word and word[0] == number}
        if not own:
            continue
        marked = Occurrences(*np.array([(*span, *word) for span, word in own.items()]).T)
        if number == 0:
            is_marked = Spans(marked.start, marked.stop, marked.group).cover(len(reading.analysis.text.tokens))
            marked += found[~is_marked[found.start]]
        order = np.argsort(marked.start, kind="stable")
        decided = (held.decide_unambiguous if number else held.decide)(reading, marked[order])
        row = dict(zip(own, np.argsort(order).tolist(), strict=False))
        results.append((decided, np.array([row.get(span, -1) for span in edges])))
    return results

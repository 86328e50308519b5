"""A sentence as words with their tags and senses, to be rewritten."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sensegrow.bootstrap.knowledge.database import KnowledgeBase
from sensegrow.bootstrap.tagging.decisions import Abstention
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.text.language import Inflection
from sensegrow.bootstrap.text.prepared import prepare_texts

_VOWEL_LETTER_ONLY = ("eu", "one", "once", "uni", "use", "usu", "uti")
_SILENT_H = ("hour", "honest", "honor", "honour", "heir")


@dataclass(frozen=True)
class Word:
    written: str
    gap: str = " "  # what stands before it
    tag: Inflection | None = None  # None for a word that WordNet lacks
    lemma: str = ""
    sense: int = -1  # WordNet's; none inside an expression, and none for a name
    confidence: float = 0.0

    @property
    def folded(self) -> str:
        return self.written.lower().replace("’", "'")

    def spelt(self, written: str) -> "Word":
        return dataclasses.replace(self, written=written)


def render(words: Sequence[Word]) -> str:
    return "".join(word.gap + word.written for word in words).strip()


def capitalised(written: str) -> str:
    return written[:1].upper() + written[1:]


def replaced(words: Sequence[Word], place: int, written: str) -> str:
    """The sentence with another word in this place, and the right "a" or "an" before it."""
    changed = list(words)
    changed[place] = words[place].spelt(capitalised(written) if words[place].written[0].isupper() else written)
    if place and words[place - 1].folded in ("a", "an"):
        vowel = written.startswith(_SILENT_H) or (written[0] in "aeiou" and not written.startswith(_VOWEL_LETTER_ONLY))
        changed[place - 1] = words[place - 1].spelt(words[place - 1].written[0] + ("n" if vowel else ""))
    return render(changed)


def read_words(texts: list[str], tagger: Tagger, wordnet: KnowledgeBase) -> Iterator[list[Word]]:
    """The tagged words of each text. The tagger's inventory must be WordNet's own."""
    text = prepare_texts(texts)
    reading = tagger.read(text)
    analysis = reading.analysis
    tokens = text.tokens
    sense = np.full(len(tokens), -1)
    confidence = np.ones(len(tokens))
    units = analysis.units
    plain = units[(units.stop - units.start == 1) & (np.diff(wordnet.sense_offsets)[units.value] == 1)]
    sense[plain.start] = wordnet.sense_offsets[plain.value]
    found = tagger.find(reading)
    decided = tagger.decide(reading, found)
    sure = (found.stop - found.start == 1) & (decided.abstention == Abstention.NONE)
    sense[found.start[sure]] = tagger.inventory.member[decided.sense[sure]]
    confidence[found.start] = decided.confidence
    named = text.spelling.upper[tokens.type] & ~text.initial
    sense[named | wordnet.capitalised[sense]] = -1
    tag = analysis.words.tag
    entry = analysis.words.entry
    known = ((entry >= 0) | (tag > 0)) & ~named
    lemma = wordnet.lemma.take(entry.clip(0)).to_pylist()
    data = text.data.tobytes()
    for first, stop in pairwise(text.document_offsets.tolist()):
        yield [
            Word(
                data[tokens.start[at] : tokens.end[at]].decode(),
                data[tokens.end[at - 1] : tokens.start[at]].decode() if at > first else " ",
                Inflection(tag[at]) if known[at] else None,
                lemma[at] if known[at] and entry[at] >= 0 else "",
                int(sense[at]),
                float(confidence[at]),
            )
            for at in range(first, stop)
        ]

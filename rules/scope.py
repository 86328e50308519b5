"""What a user's rules are checked and compiled against."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain, pairwise

import numpy as np

from sensegrow.bootstrap.analysis.lexicon import Lexicon
from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.parts_of_speech import NOUN
from sensegrow.bootstrap.inventory.inventory import Inventory
from sensegrow.bootstrap.knowledge.database import KnowledgeBase, as_lemma
from sensegrow.bootstrap.knowledge.kinds import PERSON_FILE
from sensegrow.bootstrap.tagging.targets import parse_word, read_all_as
from sensegrow.bootstrap.text import english
from sensegrow.bootstrap.text.prepared import prepare_texts

from .api import Unstated

_MAX_WEIGHT = 100


def checked_weight(weight: object, place: str) -> float:
    if isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 <= weight <= _MAX_WEIGHT:
        raise InputError(f"{place}: the weight must be a number from 0 to {_MAX_WEIGHT}, and not {weight!r}")
    return weight if isinstance(weight, Unstated) else float(weight)


@dataclass(frozen=True)
class Scope:
    wordnet: KnowledgeBase
    lexicon: Lexicon
    inventory: Inventory
    warn: Callable[[str], None] = lambda _: None
    _tokens: dict[str, list[str]] = field(default_factory=dict)
    _entries: dict[str, list[int]] = field(default_factory=dict)  # that each lemma is taken for

    @cached_property
    def defined_as(self) -> set[tuple[int, int]]:
        """Pairs of a sense and an entry that the user's definition starts with: "a large wading bird of ..."."""
        ends = "|".join(sorted(english.PREPOSITIONS | {"that", "which", "who"}))
        return {
            (sense, entry)
            for sense, description in enumerate(self.inventory.description.to_pylist())
            for word in re.findall(r"\w+", re.split(rf"\n|\b(?:{ends})\b", description.lower())[0])
            for entry in self.wordnet.entries(word)
        }

    @cached_property
    def is_person(self) -> Array:
        """Flags of the senses that are people: in WordNet, or by a definition that starts like "an American poet"."""
        inventory = self.inventory
        wordnet = self.wordnet
        described = np.zeros(len(inventory.sense), bool)
        for sense, entry in self.defined_as:
            first = wordnet.sense_offsets[entry]
            described[sense] |= wordnet.supersense[first] == PERSON_FILE and not wordnet.capitalised[first]
        members = np.bincount(
            inventory.member_sense, wordnet.supersense[inventory.member] == PERSON_FILE, len(described)
        )
        return np.where(np.diff(inventory.member_offsets) > 0, members > 0, described)

    def groups(self, words: Sequence[str], place: str) -> list[int]:
        """The groups of a rule's words. A rules file may serve several runs, so a word this run lacks is no error."""
        found = {word: self.inventory.groups(*parse_word(str(word))) for word in words}
        for word in (word for word, groups in found.items() if not groups):
            self.warn(f'{place}: "{word}" is not a target of this run, so the rule is never asked about it')
        return sorted({group for groups in found.values() for group in groups})

    def _read(self, strings: Iterable[str]) -> None:
        new = sorted({string for string in strings if string not in self._tokens})
        if new:
            text = prepare_texts(new, self.lexicon.language)
            lemmas = list(map(as_lemma, new))
            self._entries.update(zip(lemmas, read_all_as(self.lexicon, lemmas), strict=True))
            tokens = text.spelling.folded.take(text.tokens.type).to_pylist()
            self._tokens.update(zip(new, (tokens[slice(*own)] for own in pairwise(text.document_offsets)), strict=True))

    def expect(self, written: Iterable[object]) -> None:
        """Read the words of these strings, or lists of strings, all at once: one at a time is far slower."""
        strings = [
            each for own in written for each in (own if isinstance(own, list) else [own]) if isinstance(each, str)
        ]
        pieces = [piece for string in strings for piece in re.split(r"[|,]", string)]
        words = {*pieces, *(word for piece in pieces for word in piece.lower().split())}
        self._read(words)
        self._read(chain.from_iterable(self._tokens[word] for word in words))

    def tokens(self, written: str) -> list[str]:
        """The tokens of a string, cut and folded as a corpus is."""
        self._read([written])
        return self._tokens[written]

    @cached_property
    def spellings(self) -> Callable[[str], list[str]]:
        """Gives a word or phrase, first, and then its other inflections."""
        return cache(self._spellings)

    def _spellings(self, word: str) -> list[str]:
        lemma = as_lemma(word)
        if lemma not in self._entries:
            self._read([word])
        entries = self.wordnet.entries(lemma) or self.wordnet.entries(lemma.rpartition("_")[2])
        parts = self.wordnet.pos[list(entries)].tolist() or [NOUN]
        bases = [(lemma, pos) for pos in parts]
        bases += [(str(self.wordnet.lemma[entry]), int(self.wordnet.pos[entry])) for entry in self._entries[lemma]]
        forms = (form for base in dict.fromkeys(bases) for form in self.wordnet.forms(*base))
        return [form.replace("_", " ") for form in dict.fromkeys([lemma, *forms])]

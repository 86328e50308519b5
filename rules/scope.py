"""The dictionary and the inventory against which rules are compiled."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain, pairwise

import numpy as np

from sensegrow.bootstrap.analysis.lexicon import Lexicon
from sensegrow.bootstrap.core.arrays import Mask
from sensegrow.bootstrap.core.parts_of_speech import NOUN
from sensegrow.bootstrap.inventory.inventory import Inventory
from sensegrow.bootstrap.knowledge.database import KnowledgeBase, as_lemma
from sensegrow.bootstrap.knowledge.kinds import PERSON_FILE
from sensegrow.bootstrap.tagging.targets import entries_of_forms, parse_word
from sensegrow.bootstrap.text import english
from sensegrow.bootstrap.text.prepared import prepare_texts


@dataclass(frozen=True)
class Scope:
    """A run's wordnet, lexicon and inventory, with cached look-ups of the words that rules mention."""

    wordnet: KnowledgeBase
    lexicon: Lexicon
    inventory: Inventory
    warn: Callable[[str], None] = lambda _: None
    _tokens: dict[str, list[str]] = field(default_factory=dict)
    _entries: dict[str, list[int]] = field(default_factory=dict)  # the wordnet entries that a spelling may be

    @cached_property
    def defined_as(self) -> set[tuple[int, int]]:
        """The (sense, wordnet entry) pairs for the opening words of each definition, such as "a large wading bird".

        The opening ends at the first preposition or relative pronoun, and so usually holds the genus term.
        """
        ends = "|".join(sorted(english.PREPOSITIONS | {"that", "which", "who"}))
        return {
            (sense, entry)
            for sense, description in enumerate(self.inventory.description.to_pylist())
            for word in re.findall(r"\w+", re.split(rf"\n|\b(?:{ends})\b", description.lower())[0])
            for entry in self.wordnet.entries(word)
        }

    @cached_property
    def is_person(self) -> Mask:
        """A mask of the senses that are people: in WordNet, or by a definition that starts like "an American poet"."""
        inventory = self.inventory
        wordnet = self.wordnet
        described = np.zeros(len(inventory.sense), bool)
        for sense, entry in self.defined_as:
            first = wordnet.sense_offsets[entry]
            described[sense] |= wordnet.supersense[first] == PERSON_FILE and not wordnet.capitalised[first]
        member_is_person = wordnet.supersense[inventory.member] == PERSON_FILE
        members = np.bincount(inventory.member_sense, member_is_person, len(described))
        return np.where(np.diff(inventory.member_offsets) > 0, members > 0, described)

    def groups(self, words: Sequence[str], place: str) -> list[int]:
        """Return the sorted inventory indices of the words that a rule names, such as "bass.n".

        A word that the run lacks gives only a warning, which starts with `place`, since runs may share a rules file.
        """
        groups_by_word = {word: self.inventory.groups(*parse_word(str(word))) for word in words}
        for word, groups in groups_by_word.items():
            if not groups:
                self.warn(f'{place}: "{word}" is not a target of this run, so the rule is never asked about it')
        return sorted({group for groups in groups_by_word.values() for group in groups})

    def _tokenise(self, strings: Iterable[str]) -> None:
        new = sorted({string for string in strings if string not in self._tokens})
        if new:
            text = prepare_texts(new, self.lexicon.language)
            lemmas = list(map(as_lemma, new))
            self._entries.update(zip(lemmas, entries_of_forms(self.lexicon, lemmas), strict=True))
            tokens = text.spelling.folded.take(text.tokens.type).to_pylist()
            for string, (start, stop) in zip(new, pairwise(text.document_offsets), strict=True):
                self._tokens[string] = tokens[start:stop]

    def preload(self, written: Iterable[object]) -> None:
        """Tokenise the words of these strings, or lists of strings, in one batch: one at a time is far slower."""
        lists = (value if isinstance(value, list) else [value] for value in written)
        strings = [item for item in chain.from_iterable(lists) if isinstance(item, str)]
        pieces = [piece for string in strings for piece in re.split(r"[|,]", string)]
        words = {*pieces, *(word for piece in pieces for word in piece.lower().split())}
        self._tokenise(words)
        self._tokenise(chain.from_iterable(self._tokens[word] for word in words))

    def tokens(self, written: str) -> list[str]:
        """Return the tokens of a string, tokenised and case-folded as the corpus is."""
        self._tokenise([written])
        return self._tokens[written]

    @cached_property
    def spellings(self) -> Callable[[str], list[str]]:
        """A cached function that lists a word or phrase, followed by its other inflections."""
        return cache(self._spellings)

    def _spellings(self, word: str) -> list[str]:
        lemma = as_lemma(word)
        if lemma not in self._entries:
            self._tokenise([word])
        entries = self.wordnet.entries(lemma) or self.wordnet.entries(lemma.rpartition("_")[2])
        parts = self.wordnet.pos[list(entries)].tolist() or [NOUN]
        bases = [(lemma, pos) for pos in parts]
        bases += [(str(self.wordnet.lemma[entry]), int(self.wordnet.pos[entry])) for entry in self._entries[lemma]]
        forms = (form for base in dict.fromkeys(bases) for form in self.wordnet.forms(*base))
        return [form.replace("_", " ") for form in dict.fromkeys([lemma, *forms])]

"""Which sense of the inventory a document defines an abbreviation as."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.inventory.abbreviations import LongForms
from sensegrow.bootstrap.inventory.inventory import Inventory
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.text.language import Language
from sensegrow.bootstrap.text.prepared import Prepared, prepare_texts

from . import variants
from .definitions import Definition, find_definitions
from .initials import spelled_out, spells
from .variants import Match

UNDEFINED = -1
UNLISTED = -2  # defined as something that the inventory lacks
_ENOUGH_WORDS = 3  # in common with a long form. Chosen on the definitions in the NCBI disease abstracts
Words = tuple[str, ...]


@dataclass(frozen=True)
class _Sense:
    """A listed sense of an abbreviation."""

    number: int
    written: list[list[str]]  # the tokens of each of its long forms
    long_forms: list[Words]  # and their content words
    described: Words  # the content words of its name, definition and cues

    @property
    def eponyms(self) -> list[str]:
        """The possessors in its long forms, such as "alzheimer"."""
        return [word for tokens in self.written for word, following in pairwise(tokens) if following == "'s"]


def _tokenised(phrases: list[str], language: Language) -> list[list[str]]:
    text = prepare_texts(phrases, language)
    tokens = text.spelling.folded.take(text.tokens.type).to_pylist()
    return [tokens[start:stop] for start, stop in pairwise(text.document_offsets.tolist())]


def _best_match(words: Words, senses: Sequence[_Sense], at_end: bool) -> tuple[Match, int]:
    """The best match with a long form, and its sense, which is `UNDEFINED` in a tie.

    The longer long form wins, even if respelled: "spinal tumour" is rather a "spinal tumor" than a "tumour".
    """
    ranked = []
    for sense in senses:
        for long_form in sense.long_forms:
            match = variants.match(words, long_form, at_end)
            rank = (min(match, Match.RESPELLED), len(long_form), match)
            ranked.append((rank, sense.number))
    best = max(rank for rank, _ in ranked)
    winners = {number for rank, number in ranked if rank == best}
    return best[-1], winners.pop() if len(winners) == 1 else UNDEFINED


def _says(sense: _Sense, phrase: Words) -> bool:
    """Whether the phrase has the sense's eponym, or is in its description: "also called manic syndrome"."""
    if any(variants.has_all(phrase, [eponym]) for eponym in sense.eponyms):
        return True
    starts = range(len(sense.described) - len(phrase) + 1)
    return any(all(map(variants.is_same_word, phrase, sense.described[start:])) for start in starts)


def _may_be(sense: _Sense, phrase: Words) -> bool:
    """Whether a phrase that is no variant of the sense's long form may still be another name for it."""
    if variants.has_all(sense.described, phrase):
        return True
    for long_form in sense.long_forms:
        alike = sum(variants.has_all(long_form, [word], variants.is_similar_word) for word in phrase)
        if alike >= min(len(phrase), _ENOUGH_WORDS):
            return True
    return False


@dataclass(frozen=True)
class DefinedSenses:
    """Compares the definitions in a text with the senses of the inventory's abbreviations."""

    inventory: Inventory
    long_forms: LongForms
    language: Language

    def _content(self, tokens: Iterable[str]) -> Words:
        """The tokens but for punctuation and grammatical words. A single letter counts, as in "hepatitis A"."""
        words = [token for token in tokens if token[:1].isalnum()]
        closed = self.language.words.closed
        return tuple(word for word in words if word not in closed or len(word) == 1) or tuple(words)

    @cached_property
    def _senses(self) -> dict[int, list[_Sense]]:
        """The senses, but for `other`, of each group that has a long form."""
        inventory = self.inventory
        long_forms: dict[int, list[list[str]]] = defaultdict(list)
        phrases = [phrase for phrase, _ in self.long_forms.listed]
        for (_, number), tokens in zip(self.long_forms.listed, _tokenised(phrases, self.language), strict=True):
            long_forms[number].append(tokens)

        is_abbreviation = np.isin(inventory.sense_group, inventory.sense_group[list(long_forms)])
        numbers = np.flatnonzero(is_abbreviation & ~inventory.is_other).tolist()
        descriptions = [" ".join([str(inventory.sense[number]), *inventory.definitions(number)]) for number in numbers]
        senses = defaultdict(list)
        for number, described in zip(numbers, _tokenised(descriptions, self.language), strict=True):
            written = long_forms[number]
            sense = _Sense(number, written, list(map(self._content, written)), self._content(described))
            senses[int(inventory.sense_group[number])].append(sense)
        return dict(senses)

    def _matched(self, definition: Definition, senses: Sequence[_Sense]) -> tuple[Match, int]:
        """The best match of a definition with a listed long form, and that sense."""
        words = self._content(definition.words)
        if not words:
            return Match.NONE, UNDEFINED
        first_word = definition.words[0]
        is_remark = not definition.comes_first and first_word in self.language.words.closed
        if is_remark and not any(tokens[0] == first_word for sense in senses for tokens in sense.written):
            return Match.NONE, UNDEFINED  # "by MS (in multiple sclerosis)"
        return _best_match(words, senses, at_end=definition.comes_first)

    def _meaning(self, definition: Definition, group: int) -> int:
        """The sense that is defined, `UNLISTED`, or `UNDEFINED` in any doubt."""
        senses = self._senses[group]
        match, matched = self._matched(definition, senses)
        if match > Match.WIDER:
            return matched

        lemma = "".join(filter(str.isalnum, str(self.inventory.lemma[group])))
        letters = lemma if definition.short == f"{lemma}s" else definition.short
        phrase = self._content(spelled_out(definition, letters, self.language.words))
        if match == Match.WIDER and len(phrase) != 1:  # and not "Alzheimer disease or adenosine (AD)"
            return matched
        if not phrase or not definition.is_explicit:
            return UNDEFINED
        saying = [sense.number for sense in senses if _says(sense, phrase)]
        if len(saying) == 1 and len(phrase) > 1:
            return saying[0]
        for sense in senses:
            # "Emergency room" may well be the sense "ward", if the inventory does not spell that out.
            is_spelled = any(spells(letters, tokens, self.language.words) for tokens in sense.written)
            if not is_spelled or _may_be(sense, phrase):
                return UNDEFINED
        return UNLISTED

    def of(self, text: Prepared, occurrences: Occurrences) -> Array:
        """(occurrences,) the sense that each is defined as where it stands; or `UNLISTED`, or `UNDEFINED`."""
        defined = np.full(len(occurrences), UNDEFINED)
        rows = np.flatnonzero(np.isin(occurrences.group, list(self._senses)))
        for definition in find_definitions(text, occurrences[rows]):
            row = rows[definition.row]
            if defined[row] < 0:
                meaning = self._meaning(definition, int(occurrences.group[row]))
                if meaning != UNDEFINED:
                    defined[row] = meaning
        return defined

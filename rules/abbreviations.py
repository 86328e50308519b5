"""Built-in rules that give an abbreviation the sense that its document defines or spells out.

A phrase is matched with the inventory's long forms loosely: "Alzheimer disease" is "Alzheimer's disease".
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.core.arrays import Ints, Mask, find
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.abbreviations import LongForms
from sensegrow.bootstrap.inventory.inventory import Inventory
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.text.language import Language
from sensegrow.bootstrap.text.prepared import Prepared, prepare_texts

from .abbreviation_definitions import Definition, find_definitions, spelled_out, spells
from .context_rules import unanimous

# Applied in turn to both words of a comparison, so the result need not be a word.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=..)ies$", "y"),
        (r"(?<=...)(?:es|is|s)$", ""),  # "analyses" and "analysis" too
        (r"[ao]e(?=.)", "e"),  # haemo-, oestrogen
        (r"(?<=..)our", "or"),  # tumour
        (r"(?<=[bgt])re?$", "er"),  # centre
        (r"(?<=[iy])z", "s"),  # -ization
        (r"(?<=en)ce?$", "s"),  # defence
        (r"(?<=og)ue?$", ""),  # analogue
        (r"(.)\1", r"\1"),  # modelling, programme
        (r"ph", "f"),  # sulphate
        (r"^grey", "gray"),
        (r"k$", "c"),  # disk
        (r"(?<=...)[es]+$", ""),  # what a plural's ending would have taken with it
    )
]
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "one": "1", "two": "2", "three": "3", "four": "4"}
# Both were chosen on the definitions in the NCBI disease abstracts and the acronyms' corpus, without their labels.
_SHARED_START = 0.8  # of the shorter word: "convolution" and "convolutional" have it, "internet" and "internal" do not
_SIMILAR = 0.65  # difflib's ratio: "spectroscopy" and "spectrometry" have it
_SHORTEST_STEM = 4  # letters

UNDEFINED = -1  # no definition, or a doubtful one
UNLISTED = -2  # defined as something that the inventory lacks
_ENOUGH_WORDS = 3  # in common with a long form. Chosen on the definitions in the NCBI disease abstracts
Words = tuple[str, ...]


class MatchGrade(IntEnum):
    """How well a phrase matches an abbreviation's long form. A greater value is better."""

    NONE = 0
    WIDER = 1  # it has one more word: "estrogen receptor alpha"
    DERIVED = 2  # other endings, or another order: "convolution neural network", "receptor for estrogen"
    RESPELLED = 3  # other spelling, number or spacing: "haemo-dialysis"
    EXACT = 4


@lru_cache(1 << 16)
def respelled(word: str) -> str:
    """Normalise a lower-case word, so that British and American spellings, and singular and plural, are equal."""
    for pattern, replacement in _RESPELLINGS:
        word = pattern.sub(replacement, word)
    return _NUMERALS.get(word, word)


@lru_cache(1 << 16)
def is_same_word(one: str, other: str) -> bool:
    """Tell whether two words differ only in spelling or in their endings."""
    stems = [respelled(one), respelled(other)]
    if stems[0] == stems[1]:
        return True
    shorter, longer = sorted(map(len, stems))
    shared = next((index for index in range(shorter) if stems[0][index] != stems[1][index]), shorter)
    return shared >= max(_SHORTEST_STEM, _SHARED_START * shorter, longer / 2)


def is_similar_word(one: str, other: str) -> bool:
    """Tell whether two words are spelled so alike that one may be a typo of the other, or its near synonym."""
    return is_same_word(one, other) or SequenceMatcher(None, one, other).ratio() >= _SIMILAR


def has_all(words: Sequence[str], wanted: Sequence[str], is_alike: Callable[[str, str], bool] = is_same_word) -> bool:
    """Tell whether each wanted word matches a different one of `words`, in any order."""
    unused = list(words)
    for word in wanted:
        twin = next((other for other in unused if is_alike(word, other)), None)
        if twin is None:
            return False
        unused.remove(twin)
    return True


def _nearest(words: Sequence[str], count: int, at_end: bool) -> Sequence[str]:
    return words[-count:] if at_end else words[:count]


def grade_match(words: Sequence[str], long_form: Sequence[str], at_end: bool) -> MatchGrade:
    """Grade how well the end of `words`, or else their start, matches a long form. Both hold content words only."""
    size = len(long_form)
    if tuple(_nearest(words, size, at_end)) == tuple(long_form):
        return MatchGrade.EXACT
    joined = respelled("".join(long_form))
    for count in range(max(size - 2, 1), size + 3):
        if respelled("".join(_nearest(words, count, at_end))) == joined:
            return MatchGrade.RESPELLED
    if list(map(respelled, _nearest(words, size, at_end))) == list(map(respelled, long_form)):
        return MatchGrade.RESPELLED
    if has_all(_nearest(words, size, at_end), long_form):
        return MatchGrade.DERIVED
    is_beside_link = at_end or has_all(long_form, words[:1])  # and not "MS (excluding multiple sclerosis)"
    if is_beside_link and has_all(_nearest(words, size + 1, at_end), long_form):
        return MatchGrade.WIDER
    return MatchGrade.NONE


@dataclass(frozen=True)
class _Sense:
    """An inventory sense of an abbreviation, with the words of its long forms and of its description."""

    index: int  # in the inventory
    written: list[list[str]]  # the tokens of each of its long forms
    long_forms: list[Words]  # the content words of each of its long forms
    described: Words  # the content words of its name, definition and cues

    @property
    def eponyms(self) -> list[str]:
        """The possessors in this sense's long forms, such as "alzheimer"."""
        return [word for tokens in self.written for word, following in pairwise(tokens) if following == "'s"]


def _tokenised(phrases: list[str], language: Language) -> list[list[str]]:
    text = prepare_texts(phrases, language)
    tokens = text.spelling.folded.take(text.tokens.type).to_pylist()
    return [tokens[start:stop] for start, stop in pairwise(text.document_offsets.tolist())]


def _best_match(words: Words, senses: Sequence[_Sense], at_end: bool) -> tuple[MatchGrade, int]:
    """Return the best grade of `words` against the senses' long forms, and that sense, or `UNDEFINED` in a tie.

    The longer long form wins, even if respelled: "spinal tumour" is rather a "spinal tumor" than a "tumour".
    """
    ranked = []
    for sense in senses:
        for long_form in sense.long_forms:
            grade = grade_match(words, long_form, at_end)
            rank = (min(grade, MatchGrade.RESPELLED), len(long_form), grade)
            ranked.append((rank, sense.index))
    best = max(rank for rank, _ in ranked)
    winners = {winner for rank, winner in ranked if rank == best}
    return best[-1], winners.pop() if len(winners) == 1 else UNDEFINED


def _describes(sense: _Sense, phrase: Words) -> bool:
    """Tell whether a phrase has the sense's eponym, or occurs in its description ("also called manic syndrome")."""
    if any(has_all(phrase, [eponym]) for eponym in sense.eponyms):
        return True
    starts = range(len(sense.described) - len(phrase) + 1)
    return any(all(map(is_same_word, phrase, sense.described[start:])) for start in starts)


def _may_be_synonym(sense: _Sense, phrase: Words) -> bool:
    """Tell whether a phrase that is no variant of the sense's long form may still be another name for it."""
    if has_all(sense.described, phrase):
        return True
    for long_form in sense.long_forms:
        alike = sum(has_all(long_form, [word], is_similar_word) for word in phrase)
        if alike >= min(len(phrase), _ENOUGH_WORDS):
            return True
    return False


@dataclass(frozen=True)
class DefinedSenses:
    """Maps the definitions of abbreviations in a text to the inventory's senses."""

    inventory: Inventory
    long_forms: LongForms
    language: Language

    def _content(self, tokens: Iterable[str]) -> Words:
        """Drop punctuation, and function words unless nothing else is left. A single letter stays: "hepatitis A"."""
        words = [token for token in tokens if token[:1].isalnum()]
        closed = self.language.words.closed
        return tuple(word for word in words if word not in closed or len(word) == 1) or tuple(words)

    @cached_property
    def _senses(self) -> dict[int, list[_Sense]]:
        """The senses, except "other", of each abbreviation with a listed expansion, by its index in the inventory."""
        inventory = self.inventory
        long_forms: dict[int, list[list[str]]] = defaultdict(list)
        phrases = [phrase for phrase, _ in self.long_forms.listed]
        for (_, index), tokens in zip(self.long_forms.listed, _tokenised(phrases, self.language), strict=True):
            long_forms[index].append(tokens)

        is_abbreviation = np.isin(inventory.sense_group, inventory.sense_group[list(long_forms)])
        indices = np.flatnonzero(is_abbreviation & ~inventory.is_other).tolist()
        descriptions = [" ".join([str(inventory.sense[index]), *inventory.definitions(index)]) for index in indices]
        senses = defaultdict(list)
        for index, described in zip(indices, _tokenised(descriptions, self.language), strict=True):
            written = long_forms[index]
            sense = _Sense(index, written, list(map(self._content, written)), self._content(described))
            senses[int(inventory.sense_group[index])].append(sense)
        return dict(senses)

    def _matched(self, definition: Definition, senses: Sequence[_Sense]) -> tuple[MatchGrade, int]:
        """Return the best grade of a definition against the senses' long forms, and that sense."""
        words = self._content(definition.words)
        if not words:
            return MatchGrade.NONE, UNDEFINED
        first_word = definition.words[0]
        is_remark = not definition.comes_first and first_word in self.language.words.closed
        if is_remark and not any(tokens[0] == first_word for sense in senses for tokens in sense.written):
            return MatchGrade.NONE, UNDEFINED  # "by MS (in multiple sclerosis)"
        return _best_match(words, senses, at_end=definition.comes_first)

    def _meaning(self, definition: Definition, group: int) -> int:
        """Return the sense that a definition gives, `UNLISTED` if the inventory lacks it, or `UNDEFINED` in doubt."""
        senses = self._senses[group]
        grade, matched = self._matched(definition, senses)
        if grade > MatchGrade.WIDER:
            return matched

        lemma = "".join(filter(str.isalnum, str(self.inventory.lemma[group])))
        letters = lemma if definition.short == f"{lemma}s" else definition.short
        phrase = self._content(spelled_out(definition, letters, self.language.words))
        if grade == MatchGrade.WIDER and len(phrase) != 1:  # and not "Alzheimer disease or adenosine (AD)"
            return matched
        if not phrase or not definition.is_explicit:
            return UNDEFINED
        describing = [sense.index for sense in senses if _describes(sense, phrase)]
        if len(describing) == 1 and len(phrase) > 1:
            return describing[0]
        for sense in senses:
            # "Emergency room" may well be the sense "ward", if the inventory does not spell that out.
            is_spelled = any(spells(letters, tokens, self.language.words) for tokens in sense.written)
            if not is_spelled or _may_be_synonym(sense, phrase):
                return UNDEFINED
        return UNLISTED

    def of(self, text: Prepared, occurrences: Occurrences) -> Ints:
        """Return for each occurrence the sense that the words beside it define, or `UNLISTED`, or `UNDEFINED`."""
        defined = np.full(len(occurrences), UNDEFINED)
        rows = np.flatnonzero(np.isin(occurrences.group, list(self._senses)))
        for definition in find_definitions(text, occurrences[rows]):
            row = rows[definition.row]
            if defined[row] < 0:
                meaning = self._meaning(definition, int(occurrences.group[row]))
                if meaning != UNDEFINED:
                    defined[row] = meaning
        return defined


def _word_in_document(text: Prepared, token: Ints, group: Ints) -> Ints:
    """Pack each token's document index and the corresponding inventory word's index into one integer key."""
    return text.document[token].astype(np.int64) << 32 | group


def _has_capital(text: Prepared, occurrences: Occurrences) -> Mask:
    return text.spelling.upper[text.tokens.type[occurrences.start]]


def _as_votes(meanings: Ints, occurrences: Occurrences, inventory: Inventory, closed: bool) -> Votes:
    """Turn the sense that the text defines for each occurrence into a vote.

    A meaning that the inventory lacks (`UNLISTED`) votes for the catch-all sense. It also marks the occurrence as out
    of the inventory, unless the user declared the inventory `closed`.
    """
    unlisted = np.flatnonzero(meanings == UNLISTED)
    senses = meanings.copy()
    senses[unlisted] = inventory.other_of_group[occurrences.group[unlisted]]
    votes = Votes.of(senses)
    return votes if closed else replace(votes, unlisted=unlisted)


@dataclass(frozen=True)
class DefinedAbbreviations:
    """After a definition such as "estrogen receptor (ER)", vote for that sense until ER is defined anew."""

    defined: DefinedSenses
    closed: bool  # the user says that no use is unlisted
    weight: float = 10.0  # not tuned: the document's author has stated the sense
    name: str = "abbreviations"

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        text = analysis.text
        # The key's lowest bit is the case, since "milliseconds (ms)" does not define MS.
        word = _word_in_document(text, occurrences.start, occurrences.group) << 1 | _has_capital(text, occurrences)
        order = np.argsort(word, kind="stable")
        word = word[order]
        defined = self.defined.of(text, occurrences)[order]
        latest = np.maximum.accumulate(np.where(defined != UNDEFINED, np.arange(len(order)), 0))
        meanings = np.empty(len(order), np.int64)
        meanings[order] = np.where(word[latest] == word, defined[latest], UNDEFINED)
        return _as_votes(meanings, occurrences, self.defined.inventory, self.closed)


@dataclass(frozen=True)
class MentionedLongForms:
    """Vote for an abbreviation's sense if it is the only one that the document spells out or defines anywhere."""

    defined: DefinedSenses
    closed: bool  # the user says that no use is unlisted
    weight: float = 4.0  # it is right 94% of the time on the acronyms' dev set
    name: str = "long_forms"

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        text = analysis.text
        inventory = self.defined.inventory
        word = _word_in_document(text, occurrences.start, occurrences.group)
        spelled = self.defined.long_forms.find(text)
        spelled_word = _word_in_document(text, spelled.start, inventory.sense_group[spelled.value])
        defined = self.defined.of(text, occurrences)
        # This vote is blind to case, so it leaves out definitions such as "milliseconds (ms)".
        defines = (defined != UNDEFINED) & _has_capital(text, occurrences)
        agreed_word, meaning = unanimous(
            np.concatenate([spelled_word, word[defines]]), np.concatenate([spelled.value, defined[defines]])
        )
        meanings = np.append(meaning, UNDEFINED)[find(agreed_word, word)]
        return _as_votes(meanings, occurrences, inventory, self.closed)

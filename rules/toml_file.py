"""Rules for people who do not code: cue words, collocations and patterns, in TOML."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import msgspec
import numpy as np

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.validation import convert_or_refuse, parse_toml, refuse_unknown
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.inventory.senses import find_sense, sense_hint
from sensegrow.bootstrap.text.language import Language
from sensegrow.bootstrap.text.phrases import Phrases
from sensegrow.bootstrap.text.prepared import Prepared

from .api import USER_WEIGHT
from .patterns import Pattern, parse_pattern
from .scope import Scope, checked_weight

_TESTS = ("cues", "collocations", "patterns")
_KEYS = ("name", "word", "sense", "weight", "within", *_TESTS)
_WHOLE_SENTENCE = 1 << 20
_Word = Annotated[str, msgspec.Meta(pattern=r"\S")]
_Distance = Annotated[int, msgspec.Meta(ge=1)]


@dataclass(frozen=True)
class WrittenRule:
    """Vote for one sense where any of the cues or patterns is found."""

    name: str
    number: int  # in its file
    weight: float
    group: int
    sense: int
    cues: Sequence[str]  # in all their forms
    within: int  # tokens between the occurrence and a cue, and one more
    patterns: Sequence[Pattern]
    language: Language

    @cached_property
    def _phrases(self) -> Phrases:
        return Phrases.build(list(self.cues), self.language)[0]

    def _cued(self, text: Prepared, own: Occurrences) -> Array:
        found = self._phrases.match(text)
        sentence = text.sentence[own.start]
        first = np.maximum(own.start - self.within, text.sentence_offsets[sentence])
        stop = np.minimum(own.stop + self.within, text.sentence_offsets[sentence + 1])
        cues = np.concatenate([[0], np.cumsum(found.cover(len(text.tokens)))])
        return np.flatnonzero(cues[stop] - cues[first] > cues[own.stop] - cues[own.start])

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        rows = np.flatnonzero(occurrences.group == self.group)
        if len(rows) == 0:
            return Votes()
        text = analysis.text
        own = occurrences[rows]
        matched = [pattern.matches(text, own) for pattern in self.patterns]
        matched += [self._cued(text, own) if self.cues else rows[:0]]
        rows = rows[np.unique(np.concatenate(matched))]
        return Votes(rows, np.full(len(rows), self.sense))


def _strings(table: dict[str, Any], key: str, place: str) -> list[str]:
    complaint = f'{place}: "{key}" must be a list of words in quotes, none of them empty'
    value = convert_or_refuse(table.get(key, []), _Word | list[_Word], complaint)
    return [value] if isinstance(value, str) else list(value)


def _rule(table: dict[str, Any], number: int, place: str, scope: Scope) -> WrittenRule | None:
    """The rule of one `[[rule]]` table; None if its word is no target."""
    refuse_unknown(table, _KEYS, place)
    for key in ("word", "sense", "name"):
        convert_or_refuse(({"name": ""} | table).get(key), str, f'{place}: it needs "{key}", one string in quotes')
    cues, *phrases = (_strings(table, key, place) for key in _TESTS)
    if not any([cues, *phrases]):
        raise InputError(f"{place}: it could never fire; give it {', '.join(_TESTS[:-1])} or {_TESTS[-1]}")
    if cue := next((cue for cue in cues if "*" in cue), None):
        raise InputError(f'{place}, "{cue}": a cue has no wildcards; write the word, which matches in any inflection')
    complaint = f'{place}: "within" must be a number of tokens, 1 or more'
    within = convert_or_refuse(table.get("within", _WHOLE_SENTENCE), _Distance, complaint)
    weight = checked_weight(table.get("weight", USER_WEIGHT), place)
    groups = scope.groups([table["word"]], place)
    if not groups:
        return None
    inventory = scope.inventory
    senses = [find_sense(inventory, scope.wordnet, group, table["sense"]) for group in groups]
    sense = next((each for each in senses if each is not None), None)
    if sense is None:
        raise InputError(
            f'{place}: "{table["sense"]}" is no sense of {table["word"]}; {sense_hint(inventory, groups[0])}'
        )
    patterns = []
    target = scope.spellings(str(inventory.lemma[groups[0]]))
    for written in (each for listed in phrases for each in listed):
        try:
            patterns.append(parse_pattern(written, target, scope))
        except ValueError as error:
            raise InputError(f'{place}, "{written}": {error}') from None
    forms = [form for cue in cues for each in re.split(r"[|,]", cue) if each.strip() for form in scope.spellings(each)]
    group = int(inventory.sense_group[sense])
    within = min(within, _WHOLE_SENTENCE)
    return WrittenRule(
        table.get("name", ""), number, weight, group, sense, forms, within, patterns, scope.lexicon.language
    )


def load_toml(source: str, path: str, scope: Scope) -> tuple[list[WrittenRule], dict[str, float]]:
    """The file's rules, of which some may have no name, and the weights that it gives to any rule by name."""
    written = parse_toml(source, path)
    refuse_unknown(written, ("rule", "weights"), path)
    tables, weights = convert_or_refuse(
        (written.get("rule", []), written.get("weights", {})),
        tuple[list[dict[str, Any]], dict[str, Any]],
        f"{path}: start each rule with the line [[rule]], and the weights with [weights]",
    )
    if not tables and not weights:
        scope.warn(f"{path} has no rule; start each with the line [[rule]]")
    scope.expect(value for table in tables for value in table.values())
    rules = (_rule(table, number, f"{path}, rule {number}", scope) for number, table in enumerate(tables, 1))
    checked = {name: checked_weight(weight, f"{path}, [weights] {name}") for name, weight in weights.items()}
    return [rule for rule in rules if rule is not None], checked

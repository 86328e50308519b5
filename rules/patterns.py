"""Parse token patterns such as "catch|land ... _", and match them from many tokens at once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from sensegrow.bootstrap.core.arrays import Ints
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.hashing import hash_strings
from sensegrow.bootstrap.core.kernels.indexing import indices_where
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.text.prepared import Prepared

from .scope import Scope

_TARGET = "_"  # stands for the occurrence
_LONGEST_GAP = 5  # tokens


class Wildcard(Enum):
    """The symbols of a pattern that match any token, up to five tokens, and a number."""

    TOKEN = "*"
    GAP = "..."
    NUMBER = "#"


PatternStep = Wildcard | frozenset[str] | Ints  # the spellings that match, or their hashes


def one_of(words: str) -> frozenset[str]:
    """Return the pattern step that matches any of these lower-case words, which are separated by spaces."""
    return frozenset(words.split())


def walk(text: Prepared, token: Ints, steps: Sequence[PatternStep], direction: int) -> tuple[Ints, Ints]:
    """Match pattern steps against the tokens after (`direction` 1) or before (-1) each `token`, in its sentence.

    Return, for each match, the index into `token` of its start, and the last token that it reached.
    """
    row: Ints = np.arange(len(token))
    for step in steps:
        if not len(token):
            break
        if step is Wildcard.GAP:
            reached = [walk(text, token, [Wildcard.TOKEN] * length, direction) for length in range(_LONGEST_GAP + 1)]
            moved, ends = map(np.concatenate, zip(*reached, strict=True))
            distinct_pairs = np.unique(row[moved] * len(text.tokens) + ends)
            row, token = np.divmod(distinct_pairs, max(len(text.tokens), 1))
            continue
        if step is Wildcard.TOKEN:
            type_fits = np.ones_like(text.spelling.digit)
        elif step is Wildcard.NUMBER:
            type_fits = text.spelling.digit
        elif isinstance(step, frozenset):
            type_fits = text.spelling.among(step)
        else:
            type_fits = text.spelling.has_key(step)
        moved = indices_where(type_fits, text.tokens.type.take(token + direction, mode="clip"))
        if not len(moved):
            return moved, moved
        following = token[moved] + direction
        inside = (following >= 0) & (following < len(text.tokens))
        moved = moved[inside & (text.sentence.take(following, mode="clip") == text.sentence[token[moved]])]
        row = row[moved]
        token = token[moved] + direction
    return row, token


@dataclass(frozen=True)
class Pattern:
    """The tokens that must stand before and after an occurrence, both listed from the occurrence outwards."""

    before: Sequence[PatternStep]
    after: Sequence[PatternStep]

    def matches(self, text: Prepared, occurrences: Occurrences) -> Ints:
        """Return the sorted indices of the occurrences around which the pattern matches."""
        fits_before, _ = walk(text, occurrences.start, self.before, -1)
        fits_after, _ = walk(text, occurrences.stop[fits_before] - 1, self.after, 1)
        return np.unique(fits_before[fits_after])


def _steps(item: str, scope: Scope) -> list[PatternStep]:
    """Compile one item of a pattern (a wildcard, a word, or a choice such as "catch|land") to one step per token."""
    if item in [wildcard.value for wildcard in Wildcard]:
        return [Wildcard(item)]
    choices = [scope.tokens(choice) for choice in item.split("|")]
    if len(choices) > 1 and any(len(choice) != 1 for choice in choices):
        raise ValueError(f'each choice in "{item}" must be one word')
    return [
        hash_strings([form for word in words for form in scope.spellings(word)]) for words in zip(*choices, strict=True)
    ]


def _parse(written: str, target: Sequence[str], scope: Scope) -> Pattern:
    if any(mark in written for mark in ("\\", ".*", ".+", "(?", "^")):
        raise ValueError("patterns are not regular expressions: use words, a|b, * for a token, ... and # for a number")
    plain = re.sub(r"\s*\|\s*", "|", re.sub(r"…|\.\.\.", " ... ", written.lower()))
    padded = f" {' '.join(plain.split())} "
    mark = next((spelling for spelling in (_TARGET, *target) if f" {spelling} " in padded), None)
    if mark is None or padded.split().count(_TARGET) > 1 or padded == f" {mark} ":
        raise ValueError(f'write the word, or "{_TARGET}" in its place, once and with something beside it')
    before, _, after = padded.partition(f" {mark} ")
    steps_before = [step for item in before.split() for step in _steps(item, scope)]
    steps_after = [step for item in after.split() for step in _steps(item, scope)]
    return Pattern(steps_before[::-1], steps_after)


def parse_pattern(written: str, scope: Scope, place: str, target: Sequence[str]) -> Pattern:
    """Parse a pattern in which `_`, or else a spelling in `target`, marks the occurrence. Errors start with `place`."""
    try:
        return _parse(written, target, scope)
    except ValueError as error:
        raise InputError(f'{place}, "{written}": {error}') from None


def parse_text_pattern(written: str, scope: Scope, place: str) -> Sequence[PatternStep]:
    """Parse a pattern that has no target word, and so must start with a word. Errors start with `place`."""
    try:
        steps = _parse(f"{_TARGET} {written}", [], scope).after if written.strip() else []
    except ValueError as error:
        raise InputError(f'{place}, "{written}": {error}') from None
    if not steps or isinstance(steps[0], Wildcard):
        raise InputError(f'{place}, "{written}": start it with a word')
    return steps

"""Patterns of tokens round an occurrence, matched for all occurrences at once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.hashing import hash_strings
from sensegrow.bootstrap.core.kernels.indexing import indices_where
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.text.prepared import Prepared

from .scope import Scope

TARGET = "_"
_LONGEST_GAP = 5


class Wildcard(Enum):
    TOKEN = "*"
    GAP = "..."
    NUMBER = "#"


Step = Wildcard | Array  # the latter: the keys of the spellings that will do


def one_of(words: str) -> Array:
    return hash_strings(words.split())


def walk(text: Prepared, token: Array, steps: Sequence[Step], direction: int) -> tuple[Array, Array]:
    """Take the steps from each token, within its sentence. For each way through: its start's index, and its end."""
    row = np.arange(len(token))
    for step in steps:
        if not len(token):
            break
        if step is Wildcard.GAP:
            reached = [walk(text, token, [Wildcard.TOKEN] * length, direction) for length in range(_LONGEST_GAP + 1)]
            moved, ends = map(np.concatenate, zip(*reached, strict=True))
            row, token = np.divmod(np.unique(row[moved] * len(text.tokens) + ends), max(len(text.tokens), 1))
            continue
        if isinstance(step, Wildcard):
            fits = text.spelling.digit | (step is Wildcard.TOKEN)
        else:
            fits = text.spelling.has_key(step)
        moved = indices_where(fits, text.tokens.type.take(token + direction, mode="clip"))
        following = token[moved] + direction
        inside = (following >= 0) & (following < len(text.tokens))
        moved = moved[inside & (text.sentence.take(following, mode="clip") == text.sentence[token[moved]])]
        row = row[moved]
        token = token[moved] + direction
    return row, token


@dataclass(frozen=True)
class Pattern:
    before: Sequence[Step]  # from the occurrence outwards
    after: Sequence[Step]

    def matches(self, text: Prepared, occurrences: Occurrences) -> Array:
        """The indices of the occurrences that the pattern fits."""
        left, _ = walk(text, occurrences.start, self.before, -1)
        return np.unique(left[walk(text, occurrences.stop[left] - 1, self.after, 1)[0]])


def _steps(item: str, scope: Scope) -> list[Step]:
    if item in [wildcard.value for wildcard in Wildcard]:
        return [Wildcard(item)]
    choices = [scope.tokens(choice) for choice in item.split("|")]
    if len(choices) > 1 and any(len(choice) != 1 for choice in choices):
        raise ValueError(f'each choice in "{item}" must be one word')
    return [
        hash_strings([form for word in words for form in scope.spellings(word)]) for words in zip(*choices, strict=True)
    ]


def parse_pattern(written: str, target: Sequence[str], scope: Scope) -> Pattern:
    """Parse a pattern whose occurrence is `_`, or else a spelling in `target`. Raises ValueError with the fix."""
    if any(mark in written for mark in ("\\", ".*", ".+", "(?", "^")):
        raise ValueError("patterns are not regular expressions: use words, a|b, * for a token, ... and # for a number")
    plain = re.sub(r"\s*\|\s*", "|", re.sub(r"…|\.\.\.", " ... ", written.lower()))
    padded = f" {' '.join(plain.split())} "
    mark = next((each for each in (TARGET, *target) if f" {each} " in padded), None)
    if mark is None or padded.split().count(TARGET) > 1 or padded == f" {mark} ":
        raise ValueError(f'write the word, or "{TARGET}" in its place, once and with something beside it')
    before, _, after = padded.partition(f" {mark} ")
    left, right = ([step for item in side.split() for step in _steps(item, scope)] for side in (before, after))
    return Pattern(left[::-1], right)

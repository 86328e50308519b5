"""A user's rules for single texts, in TOML: words and patterns that vote for a label."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.corpus.tables import read_text
from sensegrow.bootstrap.tasks.sentences.representations import token_keys
from sensegrow.bootstrap.text.prepared import Prepared
from sensegrow.rules.api import USER_WEIGHT
from sensegrow.rules.patterns import TARGET, Step, Wildcard, parse_pattern, walk
from sensegrow.rules.scope import Scope, checked_weight


class _Written(msgspec.Struct, forbid_unknown_fields=True):
    label: str | int
    name: str = ""
    cues: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    weight: float = USER_WEIGHT


class _File(msgspec.Struct, forbid_unknown_fields=True):
    rule: list[dict[str, object]]


@dataclass(frozen=True)
class CueRule:
    name: str
    label: int
    weight: float
    patterns: Sequence[Sequence[Step]]  # each starts with a word

    def fires(self, text: Prepared) -> Array:
        """The documents that have one of the patterns."""
        keys, found = token_keys(text), []
        for first, *rest in self.patterns:
            assert not isinstance(first, Wildcard)
            found.append(walk(text, np.flatnonzero(np.isin(keys, first)), rest, 1)[1])
        return np.unique(text.document[np.concatenate(found)])


def _steps(written: str, scope: Scope, place: str) -> Sequence[Step]:
    try:
        steps = (
            parse_pattern(f"{TARGET} {written}", [], scope.spellings, scope.lexicon.language).after
            if written.strip()
            else []
        )
    except ValueError as error:
        raise InputError(f'{place}, "{written}": {error}') from None
    if not steps or isinstance(steps[0], Wildcard):
        raise InputError(f'{place}, "{written}": start it with a word')
    return steps


def load_cues(path: str, labels: Sequence[str], scope: Scope) -> list[CueRule]:
    if not path.lower().endswith(".toml"):
        raise InputError(f"--rules {path}: rules for sentences are TOML; give a .toml file")
    try:
        tables = msgspec.toml.decode(read_text(path), type=_File).rule
    except (msgspec.MsgspecError, RecursionError) as error:
        raise InputError(f"{path}: {error}; start each rule with the line [[rule]]") from error
    rules, known = [], [label.casefold() for label in labels]
    for number, table in enumerate(tables, 1):
        place = f"{path}, rule {number}"
        try:
            written = msgspec.convert(table, _Written)
        except msgspec.ValidationError as error:
            raise InputError(f"{place}: {error}; a rule has a label, and lists of cues or patterns") from error
        if (label := str(written.label).casefold()) not in known:
            raise InputError(f'{place}: the seeds have no label "{written.label}"; write {", ".join(labels)}')
        if not (patterns := [_steps(each, scope, place) for each in (*written.cues, *written.patterns)]):
            raise InputError(f"{place}: it could never fire; give it cues or patterns")
        name = written.name or f"{os.path.basename(path).rpartition('.')[0]}_{number}"
        rules.append(CueRule(name, known.index(label), checked_weight(written.weight, place), patterns))
    return rules

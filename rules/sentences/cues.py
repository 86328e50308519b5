"""A user's rules for single texts, in TOML: words and patterns that vote for a label."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.tasks.sentences.representations import token_keys

from ..api import USER_WEIGHT
from ..patterns import TARGET, Step, Wildcard, parse_pattern, walk
from ..scope import Scope, checked_weight
from .regexes import RegexRule, compiled
from .texts import Labels, Texts, votes_for


class _Written(msgspec.Struct, forbid_unknown_fields=True):
    label: str | int
    name: str = ""
    cues: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    regex: str | None = None
    weight: float | None = None


class _File(msgspec.Struct, forbid_unknown_fields=True):
    rule: tuple[dict[str, object], ...] = ()
    weights: dict[str, object] = msgspec.field(default_factory=dict)


@dataclass(frozen=True)
class CueRule:
    name: str
    label: int
    weight: float
    patterns: Sequence[Sequence[Step]]  # each starts with a word
    expression: RegexRule | None = None

    def votes(self, texts: Texts) -> Votes:
        """Vote for the texts that have one of the patterns, or that the expression matches."""
        matched = self.expression.votes(texts) if self.expression else Votes()
        if matched.errors:
            return matched
        text = texts.prepared
        rows = [matched.row]
        keys = token_keys(text)
        for first, *rest in self.patterns:
            assert not isinstance(first, Wildcard)
            rows.append(text.document[walk(text, np.flatnonzero(np.isin(keys, first)), rest, 1)[1]])
        return votes_for(self.label, np.unique(np.concatenate(rows)))


def _steps(written: str, scope: Scope, place: str) -> Sequence[Step]:
    try:
        steps = parse_pattern(f"{TARGET} {written}", [], scope).after if written.strip() else []
    except ValueError as error:
        raise InputError(f'{place}, "{written}": {error}') from None
    if not steps or isinstance(steps[0], Wildcard):
        raise InputError(f'{place}, "{written}": start it with a word')
    return steps


def class_cues(scope: Scope) -> list[CueRule]:
    """A rule for each class that has cues in its table."""
    scope.expect(scope.inventory.cues.to_pylist())
    named = zip(scope.inventory.sense.to_pylist(), scope.inventory.cues.to_pylist(), strict=True)
    return [
        CueRule(f"cues_{name}", label, USER_WEIGHT, [_steps(cue, scope, f"the cues of {name}") for cue in cues])
        for label, (name, cues) in enumerate(named)
        if cues
    ]


def _rule(table: dict[str, object], name: str, place: str, labels: Labels, scope: Scope) -> CueRule:
    try:
        written = msgspec.convert(table, _Written)
    except msgspec.ValidationError as error:
        raise InputError(f"{place}: {error}; a rule has a label, and lists of cues or patterns, or a regex") from error
    label = labels.number(written.label, place)
    patterns = [_steps(each, scope, place) for each in (*written.cues, *written.patterns)]
    if not (patterns or written.regex):
        raise InputError(f"{place}: it could never fire; give it cues, patterns or a regex")
    weight = USER_WEIGHT if written.weight is None else checked_weight(written.weight, place)
    expression = RegexRule("", label, weight, compiled(written.regex, place)) if written.regex else None
    return CueRule(written.name or name, label, weight, patterns, expression)


def load_cues(source: str, path: str, labels: Labels, scope: Scope) -> tuple[list[CueRule], dict[str, float]]:
    """The file's rules, and the weights that it gives to any rule by name."""
    try:
        written = msgspec.toml.decode(source, type=_File)
        stem = os.path.basename(path).rpartition(".")[0]
    except (msgspec.MsgspecError, RecursionError) as error:
        raise InputError(f"{path}: {error}; start each rule with the line [[rule]]") from error
    if not (written.rule or written.weights):
        raise InputError(f"{path} has no rule; start each with the line [[rule]]")
    scope.expect(value for table in written.rule for name, value in table.items() if name in ("cues", "patterns"))
    rules = [
        _rule(table, f"{stem}_{number}", f"{path}, rule {number}", labels, scope)
        for number, table in enumerate(written.rule, 1)
    ]
    return rules, {
        name: checked_weight(weight, f"{path}, [weights] {name}") for name, weight in written.weights.items()
    }

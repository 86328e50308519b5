"""Store, read, name and weigh a user's rules files, alike for rules about target words and about whole texts."""

import dataclasses
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.validation import convert_or_refuse, parse_toml, refuse_unknown
from sensegrow.bootstrap.corpus.tables import read_text
from sensegrow.bootstrap.storage import bundles
from sensegrow.bootstrap.tagging.model import Model, RuleFile

from .api import USER_WEIGHT, Unstated, UserRule, marked_rules
from .scope import Scope

_MAX_WEIGHT = 100
_WHOLE_SENTENCE = 1 << 20  # more tokens than any sentence has
# The keys of a `[[rule]]` table with a target word, and of one without.
_WORD_KEYS = ("name", "word", "sense", "weight", "within", "cues", "collocations", "patterns")
_TEXT_KEYS = ("name", "label", "weight", "cues", "patterns", "regex")
_NotBlank = Annotated[str, msgspec.Meta(pattern=r"\S")]
_Distance = Annotated[int, msgspec.Meta(ge=1)]


def store_rules(
    paths: Sequence[str], folder: str, table_as_json: Callable[[str], bytes] | None = None
) -> tuple[RuleFile, ...]:
    """Copy rules files into a model's folder, where workers find them and people can read them. Drop duplicates.

    A file that is neither Python nor TOML is refused, unless `table_as_json` is given to convert it.
    """
    stored: dict[str, RuleFile] = {}
    for path in paths:
        extension = path.rpartition(".")[2].lower()
        if table_as_json and not path.lower().endswith((".py", ".toml")):
            name = bundles.store_file(table_as_json(path), folder, "rules", "json")
        elif extension in ("py", "toml"):
            name = bundles.store_file(read_text(path).encode(), folder, "rules", extension)
        else:
            raise InputError(f"--rules {path}: give a Python file (.py) or a TOML file (.toml)")
        stored.setdefault(name, RuleFile(path, name))
    return tuple(stored.values())


def is_all_code_named(model: Model, paths: Sequence[str]) -> bool:
    """Tell whether each Python rules file of a model is a copy of one of `paths`. To name one is consent to run it."""
    stored = {read_text(model.path(file.stored)) for file in model.rules if file.is_code}
    return not stored or stored <= set(map(read_text, paths))


def checked_weight(weight: object, place: str) -> float:
    """Return a user's rule weight as a float, or raise an `InputError` whose message starts with `place`."""
    if isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 <= weight <= _MAX_WEIGHT:
        raise InputError(f"{place}: the weight must be a number from 0 to {_MAX_WEIGHT}, and not {weight!r}")
    return weight if isinstance(weight, Unstated) else float(weight)


class RuleTable(msgspec.Struct):
    """A TOML `[[rule]]` table: about the occurrences of `word` or, if there is none, about whole texts."""

    label: str | int  # the class to vote for; with a word, the file's `sense`
    name: str = ""
    weight: float | None = None
    cues: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()  # with a word, the file's `collocations` too
    regex: str | None = None  # only without a word
    word: str | None = None
    within: int = _WHOLE_SENTENCE  # the greatest distance from the word to a cue, in tokens

    def vote_weight(self, place: str) -> float:
        """Return the stated weight, checked, or else the default that a learned weight replaces."""
        return USER_WEIGHT if self.weight is None else checked_weight(self.weight, place)


def _strings(table: dict[str, Any], key: str, place: str) -> tuple[str, ...]:
    complaint = f'{place}: "{key}" must be a list of words in quotes, none of them empty'
    value = convert_or_refuse(table.get(key, []), _NotBlank | list[_NotBlank], complaint)
    return (value,) if isinstance(value, str) else tuple(value)


def _word_table(table: dict[str, Any], place: str) -> RuleTable:
    refuse_unknown(table, _WORD_KEYS, place)
    table = {"name": "", "within": _WHOLE_SENTENCE, **table}
    for key in ("word", "sense", "name"):
        convert_or_refuse(table.get(key), str, f'{place}: it needs "{key}", one string in quotes')
    cues = _strings(table, "cues", place)
    patterns = _strings(table, "collocations", place) + _strings(table, "patterns", place)
    if not (cues or patterns):
        raise InputError(f"{place}: it could never fire; give it cues, collocations or patterns")
    for cue in cues:
        if "*" in cue:
            advice = "a cue has no wildcards; write the word, which matches in any inflection"
            raise InputError(f'{place}, "{cue}": {advice}')
    within = convert_or_refuse(table["within"], _Distance, f'{place}: "within" must be a number of tokens, 1 or more')
    within = min(within, _WHOLE_SENTENCE)
    return RuleTable(table["sense"], table["name"], table.get("weight"), cues, patterns, None, table["word"], within)


def _text_table(table: dict[str, Any], place: str) -> RuleTable:
    advice = "a rule has a label, and lists of cues or patterns, or a regex"
    for key in table:
        if key not in _TEXT_KEYS:
            raise InputError(f"{place}: Object contains unknown field `{key}`; {advice}")
    try:
        return msgspec.convert(table, RuleTable)
    except msgspec.ValidationError as error:
        raise InputError(f"{place}: {error}; {advice}") from error


class _TomlFile(msgspec.Struct, forbid_unknown_fields=True):
    rule: tuple[dict[str, Any], ...] = ()
    weights: dict[str, Any] = msgspec.field(default_factory=dict)


def _parse_file(source: str, path: str, has_targets: bool) -> _TomlFile:
    advice = "start each rule with the line [[rule]]"
    if has_targets:
        parsed = parse_toml(source, path)
        refuse_unknown(parsed, _TomlFile.__struct_fields__, path)
        return convert_or_refuse(parsed, _TomlFile, f"{path}: {advice}, and the weights with [weights]")
    try:
        return msgspec.toml.decode(source, type=_TomlFile)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise InputError(f"{path}: {error}; {advice}") from error


@dataclass
class RuleLoader(ABC):
    """Collects the rules of a model's files under unique names. A subclass compiles them for words or for texts."""

    scope: Scope
    rules: dict[str, Any] = field(default_factory=dict, init=False)  # by name, in the order of the files
    weights: dict[str, float] = field(default_factory=dict, init=False)  # from `[weights]` tables, by rule name
    _weight_paths: dict[str, str] = field(default_factory=dict, init=False)  # the file that gave each of `weights`

    has_targets = True  # whether a rule is about target words, and not about whole texts

    @abstractmethod
    def compile_table(self, table: RuleTable, place: str) -> Any:
        """Turn a `[[rule]]` table into a rule, or return None if it does not apply to this run."""

    @abstractmethod
    def compile_function(self, function: UserRule, path: str, place: str) -> Any:
        """Turn a function that is marked with `@rule` into a rule."""

    @abstractmethod
    def choose_name(self, given: str, default: str, path: str) -> str:
        """Return a unique name for a rule that the file `path` calls `given`, which may be empty."""

    def unused_name(self, name: str, reserved: Collection[str] = ()) -> str:
        """Append underscores to a name until no loaded rule has it and it is not in `reserved`."""
        while name in self.rules or name in reserved:
            name += "_"
        return name

    def add(self, rule: Any, path: str = "", default_name: str = "") -> None:
        """Add a compiled rule from the file `path`, under a unique name."""
        name = self.choose_name(rule.name, default_name, path)
        self.rules[name] = dataclasses.replace(rule, name=name)

    def add_files(self, model: Model) -> None:
        """Load all the rules files of a model; the Python ones only if `model.run_code`."""
        for file in model.rules:
            self.add_file(file, read_text(model.path(file.stored)), model.run_code)

    def add_file(self, file: RuleFile, source: str, run_code: bool) -> None:
        """Load a TOML or Python rules file whose text is `source`."""
        if not file.is_code:
            self.add_toml(source, file.source)
        elif run_code:
            self._add_python(source, file.source)

    def add_toml(self, source: str, path: str) -> None:
        """Load the rules and the `[weights]` of a TOML file. An unnamed rule gets the file's stem and its number."""
        file = _parse_file(source, path, self.has_targets)
        if not (file.rule or file.weights):
            complaint = f"{path} has no rule; start each with the line [[rule]]"
            if not self.has_targets:
                raise InputError(complaint)
            self.scope.warn(complaint)
        phrase_keys = _WORD_KEYS if self.has_targets else ("cues", "patterns")
        self.scope.preload(value for table in file.rule for key, value in table.items() if key in phrase_keys)

        check_table = _word_table if self.has_targets else _text_table
        rules = []
        for number, table in enumerate(file.rule, 1):
            place = f"{path}, rule {number}"
            rules.append(self.compile_table(check_table(table, place), place))
        for name, weight in file.weights.items():
            self.weights[name] = checked_weight(weight, f"{path}, [weights] {name}")
            self._weight_paths[name] = path
        stem = os.path.basename(path).rpartition(".")[0]
        for number, rule in enumerate(rules, 1):
            if rule is not None:
                self.add(rule, path, f"{stem}_{number}")

    def _add_python(self, source: str, path: str) -> None:
        functions = marked_rules(source, path)
        rules = [self.compile_function(function, path, f'{path}, rule "{function.name}"') for function in functions]
        for rule in rules:
            self.add(rule, path)

    def warn_of_unused_weights(self, advice: str, built_in: Collection[str] = ()) -> None:
        """Warn of each entry of `[weights]` that names neither a loaded rule nor one of `built_in`."""
        for name, path in self._weight_paths.items():
            if name not in self.rules and name not in built_in:
                self.scope.warn(f'{path}, [weights]: no rule in use is named "{name}"; {advice}')

    def weighted(self, rules: Collection[Any]) -> list[Any]:
        """Return copies of these rules, with any weight that `self.weights` has for their names."""
        return [dataclasses.replace(rule, weight=self.weights.get(rule.name, rule.weight)) for rule in rules]

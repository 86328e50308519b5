"""Give a model's tagger its rules: the user's, then the built-in ones."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow.compute as pc

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.corpus.tables import read_text
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.evidence.teacher import TEACHER, TeacherRule
from sensegrow.bootstrap.evidence.votes import LEARNED, LearnedWeights
from sensegrow.bootstrap.inventory.abbreviations import LongForms
from sensegrow.bootstrap.storage import bundles
from sensegrow.bootstrap.tagging.model import Model, RuleFile
from sensegrow.bootstrap.tagging.tagger import COLLOCATION, COLLOCATION_WEIGHT, Tagger
from sensegrow.bootstrap.text.languages import ENGLISH

from .abbreviations.meanings import DefinedSenses
from .abbreviations.voting import DefinedAbbreviations, MentionedLongForms
from .aligned.align import ALIGNMENTS, AlignedText
from .api import Unstated
from .cues import InventoryCues
from .definitions import DefinitionalPatterns
from .longer_names import LongerNames
from .names import Names
from .python_file import load_python
from .relatives import MonosemousRelatives
from .scope import Scope
from .toml_file import load_toml

_RESERVED = (
    *(each.name for each in (AlignedText, InventoryCues, Names, DefinitionalPatterns, MonosemousRelatives)),
    COLLOCATION,
)
# A user's rule may have one of the other names, and then takes the place of ours.
BUILT_IN = (*_RESERVED, DefinedAbbreviations.name, MentionedLongForms.name, LongerNames.name, TEACHER.name)


def store_rules(paths: Sequence[str], folder: str) -> tuple[RuleFile, ...]:
    """Copy rules files among a model's, as they are, so that workers find them and people can read them."""
    stored: dict[str, str] = {}
    for path in paths:
        ending = path.rpartition(".")[2].lower()
        if ending not in ("py", "toml"):
            raise InputError(f"--rules {path}: give a Python file (.py) or a TOML file (.toml)")
        stored.setdefault(bundles.store_file(read_text(path).encode(), folder, "rules", ending), path)
    return tuple(RuleFile(path, name) for name, path in stored.items())


def is_all_named(model: Model, paths: Sequence[str]) -> bool:
    """Whether each Python file that a model stores is a copy of one of these. To name a file is consent to run it."""
    stored = {read_text(model.path(rule.stored)) for rule in model.rules if rule.is_code}
    return not stored or stored <= set(map(read_text, paths))


def _built_in(model: Model, scope: Scope) -> list[Any]:
    rules: list[Any] = [AlignedText(model.load(ALIGNMENTS))] if model.has(ALIGNMENTS) else []
    if answers := model.get(TEACHER):
        rules.insert(0, TeacherRule(answers, scope.inventory, answers.weight))
    if pc.any(pc.greater(scope.inventory.cues.value_lengths(), 0)).as_py():
        rules.append(InventoryCues(scope))
    if scope.inventory.is_other.any():
        rules.append(Names(scope))
    if scope.inventory.is_other.any() and scope.inventory.is_proper.any():
        rules.append(LongerNames(scope))
    if long_forms := LongForms.of(scope.inventory):
        defined = DefinedSenses(scope.inventory, long_forms, scope.lexicon.language)
        rules += [DefinedAbbreviations(defined, model.closed), MentionedLongForms(defined, model.closed)]
    if scope.lexicon.language.code == ENGLISH.code:
        rules.append(DefinitionalPatterns(scope))
    return [*rules, MonosemousRelatives(scope)]


def _users(model: Model, scope: Scope) -> tuple[list[Any], dict[str, float]]:
    """The user's rules, and the weights that are learned for them, or that TOML files give to any rule."""
    rules: dict[str, Any] = {}
    weights: dict[str, tuple[float, str]] = {}
    for file in model.rules:
        source = read_text(model.path(file.stored))
        own: list[Any] = []
        if not file.is_code:
            own, given = load_toml(source, file.source, scope)
            weights |= {name: (weight, file.source) for name, weight in given.items()}
        elif model.run_code:
            own = load_python(source, file.source, scope)
        for each in own:
            if each.name in (*rules, *_RESERVED):
                raise InputError(f'{file.source}: there is another rule named "{each.name}"; rename this one')
            name = each.name or f"{os.path.basename(file.source).rpartition('.')[0]}_{each.number}"
            while name in rules:
                name += "_"
            rules[name] = dataclasses.replace(each, name=name)
    for name, (_, source) in weights.items():
        if name not in (*rules, *BUILT_IN):
            scope.warn(
                f'{source}, [weights]: no rule in use is named "{name}"; there are {", ".join([*rules, *BUILT_IN])}'
            )
    learned = model.get(LEARNED) or LearnedWeights({}, {})
    unstated = {
        name: weight
        for name, weight in learned.weight.items()
        if name in rules and isinstance(rules[name].weight, Unstated)
    }
    return list(rules.values()), unstated | {name: weight for name, (weight, _) in weights.items()}


def load_tagger(
    model: Model, threads: int = 1, warn: Callable[[str], None] = lambda _: None, reporter: Reporter | None = None
) -> Tagger:
    """The model's tagger with its rules; Python ones only if `model.run_code`. The rest is as for `Model`'s."""
    tagger = model.load_tagger(threads, reporter)
    if not model.has_named_senses:  # rules go by what is said of a sense
        return dataclasses.replace(tagger, collocation=0)
    scope = Scope(model.load(WORDNET), tagger.lexicon, tagger.inventory, warn)
    own, weights = _users(model, scope)
    ours = [each for each in _built_in(model, scope) if each.name not in {rule.name for rule in own}]
    rules = [dataclasses.replace(each, weight=weights.get(each.name, each.weight)) for each in own + ours]
    return dataclasses.replace(
        tagger, rules=rules, user_rules=len(own), collocation=weights.get(COLLOCATION, COLLOCATION_WEIGHT)
    )


def unweighted(tagger: Tagger) -> list[int]:
    """The numbers of the rules whose weight is neither given nor learned."""
    return [number for number, rule in enumerate(tagger.rules) if isinstance(rule.weight, Unstated)]

"""Load a model's tagger together with its rules: the user's first, and then the built-in ones."""

import dataclasses
from collections.abc import Callable
from typing import Any

import pyarrow.compute as pc

from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.evidence.votes import LEARNED, TEACHER, LearnedWeights, TeacherRule
from sensegrow.bootstrap.inventory.abbreviations import LongForms
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.tagger import COLLOCATION, COLLOCATION_WEIGHT, Tagger
from sensegrow.bootstrap.text.languages import ENGLISH

from .abbreviations import DefinedAbbreviations, DefinedSenses, MentionedLongForms
from .aligned import ALIGNMENTS, AlignedText
from .api import Unstated
from .context_rules import DefinitionalPatterns, InventoryCues, MonosemousRelatives
from .names import LongerNames, Names
from .scope import Scope
from .word_rules import WordRuleLoader

# No rule of the user's may have one of these names.
_RESERVED = (
    AlignedText.name,
    InventoryCues.name,
    Names.name,
    DefinitionalPatterns.name,
    MonosemousRelatives.name,
    COLLOCATION,
)
# A user's rule may have one of the other names, and then replaces the built-in rule.
BUILT_IN = (*_RESERVED, DefinedAbbreviations.name, MentionedLongForms.name, LongerNames.name, TEACHER.name)


def _built_in_rules(model: Model, scope: Scope) -> list[Any]:
    """Return the built-in rules that apply to this model. To add one, add it here and its name to `BUILT_IN`."""
    inventory = scope.inventory
    rules: list[Any] = []
    answers = model.get(TEACHER)
    if answers:
        rules.append(TeacherRule(answers, inventory, answers.weight, closed=model.closed))
    if model.has(ALIGNMENTS):
        rules.append(AlignedText(model.load(ALIGNMENTS)))
    if pc.any(pc.greater(inventory.cues.value_lengths(), 0)).as_py():
        rules.append(InventoryCues(scope))
    if inventory.is_other.any():
        rules.append(Names(scope))
    if inventory.is_other.any() and inventory.is_proper.any():
        rules.append(LongerNames(scope))
    long_forms = LongForms.of(inventory)
    if long_forms:
        defined = DefinedSenses(inventory, long_forms, scope.lexicon.language)
        rules += [DefinedAbbreviations(defined, model.closed), MentionedLongForms(defined, model.closed)]
    if scope.lexicon.language.code == ENGLISH.code:
        rules.append(DefinitionalPatterns(scope))
    return [*rules, MonosemousRelatives(scope)]


def load_tagger(
    model: Model, threads: int = 1, warn: Callable[[str], None] = lambda _: None, reporter: Reporter | None = None
) -> Tagger:
    """Load a model's tagger with the built-in rules and the user's, but Python files only if `model.run_code`.

    `warn` is called where a rules file names something that the run lacks, such as a word. Only an encoder uses
    `threads` and `reporter`.
    """
    tagger = model.load_tagger(threads, reporter)
    if not model.has_named_senses:  # rules need the senses' names and descriptions
        return dataclasses.replace(tagger, collocation=0)
    scope = Scope(model.load(WORDNET), tagger.lexicon, tagger.inventory, warn)
    loader = WordRuleLoader(scope, _RESERVED)
    loader.add_files(model)
    loader.warn_of_unused_weights(f"there are {', '.join([*loader.rules, *BUILT_IN])}", BUILT_IN)
    learned = model.get(LEARNED) or LearnedWeights({}, {})
    for name, weight in learned.weight.items():
        if name in loader.rules and isinstance(loader.rules[name].weight, Unstated):
            loader.weights.setdefault(name, weight)
    built_in = [rule for rule in _built_in_rules(model, scope) if rule.name not in loader.rules]
    return dataclasses.replace(
        tagger,
        rules=loader.weighted([*loader.rules.values(), *built_in]),
        user_rules=len(loader.rules),
        collocation=loader.weights.get(COLLOCATION, COLLOCATION_WEIGHT),
    )


def unweighted_rule_indices(tagger: Tagger) -> list[int]:
    """Return the indices in `tagger.rules` of the rules whose weight is neither stated nor learned yet."""
    return [index for index, rule in enumerate(tagger.rules) if isinstance(rule.weight, Unstated)]

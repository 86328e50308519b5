"""Store a user's rules for whole texts with a model, and load them."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from sensegrow.bootstrap.core.reporter import UnusedInput
from sensegrow.bootstrap.corpus.tables import Row, read_text
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, LEXICON, WORDNET
from sensegrow.bootstrap.evidence.teacher import TEACHER
from sensegrow.bootstrap.storage import bundles
from sensegrow.bootstrap.tagging.model import Model, RuleFile

from ..loading import store_rules
from ..scope import Scope
from .cues import class_cues, load_cues
from .functions import Contexts, load_functions
from .regexes import read_rule_table, table_rules
from .texts import Labels, TextRule


def store_text_rules(paths: Sequence[str], folder: str, unused: UnusedInput) -> tuple[RuleFile, ...]:
    """Copy rules files among a model's. Any that is neither Python nor TOML is a table, and is kept as JSON."""
    stored: dict[str, RuleFile] = {}
    for path in paths:
        if path.lower().endswith((".py", ".toml")):
            (file,) = store_rules([path], folder)
        else:
            rows = [(row.number, {name: row.raw(name) for name in row.cells}) for row in read_rule_table(path, unused)]
            file = RuleFile(path, bundles.store_file(msgspec.json.encode(rows), folder, "rules", "json"))
        stored.setdefault(file.stored, file)
    return tuple(stored.values())


def load_text_rules(model: Model, warn: Callable[[str], None] = lambda _: None) -> list[TextRule]:
    """The user's rules, and then the classes' cues. Python ones are loaded only if `model.run_code`."""
    scope = Scope(model.load(WORDNET), model.load(LEXICON), inventory := model.load(INVENTORY), warn)
    is_described = any(inventory.description.to_pylist())
    labels = Labels(tuple(inventory.sense.to_pylist()), "classes" if is_described else "seeds")
    contexts = Contexts(model, labels)
    loaded = list[Any]()
    weights = dict[str, tuple[float, str]]()
    for file in model.rules:
        source = read_text(model.path(file.stored))
        if file.stored.endswith(".json"):
            rows = msgspec.json.decode(source, type=list[tuple[int, dict[str, str]]])
            loaded += table_rules([Row(file.source, *row) for row in rows], labels)
        elif not file.is_code:
            own, given = load_cues(source, file.source, labels, scope)
            loaded = loaded + own
            weights = weights | {name: (weight, file.source) for name, weight in given.items()}
        elif model.run_code:
            loaded += load_functions(source, file.source, contexts, labels)
    rules: dict[str, TextRule] = {}
    for each in [*loaded, *class_cues(scope)]:
        name = each.name
        while name in rules or name == TEACHER.name:
            name += "_"
        rules[name] = dataclasses.replace(each, name=name, weight=weights.get(name, [each.weight])[0])
    for name in weights.keys() - rules.keys():
        warn(f'{weights[name][1]}, [weights]: no rule in use is named "{name}"; "sensegrow rules RUN" lists them')
    return list(rules.values())

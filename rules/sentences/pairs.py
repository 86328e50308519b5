"""The rules that make a labelled pair from one sentence."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.sentences.relations import Relations
from sensegrow.bootstrap.tasks.sentences.tables import PARAPHRASE, LabelScheme
from sensegrow.bootstrap.tasks.sentences.training import require_positive

from . import syntax
from .lexical import Substitutes
from .words import Word, read_words

# For each rule: whether its pair is a paraphrase, and what the sentence says of its rewriting.
PAIR_RULES = {
    "synonym": (True, "entail"),
    "hypernym": (False, "entail"),
    "antonym": (False, "contradict"),
    "negation": (False, "contradict"),
    "passive": (True, "entail"),
    "scrambled": (False, "neutral"),
}
_SURE = 0.95  # the most that a made pair gets. It is an estimate, and was not measured.
_LONGEST = 40  # tokens

Rewrite = Callable[[Sequence[Word]], tuple[str, float] | None]


def rule_labels(task: LabelScheme, names: Sequence[str]) -> dict[str, int]:
    """The label that each rule gives, among the task's own. A rule that has none there is left out."""
    if task.name == PARAPHRASE:
        return {name: require_positive(task) if PAIR_RULES[name][0] else 1 - require_positive(task) for name in names}
    named = {
        stem: number
        for number, label in enumerate(task.labels)
        for stem in ("entail", "contradict", "neutral")
        if label.lower().startswith(stem)
    }
    if len(task.labels) == 2 and list(named) == ["entail"]:  # such as entailment and not_entailment
        named["contradict"] = named["neutral"] = 1 - named["entail"]
    return {name: named[PAIR_RULES[name][1]] for name in names if PAIR_RULES[name][1] in named}


@dataclass(frozen=True)
class MadePair:
    sentence: int  # among those given
    rule: str
    text: str
    confidence: float


def _certain(rewrite: Callable[[Sequence[Word]], str | None]) -> Rewrite:
    return lambda words: (text, 1.0) if (text := rewrite(words)) else None


class PairMaker:
    def __init__(self, model: Model, names: Sequence[str]) -> None:
        """`model` must tag WordNet's own senses."""
        self._tagger = model.load_tagger()
        self._wordnet = model.load(WORDNET)
        substitutes = Substitutes(Relations(self._wordnet, self._tagger.lexicon))
        rules: dict[str, Rewrite] = {
            "synonym": substitutes.synonym,
            "hypernym": substitutes.hypernym,
            "antonym": substitutes.antonym,
            "negation": _certain(syntax.negation),
            "passive": _certain(partial(syntax.passive, wordnet=self._wordnet)),
            "scrambled": _certain(syntax.scrambled),
        }
        self._rules = {name: rules[name] for name in names}

    def __call__(self, texts: list[str]) -> Iterator[MadePair]:
        for number, words in enumerate(read_words(texts, self._tagger, self._wordnet)):
            for name, rewrite in self._rules.items() if 0 < len(words) <= _LONGEST else ():
                if made := rewrite(words):
                    yield MadePair(number, name, made[0], _SURE * made[1])

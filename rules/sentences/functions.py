"""A user's Python rules for whole texts."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.evidence.model_parts import LEXICON, WORD_STATISTICS, WORDNET
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.classes.candidates import FAILED

from ..api import Context, Decide
from ..python_file import marked_rules, passage
from ..scope import checked_weight
from ..user_code import describe_failure
from .texts import Labels, Texts

_ABSTAINS = -1  # as Snorkel's functions do


class Contexts:
    """Makes the `Context` of each text once, for all the rules."""

    def __init__(self, model: Model, labels: Labels) -> None:
        self._model = model
        self._labels = labels
        self._last: tuple[Texts, list[Context]] | None = None

    def _made(self, texts: Texts) -> list[Context]:
        model = self._model
        text = texts.prepared
        contexts = []
        analysis = Analysis(text, model.load(LEXICON), model.load(WORD_STATISTICS))
        wordnet = model.load(WORDNET)
        for number, (written, doc_id) in enumerate(zip(texts.written, texts.doc_ids, strict=True)):
            own = passage(analysis, wordnet, text.document_offsets, number)
            words, lemmas, parts = (("", *each) for each in (own.words, own.lemmas, own.parts))  # token 0 is no word
            own = replace(own, text=written, words=words, lemmas=lemmas, parts=parts, doc_id=doc_id)
            contexts.append(Context(own, range(1), "", "", self._labels.names))
        return contexts

    def of(self, texts: Texts) -> list[Context]:
        last = self._last
        if last is None or last[0] is not texts:
            last = self._last = texts, self._made(texts)
        return last[1]


@dataclass(frozen=True)
class FunctionRule:
    name: str
    weight: float
    decide: Decide
    contexts: Contexts
    labels: Labels
    path: str

    def _label(self, answer: object) -> int | None:
        label = self.labels.find(answer) if isinstance(answer, str | int) else None
        if label is None and answer != _ABSTAINS:
            raise ValueError(f"it returned {answer!r:.60}; return one of {', '.join(self.labels.names[:10])}, or None")
        return label

    def votes(self, texts: Texts) -> Votes:
        given = dict[int, int]()
        first_error = ""
        label_of = cache(self._label)
        for row, context in enumerate(self.contexts.of(texts)):
            try:
                answer = self.decide(context)
                if answer is not None and (label := label_of(answer)) is not None:
                    given[row] = label
            except (Exception, SystemExit) as error:
                given[row] = FAILED
                first_error = first_error or describe_failure(error, self.path)
        rows = np.array([*given], np.int64)
        labels = np.array([*given.values()], np.int64)
        return Votes(rows, labels, errors=int((labels == FAILED).sum()), error=first_error)


def load_functions(source: str, path: str, contexts: Contexts, labels: Labels) -> list[FunctionRule]:
    rules = []
    for each in marked_rules(source, path):
        if each.words:
            raise InputError(f'{path}, rule "{each.name}": a rule for whole texts has no target; leave out words=')
        weight = checked_weight(each.weight, f'{path}, rule "{each.name}"')
        rules.append(FunctionRule(each.name, weight, each.decide, contexts, labels, path))
    return rules

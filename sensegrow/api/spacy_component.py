"""`nlp.add_pipe("sensegrow")`. spaCy finds this module by its entry point."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from sensegrow.api.labels import Label
from sensegrow.api.run import load
from sensegrow.api.spacy_spans import Mark, register_extensions, set_senses


class SenseComponent:
    """Puts the labels that have a sense in `doc.spans["senses"]`, and on their tokens."""

    def __init__(self, run: str | None, min_confidence: float, trust_rules: bool, encoder: bool) -> None:
        self._run = load(run, trust_rules=trust_rules, encoder=encoder)
        self._floor = min_confidence
        self._arguments = run, min_confidence, trust_rules, encoder
        register_extensions()

    def __reduce__(self) -> tuple[Any, ...]:
        return SenseComponent, self._arguments

    def _annotated(self, doc: Doc, labels: Sequence[Label]) -> Doc:
        marks = [
            Mark(label.start, label.end, label.sense, label.confidence, label.definition)
            for label in labels
            if label.sense
        ]
        set_senses(doc, marks)
        return doc

    def __call__(self, doc: Doc) -> Doc:
        return self._annotated(doc, self._run.tag(doc.text, self._floor))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            yield from map(self._annotated, batch, self._run.tag((doc.text for doc in batch), self._floor))


@Language.factory(
    "sensegrow", default_config={"run": None, "min_confidence": 0.0, "trust_rules": False, "encoder": True}
)
def make(
    nlp: Language, name: str, run: str | None, min_confidence: float, trust_rules: bool, encoder: bool
) -> SenseComponent:
    return SenseComponent(run, min_confidence, trust_rules, encoder)

"""The spaCy component of `nlp.add_pipe("sensegrow")`. spaCy finds this module by its entry point.

The senses must survive a later component that merges or splits tokens. spaCy stores a group's spans by token index,
and does not move them when the tokens change. So the group here realigns its spans, by their character offsets,
whenever it is read after a change.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup, Token
from spacy.util import minibatch

from sensegrow.api.labels import Label
from sensegrow.api.run import load

_GROUP = "senses"
_EXTENSIONS = ("sense", "sense_confidence", "sense_definition")
_EXTENSION_KEY = "._."  # spaCy keeps a value in `doc.user_data[(this, name, start_char, end_char or None)]`


def _clear_extensions(doc: Doc) -> None:
    prefixes = {(_EXTENSION_KEY, name) for name in _EXTENSIONS}
    for key in list(doc.user_data):
        if isinstance(key, tuple) and key[:2] in prefixes:
            del doc.user_data[key]


def _annotate(doc: Doc, labels: Iterable[Label]) -> list[Span]:
    """Reset a document's `._` sense attributes from these labels, and return the labels' spans.

    Of two labels on the same tokens, the last wins. So a token of nested mentions has the innermost.
    """
    _clear_extensions(doc)
    spans = {}
    for label in labels:
        span = doc.char_span(label.start, label.end, label.sense, alignment_mode="expand")
        if span is None:
            continue
        spans[span.start, span.end] = span
        values = dict(zip(_EXTENSIONS, (label.sense, label.confidence, label.definition), strict=True))
        extensions = span._
        for name, value in values.items():
            extensions.set(name, value)
            for token in span:
                _set_token_value(token, value, name)
    return list(spans.values())


class _SenseSpans(SpanGroup):
    """A group of sense spans that follows merges and splits of its document's tokens."""

    def __init__(self, doc: Doc, labels: Sequence[Label]) -> None:
        super().__init__(doc, name=_GROUP)
        self._labels = labels
        self._token_count: int | None = None  # of the document, when the spans were last aligned

    def realign(self) -> None:
        """Rebuild the spans and their `._` attributes from character offsets, if the number of tokens has changed."""
        doc = self.doc
        if len(doc) != self._token_count:
            self._token_count = len(doc)
            if super().__len__():  # this empties the group, where `del` can crash spaCy
                self.from_bytes(SpanGroup(doc, name=self.name, attrs=self.attrs).to_bytes())
            for span in _annotate(doc, self._labels):
                self.append(span)

    def __len__(self) -> int:
        self.realign()
        return super().__len__()

    def __getitem__(self, index: int) -> Span:
        self.realign()
        return super().__getitem__(index)

    def __iter__(self) -> Iterator[Span]:
        self.realign()
        return super().__iter__()

    def to_bytes(self) -> bytes:
        self.realign()
        return super().to_bytes()

    def copy(self, doc: Doc | None = None) -> "_SenseSpans":
        duplicate = _SenseSpans(self.doc if doc is None else doc, self._labels)
        duplicate._token_count = self._token_count
        return duplicate.from_bytes(super().to_bytes())


def _token_value(token: Token, name: str) -> Any:
    group = token.doc.spans.get(_GROUP)
    if isinstance(group, _SenseSpans):
        group.realign()
    return token.doc.user_data.get((_EXTENSION_KEY, name, token.idx, None))


def _set_token_value(token: Token, value: Any, name: str) -> None:
    token.doc.user_data[_EXTENSION_KEY, name, token.idx, None] = value


def _register_extensions() -> None:
    for name in _EXTENSIONS:
        getter = partial(_token_value, name=name)
        setter = partial(_set_token_value, name=name)
        Token.set_extension(name, getter=getter, setter=setter, force=True)
        Span.set_extension(name, default=None, force=True)


class SenseComponent:
    """A spaCy component that puts word senses in `doc.spans["senses"]`, and under `._` of those spans' tokens."""

    def __init__(self, run: str | None, min_confidence: float, trust_rules: bool, encoder: bool) -> None:
        self._run = load(run, trust_rules=trust_rules, encoder=encoder)
        self._min_confidence = min_confidence
        self._arguments = run, min_confidence, trust_rules, encoder
        _register_extensions()

    def __reduce__(self) -> tuple[Any, ...]:
        return SenseComponent, self._arguments

    def _annotated(self, doc: Doc, labels: Sequence[Label]) -> Doc:
        doc.spans[_GROUP] = _SenseSpans(doc, [label for label in labels if label.sense])
        doc.spans[_GROUP].realign()
        return doc

    def __call__(self, doc: Doc) -> Doc:
        return self._annotated(doc, self._run.tag(doc.text, self._min_confidence))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            yield from map(self._annotated, batch, self._run.tag((doc.text for doc in batch), self._min_confidence))


@Language.factory(
    "sensegrow", default_config={"run": None, "min_confidence": 0.0, "trust_rules": False, "encoder": True}
)
def make(
    nlp: Language, name: str, run: str | None, min_confidence: float, trust_rules: bool, encoder: bool
) -> SenseComponent:
    """Build the spaCy component from its config."""
    return SenseComponent(run, min_confidence, trust_rules, encoder)

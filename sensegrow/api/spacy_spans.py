"""Keep senses on a spaCy `Doc`, also when a later component merges or splits its tokens.

spaCy stores a group's spans by token index, and does not move them when the tokens change. So the group here places
its spans again, by their characters, whenever it is read after a change.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from spacy.tokens import Doc, Span, SpanGroup, Token

_GROUP = "senses"
_EXTENSIONS = ("sense", "sense_confidence", "sense_definition")
_EXTENSION_KEY = "._."  # spaCy keeps a value in `doc.user_data[(this, name, start_char, end_char or None)]`


@dataclass(frozen=True)
class Mark:
    """Some characters of a text, and their values for the extensions."""

    start: int
    end: int
    sense: str
    sense_confidence: float
    sense_definition: str | None


def _clear_extensions(doc: Doc) -> None:
    ours = {(_EXTENSION_KEY, name) for name in _EXTENSIONS}
    for key in list(doc.user_data):
        if isinstance(key, tuple) and key[:2] in ours:
            del doc.user_data[key]


def _annotate(doc: Doc, marks: Iterable[Mark]) -> list[Span]:
    """Set the extensions from these marks alone, and give their spans. Of two with the same tokens, the last stands."""
    _clear_extensions(doc)
    spans = {}
    for mark in marks:
        span = doc.char_span(mark.start, mark.end, mark.sense, alignment_mode="expand")
        if span is None:
            continue
        spans[span.start, span.end] = span
        for holder in (span, *span):
            for name in _EXTENSIONS:
                holder._.set(name, getattr(mark, name))
    return list(spans.values())


class _SenseSpans(SpanGroup):
    """The spans of a document's senses. Placing them also sets the extensions of those spans and their tokens."""

    def __init__(self, doc: Doc, marks: Sequence[Mark]) -> None:
        super().__init__(doc, name=_GROUP)
        self._marks = marks
        self._tokens: int | None = None  # how many the document had when the spans were placed

    def follow_tokens(self) -> None:
        """Place the spans, unless that was done for the present number of tokens."""
        doc = self.doc
        if len(doc) != self._tokens:
            self._tokens = len(doc)
            placed = SpanGroup(doc, name=self.name, attrs=self.attrs, spans=_annotate(doc, self._marks))
            self.from_bytes(placed.to_bytes())  # a group has no other way to replace all its spans

    def __len__(self) -> int:
        self.follow_tokens()
        return super().__len__()

    def __getitem__(self, number: int) -> Span:
        self.follow_tokens()
        return super().__getitem__(number)

    def __iter__(self) -> Iterator[Span]:
        self.follow_tokens()
        return super().__iter__()

    def to_bytes(self) -> bytes:
        self.follow_tokens()
        return super().to_bytes()

    def copy(self, doc: Doc | None = None) -> "_SenseSpans":
        twin = _SenseSpans(self.doc if doc is None else doc, self._marks)
        twin._tokens = self._tokens
        return twin.from_bytes(super().to_bytes())


def set_senses(doc: Doc, marks: Sequence[Mark]) -> None:
    """Give a document these senses, in place of any that it has."""
    doc.spans[_GROUP] = _SenseSpans(doc, marks)
    doc.spans[_GROUP].follow_tokens()


def _token_value(token: Token, name: str) -> Any:
    group = token.doc.spans.get(_GROUP)
    if isinstance(group, _SenseSpans):
        group.follow_tokens()
    return token.doc.user_data.get((_EXTENSION_KEY, name, token.idx, None))


def _set_token_value(token: Token, value: Any, name: str) -> None:
    token.doc.user_data[_EXTENSION_KEY, name, token.idx, None] = value


def register_extensions() -> None:
    for name in _EXTENSIONS:
        getter = partial(_token_value, name=name)
        setter = partial(_set_token_value, name=name)
        Token.set_extension(name, getter=getter, setter=setter, force=True)
        Span.set_extension(name, default=None, force=True)

"""The texts that `tag`, `predict` and the estimator are given: a list, a column or a table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from sensegrow.api import frames
from sensegrow.api.labels import Label, TaggedText
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.corpus.documents import encodable
from sensegrow.bootstrap.corpus.records import as_paragraphs
from sensegrow.bootstrap.tasks.sentences.tables import Items, text_columns

_AT_ONCE = 1_000_000  # characters
_FEWEST_TOKENS = 3


@dataclass(frozen=True)
class Texts:
    strings: list[str]
    index: Any = None  # of a pandas column


def _many(given: Any, what: str) -> Any:
    """The argument as a table or a sequence. One text or a path would be read a character at a time, if at all."""
    if isinstance(given, str):
        raise TypeError(f"{what} takes many texts; put this one in a list")
    if isinstance(given, bytes) or not (isinstance(given, Iterable) or frames.is_frame(given)):
        raise TypeError(f"{what} takes strings, or a table of them, not {type(given).__name__}")
    return frames.collected(given)


def _cells(column: Any, name: str, what: str) -> list[Any]:
    """The values of a table's column, as in a corpus file: a list of strings is paragraphs."""
    return [as_paragraphs(cell) for cell in frames.text_values(column, name, what)]


def texts_of(given: Any, what: str) -> Texts:
    """The texts of an iterable, a column or a table. An empty cell is an empty text."""
    given = _many(given, what)
    if frames.is_table(given):
        (column,) = frames.named_columns(given, ["text"], what)
        values = ["" if cell is None else cell for cell in _cells(column, "text", what)]
    else:
        column = frames.flattened(given)
        values = frames.text_values(column, "text", what)
        if frames.has_empty_cells(column):
            values = ["" if cell is None else cell for cell in values]
    for value in values:
        if not isinstance(value, str):
            advice = "; for lists of tokens, add tokens=True" if isinstance(value, list) and what == "tag" else ""
            raise TypeError(f"{what} takes strings, not {type(value).__name__}{advice}")
    return Texts(values, frames.index_of(column))


def items_of(given: Any, task: str) -> Items:
    """The texts or pairs to predict for: of an iterable, a column, or a table with the task's columns."""
    given = _many(given, "predict")
    names = text_columns(task)
    if frames.is_table(given):
        columns = frames.named_columns(given, names, "predict")
        sides = [_cells(column, name, "predict") for name, column in zip(names, columns, strict=True)]
        rows = list(zip(*sides, strict=True))
    else:
        values = frames.text_values(given, "text", "predict")
        rows = [tuple(value) if isinstance(value, list) else (value,) for value in values]
    for number, row in enumerate(rows):
        if len(row) != len(names) or not all(isinstance(side, str) for side in row):
            wanted = "a string" if len(names) == 1 else "a pair of strings"
            raise InputError(
                f"item {number} is {row[0] if len(row) == 1 else row!r:.60}; for {task}, each must be {wanted}"
            )
    return Items(tuple([encodable(row[side]) for row in rows] for side in range(len(names))))


def tokens_of(given: Any) -> list[Any]:
    """The tokens of one text, or a list of tokens for each of many. A table has those lists in its column `text`."""
    if isinstance(given, str):
        raise TypeError("with tokens=True, give a list of tokens, or a list of such lists")
    given = _many(given, "tag")
    if not frames.is_table(given):
        return frames.text_values(given, "text", "tag")
    (column,) = frames.named_columns(given, ["text"], "tag")
    return [[] if cell is None else cell for cell in frames.text_values(column, "text", "tag")]


def look_like_tokens(texts: Sequence[str]) -> bool:
    """Short strings without spaces, in a script that has them."""
    return len(texts) >= _FEWEST_TOKENS and all(
        0 < len(text) < 40 and len(text.split()) == 1 and max(text) < "\u2e80" for text in texts
    )


def batches(texts: Sequence[str]) -> Iterator[slice]:
    first = size = 0
    for stop, text in enumerate(texts, 1):
        size = size + len(text) + 1
        if size >= _AT_ONCE or stop == len(texts):
            yield slice(first, stop)
            first = stop
            size = 0


def joined(tokens: Iterable[str]) -> str:
    if isinstance(tokens, str):
        raise TypeError("with tokens=True, give a list of tokens, or a list of such lists")
    return " ".join(tokens)


def by_token(tokens: Sequence[str], tagged: TaggedText) -> list[Label | None]:
    """For each token, the first label that touches it."""
    labels = list(tagged)
    found = list[Label | None]()
    at = 0
    for token, end in zip(tokens, accumulate(len(each) + 1 for each in tokens), strict=True):
        while at < len(labels) and labels[at].end <= end - len(token) - 1:
            at += 1
        found.append(labels[at] if at < len(labels) and labels[at].start < end - 1 else None)
    return found

"""Make sense of what `Run.tag` is given."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa

from sensegrow.api import frames
from sensegrow.api.labels import Label, TaggedText
from sensegrow.bootstrap.core.errors import InputError

_AT_ONCE = 1_000_000  # characters
_FEWEST_TOKENS = 3


def texts_of(given: Any) -> tuple[list[str], Any]:
    """The texts of an iterable, a column or a table; and their pandas index, if any. An empty cell is an empty text."""
    if frames.is_frame(given):
        if "text" not in (columns := frames.columns_of(given, "tag")):
            raise InputError(f'the table has no column "text"; give one of its columns: {", ".join(columns)}')
        given = columns["text"]
    is_column = isinstance(given, pa.Array | pa.ChunkedArray) or hasattr(given, "notna")
    texts = ["" if each is None else each for each in frames.values_of(given)] if is_column else given
    texts = [given] if isinstance(given, bytes) else list(texts)
    for text in texts:
        if not isinstance(text, str):
            advice = "; for lists of tokens, add tokens=True" if isinstance(text, list | tuple) else ""
            raise TypeError(f"tag takes a string or strings, not {type(text).__name__}{advice}")
    return texts, given.index if hasattr(given, "notna") else None


def look_like_tokens(texts: Sequence[str]) -> bool:
    """Short strings without spaces, in a script that has them."""
    return len(texts) >= _FEWEST_TOKENS and all(
        0 < len(text) < 40 and len(text.split()) == 1 and max(text) < "\u2e80" for text in texts
    )


def batches(texts: Sequence[str]) -> Iterator[slice]:
    first = size = 0
    for stop, text in enumerate(texts, 1):
        if (size := size + len(text) + 1) >= _AT_ONCE or stop == len(texts):
            yield slice(first, stop)
            first, size = stop, 0


def joined(tokens: Iterable[str]) -> str:
    if isinstance(tokens, str):
        raise TypeError("with tokens=True, give a list of tokens, or a list of such lists")
    return " ".join(tokens)


def by_token(tokens: Sequence[str], tagged: TaggedText) -> list[Label | None]:
    """For each token, the first label that touches it."""
    labels, found, at = list(tagged), list[Label | None](), 0
    for token, end in zip(tokens, accumulate(len(each) + 1 for each in tokens), strict=True):
        while at < len(labels) and labels[at].end <= end - len(token) - 1:
            at += 1
        found.append(labels[at] if at < len(labels) and labels[at].start < end - 1 else None)
    return found

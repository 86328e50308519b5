"""Cut concordance lines out of sentences: each occurrence with the text on either side of it."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.arrays import Ints, string_buffers, strings_from

SIDE = 44  # characters of context on each side of an occurrence


class Line(NamedTuple):
    """A concordance line of the report."""

    before: str
    occurrence: str
    after: str
    confidence: float
    id: str  # of its row, if the page can correct it; otherwise ""


class _Utf8:
    """The concatenated bytes of some strings, addressed by code point."""

    def __init__(self, strings: pa.Array) -> None:
        offsets, self.data = string_buffers(strings)
        continuations = np.flatnonzero(self.data.view(np.int8) < -0x40)
        self.offsets = offsets - np.searchsorted(continuations, offsets)  # (strings + 1,) in code points
        self._next_code_point = continuations - np.arange(len(continuations))  # after each continuation byte

    def byte_at(self, code_points: Ints) -> Ints:
        return code_points + np.searchsorted(self._next_code_point, code_points, side="right")

    def slices(self, start: Ints, stop: Ints) -> pa.Array:
        """Return the strings in these byte ranges, which must be in order and not overlap."""
        edges = np.append(np.column_stack([start, stop]), len(self.data))
        return strings_from(edges, self.data).take(2 * np.arange(len(start)))


def _nearest_space(data: Ints, first: Ints, limit: Ints, step: int) -> Ints:
    """Walk from each byte `first` towards `limit`, which is excluded. Return where a space is met, or -1."""
    found = np.full(len(first), -1)
    rows = np.flatnonzero(first != limit)
    position = first[rows]
    while len(rows):
        is_space = data[position] == ord(" ")
        found[rows[is_space]] = position[is_space]
        position = position + step
        goes_on = ~is_space & (position != limit[rows])
        rows = rows[goes_on]
        position = position[goes_on]
    return found


def sides(rows: pa.Table, width: int = SIDE) -> dict[str, pa.Array]:
    """Return the columns `before`, `occurrence` and `after`, given the columns `text`, `start` and `end`.

    Each side is cut between words to fit `width` characters.
    """
    text = _Utf8(rows["text"].combine_chunks())
    text_start = text.offsets[:-1]
    text_end = text.offsets[1:]
    start = np.minimum(text_start + rows["start"].to_numpy(), text_end)
    end = np.minimum(text_start + rows["end"].to_numpy(), text_end)
    left_byte = text.byte_at(np.maximum(start - width, text_start))
    start_byte = text.byte_at(start)
    end_byte = text.byte_at(end)
    right_byte = text.byte_at(np.minimum(end + width, text_end))

    first_space = _nearest_space(text.data, left_byte, start_byte, 1)
    left_byte = np.where((start - width > text_start) & (first_space >= 0), first_space + 1, left_byte)
    last_space = _nearest_space(text.data, right_byte - 1, end_byte - 1, -1)
    right_byte = np.where((end + width < text_end) & (last_space > end_byte), last_space, right_byte)
    return {
        "before": text.slices(left_byte, start_byte),
        "occurrence": text.slices(start_byte, end_byte),
        "after": text.slices(end_byte, right_byte),
    }


def quotes(rows: pa.Table) -> pa.Table:
    """Return a table with the fields of `Line`, given one with `text`, `start`, `end`, `confidence` and `id`."""
    return pa.table({**sides(rows), "confidence": rows["confidence"], "id": rows["id"]})


def as_lines(quoted: pa.Table, with_ids: bool) -> list[Line]:
    """Convert a table from `quotes` to the lines that a page shows, whose confidence has two decimals."""
    columns = [quoted[name].to_pylist() for name in ("before", "occurrence", "after")]
    confidence = [round(value, 2) for value in quoted["confidence"].to_pylist()]
    ids = quoted["id"].to_pylist() if with_ids else [""] * len(quoted)
    return list(map(Line, *columns, confidence, ids))

"""Documents, the windows that long ones are cut into, and sets of documents known by their hashes."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..core.arrays import Ints, Mask, contains_hash, distinct, find
from ..core.hashing import from_hex, hash_pair, hash_text, unmix
from .file_names import named_format
from .lines import with_line_feeds

Breaks = Sequence[re.Pattern[str]]

# The longest text that counts as one discourse, in characters: about ten pages. A longer one is cut into windows.
WINDOW = 32_000
# A row's number in its document is below this: its first token, and for a mention its length too.
ROW_NUMBERS = 1 << 22
# Where a window ends, best first: after a paragraph, a sentence, a line or a word.
SPACED_BREAKS = tuple(map(re.compile, (r"\n[^\S\n]*\n", r"[.!?]\n+", r"[a-z]{4}[.!?] +", r"\n", r"\s")))
# `SPACED_BREAKS`, plus the ends of sentences and clauses in scripts that have no spaces.
BREAKS = (*SPACED_BREAKS[:3], re.compile("[。！？។။།]+[」』”’）]*"), *SPACED_BREAKS[3:], re.compile("[，、；]"))
# A classifier reads at most this many characters of a text. Each token gets a vector, so this bounds its memory.
CLASSIFIED_CHARACTERS = 1_000_000


def encodable(text: str) -> str:
    """Replace each lone surrogate, which UTF-8 cannot encode, with "?"."""
    return text.encode(errors="replace").decode()


@dataclass(frozen=True)
class Document:
    """A text that counts as one discourse: a whole file or record, or one window of a long one."""

    text: str
    source: str = ""  # the file's path, as the user would write it
    doc_id: str | None = None
    kept: tuple[str | None, ...] = ()  # the record's values for the fields of `--keep`
    offset: int = 0  # of a window in its whole document, in code points
    part: int = 0  # how many windows of that document come before it
    version: int = 0  # a hash of the whole record, if the record has an id of its own

    @cached_property
    def key(self) -> int:
        """A hash of the id, window number and text. The file's name, encoding and line ends do not affect it."""
        return hash_text(f"{self.doc_id or ''}\0{self.part}\0{with_line_feeds(self.text)}")

    @property
    def entry(self) -> int:
        """A hash that identifies this version of the document: its text hash `key` XOR its record hash `version`."""
        return self.key ^ self.version


def _window_end(text: str, breaks: Breaks) -> int | None:
    """Return the offset at which the first window ends, or None if the text fits in one. CRLF counts as one."""
    normalised = with_line_feeds(text)
    if len(normalised) <= WINDOW:
        return None
    end = WINDOW
    for pattern in breaks:
        ends = [match.end() for match in pattern.finditer(normalised, WINDOW // 2, WINDOW)]
        if ends:
            end = ends[-1]
            break
    if "\r" in text:  # map the offset back to the original text
        for crlf in re.finditer("\r\n", text):
            if crlf.start() < end:
                end += 1
    return end


def windows(document: Document, more: Iterable[str] = (), breaks: Breaks = BREAKS) -> Iterator[Document]:
    """Cut a document into windows of at most `WINDOW` characters. Its text may continue in the blocks of `more`.

    The cuts depend only on the text, and not on how it is divided into blocks.
    """
    pending = document.text
    offset = document.offset
    part = document.part
    lookahead = 2 * WINDOW + 2  # over one window, even of nothing but CRLF
    blocks: list[str] = []
    size = len(pending)
    for block in itertools.chain(more, [None]):
        is_last = block is None
        blocks.append(block or "")
        size += len(blocks[-1])
        if size < 2 * lookahead and not is_last:
            continue
        pending += "".join(blocks)
        start = 0
        while is_last or len(pending) - start >= lookahead:
            length = _window_end(pending[start : start + lookahead], breaks)
            if not length:
                break
            yield dataclasses.replace(document, text=pending[start : start + length], offset=offset + start, part=part)
            start += length
            part += 1
        pending = pending[start:]
        offset += start
        blocks = []
        size = len(pending)
    if pending is document.text:
        yield document
    else:
        yield dataclasses.replace(document, text=pending, offset=offset, part=part)


def holds_records(source: str) -> bool:
    """Return whether a path's extension implies records (JSON, CSV...), not running text. An empty path counts too."""
    return not source or named_format(source) is not None


def may_start_batch(window: Document) -> bool:
    """Return whether a new batch may start at this window, given that a classifier needs a text's windows together.

    A record has a bounded size, and stays whole. Running text may be split after `CLASSIFIED_CHARACTERS`.
    """
    if window.part == 0:
        return True
    return window.offset >= CLASSIFIED_CHARACTERS and not holds_records(window.source)


def window_groups(document: Document) -> Iterator[list[Document]]:
    """Cut a document into windows, in groups that must each stay in one batch."""
    group: list[Document] = []
    for window in windows(document):
        if group and may_start_batch(window):
            yield group
            group = []
        group.append(window)
    yield group


def _no_hashes() -> Ints:
    return np.zeros(0, np.uint64)


def _nearby_point(points: Ints, ids: pa.Array | Sequence[str]) -> Ints:
    """Match each hexadecimal label id to its document: return the document's index in `points`, or -1.

    `points` is sorted, and has one id per document with the hash mixing undone. A match is within `ROW_NUMBERS` of it.
    """
    lowest = unmix(from_hex(pa.array(ids, pa.string()))) - np.uint64(ROW_NUMBERS)
    nearest = np.searchsorted(points, lowest) % len(points)
    return np.where(points[nearest] - lowest <= 2 * ROW_NUMBERS, nearest, -1)


@dataclass(frozen=True)
class DocumentSet:
    """A set of documents, which can also tell from the id of an output row whether the row came from one of them.

    A row's id is `hash_pair(document.key, token)`. With `unmix` applied, that is a multiple of the key plus the number
    of the token, so the rows of one document lie less than `ROW_NUMBERS` apart among 2^64 numbers.
    """

    hashes: Ints = field(default_factory=_no_hashes)  # sorted: each document's `key`, and perhaps its `entry`
    rows: Ints = field(default_factory=_no_hashes)  # the id of a row of each document whose hash is not known

    def __bool__(self) -> bool:
        return bool(len(self.hashes) or len(self.rows))

    def __contains__(self, document: Document) -> bool:
        return bool(self) and (contains_hash(self.hashes, document.key) or contains_hash(self.hashes, document.entry))

    def with_hashes(self, more: Sequence[Ints]) -> "DocumentSet":
        """Return this set extended with the documents that have these hashes (`Document.key` or `Document.entry`)."""
        return DocumentSet(distinct(np.concatenate([self.hashes, *more])), self.rows)

    def has_any(self, hashes: Ints) -> bool:
        """Return whether any of these document hashes (`Document.key` or `Document.entry`) is in the set."""
        return bool((find(self.hashes, hashes) >= 0).any())

    @cached_property
    def _points(self) -> Ints:
        """One output row's id for each document, with the hash mixing undone, sorted for searching."""
        return np.sort(unmix(np.concatenate([hash_pair(self.hashes, 0), self.rows])))

    def has_rows(self, ids: pa.Array | Sequence[str]) -> Mask:
        """Return a mask of the output rows, given by hexadecimal id, that came from documents in the set."""
        if not (self and len(ids)):
            return np.zeros(len(ids), bool)
        return _nearby_point(self._points, ids) >= 0


def documents_of_rows(keys: Ints, ids: Sequence[str]) -> Ints:
    """For each output row's hexadecimal id, return the index in `keys` of its document's hash, or -1."""
    if not len(keys):
        return np.full(len(ids), -1)
    points = unmix(hash_pair(keys, 0))
    order = np.argsort(points)
    return np.append(order, -1)[_nearby_point(points[order], ids)]

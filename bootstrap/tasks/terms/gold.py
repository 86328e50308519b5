"""Read the gold and the seeds of a terminology: documents, each with all its mentions."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.arrays import Ints
from ...core.reporter import UnusedInput, amount
from ...corpus.documents import Document, encodable, windows
from ...corpus.tables import Columns, Row, read_table
from ...terminology.terminology import Terminology
from ...text.language import Language
from ...text.prepared import Prepared, prepare
from .linking import NO_CONCEPT

_COLUMNS = Columns(("id", "text", "mentions"), header=("text", "mentions"))
_LAYOUT = '{"text": ..., "mentions": [{"start": 0, "end": 5, "concept": "HP:0001156"}]}'


@dataclass(frozen=True)
class GoldMention:
    """A span of a document, in code points, with the id of each concept that is right for it."""

    start: int
    end: int
    concepts: tuple[str, ...]


@dataclass(frozen=True)
class GoldDocument:
    """A text with all its mentions."""

    id: str
    text: str
    mentions: tuple[GoldMention, ...]


def _offset(row: Row, mention: dict[str, Any], name: str) -> int:
    written = str(mention.get(name, "")).strip().removesuffix(".0")
    if not written.isdecimal():
        raise row.error(f'a mention has no whole number as its "{name}"; write {_LAYOUT}')
    return int(written)


def _mention(row: Row, text: str, written: object) -> GoldMention:
    if not isinstance(written, dict):
        raise row.error(f"the mention {written!r:.40} is no object; write {_LAYOUT}")
    mention = {str(name).strip().lower(): value for name, value in written.items()}
    start = _offset(row, mention, "start")
    end = _offset(row, mention, "end")
    if not start < end <= len(text):
        raise row.error(
            f"the mention from {start} to {end} is not within the text's {len(text):,} characters; "
            "count characters from 0, and end after the last"
        )
    given = mention.get("concept")
    ids = map(str, given) if isinstance(given, list) else str("" if given is None else given).split("|")
    concepts = tuple(filter(None, map(str.strip, ids)))
    if not concepts:
        raise row.error(f'the mention "{text[start:end]:.40}" has no "concept"; give its id')
    return GoldMention(start, end, concepts)


def _document(row: Row) -> GoldDocument:
    row.required("text")
    text = encodable(row.raw("text"))
    mentions = row.cells.get("mentions")
    if isinstance(mentions, str):  # a cell of a spreadsheet
        try:
            mentions = json.loads(mentions.strip() or "[]")
        except ValueError as error:
            raise row.error(f'"mentions" is no JSON ({error}); write {_LAYOUT}') from error
    if not isinstance(mentions, list | None):
        raise row.error(f'"mentions" is no list; write {_LAYOUT}')
    checked = dict.fromkeys(_mention(row, text, mention) for mention in mentions or ())
    return GoldDocument(row.text("id") or str(row.number), text, tuple(checked))


def read_documents(path: str, unused: UnusedInput) -> list[GoldDocument]:
    """Read a file of documents with mentions. A document with an empty list has no mention."""
    rows = read_table(path, _COLUMNS, unused)
    if not any("mentions" in row.cells for row in rows):
        raise rows[0].error(f'there is no "mentions"; for a terminology, give documents such as {_LAYOUT}')
    return list(map(_document, rows))


@dataclass(frozen=True)
class GoldText:
    """Gold documents, tokenised, with their concepts looked up in a terminology."""

    documents: Sequence[GoldDocument]
    text: Prepared
    document_of_window: Ints
    concepts: dict[tuple[int, int, int], list[int]]  # by document, start and end; empty if the terminology has none

    @staticmethod
    def of(documents: Sequence[GoldDocument], terminology: Terminology, language: Language) -> "GoldText":
        parts = [
            (number, window)
            for number, document in enumerate(documents)
            for window in windows(Document(document.text, doc_id=document.id))
        ]
        ids = sorted({id_ for document in documents for mention in document.mentions for id_ in mention.concepts})
        concept_of = dict(zip(ids, terminology.concepts_of(pa.array(ids, pa.string())).tolist(), strict=True))
        concepts: dict[tuple[int, int, int], list[int]] = {}
        for number, document in enumerate(documents):
            for mention in document.mentions:
                known = [concept_of[id_] for id_ in mention.concepts if concept_of[id_] != NO_CONCEPT]
                concepts.setdefault((number, mention.start, mention.end), []).extend(known)
        text = prepare([window for _, window in parts], language)
        return GoldText(documents, text, np.array([number for number, _ in parts], np.int64), concepts)

    def unknown_note(self, path: str) -> str:
        """Return a line on the mentions whose concepts the terminology lacks, or "" if it has all."""
        unknown = [
            mention.concepts[0]
            for number, document in enumerate(self.documents)
            for mention in document.mentions
            if not self.concepts[number, mention.start, mention.end]
        ]
        if not unknown:
            return ""
        return f"{path}: the terminology lacks the concepts of {amount(len(unknown), 'mention')}, such as {unknown[0]}"

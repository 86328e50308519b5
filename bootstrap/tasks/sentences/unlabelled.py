"""Read a table to predict for, with all its columns, so that it can be given back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ...core.errors import InputError
from ...corpus.binary_tables import binary_format
from ...corpus.delimited import looks_like_fasttext
from ...corpus.records import as_paragraphs, as_text, column_name
from ...corpus.tables import read_text, read_whole_records
from ...run.folder import open_run
from ...storage import files
from .folder import is_run_of_texts
from .tables import CLASSIFY, Items, text_columns


def text_field_of(model: str) -> str:
    """Return the field from which a run read its corpus's texts, or "text" for a model that was not grown."""
    return open_run(model).settings.corpus.text_field if is_run_of_texts(model) else "text"


def _records(path: str, task: str, header: Sequence[str]) -> list[dict[str, Any]]:
    """Read a table, or for single texts a `.txt` file with one on each line."""
    text = read_text(path) if task == CLASSIFY and path.lower().endswith(".txt") else None
    if text is None or looks_like_fasttext(text):
        return read_whole_records(path, header)
    records = [{header[0]: line.strip()} for line in re.split(r"\r\n?|\n", text) if line.strip()]
    if not records:
        raise InputError(f"{path} is empty; write a text on each line")
    return records


@dataclass(frozen=True)
class UserTable:
    """A user's table, and the texts or pairs in it. A text may be empty."""

    columns: dict[str, list[Any]]  # by their names as written
    items: Items
    path: str | None = None  # of the file that it was read from

    @staticmethod
    def read(path: str, task: str, text_fields: Sequence[str] = ("text",)) -> "UserTable":
        """Read a table for a task. A single text is in the first of `text_fields` that the table has."""
        wanted = [text_fields] if task == CLASSIFY else [[name] for name in text_columns(task)]
        records = _records(path, task, [name for names in wanted for name in names])
        written = dict.fromkeys(name for record in records for name in record)
        columns = {name: [record.get(name) for record in records] for name in written}
        sides = []
        for names in wanted:
            matches = ([own for own in written if column_name(own) == column_name(name)] for name in names)
            found = next(filter(None, matches), None)
            if found is None:
                advice = "; name its column of texts with --text-field" if task == CLASSIFY else ""
                raise InputError(
                    f'{path}: there is no column "{names[-1]}"; the table has {", ".join(written)}{advice}'
                )
            cells = (next(filter(None, map(record.get, found)), None) for record in records)
            sides.append([(as_text(as_paragraphs(cell)) or "").strip() for cell in cells])
        return UserTable(columns, Items(tuple(sides)), path)

    def typed_columns(self) -> dict[str, pa.ChunkedArray]:
        """Read the columns with their Arrow types, if the table is a Parquet file; otherwise return none."""
        if self.path is None or files.is_folder(self.path) or binary_format(self.path) != "parquet":
            return {}
        table = pq.read_table(pa.BufferReader(files.read(self.path)))
        return {name: table[name] for name in self.columns}

"""Read a terminology from a file in any format, through a cache."""

import contextlib
import gc
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..core.errors import DamageError, InputError, StoreError
from ..core.machine import cache_folder
from ..core.reporter import Reporter
from ..corpus.file_names import file_ending
from ..storage import bundles, files
from .records import ReadingNotes
from .terminology import Terminology

_READER_VERSION = 1  # raise it when the same file would give other concepts or notes
_LOG_WARNING = Reporter().warn


@dataclass(frozen=True)
class _NotedTerminology:
    """A terminology with the notes from reading it, as the cache stores it."""

    terminology: Terminology
    path: str  # the file, as the notes name it
    notes: list[str]


def read_terminology(
    path: str, under: Sequence[str] = (), language: str = "en", note: Callable[[str], None] = _LOG_WARNING
) -> Terminology:
    """Read an ontology, a thesaurus or a table of terms. `docs/terminology-files.md` describes the formats.

    `under` has the ids of the branches to keep; with none, all is kept. Names are kept if they are in `language` or
    state none. `note` is given one line for each kind of thing that is left out or repaired.
    Raises `InputError` if the file is missing or broken, or has none of what is asked for.
    """
    if not files.exists(path):
        raise InputError(f"{path}: no such file")
    is_folder = files.is_folder(path)  # of Parquet shards, which is not cached
    result = _parse(path, under, language) if is_folder else _parse_with_cache(path, under, language, note)
    for line in result.notes:
        note(line.replace(result.path, path, 1))  # the cache may have read the same content under another name
    return result.terminology


def _parse_with_cache(path: str, under: Sequence[str], language: str, note: Callable[[str], None]) -> _NotedTerminology:
    """Load the result for this content and these arguments from the cache, or else parse the file and store it."""
    key = json.dumps([_READER_VERSION, files.digest(path), file_ending(path), sorted(under), language])
    cached = cache_folder() / "terminologies" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.arrow"
    with contextlib.suppress(DamageError, OSError):  # it is missing or damaged
        return bundles.load(_NotedTerminology, str(cached))
    result = _parse(path, under, language)
    try:
        files.write(str(cached), bundles.encode(result))
    except (OSError, StoreError):
        note(f"cannot write the cache in {cached.parent}, so {path} is parsed each time; set SENSEGROW_CACHE")
    return result


def _parse(path: str, under: Sequence[str], language: str) -> _NotedTerminology:
    # SciPy and the parsers take longer to import than a cached terminology takes to load.
    from .assembly import TerminologyAssembler
    from .formats import detection, table

    notes = ReadingNotes(path)
    reader = detection.reader_of(path)
    assembler = TerminologyAssembler(notes, under, language, is_table=reader is table.read)
    with _collector_paused():
        terminology = assembler.assemble(reader(path, notes))
    return _NotedTerminology(terminology, path, notes.lines)


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause garbage collection, which would go through millions of records again and again, and free none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()

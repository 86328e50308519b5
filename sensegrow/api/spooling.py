"""Write tables in memory to files, since jobs read files and runs remember them."""

import contextlib
import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sensegrow.api import frames
from sensegrow.api.private_folders import private_folder
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.machine import cache_folder
from sensegrow.bootstrap.core.settings import Overrides
from sensegrow.bootstrap.corpus.records import column_name
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.run.formats import has_manifest
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.lock import sole_writer
from sensegrow.bootstrap.storage.retrying import best_effort

_TABLES = ".tables"  # in a run's folder


def _written(records: Iterable[frames.Record], what: str, folder: str) -> str:
    """A file of JSON Lines that is named by its content, so that the same call finds the same file."""
    content = "".join(json.dumps(record, default=str) + "\n" for record in records).encode()
    if not content:
        raise InputError(f"{what}: the table has no rows")
    path = files.join(folder, f"{what}-{hashlib.sha256(content).hexdigest()[:12]}.jsonl")
    files.write(path, content)
    return path


@contextlib.contextmanager
def _named_in_errors(path: str, what: str) -> Iterator[None]:
    """Let an error call a table by the name that its user knows, and not by its file's."""
    try:
        yield
    except InputError as error:
        error.args = (str(error).replace(files.absolute(path), what).replace(path, what),)
        raise


@contextlib.contextmanager
def _spooled(records: Iterable[frames.Record], what: str, folder: str) -> Iterator[str]:
    """The records as a file that only its user can read, and that lasts for the block."""
    with private_folder(folder):
        path = _written(records, what, folder)
        if files.is_local(path):
            os.chmod(path, 0o600)
        with _named_in_errors(path, what):
            yield path


def _corpus_columns(corpus: Any, settings: Overrides) -> dict[str, Any]:
    """The columns that will be read."""
    columns = frames.columns_of(corpus, "corpus")
    text = settings.text_field or "text"
    if all(frames.find_column(columns, name, "corpus") is None for name in (text, text.partition(".")[0])):
        raise InputError(f'the corpus has no column "{text}"; name one of {", ".join(columns)} with text_field=')
    fields = [text, settings.id_field or "id", "_id", "title", *(settings.keep or ())]
    wanted = {column_name(name) for field in fields for name in (field, field.partition(".")[0])}
    return {name: column for name, column in columns.items() if column_name(name) in wanted}


@contextlib.contextmanager
def corpus_files(corpus: Any, settings: Overrides, out: str) -> Iterator[list[str]]:
    """The corpus as paths. A table's file lasts for the block: in the cache, or beside a run in an object store."""
    corpus = [corpus] if frames.is_path(corpus) else frames.collected(corpus)
    if not frames.is_table(corpus):
        yield [os.fspath(path) for path in corpus]
        return
    rows = frames.rows_of(_corpus_columns(corpus, settings), "corpus")
    parent = str(cache_folder() / "tables") if files.is_local(out) else f"{out.rstrip('/')}-tables"
    folder = files.join(parent, hashlib.sha256(files.absolute(out).encode()).hexdigest()[:8])
    # The folder is cleared whole, also of what a power cut left in it, so two calls must not share it.
    with _named_in_errors(folder, out), sole_writer(folder), _spooled(rows, "corpus", folder) as path:
        yield [path]


@contextlib.contextmanager
def table_file(table: Any, what: str, shorthand: frames.Shorthand) -> Iterator[str]:
    """The path of a table that is read once."""
    if frames.is_path(table):
        yield os.fspath(table)
        return
    with _spooled(frames.records_of(table, what, shorthand), what, tempfile.mkdtemp(prefix="sensegrow-")) as path:
        yield path


def _remove_unused(out: str, tables: Iterable[str]) -> None:
    with best_effort(), contextlib.suppress(InputError):
        given = open_run(out).given if has_manifest(out) else {}
        used = {files.name_of(each.path) for own in given.values() for each in own}
        ours = tuple(f"{name}-" for name in tables)
        folder = files.join(out, _TABLES)
        files.clear(folder, lambda each: files.name_of(each).startswith(ours) and files.name_of(each) not in used)


@contextlib.contextmanager
def kept_in_run(
    out: str, settings: Mapping[str, Any], shorthands: Mapping[str, frames.Shorthand]
) -> Iterator[dict[str, Any]]:
    """The settings, with each table among them as a file in the run. Afterwards only those that it uses are left."""
    folder = files.join(out, _TABLES)
    kept = dict(settings)
    tables = [name for name in shorthands if settings.get(name) is not None and not frames.is_path(settings[name])]
    try:
        with contextlib.ExitStack() as stack:
            for name in tables:
                kept[name] = _written(frames.records_of(settings[name], name, shorthands[name]), name, folder)
                stack.enter_context(_named_in_errors(kept[name], name))
            yield kept
    finally:
        if tables:
            _remove_unused(out, tables)

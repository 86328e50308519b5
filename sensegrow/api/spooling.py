"""Write tables in memory to files, since jobs read files and runs remember them."""

import contextlib
import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sensegrow.api import frames
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.machine import cache_folder
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.run.manifest_file import has_manifest
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.retrying import best_effort

_TABLES = ".tables"  # in a run's folder


def _written(records: Iterable[frames.Record], what: str, folder: str) -> str:
    """A file of JSON Lines that is named by its content, so that the same call finds the same file."""
    content = "".join(json.dumps(record, default=str) + "\n" for record in records).encode()
    if not content:
        raise InputError(f"{what}: the table has no rows")
    files.write(path := files.join(folder, f"{what}-{hashlib.sha256(content).hexdigest()[:12]}.jsonl"), content)
    return path


def paths_of(paths: Any) -> list[str]:
    return [os.fspath(each) for each in ([paths] if frames.is_path(paths) else paths)]


def _corpus_columns(corpus: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The columns that will be read."""
    columns, text = frames.columns_of(corpus, "the corpus"), settings.get("text_field") or "text"
    named = [text, settings.get("id_field") or "id", "_id", "title", *settings.get("keep", ())]
    wanted = {each.strip().casefold() for name in named for each in (name, name.partition(".")[0])}
    own = {name: column for name, column in columns.items() if name.strip().casefold() in wanted}
    if not any(name.strip().casefold() in (text.casefold(), text.casefold().partition(".")[0]) for name in own):
        raise InputError(f'the corpus has no column "{text}"; name one of {", ".join(columns)} with text_field=')
    return own


@contextlib.contextmanager
def corpus_files(corpus: Any, settings: Mapping[str, Any], out: str) -> Iterator[list[str]]:
    """The corpus as paths. A table's file lasts for the block: in the cache, or beside a run in an object store."""
    if not frames.is_table(corpus):
        yield paths_of(corpus)
        return
    folder = str(cache_folder() / "tables") if files.is_local(out) else f"{out.rstrip('/')}-tables"
    folder = files.join(folder, hashlib.sha256(files.absolute(out).encode()).hexdigest()[:8])
    path = _written(frames.rows_of(_corpus_columns(corpus, settings)), "corpus", folder)
    try:
        yield [path]
    finally:
        with best_effort():
            files.clear(folder, lambda each: files.name_of(each) == files.name_of(path))


@contextlib.contextmanager
def table_file(table: Any, what: str, shorthand: frames.Shorthand) -> Iterator[str]:
    """The path of a table that is read once."""
    if frames.is_path(table):
        yield os.fspath(table)
        return
    with tempfile.TemporaryDirectory() as folder:
        yield _written(frames.records_of(table, what, shorthand), what, folder)


def _remove_unused(out: str, tables: Iterable[str]) -> None:
    with best_effort(), contextlib.suppress(InputError):
        given = open_run(out).given if has_manifest(out) else {}
        used = {files.name_of(each.path) for own in given.values() for each in own}
        ours, folder = tuple(f"{name}-" for name in tables), files.join(out, _TABLES)
        files.clear(folder, lambda each: files.name_of(each).startswith(ours) and files.name_of(each) not in used)


@contextlib.contextmanager
def kept_in_run(
    out: str, settings: Mapping[str, Any], shorthands: Mapping[str, frames.Shorthand]
) -> Iterator[dict[str, Any]]:
    """The settings, with each table among them as a file in the run. Afterwards only those that it uses are left."""
    folder, kept = files.join(out, _TABLES), dict(settings)
    tables = [name for name in shorthands if settings.get(name) is not None and not frames.is_path(settings[name])]
    try:
        for name in tables:
            kept[name] = _written(frames.records_of(settings[name], name, shorthands[name]), name, folder)
        yield kept
    finally:
        if tables:
            _remove_unused(out, tables)

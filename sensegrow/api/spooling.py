"""Write in-memory tables to files, because jobs read files and runs record their paths.

Temporary files hold a user's text, so they lie in folders that only that user can read, and that are removed however
the process ends.
"""

import contextlib
import hashlib
import json
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from types import FrameType
from typing import Any

from sensegrow.api import frames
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
# Nothing is written to its input, so `read` returns only once the process that started it has died.
_WATCHDOG = 'trap "" HUP INT TERM; read -r line; rm -rf -- "$1"'
_FOLDERS_IN_USE: list[str] = []
os.register_at_fork(after_in_child=_FOLDERS_IN_USE.clear)  # a child that is terminated leaves its parent's folders


def _remove_folder(folder: str) -> None:
    with best_effort():
        files.clear(folder, lambda _: True)


def _terminate(signal_number: int, _: FrameType | None) -> None:
    """Remove the private folders in use, and then die of the signal as if there were no handler."""
    for folder in list(_FOLDERS_IN_USE):
        _remove_folder(folder)
    signal.signal(signal_number, signal.SIG_DFL)
    signal.raise_signal(signal_number)


@contextlib.contextmanager
def _handling_sigterm() -> Iterator[None]:
    """Clean up on SIGTERM during the block, unless the program has its own handler or this is not the main thread."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _terminate)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGTERM) is _terminate:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextlib.contextmanager
def _watchdog(folder: str) -> Iterator[None]:
    """Run a shell process that removes a local folder if this process dies during the block, even by SIGKILL."""
    command = ["/bin/sh", "-c", _WATCHDOG, "sensegrow-watchdog", folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield
        finally:
            process.kill()


@contextlib.contextmanager
def private_folder(folder: str) -> Iterator[None]:
    """Create a folder that only this user can read, and remove it when the block ends or the process is killed.

    A folder in an object store has its bucket's permissions instead, and survives SIGKILL.
    """
    with contextlib.ExitStack() as stack:
        if files.is_local(folder):
            os.makedirs(folder, 0o700, exist_ok=True)
            os.chmod(folder, 0o700)
            stack.enter_context(_watchdog(folder))
        stack.enter_context(_handling_sigterm())
        _FOLDERS_IN_USE.append(folder)
        stack.callback(_FOLDERS_IN_USE.remove, folder)
        stack.callback(_remove_folder, folder)
        yield


def _write_jsonl(records: Iterable[frames.Record], what: str, folder: str) -> str:
    """Write JSON Lines and return the path, which has the content's hash so that equal tables get equal paths."""
    content = "".join(json.dumps(record, default=str) + "\n" for record in records).encode()
    if not content:
        raise InputError(f"{what}: the table has no rows")
    path = files.join(folder, f"{what}-{hashlib.sha256(content).hexdigest()[:12]}.jsonl")
    files.write(path, content)
    return path


@contextlib.contextmanager
def _renamed_in_errors(path: str, name: str) -> Iterator[None]:
    """Replace an internal path with a name that the user knows, in any `InputError` that the block raises."""
    try:
        yield
    except InputError as error:
        error.args = (str(error).replace(files.absolute(path), name).replace(path, name),)
        raise


@contextlib.contextmanager
def _private_jsonl(records: Iterable[frames.Record], what: str, folder: str) -> Iterator[str]:
    with private_folder(folder):
        path = _write_jsonl(records, what, folder)
        if files.is_local(path):
            os.chmod(path, 0o600)
        with _renamed_in_errors(path, what):
            yield path


def _corpus_columns(corpus: Any, settings: Overrides) -> dict[str, Any]:
    """Return the columns of an in-memory corpus that are read: text, id, title and those named in `settings.keep`."""
    columns = frames.columns_of(corpus, "corpus")
    text = settings.text_field or "text"
    if all(frames.find_column(columns, name, "corpus") is None for name in (text, text.partition(".")[0])):
        raise InputError(f'the corpus has no column "{text}"; name one of {", ".join(columns)} with text_field=')
    fields = [text, settings.id_field or "id", "_id", "title", *(settings.keep or ())]
    wanted = {column_name(name) for field in fields for name in (field, field.partition(".")[0])}
    return {name: column for name, column in columns.items() if column_name(name) in wanted}


@contextlib.contextmanager
def corpus_files(corpus: Any, settings: Overrides, out: str) -> Iterator[list[str]]:
    """Yield the paths of a corpus. An in-memory table is written to a file that lasts for the block.

    That file is in the cache, or beside the run `out` if the run is in an object store.
    """
    corpus = [corpus] if frames.is_path(corpus) else frames.materialised(corpus)
    if not frames.is_table(corpus):
        yield [os.fspath(path) for path in corpus]
        return
    rows = frames.rows_of(_corpus_columns(corpus, settings), "corpus")
    parent = str(cache_folder() / "tables") if files.is_local(out) else f"{out.rstrip('/')}-tables"
    folder = files.join(parent, hashlib.sha256(files.absolute(out).encode()).hexdigest()[:8])
    # The folder is cleared whole, also of what a power cut left in it, so two calls must not share it.
    with _renamed_in_errors(folder, out), sole_writer(folder), _private_jsonl(rows, "corpus", folder) as path:
        yield [path]


@contextlib.contextmanager
def table_file(table: Any, what: str, shorthand: frames.Shorthand) -> Iterator[str]:
    """Yield the path of a table. An in-memory table is written to a temporary file that lasts for the block."""
    if frames.is_path(table):
        yield os.fspath(table)
        return
    records = frames.records_of(table, what, shorthand)
    with _private_jsonl(records, what, tempfile.mkdtemp(prefix="sensegrow-")) as path:
        yield path


def _remove_unused_tables(out: str, setting_names: Iterable[str]) -> None:
    with best_effort(), contextlib.suppress(InputError):
        given = open_run(out).given if has_manifest(out) else {}
        used = {files.name_of(file.path) for given_files in given.values() for file in given_files}
        prefixes = tuple(f"{name}-" for name in setting_names)

        def is_unused(path: str) -> bool:
            name = files.name_of(path)
            return name.startswith(prefixes) and name not in used

        files.clear(files.join(out, _TABLES), is_unused)


@contextlib.contextmanager
def tables_stored_in_run(
    out: str, settings: Mapping[str, Any], shorthands: Mapping[str, frames.Shorthand]
) -> Iterator[dict[str, Any]]:
    """Yield the settings with each in-memory table replaced by the path of a copy in the run's `.tables/`.

    `shorthands` maps each setting that may be a table to the function that expands its dictionary form into rows. On
    exit, the copies that the run does not use are deleted.
    """
    folder = files.join(out, _TABLES)
    with_paths = dict(settings)
    in_memory = [name for name in shorthands if settings.get(name) is not None and not frames.is_path(settings[name])]
    try:
        with contextlib.ExitStack() as stack:
            for name in in_memory:
                with_paths[name] = _write_jsonl(frames.records_of(settings[name], name, shorthands[name]), name, folder)
                stack.enter_context(_renamed_in_errors(with_paths[name], name))
            yield with_paths
    finally:
        if in_memory:
            _remove_unused_tables(out, in_memory)

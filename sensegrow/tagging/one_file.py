"""`tag --out FILE`: tag into a hidden folder beside the file, and then gather its shards."""

import contextlib
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.corpus.file_names import named_format
from sensegrow.bootstrap.corpus.paths import list_corpus
from sensegrow.bootstrap.run.folder import OWN_NAMES, open_run
from sensegrow.bootstrap.run.tag_folder import TagFolder
from sensegrow.bootstrap.storage import files, ownership
from sensegrow.bootstrap.storage.ownership import LABELS, SUCCESS
from sensegrow.bootstrap.storage.retrying import best_effort
from sensegrow.bootstrap.tagging.labels import plain
from sensegrow.bootstrap.text.shards import read_parquet
from sensegrow.table_files import TableFile


def names_a_file(out: str) -> bool:
    """Whether `--out` has the suffix of a table, and is no folder already."""
    return "." in files.name_of(out) and named_format(out) is not None and not files.is_folder(out)


def _check_not_input(out: str, corpus: Sequence[str], run: str | None) -> None:
    path = files.absolute(out)
    is_input = files.exists(path) and any(file.path == path for file in list_corpus(corpus).files)
    if run is not None:
        opened = open_run(run)
        inside = path.removeprefix(opened.path(""))
        is_input |= path in opened.given_places() or inside.partition("/")[0] in OWN_NAMES
    if is_input:
        raise InputError(f"--out {out} would overwrite or change an input; choose another name")


def _read_shard(path: str) -> pa.Table:
    """A shard with plain strings, and with confidences that print as four decimals."""
    table = plain(read_parquet(path))
    confidence = pc.round(table["confidence"].cast(pa.float64()), 4)
    return table.set_column(table.column_names.index("confidence"), "confidence", confidence)


@contextlib.contextmanager
def gathered_into(out: str, corpus: Sequence[str], run: str | None) -> Iterator[str]:
    """Give a folder to tag into. When the block ends, its rows are written to the file `out`, and it is removed."""
    file = TableFile("--out", out)
    _check_not_input(out, corpus, run)
    parent = files.absolute(out).rpartition("/")[0]
    folder = TagFolder(ownership.scratch_file(parent, f".{files.name_of(out)}", "tag"))
    yield folder.folder
    shards = [folder.path(LABELS, name) for name in folder.recorded()]
    try:
        file.write_tables(lambda: map(_read_shard, shards), _read_shard(shards[0]).schema)
    finally:
        with best_effort():
            ownership.clear(folder.folder, {*shards, folder.path(SUCCESS)}.__contains__)

"""The rows that a round chose. They outlive it, since the next round keeps those that still hold."""

import json
import re

import numpy as np
import pyarrow as pa

from ...rounds.selection import EARLIER
from ...storage import files
from ...storage.parts import write_whole

_FOLDER = "selection"
_NAME = re.compile(r"\d{6}\.arrow")


def write_selection(rows: pa.Table, folder: str, bucket: int) -> None:
    write_whole(rows.select(EARLIER.names).cast(EARLIER), files.join(folder, _FOLDER, f"{bucket:06}.arrow"))


def selection_files(folder: str) -> list[str]:
    """Those of the round in this folder; none if it is ""."""
    names = files.names(files.join(folder, _FOLDER)) if folder else []
    return [files.join(folder, _FOLDER, name) for name in filter(_NAME.fullmatch, names)]


def read_selection(path: str) -> pa.Table:
    """In format 1, reopened rows have no `repeat`, and their shards are the "keys" of the file's batches."""
    with files.our_own(path):
        file = pa.ipc.open_file(files.read(path), options=pa.ipc.IpcReadOptions(use_threads=False))
        rows = file.read_all()
        if "shard" not in rows.column_names:
            sizes = [len(file.get_batch(at)) for at in range(file.num_record_batches)]
            shards = np.array(json.loads(file.schema.metadata[b"keys"]), np.int32)
            rows = rows.append_column("shard", pa.array(shards.repeat(sizes)))
        if "repeat" not in rows.column_names:
            rows = rows.append_column("repeat", pa.array(np.zeros(len(rows), np.uint64)))
        return rows.select(EARLIER.names).cast(EARLIER)

"""What a file's name says about its format, allowing for the endings that compression and log rotation add."""

import os
import re

COMPRESSED_ENDINGS = (".gz", ".bz2", ".xz", ".zst", ".zstd")
_ENDINGS_BY_FORMAT = {
    "json": "jsonl ndjson json",
    "csv": "csv",
    "tsv": "tsv tab",
    "parquet": "parquet pq",
    "xlsx": "xlsx xlsm",
}
_ROTATION = re.compile(r"[._-]\d[\d_.:T-]*Z?$")  # a number, a date or a time


def _uncompressed(path: str) -> str:
    return path.rpartition(".")[0] if path.lower().endswith(COMPRESSED_ENDINGS) else path


def _unrotated(path: str) -> str:
    """Strip the endings that rotation and compression add: "a.csv.1.gz" gives "a.csv"."""
    return _uncompressed(_ROTATION.sub("", _uncompressed(path)))


def earlier_names(path: str) -> list[str]:
    """Return the path, then those that the file may have had before rotation: "a.csv" for "a-2026-01-02.csv"."""
    stem, ending = os.path.splitext(_unrotated(path))
    return list(dict.fromkeys([path, stem + ending, _ROTATION.sub("", stem) + ending]))


def file_ending(path: str) -> str:
    """Return the file's extension in lower case, ignoring rotation and compression: "csv" for "a.CSV.1.gz"."""
    return _unrotated(path).lower().rpartition(".")[2]


def named_format(path: str) -> str | None:
    """Return the record format that a file's extension implies: json, csv, tsv, parquet or xlsx; otherwise None."""
    ending = file_ending(path)
    return next((kind for kind, endings in _ENDINGS_BY_FORMAT.items() if ending in endings.split()), None)

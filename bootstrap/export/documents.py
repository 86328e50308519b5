"""Tell which document a row of the labels came from."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, to_numpy_mask
from ..core.hashing import from_hex, hash_pair, hash_strings, unmix
from ..corpus.documents import holds_records
from ..corpus.file_names import named_format
from ..run.state import RunState
from ..text.shards import read_parquet


def document_keys(rows: pa.Table) -> Array:
    """A key for each row, equal for the rows of one document of one file."""
    doc_id = rows["doc_id"].combine_chunks()
    sources = rows["source"].combine_chunks().fill_null("").dictionary_encode()
    source = sources.indices.to_numpy()
    has_records = np.array([holds_records(name) for name in sources.dictionary.to_pylist()], bool)
    by_name = hash_pair(hash_strings(sources.dictionary)[source], hash_strings(doc_id.fill_null("")))
    # A record with no id is known by its rows' ids, which mix its hash plus a small number.
    by_content = unmix(from_hex(rows["id"].combine_chunks())) >> np.uint64(32)
    return np.where(to_numpy_mask(doc_id.is_null()) & has_records[source], by_content, by_name)


def line_numbered_sources(run: RunState) -> set[str]:
    """The plain files of the corpus that were cut into lines or paragraphs, whose `doc_id` is a line number."""
    if run.settings.corpus.documents not in ("line", "paragraph") and not run.settings.aligned:
        return set()
    sources = {file.source for file in run.inputs if named_format(file.source) is None}
    # A file of any name may hold records. Only a record with an id has a ledger entry that differs from its key.
    for shard in run.shards if sources else ():
        documents = read_parquet(run.shard_path(shard), ["source", "key", "entry"])
        with_ids = documents.filter(pc.not_equal(documents["key"], documents["entry"]))
        sources -= set(with_ids["source"].unique().to_pylist())
    return sources


def record_keys(rows: pa.Table, line_numbered: Collection[str]) -> Array:
    """A key for each row, equal for the rows of one document, and for all versions of a record in any file."""
    doc_id = rows["doc_id"].combine_chunks()
    in_plain_file = pc.is_in(rows["source"].combine_chunks(), pa.array(sorted(line_numbered), pa.string()))
    is_line_number = to_numpy_mask(in_plain_file) & to_numpy_mask(pc.ascii_is_decimal(doc_id.fill_null("")))
    has_own_id = to_numpy_mask(doc_id.is_valid()) & ~is_line_number
    return np.where(has_own_id, hash_strings(doc_id.fill_null("")), document_keys(rows))

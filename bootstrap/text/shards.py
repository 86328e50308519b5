"""Store tokenised text as Parquet: a row for each document, with its tokens in list columns."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..core.arrays import Ints
from ..storage import files
from .languages import language_named
from .prepared import Documents, Prepared
from .spelling import Spelling
from .tokens import Tokens


def write_prepared(text: Prepared, path: str) -> None:
    """Write a tokenised batch to one Parquet file, with page checksums."""
    documents = text.documents
    tokens = text.tokens

    def lists(offsets: Ints, values: Ints | pa.Array) -> pa.Array:
        return pa.ListArray.from_arrays(offsets.astype(np.int32), values)

    in_first_row = np.minimum(np.arange(len(documents) + 1), 1) * len(tokens.spellings)
    sentences = np.searchsorted(text.sentence_offsets, text.document_offsets)
    table = pa.table(
        {
            **vars(documents),
            "spellings": lists(in_first_row, tokens.spellings),  # the spellings of all types, in the first row
            "type": lists(text.document_offsets, tokens.type),
            "start": lists(text.document_offsets, tokens.start),
            "sentence_start": lists(sentences, text.sentence_offsets[:-1]),
        },
        metadata={"language": text.language.name},
    )
    delta_encoded = {f"{name}.list.element": "DELTA_BINARY_PACKED" for name in ("start", "sentence_start")}
    with files.create(path) as stream:
        pq.write_table(
            table,
            stream,
            compression="zstd",
            use_dictionary=False,
            column_encoding=delta_encoded,
            write_statistics=False,
            write_page_checksum=True,
        )


def read_parquet(path: str, columns: list[str] | None = None) -> pa.Table:
    """Read a Parquet file that sensegrow wrote, and verify its checksums."""
    with files.reporting_damage(path):
        return pq.ParquetFile(pa.BufferReader(files.read(path)), page_checksum_verification=True).read(
            columns, use_threads=False
        )


def read_prepared(path: str) -> Prepared:
    """Read a tokenised batch that `write_prepared` stored."""
    table = read_parquet(path)
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    spellings = columns["spellings"].flatten()
    types = columns["type"].flatten().to_numpy()
    start = columns["start"].flatten().to_numpy()
    tokens = Tokens(spellings, types, start, start + pc.binary_length(spellings).to_numpy().take(types))
    texts = {name: columns[name] for name in ("text", "source", "doc_id", "kept")}
    documents = Documents(**texts, **{name: columns[name].to_numpy() for name in ("offset", "key", "entry")})
    sentences = np.append(columns["sentence_start"].flatten().to_numpy(), np.int32(len(tokens)))
    language = language_named((table.schema.metadata or {}).get(b"language", b"").decode())
    spelling = Spelling(spellings, language.orthography)
    return Prepared(documents, tokens, spelling, columns["type"].offsets.to_numpy(), language, sentences)

"""The texts of a corpus that get a label or a place in an index: whole documents, or their sentences."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.hashing import chain, hash_rows
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.records import named_format
from sensegrow.bootstrap.tasks.sentences.representations import sums, token_keys
from sensegrow.bootstrap.text.prepared import Prepared

UNITS = ("auto", "sentence", "document")


def repeat_keys(text: Prepared) -> np.ndarray:
    """A hash of each document that ignores case and spacing."""
    return hash_rows(token_keys(text), text.document_offsets)


@dataclass(frozen=True)
class Units:
    """Cuts documents into texts. With "auto", a record or a line is one, and running text is cut into sentences."""

    unit: str
    options: CorpusOptions

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise InputError(f"--unit {self.unit}: must be one of {', '.join(UNITS)}")

    def _whole(self, text: Prepared) -> np.ndarray:
        if self.unit != "auto" or self.options.documents == "line":
            return np.full(len(text.documents), self.unit != "sentence")
        sources = text.documents.source.dictionary_encode()
        records = np.array(
            [not each or named_format(each) is not None for each in sources.dictionary.to_pylist()], bool
        )
        return records[sources.indices.to_numpy()]

    def __call__(self, text: Prepared) -> pa.Table:
        """`id`, `repeat`, `text`, `source`, `doc_id`, `doc_start` and `kept`, for each text that has a word."""
        return self.with_documents(text)[0]

    def with_documents(self, text: Prepared) -> tuple[pa.Table, np.ndarray]:
        """That table, and the document of each row."""
        whole, documents = self._whole(text), text.documents
        lengths, first = np.diff(text.document_offsets), text.sentence_offsets[:-1]
        as_one, sentences = np.flatnonzero(whole & (lengths > 0)), np.flatnonzero(~whole[text.document[first]])
        wordy = (text.spelling.letter | text.spelling.digit)[text.tokens.type]
        as_one = as_one[sums(text, wordy[:, None])[as_one, 0] > 0]
        sentences = sentences[np.bincount(text.sentence, wordy, len(first))[sentences] > 0]
        token = np.concatenate([text.document_offsets[as_one], first[sentences]])
        order = np.argsort(token)
        token, document = token[order], text.document[token[order]]
        texts = [pc.utf8_trim_whitespace(documents.text.take(as_one)), text.sentence_texts(sentences)]
        start = text.code_points(text.tokens.start[token]) - text.code_points(text.document_bytes)[document]
        table = pa.table(
            {
                "id": chain(documents.key[document], token - text.document_offsets[document]),
                "repeat": np.concatenate([repeat_keys(text)[as_one], text.sentence_keys[sentences]])[order],
                "text": pa.concat_arrays(texts).take(order),
                "source": documents.source.take(document),
                "doc_id": documents.doc_id.take(document),
                "doc_start": documents.offset[document] + start,
                "kept": documents.kept.take(document),
            }
        )
        return table, document

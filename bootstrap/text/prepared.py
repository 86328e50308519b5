"""A batch of documents cut into sentences and tokens. It depends on no model, so it is made once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, owners, string_buffers, strings_from
from ..core.hashing import chain, hash_rows
from ..corpus.documents import Document
from .language import Language
from .languages import ENGLISH
from .sentences import has_capitals, sentence_offsets
from .spelling import Spelling
from .tokens import DASHES, HYPHENS, Tokens, tokenise


@dataclass(frozen=True)
class Documents:
    """The fields of `Document`, as columns."""

    text: pa.Array  # each with a line feed added, so that the column's bytes can be read as one text
    source: pa.Array
    doc_id: pa.Array
    kept: pa.Array  # lists of strings
    offset: Array
    key: Array
    entry: Array

    @staticmethod
    def of(documents: Sequence[Document]) -> "Documents":
        return Documents(
            text=_with_line_feeds(pa.array([document.text for document in documents], pa.string())),
            source=pa.array([document.source for document in documents], pa.string()),
            doc_id=pa.array([document.doc_id for document in documents], pa.string()),
            kept=pa.array([document.kept for document in documents], pa.list_(pa.string())),
            offset=np.array([document.offset for document in documents], np.int64),
            key=np.array([document.key for document in documents], np.uint64),
            entry=np.array([document.entry for document in documents], np.uint64),
        )

    def __len__(self) -> int:
        return len(self.key)


@dataclass(frozen=True)
class Prepared:
    documents: Documents
    tokens: Tokens
    spelling: Spelling
    document_offsets: Array  # (documents + 1,) among the tokens
    sentence_offsets: Array  # (sentences + 1,) among the tokens
    language: Language

    @property
    def nbytes(self) -> int:
        """Roughly how much memory the batch takes."""
        return self.documents.text.nbytes + 3 * self.tokens.type.nbytes

    @cached_property
    def sentence(self) -> Array:
        """The sentence of each token."""
        return owners(self.sentence_offsets)

    @cached_property
    def document(self) -> Array:
        """The document of each token."""
        return owners(self.document_offsets)

    @cached_property
    def cased(self) -> Array:
        """Which documents use capitals."""
        return has_capitals(self.tokens, self.spelling, self.document_offsets)

    @cached_property
    def initial(self) -> Array:
        """Which tokens start their sentence, or follow only its opening quote or bracket."""
        initial = np.zeros(len(self.tokens) + 1, bool)
        first = self.sentence_offsets[:-1]
        initial[first] = True
        initial[first[~(self.spelling.letter | self.spelling.digit)[self.tokens.type[first]]] + 1] = True
        return initial[:-1]

    @cached_property
    def joins(self) -> Array:
        """Which tokens stand for a hyphen inside a word: a dash there, or a hyphen at the end of a line."""
        tokens = self.tokens
        joins = np.zeros(len(self.tokens), bool)
        dash = tokens.where(self.spelling.among(HYPHENS + DASHES))
        dash = dash[tokens.attached(dash) & (dash + 1 < len(tokens))]
        in_word = self.spelling.letter | self.spelling.digit
        dash = dash[in_word[tokens.type[dash - 1]] & in_word[tokens.type[dash + 1]]]
        gap = self.data[np.minimum(tokens.end[dash, None] + np.arange(2), tokens.start[dash + 1, None] - 1)]
        ends_line = ((gap == ord("\n")) | (gap == ord("\r"))).any(axis=1)
        joins[dash[(ends_line | tokens.attached(dash + 1)) & (self.sentence[dash - 1] == self.sentence[dash + 1])]] = 1
        return joins

    def hyphenated(self, token: Array) -> Array:
        """Whether a hyphen of any kind joins each of these tokens to the word before."""
        start = self.tokens.start[token]
        last = self.data[start - 1]
        further = self.data.take(start - 2, mode="clip")
        is_wide = (further == 0x80) & (last >> 1 == 0x90 >> 1) & (self.data.take(start - 3, mode="clip") == 0xE2)
        return (last == ord("-")) | is_wide | self.joins[token - 1]  # U+2010 and U+2011 end so in UTF-8

    @cached_property
    def data(self) -> Array:
        """The bytes that the tokens point into."""
        return string_buffers(self.documents.text)[1]

    @cached_property
    def document_bytes(self) -> Array:
        """The offsets of the documents in `data`."""
        return string_buffers(self.documents.text)[0]

    @cached_property
    def _continuations(self) -> Array:
        return np.flatnonzero(self.data.view(np.int8) < -0x40).astype(np.int32)

    def code_points(self, byte_offsets: Array) -> Array:
        """Sorted offsets in `data`, counted in code points."""
        passed = np.searchsorted(byte_offsets, self._continuations, side="right")  # there are few of these
        lengths = np.diff(passed, prepend=0, append=len(byte_offsets))
        return byte_offsets - np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)

    @cached_property
    def sentence_keys(self) -> Array:
        """A hash of each sentence that ignores case and spacing."""
        return hash_rows(self.tokens.each(self.spelling.key), self.sentence_offsets)

    def repeats(self, token: Array) -> Array:
        """A hash of each token's sentence and its place there, which the copies of a sentence share."""
        sentence = self.sentence[token]
        return chain(self.sentence_keys[sentence], token - self.sentence_offsets[sentence])

    def sentence_texts(self, sentences: Array) -> pa.Array:
        """These sentences, as written."""
        edges = np.empty(2 * len(self.sentence_offsets) - 1, np.int32)
        edges[:-1:2] = self.tokens.start[self.sentence_offsets[:-1]]
        edges[1::2] = self.tokens.end[self.sentence_offsets[1:] - 1]
        edges[-1] = len(self.data)
        return strings_from(edges, self.data).take(sentences * 2)  # the odd ones are the gaps

    def token_spans(self, document: Array, start: Array, end: Array) -> tuple[Array, Array]:
        """The first token, and one past the last, that each span of code points in a document touches."""
        base = self.code_points(self.document_bytes)[document]
        first = np.searchsorted(self.code_points(self.tokens.end), base + start, side="right")
        stop = np.searchsorted(self.code_points(self.tokens.start), base + end)
        return first, stop


def _with_line_feeds(texts: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(texts, "", "\n")


def _prepare(documents: Documents, language: Language) -> Prepared:
    byte_offsets, data = string_buffers(documents.text)
    tokens = tokenise(data, language.word_edges(data))
    spelling = Spelling.of(tokens.spellings, language.orthography)
    document_offsets = np.searchsorted(tokens.start, byte_offsets).astype(np.int32)
    sentences = sentence_offsets(data, tokens, spelling, document_offsets, language)
    return Prepared(documents, tokens, spelling, document_offsets, sentences, language)


def prepare(documents: Sequence[Document], language: Language = ENGLISH) -> Prepared:
    return _prepare(Documents.of(documents), language)


def in_language(text: Prepared, language: Language) -> Prepared:
    """The text as this language cuts it."""
    return text if text.language.name == language.name else _prepare(text.documents, language)


def select_documents(text: Prepared, documents: Array) -> Prepared:
    """Prepare a text again, with only these of its documents."""
    return _prepare(
        Documents(**{name: column.take(documents) for name, column in vars(text.documents).items()}), text.language
    )


def prepare_texts(texts: pa.Array | list[str], language: Language = ENGLISH) -> Prepared:
    """Prepare bare texts, such as glosses, as one document each."""
    column = pa.array(texts, pa.string()) if isinstance(texts, list) else texts
    nothing = pa.nulls(len(column), pa.string())
    count = len(column)
    kept = pa.nulls(count, pa.list_(pa.string()))
    keys = np.arange(count, dtype=np.uint64)
    documents = Documents(_with_line_feeds(column), nothing, nothing, kept, np.zeros(count, np.int64), keys, keys)
    return _prepare(documents, language)

"""A batch of documents, tokenised and split into sentences. This needs no model, so a run does it only once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Ints, Mask, mask_at, offsets_of, string_buffers, strings_from, value_row_ids
from ..core.hashing import hash_pair, hash_rows
from ..core.kernels.indexing import gather, mark_used
from ..corpus.documents import Document
from .language import Language
from .languages import ENGLISH
from .sentences import has_capitals, sentence_offsets
from .spelling import Spelling
from .tokens import DASHES, HYPHENS, Tokens, tokenise

_STRING = pa.string()
_STRINGS = pa.list_(_STRING)


@dataclass(frozen=True)
class Documents:
    """A batch of `Document`s in columnar form. Every field has one value per document."""

    text: pa.Array  # each with a line feed added, so that the column's bytes can be read as one text
    source: pa.Array
    doc_id: pa.Array
    kept: pa.Array  # lists of strings
    offset: Ints
    key: Ints
    entry: Ints

    @staticmethod
    def of(documents: Sequence[Document]) -> "Documents":
        return Documents(
            text=_with_line_feeds([document.text for document in documents]),
            source=pa.array([document.source for document in documents], _STRING),
            doc_id=pa.array([document.doc_id for document in documents], _STRING),
            kept=pa.array([document.kept for document in documents], _STRINGS),
            offset=np.array([document.offset for document in documents], np.int64),
            key=np.array([document.key for document in documents], np.uint64),
            entry=np.array([document.entry for document in documents], np.uint64),
        )

    def __len__(self) -> int:
        return len(self.key)


@dataclass(frozen=True)
class Prepared:
    """A batch of documents with their tokens and sentences. Token indices run across the whole batch."""

    documents: Documents
    tokens: Tokens
    spelling: Spelling
    document_offsets: Ints  # (documents + 1,) token offsets
    language: Language
    stored_sentences: Ints | None = None  # the `sentence_offsets`, if they are known already

    @cached_property
    def sentence_offsets(self) -> Ints:
        """(sentences + 1,) token offsets."""
        if self.stored_sentences is not None:
            return self.stored_sentences
        return sentence_offsets(self.data, self.tokens, self.spelling, self.document_offsets, self.language)

    @property
    def nbytes(self) -> int:
        """The approximate size of the batch in memory, in bytes."""
        return self.documents.text.nbytes + 3 * self.tokens.type.nbytes

    @cached_property
    def sentence(self) -> Ints:
        """(tokens,) the index of each token's sentence."""
        return value_row_ids(self.sentence_offsets)

    @cached_property
    def document(self) -> Ints:
        """(tokens,) the index of each token's document."""
        return value_row_ids(self.document_offsets)

    @cached_property
    def cased(self) -> Mask:
        """(documents,) mask of the documents that have a capitalised word."""
        return has_capitals(self.tokens, self.spelling, self.document_offsets)

    @cached_property
    def initial(self) -> Mask:
        """(tokens,) mask of the tokens that start a sentence, or follow only its opening quote or bracket."""
        initial = np.zeros(len(self.tokens) + 1, bool)
        first = self.sentence_offsets[:-1]
        initial[first] = True
        initial[first[~(self.spelling.letter | self.spelling.digit)[self.tokens.type[first]]] + 1] = True
        return initial[:-1]

    @cached_property
    def joins(self) -> Mask:
        """(tokens,) mask of the tokens that act as a hyphen inside a word: a dash, or a hyphen at a line break."""
        tokens = self.tokens
        joins = np.zeros(len(self.tokens), bool)
        dash = tokens.where(self.spelling.among(HYPHENS + DASHES))
        if not len(dash):
            return joins
        dash = dash[tokens.attached(dash) & (dash + 1 < len(tokens))]
        in_word = self.spelling.letter | self.spelling.digit
        dash = dash[in_word[tokens.type[dash - 1]] & in_word[tokens.type[dash + 1]]]
        gap = self.data[np.minimum(tokens.end[dash, None] + np.arange(2), tokens.start[dash + 1, None] - 1)]
        ends_line = ((gap == ord("\n")) | (gap == ord("\r"))).any(axis=1)
        joins[dash[(ends_line | tokens.attached(dash + 1)) & (self.sentence[dash - 1] == self.sentence[dash + 1])]] = 1
        return joins

    def hyphenated(self, token: Ints) -> Mask:
        """Return whether a hyphen of any kind joins each of the given tokens to the previous word."""
        start = self.tokens.start[token]
        last_byte = self.data[start - 1]
        second_last = self.data.take(start - 2, mode="clip")
        third_last = self.data.take(start - 3, mode="clip")
        is_unicode_hyphen = (third_last == 0xE2) & (second_last == 0x80) & (last_byte >> 1 == 0x90 >> 1)  # U+2010/1
        return (last_byte == ord("-")) | is_unicode_hyphen | self.joins[token - 1]

    @cached_property
    def data(self) -> Ints:
        """The UTF-8 bytes of all the documents, into which the tokens' offsets point."""
        return string_buffers(self.documents.text)[1]

    @cached_property
    def document_bytes(self) -> Ints:
        """(documents + 1,) the byte offsets of the documents in `data`."""
        return string_buffers(self.documents.text)[0]

    @cached_property
    def _continuations(self) -> Ints:
        """The offsets of the UTF-8 continuation bytes in `data`."""
        return (self.data.view(np.int8) < -0x40).nonzero()[0].astype(np.int32)

    def code_points(self, byte_offsets: Ints) -> Ints:
        """Convert sorted byte offsets in `data` to offsets in code points."""
        if not len(self._continuations):
            return byte_offsets.copy()
        passed = np.searchsorted(byte_offsets, self._continuations, side="right")  # continuation bytes are few
        lengths = np.diff(passed, prepend=0, append=len(byte_offsets))
        return byte_offsets - np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)

    @cached_property
    def sentence_keys(self) -> Ints:
        """(sentences,) a hash of each sentence that ignores case and spacing."""
        return hash_rows(self.tokens.per_token(self.spelling.key), self.sentence_offsets)

    def dedup_keys(self, token: Ints) -> Ints:
        """Return each token's deduplication key: a hash of its sentence's text and its position in that sentence."""
        sentence = self.sentence[token]
        return hash_pair(self.sentence_keys[sentence], token - self.sentence_offsets[sentence])

    def sentence_texts(self, sentences: Ints) -> pa.Array:
        """Return the original text of the sentences with these indices."""
        edges = np.empty(2 * len(self.sentence_offsets) - 1, np.int32)
        edges[:-1:2] = self.tokens.start[self.sentence_offsets[:-1]]
        edges[1::2] = self.tokens.end[self.sentence_offsets[1:] - 1]
        edges[-1] = len(self.data)
        return strings_from(edges, self.data).take(sentences * 2)  # the odd slices are the gaps between sentences

    def token_spans(self, document: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints]:
        """Convert code point ranges within documents to the start and stop indices of the tokens that they overlap."""
        base = self.code_points(self.document_bytes)[document]
        first = np.searchsorted(self.code_points(self.tokens.end), base + start, side="right")
        stop = np.searchsorted(self.code_points(self.tokens.start), base + end)
        return first, stop


def _with_line_feeds(texts: pa.Array | list[str]) -> pa.Array:
    if isinstance(texts, list):
        return pa.array([text + "\n" for text in texts], _STRING)
    return pc.binary_join_element_wise(texts, "", "\n")


def _prepare(documents: Documents, language: Language) -> Prepared:
    byte_offsets, data = string_buffers(documents.text)
    tokens = tokenise(data, language.word_edges(data))
    document_offsets = tokens.start.searchsorted(byte_offsets).astype(np.int32)
    return Prepared(documents, tokens, Spelling(tokens.spellings, language.orthography), document_offsets, language)


def prepare(documents: Sequence[Document], language: Language = ENGLISH) -> Prepared:
    """Tokenise documents and split them into sentences."""
    return _prepare(Documents.of(documents), language)


def in_language(text: Prepared, language: Language) -> Prepared:
    """Return the text as tokenised for `language`, preparing it again only if its language differs."""
    return text if text.language.name == language.name else _prepare(text.documents, language)


def select_documents(text: Prepared, chosen: Ints) -> Prepared:
    """Return a batch with only the documents at these sorted, distinct indices, and only their token types."""
    if len(chosen) == len(text.documents):
        return text
    documents = Documents(**{name: column.take(chosen) for name, column in vars(text.documents).items()})
    token_counts = np.diff(text.document_offsets)
    is_kept = mask_at(chosen, len(text.documents)).repeat(token_counts)
    bytes_dropped = text.document_bytes[chosen] - string_buffers(documents.text)[0][:-1]
    shift = bytes_dropped.repeat(token_counts[chosen])

    types = text.tokens.type[is_kept]
    is_used = mark_used(types, len(text.tokens.spellings))
    tokens = Tokens(
        text.tokens.spellings.filter(is_used),
        gather(np.cumsum(is_used, dtype=np.int32) - 1, types),
        text.tokens.start[is_kept] - shift,
        text.tokens.end[is_kept] - shift,
    )
    spelling = Spelling(tokens.spellings, text.language.orthography)
    return Prepared(documents, tokens, spelling, offsets_of(token_counts[chosen]).astype(np.int32), text.language)


def prepare_texts(texts: pa.Array | list[str], language: Language = ENGLISH, offsets: Ints | None = None) -> Prepared:
    """Tokenise and sentence-split bare strings, such as glosses, treating each as one document.

    Strings that are windows of longer ones have their `offsets` there.
    """
    count = len(texts)
    nulls = pa.nulls(count, _STRING)
    keys = np.arange(count, dtype=np.uint64)
    offsets = np.zeros(count, np.int64) if offsets is None else offsets
    documents = Documents(_with_line_feeds(texts), nulls, nulls, pa.nulls(count, _STRINGS), offsets, keys, keys)
    return _prepare(documents, language)

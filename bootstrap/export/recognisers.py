"""Export a terminology's labels as training data for a named-entity recogniser: CoNLL, or spaCy's `DocBin`.

A recogniser also learns from what is no mention, so every sentence of a document is written. It has one label for a
token, so of nested or crossing mentions the longest is kept.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import regex

from ..core.arrays import Mask
from ..core.errors import InputError
from ..core.reporter import amount
from ..corpus.documents import documents_of_rows
from ..run.state import RunState
from ..text.prepared import Prepared
from ..text.shards import read_parquet, read_prepared
from .selection import Split

LABEL = "TERM"
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+|\S", regex.V1)
_DOCUMENT_START = "-DOCSTART- -X- O\n\n"


class _Mention(NamedTuple):
    start: int  # in code points, from the start of the document's window
    end: int
    concept: str
    is_chosen: bool


@dataclass
class TaggedSentence:
    """A sentence's words, and its mentions as (first word, one past the last, concept)."""

    starts_document: bool
    words: list[str] = field(default_factory=list)
    spaces: list[bool] = field(default_factory=list)  # whether white space follows each word
    mentions: list[tuple[int, int, str]] = field(default_factory=list)

    def add(self, text: str, start: int, end: int) -> None:
        """Append the words of `text[start:end]`."""
        for word in _WORD.finditer(text, start, end):
            self.words.append(word[0])
            self.spaces.append(text[word.end() : word.end() + 1].isspace())


@dataclass
class Omissions:
    """Counts of what an export for a recogniser could not hold."""

    nested: int = 0  # mentions
    doubtful: int = 0  # sentences with a mention below `--min-confidence`

    def __add__(self, other: "Omissions") -> "Omissions":
        return Omissions(self.nested + other.nested, self.doubtful + other.doubtful)

    def as_json(self) -> dict[str, int]:
        """Return the counts that are not zero, as keys of `export --json`."""
        counts = {"nested_mentions": self.nested, "doubtful_sentences": self.doubtful}
        return {name: count for name, count in counts.items() if count}

    def lines(self) -> Iterator[str]:
        if self.nested:
            yield f"Left out: {amount(self.nested, 'mention')} nested in a longer one, or across it"
        if self.doubtful:
            yield f"Left out: {amount(self.doubtful, 'sentence')} with a less confident mention"


def _longest(mentions: Sequence[_Mention]) -> list[_Mention]:
    """Keep the longest of overlapping mentions, and sort them."""
    kept: list[_Mention] = []
    for mention in sorted(mentions, key=lambda mention: (mention.start - mention.end, mention.start)):
        if all(mention.end <= other.start or other.end <= mention.start for other in kept):
            kept.append(mention)
    return sorted(kept)


def _mentions_by_sentence(text: Prepared, rows: pa.Table, is_chosen: Mask) -> dict[int, list[_Mention]]:
    document = documents_of_rows(text.documents.key, rows["id"].to_pylist())
    start = rows["doc_start"].to_numpy() - text.documents.offset[document]
    end = rows["doc_end"].to_numpy() - text.documents.offset[document]
    sentence = text.sentence[text.token_spans(document, start, end)[0]]
    by_sentence = defaultdict(list)
    columns = start.tolist(), end.tolist(), rows["sense"].to_pylist(), is_chosen.tolist()
    for number, mention in zip(sentence.tolist(), map(_Mention, *columns), strict=True):
        by_sentence[number].append(mention)
    return by_sentence


def _shard_sentences(
    text: Prepared, rows: pa.Table, is_chosen: Mask, is_train: bool, least: float, left_out: Omissions
) -> Iterator[TaggedSentence]:
    """Yield the sentences of the documents that have a chosen row and, for train, of those with none of `least`."""
    mentions = _mentions_by_sentence(text, rows, is_chosen)
    row_document = documents_of_rows(text.documents.key, rows["id"].to_pylist())
    is_taken = np.full(len(text.documents), is_train)
    is_taken[row_document[rows["confidence"].to_numpy() >= least]] = False
    is_taken[row_document[is_chosen]] = True

    first = text.sentence_offsets[:-1]
    document = text.document[first]
    base = text.code_points(text.document_bytes)[document]
    starts = text.code_points(text.tokens.start[first]) - base
    ends = text.code_points(text.tokens.end[text.sentence_offsets[1:] - 1]) - base
    texts = text.documents.text.to_pylist()
    previous = -1
    for number in np.flatnonzero(is_taken[document]).tolist():
        kept = _longest(mentions[number])
        if not all(mention.is_chosen for mention in kept):
            left_out.doubtful += 1
            continue
        left_out.nested += sum(mention.is_chosen for mention in mentions[number]) - len(kept)
        whole = texts[document[number]]
        sentence = TaggedSentence(starts_document=document[number] != previous)
        previous = document[number]
        done = int(starts[number])
        for mention in kept:
            sentence.add(whole, done, mention.start)
            first_word = len(sentence.words)
            sentence.add(whole, mention.start, mention.end)
            sentence.mentions.append((first_word, len(sentence.words), mention.concept))
            done = mention.end
        sentence.add(whole, done, int(ends[number]))
        yield sentence


def tagged_sentences(
    run: RunState, split: Split, is_train: bool, least: float, left_out: Omissions
) -> Iterator[TaggedSentence]:
    """Yield a split's sentences, and count in `left_out` what they lack.

    Documents that have no mention with a confidence of `least` are in no split, and go to train.
    """
    if run.pending is not None:
        raise InputError(f"{run.folder} is not finished; run its grow command again, and then export")
    for shard, (path, is_chosen) in zip(run.shards, split.masks.items(), strict=False):
        rows = read_parquet(path, ["id", "doc_start", "doc_end", "sense", "confidence"])
        yield from _shard_sentences(read_prepared(run.shard_path(shard)), rows, is_chosen, is_train, least, left_out)


def conll_blocks(sentences: Iterator[TaggedSentence]) -> Iterator[bytes]:
    """Yield sentences with a line for each word: the word, its concept or `_`, and its tag in the scheme IOB2."""
    for sentence in sentences:
        columns = ["_\tO"] * len(sentence.words)
        for first, stop, concept in sentence.mentions:
            written = "_".join(concept.split())
            columns[first:stop] = [f"{written}\tB-{LABEL}"] + [f"{written}\tI-{LABEL}"] * (stop - first - 1)
        lines = "".join(f"{word}\t{rest}\n" for word, rest in zip(sentence.words, columns, strict=True))
        yield f"{_DOCUMENT_START if sentence.starts_document else ''}{lines}\n".encode()


def spacy_blocks(sentences: Iterator[TaggedSentence]) -> Iterator[bytes]:
    """Yield a `DocBin` with a `Doc` for each sentence. An entity's `kb_id_` is its concept."""
    try:
        from spacy.tokens import Doc, DocBin, Span
        from spacy.vocab import Vocab
    except ImportError as error:
        raise InputError('--format spacy needs spaCy; install "sensegrow[spacy]", or use --format conll') from error
    vocabulary = Vocab()
    documents = DocBin(attrs=["ENT_IOB", "ENT_TYPE", "ENT_KB_ID"])
    for sentence in sentences:
        doc = Doc(vocabulary, words=sentence.words, spaces=sentence.spaces)
        doc.ents = [Span(doc, first, stop, LABEL, kb_id=concept) for first, stop, concept in sentence.mentions]
        documents.add(doc)
    yield documents.to_bytes()

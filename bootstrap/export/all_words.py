"""Encode label rows as the all-words XML of Raganato et al. (2017), with its key file."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pyarrow as pa

from ..analysis.analysis import Analysis
from ..core.arrays import Ints, run_aligned_chunks, run_offsets
from ..core.parts_of_speech import POS
from ..evidence.model_parts import LEXICON, WORD_STATISTICS, WORDNET
from ..inventory.gold import XML_POS
from ..tagging.model import Model
from ..text.prepared import prepare_texts
from .groups import document_keys

_ILLEGAL = re.compile("[\\x00-\\x1f\\x7f-\\x9f\\ufffe\\uffff]")
SIGNATURE = 'source="sensegrow"'  # an attribute of the root, by which our own files are recognised
_BATCH_ROWS = 50_000


def _attribute(value: str | None) -> str:
    return quoteattr(_ILLEGAL.sub(" ", value or ""))


def _token_elements(analysis: Analysis, model: Model) -> list[str]:
    """Return a `<wf>` element for each token. Tokens with the same spelling and dictionary entry share one string."""
    tokens = analysis.text.tokens
    lemmas = model.load(WORDNET).lemma
    token_pos = np.where(analysis.reading < len(POS), analysis.reading, -1)
    entry_and_type = (analysis.words.entry.astype(np.int64) + 1) << 32 | tokens.type
    _, first, inverse = np.unique(entry_and_type, return_index=True, return_inverse=True)
    spellings = tokens.spellings.take(tokens.type[first]).to_pylist()
    entries = analysis.words.entry[first].tolist()
    elements = []
    for spelling, pos, entry in zip(spellings, token_pos[first].tolist(), entries, strict=True):
        lemma = str(lemmas[entry]) if pos >= 0 and entry >= 0 else spelling.lower()
        other_tag = "X" if spelling[0].isalnum() else "."
        tag = XML_POS[pos] if pos >= 0 else other_tag
        elements.append(f'<wf lemma={_attribute(lemma)} pos="{tag}">{escape(spelling)}</wf>\n')
    return [elements[index] for index in inverse.tolist()]


def _text_elements(rows: pa.Table, document: Ints, model: Model, keys: list[str]) -> Iterator[str]:
    """Yield, in pieces, one `<text>` element per document, and append its instances' lines to `keys`.

    `rows` are all the rows of some documents, sorted by position, and `document` has each row's document number.
    """
    names = ("id", "source", "doc_id", "text", "start", "end", "lemma", "pos", "sense")
    column = {name: rows[name].to_pylist() for name in names}
    start = rows["start"].to_numpy()
    row_offsets = run_offsets(document, rows["doc_start"].to_numpy() - start, np.array(column["text"], object))
    lexicon = model.load(LEXICON)
    sentences = prepare_texts(rows["text"].take(row_offsets[:-1]).combine_chunks(), lexicon.language)
    tokens = _token_elements(Analysis(sentences, lexicon, model.load(WORD_STATISTICS)), model)
    sentence_of_row = np.repeat(np.arange(len(row_offsets) - 1), np.diff(row_offsets))
    token_spans = sentences.token_spans(sentence_of_row, start, rows["end"].to_numpy())
    token_start, token_stop = (edge.tolist() for edge in token_spans)
    sentence_number = 0  # within its document
    for sentence, (first_row, stop_row) in enumerate(pairwise(row_offsets.tolist())):
        text_id = f"d{document[first_row]:03}"
        if first_row == 0 or document[first_row - 1] != document[first_row]:
            sentence_number = 0
            source = _attribute(column["source"][first_row])
            doc_id = _attribute(column["doc_id"][first_row])
            yield f'<text id="{text_id}" source={source} doc_id={doc_id}>\n'
        sentence_id = f"{text_id}.s{sentence_number:03}"
        sentence_number += 1
        yield f'<sentence id="{sentence_id}">\n'
        next_token, sentence_stop = sentences.document_offsets[sentence : sentence + 2].tolist()
        for number, row in enumerate(range(first_row, stop_row)):
            instance_id = f"{sentence_id}.t{number:03}"
            word = escape(_ILLEGAL.sub(" ", column["text"][row][column["start"][row] : column["end"][row]]))
            attributes = f'lemma={_attribute(column["lemma"][row])} pos="{XML_POS[POS.index(column["pos"][row])]}"'
            yield from tokens[next_token : token_start[row]]
            yield f'<instance id="{instance_id}" {attributes} label="{column["id"][row]}">{word}</instance>\n'
            keys.append(f"{instance_id} {'_'.join(column['sense'][row].split())}\n")
            next_token = max(next_token, token_stop[row])
        yield from tokens[next_token:sentence_stop]
        ends_text = stop_row == len(rows) or document[stop_row] != document[first_row]
        yield "</sentence>\n</text>\n" if ends_text else "</sentence>\n"


def xml_blocks(tables: Iterable[pa.Table], model: Model, language: str, keys: list[str]) -> Iterator[bytes]:
    """Yield label rows as all-words XML, with one `<text>` per document, and fill `keys` with the key file's lines.

    Only the sentences that have rows are written.
    """
    rows = pa.concat_tables(tables)
    document = np.unique(document_keys(rows), return_inverse=True)[1]
    order = np.lexsort((rows["doc_start"].to_numpy(), document))
    keys.clear()  # a write that is retried starts again
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<corpus lang="{language}" {SIGNATURE}>\n'.encode()
    for start, stop in run_aligned_chunks(document[order], _BATCH_ROWS):
        batch = order[start:stop]
        yield "".join(_text_elements(rows.take(batch), document[batch], model, keys)).encode()
    yield b"</corpus>\n"

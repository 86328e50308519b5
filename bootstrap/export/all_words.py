"""Rows as the all-words XML of Raganato et al. (2017), with its key file."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pyarrow as pa

from ..analysis.analysis import Analysis
from ..core.arrays import run_aligned_chunks, run_offsets
from ..core.parts_of_speech import POS
from ..evidence.model_parts import LEXICON, WORD_STATISTICS, WORDNET
from ..inventory.gold import XML_POS
from ..tagging.model import Model
from ..text.prepared import prepare_texts
from .documents import document_keys

_ILLEGAL = re.compile("[\\x00-\\x1f\\x7f-\\x9f\\ufffe\\uffff]")
SIGNATURE = 'source="sensegrow"'
_AT_ONCE = 50_000  # rows


def _attribute(value: str | None) -> str:
    return quoteattr(_ILLEGAL.sub(" ", value or ""))


def _tokens(analysis: Analysis, model: Model) -> list[str]:
    """Each token as a `<wf>` element. Tokens that are spelled and read alike are made once."""
    text = analysis.text
    lemmas = model.load(WORDNET).lemma
    reading = np.where(analysis.reading < len(POS), analysis.reading, -1)
    spelled_and_read = (analysis.words.entry.astype(np.int64) + 1) << 32 | text.tokens.type
    _, first, kind = np.unique(spelled_and_read, return_index=True, return_inverse=True)
    entry = analysis.words.entry[first]
    elements = []
    for spelled, part, own in zip(
        text.tokens.spellings.take(text.tokens.type[first]).to_pylist(),
        reading[first].tolist(),
        entry.tolist(),
        strict=True,
    ):
        lemma = str(lemmas[own]) if part >= 0 and own >= 0 else spelled.lower()
        pos = XML_POS[part] if part >= 0 else "X" if spelled[0].isalnum() else "."
        elements.append(f'<wf lemma={_attribute(lemma)} pos="{pos}">{escape(spelled)}</wf>\n')
    return [elements[each] for each in kind.tolist()]


def _texts(rows: pa.Table, document: np.ndarray, model: Model, keys: list[str]) -> Iterator[str]:
    """The `<text>` elements of `rows`, which are whole documents in order. Their key lines are added to `keys`."""
    column = {
        name: rows[name].to_pylist()
        for name in ("id", "source", "doc_id", "text", "start", "end", "lemma", "pos", "sense")
    }
    start = rows["start"].to_numpy()
    end = rows["end"].to_numpy()
    edges = run_offsets(document, rows["doc_start"].to_numpy() - start, np.array(column["text"], object))
    lexicon = model.load(LEXICON)
    text = prepare_texts(rows["text"].take(edges[:-1]).combine_chunks(), lexicon.language)
    tokens = _tokens(Analysis(text, lexicon, model.load(WORD_STATISTICS)), model)
    first, stop = (
        each.tolist() for each in text.token_spans(np.repeat(np.arange(len(edges) - 1), np.diff(edges)), start, end)
    )
    count = 0
    for sentence, (row, after) in enumerate(pairwise(edges.tolist())):
        name = f"d{document[row]:03}"
        (done, last) = text.document_offsets[sentence : sentence + 2].tolist()
        if row == 0 or document[row - 1] != document[row]:
            count = 0
            source, doc_id = (_attribute(column[each][row]) for each in ("source", "doc_id"))
            yield f'<text id="{name}" source={source} doc_id={doc_id}>\n'
        name = f"{name}.s{count:03}"
        count = count + 1
        yield f'<sentence id="{name}">\n'
        for number, at in enumerate(range(row, after)):
            written = escape(_ILLEGAL.sub(" ", column["text"][at][column["start"][at] : column["end"][at]]))
            about = f'lemma={_attribute(column["lemma"][at])} pos="{XML_POS[POS.index(column["pos"][at])]}"'
            yield from tokens[done : first[at]]
            yield f'<instance id="{name}.t{number:03}" {about} label="{column["id"][at]}">{written}</instance>\n'
            keys.append(f"{name}.t{number:03} {'_'.join(column['sense'][at].split())}\n")
            done = max(done, stop[at])
        yield from tokens[done:last]
        ends_text = after == len(rows) or document[after] != document[row]
        yield "</sentence>\n</text>\n" if ends_text else "</sentence>\n"


def xml_blocks(tables: Iterable[pa.Table], model: Model, language: str, keys: list[str]) -> Iterator[bytes]:
    """The XML, with a `<text>` of each document's sentences that have rows. `keys` gets the lines of the key file."""
    rows = pa.concat_tables(tables)
    document = np.unique(document_keys(rows), return_inverse=True)[1]
    order = np.lexsort((rows["doc_start"].to_numpy(), document))
    keys.clear()
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<corpus lang="{language}" {SIGNATURE}>\n'.encode()
    for first, stop in run_aligned_chunks(document[order], _AT_ONCE):
        yield "".join(_texts(rows.take(order[first:stop]), document[order[first:stop]], model, keys)).encode()
    yield b"</corpus>\n"

"""Read gold labels: an examples table, or XML."""

import re
from collections import defaultdict

from ..core.errors import InputError
from ..core.unused import Unused
from ..corpus.columns import Columns
from ..corpus.tables import Row, read_table
from ..knowledge.database import as_lemma
from .gold_xml import read_xml
from .instances import BETWEEN_SENTENCES, Gold, Instance
from .offsets import in_code_points

_MARKED = re.compile(r"\[\[(.+?)\]\]", re.DOTALL)
_COLUMNS = Columns(
    read=("text", "sense", "start", "end", "id", "lemma", "pos", "doc_id"),
    passed_over=("source", "doc_start", "doc_end", "confidence", "round", "origin"),
)


def _target(row: Row) -> tuple[str, int, int]:
    """The row's text without marks, and the span of its target."""
    row.required("text")
    text = row.raw("text")
    if row.text("start") or row.text("end"):
        try:
            start, end = (int(row.required(column).removesuffix(".0")) for column in ("start", "end"))
        except ValueError:
            raise row.error('"start" and "end" must be whole numbers') from None
        start, end = in_code_points(text, start, end, row.text("lemma"))
        if not 0 <= start < end <= len(text) or not text[start:end].strip():
            raise row.error(
                f"{start} to {end} is no word of a text of {len(text)} characters; count code points from 0"
            )
        return text, start, end
    marks = list(_MARKED.finditer(text))
    if len(marks) != 1:
        raise row.error('mark one target, as in "the [[bank]] closed", or give "start" and "end"')
    return _MARKED.sub(r"\1", text), marks[0].start(), marks[0].end() - len("[[]]")


def _read_examples(path: str, unused: Unused, labelled: bool = True) -> Gold:
    numbers: dict[object, int] = {}
    sentences: dict[int, dict[str, int]] = defaultdict(dict)  # of each document: where each text starts
    lengths: dict[int, int] = defaultdict(int)
    instances: list[Instance] = []
    doc_ids: dict[int, str | None] = {}
    for row in read_table(path, _COLUMNS, unused):
        text, start, end = _target(row)
        discourse = (row.text("source"), row.text("doc_id")) if row.text("doc_id") else len(instances)
        document = numbers.setdefault(discourse, len(numbers))
        doc_ids[document] = row.text("doc_id") or row.text("id") or None
        if text not in sentences[document]:
            sentences[document][text] = lengths[document]
            lengths[document] += len(text) + len(BETWEEN_SENTENCES)
        base = sentences[document][text]
        lemma = as_lemma(row.text("lemma")) or None
        written = row.required("sense") if labelled else ""
        senses = row.items("sense") if written and isinstance(row.cells["sense"], list) else (written,)
        name = row.text("id") or str(len(instances) + 1)
        place = row.place
        ours = re.fullmatch("[0-9a-f]{16}", name) and row.text("doc_start").isdecimal()
        label = (row.text("source"), int(row.text("doc_start"))) if ours else None
        instances.append(Instance(name, document, base + start, base + end, lemma, row.pos(), senses, place, label))
    return Gold([BETWEEN_SENTENCES.join(texts) for texts in sentences.values()], list(doc_ids.values()), instances)


def read_instances(path: str, unused: Unused | None = None) -> Gold:
    """An examples table, without its senses. Each row needs an id of its own."""
    gold = _read_examples(path, unused or Unused(), labelled=False)
    places: dict[str, str] = {}
    for instance in gold.instances:
        first = places.setdefault(instance.id, instance.place)
        if first != instance.place:
            raise InputError(f'{instance.place}: {first} has the id "{instance.id}" too; give each row its own')
    gold.tokens()
    return gold


def read_gold(path: str, keys: str | None = None, unused: Unused | None = None) -> Gold:
    unused = unused or Unused()
    if path.lower().endswith(".xml"):
        return read_xml(path, keys, unused)
    if keys is not None:
        raise InputError(f"--keys goes with XML; {path} is a table, and holds its own senses")
    return _read_examples(path, unused)

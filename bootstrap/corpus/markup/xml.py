"""The records of an XML file, and one more document of all the text outside them.

A record is an element that repeats among its siblings, and has an id, holds only fields, or is a child of the root
that is no paragraph. The outermost counts.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from lxml import etree

from .. import limits
from ..delimited import Record
from ..problems import visible_length
from ..source import Source
from ..streams import too_long
from .formats import PROSE
from .xml_fields import field_names, first_value, named, own_child, own_value
from .xml_parsing import Element, GrowingTree, plain_name
from .xml_standards import STANDARDS, Standard
from .xml_text import Paragraphs, is_blank

_ID = "id"
_PARAGRAPHS = ("p", "para")
_LONG_WAIT = 1 << 20  # characters after which a lone element with records in it is taken to be no record


def _text_size(element: Element) -> int:
    return sum(map(len, element.itertext()))


def _has_only_fields(element: Element) -> bool:
    """Whether it has elements or attributes, and no text of its own as a paragraph has."""
    return (
        is_blank(element.text)
        and bool(len(element) or element.keys())
        and all(is_blank(child.tail) for child in element)
    )


class _Reader:
    def __init__(self, source: Source, tree: GrowingTree) -> None:
        self._source = source
        self._options = source.options
        self._tree = tree
        self._id_name = self._options.id_field.lower()
        self._standard: Standard | None = STANDARDS.get(plain_name(tree.root.tag))
        self._metadata = frozenset(self._standard.metadata if self._standard else ())
        self._record_tags: dict[Element, set[Any]] = {}  # of the records that were taken from each growing element
        self._rest = Paragraphs(source, self._metadata)
        self._rest_size = 0
        self._rest_fields: dict[str, Any] | None = None  # noted before the first record is taken out

    def _has_id(self, element: Element) -> bool:
        if own_value(element, _ID) is not None:
            return True
        return self._id_name != _ID and own_value(element, self._id_name) is not None

    def _is_record(self, element: Element, repeats: bool, is_in_document: bool) -> bool:
        """`is_in_document` says that an element above it has an id: its parts then need ids to be records.

        An element with no id, whose children all have one, is only a group of records.
        """
        if self._standard is not None:
            return plain_name(element.tag) in self._standard.records
        if not repeats:
            return False
        if self._has_id(element):
            return True
        if is_in_document or (len(element) > 0 and all(map(self._has_id, element))):
            return False
        is_listed = element.getparent() is self._tree.root and plain_name(element.tag) not in _PARAGRAPHS
        return is_listed or _has_only_fields(element)

    def _records_in(self, parent: Element, is_growing: bool, is_in_document: bool) -> Iterator[Element]:
        """The whole records below an element. One that stands beside text is part of a sentence, and no record."""
        is_in_document = is_in_document or self._has_id(parent)
        children = list(parent)
        tags = Counter(child.tag for child in children)
        taken = self._record_tags.setdefault(parent, set()) if is_growing else self._record_tags.pop(parent, set())
        follows_text = not is_blank(parent.text)
        for child in children:
            tag = child.tag
            precedes_text = not is_blank(child.tail)
            is_apart = isinstance(tag, str) and not (follows_text or precedes_text)
            follows_text = precedes_text
            if not is_apart or plain_name(tag) in self._metadata:
                continue
            may_grow = is_growing and child is children[-1]
            if self._is_record(child, tags[tag] > 1 or tag in taken, is_in_document):
                if not may_grow:
                    taken.add(tag)
                    yield child
            elif len(child) and (not may_grow or self._is_wrapper(child, tags[tag] > 1 or tag in taken)):
                yield from self._records_in(child, may_grow, is_in_document)

    def _is_wrapper(self, growing: Element, repeats: bool) -> bool:
        """Whether to look inside an element that is not whole, and so may yet turn out to be a record."""
        if self._standard is not None or self._record_tags.get(growing) or self._tree.is_broken:
            return True
        return self._tree.waiting >= _LONG_WAIT or (not repeats and growing in self._record_tags)

    def _add_prose(self, element: Element, paragraphs: Paragraphs) -> None:
        """Add the text that `--text-field` or the standard chooses, which is all of it if they choose none."""
        if self._options.text_field != PROSE:
            for part in named(element, self._options.text_field):
                if isinstance(part, str):
                    paragraphs.add_text(part)
                else:
                    paragraphs.add(part)
        elif self._standard and self._standard.prose:
            parts = list(element.iter(*self._standard.prose))
            for part in parts:
                paragraphs.add(part)
            whole = etree.tostring(element, method="text", encoding=str, with_tail=False)
            chosen = "".join(text for part in parts for text in part.itertext())
            self._source.leave_out("metadata", visible_length(whole) - visible_length(chosen))
        else:
            paragraphs.add(element)

    def _fields(self, record: Element) -> dict[str, Any]:
        """The id and the fields of `--keep`. An element that holds the id is emptied, since it is no prose."""
        fields = {name: first_value(record, name) for name in self._options.keep}
        if self._id_name != _ID:
            doc_id = first_value(record, self._id_name)
        else:
            doc_id = own_value(record, _ID)
            if doc_id is None and self._standard and self._standard.id_element:
                doc_id = first_value(record, self._standard.id_element)
        for name in {_ID, self._id_name} - {self._options.text_field.lower()}:
            holder = own_child(record, name)
            if holder is not None:
                holder.text = None
        return fields | {self._options.id_field: doc_id}

    def _with_text(self, record: Element, fields: dict[str, Any], texts: list[str]) -> dict[str, Any]:
        """A record's fields with its text; or if it lacks the `--text-field`, the names to choose among."""
        field = self._options.text_field
        if texts or field == PROSE or next(named(record, field), None) is not None:
            return fields | {field: "\n\n".join(texts)}
        return dict.fromkeys(field_names(record))

    def _main_element(self) -> Element:
        """What the text outside the records belongs to: the root, or the element with an id that the root wraps."""
        element = self._tree.root
        while not self._has_id(element):
            children = list(element.iterchildren(etree.Element))
            largest = max(children, key=_text_size, default=None)
            is_alone = largest is not None and [child.tag for child in children].count(largest.tag) == 1
            if not is_alone or 2 * _text_size(largest) < _text_size(element):
                return self._tree.root
            element = largest
        return element

    def _set_aside_rest(self) -> None:
        """Move the text of whole elements that are no records out of the tree."""
        before = len(self._rest.texts)
        parent = self._tree.root
        while parent in self._record_tags and len(parent):
            if self._options.text_field == PROSE:
                self._rest.add_text(parent.text)
            parent.text = None
            for child in parent[:-1]:
                if isinstance(child.tag, str):
                    self._add_prose(child, self._rest)
                if self._options.text_field == PROSE:
                    self._rest.add_text(child.tail)
                parent.remove(child)
            parent = parent[-1]
        self._rest_size += sum(map(len, self._rest.texts[before:]))
        if self._rest_size > limits.RECORD:
            raise too_long(1)

    def records(self) -> Iterator[Record]:
        """Take the records that are whole by now out of the tree."""
        found = list(self._records_in(self._tree.root, not self._tree.is_whole, False))
        if found and self._rest_fields is None:
            self._rest_fields = self._fields(self._main_element()) if self._standard is None else {}
        for record in found:
            fields = self._fields(record)
            paragraphs = Paragraphs(self._source, self._metadata)
            self._add_prose(record, paragraphs)
            yield record.sourceline, self._with_text(record, fields, paragraphs.texts)
            record.clear()
            record.getparent().remove(record)
        if found:
            self._tree.waiting = 0
            self._set_aside_rest()

    def rest(self) -> Iterator[Record]:
        """The text outside the records."""
        root = self._tree.root
        has_records = self._rest_fields is not None
        fields = self._fields(self._main_element()) if self._rest_fields is None else self._rest_fields
        self._add_prose(root, self._rest)
        if self._rest.texts or not has_records:
            yield 1, self._with_text(root, fields, self._rest.texts)


def read(source: Source) -> Iterator[Record]:
    tree = GrowingTree()
    reader = None
    for _ in tree.grow(source.text()):
        reader = reader or _Reader(source, tree)
        yield from reader.records()
        if tree.is_whole or tree.is_broken:
            yield from reader.rest()

"""Read the records of an XML file, and one more document of all the text outside them.

A record is an element that repeats among its siblings, and has an id, holds only fields, or is a child of the root
that is not a paragraph. The outermost counts. In a known schema, such as RSS or TEI, the schema decides instead.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lxml import etree

from .. import limits
from ..decoding import SourceFile
from ..problems import too_long, visible_length
from ..records import Record
from .formats import PROSE
from .xml_text import Paragraphs, is_blank
from .xml_tree import Element, GrowingTree, direct_value, field_names, find_by_path, first_value, plain_name, text_child

_ID = "id"
_PARAGRAPHS = ("p", "para")
_LONG_WAIT = 1 << 20  # characters after which a lone element with records in it is taken to be a wrapper


@dataclass(frozen=True)
class _Schema:
    """What a published XML schema says about records and metadata. Names are in lower case, except in `prose`."""

    records: tuple[str, ...] = ()  # empty where a file is one document
    metadata: tuple[str, ...] = ()  # left out, except inside a sentence
    id_element: str | None = None
    prose: tuple[str, ...] = ()  # if there are any, all other elements are metadata


_FEED = _Schema(
    records=("item", "entry"),
    metadata=(
        *("id", "guid", "link", "url", "uri", "comments", "commentrss", "docs", "generator", "language"),
        *("date", "pubdate", "lastbuilddate", "updated", "published", "author", "creator", "category"),
    ),
    id_element="guid",
)
_JATS_METADATA = ("journal-meta", "article-id", "contrib-group", "aff", "pub-date", "history", "ref-list")

_SCHEMAS_BY_ROOT = {
    "rss": _FEED,
    "feed": _FEED,
    "pubmedarticleset": _Schema(
        records=("pubmedarticle", "pubmedbookarticle"), id_element="pmid", prose=("ArticleTitle", "AbstractText")
    ),
    "article": _Schema(metadata=_JATS_METADATA),
    "pmc-articleset": _Schema(records=("article",), metadata=_JATS_METADATA, id_element="article-id"),
    "tei": _Schema(metadata=("teiheader",)),
    "tei.2": _Schema(metadata=("teiheader",)),
    "teicorpus": _Schema(records=("tei", "tei.2"), metadata=("teiheader",)),
}


def _text_size(element: Element) -> int:
    return sum(map(len, element.itertext()))


def _has_only_fields(element: Element) -> bool:
    """Return whether an element has children or attributes, but no text directly inside it as a paragraph has."""
    return (
        is_blank(element.text)
        and bool(len(element) or element.keys())
        and all(is_blank(child.tail) for child in element)
    )


class _XmlReader:
    """Takes records out of a growing XML tree, and collects the text that lies outside them."""

    def __init__(self, source: SourceFile, tree: GrowingTree) -> None:
        self._source = source
        self._options = source.options
        self._tree = tree
        self._id_name = self._options.id_field.lower()
        self._schema: _Schema | None = _SCHEMAS_BY_ROOT.get(plain_name(tree.root.tag))
        self._metadata = frozenset(self._schema.metadata if self._schema else ())
        self._record_tags: dict[Element, set[Any]] = {}  # of the records that were taken from each growing element
        self._rest = Paragraphs(source, self._metadata)
        self._rest_size = 0
        self._rest_fields: dict[str, Any] | None = None  # noted before the first record is taken out

    def _has_id(self, element: Element) -> bool:
        if direct_value(element, _ID) is not None:
            return True
        return self._id_name != _ID and direct_value(element, self._id_name) is not None

    def _is_record(self, element: Element, repeats: bool, is_in_document: bool) -> bool:
        """Return whether an element is a record. `repeats` says that a sibling has the same tag.

        `is_in_document` says that an ancestor has an id: its parts then need ids of their own to be records. An element
        with no id, whose children all have one, is only a group of records.
        """
        if self._schema is not None:
            return plain_name(element.tag) in self._schema.records
        if not repeats:
            return False
        if self._has_id(element):
            return True
        if is_in_document or (len(element) > 0 and all(map(self._has_id, element))):
            return False
        is_listed = element.getparent() is self._tree.root and plain_name(element.tag) not in _PARAGRAPHS
        return is_listed or _has_only_fields(element)

    def _records_in(self, parent: Element, is_growing: bool, is_in_document: bool) -> Iterator[Element]:
        """Yield the fully parsed records under `parent`. A child with text beside it is inline, and never a record.

        `is_growing` says that `parent` is still being parsed, and `is_in_document` that an ancestor has an id.
        """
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
        """Return whether to look for records inside a partly parsed element, which may yet prove to be a record itself.

        `repeats` says that a sibling has the same tag.
        """
        if self._schema is not None or self._record_tags.get(growing) or self._tree.is_broken:
            return True
        return self._tree.pending_characters >= _LONG_WAIT or (not repeats and growing in self._record_tags)

    def _add_prose(self, element: Element, paragraphs: Paragraphs) -> None:
        """Add to `paragraphs` the text in `element` that `--text-field` or the schema selects, or else all of it."""
        if self._options.text_field != PROSE:
            for part in find_by_path(element, self._options.text_field):
                if isinstance(part, str):
                    paragraphs.add_text(part)
                else:
                    paragraphs.add(part)
        elif self._schema and self._schema.prose:
            parts = list(element.iter(*self._schema.prose))
            for part in parts:
                paragraphs.add(part)
            whole = etree.tostring(element, method="text", encoding=str, with_tail=False)
            chosen = "".join(text for part in parts for text in part.itertext())
            self._source.leave_out("metadata", visible_length(whole) - visible_length(chosen))
        else:
            paragraphs.add(element)

    def _fields(self, record: Element) -> dict[str, Any]:
        """Return a record's id and `--keep` fields. The element that holds the id is emptied, as it is not prose."""
        fields = {name: first_value(record, name) for name in self._options.keep}
        if self._id_name != _ID:
            doc_id = first_value(record, self._id_name)
        else:
            doc_id = direct_value(record, _ID)
            if doc_id is None and self._schema and self._schema.id_element:
                doc_id = first_value(record, self._schema.id_element)
        for name in {_ID, self._id_name} - {self._options.text_field.lower()}:
            holder = text_child(record, name)
            if holder is not None:
                holder.text = None
        return fields | {self._options.id_field: doc_id}

    def _with_text(self, record: Element, fields: dict[str, Any], texts: list[str]) -> dict[str, Any]:
        """Return `fields` plus the joined `texts`; or, if the record lacks `--text-field`, only its field names."""
        field = self._options.text_field
        if texts or field == PROSE or next(find_by_path(record, field), None) is not None:
            return fields | {field: "\n\n".join(texts)}
        return dict.fromkeys(field_names(record))

    def _main_element(self) -> Element:
        """Return the element that identifies the text outside records: a dominant one with an id, or else the root."""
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
        """Move the text of complete elements that are not records out of the tree, so that it stays small."""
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
        """Yield the records that are complete so far, and remove them from the tree."""
        complete = list(self._records_in(self._tree.root, not self._tree.is_whole, False))
        if complete and self._rest_fields is None:
            self._rest_fields = self._fields(self._main_element()) if self._schema is None else {}
        for record in complete:
            fields = self._fields(record)
            paragraphs = Paragraphs(self._source, self._metadata)
            self._add_prose(record, paragraphs)
            yield record.sourceline, self._with_text(record, fields, paragraphs.texts)
            record.clear()
            record.getparent().remove(record)
        if complete:
            self._tree.pending_characters = 0
            self._set_aside_rest()

    def rest(self) -> Iterator[Record]:
        """Yield the text outside all records as one more record, if there is such text or the file has no records."""
        root = self._tree.root
        has_records = self._rest_fields is not None
        fields = self._fields(self._main_element()) if self._rest_fields is None else self._rest_fields
        self._add_prose(root, self._rest)
        if self._rest.texts or not has_records:
            yield 1, self._with_text(root, fields, self._rest.texts)


def read(source: SourceFile) -> Iterator[Record]:
    """Yield the records of an XML file as it is parsed, and last the text outside them."""
    tree = GrowingTree()
    reader = None
    for _ in tree.grow(source.text()):
        reader = reader or _XmlReader(source, tree)
        yield from reader.records()
        if tree.is_whole or tree.is_broken:
            yield from reader.rest()

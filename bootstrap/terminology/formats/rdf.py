"""Parse RDF/XML, Turtle and N-Triples into the statements from which OWL's and SKOS's concepts are read."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyoxigraph
from lxml import etree

from ...core.errors import InputError
from ...corpus.tables import read_text
from ..records import ConceptRecord, ReadingNotes
from .rdf_concepts import concept_records
from .vocabulary import BLANK, PREDICATES, RDF, Statement
from .xml_elements import XmlElement, top_elements

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


def _node_text(node: Any) -> str:
    """Return a node's IRI or literal text. A blank node gets a prefix that no IRI has."""
    return BLANK + node.value if isinstance(node, pyoxigraph.BlankNode) else str(node.value)


def _statements(triples: Iterable[pyoxigraph.Quad]) -> Iterator[Statement]:
    """Yield the triples whose predicates are read."""
    for triple in triples:
        predicate = triple.predicate.value
        if predicate in PREDICATES and not isinstance(triple.object, pyoxigraph.Triple):
            language = getattr(triple.object, "language", None) or ""
            yield Statement(_node_text(triple.subject), predicate, _node_text(triple.object), language)


def _as_document(element: XmlElement) -> bytes:
    """Serialise one child of `rdf:RDF` as a whole document, with the root's base and language."""
    root = element.getparent()
    for attribute in (_XML_LANG, _XML_BASE):
        if attribute in root.attrib and attribute not in element.attrib:
            element.set(attribute, root.get(attribute))
    text = etree.tostring(element, encoding="unicode", with_tail=False)
    return f'<rdf:RDF xmlns:rdf="{RDF}">{text}</rdf:RDF>'.encode()


def _xml_statements(path: str) -> Iterator[Statement]:
    """Yield the statements of RDF/XML.

    lxml reads the XML first, and hands Oxigraph one element at a time: it limits entities and knows line numbers.
    """
    for element in top_elements(path):
        try:
            yield from _statements(pyoxigraph.parse(_as_document(element), pyoxigraph.RdfFormat.RDF_XML, lenient=True))
        except SyntaxError as error:
            raise InputError(f"{path}, line {element.sourceline}: broken RDF ({error.msg}); mend it") from error


def read_xml(path: str, notes: ReadingNotes) -> list[ConceptRecord]:
    """Return the concepts of an OWL or SKOS file in RDF/XML."""
    return concept_records(_xml_statements(path), notes)


def read_turtle(path: str, notes: ReadingNotes) -> list[ConceptRecord]:
    """Return the concepts of an OWL or SKOS file in Turtle, or in its subset N-Triples."""
    triples = pyoxigraph.parse(read_text(path), pyoxigraph.RdfFormat.TURTLE, lenient=True)
    try:
        return concept_records(_statements(triples), notes)
    except SyntaxError as error:
        cause = error.msg.partition(": ")[2] or error.msg  # without the position
        raise InputError(f"{path}, line {error.lineno}: broken Turtle ({cause}); mend it") from error

"""Tell a terminology's format from the start of its file, and refuse the syntaxes that are not read."""

import re

from ...core.errors import InputError
from ...corpus.binary_tables import binary_format
from ...corpus.decoding import text_blocks
from ...corpus.file_names import file_ending, named_format
from ...corpus.tables import strict_report
from ...storage import files
from ..records import RecordReader
from . import mesh, obo, obo_graphs, rdf, table, xml_elements

_START = 1 << 16  # characters that are looked at
_LEADING_COMMENTS = re.compile(r"(?:\s|[#!].*)*+")
_XML = re.compile(r"<[?!]|<[\w.:-]+\s|<\w+>")  # unlike the IRI that starts N-Triples
_TURTLE = re.compile(r"@prefix|@base|(?i:prefix\s+\S*:\s*<|base\s+<)|<[^\s>]*>|_:")
_OBO = re.compile(r"^(?:format-version:|\[(?:Term|Typedef|Instance)\]\s*$)", re.MULTILINE)
_OBO_GRAPHS = re.compile(r'"graphs"\s*:')
_UNREAD_SYNTAXES = {
    "OWL's functional syntax": re.compile(r"(?:Prefix|Ontology)\s*\("),
    "OWL's Manchester syntax": re.compile(r"(?:Prefix|Ontology):\s"),
    "JSON-LD": re.compile(r'[\[\s]*\{\s*"@(?:context|graph|id)"'),
}
_CONVERT = 'save it as RDF/XML or Turtle, in Protégé or with "robot convert --input FILE --output terms.ttl"'


def reader_of(path: str) -> RecordReader:
    """Return the function that reads this file's format. A file of no other format is taken for a table."""
    if files.is_folder(path) or binary_format(path) or named_format(path) in ("csv", "tsv"):
        return table.read
    start = _start_of(path)
    for syntax, pattern in _UNREAD_SYNTAXES.items():
        if pattern.match(start):
            raise InputError(f"{path} is in {syntax}, which is not read; {_CONVERT}")
    if _XML.match(start):
        return _xml_reader_of(path)
    if start.startswith("{") and _OBO_GRAPHS.search(start):
        return obo_graphs.read
    if _TURTLE.match(start) or file_ending(path) in ("ttl", "nt"):
        return rdf.read_turtle
    if _OBO.search(start) or file_ending(path) == "obo":
        return obo.read
    return table.read


def _start_of(path: str) -> str:
    """Return the start of a file's text, after any blank lines and comments."""
    with strict_report(path, "line") as report:
        start = next(text_blocks(path, None, report), "")[:_START]
    return _LEADING_COMMENTS.sub("", start, count=1)


def _xml_reader_of(path: str) -> RecordReader:
    """Choose the reader of an XML file by its root element."""
    root = xml_elements.root_name(path)
    if root == "RDF":
        return rdf.read_xml
    if root in mesh.ROOTS:
        return mesh.read
    if root == "Ontology":
        raise InputError(f"{path} is in OWL/XML, which is not read; {_CONVERT}")
    raise InputError(
        f"{path}: XML that starts with <{root}> is not a terminology; "
        "give OWL or SKOS as RDF/XML, or MeSH's descriptors or supplementary records"
    )

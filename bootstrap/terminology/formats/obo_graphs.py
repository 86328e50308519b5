"""Read OBO Graphs JSON, by turning its nodes and edges back into the OWL statements that they stand for."""

import json
from collections import Counter
from collections.abc import Iterator

import msgspec

from ...core.errors import InputError
from ...corpus.tables import read_text
from ..records import ConceptRecord, ReadingNotes, short_id
from . import vocabulary as terms
from .rdf_concepts import concept_records
from .vocabulary import Statement

_SUBCLASS_EDGES = ("is_a", "rdfs:subClassOf", terms.SUBCLASS_OF)


class _PropertyValue(msgspec.Struct):
    """A definition, a synonym or another annotation."""

    val: str = ""
    pred: str = ""


class _NodeMeta(msgspec.Struct, rename="camel"):
    """The annotations of a node or a graph."""

    definition: _PropertyValue | None = None
    comments: list[str] = []
    synonyms: list[_PropertyValue] = []
    basic_property_values: list[_PropertyValue] = []
    deprecated: bool = False


class _OboNode(msgspec.Struct):
    """A class, a property or an individual."""

    id: str
    lbl: str | None = None
    type: str | None = None
    meta: _NodeMeta | None = None


class _OboEdge(msgspec.Struct):
    """A relation between two nodes."""

    sub: str
    pred: str
    obj: str


class _OboGraph(msgspec.Struct):
    """One ontology."""

    nodes: list[_OboNode] = []
    edges: list[_OboEdge] = []


class _GraphDocument(msgspec.Struct):
    """A whole file."""

    graphs: list[_OboGraph]


def _parse(path: str) -> _GraphDocument:
    try:
        return msgspec.convert(json.loads(read_text(path)), _GraphDocument)  # `json` knows the line of a fault
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: broken JSON ({error.msg}); mend it") from error
    except (msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"{path}: this is not OBO Graphs JSON ({error}); mend it") from error


def _node_statements(node: _OboNode) -> Iterator[Statement]:
    """Yield a node's label and annotations."""
    if node.lbl:
        yield Statement(node.id, terms.LABEL, node.lbl)
    meta = node.meta or _NodeMeta()
    if meta.definition:
        yield Statement(node.id, terms.DEFINITION, meta.definition.val)
    if meta.deprecated:
        yield Statement(node.id, terms.DEPRECATED, "true")
    for comment in meta.comments:
        yield Statement(node.id, terms.COMMENT, comment)
    for synonym in meta.synonyms:
        predicate = terms.OBO_IN_OWL + synonym.pred.removeprefix(terms.OBO_IN_OWL)
        is_known = predicate in terms.NAME_SCOPES
        yield Statement(node.id, predicate if is_known else terms.OBO_IN_OWL + "hasRelatedSynonym", synonym.val)
    for annotation in meta.basic_property_values:
        if annotation.pred in terms.PREDICATES:
            yield Statement(node.id, annotation.pred, annotation.val)


def _classes(graph: _OboGraph) -> set[str]:
    """Return the ids of a graph's classes. Where only some nodes state a type, the others may be properties."""
    if all(node.type is None for node in graph.nodes):
        return {node.id for node in graph.nodes}
    superclasses = {edge.obj for edge in graph.edges if edge.pred in _SUBCLASS_EDGES}
    return superclasses | {node.id for node in graph.nodes if node.type == "CLASS"}


def _graph_statements(graph: _OboGraph, notes: ReadingNotes) -> Iterator[Statement]:
    """Yield the statements of one graph's nodes and subclass edges."""
    counts = Counter(node.id for node in graph.nodes)
    repeated = [short_id(node_id) for node_id, count in counts.items() if count > 1]
    notes.add("entries with the same id are merged; if they are two concepts, change one id", repeated)
    classes = _classes(graph)
    for node in graph.nodes:
        if node.id in classes:
            yield Statement(node.id, terms.TYPE, terms.CLASS)
        yield from _node_statements(node)
    for edge in graph.edges:
        if edge.pred in _SUBCLASS_EDGES:
            yield Statement(edge.sub, terms.SUBCLASS_OF, edge.obj)


def read(path: str, notes: ReadingNotes) -> list[ConceptRecord]:
    """Return a record for each class in any graph of an OBO Graphs file."""
    graphs = _parse(path).graphs
    return concept_records((statement for graph in graphs for statement in _graph_statements(graph, notes)), notes)

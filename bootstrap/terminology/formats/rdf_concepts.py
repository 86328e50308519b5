"""Find the concepts among RDF statements: the classes of an OWL ontology, or the concepts of a SKOS thesaurus."""

from collections import defaultdict
from collections.abc import Iterable

from ..records import ConceptDefinition, ConceptName, ConceptRecord, ReadingNotes, short_id
from ..terminology import NameScope
from . import vocabulary as terms
from .vocabulary import Statement


class _RdfGraph:
    """Statements, indexed by predicate and then by subject. Each `narrower` is also stored as its inverse."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self._index: dict[str, dict[str, list[tuple[str, str]]]] = defaultdict(dict)
        for subject, predicate, value, language in statements:
            self._index[predicate].setdefault(subject, []).append((value, language))
            if predicate == terms.NARROWER:
                self._index[terms.BROADER].setdefault(value, []).append((subject, ""))

    def subjects(self, *predicates: str) -> set[str]:
        """Return the nodes that have any of these predicates."""
        return set().union(*(self._index[predicate] for predicate in predicates))

    def subjects_with(self, predicate: str, values: Iterable[str]) -> set[str]:
        """Return the nodes for which a predicate has one of these values."""
        wanted = set(values)
        return {subject for subject in self._index[predicate] if not wanted.isdisjoint(self.values(subject, predicate))}

    def texts(self, subject: str, predicate: str) -> list[tuple[str, str]]:
        """Return the values of a node's predicate, each with its language."""
        return self._index[predicate].get(subject, [])

    def values(self, subject: str, *predicates: str) -> list[str]:
        """Return the values of any of these predicates of a node."""
        return [value for predicate in predicates for value, _ in self.texts(subject, predicate)]


def _is_named(node: str) -> bool:
    """Return whether a node can be a concept: not a blank one, such as a restriction, nor `owl:Thing`."""
    return not node.startswith(terms.BLANK) and node not in terms.TOP_CLASSES


def _owl_classes(graph: _RdfGraph) -> set[str]:
    classes = graph.subjects_with(terms.TYPE, terms.CLASS_TYPES) | graph.subjects(terms.SUBCLASS_OF)
    return set(filter(_is_named, classes))


def _skos_concepts(graph: _RdfGraph) -> set[str]:
    """Return the instances of `skos:Concept` and its subclasses, and the nodes that are used as concepts."""
    concept_types = {terms.CONCEPT} | graph.subjects_with(terms.SUBCLASS_OF, [terms.CONCEPT])
    typed = graph.subjects_with(terms.TYPE, concept_types)
    untyped = graph.subjects(*terms.PREFERRED_LABELS) - graph.subjects(terms.TYPE)
    return set(filter(_is_named, typed | untyped | graph.subjects(terms.BROADER, terms.NARROWER)))


def _names(graph: _RdfGraph, node: str) -> list[ConceptName]:
    """Return a node's labels and synonyms. Beside a `skos:prefLabel`, an `rdfs:label` is only a synonym."""
    has_preferred_label = bool(graph.values(node, *terms.PREFERRED_LABELS))
    names = []
    for predicate, scope in terms.NAME_SCOPES.items():
        texts = graph.texts(node, predicate)
        if predicate.startswith(terms.SKOS_XL):
            texts = [text for label, _ in texts for text in graph.texts(label, terms.LITERAL_FORM)]
        if predicate == terms.LABEL and has_preferred_label:
            scope = NameScope.EXACT
        names += [ConceptName(text, scope, language) for text, language in texts if not text.startswith(terms.BLANK)]
    return names


def _definitions(graph: _RdfGraph, node: str, is_class: bool) -> list[ConceptDefinition]:
    """Return a node's definitions, the best first. Only outside the OBO Foundry do comments define classes."""
    predicates = list(terms.DEFINITIONS)
    if is_class and short_id(node) == node:
        predicates.append(terms.COMMENT)
    definitions = []
    for predicate in predicates:
        for value, language in sorted(graph.texts(node, predicate)):
            texts = graph.texts(value, terms.VALUE) or [(value, language)]
            definitions += [ConceptDefinition(*text) for text in texts if not text[0].startswith(terms.BLANK)]
    return definitions


def _record(graph: _RdfGraph, node: str, is_class: bool) -> ConceptRecord:
    def ids(*predicates: str) -> list[str]:
        return sorted({short_id(value) for value in graph.values(node, *predicates) if _is_named(value)})

    is_deprecated = any(value.lower() in ("true", "1") for value in graph.values(node, terms.DEPRECATED))
    return ConceptRecord(
        id=short_id(node),
        names=_names(graph, node),
        definitions=_definitions(graph, node, is_class),
        parents=ids(terms.SUBCLASS_OF, terms.BROADER),
        alternative_ids=ids(terms.ALTERNATIVE_ID),
        obsolete=is_deprecated or terms.OWL + "DeprecatedClass" in graph.values(node, terms.TYPE),
        replaced_by=ids(*terms.REPLACED_BY),
    )


def concept_records(statements: Iterable[Statement], notes: ReadingNotes) -> list[ConceptRecord]:
    """Return a record for each OWL class or for each SKOS concept, whichever the statements have more of.

    A thesaurus often declares a few classes for its own structure, and those are not its concepts.
    """
    graph = _RdfGraph(statements)
    classes = _owl_classes(graph)
    concepts = _skos_concepts(graph)
    is_ontology = len(classes) > len(concepts)
    nodes = classes if is_ontology else concepts

    importers = graph.subjects(terms.IMPORTS)
    imports = sorted(iri for ontology in importers for iri in graph.values(ontology, terms.IMPORTS))
    notes.add('imports are not followed; "robot merge" adds their terms to a file', imports)
    labelled = graph.subjects(terms.LABEL, *terms.PREFERRED_LABELS)
    others = sorted(map(short_id, filter(_is_named, labelled - nodes)))
    notes.add(f"labelled things that are not {'classes' if is_ontology else 'SKOS concepts'} are left out", others)
    return [_record(graph, node, is_ontology) for node in sorted(nodes)]

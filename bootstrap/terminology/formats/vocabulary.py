"""The terms of RDF, OWL, SKOS and OBO that say what a concept is, and what each becomes in a terminology."""

from typing import NamedTuple

from ..terminology import NameScope

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
DC_TERMS = "http://purl.org/dc/terms/"
NCIT = "http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#"
BLANK = "_:"  # starts the name of a blank node

TYPE = RDF + "type"
CLASS = OWL + "Class"
CLASS_TYPES = (CLASS, RDFS + "Class", OWL + "DeprecatedClass")
CONCEPT = SKOS + "Concept"
TOP_CLASSES = (OWL + "Thing", OWL + "Nothing", RDFS + "Resource")  # built into OWL, and no part of any ontology
IMPORTS = OWL + "imports"

LABEL = RDFS + "label"
PREFERRED_LABELS = (SKOS + "prefLabel", SKOS_XL + "prefLabel")
LITERAL_FORM = SKOS_XL + "literalForm"
NAME_SCOPES = {
    LABEL: NameScope.PREFERRED,
    SKOS + "prefLabel": NameScope.PREFERRED,
    SKOS + "altLabel": NameScope.EXACT,
    SKOS + "hiddenLabel": NameScope.EXACT,
    SKOS_XL + "prefLabel": NameScope.PREFERRED,
    SKOS_XL + "altLabel": NameScope.EXACT,
    SKOS_XL + "hiddenLabel": NameScope.EXACT,
    OBO_IN_OWL + "hasExactSynonym": NameScope.EXACT,
    OBO_IN_OWL + "hasNarrowSynonym": NameScope.NARROW,
    OBO_IN_OWL + "hasBroadSynonym": NameScope.BROAD,
    OBO_IN_OWL + "hasRelatedSynonym": NameScope.RELATED,
    OBO_IN_OWL + "hasSynonym": NameScope.RELATED,
    OBO + "IAO_0000118": NameScope.EXACT,  # "alternative label"
    NCIT + "P90": NameScope.EXACT,  # "FULL_SYN"
}

DEFINITION = OBO + "IAO_0000115"
DEFINITIONS = (DEFINITION, SKOS + "definition", NCIT + "P97", SKOS + "scopeNote")  # the best first
COMMENT = RDFS + "comment"
VALUE = RDF + "value"  # the text of a definition that is a node

SUBCLASS_OF = RDFS + "subClassOf"
BROADER = SKOS + "broader"
NARROWER = SKOS + "narrower"

DEPRECATED = OWL + "deprecated"
ALTERNATIVE_ID = OBO_IN_OWL + "hasAlternativeId"
REPLACED_BY = (OBO + "IAO_0100001", DC_TERMS + "isReplacedBy")

PREDICATES = frozenset(
    [
        *(TYPE, IMPORTS, LITERAL_FORM, COMMENT, VALUE, SUBCLASS_OF, BROADER, NARROWER, DEPRECATED, ALTERNATIVE_ID),
        *NAME_SCOPES,
        *DEFINITIONS,
        *REPLACED_BY,
    ]
)


class Statement(NamedTuple):
    """An RDF triple. `value` is an IRI, a blank node or a literal's text, and `language` is a literal's tag."""

    subject: str
    predicate: str
    value: str
    language: str = ""

"""Read MeSH's XML: descriptors, and supplementary concept records.

Each record becomes one concept. What MeSH itself calls the concepts of a record are groups of its synonyms.
"""

from ...core.errors import InputError
from ..records import ConceptDefinition, ConceptName, ConceptRecord, ReadingNotes
from ..terminology import NameScope
from .xml_elements import XmlElement, top_elements

ROOTS = ("DescriptorRecordSet", "SupplementalRecordSet")
_ID_AND_NAME_TAGS = {
    "DescriptorRecord": ("DescriptorUI", "DescriptorName"),
    "SupplementalRecord": ("SupplementalRecordUI", "SupplementalRecordName"),
}
# A relation says how its second concept stands to its first.
_SCOPE_OF_SECOND = {"NRW": NameScope.NARROW, "BRD": NameScope.BROAD}
_SCOPE_OF_FIRST = {"NRW": NameScope.BROAD, "BRD": NameScope.NARROW}
# The bibliographic codes of ISO 639-2 that MeSH's DTD allows.
_LANGUAGES = {
    "cze": "cs",
    "dut": "nl",
    "eng": "en",
    "fin": "fi",
    "fre": "fr",
    "ger": "de",
    "ita": "it",
    "jpn": "ja",
    "lav": "lv",
    "por": "pt",
    "scr": "hr",
    "slv": "sl",
    "spa": "es",
}
_PREFERRED_CONCEPT = "ConceptList/Concept[@PreferredConceptYN='Y']"


def _texts(element: XmlElement, path: str) -> list[str]:
    """Return the non-blank texts of the elements at a path."""
    texts = [(found.text or "").strip() for found in element.iterfind(path)]
    return [text for text in texts if text]


def _concept_scopes(record: XmlElement) -> dict[str, NameScope]:
    """Map the ids of a record's MeSH concepts to their scopes, which are relative to the preferred concept."""
    preferred = record.findtext(f"{_PREFERRED_CONCEPT}/ConceptUI")
    scopes = {preferred: NameScope.EXACT}
    for relation in record.iterfind("ConceptList/Concept/ConceptRelationList/ConceptRelation"):
        first = relation.findtext("Concept1UI")
        second = relation.findtext("Concept2UI")
        kind = relation.get("RelationName")
        if first == preferred:
            scopes.setdefault(second, _SCOPE_OF_SECOND.get(kind, NameScope.RELATED))
        elif second == preferred:
            scopes.setdefault(first, _SCOPE_OF_FIRST.get(kind, NameScope.RELATED))
    return scopes


def _record(path: str, element: XmlElement) -> ConceptRecord:
    """Read a descriptor or a supplementary record, except for the parents that its tree numbers give."""
    id_tag, name_tag = _ID_AND_NAME_TAGS[element.tag]
    ids = _texts(element, id_tag)
    if not ids:
        raise InputError(f"{path}, line {element.sourceline}: this record has no <{id_tag}>; add one")
    code = element.getparent().get("LanguageCode", "")
    language = _LANGUAGES.get(code, code)

    names = [ConceptName(text, NameScope.PREFERRED, language) for text in _texts(element, f"{name_tag}/String")]
    scopes = _concept_scopes(element)
    for concept in element.iterfind("ConceptList/Concept"):
        scope = scopes.get(concept.findtext("ConceptUI"), NameScope.RELATED)
        names += [ConceptName(text, scope, language) for text in _texts(concept, "TermList/Term/String")]

    definitions = _texts(element, f"{_PREFERRED_CONCEPT}/ScopeNote") + _texts(element, "Note")
    headings = _texts(element, "HeadingMappedToList/HeadingMappedTo/DescriptorReferredTo/DescriptorUI")
    return ConceptRecord(
        id=ids[0],
        line=element.sourceline,
        names=names,
        definitions=[ConceptDefinition(text, language) for text in definitions],
        parents=[heading.lstrip("*") for heading in headings],  # a star marks the main heading
    )


def read(path: str, notes: ReadingNotes) -> list[ConceptRecord]:
    """Return a record for each descriptor and each supplementary record of a MeSH file."""
    records = []
    at_tree_number = {}
    others = []
    for element in top_elements(path):
        if element.tag not in _ID_AND_NAME_TAGS:
            others.append(f"<{element.tag}> at line {element.sourceline}")
            continue
        record = _record(path, element)
        records.append(record)
        for tree_number in _texts(element, "TreeNumberList/TreeNumber"):
            at_tree_number[tree_number] = record
    notes.add("elements that are not records are left out", others)

    for tree_number, record in at_tree_number.items():
        above = tree_number.rpartition(".")[0]
        if above:
            parent = at_tree_number[above].id if above in at_tree_number else above  # the assembler notes the latter
            record.parents = [*record.parents, parent]
    return records

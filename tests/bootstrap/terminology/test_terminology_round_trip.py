"""A random terminology, written in each format, reads back the same."""

import csv
import io
import json
import random
import re
from dataclasses import dataclass
from xml.sax.saxutils import escape

import pyoxigraph
import pytest

OBO = "http://purl.obolibrary.org/obo/"
IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
OWL = "http://www.w3.org/2002/07/owl#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
SCOPES = ["EXACT", "NARROW", "BROAD", "RELATED"]
WORDS = [
    "saw",
    "Säge",
    "锯",
    '12"',
    "a\\b",
    "!",
    "{x=1}",
    "<b>",
    "R&D",
    "it's",
    "a,b",
    "a;b",
    "[1]",
    "#",
    "EXACT",
    "x:",
]


@dataclass
class Concept:
    id: str
    name: str
    synonyms: dict[str, str]  # with their scopes
    definition: str
    parents: list[str]
    former_ids: list[str]


def random_concepts(chance):
    def phrase(number):
        return " ".join([*chance.choices(WORDS, k=chance.randrange(3)), f"n{number}", chance.choice(WORDS)])

    concepts = []
    for number in range(chance.randint(1, 15)):
        parents = chance.sample([concept.id for concept in concepts], min(number, chance.randrange(3)))
        synonyms = {phrase(at + 1): chance.choice(SCOPES) for at in range(chance.randrange(4))}
        former_ids = chance.choice([[], [f"OLD:{number}"]])
        concepts.append(
            Concept(f"T:{number}", phrase(0), synonyms, chance.choice(["", phrase(9)]), parents, former_ids)
        )
    chance.shuffle(concepts)
    return concepts


def iri(concept_id):
    return OBO + concept_id.replace(":", "_")


def as_obo(concepts):
    def escaped(text):
        return re.sub(r'[\\"!{]', r"\\\g<0>", text)

    lines = []
    for concept in concepts:
        lines += ["[Term]", f"id: {concept.id}", f"name: {escaped(concept.name)}"]
        lines += [f'def: "{escaped(concept.definition)}" []']
        lines += [f'synonym: "{escaped(text)}" {scope} []' for text, scope in concept.synonyms.items()]
        lines += [f"is_a: {parent} ! a parent" for parent in concept.parents]
        lines += [f"alt_id: {former}" for former in concept.former_ids]
    return "\n".join(lines)


def as_obo_graphs(concepts):
    nodes = []
    edges = []
    for concept in concepts:
        meta = {
            "definition": {"val": concept.definition},
            "synonyms": [
                {"pred": f"has{scope.title()}Synonym", "val": text} for text, scope in concept.synonyms.items()
            ],
            "basicPropertyValues": [{"pred": f"{IN_OWL}hasAlternativeId", "val": old} for old in concept.former_ids],
        }
        nodes.append({"id": iri(concept.id), "lbl": concept.name, "type": "CLASS", "meta": meta})
        edges += [{"sub": iri(concept.id), "pred": "is_a", "obj": iri(parent)} for parent in concept.parents]
    return json.dumps({"graphs": [{"nodes": nodes, "edges": edges}]})


def owl_triples(concept):
    node = iri(concept.id)
    yield node, TYPE, f"{OWL}Class"
    yield node, f"{RDFS}label", concept.name
    yield node, f"{OBO}IAO_0000115", concept.definition
    yield from ((node, f"{IN_OWL}has{scope.title()}Synonym", text) for text, scope in concept.synonyms.items())
    yield from ((node, f"{RDFS}subClassOf", iri(parent)) for parent in concept.parents)
    yield from ((node, f"{IN_OWL}hasAlternativeId", former) for former in concept.former_ids)


def skos_triples(concept):
    node = iri(concept.id)
    yield node, TYPE, f"{SKOS}Concept"
    yield node, f"{SKOS}prefLabel", concept.name
    yield node, f"{SKOS}definition", concept.definition
    yield from ((node, f"{SKOS}altLabel", text) for text in concept.synonyms)
    yield from ((node, f"{SKOS}broader", iri(parent)) for parent in concept.parents[:1])
    yield from ((iri(parent), f"{SKOS}narrower", node) for parent in concept.parents[1:])
    for former in concept.former_ids:
        yield iri(former), TYPE, f"{SKOS}Concept"
        yield iri(former), f"{OWL}deprecated", "true"
        yield iri(former), "http://purl.org/dc/terms/isReplacedBy", node


def as_rdf(triples_of, syntax):
    def node(text):
        return pyoxigraph.NamedNode(text) if text.startswith("http") else pyoxigraph.Literal(text)

    def write(concepts):
        triples = [pyoxigraph.Triple(*map(node, triple)) for concept in concepts for triple in triples_of(concept)]
        return pyoxigraph.serialize(triples, format=getattr(pyoxigraph.RdfFormat, syntax))

    return write


def as_mesh(concepts):
    def tag(name, *contents, attributes=""):
        return f"<{name} {attributes}>{''.join(contents)}</{name}>"

    def group(number, text, *contents):
        terms = tag("TermList", tag("Term", tag("String", escape(text))))
        preferred = f'PreferredConceptYN="{"N" if number else "Y"}"'
        return tag("Concept", tag("ConceptUI", f"M{number}"), terms, *contents, attributes=preferred)

    def tree_numbers(concept_id):
        above = [number for parent in parents[concept_id] for number in tree_numbers(parent)]
        return [f"{number}.{concept_id}" for number in above] or [concept_id]

    parents = {concept.id: concept.parents for concept in concepts}
    records = []
    for concept in concepts:
        groups = [group(0, concept.name, tag("ScopeNote", escape(concept.definition)))]
        for number, (text, scope) in enumerate(concept.synonyms.items(), 1):
            kind = {"NARROW": "NRW", "BROAD": "BRD"}.get(scope, "REL")
            pair = tag("Concept1UI", "M0") + tag("Concept2UI", f"M{number}")
            relation = tag("ConceptRelationList", tag("ConceptRelation", pair, attributes=f'RelationName="{kind}"'))
            groups.append(group(0, text) if scope == "EXACT" else group(number, text, relation))
        name = tag("DescriptorName", tag("String", escape(concept.name)))
        trees = tag("TreeNumberList", *(tag("TreeNumber", number) for number in tree_numbers(concept.id)))
        records.append(
            tag("DescriptorRecord", tag("DescriptorUI", concept.id), name, trees, tag("ConceptList", *groups))
        )
    return tag("DescriptorRecordSet", *records)


def as_csv(concepts):
    sink = io.StringIO()
    writer = csv.writer(sink)
    writer.writerow(["id", "name", "definition", "synonyms", "parents", "former_ids"])
    for concept in concepts:
        lists = map("|".join, [concept.synonyms, concept.parents, concept.former_ids])
        writer.writerow([concept.id, concept.name, concept.definition, *lists])
    return sink.getvalue()


SYNTAXES = ["RDF_XML", "TURTLE", "N_TRIPLES"]
WRITERS = {
    "obo": as_obo,
    "obo-graphs": as_obo_graphs,
    "mesh": as_mesh,
    "table": as_csv,
    **{f"owl-{syntax}": as_rdf(owl_triples, syntax) for syntax in SYNTAXES},
    **{f"skos-{syntax}": as_rdf(skos_triples, syntax) for syntax in SYNTAXES},
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_random_terminology_reads_back_the_same(read, kind):
    has_scopes = not kind.startswith(("skos", "table"))
    for seed in range(15):
        concepts = random_concepts(random.Random(seed))
        result = read("terms", WRITERS[kind](concepts))
        assert result.ids == sorted(concept.id for concept in concepts)
        for concept in concepts:
            synonyms = concept.synonyms if has_scopes else dict.fromkeys(concept.synonyms, "EXACT")
            assert result.names[concept.id][0] == (concept.name, "PREFERRED")
            assert sorted(result.names[concept.id][1:]) == sorted(synonyms.items())
            assert result.definitions[concept.id] == concept.definition
            assert result.parents[concept.id] == sorted(concept.parents)
        if kind != "mesh":
            assert result.successors == {old: concept.id for concept in concepts for old in concept.former_ids}

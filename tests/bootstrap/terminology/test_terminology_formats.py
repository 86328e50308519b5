import bz2
import gzip
import json
import lzma

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

OBO = r"""format-version: 1.2
import: other.obo

! a comment
[Term]
id: T:1
name: tool ! a comment
def: "A thing to \"work\" with!\nBy hand." [book:1 "p. 2"] {source="x"}
xref: not a valid\: reference

[Term]
id: T:2
name: saw\, small {source="x"}
alt_id: T:20
synonym: "handsaw" EXACT layperson []
synonym: "fretsaw" NARROW []
synonym: "cutter" BROAD []
synonym: "blade" []
synonym: "handsaw" RELATED []
exact_synonym: "hand saw" []
property_value: IAO:0000118 "small saw" xsd:string
is_a: T:1 {inferred="true"} ! tool
relationship: part_of T:3

[Typedef]
id: part_of
name: part of
"""
PREFIXES = """@prefix : <http://example.org/> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix dct: <http://purl.org/dc/terms/> .
"""
SKOS = f"""{PREFIXES}
:scheme a skos:ConceptScheme ; skos:prefLabel "Tools"@en .
:Descriptor a owl:Class ; rdfs:subClassOf skos:Concept .
:tool a skos:Concept ; skos:prefLabel "tool"@en, "Werkzeug"@de ; skos:narrower :blade ;
    skos:scopeNote "Not machines."@en ; skos:definition "A thing."@en, "Ein Ding."@de .
:blade a skos:Concept ; skos:prefLabel "Klinge"@de .
:axe a :Descriptor ; skos:broader :blade ; skos:prefLabel "axe"@en-GB, "ax"@en ; skos:hiddenLabel "acks" ;
    rdfs:label "an axe"@en ; skos:definition [ rdf:value "It chops."@en ] .
:saw a skos:Concept ; xl:prefLabel :label ; xl:altLabel [ xl:literalForm "handsaw"@en ] .
:label xl:literalForm "saw"@en .
:hatchet a :Descriptor ; owl:deprecated true ; dct:isReplacedBy :axe .
"""
EX = "http://example.org/"
TABLE = "id,name,synonyms,parents,definition,weight,former_ids\n1,tool,,,A thing.,2.5,\n2,saw,handsaw | blade,1,,,8|9\n"


def owl(body, entities=""):
    return f"""<?xml version="1.0"?>
<!DOCTYPE rdf:RDF [<!ENTITY obo "http://purl.obolibrary.org/obo/">{entities}]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#"
  xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xml:base="http://example.org/tools" xml:lang="en">
{body}
</rdf:RDF>"""


def labelled_class(label):
    return f'<owl:Class rdf:about="&obo;T_1"><rdfs:label>{label}</rdfs:label></owl:Class>'


def test_obo_keeps_scopes_and_drops_comments_and_qualifiers(read):
    tools = read("tools.obo", OBO)
    assert tools.names == {
        "T:1": [("tool", "PREFERRED")],
        "T:2": [
            ("saw, small", "PREFERRED"),
            ("hand saw", "EXACT"),
            ("handsaw", "EXACT"),
            ("small saw", "EXACT"),
            ("fretsaw", "NARROW"),
            ("cutter", "BROAD"),
            ("blade", "RELATED"),
        ],
    }
    assert tools.definitions == {"T:1": 'A thing to "work" with! By hand.', "T:2": ""}
    assert tools.parents == {"T:1": [], "T:2": ["T:1"]}
    assert tools.successors == {"T:20": "T:2"}
    assert "other.obo" in tools.note("imports are not followed")
    assert "[Typedef] at line 25" in tools.note("not terms")


@pytest.mark.parametrize(
    "saved",
    [gzip.compress, bz2.compress, lzma.compress, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")],
    ids=["gzip", "bzip2", "xz", "windows"],
)
@pytest.mark.parametrize("text", [OBO, SKOS, TABLE, owl(labelled_class("tool"))], ids=["obo", "skos", "table", "owl"])
def test_the_format_is_told_from_the_content_however_it_is_saved(read, text, saved):
    assert read("download", saved(text.encode())).names == read("plain", text).names


def test_owl_has_entities_a_base_a_language_and_things_that_are_not_concepts(read):
    body = """<owl:Ontology rdf:about=""><owl:imports rdf:resource="other.owl"/></owl:Ontology>
    <owl:ObjectProperty rdf:about="&obo;R_1"><rdfs:label>cuts</rdfs:label></owl:ObjectProperty>
    <owl:Class rdf:about="&obo;MY_T_1"><rdfs:label>tool</rdfs:label><rdfs:comment>Check this.</rdfs:comment>
      <rdfs:subClassOf rdf:resource="http://www.w3.org/2002/07/owl#Thing"/></owl:Class>
    <owl:Class rdf:about="&obo;X_1"><rdfs:subClassOf rdf:resource="&obo;MY_T_1"/></owl:Class>
    <owl:Class rdf:ID="Saw"><rdfs:label>saw</rdfs:label><rdfs:comment>It cuts.</rdfs:comment>
      <rdfs:subClassOf rdf:resource="&obo;X_1"/>
      <rdfs:subClassOf><owl:Restriction><owl:onProperty rdf:resource="&obo;R_1"/></owl:Restriction></rdfs:subClassOf>
    </owl:Class>"""
    tools = read("tools.owl", owl(body))
    assert tools.parents == {"MY_T:1": [], f"{EX}tools#Saw": ["MY_T:1"]}
    assert tools.definitions == {"MY_T:1": "", f"{EX}tools#Saw": "It cuts."}
    assert tools.terminology.language.to_pylist() == ["en", "en"]
    assert f"{EX}other.owl" in tools.note("imports are not followed")
    assert "X:1" in tools.note("no name")
    assert "R:1" in tools.note("not classes")
    assert len(tools.notes) == 3
    assert read("tools.owl", under=["X:1"]).ids == [f"{EX}tools#Saw"]


def test_xml_of_many_blocks_is_read_whole(read):
    padding = " " * 2000
    body = "\n".join(labelled_class(f"tool{padding}{at}").replace("T_1", f"T_{at}") for at in range(1000))
    assert read("tools.owl", owl(body)).names == {f"T:{at}": [(f"tool {at}", "PREFERRED")] for at in range(1000)}


def test_an_external_entity_is_refused_and_an_external_dtd_is_not_read(refusal, read, write):
    secret = write("secret.txt", "hidden")
    message = refusal("tools.owl", owl(labelled_class("&file;"), f'<!ENTITY file SYSTEM "{secret.as_uri()}">'))
    assert "line 5" in message
    assert "never fetched" in message
    broken = write("broken.dtd", "<!not a dtd")
    text = owl(labelled_class("tool")).replace("DOCTYPE rdf:RDF", f'DOCTYPE rdf:RDF SYSTEM "{broken.as_uri()}"')
    assert read("tools.owl", text).ids == ["T:1"]
    assert "never fetched" in refusal("tools.owl", text.replace(">tool<", ">a &defined_there;<"))


def test_an_entity_bomb_is_refused(refusal):
    entities = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{at + 1} "{f"&e{at};" * 10}">' for at in range(10))
    assert "entities expand" in refusal("tools.owl", owl(labelled_class("&e10;"), entities))


def test_skos_keeps_one_language_and_links_round_concepts_with_no_name_in_it(read):
    tools = read("tools.ttl", SKOS)
    assert tools.names == {
        f"{EX}axe": [("ax", "PREFERRED"), ("acks", "EXACT"), ("an axe", "EXACT"), ("axe", "EXACT")],
        f"{EX}saw": [("saw", "PREFERRED"), ("handsaw", "EXACT")],
        f"{EX}tool": [("tool", "PREFERRED")],
    }
    assert tools.parents[f"{EX}axe"] == [f"{EX}tool"]
    assert list(tools.definitions.values()) == ["It chops.", "", "A thing."]
    assert tools.successors == {f"{EX}hatchet": f"{EX}axe"}
    assert "de (2)" in tools.note("other languages")
    assert f"{EX}blade" in tools.note('no name in "en"')

    german = read("tools.ttl", language="de")
    assert german.terminology.preferred_name.to_pylist() == ["acks", "Klinge", "Werkzeug"]
    assert german.terminology.language.to_pylist() == ["", "de", "de"]
    assert german.definitions[f"{EX}tool"] == "Ein Ding."
    assert read("tools.ttl", language="en-GB").names[f"{EX}axe"][0] == ("axe", "PREFERRED")


def test_a_language_that_the_file_lacks_is_refused_with_those_it_has(refusal):
    assert "en (6), de (2)" in refusal("tools.ttl", SKOS.replace('"acks"', '""'), language="fi")


def test_a_node_of_obo_graphs_with_no_type_is_a_class_only_if_used_as_one(read):
    nodes = [{"id": "T:1", "lbl": "tool"}, {"id": "T:2", "lbl": "saw", "type": "CLASS"}, {"id": "R:1", "lbl": "cuts"}]
    edges = [{"sub": "T:2", "pred": "is_a", "obj": "T:1"}, {"sub": "T:1", "pred": "R:1", "obj": "T:2"}]
    tools = read("tools.json", json.dumps({"graphs": [{"nodes": [*nodes, nodes[0]], "edges": edges}]}))
    assert tools.parents == {"T:1": [], "T:2": ["T:1"]}
    assert "T:1" in tools.note("same id")


def mesh_concept(number, term, relation=""):
    return f"""<Concept PreferredConceptYN="{"N" if number else "Y"}"><ConceptUI>M{number}</ConceptUI>
    <ScopeNote>On {term}.\n</ScopeNote><ConceptRelationList>{relation}</ConceptRelationList>
    <TermList><Term><String>{term}</String></Term></TermList></Concept>"""


def mesh_relation(kind, first, second):
    pair = f"<Concept1UI>M{first}</Concept1UI><Concept2UI>M{second}</Concept2UI>"
    return f'<ConceptRelation RelationName="{kind}">{pair}</ConceptRelation>'


def test_mesh_takes_scopes_from_relations_and_parents_from_tree_numbers_and_headings(read):
    concepts = [
        mesh_concept(1, "fretsaw", mesh_relation("NRW", 0, 1)),
        mesh_concept(0, "handsaw"),
        mesh_concept(2, "cutter", mesh_relation("NRW", 2, 0)),
        mesh_concept(3, "blade", mesh_relation("REL", 0, 3)),
    ]
    text = f"""<DescriptorRecordSet LanguageCode="eng">
    <DescriptorRecord><DescriptorUI>D2</DescriptorUI><DescriptorName><String>Saws</String></DescriptorName>
      <TreeNumberList><TreeNumber>J01.5</TreeNumber><TreeNumber>K02.7</TreeNumber></TreeNumberList>
      <ConceptList>{"".join(concepts)}</ConceptList></DescriptorRecord>
    <DescriptorRecord><DescriptorUI>D1</DescriptorUI><DescriptorName><String>Tools</String></DescriptorName>
      <TreeNumberList><TreeNumber>J01</TreeNumber></TreeNumberList></DescriptorRecord>
    <SupplementalRecord><SupplementalRecordUI>C1</SupplementalRecordUI><Note>a brand</Note>
      <SupplementalRecordName><String>Sawmatic</String></SupplementalRecordName>
      <HeadingMappedToList><HeadingMappedTo><DescriptorReferredTo><DescriptorUI>*D2</DescriptorUI>
      </DescriptorReferredTo></HeadingMappedTo></HeadingMappedToList></SupplementalRecord>
    </DescriptorRecordSet>"""
    mesh = read("desc.xml", text)
    assert dict(mesh.names["D2"]) == {
        "Saws": "PREFERRED",
        "handsaw": "EXACT",
        "fretsaw": "NARROW",
        "cutter": "BROAD",
        "blade": "RELATED",
    }
    assert mesh.parents == {"C1": ["D2"], "D1": [], "D2": ["D1"]}
    assert mesh.definitions == {"C1": "a brand", "D1": "", "D2": "On handsaw."}
    assert set(mesh.terminology.language.to_pylist()) == {"en"}
    assert "K02 above D2" in mesh.note("not in the file")


def test_a_table_reads_the_same_from_csv_a_sheet_json_and_parquet(read, write, tmp_path):
    rows = [
        {"id": 1, "name": "tool", "synonyms": [], "parents": None, "definition": "A thing.", "weight": 2.5},
        {"id": 2, "name": "saw", "synonyms": ["handsaw", "blade"], "parents": 1, "former_ids": "8|9"},
    ]
    rows[0]["former_ids"] = ""
    write("tools.csv", TABLE)
    write("tools.jsonl", rows)
    write("titled.csv", "Our tools, 2nd edition\n\n" + TABLE.replace(",", ";").replace("synonyms", "Synonym"))
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "tools.parquet")
    write("shards/0.parquet", (tmp_path / "tools.parquet").read_bytes())
    book = openpyxl.Workbook()
    book.active.append(["About this list"])
    sheet = book.create_sheet()
    for line in TABLE.splitlines():
        sheet.append([int(cell) if cell.isdigit() else cell for cell in line.split(",")])
    book.save(tmp_path / "tools.xlsx")
    for name in ("tools.csv", "titled.csv", "tools.jsonl", "tools.parquet", "shards", "tools.xlsx"):
        tools = read(name)
        assert tools.names["2"] == [("saw", "PREFERRED"), ("blade", "EXACT"), ("handsaw", "EXACT")], name
        assert tools.parents == {"1": [], "2": ["1"]}
        assert tools.successors == {"8": "2", "9": "2"}
        np.testing.assert_equal(tools.terminology.weight, [2.5, np.nan])
        assert tools.notes == []


def test_a_misspelt_column_and_a_missing_parent_are_noted(read):
    tools = read("tools.csv", "id,name,synonims,parents\n1,saw,handsaw,7\n")
    assert 'rename it "synonyms"' in tools.note("not read")
    assert "7 above 1 (row 2)" in tools.note("not in the file")


BROKEN = [
    ("a.obo", "[Term]\nid: T:1\nname tool\n", "line 3: this is not OBO"),
    ("a.obo", '[Term]\nid: T:1\nsynonym: "saw EXACT []\n', 'line 3: the text of "synonym" needs a double quote'),
    ("a.obo", "\n[Term]\nname: tool\n", "line 2: this [Term] has no id"),
    ("a.obo", "[Term]\nid: T:1\n\nid: T:2\n", "line 4: a second id"),
    ("a.obo", "id: T:1\nname: tool\n", "line 1: an id outside any term"),
    ("a.obo", "[Term]\nid: T:1\n", "no concept has a name, such as T:1 (line 1)"),
    ("a.obo", "", "no current concepts"),
    ("a.obo.gz", gzip.compress(OBO.encode())[:-30], "damaged"),
    ("a.owl", owl("<owl:Class>\n</owl:Klass>"), "line 6: broken XML"),
    ("a.owl", owl(labelled_class("tool"))[:-10], "broken XML"),
    ("a.owl", owl('\n<owl:Class rdf:about="a" rdf:nodeID="b"/>'), "line 6: broken RDF"),
    ("a.ttl", PREFIXES + ":a a skos:Concept\n:b a skos:Concept .", "line 9: broken Turtle"),
    ("a.json", '{"graphs": [\n{"nodes": [}]}', "line 2: broken JSON"),
    ("a.json", '{"graphs": [{"nodes": [{"lbl": "tool"}]}]}', "$.graphs[0].nodes[0]"),
    ("a.xml", "<DescriptorRecordSet>\n<DescriptorRecord/></DescriptorRecordSet>", "line 2: this record has no"),
    ("a.xml", "<html><body/></html>", "<html> is not a terminology"),
    ("a.xml", '<?xml version="1.0"?>', "broken XML"),
    ("a.owl", '<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "OWL/XML, which is not read; save it as"),
    ("a.owl", "Prefix(:=<http://example.org/>)\nOntology()", "functional syntax"),
    ("a.omn", "Prefix: : <http://example.org/>\n", "Manchester syntax"),
    ("a.jsonld", '{"@context": {}}', "JSON-LD"),
    ("a.pdf", "%PDF-1.4", "a PDF"),
    ("a.csv", None, "no such file"),
    ("a.csv", "id,name\n", "no rows"),
    ("a.csv", "id,label\n1,tool\n", 'no column "name"'),
    ("a.csv", "id,name\n1,tool\n2,\n", 'row 3: "name" is empty'),
    ("a.csv", "id,name\n1,tool\n1,saw\n", 'row 3: the id "1" is in row 2 too'),
    ("a.csv", "id,name,weight\n1,tool,many\n", 'row 2: the weight is "many"'),
    ("a.csv", "id,name,weight\n1,tool,-1\n", 'row 2: the weight is "-1"'),
    ("a.csv", "id,name,parents\n1,a,2\n2,b,3\n3,c,1\n", "row 2: the parents form a cycle, 1 -> 2 -> 3 -> 1; remove"),
    ("a.csv", "id,name,parents\n1,a,1\n", "a cycle, 1 -> 1; remove"),
]


@pytest.mark.parametrize(("name", "content", "expected"), BROKEN, ids=[expected for *_, expected in BROKEN])
def test_a_bad_file_is_refused_with_its_place_and_the_cause(refusal, name, content, expected):
    assert expected in refusal(name, content)

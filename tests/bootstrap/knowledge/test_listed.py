"""Wordnets that come as one file. All of them here are model-written."""

import gzip
import lzma
import runpy
import shutil
import tarfile
from pathlib import Path

import pytest

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.knowledge.listed.assembling import assemble
from sensegrow.bootstrap.knowledge.listed.readers import read_listing
from sensegrow.bootstrap.knowledge.sources import unpacked

TAB = (
    "# Pequeño\tspa\t-\tCC0\n08420278-n\tspa:lemma\tbanco\n02828884-n\tspa:lemma\tbanco\n00003553-s\tlemma\temergente\n"
)
LMF = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "WN-LMF-1.1.dtd">
<LexicalResource><Lexicon id="t" label="Tiny" language="en" version="1">
<LexicalEntry id="e1"><Lemma writtenForm="entity" partOfSpeech="n"/>
  <Sense id="t-entity__1.99.00.." synset="t-2"/><Sense id="t-entity__1.03.00.." synset="t-1"/></LexicalEntry>
<LexicalEntry id="e2"><Lemma writtenForm="breathe" partOfSpeech="v"/><Sense id="t-breathe" synset="t-3"/></LexicalEntry>
<Synset id="t-1" ili="i35545" partOfSpeech="n"/>
<Synset id="t-2" ili="in" partOfSpeech="n" lexfile="noun.communication"><Definition>a named piece of XML</Definition>
  <SynsetRelation relType="hypernym" target="t-1"/></Synset>
<Synset id="t-3" ili="i21778" partOfSpeech="v"/>
</Lexicon></LexicalResource>
"""


def read(path, language=None):
    return read_listing(path, str(path), language)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: "My wordnet;;\n\n" + text.replace("\t", ";").replace("\n", ";\n;;\n"),
        lambda text: '"' + text.strip().replace("\t", '","').replace("\n", '"\n"') + '"',
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_tab_file_as_people_save_it(write, saved):
    clean, other = read(write("clean.tab", TAB)), read(write("saved.tab", saved(TAB)))
    assert (other.language, other.label, other.senses) == ("es", "Pequeño", clean.senses)
    assert [each.name for each in clean.senses] == ["08420278-n", "02828884-n", "00003553-s"]


def test_lmf_keeps_its_names_and_borrows_what_it_lacks(write, wordnet):
    own = assemble(read(write("tiny.xml.xz", lzma.compress(LMF.encode()))), wordnet)
    assert own.key.to_pylist() == ["t-breathe", "t-entity__1.03.00..", "t-entity__1.99.00.."]
    assert own.name.take(own.synset).to_pylist() == ["breathe.v.01", "entity.n.01", "t-2"]
    assert own.count[1] == wordnet.count[wordnet.find_sense("entity%1:03:00::")] > 0
    assert own.find_sense("entity%1:03:00::") == own.find_sense("t-1") == 1
    assert (own.definition[own.synset[2]].as_py(), own.supersense[2]) == ("a named piece of XML", 10)
    assert own.link_target[own.link_source == own.synset[2]].tolist() == [own.synset[1]]


def test_an_archive_of_several_wordnets_needs_the_language(cli, write, tmp_path):
    write("omw/es/es.tab", TAB), write("omw/en/en.xml", LMF)
    with tarfile.open(archive := tmp_path / "omw.tar.gz", "w:gz") as tar:
        tar.add(tmp_path / "omw", "omw")
    assert "en.xml (en), es.tab (es); choose one with --language" in cli("senses", "a", "--wordnet", archive).refusal()
    assert read(unpacked(archive, tmp_path), "es").label == "Pequeño"


def test_open_english_wordnets_zip_borrows_counts(cli, tmp_path, monkeypatch, model):
    shutil.copytree(
        model.folder,
        tmp_path / "cache" / Path(model.folder).parent.name / "default",
        copy_function=lambda a, b: Path(b).symlink_to(a),
    )
    monkeypatch.setenv("SENSEGROW_CACHE", str(tmp_path / "cache"))
    fixture = runpy.run_path(str(Path(__file__).parents[2] / "formats" / "make_fixture.py"))
    nouns = [*fixture["SYNSETS"]["noun"], ("pipe", "the sign | of a shell")]
    fixture["write_wordnet"](folder := tmp_path / "in" / "oewn2024", "2024", fixture["SYNSETS"] | {"noun": nouns})
    data = folder / "data.noun"
    data.write_text(data.read_text().replace("00 n 01 river 1", "17 n 01 river 0"))
    archive = shutil.make_archive(tmp_path / "english-wordnet-2024", "zip", tmp_path / "in")
    assert cli("senses", "pipe", "--wordnet", archive, "--json").rows()[0]["definition"] == "the sign / of a shell"
    assert (
        cli("senses", "river", "--wordnet", archive, "--json").rows()[0]["count"]
        == cli("senses", "river", "--json").rows()[0]["count"]
        > 0
    )


LAUGHS = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LMF[:400], "broken XML"),
        (gzip.compress(LMF.encode())[:200], "damaged"),
        (TAB + "0282", "line 5"),
        (TAB.replace("spa:lemma", "spa lemma", 1), "line 2"),
        (b"PK\x03\x04" + bytes(200), "zip"),
        ("lemma,sense\nbank,shore\n", "no WordNet here"),
        ("", "no WordNet here"),
        (LMF.replace('SYSTEM "WN-LMF-1.1.dtd"', f'[<!ENTITY a0 "ha">{LAUGHS}]').replace("Tiny", "&a12;"), "entities"),
        (LMF.replace('synset="t-3"', 'synset="t-4"'), 'lacks the synset "t-4"'),
        (LMF.replace('writtenForm="breathe" ', ""), "line 6"),
        ("08420278-n\tlemma\tbanco\n", "give --language"),
        ("".join(f"{at * 7919:08}-r\tspa:lemma\tya\n" for at in range(100, 140)), "not those of WordNet 3.0"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_refused(cli, write, content, cause):
    assert cause in cli("senses", "banco", "--wordnet", write("wordnet", content)).refusal()


def test_a_wordnet_that_shares_no_synset_rests_on_its_own_glosses(cli, write):
    glosses = {
        "coin": ("zorb", "kesh mona tala"),
        "shore": ("zorb", "aku rivo sanda"),
        "a": ("kesh", "mona tala"),
        "b": ("aku", "rivo sanda"),
    }
    entries = "".join(
        f'<LexicalEntry><Lemma writtenForm="{word}" partOfSpeech="n"/><Sense id="{name}" synset="s-{name}"/>'
        f'</LexicalEntry><Synset id="s-{name}" ili=""><Definition>{gloss}</Definition></Synset>'
        for name, (word, gloss) in glosses.items()
    )
    wordnet = write("own.xml", f'<LexicalResource><Lexicon language="io">{entries}</Lexicon></LexicalResource>')
    tagged = [cli("tag", "--wordnet", wordnet, "--text", text, "--json").rows() for text in ("zorb mona", "zorb rivo")]
    assert [rows[0]["sense"] for rows in tagged] == ["coin", "shore"]


@pytest.mark.parametrize("placeholder", ["GAP!", "PSEUDOGAP!", "gap!", "PSEUDO-GAP!", "GAP !", "???", "-"])
def test_a_placeholder_is_no_word(write, placeholder):
    words = [placeholder, "gap", "GAP", "Jeopardy!"]
    tab = write("a.tab", TAB + "".join(f"09379111-n\tspa:lemma\t{word}\n" for word in words))
    assert [sense.written for sense in read(tab).senses[3:]] == words[1:]
    lmf = write("a.xml", LMF.replace('"entity"', f'"{placeholder}"'))
    assert [sense.written for sense in read(lmf).senses] == ["breathe"]


def extension(content, name="x", base='id="t" version="1"', language="en"):
    start = f'<LexiconExtension id="{name}" label="More" language="{language}" version="2"><Extends {base}/>'
    return f"<LexicalResource>{start}{content}</LexiconExtension></LexicalResource>"


ADDED = """
<LexicalEntry id="x-e"><Lemma writtenForm="gizmo" partOfSpeech="n"/><Sense id="x-gizmo" synset="x-1"/>
  <Sense id="x-gizmo-xml" synset="t-2"/></LexicalEntry>
<ExternalLexicalEntry id="e1"><ExternalLemma/><Form writtenForm="entitia"/><Sense id="x-entity" synset="x-1"/>
  <ExternalSense id="t-entity__1.99.00.."><SenseRelation relType="derivation" target="t-breathe"/><Count>7</Count>
  </ExternalSense></ExternalLexicalEntry>
<Synset id="x-1" ili="" partOfSpeech="n"><Definition>a small device</Definition></Synset>
<ExternalSynset id="t-2"><Definition>a macro</Definition><SynsetRelation relType="similar" target="x-1"/>
  <Example>expand the entity</Example></ExternalSynset>
"""
FURTHER = '<ExternalLexicalEntry id="x-e"><Sense id="y-gizmo" synset="t-1"/></ExternalLexicalEntry>'


def test_extensions_are_read_with_their_base(write, tmp_path, wordnet):
    write("wn/a.xml", extension(FURTHER, "y", 'ref="x" version="2"'))
    write("wn/b.xml.gz", gzip.compress(extension(ADDED).encode()))
    write("wn/c.xml", LMF)
    own = assemble(read(tmp_path / "wn"), wordnet)
    senses = {lemma: {str(own.key[at]) for at in own.senses(*own.entries(lemma))} for lemma in ("gizmo", "entity")}
    assert senses["gizmo"] == {"x-gizmo", "x-gizmo-xml", "y-gizmo"}
    assert senses["entity"] == {"x-entity", "t-entity__1.03.00..", "t-entity__1.99.00.."}
    assert "entitia" in own.exception_form.to_pylist()
    extended = own.find_sense("t-entity__1.99.00..")
    synset = own.synset[extended]
    assert own.count[extended] == 7
    assert own.definition[synset].as_py() == "a named piece of XML; a macro"
    assert own.examples[synset].as_py() == ["expand the entity"]
    linked = own.name.take(own.link_target[own.link_source == synset]).to_pylist()
    assert set(linked) == {"entity.n.01", "breathe.v.01", "x-1"}


def test_an_extension_in_the_file_of_its_base_or_of_another_language(write, tmp_path):
    both = LMF.replace("</LexicalResource>", extension(ADDED).removeprefix("<LexicalResource>"))
    assert read(write("wn/en.xml", both)).label == "Tiny 1 + More 2"
    write("wn/es.tab", TAB)
    write("wn/more.xml", extension(FURTHER, "y", 'id="x" version="2"'))
    assert read(tmp_path / "wn", "es").label == "Pequeño"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (extension(ADDED, base='id="u" version="1"'), '"x" 2 extends "u" 1, which is not here; put both'),
        (extension(ADDED, base='id="t" version="9"'), 'extends "t" 9, which is not here, though "t" 1 is'),
        (extension(ADDED, base='id="x" version="2"'), 'extends "x" 2'),
        (extension(ADDED, language="ja"), "is in ja, and its base in en"),
        (extension(ADDED.replace('id="e1"', 'id="e9"')), 'adds to "e9", which "t" 1 lacks'),
        (extension(ADDED.replace("x-1", "t-3")), 'defines "t-3", which "t" 1 has too'),
        (extension(ADDED).replace('<Extends id="t" version="1"/>', ""), "does not name its base"),
    ],
    ids=range(7),
)
def test_an_extension_that_does_not_fit_is_refused_by_name(write, tmp_path, content, cause):
    write("wn/base.xml", LMF)
    write("wn/more.xml", content)
    with pytest.raises(InputError, match=r"more\.xml") as refusal:
        read(tmp_path / "wn")
    assert cause in str(refusal.value)


def test_an_extension_alone_is_refused_and_a_new_one_is_not_hidden_by_the_cache(cli, write, tmp_path):
    alone = write("alone/more.xml", extension(ADDED))
    for given in (alone, alone.parent):
        assert 'extends "t" 1, which is not here' in cli("senses", "gizmo", "--wordnet", given).refusal()
    write("wn/base.xml", LMF)
    assert len(cli("senses", "entity", "--wordnet", tmp_path / "wn", "--json").rows()) == 2
    write("wn/more.xml", extension(ADDED))
    assert len(cli("senses", "entity", "--wordnet", tmp_path / "wn", "--json").rows()) == 3

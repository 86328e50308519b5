"""Read WN-LMF, the XML of the Global WordNet Association, as a stream."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ...core.errors import InputError
from ...core.parts_of_speech import POS
from ..database import Relation
from .lexicons import Lemma, LexiconId, ListedLexicon
from .listing import ListedSense, ListedSynset, Listing, short_code

# Any other kind is `Relation.OTHER`. Links of usage and region join unrelated meanings.
_KINDS = {
    Relation.HYPERNYM: "hypernym",
    Relation.HYPONYM: "hyponym",
    Relation.INSTANCE_OF: "instance_hypernym",
    Relation.INSTANCE: "instance_hyponym",
    Relation.WHOLE: "holonym holo_member holo_substance holo_part holo_portion holo_location",
    Relation.PART: "meronym mero_member mero_substance mero_part mero_portion mero_location",
    Relation.SIMILAR: "similar also",
    Relation.DERIVED: "derivation pertainym participle attribute",
    Relation.DOMAIN: "domain_topic",
    Relation.DOMAIN_TERM: "has_domain_topic",
    Relation.ANTONYM: "antonym",
}
_RELATIONS = {kind: relation for relation, kinds in _KINDS.items() for kind in kinds.split()}
_IGNORED = {"exemplifies", "is_exemplified_by", "domain_region", "has_domain_region"}
_KEY_IN_ID = re.compile(r"\w+-(.+)__(\d\.\d\d\.\d\d\..*\..*)")  # as Open English WordNet writes it
_ESCAPES = {"-ap-": "'", "-apos-": "'", "-sl-": "/", "-sol-": "/", "-sp-": "_"}
_LEMMA_TO_COME = Lemma("", 0)  # only the base knows that of an external entry


def _dublin_core(element: Any, name: str) -> str:
    """An attribute whose namespace differs between the versions of the format."""
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")


def _princeton_key(sense: Any) -> str:
    match = _KEY_IN_ID.fullmatch(sense.attrib["id"])
    if not match:
        key = _dublin_core(sense, "identifier")
        return key if "%" in key else ""
    key = f"{match[1]}%{match[2].replace('.', ':')}"
    return re.sub("|".join(_ESCAPES), lambda escape: _ESCAPES[escape[0]], key).lower()


def _links(element: Any, tag: str) -> Iterator[tuple[str, str, Relation]]:
    for link in element.iterfind(tag):
        kind = link.get("relType")
        if kind not in _IGNORED:
            yield element.attrib["id"], link.attrib["target"], _RELATIONS.get(kind, Relation.OTHER)


def _uses(sense: Any) -> int:
    counts = [(count.text or "").strip() for count in sense.iterfind("Count")]
    return sum(int(count) for count in counts if count.isdecimal())


def _sense(sense: Any, lemma: Lemma) -> ListedSense:
    name = sense.attrib["id"]
    return ListedSense(lemma.written, lemma.pos, name, sense.attrib["synset"], _uses(sense), _princeton_key(sense))


def _forms(entry: Any) -> list[str]:
    return [form.attrib["writtenForm"] for form in entry.iterfind("Form")]


def _add_entry(entry: Any, lexicon: ListedLexicon) -> None:
    listing = lexicon.listing
    lexicon.lemmas[entry.get("id", "")] = None
    for element in entry.iterfind("Lemma"):
        letter = element.attrib["partOfSpeech"].replace("s", "a")
        if letter not in tuple(POS):
            continue
        lemma = Lemma(element.attrib["writtenForm"], POS.index(letter))
        lexicon.lemmas[entry.get("id", "")] = lemma
        listing.forms += [(form, lemma.written, lemma.pos) for form in _forms(entry)]
        for sense in entry.iterfind("Sense"):
            listing.senses.append(_sense(sense, lemma))
            listing.links += _links(sense, "SenseRelation")


def _add_external_entry(entry: Any, lexicon: ListedLexicon) -> None:
    name = entry.attrib["id"]
    lexicon.additions.forms += [(name, form) for form in _forms(entry)]
    for sense in entry.iterfind("Sense"):
        lexicon.additions.senses.append((name, _sense(sense, _LEMMA_TO_COME)))
        lexicon.listing.links += _links(sense, "SenseRelation")
    for sense in entry.iterfind("ExternalSense"):
        lexicon.additions.uses[sense.attrib["id"]] += _uses(sense)
        lexicon.listing.links += _links(sense, "SenseRelation")


def _texts(element: Any, tag: str) -> list[str]:
    texts = [" ".join((child.text or "").split()) for child in element.iterfind(tag)]
    return list(filter(None, texts))


def _synset(synset: Any) -> ListedSynset:
    file = synset.get("lexfile") or _dublin_core(synset, "subject")
    examples = [example.strip('"') for example in _texts(synset, "Example")]
    return ListedSynset(synset.get("ili", ""), file, "; ".join(_texts(synset, "Definition")), examples)


def _add_synset(synset: Any, lexicon: ListedLexicon) -> None:
    lexicon.listing.synsets[synset.attrib["id"]] = _synset(synset)
    lexicon.listing.links += _links(synset, "SynsetRelation")


def _add_external_synset(synset: Any, lexicon: ListedLexicon) -> None:
    lexicon.additions.synsets.append((synset.attrib["id"], _synset(synset)))
    lexicon.listing.links += _links(synset, "SynsetRelation")


def _add_base(extends: Any, lexicon: ListedLexicon) -> None:
    name = extends.get("ref") or extends.attrib["id"]  # the first since version 1.4 of the format
    lexicon.extends = LexiconId(name, extends.get("version", ""))


_LEXICONS = ("Lexicon", "LexiconExtension")
_READERS = {
    "LexicalEntry": _add_entry,
    "ExternalLexicalEntry": _add_external_entry,
    "Synset": _add_synset,
    "ExternalSynset": _add_external_synset,
    "Extends": _add_base,
}


def _events(blocks: Iterable[str], path: str) -> Iterator[tuple[str, Any]]:
    from lxml import etree  # slow to import

    tags = ("LexicalResource", *_LEXICONS, *_READERS)
    parser = etree.XMLPullParser(("start", "end"), tag=tags, encoding="utf-8", resolve_entities=False)
    try:
        for block in blocks:
            parser.feed(block.encode())
            yield from parser.read_events()
        parser.close()
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}: broken XML ({error.msg}); if the file is cut short, fetch it again") from error


def _lexicon(element: Any, path: str) -> ListedLexicon:
    version = element.get("version", "")
    label = f"{element.get('label', '')} {version}".strip()
    listing = Listing(path, label, short_code(element.get("language", "")))
    return ListedLexicon(listing, LexiconId(element.get("id", ""), version))


def read_lmf(blocks: Iterable[str], path: str) -> list[ListedLexicon]:
    """The lexicons of a file, extensions among them."""
    lexicons: list[ListedLexicon] = []
    for event, element in _events(blocks, path):
        if event == "start":
            if element.tag in _LEXICONS:
                lexicons.append(_lexicon(element, path))
        elif element.tag == "LexiconExtension" and lexicons[-1].extends is None:
            problem = "the extension does not name its base"
            raise InputError(f'{path}, line {element.sourceline}: {problem}; add <Extends id="..." version="..."/>')
        elif lexicons and element.tag in _READERS:
            try:
                _READERS[element.tag](element, lexicons[-1])
            except KeyError as error:
                problem = f"a <{element.tag}> lacks the attribute {error}"
                raise InputError(f"{path}, line {element.sourceline}: {problem}; add it") from error
            element.clear()
    return lexicons

"""Read WN-LMF, the XML of the Global WordNet Association, as a stream."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.knowledge.database import Relation
from sensegrow.bootstrap.knowledge.listed.listing import ListedSense, ListedSynset, Listing, short_code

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


def _dublin_core(element: Any, name: str) -> str:
    """An attribute whose namespace differs between the versions of the format."""
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")


def _princeton_key(sense: Any) -> str:
    if not (match := _KEY_IN_ID.fullmatch(sense.attrib["id"])):
        return key if "%" in (key := _dublin_core(sense, "identifier")) else ""
    key = f"{match[1]}%{match[2].replace('.', ':')}"
    return re.sub("|".join(_ESCAPES), lambda escape: _ESCAPES[escape[0]], key).lower()


def _links(element: Any, tag: str) -> Iterator[tuple[str, str, Relation]]:
    for link in element.iterfind(tag):
        if (kind := link.get("relType")) not in _IGNORED:
            yield element.attrib["id"], link.attrib["target"], _RELATIONS.get(kind, Relation.OTHER)


def _add_entry(entry: Any, listing: Listing) -> None:
    for lemma in entry.iterfind("Lemma"):
        if (letter := lemma.attrib["partOfSpeech"].replace("s", "a")) not in tuple(POS):
            continue
        written, pos = lemma.attrib["writtenForm"], POS.index(letter)
        listing.forms += [(form.attrib["writtenForm"], written, pos) for form in entry.iterfind("Form")]
        for sense in entry.iterfind("Sense"):
            count = sum(int(each.text) for each in sense.iterfind("Count") if (each.text or "").strip().isdecimal())
            names = sense.attrib["id"], sense.attrib["synset"]
            listing.senses.append(ListedSense(written, pos, *names, count, _princeton_key(sense)))
            listing.links += _links(sense, "SenseRelation")


def _add_synset(synset: Any, listing: Listing) -> None:
    def texts(tag: str) -> list[str]:
        return [text for each in synset.iterfind(tag) if (text := " ".join((each.text or "").split()))]

    file = synset.get("lexfile") or _dublin_core(synset, "subject")
    examples = [each.strip('"') for each in texts("Example")]
    listing.synsets[synset.attrib["id"]] = ListedSynset(
        synset.get("ili", ""), file, "; ".join(texts("Definition")), examples
    )
    listing.links += _links(synset, "SynsetRelation")


def _events(blocks: Iterable[str], path: str) -> Iterator[tuple[str, Any]]:
    from lxml import etree  # slow to import

    tags = "LexicalResource", "Lexicon", "LexiconExtension", "LexicalEntry", "Synset"
    parser = etree.XMLPullParser(("start", "end"), tag=tags, encoding="utf-8", resolve_entities=False)
    try:
        for block in blocks:
            parser.feed(block.encode())
            yield from parser.read_events()
        parser.close()
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}: broken XML ({error.msg}); if the file is cut short, fetch it again") from error


def read_lmf(blocks: Iterable[str], path: str) -> list[Listing]:
    """The lexicons of a file."""
    listings: list[Listing] = []
    for event, element in _events(blocks, path):
        if element.tag == "LexiconExtension":
            raise InputError(f"{path} only extends another wordnet; give that one")
        if (event, element.tag) == ("start", "Lexicon"):
            label = f"{element.get('label', '')} {element.get('version', '')}".strip()
            listings.append(Listing(path, label, short_code(element.get("language", ""))))
        elif event == "end" and listings and element.tag in ("LexicalEntry", "Synset"):
            try:
                (_add_synset if element.tag == "Synset" else _add_entry)(element, listings[-1])
            except KeyError as error:
                problem = f"a <{element.tag}> lacks the attribute {error}"
                raise InputError(f"{path}, line {element.sourceline}: {problem}; add it") from error
            element.clear()
    return listings

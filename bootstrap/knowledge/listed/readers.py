"""Find and read wordnet files: tab files of the Open Multilingual Wordnet, and WN-LMF.

WN-LMF is the XML format of the Global WordNet Association. The argument `given` is the user's value of
`--wordnet`, for messages.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import InputError
from ...core.parts_of_speech import POS
from ...corpus.decoding import text_blocks
from ...corpus.lines import split_lines
from ...corpus.tables import strict_report
from ..database import Relation, is_placeholder
from .listing import (
    Lemma,
    LexiconId,
    ListedForm,
    ListedLexicon,
    ListedLink,
    ListedSense,
    ListedSynset,
    Listing,
    short_code,
    with_extensions,
)

FORMATS_ADVICE = (
    "give WN-LMF, a tab file of the Open Multilingual Wordnet, or the folder that holds data.noun and index.noun"
)
_FILE_NAME = re.compile(r".*\.(xml|tab)(\.(gz|xz|bz2|zst))?", re.IGNORECASE)
_FIRST_LEXICON = re.compile(r"<Lexicon(?P<extension>Extension)?\s(?P<attributes>[^>]*)")
_LANGUAGE = re.compile(r"""\blanguage\s*=\s*["']([\w-]+)""")

_TAB_HEADER = re.compile(r"#[^\t]*\t(\w+)")
# A spreadsheet may have saved a tab file, with another separator, quotes and empty cells.
_TAB_ROW = re.compile(
    r"""[ "]*(?P<offset>\d{1,8})-(?P<pos>[nvasr])[ "]*[\t,;]
        [ "]*(?:(?P<language>[a-z]{2,3})(?:-\w+)?:)?(?P<kind>[a-z:]+)[ "]*[\t,;]
        (?P<text>.*?)[\s,;]*""",
    re.VERBOSE | re.IGNORECASE,
)
_STARTS_WITH_OFFSET = re.compile(r'[ "]*\d{8}-')
_NUMBERED = re.compile(r'"?\d+"?[\t,;]')

_LEXICON_TAGS = ("Lexicon", "LexiconExtension")
# WN-LMF's relation types; any other is `Relation.OTHER`. Usage and region links join unrelated meanings.
_RELATION_TYPES = {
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
_RELATIONS = {kind: relation for relation, kinds in _RELATION_TYPES.items() for kind in kinds.split()}
_IGNORED_TYPES = {"exemplifies", "is_exemplified_by", "domain_region", "has_domain_region"}
_KEY_IN_ID = re.compile(r"\w+-(.+)__(\d\.\d\d\.\d\d\..*\..*)")  # as Open English WordNet writes it
_ESCAPES = {"-ap-": "'", "-apos-": "'", "-sl-": "/", "-sol-": "/", "-sp-": "_"}
_UNKNOWN_LEMMA = Lemma("", 0)  # only the base lexicon knows an external entry's lemma


class _Heading(NamedTuple):
    """A wordnet file's path, language and whether it is a WN-LMF extension, as read from the start of the file."""

    path: Path
    language: str | None
    is_extension: bool = False


def _read_heading(path: Path) -> _Heading:
    with strict_report(str(path), "line") as report:
        start = next(text_blocks(str(path), None, report))
    header = _TAB_HEADER.match(start)
    if header:
        return _Heading(path, short_code(header[1]))
    lexicon = _FIRST_LEXICON.search(start)
    if lexicon:
        language = _LANGUAGE.search(lexicon["attributes"])
        return _Heading(path, short_code(language[1]) if language else None, bool(lexicon["extension"]))
    return _Heading(path, None)


def wordnet_files(path: Path, given: str, language: str | None) -> list[Path]:
    """Return the files to read for a wordnet: `path` itself, or a folder's base wordnet and then all its extensions.

    If the folder has several base wordnets, `language` must select exactly one.
    """
    if not path.is_dir():
        return [path]
    headings = [_read_heading(file) for file in sorted(path.rglob("*")) if _FILE_NAME.fullmatch(file.name)]
    bases = [heading for heading in headings if heading.language and not heading.is_extension]
    extensions = [heading.path for heading in headings if heading.is_extension]
    if not bases and not extensions:
        raise InputError(f"--wordnet {given}: no WordNet here; {FORMATS_ADVICE}")
    chosen = [base.path for base in bases if language in (None, base.language) or len(bases) == 1]
    if bases and len(chosen) != 1:
        contents = ", ".join(f"{base.path.name} ({base.language})" for base in bases)
        raise InputError(f"--wordnet {given} holds {contents}; choose one with --language, or give its file")
    return chosen + extensions


def _read_lexicons(path: str, given: str) -> list[ListedLexicon]:
    """Detect whether a file is WN-LMF or a tab file, and read its lexicons."""
    with strict_report(path, "line") as report:
        blocks = text_blocks(path, None, report)
        start = next(blocks)
        if "<!ENTITY" in start:
            raise InputError(f"--wordnet {given} declares entities, which may expand without end; WN-LMF needs none")
        if "<LexicalResource" in start:
            return _read_lmf(itertools.chain([start.lstrip()], blocks), given)
        if any(map(_TAB_ROW.fullmatch, start.splitlines())):
            return [ListedLexicon(_read_tab(split_lines(itertools.chain([start], blocks)), given))]
    raise InputError(f"--wordnet {given}: no WordNet here; {FORMATS_ADVICE}")


def _read_listings(path: Path, given: str, language: str | None) -> list[Listing]:
    """Read the non-empty wordnets at a path, each merged with its extensions in `language`."""
    files = wordnet_files(path, given, language)
    lexicons = []
    for file in files:
        name = given if len(files) == 1 else f"{given} ({file.name})"
        for lexicon in _read_lexicons(str(file), name):
            if lexicon.extends is None or language is None or lexicon.listing.language in (None, language):
                lexicons.append(lexicon)
    listings = with_extensions(lexicons)
    for listing in listings:
        listing.senses = [sense for sense in listing.senses if not is_placeholder(sense.written)]
        listing.forms = [form for form in listing.forms if not is_placeholder(form.written)]
    return [listing for listing in listings if listing.senses]


def read_listing(path: Path, given: str, language: str | None) -> Listing:
    """Read the one wordnet in `language` from a file or folder. The result has a language and at least one sense."""
    listings = _read_listings(path, given, language)
    if not listings:
        raise InputError(f"--wordnet {given} lists no noun, verb, adjective or adverb; {FORMATS_ADVICE}")
    chosen = [listing for listing in listings if language is None or listing.language in (None, language)]
    if len(chosen) != 1:
        contents = ", ".join(f"{listing.label or 'a wordnet'} ({listing.language})" for listing in listings)
        fix = "leave out --language, or give another wordnet" if len(listings) == 1 else "choose one with --language"
        raise InputError(f"--wordnet {given} holds {contents}; {fix}")
    listing = chosen[0]
    listing.language = listing.language or language
    if listing.language is None:
        raise InputError(f"--wordnet {given} does not tell its language; give --language, such as --language es")
    return listing


def _read_tab_header(line: str, listing: Listing) -> None:
    label, *rest = re.split(r"[\t,;]", line.replace('"', ""))
    language = short_code(rest[0]) if rest else None
    if label.startswith("#") and language and not listing.label:
        listing.label = label.strip("# ")
        listing.language = language


def _add_tab_row(row: re.Match[str], listing: Listing) -> None:
    kind = row["kind"].lower()
    pos = row["pos"].lower()
    text = row["text"]
    name = f"{row['offset']:0>8}-{pos}"
    synset = listing.synsets.setdefault(name, ListedSynset(shared=name))
    listing.language = listing.language or short_code(row["language"] or "")
    if kind == "lemma":  # Chinese adjectives are written "可以+的", and the particle is a word of its own
        written = re.sub(r"\+[的地得]$", "", text.partition("\t")[0].strip('" '))
        listing.senses.append(ListedSense(written, POS.index(pos.replace("s", "a")), name, name))
    elif kind == "def":
        synset.definition = "; ".join(filter(None, [synset.definition, _NUMBERED.sub("", text, 1).strip('" ')]))
    elif kind == "exe":
        synset.examples.append(_NUMBERED.sub("", text, 1).strip('" '))


def _read_tab(text_lines: Iterable[str], path: str) -> Listing:
    """Read a tab file, whose rows have a synset's offset, the kind of row, and a lemma, definition or example."""
    listing = Listing(path)
    for number, line in enumerate(text_lines, 1):
        row = _TAB_ROW.fullmatch(line)
        if row and row["text"]:
            _add_tab_row(row, listing)
        elif not (listing.synsets or _STARTS_WITH_OFFSET.match(line)):
            _read_tab_header(line, listing)
        elif line.strip('\t\r\n,; "') and not line.startswith("#"):
            raise InputError(
                f'{path}, line {number}: "{line.strip()[:40]}" is not an offset, a kind and a lemma; '
                "if the file is cut short, fetch it again, and else correct the line"
            )
    return listing


def _dublin_core(element: Any, name: str) -> str:
    """Return a Dublin Core attribute, or "". Its namespace differs between the versions of WN-LMF."""
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")


def _princeton_key(sense: Any) -> str:
    """Return the Princeton sense key in a `Sense` element's id or identifier, or ""."""
    match = _KEY_IN_ID.fullmatch(sense.attrib["id"])
    if not match:
        key = _dublin_core(sense, "identifier")
        return key if "%" in key else ""
    key = f"{match[1]}%{match[2].replace('.', ':')}"
    return re.sub("|".join(_ESCAPES), lambda escape: _ESCAPES[escape[0]], key).lower()


def _parse_links(element: Any, tag: str) -> Iterator[ListedLink]:
    for link in element.iterfind(tag):
        kind = link.get("relType")
        if kind not in _IGNORED_TYPES:
            yield ListedLink(element.attrib["id"], link.attrib["target"], _RELATIONS.get(kind, Relation.OTHER))


def _parse_count(sense: Any) -> int:
    counts = [(count.text or "").strip() for count in sense.iterfind("Count")]
    return sum(int(count) for count in counts if count.isdecimal())


def _parse_sense(sense: Any, lemma: Lemma) -> ListedSense:
    name = sense.attrib["id"]
    return ListedSense(
        lemma.written, lemma.pos, name, sense.attrib["synset"], _parse_count(sense), _princeton_key(sense)
    )


def _parse_forms(entry: Any) -> list[str]:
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
        listing.forms += [ListedForm(form, lemma.written, lemma.pos) for form in _parse_forms(entry)]
        for sense in entry.iterfind("Sense"):
            listing.senses.append(_parse_sense(sense, lemma))
            listing.links += _parse_links(sense, "SenseRelation")


def _add_external_entry(entry: Any, lexicon: ListedLexicon) -> None:
    name = entry.attrib["id"]
    lexicon.additions.forms += [(name, form) for form in _parse_forms(entry)]
    for sense in entry.iterfind("Sense"):
        lexicon.additions.senses.append((name, _parse_sense(sense, _UNKNOWN_LEMMA)))
        lexicon.listing.links += _parse_links(sense, "SenseRelation")
    for sense in entry.iterfind("ExternalSense"):
        lexicon.additions.uses[sense.attrib["id"]] += _parse_count(sense)
        lexicon.listing.links += _parse_links(sense, "SenseRelation")


def _child_texts(element: Any, tag: str) -> list[str]:
    texts = [" ".join((child.text or "").split()) for child in element.iterfind(tag)]
    return list(filter(None, texts))


def _parse_synset(synset: Any) -> ListedSynset:
    file = synset.get("lexfile") or _dublin_core(synset, "subject")
    examples = [example.strip('"') for example in _child_texts(synset, "Example")]
    return ListedSynset(synset.get("ili", ""), file, "; ".join(_child_texts(synset, "Definition")), examples)


def _add_synset(synset: Any, lexicon: ListedLexicon) -> None:
    lexicon.listing.synsets[synset.attrib["id"]] = _parse_synset(synset)
    lexicon.listing.links += _parse_links(synset, "SynsetRelation")


def _add_external_synset(synset: Any, lexicon: ListedLexicon) -> None:
    lexicon.additions.synsets.append((synset.attrib["id"], _parse_synset(synset)))
    lexicon.listing.links += _parse_links(synset, "SynsetRelation")


def _add_base(extends: Any, lexicon: ListedLexicon) -> None:
    name = extends.get("ref") or extends.attrib["id"]  # `ref` since version 1.4 of the format
    lexicon.extends = LexiconId(name, extends.get("version", ""))


_ELEMENT_READERS = {
    "LexicalEntry": _add_entry,
    "ExternalLexicalEntry": _add_external_entry,
    "Synset": _add_synset,
    "ExternalSynset": _add_external_synset,
    "Extends": _add_base,
}


def _xml_events(blocks: Iterable[str], path: str) -> Iterator[tuple[str, Any]]:
    from lxml import etree  # slow to import

    tags = ("LexicalResource", *_LEXICON_TAGS, *_ELEMENT_READERS)
    parser = etree.XMLPullParser(("start", "end"), tag=tags, encoding="utf-8", resolve_entities=False)
    try:
        for block in blocks:
            parser.feed(block.encode())
            yield from parser.read_events()
        parser.close()
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}: broken XML ({error.msg}); if the file is cut short, fetch it again") from error


def _new_lexicon(element: Any, path: str) -> ListedLexicon:
    version = element.get("version", "")
    label = f"{element.get('label', '')} {version}".strip()
    listing = Listing(path, label, short_code(element.get("language", "")))
    return ListedLexicon(listing, LexiconId(element.get("id", ""), version))


def _read_lmf(blocks: Iterable[str], path: str) -> list[ListedLexicon]:
    """Parse WN-LMF as a stream, and return its lexicons, including extensions."""
    lexicons: list[ListedLexicon] = []
    for event, element in _xml_events(blocks, path):
        if event == "start":
            if element.tag in _LEXICON_TAGS:
                lexicons.append(_new_lexicon(element, path))
        elif element.tag == "LexiconExtension" and lexicons[-1].extends is None:
            problem = "the extension does not name its base"
            raise InputError(f'{path}, line {element.sourceline}: {problem}; add <Extends id="..." version="..."/>')
        elif lexicons and element.tag in _ELEMENT_READERS:
            try:
                _ELEMENT_READERS[element.tag](element, lexicons[-1])
            except KeyError as error:
                problem = f"a <{element.tag}> lacks the attribute {error}"
                raise InputError(f"{path}, line {element.sourceline}: {problem}; add it") from error
            element.clear()
    return lexicons

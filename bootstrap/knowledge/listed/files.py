"""Tell what kind of wordnet a file is, and read it."""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

from ...core.errors import InputError
from ...corpus.streams import lines, text_blocks
from ...corpus.tables import refusing
from ..keys import is_placeholder
from .lexicons import ListedLexicon, with_extensions
from .listing import Listing, short_code
from .lmf import read_lmf
from .tab import ROW, read_tab

KINDS = "give WN-LMF, a tab file of the Open Multilingual Wordnet, or the folder that holds data.noun and index.noun"
_NAME = re.compile(r".*\.(xml|tab)(\.(gz|xz|bz2|zst))?", re.IGNORECASE)
_FIRST_LEXICON = re.compile(r"<Lexicon(?P<extension>Extension)?\s(?P<attributes>[^>]*)")
_LANGUAGE = re.compile(r"""\blanguage\s*=\s*["']([\w-]+)""")
_TAB_HEADER = re.compile(r"#[^\t]*\t(\w+)")


class _Heading(NamedTuple):
    """What the start of a file says of it."""

    path: Path
    language: str | None
    is_extension: bool = False


def _heading(path: Path) -> _Heading:
    with refusing(str(path), "line") as report:
        start = next(text_blocks(str(path), None, report))
    if header := _TAB_HEADER.match(start):
        return _Heading(path, short_code(header[1]))
    if lexicon := _FIRST_LEXICON.search(start):
        language = _LANGUAGE.search(lexicon["attributes"])
        return _Heading(path, short_code(language[1]) if language else None, bool(lexicon["extension"]))
    return _Heading(path, None)


def wordnet_files(path: Path, given: str, language: str | None) -> list[Path]:
    """The file itself; or a folder's one wordnet, or the one of this language, and then the extensions."""
    if not path.is_dir():
        return [path]
    headings = [_heading(file) for file in sorted(path.rglob("*")) if _NAME.fullmatch(file.name)]
    bases = [heading for heading in headings if heading.language and not heading.is_extension]
    extensions = [heading.path for heading in headings if heading.is_extension]
    if not bases and not extensions:
        raise InputError(f"--wordnet {given}: no WordNet here; {KINDS}")
    chosen = [base.path for base in bases if language in (None, base.language) or len(bases) == 1]
    if bases and len(chosen) != 1:
        held = ", ".join(f"{base.path.name} ({base.language})" for base in bases)
        raise InputError(f"--wordnet {given} holds {held}; choose one with --language, or give its file")
    return chosen + extensions


def _lexicons(path: str, given: str) -> list[ListedLexicon]:
    with refusing(path, "line") as report:
        blocks = text_blocks(path, None, report)
        start = next(blocks)
        if "<!ENTITY" in start:
            raise InputError(f"--wordnet {given} declares entities, which may expand without end; WN-LMF needs none")
        if "<LexicalResource" in start:
            return read_lmf(itertools.chain([start.lstrip()], blocks), given)
        if any(map(ROW.fullmatch, start.splitlines())):
            return [ListedLexicon(read_tab(lines(itertools.chain([start], blocks)), given))]
    raise InputError(f"--wordnet {given}: no WordNet here; {KINDS}")


def _listings(path: Path, given: str, language: str | None) -> list[Listing]:
    """The wordnets at a path that have any word, each with its extensions in this language."""
    files = wordnet_files(path, given, language)
    lexicons = []
    for file in files:
        name = given if len(files) == 1 else f"{given} ({file.name})"
        for lexicon in _lexicons(str(file), name):
            if lexicon.extends is None or language is None or lexicon.listing.language in (None, language):
                lexicons.append(lexicon)
    listings = with_extensions(lexicons)
    for listing in listings:
        listing.senses = [sense for sense in listing.senses if not is_placeholder(sense.written)]
        listing.forms = [form for form in listing.forms if not is_placeholder(form[0])]
    return [listing for listing in listings if listing.senses]


def read_listing(path: Path, given: str, language: str | None) -> Listing:
    """The wordnet in a file or folder that the user knows as `given`. It has a language, and some senses."""
    listings = _listings(path, given, language)
    if not listings:
        raise InputError(f"--wordnet {given} lists no noun, verb, adjective or adverb; {KINDS}")
    chosen = [listing for listing in listings if language is None or listing.language in (None, language)]
    if len(chosen) != 1:
        held = ", ".join(f"{listing.label or 'a wordnet'} ({listing.language})" for listing in listings)
        fix = "leave out --language, or give another wordnet" if len(listings) == 1 else "choose one with --language"
        raise InputError(f"--wordnet {given} holds {held}; {fix}")
    chosen[0].language = chosen[0].language or language
    if chosen[0].language is None:
        raise InputError(f"--wordnet {given} does not tell its language; give --language, such as --language es")
    return chosen[0]

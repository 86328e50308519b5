"""Tell what kind of wordnet a file is, and read it."""

import itertools
import re
from pathlib import Path

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.corpus.streams import lines, text_blocks
from sensegrow.bootstrap.corpus.tables import refusing
from sensegrow.bootstrap.knowledge.listed.listing import Listing, short_code
from sensegrow.bootstrap.knowledge.listed.lmf import read_lmf
from sensegrow.bootstrap.knowledge.listed.tab import ROW, read_tab

KINDS = "give WN-LMF, a tab file of the Open Multilingual Wordnet, or the folder that holds data.noun and index.noun"
_NAME = re.compile(r".*\.(xml|tab)(\.(gz|xz|bz2|zst))?", re.IGNORECASE)
_LANGUAGE = re.compile(r"""<Lexicon\s[^>]*?language=["']([\w-]+)|^#[^\t]*\t(\w+)""")


def _language_of(path: Path) -> str | None:
    with refusing(str(path), "line") as report:
        found = _LANGUAGE.search(next(text_blocks(str(path), None, report)))
    return short_code(found[1] or found[2]) if found else None


def wordnet_file(folder: Path, given: str, language: str | None) -> Path:
    """The one wordnet in a folder, or the one of this language."""
    found = {path: _language_of(path) for path in sorted(folder.rglob("*")) if _NAME.fullmatch(path.name)}
    found = {path: code for path, code in found.items() if code}
    chosen = [path for path, code in found.items() if language in (None, code) or len(found) == 1]
    if not found:
        raise InputError(f"--wordnet {given}: no WordNet here; {KINDS}")
    if len(chosen) != 1:
        held = ", ".join(f"{path.name} ({code})" for path, code in found.items())
        raise InputError(f"--wordnet {given} holds {held}; choose one with --language, or give its file")
    return chosen[0]


def _listings(path: str, given: str) -> list[Listing]:
    with refusing(path, "line") as report:
        start = next(blocks := text_blocks(path, None, report))
        if "<!ENTITY" in start:
            raise InputError(f"--wordnet {given} declares entities, which may expand without end; WN-LMF needs none")
        if "<LexicalResource" in start:
            return read_lmf(itertools.chain([start.lstrip()], blocks), given)
        if any(map(ROW.fullmatch, start.splitlines())):
            return [read_tab(lines(itertools.chain([start], blocks)), given)]
    raise InputError(f"--wordnet {given}: no WordNet here; {KINDS}")


def read_listing(path: Path, given: str, language: str | None) -> Listing:
    """The wordnet in a file that the user knows as `given`. It has a language, and some senses."""
    listings = [each for each in _listings(str(path), given) if each.senses]
    if not listings:
        raise InputError(f"--wordnet {given} lists no noun, verb, adjective or adverb; {KINDS}")
    chosen = [each for each in listings if language is None or each.language in (None, language)]
    if len(chosen) != 1:
        held = ", ".join(f"{each.label or 'a wordnet'} ({each.language})" for each in listings)
        fix = "leave out --language, or give another wordnet" if len(listings) == 1 else "choose one with --language"
        raise InputError(f"--wordnet {given} holds {held}; {fix}")
    chosen[0].language = chosen[0].language or language
    if chosen[0].language is None:
        raise InputError(f"--wordnet {given} does not tell its language; give --language, such as --language es")
    return chosen[0]

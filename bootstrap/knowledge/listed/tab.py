"""Read a tab file of the Open Multilingual Wordnet: a synset's offset, the kind of line, and a lemma or a text."""

import re
from collections.abc import Iterable

from ...core.errors import InputError
from ...core.parts_of_speech import POS
from .listing import ListedSense, ListedSynset, Listing, short_code

# A spreadsheet may have saved it, with another separator, quotes and empty cells.
ROW = re.compile(
    r"""[ "]*(?P<offset>\d{1,8})-(?P<pos>[nvasr])[ "]*[\t,;]
        [ "]*(?:(?P<language>[a-z]{2,3})(?:-\w+)?:)?(?P<kind>[a-z:]+)[ "]*[\t,;]
        (?P<text>.*?)[\s,;]*""",
    re.VERBOSE | re.IGNORECASE,
)
_OFFSET = re.compile(r'[ "]*\d{8}-')
_NUMBERED = re.compile(r'"?\d+"?[\t,;]')


def _read_header(line: str, listing: Listing) -> None:
    label, *rest = re.split(r"[\t,;]", line.replace('"', ""))
    if label.startswith("#") and rest and (language := short_code(rest[0])) and not listing.label:
        listing.label = label.strip("# ")
        listing.language = language


def _add(row: re.Match[str], listing: Listing) -> None:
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


def read_tab(lines: Iterable[str], path: str) -> Listing:
    listing = Listing(path)
    for number, line in enumerate(lines, 1):
        row = ROW.fullmatch(line)
        if row and row["text"]:
            _add(row, listing)
        elif not (listing.synsets or _OFFSET.match(line)):
            _read_header(line, listing)
        elif line.strip('\t\r\n,; "') and not line.startswith("#"):
            raise InputError(
                f'{path}, line {number}: "{line.strip()[:40]}" is not an offset, a kind and a lemma; '
                "if the file is cut short, fetch it again, and else correct the line"
            )
    return listing

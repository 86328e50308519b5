"""A wordnet as its file has it."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ..database import Relation

# ISO 639-3 and ISO 639-1, for the languages that have open wordnets.
_CODES = """
    als sq arb ar bul bg cat ca ces cs cmn zh dan da deu de ell el eng en est et eus eu fas fa fin fi fra fr glg gl
    heb he hin hi hrv hr hun hu ind id isl is ita it jpn ja kor ko lat la lav lv lit lt nld nl nno nn nob nb pol pl
    por pt ron ro rus ru slk sk slv sl spa es sqi sq srp sr swe sv tha th tur tr ukr uk zho zh zsm ms
"""
_SHORT_CODES = dict(re.findall(r"(\w{3}) (\w\w)", _CODES))


class ListedSense(NamedTuple):
    written: str  # the lemma
    pos: int
    name: str
    synset: str
    uses: int = 0
    key: str = ""  # Princeton's, if the file tells it


@dataclass
class ListedSynset:
    shared: str = ""  # how English WordNet is to know it: by an offset such as 00001740-a, or an ILI such as i1
    lexicographer_file: str = ""
    definition: str = ""
    examples: list[str] = field(default_factory=list)


@dataclass
class Listing:
    path: str
    label: str = ""
    language: str | None = None  # if the file tells it
    senses: list[ListedSense] = field(default_factory=list)  # those of a word in the file's order
    synsets: dict[str, ListedSynset] = field(default_factory=dict)
    links: list[tuple[str, str, Relation]] = field(default_factory=list)  # between synsets, or senses, by name
    forms: list[tuple[str, str, int]] = field(default_factory=list)  # an inflection, its lemma and part of speech


def short_code(written: str) -> str | None:
    """The code of ISO 639-1 for such as "spa", "cmn-Hans" and "pt-BR"."""
    code = re.split("[-_]", written.strip().lower())[0]
    return _SHORT_CODES.get(code, code if re.fullmatch("[a-z]{2}", code) else None)

"""The contents of a wordnet file as plain records, and the merging of WN-LMF extensions into their base lexicons."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...core.errors import InputError
from ..database import Relation

# ISO 639-3 and ISO 639-1, for the languages that have open wordnets.
_CODES = """
    als sq arb ar bul bg cat ca ces cs cmn zh dan da deu de ell el eng en est et eus eu fas fa fin fi fra fr glg gl
    heb he hin hi hrv hr hun hu ind id isl is ita it jpn ja kor ko lat la lav lv lit lt nld nl nno nn nob nb pol pl
    por pt ron ro rus ru slk sk slv sl spa es sqi sq srp sr swe sv tha th tur tr ukr uk zho zh zsm ms
"""
_SHORT_CODES = dict(re.findall(r"(\w{3}) (\w\w)", _CODES))


class ListedSense(NamedTuple):
    """One sense of a word, as a wordnet file gives it."""

    written: str  # the lemma
    pos: int
    name: str  # its id in the file
    synset: str  # its synset's id
    uses: int = 0  # its corpus count
    key: str = ""  # Princeton's sense key, if the file gives it


@dataclass
class ListedSynset:
    """One synset, as a wordnet file gives it."""

    shared: str = ""  # its id in English WordNet: an offset such as 00001740-a, or an ILI such as i1
    lexicographer_file: str = ""
    definition: str = ""
    examples: list[str] = field(default_factory=list)


class ListedLink(NamedTuple):
    """A relation between two synsets or two senses, by their ids in a wordnet file."""

    source: str
    target: str
    relation: Relation


class ListedForm(NamedTuple):
    """An inflected form that a wordnet file gives for a lemma."""

    written: str
    lemma: str
    pos: int


@dataclass
class Listing:
    """The senses, synsets, links and inflected forms of one wordnet, as read from its file."""

    path: str
    label: str = ""
    language: str | None = None  # if the file gives it
    senses: list[ListedSense] = field(default_factory=list)  # in the file's order
    synsets: dict[str, ListedSynset] = field(default_factory=dict)
    links: list[ListedLink] = field(default_factory=list)
    forms: list[ListedForm] = field(default_factory=list)


class LexiconId(NamedTuple):
    """The id and version by which a WN-LMF extension names its base lexicon."""

    name: str
    version: str

    def __str__(self) -> str:
        return f'"{self.name}" {self.version}'.strip()


class Lemma(NamedTuple):
    """The written form and part of speech of a WN-LMF lexical entry."""

    written: str
    pos: int


@dataclass
class Additions:
    """What the `External...` elements of a WN-LMF extension add to entries, senses and synsets of its base."""

    senses: list[tuple[str, ListedSense]] = field(default_factory=list)  # (entry id, sense with no lemma yet)
    forms: list[tuple[str, str]] = field(default_factory=list)  # (entry id, inflected form)
    uses: Counter[str] = field(default_factory=Counter)  # corpus counts, by sense id
    synsets: list[tuple[str, ListedSynset]] = field(default_factory=list)


@dataclass
class ListedLexicon:
    """One lexicon of a wordnet file, with what is needed to merge it with its base or its extensions."""

    listing: Listing
    id: LexiconId | None = None  # a tab file has none
    lemmas: dict[str, Lemma | None] = field(default_factory=dict)  # by entry id; None unless open-class
    extends: LexiconId | None = None
    additions: Additions = field(default_factory=Additions)


def short_code(written: str) -> str | None:
    """Return the two-letter ISO 639-1 code for a language tag such as "spa", "cmn-Hans" or "pt-BR", or None."""
    code = re.split("[-_]", written.strip().lower())[0]
    return _SHORT_CODES.get(code, code if re.fullmatch("[a-z]{2}", code) else None)


def _extension_error(extension: ListedLexicon, problem: str) -> InputError:
    return InputError(f"--wordnet {extension.listing.path}: the extension {extension.id} {problem}")


def _check_extension(base: ListedLexicon, extension: ListedLexicon) -> None:
    """Raise `InputError` if an extension is in another language, adds to a missing id, or redefines an id."""
    languages = [lexicon.listing.language for lexicon in (base, extension)]
    if all(languages) and languages[0] != languages[1]:
        problem = f"is in {languages[1]}, and its base in {languages[0]}"
        raise _extension_error(extension, f"{problem}; leave it out with --language {languages[0]}")

    additions = extension.additions
    entries = {entry for entry, _ in [*additions.senses, *additions.forms]}
    synsets = {name for name, _ in additions.synsets}
    missing = (entries - base.lemmas.keys()) | (synsets - base.listing.synsets.keys())
    if missing:
        problem = f'adds to "{min(missing)}", which {extension.extends} lacks'
        raise _extension_error(extension, f"{problem}; correct the id, or give the base that it was made for")

    taken = {*base.listing.synsets, *(sense.name for sense in base.listing.senses)}
    new_senses = [*extension.listing.senses, *(sense for _, sense in additions.senses)]
    twice = taken & {*extension.listing.synsets, *(sense.name for sense in new_senses)}
    if twice:
        problem = f'defines "{min(twice)}", which {extension.extends} has too'
        raise _extension_error(
            extension, f"{problem}; give it another id, or make it an <ExternalSynset> or <ExternalSense>"
        )


def _add_externals(base: ListedLexicon, additions: Additions) -> None:
    listing = base.listing
    for entry, sense in additions.senses:
        lemma = base.lemmas[entry]
        if lemma:
            listing.senses.append(sense._replace(written=lemma.written, pos=lemma.pos))
    for entry, form in additions.forms:
        lemma = base.lemmas[entry]
        if lemma:
            listing.forms.append(ListedForm(form, lemma.written, lemma.pos))
    for index, sense in enumerate(listing.senses):
        if sense.name in additions.uses:
            listing.senses[index] = sense._replace(uses=sense.uses + additions.uses[sense.name])
    for name, added in additions.synsets:
        synset = listing.synsets[name]
        synset.definition = "; ".join(filter(None, [synset.definition, added.definition]))
        synset.examples += added.examples


def _extend(base: ListedLexicon, extension: ListedLexicon) -> None:
    _check_extension(base, extension)
    _add_externals(base, extension.additions)
    base.lemmas |= extension.lemmas
    base.listing.senses += extension.listing.senses
    base.listing.synsets |= extension.listing.synsets
    base.listing.links += extension.listing.links
    base.listing.forms += extension.listing.forms
    base.listing.label = " + ".join(filter(None, [base.listing.label, extension.listing.label]))


def _missing_base_error(extension: ListedLexicon, given: Sequence[LexiconId]) -> InputError:
    assert extension.extends is not None
    problem = f"extends {extension.extends}, which is not here"
    namesakes = [other for other in given if other.name == extension.extends.name]
    if namesakes:
        return _extension_error(extension, f"{problem}, though {namesakes[0]} is; give the version that it names")
    return _extension_error(extension, f"{problem}; put both files in one folder, and give that")


def with_extensions(lexicons: Sequence[ListedLexicon]) -> list[Listing]:
    """Merge each WN-LMF extension, and any that extend it, into its base lexicon. Return the bases' listings."""
    bases = [lexicon for lexicon in lexicons if lexicon.extends is None]
    waiting = [lexicon for lexicon in lexicons if lexicon.extends is not None]
    base_of = {base.id: base for base in bases}
    while waiting:
        ready = next((index for index, extension in enumerate(waiting) if extension.extends in base_of), None)
        if ready is None:
            waiting_ids = {extension.id for extension in waiting}
            orphan = next((extension for extension in waiting if extension.extends not in waiting_ids), waiting[0])
            raise _missing_base_error(orphan, [name for name in base_of if name])
        extension = waiting.pop(ready)
        base = base_of[extension.extends]
        _extend(base, extension)
        base_of[extension.id] = base
    return [base.listing for base in bases]

"""Compile a user's inventory table."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from ..core.arrays import offsets_of
from ..core.parts_of_speech import NOUN
from ..core.unused import Unused
from ..corpus.columns import Columns
from ..corpus.tables import Row, read_table
from ..knowledge.database import KnowledgeBase
from ..knowledge.keys import lemma_named
from ..text.tokens import with_plain_hyphens
from .abbreviations import has_capitals, is_long_form
from .inventory import ANY_POS, OTHER, Forms, Inventory

CLUSTER = "cluster"  # the column by which `induce` numbers its rows
_COLUMNS = Columns(
    read=("lemma", "sense", "definition", "examples", "cues", "wordnet", "pos", "forms", "proper"),
    lists=("examples", "cues", "wordnet", "forms"),
    passed_over=("share", "nearest_wordnet", CLUSTER),
)
_YES = ("yes", "y", "true", "1", "1.0", "x")
_NO = ("", "no", "n", "false", "0", "0.0")
_IN_CAPITALS = re.compile(r"[A-Z]\S*[A-Z][-\d]*$")  # such a form has its plural too
Claim = tuple[str, int, int]  # a form, a part of speech and a group


@dataclass(frozen=True)
class Sense:
    """A row of the table."""

    lemma: str
    pos: int
    name: str
    definition: str = ""
    examples: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()
    forms: tuple[str, ...] = ()
    members: tuple[int, ...] = ()  # WordNet senses
    row: int = field(default=0, compare=False)  # for messages
    proper: bool = False
    link: int = -1  # a WordNet sense
    written: str = ""  # the lemma, as the row has it


def _member(row: Row, reference: str, lemma: str, wordnet: KnowledgeBase) -> int:
    sense = wordnet.find_sense(reference, lemma)
    if sense is None:
        word = lemma_named(reference)
        raise row.error(f'WordNet {wordnet.version} has no sense "{reference}"; see "sensegrow senses {word}"')
    return sense


def _is_proper(row: Row) -> bool:
    written = row.text("proper").lower()
    if written not in (*_YES, *_NO):
        raise row.error(f'proper is "{row.text("proper")}"; write yes for a name, and else no or nothing')
    return written in _YES


def _is_mostly_grammatical(lemma: str, wordnet: KnowledgeBase) -> bool:
    """Whether a word in small letters is a grammatical one, and not also a noun in use, as "will" is."""
    nouns = [entry for entry in wordnet.entries(lemma) if wordnet.pos[entry] == NOUN]
    is_used = any(
        wordnet.count[sense] and not wordnet.capitalised[sense] for noun in nouns for sense in wordnet.senses(noun)
    )
    words = wordnet.language.words
    return lemma in words.closed or (words.is_grammatical(lemma) and not is_used)


def _sense(row: Row, wordnet: KnowledgeBase) -> Sense:
    language = wordnet.language
    lemma = language.orthography.lemma(row.required("lemma"))
    name = row.required("sense")
    members = tuple(_member(row, reference, lemma, wordnet) for reference in row.items("wordnet", None))
    pos = row.pos()
    if pos is None:
        pos = int(wordnet.pos[wordnet.sense_entry[members[0]]]) if members else ANY_POS
    examples = tuple(re.sub(r"\[\[(.*?)\]\]", r"\1", example) for example in row.items("examples"))
    name = OTHER if name.lower() == OTHER else name
    cues = row.items("cues")
    forms = row.items("forms")
    definition = row.text("definition")
    written = row.required("lemma")
    if not (definition or members) and any(is_long_form(name, each) for each in (written, *forms)):
        definition = name.replace("_", " ")
        if has_capitals(written) and not (forms or examples or cues):
            forms = (written,)
    if has_capitals(written) and not forms and _is_mostly_grammatical(lemma, wordnet):  # "IT", "ER"
        forms = (written,)
    described = definition, examples, cues, forms, members
    sense = Sense(lemma, pos, name, *described, row.number, _is_proper(row), written=written)
    if not (definition or examples or cues or members or name == OTHER):
        raise row.error(f'nothing says what "{name}" means; fill in definition, examples, cues or wordnet')
    return sense


def _merged(rows: list[Row], senses: list[Sense]) -> tuple[list[Row], list[Sense]]:
    """Merge the induced clusters that were given one name into one sense."""
    merged: dict[object, tuple[Row, Sense]] = {}
    for row, sense in zip(rows, senses, strict=True):
        key = (sense.lemma, sense.pos, sense.name) if row.text(CLUSTER) else row.number, row.path
        if key in merged:
            row, first = merged[key]
            names = "examples", "cues", "forms", "members"
            lists = {name: getattr(first, name) + getattr(sense, name) for name in names}
            sense = replace(first, definition=f"{first.definition}; {sense.definition}", **lists)
        merged[key] = row, sense
    return [row for row, _ in merged.values()], [sense for _, sense in merged.values()]


def read_senses(path: str, wordnet: KnowledgeBase, unused: Unused) -> list[Sense]:
    rows = read_table(path, _COLUMNS, unused)
    rows, senses = _merged(rows, [_sense(row, wordnet) for row in rows])
    stated: dict[str, set[int]] = defaultdict(set)
    for sense in senses:
        stated[sense.lemma] |= {sense.pos} - {ANY_POS}
    first_rows: dict[tuple[str, int, str], int] = {}
    claims: dict[tuple[str, int, int], int] = {}
    with_forms = {sense.lemma for sense in senses if sense.forms}
    for place, (row, sense) in enumerate(zip(rows, senses, strict=True)):
        if sense.pos == ANY_POS and len(stated[sense.lemma]) > 1:
            raise row.error(f'other rows give "{sense.lemma}" several parts of speech; fill in pos here too')
        if sense.pos == ANY_POS and stated[sense.lemma]:
            senses[place] = sense = replace(sense, pos=min(stated[sense.lemma]))
        first = first_rows.setdefault((sense.lemma, sense.pos, sense.name), row.number)
        if first != row.number:
            raise row.error(f'the sense "{sense.name}" of "{sense.lemma}" is in row {first} too; merge or rename one')
        for synset in wordnet.synset[list(sense.members)].tolist():
            first = claims.setdefault((sense.lemma, sense.pos, synset), row.number)
            if first != row.number:
                raise row.error(f"row {first} has the WordNet sense {wordnet.name[synset]} too; keep it in one of them")
        if sense.lemma in wordnet.language.words.closed and sense.lemma not in with_forms:
            raise row.error(f'"{sense.lemma}" is also a grammatical word; give its spelling in forms, which minds case')
    return senses


def by_word(senses: list[Sense]) -> list[list[Sense]]:
    """The senses of each lemma and part of speech, in the order of the inventory's groups."""
    words: dict[tuple[str, int], list[Sense]] = defaultdict(list)
    for sense in senses:
        words[sense.lemma, sense.pos].append(sense)
    return [words[word] for word in sorted(words)]


def claimed_forms(groups: list[list[Sense]], wordnet: KnowledgeBase) -> tuple[list[Claim], list[Claim]]:
    """The inflected forms and the exact ones, each in order of precedence."""
    inflected = []
    exact = []
    for group, senses in enumerate(groups):
        lemma = senses[0].lemma
        pos = senses[0].pos
        likely = {*wordnet.language.likely_parts(lemma), *wordnet.pos[list(wordnet.entries(lemma))].tolist()}
        parts = [pos] if pos != ANY_POS else sorted(likely)
        written = [with_plain_hyphens(form) for sense in senses for form in sense.forms]
        exact += [(form, part, group) for form in written for part in parts]
        if not written:
            inflected += [
                (with_plain_hyphens(form), part, group) for part in parts for form in wordnet.forms(lemma, part)
            ]
    listed = {form for form, _, _ in exact}
    exact += [
        (f"{form}s", pos, group) for form, pos, group in exact if _IN_CAPITALS.search(form) and f"{form}s" not in listed
    ]
    lemmas = {senses[0].lemma: group for group, senses in enumerate(groups)}
    inflected.sort(key=lambda form: groups[form[2]][0].lemma != form[0] and form[0] in lemmas)  # "wages" is no "wage"
    return inflected, exact


def from_senses(senses: list[Sense], wordnet: KnowledgeBase) -> Inventory:
    groups = by_word(senses)
    flat = [sense for group in groups for sense in group]
    inflected, exact = claimed_forms(groups, wordnet)
    return Inventory(
        custom=True,
        lemma=pa.array([group[0].lemma for group in groups]),
        pos=np.array([group[0].pos for group in groups], np.int8),
        entry=np.full(len(groups), -1, np.int32),
        sense_offsets=offsets_of(np.array([len(group) for group in groups])),
        sense=pa.array([sense.name for sense in flat]),
        description=pa.array(["\n\n".join([sense.definition, *sense.examples, *sense.cues]).strip() for sense in flat]),
        examples=pa.array([sense.examples for sense in flat], pa.list_(pa.string())),
        cues=pa.array([sense.cues for sense in flat], pa.list_(pa.string())),
        member_offsets=offsets_of(np.array([len(sense.members) for sense in flat])),
        member=np.array([member for sense in flat for member in sense.members], np.int32),
        inflected=Forms.of(inflected, wordnet.language, exact=False),
        exact=Forms.of(exact, wordnet.language, exact=True),
        written=pa.array([max((sense.written for sense in group), key=has_capitals) for group in groups], pa.string()),
        proper=np.array([sense.proper for sense in flat]),
        link=np.array([sense.link for sense in flat], np.int32),
    )

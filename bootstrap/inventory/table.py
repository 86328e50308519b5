"""Read a user's inventory table, check it, and compile it into an `Inventory`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..core.arrays import offsets_of
from ..core.parts_of_speech import NOUN, POS
from ..core.reporter import UnusedInput
from ..corpus.tables import Columns, Row, read_table
from ..knowledge.database import KnowledgeBase, lemma_named
from ..text.language import Language
from ..text.phrases import Phrases
from ..text.tokens import with_plain_hyphens
from .abbreviations import has_capitals, is_long_form
from .inventory import ANY_POS, OTHER, FormClaim, Forms, Inventory

CLUSTER = "cluster"  # the column by which `induce` numbers its rows
_COLUMNS = Columns(
    read=("lemma", "sense", "definition", "examples", "cues", "wordnet", "pos", "forms", "proper"),
    lists=("examples", "cues", "wordnet", "forms"),
    passed_over=("share", "nearest_wordnet", CLUSTER),
)
_YES = ("yes", "y", "true", "1", "1.0", "x")
_NO = ("", "no", "n", "false", "0", "0.0")
_ACRONYM = re.compile(r"[A-Z]\S*[A-Z][-\d]*$")  # such a form also matches with a plural "s"


@dataclass(frozen=True)
class SenseRow:
    """One sense, as a row of a user's inventory table gives it."""

    lemma: str
    pos: int
    name: str
    definition: str = ""
    examples: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()
    forms: tuple[str, ...] = ()  # case-sensitive spellings, which replace the lemma's inflections
    members: tuple[int, ...] = ()  # the WordNet senses that it includes
    row: int = field(default=0, compare=False)  # for messages
    proper: bool = False  # whether it is a proper name
    link: int = -1  # the WordNet sense that its definition was automatically matched to, or -1
    written: str = ""  # the lemma, as the row has it


def read_senses(path: str, wordnet: KnowledgeBase, unused: UnusedInput) -> list[SenseRow]:
    """Read and validate an inventory table. A row with no part of speech gets the one that its lemma has elsewhere."""
    rows = read_table(path, _COLUMNS, unused)
    parsed = _merge_clusters([(row, _parse_sense(row, wordnet)) for row in rows])
    stated_pos: dict[str, set[int]] = defaultdict(set)
    for _, sense in parsed:
        stated_pos[sense.lemma] |= {sense.pos} - {ANY_POS}
    with_forms = {sense.lemma for _, sense in parsed if sense.forms}
    row_of_name: dict[tuple[str, int, str], int] = {}
    row_of_synset: dict[tuple[str, int, int], int] = {}
    senses = []
    for row, sense in parsed:
        if sense.pos == ANY_POS and len(stated_pos[sense.lemma]) > 1:
            raise row.error(f'other rows give "{sense.lemma}" several parts of speech; fill in pos here too')
        if sense.pos == ANY_POS and stated_pos[sense.lemma]:
            sense = replace(sense, pos=min(stated_pos[sense.lemma]))
        first = row_of_name.setdefault((sense.lemma, sense.pos, sense.name), row.number)
        if first != row.number:
            raise row.error(f'the sense "{sense.name}" of "{sense.lemma}" is in row {first} too; merge or rename one')
        for synset in wordnet.synset[list(sense.members)].tolist():
            first = row_of_synset.setdefault((sense.lemma, sense.pos, synset), row.number)
            if first != row.number:
                raise row.error(f"row {first} has the WordNet sense {wordnet.name[synset]} too; keep it in one of them")
        if sense.lemma in wordnet.language.words.closed and sense.lemma not in with_forms:
            raise row.error(f'"{sense.lemma}" is also a grammatical word; give its spelling in forms, which minds case')
        senses.append(sense)
    return senses


def _parse_sense(row: Row, wordnet: KnowledgeBase) -> SenseRow:
    """Parse one row of an inventory table. A sense name that expands an abbreviation can serve as its definition."""
    written = row.required("lemma")
    lemma = wordnet.language.orthography.lemma(written)
    name = row.required("sense")
    members = tuple(_wordnet_sense(row, reference, lemma, wordnet) for reference in row.items("wordnet", None))
    pos = row.pos()
    if pos is None:
        pos = int(wordnet.pos[wordnet.sense_entry[members[0]]]) if members else ANY_POS
    examples = tuple(re.sub(r"\[\[(.*?)\]\]", r"\1", example) for example in row.items("examples"))
    name = OTHER if name.lower() == OTHER else name
    cues = row.items("cues")
    forms = row.items("forms")
    definition = row.text("definition")
    if not (definition or members) and any(is_long_form(name, short) for short in (written, *forms)):
        definition = name.replace("_", " ")
        if has_capitals(written) and not (forms or examples or cues):
            forms = (written,)
    if has_capitals(written) and not forms and _is_mostly_function_word(lemma, wordnet):  # "IT", "ER"
        forms = (written,)
    proper = _parse_proper(row)
    if not (definition or examples or cues or members or name == OTHER):
        raise row.error(f'nothing says what "{name}" means; fill in definition, examples, cues or wordnet')
    return SenseRow(lemma, pos, name, definition, examples, cues, forms, members, row.number, proper, written=written)


def _wordnet_sense(row: Row, reference: str, lemma: str, wordnet: KnowledgeBase) -> int:
    """Look up one item of a row's `wordnet` column, or raise an error that names the row."""
    sense = wordnet.find_sense(reference, lemma)
    if sense is None:
        word = lemma_named(reference)
        raise row.error(f'WordNet {wordnet.version} has no sense "{reference}"; see "sensegrow senses {word}"')
    return sense


def _parse_proper(row: Row) -> bool:
    written = row.text("proper").lower()
    if written not in (*_YES, *_NO):
        raise row.error(f'proper is "{row.text("proper")}"; write yes for a name, and else no or nothing')
    return written in _YES


def _is_mostly_function_word(lemma: str, wordnet: KnowledgeBase) -> bool:
    """Return whether a lower-case word is a function word, and not also an attested common noun, as "will" is."""
    nouns = [entry for entry in wordnet.entries(lemma) if wordnet.pos[entry] == NOUN]
    is_common_noun = any(
        wordnet.count[sense] and not wordnet.capitalised[sense] for noun in nouns for sense in wordnet.senses(noun)
    )
    words = wordnet.language.words
    return lemma in words.closed or (words.is_grammatical(lemma) and not is_common_noun)


def _merge_clusters(parsed: list[tuple[Row, SenseRow]]) -> list[tuple[Row, SenseRow]]:
    """Merge the rows of induced clusters that the user gave the same name, keeping the position of the first."""
    merged: dict[object, tuple[Row, SenseRow]] = {}
    for row, sense in parsed:
        identity = (sense.lemma, sense.pos, sense.name) if row.text(CLUSTER) else row.number
        key = (identity, row.path)
        if key in merged:
            row, first = merged[key]
            columns = ["examples", "cues", "forms", "members"]
            lists = {column: getattr(first, column) + getattr(sense, column) for column in columns}
            sense = replace(first, definition=f"{first.definition}; {sense.definition}", **lists)
        merged[key] = (row, sense)
    return list(merged.values())


def by_word(senses: list[SenseRow]) -> list[list[SenseRow]]:
    """Group senses by lemma and part of speech, in sorted order, which is the order of an inventory's groups."""
    words: dict[tuple[str, int], list[SenseRow]] = defaultdict(list)
    for sense in senses:
        words[sense.lemma, sense.pos].append(sense)
    return [words[word] for word in sorted(words)]


def _claimed_forms(groups: list[list[SenseRow]], wordnet: KnowledgeBase) -> tuple[list[FormClaim], list[FormClaim]]:
    """Return the words' inflections and their listed case-sensitive spellings, each list in order of precedence."""
    inflected = []
    exact = []
    for group, senses in enumerate(groups):
        lemma = senses[0].lemma
        likely = {*wordnet.language.likely_pos(lemma), *wordnet.pos[list(wordnet.entries(lemma))].tolist()}
        parts = sorted(likely) if senses[0].pos == ANY_POS else [senses[0].pos]
        written = [with_plain_hyphens(form) for sense in senses for form in sense.forms]
        exact += [FormClaim(form, pos, group) for form in written for pos in parts]
        if not written:
            inflected += [
                FormClaim(with_plain_hyphens(form), pos, group) for pos in parts for form in wordnet.forms(lemma, pos)
            ]
    listed = {claim.form for claim in exact}
    exact += [
        FormClaim(f"{form}s", pos, group)
        for form, pos, group in exact
        if _ACRONYM.search(form) and f"{form}s" not in listed
    ]
    # An inflection that is another group's lemma comes last: "wages" is then not read as "wage".
    lemmas = {senses[0].lemma for senses in groups}
    inflected.sort(key=lambda claim: claim.form != groups[claim.group][0].lemma and claim.form in lemmas)
    return inflected, exact


def from_senses(senses: list[SenseRow], wordnet: KnowledgeBase) -> Inventory:
    """Compile the rows of an inventory table into arrays."""
    groups = by_word(senses)
    flat = [sense for group in groups for sense in group]
    inflected, exact = _claimed_forms(groups, wordnet)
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


class _Clash(NamedTuple):
    """A spelling that is a form of two words of the inventory, only one of which gets its occurrences."""

    form: str
    loser: int
    winner: int  # the group that gets the form's occurrences


def report_clashes(path: str, senses: list[SenseRow], wordnet: KnowledgeBase, unused: UnusedInput) -> None:
    """Warn of spellings that two words of an inventory share, since only one of the words gets their occurrences.

    A shared lemma or listed form is reported to `unused` as input left out. A shared inflection ("axes") is only noted.
    """
    groups = by_word(senses)
    inflected, exact = _claimed_forms(groups, wordnet)
    group_of_listed = {claim.form.replace(" ", "_"): claim.group for claim in reversed(exact)}
    user_forms = {with_plain_hyphens(form) for sense in senses for form in sense.forms}  # without the added plurals
    serious = [clash for clash in _clashes(exact, wordnet.language, exact=True) if clash.form in user_forms]
    minor = []
    for clash in _clashes(inflected, wordnet.language, exact=False):
        if clash.form == groups[clash.loser][0].lemma:
            serious.append(clash)
        elif clash.form != groups[clash.winner][0].lemma:  # "wages" is rightly not read as "wage"
            minor.append(clash)
    for group in sorted({claim.group for claim in inflected}):
        lemma = groups[group][0].lemma
        if lemma in group_of_listed:  # a listed form takes precedence over any lemma
            serious.append(_Clash(lemma, group, group_of_listed[lemma]))
    unused.lose(_clash_messages(path, serious, groups, "make them senses of one lemma, or give each its own forms"))
    unused.note_some(_clash_messages(path, minor, groups, "to choose, list the forms of both"))


def _clashes(claims: list[FormClaim], language: Language, exact: bool) -> Iterator[_Clash]:
    """Yield a clash for each spelling that an earlier word of the inventory already has in that part of speech."""
    winners = Forms.of(claims, language, exact).group
    _, phrases, _ = Phrases.build([claim.form for claim in claims], language, exact)
    for (form, pos, group), phrase in zip(claims, phrases, strict=True):
        if winners[phrase, pos] != group:
            yield _Clash(form, group, int(winners[phrase, pos]))


def _clash_messages(path: str, clashes: Sequence[_Clash], groups: list[list[SenseRow]], fix: str) -> list[str]:
    """Return a warning for each spelling that two words share, naming both table rows and ending in the hint `fix`."""

    def row_with(form: str, group: int) -> SenseRow:
        return next((sense for sense in groups[group] if form in sense.forms), groups[group][0])

    messages = []
    for form, loser, winner in dict.fromkeys(clashes):
        lost = row_with(form, loser)
        won = row_with(form, winner)
        names = [f"{sense.lemma}.{POS[sense.pos]}" if lost.lemma == won.lemma else sense.lemma for sense in (won, lost)]
        messages.append(
            f'{path}, row {lost.row}: "{form.replace("_", " ")}" is always read as "{names[0]}" of row {won.row}, '
            f'and never as "{names[1]}"; {fix}'
        )
    return messages

"""Whether a word is written as a name, and as what part of one."""

from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, flags
from ..core.hashing import chain
from ..core.kernels.indexing import find_hashes, flagged, gather, used
from ..text.spelling import Shape
from ..text.tokens import Spans
from .analysis import Analysis
from .expressions import Neighbourhood
from .written import Case, WrittenText


class NameCase(IntEnum):
    PLAIN = 0
    CAPITALISED = 1  # where no rule of spelling asks for it
    TITLED = 2  # after "Mr" or "Dr", here or elsewhere in the document
    SURNAME = 3  # of somebody whom WordNet lacks, here or elsewhere in the document
    KNOWN = 4  # the document has the full name of one of WordNet's people, and this is its surname
    IN_NAME = 5  # beside another word of a name: "Enron Corporation"
    IN_DESCRIPTION = 6  # in a name that is made of ordinary words: "the Public Assessment Report"
    ALSO_SMALL = 7  # with a capital, alone or among ordinary words; but the document has the word without one too


def _after_titles(written: WrittenText) -> Array:
    """The tokens that follow "Mr" or "Dr.", and those that follow a first name there."""
    text = written.text
    spelling = text.spelling
    kind = text.tokens.type
    last = len(text.tokens) - 1
    title = text.tokens.where(spelling.among(text.language.words.personal_titles))
    uncased = ~text.cased[text.document[title]]
    chosen = np.where(uncased, spelling.among(["mr", "mrs", "dr"])[kind[title]], spelling.upper[kind[title]])
    title = title[chosen]
    uncased = uncased[chosen]
    name = np.minimum(title + 1 + spelling.among(["."])[kind.take(title + 1, mode="clip")], last)
    first = (text.sentence[name] == text.sentence[title]) & (uncased | spelling.upper[kind[name]]) & (name > title)
    may_go_on = ~written.is_headline[text.sentence[name]] | written.is_first_name[kind[name]]
    second = np.minimum(name[first & ~uncased & may_go_on] + 1, last)
    return np.concatenate([name[first], second[spelling.upper[kind[second]]]])


def _names_only(written: WrittenText) -> Array:
    """Which types are first names, surnames, or words with a capital that WordNet lacks."""
    form = written.type_form
    lexicon = written.lexicon
    spelling = written.text.spelling
    is_name = (form < 0) | lexicon.entries.is_person[lexicon.entry[form, 0]] & (lexicon.entry[form, 0] >= 0)
    return (written.shape == Shape.CAPITALISED) & is_name & ~written.is_ordinary & (
        spelling.length > 1
    ) | written.is_first_name


def _first_names(written: WrittenText, start: Array) -> tuple[Array, Array]:
    """The type of the name before each token, past any initial, and whether it is a first name or an initial."""
    text = written.text
    spelling = written.text.spelling
    kind = written.text.tokens.type
    two_before = kind.take(start - 2, mode="clip")
    is_initial = spelling.among(".")[kind[start - 1]] & text.tokens.attached(start - 1) & (start > 1)
    is_initial &= (spelling.upper & (spelling.length == 1))[two_before] & ~text.tokens.attached(start - 2)
    before = (start - 1 - 2 * is_initial).clip(0)
    is_first = written.is_first_name[kind[before]] & (text.sentence[before] == text.sentence[start]) & (before < start)
    return np.where(is_initial & ~is_first, two_before, kind[before]), is_first | is_initial


def _among(use: Array, others: Array) -> Array:
    if len(others) > len(use):  # the hash table is of the second, so that should be the smaller
        others = others[flags(pc.is_in(others, pa.array(use)))]
    return flags(pc.is_in(use, pa.array(others)))


def _full_names(analysis: Analysis) -> Spans:
    """The full names that WordNet has."""
    units = analysis.units
    longer = units[units.stop - units.start > 1]
    return longer[analysis.lexicon.entries.is_person[longer.value]]


def name_cases(analysis: Analysis, start: Array, stop: Array, word: Array, noun: Array) -> Array:
    """The `NameCase` of each span of tokens. `word` is a number that is equal for the spans of one word."""
    written = analysis.written
    text = analysis.text
    found = np.zeros(len(start), np.int8)
    spelling = text.spelling
    kind = text.tokens.type
    titled = np.zeros(len(text.tokens), bool)
    titled[_after_titles(written)] = True
    rows = np.flatnonzero(gather(spelling.upper, gather(kind, start)) | gather(titled, start))
    all_starts = start
    start = start[rows]
    stop = stop[rows]

    def use(token: Array) -> Array:
        return spelling.key[kind[token]] + text.document[token].astype(np.uint64)

    beside = Neighbourhood(written, analysis.words, start).has
    uses = use(start) + (stop - start - 1).astype(np.uint64) * np.uint64(1 << 40)
    is_name = _names_only(written)
    in_prose = ~written.is_headline[text.sentence[start]] & (written.shape[kind[start]] != Shape.CAPITALS)
    goes_on = beside(stop, spelling.upper & (spelling.length > 1)) & in_prose
    follows = beside(start - 1, spelling.upper) & (written.case[start - 1] == Case.CAPITAL)
    capital = (written.case[start] == Case.CAPITAL) | goes_on & noun[rows]
    in_name = beside(start - 1, is_name) & (capital | ~in_prose) | beside(stop, is_name) & capital
    determined = beside(start - 1, spelling.among(text.language.words.determiners))
    links = spelling.among(text.language.words.in_names)  # "Ministry of Labour"
    is_linked = beside(stop, links) & beside(stop + 1, spelling.upper) | beside(start - 1, links) & beside(
        start - 2, spelling.upper
    )
    described = capital & ~in_name & (goes_on | follows | determined | is_linked | ~noun[rows])

    first, has_first = _first_names(written, start)
    is_known = (
        find_hashes(analysis.lexicon.entries.full_names, chain(spelling.key[kind[start]], spelling.key[first])) >= 0
    )
    is_namesake = has_first & ~is_known & (stop - start == 1) & ~goes_on
    full = _full_names(analysis)
    starts_full = used(full.start, len(kind))[start]
    is_full = has_first & is_known | (stop - start > 1) & starts_full
    numbered = pa.array(np.append(uses, use(full.stop - 1))).dictionary_encode()
    number, surnames = np.split(numbered.indices.to_numpy(), [len(uses)])

    def elsewhere(numbers: Array) -> Array:
        return gather(used(numbers, len(numbered.dictionary)), number)

    is_theirs = elsewhere(np.append(surnames, number[is_full]))
    tests = {
        NameCase.TITLED: elsewhere(number[titled[start]]) & ~is_theirs,
        NameCase.SURNAME: is_namesake | elsewhere(number[is_namesake]) & ~is_theirs & ~described,
        NameCase.IN_NAME: in_name & ~(has_first & is_known),
        NameCase.IN_DESCRIPTION: described & (goes_on | ~is_theirs),
        NameCase.KNOWN: is_theirs,
        NameCase.CAPITALISED: elsewhere(number[capital & ~described]),
    }
    found[rows] = np.select(list(tests.values()), list(tests), NameCase.PLAIN)
    loose = rows[
        np.isin(found[rows], [NameCase.CAPITALISED, NameCase.IN_DESCRIPTION]) & written.is_ordinary[kind[start]]
    ]
    small = flagged(used(word[loose], word.max(initial=0) + 1), word)
    small = small[written.case[all_starts[small]] == Case.SMALL]
    in_document = (text.document[all_starts[each]].astype(np.int64) << 32 | word[each] for each in (loose, small))
    found[loose[_among(*in_document)]] = NameCase.ALSO_SMALL
    return found

"""Detect from capitalisation and neighbouring words whether an occurrence is part of a proper name."""

from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Ints, Mask, equals_any, first_true, to_numpy_mask
from ..core.hashing import hash_pair
from ..core.kernels.indexing import find_hashes, gather, indices_where, mark_used
from ..text.spelling import Shape
from ..text.tokens import Spans
from .analysis import Analysis
from .expressions import Neighbourhood
from .written import Case, WrittenText


class NameCase(IntEnum):
    """The way in which an occurrence is written as a proper name, if at all."""

    PLAIN = 0
    CAPITALISED = 1  # where no spelling rule requires it
    TITLED = 2  # after "Mr" or "Dr", here or elsewhere in the document
    SURNAME = 3  # of somebody whom WordNet lacks, here or elsewhere in the document
    KNOWN = 4  # the document has the full name of one of WordNet's people, and this is its surname
    IN_NAME = 5  # beside another word of a name: "Enron Corporation"
    IN_DESCRIPTION = 6  # in a name that is made of ordinary words: "the Public Assessment Report"
    ALSO_SMALL = 7  # capitalised, alone or among ordinary words, but also in lower case elsewhere in the document


def _after_titles(written: WrittenText) -> Ints:
    """Return the name tokens after a title such as "Mr" or "Dr.": the first, and a capitalised second."""
    text = written.text
    spelling = text.spelling
    types = text.tokens.type
    last = len(text.tokens) - 1
    title = text.tokens.where(spelling.among(text.language.words.personal_titles))
    uncased = ~text.cased[text.document[title]]
    chosen = np.where(uncased, spelling.among(["mr", "mrs", "dr"])[types[title]], spelling.upper[types[title]])
    title = title[chosen]
    uncased = uncased[chosen]
    name = np.minimum(title + 1 + spelling.among(["."])[types.take(title + 1, mode="clip")], last)
    first = (text.sentence[name] == text.sentence[title]) & (uncased | spelling.upper[types[name]]) & (name > title)
    may_continue = ~written.is_headline[text.sentence[name]] | written.is_first_name[types[name]]
    second = np.minimum(name[first & ~uncased & may_continue] + 1, last)
    return np.concatenate([name[first], second[spelling.upper[types[second]]]])


def _name_types(written: WrittenText) -> Mask:
    """Return a (types,) mask of first names, surnames, and capitalised words that the wordnet lacks."""
    form = written.type_form
    lexicon = written.lexicon
    spelling = written.text.spelling
    is_name = (form < 0) | lexicon.entries.is_person[lexicon.entry[form, 0]] & (lexicon.entry[form, 0] >= 0)
    is_capitalised_word = (written.shape == Shape.CAPITALISED) & (spelling.length > 1)
    return (is_capitalised_word & is_name & ~written.is_ordinary) | written.is_first_name


def _first_names(written: WrittenText, start: Ints) -> tuple[Ints, Mask]:
    """Return the type of the word before each token, skipping an initial, and whether it is a first name or initial."""
    text = written.text
    spelling = written.text.spelling
    types = written.text.tokens.type
    two_before = types.take(start - 2, mode="clip")
    is_initial = spelling.among(".")[types[start - 1]] & text.tokens.attached(start - 1) & (start > 1)
    is_initial &= (spelling.upper & (spelling.length == 1))[two_before] & ~text.tokens.attached(start - 2)
    before = (start - 1 - 2 * is_initial).clip(0)
    is_first = written.is_first_name[types[before]] & (text.sentence[before] == text.sentence[start]) & (before < start)
    return np.where(is_initial & ~is_first, two_before, types[before]), is_first | is_initial


def _is_in(values: Ints, others: Ints) -> Mask:
    """Return `np.isin(values, others)`, computed with a hash table."""
    if len(others) > len(values):  # the table is built of `others`, so shrink that first
        others = others[to_numpy_mask(pc.is_in(others, pa.array(values)))]
    return to_numpy_mask(pc.is_in(values, pa.array(others)))


def _full_names(analysis: Analysis) -> Spans:
    """Return the spans of multiword entries that name a person."""
    units = analysis.units
    longer = units[units.stop - units.start > 1]
    return longer[analysis.lexicon.entries.is_person[longer.value]]


def name_cases(analysis: Analysis, start: Ints, stop: Ints, word: Ints, noun: Mask) -> Ints:
    """Return the `NameCase` of each token span. `word` has an id for each span's word, and `noun` marks the nouns."""
    written = analysis.written
    text = analysis.text
    cases = np.zeros(len(start), np.int8)
    spelling = text.spelling
    types = text.tokens.type
    titled = np.zeros(len(text.tokens), bool)
    titled[_after_titles(written)] = True
    rows = np.flatnonzero(gather(spelling.upper, gather(types, start)) | gather(titled, start))
    if not len(rows):
        return cases
    all_starts = start
    start = start[rows]
    stop = stop[rows]

    def document_key(token: Ints) -> Ints:
        """Return a key for each token that is equal for tokens with one spelling in one document."""
        return spelling.key[types[token]] + text.document[token].astype(np.uint64)

    beside = Neighbourhood(written, analysis.words, start).has
    keys = document_key(start) + (stop - start - 1).astype(np.uint64) * np.uint64(1 << 40)
    is_name = _name_types(written)
    in_prose = ~written.is_headline[text.sentence[start]] & (written.shape[types[start]] != Shape.CAPITALS)
    continues = beside(stop, spelling.upper & (spelling.length > 1)) & in_prose
    follows = beside(start - 1, spelling.upper) & (written.case[start - 1] == Case.CAPITAL)
    capital = (written.case[start] == Case.CAPITAL) | continues & noun[rows]
    in_name = beside(start - 1, is_name) & (capital | ~in_prose) | beside(stop, is_name) & capital
    determined = beside(start - 1, spelling.among(text.language.words.determiners))
    links = spelling.among(text.language.words.in_names)  # "Ministry of Labour"
    is_linked = beside(stop, links) & beside(stop + 1, spelling.upper)
    is_linked |= beside(start - 1, links) & beside(start - 2, spelling.upper)
    described = capital & ~in_name & (continues | follows | determined | is_linked | ~noun[rows])

    first, has_first = _first_names(written, start)
    name_pairs = hash_pair(spelling.key[types[start]], spelling.key[first])
    is_known = find_hashes(analysis.lexicon.entries.full_names, name_pairs) >= 0
    is_namesake = has_first & ~is_known & (stop - start == 1) & ~continues
    full = _full_names(analysis)
    starts_full = mark_used(full.start, len(types))[start]
    is_full = has_first & is_known | (stop - start > 1) & starts_full
    encoded = pa.array(np.append(keys, document_key(full.stop - 1))).dictionary_encode()
    key_id, surnames = np.split(encoded.indices.to_numpy(), [len(keys)])

    def elsewhere(ids: Ints) -> Mask:
        """Return a mask of the spans whose id, which stands for a spelling within one document, is among `ids`."""
        return gather(mark_used(ids, len(encoded.dictionary)), key_id)

    is_known_person = elsewhere(np.append(surnames, key_id[is_full]))
    tests = {
        NameCase.TITLED: elsewhere(key_id[titled[start]]) & ~is_known_person,
        NameCase.SURNAME: is_namesake | elsewhere(key_id[is_namesake]) & ~is_known_person & ~described,
        NameCase.IN_NAME: in_name & ~(has_first & is_known),
        NameCase.IN_DESCRIPTION: described & (continues | ~is_known_person),
        NameCase.KNOWN: is_known_person,
        NameCase.CAPITALISED: elsewhere(key_id[capital & ~described]),
    }
    cases[rows] = first_true(tests, cases[rows])
    loose = rows[
        equals_any(cases[rows], [NameCase.CAPITALISED, NameCase.IN_DESCRIPTION]) & written.is_ordinary[types[start]]
    ]
    small = indices_where(mark_used(word[loose], word.max(initial=0) + 1), word)
    small = small[written.case[all_starts[small]] == Case.SMALL]
    in_document = (text.document[all_starts[span]].astype(np.int64) << 32 | word[span] for span in (loose, small))
    cases[loose[_is_in(*in_document)]] = NameCase.ALSO_SMALL
    return cases

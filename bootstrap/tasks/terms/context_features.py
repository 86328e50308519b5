"""The evidence from where a match stands: its neighbours, and the matches that overlap it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, Floats, Ints, Mask, first_occurrence_indices, offsets_of, ranges, value_row_ids
from ...core.hashing import hash_pair, hash_strings
from ...terminology.terminology import Terminology
from .candidates import Candidates
from .index import NameIndex
from .name_features import Features
from .statistics import FEW_MATCHES, CorpusStatistics
from .vocabulary import StemmedText

INSIDE = "inside a match"
_MAX_RATE = 10  # matches in 10,000 words; to be commoner than that is no sign of a name
_MIN_WORDS = 50_000  # in a smaller corpus, no name counts as frequent for a few matches
_WORD_PRIOR = 3.0  # expected mentions beside a word, before its own count for much


def _full_stop() -> Ints:
    return hash_strings(["."])


@dataclass(frozen=True)
class Neighbour:
    """The token on one side of each span, if its sentence has one there. Arrays are (spans,)."""

    type: Ints  # of no meaning where there is none
    key: Ints  # the hash of its spelling; that of a full stop where there is none
    is_content: Mask
    is_capitalised: Mask  # and a content word

    @staticmethod
    def at(words: StemmedText, token: Ints, sentence: Ints) -> "Neighbour":
        text = words.text
        clipped = token.clip(0, len(text.tokens) - 1)
        exists = (clipped == token) & (text.sentence[clipped] == sentence)
        token_type = text.tokens.type[clipped]
        key = np.where(exists, text.spelling.key[token_type], _full_stop())
        is_content = exists & words.is_content[token_type]
        return Neighbour(token_type, key, is_content, is_content & text.spelling.upper[token_type])


@dataclass(frozen=True)
class Surroundings:
    """What stands beside each span, in its sentence. Arrays are (spans,)."""

    before: Neighbour
    after: Neighbour
    after_capital: Mask  # a capitalised word, or a title such as "Mrs."
    is_initial: Mask
    is_hyphenated: Mask  # to a word before or after it

    @staticmethod
    def of(words: StemmedText, candidates: Candidates) -> "Surroundings":
        text = words.text
        start = candidates.start
        sentence = text.sentence[start]
        before = Neighbour.at(words, start - 1, sentence)
        after = Neighbour.at(words, candidates.stop, sentence)
        two_before = Neighbour.at(words, start - 2, sentence)
        is_title = text.spelling.among(sorted(text.language.words.personal_titles))[two_before.type]
        after_title = is_title & two_before.is_capitalised & (before.key == _full_stop())
        is_initial = text.initial[start]
        following = np.minimum(candidates.stop, len(text.tokens) - 1)
        is_hyphenated = text.hyphenated(start) & ~is_initial | text.hyphenated(following) & (after.key != _full_stop())
        return Surroundings(before, after, before.is_capitalised | after_title, is_initial, is_hyphenated)


def _group_means(keys: Ints, values: Mask) -> Floats:
    """Return, for each row, the mean of the values of all the rows with its key."""
    group = np.unique(keys, return_inverse=True)[1]
    return (np.bincount(group, values) / np.bincount(group))[group]


def word_lifts(neighbours: Surroundings, statistics: CorpusStatistics) -> list[Floats]:
    """Return the *lifts* of the words before and after each span.

    A lift is the log of how much more often than by chance a word stands on that side of a mention.
    """
    rate = statistics.beside_mentions.grand_total / 2 / max(statistics.words.grand_total, 1)
    lifts = []
    for side, key in enumerate((neighbours.before.key, neighbours.after.key)):
        seen = statistics.beside_mentions.at(hash_pair(key, side))
        lifts.append(np.log((seen + _WORD_PRIOR) / (rate * statistics.words.at(key) + _WORD_PRIOR)))
    return lifts


def neighbour_features(
    words: StemmedText, candidates: Candidates, neighbours: Surroundings, index: NameIndex, statistics: CorpusStatistics
) -> Features:
    """Describe the words beside each span, and those beside its form's other matches. All are (spans,)."""
    proper = statistics.properness
    form = candidates.form
    in_document = _group_means(hash_pair(form, candidates.document), neighbours.after_capital) if proper else 0 * form
    before = neighbours.before
    after = neighbours.after
    matches = statistics.matches.at(form)
    rate = 10_000 * matches / max(statistics.words.grand_total, _MIN_WORDS)
    return {
        "hyphenated": neighbours.is_hyphenated,
        "after a word of many names": index.name_counts(words, before.type) * before.is_content,
        "before a word of many names": index.name_counts(words, after.type) * after.is_content,
        "frequent": np.log1p(np.minimum(rate, _MAX_RATE)),
        "capital in a sentence": (1 - proper) * (candidates.is_capitalised & ~neighbours.is_initial),
        "proper, after a capital": proper * neighbours.after_capital,
        "proper, before a capital": proper * after.is_capitalised,
        "proper, after capitals in the document": proper * in_document,
        "proper, after capitals in the corpus": proper * statistics.mean(statistics.after_capital, form),
        "context not learned": 1 - statistics.lifts_known.at(form) / (matches + FEW_MATCHES),
        "words before it in the corpus": statistics.mean(statistics.lift_before, form),
        "words after it in the corpus": statistics.mean(statistics.lift_after, form),
        "defined otherwise in the corpus": statistics.mean(statistics.defined_otherwise, form),
    }


def _is_ancestor(ancestor: Ints, concept: Ints, terminology: Terminology) -> Mask:
    """Tell, for each pair of concepts, whether the first is above the second."""
    is_above = np.zeros(len(concept), bool)
    row = np.arange(len(concept))
    while len(row):
        concept, of_row = parents_of(concept, terminology)
        row = row[of_row]
        is_above[row[concept == ancestor[row]]] = True
        distinct = first_occurrence_indices(row.astype(np.int64) << 32 | concept)
        row = row[distinct]
        concept = concept[distinct]
    return is_above


def overlap_features(candidates: Candidates, probability: Floats, terminology: Terminology) -> Features:
    """Give each span the highest probability of a span that holds it, or that it holds. All are (spans,).

    A match inside another is apt to be a mention where it names a broader concept, as in "ulcerative colitis".
    """
    start = candidates.start
    stop = candidates.stop
    mention = candidates.sums(probability)
    concept = candidates.concept[candidates.best(probability)]
    numbers = np.arange(len(candidates))
    counts = np.searchsorted(start, stop) - numbers - 1
    first = np.repeat(numbers, counts)
    second = ranges(numbers + 1, counts)
    is_nested = (stop[second] <= stop[first]) & (stop[second] - start[second] < stop[first] - start[first])
    outer = first[is_nested]
    inner = second[is_nested]

    def highest(rows: Ints, others: Ints) -> Floats:
        values = np.zeros(len(candidates))
        np.maximum.at(values, rows, mention[others])
        return values

    pairs, pair = np.unique(concept[inner].astype(np.int64) << 32 | concept[outer], return_inverse=True)
    is_broader = _is_ancestor(pairs >> 32, pairs & 0xFFFFFFFF, terminology)[pair]
    is_same = concept[inner] == concept[outer]
    as_broader = highest(inner[is_broader], outer[is_broader])
    return {
        INSIDE: highest(inner, outer),
        "inside its own name": highest(inner[is_same], outer[is_same]),
        "inside a narrower concept": as_broader,
        "round a match": highest(outer, inner),
    }


def parents_of(concept: Ints, terminology: Terminology) -> tuple[Ints, Ints]:
    """Return every parent of these concepts, and the row that each is a parent of."""
    counts = np.diff(terminology.parent_offsets)[concept]
    return terminology.parent[ranges(terminology.parent_offsets[concept], counts)], value_row_ids(offsets_of(counts))


# A feature "A and B" is the product of these two.
_PRODUCTS = (
    ("acronym", "concept in the document"),
    ("acronym", "words before it in the corpus"),
    ("single word", "words before it in the corpus"),
    ("single word", "context not learned"),
    ("inside a narrower concept", "single word"),
    ("inside a narrower concept", "word of many names"),
    ("inside a narrower concept", "frequent"),
)


def product_features(feature: Callable[[str], Array]) -> Features:
    """Multiply some pairs of features. `feature` gives the (candidates,) values of the one with a name."""
    return {f"{first} and {second}": feature(first) * feature(second) for first, second in _PRODUCTS}

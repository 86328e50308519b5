"""The evidence that a written phrase, wherever it stands, means a concept: how well it matches, and how rare it is."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ...core.arrays import (
    Array,
    Floats,
    Ints,
    Mask,
    first_occurrence_indices,
    offsets_of,
    ranges,
    to_numpy_mask,
    value_row_ids,
)
from ...core.hashing import hash_pair, hash_rows
from ...terminology.terminology import NameScope, Terminology
from ...text.spelling import Shape
from .concepts import ConceptTraits
from .index import NameIndex
from .matching import Matches, MatchKind
from .phrase_keys import PhraseKeys, row_sums
from .statistics import CorpusStatistics
from .variants import Variant
from .vocabulary import StemmedText

# A shorter list was made for its purpose, so each of its names is likelier to be meant where it stands.
_LONG_LIST = 5000  # concepts
_NEAR_ROOT = 0.8  # in generality
Features = dict[str, Array]  # by name; a feature has a value for each row


@dataclass(frozen=True)
class Surfaces:
    """The distinct spellings of a text's matches. Arrays are (surfaces,), but for `of_match`."""

    of_match: Ints  # (matches,)
    bag: Ints
    keys: PhraseKeys
    kind: Ints  # a `MatchKind`
    last_type: Ints
    has_stop_word: Mask  # at either end: in lower case, or of one letter
    ends_capitalised: Mask
    has_break: Mask  # whether it holds a comma, a bracket or a full stop

    @staticmethod
    def of(words: StemmedText, matches: Matches) -> "Surfaces":
        spans = matches.spans
        token_type = words.text.tokens.type
        sizes = spans.stop - spans.start
        as_written = hash_rows(words.cased_key[token_type[ranges(spans.start, sizes)]], offsets_of(sizes))
        _, first, of_match = np.unique(hash_pair(as_written, spans.value), return_index=True, return_inverse=True)

        spans = spans[first]
        keys = PhraseKeys.of(words, spans.start, spans.stop)
        is_break = words.text.spelling.among([",", "(", ")", "."])[token_type[ranges(spans.start, sizes[first])]]
        last_type = token_type[spans.stop - 1]
        spelling = words.text.spelling
        is_stop_word = spelling.letter & ~words.is_content & (spelling.lower | (spelling.length == 1))
        return Surfaces(
            of_match,
            spans.value,
            keys,
            matches.kind[first],
            last_type=last_type,
            has_stop_word=is_stop_word[token_type[spans.start]] | is_stop_word[last_type],
            ends_capitalised=words.shape[last_type] == Shape.CAPITALISED,
            has_break=row_sums(is_break, offsets_of(sizes[first])) > 0,
        )

    def forms(self, index: NameIndex) -> Ints:
        """Return the hash of each one's *form*, which its other cases and its plural share. An acronym has its own."""
        return hash_pair(self.keys.ordered + index.bags[self.bag], self.keys.is_acronym.view(np.uint8))


@dataclass(frozen=True)
class Pairings:
    """Surfaces paired with the index's entries that they match, sorted by surface. Arrays are (pairings,)."""

    surface: Ints
    entry: Ints
    string: Ints
    concept: Ints

    @staticmethod
    def of(surfaces: Surfaces, index: NameIndex, terminology: Terminology) -> "Pairings":
        """Pair each surface with the entries of its bag. An acronym needs its capitals, and initials their stops."""
        counts = index.entry_offsets[surfaces.bag + 1] - index.entry_offsets[surfaces.bag]
        entry = ranges(index.entry_offsets[surfaces.bag], counts)
        surface = value_row_ids(offsets_of(counts))
        string = index.string[entry]
        written = surfaces.keys
        is_same = written.ordered[surface] == index.keys.ordered[string]
        is_tiny = index.keys.characters[string] <= index.keys.words[string] + 1
        has_capitals = written.is_acronym[surface] | (written.cased[surface] == index.keys.cased[string])
        is_possible = ~index.keys.is_acronym[string] | has_capitals & is_same
        is_possible &= (written.characters[surface] > 1) | (written.cased[surface] == index.keys.cased[string])
        is_possible &= ~surfaces.has_stop_word[surface] | is_same & (written.words[surface] > 1)
        is_possible &= ~is_tiny | (written.exact[surface] == index.keys.exact[string])
        return Pairings(surface, entry, string, terminology.name_concept[index.name[string]])[is_possible]

    def __getitem__(self, rows: Ints | Mask) -> "Pairings":
        return Pairings(*(column[rows] for column in vars(self).values()))

    def best_of_each_concept(self, scores: Floats) -> Ints:
        """Return the row of the highest score for each surface and concept, sorted by surface and falling score."""
        order = np.lexsort((-scores, self.surface))
        return order[first_occurrence_indices((self.surface.astype(np.int64) << 32 | self.concept)[order])]


def match_features(
    surfaces: Surfaces, pairings: Pairings, index: NameIndex, terminology: Terminology, properness: float
) -> Features:
    """Describe how closely each surface matches a name, and how closely that name means its concept."""
    written = surfaces.keys[pairings.surface]
    name = index.keys[pairings.string]
    variant = index.variant[pairings.entry]
    scope = terminology.scope[index.name[pairings.string]]
    kind = surfaces.kind[pairings.surface]
    is_swapped = variant >= Variant.SWAPPED
    is_spelled_out = ~is_swapped & (kind == MatchKind.PLAIN)
    is_exact = written.exact == name.exact
    has_same_words = written.unordered == name.unordered
    has_same_order = written.ordered == name.ordered
    is_single = written.words == 1
    name_count = terminology.name_offsets[pairings.concept + 1] - terminology.name_offsets[pairings.concept]
    is_as_listed = is_spelled_out & has_same_order & (written.links == name.links)
    shortness = np.clip(np.log10(_LONG_LIST / len(terminology)), 0, 2)
    log_strength = np.log(index.strength[pairings.entry])
    return {
        "match": np.ones(len(variant), bool),
        "inflected": is_spelled_out & has_same_order & ~is_exact,
        "other function words": is_spelled_out & has_same_order & (written.links != name.links),
        "capitalised, but reworded": surfaces.ends_capitalised[pairings.surface] & ~is_single & ~is_as_listed,
        "listed in a short list": is_as_listed * (variant == Variant.LISTED) * shortness,
        "one word in a short list": is_as_listed * (variant == Variant.LISTED) * shortness * is_single,
        "reordered": is_spelled_out & has_same_words & ~has_same_order,
        "derived phrase": is_spelled_out & ~has_same_words & ~is_single,
        "derived word": is_spelled_out & ~has_same_words & is_single,
        "coordinated": kind == MatchKind.COORDINATED,
        "with a short form": kind == MatchKind.EXPANDED,
        "across a mark": surfaces.has_break[pairings.surface] & ~is_exact & (kind != MatchKind.EXPANDED),
        "wordnet synonym": variant == Variant.SYNONYM,
        "wordnet adjective": variant == Variant.ADJECTIVE,
        "share of the wordnet's sense": log_strength * (variant < Variant.SIMILAR),
        "similar phrase": variant == Variant.SIMILAR,
        "closeness of the similar phrase": 10 * log_strength * (variant == Variant.SIMILAR),
        "swapped word": variant == Variant.SWAPPED,
        "dropped word": variant == Variant.SHORTENED,
        "evidence for the swap": log_strength * is_swapped,
        "cut to one word": is_swapped & is_single,
        "exact synonym": scope == NameScope.EXACT,
        "one of many synonyms": np.log(name_count) * (scope == NameScope.EXACT),
        "concept with many names": np.log(name_count),
        "loose synonym": scope > NameScope.EXACT,
        "acronym in another case": name.is_acronym & (written.cased != name.cased) & is_exact,
        "capitals of a plain name": written.is_acronym & ~name.is_acronym,
        "proper, by a synonym": properness * (scope >= NameScope.EXACT),
    }


def rarity_features(
    words: StemmedText, surfaces: Surfaces, pairings: Pairings, index: NameIndex, statistics: CorpusStatistics
) -> Features:
    """Describe how likely each surface is to be an ordinary word, a person's name, or a name that lacks its capital."""
    spelling = words.text.spelling
    written = surfaces.keys[pairings.surface]
    word = surfaces.last_type[pairings.surface]
    is_single = written.words == 1
    is_word = is_single & ~written.is_acronym
    is_changed = written.unordered != index.keys.unordered[pairings.string]
    is_closed = spelling.among(sorted(words.text.language.words.not_context))[word]
    commonness = words.trait(words.wordnet.commonness, word, 0) * is_word
    has_digit = to_numpy_mask(pc.match_substring_regex(spelling.folded.take(word), r"\d"))
    proper = statistics.properness * index.keys.is_capitalised[pairings.string]
    lower = statistics.in_lower_case.at(written.ordered)
    upper = statistics.capitalised.at(written.ordered)
    return {
        "single word": is_single,
        "acronym": written.is_acronym & is_single,
        "one character": (written.characters == 1) & (spelling.upper | spelling.lower | spelling.digit)[word],
        "short": written.characters <= 3,
        "function word or number": is_word & (is_closed | spelling.digit[word]),
        "symbol with a digit": written.is_acronym & has_digit,
        "common word": commonness,
        "common word for another name": commonness * (index.variant[pairings.entry] != Variant.LISTED),
        "word of many names": index.name_counts(words, word) * is_single,
        "seldom a noun": (1 - words.trait(words.wordnet.noun_share, word, 1)) * is_word * ~is_changed,
        "derived adjective": words.trait(words.wordnet.is_adjective, word, 0) * is_word * is_changed,
        "derived verb": words.keys.is_verbal[word] & is_word & is_changed,
        "proper": proper,
        "proper, in lower case": proper * ~written.is_capitalised,
        "proper, elsewhere in lower case": proper * lower / (lower + upper + 1),
        "proper, but changed": proper * (written.exact != index.keys.exact[pairings.string]) * is_single,
        "proper, and a person's": proper * np.log1p(words.trait(words.wordnet.bearers, word, 0)) * is_word,
    }


def concept_features(concept: Ints, traits: ConceptTraits) -> Features:
    """Describe how general and how prominent each concept is."""
    generality = traits.generality[concept]
    return {
        "general concept": generality,
        "near the root": np.maximum(generality - _NEAR_ROOT, 0) / (1 - _NEAR_ROOT),
        "weight": traits.prominence[concept],
    }

"""Measures of how alike two texts are: by WordNet's relations, by surface overlap, and by aligning word vectors."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ...analysis.lexicon import Lexicon, context_words
from ...analysis.vectors import WordVectors
from ...core.arrays import Floats, Ints
from ...knowledge.database import KnowledgeBase, Relation
from ...text.prepared import Prepared

_SENSES_PER_WORD = 3  # the most frequent ones, in each part of speech
_HYPERNYM_LEVELS = 6

NEGATIONS = frozenset(
    ("no", "not", "never", "none", "nobody", "nothing", "nowhere", "neither", "nor", "cannot", "without")
)
_MOST_COMPARED = 20  # of the words that only one text has, since each is compared with each of the other's
_RELATION_KINDS = 6  # the length of the result of `Relations.between`

_MAX_ALIGNED_TOKENS = 1000  # of each text
# The weights of words that have no vector, and so no IDF.
_FUNCTION_WORD_IDF = 0.7
_RARE_WORD_IDF = 4.0
_MATCH_COSINES = (0.4, 0.6, 0.8)  # thresholds, below which a word counts as unmatched
_ALIGNMENT_MEASURES = 4 + len(_MATCH_COSINES)


@dataclass(frozen=True)
class RelatedSynsets:
    """The synsets of a word's most frequent senses, and the synsets that WordNet links them to."""

    synsets: frozenset[int]
    akin: frozenset[int]  # similar or derived
    parents: frozenset[int]
    ancestors: frozenset[int]
    opposites: frozenset[int]


class Relations:
    """Looks up how WordNet relates two word forms of a lexicon."""

    def __init__(self, wordnet: KnowledgeBase, lexicon: Lexicon) -> None:
        self.wordnet = wordnet
        self.lexicon = lexicon
        self._first_link = np.searchsorted(wordnet.link_source, np.arange(len(wordnet.name) + 1))
        self.meaning = lru_cache(1 << 15)(self._meaning)

    def linked(self, synsets: frozenset[int], *relations: Relation) -> frozenset[int]:
        """Return the synsets that are one link away from `synsets`, by any of these relations."""
        link_ranges = (slice(*self._first_link[synset : synset + 2]) for synset in synsets)
        return frozenset(
            target
            for links in link_ranges
            for target, relation in zip(
                self.wordnet.link_target[links].tolist(), self.wordnet.link_relation[links].tolist(), strict=True
            )
            if relation in relations
        )

    def _meaning(self, form: int) -> RelatedSynsets:
        entries = (entry for entry in self.lexicon.entry[form].tolist() if entry >= 0)
        synsets = frozenset(
            int(self.wordnet.synset[sense])
            for entry in entries
            for sense in self.wordnet.senses(entry)[:_SENSES_PER_WORD]
        )
        parents = self.linked(synsets, Relation.HYPERNYM, Relation.INSTANCE_OF)
        ancestors = parents
        level = parents
        for _ in range(_HYPERNYM_LEVELS - 1):
            level = self.linked(level, Relation.HYPERNYM)
            ancestors |= level
        akin = self.linked(synsets, Relation.SIMILAR, Relation.DERIVED)
        return RelatedSynsets(synsets, akin, parents, ancestors, self.linked(synsets, Relation.ANTONYM))

    def between(self, one: int, other: int) -> tuple[bool, ...]:
        """Return six booleans: whether `other` is a synonym, akin, a hypernym, a hyponym, an antonym, a co-hyponym."""
        first = self.meaning(one)
        second = self.meaning(other)
        return (
            not first.synsets.isdisjoint(second.synsets),
            not first.akin.isdisjoint(second.synsets),
            not first.ancestors.isdisjoint(second.synsets),
            not first.synsets.isdisjoint(second.ancestors),
            not first.opposites.isdisjoint(second.synsets),
            not first.parents.isdisjoint(second.parents),
        )


def is_negation(word: str) -> bool:
    """Tell whether a case-folded English word is a negation."""
    return word in NEGATIONS or word.endswith("n't")


@dataclass(frozen=True)
class TextWords:
    """The words of one text, without punctuation, in the forms that the measures of overlap need."""

    words: list[str]  # case-folded
    lemmas: list[int]  # the hash of each word's lemma
    content: dict[int, int]  # for the lemma of each content word, its form's index in the lexicon or -1
    numbers: set[str]
    names: set[str]  # the capitalised words after the first
    negations: int

    @staticmethod
    def of(text: Prepared, relations: Relations) -> list["TextWords"]:
        """Extract the words of each document."""
        spelling = text.spelling
        form = relations.lexicon.forms_of(text)
        lemma, useful = context_words(text, relations.lexicon, form)
        folded = np.array(spelling.folded.to_pylist(), object)
        documents = []
        for first, stop in pairwise(text.document_offsets.tolist()):
            types = text.tokens.type[first:stop]
            types = types[spelling.letter[types] | spelling.digit[types]]
            words = folded[types].tolist()
            content = types[useful[types]]
            documents.append(
                TextWords(
                    words,
                    lemma[types].tolist(),
                    dict(zip(lemma[content].tolist(), form[content].tolist(), strict=True)),
                    {number.replace(",", "") for number in folded[types[spelling.digit[types]]]},
                    set(folded[types[1:][spelling.upper[types[1:]]]]),
                    sum(map(is_negation, words)),
                )
            )
        return documents

    def lacking_in(self, other: "TextWords") -> list[int]:
        """Return the first few distinct lemmas of this text that the other text lacks."""
        theirs = set(other.lemmas)
        return [lemma for lemma in dict.fromkeys(self.lemmas) if lemma not in theirs][:_MOST_COMPARED]


def _ngrams(items: Sequence[Hashable], size: int) -> set[tuple[Hashable, ...]]:
    return set(zip(*(items[step:] for step in range(size)), strict=False))


def _shares(one: set, other: set) -> tuple[float, float]:
    shared = len(one & other)
    return shared / (len(one) or 1), shared / (len(other) or 1)


def _square_roots(one: int, other: int) -> tuple[float, float]:
    return one**0.5, other**0.5


def overlap_measures(one: TextWords, other: TextWords, relations: Relations) -> list[tuple[float, float]]:
    """Return measures of two texts' overlap in n-grams, order, length, negation, numbers, names and related words.

    Each measure is a pair of values, one from each text's side. Swapping the texts swaps the two values.
    """
    sides = (one, other), (other, one)
    letters = [f" {' '.join(text.words)} " for text in (one, other)]
    blocks = SequenceMatcher(None, min(one.lemmas, other.lemmas), max(one.lemmas, other.lemmas)).get_matching_blocks()
    in_order = sum(block.size for block in blocks)
    longest = max(block.size for block in blocks)
    lengths = len(one.words) or 1, len(other.words) or 1
    unshared = [[form for key, form in this.content.items() if key not in that.content] for this, that in sides]
    forms = [[form for form in side if form >= 0][:_MOST_COMPARED] for side in unshared]
    related = np.array([[relations.between(first, second) for second in forms[1]] for first in forms[0]], bool)
    related = related.reshape(len(forms[0]), len(forms[1]), _RELATION_KINDS)
    synonym, akin, hypernym, hyponym, antonym, sister = (related[..., kind] for kind in range(_RELATION_KINDS))
    covered = synonym | akin | hypernym | hyponym
    return [
        *(_shares(_ngrams(one.words, size), _ngrams(other.words, size)) for size in (1, 2, 3)),
        *(_shares(_ngrams(one.lemmas, size), _ngrams(other.lemmas, size)) for size in (1, 2, 4)),
        *(_shares(_ngrams(letters[0], size), _ngrams(letters[1], size)) for size in (2, 3, 5)),
        _shares(set(one.content), set(other.content)),
        *((count / lengths[0], count / lengths[1]) for count in (in_order, longest)),
        _square_roots(*lengths),
        _square_roots(lengths[0] - in_order, lengths[1] - in_order),
        _square_roots(len(unshared[0]), len(unshared[1])),
        (lengths[0] / sum(lengths), lengths[1] / sum(lengths)),
        (one.negations > other.negations, other.negations > one.negations),
        (bool(one.negations) != bool(other.negations),) * 2,
        (bool(one.numbers - other.numbers), bool(other.numbers - one.numbers)),
        _square_roots(len(one.numbers - other.numbers), len(other.numbers - one.numbers)),
        (len(one.numbers & other.numbers) ** 0.5,) * 2,
        _square_roots(*(len(this.names.difference(that.words)) for this, that in sides)),
        *((bool(is_related.any()),) * 2 for is_related in (synonym | akin, antonym, sister & ~covered)),
        (bool(hypernym.any()), bool(hyponym.any())),
        _square_roots(len(unshared[0]) - covered.any(axis=1).sum(), len(unshared[1]) - covered.any(axis=0).sum()),
    ]


def word_weights(text: Prepared, lexicon: Lexicon, vectors: WordVectors) -> Floats:
    """Return a weight for each token: its IDF, a default if it has no vector, or zero for punctuation."""
    spelling = text.spelling
    _, useful = context_words(text, lexicon, lexicon.forms_of(text))
    weights = np.select([useful | spelling.digit, spelling.letter], [_RARE_WORD_IDF, _FUNCTION_WORD_IDF])[
        text.tokens.type
    ]
    word, token = vectors.words(text, lexicon)
    weights[token] = vectors.idf[word]
    return weights.astype(np.float32)


def align(text: Prepared, words: Floats, weights: Floats, pairs: Ints) -> tuple[Floats, Floats]:
    """Match each word to its most similar word in the other text, for the (2, pairs) document indices `pairs`.

    Return (pairs, measures, 2) statistics of how well each side is matched, and the (2, pairs, dimensions) sum of each
    side's word vectors, each scaled by its weight and by one minus its best cosine.
    """
    measures = np.zeros((pairs.shape[1], _ALIGNMENT_MEASURES, 2), np.float32)
    unmatched = np.zeros((2, pairs.shape[1], words.shape[1]), np.float32)
    offsets = text.document_offsets
    unknown = np.count_nonzero(words, axis=1) == 0
    keys = text.tokens.per_token(text.spelling.key)
    for row, documents in enumerate(pairs.T.tolist()):
        tokens = [
            offsets[document] + np.flatnonzero(weights[offsets[document] : offsets[document + 1]])[:_MAX_ALIGNED_TOKENS]
            for document in documents
        ]
        if not (len(tokens[0]) and len(tokens[1])):
            continue
        cosines = words[tokens[0]] @ words[tokens[1]].T
        cosines[(keys[tokens[0], None] == keys[tokens[1]]) & unknown[tokens[1]]] = 1
        for side, side_tokens in enumerate(tokens):
            best = cosines.max(axis=1 - side)
            weight = weights[side_tokens]
            missed = weight * np.maximum(1 - best, 0)
            far = [np.sqrt(weight @ (best < threshold)) for threshold in _MATCH_COSINES]
            measures[row, :, side] = best.mean(), missed.sum() / weight.sum(), missed.sum() ** 0.5, missed.max(), *far
            unmatched[side, row] = missed @ words[side_tokens]
    return measures, unmatched

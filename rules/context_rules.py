"""Built-in rules that vote by the other words of a sentence: cues, monosemous relatives and Hearst patterns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.core.arrays import Ints, Mask, ranges, run_offsets, value_row_ids
from sensegrow.bootstrap.core.kernels.compiling import flat
from sensegrow.bootstrap.core.kernels.indexing import gather, indices_where
from sensegrow.bootstrap.core.kernels.text import agreed_senses
from sensegrow.bootstrap.core.matrices import count_matrix
from sensegrow.bootstrap.core.parts_of_speech import NOUN
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.inventory import Inventory
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.inventory.senses import member_synsets
from sensegrow.bootstrap.knowledge.database import Relation
from sensegrow.bootstrap.knowledge.glosses import build_link_matrix
from sensegrow.bootstrap.text import english
from sensegrow.bootstrap.text.phrases import Phrases
from sensegrow.bootstrap.text.prepared import Prepared
from sensegrow.bootstrap.text.tokens import Spans

from .patterns import one_of, walk
from .scope import Scope

_CLOSE_RELATIONS = [relation for relation in Relation if relation not in (Relation.DOMAIN_TERM, Relation.OTHER)]
_ARTICLE = one_of("a an the")
_COMMA = one_of(",")
_SORT_OF = [one_of("kind type sort species genus breed variety"), one_of("of")]
# The tokens between a word and its hypernym, listed from the word outwards.
_HYPERNYM_AFTER = [
    [one_of("and or"), one_of("other another")],
    [_COMMA, one_of("and or"), one_of("other another")],
    [one_of(", ( is was"), one_of("a an")],
]
_HYPERNYM_BEFORE = [[one_of("as"), one_of("such known")], [one_of("including especially called")]]
_NEXT_AFTER = frozenset(word for steps in _HYPERNYM_AFTER for word in steps[0])
_NEXT_BEFORE = _ARTICLE.union(*(steps[0] for steps in _HYPERNYM_BEFORE))
_LONGEST_PHRASE = 4  # tokens of a hypernym's noun phrase
_LEVELS = 8  # of hypernyms; the top ones say little, but are shared by the senses and so decide nothing


def unanimous(key: Ints, sense: Ints) -> tuple[Ints, Ints]:
    """Given parallel arrays of keys and senses, return the sorted keys that have only one sense, and those senses."""
    if len(key) == 0:
        return key, sense
    order = np.argsort(key)
    key = key[order]
    sense = sense[order]
    first = run_offsets(key)[:-1]
    lowest = np.minimum.reduceat(sense, first)
    agreed = lowest == np.maximum.reduceat(sense, first)
    return key[first[agreed]], lowest[agreed]


def _sentence_votes(
    text: Prepared, inventory: Inventory, occurrences: Occurrences, token: Ints, senses: sparse.csr_array, row: Ints
) -> Votes:
    """Vote for a sense of each occurrence if it is the only one of the word's senses that the sentence points to.

    Row `row[i]` of `senses` has the senses that `token[i]` points to. The occurrences must be in text order.
    """
    first = senses.indptr[row]
    counts = senses.indptr[row + 1] - first
    related = senses.indices[ranges(first, counts)]
    if not len(related):
        return Votes()
    token = token.repeat(counts)
    order = np.argsort(token, kind="stable")
    agreed = np.empty(len(occurrences), np.int32)
    agreed_senses(
        flat(text.sentence.take(token[order]), np.int32),
        flat(related[order], np.int32),
        flat(inventory.sense_group, np.int32),
        flat(text.sentence.take(occurrences.start), np.int32),
        flat(occurrences.group, np.int32),
        agreed,
    )
    return Votes.of(agreed)


@dataclass(frozen=True)
class InventoryCues:
    """Vote for a sense that has one of the inventory's `cues` in the sentence, if no other sense has."""

    scope: Scope
    weight: float = 4.0  # a cue is written by a person, but with less care than a rule
    name: str = "cues"

    @cached_property
    def _cues(self) -> tuple[Phrases, sparse.csr_array]:
        """All the inflections of the cues, and a (phrases, senses) matrix of the senses that each points to."""
        scope = self.scope
        inventory = scope.inventory
        lemmas = inventory.lemma.take(inventory.sense_group).to_pylist()
        scope.preload(inventory.cues.flatten().to_pylist())
        forms: list[str] = []
        senses: list[int] = []
        for sense, cues in enumerate(inventory.cues.to_pylist()):
            for spellings in map(scope.spellings, cues):
                if spellings[0] != lemmas[sense].replace("_", " "):  # a word is no cue to itself
                    forms += spellings
                    senses += [sense] * len(spellings)
        # The empty phrase matches nothing, and keeps the arrays from being empty.
        phrases, phrase_ids, _ = Phrases.build([*forms, ""], scope.lexicon.language)
        return phrases, count_matrix(phrase_ids, np.array([*senses, 0]), (len(phrases.keys), len(inventory.sense)))

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        phrases, senses = self._cues
        cues = phrases.match(analysis.text)
        return _sentence_votes(analysis.text, self.scope.inventory, occurrences, cues.start, senses, cues.value)


@dataclass(frozen=True)
class MonosemousRelatives:
    """Vote for a sense that has a monosemous relative in the sentence, if no other sense has.

    "Trout" has one sense, which WordNet links to just one sense of "bass" (Leacock, Chodorow and Miller 1998).
    """

    scope: Scope
    weight: float = 1.5  # chosen on semeval2007, semeval2015 and the coarse corpus
    name: str = "relatives"

    @cached_property
    def _senses_by_entry(self) -> sparse.csr_array:
        """A (wordnet entries, inventory senses) matrix, non-zero where a monosemous entry is related to a sense."""
        wordnet = self.scope.wordnet
        inventory = self.scope.inventory
        links = build_link_matrix(wordnet, _CLOSE_RELATIONS)
        members = member_synsets(wordnet, inventory)
        monosemous = np.flatnonzero(np.diff(wordnet.sense_offsets) == 1)
        synsets = wordnet.synset[wordnet.sense_offsets[monosemous]]
        meanings = count_matrix(monosemous, synsets, (len(wordnet.lemma), len(wordnet.name)))
        return (meanings @ (members + members @ links).T).tocsr()

    @cached_property
    def _is_relative(self) -> Mask:
        return np.diff(self._senses_by_entry.indptr) > 0

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        units = analysis.units
        units = units[indices_where(self._is_relative, units.value)]
        inventory = self.scope.inventory
        return _sentence_votes(analysis.text, inventory, occurrences, units.start, self._senses_by_entry, units.value)


def _skip_optional(text: Prepared, token: Ints, steps: list[frozenset[str]], direction: int) -> Ints:
    """Move each token index past the pattern `steps` that match beside it, rightwards (1) or leftwards (-1), if any."""
    moved, reached = walk(text, token, steps, direction)
    token = token.copy()
    token[moved] = reached
    return token


def _head_after(text: Prepared, token: Ints, noun: Ints) -> Ints:
    """Return the entry of the head noun after each token, as "bird" in "a tall wading bird found", or -1.

    `noun` has the wordnet entry of each token of the text that starts or ends a noun, and -1 elsewhere.
    """
    content = text.spelling.letter & ~text.spelling.among(english.NOT_CONTEXT)
    head = np.full(len(token), -1)
    in_phrase = np.ones(len(token), bool)
    for step in range(1, _LONGEST_PHRASE + 1):
        following = np.minimum(token + step, len(text.tokens) - 1)
        in_phrase &= content[text.tokens.type[following]] & (text.sentence[following] == text.sentence[token])
        in_phrase &= (head < 0) | (noun[following] >= 0)
        head[in_phrase] = noun[following[in_phrase]]
    return head


@dataclass(frozen=True)
class DefinitionalPatterns:
    """Vote for the only sense that has the hypernym which the sentence names (Hearst 1992).

    The patterns are such as "bass and other fish", "the crane, a bird" and "birds such as cranes".
    """

    scope: Scope
    weight: float = 2.0  # not tuned: it votes too seldom in the tuning data
    name: str = "definitions"

    @cached_property
    def _graph(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        wordnet = self.scope.wordnet
        members = member_synsets(wordnet, self.scope.inventory)  # (senses, synsets)
        hypernyms = build_link_matrix(wordnet, [Relation.HYPERNYM, Relation.INSTANCE_OF])  # (synsets, synsets)
        return members, hypernyms

    def _named_hypernyms(self, analysis: Analysis, occurrences: Occurrences) -> tuple[Ints, Ints]:
        """Return the indices of the occurrences that a pattern matches, and the entry of each one's hypernym."""
        text = analysis.text
        before = text.spelling.among(_NEXT_BEFORE)
        after = text.spelling.among(_NEXT_AFTER)
        may_match = gather(before, text.tokens.type.take(occurrences.start - 1))
        may_match |= gather(after, text.tokens.type.take(occurrences.stop, mode="clip"))
        rows = np.flatnonzero(may_match & (occurrences.pos == NOUN))
        if not len(rows):
            return rows, rows
        units = analysis.units
        nouns: Spans = units[self.scope.wordnet.pos[units.value] == NOUN]
        noun = np.full(len(text.tokens), -1, np.int32)
        noun[nouns.start] = nouns.value
        noun[nouns.stop - 1] = nouns.value
        last = occurrences.stop[rows] - 1
        first = _skip_optional(text, occurrences.start[rows], [_ARTICLE], -1)
        matches: list[tuple[Ints, Ints]] = [(rows[:0], rows[:0])]
        for steps in _HYPERNYM_AFTER:
            matched, token = walk(text, last, steps, 1)
            if not len(matched):
                continue
            matches.append((rows[matched], _head_after(text, _skip_optional(text, token, _SORT_OF, 1), noun)))
        for steps in _HYPERNYM_BEFORE:
            matched, token = walk(text, first, steps, -1)
            if not len(matched):
                continue
            ends_phrase = noun.take(last[matched] + 1, mode="clip") < 0  # not "birds such as crane flies"
            matched = matched[ends_phrase]
            token = _skip_optional(text, token[ends_phrase], [_COMMA], -1)
            matches.append((rows[matched], np.where(text.initial[token], -1, noun[token - 1])))
        row, entry = map(np.concatenate, zip(*matches, strict=True))
        return row[entry >= 0], entry[entry >= 0]

    def _is_a(self, sense: Ints, entry: Ints) -> Mask:
        """Mask the pairs in which the entry is a hypernym of the sense, by WordNet or by the user's definition."""
        wordnet = self.scope.wordnet
        members, hypernyms = self._graph
        sizes = wordnet.sense_offsets[entry + 1] - wordnet.sense_offsets[entry]
        synsets = wordnet.synset[ranges(wordnet.sense_offsets[entry], sizes)]
        named = count_matrix(np.repeat(np.arange(len(entry)), sizes), synsets, (len(entry), len(wordnet.name)))
        level = members[sense]
        is_hypernym = np.zeros(len(sense), bool)
        for _ in range(_LEVELS):
            level = level @ hypernyms
            is_hypernym[value_row_ids((level * named).indptr)] = True
        if self.scope.inventory.custom:
            pairs = zip(sense.tolist(), entry.tolist(), strict=True)
            is_hypernym |= np.array([pair in self.scope.defined_as for pair in pairs])
        return is_hypernym

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        row, entry = self._named_hypernyms(analysis, occurrences)
        if len(row) == 0:
            return Votes()
        inventory = self.scope.inventory
        group = occurrences.group[row]
        sizes = inventory.sizes[group]
        sense = ranges(inventory.sense_offsets[group], sizes)
        fits = self._is_a(sense, np.repeat(entry, sizes))
        return Votes(*unanimous(np.repeat(row, sizes)[fits], sense[fits]))

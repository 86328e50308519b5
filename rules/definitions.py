"""Definitional patterns (Hearst 1992): "bass and other fish", "the crane, a bird", "birds such as cranes"."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.core.arrays import Array, ranges, value_row_ids
from sensegrow.bootstrap.core.kernels.indexing import gather
from sensegrow.bootstrap.core.matrices import count_matrix
from sensegrow.bootstrap.core.parts_of_speech import NOUN
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.inventory.senses import member_synsets
from sensegrow.bootstrap.knowledge.database import Relation
from sensegrow.bootstrap.knowledge.glosses import build_link_matrix
from sensegrow.bootstrap.text import english
from sensegrow.bootstrap.text.prepared import Prepared
from sensegrow.bootstrap.text.tokens import Spans

from .patterns import one_of, walk
from .scope import Scope
from .sentence_votes import unanimous

_ARTICLE = one_of("a an the")
_COMMA = one_of(",")
_SORT_OF = [one_of("kind type sort species genus breed variety"), one_of("of")]
# What stands between the word and its kind, read from the word outwards.
_KIND_AFTER = [
    [one_of("and or"), one_of("other another")],
    [_COMMA, one_of("and or"), one_of("other another")],
    [one_of(", ( is was"), one_of("a an")],
]
_KIND_BEFORE = [[one_of("as"), one_of("such known")], [one_of("including especially called")]]
_NEXT_AFTER = np.concatenate([steps[0] for steps in _KIND_AFTER])
_NEXT_BEFORE = np.concatenate([_ARTICLE, *(steps[0] for steps in _KIND_BEFORE)])
_LONGEST_PHRASE = 4
_LEVELS = 8  # of hypernyms; the top ones say little, but are shared by the senses and so decide nothing


def _optionally(text: Prepared, token: Array, steps: list[Array], direction: int) -> Array:
    moved, reached = walk(text, token, steps, direction)
    token = token.copy()
    token[moved] = reached
    return token


def _head_after(text: Prepared, token: Array, noun: Array) -> Array:
    """The entry of the last of the first nouns that follow, as "bird" in "a tall wading bird found", or -1."""
    content = text.spelling.letter & ~text.spelling.among(english.NOT_CONTEXT)
    head = np.full(len(token), -1)
    going = np.ones(len(token), bool)
    for step in range(1, _LONGEST_PHRASE + 1):
        at = np.minimum(token + step, len(text.tokens) - 1)
        going &= content[text.tokens.type[at]] & (text.sentence[at] == text.sentence[token])
        going &= (head < 0) | (noun[at] >= 0)
        head[going] = noun[at[going]]
    return head


@dataclass(frozen=True)
class DefinitionalPatterns:
    """Vote for the only sense that is of the kind that the sentence names."""

    scope: Scope
    weight: float = 2.0  # not tuned: it votes too seldom in the tuning data
    name: str = "definitions"

    @cached_property
    def _graph(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        wordnet = self.scope.wordnet
        return member_synsets(wordnet, self.scope.inventory), build_link_matrix(
            wordnet, [Relation.HYPERNYM, Relation.INSTANCE_OF]
        )

    def _kinds(self, analysis: Analysis, occurrences: Occurrences) -> tuple[Array, Array]:
        """Occurrences, as indices, and the entry of the kind that each is said to be."""
        text = analysis.text
        units = analysis.units
        nouns: Spans = units[self.scope.wordnet.pos[units.value] == NOUN]
        noun = np.full(len(text.tokens), -1, np.int32)
        noun[nouns.start] = noun[nouns.stop - 1] = nouns.value
        before = text.spelling.has_key(_NEXT_BEFORE)
        after = text.spelling.has_key(_NEXT_AFTER)
        may_match = gather(before, text.tokens.type.take(occurrences.start - 1))
        may_match |= gather(after, text.tokens.type.take(occurrences.stop, mode="clip"))
        rows = np.flatnonzero(may_match & (occurrences.pos == NOUN))
        if not len(rows):
            return rows, rows
        last = occurrences.stop[rows] - 1
        first = _optionally(text, occurrences.start[rows], [_ARTICLE], -1)
        found = []
        for steps in _KIND_AFTER:
            matched, token = walk(text, last, steps, 1)
            found.append((rows[matched], _head_after(text, _optionally(text, token, _SORT_OF, 1), noun)))
        for steps in _KIND_BEFORE:
            matched, token = walk(text, first, steps, -1)
            ends_phrase = noun.take(last[matched] + 1, mode="clip") < 0  # not "birds such as crane flies"
            matched = matched[ends_phrase]
            token = _optionally(text, token[ends_phrase], [_COMMA], -1)
            found.append((rows[matched], np.where(text.initial[token], -1, noun[token - 1])))
        row, entry = map(np.concatenate, zip(*found, strict=True))
        return row[entry >= 0], entry[entry >= 0]

    def _is_a(self, sense: Array, entry: Array) -> Array:
        wordnet = self.scope.wordnet
        (members, hypernyms) = self._graph
        sizes = wordnet.sense_offsets[entry + 1] - wordnet.sense_offsets[entry]
        synsets = wordnet.synset[ranges(wordnet.sense_offsets[entry], sizes)]
        named = count_matrix(np.repeat(np.arange(len(entry)), sizes), synsets, (len(entry), len(wordnet.name)))
        level = members[sense]
        found = np.zeros(len(sense), bool)
        for _ in range(_LEVELS):
            level = level @ hypernyms
            found[value_row_ids((level * named).indptr)] = True
        if self.scope.inventory.custom:
            found |= np.array(
                [pair in self.scope.defined_as for pair in zip(sense.tolist(), entry.tolist(), strict=True)]
            )
        return found

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        row, entry = self._kinds(analysis, occurrences)
        if len(row) == 0:
            return Votes()
        inventory = self.scope.inventory
        group = occurrences.group[row]
        sizes = inventory.sizes[group]
        sense = ranges(inventory.sense_offsets[group], sizes)
        fits = self._is_a(sense, np.repeat(entry, sizes))
        return Votes(*unanimous(np.repeat(row, sizes)[fits], sense[fits]))

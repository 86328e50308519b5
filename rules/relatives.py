"""Monosemous relatives (Leacock, Chodorow and Miller 1998), used as witnesses.

"Trout" has one sense, and WordNet links it to just one sense of a nearby word: the rule votes for that sense.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from bootstrap.arrays import Array, find, owners, run_offsets
from bootstrap.inventory.inventory import Inventory
from bootstrap.inventory.occurrences import Occurrences
from bootstrap.text.analysis import Analysis
from bootstrap.vectors import count_matrix
from bootstrap.wordnet.database import Relation, WordNet

_LOOSE_RELATIONS = [Relation.DOMAIN_TERM, Relation.OTHER]


@dataclass(frozen=True)
class MonosemousRelatives:
    """Vote for a sense that has an unambiguous synonym or neighbour in the sentence, if only one sense has."""

    wordnet: WordNet
    inventory: Inventory
    weight: float = 1.5  # chosen on semeval2007, semeval2015 and the coarse corpus
    name: str = "relatives"

    @cached_property
    def _witnesses(self) -> sparse.csr_array:
        """(WordNet entries, inventory senses): which senses each monosemous entry speaks for."""
        wordnet, inventory, synsets = self.wordnet, self.inventory, len(self.wordnet.name)
        close = ~np.isin(wordnet.link_relation, _LOOSE_RELATIONS)
        links = count_matrix(wordnet.link_source[close], wordnet.link_target[close], (synsets, synsets))
        members = count_matrix(
            inventory.member_sense, wordnet.synset[inventory.member], (len(inventory.sense), synsets)
        )
        monosemous = np.flatnonzero(np.diff(wordnet.sense_offsets) == 1)
        meanings = count_matrix(
            monosemous, wordnet.synset[wordnet.sense_offsets[monosemous]], (len(wordnet.lemma), synsets)
        )
        return (meanings @ (members + members @ links).T).tocsr()

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Array:
        sentence, groups = analysis.text.sentence.astype(np.int64), len(self.inventory.lemma)
        units = analysis.units
        units = units[np.diff(self._witnesses.indptr)[units.value] > 0]
        spoken_for = self._witnesses[units.value]
        sense = spoken_for.indices
        place = sentence[units.start][owners(spoken_for.indptr)] * groups + self.inventory.sense_group[sense]
        if len(place) == 0:
            return np.full(len(occurrences), -1)
        order = np.argsort(place)
        place, sense = place[order], sense[order]
        first = run_offsets(place)[:-1]
        lowest = np.minimum.reduceat(sense, first)
        agreed = lowest == np.maximum.reduceat(sense, first)
        found = find(place[first[agreed]], sentence[occurrences.start] * groups + occurrences.group)
        return np.append(lowest[agreed], -1)[found]

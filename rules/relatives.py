"""Monosemous relatives (Leacock, Chodorow and Miller 1998), which vote from within the sentence.

"Trout" has one sense, and WordNet links it to just one sense of a nearby word: the rule votes for that sense.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.core.arrays import value_row_ids
from sensegrow.bootstrap.core.matrices import count_matrix
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.inventory.senses import member_synsets
from sensegrow.bootstrap.knowledge.database import Relation
from sensegrow.bootstrap.knowledge.glosses import build_link_matrix

from .scope import Scope
from .sentence_votes import by_sentence

_CLOSE_RELATIONS = [relation for relation in Relation if relation not in (Relation.DOMAIN_TERM, Relation.OTHER)]


@dataclass(frozen=True)
class MonosemousRelatives:
    """Vote for a sense that has an unambiguous synonym or neighbour in the sentence, if only one sense has."""

    scope: Scope
    weight: float = 1.5  # chosen on semeval2007, semeval2015 and the coarse corpus
    name: str = "relatives"

    @cached_property
    def _senses_by_entry(self) -> sparse.csr_array:
        """Which senses each monosemous entry speaks for, shaped (WordNet entries, inventory senses)."""
        wordnet = self.scope.wordnet
        inventory = self.scope.inventory
        synsets = len(self.scope.wordnet.name)
        links = build_link_matrix(wordnet, _CLOSE_RELATIONS)
        members = member_synsets(wordnet, inventory)
        monosemous = np.flatnonzero(np.diff(wordnet.sense_offsets) == 1)
        meanings = count_matrix(
            monosemous, wordnet.synset[wordnet.sense_offsets[monosemous]], (len(wordnet.lemma), synsets)
        )
        return (meanings @ (members + members @ links).T).tocsr()

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        units = analysis.units
        units = units[np.diff(self._senses_by_entry.indptr)[units.value] > 0]
        spoken_for = self._senses_by_entry[units.value]
        token = units.start[value_row_ids(spoken_for.indptr)]
        return by_sentence(analysis.text, self.scope.inventory, occurrences, token, spoken_for.indices)

"""The inventory's `cues`: words and phrases that point to a sense, anywhere in the sentence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.core.arrays import value_row_ids
from sensegrow.bootstrap.core.matrices import count_matrix
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.text.phrases import Phrases

from .scope import Scope
from .sentence_votes import by_sentence


@dataclass(frozen=True)
class InventoryCues:
    """Vote for a sense that has a cue in the sentence, if only one sense has."""

    scope: Scope
    weight: float = 4.0  # a cue is written by a person, but with less care than a rule
    name: str = "cues"

    @cached_property
    def _cues(self) -> tuple[Phrases, sparse.csr_array]:
        """Every spelling of a cue, and (spellings, senses): which senses each speaks for."""
        inventory = self.scope.inventory
        lemmas = inventory.lemma.take(inventory.sense_group).to_pylist()
        self.scope.expect(inventory.cues.flatten().to_pylist())
        written, senses = zip(
            *(
                (form, sense)
                for sense, cues in enumerate(inventory.cues.to_pylist())
                for cue in cues
                for form in self.scope.spellings(cue)
                if self.scope.spellings(cue)[0] != lemmas[sense].replace("_", " ")  # the word is no cue to itself
            ),
            ("", 0),
            strict=True,
        )
        phrases, number, _ = Phrases.build(list(written), self.scope.lexicon.language)
        return phrases, count_matrix(number, np.array(senses), (len(phrases.keys), len(inventory.sense)))

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        phrases, senses = self._cues
        found = phrases.match(analysis.text)
        spoken_for = senses[found.value]
        token = found.start[value_row_ids(spoken_for.indptr)]
        return by_sentence(analysis.text, self.scope.inventory, occurrences, token, spoken_for.indices)

"""A vector for each class: from its description, or else from the texts that are known to be of it."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, unit_rows
from ...core.matrices import membership
from ...learners.evidence_model import Answers

_SPREAD = 0.45  # the standard deviation of the scores. Chosen on the dev files of AG News, Banking77, TREC and SST-2.


@dataclass(frozen=True)
class Describer:
    texts: Array  # (texts, dimensions) the sample
    about: Array  # (classes, dimensions) the sum of each class's descriptions; zero where it has none
    is_rest: Array  # (classes,) flags of `other`, which is near to nothing

    @property
    def is_undescribed(self) -> Array:
        return ~self.about.any(axis=1) & ~self.is_rest

    def vectors(self, answers: Answers) -> Array:
        """(classes, dimensions), whose products with a text's vector are its scores."""
        known = membership(answers.label, len(self.about)) @ self.texts[answers.row]
        vectors = unit_rows(np.where(self.is_undescribed[:, None], known, self.about).astype(np.float32))
        return _SPREAD * vectors / np.float32((self.texts @ vectors.T).std() + 1e-6)

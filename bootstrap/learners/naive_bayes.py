"""Naive Bayes."""

from dataclasses import dataclass

import numpy as np

from .linear import Design, Linear


@dataclass(frozen=True)
class NaiveBayes:
    """Multinomial over the features that are present, and Gaussian, with one variance, over the dense vector.

    Each class is smoothed towards the whole group, and scored against it. So a class with no rows scores
    zero, and one with few stays near zero, where add-one smoothing would favour or bury it.
    """

    prior_rows: float = 50.0  # how many average rows each class starts with
    precision: float = 25.0  # one over the variance in each dimension

    weighted = False

    def fit(self, design: Design) -> Linear:
        rows = len(design.label)
        counts = design.presence
        smoothing = design.frequency[:, None] * (self.prior_rows / rows)
        totals = np.bincount(design.label, np.diff(design.sparse.indptr), design.classes)
        # log P(feature | class) - log P(feature)
        sparse = np.log1p(counts / np.maximum(smoothing, 1e-9), dtype=np.float32)
        sparse -= np.log1p(totals / max(smoothing.sum(), 1e-9)).astype(np.float32)

        member = (design.label[:, None] == np.arange(design.classes)).astype(np.float32)
        sums = design.dense.T @ member
        sizes = member.sum(axis=0)
        centre = sums.sum(axis=1, keepdims=True) / rows
        shift = (sums - centre * sizes) / (sizes + self.prior_rows)
        return Linear(sparse, self.precision * shift, -self.precision * ((centre + shift / 2) * shift).sum(axis=0))

"""Naive Bayes and the log-linear model together, as one linear model.

Naive Bayes is the better where rows are few or noisy, and the log-linear model where features overlap.
"""

from dataclasses import dataclass

import numpy as np

from .linear import Design, Linear
from .loglinear import LogLinear
from .naive_bayes import NaiveBayes


@dataclass(frozen=True)
class Blend:
    loglinear: LogLinear
    naive_bayes: NaiveBayes
    of_naive_bayes: float  # its weight, where the log-linear model's is one

    weighted = True

    def fit(self, design: Design) -> Linear:
        first = self.loglinear.fit(design)
        second = self.naive_bayes.fit(design).scaled(self.of_naive_bayes)
        # Naive Bayes counts a feature's presence, so its weights are divided by the feature's usual value.
        usual = design.sparse.sum(axis=0) / np.maximum(design.frequency, 1)
        sparse = first.sparse + second.sparse / np.where(usual > 0, usual, 1).astype(np.float32)[:, None]
        return Linear(sparse, first.dense + second.dense, first.bias + second.bias)

"""Find the texts that are of none of the classes: those whose whole neighbourhood is far from every description."""

import numpy as np

from ...core.arrays import Array
from ...learners.evidence_model import Answers, KernelRidge
from ...learners.linear import fit_ridge_surrogate
from ..sentences.descriptions import UnlistedTexts
from .answers import likeness
from .spreading import Sample

# Chosen on the corpora of AG News and Banking77, with and without some of their classes.
_GOOD_FIT = 0.75  # the quantile of the best scores that is the unit of a fit
_LEAST_FIT = 0.12
_PER_FIT = 25.0
_LOG_ODDS = -7.0, 4.0  # the range that the detector is fitted to
_LONE = 0.003  # one text alone is unlisted if so few of the sample fit worse
_FEWEST = 100  # texts, among which a neighbourhood means anything


def find_unlisted(sample: Sample, meanings: Array, answers: Answers, rejected: Array) -> UnlistedTexts:
    """`rejected` has the vectors of texts that a person said are of no class."""
    vectors = sample.vectors
    around = (sample.neighbours @ (sample.neighbours @ sample.described)).max(axis=1)
    if len(vectors) < _FEWEST or (unit := np.quantile(around, _GOOD_FIT)) <= 0:
        return UnlistedTexts()
    log_odds = np.clip(_PER_FIT * (_LEAST_FIT - around / unit), *_LOG_ODDS)
    is_none = np.repeat([0, 1], [len(answers), len(rejected)])
    if len(is_none):
        vectors = np.vstack([vectors, rejected])
        log_odds = np.append(log_odds, np.zeros(len(rejected)))
        own = Answers.asked(np.append(answers.row, np.arange(len(around), len(vectors))), is_none, np.inf)
        kernel = likeness(vectors, own.row)
        log_odds += (
            kernel @ KernelRidge(kernel, own, 2).correction_coefficients(np.outer(log_odds[own.row], [0, 1])) @ [-1, 1]
        )
    weights, bias = fit_ridge_surrogate(vectors, log_odds[:, None].astype(np.float32))
    floor = np.quantile(sample.described.max(axis=1), _LONE)
    return UnlistedTexts(
        weights[:, 0], float(bias[0]), np.float32(_PER_FIT / unit) * meanings, float(_PER_FIT / unit * floor)
    )

"""Cluster one word's contexts, and choose how many clusters there are.

The contexts are cut into many small clusters, which are then joined for as long as they point the same way. The
topics of one sense share that sense's words and join; so one sense is a possible answer.
"""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, softmax, unit_rows

# Chosen on the coarse corpus, whole and a sense at a time, and on the lemmas a to l of SemEval-2013.
_SMALL_CLUSTERS = 24
_ROWS_OF_EACH = 10
_JOIN = 0.36  # the least likeness of two clusters that are one sense
_JOIN_SLOPE = 0.6  # more is asked where all contexts are alike, as those of "bass" in music are
# And of a verb's or an adjective's contexts, if fewer than so many; it splits a noun.
_JOIN_FEW = 0.16
_MANY = 250
_USUAL_COHERENCE = 0.5
_LINKAGE = 0.25  # between the mean likeness of two clusters' parts (0) and that of their centres (0.5)
_LEAST_SHARE = 0.05
_FEWEST_ROWS = 4
_SHARPNESS = 15.0
_STARTS = 5
_ITERATIONS = 10


@dataclass(frozen=True)
class Views:
    """Two views of one word's contexts, each as (contexts, dimensions) unit vectors."""

    topical: Array  # centred on the whole language, so that cosines mean the same for every word
    fine: Array  # the best that there is to draw borders with


def _one_hot(labels: Array) -> Array:
    _, labels = np.unique(labels, return_inverse=True)
    return np.eye(labels.max() + 1, dtype=np.float32)[labels]


def _small_clusters(vectors: Array, count: int, random: np.random.Generator) -> Array:
    """(contexts, clusters) memberships, by spherical k-means."""
    centres = vectors[random.choice(len(vectors), count, replace=False)]
    for _ in range(_ITERATIONS):
        members = _one_hot((vectors @ centres.T).argmax(axis=1))
        centres = unit_rows(members.T @ vectors)
    return members


def _joined(vectors: Array, members: Array, senses: int | None, is_noun: bool) -> Array:
    sizes = members.sum(axis=0)
    sums = members.T @ vectors
    pair_cosine = (np.vecdot(sums, sums) - sizes) / np.maximum(sizes * (sizes - 1), 1)
    coherence = np.average(np.sqrt(np.maximum(pair_cosine, 0)), weights=sizes)
    least = _JOIN + _JOIN_SLOPE * (coherence - _USUAL_COHERENCE)
    if not is_noun:
        least += _JOIN_FEW * max(1 - len(vectors) / _MANY, 0)
    cosines = unit_rows(sums) @ sums.T
    parts = np.eye(len(sizes), dtype=np.float32)
    while len(parts) > 1:
        shares = parts * sizes / (parts @ sizes)[:, None]
        likeness = shares @ cosines @ shares.T
        scale = np.maximum(np.diag(likeness), 1e-6) ** _LINKAGE
        likeness /= np.outer(scale, scale)
        np.fill_diagonal(likeness, -np.inf)
        one, other = np.unravel_index(likeness.argmax(), likeness.shape)
        if senses is None and likeness[one, other] < least:
            break
        if senses is not None and len(parts) <= senses:
            break
        # Where the number is given, a few strays must not take up one of the senses.
        if senses is not None and (parts @ sizes >= _LEAST_SHARE * len(vectors)).sum() <= senses:
            other = (parts @ sizes).argmin()
            one = likeness[other].argmax()
        parts[one] += parts[other]
        parts = np.delete(parts, other, axis=0)
    return members @ parts.T


def _settled(vectors: Array, members: Array, fixed: bool) -> Array:
    """Labels, after expectation maximisation. Unless their number is `fixed`, clusters that dwindle are dropped."""
    for _ in range(_ITERATIONS):
        sizes = members.sum(axis=0)
        if not fixed:
            members = members[:, sizes >= min(max(_LEAST_SHARE * len(vectors), _FEWEST_ROWS), sizes.max())]
        scores = _SHARPNESS * vectors @ unit_rows(members.T @ vectors).T + np.log(members.sum(axis=0) + 1e-6)
        if fixed and len(np.unique(scores.argmax(axis=1))) < members.shape[1]:
            break
        members = softmax(scores, axis=1)
    return members.argmax(axis=1)


def _agreement(one: Array, other: Array) -> float:
    """The share of pairs that both put together, or both apart."""
    table = _one_hot(one).T.astype(np.float64) @ _one_hot(other)
    apart = (table.sum(axis=0) ** 2).sum() + (table.sum(axis=1) ** 2).sum() - 2 * (table**2).sum()
    return float(1 - apart / len(one) ** 2)


def cluster(views: Views, senses: int | None = None, random_seed: int = 0, is_noun: bool = True) -> Array:
    """A label for each context, from 0 for the largest cluster. Of several tries it keeps the most typical."""
    rows = len(views.fine)
    random = np.random.default_rng(random_seed)
    count = min(max(min(_SMALL_CLUSTERS, rows // _ROWS_OF_EACH), 2 * (senses or 1)), rows)
    starts = [_small_clusters(views.fine, count, random) for _ in range(_STARTS)]
    tries = [_settled(views.fine, _joined(views.topical, start, senses, is_noun), bool(senses)) for start in starts]
    members = _one_hot(max(tries, key=lambda one: sum(_agreement(one, other) for other in tries)))
    return members[:, np.argsort(-members.sum(axis=0), kind="stable")].argmax(axis=1)

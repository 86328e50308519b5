"""Questions about a terminology's hierarchy: what lies under a concept, and how counts add up."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..core.arrays import Ints, Mask, value_row_ids
from .terminology import Terminology


def link_matrix(child: Ints, parent: Ints, concepts: int) -> sparse.csr_array:
    """Return the boolean (concepts, concepts) matrix that is true at each `[child, parent]`."""
    links = (child.astype(np.int32), parent.astype(np.int32))  # the index type that `csgraph` takes
    return sparse.csr_array((np.ones(len(child), bool), links), shape=(concepts, concepts))


def _links_of(terminology: Terminology) -> sparse.csr_array:
    return link_matrix(value_row_ids(terminology.parent_offsets), terminology.parent, len(terminology))


def branches(links: sparse.csr_array, roots: Ints) -> Mask:
    """Return which concepts are among `roots` or below one, given the matrix of links from child to parent."""
    if len(roots) == 0:
        return np.zeros(links.shape[0], bool)
    distance = csgraph.dijkstra(links.T, indices=roots, unweighted=True, min_only=True)
    return np.isfinite(distance)


def descendants(terminology: Terminology, roots: Ints) -> Mask:
    """Return a (concepts,) mask of the concepts with the indices `roots`, and of all those below them."""
    return branches(_links_of(terminology), roots)


def roll_up(terminology: Terminology, counts: Ints) -> Ints:
    """Add to each of the (concepts,) `counts` those of the concept's descendants.

    A descendant counts once, however many paths lead from it to the concept.
    """
    links = _links_of(terminology)
    counted = np.flatnonzero(counts)
    reached = link_matrix(counted, counted, len(terminology))  # true at [counted concept, itself or an ancestor]
    frontier = reached
    while frontier.nnz:
        frontier = (frontier @ links) > reached
        reached = reached + frontier
    return reached.T @ np.asarray(counts, np.int64)

"""Find the links that close cycles in a hierarchy."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

_LISTED = 8  # the most concepts of a cycle that are kept for its message


class ParentCycle(NamedTuple):
    """A cycle of parents, which is broken by dropping the link from `child` to `parent`."""

    child: int
    parent: int
    upwards: list[int]  # the concepts from `parent` up to `child`, or the first few of them


def find_cycles(links: sparse.csr_array) -> Iterator[ParentCycle]:
    """Yield links without which the hierarchy has no cycle, given the matrix of links from child to parent.

    They are the back edges of a depth-first search down each strongly connected component. The search starts at a
    concept with a parent outside the component, if there is one, so that the rest still hang from that parent.
    """
    _, component = csgraph.connected_components(links, connection="strong")
    child, parent = links.nonzero()
    in_cycle = component[child] == component[parent]
    children = defaultdict(list)
    for lower, upper in zip(child[in_cycle].tolist(), parent[in_cycle].tolist(), strict=True):
        children[upper].append(lower)
    entrances = np.intersect1d(child[in_cycle], child[~in_cycle]).tolist()

    visited: set[int] = set()
    for start in [*entrances, *sorted(children)]:
        if start not in visited:
            yield from _back_edges(start, children, visited)


def _back_edges(start: int, children: dict[int, list[int]], visited: set[int]) -> Iterator[ParentCycle]:
    """Search down from `start`, adding to `visited`, and yield each link that leads back into the current path."""
    visited.add(start)
    path = [start]
    depth_on_path = {start: 0}
    pending = [iter(children[start])]
    while path:
        child = next(pending[-1], None)
        if child is None:
            del depth_on_path[path.pop()]
            pending.pop()
        elif child in depth_on_path:
            first_listed = max(depth_on_path[child], len(path) - _LISTED)
            yield ParentCycle(child, path[-1], path[first_listed:][::-1])
        elif child not in visited:
            visited.add(child)
            depth_on_path[child] = len(path)
            path.append(child)
            pending.append(iter(children[child]))

"""A terminology as arrays: its concepts with their names, definitions and parents, whatever file it came from."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Floats, Ints, value_row_ids


class NameScope(IntEnum):
    """How closely a name means its concept, as OBO's scopes say. SKOS's and MeSH's labels are mapped to these."""

    PREFERRED = 0
    EXACT = 1
    NARROW = 2
    BROAD = 3
    RELATED = 4


@dataclass(frozen=True)
class Terminology:
    """The current concepts of an ontology, a thesaurus or a gazetteer, sorted by id. The parents form no cycle."""

    id: pa.Array  # (concepts,) as the file writes it, or for an IRI its short form
    definition: pa.Array  # (concepts,) "" if it has none
    weight: Floats  # (concepts,) grows with how common the concept is; NaN if the file does not say
    parent_offsets: Ints  # (concepts + 1,) into `parent`
    parent: Ints  # indices of concepts

    name_offsets: Ints  # (concepts + 1,) into `name`. Each concept has a name, and its first is the preferred one.
    name: pa.Array  # (names,)
    scope: Ints  # (names,) a `NameScope`
    language: pa.Array  # (names,) an ISO 639-1 code, or "" if the file states none

    former_id: pa.Array  # (former ids,) alternative and obsolete ids
    successor: Ints  # (former ids,) the concept that each now stands for, or -1

    def __len__(self) -> int:
        return len(self.id)

    @cached_property
    def name_concept(self) -> Ints:
        """(names,) the concept that each name belongs to."""
        return value_row_ids(self.name_offsets)

    @cached_property
    def preferred_name(self) -> pa.Array:
        """(concepts,) the first name of each concept."""
        return self.name.take(self.name_offsets[:-1])

    def concepts_of(self, ids: pa.Array) -> Ints:
        """Return the index of the concept that each current or former id stands for, or -1."""
        current = pc.index_in(ids, self.id).fill_null(-1).to_numpy()
        former = pc.index_in(ids, self.former_id).fill_null(-1).to_numpy()
        return np.where(current >= 0, current, np.append(self.successor, -1)[former])

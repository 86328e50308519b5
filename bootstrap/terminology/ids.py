"""Resolve ids: follow obsolete and alternative ids to current concepts, and look up those that a user types."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..core.errors import InputError
from .records import ConceptRecord, ReadingNotes, first_few, short_id

_IRI_START = re.compile(r".*://.*[/#]")


@dataclass(frozen=True)
class ConceptIds:
    """The index of the current concept that each id of a file stands for."""

    current: dict[str, int]
    former: dict[str, int]  # -1 for an id that no single concept replaces

    @staticmethod
    def of(current: Sequence[ConceptRecord], obsolete: Sequence[ConceptRecord], notes: ReadingNotes) -> "ConceptIds":
        """Index the current concepts, and follow each former id through any chain of replacements."""
        index = {record.id: position for position, record in enumerate(current)}
        claimed_by = defaultdict(list)
        for record in current:
            for alternative in record.alternative_ids:
                claimed_by[alternative].append(record.id)
        replacements = {alternative: [record.id] for record in obsolete for alternative in record.alternative_ids}
        replacements |= {record.id: list(record.replaced_by) for record in obsolete}
        replacements |= claimed_by  # a merge into a current concept outranks an obsolete entry's advice

        former = {old: _successor(old, replacements, index) for old in sorted(replacements) if old not in index}
        in_use = [old for old, claimants in claimed_by.items() if old in index and claimants != [old]]
        notes.add("alternative ids that are also the ids of current concepts are ignored", in_use)
        undecided = [old for old, successor in former.items() if successor < 0 and replacements[old]]
        notes.add("former ids that lead to several concepts, or to none in the file, have no successor", undecided)
        return ConceptIds(index, former)

    def index(self, concept_id: str) -> int:
        """Return the index of the concept that a current or former id stands for, or -1."""
        current = self.current.get(concept_id)
        return self.former.get(concept_id, -1) if current is None else current

    def find_typed(self, typed: str, path: str) -> int:
        """Return the concept of an id in `--under`, in any case, with `_` for `:`, or as the last part of its IRI."""
        written = short_id(typed.strip())
        matches = [written]
        if written not in self.current and written not in self.former:
            wanted = _folded(written)
            known = [*self.current, *self.former]
            matches = [other for other in known if wanted in (_folded(other), _folded(_IRI_START.sub("", other)))]
        found = {self.index(match) for match in matches}
        if not found:
            example = next(iter(self.current))
            raise InputError(f'{path} has no concept "{typed}"; give --under an id of the file, such as "{example}"')
        if len(found) > 1:
            raise InputError(f'{path}: "{typed}" could be any of {first_few(matches)}; give --under one of those')
        if found == {-1}:
            raise InputError(f'{path}: "{typed}" is obsolete, and no one concept replaces it; give --under another id')
        return found.pop()


def _folded(concept_id: str) -> str:
    return concept_id.casefold().replace("_", ":")


def _successor(former_id: str, replacements: Mapping[str, Sequence[str]], index: Mapping[str, int]) -> int:
    """Return the one current concept at the end of a former id's chains of replacements, or else -1."""
    reached = set()
    seen = {former_id}
    pending = [former_id]
    while pending:
        for replacement in replacements.get(pending.pop(), ()):
            if replacement in index:
                reached.add(index[replacement])
            elif replacement not in seen:
                seen.add(replacement)
                pending.append(replacement)
    return reached.pop() if len(reached) == 1 else -1

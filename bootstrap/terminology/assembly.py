"""Check the records of any format, and assemble them into a `Terminology`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from operator import attrgetter

import numpy as np
import pyarrow as pa
from scipy import sparse

from ..core.arrays import Mask, offsets_of
from ..core.errors import InputError
from .cycles import ParentCycle, find_cycles
from .hierarchy import branches, link_matrix
from .ids import ConceptIds
from .languages import definition_in, has_name_in, names_in, other_languages
from .records import ConceptRecord, ReadingNotes
from .terminology import Terminology


@dataclass(frozen=True)
class TerminologyAssembler:
    """Turns the records of one file into a `Terminology`."""

    notes: ReadingNotes
    under: Sequence[str]
    language: str
    # A duplicate id or a cycle is refused in a table, which its user can mend. In an ontology it is noted and repaired.
    is_table: bool

    def assemble(self, records: Sequence[ConceptRecord]) -> Terminology:
        """Return the current concepts that have a name in the language and lie in the wanted branches."""
        distinct = self._distinct(records)
        current = [record for record in distinct if not record.obsolete]
        obsolete = [record for record in distinct if record.obsolete]
        if not current:
            raise InputError(f"{self.notes.path} has no current concepts; give a file of terms, classes or concepts")
        self.notes.add("obsolete concepts are kept only as former ids", [record.id for record in obsolete])
        ids = ConceptIds.of(current, obsolete, self.notes)
        links = self._without_cycles(self._links(current, ids), current)

        wanted = np.ones(len(current), bool)
        if self.under:
            roots = [ids.find_typed(typed, self.notes.path) for typed in self.under]
            wanted = branches(links, np.array(roots))
        kept = self._named(current, wanted)
        return self._arrays(current, kept, _bypass(links, wanted & ~kept), ids)

    def _distinct(self, records: Sequence[ConceptRecord]) -> list[ConceptRecord]:
        """Sort the records by id, and merge those with the same id."""
        distinct: list[ConceptRecord] = []
        repeated = []
        for record in sorted(records, key=attrgetter("id")):
            if not distinct or distinct[-1].id != record.id:
                distinct.append(record)
                continue
            first = distinct[-1]
            if self.is_table:
                problem = f'the id "{record.id}" is in row {first.line} too'
                raise self._row_error(record, f'{problem}; change one, or put both names in one row with "synonyms"')
            repeated.append(_placed(record))
            distinct[-1] = _merged(first, record)
        self.notes.add("entries with the same id are merged; if they are two concepts, change one id", repeated)
        return distinct

    def _links(self, records: Sequence[ConceptRecord], ids: ConceptIds) -> sparse.csr_array:
        """Return the matrix of links from child to parent. A former id among the parents means its successor."""
        children = []
        parents = []
        missing = []
        for child, record in enumerate(records):
            for parent_id in record.parents:
                parent = ids.index(parent_id)
                if parent < 0:
                    missing.append(f"{parent_id} above {_placed(record, self.is_table)}")
                else:
                    children.append(child)
                    parents.append(parent)
        self.notes.add("links to parents that are obsolete or not in the file are left out", missing)
        return link_matrix(np.array(children), np.array(parents), len(records))

    def _without_cycles(self, links: sparse.csr_array, records: Sequence[ConceptRecord]) -> sparse.csr_array:
        """Drop a link from each cycle of parents."""
        cycles = list(find_cycles(links))
        described = [_described(cycle, records) for cycle in cycles]
        if cycles and self.is_table:
            problem = f"the parents form a cycle, {described[0]}; remove one of these links"
            raise self._row_error(records[cycles[0].child], problem)
        self.notes.add("cycles of parents lose their first link", described)
        children = np.array([cycle.child for cycle in cycles])
        parents = np.array([cycle.parent for cycle in cycles])
        return links > link_matrix(children, parents, len(records))

    def _named(self, records: Sequence[ConceptRecord], wanted: Mask) -> Mask:
        """Return which of the wanted concepts have a name in the language. Raises `InputError` if none has."""
        named = wanted & np.array([has_name_in(record, self.language) for record in records])
        others = other_languages(compress(records, wanted), self.language)
        counted = [f"{language} ({count:,})" for language, count in others.most_common()]
        path = self.notes.path
        if not named.any() and others:
            raise InputError(
                f'{path} has no names in the language "{self.language}"; set --language to one of {", ".join(counted)}'
            )
        if not named.any():
            raise InputError(
                f"{path}: no concept has a name, such as {_placed(records[int(wanted.argmax())])}; add names"
            )
        self.notes.add("names in other languages are left out", counted)
        nameless = [_placed(record) for record in compress(records, wanted & ~named)]
        missing = f'no name in "{self.language}"' if others else "no name"
        self.notes.add(f"concepts with {missing} are left out; give them names to keep them", nameless)
        return named

    def _arrays(
        self, records: Sequence[ConceptRecord], kept: Mask, links: sparse.csr_array, ids: ConceptIds
    ) -> Terminology:
        """Store the kept concepts, with the links between them and the former ids that do not lead elsewhere."""
        indices = np.flatnonzero(kept)
        concepts = list(compress(records, kept))
        links = links[indices][:, indices].sorted_indices()
        new_index = np.append(kept.cumsum() - 1, -1)  # the last entry keeps a successor of -1 as it is
        former = {old: successor for old, successor in ids.former.items() if successor < 0 or kept[successor]}

        name_counts = []
        texts = []
        scopes = []
        languages = []
        for concept in concepts:
            names = names_in(concept, self.language)
            name_counts.append(len(names))
            for name in names:
                texts.append(name.text)
                scopes.append(name.scope)
                languages.append(name.language)
        return Terminology(
            id=pa.array([concept.id for concept in concepts], pa.string()),
            definition=pa.array([definition_in(concept, self.language) for concept in concepts], pa.string()),
            weight=np.array([concept.weight for concept in concepts], np.float64),
            parent_offsets=links.indptr.astype(np.int64),
            parent=links.indices.astype(np.int32),
            name_offsets=offsets_of(np.array(name_counts)),
            name=pa.array(texts, pa.string()),
            scope=np.array(scopes, np.int8),
            language=pa.array(languages, pa.string()),
            former_id=pa.array(list(former), pa.string()),
            successor=new_index[list(former.values())].astype(np.int32),
        )

    def _row_error(self, record: ConceptRecord, problem: str) -> InputError:
        return InputError(f"{self.notes.path}, row {record.line}: {problem}")


def _placed(record: ConceptRecord, is_table: bool = False) -> str:
    """Return a concept's id for a message, with its line or row if that is known."""
    return f"{record.id} ({'row' if is_table else 'line'} {record.line})" if record.line else record.id


def _described(cycle: ParentCycle, records: Sequence[ConceptRecord]) -> str:
    """Write a cycle as "A -> B -> A", where each arrow points at a parent."""
    steps = [records[index].id for index in (cycle.child, *cycle.upwards)]
    if cycle.upwards[-1] != cycle.child:
        steps += ["...", steps[0]]
    return " -> ".join(steps)


def _merged(first: ConceptRecord, second: ConceptRecord) -> ConceptRecord:
    """Join two records of one concept."""
    return ConceptRecord(
        id=first.id,
        line=first.line,
        names=[*first.names, *second.names],
        definitions=[*first.definitions, *second.definitions],
        parents=[*first.parents, *second.parents],
        alternative_ids=[*first.alternative_ids, *second.alternative_ids],
        obsolete=first.obsolete or second.obsolete,
        replaced_by=[*first.replaced_by, *second.replaced_by],
    )


def _bypass(links: sparse.csr_array, removed: Mask) -> sparse.csr_array:
    """Also link the children of each removed concept to its parents, so that the hierarchy stays connected."""
    indices = np.flatnonzero(removed)
    from_removed = link_matrix(indices, indices, len(removed)) @ links
    frontier = links
    while frontier.nnz:
        frontier = (frontier @ from_removed) > links
        links = links + frontier
    return links

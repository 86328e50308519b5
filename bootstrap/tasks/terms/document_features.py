"""The evidence from a document's other concepts and words: relatives in the hierarchy, and a concept's definition."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Ints, distinct, offsets_of, ranges, value_row_ids
from ...core.hashing import hash_pair, mix
from ...core.kernels.indexing import find_hashes
from ...terminology.terminology import Terminology
from .candidates import Candidates
from .concepts import ConceptTraits
from .context_features import parents_of
from .name_features import Features
from .statistics import CorpusStatistics, KeyedSums
from .vocabulary import StemmedText


def _sums_with_forms(keys: Ints, form: Ints, values: Floats) -> KeyedSums:
    """Sum values by their keys, and also by key and form, so that `_from_other_forms` can leave a form's own out."""
    return KeyedSums.of(np.append(keys, hash_pair(keys, form)), np.tile(values, 2))


def _from_other_forms(sums: KeyedSums, keys: Ints, form: Ints) -> Floats:
    """Return what forms other than `form` have added to the sum of each key. No name is evidence for itself."""
    return np.maximum(sums.at(keys) - sums.at(hash_pair(keys, form)), 0)


@dataclass(frozen=True)
class DocumentConcepts:
    """The distinct combinations of a document, a form and a concept among some candidates. Arrays are (rows,)."""

    of_candidate: Ints  # (candidates,) its row
    document: Ints
    form: Ints
    concept: Ints
    probability: Floats  # the highest of its candidates'
    parent: Ints  # (links,)
    child_row: Ints  # (links,) the row whose concept has that parent

    @staticmethod
    def of(candidates: Candidates, probability: Floats, terminology: Terminology) -> "DocumentConcepts":
        keys = hash_pair(hash_pair(candidates.form, candidates.document)[candidates.span], candidates.concept)
        _, first, row = np.unique(keys, return_index=True, return_inverse=True)
        highest = np.zeros(len(first))
        np.maximum.at(highest, row, probability)
        span = candidates.span[first]
        concept = candidates.concept[first]
        parent, child_row = parents_of(concept, terminology)
        return DocumentConcepts(
            row, candidates.document[span], candidates.form[span], concept, highest, parent, child_row
        )

    def sums_by_parent(self, parent_keys: Ints) -> KeyedSums:
        """Sum the rows' probabilities under each of their parents, which have these (links,) keys."""
        return _sums_with_forms(parent_keys, self.form[self.child_row], self.probability[self.child_row])

    def over_parents(self, sums: KeyedSums, parent_keys: Ints) -> Floats:
        """Add up, for each row, what other forms have added to `sums` under its parents' (links,) keys."""
        values = _from_other_forms(sums, parent_keys, self.form[self.child_row])
        return np.bincount(self.child_row, values, len(self.concept)).astype(np.float64, copy=False)


def _definition_overlap(words: StemmedText, rows: DocumentConcepts, traits: ConceptTraits) -> Floats:
    """Return the share of the clues in each row's definition that its document has."""
    counts = traits.clue_offsets[rows.concept + 1] - traits.clue_offsets[rows.concept]
    clue = traits.clue[ranges(traits.clue_offsets[rows.concept], counts)]
    row = value_row_ids(offsets_of(counts))
    tokens = words.text.tokens.where(find_hashes(distinct(clue), mix(words.keys.stem)) >= 0)
    present = distinct(hash_pair(words.stem[tokens], words.text.document[tokens]))
    is_present = find_hashes(present, hash_pair(clue, rows.document[row])) >= 0
    return np.bincount(row, is_present, len(counts)) / (counts + 1)


def document_features(
    words: StemmedText,
    candidates: Candidates,
    rows: DocumentConcepts,
    traits: ConceptTraits,
    statistics: CorpusStatistics,
) -> Features:
    """Describe how mentions under other names support each candidate. All are (candidates,).

    A "lead" is against the span's best candidate, so it chooses between concepts and does not grow with the corpus.
    """

    def support(mentions: Floats) -> Floats:
        return np.log1p(mentions).astype(np.float32)[rows.of_candidate]

    def lead(values: Floats) -> Floats:
        return values - candidates.maxima(values)[candidates.span]

    keys = hash_pair(mix(rows.document), rows.concept)
    parent_keys = hash_pair(mix(rows.document[rows.child_row]), rows.parent)
    of_concepts = _sums_with_forms(keys, rows.form, rows.probability)
    of_children = rows.sums_by_parent(parent_keys)
    parent = support(rows.over_parents(of_concepts, parent_keys))
    return {
        "concept in the document": support(_from_other_forms(of_concepts, keys, rows.form)),
        "parent in the document": parent,
        "sibling in the document": support(rows.over_parents(of_children, parent_keys)),
        "lead by a parent in the document": lead(parent),
        "lead by a child in the document": lead(support(_from_other_forms(of_children, keys, rows.form))),
        "lead by siblings in the corpus": lead(
            support(rows.over_parents(statistics.documents_below, mix(rows.parent)))
        ),
        "words of the definition": _definition_overlap(words, rows, traits)[rows.of_candidate],
    }

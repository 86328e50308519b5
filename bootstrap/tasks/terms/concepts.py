"""What a terminology says of each concept, in the form in which decisions use it."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Ints, find, first_occurrence_indices, offsets_of, rank_in_run, value_row_ids
from ...core.hashing import hash_pair
from ...terminology.hierarchy import roll_up
from ...terminology.terminology import Terminology
from ...text.prepared import prepare_texts
from .vocabulary import NameVocabulary

_MIN_CONCEPTS = 10_000  # in a smaller terminology, a concept with a few children would seem very general
_DEFINITION_WORDS = 6  # the rarest of each definition


@dataclass(frozen=True)
class ConceptTraits:
    """Arrays are (concepts,) unless they say otherwise."""

    generality: Floats  # log(1 + its descendants), over that for all the concepts
    prominence: Floats  # the z-score of its log weight; 0 if it has none
    clue_offsets: Ints  # (concepts + 1,) into `clue`
    clue: Ints  # the stems of the rarest words of its definition

    @staticmethod
    def of(terminology: Terminology, vocabulary: NameVocabulary) -> "ConceptTraits":
        count = len(terminology)
        below = roll_up(terminology, np.ones(count, np.int64))
        clue_offsets, clue = _clues(terminology, vocabulary)
        generality = np.log(below) / np.log(max(count, _MIN_CONCEPTS))
        return ConceptTraits(generality.astype(np.float32), _prominence(terminology), clue_offsets, clue)


def _prominence(terminology: Terminology) -> Floats:
    """Standardise the log weights. A concept with no weight has the sum of its descendants', if they have any."""
    given = np.nan_to_num(terminology.weight).clip(0)
    if not given.any():
        return np.zeros(len(given), np.float32)
    unit = given[given > 0].min()
    inherited = roll_up(terminology, np.minimum(given / unit, 1e12).astype(np.int64)) * unit
    weight = np.where(np.isnan(terminology.weight), np.where(inherited > 0, inherited, np.nan), np.maximum(given, unit))
    logs = np.log(weight)
    return np.nan_to_num((logs - np.nanmean(logs)) / (np.nanstd(logs) + 1e-6)).astype(np.float32)


def _clues(terminology: Terminology, vocabulary: NameVocabulary) -> tuple[Ints, Ints]:
    words = vocabulary.read(prepare_texts(terminology.definition, vocabulary.language))
    text = words.text
    tokens = np.flatnonzero(text.tokens.per_token(words.is_content) & ~words.is_link)
    concept = value_row_ids(text.document_offsets)[tokens]
    rows = first_occurrence_indices(hash_pair(words.stem[tokens], concept))
    stem = words.stem[tokens[rows]]
    concept = concept[rows]
    stems, counts = np.unique(stem, return_counts=True)
    order = np.lexsort((counts[find(stems, stem)], concept))
    order = order[rank_in_run(concept[order]) < _DEFINITION_WORDS]
    return offsets_of(np.bincount(concept[order], minlength=len(terminology))), stem[order]

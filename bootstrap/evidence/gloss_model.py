"""The gloss model: what the dictionary alone says about each sense."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..analysis.analysis import Frames
from ..analysis.features import ContextReader
from ..analysis.gloss_vectors import (
    BORROWED,
    COARSE,
    FINE,
    Similarity,
    lemma_words,
    member_vectors,
    synset_bags,
)
from ..analysis.lexicon import Lexicon
from ..analysis.vectors import WordVectors
from ..analysis.written import Case
from ..core.arrays import Array, unit_rows
from ..core.matrices import membership
from ..inventory.inventory import Inventory
from ..inventory.senses import member_synsets
from ..knowledge.database import KnowledgeBase
from ..knowledge.kinds import sense_kinds
from ..learners import calibration
from ..learners.calibration import Calibration
from ..text.prepared import prepare_texts
from .model_parts import ModelPart

# The examples that move a sense half as far as many do. A user's senses move less: with a few contexts of its word,
# one comes nearer to all of them, and takes the others' rows. Chosen on four-words and the coarse corpus.
_FEW_EXAMPLES = 3.0
_FEW_FOR_USERS = 40.0
# The weight of the document for WordNet's nouns, verbs, adjectives and adverbs. Chosen on semeval2007 and semeval2015.
_TOPICAL = np.array([3.5, 2.2, 1, 1.5], np.float32)
# A document with fewer context words counts for less: its vector is then largely that of the word itself.
_WORDS_OF_A_TOPIC = 10
# The log odds of a sense that WordNet capitalises, by how the occurrence is written. Set by reading labels.
_CAPITALISED_SENSE = {Case.UNKNOWN: 0.0, Case.SMALL: -2.0, Case.CAPITAL: 1.0}


@dataclass(frozen=True)
class GlossModel:
    similarity: Similarity
    vectors: Array  # (senses, dimensions) of length one, or near that if a teacher has moved them
    by_case: Array  # (cases, senses) log odds
    kind: Array  # (senses,) a `Kind`; none for a user's senses, where nothing abstains
    calibration: Calibration
    untaught: Array | None = None  # the vectors before a teacher moved them
    frame_kind: Array | None = None  # (senses,) with the next, the `Frames` of WordNet's senses
    by_frame: Array | None = None
    by_topic: Array | None = None  # (groups,) the weight of the cosine with the document, if it is not the same for all

    @cached_property
    def by_cue(self) -> Array:
        """(cases + frames, senses) log odds."""
        return self.by_case if self.by_frame is None else np.vstack([self.by_case, self.by_frame[:, self.frame_kind]])

    def document_weights(self, groups: int) -> Array:
        return np.full(groups, self.similarity.document, np.float32) if self.by_topic is None else self.by_topic

    def topics(self, reader: ContextReader) -> Array:
        """(documents, dimensions): the vectors that `document_weights` weigh."""
        if self.by_topic is None:
            return reader.document_vectors
        share = np.minimum(reader.document_words / _WORDS_OF_A_TOPIC, 1).astype(np.float32)
        return reader.document_vectors * share[:, None]

    @property
    def described(self) -> Array:
        """The vectors of the senses' own words, whose cosines with a context tell whether any sense fits."""
        return self.vectors if self.untaught is None else self.untaught

    def with_examples(self, sense: Array, contexts: Array, custom: bool) -> "GlossModel":
        """Move each sense towards the context vectors of a person's examples."""
        few = _FEW_FOR_USERS if custom else _FEW_EXAMPLES
        return dataclasses.replace(self, vectors=moved_towards(self.vectors, sense, contexts, few))


GLOSSES = ModelPart("glosses", GlossModel)


def moved_towards(vectors: Array, sense: Array, contexts: Array, few: float) -> Array:
    """Unit vectors of senses, plus the mean of their contexts; or half of it, for a sense with only `few`."""
    members = membership(sense, len(vectors))
    means = (members @ contexts) / (members.sum(axis=1) + few)[:, None]
    return unit_rows((vectors + means).astype(np.float32))


def own_words(lexicon: Lexicon, vectors: WordVectors, inventory: Inventory) -> sparse.csr_array:
    """(senses, words) flags of each sense's own word."""
    return lemma_words(lexicon, vectors, inventory.lemma)[inventory.sense_group]


def defining_words(
    wordnet: KnowledgeBase, lexicon: Lexicon, vectors: WordVectors, inventory: Inventory
) -> sparse.csr_array:
    """(senses, words) bags of the user's descriptions; for a sense with none, of its glosses in WordNet."""
    bags = vectors.bags(prepare_texts(inventory.description, lexicon.language), lexicon)
    glosses = synset_bags(wordnet, lexicon, vectors, member_synsets(wordnet, inventory))
    bags = bags + glosses * (bags.sum(axis=1) == 0)[:, None]
    return (bags - bags * own_words(lexicon, vectors, inventory)).tocsr()


def fit_gloss_model(
    wordnet: KnowledgeBase, lexicon: Lexicon, vectors: WordVectors, inventory: Inventory, frames: Frames | None = None
) -> GlossModel:
    senses = len(inventory.sense)
    own = own_words(lexicon, vectors, inventory)
    described = vectors.bags(prepare_texts(inventory.description, lexicon.language), lexicon)
    by_wordnet = member_vectors(wordnet, lexicon, vectors, member_synsets(wordnet, inventory), own)
    by_user = unit_rows((described - described * own) @ vectors.vectors)

    capitals = np.bincount(inventory.member_sense, wordnet.capitalised[inventory.member], senses)
    capitalised = (capitals > 0) & (capitals == np.diff(inventory.member_offsets))
    by_case = np.outer([_CAPITALISED_SENSE[case] for case in Case], capitalised).astype(np.float32)
    meanings = unit_rows(by_wordnet + by_user)
    if inventory.custom:
        return GlossModel(COARSE, meanings, by_case, np.zeros(0, np.int8), calibration.COARSE)
    glosses = GlossModel(
        BORROWED if wordnet.borrows else FINE,
        meanings,
        by_case,
        sense_kinds(wordnet)[inventory.member],
        calibration.FINE,
    )
    by_pos = np.full_like(_TOPICAL, BORROWED.document) if wordnet.borrows else _TOPICAL
    glosses = dataclasses.replace(glosses, by_topic=by_pos[inventory.pos])
    if frames is None or frames.kind is None:
        return glosses
    return dataclasses.replace(glosses, frame_kind=frames.kind[inventory.member], by_frame=frames.log_odds)

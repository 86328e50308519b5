"""The two scores that need no labelled rows: the gloss model (extended Lesk on word vectors) and the sense prior."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from ..analysis.analysis import Frames
from ..analysis.features import ContextReader
from ..analysis.gloss_vectors import BORROWED, COARSE, FINE, Similarity, lemma_words, member_vectors, synset_bags
from ..analysis.lexicon import Lexicon
from ..analysis.vectors import WordVectors
from ..analysis.written import Case
from ..core.arrays import Floats, Ints, softmax, unit_rows
from ..core.matrices import membership
from ..inventory.inventory import Inventory
from ..inventory.senses import member_synsets
from ..knowledge.database import KnowledgeBase
from ..knowledge.kinds import sense_kinds
from ..learners import calibration
from ..learners.calibration import Calibration
from ..text.prepared import prepare_texts
from .model_parts import ModelPart

# The number of seeds that move a sense half as far as many would. A user's senses move less: with a few contexts of its
# word, one comes nearer to all of them, and takes the others' rows. Chosen on four-words and the coarse corpus.
_SHRINKAGE = 3.0
_CUSTOM_SHRINKAGE = 40.0
# The weight of the document for WordNet's nouns, verbs, adjectives and adverbs. Chosen on semeval2007 and semeval2015.
_DOCUMENT_WEIGHTS = np.array([3.5, 2.2, 1, 1.5], np.float32)
# A document with fewer context words counts for less: its vector is then largely that of the word itself.
_FULL_TOPIC_WORDS = 10
# The log odds of a sense that WordNet capitalises, by the occurrence's case. Set by reading labels.
_CAPITALISED_SENSE = {Case.UNKNOWN: 0.0, Case.SMALL: -2.0, Case.CAPITAL: 1.0}

# A log-linear prior, fitted on semeval2007 and semeval2015. The counts come from little text, so they are damped.
_PER_LOG_COUNT = 0.66
_PER_LOG_LINKS = 0.25
_FIRST_SENSE = 0.2
_HEADWORD = 0.3  # for the first word of its synset

# Chosen on the coarse corpus.
_EM_ITERATIONS = 20
_EM_SMOOTHING = 0.1  # the share of the prior that stays uniform
_EM_PSEUDO_COUNT = 5.0  # added to each sense, so that a handful of occurrences decides little


@dataclass(frozen=True)
class GlossModel:
    """Scores a sense by its vector's cosines with the context and the document, and by case and verb frame."""

    similarity: Similarity  # the weights of the two cosines
    vectors: Floats  # (senses, dimensions) of unit length, or nearly so after distillation from an encoder
    by_case: Floats  # (cases, senses) log odds
    kind: Ints  # (senses,) a `SenseKind`, for abstention; empty for a user's senses
    calibration: Calibration
    untaught: Floats | None = None  # (senses, dimensions) the vectors before distillation, if there was any
    frame_kind: Ints | None = None  # (senses,) the column of `by_frame` of each WordNet sense
    by_frame: Floats | None = None  # (frames, kinds) log odds
    by_topic: Floats | None = None  # (groups,) the weight of the cosine with the document, where that varies

    @cached_property
    def by_cue(self) -> Floats:
        """(cases + frames, senses): the log odds that an occurrence's case, or a verb's frame, adds to each sense."""
        return self.by_case if self.by_frame is None else np.vstack([self.by_case, self.by_frame[:, self.frame_kind]])

    @property
    def described(self) -> Floats:
        """The sense vectors before any distillation from an encoder, for testing whether any sense fits a context."""
        return self.vectors if self.untaught is None else self.untaught

    def document_weights(self, groups: int) -> Floats:
        """Return, for each of `groups` words, the weight in a sense's score of its cosine with the document."""
        return np.full(groups, self.similarity.document, np.float32) if self.by_topic is None else self.by_topic

    def topics(self, reader: ContextReader) -> Floats:
        """Return the (documents, dimensions) document vectors. For WordNet's senses, a short document's is shrunk."""
        if self.by_topic is None:
            return reader.document_vectors
        share = np.minimum(reader.document_words / _FULL_TOPIC_WORDS, 1).astype(np.float32)
        return reader.document_vectors * share[:, None]

    def with_examples(self, sense: Ints, contexts: Floats, custom: bool) -> "GlossModel":
        """Return the model with each sense's vector moved towards the `contexts` of its labelled examples.

        `sense` has each example's sense. `custom` says that the senses are a user's, and not WordNet's.
        """
        shrinkage = _CUSTOM_SHRINKAGE if custom else _SHRINKAGE
        return replace(self, vectors=move_towards_contexts(self.vectors, sense, contexts, shrinkage))


GLOSSES = ModelPart("glosses", GlossModel)


def move_towards_contexts(vectors: Floats, sense: Ints, contexts: Floats, shrinkage: float) -> Floats:
    """Add to each sense's vector the mean of its n contexts, times n / (n + shrinkage), and L2-normalise.

    `contexts` is (examples, dimensions), and `sense` has the sense of each example.
    """
    members = membership(sense, len(vectors))
    means = (members @ contexts) / (members.sum(axis=1) + shrinkage)[:, None]
    return unit_rows((vectors + means).astype(np.float32))


def target_word_mask(lexicon: Lexicon, vectors: WordVectors, inventory: Inventory) -> sparse.csr_array:
    """Return a (senses, words) mask of the words of each sense's lemma."""
    return lemma_words(lexicon, vectors, inventory.lemma)[inventory.sense_group]


def definition_bags(
    wordnet: KnowledgeBase, lexicon: Lexicon, vectors: WordVectors, inventory: Inventory
) -> sparse.csr_array:
    """Return (senses, words) bags of each sense's description, or else of its WordNet glosses, without its lemma."""
    bags = vectors.bags(prepare_texts(inventory.description, lexicon.language), lexicon)
    glosses = synset_bags(wordnet, lexicon, vectors, member_synsets(wordnet, inventory))
    bags = bags + glosses * (bags.sum(axis=1) == 0)[:, None]
    return (bags - bags * target_word_mask(lexicon, vectors, inventory)).tocsr()


def fit_gloss_model(
    wordnet: KnowledgeBase, lexicon: Lexicon, vectors: WordVectors, inventory: Inventory, frames: Frames | None = None
) -> GlossModel:
    """Build an inventory's gloss model. A sense's vector sums those of its WordNet senses and of its description."""
    is_target = target_word_mask(lexicon, vectors, inventory)
    descriptions = vectors.bags(prepare_texts(inventory.description, lexicon.language), lexicon)
    by_wordnet = member_vectors(wordnet, lexicon, vectors, member_synsets(wordnet, inventory), is_target)
    by_user = unit_rows((descriptions - descriptions * is_target) @ vectors.vectors)
    sense_vectors = unit_rows(by_wordnet + by_user)

    capitals = np.bincount(inventory.member_sense, wordnet.capitalised[inventory.member], len(inventory.sense))
    capitalised = (capitals > 0) & (capitals == np.diff(inventory.member_offsets))
    by_case = np.outer([_CAPITALISED_SENSE[case] for case in Case], capitalised).astype(np.float32)
    if inventory.custom:
        return GlossModel(COARSE, sense_vectors, by_case, np.zeros(0, np.int8), calibration.COARSE)

    similarity = BORROWED if wordnet.borrows else FINE
    by_pos = np.full_like(_DOCUMENT_WEIGHTS, BORROWED.document) if wordnet.borrows else _DOCUMENT_WEIGHTS
    kind = sense_kinds(wordnet)[inventory.member]
    glosses = GlossModel(similarity, sense_vectors, by_case, kind, calibration.FINE, by_topic=by_pos[inventory.pos])
    if frames is None or frames.kind is None:
        return glosses
    return replace(glosses, frame_kind=frames.kind[inventory.member], by_frame=frames.log_odds)


@dataclass(frozen=True)
class Prior:
    """The log odds of each sense before its context is read. They never come from labels, which `--top-k` skews."""

    log_odds: Floats  # (senses,) comparable within a group


PRIOR = ModelPart("prior", Prior)


def uniform_prior(inventory: Inventory) -> Prior:
    """Return the prior under which all senses of a word are equally likely."""
    return Prior(np.zeros(len(inventory.sense), np.float32))


def _wordnet_log_odds(wordnet: KnowledgeBase, senses: Ints) -> Floats:
    """Score how common WordNet senses are, by their count, their links, their rank and their place in the synset."""
    synset = wordnet.synset[senses]
    entry = wordnet.sense_entry[senses]
    headword = pc.equal(pc.utf8_lower(pc.list_element(wordnet.words.take(synset), 0)), wordnet.lemma.take(entry))
    return (
        _PER_LOG_COUNT * np.log1p(wordnet.count[senses])
        + _PER_LOG_LINKS * np.log1p(np.bincount(wordnet.link_source, minlength=len(wordnet.name))[synset])
        + _FIRST_SENSE * (senses == wordnet.sense_offsets[entry])
        + _HEADWORD * headword.to_numpy(zero_copy_only=False)
    )


def prior_from_counts(wordnet: KnowledgeBase, inventory: Inventory, seeds: Ints | None = None) -> Prior:
    """Derive a prior from the wordnet's own or borrowed counts. Each sense index in `seeds` adds 1 to its odds."""
    sense, member = inventory.wordnet_pairs
    borrowed = wordnet.borrowed.log_odds
    log_odds = _wordnet_log_odds(wordnet, member) if borrowed is None else borrowed[member]
    odds = np.bincount(sense, np.exp(log_odds), len(inventory.sense)).astype(float)
    if seeds is not None:
        odds += np.bincount(seeds, minlength=len(odds))
    return Prior(np.log(np.maximum(odds, 1)).astype(np.float32))


def estimate_log_prior(scores: Floats) -> Floats:
    """Estimate the log shares of one word's senses by expectation maximisation, from (occurrences, senses) log odds."""
    senses = scores.shape[1]
    prior = np.full(senses, 1 / senses)
    for _ in range(_EM_ITERATIONS):
        expected = softmax(scores + np.log(prior), axis=1).sum(axis=0) + _EM_PSEUDO_COUNT
        prior = (1 - _EM_SMOOTHING) * expected / expected.sum() + _EM_SMOOTHING / senses
    return np.log(prior).astype(np.float32)


def prior_from_corpus(scores: Floats, count_prior: Floats) -> Floats:
    """Return one word's log prior: the mean of `count_prior`, from WordNet's counts, and an EM estimate on the corpus.

    `scores` is (occurrences, senses) log odds without a prior. Alone, the estimate would give every occurrence to the
    sense whose gloss is nearest to the corpus's topic: each occurrence repeats that error. Tuned on the benchmarks
    four-words and coarse.
    """
    return (estimate_log_prior(scores + count_prior) + count_prior) / 2

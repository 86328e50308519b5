"""An encoder as a source of evidence, with scorers for WordNet's senses, cross-lingual senses and a user's."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ...core.arrays import Floats, Ints, offsets_of, ranges, run_aligned_chunks, runs, value_row_ids
from ...core.reporter import Reporter
from ...inventory.inventory import Inventory
from ...inventory.occurrences import Occurrences
from ..adaptation import ADAPTATION
from ..gloss_model import PRIOR
from ..model_parts import INVENTORY, WORDNET, ModelPart, StoredParts
from ..scoring import Reading
from ..votes import Boosts
from .meanings import HEAD, ContrastiveHead, EncodedEntries, EncodedSynsets, SenseEncoder, synset_passages
from .network import WHOLE, WORD, EncoderViews, Network, PassageCache, TargetSentences, project_out
from .runtimes import ENCODER_FILES, EncoderFiles

_OCCURRENCES_AT_ONCE = 1000  # bounds the memory
_GPU_OCCURRENCES_AT_ONCE = 30_000  # enough sentences to fill batches of each length
_SCORES_AT_ONCE = 20_000


@dataclass(frozen=True)
class _CosineWeights:
    """The weights, in a sense's score, of its cosines with an occurrence's word, sentence and other embeddings."""

    word: float
    sentence: float
    document: float
    nearest: float = 0.0  # of the highest cosine of the word's surroundings with the sense's gloss and examples
    related: float = 0.0  # of the log-sum-exp of the word's cosines with the glosses of the sense and its neighbours
    head: float = 0.0


# WordNet's senses. Chosen on semeval2007 and semeval2015: without a head for MiniLM and mpnet together, and with one
# for MiniLM.
_WITHOUT_HEAD = _CosineWeights(word=8.2, sentence=4.3, document=1.7, nearest=2.6, related=6.6)
_WITH_HEAD = _CosineWeights(word=0.0, sentence=2.0, document=1.2, nearest=3.7, related=4.0, head=7.4)
_LOG_SUM_EXP_SCALE = 10.0
# A log-sum-exp grows with the number of neighbours. A prior knows that already; with none, it may count for more.
_RELATED_WITHOUT_PRIOR = 2.8

# Borrowed senses. Each weights a view of the occurrence against a passage of the sense. That of the sentence against
# the sense's words subtracts what a mere topic would add. Chosen on the Spanish and French dev sets of XL-WSD together.
_WORD_AND_GLOSS = 5.2
_WORD_AND_EXAMPLE = 2.4
_AROUND_AND_RELATIVES = 6.0
_SENTENCE_AND_GLOSS = 3.5
_SENTENCE_AND_WORDS = -6.2

# A user's senses. Chosen on the coarse corpus.
_CUSTOM = _CosineWeights(word=7.0, sentence=9.0, document=1.0)
CONTEXT_LENGTH = 14.0  # the usual norm of a context vector with those weights
# For stored runs that do not project the sentence out of the word: for WordNet's senses, and for a user's.
_WHOLE_WORD_FINE = _CosineWeights(word=10.5, sentence=1.0, document=2.0)
_WHOLE_WORD_COARSE = _CosineWeights(word=8.0, sentence=5.0, document=1.0)


class EncoderScorer(Protocol):
    """Scores senses against an encoder's embeddings of occurrences. `groups` has each occurrence's lemma and POS."""

    def prepare(self, groups: Ints) -> None:
        """Embed these groups' senses now in one batch, and not one word at a time."""

    def contexts(self, views: EncoderViews, groups: Ints) -> Floats:
        """Combine each occurrence's embeddings into one vector, whose dot product with a sense's vector scores it."""

    def scores(self, views: EncoderViews, groups: Ints) -> Floats:
        """Return the log odds of each sense of each occurrence, concatenated."""


def _score_by_group(inventory: Inventory, groups: Ints, score: Callable[[int, Ints], Floats]) -> Floats:
    """Call `score(group, rows)` for each group, and concatenate the (rows, senses) results by occurrence."""
    offsets = offsets_of(inventory.sizes[groups])
    scores = np.zeros(offsets[-1], np.float32)
    order = np.argsort(groups, kind="stable")
    for group, run in runs(groups[order]):
        rows = order[run]
        scores[offsets[rows, None] + np.arange(inventory.sizes[group])] = score(group, rows)
    return scores


@dataclass(frozen=True)
class _EncodedWord:
    """The embeddings that scoring one word's WordNet senses needs. The large ones are in float16."""

    bare: Floats  # (dimensions,) the word with no context
    senses: Floats  # (senses, dimensions) with the bare word projected out; a head's outputs double the columns
    passages: Floats  # (passages, dimensions) the senses' glosses and examples
    first_passage: Ints  # (senses,)
    related: Floats  # (glosses, dimensions) of the senses and their neighbours
    links: Floats  # (glosses, senses) weights


class DictionaryScorer:
    """An `EncoderScorer` of WordNet's senses, which embeds a word's senses when it first meets the word."""

    def __init__(self, encoder: SenseEncoder, head: ContrastiveHead | None, has_prior: bool) -> None:
        self._encoder = encoder
        self._head = head
        self._weights = _WITH_HEAD if head else _WITHOUT_HEAD
        self._related_weight = self._weights.related * (1 if has_prior else _RELATED_WITHOUT_PRIOR)
        self._words: dict[int, _EncodedWord] = {}

    def _encoded_word(self, synsets: EncodedSynsets, rows: Ints, bare: Floats) -> _EncodedWord:
        """Gather the embeddings of a word whose senses are `rows` of `synsets`. `bare` embeds its lemma alone."""
        count = len(rows)
        senses = project_out(synsets.vectors[rows], np.tile(bare, (count, 1)))
        if self._head:
            senses = np.hstack([senses, self._head.of_senses(senses)])
        offsets = synsets.entries.offsets
        vectors = synsets.entries.vectors
        lengths = offsets[rows + 1] - offsets[rows]
        passages = vectors[ranges(offsets[rows], lengths), WHOLE]

        links = synsets.links
        link_counts = links.indptr[rows + 1] - links.indptr[rows]
        own_links = ranges(links.indptr[rows], link_counts)  # many times as fast as `links[rows]`
        glosses = np.append(rows, links.indices[own_links])
        gloss_sense = np.append(np.arange(count), np.repeat(np.arange(count), link_counts))
        weights = np.zeros((len(glosses), count), np.float32)
        weights[np.arange(len(glosses)), gloss_sense] = np.append(np.ones(count), links.data[own_links])
        related = vectors[offsets[glosses], WHOLE]
        return _EncodedWord(bare, senses.astype(np.float16), passages, offsets_of(lengths)[:-1], related, weights)

    def prepare(self, groups: Ints) -> None:
        encoder = self._encoder
        new = np.array([group for group in np.unique(groups).tolist() if group not in self._words])
        if len(new):
            synsets = encoder.synsets(new)
            for group, bare in zip(new.tolist(), encoder.bare_words(new), strict=True):
                rows = np.searchsorted(synsets.numbers, encoder.members.indices[encoder.inventory.senses(group)])
                self._words[group] = self._encoded_word(synsets, rows, bare)

    def meanings(self, groups: Ints) -> Floats:
        """Return these words' sense vectors. One's dot product with an occurrence's vector is most of its score."""
        self.prepare(groups)
        return np.vstack([self._words[group].senses for group in groups.tolist()])

    def contexts(self, views: EncoderViews, groups: Ints) -> Floats:
        self.prepare(groups)
        weights = self._weights
        plain = views.scale * (weights.word * views.word_alone + weights.sentence * views.sentence)
        plain += weights.document * views.document
        if self._head is None:
            return plain
        bare = np.array([self._words[group].bare for group in groups.tolist()]).reshape(plain.shape)
        in_context = project_out(views.word_alone, project_out(bare, views.sentence))
        return np.hstack([plain, views.scale * weights.head * self._head.of_words(in_context)])

    def scores(self, views: EncoderViews, groups: Ints) -> Floats:
        contexts = self.contexts(views, groups)
        alone = views.scale * views.word_alone
        around = views.scale * views.around

        def score(group: int, rows: Ints) -> Floats:
            word = self._words[group]
            nearest = np.maximum.reduceat(around[rows] @ word.passages.T, word.first_passage, axis=1)
            exponentials = np.exp(_LOG_SUM_EXP_SCALE * alone[rows] @ word.related.T)
            related = np.log(exponentials @ word.links) / _LOG_SUM_EXP_SCALE
            return contexts[rows] @ word.senses.T + self._weights.nearest * nearest + self._related_weight * related

        return _score_by_group(self._encoder.inventory, groups, score)


class CrossLingualScorer:
    """An `EncoderScorer` that compares a sentence in one language with glosses borrowed from another's wordnet."""

    def __init__(self, encoder: SenseEncoder) -> None:
        self._encoder = encoder
        self._senses: dict[int, Floats] = {}  # by group, once it is met: (senses, 3 * dimensions) in float16

    def _synset_vectors(self, synsets: Ints) -> Floats:
        encoder = self._encoder
        entries = EncodedEntries.of(encoder.cache, synset_passages(encoder.wordnet, synsets, max_examples=1))
        gloss = entries.vectors[entries.offsets[:-1]]
        example = entries.vectors[entries.offsets[1:] - 1, WORD]
        example = np.where(np.count_nonzero(example, axis=1)[:, None] > 0, example, gloss[:, WORD])
        for_word = _WORD_AND_GLOSS * gloss[:, WHOLE] + _WORD_AND_EXAMPLE * example
        for_around = _AROUND_AND_RELATIVES * encoder.related_words(synsets)
        for_sentence = _SENTENCE_AND_GLOSS * gloss[:, WHOLE] + _SENTENCE_AND_WORDS * gloss[:, WORD]
        return np.hstack([for_word, for_around, for_sentence])

    def prepare(self, groups: Ints) -> None:
        encoder = self._encoder
        new = [group for group in np.unique(groups).tolist() if group not in self._senses]
        if new:
            synsets = encoder.synset_numbers(np.array(new))
            vectors = self._synset_vectors(synsets)
            for group in new:
                group_synsets = encoder.members.indices[encoder.inventory.senses(group)]
                self._senses[group] = vectors[np.searchsorted(synsets, group_synsets)]

    def contexts(self, views: EncoderViews, groups: Ints) -> Floats:
        return views.scale * np.hstack([views.word, views.around, views.sentence])

    def scores(self, views: EncoderViews, groups: Ints) -> Floats:
        self.prepare(groups)
        contexts = self.contexts(views, groups)
        inventory = self._encoder.inventory
        return _score_by_group(inventory, groups, lambda group, rows: contexts[rows] @ self._senses[group].T)


@dataclass(frozen=True)
class SenseEmbeddings:
    """An encoder's vectors of all the senses of an inventory, as a model stores them."""

    vectors: Floats  # (senses, dimensions) in float16
    bias: Floats  # (senses,)
    word_alone: bool = False  # whether they are scored against the word with its sentence projected out


MEANINGS = ModelPart("meanings", SenseEmbeddings)


@dataclass(frozen=True)
class StoredScorer:
    """An `EncoderScorer` of senses whose embeddings are stored in the model, as those of a user's inventory are."""

    embeddings: SenseEmbeddings
    inventory: Inventory

    @staticmethod
    def of(model: StoredParts) -> "StoredScorer | None":
        """Load a model's embeddings of its senses, as adapted to the corpus; None if it stores none."""
        embeddings = model.get(MEANINGS)
        if embeddings is None:
            return None
        adaptation = model.get(ADAPTATION)
        if adaptation:
            vectors = embeddings.vectors + adaptation.encoder_weights
            embeddings = SenseEmbeddings(vectors, embeddings.bias + adaptation.encoder_bias, embeddings.word_alone)
        return StoredScorer(embeddings, model.load(INVENTORY))

    def prepare(self, groups: Ints) -> None:
        pass  # every sense is embedded already

    def contexts(self, views: EncoderViews, groups: Ints) -> Floats:
        if self.embeddings.word_alone:
            local = _CUSTOM.word * views.word_alone + _CUSTOM.sentence * views.sentence
            return views.scale * local + _CUSTOM.document * views.document
        weights = _WHOLE_WORD_COARSE if self.inventory.custom else _WHOLE_WORD_FINE
        return weights.word * views.word + weights.sentence * views.sentence + weights.document * views.document

    def scores(self, views: EncoderViews, groups: Ints) -> Floats:
        return self.scores_of_contexts(self.contexts(views, groups), groups)

    def scores_of_contexts(self, contexts: Floats, groups: Ints) -> Floats:
        """Return the log odds of each sense of each occurrence, given the vectors that `contexts` made."""
        sizes = self.inventory.sizes[groups]
        row = value_row_ids(offsets_of(sizes))
        sense = ranges(self.inventory.sense_offsets[groups], sizes)
        scores = self.embeddings.bias[sense]
        for first in range(0, len(row), _SCORES_AT_ONCE):
            chunk = slice(first, first + _SCORES_AT_ONCE)
            scores[chunk] += np.vecdot(contexts[row[chunk]], self.embeddings.vectors[sense[chunk]].astype(np.float32))
        return scores


@dataclass(frozen=True)
class Encoder:
    """A source of evidence that scores senses with a pretrained Transformer, which is loaded at its first use."""

    model: StoredParts
    files: EncoderFiles
    threads: int
    reporter: Reporter
    name = "encoder"
    costly = True

    @cached_property
    def network(self) -> Network:
        return Network(self.files, self.threads, self.model.device)

    @cached_property
    def reader(self) -> SenseEncoder:
        cache = PassageCache(self.network, self.reporter)
        return SenseEncoder(cache, self.model.load(WORDNET), self.model.load(INVENTORY))

    @cached_property
    def scorer(self) -> EncoderScorer:
        stored = StoredScorer.of(self.model)
        if stored is not None:
            return stored
        if self.reader.wordnet.borrows:
            return CrossLingualScorer(self.reader)
        has_prior = bool(self.model.load(PRIOR).log_odds.any())
        return DictionaryScorer(self.reader, self.model.get(HEAD), has_prior)

    def _progress(self, occurrences: int) -> AbstractContextManager[Callable[[int], None]]:
        is_long = occurrences > _OCCURRENCES_AT_ONCE
        return self.reporter.stage("Encoding the text", occurrences) if is_long else nullcontext(lambda _: None)

    def boosts(self, reading: Reading, occurrences: Occurrences) -> Boosts:
        text = reading.analysis.text
        inventory = self.reader.inventory
        scores: list[Floats] = [np.zeros(0, np.float32)]
        self.scorer.prepare(occurrences.group)
        at_once = _GPU_OCCURRENCES_AT_ONCE if self.network.runtime.on_gpu else _OCCURRENCES_AT_ONCE
        with self._progress(len(occurrences)) as advance:
            for first, stop in run_aligned_chunks(text.document[occurrences.start], at_once):
                chunk = occurrences[first:stop]
                views = EncoderViews.of(self.network, TargetSentences.of(text, chunk))
                scores.append(self.scorer.scores(views, chunk.group))
                advance(stop)
        rows = np.arange(len(occurrences), dtype=np.int32)
        return Boosts.of_all_senses(inventory, rows, occurrences.group, np.concatenate(scores))


def load_encoder(model: StoredParts, threads: int, reporter: Reporter) -> Encoder | None:
    """Return the model's encoder as a source of evidence; None if the model has no encoder."""
    files = model.get(ENCODER_FILES)
    return None if files is None else Encoder(model, files, threads, reporter)

"""Put adapted words together, and into a model.

From a word's sample to its prior, its adaptation and the votes of its occurrences' neighbours.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....analysis.features import SIDE, context_vectors
from ....core.arrays import Array, runs, to_numpy_mask
from ....core.matrices import unit_sparse_rows
from ....evidence import priors
from ....evidence.adaptation import ADAPTATION, NEIGHBOURS, Adaptation, SampleVotes
from ....evidence.encoder.stored_scores import MEANINGS
from ....evidence.gloss_model import defining_words, moved_towards, own_words
from ....evidence.model_parts import INVENTORY, WORDNET
from ....evidence.priors import PRIOR, Prior
from ....evidence.trust import TRUST, Trust
from ....evidence.unlisted import UNLISTED, Unlisted, gloss_contexts
from ....inventory.changes import Renumbering
from ....tagging.model import Model
from . import measures
from .measures import FEW, Neighbours, Presence, Vocabulary, wide_bags
from .sample import NOT_SPELLED, WordSample, answers_in, evidence_in, merge_samples
from .unlisted import Neighbourhoods, UnlistedFinder, has_one_sense
from .word import DescribedWord, Fitted, WordScores, fit_word


@dataclass(frozen=True)
class AdaptedWords:
    senses: Array  # their numbers in the inventory
    prior: Array  # of each, for round 0
    adaptation: Adaptation
    votes: SampleVotes
    trust: Trust
    unlisted: Unlisted

    @staticmethod
    def join(parts: Sequence["AdaptedWords"]) -> "AdaptedWords":
        return AdaptedWords(
            np.concatenate([part.senses for part in parts]),
            np.concatenate([part.prior for part in parts]),
            Adaptation.join([part.adaptation for part in parts]),
            SampleVotes.join([part.votes for part in parts]),
            Trust.join(part.trust for part in parts),
            Unlisted.join([part.unlisted for part in parts]),
        )


def _writable(model: Model) -> Adaptation:
    """A copy of the model's adaptation, or else one that leaves its senses as they are."""
    tagger = model.without_encoder().load_tagger()
    vectors = tagger.glosses.vectors
    prior = tagger.prior.log_odds
    weights = np.zeros(model.load(MEANINGS).vectors.shape if model.has(MEANINGS) else (len(prior), 0), np.float32)
    return Adaptation.join([model.get(ADAPTATION) or Adaptation.neutral(vectors, prior, weights)])


def with_adapted(model: Model, parts: Sequence[AdaptedWords]) -> Model:
    """The model with these words adapted. Its other words, which the sample lacks, stay as they are described."""
    adaptation = _writable(model)
    prior = model.load(PRIOR).log_odds.copy()
    if parts:
        words = AdaptedWords.join(parts)
        adaptation[words.senses] = words.adaptation
        prior[words.senses] = words.prior
        model = (
            model.with_part(NEIGHBOURS, words.votes).with_part(TRUST, words.trust).with_part(UNLISTED, words.unlisted)
        )
    return model.with_part(PRIOR, Prior(prior)).with_part(ADAPTATION, adaptation)


def with_old_words(model: Model, old: Model, changed: Sequence[int]) -> Model:
    """The model, where all but the changed words have the prior and the adaptation of the old one."""
    inventory = model.load(INVENTORY)
    numbers = Renumbering.between(old.load(INVENTORY), inventory)
    same = np.flatnonzero(numbers.unchanged(inventory, changed))
    prior = model.load(PRIOR).log_odds.copy()
    prior[numbers.sense[same]] = old.load(PRIOR).log_odds[same]
    before = old.get(ADAPTATION)
    if before is None:
        return model.unadapted().with_part(PRIOR, Prior(prior))
    adaptation = _writable(model)
    adaptation[numbers.sense[same]] = before[same]
    kept = {inventory.name(group) for group in inventory.sense_group[numbers.sense[same]].tolist()}
    trust = Trust.join([(old.get(TRUST) or Trust()).only(kept), model.get(TRUST) or Trust()])
    unlisted = Unlisted.join([(old.get(UNLISTED) or Unlisted()).only(kept), model.get(UNLISTED) or Unlisted()])
    return (
        model.with_part(PRIOR, Prior(prior))
        .with_part(ADAPTATION, adaptation)
        .with_part(TRUST, trust)
        .with_part(UNLISTED, unlisted)
    )


# Chosen together on four-words, senseval2, the acronyms and the coarse corpus.
# The weight of their contexts beside the definition; half, for so many.
_LONG_FORMS = 4.0
_FEW_LONG_FORMS = 3.0
_COUNTS = 0.5  # the power of a long form's count, or WordNet's, in the prior
_SAME_WORDS = 10.0  # the weight of the cosine between the words of a context and of a definition
# How much is taken off a sense of its score for the corpus's mean sentence, and of its mean score on its own word.
_CORPUS_MEAN = 0.5
_WORD_MEAN = 0.2
_HOPS = 3  # between neighbours, over which shared words are averaged in the search for unlisted uses
_MANY_UNLISTED = 0.03  # the share of a sample at which it is worth fitting again without them
_ENCODER_GAIN = 0.5  # what is added to an encoder's weight


class Adapter:
    """Adapts one word after another. With `estimates_prior` false, the model's prior stays.

    `examples` are the rows that a person's examples add to the sample.
    """

    def __init__(self, model: Model, estimates_prior: bool, examples: pa.Table | None) -> None:
        self._examples = examples
        self._wordnet = model.load(WORDNET)
        tagger = model.without_encoder().load_tagger()
        wordnet = self._wordnet
        self._encoded = (
            model.load(MEANINGS).vectors if model.has(MEANINGS) else np.zeros((len(tagger.prior.log_odds), 0))
        )
        self._inventory = tagger.inventory
        self._glosses = tagger.glosses
        self._vectors = tagger.statistics.vectors
        self._prior = None if estimates_prior else tagger.prior.log_odds
        self._vocabulary = Vocabulary.of(self._vectors)
        self._targets = own_words(tagger.lexicon, self._vectors, self._inventory)
        defining = defining_words(wordnet, tagger.lexicon, self._vectors, self._inventory)
        self._defining = unit_sparse_rows(defining * self._vectors.idf)
        self._counted = priors.from_counts(wordnet, self._inventory).log_odds
        self._in_wordnet = np.isin(np.arange(len(self._counted)), self._inventory.wordnet_pairs[0])
        seeded = np.zeros(0, np.int32) if tagger.examples is None else tagger.examples.sense
        self._vouched = np.isin(np.arange(len(self._counted)), seeded)
        self._finder = None if model.closed else UnlistedFinder(tagger, wordnet)

    def _from_counts(self, senses: slice, spelled: Array) -> Array:
        """The log prior by how often each long form is seen; with none, by WordNet's counts where it has any."""
        if spelled.any():
            return _COUNTS * np.log(spelled + 0.5)
        counted = self._counted[senses]
        known = self._in_wordnet[senses] & ~self._inventory.is_other[senses]
        return _COUNTS * np.where(known, counted, counted[known].mean() if known.any() else 0)

    def _comparable(self, meanings: Array, contexts: Array) -> Array:
        """The log odds that take away some of the lead of a sense that is near to every context."""
        similarity = self._glosses.similarity
        centre = self._vectors.centre
        typical = _WORD_MEAN * contexts.sum(axis=0) / (len(contexts) + 2 * FEW)
        if centre is not None:
            typical += _CORPUS_MEAN * (similarity.context + similarity.document) * centre
        return -meanings @ typical

    def _moved(self, senses: slice, long_forms: WordSample) -> Array:
        contexts = _LONG_FORMS * (context_vectors(long_forms.contexts.words, self._vectors) + long_forms.document) / 2
        return moved_towards(
            self._glosses.vectors[senses], long_forms.spelled - senses.start, contexts, _FEW_LONG_FORMS
        )

    def _described(self, senses: slice, sample: WordSample, long_forms: WordSample) -> DescribedWord:
        """The word as descriptions, long forms and counts show it."""
        spelled = np.bincount(long_forms.spelled - senses.start, None, senses.stop - senses.start)
        contexts = gloss_contexts(sample.contexts.words, sample.document, self._vectors)
        meanings = self._moved(senses, long_forms)
        target = self._targets[[senses.start]].indices
        presence = Presence.of(sample, meanings, contexts @ meanings.T, self._vocabulary, target)
        prior = presence.log_prior + self._from_counts(senses, spelled) if self._prior is None else self._prior[senses]
        more_encoder = _ENCODER_GAIN * self._encoded[senses].astype(np.float32)
        adaptation = Adaptation.neutral(meanings, prior + self._comparable(meanings, contexts), more_encoder)
        vouched = (spelled > 0) | self._vouched[senses] | measures.often_chosen(sample.encoded, self._encoded[senses])
        is_bare = self._is_bare(senses) & ~vouched
        return DescribedWord(
            sample, contexts, presence, vouched, self._inventory.is_other[senses], is_bare, prior, adaptation
        )

    def _is_bare(self, senses: slice) -> Array:
        """Flags of an `other` that the user did not describe, of no name, where WordNet knows no second meaning."""
        inventory = self._inventory
        wordnet = self._wordnet
        lemma = str(inventory.lemma[inventory.sense_group[senses.start]])
        has_no_members = np.diff(inventory.member_offsets[senses.start : senses.stop + 1]) == 0
        is_undescribed = to_numpy_mask(pc.equal(inventory.description[senses], "")) & (
            has_no_members | has_one_sense(wordnet, lemma)
        )
        return inventory.is_other[senses] & is_undescribed & ~inventory.is_proper[senses].any()

    def adapt(self, group: int, rows: pa.Table) -> AdaptedWords:
        """Adapt a word from its rows of the sample."""
        senses = self._inventory.senses(group)
        is_plain = pc.equal(rows["spelled"], NOT_SPELLED)
        plain = rows.filter(is_plain)
        long_forms = WordSample.of(rows.filter(pc.invert(is_plain)))
        word, fitted, neighbourhoods = self._fit(senses, plain, long_forms)
        unlisted = Unlisted()
        if self._finder:
            unlisted = self._finder.find(group, word.adaptation.vectors, self._defining[senses].indices, neighbourhoods)
        # Unlisted uses would swell the sense that they are nearest to, unless `other` takes them.
        is_listed = (unlisted.of_contexts(word.contexts) <= 0) | (plain["answer"].to_numpy() >= 0)
        if not (word.is_other.any() or is_listed.all()) and is_listed.mean() < 1 - _MANY_UNLISTED:
            word, fitted, _ = self._fit(senses, plain.filter(is_listed), long_forms)
        return AdaptedWords(
            np.arange(senses.start, senses.stop),
            word.prior,
            fitted.adaptation,
            SampleVotes.of(word.sample.key, group, fitted.votes),
            Trust({self._inventory.name(group): fitted.trust} if fitted.trust else {}),
            unlisted,
        )

    def _fit(
        self, senses: slice, rows: pa.Table, long_forms: WordSample
    ) -> tuple[DescribedWord, Fitted, Neighbourhoods | None]:
        word = self._described(senses, WordSample.of(rows), long_forms)
        adaptation = word.adaptation
        sample = word.sample
        if not len(rows):
            return word, Fitted(adaptation, np.zeros((0, len(word.prior))), {}), None
        described = rows["scores"].combine_chunks().flatten().to_numpy().reshape(len(sample), -1) + adaptation.prior
        described += word.contexts @ (adaptation.vectors - self._glosses.vectors[senses]).T
        shared = (unit_sparse_rows(wide_bags(sample, self._vectors)) @ self._defining[senses].T).toarray()
        # What only the sample is scored by goes with the neighbours' votes.
        votes = _SAME_WORDS * shared + sample.encoded @ adaptation.encoder_weights.T
        scores = WordScores(described, votes, evidence_in(rows, senses))

        answers = answers_in(rows, senses)
        neighbours = Neighbours.of(sample, self._vectors, answers.row)
        fitted, sense = fit_word(word, scores, neighbours, answers, estimates_prior=self._prior is None)
        for _ in range(_HOPS):
            shared = neighbours.both @ shared
        is_none = (answers.label < 0) | word.is_other[answers.label.clip(0)]
        about_sense = shared[np.arange(len(sample)), sense]
        answers = replace(answers, label=is_none.astype(np.int64))
        beside = sample.contexts.words[answers.row[~is_none], SIDE - 1]
        known = about_sense, neighbours.kernels[0], answers, beside
        return word, fitted, Neighbourhoods(word.contexts, neighbours.both, *known)

    def adapt_all(self, bucket: int, samples: Iterable[pa.Table]) -> Iterator[AdaptedWords]:
        """Adapt the words of a bucket that these samples, or the examples, have."""
        if self._examples is not None:
            own = self._examples.filter(self._inventory.bucket[self._examples["group"].to_numpy()] == bucket)
            samples = itertools.chain(samples, [own])
        sample = merge_samples(samples)
        if sample is not None:
            for group, place in runs(sample["group"].to_numpy()):
                yield self.adapt(group, sample[place])

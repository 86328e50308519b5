"""Adapt each word of a user's inventory to its sample, and store the results in the model.

`Adapter.adapt` is the outline: describe the senses, fit them to the sample, and look for unlisted uses.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....analysis.features import SIDE, context_vectors
from ....core.arrays import Floats, Ints, Mask, runs, to_numpy_mask
from ....core.matrices import unit_sparse_rows
from ....evidence import gloss_model
from ....evidence.adaptation import ADAPTATION, NEIGHBOURS, UNLISTED, Adaptation, SampleVotes, Unlisted, gloss_contexts
from ....evidence.encoder.encoder import MEANINGS
from ....evidence.gloss_model import PRIOR, Prior, definition_bags, move_towards_contexts, target_word_mask
from ....evidence.model_parts import INVENTORY, WORDNET
from ....evidence.votes import TRUST, Trust
from ....inventory.changes import Renumbering
from ....tagging.model import Model
from .measures import PSEUDOCOUNT, Neighbours, Presence, Vocabulary, often_chosen, wide_bags
from .sample import NOT_SPELLED, WordSample, answers_in, evidence_in, merge_samples
from .unlisted import Neighbourhoods, UnlistedFinder, has_one_sense
from .word import DescribedWord, WordFit, WordScores, fit_word

# Chosen together on four-words, senseval2, the acronyms and the coarse corpus.
_LONG_FORM_WEIGHT = 4.0  # of the contexts of a sense's long forms, beside its definition
_FEW_LONG_FORMS = 3.0  # so many get half of that weight
_COUNT_POWER = 0.5  # of a long form's count, or WordNet's, in the prior
_OVERLAP_WEIGHT = 10.0  # of the cosine between the bags of words of a context and of a definition
_CORPUS_MEAN = 0.5  # the share that a sense loses of its score for the corpus's mean sentence,
_WORD_MEAN = 0.2  # and of its mean score on its word's occurrences
_HOPS = 3  # of the neighbour graph, over which that cosine is smoothed in the search for unlisted uses
_MANY_UNLISTED = 0.03  # the share of a sample at which it is worth fitting again without them
_ENCODER_GAIN = 0.5  # is added to an encoder's weight


@dataclass(frozen=True)
class AdaptedWords:
    """The results of adapting one or more words."""

    senses: Ints  # (senses,) indices into the inventory
    prior: Floats  # (senses,) log odds, for round 0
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


def _adaptation_copy(model: Model) -> Adaptation:
    """Return a writable copy of the model's corpus-fitted sense vectors and prior, or of the unfitted ones if none."""
    tagger = model.without_encoder().load_tagger()
    vectors = tagger.glosses.vectors
    prior = tagger.prior.log_odds
    weights = np.zeros(model.load(MEANINGS).vectors.shape if model.has(MEANINGS) else (len(prior), 0), np.float32)
    return Adaptation.join([model.get(ADAPTATION) or Adaptation.neutral(vectors, prior, weights)])


def with_adapted(model: Model, parts: Sequence[AdaptedWords]) -> Model:
    """Store these adapted words in a model. Its other words, which the sample lacks, are left as they are."""
    adaptation = _adaptation_copy(model)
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
    """Copy an old model's prior and corpus-fitted parameters into `model`, for all but the `changed` words."""
    inventory = model.load(INVENTORY)
    renumbering = Renumbering.between(old.load(INVENTORY), inventory)
    unchanged = np.flatnonzero(renumbering.unchanged(inventory, changed))
    prior = model.load(PRIOR).log_odds.copy()
    prior[renumbering.sense[unchanged]] = old.load(PRIOR).log_odds[unchanged]
    old_adaptation = old.get(ADAPTATION)
    if old_adaptation is None:
        return model.unadapted().with_part(PRIOR, Prior(prior))
    adaptation = _adaptation_copy(model)
    adaptation[renumbering.sense[unchanged]] = old_adaptation[unchanged]
    kept_words = {inventory.name(group) for group in inventory.sense_group[renumbering.sense[unchanged]].tolist()}
    trust = Trust.join([(old.get(TRUST) or Trust()).only(kept_words), model.get(TRUST) or Trust()])
    unlisted = Unlisted.join([(old.get(UNLISTED) or Unlisted()).only(kept_words), model.get(UNLISTED) or Unlisted()])
    return (
        model.with_part(PRIOR, Prior(prior))
        .with_part(ADAPTATION, adaptation)
        .with_part(TRUST, trust)
        .with_part(UNLISTED, unlisted)
    )


class Adapter:
    """Adapts the senses of one word after another to its sample of the corpus.

    With `estimates_prior` false, the model's prior stays. `examples` are the sample's rows for a person's examples.
    """

    def __init__(self, model: Model, estimates_prior: bool, examples: pa.Table | None) -> None:
        self._examples = examples
        wordnet = model.load(WORDNET)
        tagger = model.without_encoder().load_tagger()
        self._wordnet = wordnet
        self._encoder_vectors = (
            model.load(MEANINGS).vectors if model.has(MEANINGS) else np.zeros((len(tagger.prior.log_odds), 0))
        )
        self._inventory = tagger.inventory
        self._glosses = tagger.glosses
        self._vectors = tagger.statistics.vectors
        self._fixed_prior = None if estimates_prior else tagger.prior.log_odds
        self._vocabulary = Vocabulary.of(self._vectors)
        self._target_words = target_word_mask(tagger.lexicon, self._vectors, self._inventory)
        defining = definition_bags(wordnet, tagger.lexicon, self._vectors, self._inventory)
        self._defining_words = unit_sparse_rows(defining * self._vectors.idf)
        self._wordnet_prior = gloss_model.prior_from_counts(wordnet, self._inventory).log_odds
        self._in_wordnet = np.isin(np.arange(len(self._wordnet_prior)), self._inventory.wordnet_pairs[0])
        seeded = np.zeros(0, np.int32) if tagger.examples is None else tagger.examples.sense
        self._has_seed = np.isin(np.arange(len(self._wordnet_prior)), seeded)
        self._finder = None if model.closed else UnlistedFinder(tagger, wordnet)

    def _prior_from_counts(self, senses: slice, long_form_counts: Ints) -> Floats:
        """Return a word's log prior from the counts of its long forms, or with none from WordNet's counts."""
        if long_form_counts.any():
            return _COUNT_POWER * np.log(long_form_counts + 0.5)
        counted = self._wordnet_prior[senses]
        known = self._in_wordnet[senses] & ~self._inventory.is_other[senses]
        return _COUNT_POWER * np.where(known, counted, counted[known].mean() if known.any() else 0)

    def _hubness_correction(self, meanings: Floats, contexts: Floats) -> Floats:
        """Return (senses,) log odds that take away some of the lead of a sense that is near to every context."""
        similarity = self._glosses.similarity
        centre = self._vectors.centre
        typical = _WORD_MEAN * contexts.sum(axis=0) / (len(contexts) + 2 * PSEUDOCOUNT)
        if centre is not None:
            typical += _CORPUS_MEAN * (similarity.context + similarity.document) * centre
        return -meanings @ typical

    def _moved_to_long_forms(self, senses: slice, long_forms: WordSample) -> Floats:
        contexts = (
            _LONG_FORM_WEIGHT * (context_vectors(long_forms.contexts.words, self._vectors) + long_forms.document) / 2
        )
        return move_towards_contexts(
            self._glosses.vectors[senses], long_forms.spelled - senses.start, contexts, _FEW_LONG_FORMS
        )

    def _describe(self, senses: slice, sample: WordSample, long_forms: WordSample) -> DescribedWord:
        """Gather what descriptions, long forms and counts say of a word's senses."""
        long_form_counts = np.bincount(long_forms.spelled - senses.start, minlength=senses.stop - senses.start)
        contexts = gloss_contexts(sample.contexts.words, sample.document, self._vectors)
        meanings = self._moved_to_long_forms(senses, long_forms)
        target = self._target_words[[senses.start]].indices
        presence = Presence.of(sample, meanings, contexts @ meanings.T, self._vocabulary, target)
        prior: Floats
        if self._fixed_prior is None:
            prior = presence.log_prior + self._prior_from_counts(senses, long_form_counts)
        else:
            prior = self._fixed_prior[senses]
        encoder_vectors = self._encoder_vectors[senses]
        encoder_weights = _ENCODER_GAIN * encoder_vectors.astype(np.float32)
        adaptation = Adaptation.neutral(meanings, prior + self._hubness_correction(meanings, contexts), encoder_weights)
        vouched = (long_form_counts > 0) | self._has_seed[senses] | often_chosen(sample.encoded, encoder_vectors)
        is_other = self._inventory.is_other[senses]
        is_bare = self._is_bare(senses) & ~vouched
        return DescribedWord(sample, contexts, presence, vouched, is_other, is_bare, prior, adaptation)

    def _is_bare(self, senses: slice) -> Mask:
        """Mask a word's catch-all sense if neither the user nor WordNet gives it a meaning, and no sense is a name."""
        inventory = self._inventory
        lemma = str(inventory.lemma[inventory.sense_group[senses.start]])
        has_no_members = np.diff(inventory.member_offsets[senses.start : senses.stop + 1]) == 0
        has_no_description = to_numpy_mask(pc.equal(inventory.description[senses], ""))
        is_undescribed = has_no_description & (has_no_members | has_one_sense(self._wordnet, lemma))
        return inventory.is_other[senses] & is_undescribed & ~inventory.is_proper[senses].any()

    def adapt(self, group: int, rows: pa.Table) -> AdaptedWords:
        """Adapt one word to its rows of the sample, and fit its detectors of unlisted uses."""
        senses = self._inventory.senses(group)
        is_occurrence = pc.equal(rows["spelled"], NOT_SPELLED)
        occurrences = rows.filter(is_occurrence)
        long_forms = WordSample.of(rows.filter(pc.invert(is_occurrence)))
        word, fitted, neighbourhoods = self._fit(senses, occurrences, long_forms)
        unlisted = Unlisted()
        if self._finder:
            unlisted = self._finder.find(
                group, word.adaptation.vectors, self._defining_words[senses].indices, neighbourhoods
            )
        # Unlisted uses would swell the sense that they are nearest to, unless `other` takes them.
        is_listed = (unlisted.of_contexts(word.contexts) <= 0) | (occurrences["answer"].to_numpy() >= 0)
        if not (word.is_other.any() or is_listed.all()) and is_listed.mean() < 1 - _MANY_UNLISTED:
            word, fitted, _ = self._fit(senses, occurrences.filter(is_listed), long_forms)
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
    ) -> tuple[DescribedWord, WordFit, Neighbourhoods | None]:
        """Fit a word's senses to its sampled occurrences `rows`.

        Return what was known of the senses before, the fit, and the input for open-set detection (None with no rows).
        """
        word = self._describe(senses, WordSample.of(rows), long_forms)
        adaptation = word.adaptation
        sample = word.sample
        if not len(rows):
            return word, WordFit(adaptation, np.zeros((0, len(word.prior))), {}), None

        # The sample holds the unadapted gloss scores, so the change in the senses' vectors is added to them.
        described = rows["scores"].combine_chunks().flatten().to_numpy().reshape(len(sample), -1) + adaptation.prior
        described += word.contexts @ (adaptation.vectors - self._glosses.vectors[senses]).T
        overlap = (unit_sparse_rows(wide_bags(sample, self._vectors)) @ self._defining_words[senses].T).toarray()
        sample_only = _OVERLAP_WEIGHT * overlap + sample.encoded @ adaptation.encoder_weights.T
        scores = WordScores(described, sample_only, evidence_in(rows, senses))
        answers = answers_in(rows, senses)
        neighbours = Neighbours.of(sample, self._vectors, answers.row)
        fitted, sense = fit_word(word, scores, neighbours, answers, estimates_prior=self._fixed_prior is None)

        for _ in range(_HOPS):
            overlap = neighbours.both @ overlap
        is_unlisted = (answers.label < 0) | word.is_other[answers.label.clip(0)]
        neighbourhoods = Neighbourhoods(
            contexts=word.contexts,
            neighbours=neighbours.both,
            overlap=overlap[np.arange(len(sample)), sense],
            kernel=neighbours.kernels[0],
            answers=replace(answers, label=is_unlisted.astype(np.int64)),
            preceding_words=sample.contexts.words[answers.row[~is_unlisted], SIDE - 1],
        )
        return word, fitted, neighbourhoods

    def adapt_all(self, bucket: int, samples: Iterable[pa.Table]) -> Iterator[AdaptedWords]:
        """Adapt the senses of each word that is in these samples, or has a user's example and is in this partition."""
        if self._examples is not None:
            examples = self._examples.filter(self._inventory.bucket[self._examples["group"].to_numpy()] == bucket)
            samples = itertools.chain(samples, [examples])
        sample = merge_samples(samples)
        if sample is not None:
            for group, rows in runs(sample["group"].to_numpy()):
                yield self.adapt(group, sample[rows])

"""From a word's sample to its prior, its adaptation and the votes of its occurrences' neighbours."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.analysis.features import context_vectors
from sensegrow.bootstrap.core.arrays import Array, runs, softmax
from sensegrow.bootstrap.core.matrices import unit_sparse_rows
from sensegrow.bootstrap.evidence import priors
from sensegrow.bootstrap.evidence.adaptation import Adaptation, SampleVotes
from sensegrow.bootstrap.evidence.gloss_model import defining_words, moved_towards, own_words
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.senses.adapting import measures
from sensegrow.bootstrap.tasks.senses.adapting.answers import Answered, from_answers, often_answered
from sensegrow.bootstrap.tasks.senses.adapting.examples import from_examples, with_certainty
from sensegrow.bootstrap.tasks.senses.adapting.neighbours import Neighbours, wide_bags
from sensegrow.bootstrap.tasks.senses.adapting.presence import Presence, Vocabulary
from sensegrow.bootstrap.tasks.senses.adapting.sample import NOT_GIVEN, NOT_SPELLED, WordSample, merge_samples
from sensegrow.bootstrap.tasks.senses.adapting.storing import AdaptedWords

# Chosen together on four-words, senseval2, the acronyms and the coarse corpus.
_LONG_FORMS, _FEW_LONG_FORMS = 4.0, 3.0  # the weight of their contexts beside the definition; half, for so many
_COUNTS = 0.5  # the power of a long form's count, or WordNet's, in the prior
_SHARES = 0.7  # and of the sense's share of the sample
_SAME_WORDS = 10.0  # the weight of the cosine between the words of a context and of a definition
# How much is taken off a sense of its score for the corpus's mean sentence, and of its mean score on its own word.
_CORPUS_MEAN, _WORD_MEAN = 0.5, 0.2
_FEW = 5.0  # occurrences, which count as much as what is assumed without any
_UNATTESTED, _TELLING = -2.0, 50  # log odds; and the occurrences among which a sense's absence means half of that
_ENCODER_GAIN = 0.5  # what is added to an encoder's weight


@dataclass(frozen=True)
class _Word:
    sample: WordSample
    contexts: Array  # (occurrences, dimensions): their product with a sense's vector is its gloss score
    presence: Presence
    vouched: Array  # (senses,) flags of `other`, and of those that an example, a long form or an encoder shows
    prior: Array  # for round 0
    adaptation: Adaptation


class Adapter:
    """Adapts one word after another. With `estimates_prior` false, the model's prior stays.

    `examples` are the rows that a person's examples add to the sample.
    """

    def __init__(self, model: Model, estimates_prior: bool, examples: pa.Table | None) -> None:
        self._examples = examples
        tagger, wordnet = model.without_encoder().load_tagger(), model.load_wordnet()
        self._encoded = model.load_meanings().vectors if model.meanings else np.zeros((len(tagger.prior.log_odds), 0))
        self._inventory, self._glosses, self._vectors = tagger.inventory, tagger.glosses, tagger.statistics.vectors
        self._prior = None if estimates_prior else tagger.prior.log_odds
        self._vocabulary = Vocabulary.of(self._vectors)
        self._targets = own_words(tagger.lexicon, self._vectors, self._inventory)
        defining = defining_words(wordnet, tagger.lexicon, self._vectors, self._inventory)
        self._defining = unit_sparse_rows(defining * self._vectors.idf)
        self._counted = priors.from_counts(wordnet, self._inventory).log_odds
        self._in_wordnet = np.isin(np.arange(len(self._counted)), self._inventory.informants[0])
        seeded = np.zeros(0, np.int32) if tagger.examples is None else tagger.examples.sense
        self._vouched = np.isin(np.arange(len(self._counted)), seeded) | self._inventory.is_other

    def _from_counts(self, senses: slice, spelled: Array) -> Array:
        """The log prior by how often each long form is seen; with none, by WordNet's counts where it has any."""
        if spelled.any():
            return _COUNTS * np.log(spelled + 0.5)
        counted, known = self._counted[senses], self._in_wordnet[senses] & ~self._inventory.is_other[senses]
        return _COUNTS * np.where(known, counted, counted[known].mean() if known.any() else 0)

    def _comparable(self, meanings: Array, contexts: Array) -> Array:
        """The log odds that take away some of the lead of a sense that is near to every context."""
        similarity, centre = self._glosses.similarity, self._vectors.centre
        typical = _WORD_MEAN * contexts.sum(axis=0) / (len(contexts) + 2 * _FEW)
        if centre is not None:
            typical += _CORPUS_MEAN * (similarity.context + similarity.document) * centre
        return -meanings @ typical

    def _moved(self, senses: slice, long_forms: WordSample) -> Array:
        contexts = _LONG_FORMS * (context_vectors(long_forms.contexts.words, self._vectors) + long_forms.document) / 2
        return moved_towards(self._glosses.vectors[senses], long_forms.given - senses.start, contexts, _FEW_LONG_FORMS)

    def _described(self, senses: slice, sample: WordSample, long_forms: WordSample) -> _Word:
        """The word as descriptions, long forms and counts show it."""
        similarity, described = self._glosses.similarity, self._glosses.vectors[senses]
        spelled = np.bincount(long_forms.given - senses.start, None, len(described))
        contexts = similarity.context * context_vectors(sample.contexts.words, self._vectors)
        contexts += similarity.document * sample.document
        meanings, target = self._moved(senses, long_forms), self._targets[[senses.start]].indices
        presence = Presence.of(sample, meanings, contexts @ meanings.T, self._vocabulary, target)
        prior = presence.log_prior + self._from_counts(senses, spelled) if self._prior is None else self._prior[senses]
        more_encoder = _ENCODER_GAIN * self._encoded[senses].astype(np.float32)
        adaptation = Adaptation.neutral(meanings, prior + self._comparable(meanings, contexts), more_encoder)
        vouched = (spelled > 0) | self._vouched[senses] | measures.often_chosen(sample.encoded, self._encoded[senses])
        return _Word(sample, contexts, presence, vouched, prior, adaptation)

    def adapt(self, group: int, rows: pa.Table) -> AdaptedWords:
        """Adapt a word from its rows of the sample."""
        senses, is_plain = self._inventory.senses(group), pc.equal(rows["spelled"], NOT_SPELLED)
        sample, long_forms = WordSample.of(rows.filter(is_plain)), WordSample.of(rows.filter(pc.invert(is_plain)))
        word = self._described(senses, sample, long_forms)
        adaptation, contexts = word.adaptation, word.contexts
        # What only the sample is scored by goes with the votes.
        votes = sample.encoded @ adaptation.encoder_weights.T
        if len(sample):
            bags = unit_sparse_rows(wide_bags(sample, self._vectors))
            votes += _SAME_WORDS * (bags @ self._defining[senses].T).toarray()
            scores = rows["scores"].combine_chunks().flatten().to_numpy().reshape(len(sample), -1) + votes
            scores += contexts @ (adaptation.vectors - self._glosses.vectors[senses]).T + adaptation.prior

            given = np.where(sample.given == NOT_GIVEN, NOT_GIVEN, sample.given - senses.start)
            shift, centre = from_examples(contexts, scores, given), contexts.mean(axis=0)
            adaptation = replace(
                adaptation, vectors=adaptation.vectors + shift, prior=adaptation.prior - shift @ centre
            )
            scores = with_certainty(scores + (contexts - centre) @ shift.T, given)

            adaptation, further = self._with_neighbours(replace(word, adaptation=adaptation), scores, senses)
            votes += further
        numbers = np.arange(senses.start, senses.stop)
        return AdaptedWords(numbers, word.prior, adaptation, SampleVotes.of(sample.key, group, votes))

    def _with_neighbours(self, word: _Word, scores: Array, senses: slice) -> tuple[Adaptation, Array]:
        """The adaptation with what the neighbours and a teacher's answers show, and what those add to these scores."""
        neighbours, (count, size) = Neighbours.of(word.sample, self._vectors), scores.shape
        rows = np.flatnonzero(word.sample.taught != NOT_GIVEN)
        answered = Answered(rows, word.sample.taught[rows] - senses.start, word.sample.trust[rows])
        everywhere, learned = from_answers(neighbours.to_taught, scores, answered, self._inventory.is_other[senses])
        scores = scores + everywhere + learned
        scores[rows, answered.sense] += answered.trust
        sense = (scores + neighbours.votes(scores)).argmax(axis=1)
        agreed = np.bincount(sense, neighbours.agreed(scores, sense), size) / (np.bincount(sense, None, size) + _FEW)
        attested = word.presence.attested(agreed) | word.vouched | often_answered(answered, size)
        penalty = _UNATTESTED * ~attested * count / (count + _TELLING)

        votes = neighbours.votes(scores := scores + penalty)
        votes += measures.for_rare_senses(scores + votes, neighbours.smoothed(scores), attested)
        beliefs = softmax(scores + votes, axis=1)
        sampled = np.bincount(sense := beliefs.argmax(axis=1), None, size)
        shares = _SHARES * np.log(sampled + 1) * (self._prior is None)
        (weights, bias), (rival, likeness) = (
            measures.discriminant(word.sample.encoded, beliefs),
            measures.rivals(scores),
        )
        adaptation = replace(
            word.adaptation,
            prior=word.adaptation.prior + penalty + shares + everywhere,
            encoder_weights=word.adaptation.encoder_weights + weights,
            encoder_bias=bias,
            sampled=sampled,
            agreement=measures.agreement(neighbours.agreed(scores, sense), sense, size),
            attested=attested,
            rival=rival,
            likeness=likeness,
        )
        return adaptation, learned + votes - shares  # the votes have heeded the shares already

    def adapt_all(self, bucket: int, samples: Iterable[pa.Table]) -> Iterator[AdaptedWords]:
        """Adapt the words of a bucket that these samples, or the examples, have."""
        if self._examples is not None:
            own = self._examples.filter(self._inventory.bucket[self._examples["group"].to_numpy()] == bucket)
            samples = itertools.chain(samples, [own])
        if (sample := merge_samples(samples)) is not None:
            for group, place in runs(sample["group"].to_numpy()):
                yield self.adapt(group, sample[place])

"""Unsupervised part-of-speech tagging and lemmatising, with a second-order hidden Markov model.

WordNet's counts give each form a prior over its readings. Expectation maximisation on plain text learns the state
transitions, and then re-estimates the prior of each form in the text. The `Readings` protocol is shared by all taggers.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Ints, Mask, ranges
from ..core.kernels.chain import Chain, ChainResult, forward_backward
from ..core.kernels.compiling import flat
from ..core.kernels.indexing import gather
from ..core.parts_of_speech import VERB
from ..text.language import Grammar, Inflection
from ..text.spelling import Shape
from .lattice import Lattice, TaggerState, build_lattice
from .lexicon import CLOSED_READING, READINGS, SECOND
from .written import WrittenText

# Chosen on semeval2007, semeval2015, WordNet's examples, and spaCy's tags of the other tuning sets.
_ITERATIONS = 4
_PAIR_SMOOTHING = 20.0
_TRIPLE_SMOOTHING = 300.0
_TRIGRAM_POWER = 0.8  # damps the effect of the second previous state
_UNLIKELY = 0.03  # the factor for a transition that the grammar lists as unlikely
_PRIOR_USES = 20.0  # the pseudo-count of a form's prior, against its counts in the text
_VERB_ODDS = 20.0  # the factor for verbs in a sentence that seems to have none


@dataclass(frozen=True)
class TaggedWords:
    """Each token's most likely part of speech, wordnet entry and inflection, with a probability, as arrays."""

    pos: Ints  # `CLOSED_READING` for a word with no sense, and -1 for a token that the wordnet lacks
    entry: Ints  # the wordnet entry, or -1
    tag: Ints  # an `Inflection`; also 0 where there is none
    probability: Floats  # of that entry


class Readings(Protocol):
    """A part-of-speech tagger's output for one text."""

    def words(self) -> TaggedWords:
        """Return each token's most likely reading, in new arrays that the caller may modify."""

    def probabilities(self, tokens: Ints) -> Floats:
        """Return the (tokens, readings) posterior probabilities of these tokens, which must be in the lexicon."""


@dataclass(frozen=True)
class PosModel:
    """The parameters of the unsupervised part-of-speech tagger. Empty if a `ClassModel` is used instead."""

    # (states, states, states) P(state | previous two) / P(state). Format 1 has other axes.
    lift: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    prior: Floats | None = None  # (forms, readings); None in format 1, as are the rest
    words: pa.Array | None = None  # the function words
    word_state: Ints | None = None  # (function words,)
    is_verb: Mask | None = None  # (states,)

    @cached_property
    def classes(self) -> dict[str, int]:
        """A map from each function word to its tagger state."""
        if self.words is None or self.word_state is None:
            return {}
        return dict(zip(self.words.to_pylist(), self.word_state.tolist(), strict=True))


@dataclass(frozen=True)
class OptionPosteriors:
    """The candidate tags of some tokens, concatenated as lattice indices, with their posterior probabilities."""

    option: Ints  # (options,) indices into the lattice
    probability: Floats  # (options,)
    sizes: Ints  # (tokens,) the number of options of each token


class ChainReadings:
    """The `Readings` of a hidden Markov model, computed by the forward-backward algorithm.

    With `counted`, `result.counts` holds the expected count of each state trigram.
    """

    def __init__(self, lattice: Lattice, sentences: Ints, chain: Chain, counted: bool = False) -> None:
        self.lattice = lattice
        count = len(lattice.kinds.of_token)
        sizes = (lattice.options.offsets[1:] - lattice.options.offsets[:-1]).astype(np.uint8)
        self.result = ChainResult(
            best=np.empty(count, np.int32),
            probability=np.empty(count, np.float32),
            first=np.empty(count, np.int32),
            posteriors=np.empty(gather(sizes, lattice.kinds.of_token).sum(), np.float32),
            counts=np.zeros(chain.lift.size if counted else 0),
        )
        forward_backward(sentences, lattice.kinds.of_token, lattice.options, chain, self.result)

    def words(self) -> TaggedWords:
        lattice = self.lattice
        best = self.result.best
        pos = np.where(lattice.reading < 0, -1, lattice.reading % SECOND).astype(np.int8)
        return TaggedWords(
            pos=gather(pos, best),
            entry=gather(np.maximum(lattice.options.meaning, -1), best),
            tag=gather(lattice.tag, best),
            probability=self.result.probability.copy(),
        )

    def of_options(self, tokens: Ints) -> OptionPosteriors:
        """Return every candidate tag of these tokens, as an index into the lattice, with its posterior probability."""
        kind = self.lattice.kinds.of_token[tokens]
        offsets = self.lattice.options.offsets
        sizes = offsets[kind + 1] - offsets[kind]
        probability = self.result.posteriors[ranges(self.result.first[tokens], sizes)]
        return OptionPosteriors(ranges(offsets[kind], sizes), probability, sizes)

    def probabilities(self, tokens: Ints) -> Floats:
        posteriors = self.of_options(tokens)
        reading = self.lattice.reading[posteriors.option]
        row = np.repeat(np.arange(len(tokens)), posteriors.sizes)
        cell = row * READINGS + np.where(reading < 0, CLOSED_READING, reading)
        totals = np.bincount(cell, posteriors.probability, len(tokens) * READINGS)
        return totals.reshape(-1, READINGS).astype(np.float32)


def read_chain(written: WrittenText, model: PosModel, counted: bool = False) -> ChainReadings:
    """Tag a text with the unsupervised hidden Markov model. `counted` also collects expected trigram counts."""
    assert model.prior is not None
    assert model.is_verb is not None
    lattice = build_lattice(written, model.prior, model.classes, model.classes.get("will", TaggerState.UNKNOWN))
    chain = Chain(flat(model.lift, np.float32), flat(model.is_verb, np.bool_), model.classes.get(".", -1), _VERB_ODDS)
    return ChainReadings(lattice, written.text.sentence_offsets, chain, counted)


def _initial_model(grammar: Grammar, prior: Floats) -> PosModel:
    """Build EM's starting point: uniform transitions, except for those that the grammar lists as unlikely."""
    states = {
        inflection.name: TaggerState.FIRST_INFLECTION + inflection
        for inflection in Inflection
        if inflection <= Inflection.ADVERB
    }
    states |= {name: TaggerState.FIRST_CLASS + number for number, name in enumerate(grammar.classes)}
    count = TaggerState.FIRST_CLASS + len(grammar.classes)
    lift = np.ones((count, count, count), np.float32)
    for before, after in grammar.unlikely.items():
        rows = [states[name] for name in before.split()]
        columns = [states[name] for name in after.split()]
        lift[:, np.array(rows)[:, None], columns] = _UNLIKELY
    classes = {word: states[name] for name, words in grammar.classes.items() for word in sorted(words)}
    is_verb = np.isin(np.arange(count), [states[name] for name in grammar.finite])
    return PosModel(lift, prior, pa.array(classes, pa.string()), np.array([*classes.values()], np.int32), is_verb)


def _lift(trigrams: Floats) -> Floats:
    """Estimate P(state | previous two) / P(state) from trigram counts, smoothed towards the lower orders."""
    bigrams = trigrams.sum(axis=0)
    unigram = (bigrams.sum(axis=0) + 1) / (bigrams.sum() + len(bigrams))
    after_one = (bigrams + _PAIR_SMOOTHING * unigram) / (bigrams.sum(axis=1, keepdims=True) + _PAIR_SMOOTHING)
    after_two = (trigrams + _TRIPLE_SMOOTHING * after_one) / (trigrams.sum(axis=2, keepdims=True) + _TRIPLE_SMOOTHING)
    return (after_one / unigram * (after_two / after_one) ** _TRIGRAM_POWER).astype(np.float32)


def _corrected_prior(written: WrittenText, readings: ChainReadings, has_corpus: bool) -> Floats:
    """Re-estimate each form's prior over parts of speech, by adding its expected counts in the tagged text.

    Words that are mostly function words keep their prior. Unless `has_corpus`, so do "-ing" forms.
    """
    lattice = readings.lattice
    lexicon = written.lexicon
    posteriors = readings.of_options(np.flatnonzero(written.form >= 0))
    counts = np.bincount(posteriors.option, posteriors.probability, len(lattice.form))
    # A capitalised ordinary word is usually part of a name.
    is_typical = ((written.shape == Shape.SMALL) | ~written.is_ordinary)[lattice.kinds.type]
    counted = np.flatnonzero((lattice.form >= 0) & lattice.by_option(is_typical))
    counted = counted[lexicon.tag[lattice.form[counted], CLOSED_READING] == 0]
    if not has_corpus:  # WordNet's examples show a participle mostly as the adjective whose sense they are for
        counted = counted[lexicon.tag[lattice.form[counted], VERB] != Inflection.VERB_ING]
    prior = lexicon.prior * _PRIOR_USES
    np.add.at(prior, (lattice.form[counted], lattice.reading[counted]), counts[counted])
    return prior / prior.sum(axis=1, keepdims=True)


def fit_pos(written: WrittenText, has_corpus: bool) -> PosModel:
    """Fit the unsupervised tagger's transitions and priors on a text, by expectation maximisation.

    `has_corpus` says whether the text includes corpus sentences, besides the wordnet's examples and definitions.
    """
    initial = _initial_model(written.text.language.grammar, written.lexicon.prior)
    model = initial
    for iteration in range(_ITERATIONS + 1):
        readings = read_chain(written, model, counted=True)
        prior = _corrected_prior(written, readings, has_corpus) if iteration == _ITERATIONS - 1 else model.prior
        model = replace(
            initial, lift=initial.lift * _lift(readings.result.counts.reshape(initial.lift.shape)), prior=prior
        )
    return model

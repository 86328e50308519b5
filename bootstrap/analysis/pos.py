"""What a model of parts of speech makes of a text's tokens.

Part of speech and lemma without tagged text: a hidden Markov model of the second order.

WordNet's counts give each form a prior over its readings. Expectation maximisation on plain text learns from that
which state follows which two, and then corrects the prior of each form that the text has.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, ranges
from ..core.kernels.chain import Chain, Result, forward_backward
from ..core.kernels.compiling import flat
from ..core.kernels.indexing import gather
from ..core.parts_of_speech import VERB
from ..text.language import Grammar, Inflection
from .lattice import Lattice, State, build_lattice, options_of
from .lexicon import CLOSED_READING, READINGS, SECOND
from .written import WrittenText


@dataclass(frozen=True)
class TaggedWords:
    """For each token, its likeliest reading."""

    pos: Array  # `CLOSED_READING` for a word with no sense, and -1 for a token that WordNet lacks
    entry: Array  # or -1
    tag: Array  # an `Inflection`; 0 too where there is none
    chance: Array  # of the entry


class Readings(Protocol):
    def words(self) -> TaggedWords:
        """In new arrays."""

    def chances(self, tokens: Array) -> Array:
        """(tokens, readings) probabilities, for tokens that the lexicon has."""


# Chosen on semeval2007, semeval2015, WordNet's examples, and spaCy's tags of the other tuning sets.
_ITERATIONS = 4
_PAIR_SMOOTHING = 20.0
_TRIPLE_SMOOTHING = 300.0
_OF_SECOND_BEFORE = 0.8  # a power
_UNLIKELY = 0.03
_PRIOR_USES = 20.0  # the uses in the text that a form's prior counts for
_VERB_ODDS = 20.0


@dataclass(frozen=True)
class PosModel:
    """It is empty where a `ClassModel` serves."""

    # (states, states, states) P(the last | the two before) / P(the last). Format 1 has other axes.
    lift: Array = field(default_factory=lambda: np.zeros(0, np.float32))
    prior: Array | None = None  # (forms, readings); None in format 1, as are the rest
    words: pa.Array | None = None  # the grammatical ones
    word_state: Array | None = None
    is_verb: Array | None = None  # (states,)

    @cached_property
    def classes(self) -> dict[str, int]:
        """The state of each grammatical word."""
        if self.words is None or self.word_state is None:
            return {}
        return dict(zip(self.words.to_pylist(), self.word_state.tolist(), strict=True))


class ChainReadings:
    """The `Readings` of a hidden Markov model. With `counted`, the result has the expected count of each triple."""

    def __init__(self, lattice: Lattice, sentences: Array, chain: Chain, counted: bool = False) -> None:
        self.lattice = lattice
        count = len(lattice.kind)
        sizes = np.diff(lattice.options.offsets).astype(np.uint8)
        self.result = Result(
            best=np.empty(count, np.int32),
            chance=np.empty(count, np.float32),
            first=np.empty(count, np.int32),
            chances=np.empty(gather(sizes, lattice.kind).sum(), np.float32),
            counts=np.zeros(chain.lift.size * counted),
        )
        forward_backward(sentences, lattice.kind, lattice.options, chain, self.result)

    def words(self) -> TaggedWords:
        lattice = self.lattice
        best = self.result.best
        pos = np.where(lattice.reading < 0, -1, lattice.reading % SECOND).astype(np.int8)
        pos, entry, tag = (gather(each, best) for each in (pos, lattice.options.meaning, lattice.tag))
        return TaggedWords(pos, entry.clip(-1), tag, self.result.chance.copy())

    def of_options(self, tokens: Array) -> tuple[Array, Array, Array]:
        """The options of these tokens, the probability of each, and how many each token has."""
        options, sizes = options_of(self.lattice, tokens)
        return options, self.result.chances[ranges(self.result.first[tokens], sizes)], sizes

    def chances(self, tokens: Array) -> Array:
        options, chances, sizes = self.of_options(tokens)
        reading = self.lattice.reading[options]
        cell = np.repeat(np.arange(len(tokens)), sizes) * READINGS + np.where(reading < 0, CLOSED_READING, reading)
        return np.bincount(cell, chances, len(tokens) * READINGS).reshape(-1, READINGS).astype(np.float32)


def read_chain(written: WrittenText, model: PosModel, counted: bool = False) -> ChainReadings:
    assert model.prior is not None
    assert model.is_verb is not None
    lattice = build_lattice(written, model.prior, model.classes, model.classes.get("will", State.UNKNOWN))
    chain = Chain(flat(model.lift, np.float32), flat(model.is_verb, np.bool_), model.classes.get(".", -1), _VERB_ODDS)
    return ChainReadings(lattice, written.text.sentence_offsets, chain, counted)


def _first_model(grammar: Grammar, prior: Array) -> PosModel:
    states = {
        inflection.name: State.FIRST_INFLECTION + inflection
        for inflection in Inflection
        if inflection <= Inflection.ADVERB
    }
    states |= {name: State.FIRST_CLASS + number for number, name in enumerate(grammar.classes)}
    count = State.FIRST_CLASS + len(grammar.classes)
    lift = np.ones((count, count, count), np.float32)
    for before, after in grammar.unlikely.items():
        rows, columns = ([states[name] for name in names.split()] for names in (before, after))
        lift[:, np.array(rows)[:, None], columns] = _UNLIKELY
    classes = {word: states[name] for name, words in grammar.classes.items() for word in sorted(words)}
    is_verb = np.isin(np.arange(count), [states[name] for name in grammar.finite])
    return PosModel(lift, prior, pa.array(classes, pa.string()), np.array([*classes.values()], np.int32), is_verb)


def _lift(triples: Array) -> Array:
    pairs = triples.sum(axis=0)
    single = (pairs.sum(axis=0) + 1) / (pairs.sum() + len(pairs))
    after_one = (pairs + _PAIR_SMOOTHING * single) / (pairs.sum(axis=1, keepdims=True) + _PAIR_SMOOTHING)
    after_two = (triples + _TRIPLE_SMOOTHING * after_one) / (triples.sum(axis=2, keepdims=True) + _TRIPLE_SMOOTHING)
    return (after_one / single * (after_two / after_one) ** _OF_SECOND_BEFORE).astype(np.float32)


def _corrected_prior(written: WrittenText, readings: ChainReadings, has_corpus: bool) -> Array:
    """The lexicon's prior, with the uses that a text has. The shares of mostly closed words stay."""
    lattice = readings.lattice
    lexicon = written.lexicon
    options, chances, _ = readings.of_options(np.flatnonzero(written.form >= 0))
    uses = np.bincount(options, chances, len(lattice.form))
    counted = np.flatnonzero((lattice.form >= 0) & lattice.is_typical)
    counted = counted[lexicon.tag[lattice.form[counted], CLOSED_READING] == 0]
    if not has_corpus:  # WordNet's examples show a participle mostly as the adjective whose sense they are for
        counted = counted[lexicon.tag[lattice.form[counted], VERB] != Inflection.VERB_ING]
    prior = lexicon.prior * _PRIOR_USES
    np.add.at(prior, (lattice.form[counted], lattice.reading[counted]), uses[counted])
    return prior / prior.sum(axis=1, keepdims=True)


def fit_pos(written: WrittenText, has_corpus: bool) -> PosModel:
    first = model = _first_model(written.text.language.grammar, written.lexicon.prior)
    for iteration in range(_ITERATIONS + 1):
        readings = read_chain(written, model, counted=True)
        prior = _corrected_prior(written, readings, has_corpus) if iteration == _ITERATIONS - 1 else model.prior
        model = replace(first, lift=first.lift * _lift(readings.result.counts.reshape(first.lift.shape)), prior=prior)
    return model

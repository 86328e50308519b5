"""The forward-backward algorithm, for a chain in which a state depends on the two before it."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .compiling import U, flat, without_refcounts

MAX_OPTIONS = 9  # of a token
SKIPPED_STATE = -1  # the state of a token that is no part of the chain
EDGE = 0  # the state, and the option, that stands before and after each sentence
_PAIRS = MAX_OPTIONS * MAX_OPTIONS
_step = partial(without_refcounts, forceinline=True)


class Options(NamedTuple):
    """What each kind of token may be: a ragged array."""

    offsets: Array  # (kinds + 1,)
    state: Array
    weight: Array
    meaning: Array  # the options of a token that share it are one answer


class Chain(NamedTuple):
    lift: Array  # (states ** 3,) P(state | the two before) / P(state)
    is_verb: Array  # (states,)
    needs_verb: int  # a sentence that ends in this state should have one
    verb_odds: float  # the factor for verbs, where it seems to have none


class ChainResult(NamedTuple):
    best: Array  # (tokens,) an option
    chance: Array  # (tokens,) that of its meaning
    first: Array  # (tokens,) the place in `chances` of each token's options
    chances: Array
    counts: Array  # (states ** 3,) the expected count of each triple; empty where that is not wanted


class _Work(NamedTuple):
    """The tokens of one sentence, with two edges on each side."""

    token: Array
    option: Array  # the first
    size: Array
    forward: Array  # (places * _PAIRS,) by the option before a place and that at it
    scale: Array
    backward: Array  # (2 * _PAIRS,) for this place and the one before


@_step
def _forward(first: int, stop: int, work: _Work, options: Options, chain: Chain, weight: Array) -> None:
    states = U(len(chain.is_verb))
    state = options.state
    forward = work.forward
    forward[U(first - 1) * U(_PAIRS)] = 1
    for at in range(U(first), U(stop)):
        one = at - U(1)
        two = at - U(2)
        far = U(work.option[two])
        near = U(work.option[one])
        own = U(work.option[at])
        fars = U(work.size[two])
        nears = U(work.size[one])
        owns = U(work.size[at])
        total = np.float32(0)
        for j in range(nears):
            for k in range(owns):
                cell = U(state[near + j]) * states + U(state[own + k])
                value = np.float32(0)
                for i in range(fars):
                    lift = chain.lift[U(state[far + i]) * states * states + cell]
                    value += forward[one * U(_PAIRS) + i * nears + j] * lift
                value *= weight[own + k] * work.scale[one]
                forward[at * U(_PAIRS) + j * owns + k] = value
                total += value
        work.scale[at] = np.float32(1) / total


@_step
def _backward(
    first: int, stop: int, work: _Work, options: Options, chain: Chain, weight: Array, out: ChainResult
) -> None:
    states = U(len(chain.is_verb))
    state = options.state
    forward = work.forward
    backward = work.backward
    here = U(0)
    there = U(_PAIRS)
    backward[0] = work.scale[stop - 1]
    for place in range(stop - 1, first - 1, -1):
        at = U(place)
        one = U(place - 1)
        two = U(place - 2)
        far = U(work.option[two])
        near = U(work.option[one])
        own = U(work.option[at])
        fars = U(work.size[two])
        nears = U(work.size[one])
        owns = U(work.size[at])
        if owns > 1:
            for k in range(owns):
                chance = np.float32(0)
                for j in range(nears):
                    chance += forward[at * U(_PAIRS) + j * owns + k] * backward[here + j * owns + k]
                out.chances[U(out.first[U(work.token[at])]) + k] = chance
        for i in range(fars):
            for j in range(nears):
                row = (U(state[far + i]) * states + U(state[near + j])) * states
                value = np.float32(0)
                for k in range(owns):
                    cell = row + U(state[own + k])
                    onward = chain.lift[cell] * weight[own + k] * backward[here + j * owns + k] * work.scale[one]
                    value += onward
                    if len(out.counts):
                        out.counts[cell] += forward[one * U(_PAIRS) + i * nears + j] * onward
                backward[there + i * nears + j] = value
        here, there = there, here


@_step
def _sentence(places: int, work: _Work, options: Options, chain: Chain, weight: Array, out: ChainResult) -> None:
    """Two tokens in a row that have one option each cut the chain, so only the stretches between need the work."""
    first = 2
    everything = len(out.counts) > 0
    while first < places:
        stop = places if everything else first + 1
        if everything or work.size[first] > 1:
            while stop < places and (work.size[stop - 1] > 1 or work.size[stop - 2] > 1):
                stop += 1
            work.scale[first - 1] = 1
            _forward(first, stop, work, options, chain, weight)
            _backward(first, stop, work, options, chain, weight, out)
        first = stop


@_step
def _choose(places: int, work: _Work, options: Options, chain: Chain, out: ChainResult) -> float:
    """Give each token the likeliest option of its likeliest meaning. Gives the expected number of verbs."""
    verbs = 0.0
    for at in range(2, places - 2):
        token = U(work.token[at])
        own = U(work.option[at])
        owns = U(work.size[at])
        if owns == 1:
            verbs += chain.is_verb[U(options.state[own])]
            continue
        first = U(out.first[token])
        most = np.float32(-1)
        for k in range(owns):
            chance = out.chances[first + k]
            together = np.float32(0)
            verbs += chance * chain.is_verb[U(options.state[own + k])]
            for other in range(owns):
                together += out.chances[first + other] * (options.meaning[own + other] == options.meaning[own + k])
            rank = together + chance / np.float32(1024)
            if rank > most:
                most = rank
                out.best[token] = own + k
                out.chance[token] = min(together, np.float32(1))
    return verbs


@without_refcounts
def _sentences(
    sentences: Array, kind: Array, work: _Work, options: Options, verbal: Array, chain: Chain, out: ChainResult
) -> None:
    filled = 0
    for sentence in range(len(sentences) - 1):
        count = 2
        for token in range(U(sentences[sentence]), U(sentences[sentence + 1])):
            own = options.offsets[U(kind[token])]
            size = options.offsets[U(kind[token] + 1)] - own
            work.token[count] = token
            work.option[count] = own
            work.size[count] = size
            out.best[token] = own
            out.chance[token] = 1
            out.first[token] = filled
            out.chances[U(filled)] = 1
            filled += size
            count += options.state[U(own)] != SKIPPED_STATE
        for at in (count, count + 1):
            work.option[at] = EDGE
            work.size[at] = 1
        may_lack = options.state[work.option[count - 1]] == chain.needs_verb and not len(out.counts)
        for weight in (options.weight, verbal):
            _sentence(count + 2, work, options, chain, weight, out)
            if _choose(count + 2, work, options, chain, out) > 0.5 or not may_lack:
                break


def forward_backward(sentences: Array, kind: Array, options: Options, chain: Chain, out: ChainResult) -> None:
    """Fill `out` for the tokens of these kinds. The first option of all is the edge."""
    places = int(np.diff(sentences).max(initial=0)) + 4
    sums = (np.empty(size, np.float32) for size in (places * _PAIRS, places, 2 * _PAIRS))
    work = _Work(np.zeros(places, np.int32), np.full(places, EDGE, np.int32), np.ones(places, np.int32), *sums)
    verbal = flat(options.weight * np.where(chain.is_verb[options.state], chain.verb_odds, 1), np.float32)
    _sentences(flat(sentences, np.int32), flat(kind, np.int32), work, options, verbal, chain, out)

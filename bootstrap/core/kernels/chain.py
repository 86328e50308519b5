"""The forward-backward algorithm for a second-order hidden Markov model, as used to tag parts of speech.

In both passes, `options0` and `size0` are the first option and the number of options at the current position, and
`k` runs over them. The suffix 1 and `j` are for the position before, and 2 and `i` for the one before that.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Mask
from .compiling import U, flat, without_refcounts

MAX_OPTIONS = 9  # per token
SKIPPED_STATE = -1  # the state of a token that is left out of the chain
EDGE = 0  # the state, and the index of the option, that pads each sentence on both sides
_PAIRS = MAX_OPTIONS * MAX_OPTIONS
_step = partial(without_refcounts, forceinline=True)


class Options(NamedTuple):
    """The candidate hidden states ("options") of each token type, with their emission weights, as a ragged array."""

    offsets: Ints  # (kinds + 1,)
    state: Ints  # (options,) the hidden state
    weight: Floats  # (options,) the emission weight
    meaning: Ints  # (options,) a token's options with equal values pool their probability when the best is chosen


class Chain(NamedTuple):
    """The transitions of a second-order hidden Markov model, and its preference for sentences that have a verb."""

    lift: Floats  # (states ** 3,) P(state | the two states before) / P(state)
    is_verb: Mask  # (states,)
    needs_verb: int  # a sentence that ends in this state should have a verb
    verb_odds: float  # if it seems to have none, it is decoded again with the verbs' weights multiplied by this


class ChainResult(NamedTuple):
    """The output arrays of `forward_backward`, which the caller allocates."""

    best: Ints  # (tokens,) the index of the chosen option
    probability: Floats  # (tokens,) the posterior probability of the chosen option's meaning
    first: Ints  # (tokens,) the offset of each token's options in `posteriors`
    posteriors: Floats  # (options of all tokens,) posterior probabilities
    counts: Floats  # (states ** 3,) the expected count of each state trigram; pass an empty array to skip them


class _Trellis(NamedTuple):
    """Scratch space for one sentence. Its positions are the sentence's tokens, with two edges on each side."""

    token: Ints  # (positions,)
    option: Ints  # (positions,) the index of the token's first option
    size: Ints  # (positions,) the number of its options
    forward: Floats  # (positions * _PAIRS,) indexed by position, previous option and current option
    scale: Floats  # (positions,) the reciprocal of the sum of `forward`, against underflow
    backward: Floats  # (2 * _PAIRS,) for the current position and the previous one


@_step
def _forward_pass(first: int, stop: int, trellis: _Trellis, options: Options, chain: Chain, weight: Floats) -> None:
    """Compute the scaled forward probabilities of the positions from `first` up to `stop`."""
    states = U(len(chain.is_verb))
    state = options.state
    forward = trellis.forward
    forward[U(first - 1) * U(_PAIRS)] = 1
    for at in range(U(first), U(stop)):
        back1 = at - U(1)
        back2 = at - U(2)
        options2 = U(trellis.option[back2])
        options1 = U(trellis.option[back1])
        options0 = U(trellis.option[at])
        size2 = U(trellis.size[back2])
        size1 = U(trellis.size[back1])
        size0 = U(trellis.size[at])
        total = np.float32(0)
        for j in range(size1):
            for k in range(size0):
                cell = U(state[options1 + j]) * states + U(state[options0 + k])
                value = np.float32(0)
                for i in range(size2):
                    lift = chain.lift[U(state[options2 + i]) * states * states + cell]
                    value += forward[back1 * U(_PAIRS) + i * size1 + j] * lift
                value *= weight[options0 + k] * trellis.scale[back1]
                forward[at * U(_PAIRS) + j * size0 + k] = value
                total += value
        trellis.scale[at] = np.float32(1) / total


@_step
def _backward_pass(
    first: int, stop: int, trellis: _Trellis, options: Options, chain: Chain, weight: Floats, out: ChainResult
) -> None:
    """Run the backward pass from `stop` to `first`, writing posteriors and any expected trigram counts to `out`."""
    states = U(len(chain.is_verb))
    state = options.state
    forward = trellis.forward
    backward = trellis.backward
    current = U(0)
    previous = U(_PAIRS)
    backward[0] = trellis.scale[stop - 1]
    for position in range(stop - 1, first - 1, -1):
        at = U(position)
        back1 = U(position - 1)
        back2 = U(position - 2)
        options2 = U(trellis.option[back2])
        options1 = U(trellis.option[back1])
        options0 = U(trellis.option[at])
        size2 = U(trellis.size[back2])
        size1 = U(trellis.size[back1])
        size0 = U(trellis.size[at])
        if size0 > 1:
            for k in range(size0):
                posterior = np.float32(0)
                for j in range(size1):
                    posterior += forward[at * U(_PAIRS) + j * size0 + k] * backward[current + j * size0 + k]
                out.posteriors[U(out.first[U(trellis.token[at])]) + k] = posterior
        for i in range(size2):
            for j in range(size1):
                row = (U(state[options2 + i]) * states + U(state[options1 + j])) * states
                value = np.float32(0)
                for k in range(size0):
                    cell = row + U(state[options0 + k])
                    pair = current + j * size0 + k
                    onward = chain.lift[cell] * weight[options0 + k] * backward[pair] * trellis.scale[back1]
                    value += onward
                    if len(out.counts):
                        out.counts[cell] += forward[back1 * U(_PAIRS) + i * size1 + j] * onward
                backward[previous + i * size1 + j] = value
        current, previous = previous, current


@_step
def _fill_posteriors(
    positions: int, trellis: _Trellis, options: Options, chain: Chain, weight: Floats, out: ChainResult
) -> None:
    """Run the forward and backward passes over one sentence.

    Two unambiguous tokens in a row cut the chain, so only the stretches between them are computed, unless trigram
    counts are wanted.
    """
    first = 2
    wants_counts = len(out.counts) > 0
    while first < positions:
        stop = positions if wants_counts else first + 1
        if wants_counts or trellis.size[first] > 1:
            while stop < positions and (trellis.size[stop - 1] > 1 or trellis.size[stop - 2] > 1):
                stop += 1
            trellis.scale[first - 1] = 1
            _forward_pass(first, stop, trellis, options, chain, weight)
            _backward_pass(first, stop, trellis, options, chain, weight, out)
        first = stop


@_step
def _choose_options(positions: int, trellis: _Trellis, options: Options, chain: Chain, out: ChainResult) -> float:
    """Choose each token's best candidate tag in `out`, and return the sentence's expected number of verbs.

    Candidates with equal `options.meaning` pool their posteriors, and the likeliest one of the likeliest pool wins.
    """
    verbs = 0.0
    for at in range(2, positions - 2):
        token = U(trellis.token[at])
        option = U(trellis.option[at])
        size = U(trellis.size[at])
        if size == 1:
            verbs += chain.is_verb[U(options.state[option])]
            continue
        first = U(out.first[token])
        best_rank = np.float32(-1)
        for k in range(size):
            posterior = out.posteriors[first + k]
            pooled = np.float32(0)
            verbs += posterior * chain.is_verb[U(options.state[option + k])]
            for other in range(size):
                pooled += out.posteriors[first + other] * (
                    options.meaning[option + other] == options.meaning[option + k]
                )
            rank = pooled + posterior / np.float32(1024)  # the option's own posterior breaks ties within a meaning
            if rank > best_rank:
                best_rank = rank
                out.best[token] = option + k
                out.probability[token] = min(pooled, np.float32(1))
    return verbs


@without_refcounts
def _decode_sentences(
    sentences: Ints, kind: Ints, trellis: _Trellis, options: Options, boosted: Floats, chain: Chain, out: ChainResult
) -> None:
    """Tag each sentence into `out`; retry with the `boosted` emission weights if an expected verb seems missing."""
    filled = 0
    for sentence in range(len(sentences) - 1):
        position = 2
        for token in range(U(sentences[sentence]), U(sentences[sentence + 1])):
            option = options.offsets[U(kind[token])]
            size = options.offsets[U(kind[token] + 1)] - option
            trellis.token[position] = token
            trellis.option[position] = option
            trellis.size[position] = size
            out.best[token] = option
            out.probability[token] = 1
            out.first[token] = filled
            out.posteriors[U(filled)] = 1
            filled += size
            position += options.state[U(option)] != SKIPPED_STATE  # a skipped token is overwritten
        for at in (position, position + 1):
            trellis.option[at] = EDGE
            trellis.size[at] = 1
        expects_verb = options.state[trellis.option[position - 1]] == chain.needs_verb and not len(out.counts)
        for weight in (options.weight, boosted):
            _fill_posteriors(position + 2, trellis, options, chain, weight, out)
            if _choose_options(position + 2, trellis, options, chain, out) > 0.5 or not expects_verb:
                break


def forward_backward(sentences: Ints, kind: Ints, options: Options, chain: Chain, out: ChainResult) -> None:
    """Fill `out` with the posteriors of each token's candidate hidden states ("options"), and with the best option.

    `sentences` has the token offsets of the sentences, and `kind` each token's row of `options`. Option 0 is `EDGE`,
    the padding around a sentence.
    """
    positions = int((sentences[1:] - sentences[:-1]).max(initial=0)) + 4
    trellis = _Trellis(
        token=np.zeros(positions, np.int32),
        option=np.full(positions, EDGE, np.int32),
        size=np.ones(positions, np.int32),
        forward=np.empty(positions * _PAIRS, np.float32),
        scale=np.empty(positions, np.float32),
        backward=np.empty(2 * _PAIRS, np.float32),
    )
    boosted = flat(options.weight * np.where(chain.is_verb[options.state], chain.verb_odds, 1), np.float32)
    _decode_sentences(flat(sentences, np.int32), flat(kind, np.int32), trellis, options, boosted, chain, out)

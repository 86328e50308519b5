"""The readings that each token may have, weighted by its spelling and its case, for the chain to choose among."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..core.arrays import Array, offsets_of, ranges
from ..core.kernels.chain import EDGE, PASSED_OVER, Options
from ..core.kernels.compiling import flat
from ..core.kernels.indexing import gather, used
from ..core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ..text.language import Inflection
from ..text.not_prose import Stretch
from ..text.spelling import Shape
from .lexicon import CLOSED_READING, SECOND
from .written import Case, WrittenText


class State(IntEnum):
    """The chain's first states. The inflections follow, and then the classes of grammatical words."""

    NUMBER = EDGE + 1
    NAME = 2
    UNKNOWN = 3
    MARK = 4
    FIRST_INFLECTION = 5
    FIRST_CLASS = FIRST_INFLECTION + Inflection.ADVERB + 1


# How often a word of each `Shape` in the dictionary, or one that it lacks, has each shape in a text. First where the
# case tells nothing, and then where it does. Set by reading labels.
_OTHER_WORD = len(Shape)
_SHAPES = np.array(
    [
        [[1, 1, 1], [1, 1, 1], [1, 0.02, 1], [0.5, 0.5, 0.5]],
        [[1, 0.03, 0.01], [0.02, 1, 0.02], [0.01, 0.02, 1], [0.5, 0.05, 0.3]],
    ],
    np.float32,
)
_VERB_IN_A_NAME = 0.03  # a further factor for a verb or an adverb with a capital
_LEAST_WEIGHT = 0.003  # of a token's whole


@dataclass(frozen=True)
class Lattice:
    kind: Array  # (tokens,) those of one kind have the same options
    options: Options  # the meaning is an entry, or is negative
    reading: Array  # (options,) the lexicon's column, or -1 for a token that it lacks
    form: Array  # (options,) or -1
    tag: Array  # (options,)
    is_typical: Array  # (options,) not an ordinary word with a capital, which is mostly part of a name


def _weights(written: WrittenText, prior: Array, form: Array, shape: Array, told: Array, own: Array) -> Array:
    """(kinds, readings), for kinds that the lexicon has. `own` flags the grammatical words."""
    entries = written.lexicon.entries
    by_case = _SHAPES[told, :, shape]
    weights = prior[form]
    kind, reading = np.nonzero(weights)
    factors = np.vecdot(entries.written[written.lexicon.entry[form[kind], reading]], by_case[kind, :_OTHER_WORD])
    closed = reading == CLOSED_READING
    factors[closed] = by_case[kind[closed], np.where(own[kind[closed]], Shape.SMALL, _OTHER_WORD)]
    factors[np.isin(reading % SECOND, [VERB, ADVERB]) & (told[kind] * shape[kind] > 0)] *= _VERB_IN_A_NAME
    weights[kind, reading] *= factors
    return weights / np.einsum("ij->i", weights)[:, None]


@dataclass(frozen=True)
class Kinds:
    """The tokens that have the same options: those of one type whose case tells as much, and each respelled word.

    Kind 0 is the sentence's edge. The rows of the arrays follow it, and then comes a kind for each `Stretch`.
    """

    of_token: Array  # (tokens,)
    type: Array  # (rows,)
    told: Array  # (rows,) 1 if the case tells anything, and else 0
    form: Array  # (rows,) the lexicon's, or -1


def kinds_of(written: WrittenText) -> Kinds:
    text = written.text
    spelling = written.text.spelling
    respelled = written.respelled
    kind = text.tokens.type * 2 + (written.case != Case.UNKNOWN)
    in_use = used(kind, 2 * len(spelling.key))
    kind = gather(np.cumsum(in_use, dtype=np.int32), kind)
    types, told = np.divmod(np.flatnonzero(in_use), 2)
    shouted = spelling.among(text.language.words.closed)[types] & (told == 0)  # "FIRE AT US"
    form = np.concatenate([np.where(shouted, -1, written.type_form[types]), respelled.value])
    kind[respelled.start] = 1 + len(types) + np.arange(len(respelled))
    types = np.append(types, text.tokens.type[respelled.start])
    told = np.append(told, written.case[respelled.start] != Case.UNKNOWN)
    kind[written.inside[:-1]] = 1 + len(form) + Stretch.NOTHING
    kind[written.not_prose.start] = 1 + len(form) + written.not_prose.value
    return Kinds(kind, types, told, form)


def framed(values: Array, edge: float, stretches: list[int] | float, dtype: type) -> Array:
    """The values of the rows' options, with that of the edge before them and those of the stretches after."""
    return flat(np.concatenate([[edge], values, np.broadcast_to(stretches, len(Stretch))]), dtype)


def option_offsets(row: Array, rows: int) -> Array:
    """`Options.offsets`, given the sorted row of each option. The edge and each stretch have one."""
    return flat(offsets_of(framed(np.bincount(row, minlength=rows), 1, 1, np.int32)), np.int32)


def build_lattice(written: WrittenText, prior: Array, classes: Mapping[str, int], helper: int) -> Lattice:
    """`classes` has the state of each grammatical word, and `helper` that of a split contraction."""
    text = written.text
    lexicon = written.lexicon
    spelling = written.text.spelling
    respelled = written.respelled
    kinds = kinds_of(written)
    types = kinds.type
    told = kinds.told
    form = kinds.form

    own = spelling.values(classes)[types]
    shape = written.shape[types]
    clitics = {
        clitic: classes.get(word, classes.get(clitic, -1)) for clitic, word in text.language.words.clitics.items()
    }
    own[len(own) - len(respelled) :] = spelling.values(clitics)[text.tokens.type[respelled.start]]
    tests = own >= 0, spelling.digit[types], ~spelling.letter[types], shape != Shape.SMALL
    senseless = np.select(tests, [own, State.NUMBER, State.MARK, State.NAME], State.UNKNOWN)
    weights = np.zeros((len(form), prior.shape[1]), np.float32)
    weights[:, CLOSED_READING] = 1
    known = np.flatnonzero(form >= 0)
    weights[known] = _weights(written, prior, form[known], shape[known], told[known], own[known] >= 0)

    row, reading = np.nonzero(weights >= _LEAST_WEIGHT)
    weight = weights[row, reading]
    form = form[row]
    is_named = (told * shape)[row] > 0
    entry = np.where(form >= 0, lexicon.entry[form, reading], -1)
    # The verb "is" belongs to its class as the closed reading of "will" does.
    is_classed = (
        (own[row] >= 0) & (weight > 0.5) & (lexicon.tag[form, CLOSED_READING] == 0) & (shape[row] != Shape.CAPITALS)
    )
    untagged = (entry < 0) | is_classed, is_named & (reading % SECOND == NOUN) & (lexicon.entry[form, ADJECTIVE] < 0)
    state = np.select(untagged, [senseless[row], State.NAME], State.FIRST_INFLECTION + lexicon.tag[form, reading])

    options = Options(
        option_offsets(row, len(weights)),
        framed(state, EDGE, [PASSED_OVER, State.NAME, helper], np.int32),
        framed(weight, 1, 1, np.float32),
        framed(entry, -1, -1, np.int32),
    )
    is_typical = (shape == Shape.SMALL) | ~written.is_ordinary[types]
    return Lattice(
        kinds.of_token,
        options,
        framed(np.where(form >= 0, reading, -1), -1, -1, np.int8),
        framed(form, -1, -1, np.int32),
        framed(lexicon.tag[form, reading] * (form >= 0), 0, 0, np.int8),
        framed(is_typical[row], 0, 0, np.bool_),
    )


def options_of(lattice: Lattice, tokens: Array) -> tuple[Array, Array]:
    """The options of these tokens, end to end, and how many each has."""
    kind = lattice.kind[tokens]
    offsets = lattice.options.offsets
    sizes = offsets[kind + 1] - offsets[kind]
    return ranges(offsets[kind], sizes), sizes

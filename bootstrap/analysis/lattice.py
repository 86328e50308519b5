"""The part-of-speech tagger's lattice: each token's candidate readings ("options"), weighted by spelling and case."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..core.arrays import Array, Floats, Ints, Mask, offsets_of
from ..core.kernels.chain import EDGE, SKIPPED_STATE, Options
from ..core.kernels.compiling import flat
from ..core.kernels.indexing import gather, mark_used
from ..core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ..text.language import Inflection
from ..text.not_prose import SpanRole
from ..text.spelling import Shape
from .lexicon import CLOSED_READING, SECOND
from .written import Case, WrittenText


class TaggerState(IntEnum):
    """The numbers of the tagger's special states. A state per inflection follows, then one per function word class."""

    NUMBER = EDGE + 1
    NAME = 2
    UNKNOWN = 3
    MARK = 4
    FIRST_INFLECTION = 5
    FIRST_CLASS = FIRST_INFLECTION + Inflection.ADVERB + 1


# The likelihood of a token's shape, indexed by [whether its case is informative, the dictionary's `Shape` for the word
# or `_OTHER_WORD` if it has none, the token's `Shape`]. Set by reading labels.
_OTHER_WORD = len(Shape)
_SHAPE_LIKELIHOODS = np.array(
    [
        [[1, 1, 1], [1, 1, 1], [1, 0.02, 1], [0.5, 0.5, 0.5]],
        [[1, 0.03, 0.01], [0.02, 1, 0.02], [0.01, 0.02, 1], [0.5, 0.05, 0.3]],
    ],
    np.float32,
)
_VERB_IN_A_NAME = 0.03  # a further factor for a verb or an adverb with a capital
_MIN_OPTION_PROBABILITY = 0.003  # less likely options are pruned


@dataclass(frozen=True)
class Lattice:
    """The candidate tags and lemmas ("options") of a text's tokens, as parallel arrays that similar tokens share."""

    kind: Ints  # (tokens,) tokens of one kind have the same options; see `TokenKinds`
    options: Options  # an option's `meaning` is its entry, or is negative
    reading: Ints  # (options,) the lexicon's column, or -1 for a token that it lacks
    form: Ints  # (options,) the lexicon's row, or -1
    tag: Ints  # (options,) an `Inflection`
    is_typical: Mask  # (options,) false for a capitalised ordinary word, which is usually part of a name


def _weights(
    written: WrittenText, prior: Floats, form: Ints, shape: Ints, case_known: Ints, is_function_word: Mask
) -> Floats:
    """Return each word's part-of-speech probabilities: `prior[form]` times the likelihood of its capitalisation."""
    entries = written.lexicon.entries
    by_case = _SHAPE_LIKELIHOODS[case_known, :, shape]
    weights = prior[form]
    kind, reading = np.nonzero(weights)
    factors = np.vecdot(entries.written[written.lexicon.entry[form[kind], reading]], by_case[kind, :_OTHER_WORD])
    closed = reading == CLOSED_READING
    factors[closed] = by_case[kind[closed], np.where(is_function_word[kind[closed]], Shape.SMALL, _OTHER_WORD)]
    factors[np.isin(reading % SECOND, [VERB, ADVERB]) & (case_known[kind] * shape[kind] > 0)] *= _VERB_IN_A_NAME
    weights[kind, reading] *= factors
    return weights / np.einsum("ij->i", weights)[:, None]


@dataclass(frozen=True)
class TokenKinds:
    """Tokens grouped into "kinds" with the same candidate tags, so that the candidates are computed once per kind.

    A kind is a token type with whether its case is informative, or else one split word or clitic. Kind 0 is the
    sentence boundary. Row `i` of the arrays is kind `i + 1`, and one more kind follows for each `SpanRole`.
    """

    of_token: Ints  # (tokens,) each token's kind
    type: Ints  # (rows,)
    case_known: Ints  # (rows,) 1 if the case is informative, else 0
    form: Ints  # (rows,) the lexicon's row, or -1


def kinds_of(written: WrittenText) -> TokenKinds:
    """Group a text's tokens by spelling and by whether their case is informative, which decide their candidate tags."""
    text = written.text
    spelling = written.text.spelling
    respelled = written.respelled
    kind = text.tokens.type * 2 + (written.case != Case.UNKNOWN)
    in_use = mark_used(kind, 2 * len(spelling.key))
    kind = gather(np.cumsum(in_use, dtype=np.int32), kind)
    types, case_known = np.divmod(np.flatnonzero(in_use), 2)
    shouted = spelling.among(text.language.words.closed)[types] & (case_known == 0)  # "FIRE AT US"
    form = np.concatenate([np.where(shouted, -1, written.type_form[types]), respelled.value])
    kind[respelled.start] = 1 + len(types) + np.arange(len(respelled))
    types = np.append(types, text.tokens.type[respelled.start])
    case_known = np.append(case_known, written.case[respelled.start] != Case.UNKNOWN)
    kind[written.inside[:-1]] = 1 + len(form) + SpanRole.NOTHING
    kind[written.not_prose.start] = 1 + len(form) + written.not_prose.value
    return TokenKinds(kind, types, case_known, form)


def framed(values: Array, edge: float, non_prose: list[int] | float, dtype: type) -> Array:
    """Return a lattice column: `edge` for the sentence boundary, `values`, and `non_prose` for each `SpanRole`."""
    return flat(np.concatenate([[edge], values, np.broadcast_to(non_prose, len(SpanRole))]), dtype)


def option_offsets(row: Ints, rows: int) -> Ints:
    """Return the offsets at which each kind of token's candidate tags start, given each candidate's kind in `row`.

    `row` is sorted, and `rows` counts the kinds. The sentence boundary and each `SpanRole` get one candidate each.
    """
    return flat(offsets_of(framed(np.bincount(row, minlength=rows), 1, 1, np.int32)), np.int32)


def build_lattice(written: WrittenText, prior: Floats, classes: Mapping[str, int], helper: int) -> Lattice:
    """Build the part-of-speech tagger's lattice for a text, from each word form's `prior` over parts of speech.

    `classes` maps each function word to its state, and `helper` is the state of a split contraction.
    """
    text = written.text
    lexicon = written.lexicon
    spelling = written.text.spelling
    respelled = written.respelled
    kinds = kinds_of(written)
    types = kinds.type
    case_known = kinds.case_known
    form = kinds.form

    class_state = spelling.values(classes)[types]
    shape = written.shape[types]
    clitics = {
        clitic: classes.get(word, classes.get(clitic, -1)) for clitic, word in text.language.words.clitics.items()
    }
    class_state[len(class_state) - len(respelled) :] = spelling.values(clitics)[text.tokens.type[respelled.start]]
    tests = class_state >= 0, spelling.digit[types], ~spelling.letter[types], shape != Shape.SMALL
    default_state = np.select(
        tests, [class_state, TaggerState.NUMBER, TaggerState.MARK, TaggerState.NAME], TaggerState.UNKNOWN
    )
    weights = np.zeros((len(form), prior.shape[1]), np.float32)
    weights[:, CLOSED_READING] = 1
    known = np.flatnonzero(form >= 0)
    weights[known] = _weights(written, prior, form[known], shape[known], case_known[known], class_state[known] >= 0)

    row, reading = np.nonzero(weights >= _MIN_OPTION_PROBABILITY)
    weight = weights[row, reading]
    form = form[row]
    is_named = (case_known * shape)[row] > 0
    entry = np.where(form >= 0, lexicon.entry[form, reading], -1)
    # A listed word's main reading takes its class's state even if it has an entry, as the verb "is" does.
    is_classed = (
        (class_state[row] >= 0)
        & (weight > 0.5)
        & (lexicon.tag[form, CLOSED_READING] == 0)
        & (shape[row] != Shape.CAPITALS)
    )
    untagged = (entry < 0) | is_classed, is_named & (reading % SECOND == NOUN) & (lexicon.entry[form, ADJECTIVE] < 0)
    state = np.select(
        untagged, [default_state[row], TaggerState.NAME], TaggerState.FIRST_INFLECTION + lexicon.tag[form, reading]
    )

    options = Options(
        option_offsets(row, len(weights)),
        framed(state, EDGE, [SKIPPED_STATE, TaggerState.NAME, helper], np.int32),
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

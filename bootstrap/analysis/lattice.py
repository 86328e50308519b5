"""The part-of-speech tagger's lattice: each token's candidate readings ("options"), weighted by spelling and case."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, Floats, Ints, Mask, first_true, offsets_of
from ..core.kernels.chain import EDGE, SKIPPED_STATE, Options
from ..core.kernels.compiling import as_read_only, compiled, flat, inlined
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
_NO_WORD = np.array([EDGE, -1, -1, -1, 0], np.int32)  # the option of a boundary, as `_list_options` would write it
# As plain integers, for the kernel.
_SMALL = int(Shape.SMALL)
_CAPITALS = int(Shape.CAPITALS)
_NAME = int(TaggerState.NAME)
_FIRST_INFLECTION = int(TaggerState.FIRST_INFLECTION)


@dataclass(frozen=True)
class Lattice:
    """The candidate tags and lemmas ("options") of a text's tokens, as parallel arrays that similar tokens share."""

    kinds: "TokenKinds"  # tokens of one kind have the same options
    options: Options  # an option's `meaning` is its entry, or is negative
    reading: Ints  # (options,) the lexicon's column, or -1 for a token that it lacks
    form: Ints  # (options,) the lexicon's row, or -1
    tag: Ints  # (options,) an `Inflection`

    def by_option(self, of_row: Mask) -> Mask:
        """Map a mask of the rows of `kinds` to their options. It is false for a boundary and for what is no prose."""
        return framed(of_row, 0, 0, np.bool_).repeat(np.diff(self.options.offsets))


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
    respelled = written.respelled
    is_informative = written.case != Case.UNKNOWN
    type_and_case = text.tokens.type * 2 + is_informative
    in_focus = type_and_case if written.focus is None else type_and_case[written.focus]
    used = mark_used(in_focus, 2 * len(text.spelling.key)).nonzero()[0]
    types = used >> 1
    case_known = used & 1
    form = written.type_form[types]
    form[text.spelling.among(text.language.words.closed)[types] & (case_known == 0)] = -1  # "FIRE AT US"

    first_role = 1 + len(used) + len(respelled)
    number = np.zeros(2 * len(text.spelling.key), np.int32)
    number[used] = np.arange(1, len(used) + 1)
    kind = gather(number, type_and_case)
    if len(respelled):
        kind[respelled.start] = np.arange(1 + len(used), first_role)
        types = np.append(types, text.tokens.type[respelled.start])
        case_known = np.append(case_known, is_informative[respelled.start])
        form = np.append(form, respelled.value)
    kind[written.inside[:-1]] = first_role + SpanRole.NOTHING
    kind[written.not_prose.start] = first_role + written.not_prose.value
    if written.focus is not None:
        kind[~written.focus] = first_role + SpanRole.NOTHING
    return TokenKinds(kind, types, case_known, form)


def framed(values: Array, edge: float, non_prose: list[int] | float, dtype: type) -> Array:
    """Return a lattice column: `edge` for the sentence boundary, `values`, and `non_prose` for each `SpanRole`."""
    return flat(np.concatenate([[edge], values, np.broadcast_to(non_prose, len(SpanRole))]), dtype)


def option_offsets(row: Ints, rows: int) -> Ints:
    """Return the offsets at which each kind of token's candidate tags start, given each candidate's kind in `row`.

    `row` is sorted, and `rows` counts the kinds. The sentence boundary and each `SpanRole` get one candidate each.
    """
    return flat(offsets_of(framed(np.bincount(row, minlength=rows), 1, 1, np.int32)), np.int32)


class _KindArrays(NamedTuple):
    """What decides the candidate tags of each kind of token. Each array is (rows,), as in `TokenKinds`."""

    form: Ints
    case_known: Ints
    shape: Ints
    class_state: Ints  # that of a function word, or -1
    default_state: Ints  # for a reading with no wordnet entry


class _FormTables(NamedTuple):
    """The lexicon's tables, as the kernel takes them."""

    prior: Floats  # (forms, readings)
    entry: Ints  # (forms, readings)
    tag: Ints  # (forms, readings)
    written: Floats  # (entries, shapes)


@inlined
def _weigh_readings(kinds: _KindArrays, row: int, tables: _FormTables, weights: Floats) -> None:
    """Set `weights` to one kind's probability of each reading: its prior times the likelihood of its capitalisation."""
    form = kinds.form[row]
    shape = kinds.shape[row]
    case_known = kinds.case_known[row]
    weights[:] = 0
    if form < 0:
        weights[CLOSED_READING] = 1
        return
    for reading in range(len(weights)):
        if tables.prior[form, reading] == 0:
            continue
        likelihood = np.float32(0)
        if reading == CLOSED_READING:
            likelihood = _SHAPE_LIKELIHOODS[case_known, _SMALL if kinds.class_state[row] >= 0 else _OTHER_WORD, shape]
        else:
            for listed in range(_OTHER_WORD):
                share = tables.written[tables.entry[form, reading], listed]
                likelihood += share * _SHAPE_LIKELIHOODS[case_known, listed, shape]
        if reading % SECOND in (VERB, ADVERB) and case_known * shape > 0:
            likelihood *= np.float32(_VERB_IN_A_NAME)
        weights[reading] = tables.prior[form, reading] * likelihood
    weights /= weights.sum()


@inlined
def _state_of(kinds: _KindArrays, row: int, tables: _FormTables, reading: int, weight: float) -> int:
    """Return the tagger's state for one reading of one kind of token."""
    form = kinds.form[row]
    state = kinds.default_state[row]
    if form >= 0 and tables.entry[form, reading] >= 0:
        # A listed word's main reading keeps its class's state even if it has an entry, as the verb "is" does.
        is_listed = kinds.class_state[row] >= 0 and tables.tag[form, CLOSED_READING] == 0
        if not (is_listed and weight > 0.5 and kinds.shape[row] != _CAPITALS):
            is_named = kinds.case_known[row] * kinds.shape[row] > 0
            is_name = is_named and reading % SECOND == NOUN and tables.entry[form, ADJECTIVE] < 0
            state = _NAME if is_name else _FIRST_INFLECTION + tables.tag[form, reading]
    return state


@compiled
def _list_options(kinds: _KindArrays, tables: _FormTables, offsets: Ints, out: Ints, weight: Floats) -> int:
    """List each kind's likely readings as options, from the second on. Return the index after the last.

    `out` is (options, 5), with columns for the state, entry, reading, form and tag. `offsets[row + 2]` is set to the
    end of each kind's options.
    """
    weights = np.empty(tables.prior.shape[1], np.float32)
    option = 1
    for row in range(len(kinds.form)):
        form = kinds.form[row]
        _weigh_readings(kinds, row, tables, weights)
        for reading in range(len(weights)):
            if weights[reading] >= np.float32(_MIN_OPTION_PROBABILITY):
                weight[option] = weights[reading]
                out[option, 0] = _state_of(kinds, row, tables, reading, weights[reading])
                out[option, 1] = tables.entry[form, reading] if form >= 0 else -1
                out[option, 2] = reading if form >= 0 else -1
                out[option, 3] = form
                out[option, 4] = tables.tag[form, reading] if form >= 0 else 0
                option += 1
        offsets[row + 2] = option
    return option


def _kind_arrays(written: WrittenText, kinds: TokenKinds, classes: Mapping[str, int]) -> _KindArrays:
    text = written.text
    spelling = text.spelling
    class_state = spelling.values(classes)[kinds.type]
    if len(written.respelled):
        words = text.language.words.clitics
        clitics = {clitic: classes.get(word, classes.get(clitic, -1)) for clitic, word in words.items()}
        class_state[-len(written.respelled) :] = spelling.values(clitics)[text.tokens.type[written.respelled.start]]
    shape = written.shape[kinds.type]
    tests = {
        TaggerState.NUMBER: spelling.digit[kinds.type],
        TaggerState.MARK: ~spelling.letter[kinds.type],
        TaggerState.NAME: shape != Shape.SMALL,
    }
    by_spelling = first_true(tests, np.full(len(shape), TaggerState.UNKNOWN))
    default_state = np.where(class_state >= 0, class_state, by_spelling)
    return _KindArrays(*np.array([kinds.form, kinds.case_known, shape, class_state, default_state], np.int32))


def build_lattice(written: WrittenText, prior: Floats, classes: Mapping[str, int], helper: int) -> Lattice:
    """Build the part-of-speech tagger's lattice for a text, from each word form's `prior` over parts of speech.

    `classes` maps each function word to its state, and `helper` is the state of a split contraction.
    """
    lexicon = written.lexicon
    kinds = kinds_of(written)
    arrays = _kind_arrays(written, kinds, classes)
    tables = _FormTables(
        as_read_only(prior, np.float32),
        as_read_only(lexicon.entry, np.int32),
        as_read_only(lexicon.tag, np.int8),
        as_read_only(lexicon.entries.written, np.float32),
    )
    rows = len(kinds.form)
    capacity = 1 + rows * prior.shape[1] + len(SpanRole)
    offsets = np.arange(rows + 2 + len(SpanRole), dtype=np.int32)
    table = np.empty((capacity, len(_NO_WORD)), np.int32)
    weight = np.empty(capacity, np.float32)
    roles = _list_options(arrays, tables, offsets, table, weight)

    count = roles + len(SpanRole)
    for no_word in (0, slice(roles, count)):
        table[no_word] = _NO_WORD
        weight[no_word] = 1
    state, entry, reading, form, tag = table[:count].T.copy()
    state[roles:] = SKIPPED_STATE, _NAME, helper
    offsets[rows + 1 :] = range(roles, count + 1)
    options = Options(
        flat(offsets, np.int32), flat(state, np.int32), flat(weight[:count].copy(), np.float32), flat(entry, np.int32)
    )
    return Lattice(kinds, options, reading.astype(np.int8), form, tag.astype(np.int8))

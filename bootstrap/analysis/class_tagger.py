"""Part-of-speech tagging for a language with a `TagSet`: a hidden Markov model with fixed transitions.

Each word's possible classes come from the language's morphology, so the tagger needs no wordnet. Expectation
maximisation on the corpus re-estimates each form's class probabilities ("shares"). A wordnet contributes its own prior,
and maps each class to an entry.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, Floats, Ints, Mask, find, rank_in_run
from ..core.hashing import hash_strings
from ..core.kernels.chain import EDGE, MAX_OPTIONS, SKIPPED_STATE, Chain, Options
from ..core.kernels.compiling import flat
from ..core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, POS, VERB
from ..text.language import Inflection, TagSet, WordClass
from ..text.spelling import Shape
from .lattice import Lattice, TokenKinds, framed, kinds_of, option_offsets
from .lexicon import CLOSED_READING, SECOND, Lexicon
from .morphology import VERB_CLASSES, ClassTable
from .pos import ChainReadings
from .written import Case, WrittenText

_OPEN = slice(1, 1 + len(WordClass))  # the states of the word classes
_NAME = _OPEN.start + WordClass.NAME
_FINITE_STATES = ("FINITE", "auxiliary", "copula")
# Each state's part of speech, and the fallback if the wordnet has no entry for that one.
_POS_OF_STATE = {
    "NOUN": (NOUN, ADJECTIVE),
    "ADJECTIVE": (ADJECTIVE, NOUN),
    "PARTICIPLE": (VERB, ADJECTIVE),
    "NAME": (NOUN, ADJECTIVE),
    "number": (ADJECTIVE, NOUN),
    **dict.fromkeys(["ADVERB", "negation"], (ADVERB, ADVERB)),
    **dict.fromkeys([*_FINITE_STATES, "INFINITIVE", "GERUND"], (VERB, VERB)),
}
_TAGS = {
    "INFINITIVE": Inflection.VERB,
    "PARTICIPLE": Inflection.VERB_ED,
    "GERUND": Inflection.VERB_ING,
    **dict.fromkeys(_FINITE_STATES, Inflection.VERB_S),
}
_CLASS_OF_TAG = np.zeros(len(Inflection), np.int8)
_CLASS_OF_TAG[[Inflection.ADJECTIVE, Inflection.ADVERB]] = WordClass.ADJECTIVE, WordClass.ADVERB
_CLASS_OF_TAG[[Inflection.VERB_S, Inflection.VERB, Inflection.VERB_ED, Inflection.VERB_ING]] = VERB_CLASSES

# Chosen with the transitions, and on the Spanish and French dev sets of XL-WSD.
_WORDNET_WEIGHT = 0.3  # of the wordnet's class probabilities, mixed with the morphology's
_PRIOR_USES = 10.0  # the pseudo-count of that prior, against the counts in the corpus
_ITERATIONS = 3
_ODD_CASE = 0.02  # a factor for a class that is not normally written in this case
_CAPITAL_NOMINAL = 0.3  # a factor for a noun or an adjective with a capital, which is mostly part of a name
_VERB_ODDS = 8.0  # for finite verbs, in a sentence that seems to have none
_MIN_OPTION_PROBABILITY = 0.002  # less likely options are pruned


def _empty() -> Array:
    return np.zeros(0, np.float32)


@dataclass(frozen=True)
class ClassModel:
    """The parameters of the fixed-transition part-of-speech tagger: a `TagSet`, and word classes fitted on a corpus.

    Empty if the language uses the unsupervised tagger, `PosModel`.
    """

    states: pa.Array | None = None
    lift: Floats = field(default_factory=_empty)  # (states, states, states) P(state | previous two) / P(state)
    words: Ints = field(default_factory=_empty)  # (function words,) sorted hashes
    word_shares: Floats = field(default_factory=_empty)  # (function words, states) P(state | word)
    seen: ClassTable = field(default_factory=ClassTable)  # the re-estimated class probabilities of the corpus's words

    @staticmethod
    def of(tag_set: TagSet) -> "ClassModel":
        keys = hash_strings(list(tag_set.shares))
        shares = np.array(
            [[word_shares.get(state, 0) for state in tag_set.states] for word_shares in tag_set.shares.values()]
        )
        order = np.argsort(keys)
        return ClassModel(pa.array(tag_set.states), tag_set.lift, keys[order], shares[order].astype(np.float32))

    @cached_property
    def names(self) -> list[str]:
        """The names of the tagger's states."""
        return [] if self.states is None else self.states.to_pylist()


def _wordnet_shares(lexicon: Lexicon, form: Ints) -> Floats:
    """Return (forms, classes) word class probabilities from the wordnet's counts, for the lexicon rows `form`."""
    shares = np.zeros((len(form), len(WordClass)), np.float32)
    for reading in {*range(lexicon.prior.shape[1])} - {CLOSED_READING}:
        shares[np.arange(len(form)), _CLASS_OF_TAG[lexicon.tag[form, reading]]] += lexicon.prior[form, reading]
    return shares / (shares.sum(axis=1, keepdims=True) + 1e-9)


def _dictionary_shares(written: WrittenText, types: Ints, form: Ints) -> Floats:
    """Return the (types, classes) prior class probabilities of content words, from morphology and wordnet."""
    spelling = written.text.spelling
    lexicon = written.lexicon
    keys = written.host_keys[types]
    shares = lexicon.morphology.shares(spelling.folded.take(types), keys)
    shares[form >= 0] += _WORDNET_WEIGHT * (_wordnet_shares(lexicon, form[form >= 0]) - shares[form >= 0])
    has_clitic = np.flatnonzero(keys != spelling.key[types])
    shares[has_clitic] = 0
    shares[has_clitic, WordClass.INFINITIVE] = 1  # verb + clitic is distributed like an infinitive
    return shares


def _with_case(shares: Floats, shape: Ints, case_known: Ints, capitalises_nouns: bool) -> Floats:
    """Reweight (words, classes) probabilities by each word's capitalisation, where `case_known` is 1."""
    shares = shares.copy()
    is_capital = (case_known == 1) & (shape != Shape.SMALL)
    is_small = (case_known == 1) & (shape == Shape.SMALL)
    factors = np.full(len(WordClass), _ODD_CASE, np.float32)
    if capitalises_nouns:
        shares[is_small, WordClass.NOUN] *= _ODD_CASE**2
        factors[WordClass.NOUN] = 1
    else:
        factors[[WordClass.NOUN, WordClass.ADJECTIVE]] = _CAPITAL_NOMINAL
    shares[is_capital] *= factors
    shares[is_capital, WordClass.NAME] = _CAPITAL_NOMINAL
    shares[is_small, WordClass.NOUN] += shares[is_small, WordClass.NAME] * _ODD_CASE
    shares[is_small, WordClass.NAME] = 0
    return shares / (np.einsum("ij->i", shares)[:, None] + 1e-9)


def _state_weights(written: WrittenText, kinds: TokenKinds, model: ClassModel) -> Floats:
    """Return the context-free probability of each tagger state for each kind of token (a spelling and its case).

    Punctuation with no state gets a row of zeros.
    """
    text = written.text
    spelling = written.text.spelling
    shape = written.shape[kinds.type]
    shares = model.seen.look_up(spelling.key[kinds.type])
    unseen = np.flatnonzero(~shares.any(axis=1))
    shares[unseen] = _dictionary_shares(written, kinds.type[unseen], kinds.form[unseen])
    shares = _with_case(shares, shape, kinds.case_known, text.language.capitalises_nouns)

    weights = np.zeros((len(kinds.type), len(model.names)), np.float32)
    word = find(model.words, spelling.key[kinds.type])
    weights[word >= 0] = model.word_shares[word[word >= 0]]
    # Unforced capitals indicate an abbreviation, and in German one capital indicates a noun: "das Sein".
    is_named = (kinds.case_known == 1) & (kinds.form >= 0) & (shape == Shape.CAPITALS)
    if text.language.capitalises_nouns:
        is_named |= (kinds.case_known == 1) & (shape != Shape.SMALL) & (weights.sum(axis=1) < 0.999)
    weights[is_named] *= _ODD_CASE
    open_share = (1 - weights.sum(axis=1)).clip(0) * spelling.letter[kinds.type]
    weights[:, _OPEN] += open_share[:, None] * shares
    weights[spelling.digit[kinds.type], model.names.index("number")] = 1
    return weights


def _readings(lexicon: Lexicon, form: Ints, state: Ints, names: list[str]) -> Ints:
    """Return the lexicon column (part of speech) for each pair of a lexicon row `form` and a tagger `state`.

    Each state has a usual and a fallback part of speech. The fallback is used if the word has only that one, or if a
    name is more often an adjective than a noun.
    """
    parts = np.array([_POS_OF_STATE.get(name, (CLOSED_READING, CLOSED_READING)) for name in names])
    usual: Ints = parts[state, 0]
    fallback: Ints = parts[state, 1]
    uses_fallback = (form >= 0) & (lexicon.entry[form, usual] < 0) & (lexicon.entry[form, fallback] >= 0)
    is_adjective = lexicon.prior[form, ADJECTIVE] > lexicon.prior[form, NOUN]  # "Europeo" in an organisation's name
    uses_fallback |= (form >= 0) & (state == _NAME) & is_adjective
    return np.where(uses_fallback, fallback, usual)


def _build_lattice(written: WrittenText, model: ClassModel) -> Lattice:
    """Build the tagger's lattice: the states that each token may have, each with a weight and a wordnet entry."""
    lexicon = written.lexicon
    kinds = kinds_of(written)
    weights = _state_weights(written, kinds, model)
    weights[~weights.any(axis=1), EDGE] = 1  # punctuation, which the chain then skips
    row, state = np.nonzero(weights >= _MIN_OPTION_PROBABILITY)
    weight = weights[row, state]
    reading = _readings(lexicon, kinds.form[row], state, model.names)

    # Where a form has two entries in one part of speech, they share the option's weight.
    form = kinds.form[row]
    double = np.flatnonzero((form >= 0) & (reading != CLOSED_READING))
    double = double[lexicon.entry[form[double], reading[double] + SECOND] >= 0]
    first = lexicon.prior[form[double], reading[double]]
    second = lexicon.prior[form[double], reading[double] + SECOND]
    second_weight = weight[double] * second / (first + second)
    weight[double] -= second_weight
    weight = np.append(weight, second_weight)
    reading = np.append(reading, reading[double] + SECOND)
    row = np.append(row, row[double])
    state = np.append(state, state[double])

    order = np.lexsort((-weight, row))
    order = order[rank_in_run(row[order]) < MAX_OPTIONS]
    row = row[order]
    state = state[order]
    weight = weight[order]
    reading = reading[order]
    form = kinds.form[row]
    entry = np.where(form >= 0, lexicon.entry[form, reading], -1)
    verb_tag = np.array([_TAGS.get(name, 0) for name in model.names])[state]
    tag = np.where(reading % SECOND == VERB, verb_tag, lexicon.tag[form, reading] * (entry >= 0))
    is_word = written.text.spelling.letter[kinds.type[row]]
    options = Options(
        option_offsets(row, len(weights)),
        framed(np.where(state == EDGE, SKIPPED_STATE, state), EDGE, [SKIPPED_STATE, _NAME, SKIPPED_STATE], np.int32),
        framed(weight, 1, 1, np.float32),
        framed(np.where(entry >= 0, entry, -1 - reading), -1, -1, np.int32),
    )
    return Lattice(
        kinds,
        options,
        reading=framed(np.where(is_word, reading, -1), -1, -1, np.int8),
        form=framed(form, -1, -1, np.int32),
        tag=framed(tag, 0, 0, np.int8),
    )


def read_classes(written: WrittenText, model: ClassModel) -> ChainReadings:
    """Tag a text with the fixed-transition hidden Markov model."""
    names = model.names
    chain = Chain(flat(model.lift, np.float32), np.isin(names, _FINITE_STATES), names.index("."), _VERB_ODDS)
    return ChainReadings(_build_lattice(written, model), written.text.sentence_offsets, chain)


def plausible_pos(written: WrittenText, tokens: Ints) -> Mask:
    """Return a (tokens, parts of speech) mask of what each token may be because the dictionary of forms has gaps.

    A content word may be a noun or adjective if the dictionary lacks it, a verb if it is in lower case and not listed
    as one, and an adverb if not listed as one. A word that is a heading by itself has no context, and may be anything.
    """
    text = written.text
    types = written.text.tokens.type[tokens]
    shares = written.lexicon.morphology.forms.look_up(written.host_keys[types])
    is_content = ~text.spelling.among(text.language.words.not_context)[types]
    is_small = written.case[tokens] == Case.SMALL
    if text.language.capitalises_nouns:
        is_small &= written.shape[types] == Shape.SMALL
    is_unlisted = is_content & ~shares.any(axis=1)
    plausible = np.zeros((len(tokens), len(POS)), bool)
    plausible[:, NOUN] = is_unlisted & ~(is_small & text.language.capitalises_nouns)
    plausible[:, VERB] = is_content & (written.shape[types] == Shape.SMALL) & ~shares[:, VERB_CLASSES].any(axis=1)
    plausible[:, ADJECTIVE] = is_unlisted
    plausible[:, ADVERB] = is_content & (shares[:, WordClass.ADVERB] == 0)
    following = text.tokens.type.take(tokens + 1, mode="clip")
    ends_sentence = text.sentence.take(tokens + 1, mode="clip") != text.sentence[tokens]
    is_heading = text.initial[tokens] & (text.spelling.among(":")[following] | ends_sentence)
    plausible[is_heading & is_content] = True
    return plausible


def _seen_shares(written: WrittenText, model: ClassModel) -> ClassTable:
    """Re-estimate each word's class probabilities by one EM step: its expected counts plus its dictionary prior."""
    text = written.text
    readings = read_classes(written, model)
    is_content = text.spelling.letter & (find(model.words, text.spelling.key) < 0)
    keys, first, word = np.unique(text.spelling.key, return_index=True, return_inverse=True)
    token = text.tokens.where(is_content)
    posteriors = readings.of_options(token)
    options = posteriors.option
    word_class = readings.lattice.options.state[options] - _OPEN.start
    kinds = readings.lattice.kinds
    is_typical = kinds.case_known * written.shape[kinds.type] == 0  # a needless capital is usually part of a name
    counted = readings.lattice.by_option(is_typical)[options] | text.language.capitalises_nouns
    counted &= (word_class >= 0) & (word_class < WordClass.NAME)
    cell = np.repeat(word[text.tokens.type[token]], posteriors.sizes) * len(WordClass) + word_class
    counts = np.bincount(cell[counted], posteriors.probability[counted], len(keys) * len(WordClass)).reshape(
        -1, len(WordClass)
    )
    seen = np.flatnonzero(counts.any(axis=1))
    prior = _dictionary_shares(written, first[seen], written.type_form[first[seen]])
    return ClassTable.of(keys[seen], counts[seen] + _PRIOR_USES * prior)


def fit_classes(written: WrittenText, tag_set: TagSet) -> ClassModel:
    """Re-estimate each word's class probabilities on a text, by expectation maximisation."""
    model = ClassModel.of(tag_set)
    for _ in range(_ITERATIONS):
        model = replace(model, seen=_seen_shares(written, model))
    return model

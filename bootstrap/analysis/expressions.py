"""Find multiword expressions: compounds, idioms, and phrasal verbs whether adjacent or split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, Ints, Mask, equals_any
from ..core.hashing import hash_pair
from ..core.kernels.indexing import find_hashes, gather
from ..core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ..text.spelling import Shape
from ..text.tokens import Spans
from .lexicon import CLOSED_READING
from .pos import TaggedWords
from .written import Case, WrittenText

LONGEST_PHRASE = 4  # the most tokens of a noun phrase that are examined

# The share of a plain verb's uses in which a particle or a rare preposition happens to follow it.
_COINCIDENCE_RATE = 0.003
_OPEN_WORD_RATE = 1e-4  # twenty times the chance rate, among the 200,000 words that WordNet counted
_CERTAIN_VERB = 0.9  # a probability
_NO_PROBABILITIES = np.zeros(0, np.float32)


@dataclass(frozen=True)
class Neighbourhood:
    """Vectorised tests on tokens near some anchor tokens.

    Each method takes one token index per anchor, and returns False where it lies outside that anchor's sentence.
    """

    written: WrittenText
    words: TaggedWords
    anchor: Ints  # (anchors,) token indices

    @cached_property
    def _sentence(self) -> tuple[Ints, Ints]:
        """The indices of the first token of each anchor's sentence, and one past its last."""
        offsets = self.written.text.sentence_offsets
        sentence = self.written.text.sentence.take(self.anchor)
        return gather(offsets, sentence), gather(offsets[1:], sentence)

    def _inside(self, token: Ints) -> Mask:
        return (token >= self._sentence[0]) & (token < self._sentence[1])

    def has(self, token: Ints, types: Mask) -> Mask:
        """Return whether each token's type is set in the mask `types`. False outside the sentence being examined."""
        return self._inside(token) & gather(types, self.written.text.tokens.type.take(token, mode="clip"))

    def is_read_as(self, token: Ints, pos: int) -> Mask:
        """Return whether each token has the part of speech `pos`. False outside the sentence being examined."""
        return self._inside(token) & (self.words.pos.take(token, mode="clip") == pos)

    def is_determiner(self, token: Ints) -> Mask:
        """Return whether each token is a determiner or a number."""
        text = self.written.text
        return self.has(token, text.spelling.among(text.language.words.determiners) | text.spelling.digit)

    def is_noun(self, token: Ints) -> Mask:
        """Return whether each token is a noun, or a content word that the wordnet lacks."""
        spelling = self.written.text.spelling
        words = self.written.text.language.words
        unknown = spelling.letter & (self.written.type_form < 0) & ~spelling.among(words.closed)
        return self.is_read_as(token, NOUN) | self.has(token, unknown)

    def is_pronoun(self, token: Ints) -> Mask:
        """Return whether each token is a pronoun that can be a verb's object."""
        return self.has(token, self.written.text.spelling.among(self.written.text.language.words.objects))

    def starts_phrase(self, token: Ints) -> Mask:
        """Return whether each token can start a noun phrase: a noun, adjective, determiner or object pronoun."""
        is_word = self.is_noun(token) | self.is_read_as(token, ADJECTIVE)
        return is_word | self.is_determiner(token) | self.is_pronoun(token)

    def names_place(self, token: Ints) -> Mask:
        """Return whether the noun phrase that starts at each token denotes a location, as "the back kitchen" does."""
        head = token
        continues = self.is_determiner(token)
        for _ in range(LONGEST_PHRASE):
            continues &= self.is_noun(head + 1) | self.is_read_as(head + 1, ADJECTIVE)
            head = head + continues
        is_place = self.written.lexicon.entries.is_place[self.words.entry.take(head, mode="clip")]
        return self.is_read_as(head, NOUN) & is_place


@dataclass(frozen=True)
class Expressions:
    """The multiword expressions found in a text."""

    spans: Spans  # the value is the entry. A split phrasal verb's span covers only the verb
    pos: Ints  # (expressions,)
    probability: Floats  # (expressions,) that the words are this entry
    tokens: Ints  # the tokens of the adjacent expressions, and the particles of the split ones


@dataclass(frozen=True)
class _ScoredMatches:
    spans: Spans  # the value is the entry
    pos: Ints  # (spans,)
    probability: Floats  # (spans,)


def _phrasal_probability(written: WrittenText, words: TaggedWords, verb: Ints, last: Ints, entry: Ints) -> Floats:
    """Return the probability that each verb and the function word `last` form the phrasal verb `entry`."""
    if not len(verb):
        return _NO_PROBABILITIES
    text = written.text
    entries = written.lexicon.entries
    near = Neighbourhood(written, words, verb)
    lists = text.language.words
    plain = written.lexicon.entry[written.form[verb], VERB]
    plain = np.where((words.pos[verb] == VERB) | (plain < 0), words.entry[verb], plain)
    per_mille = text.spelling.values(lists.beside_words)[text.tokens.type[last]]
    rate = np.where((per_mille > 0) & (last == verb + 1), per_mille / 1000, _COINCIDENCE_RATE)
    coincidences = entries.uses[plain] * rate
    is_direction = near.has(last, text.spelling.among(lists.directions))
    is_literal = entries.is_directed[plain] & is_direction & near.names_place(last + 1)
    return ~is_literal * entries.uses[entry] / (entries.uses[entry] + coincidences)


def _idiom_probability(written: WrittenText, words: TaggedWords, spans: Spans, forms: Ints) -> Floats:
    """Return the probability that each span is a multiword adjective or adverb, and not a coincidence of words."""
    if not len(spans):
        return _NO_PROBABILITIES
    text = written.text
    entries = written.lexicon.entries
    types = written.text.tokens.type
    first = spans.start
    last = spans.stop - 1
    per_mille = text.spelling.values(text.language.words.beside_words)

    uses = [entries.uses[words.entry[token]] * (words.entry[token] >= 0) for token in (first, last)]
    rates = [per_mille[types[token]].clip(0) / 1000 for token in (first, last)]
    coincidences = rates[0] * uses[1] + uses[0] * rates[1]
    coincidences += _OPEN_WORD_RATE * uses[0] * uses[1] * ~entries.is_hyphenated[spans.value]  # "three times"
    is_free = (last == first + 1) & ~text.hyphenated(last)
    probability = entries.uses[spans.value] / (entries.uses[spans.value] + coincidences * is_free)
    # The last word belongs to what follows in "in general terms" and "a bit of luck".
    rows = np.flatnonzero(equals_any(words.pos[last], [NOUN, ADJECTIVE]) & ~text.hyphenated(last))
    near = Neighbourhood(written, words, first[rows])
    after = spans.stop[rows]
    continues = near.is_read_as(after, NOUN) | near.has(after, text.spelling.among(text.language.words.genitives))
    is_quantifier = text.spelling.among(text.language.words.quantifier_starts)[types[first[rows]]]
    is_quantifier &= written.lexicon.entry[forms[rows], ADJECTIVE] == spans.value[rows]
    probability[rows[continues & ~is_quantifier & (words.entry[first[rows]] < 0)]] = 0
    # Without its hyphen, "high level" is an adjective only before a noun.
    is_bare = entries.is_hyphenated[spans.value[rows]] & (words.pos[last[rows]] == NOUN)
    probability[rows[is_bare & ~near.is_noun(after) & ~near.is_read_as(after, ADJECTIVE)]] = 0
    return probability


def _adjacent_expressions(written: WrittenText, words: TaggedWords) -> _ScoredMatches:
    """Score every contiguous match of a multiword entry. The matches may overlap."""
    text = written.text
    lexicon = written.lexicon
    matches = written.whole(lexicon.forms.match_longer(text, written.focus))
    if not len(matches):
        return _ScoredMatches(matches, matches.value, _NO_PROBABILITIES)
    first = matches.start
    last = matches.stop - 1
    prior = lexicon.prior[matches.value, :CLOSED_READING]
    entries = lexicon.entry[matches.value, :CLOSED_READING]
    starts_with_verb = words.pos[first] == VERB
    hyphenated = text.hyphenated(last)
    lists = text.language.words
    types = text.tokens.type
    is_phrasal = text.spelling.among(lists.before_verbs)[types[first - 1]] & (words.entry[first] >= 0)  # "to team up"
    is_phrasal &= text.spelling.among(lists.particles - lists.closed)[types[last]]
    prior[:, VERB] *= np.where((starts_with_verb | is_phrasal) & ~hyphenated, 100, 0)
    # "water flows" is no compound here, nor "took off" the noun take-off, nor "we can do it" the adjective can-do.
    ends_with_verb = (words.pos[last] == VERB) & (words.probability[last] > _CERTAIN_VERB)
    prior[(ends_with_verb | starts_with_verb & (words.pos[last] != NOUN)) & ~hyphenated, NOUN] = 0
    is_stop_word = text.spelling.among(lists.not_context)
    loose = ~hyphenated & (is_stop_word[types[first]] | is_stop_word[types[last]])
    prior[loose] *= ~lexicon.entries.is_hyphenated[entries[loose]]
    # Nor is "a white house" the White House.
    is_small = (written.case[first] == Case.SMALL) & (written.case[last] == Case.SMALL)
    is_small &= written.is_ordinary[types[first]] & written.is_ordinary[types[last]]
    prior[is_small & (lexicon.entries.written[entries[:, NOUN], Shape.SMALL] == 0), NOUN] = 0
    pos = prior.argmax(axis=1)
    spans = Spans(first, matches.stop, entries[np.arange(len(pos)), pos])
    probability = (prior.max(axis=1) > 0).astype(np.float32)
    phrasal = np.flatnonzero((pos == VERB) & (probability > 0) & (last == first + 1) & is_stop_word[types[last]])
    probability[phrasal] = _phrasal_probability(written, words, first[phrasal], last[phrasal], spans.value[phrasal])
    others = np.flatnonzero((pos >= ADJECTIVE) & (probability > 0))
    probability[others] = _idiom_probability(written, words, spans[others], matches.value[others])
    return _ScoredMatches(spans, pos, probability)


def _split_verbs(written: WrittenText, words: TaggedWords, taken: Mask) -> Spans:
    """Find split phrasal verbs, as in "turned the offer down", outside the (tokens,) mask `taken`.

    Each span runs from the verb through the particle, and its value is the entry.
    """
    text = written.text
    lexicon = written.lexicon
    particle = text.tokens.where(text.spelling.among(text.language.words.particles))
    before = words.pos.take(particle[:, None] - np.arange(2, LONGEST_PHRASE + 2), mode="clip")
    particle = particle[(before == VERB).any(axis=1)]
    if not len(particle):
        return Spans.none()
    near = Neighbourhood(written, words, particle)
    ends_object = near.is_noun(particle - 1) | near.is_pronoun(particle - 1)
    particle = particle[ends_object & ~near.starts_phrase(particle + 1) & ~taken[particle] & ~text.hyphenated(particle)]
    if not len(particle):
        return Spans.none()
    near = Neighbourhood(written, words, particle)
    is_preposition = near.has(particle, text.spelling.among(text.language.words.closed))
    usable = ~(is_preposition & (near.is_read_as(particle + 1, VERB) | near.is_read_as(particle + 1, ADVERB)))
    first = particle - 1
    continues = ~near.is_pronoun(particle - 1)
    for _ in range(LONGEST_PHRASE - 1):
        continues &= ~near.is_determiner(first) & near.starts_phrase(first - 1)
        first = first - continues
    usable &= near.is_read_as(first - 1, VERB)
    verb = first[usable] - 1
    particle = particle[usable]
    keys = text.spelling.key[text.tokens.type[verb]], text.spelling.key[text.tokens.type[particle]]
    form = find_hashes(lexicon.forms.keys, hash_pair(*keys))
    entry = np.where(form >= 0, lexicon.entry[form, VERB], -1)
    kept = (entry >= 0) & ~taken[verb]
    return Spans(verb[kept], particle[kept] + 1, entry[kept])


def find_expressions(written: WrittenText, words: TaggedWords) -> Expressions:
    """Find a text's multiword expressions that are more likely than not. Contiguous ones do not overlap."""
    candidates = _adjacent_expressions(written, words)
    numbered = Spans(candidates.spans.start, candidates.spans.stop, np.arange(len(candidates.spans)))
    chosen = numbered[candidates.probability > 0.5].without_overlaps().value
    spans = candidates.spans[chosen]
    split = _split_verbs(written, words, spans.cover(len(words.pos)))
    if not len(split):
        return Expressions(spans, candidates.pos[chosen], candidates.probability[chosen], spans.tokens())
    split_probability = _phrasal_probability(written, words, split.start, split.stop - 1, split.value)
    is_likely = split_probability > 0.5
    split = split[is_likely]
    return Expressions(
        spans=spans + Spans(split.start, split.start + 1, split.value),
        pos=np.append(candidates.pos[chosen], np.full(len(split), VERB)),
        probability=np.append(candidates.probability[chosen], split_probability[is_likely]),
        tokens=np.append(spans.tokens(), split.stop - 1),
    )

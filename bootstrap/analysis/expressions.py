"""What stands near some tokens, within their sentences.

Where words together are one entry: compounds, idioms and phrasal verbs, whole or split.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Array, ranges
from ..core.hashing import chain
from ..core.kernels.indexing import find_hashes, gather
from ..core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ..text.spelling import Shape
from ..text.tokens import Spans
from .lexicon import CLOSED_READING
from .pos import TaggedWords
from .written import Case, WrittenText

LONGEST_PHRASE = 4  # tokens of a noun phrase that are looked at


@dataclass(frozen=True)
class Neighbourhood:
    """Questions about tokens, which may lie outside the sentence of the `anchor` that each goes with."""

    written: WrittenText
    words: TaggedWords
    anchor: Array

    @cached_property
    def _sentence(self) -> tuple[Array, Array]:
        """The first and the last token of each anchor's sentence."""
        offsets = self.written.text.sentence_offsets
        sentence = self.written.text.sentence.take(self.anchor)
        return gather(offsets, sentence), gather(offsets[1:], sentence) - 1

    def _inside(self, token: Array) -> Array:
        return (token >= self._sentence[0]) & (token <= self._sentence[1])

    def has(self, token: Array, types: Array) -> Array:
        return self._inside(token) & gather(types, self.written.text.tokens.type.take(token, mode="clip"))

    def is_read_as(self, token: Array, pos: int) -> Array:
        return self._inside(token) & (self.words.pos.take(token, mode="clip") == pos)

    def is_determiner(self, token: Array) -> Array:
        text = self.written.text
        return self.has(token, text.spelling.among(text.language.words.determiners) | text.spelling.digit)

    def is_noun(self, token: Array) -> Array:
        """Whether it is a noun, or a word that WordNet lacks."""
        spelling = self.written.text.spelling
        words = self.written.text.language.words
        unknown = spelling.letter & (self.written.type_form < 0) & ~spelling.among(words.closed)
        return self.is_read_as(token, NOUN) | self.has(token, unknown)

    def is_pronoun(self, token: Array) -> Array:
        return self.has(token, self.written.text.spelling.among(self.written.text.language.words.objects))

    def starts_phrase(self, token: Array) -> Array:
        """Whether a noun phrase starts there."""
        is_word = self.is_noun(token) | self.is_read_as(token, ADJECTIVE)
        return is_word | self.is_determiner(token) | self.is_pronoun(token)

    def names_place(self, token: Array) -> Array:
        """Whether the phrase that starts there is the likes of "the back kitchen"."""
        head = token
        going = self.is_determiner(token)
        for _ in range(LONGEST_PHRASE):
            going &= self.is_noun(head + 1) | self.is_read_as(head + 1, ADJECTIVE)
            head = head + going
        is_place = self.written.lexicon.entries.is_place[self.words.entry.take(head, mode="clip")]
        return self.is_read_as(head, NOUN) & is_place


# The share of a plain verb's uses in which a particle or a rare preposition happens to follow it.
_BY_CHANCE = 0.003
_OF_OPEN_WORDS = 1e-4  # twenty times chance, among the 200,000 words that WordNet counted
_SURE_VERB = 0.9


@dataclass(frozen=True)
class Expressions:
    spans: Spans  # the value is the entry. That of a split verb is the verb alone
    pos: Array
    chance: Array
    tokens: Array  # all that they take up


def _phrasal_chance(written: WrittenText, words: TaggedWords, verb: Array, last: Array, entry: Array) -> Array:
    """The probability that a verb and the grammatical word `last` are the entry, and not the plain verb."""
    text = written.text
    entries = written.lexicon.entries
    near = Neighbourhood(written, words, verb)
    lists = text.language.words
    plain = written.lexicon.entry[written.form[verb], VERB]
    plain = np.where((words.pos[verb] == VERB) | (plain < 0), words.entry[verb], plain)
    per_mille = text.spelling.values(lists.beside_words)[text.tokens.type[last]]
    by_chance = entries.uses[plain] * np.where((per_mille > 0) & (last == verb + 1), per_mille / 1000, _BY_CHANCE)
    moves = (
        entries.is_directed[plain] & near.has(last, text.spelling.among(lists.directions)) & near.names_place(last + 1)
    )
    return ~moves * entries.uses[entry] / (entries.uses[entry] + by_chance)


def _idiom_chance(written: WrittenText, words: TaggedWords, found: Spans, found_forms: Array) -> Array:
    """The probability that words are this adjective or adverb, and do not stand together by chance."""
    text = written.text
    entries = written.lexicon.entries
    kind = written.text.tokens.type
    first = found.start
    last = found.stop - 1
    per_mille = text.spelling.values(text.language.words.beside_words)

    uses = [entries.uses[words.entry[each]] * (words.entry[each] >= 0) for each in (first, last)]
    rates = [per_mille[kind[each]].clip(0) / 1000 for each in (first, last)]
    by_chance = rates[0] * uses[1] + uses[0] * rates[1]
    by_chance += _OF_OPEN_WORDS * uses[0] * uses[1] * ~entries.is_hyphenated[found.value]  # "three times"
    is_free = (last == first + 1) & ~text.hyphenated(last)
    chance = entries.uses[found.value] / (entries.uses[found.value] + by_chance * is_free)
    # The last word belongs to what follows in "in general terms" and "a bit of luck".
    rows = np.flatnonzero(np.isin(words.pos[last], [NOUN, ADJECTIVE]) & ~text.hyphenated(last))
    near = Neighbourhood(written, words, first[rows])
    after = found.stop[rows]
    goes_on = near.is_read_as(after, NOUN) | near.has(after, text.spelling.among(text.language.words.genitives))
    is_quantifier = text.spelling.among(text.language.words.quantifier_starts)[kind[first[rows]]]
    is_quantifier &= written.lexicon.entry[found_forms[rows], ADJECTIVE] == found.value[rows]
    chance[rows[goes_on & ~is_quantifier & (words.entry[first[rows]] < 0)]] = 0
    # Without its hyphen, "high level" is an adjective only before a noun.
    is_bare = entries.is_hyphenated[found.value[rows]] & (words.pos[last[rows]] == NOUN)
    chance[rows[is_bare & ~near.is_noun(after) & ~near.is_read_as(after, ADJECTIVE)]] = 0
    return chance


def _side_by_side(written: WrittenText, words: TaggedWords) -> tuple[Spans, Array, Array]:
    """The expressions that are written without a gap, overlaps too, with the part of speech and the chance of each."""
    text = written.text
    lexicon = written.lexicon
    found = written.whole(lexicon.forms.match_longer(text))
    first = found.start
    last = found.stop - 1
    prior = lexicon.prior[found.value, :CLOSED_READING]
    entries = lexicon.entry[found.value, :CLOSED_READING]
    starts_with_verb = words.pos[first] == VERB
    hyphenated = text.hyphenated(last)
    lists = text.language.words
    kind = text.tokens.type
    is_phrasal = text.spelling.among(lists.before_verbs)[kind[first - 1]] & (words.entry[first] >= 0)  # "to team up"
    is_phrasal &= text.spelling.among(lists.particles - lists.closed)[kind[last]]
    prior[:, VERB] *= np.where((starts_with_verb | is_phrasal) & ~hyphenated, 100, 0)
    # "water flows" is no compound here, nor "took off" the noun take-off, nor "we can do it" the adjective can-do.
    ends_with_verb = (words.pos[last] == VERB) & (words.chance[last] > _SURE_VERB)
    prior[(ends_with_verb | starts_with_verb & (words.pos[last] != NOUN)) & ~hyphenated, NOUN] = 0
    grammatical = text.spelling.among(text.language.words.not_context)
    loose = ~hyphenated & (grammatical[text.tokens.type[first]] | grammatical[text.tokens.type[last]])
    prior[loose] *= ~lexicon.entries.is_hyphenated[entries[loose]]
    # Nor is "a white house" the White House.
    is_small = (written.case[first] == Case.SMALL) & (written.case[last] == Case.SMALL)
    is_small &= written.is_ordinary[text.tokens.type[first]] & written.is_ordinary[text.tokens.type[last]]
    prior[is_small & (lexicon.entries.written[entries[:, NOUN], Shape.SMALL] == 0), NOUN] = 0
    pos = prior.argmax(axis=1)
    spans = Spans(first, found.stop, entries[np.arange(len(pos)), pos])
    chance = (prior.max(axis=1) > 0).astype(np.float32)
    phrasal = np.flatnonzero((pos == VERB) & (chance > 0) & (last == first + 1) & grammatical[text.tokens.type[last]])
    chance[phrasal] = _phrasal_chance(written, words, first[phrasal], last[phrasal], spans.value[phrasal])
    others = np.flatnonzero((pos >= ADJECTIVE) & (chance > 0))
    chance[others] = _idiom_chance(written, words, spans[others], found.value[others])
    return spans, pos, chance


def _split_verbs(written: WrittenText, words: TaggedWords, taken: Array) -> tuple[Array, Array, Array]:
    """The verb, the particle and the entry of each "turned the offer down". `taken` flags other expressions' edges."""
    text = written.text
    lexicon = written.lexicon
    particle = text.tokens.where(text.spelling.among(text.language.words.particles))
    near = Neighbourhood(written, words, particle)
    ends_object = near.is_noun(particle - 1) | near.is_pronoun(particle - 1)
    particle = particle[ends_object & ~near.starts_phrase(particle + 1) & ~taken[particle] & ~text.hyphenated(particle)]
    near = Neighbourhood(written, words, particle)
    is_preposition = near.has(particle, text.spelling.among(text.language.words.closed))
    usable = ~(is_preposition & (near.is_read_as(particle + 1, VERB) | near.is_read_as(particle + 1, ADVERB)))
    first = particle - 1
    going = ~near.is_pronoun(particle - 1)
    for _ in range(LONGEST_PHRASE - 1):
        going &= ~near.is_determiner(first) & near.starts_phrase(first - 1)
        first = first - going
    usable &= near.is_read_as(first - 1, VERB)
    verb = first[usable] - 1
    particle = particle[usable]
    keys = text.spelling.key[text.tokens.type[verb]], text.spelling.key[text.tokens.type[particle]]
    form = find_hashes(lexicon.forms.keys, chain(*keys))
    entry = np.where(form >= 0, lexicon.entry[form, VERB], -1)
    kept = (entry >= 0) & ~taken[verb]
    return verb[kept], particle[kept], entry[kept]


def find_expressions(written: WrittenText, words: TaggedWords) -> Expressions:
    spans, pos, chance = _side_by_side(written, words)
    chosen = Spans(spans.start, spans.stop, np.arange(len(spans)))[chance > 0.5].without_overlaps().value
    spans = spans[chosen]
    pos = pos[chosen]
    chance = chance[chosen]
    verb, particle, entry = _split_verbs(written, words, spans.cover(len(words.pos)))
    split_chance = _phrasal_chance(written, words, verb, particle, entry)
    verb, particle, entry, split_chance = (each[split_chance > 0.5] for each in (verb, particle, entry, split_chance))
    return Expressions(
        spans + Spans(verb, verb + 1, entry),
        np.append(pos, np.full(len(verb), VERB)),
        np.append(chance, split_chance),
        np.append(ranges(spans.start, spans.stop - spans.start), particle),
    )

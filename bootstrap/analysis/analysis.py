"""What is learned about the language before any sense is: it is fitted, stored and replaced as one.

From tokens to the WordNet entries that a text uses.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..core.arrays import Array
from ..core.kernels.indexing import flagged
from ..core.parts_of_speech import ADVERB, NOUN, VERB
from ..text.language import Inflection
from ..text.prepared import Prepared
from ..text.tokens import Spans
from .class_tagger import ClassModel, read_classes
from .expressions import Expressions, find_expressions
from .features import ContextReader, context_vectors
from .format_1_pos import CueReadings
from .gloss_vectors import COARSE, NOUNS, Rivals
from .lexicon import Lexicon
from .pos import PosModel, Readings, TaggedWords, read_chain
from .vectors import WordVectors
from .written import WrittenText


@dataclass(frozen=True)
class Frames:
    """What a verb's subject and complement say of its senses. Nothing, if the wordnet has no frames."""

    kind: Array | None = None  # (WordNet's senses,) those of one kind have the same frames and supersense
    log_odds: Array | None = None  # (values of `verb_frames`, kinds)


@dataclass(frozen=True)
class WordStatistics:
    pos: PosModel
    vectors: WordVectors
    rivals: Rivals
    frames: Frames
    coverage: float | None = None  # the share of the corpus's content words that the wordnet has
    classes: ClassModel = field(default_factory=ClassModel)  # in place of `pos`, for a language with a tag set


_WORTH_WEIGHING = 0.05  # the least probability of the second of two nouns
_ADVERB_BEFORE_AMOUNT = 0.9  # the rest are such as "a talk about 3 books". Set by reading labels


@dataclass(frozen=True)
class Analysis:
    text: Prepared
    lexicon: Lexicon
    statistics: WordStatistics

    @cached_property
    def written(self) -> WrittenText:
        return WrittenText(self.text, self.lexicon)

    @cached_property
    def reader(self) -> ContextReader:
        return ContextReader(self.written, self.statistics.vectors)

    @cached_property
    def readings(self) -> Readings:
        if self.statistics.classes.names:
            return read_classes(self.written, self.statistics.classes)
        model = self.statistics.pos
        if model.prior is None:
            return CueReadings(self.written, model.lift)
        return read_chain(self.written, model)

    def _between_nouns(self, words: TaggedWords) -> tuple[Array, Array]:
        """The tokens that may be either of two nouns, and the probability of each, given what they mean."""
        written = self.written
        reader = self.reader
        entries = self.lexicon.entry
        token = self.text.tokens.where((written.type_form >= 0) & (entries[written.type_form, NOUNS[1]] >= 0))
        token = token[(words.pos[token] == NOUN) & (words.chance[token] < 1 - _WORTH_WEIGHING)]
        token = token[~written.inside[token + 1]]
        chances = self.readings.chances(token)[:, NOUNS]
        token, chances = (each[chances.min(axis=1) > _WORTH_WEIGHING] for each in (token, chances))
        around = COARSE.context * context_vectors(reader.words(token, token + 1), reader.vectors)
        around += COARSE.document * reader.document_vectors[self.text.document[token]]
        fits = [self.statistics.rivals.odds(entries[written.form[token], noun], around) for noun in NOUNS]
        odds = chances * np.column_stack(fits)
        return token, odds * (chances.sum(axis=1) / odds.sum(axis=1))[:, None]

    def _before_amounts(self) -> Array:
        """The tokens that mean "roughly": "about" in "about 70" and in "about $3". A year is no amount."""
        text = self.text
        spelling = self.text.spelling
        form = self.written.form
        token = flagged(spelling.among(text.language.words.before_amounts), text.tokens.type[:-1])
        is_amount = spelling.digit & (spelling.length != len("1999")) | spelling.among("$£€")
        token = token[is_amount[text.tokens.type[token + 1]] & (text.sentence[token] == text.sentence[token + 1])]
        return token[(form[token] >= 0) & (self.lexicon.entry[form[token], ADVERB] >= 0)]

    @cached_property
    def words(self) -> TaggedWords:
        """What each token is by itself."""
        words = self.readings.words()
        form = self.written.form
        if len(self.statistics.rivals.entries):
            token, chances = self._between_nouns(words)
            chosen = form[token], np.take(NOUNS, chances.argmax(axis=1))
            words.entry[token] = self.lexicon.entry[chosen]
            words.tag[token] = self.lexicon.tag[chosen]
            words.chance[token] = chances.max(axis=1)
        token = self._before_amounts()
        words.pos[token] = ADVERB
        words.entry[token] = self.lexicon.entry[form[token], ADVERB]
        words.tag[token] = Inflection.ADVERB
        words.chance[token] = _ADVERB_BEFORE_AMOUNT
        return words

    @property
    def reading(self) -> Array:
        """The part of speech of each token, `CLOSED_READING`, or -1 for one that the tagger does not know."""
        return self.words.pos

    @cached_property
    def _expressions(self) -> Expressions:
        return find_expressions(self.written, self.words)

    @cached_property
    def units(self) -> Spans:
        """The words and multiword expressions, in text order and without overlaps. The value is the WordNet entry."""
        found = self._expressions
        entry = self.words.entry.copy()
        entry[self._grammatical()] = entry[found.tokens] = -1
        entry[found.spans.start] = found.spans.value
        start = np.flatnonzero(entry >= 0)
        stop = start + 1
        respelled = self.written.respelled
        for longer in (respelled[entry[respelled.start] >= 0], found.spans):
            stop[np.searchsorted(start, longer.start)] = longer.stop
        return Spans(start, stop, entry.take(start))

    @cached_property
    def certainty(self) -> Array:
        """For each token that starts a unit, the probability that it is that entry."""
        certainty = self.words.chance.copy()
        certainty[self._expressions.spans.start] = self._expressions.chance
        return certainty

    @cached_property
    def in_compound(self) -> Array:
        """Which tokens are part of a noun of several words."""
        found = self._expressions
        return found.spans[found.pos == NOUN].cover(len(self.reading))

    def _grammatical(self) -> Array:
        """The tokens that only serve the grammar here: auxiliary verbs, and "there" in "there is"."""
        text = self.text
        found = [np.zeros(0, np.int64)]
        for word, following in text.language.words.expletives.items():
            token = flagged(text.spelling.among([word]), text.tokens.type[:-1])
            found.append(token[text.spelling.among(following)[text.tokens.type[token + 1]]])
        for forms, main_tags in text.language.words.auxiliaries.items():
            short = [clitic for clitic, word in text.language.words.clitics.items() if word in forms.split()]
            verb = flagged(text.spelling.among([*forms.split(), *short]), text.tokens.type[:-1])
            verb = verb[self.reading[verb] == VERB]
            main = verb + 1
            for _ in range(2):
                main += (self.reading[main] == ADVERB) & (main + 1 < len(self.reading))
            is_main = (self.reading[main] == VERB) & np.isin(self.words.tag[main], main_tags)
            found.append(verb[is_main & (text.sentence[main] == text.sentence[verb])])
        return np.concatenate(found)

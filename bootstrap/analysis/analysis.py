"""Analyse a tokenised text into wordnet entries: lemmas, parts of speech and multiword expressions."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, Ints, Mask, equals_any
from ..core.kernels.indexing import indices_where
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

_MIN_RIVAL_PROBABILITY = 0.05  # below this, the less likely of two nouns that share a form is ignored
_ADVERB_BEFORE_AMOUNT = 0.9  # a probability; cf. "a talk about 3 books". Set by reading labels


@dataclass(frozen=True)
class Frames:
    """The log odds of each verb sense given the verb's subject and complement. Empty if the wordnet has no frames."""

    kind: Ints | None = None  # (WordNet's senses,) the sense's group: those with the same frames and supersense
    log_odds: Floats | None = None  # (values of `verb_frames`, groups)


@dataclass(frozen=True)
class WordStatistics:
    """The sense-independent models of a language, such as its tagger and word vectors, stored and replaced together."""

    pos: PosModel
    vectors: WordVectors
    rivals: Rivals
    frames: Frames
    coverage: float | None = None  # the share of the corpus's content words that the wordnet has
    classes: ClassModel = field(default_factory=ClassModel)  # in place of `pos`, for a language with a tag set


@dataclass(frozen=True)
class Analysis:
    """A text's lemmas, parts of speech, multiword expressions and context features, each computed on first use."""

    text: Prepared
    lexicon: Lexicon
    statistics: WordStatistics
    focus: Mask | None = None  # see `WrittenText`

    @cached_property
    def written(self) -> WrittenText:
        return WrittenText(self.text, self.lexicon, self.focus)

    @cached_property
    def reader(self) -> ContextReader:
        return ContextReader(self.written, self.statistics.vectors)

    @cached_property
    def readings(self) -> Readings:
        """The part-of-speech tagger's output for the text, from whichever kind of tagger was fitted."""
        if self.statistics.classes.names:
            return read_classes(self.written, self.statistics.classes)
        model = self.statistics.pos
        if model.prior is None:
            return CueReadings(self.written, model.lift)
        return read_chain(self.written, model)

    def _rescore_noun_rivals(self, words: TaggedWords) -> tuple[Ints, Floats]:
        """Choose by context between two nouns that share a form, such as "damages" and the plural of "damage".

        Return the indices of the tokens that may be either noun, and their reweighted (tokens, 2) probabilities.
        """
        none = np.zeros(0, np.int64), np.zeros((0, len(NOUNS)), np.float32)
        if not len(self.statistics.rivals.entries):
            return none
        written = self.written
        entries = self.lexicon.entry
        token = self.text.tokens.where((written.type_form >= 0) & (entries[written.type_form, NOUNS[1]] >= 0))
        token = token[(words.pos[token] == NOUN) & (words.probability[token] < 1 - _MIN_RIVAL_PROBABILITY)]
        if not len(token):
            return none
        token = token[~written.inside[token + 1]]
        probabilities = self.readings.probabilities(token)[:, NOUNS]
        is_ambiguous = probabilities.min(axis=1) > _MIN_RIVAL_PROBABILITY
        token = token[is_ambiguous]
        probabilities = probabilities[is_ambiguous]
        reader = self.reader
        context = COARSE.context * context_vectors(reader.words(token, token + 1), reader.vectors)
        context += COARSE.document * reader.document_vectors[self.text.document[token]]
        likelihoods = [self.statistics.rivals.odds(entries[written.form[token], noun], context) for noun in NOUNS]
        odds = probabilities * np.column_stack(likelihoods)
        return token, odds * (probabilities.sum(axis=1) / odds.sum(axis=1))[:, None]

    def _before_amounts(self) -> Ints:
        """Return the tokens that mean "roughly", such as "about" in "about 70" or "about $3". Years do not count."""
        text = self.text
        spelling = self.text.spelling
        form = self.written.form
        token = indices_where(spelling.among(text.language.words.before_amounts), text.tokens.type[:-1])
        if not len(token):
            return token
        is_amount = spelling.digit & (spelling.length != len("1999")) | spelling.among("$£€")
        token = token[is_amount[text.tokens.type[token + 1]] & (text.sentence[token] == text.sentence[token + 1])]
        return token[(form[token] >= 0) & (self.lexicon.entry[form[token], ADVERB] >= 0)]

    @cached_property
    def words(self) -> TaggedWords:
        """Each token's most likely wordnet entry (lemma and part of speech), ignoring multiword expressions."""
        words = self.readings.words()
        form = self.written.form
        token, probabilities = self._rescore_noun_rivals(words)
        if len(token):
            chosen = form[token], np.take(NOUNS, probabilities.argmax(axis=1))
            words.entry[token] = self.lexicon.entry[chosen]
            words.tag[token] = self.lexicon.tag[chosen]
            words.probability[token] = probabilities.max(axis=1)
        token = self._before_amounts()
        if len(token):
            words.pos[token] = ADVERB
            words.entry[token] = self.lexicon.entry[form[token], ADVERB]
            words.tag[token] = Inflection.ADVERB
            words.probability[token] = _ADVERB_BEFORE_AMOUNT
        return words

    @property
    def reading(self) -> Ints:
        """(tokens,) each token's part of speech: `CLOSED_READING` for a function word, -1 if unknown to the tagger."""
        return self.words.pos

    @cached_property
    def _expressions(self) -> Expressions:
        return find_expressions(self.written, self.words)

    @cached_property
    def units(self) -> Spans:
        """The disjoint spans of words and multiword expressions, in text order. Each value is a wordnet entry."""
        expressions = self._expressions
        entry = self.words.entry.copy()
        entry[self._function_uses()] = -1
        entry[expressions.tokens] = -1
        entry[expressions.spans.start] = expressions.spans.value
        start = (entry >= 0).nonzero()[0]
        stop = start + 1
        respelled = self.written.respelled
        for longer in (respelled[entry[respelled.start] >= 0], expressions.spans):
            stop[start.searchsorted(longer.start)] = longer.stop
        return Spans(start, stop, entry.take(start))

    @cached_property
    def certainty(self) -> Floats:
        """(tokens,) at the first token of each word or expression, the probability that its wordnet entry is right."""
        certainty = self.words.probability.copy()
        certainty[self._expressions.spans.start] = self._expressions.probability
        return certainty

    @cached_property
    def in_compound(self) -> Mask:
        """(tokens,) mask of the tokens that are part of a multiword noun."""
        expressions = self._expressions
        return expressions.spans[expressions.pos == NOUN].cover(len(self.reading))

    def _function_uses(self) -> Ints:
        """Return the tokens used here as function words: auxiliary verbs, and expletives like "there" in "there is"."""
        text = self.text
        token_lists = [np.zeros(0, np.int64)]
        for word, following in text.language.words.expletives.items():
            token = indices_where(text.spelling.among([word]), text.tokens.type[:-1])
            if len(token):
                token_lists.append(token[text.spelling.among(following)[text.tokens.type[token + 1]]])
        for forms, main_tags in text.language.words.auxiliaries.items():
            clitics = [clitic for clitic, word in text.language.words.clitics.items() if word in forms.split()]
            verb = indices_where(text.spelling.among([*forms.split(), *clitics]), text.tokens.type[:-1])
            verb = verb[self.reading[verb] == VERB]
            if not len(verb):
                continue
            main = verb + 1
            for _ in range(2):
                main += (self.reading[main] == ADVERB) & (main + 1 < len(self.reading))
            is_main = (self.reading[main] == VERB) & equals_any(self.words.tag[main], main_tags)
            token_lists.append(verb[is_main & (text.sentence[main] == text.sentence[verb])])
        return np.concatenate(token_lists)

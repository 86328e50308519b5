"""The legacy part-of-speech tagger, for runs stored in format 1. It goes by the classes of neighbouring tokens alone.

A cue is a neighbour or the token's own case. `lift` is (cues, classes, tags): P(tag | the cue's class) / P(tag).
"""

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.kernels.compiling import as_read_only
from ..core.kernels.indexing import padded
from ..core.kernels.text import weigh_readings
from .pos import TaggedWords
from .written import Case, WrittenText

# A neighbour's classes are, in order: one for each stop word and each of these marks; four for a sentence boundary, a
# number, a name and an unknown word; and one for each pair of likeliest tags.
_MARKS = set(".,;:!?()\"'“”-–—$%")
_EDGE, _NUMBER, _NAME, _UNKNOWN, _FIRST_TAGGED = range(5)  # offsets past the classes of stop words and marks
_NEIGHBOURS = (-1, 1, -2)  # the last cue is whether the token itself is capitalised
_GAP = max(map(abs, _NEIGHBOURS))
_SURE = 0.9  # a neighbour whose prior is higher is classed by one tag


class CueReadings:
    """The output of the legacy part-of-speech tagger for one text. Each token's best tag is given probability 1."""

    def __init__(self, written: WrittenText, lift: Floats) -> None:
        self._written = written
        self._lift = lift
        text = written.text
        word_classes = {word: index for index, word in enumerate(sorted(text.language.words.not_context | _MARKS))}
        self._named = written.case == Case.CAPITAL
        classes = text.tokens.per_token(self._type_classes(word_classes))
        classes[self._named & (classes > len(word_classes) + _EDGE)] = len(word_classes) + _NAME
        # Edges between the sentences, so that a neighbour is always a fixed step away.
        self._classes = padded(classes, text.sentence, len(text.sentence_offsets) - 1, _GAP, len(word_classes) + _EDGE)

    def _type_classes(self, word_classes: dict[str, int]) -> Ints:
        """Class each token type as a tagging cue: stop words and marks by spelling, known words by likeliest tags."""
        spelling = self._written.text.spelling
        form = self._written.type_form
        lexicon = self._written.lexicon
        prior = lexicon.prior[form]
        second, first = np.take_along_axis(lexicon.tag[form], prior.argsort(kind="stable")[:, -2:], 1).T
        tagged = first.astype(np.int16) * self._lift.shape[2] + np.where(prior.max(axis=1) > _SURE, first, second)
        word_class = spelling.values(word_classes)
        other = np.select([spelling.digit, form >= 0], [_NUMBER, _FIRST_TAGGED + tagged], _UNKNOWN)
        return np.where(word_class >= 0, word_class, len(word_classes) + other).astype(np.int16)

    def probabilities(self, tokens: Ints) -> Floats:
        lexicon = self._written.lexicon
        form = as_read_only(self._written.form.take(tokens), np.int32)
        index = tokens + _GAP * (self._written.text.sentence.take(tokens) + 1)
        classes = [self._classes.take(index + step) for step in _NEIGHBOURS] + [self._named[tokens].astype(np.int16)]
        tables = (
            as_read_only(lexicon.tag, np.int8),
            as_read_only(lexicon.prior, np.float32),
            as_read_only(self._lift, np.float32),
        )
        weights = np.empty((len(tokens), lexicon.prior.shape[1]), np.float32)
        weigh_readings(form, np.array(classes), *tables, weights)
        return weights / np.einsum("ij->i", weights)[:, None]

    def words(self) -> TaggedWords:
        form = self._written.form
        lexicon = self._written.lexicon
        best = np.full(len(form), -1, np.int8)
        known = np.flatnonzero(form >= 0)
        for tokens in np.array_split(known, len(known) // 20_000 + 1):  # small enough for the cache
            best[tokens] = self.probabilities(tokens).argmax(axis=1)
        entry = np.where(form >= 0, lexicon.entry[form, best], -1)
        tag = lexicon.tag[form, best] * (form >= 0)
        return TaggedWords(best, entry, tag, np.ones(len(form), np.float32))

"""Find the occurrences of an inventory's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from ..analysis.analysis import Analysis
from ..analysis.class_tagger import plausible_pos
from ..analysis.lexicon import CLOSED_READING, READINGS, SECOND
from ..analysis.names import name_cases
from ..analysis.written import Case
from ..core.arrays import Floats, Ints, Mask
from ..core.parts_of_speech import ADJECTIVE, NOUN, POS, VERB
from ..text.spelling import Shape
from ..text.tokens import Spans
from .inventory import ANY_POS, Forms, Inventory

# A form of a user's word is an occurrence only if its part of speech has at least this probability.
_MIN_POS_PROBABILITY = 0.1
_MIN_MORPHOLOGY_PROBABILITY = 0.2  # that threshold for the taggers of other languages, chosen with their transitions
_POS_OF_READING = (np.arange(READINGS)[:, None] % SECOND == np.arange(len(POS))).astype(np.float32)  # one-hot


@dataclass(frozen=True)
class Occurrences:
    """Token spans of a text that are uses of target words, as parallel arrays."""

    start: Ints  # (occurrences,) the first token
    stop: Ints  # (occurrences,) one past the last
    group: Ints  # (occurrences,)
    pos: Ints  # (occurrences,)
    # (occurrences,) the probability that the group is correct. None for spans that a person marked, or a user's words
    certainty: Floats | None = None

    def __len__(self) -> int:
        return len(self.start)

    @property
    def certainties(self) -> Floats:
        """The probability that each occurrence's lemma and part of speech are right; 1 if none was estimated."""
        return np.ones(len(self), np.float32) if self.certainty is None else self.certainty

    def __getitem__(self, index: Ints | Mask | slice) -> "Occurrences":
        certainty = None if self.certainty is None else self.certainty[index]
        return Occurrences(self.start[index], self.stop[index], self.group[index], self.pos[index], certainty)

    def __add__(self, other: "Occurrences") -> "Occurrences":
        """Concatenate two sets of occurrences. The result has a `certainty` only if the left operand has one."""
        start = np.concatenate([self.start, other.start])
        stop = np.concatenate([self.stop, other.stop])
        group = np.concatenate([self.group, other.group])
        pos = np.concatenate([self.pos, other.pos])
        certainty = None if self.certainty is None else np.append(self.certainty, other.certainties)
        return Occurrences(start, stop, group, pos, certainty)

    def written(self, analysis: Analysis) -> Ints:
        """Classify the capitalisation of each occurrence as a `NameCase`."""
        return name_cases(analysis, self.start, self.stop, self.group, self.pos == NOUN)


def _default_pos_scores(count: int) -> Floats:
    """Return (count, parts of speech) scores that favour a noun, and give the others the lowest accepted score."""
    scores = np.full((count, len(POS)), _MIN_POS_PROBABILITY, np.float32)
    scores[:, NOUN] = 1
    return scores


def _tagger_probabilities(analysis: Analysis, tokens: Ints) -> Floats:
    """Return the tagger's (tokens, parts of speech) probabilities, summed over the lemmas that a token may have."""
    readings = analysis.readings.probabilities(tokens)
    return readings @ _POS_OF_READING[: readings.shape[1]]


def _pos_scores_by_wordnet(analysis: Analysis, tokens: Ints) -> Floats:
    """Return (tokens, parts of speech) scores from a tagger that knows only the wordnet's words.

    A part of speech that the wordnet lacks for a word gets the lowest accepted score. A word that the wordnet lacks is
    most likely a noun, and a function word scores zero.
    """
    written = analysis.written
    lexicon = analysis.lexicon
    text = analysis.text
    scores = _default_pos_scores(len(tokens))
    known = (written.form[tokens] >= 0).nonzero()[0]
    token = tokens[known]
    form = written.form[token]
    word_type = text.tokens.type[token]
    tagged = _tagger_probabilities(analysis, token)
    is_closed = (lexicon.tag[form, CLOSED_READING] > 0) & (analysis.reading[token] == CLOSED_READING)
    # Capitals stress "WILL", but they make an abbreviation of the interjection "er".
    in_capitals = (written.shape[word_type] == Shape.CAPITALS) & (written.case[token] == Case.CAPITAL)
    is_closed &= ~in_capitals | text.spelling.among(text.language.words.not_context)[word_type]
    tagged /= tagged.sum(axis=1, keepdims=True) + 1e-9  # the user's word may be one that WordNet lacks
    tagged[:, NOUN] = np.maximum(tagged[:, NOUN], tagged[:, ADJECTIVE] / 2)  # "bass player": a noun may modify
    is_informative = (lexicon.entry[form, : len(POS)] >= 0) & tagged.any(axis=1, keepdims=True)
    scores[known] = np.where(is_informative, tagged, _MIN_POS_PROBABILITY) * ~is_closed[:, None]
    return scores


def _pos_scores_by_morphology(analysis: Analysis, tokens: Ints) -> Floats:
    """Return (tokens, parts of speech) scores from a tagger that has a full morphological dictionary."""
    tagged = _tagger_probabilities(analysis, tokens)
    text = analysis.text
    is_grammatical = text.spelling.among(text.language.words.not_context)[text.tokens.type[tokens]]
    # A function word needs more: "para" is so common that its doubtful uses would swamp the verb "parar".
    threshold = np.where(is_grammatical, 0.5, _MIN_MORPHOLOGY_PROBABILITY)
    floor = _MIN_POS_PROBABILITY * plausible_pos(analysis.written, tokens)
    return np.maximum(tagged * (tagged >= threshold[:, None]), floor)


def _pos_scores(analysis: Analysis, spans: Spans) -> Floats:
    """Score each part of speech of each span from 0 to 1. A multiword span may be any, but is most likely a noun."""
    text = analysis.text
    scores = _default_pos_scores(len(spans))
    single = (spans.stop - spans.start == 1).nonzero()[0]
    token = spans.start[single]
    score_tokens = _pos_scores_by_morphology if analysis.statistics.classes.names else _pos_scores_by_wordnet
    scores[single] = score_tokens(analysis, token)
    compound = analysis.in_compound[spans.start].nonzero()[0]  # "lead poisoning", "home run"
    scores[compound, NOUN] = 1
    scores[compound, VERB] = 0
    scores[single[text.spelling.among(text.language.words.closed)[text.tokens.type[token]]]] = 0
    return scores


def _match_forms(analysis: Analysis, inventory: Inventory, forms: Forms) -> Spans:
    """Find a user's forms, each in its most likely part of speech. A span's value is `group * len(POS) + pos`."""
    spans = analysis.written.find(forms.phrases) if len(forms.written) else Spans.none()
    if not len(spans):
        return spans
    group = forms.group[spans.value]
    scores = _pos_scores(analysis, spans)
    if analysis.statistics.classes.names:  # a word with no `pos` is listed as a noun, and any content word will do
        is_content_word = (inventory.pos[group[:, NOUN]] == ANY_POS) & scores.any(axis=1)
        scores[is_content_word, NOUN] = scores[is_content_word, NOUN].clip(_MIN_POS_PROBABILITY)
    scores = np.where(group >= 0, scores, -1)
    pos = scores.argmax(axis=1)
    accepted = forms.phrases.exact | (scores.max(axis=1) >= np.float32(_MIN_POS_PROBABILITY))
    return Spans(spans.start, spans.stop, group[np.arange(len(pos)), pos] * len(POS) + pos)[accepted]


def find_occurrences(analysis: Analysis, inventory: Inventory) -> Occurrences:
    """Find the occurrences of the inventory's words in an analysed text, in text order.

    A user's word also counts inside a multiword expression of WordNet, as "bass" does in "double bass".
    """
    if inventory.custom:
        exact = _match_forms(analysis, inventory, inventory.exact)
        inflected = _match_forms(analysis, inventory, inventory.inflected)
        spans = (exact + inflected).without_overlaps()
        return Occurrences(spans.start, spans.stop, *np.divmod(spans.value, len(POS)))
    units = analysis.units
    group = inventory.group_of_entry.take(units.value, mode="clip")
    targets = np.flatnonzero(group >= 0)
    units = units[targets]
    group = group[targets]
    return Occurrences(units.start, units.stop, group, inventory.pos[group], analysis.certainty.take(units.start))


@dataclass(frozen=True)
class OccurrenceCounts:
    """How often each group occurs in some text, and which of the user's listed forms occur. `+` merges two counts."""

    counts: Sequence[int] = ()  # (groups,)
    forms: Sequence[int] = ()  # sorted indices into `Inventory.exact`

    @staticmethod
    def of(analysis: Analysis, inventory: Inventory) -> "OccurrenceCounts":
        """Count the inventory's words and listed forms in an analysed text."""
        groups = find_occurrences(analysis, inventory).group
        forms = analysis.written.find(inventory.exact.phrases).value
        return OccurrenceCounts(np.bincount(groups, minlength=len(inventory.lemma)).tolist(), np.unique(forms).tolist())

    def __add__(self, other: "OccurrenceCounts") -> "OccurrenceCounts":
        counts = [left + right for left, right in zip_longest(self.counts, other.counts, fillvalue=0)]
        return OccurrenceCounts(counts, sorted({*self.forms, *other.forms}))

    def missing(self, inventory: Inventory) -> list[str]:
        """Name each word and each listed form of the inventory that never occurs, for a warning."""
        lemmas = inventory.lemma.to_pylist()
        forms = set(self.forms)
        seen = {lemmas[group] for group in np.flatnonzero(self.counts)}
        absent = [f'the word "{lemma}"' for lemma in dict.fromkeys(lemmas) if lemma not in seen]
        written = inventory.exact.written.to_pylist()
        plurals = {f"{form}s" for form in written}  # a missing plural is not worth a warning
        unseen = (form for index, form in enumerate(written) if index not in forms and form not in plurals)
        return absent + [f'the form "{form}"' for form in unseen]

"""Find the occurrences of an inventory's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from ..analysis.analysis import Analysis
from ..analysis.casing import Case
from ..analysis.class_tagger import unknown_parts
from ..analysis.lexicon import CLOSED_READING, SECOND
from ..analysis.names import how_written
from ..core.arrays import Array
from ..core.parts_of_speech import ADJECTIVE, NOUN, POS, VERB
from ..text.spans import Spans
from ..text.spelling import Shape
from .inventory import ANY_POS, Forms, Inventory

# A user's word is an occurrence unless its part of speech is less likely than this.
_UNLIKELY_POS = 0.1
_UNLIKELY_CLASS = 0.2  # the same for the tagger of another language. Chosen with its transitions


@dataclass(frozen=True)
class Occurrences:
    start: Array  # the first token
    stop: Array  # one past the last
    group: Array
    pos: Array
    certainty: Array | None = None  # that each is its word. None where a person said so, or for a user's words

    def __len__(self) -> int:
        return len(self.start)

    @property
    def certainties(self) -> Array:
        return np.ones(len(self), np.float32) if self.certainty is None else self.certainty

    def __getitem__(self, chosen: Array | slice) -> "Occurrences":
        certainty = None if self.certainty is None else self.certainty[chosen]
        return Occurrences(self.start[chosen], self.stop[chosen], self.group[chosen], self.pos[chosen], certainty)

    def __add__(self, other: "Occurrences") -> "Occurrences":
        """Both together. They are as certain as the first says: `found + seeds` has doubts, and `gold + found` none."""
        pairs = (self.start, other.start), (self.stop, other.stop), (self.group, other.group), (self.pos, other.pos)
        start, stop, group, pos = map(np.concatenate, pairs)
        certainty = None if self.certainty is None else np.append(self.certainty, other.certainties)
        return Occurrences(start, stop, group, pos, certainty)

    def written(self, analysis: Analysis) -> Array:
        """The `NameCase` of each occurrence."""
        return how_written(analysis, self.start, self.stop, self.group, self.pos == NOUN)


def _by_wordnet(analysis: Analysis, tokens: Array) -> Array:
    """(tokens, parts of speech) probabilities from a tagger that knows only the wordnet's words.

    A part of speech that the wordnet lacks for a word is just possible. A word that it lacks is likeliest a noun.
    """
    written = analysis.written
    lexicon = analysis.lexicon
    text = analysis.text
    chances = np.full((len(tokens), len(POS)), _UNLIKELY_POS, np.float32)
    chances[:, NOUN] = 1
    known = np.flatnonzero(written.form[tokens] >= 0)
    token = tokens[known]
    form = written.form[token]
    kind = text.tokens.type[token]
    readings = analysis.readings.chances(token)
    tagged = np.column_stack([readings[:, pos::SECOND].sum(axis=1) for pos in range(len(POS))])
    is_closed = (lexicon.tag[form, CLOSED_READING] > 0) & (analysis.reading[token] == CLOSED_READING)
    # Capitals stress "WILL", but they make an abbreviation of the interjection "er".
    in_capitals = (written.shape[kind] == Shape.CAPITALS) & (written.case[token] == Case.CAPITAL)
    is_closed &= ~in_capitals | text.spelling.among(text.language.words.not_context)[kind]
    tagged /= tagged.sum(axis=1, keepdims=True) + 1e-9  # the user's word may be one that WordNet lacks
    tagged[:, NOUN] = np.maximum(tagged[:, NOUN], tagged[:, ADJECTIVE] / 2)  # "bass player": a noun may modify
    has_view = (lexicon.entry[form, : len(POS)] >= 0) & tagged.any(axis=1, keepdims=True)
    chances[known] = np.where(has_view, tagged, _UNLIKELY_POS) * ~is_closed[:, None]
    return chances


def _by_morphology(analysis: Analysis, tokens: Array) -> Array:
    """(tokens, parts of speech) probabilities from a tagger that knows all the words of its language."""
    readings = analysis.readings.chances(tokens)
    tagged = np.column_stack([readings[:, pos::SECOND].sum(axis=1) for pos in range(len(POS))])
    text = analysis.text
    is_grammatical = text.spelling.among(text.language.words.not_context)[text.tokens.type[tokens]]
    least = np.where(is_grammatical, 0.5, _UNLIKELY_CLASS)  # "para" is so common that doubtful ones would swamp "parar"
    return np.maximum(tagged * (tagged >= least[:, None]), _UNLIKELY_POS * unknown_parts(analysis.written, tokens))


def _pos_chances(analysis: Analysis, spans: Spans) -> Array:
    """(spans, parts of speech) probabilities. An expression may be any, and is likeliest a noun."""
    text = analysis.text
    chances = np.full((len(spans), len(POS)), _UNLIKELY_POS, np.float32)
    chances[:, NOUN] = 1
    single = np.flatnonzero(spans.stop - spans.start == 1)
    token = spans.start[single]
    chances[single] = (_by_morphology if analysis.statistics.classes.names else _by_wordnet)(analysis, token)
    compound = analysis.in_compound[spans.start]  # "lead poisoning", "home run"
    chances[compound, NOUN] = 1
    chances[compound, VERB] = 0
    chances[single[text.spelling.among(text.language.words.closed)[text.tokens.type[token]]]] = 0
    return chances


def _matches(analysis: Analysis, inventory: Inventory, forms: Forms) -> Spans:
    """The matches of these forms in a text. A span's value is `group * len(POS) + pos`."""
    spans = analysis.written.find(forms.phrases)
    group = forms.group[spans.value]
    chances = _pos_chances(analysis, spans)
    if analysis.statistics.classes.names:  # a word with no `pos` is listed as a noun, and any content word will do
        is_open = (inventory.pos[group[:, NOUN]] == ANY_POS) & chances.any(axis=1)
        chances[is_open, NOUN] = chances[is_open, NOUN].clip(_UNLIKELY_POS)
    chances = np.where(group >= 0, chances, -1)
    pos = chances.argmax(axis=1)
    accepted = forms.phrases.exact | (chances.max(axis=1) >= np.float32(_UNLIKELY_POS))
    return Spans(spans.start, spans.stop, group[np.arange(len(pos)), pos] * len(POS) + pos)[accepted]


def find_occurrences(analysis: Analysis, inventory: Inventory) -> Occurrences:
    """The occurrences, in text order. A user's word counts inside WordNet's expressions: "bass" in "double bass"."""
    if inventory.custom:
        spans = _matches(analysis, inventory, inventory.exact) + _matches(analysis, inventory, inventory.inflected)
        spans = spans.without_overlaps()
        return Occurrences(spans.start, spans.stop, *np.divmod(spans.value, len(POS)))
    units = analysis.units
    group = inventory.group_of_entry.take(units.value, mode="clip")
    chosen = np.flatnonzero(group >= 0)
    units = units[chosen]
    group = group[chosen]
    return Occurrences(units.start, units.stop, group, inventory.pos[group], analysis.certainty.take(units.start))


@dataclass(frozen=True)
class Found:
    """How often each group occurs in some text, and which of the user's exact forms do."""

    counts: Sequence[int] = ()
    forms: Sequence[int] = ()

    @staticmethod
    def of(analysis: Analysis, inventory: Inventory) -> "Found":
        groups = find_occurrences(analysis, inventory).group
        forms = analysis.written.find(inventory.exact.phrases).value
        return Found(np.bincount(groups, minlength=len(inventory.lemma)).tolist(), np.unique(forms).tolist())

    def __add__(self, other: "Found") -> "Found":
        return Found(
            list(map(sum, zip_longest(self.counts, other.counts, fillvalue=0))), sorted({*self.forms, *other.forms})
        )

    def missing(self, inventory: Inventory) -> list[str]:
        """A name for each word and each form that does not occur."""
        lemmas = inventory.lemma.to_pylist()
        forms = set(self.forms)
        seen = {lemmas[group] for group in np.flatnonzero(self.counts)}
        absent = [f'the word "{lemma}"' for lemma in dict.fromkeys(lemmas) if lemma not in seen]
        written = inventory.exact.written.to_pylist()
        plurals = {f"{form}s" for form in written}  # a corpus may well lack one
        unseen = (form for place, form in enumerate(written) if place not in forms and form not in plurals)
        return absent + [f'the form "{form}"' for form in unseen]

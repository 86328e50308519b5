"""What finding a text's words needs to know of each of the dictionary's entries.

Every written form of every WordNet lemma, with what it may be and how likely that is.
"""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, find, flags, rank_in_run
from ..core.hashing import chain, hash_strings
from ..core.parts_of_speech import ADJECTIVE, NOUN, POS, VERB
from ..knowledge.database import KnowledgeBase
from ..knowledge.kinds import DIRECTED_FILES, GROUP_FILE, MASS_FILES, PERSON_FILE, are_people, are_places, sense_kinds
from ..text.language import Inflection, Language
from ..text.languages import language_named
from ..text.phrases import Phrases
from ..text.prepared import Prepared
from ..text.spelling import Shape, shapes
from .morphology import Morphology

# Added to the count of each sense. Chosen on semeval2007 and semeval2015.
UNSEEN = 0.4
_ONE_OFF = 1  # bearer, as in the nickname "Chinese Gordon"
_OFTEN = 0.25  # of an entry's uses


def _empty() -> Array:
    return np.zeros(0)


@dataclass(frozen=True)
class EntryTable:
    """The arrays are empty in a lexicon of format 1."""

    uses: Array = field(default_factory=_empty)  # (entries,) the smoothed count
    written: Array = field(default_factory=_empty)  # (entries, shapes) the share of those that has each `Shape`
    is_place: Array = field(default_factory=_empty)
    is_directed: Array = field(default_factory=_empty)  # a verb of moving or looking
    is_person: Array = field(default_factory=_empty)
    is_animate: Array = field(default_factory=_empty)  # people, or a group
    is_hyphenated: Array = field(default_factory=_empty)
    kind: Array = field(default_factory=_empty)  # (entries,) the `Kind` of the first sense
    first_names: Array = field(default_factory=_empty)  # sorted hashes
    full_names: Array = field(default_factory=_empty)  # sorted hashes of a surname and another name of that person


def _sense_shapes(wordnet: KnowledgeBase) -> Array:
    words = wordnet.words.flatten()
    synset = pc.list_parent_indices(wordnet.words).to_numpy()
    capitals = shapes(words) == Shape.CAPITALS
    known = np.unique(chain(hash_strings(pc.utf8_lower(words.filter(capitals))), synset[capitals]))
    in_capitals = find(known, chain(hash_strings(wordnet.lemma)[wordnet.sense_entry], wordnet.synset)) >= 0
    is_noun = wordnet.pos[wordnet.sense_entry] == NOUN
    return (wordnet.capitalised | is_noun & wordnet.language.capitalises_nouns) * np.where(
        in_capitals, Shape.CAPITALS, Shape.CAPITALISED
    )


def _names(wordnet: KnowledgeBase, people: Array, other_uses: Array) -> tuple[Array, Array]:
    """`first_names`, which are more often that than anything else, and `full_names`."""
    lemmas = wordnet.lemma.take(np.unique(wordnet.sense_entry[people]))
    parts = pc.split_pattern(pc.replace_substring(lemmas, ".", ""), "_")
    name = hash_strings(parts.flatten())
    person = pc.list_parent_indices(parts).to_numpy()
    ends = parts.offsets.to_numpy()
    surname = name[ends[1:] - 1][person]
    first, bearers = np.unique(name[ends[:-1][np.diff(ends) > 1]], return_counts=True)
    entry = find(first, hash_strings(wordnet.lemma))
    as_word = np.bincount(entry[entry >= 0], other_uses[entry >= 0], len(first))
    grammatical = np.isin(first, hash_strings([*wordnet.language.words.not_context]))
    return first[(bearers > as_word + _ONE_OFF * (as_word > 0)) & ~grammatical], np.unique(
        chain(surname, name)[name != surname]
    )


def describe_entries(wordnet: KnowledgeBase) -> EntryTable:
    counts = wordnet.count + UNSEEN
    first_sense = wordnet.sense_offsets[:-1]
    uses = np.add.reduceat(counts, first_sense)
    shape = _sense_shapes(wordnet)
    people = are_people(wordnet)

    def share(senses: Array) -> Array:
        return np.add.reduceat(counts * senses, first_sense) / uses

    written = np.column_stack([share(shape == each) for each in Shape]).astype(np.float32)
    return EntryTable(
        uses.astype(np.float32),
        written,
        share(are_places(wordnet)) > _OFTEN,
        share(np.isin(wordnet.supersense, DIRECTED_FILES)) > _OFTEN,
        share(people) > _OFTEN,
        np.isin(wordnet.supersense[first_sense], [PERSON_FILE, GROUP_FILE]),
        flags(pc.match_substring(wordnet.lemma, "-")),
        sense_kinds(wordnet)[first_sense],
        *_names(wordnet, people, uses * (1 - share(people))),
    )


# A form's *readings* are columns: the likeliest for each part of speech; then one as a word with no sense, of a closed
# class or unknown to WordNet; then a second for each part of speech, as in "found" and "glasses".
# Format 1 has no second.
CLOSED_READING = len(POS)
SECOND = CLOSED_READING + 1
READINGS = SECOND + len(POS)

# The rough share of a lemma's uses that each inflection has.
_SHARES = {
    Inflection.NOUN: 0.73,
    Inflection.PLURAL: 0.27,
    Inflection.VERB: 0.33,
    Inflection.VERB_S: 0.1,
    Inflection.VERB_ED: 0.4,
    Inflection.VERB_ING: 0.17,
    Inflection.ADJECTIVE: 1.0,
    Inflection.COMPARED: 0.02,
    Inflection.ADVERB: 1.0,
}
# A plural that has gained a meaning of its own is in common use; but that of a mass noun is so many times rarer.
_COMMON_PLURAL = 0.45
_RARE_PLURAL = 4
# SemCor has about as much text again in which only verbs were counted.
_OF_VERBS = 0.5
# A participle is less often an adjective than WordNet's counts say, where those are low: at this many uses, half as
# often. Chosen as the constants of `pos.py` were.
_FEW_USES = {Inflection.VERB_ED: 2.0, Inflection.VERB_ING: 10.0}
# The uses, as WordNet would count them, of other words with a spelling of so many letters. Set by reading labels.
_OTHER_WORDS = np.array([0, 0, 1.5, 0.3, 0.03, 0.01, 0.002])
_OF_ABBREVIATIONS = 10.0  # times that, for "Inc" and "Ed"


@dataclass(frozen=True)
class Lemmas:
    """What a language knows of words that its wordnet lacks."""

    forms: Array = field(default_factory=lambda: np.zeros(0, np.uint64))  # sorted hashes
    lemmas: Array = field(default_factory=lambda: np.zeros(0, np.uint64))

    @staticmethod
    def of(language: Language, known: Array) -> "Lemmas":
        """Without the forms whose hashes are `known`."""
        listed = language.lemmas()
        forms, first = np.unique(hash_strings([*listed]), return_index=True)
        lacking = find(known, forms) < 0
        return Lemmas(forms[lacking], hash_strings([*listed.values()])[first[lacking]])

    def standing_for(self, keys: Array) -> Array:
        """The hash of each spelling's lemma, or else its own."""
        words = keys.copy()
        place = find(self.forms, keys)
        words[place >= 0] = self.lemmas[place[place >= 0]]
        return words


@dataclass(frozen=True)
class Lexicon:
    forms: Phrases
    entry: Array  # (forms, readings) a WordNet entry, or -1
    tag: Array  # (forms, readings)
    prior: Array  # (forms, readings) sums to one
    word: Array  # (forms,) the hash of the likeliest lemma, which stands for the form in contexts
    entries: EntryTable
    language_name: str = ""
    others: Lemmas = field(default_factory=Lemmas)
    morphology: Morphology = field(default_factory=Morphology)

    @property
    def language(self) -> Language:
        """The language that the texts of this lexicon's run are prepared in."""
        return language_named(self.language_name)

    def host_keys(self, text: Prepared) -> Array:
        """The hash of each type without any clitics."""
        return self.morphology.host_keys(text.spelling, text.language.clitics)

    def forms_of(self, text: Prepared, host_keys: Array | None = None) -> Array:
        """The form of each type, or else of its host, or -1. A closed word has one only in capitals: "US", "WHO"."""
        form = self.forms.of_types(text)
        host_keys = self.host_keys(text) if host_keys is None else host_keys
        hosted = np.flatnonzero((form < 0) & (host_keys != text.spelling.key))
        form[hosted] = find(self.forms.keys, host_keys[hosted])
        closed = np.flatnonzero((form >= 0) & text.spelling.among(text.language.words.closed))
        form[closed[shapes(text.tokens.spellings.take(closed)) != Shape.CAPITALS]] = -1
        return form


def context_words(text: Prepared, lexicon: Lexicon, type_form: Array) -> tuple[Array, Array]:
    """For each type: the hash that stands for it as a context word, and whether it is one."""
    spelling = text.spelling
    shortest = 2 if text.language.spaces_words else 1
    useful = spelling.letter & (spelling.length >= shortest) & ~spelling.among(text.language.words.not_context)
    return np.where(type_form >= 0, lexicon.word[type_form], lexicon.others.standing_for(spelling.key)), useful


def _inflected(wordnet: KnowledgeBase, entries: EntryTable) -> tuple[list[str], Array, Array]:
    """Each form as written, with its entry and its tag."""
    language = wordnet.language
    found = []
    counts = np.add.reduceat(wordnet.count, wordnet.sense_offsets[:-1])
    only_people = np.logical_and.reduceat(are_people(wordnet), wordnet.sense_offsets[:-1]).tolist()  # have no plural
    for entry, (lemma, pos, count) in enumerate(
        zip(wordnet.lemma.to_pylist(), wordnet.pos.tolist(), counts.tolist(), strict=True)
    ):
        if language.is_unit(lemma, pos, count):
            forms = [(lemma, Inflection.NOUN)] if only_people[entry] else wordnet.forms(lemma, pos).items()
            found += [(form, entry, tag) for form, tag in forms if form not in language.words.closed]
            found += [(lemma, entry, Inflection.VERB_ED)] * (pos == VERB and language.also_past(lemma))
        elif lemma in language.words.closed and entries.written[entry, Shape.CAPITALS] > 0 and len(lemma) > 1:
            found.append((lemma, entry, Inflection.NOUN))
    written, numbers, tags = zip(*found, strict=True)
    return list(written), np.array(numbers), np.array(tags)


def _shares(
    wordnet: KnowledgeBase, entries: EntryTable, written: pa.Array, form: Array, entry: Array, tag: Array
) -> Array:
    """The share of its lemma's uses that each form has. It is another where the form is a lemma too."""
    shares = np.array([_SHARES.get(inflection, 0) for inflection in Inflection])[tag]
    file = wordnet.supersense[wordnet.sense_offsets[entry]]

    def also(others: Array) -> Array:
        return np.isin(form, form[others], kind="table")

    def ends(pattern: str) -> Array:
        return flags(pc.match_substring_regex(written, f"(?:{pattern})$"))

    singular = tag == Inflection.NOUN
    plural = tag == Inflection.PLURAL
    is_mass = np.isin(file, MASS_FILES)
    rivalled = plural & also(singular)
    shares[singular & also(plural)] = 1  # "damages" has no other form
    shares[rivalled & ~is_mass] = _COMMON_PLURAL
    shares[rivalled & (file == PERSON_FILE)] = 1  # "leaders" are seldom a body
    uncounted = also(singular & (entries.uses[entry] < 1))
    shares[rivalled & (ends("[aei]") | is_mass & uncounted)] /= _RARE_PLURAL  # "opuses" is the usual plural
    shares[(tag == Inflection.COMPARED) & ends("[^t]er|..est") & also(tag == Inflection.ADJECTIVE)] *= 10  # "older"
    is_compared = (tag == Inflection.ADVERB) & flags(pc.not_equal(written, wordnet.lemma.take(entry)))  # "further"
    return np.where(is_compared, _SHARES[Inflection.COMPARED], shares)


def _other_words(written: pa.Array, language: Language) -> Array:
    size = pc.utf8_length(written) if language.spaces_words else pc.binary_length(written)  # a character is a syllable
    uses = _OTHER_WORDS.take(size.to_numpy(), mode="clip")
    listed = pa.array(language.words.abbreviations | language.words.company_suffixes, pa.string())
    return np.where(flags(pc.is_in(written, listed)), _OF_ABBREVIATIONS * uses, uses) * flags(pc.utf8_is_alpha(written))


def build_lexicon(wordnet: KnowledgeBase) -> Lexicon:
    language = wordnet.language
    entries = describe_entries(wordnet)
    written, entry, tag = _inflected(wordnet, entries)
    forms, form, _ = Phrases.build(written, language)
    spellings = pa.array(written)
    pos = wordnet.pos[entry]
    weight = entries.uses[entry] * _shares(wordnet, entries, spellings, form, entry, tag)

    order = np.lexsort((-weight, pos, form))
    rank = rank_in_run(form[order] * len(POS) + pos[order])
    kept = order[rank < 2]
    rank = rank[rank < 2]
    shape = (len(forms.keys), READINGS)
    form_entry = np.full(shape, -1, np.int32)
    form_tag = np.zeros(shape, np.int8)
    prior = np.zeros(shape, np.float32)
    for table, values in ((form_entry, entry), (form_tag, tag), (prior, weight)):
        table[form[kept], pos[kept] + SECOND * rank] = values[kept]
    word = hash_strings(wordnet.lemma)[form_entry[np.arange(len(prior)), prior.argmax(axis=1)]]

    prior[:, VERB::SECOND] *= _OF_VERBS
    for participle, few in _FEW_USES.items():
        is_participle = form_tag[:, VERB] == participle
        uses = prior[is_participle, ADJECTIVE]
        prior[is_participle, ADJECTIVE] *= uses / (uses + few)
    prior[form, CLOSED_READING] = _other_words(spellings, language)
    prior /= prior.sum(axis=1, keepdims=True)
    for closed_tag, closed_shares in language.words.mostly_closed.items():
        for row, share in zip(find(forms.keys, hash_strings([*closed_shares])), closed_shares.values(), strict=True):
            if row >= 0:
                prior[row] *= (1 - share) / (1 - prior[row, CLOSED_READING])
                prior[row, CLOSED_READING] = share
                form_tag[row, CLOSED_READING] = closed_tag
    others = Lemmas.of(language, forms.keys)
    return Lexicon(forms, form_entry, form_tag, prior, word, entries, language.name, others, Morphology.of(language))

"""The lexicon: every inflected form of every wordnet lemma, with its candidate entries and their priors.

An *entry* is a lemma with a part of speech.
"""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, Floats, Ints, Mask, find, rank_in_run, to_numpy_mask
from ..core.hashing import hash_pair, hash_strings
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
_NICKNAME_BEARERS = 1  # discounted, for nicknames such as "Chinese Gordon"
_MIN_TRAIT_SHARE = 0.25  # of an entry's uses, for it to count as a place, a person or a verb of motion

# A form's *readings* are the lexicon's columns: the likeliest entry for each part of speech; then use with no sense, as
# a function word or a word that WordNet lacks; then a second entry for each part of speech, as "found" and "glasses"
# need. Format 1 has no second entries.
CLOSED_READING = len(POS)
SECOND = CLOSED_READING + 1
READINGS = SECOND + len(POS)

# The rough share of a lemma's uses that each inflection has.
_INFLECTION_SHARES = {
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
# The share for a plural that is also a lemma, and so in common use; and the divisor for a rare plural.
_COMMON_PLURAL = 0.45
_RARE_PLURAL = 4
# SemCor has about as much text again in which only verbs were counted.
_VERB_COUNT_FACTOR = 0.5
# WordNet's low counts overstate a participle's use as an adjective. The count is halved when it is this high, and cut
# more below that. Tuned on the same data as the constants of `pos.py`.
_PARTICIPLE_HALVING_COUNTS = {Inflection.VERB_ED: 2.0, Inflection.VERB_ING: 10.0}
# The pseudo-count of unlisted words that share a form's spelling, by its length. Set by reading labels.
_UNLISTED_COUNTS = np.array([0, 0, 1.5, 0.3, 0.03, 0.01, 0.002])
_ABBREVIATION_FACTOR = 10.0  # multiplies that pseudo-count, for "Inc" and "Ed"


def _empty() -> Array:
    return np.zeros(0)


@dataclass(frozen=True)
class EntryTable:
    """The counts and traits of each wordnet entry that tagging needs. The arrays are empty in a format 1 lexicon."""

    uses: Floats = field(default_factory=_empty)  # (entries,) the smoothed count
    written: Floats = field(default_factory=_empty)  # (entries, shapes) the share of uses in each `Shape`
    is_place: Mask = field(default_factory=_empty)  # (entries,), as are the next four
    is_directed: Mask = field(default_factory=_empty)  # a verb of moving or looking
    is_person: Mask = field(default_factory=_empty)
    is_animate: Mask = field(default_factory=_empty)  # people, or a group
    is_hyphenated: Mask = field(default_factory=_empty)
    kind: Ints = field(default_factory=_empty)  # (entries,) the `Kind` of the first sense
    first_names: Ints = field(default_factory=_empty)  # sorted hashes
    full_names: Ints = field(default_factory=_empty)  # sorted hashes of a surname and another name of that person


def _sense_shapes(wordnet: KnowledgeBase) -> Ints:
    """Return the capitalisation `Shape` with which the wordnet writes each sense."""
    words = wordnet.words.flatten()
    synset = pc.list_parent_indices(wordnet.words).to_numpy()
    capitals = shapes(words) == Shape.CAPITALS
    known = np.unique(hash_pair(hash_strings(pc.utf8_lower(words.filter(capitals))), synset[capitals]))
    in_capitals = find(known, hash_pair(hash_strings(wordnet.lemma)[wordnet.sense_entry], wordnet.synset)) >= 0
    is_noun = wordnet.pos[wordnet.sense_entry] == NOUN
    is_capitalised = wordnet.capitalised | is_noun & wordnet.language.capitalises_nouns
    return np.select([~is_capitalised, in_capitals], [Shape.SMALL, Shape.CAPITALS], Shape.CAPITALISED)


def _person_names(wordnet: KnowledgeBase, people: Mask, other_uses: Floats) -> tuple[Ints, Ints]:
    """Return the hashes of words that are mostly first names, and of people's (surname, other name) pairs.

    `people` masks the senses that name a person, and `other_uses` counts each entry's uses as an ordinary word.
    """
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
    is_first_name = (bearers > np.where(as_word > 0, as_word + _NICKNAME_BEARERS, as_word)) & ~grammatical
    return first[is_first_name], np.unique(hash_pair(surname, name)[name != surname])


def describe_entries(wordnet: KnowledgeBase) -> EntryTable:
    """Aggregate a wordnet's sense counts, capitalisation and semantic classes by entry."""
    counts = wordnet.count + UNSEEN
    first_sense = wordnet.sense_offsets[:-1]
    uses = np.add.reduceat(counts, first_sense)
    shape = _sense_shapes(wordnet)
    people = are_people(wordnet)

    def share(senses: Mask) -> Floats:
        return np.add.reduceat(counts * senses, first_sense) / uses

    written = np.column_stack([share(shape == wanted) for wanted in Shape]).astype(np.float32)
    return EntryTable(
        uses.astype(np.float32),
        written,
        share(are_places(wordnet)) > _MIN_TRAIT_SHARE,
        share(np.isin(wordnet.supersense, DIRECTED_FILES)) > _MIN_TRAIT_SHARE,
        share(people) > _MIN_TRAIT_SHARE,
        np.isin(wordnet.supersense[first_sense], [PERSON_FILE, GROUP_FILE]),
        to_numpy_mask(pc.match_substring(wordnet.lemma, "-")),
        sense_kinds(wordnet)[first_sense],
        *_person_names(wordnet, people, uses * (1 - share(people))),
    )


@dataclass(frozen=True)
class UnlistedLemmas:
    """A map from form to lemma, both hashed, for the words of a language that its wordnet lacks."""

    forms: Ints = field(default_factory=lambda: np.zeros(0, np.uint64))  # (forms,) sorted
    lemmas: Ints = field(default_factory=lambda: np.zeros(0, np.uint64))  # (forms,)

    @staticmethod
    def of(language: Language, known: Ints) -> "UnlistedLemmas":
        """Build a language's hashed form-to-lemma map, without the forms whose hashes are in the sorted `known`."""
        listed = language.lemmas()
        forms, first = np.unique(hash_strings([*listed]), return_index=True)
        lacking = find(known, forms) < 0
        return UnlistedLemmas(forms[lacking], hash_strings([*listed.values()])[first[lacking]])

    def standing_for(self, keys: Ints) -> Ints:
        """Map each spelling's hash to the hash of its lemma. An unknown hash is returned unchanged."""
        if not len(self.forms):
            return keys
        words = keys.copy()
        index = find(self.forms, keys)
        words[index >= 0] = self.lemmas[index[index >= 0]]
        return words


@dataclass(frozen=True)
class Lexicon:
    """Each inflected form of a wordnet's lemmas, with the entries that it may be (its readings) and their priors."""

    forms: Phrases
    entry: Ints  # (forms, readings) a WordNet entry, or -1
    tag: Ints  # (forms, readings) an `Inflection`
    prior: Floats  # (forms, readings) each row sums to one
    word: Ints  # (forms,) the hash of the likeliest lemma, which stands for the form in contexts
    entries: EntryTable
    language_name: str = ""
    others: UnlistedLemmas = field(default_factory=UnlistedLemmas)  # for the words that `forms` lacks
    morphology: Morphology = field(default_factory=Morphology)
    word_reading: Ints | None = None  # (forms,) the reading of `word`'s lemma, which an export stores instead

    @property
    def language(self) -> Language:
        """The language in which texts must be tokenised for this lexicon."""
        return language_named(self.language_name)

    def host_keys(self, text: Prepared) -> Ints:
        """Return the hash of each token type of the text, with any clitics removed."""
        return self.morphology.host_keys(text.spelling, text.language.clitics)

    def forms_of(self, text: Prepared, host_keys: Ints | None = None) -> Ints:
        """Return each token type's row in the lexicon, or -1. An unknown type is tried again without its clitics.

        A closed-class word has a row only when it is written in capitals: "US", "WHO".
        """
        form = self.forms.of_types(text)
        host_keys = self.host_keys(text) if host_keys is None else host_keys
        hosted = (form < 0) & (host_keys != text.spelling.key)
        form[hosted] = find(self.forms.keys, host_keys[hosted])
        form[text.spelling.among(text.language.words.closed) & (text.spelling.shape != Shape.CAPITALS)] = -1
        return form


def context_words(text: Prepared, lexicon: Lexicon, type_form: Ints) -> tuple[Ints, Mask]:
    """Return, for each token type, the hash of its lemma and whether it counts as a context word."""
    spelling = text.spelling
    shortest = 2 if text.language.spaces_words else 1
    is_context = spelling.letter & (spelling.length >= shortest) & ~spelling.among(text.language.words.not_context)
    return np.where(type_form >= 0, lexicon.word[type_form], lexicon.others.standing_for(spelling.key)), is_context


def _inflected(wordnet: KnowledgeBase, entries: EntryTable) -> list[tuple[str, int, Inflection]]:
    """Return a (form, entry index, inflection) row for each form of each wordnet lemma worth matching in a text."""
    language = wordnet.language
    rows = []
    counts = np.add.reduceat(wordnet.count, wordnet.sense_offsets[:-1])
    only_people = np.logical_and.reduceat(are_people(wordnet), wordnet.sense_offsets[:-1]).tolist()  # have no plural
    columns = wordnet.lemma.to_pylist(), wordnet.pos.tolist(), counts.tolist()
    for entry, (lemma, pos, count) in enumerate(zip(*columns, strict=True)):
        if language.is_unit(lemma, pos, count):
            forms = [(lemma, Inflection.NOUN)] if only_people[entry] else wordnet.forms(lemma, pos).items()
            rows += [(form, entry, tag) for form, tag in forms if form not in language.words.closed]
            if pos == VERB and language.also_past(lemma):
                rows.append((lemma, entry, Inflection.VERB_ED))
        elif lemma in language.words.closed and entries.written[entry, Shape.CAPITALS] > 0 and len(lemma) > 1:
            rows.append((lemma, entry, Inflection.NOUN))
    return rows


def _form_shares(
    wordnet: KnowledgeBase, entries: EntryTable, written: pa.Array, form: Ints, entry: Ints, tag: Ints
) -> Floats:
    """Estimate each form's share of its lemma's uses, adjusting where the form is also a lemma in its own right."""
    shares = np.array([_INFLECTION_SHARES.get(inflection, 0) for inflection in Inflection])[tag]
    supersense = wordnet.supersense[wordnet.sense_offsets[entry]]

    def shares_form_with(row_mask: Mask) -> Mask:
        return np.isin(form, form[row_mask], kind="table")

    def ends_with(pattern: str) -> Mask:
        return to_numpy_mask(pc.match_substring_regex(written, f"(?:{pattern})$"))

    singular = tag == Inflection.NOUN
    plural = tag == Inflection.PLURAL
    is_mass = np.isin(supersense, MASS_FILES)
    rivalled = plural & shares_form_with(singular)
    shares[singular & shares_form_with(plural)] = 1  # "damages" has no other form
    shares[rivalled & ~is_mass] = _COMMON_PLURAL
    shares[rivalled & (supersense == PERSON_FILE)] = 1  # "leaders" is seldom the collective noun
    uncounted = shares_form_with(singular & (entries.uses[entry] < 1))
    shares[rivalled & (ends_with("[aei]") | is_mass & uncounted)] /= _RARE_PLURAL  # "opuses" is the usual plural
    shares[
        (tag == Inflection.COMPARED) & ends_with("[^t]er|..est") & shares_form_with(tag == Inflection.ADJECTIVE)
    ] *= 10  # "older"
    is_compared = (tag == Inflection.ADVERB) & to_numpy_mask(
        pc.not_equal(written, wordnet.lemma.take(entry))
    )  # "further"
    return np.where(is_compared, _INFLECTION_SHARES[Inflection.COMPARED], shares)


def _unlisted_counts(written: pa.Array, language: Language) -> Floats:
    """Return, for each form, a pseudo-count of its uses as some word that the wordnet lacks."""
    size = pc.utf8_length(written) if language.spaces_words else pc.binary_length(written)  # a character is a syllable
    uses = _UNLISTED_COUNTS.take(size.to_numpy(), mode="clip")
    listed = pa.array(language.words.abbreviations | language.words.company_suffixes, pa.string())
    return np.where(to_numpy_mask(pc.is_in(written, listed)), _ABBREVIATION_FACTOR * uses, uses) * to_numpy_mask(
        pc.utf8_is_alpha(written)
    )


def build_lexicon(wordnet: KnowledgeBase) -> Lexicon:
    """Inflect every lemma of a wordnet, and estimate each form's prior over its readings from the sense counts."""
    language = wordnet.language
    entries = describe_entries(wordnet)
    written, form_entries, form_tags = zip(*_inflected(wordnet, entries), strict=True)
    entry = np.array(form_entries)
    tag = np.array(form_tags)
    forms, form, _ = Phrases.build(list(written), language)
    spellings = pa.array(written)
    pos = wordnet.pos[entry]
    weight = entries.uses[entry] * _form_shares(wordnet, entries, spellings, form, entry, tag)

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

    prior[:, VERB::SECOND] *= _VERB_COUNT_FACTOR
    for participle, halving_count in _PARTICIPLE_HALVING_COUNTS.items():
        is_participle = form_tag[:, VERB] == participle
        uses = prior[is_participle, ADJECTIVE]
        prior[is_participle, ADJECTIVE] *= uses / (uses + halving_count)
    prior[form, CLOSED_READING] = _unlisted_counts(spellings, language)
    prior /= prior.sum(axis=1, keepdims=True)
    for closed_tag, closed_shares in language.words.mostly_closed.items():
        for row, share in zip(find(forms.keys, hash_strings([*closed_shares])), closed_shares.values(), strict=True):
            if row >= 0:
                prior[row] *= (1 - share) / (1 - prior[row, CLOSED_READING])
                prior[row, CLOSED_READING] = share
                form_tag[row, CLOSED_READING] = closed_tag
    others = UnlistedLemmas.of(language, forms.keys)
    return Lexicon(forms, form_entry, form_tag, prior, word, entries, language.name, others, Morphology.of(language))

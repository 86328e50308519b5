"""The knowledge base, which is a wordnet compiled to arrays, and the syntax of its sense keys and lemmas."""

import bisect
import re
from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Floats, Ints, Mask, value_row_ids
from ..core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ..text.language import Inflection, Irregular, Language
from ..text.languages import ENGLISH, FIRST_PLAIN, language_named

NO_VERSION = "none"  # the version of the stand-in knowledge base for a language with no dictionary
# The lexicographer files in the order of their numbers, from WordNet's manual page lexnames(5WN).
_LEXNAMES = """
    adj.all adj.pert adv.all noun.Tops noun.act noun.animal noun.artifact noun.attribute noun.body noun.cognition
    noun.communication noun.event noun.feeling noun.food noun.group noun.location noun.motive noun.object noun.person
    noun.phenomenon noun.plant noun.possession noun.process noun.quantity noun.relation noun.shape noun.state
    noun.substance noun.time verb.body verb.change verb.cognition verb.communication verb.competition verb.consumption
    verb.contact verb.creation verb.emotion verb.motion verb.perception verb.possession verb.social verb.stative
    verb.weather adj.ppl
"""
LEXNAMES = _LEXNAMES.split()
_POS_OF_DIGIT = {"1": NOUN, "2": VERB, "3": ADJECTIVE, "4": ADVERB, "5": ADJECTIVE}
_PLACEHOLDER = re.compile(r"(?i:(pseudo[ _-]?)?gap[ _]?!|!(pseudo)?gap)|PSEUDOGAP|[-–—?!]+")


class Relation(IntEnum):
    """The type of a link between two synsets: what the target is to the source."""

    HYPERNYM = 0
    HYPONYM = 1
    INSTANCE_OF = 2
    INSTANCE = 3
    WHOLE = 4
    PART = 5
    SIMILAR = 6
    DERIVED = 7
    DOMAIN = 8
    DOMAIN_TERM = 9
    ANTONYM = 10
    OTHER = 11


@dataclass(frozen=True)
class Borrowed:
    """What another language's wordnet takes from English WordNet. The vectors are in the English glosses' space."""

    is_english: Mask | None = None  # (synsets,) whether its words, definition and examples are English
    glosses: Floats | None = None  # (synsets, dimensions) in half precision; zero for a synset that is not shared
    words: Floats | None = None  # (entries, dimensions) the vector of each entry's English translations
    log_odds: Floats | None = None  # (senses,) the prior


@dataclass(frozen=True)
class KnowledgeBase:
    """A wordnet as parallel arrays.

    An *entry* is a lemma with a part of speech. Its senses are consecutive, in WordNet's order: most frequent first.
    """

    version: str

    lemma: pa.Array  # (entries,) lower case with underscores, sorted
    pos: Ints  # (entries,) index into POS
    sense_offsets: Ints  # (entries + 1,) the range of each entry's senses

    key: pa.Array  # (senses,) such as bank%1:14:00::
    synset: Ints  # (senses,)
    count: Ints  # (senses,) how often SemCor has the sense
    capitalised: Mask  # (senses,) whether WordNet writes the lemma with a capital

    name: pa.Array  # (synsets,) such as bank.n.01
    offset: Ints  # (synsets,) the byte offset in this build's data file; other builds differ
    words: pa.Array  # (synsets,) lists of lemmas as written
    definition: pa.Array  # (synsets,)
    examples: pa.Array  # (synsets,) lists of sentences

    link_source: Ints  # (links,) a synset
    link_target: Ints  # (links,) a synset
    link_relation: Ints  # (links,) what the target is to the source

    exception_form: pa.Array  # (exceptions,) an irregular inflection
    exception_entry: Ints  # (exceptions,) the entry that it is a form of

    frames: Ints | None = None  # (senses,) a bit for each of a verb's sentence frames, by WordNet's number

    is_partial: bool = False  # in an exported model: only its own words have their keys, glosses and links

    # Only a wordnet that was read from a tab file or WN-LMF has these; a partial one has `lexicographer_file` too.
    language_name: str = ""
    lexicographer_file: Ints | None = None  # (senses,)
    other_names: pa.Array | None = None  # (senses,) lists of aliases, such as the synset's id and Princeton's key
    borrowed: Borrowed = field(default_factory=Borrowed)

    @property
    def is_listed(self) -> bool:
        """Whether the wordnet came from a tab file or WN-LMF, and so may lack any word or sense of Princeton's."""
        return self.other_names is not None

    @property
    def borrows(self) -> bool:
        """Whether the wordnet takes its gloss vectors from English WordNet."""
        return self.borrowed.glosses is not None

    @cached_property
    def native_examples(self) -> pa.Array:
        """Each synset's example sentences, or an empty list where they are borrowed from English WordNet."""
        if self.borrowed.is_english is None:
            return self.examples
        return pc.if_else(self.borrowed.is_english, pa.scalar([], self.examples.type), self.examples)

    @cached_property
    def sense_entry(self) -> Ints:
        """The index of each sense's entry: its lemma and part of speech."""
        return value_row_ids(self.sense_offsets)

    @cached_property
    def supersense(self) -> Ints:
        """The number of each sense's lexicographer file, which is the second field of Princeton's keys."""
        if self.lexicographer_file is not None:
            return self.lexicographer_file
        return pc.list_element(pc.split_pattern(self.key, ":"), 1).cast("int8").to_numpy()

    @property
    def language(self) -> Language:
        return language_named(self.language_name) if self.language_name else language_of(self.version)

    @cached_property
    def _irregular(self) -> Irregular:
        """The irregular forms of each (lemma, part of speech)."""
        irregular: dict[tuple[str, int], list[str]] = defaultdict(list)
        lemmas = self.lemma.take(self.exception_entry).to_pylist()
        parts = self.pos[self.exception_entry].tolist()
        for form, lemma, pos in zip(self.exception_form.to_pylist(), lemmas, parts, strict=True):
            if form != lemma:
                irregular[lemma, pos].append(form)
        return irregular

    def _lemma_key_pairs(self, language: Language) -> set[tuple[str, str]]:
        """Return the (lemma as `language` spells it, key) of each sense, except those of placeholder lemmas."""
        senses = zip(self.lemma.take(self.sense_entry).to_pylist(), self.key.to_pylist(), strict=True)
        return {(language.orthography.lemma(lemma), key) for lemma, key in senses if not is_placeholder(lemma.upper())}

    def is_same_wordnet(self, stored: "KnowledgeBase") -> bool:
        """Return whether `stored` was compiled from the same wordnet as this knowledge base.

        Another release of sensegrow may have ordered the senses, and spelt the lemmas, differently.
        """
        if self.version != stored.version or not self.definition.equals(stored.definition):
            return False
        if self.lemma.equals(stored.lemma) and self.key.equals(stored.key):
            return True
        return self._lemma_key_pairs(self.language) == stored._lemma_key_pairs(self.language)

    def forms(self, lemma: str, pos: int) -> dict[str, Inflection]:
        """Map each inflected form of a lemma to its inflection, whether or not the wordnet has the lemma."""
        return self.language.forms(lemma, pos, self._irregular)

    def entries(self, lemma: str) -> range:
        """Return the indices of a lemma's entries, one for each of its parts of speech."""
        lemma = lemma if lemma.isascii() else self.language.orthography.lemma(lemma)
        return range(bisect.bisect_left(self.lemma, lemma, key=str), bisect.bisect_right(self.lemma, lemma, key=str))

    def senses(self, entry: int) -> range:
        """Return the indices of the senses of an entry, which is a lemma with a part of speech."""
        return range(self.sense_offsets[entry], self.sense_offsets[entry + 1])

    @cached_property
    def _senses_by_name(self) -> dict[str, list[int]]:
        """The senses of each lower-case key, synset name and alias. The senses of a synset may share a name."""
        senses = defaultdict(list)
        keys = self.key.to_pylist()
        synset_names = self.name.take(self.synset).to_pylist()
        alias_lists = [] if self.other_names is None else self.other_names.to_pylist()
        for sense, (key, synset_name, aliases) in enumerate(zip(keys, synset_names, alias_lists, strict=True)):
            for name in {key, synset_name, *aliases}:
                senses[name.lower()].append(sense)
        return senses

    def find_sense(self, key_or_name: str, lemma: str = "") -> int | None:
        """Return the index of the sense with this sense key or synset name, or None.

        Of a synset's senses, that of `lemma` is preferred, and otherwise the first is taken.
        """
        wanted = key_or_name.lower()
        if self.is_listed:
            named = self._senses_by_name.get(wanted, [])
            of_lemma = [sense for sense in named if str(self.lemma[self.sense_entry[sense]]) == lemma]
            return next(iter(of_lemma or named), None)
        if is_key(wanted):
            senses = (sense for entry in self.entries(lemma_named(wanted)) for sense in self.senses(entry))
            return next((sense for sense in senses if str(self.key[sense]) == wanted), None)
        synset = pc.index(self.name, wanted).as_py()
        if synset < 0:
            return None
        members = (self.synset == synset).nonzero()[0].tolist()
        return next((sense for sense in members if str(self.key[sense]).startswith(f"{lemma}%")), members[0])


class KnowledgeSource(Protocol):
    """A dictionary in any format that can be compiled to a knowledge base."""

    def fingerprint(self) -> str:
        """Return a cache key. Sources with equal keys compile to the same knowledge base."""

    def compile(self) -> KnowledgeBase: ...


def language_of(version: str) -> Language:
    """Return the language of an older knowledge base that stores none: English, or "und" if it has no dictionary."""
    return FIRST_PLAIN if version == NO_VERSION else ENGLISH


def as_lemma(written: str) -> str:
    """Spell an English word or phrase as WordNet's index does: in lower case, with underscores."""
    return ENGLISH.orthography.lemma(written)


def is_key(written: str) -> bool:
    """Return whether a reference to a sense is a sense key, such as `bank%1:14:00::`."""
    return "%" in written


def lemma_named(reference: str) -> str:
    """Return the lemma in a sense key such as `bank%1:14:00::`, or in a synset name such as `bank.n.01`."""
    return re.split(r"%" if is_key(reference) else r"\.[nvasr]\.", reference)[0]


def pos_of_key(key: str) -> int | None:
    """Return the part of speech of a sense key as an index into `POS`, or None if the key has no valid one."""
    return _POS_OF_DIGIT.get(key.partition("%")[2][:1])


def is_placeholder(lemma: str) -> bool:
    """Return whether a lemma only marks a lexical gap: MultiWordNet's "GAP!" or "PSEUDOGAP!", or bare punctuation."""
    return _PLACEHOLDER.fullmatch(lemma.strip()) is not None

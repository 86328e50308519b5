"""A knowledge base: a wordnet as arrays.

Sense keys, such as `bank%1:14:00::`. Only this package knows how they are written.
"""

import bisect
import re
from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, value_row_ids
from ..core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ..text.language import Inflection, Irregular, Language
from ..text.languages import ENGLISH, FIRST_PLAIN, language_named

NO_VERSION = "none"  # of the knowledge base that stands in for a language with no dictionary


class Relation(IntEnum):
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
    """What a wordnet of another language has from English WordNet. The vectors are in the space of its glosses."""

    is_english: Array | None = None  # (synsets,) whether its words, definition and examples are
    glosses: Array | None = None  # (synsets, dimensions) in half precision; zero for a synset that is not shared
    words: Array | None = None  # (entries, dimensions) what each entry's English translations mean
    log_odds: Array | None = None  # (senses,) the prior


@dataclass(frozen=True)
class KnowledgeBase:
    """A wordnet. An *entry* is a lemma with a part of speech; its senses are in WordNet's order, commonest first."""

    version: str

    lemma: pa.Array  # (entries,) lower case with underscores, sorted
    pos: Array  # (entries,) index into POS
    sense_offsets: Array  # (entries + 1,)

    key: pa.Array  # (senses,)
    synset: Array  # (senses,)
    count: Array  # (senses,) how often SemCor has the sense
    capitalised: Array  # (senses,) whether WordNet writes the lemma with a capital

    name: pa.Array  # (synsets,) such as bank.n.01
    offset: Array  # (synsets,) in this build's data file; other builds differ
    words: pa.Array  # (synsets,) lists of lemmas as written
    definition: pa.Array  # (synsets,)
    examples: pa.Array  # (synsets,) lists of sentences

    link_source: Array  # (links,) a synset
    link_target: Array  # (links,) a synset
    link_relation: Array  # (links,) what the target is to the source

    exception_form: pa.Array  # (exceptions,) an irregular inflection
    exception_entry: Array  # (exceptions,)

    frames: Array | None = None  # (senses,) a bit for each of a verb's sentence frames, by WordNet's number

    # Only a wordnet that was read from a tab file or WN-LMF has these.
    language_name: str = ""
    lexicographer_file: Array | None = None  # (senses,)
    other_names: pa.Array | None = None  # (senses,) lists, such as of the synset's id and Princeton's key
    borrowed: Borrowed = field(default_factory=Borrowed)

    @property
    def is_listed(self) -> bool:
        """Whether it is no build of Princeton's files, and so may lack any word or sense."""
        return self.other_names is not None

    @property
    def borrows(self) -> bool:
        return self.borrowed.glosses is not None

    @cached_property
    def native_examples(self) -> pa.Array:
        """`examples`, without those that are borrowed from another language."""
        if self.borrowed.is_english is None:
            return self.examples
        return pc.if_else(self.borrowed.is_english, pa.scalar([], self.examples.type), self.examples)

    @cached_property
    def sense_entry(self) -> Array:
        """The entry of each sense."""
        return value_row_ids(self.sense_offsets)

    @cached_property
    def supersense(self) -> Array:
        """The number of each sense's lexicographer file, which is the second field of Princeton's keys."""
        if self.lexicographer_file is not None:
            return self.lexicographer_file
        return pc.list_element(pc.split_pattern(self.key, ":"), 1).cast("int8").to_numpy()

    @property
    def language(self) -> Language:
        return language_named(self.language_name) if self.language_name else language_of(self.version)

    @cached_property
    def _irregular(self) -> Irregular:
        irregular: dict[tuple[str, int], list[str]] = defaultdict(list)
        lemmas = self.lemma.take(self.exception_entry).to_pylist()
        parts = self.pos[self.exception_entry].tolist()
        for form, lemma, pos in zip(self.exception_form.to_pylist(), lemmas, parts, strict=True):
            if form != lemma:
                irregular[lemma, pos].append(form)
        return irregular

    def _named_senses(self, language: Language) -> set[tuple[str, str]]:
        """Each sense's lemma, as this language spells it, and its key."""
        senses = zip(self.lemma.take(self.sense_entry).to_pylist(), self.key.to_pylist(), strict=True)
        return {(language.orthography.lemma(lemma), key) for lemma, key in senses if not is_placeholder(lemma.upper())}

    def is_same_wordnet(self, stored: "KnowledgeBase") -> bool:
        """Whether both come from one wordnet. Another release may have ordered its senses and spelt them otherwise."""
        if self.version != stored.version or not self.definition.equals(stored.definition):
            return False
        if self.lemma.equals(stored.lemma) and self.key.equals(stored.key):
            return True
        return self._named_senses(self.language) == stored._named_senses(self.language)

    def forms(self, lemma: str, pos: int) -> dict[str, Inflection]:
        """Every form of a lemma, whether or not it is an entry."""
        return self.language.forms(lemma, pos, self._irregular)

    def entries(self, lemma: str) -> range:
        """The entries of a lemma, one for each of its parts of speech."""
        lemma = lemma if lemma.isascii() else self.language.orthography.lemma(lemma)
        return range(bisect.bisect_left(self.lemma, lemma, key=str), bisect.bisect_right(self.lemma, lemma, key=str))

    def senses(self, entry: int) -> range:
        return range(self.sense_offsets[entry], self.sense_offsets[entry + 1])

    @cached_property
    def _senses_named(self) -> dict[str, list[int]]:
        """Of a listed wordnet, where the senses of a synset may share a name."""
        senses = defaultdict(list)
        others = [] if self.other_names is None else self.other_names.to_pylist()
        names = self.key.to_pylist(), self.name.take(self.synset).to_pylist(), others
        for sense, (key, name, own) in enumerate(zip(*names, strict=True)):
            for each in {key, name, *own}:
                senses[each.lower()].append(sense)
        return senses

    def find_sense(self, key_or_name: str, lemma: str = "") -> int | None:
        """The sense with this key; or, for a synset's name, its sense that belongs to `lemma` if it has one."""
        wanted = key_or_name.lower()
        if self.is_listed:
            named = self._senses_named.get(wanted, [])
            own = [sense for sense in named if str(self.lemma[self.sense_entry[sense]]) == lemma]
            return next(iter(own or named), None)
        if is_key(wanted):
            senses = (sense for entry in self.entries(lemma_named(wanted)) for sense in self.senses(entry))
            return next((sense for sense in senses if str(self.key[sense]) == wanted), None)
        synset = pc.index(self.name, wanted).as_py()
        if synset < 0:
            return None
        members = (self.synset == synset).nonzero()[0].tolist()
        return next((sense for sense in members if str(self.key[sense]).startswith(f"{lemma}%")), members[0])


class KnowledgeSource(Protocol):
    """The seam for a dictionary in any format."""

    def fingerprint(self) -> str:
        """A cache key, equal for sources that compile to the same knowledge base."""

    def compile(self) -> KnowledgeBase: ...


def language_of(version: str) -> Language:
    """The language of a knowledge base of this version."""
    return FIRST_PLAIN if version == NO_VERSION else ENGLISH


def as_lemma(written: str) -> str:
    """A word or phrase the way WordNet's index spells it."""
    return ENGLISH.orthography.lemma(written)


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


def is_key(written: str) -> bool:
    return "%" in written


def lemma_named(reference: str) -> str:
    """The lemma in a sense key, or in a synset's name such as `bank.n.01`."""
    return re.split(r"%" if is_key(reference) else r"\.[nvasr]\.", reference)[0]


def pos_of_key(key: str) -> int | None:
    return _POS_OF_DIGIT.get(key.partition("%")[2][:1])


def is_placeholder(lemma: str) -> bool:
    """Whether it stands where a language has no word: MultiWordNet's "GAP!" and "PSEUDOGAP!", or a bare mark."""
    return _PLACEHOLDER.fullmatch(lemma.strip()) is not None

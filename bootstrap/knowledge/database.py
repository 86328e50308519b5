"""A knowledge base: a wordnet as arrays."""

import bisect
from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.core.arrays import Array, owners
from sensegrow.bootstrap.knowledge.keys import is_key, lemma_named
from sensegrow.bootstrap.text.language import Inflection, Irregular, Language
from sensegrow.bootstrap.text.languages import ENGLISH, PLAIN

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

    @cached_property
    def sense_entry(self) -> Array:
        """The entry of each sense."""
        return owners(self.sense_offsets)

    @cached_property
    def supersense(self) -> Array:
        """The number of each sense's lexicographer file, which is the second field of its key."""
        return pc.list_element(pc.split_pattern(self.key, ":"), 1).cast("int8").to_numpy()

    @property
    def language(self) -> Language:
        return language_of(self.version)

    @cached_property
    def _irregular(self) -> Irregular:
        irregular: dict[tuple[str, int], list[str]] = defaultdict(list)
        lemmas, parts = self.lemma.take(self.exception_entry).to_pylist(), self.pos[self.exception_entry].tolist()
        for form, lemma, pos in zip(self.exception_form.to_pylist(), lemmas, parts, strict=True):
            if form != lemma:
                irregular[lemma, pos].append(form)
        return irregular

    def forms(self, lemma: str, pos: int) -> dict[str, Inflection]:
        """Every form of a lemma, whether or not it is an entry."""
        return self.language.forms(lemma, pos, self._irregular)

    def entries(self, lemma: str) -> range:
        """The entries of a lemma, one for each of its parts of speech."""
        return range(bisect.bisect_left(self.lemma, lemma, key=str), bisect.bisect_right(self.lemma, lemma, key=str))

    def senses(self, entry: int) -> range:
        return range(self.sense_offsets[entry], self.sense_offsets[entry + 1])

    def find_sense(self, key_or_name: str, lemma: str = "") -> int | None:
        """The sense with this key; or, for a synset's name, its sense that belongs to `lemma` if it has one."""
        wanted = key_or_name.lower()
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
    return PLAIN if version == NO_VERSION else ENGLISH


def as_lemma(written: str) -> str:
    """A word or phrase the way WordNet's index spells it."""
    return "_".join(written.lower().replace("’", "'").split())

"""The inventory as arrays: the same shape for WordNet's senses and for a user's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, flags, offsets_of, owners, ranges
from ..core.hashing import hash_strings
from ..core.parts_of_speech import POS
from ..knowledge.database import KnowledgeBase, as_lemma
from ..text.language import Language
from ..text.phrases import Phrases
from ..text.tokens import with_plain_hyphens

ANY_POS = -1
OTHER = "other"  # the sense of every use that a user's inventory does not list
# Groups are trained, and their labels stored, in this many buckets.
BUCKETS = 16  # what a shard hands on is in so many parts. A large run's rows are then split further


@dataclass(frozen=True)
class Forms:
    """How the groups of a user's inventory are written."""

    phrases: Phrases
    written: pa.Array  # (phrases,)
    group: Array  # (phrases, parts of speech) or -1

    @staticmethod
    def of(forms: list[tuple[str, int, int]], language: Language, exact: bool) -> "Forms":
        """Index triples of form, part of speech and group. Of two that claim a place, the first gets it."""
        phrases, number, _ = Phrases.build([form for form, _, _ in forms], language, exact)
        table = np.full((len(phrases.keys), len(POS)), -1, np.int32)
        for phrase, (_, pos, group) in reversed(list(zip(number, forms, strict=True))):
            table[phrase, pos] = group
        written = [forms[first][0] for first in np.unique(number, return_index=True)[1]]
        return Forms(phrases, pa.array(written, pa.string()), table)

    def rebuilt(self) -> "Forms":
        """These forms as they are indexed now. Format 1 took other hyphens than "-" for spaces or for tokens."""
        written = self.written.to_pylist()
        if all(with_plain_hyphens(form) == form for form in written):
            return self
        claims = [
            (with_plain_hyphens(written[at]), pos, self.group[at, pos]) for at, pos in np.argwhere(self.group >= 0)
        ]
        return Forms.of(claims, self.phrases.language, self.phrases.exact)


@dataclass(frozen=True)
class Inventory:
    """The words and senses in use. A *group* is a lemma with a part of speech; its senses are one model's classes."""

    custom: bool  # a user's table, found in text by its forms and not by WordNet's entries

    lemma: pa.Array  # (groups,)
    pos: Array  # (groups,) index into POS, or ANY_POS
    entry: Array  # (groups,) the WordNet entry, or -1 if `custom`
    sense_offsets: Array  # (groups + 1,)

    sense: pa.Array  # (senses,) what the labels call it
    description: pa.Array  # (senses,) the user's definition, examples and cues
    examples: pa.Array  # (senses,) lists of the user's sentences
    cues: pa.Array  # (senses,) lists of the user's keywords
    member_offsets: Array  # (senses + 1,)
    member: Array  # the WordNet senses that each sense stands for

    inflected: Forms
    exact: Forms

    written: pa.Array | None = None  # (groups,) the lemma as the user wrote it
    proper: Array | None = None  # (senses,) flags of those that the user calls names
    link: Array | None = None  # (senses,) the WordNet sense that a definition was found to mean, or -1

    @cached_property
    def sizes(self) -> Array:
        """The number of senses of each group."""
        return np.diff(self.sense_offsets)

    @cached_property
    def sense_group(self) -> Array:
        return owners(self.sense_offsets)

    @cached_property
    def group_of_entry(self) -> Array:
        """The group of each WordNet entry, or -1. The last value, -1, stands for all later entries too."""
        groups = np.full(self.entry.max(initial=0) + 2, -1, np.int32)
        groups[self.entry] = np.arange(len(self.entry))
        return groups

    @cached_property
    def member_sense(self) -> Array:
        return owners(self.member_offsets)

    @cached_property
    def informants(self) -> tuple[Array, Array]:
        """Pairs of a sense and a WordNet sense that tells of it: its members, and then its link."""
        if self.link is None:
            return self.member_sense, self.member
        linked = np.flatnonzero(self.link >= 0).astype(np.int32)
        return np.append(self.member_sense, linked), np.append(self.member, self.link[linked])

    @cached_property
    def is_proper(self) -> Array:
        return np.zeros(len(self.sense), bool) if self.proper is None else self.proper

    @cached_property
    def is_other(self) -> Array:
        return flags(pc.equal(self.sense, OTHER))

    @cached_property
    def other_of_group(self) -> Array:
        """(groups,) the sense `other` of each, or -1."""
        other = np.full(len(self.lemma), -1)
        other[self.sense_group[self.is_other]] = np.flatnonzero(self.is_other)
        return other

    def bucket_among(self, buckets: int) -> Array:
        """The bucket of each group, which depends on its lemma alone. Twice as many buckets halve each one."""
        return (hash_strings(self.lemma) % np.uint64(buckets)).astype(np.int32)

    @cached_property
    def bucket(self) -> Array:
        return self.bucket_among(BUCKETS)

    @cached_property
    def _groups(self) -> dict[tuple[str, int], int]:
        keys = zip(self.lemma.to_pylist(), self.pos.tolist(), strict=True)
        groups = {key: group for group, key in enumerate(keys)}
        for (lemma, pos), group in list(groups.items()):
            if not lemma.isascii():  # gold is lower-cased with no language: a Turkish I then gets a dot
                groups.setdefault((as_lemma(lemma.capitalize()), pos), group)
        return groups

    def groups(self, lemma: str, pos: int | None = None) -> list[int]:
        """The groups of a lemma that fit a part of speech, or all of them."""
        parts = [*range(len(POS)), ANY_POS] if pos is None else [pos, ANY_POS]
        lemma = self.inflected.phrases.language.orthography.lemma(lemma)
        return [self._groups[lemma, part] for part in parts if (lemma, part) in self._groups]

    def senses(self, group: int) -> slice:
        return slice(*self.sense_offsets[group : group + 2].tolist())

    def definitions(self, sense: int) -> list[str]:
        """The parts of a sense's description that are no examples."""
        examples = self.examples[sense].as_py()
        return [part for part in self.description[sense].as_py().split("\n\n") if part not in examples]

    def name(self, group: int) -> str:
        """A group's name, such as `bank.n`."""
        return f"{self.lemma[group]}" + ("" if self.pos[group] == ANY_POS else f".{POS[self.pos[group]]}")


def ambiguous_entries(wordnet: KnowledgeBase) -> Array:
    return np.flatnonzero(np.diff(wordnet.sense_offsets) > 1)


def from_wordnet(wordnet: KnowledgeBase, entries: Array) -> Inventory:
    """WordNet's own senses for these sorted entries."""
    sizes = np.diff(wordnet.sense_offsets)[entries]
    members = ranges(wordnet.sense_offsets[entries], sizes)
    nothing = pa.ListArray.from_arrays(np.zeros(len(members) + 1, np.int32), pa.array([], pa.string()))
    return Inventory(
        custom=False,
        lemma=wordnet.lemma.take(entries),
        pos=wordnet.pos[entries],
        entry=entries.astype(np.int32),
        sense_offsets=offsets_of(sizes),
        sense=wordnet.key.take(members),
        description=pa.repeat("", len(members)),
        examples=nothing,
        cues=nothing,
        member_offsets=np.arange(len(members) + 1),
        member=members.astype(np.int32),
        inflected=Forms.of([], wordnet.language, exact=False),
        exact=Forms.of([], wordnet.language, exact=True),
    )

"""The sense inventory as arrays, with one layout for WordNet's senses and for a user's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Ints, Mask, offsets_of, ranges, to_numpy_mask, value_row_ids
from ..core.hashing import hash_strings
from ..core.parts_of_speech import POS
from ..knowledge.database import KnowledgeBase, as_lemma
from ..text.language import Language
from ..text.languages import ENGLISH
from ..text.phrases import Phrases
from ..text.tokens import with_plain_hyphens

ANY_POS = -1  # the part of speech of a user's word that states none
OTHER = "other"  # the sense of every use that a user's inventory does not list
# Groups are hashed into this many buckets for training and for storing labels. A shard always partitions its output
# in this way; a large run then splits each bucket further.
BUCKETS = 16


class FormClaim(NamedTuple):
    """A statement that a spelling, in one part of speech, is an occurrence of a group."""

    form: str
    pos: int
    group: int


@dataclass(frozen=True)
class Forms:
    """A lookup table from a spelling and a part of speech to the word of a user's inventory that it is a form of."""

    phrases: Phrases
    written: pa.Array  # (phrases,) the text of each
    group: Ints  # (phrases, parts of speech) the group, or -1

    @staticmethod
    def of(claims: list[FormClaim], language: Language, exact: bool) -> "Forms":
        """Index the claims, case-sensitively if `exact`. Of two for one form and part of speech, the first wins."""
        phrases, phrase_index, _ = Phrases.build([claim.form for claim in claims], language, exact)
        table = np.full((len(phrases.keys), len(POS)), -1, np.int32)
        for phrase, claim in reversed(list(zip(phrase_index, claims, strict=True))):
            table[phrase, claim.pos] = claim.group
        written = [claims[first].form for first in np.unique(phrase_index, return_index=True)[1]]
        return Forms(phrases, pa.array(written, pa.string()), table)

    def with_groups(self) -> Iterator[tuple[str, int]]:
        """Yield each distinct pair of a spelling and a group that it belongs to."""
        for form, groups in zip(self.written.to_pylist(), self.group.tolist(), strict=True):
            for group in set(groups) - {-1}:
                yield form, group

    def rebuilt(self) -> "Forms":
        """Return the table re-indexed with ASCII hyphens. Model format 1 read other hyphens as spaces or tokens."""
        written = self.written.to_pylist()
        if all(with_plain_hyphens(form) == form for form in written):
            return self
        claims = [
            FormClaim(with_plain_hyphens(written[phrase]), pos, self.group[phrase, pos])
            for phrase, pos in np.argwhere(self.group >= 0)
        ]
        return Forms.of(claims, self.phrases.language, self.phrases.exact)


@dataclass(frozen=True)
class Inventory:
    """The words and senses in use. A *group* is a lemma with a part of speech; its senses are one model's classes."""

    custom: bool  # whether it is a user's table, whose words are matched by their forms and not as WordNet entries

    lemma: pa.Array  # (groups,)
    pos: Ints  # (groups,) index into POS, or ANY_POS
    entry: Ints  # (groups,) the WordNet entry, or -1 if `custom`
    sense_offsets: Ints  # (groups + 1,)

    sense: pa.Array  # (senses,) its name in the labels
    description: pa.Array  # (senses,) the user's definition, examples and cues, with blank lines between
    examples: pa.Array  # (senses,) lists of the user's sentences
    cues: pa.Array  # (senses,) lists of the user's keywords
    member_offsets: Ints  # (senses + 1,) into `member`
    member: Ints  # the WordNet senses that each sense includes

    inflected: Forms  # the inflections of the lemmas, in any case
    exact: Forms  # the case-sensitive spellings of the `forms` column

    written: pa.Array | None = None  # (groups,) the lemma as the user wrote it
    proper: Mask | None = None  # (senses,) those that the user marked as proper names
    link: Ints | None = None  # (senses,) the WordNet sense that its definition was automatically matched to, or -1
    model_written: Ints | None = None  # (senses,) how many of its examples, the last ones, an LLM wrote

    @cached_property
    def sizes(self) -> Ints:
        """The number of senses of each group."""
        return np.diff(self.sense_offsets)

    @cached_property
    def sense_group(self) -> Ints:
        """The group of each sense."""
        return value_row_ids(self.sense_offsets)

    @cached_property
    def group_of_entry(self) -> Ints:
        """The inventory's group for each WordNet entry, or -1. Clip any higher entry to the last value, which is -1."""
        groups = np.full(self.entry.max(initial=0) + 2, -1, np.int32)
        groups[self.entry] = np.arange(len(self.entry))
        return groups

    @cached_property
    def member_sense(self) -> Ints:
        """The inventory sense that each WordNet sense in `member` belongs to."""
        return value_row_ids(self.member_offsets)

    @cached_property
    def wordnet_pairs(self) -> tuple[Ints, Ints]:
        """Parallel arrays of inventory senses and WordNet senses: those included, then those matched by definition."""
        if self.link is None:
            return self.member_sense, self.member
        linked = np.flatnonzero(self.link >= 0).astype(np.int32)
        return np.append(self.member_sense, linked), np.append(self.member, self.link[linked])

    @cached_property
    def is_proper(self) -> Mask:
        """A mask of the senses that the user marked as proper names."""
        return np.zeros(len(self.sense), bool) if self.proper is None else self.proper

    @cached_property
    def is_other(self) -> Mask:
        """A mask of the catch-all senses, which are named "other"."""
        return to_numpy_mask(pc.equal(self.sense, OTHER))

    @cached_property
    def other_of_group(self) -> Ints:
        """The index of each group's catch-all sense "other", or -1."""
        other = np.full(len(self.lemma), -1)
        other[self.sense_group[self.is_other]] = np.flatnonzero(self.is_other)
        return other

    def bucket_among(self, buckets: int) -> Ints:
        """Hash each group's lemma to one of `buckets` training partitions. Doubling the number splits each in two."""
        return (hash_strings(self.lemma) % np.uint64(buckets)).astype(np.int32)

    @cached_property
    def bucket(self) -> Ints:
        """The partition, out of `BUCKETS`, where each group is trained and its labels stored: a hash of its lemma."""
        return self.bucket_among(BUCKETS)

    @cached_property
    def _groups(self) -> dict[tuple[str, int], int]:
        """The group of each (lemma, part of speech)."""
        keys = zip(self.lemma.to_pylist(), self.pos.tolist(), strict=True)
        groups = {key: group for group, key in enumerate(keys)}
        for (lemma, pos), group in list(groups.items()):
            if not lemma.isascii():  # gold is lower-cased with no language: a Turkish I then gets a dot
                groups.setdefault((as_lemma(lemma.capitalize()), pos), group)
        return groups

    def groups(self, lemma: str, pos: int | None = None) -> list[int]:
        """Return a lemma's groups that allow the part of speech `pos`, or all its groups if `pos` is None."""
        parts = [*range(len(POS)), ANY_POS] if pos is None else [pos, ANY_POS]
        lemma = self.inflected.phrases.language.orthography.lemma(lemma)
        return [self._groups[lemma, part] for part in parts if (lemma, part) in self._groups]

    def senses(self, group: int) -> slice:
        """Return the range of a group's sense indices."""
        return slice(*self.sense_offsets[group : group + 2].tolist())

    def definitions(self, sense: int) -> list[str]:
        """Return the definition and the cue words of a user's sense: its description's paragraphs, without examples."""
        examples = self.examples[sense].as_py()
        return [part for part in self.description[sense].as_py().split("\n\n") if part not in examples]

    @property
    def model_written_counts(self) -> Ints:
        """How many of each sense's examples an LLM wrote."""
        return np.zeros(len(self.sense), np.int32) if self.model_written is None else self.model_written

    def with_model_written(self, sentences: Mapping[int, Sequence[str]]) -> "Inventory":
        """Return the inventory with these examples, by sense index, in place of the earlier model-written ones."""
        descriptions = self.description.to_pylist()
        examples = self.examples.to_pylist()
        counts = np.array([len(sentences.get(sense, ())) for sense in range(len(self.sense))], np.int32)
        for sense, old_count in enumerate(self.model_written_counts.tolist()):
            by_user = len(examples[sense]) - old_count
            old_paragraphs = "".join(f"\n\n{sentence}" for sentence in examples[sense][by_user:])
            new_paragraphs = "".join(f"\n\n{sentence}" for sentence in sentences.get(sense, ()))
            descriptions[sense] = descriptions[sense].removesuffix(old_paragraphs) + new_paragraphs
            examples[sense][by_user:] = sentences.get(sense, ())
        return replace(
            self,
            description=pa.array(descriptions, pa.string()),
            examples=pa.array(examples, self.examples.type),
            model_written=counts if counts.any() else None,
        )

    def name(self, group: int) -> str:
        """Return a group's display name, such as `bank.n`."""
        return f"{self.lemma[group]}" + ("" if self.pos[group] == ANY_POS else f".{POS[self.pos[group]]}")


def single_list(senses: pa.Array, descriptions: pa.Array, examples: pa.Array, cues: pa.Array) -> Inventory:
    """Build an inventory whose senses are all of one word with no lemma, as classes and concepts are."""
    return Inventory(
        custom=True,
        lemma=pa.array([""]),
        pos=np.array([ANY_POS], np.int8),
        entry=np.array([-1], np.int32),
        sense_offsets=np.array([0, len(senses)]),
        sense=senses,
        description=descriptions,
        examples=examples,
        cues=cues,
        member_offsets=np.zeros(len(senses) + 1, np.int64),
        member=np.zeros(0, np.int32),
        inflected=Forms.of([], ENGLISH, exact=False),
        exact=Forms.of([], ENGLISH, exact=True),
    )


def ambiguous_entries(wordnet: KnowledgeBase) -> Ints:
    """Return the indices of the WordNet entries that have more than one sense."""
    return np.flatnonzero(np.diff(wordnet.sense_offsets) > 1)


def from_wordnet(wordnet: KnowledgeBase, entries: Ints) -> Inventory:
    """Build the inventory of WordNet's senses for these sorted entries."""
    sizes = np.diff(wordnet.sense_offsets)[entries]
    members = ranges(wordnet.sense_offsets[entries], sizes)
    empty_lists = pa.ListArray.from_arrays(np.zeros(len(members) + 1, np.int32), pa.array([], pa.string()))
    return Inventory(
        custom=False,
        lemma=wordnet.lemma.take(entries),
        pos=wordnet.pos[entries],
        entry=entries.astype(np.int32),
        sense_offsets=offsets_of(sizes),
        sense=wordnet.key.take(members),
        description=pa.repeat("", len(members)),
        examples=empty_lists,
        cues=empty_lists,
        member_offsets=np.arange(len(members) + 1),
        member=members.astype(np.int32),
        inflected=Forms.of([], wordnet.language, exact=False),
        exact=Forms.of([], wordnet.language, exact=True),
    )

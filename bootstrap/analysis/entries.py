"""What finding a text's words needs to know of each of the dictionary's entries."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from ..core.arrays import Array, find, flags
from ..core.hashing import chain, hash_strings
from ..core.parts_of_speech import NOUN
from ..knowledge.database import KnowledgeBase
from ..knowledge.kinds import (
    DIRECTED_FILES,
    GROUP_FILE,
    PERSON_FILE,
    are_people,
    are_places,
    sense_kinds,
)
from ..text.spelling import Shape, shapes

# Added to the count of each sense. Chosen on semeval2007 and semeval2015.
UNSEEN = 0.4
_ONE_OFF = 1  # bearer, as in the nickname "Chinese Gordon"
_OFTEN = 0.25  # of an entry's uses


def _empty() -> Array:
    return np.zeros(0)


@dataclass(frozen=True)
class Entries:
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


def describe_entries(wordnet: KnowledgeBase) -> Entries:
    counts = wordnet.count + UNSEEN
    first_sense = wordnet.sense_offsets[:-1]
    uses = np.add.reduceat(counts, first_sense)
    shape = _sense_shapes(wordnet)
    people = are_people(wordnet)

    def share(senses: Array) -> Array:
        return np.add.reduceat(counts * senses, first_sense) / uses

    written = np.column_stack([share(shape == each) for each in Shape]).astype(np.float32)
    return Entries(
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

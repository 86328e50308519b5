"""Other wordings of a terminology's names: from the wordnet, from spelling, and from its own synonyms.

Where many concepts have two names that differ in one word ("renal cyst" and "kidney cyst"), that word may be swapped in
other names too. Where they differ by a missing word, it may be left out.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Floats, Ints, Mask, find, first_occurrence_indices, ranges, rank_in_run, run_offsets
from ...core.hashing import hash_pair
from ...core.parts_of_speech import NOUN
from ...knowledge.database import LEXNAMES, KnowledgeBase, Relation
from ...knowledge.kinds import PERSON_FILE
from ...text.language import Language

_MIN_CONCEPTS = 3  # that must show a swap
_MIN_STRENGTH = 0.01
_SWAPS_PER_WORD = 6
_MAX_ALIKE = 12  # names of one concept that differ in one word; the rest are not compared
_MAX_SWAPPED = 3_000_000  # wordings; the weakest are left out
_MAX_SENSES = 3  # of a name in the wordnet, that give wordings
_PERTAINYM_FILE = LEXNAMES.index("adj.pert")
_SHORT_ACRONYM = re.compile(r"[A-Z]{2,3}")


class Variant(IntEnum):
    """How a wording was made from a name."""

    LISTED = 0  # it is the name
    RESPELLED = 1  # "pre-axial" as "preaxial"
    SYNONYM = 2  # of the name, in the wordnet; an acronym may have stops, as "N.Y." has
    ADJECTIVE = 3  # "cardiac" for "heart", in the wordnet
    SIMILAR = 4  # a phrase of the corpus that an encoder finds close to it
    SEEDED = 5  # a phrase that the user's seeds mark as its concept
    SWAPPED = 6  # a word is replaced
    SHORTENED = 7  # a word is left out


@dataclass(frozen=True)
class Wording:
    """A string that may stand for one of the terminology's names."""

    text: str
    name: int
    variant: Variant
    strength: float = 1.0  # from 0 to 1


def _with_stops(acronym: str) -> list[str]:
    """Return the ways to write a short acronym with full stops, such as "N.Y." and "Ky."; none for another word."""
    if not _SHORT_ACRONYM.fullmatch(acronym):
        return []
    return ["".join(f"{letter}." for letter in acronym), f"{acronym.capitalize()}."]


def respelled(names: pa.Array, language: Language) -> Iterator[Wording]:
    """Yield names with two short words or a prefix written as one word, and with a prefix split off."""
    rewrites = {r"(?i)\b([a-z]{2,5})-([a-z]{4})": r"\1\2", r"^([A-Za-z]{3,5}) ([a-z]{3,6})$": r"\1\2"}
    if prefixes := "|".join(sorted(prefix for prefix in language.words.prefixes if len(prefix) > 2)):
        rewrites[rf"(?i)\b({prefixes})([a-z]{{5}})"] = r"\1-\2"
    for pattern, replacement in rewrites.items():
        rows = pc.indices_nonzero(pc.match_substring_regex(names, pattern))
        rewritten = pc.replace_substring_regex(names.take(rows), pattern, replacement)
        for text, row in zip(rewritten.to_pylist(), rows.to_pylist(), strict=True):
            yield Wording(text, row, Variant.RESPELLED)


def _adjectives_by_noun(wordnet: KnowledgeBase) -> dict[int, list[int]]:
    """Map each noun's synset to the synsets of the relational adjectives that are derived from it."""
    is_relational = np.zeros(len(wordnet.words), bool)
    is_relational[wordnet.synset[wordnet.supersense == _PERTAINYM_FILE]] = True
    links = np.flatnonzero((wordnet.link_relation == Relation.DERIVED) & is_relational[wordnet.link_source])
    adjectives = defaultdict(list)
    for adjective, noun in zip(wordnet.link_source[links].tolist(), wordnet.link_target[links].tolist(), strict=True):
        adjectives[noun].append(adjective)
    return adjectives


def from_wordnet(names: pa.Array, rows: Ints, wordnet: KnowledgeBase) -> Iterator[Wording]:
    """Yield the wordnet's synonyms and adjectives for the names at `rows` that it has as nouns.

    The strength is the share of the noun's uses that have the sense. Senses that are people are passed over.
    """
    nouns = np.flatnonzero(wordnet.pos == NOUN)
    lemmas = pc.replace_substring(pc.utf8_lower(names.take(rows)), " ", "_")
    found = pc.index_in(lemmas, wordnet.lemma.take(nouns)).fill_null(-1).to_numpy()
    adjectives = _adjectives_by_noun(wordnet)
    for row, entry in zip(rows[found >= 0].tolist(), nouns[found[found >= 0]].tolist(), strict=True):
        senses = [sense for sense in wordnet.senses(entry) if wordnet.supersense[sense] != PERSON_FILE]
        uses = wordnet.count[senses] + 1
        for sense, share in zip(senses[:_MAX_SENSES], (uses / uses.sum()).tolist(), strict=False):
            synset = int(wordnet.synset[sense])
            for synonym in wordnet.words[synset].as_py():
                yield Wording(synonym.replace("_", " "), row, Variant.SYNONYM, share)
                yield from (Wording(text, row, Variant.SYNONYM, share) for text in _with_stops(synonym))
            for adjective in adjectives.get(synset, ()):
                for word in wordnet.words[adjective].as_py():
                    yield Wording(word.replace("_", " "), row, Variant.ADJECTIVE, share)


@dataclass(frozen=True)
class NameWords:
    """Every word of every name, as parallel (words,) arrays."""

    name: Ints
    concept: Ints
    stem: Ints
    rest: Ints  # the bag of the name's other words, or 0 if it has none


@dataclass(frozen=True)
class Swaps:
    """Wordings that differ from a name in one word. Arrays are (wordings,)."""

    bag: Ints
    name: Ints
    is_shortened: Mask
    strength: Floats  # the share of the concepts with the word that show this swap


def _attested_swaps(words: NameWords, bag: Ints, concept: Ints) -> tuple[Ints, Ints]:
    """Return the old and the new stem of each swap that a concept's names show, once for each concept that does.

    `bag` and `concept` are those of the names. The new stem is 0 where the word is left out.
    """
    stem = np.concatenate([words.stem, np.zeros(len(bag), np.uint64)])
    concept = np.concatenate([words.concept, concept])
    frame = hash_pair(np.concatenate([words.rest, bag]), concept)
    rows = first_occurrence_indices(hash_pair(frame, stem))
    rows = rows[np.argsort(frame[rows], kind="stable")]
    rows = rows[rank_in_run(frame[rows]) < _MAX_ALIKE]
    offsets = run_offsets(frame[rows])
    sizes = np.diff(offsets)
    partners = np.repeat(sizes, sizes)
    old = np.repeat(rows, partners)
    new = rows[ranges(np.repeat(offsets[:-1], sizes), partners)]
    pairs = np.flatnonzero((old != new) & (stem[old] != 0))
    old_stem = stem[old[pairs]]
    new_stem = stem[new[pairs]]
    once = first_occurrence_indices(hash_pair(hash_pair(old_stem, new_stem), concept[old[pairs]]))
    return old_stem[once], new_stem[once]


def swapped(words: NameWords, bag: Ints, concept: Ints) -> Swaps:
    """Learn which words the terminology's synonyms swap or leave out, and apply that to all names of several words.

    `words` are those of such names. `bag` and `concept` are of all the names.
    """
    old, new = _attested_swaps(words, bag, concept)
    _, first, count = np.unique(hash_pair(old, new), return_index=True, return_counts=True)
    once_per_concept = first_occurrence_indices(hash_pair(words.stem, words.concept))
    stems, concepts_with_stem = np.unique(words.stem[once_per_concept], return_counts=True)
    word = find(stems, old[first])
    strength = count / (concepts_with_stem[word] + _MIN_CONCEPTS)

    kept = np.flatnonzero((count >= _MIN_CONCEPTS) & (strength >= _MIN_STRENGTH))
    kept = kept[np.lexsort((-strength[kept], word[kept]))]
    kept = kept[rank_in_run(word[kept]) < _SWAPS_PER_WORD]
    word_of_use = find(stems, words.stem)
    by_strength = np.argsort(-strength[kept], kind="stable")
    made = np.cumsum(np.bincount(word_of_use, minlength=len(stems))[word[kept[by_strength]]])
    kept = kept[np.sort(by_strength[made <= _MAX_SWAPPED])]

    offsets = np.searchsorted(word[kept], np.arange(len(stems) + 1))
    counts = np.diff(offsets)[word_of_use]
    swap = kept[ranges(offsets[word_of_use], counts)]
    new_stem = new[first[swap]]
    return Swaps(np.repeat(words.rest, counts) + new_stem, np.repeat(words.name, counts), new_stem == 0, strength[swap])

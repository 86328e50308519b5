"""Each sense as an encoder reads it: its gloss, its examples, the word in them, and its neighbours' glosses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from ...core.arrays import Array, offsets_of, ranges, unit_rows, value_row_ids
from ...core.matrices import membership
from ...inventory.inventory import Inventory
from ...inventory.senses import member_synsets
from ...knowledge.database import KnowledgeBase
from ...knowledge.glosses import build_relation_graph
from .cache import PassageCache
from .contexts import apart
from .pieces import Passage

# Of a synset.
_EXAMPLES = 4
_RELATIVES = 8
_GLOSS = np.float32(0.6)  # what it weighs beside its share among the passages; chosen on semeval2007 and semeval2015
WHOLE, WORD = range(2)  # the two vectors of a passage


def marked(example: str, words: Sequence[str]) -> Passage:
    """The example, whose span is the first of the words in it, inflected or not."""
    stems = [word.lower() if len(word) < 4 else word.lower().removesuffix("e").removesuffix("y") for word in words]
    targets = (
        (word.start(), word.end() + (len(stem) - len(word[0]) if " " in stem else 0))
        for word in re.finditer(r"\w+", example)
        for stem in stems
        if example[word.start() : word.start() + len(stem)].lower() == stem
    )
    target = next(targets, None)
    return Passage(example, [target] if target else [])


def entry_passages(words: Sequence[str], definition: str, examples: Sequence[str]) -> list[Passage]:
    """What a dictionary says of a meaning: the gloss, and then the examples."""
    words = [word.replace("_", " ") for word in words]
    gloss = Passage(f"{', '.join(words)}: {definition}", [(0, len(", ".join(words)))])
    return [gloss, *(marked(example, words) for example in examples)]


@dataclass(frozen=True)
class Entries:
    """The encoded passages of some meanings."""

    passages: list[Passage]
    offsets: Array  # (meanings + 1,) among the passages, of which each meaning's first is its gloss
    vectors: Array  # (passages, 2, dimensions), `WHOLE` and `WORD`, in half precision

    @staticmethod
    def of(cache: PassageCache, entries: Sequence[list[Passage]]) -> "Entries":
        passages = [passage for entry in entries for passage in entry]
        return Entries(
            passages, offsets_of(np.array([len(entry) for entry in entries], np.int64)), cache.embed(passages)
        )

    def together(self) -> Array:
        """(meanings, dimensions): the mean of each one's passages, plus the mean of its word in them."""
        members = membership(value_row_ids(self.offsets), len(self.offsets) - 1)
        whole, word = (unit_rows(members @ self.vectors[:, kind].astype(np.float32)) for kind in (WHOLE, WORD))
        return whole + word


@dataclass(frozen=True)
class Synsets:
    """Some synsets, encoded."""

    numbers: Array  # sorted
    entries: Entries  # theirs, and then the glosses of their other neighbours
    links: sparse.csr_array  # (synsets, entries) the weights of each one's neighbours

    @cached_property
    def glosses(self) -> Array:
        """(entries, 2, dimensions)."""
        return self.entries.vectors[self.entries.offsets[:-1]].astype(np.float32)

    @cached_property
    def neighbours(self) -> Array:
        return unit_rows(self.links @ self.glosses[:, WHOLE])

    @cached_property
    def vectors(self) -> Array:
        own = slice(len(self.numbers))
        return unit_rows(self.entries.together()[own] + _GLOSS * self.glosses[own, WHOLE] + self.neighbours)


@dataclass(frozen=True)
class SenseReader:
    """Encodes an inventory's senses when they are asked for."""

    cache: PassageCache
    wordnet: KnowledgeBase
    inventory: Inventory

    @cached_property
    def _links(self) -> sparse.csr_array:
        return build_relation_graph(self.wordnet)

    @cached_property
    def members(self) -> sparse.csr_array:
        return member_synsets(self.wordnet, self.inventory)

    def _passages(self, synsets: Array, examples: int) -> Iterator[list[Passage]]:
        wordnet = self.wordnet
        columns = (each.take(synsets).to_pylist() for each in (wordnet.words, wordnet.definition, wordnet.examples))
        for words, definition, own in zip(*columns, strict=True):
            yield entry_passages(words, definition, own[:examples])

    def senses_of(self, groups: Array) -> Array:
        return ranges(self.inventory.sense_offsets[groups], self.inventory.sizes[groups])

    def entries(self, synsets: Array, examples: int) -> Entries:
        return Entries.of(self.cache, list(self._passages(synsets, examples)))

    def relatives(self, synsets: Array) -> Array:
        """(synsets, dimensions): each one's words and those that head its closest neighbours, read as a list."""
        links = self._links[synsets]
        passages = []
        heads = pc.list_element(self.wordnet.words.take(links.indices), 0).to_pylist()
        for own, first, stop in zip(
            self.wordnet.words.take(synsets).to_pylist(), links.indptr, links.indptr[1:], strict=False
        ):
            closest = [heads[at] for at in first + np.argsort(-links.data[first:stop], kind="stable")]
            passages.append(Passage(", ".join([*dict.fromkeys(own + closest)][:_RELATIVES]).replace("_", " "), []))
        return self.cache.embed(passages)[:, WHOLE]

    def synsets(self, groups: Array) -> Synsets:
        """The synsets that the groups' senses stand for."""
        own = np.unique(self.members[self.senses_of(groups)].indices)
        others = np.setdiff1d(self._links[own].indices, own)
        entries = Entries.of(self.cache, [*self._passages(own, _EXAMPLES), *self._passages(others, 0)])
        place = np.zeros(len(self.wordnet.name), np.int32)
        place[np.append(own, others)] = np.arange(len(own) + len(others))
        links = self._links[own]  # its columns keep their order, so that no sum depends on which synsets are here
        links = sparse.csr_array((links.data, place[links.indices], links.indptr), (len(own), len(own) + len(others)))
        return Synsets(own, entries, links)

    def words(self, groups: Array) -> Array:
        """(groups, dimensions): each word with no context."""
        words = [lemma.replace("_", " ") for lemma in self.inventory.lemma.take(groups).to_pylist()]
        return self.cache.embed([Passage(word, [(0, len(word))]) for word in words])[:, WORD].astype(np.float32)

    def _described(self) -> tuple[list[int], Array]:
        """The senses that a user has described, and the vectors of those descriptions."""
        inventory = self.inventory
        entries = {}
        for sense, description in enumerate(inventory.description.to_pylist()):
            if description:
                word = inventory.lemma[inventory.sense_group[sense]]
                definition = inventory.definitions(sense)
                entries[sense] = entry_passages([str(word)], "; ".join(definition), inventory.examples[sense].as_py())
        return list(entries), unit_rows(Entries.of(self.cache, list(entries.values())).together())

    def users_senses(self) -> Array:
        """(senses, dimensions) unit vectors of a user's senses; zero for an `other` that nothing describes.

        Each is apart from its bare word: that is in every context, and would favour definitions that resemble it.
        """
        groups = np.arange(len(self.inventory.lemma))
        synsets = self.synsets(groups)
        (senses, described) = self._described()
        vectors = unit_rows(self.members[:, synsets.numbers] @ synsets.vectors)
        vectors[senses] += described
        return apart(vectors, self.words(groups)[self.inventory.sense_group])

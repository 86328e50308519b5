"""Embed senses with an encoder, from their glosses, examples and neighbours' glosses; and train a head on top."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from ...core.arrays import Floats, Ints, offsets_of, ranges, softmax, unit_rows, value_row_ids
from ...core.matrices import membership
from ...inventory.inventory import Inventory
from ...inventory.senses import member_synsets
from ...knowledge.database import KnowledgeBase
from ...knowledge.glosses import build_relation_graph
from ..model_parts import ModelPart
from .network import WHOLE, WORD, Passage, PassageCache, project_out

_MAX_EXAMPLES = 4  # of a synset
_MAX_RELATED_WORDS = 8
# The gloss's weight in a synset's vector, on top of its share of the mean. Chosen on semeval2007 and semeval2015.
_GLOSS_WEIGHT = np.float32(0.6)

# The head's training. Chosen on semeval2007 and semeval2015.
_EPOCHS = 8
_BATCH = 512
_LEARNING_RATE = 4e-3
_DROPOUT = 0.4
_INVERSE_TEMPERATURE = 15.0
_ADAM_BETA1 = 0.9
_ADAM_BETA2 = 0.999


def _example_passage(example: str, words: Sequence[str]) -> Passage:
    """Make a passage of an example, whose span is the first of `words` that occurs in it, inflected or not."""
    stems = [word.lower() if len(word) < 4 else word.lower().removesuffix("e").removesuffix("y") for word in words]
    for token in re.finditer(r"\w+", example):
        start = token.start()
        for stem in stems:
            if example[start : start + len(stem)].lower() == stem:
                return Passage(example, [(start, start + len(stem) if " " in stem else token.end())])
    return Passage(example, [])


def _entry_passages(words: Sequence[str], definition: str, examples: Sequence[str]) -> list[Passage]:
    """Make the passages of one dictionary entry: its gloss, as "words: definition", and then its examples."""
    words = [word.replace("_", " ") for word in words]
    heading = ", ".join(words)
    gloss = Passage(f"{heading}: {definition}", [(0, len(heading))])
    return [gloss, *(_example_passage(example, words) for example in examples)]


def synset_passages(wordnet: KnowledgeBase, synsets: Ints, max_examples: int) -> list[list[Passage]]:
    """Return the passages to embed for each synset: its gloss, and then up to `max_examples` of its examples."""
    columns = (column.take(synsets).to_pylist() for column in (wordnet.words, wordnet.definition, wordnet.examples))
    return [
        _entry_passages(words, definition, examples[:max_examples])
        for words, definition, examples in zip(*columns, strict=True)
    ]


@dataclass(frozen=True)
class EncodedEntries:
    """The embedded passages of some dictionary entries. An entry's passages are its gloss and then its examples."""

    passages: list[Passage]
    offsets: Ints  # (entries + 1,) into the passages
    vectors: Floats  # (passages, 2, dimensions) in float16, for `WHOLE` and `WORD`

    @staticmethod
    def of(cache: PassageCache, entries: Sequence[list[Passage]]) -> "EncodedEntries":
        """Embed each entry's passages, through the cache."""
        passages = [passage for entry in entries for passage in entry]
        offsets = offsets_of(np.array([len(entry) for entry in entries], np.int64))
        return EncodedEntries(passages, offsets, cache.embed(passages))

    def pooled(self) -> Floats:
        """Return a vector for each entry: the unit mean of its passages' vectors plus that of its word's in them."""
        members = membership(value_row_ids(self.offsets), len(self.offsets) - 1)
        whole = unit_rows(members @ self.vectors[:, WHOLE].astype(np.float32))
        word = unit_rows(members @ self.vectors[:, WORD].astype(np.float32))
        return whole + word


@dataclass(frozen=True)
class EncodedSynsets:
    """The embeddings of some synsets, and of the glosses of their neighbours in WordNet."""

    numbers: Ints  # (synsets,) sorted
    entries: EncodedEntries  # one for each synset, and then the gloss of each other neighbour
    links: sparse.csr_array  # (synsets, entries) the weight of each neighbour

    @cached_property
    def glosses(self) -> Floats:
        """(entries, 2, dimensions): the vectors of each synset's whole gloss, and of the defined word in it."""
        return self.entries.vectors[self.entries.offsets[:-1]].astype(np.float32)

    @cached_property
    def neighbours(self) -> Floats:
        """(synsets, dimensions): the normalised weighted sum of the glosses of each synset's neighbours."""
        return unit_rows(self.links @ self.glosses[:, WHOLE])

    @cached_property
    def vectors(self) -> Floats:
        """(synsets, dimensions): each synset's unit vector, from its gloss, its examples and its neighbours."""
        count = len(self.numbers)
        return unit_rows(self.entries.pooled()[:count] + _GLOSS_WEIGHT * self.glosses[:count, WHOLE] + self.neighbours)


@dataclass(frozen=True)
class SenseEncoder:
    """Embeds an inventory's senses and words on demand, through the cache."""

    cache: PassageCache
    wordnet: KnowledgeBase
    inventory: Inventory

    @cached_property
    def _links(self) -> sparse.csr_array:
        return build_relation_graph(self.wordnet)

    @cached_property
    def members(self) -> sparse.csr_array:
        """(senses, synsets): the synsets that each sense of the inventory stands for."""
        return member_synsets(self.wordnet, self.inventory)

    def synset_numbers(self, groups: Ints) -> Ints:
        """Return the sorted, distinct synsets of the senses of these groups."""
        senses = ranges(self.inventory.sense_offsets[groups], self.inventory.sizes[groups])
        return np.unique(self.members[senses].indices)

    def related_words(self, synsets: Ints) -> Floats:
        """Embed, for each synset, a list of its words and of the first words of its closest neighbours."""
        links = self._links[synsets]
        headwords = pc.list_element(self.wordnet.words.take(links.indices), 0).to_pylist()
        synset_words = self.wordnet.words.take(synsets).to_pylist()
        passages = []
        for words, first, stop in zip(synset_words, links.indptr, links.indptr[1:], strict=False):
            closest = [headwords[link] for link in first + np.argsort(-links.data[first:stop], kind="stable")]
            distinct = list(dict.fromkeys(words + closest))
            passages.append(Passage(", ".join(distinct[:_MAX_RELATED_WORDS]).replace("_", " "), []))
        return self.cache.embed(passages)[:, WHOLE]

    def synsets(self, groups: Ints) -> EncodedSynsets:
        """Embed the synsets of these groups' senses, and the glosses of their neighbours."""
        synsets = self.synset_numbers(groups)
        links = self._links[synsets]  # its columns keep their order, so that no sum depends on which synsets are here
        others = np.setdiff1d(links.indices, synsets)
        passages = synset_passages(self.wordnet, synsets, _MAX_EXAMPLES) + synset_passages(self.wordnet, others, 0)
        entry = np.zeros(len(self.wordnet.name), np.int32)
        entry[np.append(synsets, others)] = np.arange(len(passages))
        links = sparse.csr_array((links.data, entry[links.indices], links.indptr), (len(synsets), len(passages)))
        return EncodedSynsets(synsets, EncodedEntries.of(self.cache, passages), links)

    def bare_words(self, groups: Ints) -> Floats:
        """Embed each group's lemma with no context, as (groups, dimensions)."""
        words = [lemma.replace("_", " ") for lemma in self.inventory.lemma.take(groups).to_pylist()]
        return self.cache.embed([Passage(word, [(0, len(word))]) for word in words])[:, WORD].astype(np.float32)

    def custom_senses(self) -> Floats:
        """Embed a user's senses as (senses, dimensions) unit vectors; zero for an undescribed catch-all sense `other`.

        The vector of the lemma alone is projected out of each: the lemma is in every context, and would favour
        definitions that resemble it.
        """
        inventory = self.inventory
        groups = np.arange(len(inventory.lemma))
        synsets = self.synsets(groups)
        described = {}
        for sense, description in enumerate(inventory.description.to_pylist()):
            if description:
                lemma = str(inventory.lemma[inventory.sense_group[sense]])
                definition = "; ".join(inventory.definitions(sense))
                described[sense] = _entry_passages([lemma], definition, inventory.examples[sense].as_py())
        vectors = unit_rows(self.members[:, synsets.numbers] @ synsets.vectors)
        vectors[list(described)] += unit_rows(EncodedEntries.of(self.cache, list(described.values())).pooled())
        return project_out(vectors, self.bare_words(groups)[inventory.sense_group])


def _with_bias_column(vectors: Floats) -> Floats:
    return np.hstack([vectors, np.ones((len(vectors), 1), np.float32)])


@dataclass(frozen=True)
class ContrastiveHead:
    """Two residual affine maps on an encoder's vectors, which bring a word in context near to its sense's gloss."""

    maps: Floats  # (2, dimensions + 1, dimensions): the map of words, and the map of senses

    def of_words(self, vectors: Floats) -> Floats:
        """Apply the head to the vectors of words in context, and L2-normalise."""
        return unit_rows(vectors + _with_bias_column(vectors) @ self.maps[0])

    def of_senses(self, vectors: Floats) -> Floats:
        """Apply the head to the vectors of senses, and L2-normalise."""
        return unit_rows(vectors + _with_bias_column(vectors) @ self.maps[1])


HEAD = ModelPart("head", ContrastiveHead)


def _training_examples(inventory: Inventory, entries: EncodedEntries, sense_entry: Ints) -> tuple[Ints, Ints]:
    """Return the indices of the example passages whose span is a word of the inventory, and the sense of each."""
    passage_sense = {}
    lemmas = [lemma.replace("_", " ") for lemma in inventory.lemma.take(inventory.sense_group).to_pylist()]
    for sense in sorted(range(len(lemmas)), key=lambda sense: len(lemmas[sense])):  # the longest lemma that fits wins
        entry = sense_entry[sense]
        for index in range(entries.offsets[entry] + 1, entries.offsets[entry + 1]):
            passage = entries.passages[index]
            spans = _example_passage(passage.text, [lemmas[sense]]).spans
            if spans and passage.spans and spans[0][0] == passage.spans[0][0]:
                passage_sense[index] = sense
    return np.array(list(passage_sense), np.int64), np.array(list(passage_sense.values()), np.int64)


def _gradients(maps: Floats, words: Floats, senses: Floats, random: np.random.Generator) -> Floats:
    """Return the contrastive loss's gradient for the word map and the sense map, with dropout. Word i has sense i."""
    dropped = (side * (random.random(side.shape, np.float32) > _DROPOUT) / (1 - _DROPOUT) for side in (words, senses))
    inputs = list(map(_with_bias_column, dropped))
    mapped = [words + inputs[0] @ maps[0], senses + inputs[1] @ maps[1]]
    norms = [np.linalg.norm(side, axis=1, keepdims=True) + 1e-9 for side in mapped]
    units = [side / norm for side, norm in zip(mapped, norms, strict=True)]
    targets = np.eye(len(words), len(senses), dtype=np.float32)
    errors = softmax(_INVERSE_TEMPERATURE * units[0] @ units[1].T, axis=1) - targets
    pulls = [errors @ units[1], errors.T @ units[0]]
    tangents = [pull - np.vecdot(pull, unit)[:, None] * unit for pull, unit in zip(pulls, units, strict=True)]
    return np.stack([inputs[side].T @ (tangents[side] / norms[side]) for side in range(2)])


def train_head(encoder: SenseEncoder) -> ContrastiveHead:
    """Train a `ContrastiveHead` with Adam on WordNet's example sentences. This embeds all the inventory's senses.

    Each example must pick its sense among a rival sense of the same word and the senses of the rest of its batch.
    """
    inventory = encoder.inventory
    random = np.random.default_rng(0)
    groups = np.arange(len(inventory.lemma))
    synsets = encoder.synsets(groups)
    bare = encoder.bare_words(groups)
    sense_entry = np.searchsorted(synsets.numbers, encoder.members.indices)
    passage, sense = _training_examples(inventory, synsets.entries, sense_entry)
    group = inventory.sense_group[sense]
    glosses = synsets.glosses[: len(synsets.numbers)]
    words = project_out(synsets.entries.vectors[passage, WORD].astype(np.float32), bare[group])
    without_examples = glosses[:, WHOLE] + glosses[:, WORD] + synsets.neighbours

    maps = np.zeros((2, bare.shape[1] + 1, bare.shape[1]), np.float32)
    first_moment = np.zeros_like(maps)
    second_moment = np.zeros_like(maps)
    per_epoch = max(len(sense) // _BATCH, 1)
    batches = [rows for _ in range(_EPOCHS) for rows in np.array_split(random.permutation(len(sense)), per_epoch)]
    for step, rows in enumerate(filter(len, batches), 1):
        first = inventory.sense_offsets[group[rows]]
        size = inventory.sizes[group[rows]]
        rival = first + (sense[rows] - first + random.integers(1, size)) % size
        candidates = without_examples[sense_entry[np.append(sense[rows], rival)]]
        gradients = _gradients(maps, words[rows], project_out(candidates, bare[np.tile(group[rows], 2)]), random)
        first_moment += (1 - _ADAM_BETA1) * (gradients - first_moment)
        second_moment += (1 - _ADAM_BETA2) * (gradients**2 - second_moment)
        decayed_rate = _LEARNING_RATE * (1 - (step - 1) / len(batches))
        rate = decayed_rate * (1 - _ADAM_BETA2**step) ** 0.5 / (1 - _ADAM_BETA1**step)
        maps -= rate * first_moment / (np.sqrt(second_moment) + 1e-8)
    return ContrastiveHead(maps)

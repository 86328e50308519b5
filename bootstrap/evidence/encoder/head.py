"""A small head on an encoder: two linear maps that bring a word in context near to its sense's gloss.

It is trained on WordNet's own examples. Each must pick its sense among a rival of the same word and the senses of the
other examples in its batch. The constants were chosen on semeval2007 and semeval2015.
"""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, softmax, unit_rows
from ..model_parts import ModelPart
from .contexts import apart
from .meanings import WHOLE, WORD, SenseReader, Synsets, marked

_EPOCHS = 8
_BATCH = 512
_RATE = 4e-3
_DROPOUT = 0.4
_SHARPNESS = 15.0
# Adam's.
_MOMENTUM = 0.9
_MEMORY = 0.999


def _inputs(vectors: Array) -> Array:
    return np.hstack([vectors, np.ones((len(vectors), 1), np.float32)])


@dataclass(frozen=True)
class Head:
    maps: Array  # (2, dimensions + 1, dimensions): what is added to a word's vector, and to a sense's

    def of_words(self, vectors: Array) -> Array:
        return unit_rows(vectors + _inputs(vectors) @ self.maps[0])

    def of_senses(self, vectors: Array) -> Array:
        return unit_rows(vectors + _inputs(vectors) @ self.maps[1])


HEAD = ModelPart("head", Head)


def _examples(reader: SenseReader, synsets: Synsets, place: Array) -> tuple[Array, Array]:
    """The passages that show an ambiguous word, and the sense of each. `place` has each sense's among the synsets."""
    inventory = reader.inventory
    entries = synsets.entries
    shown = {}
    lemmas = [lemma.replace("_", " ") for lemma in inventory.lemma.take(inventory.sense_group).to_pylist()]
    for sense in sorted(range(len(lemmas)), key=lambda each: len(lemmas[each])):  # the longest word that fits wins
        for number in range(entries.offsets[place[sense]] + 1, entries.offsets[place[sense] + 1]):
            own = marked(entries.passages[number].text, [lemmas[sense]])
            passage = entries.passages[number]
            if own.spans and passage.spans and own.spans[0][0] == passage.spans[0][0]:
                shown[number] = sense
    return np.array(list(shown), np.int64), np.array(list(shown.values()), np.int64)


def _gradients(maps: Array, words: Array, senses: Array, random: np.random.Generator) -> Array:
    """Of the cross-entropy, where the first senses are those of the words in turn."""
    kept = (each * (random.random(each.shape, np.float32) > _DROPOUT) / (1 - _DROPOUT) for each in (words, senses))
    inputs = list(map(_inputs, kept))
    mapped = [words + inputs[0] @ maps[0], senses + inputs[1] @ maps[1]]
    lengths = [np.linalg.norm(each, axis=1, keepdims=True) + 1e-9 for each in mapped]
    units = [each / length for each, length in zip(mapped, lengths, strict=True)]
    errors = softmax(_SHARPNESS * units[0] @ units[1].T, axis=1) - np.eye(len(words), len(senses), dtype=np.float32)
    pulls = errors @ units[1], errors.T @ units[0]
    across = [pull - np.vecdot(pull, unit)[:, None] * unit for pull, unit in zip(pulls, units, strict=True)]
    return np.stack([inputs[side].T @ (across[side] / lengths[side]) for side in range(2)])


def train_head(reader: SenseReader) -> Head:
    """Train on the examples of the reader's inventory, whose senses must be WordNet's. All are encoded for that."""
    inventory = reader.inventory
    random = np.random.default_rng(0)
    groups = np.arange(len(inventory.lemma))
    synsets = reader.synsets(groups)
    bare = reader.words(groups)
    place = np.searchsorted(synsets.numbers, reader.members.indices)
    passage, sense = _examples(reader, synsets, place)
    group = inventory.sense_group[sense]
    glosses = synsets.glosses[: len(synsets.numbers)]
    words = apart(synsets.entries.vectors[passage, WORD].astype(np.float32), bare[group])
    without_examples = glosses[:, WHOLE] + glosses[:, WORD] + synsets.neighbours
    maps, mean, square = np.zeros((3, 2, bare.shape[1] + 1, bare.shape[1]), np.float32)
    parts = max(len(sense) // _BATCH, 1)
    batches = [rows for _ in range(_EPOCHS) for rows in np.array_split(random.permutation(len(sense)), parts)]
    for step, rows in enumerate(filter(len, batches), 1):
        first = inventory.sense_offsets[group[rows]]
        size = inventory.sizes[group[rows]]
        rival = first + (sense[rows] - first + random.integers(1, size)) % size
        senses = apart(without_examples[place[np.append(sense[rows], rival)]], bare[np.tile(group[rows], 2)])
        gradients = _gradients(maps, words[rows], senses, random)
        mean += (1 - _MOMENTUM) * (gradients - mean)
        square += (1 - _MEMORY) * (gradients**2 - square)
        rate = _RATE * (1 - (step - 1) / len(batches)) * (1 - _MEMORY**step) ** 0.5 / (1 - _MOMENTUM**step)
        maps -= rate * mean / (np.sqrt(square) + 1e-8)
    return Head(maps)

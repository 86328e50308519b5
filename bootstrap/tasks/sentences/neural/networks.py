"""The CNN, the Manhattan LSTM and the skip-thought encoder, with their batches of input and their inference."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from ....core.arrays import Floats, Ints, find, unit_rows
from ....text.prepared import Prepared, prepare_texts
from ..features import CorpusVectors, Encoded, Representation, token_keys
from ..tables import Items
from . import StoredNetwork

UNKNOWN = 0  # the index of any word outside a network's vocabulary
_MOST_WORDS = 20_000
_INFERENCE_BATCH = 64
_MAX_TOKENS = 400  # a network does not read the rest of a text
_PRETRAINED_NORM = 4.0  # of a pretrained word vector, beside a learned one that starts at about 1
_SORTED_BATCHES = 20  # batches that are sorted by length together, which saves padding

# The CNN. Chosen on SST-2's dev file.
_WIDTHS = (1, 3)
_FILTERS = 250
_DROPOUT = 0.5
_WORD_DROPOUT = 0.5
_CNN_UNKNOWN_RATE = 0.5

# The Manhattan LSTM. Chosen on SICK's dev file.
_LSTM_UNITS = 150
_LSTM_SCALE = 8 / _LSTM_UNITS  # so that the distance between two texts starts near 1, where exp(-distance) has a slope

# Skip-thought is sized for minutes on a CPU, where the paper has 2,400 dimensions and two weeks on a GPU.
THOUGHT_UNITS = 384


def device() -> torch.device:
    """Return the accelerator if PyTorch has one, and otherwise the CPU."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def common_words(text: Prepared) -> Ints:
    """Return the sorted hashes of a text's most frequent tokens, as a network's vocabulary."""
    keys, counts = np.unique(token_keys(text), return_counts=True)
    return np.sort(keys[np.argsort(-counts, kind="stable")[:_MOST_WORDS]])


@dataclass(frozen=True)
class Batch:
    """Some texts as padded tensors."""

    word: Tensor  # (texts, positions) indices in the network's vocabulary
    given: Tensor  # (texts, positions, dimensions) pretrained word vectors
    real: Tensor  # (texts, positions) false for padding

    @property
    def lengths(self) -> Tensor:
        return self.real.sum(dim=1).clamp(min=1)


@dataclass(frozen=True)
class Sequences:
    """Texts as ragged sequences of tokens, from which padded batches are cut."""

    offsets: Ints  # (texts + 1,) among the tokens
    word: Ints  # (tokens,) indices in the network's vocabulary, counted from 1, or `UNKNOWN`
    row: Ints  # (tokens,) in `table`
    table: Floats  # (rows, dimensions) pretrained word vectors

    @staticmethod
    def of(text: Prepared, source: Representation, vocabulary: Ints, offsets: Ints | None = None) -> "Sequences":
        """Make a sequence of each document, or of each span of tokens between consecutive `offsets`."""
        if isinstance(source, CorpusVectors):  # a vector for each token of a corpus would not fit in memory
            row = source.rows(text)
            table = source.vectors.vectors
        else:
            row = np.arange(len(text.tokens))
            table = source.encode(text).words
        word = find(vocabulary, token_keys(text)) + 1
        return Sequences(text.document_offsets if offsets is None else offsets, word, row, table)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def batch(self, texts: Ints, longest: int = _MAX_TOKENS) -> Batch:
        """Pad the sequences at the indices `texts` into a batch, truncating each to `longest` tokens."""
        first = self.offsets[texts]
        lengths = np.minimum(self.offsets[texts + 1] - first, longest)
        real = np.arange(max(lengths.max(), 1)) < lengths[:, None]
        tokens = (first[:, None] + np.arange(real.shape[1]))[real]
        word = np.zeros(real.shape, np.int64)
        given = np.zeros((*real.shape, self.table.shape[1]), np.float32)
        word[real] = self.word[tokens]
        given[real] = _PRETRAINED_NORM * unit_rows(self.table[self.row[tokens]])
        return Batch(*(torch.from_numpy(array).to(device()) for array in (word, given, real)))


def length_batches(rows: Ints, lengths: Ints, size: int, random: np.random.Generator | None = None) -> list[Ints]:
    """Split rows into batches of similar length, shuffled if `random` is given. `lengths` is indexed by row."""
    rows = rows if random is None else random.permutation(rows)
    pools = (rows[at : at + size * _SORTED_BATCHES] for at in range(0, len(rows), size * _SORTED_BATCHES))
    ordered = (pool[np.argsort(lengths[pool], kind="stable")] for pool in pools)
    batches = [pool[at : at + size] for pool in ordered for at in range(0, len(pool), size)]
    return batches if random is None else [batches[at] for at in random.permutation(len(batches))]


class Embeddings(nn.Module):
    """Adds a learned embedding to each word's pretrained vector, so that words unseen in training still have one."""

    def __init__(self, words: int, dimensions: int, unknown_rate: float = 0.0) -> None:
        super().__init__()
        self.learned = nn.Embedding(words + 1, dimensions, padding_idx=UNKNOWN)
        self.unknown_rate = unknown_rate  # the share of words that training treats as unknown
        with torch.no_grad():
            self.learned.weight /= dimensions**0.5

    def forward(self, batch: Batch) -> Tensor:
        word = batch.word
        if self.training and self.unknown_rate:
            word = word * (torch.rand(word.shape, device=word.device) >= self.unknown_rate)
        return batch.given + self.learned(word)


def mean_pool(states: Tensor, batch: Batch) -> Tensor:
    """Mean-pool (texts, positions, units) states over each text's tokens."""
    return (states * batch.real[..., None]).sum(dim=1) / batch.lengths[:, None]


def max_pool(states: Tensor, batch: Batch) -> Tensor:
    """Max-pool (texts, positions, units) states over each text's tokens. The states must be -1 or more."""
    return states.masked_fill(~batch.real[..., None], -1).max(dim=1).values


class Cnn(nn.Module):
    """A convolutional classifier over word vectors, with max pooling and softmax (Kim 2014)."""

    def __init__(self, words: int, dimensions: int, outputs: int) -> None:
        super().__init__()
        self.words = Embeddings(words, dimensions, _CNN_UNKNOWN_RATE)
        self.filters = nn.ModuleList(nn.Conv1d(dimensions, _FILTERS, width, padding="same") for width in _WIDTHS)
        self.output = nn.Linear(len(_WIDTHS) * _FILTERS, outputs)

    def states(self, batch: Batch) -> Tensor:
        words = nn.functional.dropout(self.words(batch), _WORD_DROPOUT, self.training).transpose(1, 2)
        return torch.cat([convolution(words) for convolution in self.filters], dim=1).relu().transpose(1, 2)

    def pool(self, states: Tensor, batch: Batch) -> Tensor:
        return max_pool(states, batch)

    def forward(self, batch: Batch) -> Tensor:
        """Return (texts, classes) log odds."""
        return self.output(nn.functional.dropout(self.pool(self.states(batch), batch), _DROPOUT, self.training))


class MaLstm(nn.Module):
    """The Manhattan LSTM (Mueller and Thyagarajan 2016): a Siamese network that compares two texts by L1 distance.

    A text's vector `h` is its max-pooled states, which does better than the last state.
    """

    def __init__(self, words: int, dimensions: int, outputs: int = 0) -> None:
        """Build the layers. `outputs` is unused; all the networks take it."""
        super().__init__()
        self.words = Embeddings(words, dimensions)
        self.lstm = nn.LSTM(dimensions, _LSTM_UNITS, batch_first=True)

    def states(self, batch: Batch) -> Tensor:
        return self.lstm(self.words(batch))[0]

    def pool(self, states: Tensor, batch: Batch) -> Tensor:
        return _LSTM_SCALE * max_pool(states, batch)

    def forward(self, batch: Batch) -> Tensor:
        """Return the (pairs, 1) `exp(-|h_a - h_b|_1)`, for a batch of all the first texts and then all the second."""
        one, other = self.pool(self.states(batch), batch).chunk(2)
        return torch.exp(-(one - other).abs().sum(dim=1, keepdim=True))


class SkipThought(nn.Module):
    """The skip-thought sentence encoder (Kiros et al. 2015), a GRU.

    A sentence's vector joins its max-pooled and min-pooled states with the mean of its word vectors. On SICK's train
    and dev files that does better than the paper's last state: 0.83 against 0.80.
    """

    def __init__(self, words: int, dimensions: int, outputs: int = 0) -> None:
        super().__init__()
        self.words = Embeddings(words, dimensions, unknown_rate=0.1)
        self.gru = nn.GRU(dimensions, THOUGHT_UNITS, batch_first=True)

    def states(self, batch: Batch) -> Tensor:
        return self.gru(self.words(batch))[0]

    def pool(self, states: Tensor, batch: Batch) -> Tensor:
        parts = max_pool(states, batch), max_pool(-states, batch), mean_pool(self.words(batch), batch)
        return torch.cat([nn.functional.normalize(part) for part in parts], dim=1)


NETWORKS: dict[str, type[Cnn | MaLstm | SkipThought]] = {"cnn": Cnn, "malstm": MaLstm, "skip-thought": SkipThought}


def run_network(module: nn.Module, sequences: Sequences, indices: Ints) -> torch.Tensor:
    """Run a network on the items whose texts are at these (sides, items) indices, and keep the items' order."""
    batches = length_batches(np.arange(indices.shape[1]), sequences.lengths[indices].max(axis=0), _INFERENCE_BATCH)
    results = torch.cat([module(sequences.batch(indices[:, rows].ravel())) for rows in batches])
    return results[torch.from_numpy(np.argsort(np.concatenate(batches)))]


@dataclass(frozen=True)
class LoadedNetwork:
    """A stored network in PyTorch, which serves as a `Representation` or predicts by itself."""

    stored: StoredNetwork
    source: Representation

    @cached_property
    def _module(self) -> Cnn | MaLstm | SkipThought:
        stored = self.stored
        module = NETWORKS[stored.kind](len(stored.vocabulary), stored.dimensions, stored.outputs)
        nn.utils.vector_to_parameters(torch.tensor(stored.parameters), module.parameters())
        return module.to(device()).eval().requires_grad_(False)

    def answer(self, items: Items) -> Floats:
        """Return the network's raw (items, outputs) predictions."""
        texts, indices = items.distinct()
        sequences = Sequences.of(prepare_texts(texts), self.source, self.stored.vocabulary)
        return run_network(self._module, sequences, indices).cpu().numpy()

    def encode(self, text: Prepared) -> Encoded:
        sequences = Sequences.of(text, self.source, self.stored.vocabulary)
        batches = length_batches(np.arange(len(sequences)), sequences.lengths, _INFERENCE_BATCH)
        pooled = []
        words = None
        for rows in batches:
            batch = sequences.batch(rows)
            states = self._module.states(batch)
            pooled.append(self._module.pool(states, batch).cpu().numpy())
            words = np.zeros((len(text.tokens), states.shape[2]), np.float32) if words is None else words
            tokens = sequences.offsets[rows, None] + np.arange(states.shape[1])
            words[tokens[batch.real.cpu().numpy()]] = states[batch.real].cpu().numpy()
        assert words is not None
        return Encoded(unit_rows(np.concatenate(pooled)[np.argsort(np.concatenate(batches))]), unit_rows(words))

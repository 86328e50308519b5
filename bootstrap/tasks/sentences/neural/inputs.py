"""Texts as padded batches of word vectors."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ....core.arrays import Array, find, unit_rows
from ....text.prepared import Prepared
from ..representations import CorpusVectors, Representation, token_keys

UNKNOWN = 0
_MOST_WORDS = 20_000
_LONGEST = 400  # tokens; a network does not read the rest of a text
_GIVEN_LENGTH = 4.0  # of a given word vector, beside a learned one that starts at about 1
_POOL = 20  # batches that are sorted by length together, which saves padding


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def common_words(text: Prepared) -> Array:
    keys, counts = np.unique(token_keys(text), return_counts=True)
    return np.sort(keys[np.argsort(-counts, kind="stable")[:_MOST_WORDS]])


@dataclass(frozen=True)
class Batch:
    word: Tensor  # (texts, places) in the network's vocabulary
    given: Tensor  # (texts, places, dimensions) the representation's vectors
    real: Tensor  # (texts, places) which are not padding

    @property
    def lengths(self) -> Tensor:
        return self.real.sum(dim=1).clamp(min=1)


@dataclass(frozen=True)
class Sequences:
    offsets: Array  # (texts + 1,) among the tokens
    word: Array  # (tokens,)
    row: Array  # (tokens,) in `table`
    table: Array

    @staticmethod
    def of(text: Prepared, source: Representation, vocabulary: Array, offsets: Array | None = None) -> "Sequences":
        """The sequences of the documents, or of the stretches of tokens between `offsets`."""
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
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def batch(self, texts: Array, longest: int = _LONGEST) -> Batch:
        first = self.offsets[texts]
        lengths = np.minimum(self.offsets[texts + 1] - first, longest)
        real = np.arange(max(lengths.max(), 1)) < lengths[:, None]
        tokens = (first[:, None] + np.arange(real.shape[1]))[real]
        word = np.zeros(real.shape, np.int64)
        given = np.zeros((*real.shape, self.table.shape[1]), np.float32)
        word[real] = self.word[tokens]
        given[real] = _GIVEN_LENGTH * unit_rows(self.table[self.row[tokens]])
        return Batch(*(torch.from_numpy(each).to(device()) for each in (word, given, real)))


def like_batches(rows: Array, lengths: Array, size: int, random: np.random.Generator | None = None) -> list[Array]:
    """The rows in batches of like length; shuffled, if there is a source of chance. `lengths` is indexed by row."""
    rows = rows if random is None else random.permutation(rows)
    pools = (rows[at : at + size * _POOL] for at in range(0, len(rows), size * _POOL))
    ordered = (pool[np.argsort(lengths[pool], kind="stable")] for pool in pools)
    batches = [pool[at : at + size] for pool in ordered for at in range(0, len(pool), size)]
    return batches if random is None else [batches[at] for at in random.permutation(len(batches))]


class Embeddings(nn.Module):
    """A word's given vector plus a learned one, so that a word which training never saw still means something."""

    def __init__(self, words: int, dimensions: int, forgetting: float = 0.0) -> None:
        super().__init__()
        self.learned = nn.Embedding(words + 1, dimensions, padding_idx=UNKNOWN)
        self.forgetting = forgetting  # the share of words that training treats as unknown
        with torch.no_grad():
            self.learned.weight /= dimensions**0.5

    def forward(self, batch: Batch) -> Tensor:
        word = batch.word
        if self.training and self.forgetting:
            word = word * (torch.rand(word.shape, device=word.device) >= self.forgetting)
        return batch.given + self.learned(word)


def mean_state(states: Tensor, batch: Batch) -> Tensor:
    return (states * batch.real[..., None]).sum(dim=1) / batch.lengths[:, None]


def greatest_state(states: Tensor, batch: Batch) -> Tensor:
    """The greatest value of each unit over a text's words. The states must be -1 or more."""
    return states.masked_fill(~batch.real[..., None], -1).max(dim=1).values

"""Skip-thought vectors (Kiros et al. 2015): encode a sentence so that its two neighbours can be decoded from it."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from ....core.arrays import Array
from ....core.errors import InputError
from ....core.hashing import mix
from ....text.prepared import Prepared
from ..representations import CorpusVectors
from .inputs import (
    UNKNOWN,
    Batch,
    Embeddings,
    Sequences,
    common_words,
    device,
    greatest_state,
    like_batches,
    mean_state,
)
from .loop import Schedule, flat_parameters, train
from .stored import StoredNetwork

# Sized for minutes on a CPU, where the paper has 2,400 dimensions and two weeks on a GPU.
_STATE = 384
_DECODER_STATE = 128
# The first words of a sentence.
_READ = 32
_DECODED = 16
_BATCH = 64
_RATE = 2e-3
_EPOCHS = 20
_PATIENCE = 4
_CHECK_STEPS = 400
# One sentence in so many, and at most so many.
_HELD_OUT = 10
_MOST_HELD_OUT = 512
_FEWEST = 20
_HIDDEN_WORDS = 0.5  # of a decoder's input, so that it has to lean on the encoder


class SkipThought(nn.Module):
    """The encoder. A sentence's vector has each unit's greatest and least state, and the mean of its words' vectors.

    On SICK's train and dev files that does better than the paper's last state: 0.83 against 0.80.
    """

    def __init__(self, words: int, dimensions: int, outputs: int = 0) -> None:
        super().__init__()
        self.words = Embeddings(words, dimensions, forgetting=0.1)
        self.gru = nn.GRU(dimensions, _STATE, batch_first=True)

    def states(self, batch: Batch) -> Tensor:
        return self.gru(self.words(batch))[0]

    def pool(self, states: Tensor, batch: Batch) -> Tensor:
        parts = greatest_state(states, batch), greatest_state(-states, batch), mean_state(self.words(batch), batch)
        return torch.cat([nn.functional.normalize(part) for part in parts], dim=1)


class _Decoder(nn.Module):
    """A GRU whose gates, and whose output, see the encoded sentence at every step."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.condition = nn.Linear(_STATE, _DECODER_STATE)
        self.gru = nn.GRU(dimensions + _DECODER_STATE, _DECODER_STATE, batch_first=True)
        self.from_state = nn.Linear(_DECODER_STATE, dimensions)
        self.from_thought = nn.Linear(_STATE, dimensions)

    def forward(self, thought: Tensor, words: Tensor) -> Tensor:
        """For each place, the word vector that it expects from the words before."""
        before = nn.functional.pad(words, (0, 0, 1, 0))[:, :-1]
        if self.training:
            before = before * (torch.rand(*before.shape[:2], 1, device=before.device) >= _HIDDEN_WORDS)
        condition = self.condition(thought)[:, None].expand(-1, words.shape[1], -1)
        states = self.gru(torch.cat([before, condition], dim=2))[0]
        return self.from_state(states) + self.from_thought(thought)[:, None]


class _Neighbours(nn.Module):
    def __init__(self, words: int, dimensions: int) -> None:
        super().__init__()
        self.encoder = SkipThought(words, dimensions)
        self.previous = _Decoder(dimensions)
        self.next = _Decoder(dimensions)
        self.bias = nn.Parameter(torch.zeros(words + 1))

    def forward(self, sentences: Sequences, middle: Array) -> Tensor:
        """The cross-entropy of the neighbours' words. The softmax is over the batch's words, and not all."""
        batch = sentences.batch(middle, _READ)
        thought = greatest_state(self.encoder.states(batch), batch)
        expected = []
        words = []
        given = []
        for decoder, step in ((self.previous, -1), (self.next, 1)):
            batch = sentences.batch(middle + step, _DECODED)
            expected.append(decoder(thought, self.encoder.words(batch))[batch.real])
            words.append(batch.word[batch.real])
            given.append(batch.given[batch.real])
        choices, target = torch.cat(words).unique(return_inverse=True)
        vectors = thought.new_zeros(len(choices), given[0].shape[1]).index_copy(0, target, torch.cat(given))
        vectors = vectors * (choices != UNKNOWN)[:, None] + self.encoder.words.learned(choices)
        return nn.functional.cross_entropy(torch.addmm(self.bias[choices], torch.cat(expected), vectors.T), target)


def fit_skip_thought(
    corpus: Prepared, source: CorpusVectors, minutes: float, random_seed: int, say: Callable[[str], None]
) -> StoredNetwork:
    """Train the encoder on the corpus. With no minutes, the network is left as it starts."""
    document = corpus.document[corpus.sentence_offsets[:-1]]
    middle = np.flatnonzero(document[2:] == document[:-2]) + 1
    if len(middle) < _FEWEST:
        raise InputError(
            f"--corpus has {len(middle)} sentences with a neighbour on both sides, and skip-thought needs "
            f"{_FEWEST} or more; give running text, with several sentences in a document"
        )
    torch.manual_seed(random_seed)
    vocabulary = common_words(corpus)
    random = np.random.default_rng(random_seed)
    sentences = Sequences.of(corpus, source, vocabulary, corpus.sentence_offsets)
    lengths = sentences.lengths
    dimensions = sentences.table.shape[1]
    held, rest = np.split(middle[np.argsort(mix(middle))], [min(len(middle) // _HELD_OUT, _MOST_HELD_OUT)])
    module = _Neighbours(len(vocabulary), dimensions).to(device())
    stopped = train(
        module,
        lambda: like_batches(rest, lengths, _BATCH, random),
        lambda each, rows: each(sentences, rows),
        lambda each: float(np.mean([each(sentences, rows).item() for rows in like_batches(held, lengths, _BATCH)])),
        Schedule(_RATE, _EPOCHS, _PATIENCE, min(_CHECK_STEPS, -(-len(rest) // _BATCH)), minutes),
        say,
    )
    return StoredNetwork("skip-thought", vocabulary, dimensions, 0, flat_parameters(module.encoder), stopped)

"""Train the networks: the CNN and the Manhattan LSTM on labels, and skip-thought on running text."""

import copy
import itertools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from ....core.arrays import Floats, Ints
from ....core.errors import InputError
from ....core.hashing import mix
from ....text.prepared import Prepared, prepare_texts
from ..features import CorpusVectors, Representation
from ..tables import LabelledItems
from . import StoredNetwork
from .networks import (
    NETWORKS,
    THOUGHT_UNITS,
    UNKNOWN,
    Sequences,
    SkipThought,
    common_words,
    device,
    length_batches,
    max_pool,
    run_network,
)

Module = TypeVar("Module", bound=nn.Module)

_MAX_GRADIENT_NORM = 5.0
_AVERAGE_DECAY = 0.995  # of the moving average of the weights, at each step

# The CNN and the Manhattan LSTM. Chosen on the dev files of SST-2 and SICK.
_RATES = {"cnn": 1e-3, "malstm": 3e-3}
_SUPERVISED_BATCH = 32
_SUPERVISED_EPOCHS = 40
_SUPERVISED_PATIENCE = 3
_ROWS_PER_HELD_OUT = 12
_MAX_HELD_OUT_ROWS = 2000

# Skip-thought, sized for minutes on a CPU.
_DECODER_UNITS = 128
# Training reads only the start of each sentence.
_ENCODED_TOKENS = 32
_DECODED_TOKENS = 16
_THOUGHT_BATCH = 64
_THOUGHT_RATE = 2e-3
_THOUGHT_EPOCHS = 20
_THOUGHT_PATIENCE = 4
_CHECK_STEPS = 400
_SENTENCES_PER_HELD_OUT = 10
_MAX_HELD_OUT_SENTENCES = 512
_MIN_SENTENCES = 20
_DECODER_WORD_DROPOUT = 0.5  # so that a decoder has to rely on the encoder


@dataclass(frozen=True)
class Schedule:
    """The learning rate of a network's training, and its rules for stopping."""

    rate: float
    epochs: int  # at most
    patience: int  # checks without a better held-out loss, before it stops
    check_steps: int  # between checks
    minutes: float | None = None  # at most


def train(
    module: Module,
    epoch: Callable[[], Sequence[Ints]],
    loss: Callable[[Module, Ints], Tensor],
    held_out_loss: Callable[[Module], float],
    schedule: Schedule,
    say: Callable[[str], None],
) -> str:
    """Train with Adam, weight averaging and early stopping, and return a sentence that says why training ended.

    `epoch` gives the batches of rows for one pass. `module` is left with the averaged weights of least held-out loss.
    """
    optimiser = torch.optim.Adam(module.parameters(), schedule.rate, fused=True)
    mean = copy.deepcopy(module).eval().requires_grad_(False)
    for layer in mean.modules():
        if isinstance(layer, nn.RNNBase):  # a copy's weights lie apart, and cuDNN would gather them at every call
            layer.flatten_parameters()
    best = copy.deepcopy(module.state_dict())
    deadline = time.monotonic() + 60 * (math.inf if schedule.minutes is None else schedule.minutes)
    least = math.inf
    best_step = 0
    step = 0

    def check() -> None:
        nonlocal least, best, best_step
        with torch.no_grad():
            current = held_out_loss(mean)
        say(f"Step {step:,}: held-out loss {current:.4f}")
        if current < least:
            least = current
            best = copy.deepcopy(mean.state_dict())
            best_step = step

    why = f"it reached {schedule.epochs} epochs"
    module.train()
    for rows in itertools.chain.from_iterable(epoch() for _ in range(schedule.epochs)):
        if time.monotonic() >= deadline:
            why = f"it reached {schedule.minutes:g} minutes"
            break
        optimiser.zero_grad()
        loss(module, rows).backward()
        nn.utils.clip_grad_norm_(module.parameters(), _MAX_GRADIENT_NORM)
        optimiser.step()
        step += 1
        for average, new in zip(mean.parameters(), module.parameters(), strict=True):
            average.lerp_(new.detach(), max(1 - _AVERAGE_DECAY, 10 / (step + 9)))  # the first steps are soon forgotten
        if step % schedule.check_steps == 0:
            check()
            if step - best_step >= schedule.patience * schedule.check_steps:
                why = "the held-out loss stopped falling"
                break
    if step % schedule.check_steps:
        check()
    module.load_state_dict(best)
    module.eval()
    return f"{why}; the weights are those of step {best_step:,} of {step:,}"


def flat_parameters(module: nn.Module) -> Floats:
    """Return all of a module's parameters as one NumPy vector."""
    return nn.utils.parameters_to_vector(module.parameters()).detach().cpu().numpy()


def fit_network(
    kind: str,
    labelled: LabelledItems,
    dev: LabelledItems | None,
    classes: int,
    source: Representation,
    minutes: float | None,
    random_seed: int,
    say: Callable[[str], None],
) -> StoredNetwork:
    """Train the CNN or the Manhattan LSTM. With `classes` zero, the targets are scores from 0 to 1.

    Early stopping watches `dev`, or else rows that are held out of `labelled`.
    """
    torch.manual_seed(random_seed)
    random = np.random.default_rng(random_seed)
    count = len(labelled.items)
    if dev is None:
        held_out_count = np.clip(count // _ROWS_PER_HELD_OUT, 1, _MAX_HELD_OUT_ROWS)
        held_out, training = np.split(random.permutation(count), [held_out_count])
        items = labelled.items
        targets = labelled.targets
    else:
        training = np.arange(count)
        held_out = count + np.arange(len(dev.items))
        items = labelled.items + dev.items
        targets = np.concatenate([labelled.targets, dev.targets])
    texts, indices = items.distinct()
    vocabulary = common_words(prepare_texts([texts[index] for index in np.unique(indices[:, training])]))
    sequences = Sequences.of(prepare_texts(texts), source, vocabulary)
    gold = torch.tensor(targets if classes else targets[:, None].astype(np.float32), device=device())
    criterion = nn.CrossEntropyLoss() if classes else nn.MSELoss()
    lengths = sequences.lengths[indices].max(axis=0)
    dimensions = sequences.table.shape[1]

    def loss(module: nn.Module, rows: Ints) -> Tensor:
        return criterion(run_network(module, sequences, indices[:, rows]), gold[torch.from_numpy(rows)])

    steps_per_epoch = -(-len(training) // _SUPERVISED_BATCH)
    module = NETWORKS[kind](len(vocabulary), dimensions, classes).to(device())
    stopped = train(
        module,
        lambda: length_batches(training, lengths, _SUPERVISED_BATCH, random),
        loss,
        lambda averaged: loss(averaged, held_out).item(),
        Schedule(_RATES[kind], _SUPERVISED_EPOCHS, _SUPERVISED_PATIENCE, steps_per_epoch, minutes),
        say,
    )
    return StoredNetwork(kind, vocabulary, dimensions, classes, flat_parameters(module), stopped)


class _Decoder(nn.Module):
    """A GRU whose gates, and whose output, see the encoded sentence at every step."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.condition = nn.Linear(THOUGHT_UNITS, _DECODER_UNITS)
        self.gru = nn.GRU(dimensions + _DECODER_UNITS, _DECODER_UNITS, batch_first=True)
        self.from_state = nn.Linear(_DECODER_UNITS, dimensions)
        self.from_thought = nn.Linear(THOUGHT_UNITS, dimensions)

    def forward(self, thought: Tensor, words: Tensor) -> Tensor:
        """Predict the word vector at each position, from the encoded sentence and the preceding words."""
        before = nn.functional.pad(words, (0, 0, 1, 0))[:, :-1]
        if self.training:
            before = before * (torch.rand(*before.shape[:2], 1, device=before.device) >= _DECODER_WORD_DROPOUT)
        condition = self.condition(thought)[:, None].expand(-1, words.shape[1], -1)
        states = self.gru(torch.cat([before, condition], dim=2))[0]
        return self.from_state(states) + self.from_thought(thought)[:, None]


class _SkipThoughtLoss(nn.Module):
    """The skip-thought encoder with its decoders of the previous and the next sentence."""

    def __init__(self, words: int, dimensions: int) -> None:
        super().__init__()
        self.encoder = SkipThought(words, dimensions)
        self.previous = _Decoder(dimensions)
        self.next = _Decoder(dimensions)
        self.bias = nn.Parameter(torch.zeros(words + 1))

    def forward(self, sentences: Sequences, middle: Ints) -> Tensor:
        """Return the cross-entropy of the neighbouring sentences' words, with a softmax over only the batch's words."""
        batch = sentences.batch(middle, _ENCODED_TOKENS)
        thought = max_pool(self.encoder.states(batch), batch)
        expected = []
        words = []
        given = []
        for decoder, step in ((self.previous, -1), (self.next, 1)):
            batch = sentences.batch(middle + step, _DECODED_TOKENS)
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
    """Train a skip-thought encoder to predict each sentence's two neighbours. With zero minutes, it stays random."""
    document = corpus.document[corpus.sentence_offsets[:-1]]
    middle = np.flatnonzero(document[2:] == document[:-2]) + 1
    if len(middle) < _MIN_SENTENCES:
        raise InputError(
            f"--corpus has {len(middle)} sentences with a neighbour on both sides, and skip-thought needs "
            f"{_MIN_SENTENCES} or more; give running text, with several sentences in a document"
        )
    torch.manual_seed(random_seed)
    vocabulary = common_words(corpus)
    random = np.random.default_rng(random_seed)
    sentences = Sequences.of(corpus, source, vocabulary, corpus.sentence_offsets)
    lengths = sentences.lengths
    dimensions = sentences.table.shape[1]
    held_out_count = min(len(middle) // _SENTENCES_PER_HELD_OUT, _MAX_HELD_OUT_SENTENCES)
    held_out, training = np.split(middle[np.argsort(mix(middle))], [held_out_count])
    held_out_batches = length_batches(held_out, lengths, _THOUGHT_BATCH)
    check_steps = min(_CHECK_STEPS, -(-len(training) // _THOUGHT_BATCH))
    module = _SkipThoughtLoss(len(vocabulary), dimensions).to(device())
    stopped = train(
        module,
        lambda: length_batches(training, lengths, _THOUGHT_BATCH, random),
        lambda network, rows: network(sentences, rows),
        lambda network: float(np.mean([network(sentences, rows).item() for rows in held_out_batches])),
        Schedule(_THOUGHT_RATE, _THOUGHT_EPOCHS, _THOUGHT_PATIENCE, check_steps, minutes),
        say,
    )
    return StoredNetwork("skip-thought", vocabulary, dimensions, 0, flat_parameters(module.encoder), stopped)

"""Train the networks that learn from labels: the CNN and the Manhattan LSTM."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from ....core.arrays import Array
from ....text.prepared import prepare_texts
from ..representations import Representation
from ..tables import LabelledItems
from .inputs import Sequences, common_words, device, like_batches
from .loop import Schedule, flat_parameters, train
from .running import NETWORKS, outputs
from .stored import StoredNetwork

# Chosen on the dev files of SST-2 and SICK.
_RATES = {"cnn": 1e-3, "malstm": 3e-3}
_BATCH = 32
_EPOCHS = 40
_PATIENCE = 3
# One row in so many, and at most so many.
_HELD_OUT = 12
_MOST_HELD_OUT = 2000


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
    """Train a network. With no `classes`, targets are from 0 to 1. Without `dev`, held-out rows say when to stop."""
    torch.manual_seed(random_seed)
    random = np.random.default_rng(random_seed)
    count = len(labelled.items)
    if dev is None:
        held, rest = np.split(random.permutation(count), [np.clip(count // _HELD_OUT, 1, _MOST_HELD_OUT)])
        items = labelled.items
        targets = labelled.targets
    else:
        rest, held = np.arange(count), count + np.arange(len(dev.items))
        items = labelled.items + dev.items
        targets = np.concatenate([labelled.targets, dev.targets])
    texts, places = items.distinct()
    vocabulary = common_words(prepare_texts([texts[place] for place in np.unique(places[:, rest])]))
    sequences = Sequences.of(prepare_texts(texts), source, vocabulary)
    wanted = torch.tensor(targets if classes else targets[:, None].astype(np.float32), device=device())
    measure = nn.CrossEntropyLoss() if classes else nn.MSELoss()
    lengths = sequences.lengths[places].max(axis=0)
    dimensions = sequences.table.shape[1]

    def loss(module: nn.Module, rows: Array) -> Tensor:
        return measure(outputs(module, sequences, places[:, rows]), wanted[torch.from_numpy(rows)])

    module = NETWORKS[kind](len(vocabulary), dimensions, classes).to(device())
    stopped = train(
        module,
        lambda: like_batches(rest, lengths, _BATCH, random),
        loss,
        lambda each: loss(each, held).item(),
        Schedule(_RATES[kind], _EPOCHS, _PATIENCE, -(-len(rest) // _BATCH), minutes),
        say,
    )
    return StoredNetwork(kind, vocabulary, dimensions, classes, flat_parameters(module), stopped)

"""Use a stored network: as a representation, or for its own answers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import nn

from ....core.arrays import Array, unit_rows
from ....text.prepared import Prepared, prepare_texts
from ..representations import Encoded, Representation
from ..tables import Items
from .cnn import Cnn
from .inputs import Sequences, device, like_batches
from .malstm import MaLstm
from .skip_thought import SkipThought
from .stored import StoredNetwork

NETWORKS: dict[str, type[Cnn | MaLstm | SkipThought]] = {"cnn": Cnn, "malstm": MaLstm, "skip-thought": SkipThought}
_BATCH = 64


def outputs(module: nn.Module, sequences: Sequences, places: Array) -> torch.Tensor:
    """The network's outputs for the (sides, items) texts at `places`, in their order."""
    batches = like_batches(np.arange(places.shape[1]), sequences.lengths[places].max(axis=0), _BATCH)
    found = torch.cat([module(sequences.batch(places[:, rows].ravel())) for rows in batches])
    return found[torch.from_numpy(np.argsort(np.concatenate(batches)))]


@dataclass(frozen=True)
class Running:
    stored: StoredNetwork
    source: Representation

    @cached_property
    def _module(self) -> Cnn | MaLstm | SkipThought:
        stored = self.stored
        module = NETWORKS[stored.kind](len(stored.vocabulary), stored.dimensions, stored.outputs)
        nn.utils.vector_to_parameters(torch.tensor(stored.parameters), module.parameters())
        return module.to(device()).eval().requires_grad_(False)

    def answer(self, items: Items) -> Array:
        texts, places = items.distinct()
        sequences = Sequences.of(prepare_texts(texts), self.source, self.stored.vocabulary)
        return outputs(self._module, sequences, places).cpu().numpy()

    def encode(self, text: Prepared) -> Encoded:
        sequences = Sequences.of(text, self.source, self.stored.vocabulary)
        batches = like_batches(np.arange(len(sequences)), sequences.lengths, _BATCH)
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

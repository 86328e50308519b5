"""The Manhattan LSTM (Mueller and Thyagarajan 2016): one LSTM reads both texts."""

import torch
from torch import Tensor, nn

from .inputs import Batch, Embeddings, greatest_state

# Chosen on SICK's dev file.
_STATE = 150
_SCALE = 8 / _STATE  # so that the distance between two texts starts near 1, where exp(-distance) has a slope


class MaLstm(nn.Module):
    """A text's vector `h` has the greatest value of each unit, which does better than the last state."""

    def __init__(self, words: int, dimensions: int, outputs: int = 0) -> None:
        """`outputs` is unused; all the networks take it."""
        super().__init__()
        self.words = Embeddings(words, dimensions)
        self.lstm = nn.LSTM(dimensions, _STATE, batch_first=True)

    def states(self, batch: Batch) -> Tensor:
        return self.lstm(self.words(batch))[0]

    def pool(self, states: Tensor, batch: Batch) -> Tensor:
        return _SCALE * greatest_state(states, batch)

    def forward(self, batch: Batch) -> Tensor:
        """(pairs, 1) `exp(-|h_a - h_b|_1)`, for a batch of all the first texts and then all the second."""
        one, other = self.pool(self.states(batch), batch).chunk(2)
        return torch.exp(-(one - other).abs().sum(dim=1, keepdim=True))

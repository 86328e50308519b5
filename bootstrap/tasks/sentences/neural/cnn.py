"""A convolutional classifier over word vectors, with max pooling and softmax (Kim 2014)."""

import torch
from torch import Tensor, nn

from .inputs import Batch, Embeddings, greatest_state

# Chosen on SST-2's dev file.
_WIDTHS = (1, 3)
_FILTERS = 250
_DROPOUT = 0.5
_WORD_DROPOUT = 0.5
_FORGETTING = 0.5


class Cnn(nn.Module):
    def __init__(self, words: int, dimensions: int, outputs: int) -> None:
        super().__init__()
        self.words = Embeddings(words, dimensions, _FORGETTING)
        self.filters = nn.ModuleList(nn.Conv1d(dimensions, _FILTERS, width, padding="same") for width in _WIDTHS)
        self.output = nn.Linear(len(_WIDTHS) * _FILTERS, outputs)

    def states(self, batch: Batch) -> Tensor:
        words = nn.functional.dropout(self.words(batch), _WORD_DROPOUT, self.training).transpose(1, 2)
        return torch.cat([each(words) for each in self.filters], dim=1).relu().transpose(1, 2)

    def pool(self, states: Tensor, batch: Batch) -> Tensor:
        return greatest_state(states, batch)

    def forward(self, batch: Batch) -> Tensor:
        """(texts, classes) log odds."""
        return self.output(nn.functional.dropout(self.pool(self.states(batch), batch), _DROPOUT, self.training))

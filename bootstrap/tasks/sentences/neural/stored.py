"""A trained network as plain arrays. Reading one does not need PyTorch."""

from dataclasses import dataclass

from ....core.arrays import Array


@dataclass(frozen=True)
class StoredNetwork:
    kind: str  # as --model names it
    vocabulary: Array  # sorted keys of the words that have a learned vector
    dimensions: int  # of the word vectors that it reads
    outputs: int  # classes; 0 for a network that only encodes
    parameters: Array  # all of them, end to end
    stopped: str  # why the training ended

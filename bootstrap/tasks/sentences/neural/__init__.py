"""The neural networks. The submodules import PyTorch, so call `require_torch` before importing one."""

import importlib.util
from dataclasses import dataclass

from ....core.arrays import Floats, Ints
from ....core.errors import InputError


def require_torch(network: str) -> None:
    """Raise `InputError`, naming the network that needs it, unless PyTorch is installed."""
    if importlib.util.find_spec("torch") is None:
        raise InputError(f"the model {network} needs PyTorch: run pip install 'sensegrow[neural]'")


@dataclass(frozen=True)
class StoredNetwork:
    """A trained network as plain arrays, which can be read without PyTorch."""

    kind: str  # as --model names it
    vocabulary: Ints  # (words,) the sorted hashes of the words that have a learned embedding
    dimensions: int  # of the word vectors that it reads
    outputs: int  # classes; 0 for a network that only encodes
    parameters: Floats  # (parameters,) all of them, flattened end to end
    stopped: str  # why the training ended

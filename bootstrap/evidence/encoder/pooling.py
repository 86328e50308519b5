"""Pool an encoder's states over whole windows and over spans, on the device that holds them.

The same code runs on NumPy's arrays and on PyTorch's tensors, so only a few vectors of each window leave a GPU.
"""

from abc import ABC, abstractmethod
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Floats, Ints

POOLINGS = MEAN, FIRST, LAST, MAX = "mean", "cls", "lasttoken", "max"
PADDING = -1  # in place of a word piece's id, and of the edges of a span
_DECAY = 0.8  # of a word piece's weight in a span's surroundings, with each step away


class WindowBatch(NamedTuple):
    """The input of one forward pass, and what to pool of its states."""

    ids: Ints  # (windows, pieces), with any padding on the right
    spans: Ints  # (windows, the most spans in one, 2) the start and the stop of each
    pooling: str  # of a whole window


class PooledStates(NamedTuple):
    """Weighted sums of states. They are L2-normalised afterwards, so a sum serves as a mean."""

    windows: Floats  # (windows, dimensions), which grow with a window's size
    spans: Floats  # (all their spans, dimensions)
    around: Floats  # (all their spans, dimensions) of the other pieces, weighted by nearness


def _pool_windows(states: Any, is_real: Any, pooling: str, arrays: ModuleType) -> Any:
    if pooling == MEAN:
        return (is_real[:, None] @ states)[:, 0]
    lengths = is_real.sum(1)[:, None]
    if pooling == MAX:
        return lengths * arrays.amax(arrays.where(is_real[:, :, None] > 0, states, -arrays.inf), 1)
    if pooling == FIRST:
        return lengths * states[:, 0]
    return lengths * states[arrays.arange(len(states)), (is_real > 0).sum(1) - 1]


def pool(states: Any, batch: WindowBatch, arrays: ModuleType = np) -> PooledStates:
    """Pool a batch's (windows, pieces, dimensions) float32 states. `arrays` is their library: NumPy or PyTorch."""

    def on_device(values: Any) -> Any:
        return arrays.asarray(values, dtype=arrays.float32, device=states.device)

    is_real = on_device(batch.ids != PADDING)
    pieces = on_device(np.arange(batch.ids.shape[1]))
    spans = on_device(batch.spans)
    distance = arrays.maximum(spans[:, :, :1] - pieces, pieces - spans[:, :, 1:] + 1).clip(0, None)
    is_inside = on_device(distance == 0)  # (windows, spans, pieces)
    nearness = (1 - is_inside) * is_real[:, None] * _DECAY**distance
    is_span = spans[:, :, 0] != PADDING
    windows = _pool_windows(states, is_real, batch.pooling, arrays)
    return PooledStates(windows, (is_inside @ states)[is_span], (nearness @ states)[is_span])


class CpuRuntime(ABC):
    """A base for the runtimes that give NumPy's arrays, and take batches with no padding."""

    on_gpu = False

    @abstractmethod
    def states(self, ids: Ints) -> Floats:
        """Return the (texts, pieces, dimensions) hidden states of (texts, pieces) token ids."""

    def expect(self, pieces: float) -> None:  # noqa: B027 (there is no other device to choose)
        pass

    def pooled(self, batch: WindowBatch) -> PooledStates:
        return pool(self.states(batch.ids).astype(np.float32, copy=False), batch)

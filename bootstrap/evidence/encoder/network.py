"""Read passages with a Transformer encoder."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, offsets_of, runs, unit_rows, value_row_ids
from .pieces import Cutter, Passage, Window
from .runtimes import load_runtime
from .stored import FIRST, LAST, MAX, MEAN, EncoderFiles

# Lengths are made one afterwards, so a sum serves as a mean, and weighs a text's windows by their sizes.
_POOLED: dict[str, Callable[[Array], Array]] = {
    MEAN: lambda states: states.sum(axis=0),
    FIRST: lambda states: states[0] * len(states),
    LAST: lambda states: states[-1] * len(states),
    MAX: lambda states: states.max(axis=0) * len(states),
}


_FADE = np.float32(0.8)  # of a word piece's share in a span's surroundings, with each step away


@dataclass(frozen=True)
class Embedded:
    """Vectors of length one."""

    passages: Array  # (passages, dimensions)
    spans: Array  # (all their spans, dimensions)
    around: Array  # (all their spans, dimensions) of what stands near each


def _nearness(place: slice, length: int) -> Array:
    pieces = np.arange(length, dtype=np.float32)
    distance = np.maximum(np.maximum(place.start - pieces, pieces - place.stop + 1), 0)
    return (distance > 0) * _FADE**distance


class Network:
    def __init__(self, files: EncoderFiles, threads: int = 1, device: str = "auto") -> None:
        self.files = files
        self.runtime = load_runtime(files, device)
        self.cutter = Cutter(files)
        self._threads = 1 if self.runtime.on_gpu else threads
        self.dimensions = int(self.runtime.states(np.array([self.cutter.windows(Passage("a"))[0].ids])).shape[2])

    def in_batches(self, windows: Sequence[Window], read: Callable[[Array, Array], None]) -> None:
        """Call `read` with the numbers and the ids of windows of one length, until all are read. None is padded."""
        lengths = np.array([len(window.ids) for window in windows], np.int64)
        order = np.argsort(lengths, kind="stable")
        batches = []
        for length, place in runs(lengths[order]):
            size = max(self.runtime.together // length, 1)
            batches += [order[at : min(at + size, place.stop)] for at in range(place.start, place.stop, size)]
        with ThreadPoolExecutor(self._threads) as pool:
            list(pool.map(lambda batch: read(batch, np.array([windows[at].ids for at in batch], np.int64)), batches))

    def _embedded(self, texts: Sequence[Sequence[Window]]) -> Embedded:
        windows = [window for own in texts for window in own]
        first_span = offsets_of(np.array([len(window.places) for window in windows], np.int64))
        parts, whole = (np.zeros((len(rows), self.dimensions), np.float32) for rows in (windows, texts))
        spans, around = np.zeros((2, first_span[-1], self.dimensions), np.float32)

        def read(batch: Array, ids: Array) -> None:
            for number, states in zip(batch, self.runtime.states(ids), strict=True):
                parts[number] = _POOLED[self.files.pooling](states)
                for span, place in enumerate(windows[number].places, first_span[number]):
                    spans[span] = states[place].sum(axis=0)
                    around[span] = _nearness(place, len(states)) @ states

        self.in_batches(windows, read)
        np.add.at(whole, value_row_ids(offsets_of(np.array([len(own) for own in texts], np.int64))), parts)
        return Embedded(self._centred(whole, 0), self._centred(spans, 1), self._centred(around, 0))

    def _centred(self, sums: Array, kind: int) -> Array:
        vectors = unit_rows(sums)
        centres = self.files.centres
        return vectors if centres is None else unit_rows(vectors - centres[kind] * vectors.any(axis=1, keepdims=True))

    def embed(self, passages: Sequence[Passage]) -> Embedded:
        return self._embedded([self.cutter.windows(passage) for passage in passages])

    def embed_words(self, texts: Sequence[Sequence[str]]) -> Embedded:
        """Embed texts of any length, given as words that each start with the gap before them. Every word is a span."""
        return self._embedded(self.cutter.windows_of_words(texts))

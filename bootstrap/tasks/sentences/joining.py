"""Join the windows that the reader cut a long record, line or paragraph into."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Array
from ...corpus.documents import CLASSIFIED_CHARACTERS, WINDOW
from ...text.prepared import Documents

_SHORTEST_CUT = WINDOW // 2  # characters of any window but a document's last


def _text_of(windows: Documents, window: int) -> str:
    """A window's text, without the line feed that `Documents` adds."""
    return windows.text[window].as_py()[:-1]


def _is_continued(windows: Documents, window: int, by_line: bool) -> bool:
    """Whether the next window belongs to the same document as this one, which is long enough to have been cut."""
    following = window + 1
    if windows.source[window] != windows.source[following] or windows.doc_id[window] != windows.doc_id[following]:
        return False
    text = _text_of(windows, window)
    if by_line and text.endswith(("\n", "\r")):
        return False
    # A short gap is the blank line between two paragraphs. A long one is a window that the reader left out.
    gap = int(windows.offset[following] - windows.offset[window]) - len(text)
    return gap == 0 or gap >= _SHORTEST_CUT


@dataclass(frozen=True)
class Joined:
    """A batch's documents, each of one or more consecutive windows."""

    windows: Documents
    offsets: Array  # (documents + 1,) among the windows

    @staticmethod
    def singly(windows: Documents) -> "Joined":
        """Take each window for a document."""
        return Joined(windows, np.arange(len(windows) + 1))

    @staticmethod
    def of(windows: Documents, joinable: Array, by_line: bool) -> "Joined":
        """Join the consecutive windows of each document. Only the windows flagged `joinable` are looked at."""
        is_long = pc.utf8_length(windows.text).to_numpy() > _SHORTEST_CUT
        is_edge = np.ones(len(windows) + 1, bool)
        for window in np.flatnonzero((joinable & is_long)[:-1]).tolist():
            is_edge[window + 1] = not _is_continued(windows, window, by_line)
        return Joined(windows, np.flatnonzero(is_edge))

    @property
    def first(self) -> Array:
        """The first window of each document."""
        return self.offsets[:-1]

    @property
    def is_remainder(self) -> Array:
        """Flags of the documents that start past what a classifier reads: an earlier batch had their beginning."""
        return self.windows.offset[self.first] >= CLASSIFIED_CHARACTERS

    def texts(self) -> pa.Array:
        """The text of each document."""
        texts = self.windows.text.take(self.first)
        is_cut = np.diff(self.offsets) > 1
        whole = []
        for document in np.flatnonzero(is_cut).tolist():
            own_windows = range(self.offsets[document], self.offsets[document + 1])
            whole.append("".join(_text_of(self.windows, window) for window in own_windows))
        return pc.replace_with_mask(texts, pa.array(is_cut), pa.array(whole, texts.type))

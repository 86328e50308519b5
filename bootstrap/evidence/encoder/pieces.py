"""Cut text into an encoder's word pieces, in windows that it can read."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .libraries import library
from .stored import EncoderFiles

_SIDE = 48  # word pieces kept on either side of a target
_WINDOW_OF_WORDS = 256  # sentence encoders are trained on no more


@dataclass(frozen=True)
class Passage:
    """A text, and the spans of code points in it whose own vectors are wanted. They must not overlap."""

    text: str
    spans: Sequence[tuple[int, int]] = ()  # in order


@dataclass
class Window:
    """Word pieces that are read together."""

    ids: list[int]
    places: list[slice] = field(default_factory=list)  # of the spans among them


class Cutter:
    def __init__(self, files: EncoderFiles) -> None:
        bare = json.loads(files.tokenizer[0].as_py()) | {"padding": None, "truncation": None}
        loaded = library("tokenizers").Tokenizer.from_str(json.dumps(bare))
        self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded  # from its version 1
        word = self.ids("a")
        marked = list(self._tokenizer.encode("a").ids)
        self._open = marked[: marked.index(word[0])] + self.ids(files.prefix.rstrip())
        self._close = marked[marked.index(word[0]) + len(word) :]
        self._gap = " " * files.prefix.endswith(" ")
        self._room = files.length - len(self._open) - len(self._close)
        self._side = min(_SIDE, self._room // 3)

    def ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def spelled(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(ids)))

    def _filled(self, targets: Iterable[tuple[list[int], list[int]]], end: list[int], room: int) -> list[Window]:
        """Windows of targets, each with the pieces before it. What follows the last is cut where the room ends."""
        windows = [Window(list(self._open))]
        limit = len(self._open) + room
        for before, target in targets:
            if len(windows[-1].ids) + len(before) + len(target) > limit:
                windows.append(Window(list(self._open)))
            ids = windows[-1].ids
            windows[-1].places.append(slice(len(ids) + len(before), len(ids) + len(before) + len(target)))
            ids += before + target
        windows[-1].ids += end[: limit - len(windows[-1].ids)]
        return [Window(window.ids + self._close, window.places) for window in windows]

    def windows(self, passage: Passage) -> list[Window]:
        """The passage near its spans. The text is cut at them first, since a piece must not cross their edges."""
        text = self._gap + passage.text
        shift = len(self._gap)
        targets = []
        done = 0
        for start, end in ((start + shift, end + shift) for start, end in passage.spans):
            if start > done and text[start - 1] == " ":  # some tokenizers keep a word's space with it
                start -= 1
            targets.append((self.ids(text[done:start])[-self._side :], self.ids(text[start:end])[: self._side]))
            done = end
        return self._filled(targets, self.ids(text[done:])[: self._side if targets else None], self._room)

    def windows_of_words(self, texts: Sequence[Sequence[str]]) -> list[list[Window]]:
        """The windows of texts of any length, given as words that each start with the gap before them."""
        pieces = {word: self.ids(word)[: self._side] for word in {word for words in texts for word in words}}
        room = min(self._room, _WINDOW_OF_WORDS - len(self._open) - len(self._close))
        return [self._filled((([], pieces[word]) for word in words), [], room) if words else [] for words in texts]

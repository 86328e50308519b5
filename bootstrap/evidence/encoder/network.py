"""Embed text with a Transformer: cut it into windows, pool the states over passages and spans, and cache results."""

import contextlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from ...core.arrays import Floats, Ints, offsets_of, ranges, run_offsets, runs, unit_rows, value_row_ids
from ...core.hashing import hash_text
from ...core.machine import cache_folder
from ...core.matrices import membership
from ...core.reporter import Reporter
from ...inventory.occurrences import Occurrences
from ...text.prepared import Prepared
from .gpu_server import open_runtime
from .pooling import PADDING, WindowBatch
from .runtimes import EncoderFiles, library

WHOLE = 0  # the index of a whole passage's vector, in the cache and in `EncoderFiles.centres`
WORD = 1  # the index of the vector of a span in it

_SIDE = 48  # word pieces kept on either side of a target
_MAX_SENTENCE_PIECES = 256  # sentence encoders are trained on no more
_MAX_TARGETS = 24  # in one passage; a sentence with more is read in parts
_GPU_LENGTHS = np.array([16, 32, 48, 64, 96, 128, 192, 256, 384, 512])  # that windows are padded to
_GPU_THREADS = 2  # one prepares a batch while the other's runs
_REMEMBERED_CHARACTERS = 24  # the word pieces of a text this short are cached
_CACHE_BATCH = 500  # passages to a transaction; a killed process loses no more
_CACHE_TIMEOUT = 600  # seconds to wait for another process's write


@dataclass(frozen=True)
class Passage:
    """A text to embed, and the spans in it that are to get vectors too."""

    text: str
    spans: Sequence[tuple[int, int]] = ()  # in code points; in order, and not overlapping


@dataclass
class Window:
    """One input sequence of an encoder."""

    ids: list[int]  # of the word pieces
    places: list[slice] = field(default_factory=list)  # the slice of `ids` that each span covers


class WindowTokenizer:
    """Tokenises text into an encoder's word pieces, in windows that fit its maximum length."""

    def __init__(self, files: EncoderFiles) -> None:
        config = json.loads(files.tokenizer[0].as_py()) | {"padding": None, "truncation": None}
        loaded = library("tokenizers").Tokenizer.from_str(json.dumps(config))
        self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded  # from its version 1
        self._remembered = lru_cache(1 << 17)(self._tokenise)  # targets, and the few words between them, recur
        word = self.ids("a")
        with_special = list(self._tokenizer.encode("a").ids)
        word_start = with_special.index(word[0])
        self._open = with_special[:word_start] + self.ids(files.prefix.rstrip())
        self._close = with_special[word_start + len(word) :]
        self._gap = " " if files.prefix.endswith(" ") else ""
        self._room = files.length - len(self._open) - len(self._close)
        self._side = min(_SIDE, self._room // 3)

    def _tokenise(self, text: str) -> Sequence[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def ids(self, text: str) -> list[int]:
        """Return the ids of a text's word pieces, without special tokens."""
        return list(self._remembered(text) if len(text) <= _REMEMBERED_CHARACTERS else self._tokenise(text))

    def spelled(self, ids: Sequence[int]) -> str:
        """Decode the ids of word pieces into text."""
        return str(self._tokenizer.decode(list(ids)))

    def _pack(self, targets: Iterable[tuple[list[int], list[int]]], tail: list[int], room: int) -> list[Window]:
        """Pack (left context, target) token ids into windows of `room` pieces; right context `tail` fills the last."""
        windows = [Window(list(self._open))]
        limit = len(self._open) + room
        for before, target in targets:
            if len(windows[-1].ids) + len(before) + len(target) > limit:
                windows.append(Window(list(self._open)))
            window = windows[-1]
            start = len(window.ids) + len(before)
            window.places.append(slice(start, start + len(target)))
            window.ids += before + target
        windows[-1].ids += tail[: limit - len(windows[-1].ids)]
        return [Window(window.ids + self._close, window.places) for window in windows]

    def windows(self, passage: Passage) -> list[Window]:
        """Tokenise the parts of a passage that are near its spans. No word piece crosses the edge of a span."""
        text = self._gap + passage.text
        shift = len(self._gap)
        targets = []
        done = 0
        for start, end in ((start + shift, end + shift) for start, end in passage.spans):
            if start > done and text[start - 1] == " ":  # some tokenizers keep a word's space with it
                start -= 1
            targets.append((self.ids(text[done:start])[-self._side :], self.ids(text[start:end])[: self._side]))
            done = end
        return self._pack(targets, self.ids(text[done:])[: self._side if targets else None], self._room)

    def windows_of_words(self, texts: Sequence[Sequence[str]]) -> list[list[Window]]:
        """Tokenise texts of any length, with a span for every word. Each word starts with the space before it."""
        pieces = {word: self.ids(word)[: self._side] for word in {word for words in texts for word in words}}
        room = min(self._room, _MAX_SENTENCE_PIECES - len(self._open) - len(self._close))
        return [self._pack((([], pieces[word]) for word in words), [], room) if words else [] for words in texts]


@dataclass(frozen=True)
class PassageEmbeddings:
    """The L2-normalised vectors of some passages and of their spans."""

    passages: Floats  # (passages, dimensions)
    spans: Floats  # (all their spans, dimensions)
    around: Floats  # (all their spans, dimensions) the surrounding pieces' states, weighted by nearness


def _padded_ids(windows: Sequence[Window], rows: int, length: int) -> Ints:
    """Return the windows' ids as (rows, length). Spare rows repeat the first, since a row must not be all padding."""
    ids = np.full((rows, length), PADDING, np.int64)
    for row, window in enumerate(windows):
        ids[row, : len(window.ids)] = window.ids
    ids[len(windows) :] = ids[0]
    return ids


def _padded_spans(windows: Sequence[Window], rows: int) -> Ints:
    """Return the start and stop of the windows' spans as (rows, the most spans in a window, 2)."""
    counts = np.zeros(rows, np.int64)
    counts[: len(windows)] = [len(window.places) for window in windows]
    spans = np.full((rows, counts.max(), 2), PADDING, np.int64)
    edges = [edge for window in windows for place in window.places for edge in (place.start, place.stop)]
    spans[np.arange(counts.max()) < counts[:, None]] = np.array(edges, np.int64).reshape(-1, 2)
    return spans


class Network:
    """A loaded encoder with its tokenizer, which embeds passages and spans."""

    def __init__(self, files: EncoderFiles, threads: int = 1, device: str = "auto") -> None:
        self.files = files
        self.runtime = open_runtime(files, device)
        self.cutter = WindowTokenizer(files)
        self._threads = threads
        probe = self.cutter.windows(Passage("a"))
        batch = WindowBatch(np.array([probe[0].ids]), _padded_spans(probe, 1), files.pooling)
        self.dimensions = int(self.runtime.pooled(batch).windows.shape[1])

    def in_batches(self, windows: Sequence[Window], read: Callable[[Ints, Ints], None]) -> None:
        """Batch windows by their length, and call `read(indices, token_ids)` on threads.

        On a CPU nothing is padded. A GPU is slow on a shape that it has not seen, so there the ids have `PADDING` up
        to one of a few lengths, and spare rows at the end up to a full batch.
        """
        lengths = np.array([len(window.ids) for window in windows], np.int64)
        self.runtime.expect(lengths.sum() / self._threads)
        on_gpu = self.runtime.on_gpu
        if on_gpu:
            allowed = np.minimum(_GPU_LENGTHS, self.files.length)
            lengths = np.maximum(allowed.take(np.searchsorted(allowed, lengths), mode="clip"), lengths)
        order = np.argsort(lengths, kind="stable")
        batches = []
        for length, run in runs(lengths[order]):
            size = max(self.runtime.batch_pieces // length, 1)
            batches += [(order[at : min(at + size, run.stop)], size) for at in range(run.start, run.stop, size)]

        def read_padded(indices: Ints, size: int) -> None:
            rows = size if on_gpu else len(indices)
            read(indices, _padded_ids([windows[index] for index in indices], rows, lengths[indices[0]]))

        with ThreadPoolExecutor(_GPU_THREADS if on_gpu else self._threads) as pool:
            list(pool.map(lambda batch: read_padded(*batch), batches))

    def embed(self, passages: Sequence[Passage]) -> PassageEmbeddings:
        """Embed each passage, each of its spans, and each span's surroundings."""
        return self._embed_windows([self.cutter.windows(passage) for passage in passages])

    def embed_words(self, texts: Sequence[Sequence[str]]) -> PassageEmbeddings:
        """Embed texts of any length, with a span for every word. Each word starts with the space before it."""
        return self._embed_windows(self.cutter.windows_of_words(texts))

    def _embed_windows(self, texts: Sequence[Sequence[Window]]) -> PassageEmbeddings:
        windows = [window for text in texts for window in text]
        span_offsets = offsets_of(np.array([len(window.places) for window in windows], np.int64))
        pooled = np.zeros((len(windows), self.dimensions), np.float32)
        spans = np.zeros((span_offsets[-1], self.dimensions), np.float32)
        around = np.zeros_like(spans)

        def read(batch: Ints, ids: Ints) -> None:
            edges = _padded_spans([windows[index] for index in batch], len(ids))
            sums = self.runtime.pooled(WindowBatch(ids, edges, self.files.pooling))
            span_rows = ranges(span_offsets[batch], span_offsets[batch + 1] - span_offsets[batch])
            pooled[batch] = sums.windows[: len(batch)]
            spans[span_rows] = sums.spans
            around[span_rows] = sums.around

        self.in_batches(windows, read)
        window_text = value_row_ids(offsets_of(np.array([len(text) for text in texts], np.int64)))
        whole = membership(window_text, len(texts)) @ pooled
        return PassageEmbeddings(self._centred(whole, WHOLE), self._centred(spans, WORD), self._centred(around, WHOLE))

    def _centred(self, sums: Floats, kind: int) -> Floats:
        vectors = unit_rows(sums)
        centres = self.files.centres
        return vectors if centres is None else unit_rows(vectors - centres[kind] * vectors.any(axis=1, keepdims=True))


@dataclass(frozen=True)
class TargetSentences:
    """Occurrences in text order, as spans of the passages that an encoder is to read."""

    passages: list[Passage]
    passage: Ints  # (occurrences,) index into `passages`
    document: Ints  # (occurrences,) any number that tells documents apart

    @staticmethod
    def of_spans(spans: Iterable[tuple[str, int, int]], document: Ints) -> "TargetSentences":
        """Build passages from each occurrence's (sentence, start, end). Occurrences in one sentence share a passage."""
        passages: list[Passage] = []
        passage = np.zeros(len(document), np.int64)
        targets: list[tuple[int, int]] = []
        keys = document.tolist()
        for row, (text, start, end) in enumerate(spans):
            same_sentence = row > 0 and keys[row] == keys[row - 1] and text == passages[-1].text
            if not same_sentence or len(targets) == _MAX_TARGETS or start < targets[-1][1]:
                targets = []
                passages.append(Passage(text, targets))
            targets.append((start, end))
            passage[row] = len(passages) - 1
        return TargetSentences(passages, passage, document)

    @staticmethod
    def of(text: Prepared, occurrences: Occurrences) -> "TargetSentences":
        """Build passages from the sentences of a prepared text that hold these occurrences."""
        start = text.tokens.start[occurrences.start]
        end = text.tokens.end[occurrences.stop - 1]
        spans = []
        for number, run in runs(text.sentence[occurrences.start]):
            first, stop = text.sentence_offsets[number : number + 2]
            base = text.tokens.start[first]
            data = text.data[base : text.tokens.end[stop - 1]].tobytes()
            sentence = data.decode()
            edges = zip((start[run] - base).tolist(), (end[run] - base).tolist(), strict=True)
            spans += [(sentence, len(data[:left].decode()), len(data[:right].decode())) for left, right in edges]
        return TargetSentences.of_spans(spans, text.document[occurrences.start])


def project_out(vectors: Floats, directions: Floats) -> Floats:
    """Remove each row's component along the unit vector in the same row of `directions`, then L2-normalise."""
    return unit_rows(vectors - np.vecdot(vectors, directions)[:, None] * directions)


@dataclass(frozen=True)
class EncoderViews:
    """Four L2-normalised embeddings of each occurrence. Each array is (occurrences, dimensions)."""

    word: Floats
    around: Floats  # the word pieces near it
    sentence: Floats
    document: Floats  # the mean of those of its sentences that were embedded

    @staticmethod
    def of(network: Network, sentences: TargetSentences) -> "EncoderViews":
        """Run the encoder on the occurrences' sentences."""
        embedded = network.embed(sentences.passages)
        passage = sentences.passage
        _, document = np.unique(sentences.document, return_inverse=True)
        passage_document = document[run_offsets(passage)[:-1]] if len(passage) else document
        documents = unit_rows(membership(passage_document, document.max(initial=-1) + 1) @ embedded.passages)
        return EncoderViews(embedded.spans, embedded.around, embedded.passages[passage], documents[document])

    @property
    def word_alone(self) -> Floats:
        """The word's vector with the sentence's vector projected out, as encoders differ widely in mixing the two."""
        return project_out(self.word, self.sentence)

    @property
    def scale(self) -> float:
        """The multiplier, sqrt(dimensions / 384), that keeps random cosines as large as at 384 dimensions."""
        return float(np.sqrt(self.word.shape[1] / 384))


class PassageCache:
    """Embeds a dictionary's passages, of at most one span each, through an SQLite cache in the user's cache folder."""

    def __init__(self, network: Network, reporter: Reporter) -> None:
        self._network = network
        self._reporter = reporter
        self._path = cache_folder() / "encoded" / f"{network.files.fingerprint}-{network.runtime.precision}.sqlite"
        self._in_memory: sqlite3.Connection | None = None  # stands in for a file that is read-only or damaged

    def embed(self, passages: Sequence[Passage]) -> Floats:
        """Return (passages, 2, dimensions) float16 vectors: of each passage, and of its span or else zeros."""
        if self._in_memory is None:
            try:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with contextlib.closing(sqlite3.connect(self._path, _CACHE_TIMEOUT)) as database:
                    return self._read_through(database, passages)
            except (OSError, sqlite3.Error) as error:
                self._reporter.warn(
                    f"cannot use the cache {self._path} ({error}), so each command encodes the senses again; "
                    "delete that file, or set SENSEGROW_CACHE"
                )
                self._in_memory = sqlite3.connect(":memory:", check_same_thread=False)
        return self._read_through(self._in_memory, passages)

    def _read_through(self, database: sqlite3.Connection, passages: Sequence[Passage]) -> Floats:
        database.execute("CREATE TABLE IF NOT EXISTS passages (key INTEGER PRIMARY KEY, vectors BLOB)")
        vectors = np.zeros((len(passages), 2, self._network.dimensions), np.float16)
        missing = []
        keys = [hash_text(f"{passage.text} {list(passage.spans)}") >> 1 for passage in passages]
        for index, key in enumerate(keys):
            cached = database.execute("SELECT vectors FROM passages WHERE key = ?", (key,)).fetchone()
            if cached:
                vectors[index] = np.frombuffer(cached[0], np.float16).reshape(2, -1)
            else:
                missing.append(index)
        if not missing:
            return vectors
        missing.sort(key=lambda index: len(passages[index].text))  # so that each batch has many of one length
        characters_done = np.cumsum([len(passages[index].text) for index in missing])
        with self._reporter.stage("Encoding the senses", int(characters_done[-1])) as advance:
            for first in range(0, len(missing), _CACHE_BATCH):
                batch = missing[first : first + _CACHE_BATCH]
                vectors[batch] = self._encode([passages[index] for index in batch])
                with database:
                    rows = [(keys[index], vectors[index].tobytes()) for index in batch]
                    database.executemany("INSERT OR IGNORE INTO passages VALUES (?, ?)", rows)
                advance(int(characters_done[first + len(batch) - 1]))
        return vectors

    def _encode(self, passages: Sequence[Passage]) -> Floats:
        embedded = self._network.embed(passages)
        vectors = np.zeros((len(passages), 2, self._network.dimensions), np.float16)
        vectors[:, WHOLE] = embedded.passages
        vectors[[bool(passage.spans) for passage in passages], WORD] = embedded.spans
        return vectors

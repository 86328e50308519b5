"""Cluster a word's contexts by the words that a masked language model would put in its place.

The constants were chosen on the coarse corpus, and on the lemmas a to l of SemEval-2013.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.cluster import hierarchy

from ...core.arrays import Array, unit_rows
from ...core.hashing import hash_text
from ...core.matrices import count_matrix, membership
from ...evidence.encoder.network import Network
from ...evidence.encoder.pieces import Passage, Window
from ...evidence.encoder.runtimes import TorchRuntime
from ...storage import bundles, files
from ...storage.ownership import scratch_file
from .senses import Snippet

SUBSTITUTES_SAMPLE = 800  # contexts of a word, since a model reads only about a dozen a second on a core
# Of the likeliest word pieces at a place.
_LOOKED_AT = 200
_KEPT = 50
_JOIN = 0.8  # the least likeness of two clusters that are one sense, as a share of that of any two contexts
_LEAST_SHARE = 0.03
_FEWEST_ROWS = 2
_NAMING = 5  # substitutes of a sense


def _window(network: Network, snippet: Snippet) -> Window:
    """The target stays in view, since it tells much. But one of several pieces is masked, to have one place."""
    (window,) = network.cutter.windows(Passage(snippet.text, [(snippet.start, snippet.end)]))
    (place,) = window.places
    if place.stop - place.start != 1:
        window.ids[place] = network.cutter.ids(network.files.mask)[-1:]
    return window


def _likeliest(network: Network, snippets: Sequence[Snippet]) -> Array:
    """(snippets, `_LOOKED_AT`) word pieces, the likeliest first."""
    windows = [_window(network, snippet) for snippet in snippets]
    runtime = network.runtime
    assert isinstance(runtime, TorchRuntime)
    pieces: dict[int, Array] = {}

    def read(batch: Array, ids: Array) -> None:
        scores = runtime.predictions(ids, [windows[number].places[0].start for number in batch])
        pieces.update(zip(batch.tolist(), np.argsort(-scores, axis=1, kind="stable")[:, :_LOOKED_AT], strict=True))

    network.in_batches(windows, read)
    return np.array([pieces[number] for number in range(len(snippets))])


@dataclass(frozen=True)
class _Reading:
    pieces: Array


def _read_once(network: Network, snippets: Sequence[Snippet], folder: str) -> Array:
    """`_likeliest`, kept in the folder if there is one, so that a command which is cut off goes on."""
    if not folder:
        return _likeliest(network, snippets)
    path = scratch_file(folder, f"{hash_text(f'{network.files.fingerprint} {snippets}'):016x}")
    if not files.exists(path):
        files.write(path, bundles.encode(_Reading(_likeliest(network, snippets).astype(np.int32))))
    return bundles.load(_Reading, path).pieces


@dataclass(frozen=True)
class Substitutes:
    vectors: Array  # (contexts, stems) of length one, or zero
    spellings: list[str]  # of each stem

    @staticmethod
    def of(network: Network, snippets: Sequence[Snippet], lemma: str, readings: str) -> "Substitutes":
        """Inflections count as one word, or clusters would follow tense and number. The target's own do not count."""
        from nltk.stem.porter import PorterStemmer  # slow to import

        stem = cache(PorterStemmer().stem)
        cutter = network.cutter
        own = {stem(lemma), *(stem(snippet.text[snippet.start : snippet.end]) for snippet in snippets)}

        @cache
        def whole_word(piece: int) -> str:
            word = cutter.spelled([piece]).strip()
            return (
                word.lower() if word.isalpha() and cutter.ids(f" {word}") == [piece] and stem(word) not in own else ""
            )

        likeliest = _read_once(network, snippets, readings).tolist()
        found = [[*filter(None, map(whole_word, pieces))][:_KEPT] for pieces in likeliest]
        spellings: dict[str, str] = {}
        for word, _ in Counter(word for words in found for word in words).most_common():
            spellings.setdefault(stem(word), word)
        column = {each: number for number, each in enumerate(spellings)}
        cells = np.array([(row, column[stem(word)]) for row, words in enumerate(found) for word in words], np.int64)
        rows, columns = cells.reshape(-1, 2).T
        counts = count_matrix(rows, columns, (len(snippets), max(len(column), 1)))
        return Substitutes(unit_rows(counts.toarray()), list(spellings.values()) or [""])

    def _without_strays(self, labels: Array, kept: Array) -> Array:
        """The labels as places among the `kept` clusters. The others' contexts go to the nearest of those."""
        members = (labels == kept[:, None]).astype(np.float32)
        nearest = (self.vectors @ unit_rows(members @ self.vectors).T).argmax(axis=1)
        return np.where(members.any(axis=0), members.argmax(axis=0), nearest)

    def cluster(self, senses: int | None) -> Array:
        """A label for each context, from 0 for the largest cluster, by average linkage."""
        rows = len(self.vectors)
        likeness = self.vectors @ self.vectors.T
        if rows < 2:
            return np.zeros(rows, np.int64)
        tree = hierarchy.linkage(np.maximum(1 - likeness[np.triu_indices(rows, 1)], 0), "average")
        least = max(_LEAST_SHARE * rows, _FEWEST_ROWS)
        if senses is None:
            labels = hierarchy.fcluster(tree, 1 - _JOIN * likeness.mean(), "distance")
        else:  # the first cut with so many clusters that are no strays; failing that, with so many at all
            cuts = (hierarchy.fcluster(tree, count, "maxclust") for count in range(senses, rows // 2 + 1))
            enough = (cut for cut in cuts if (np.bincount(cut) >= least).sum() >= senses)
            labels = next(enough, hierarchy.fcluster(tree, senses, "maxclust"))
        sizes = np.bincount(labels)
        count = min(senses, np.count_nonzero(sizes)) if senses else max((sizes >= least).sum(), 1)
        labels = self._without_strays(labels, np.argsort(-sizes, kind="stable")[:count])
        return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]

    def characteristic(self, labels: Array, is_content: Array) -> list[list[str]]:
        """For each cluster, the substitutes that its contexts have and the others' lack; content words first."""
        members = membership(labels, labels.max() + 1)
        inside = members @ np.sign(self.vectors)
        sizes = members.sum(axis=1)[:, None]
        merit = inside / sizes - (inside.sum(axis=0) - inside) / np.maximum(len(labels) - sizes, 1)
        best = np.argsort(-merit * np.where(is_content, 1, 0.01), axis=1, kind="stable")[:, :_NAMING]
        return [[self.spellings[at] for at in own if merit[label, at] > 0] for label, own in enumerate(best)]

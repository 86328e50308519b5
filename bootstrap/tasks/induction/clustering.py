"""Cluster one word's contexts, and choose how many clusters there are.

The contexts are cut into many small clusters, which are then joined for as long as they point the same way. The
topics of one sense share that sense's words and join; so one sense is a possible answer.

A word's contexts as vectors to cluster: their topic, the tokens beside the word, and an encoder's view.

The constants were chosen as those of `clustering` were.

Cluster a word's contexts by the words that a masked language model would put in its place.

The constants were chosen on the coarse corpus, and on the lemmas a to l of SemEval-2013.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.cluster import hierarchy

from ...analysis.features import DISTANCE_WEIGHTS, SIDE, ContextFeatures, local_vectors
from ...analysis.vectors import WordVectors
from ...core.arrays import Array, softmax, unit_rows
from ...core.hashing import hash_text
from ...core.matrices import count_matrix, membership
from ...evidence.encoder.network import Embedded, Network
from ...evidence.encoder.pieces import Passage, Window
from ...evidence.encoder.runtimes import TorchRuntime
from ...storage import bundles, files
from ...storage.ownership import scratch_file
from .stored import Snippet

# Chosen on the coarse corpus, whole and a sense at a time, and on the lemmas a to l of SemEval-2013.
_SMALL_CLUSTERS = 24
_ROWS_OF_EACH = 10
_JOIN = 0.36  # the least likeness of two clusters that are one sense
_JOIN_SLOPE = 0.6  # more is asked where all contexts are alike, as those of "bass" in music are
# And of a verb's or an adjective's contexts, if fewer than so many; it splits a noun.
_JOIN_FEW = 0.16
_MANY = 250
_USUAL_COHERENCE = 0.5
_LINKAGE = 0.25  # between the mean likeness of two clusters' parts (0) and that of their centres (0.5)
_LEAST_SHARE = 0.05
_FEWEST_ROWS = 4
_SHARPNESS = 15.0
_STARTS = 5
_ITERATIONS = 10


@dataclass(frozen=True)
class ClusteringViews:
    """Two views of one word's contexts, each as (contexts, dimensions) unit vectors."""

    topical: Array  # centred on the whole language, so that cosines mean the same for every word
    fine: Array  # the best that there is to draw borders with


def _one_hot(labels: Array) -> Array:
    _, labels = np.unique(labels, return_inverse=True)
    return np.eye(labels.max() + 1, dtype=np.float32)[labels]


def _small_clusters(vectors: Array, count: int, random: np.random.Generator) -> Array:
    """(contexts, clusters) memberships, by spherical k-means."""
    centres = vectors[random.choice(len(vectors), count, replace=False)]
    for _ in range(_ITERATIONS):
        members = _one_hot((vectors @ centres.T).argmax(axis=1))
        centres = unit_rows(members.T @ vectors)
    return members


def _joined(vectors: Array, members: Array, senses: int | None, is_noun: bool) -> Array:
    sizes = members.sum(axis=0)
    sums = members.T @ vectors
    pair_cosine = (np.vecdot(sums, sums) - sizes) / np.maximum(sizes * (sizes - 1), 1)
    coherence = np.average(np.sqrt(np.maximum(pair_cosine, 0)), weights=sizes)
    least = _JOIN + _JOIN_SLOPE * (coherence - _USUAL_COHERENCE)
    if not is_noun:
        least += _JOIN_FEW * max(1 - len(vectors) / _MANY, 0)
    cosines = unit_rows(sums) @ sums.T
    parts = np.eye(len(sizes), dtype=np.float32)
    while len(parts) > 1:
        shares = parts * sizes / (parts @ sizes)[:, None]
        likeness = shares @ cosines @ shares.T
        scale = np.maximum(np.diag(likeness), 1e-6) ** _LINKAGE
        likeness /= np.outer(scale, scale)
        np.fill_diagonal(likeness, -np.inf)
        one, other = np.unravel_index(likeness.argmax(), likeness.shape)
        if senses is None and likeness[one, other] < least:
            break
        if senses is not None and len(parts) <= senses:
            break
        # Where the number is given, a few strays must not take up one of the senses.
        if senses is not None and (parts @ sizes >= _LEAST_SHARE * len(vectors)).sum() <= senses:
            other = (parts @ sizes).argmin()
            one = likeness[other].argmax()
        parts[one] += parts[other]
        parts = np.delete(parts, other, axis=0)
    return members @ parts.T


def _settled(vectors: Array, members: Array, fixed: bool) -> Array:
    """Labels, after expectation maximisation. Unless their number is `fixed`, clusters that dwindle are dropped."""
    for _ in range(_ITERATIONS):
        sizes = members.sum(axis=0)
        if not fixed:
            members = members[:, sizes >= min(max(_LEAST_SHARE * len(vectors), _FEWEST_ROWS), sizes.max())]
        scores = _SHARPNESS * vectors @ unit_rows(members.T @ vectors).T + np.log(members.sum(axis=0) + 1e-6)
        if fixed and len(np.unique(scores.argmax(axis=1))) < members.shape[1]:
            break
        members = softmax(scores, axis=1)
    return members.argmax(axis=1)


def _agreement(one: Array, other: Array) -> float:
    """The share of pairs that both put together, or both apart."""
    table = _one_hot(one).T.astype(np.float64) @ _one_hot(other)
    apart = (table.sum(axis=0) ** 2).sum() + (table.sum(axis=1) ** 2).sum() - 2 * (table**2).sum()
    return float(1 - apart / len(one) ** 2)


def cluster(views: ClusteringViews, senses: int | None = None, random_seed: int = 0, is_noun: bool = True) -> Array:
    """A label for each context, from 0 for the largest cluster. Of several tries it keeps the most typical."""
    rows = len(views.fine)
    random = np.random.default_rng(random_seed)
    count = min(max(min(_SMALL_CLUSTERS, rows // _ROWS_OF_EACH), 2 * (senses or 1)), rows)
    starts = [_small_clusters(views.fine, count, random) for _ in range(_STARTS)]
    tries = [_settled(views.fine, _joined(views.topical, start, senses, is_noun), bool(senses)) for start in starts]
    members = _one_hot(max(tries, key=lambda one: sum(_agreement(one, other) for other in tries)))
    return members[:, np.argsort(-members.sum(axis=0), kind="stable")].argmax(axis=1)


DOCUMENT = 0.3
_ASSOCIATION_POWER = 0.7
_LEAST_ASSOCIATION = 0.1
_CHANCE_MEETINGS = 2.0
_TOKENS = 0.8
_NEAREST_WORDS = 0.7
_SECOND_NEAREST = 0.4
_ENCODER = 1.5
_COMMONEST_FEATURES = 400


def topics(words: Array, document: Array, vectors: WordVectors) -> Array:
    """Context vectors in which a word counts by how much more often it stands near the target than by chance."""
    rows = np.repeat(np.arange(len(words)), words.shape[1])
    shape = (len(words), len(vectors.keys))
    met = count_matrix(rows, words.ravel(), shape).sign().sum(axis=0)
    chance = 10.0 ** -vectors.idf.astype(np.float64)
    expected = chance * met[1:].sum() / max(chance[1:].sum(), 1e-9)
    association = np.maximum(np.log((met + _CHANCE_MEETINGS) / (expected + _CHANCE_MEETINGS)), 0)
    weights = DISTANCE_WEIGHTS * ((_LEAST_ASSOCIATION + association) ** _ASSOCIATION_POWER)[words]
    near = np.einsum("rw,rwd->rd", weights.astype(np.float32), vectors.vectors[words])
    return unit_rows(unit_rows(near) + DOCUMENT * document)


def with_neighbours(topical: Array, contexts: ContextFeatures, vectors: WordVectors) -> Array:
    """The topics, and what stands beside the word. That tells the senses of a verb, which fit any topic."""
    features = local_vectors(contexts.local)
    rows_with = features.sign().sum(axis=0)
    shared = np.argsort(-rows_with, kind="stable")[: min(_COMMONEST_FEATURES, (rows_with > 1).sum())]
    tokens = unit_rows(features[:, shared].toarray().astype(np.float32))

    def at(place: int) -> Array:
        return unit_rows(vectors.vectors[contexts.words[:, place]])

    nearest = np.hstack([at(SIDE - 1) + _SECOND_NEAREST * at(SIDE - 2), at(SIDE) + _SECOND_NEAREST * at(SIDE + 1)])
    parts = topical, _TOKENS * unit_rows(tokens - tokens.mean(axis=0)), _NEAREST_WORDS * unit_rows(nearest)
    return unit_rows(np.hstack(parts))


def with_encoder(own: Array, embedded: Embedded) -> ClusteringViews:
    """Our own vectors decide how many senses there are, and an encoder's help to draw the borders."""
    encoded = embedded.spans + embedded.passages / 2
    return ClusteringViews(own, unit_rows(np.hstack([own, _ENCODER * unit_rows(encoded - encoded.mean(axis=0))])))


SUBSTITUTES_SAMPLE = 800  # contexts of a word, since a model reads only about a dozen a second on a core
# Of the likeliest word pieces at a place.
_LOOKED_AT = 200
_KEPT = 50
_SUBSTITUTES_MERGE_RATIO = (
    0.8  # the least likeness of two clusters that are one sense, as a share of that of any two contexts
)
_SUBSTITUTES_MIN_SHARE = 0.03
_SUBSTITUTES_MIN_ROWS = 2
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
class SubstituteVectors:
    vectors: Array  # (contexts, stems) of length one, or zero
    spellings: list[str]  # of each stem

    @staticmethod
    def of(network: Network, snippets: Sequence[Snippet], lemma: str, readings: str) -> "SubstituteVectors":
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
        return SubstituteVectors(unit_rows(counts.toarray()), list(spellings.values()) or [""])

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
        least = max(_SUBSTITUTES_MIN_SHARE * rows, _SUBSTITUTES_MIN_ROWS)
        if senses is None:
            labels = hierarchy.fcluster(tree, 1 - _SUBSTITUTES_MERGE_RATIO * likeness.mean(), "distance")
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

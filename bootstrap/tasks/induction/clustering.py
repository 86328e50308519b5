"""Cluster one word's contexts, and choose how many clusters there are. There are two methods.

`cluster` cuts context vectors into many small clusters by k-means, and merges those for as long as they point the same
way. The topics of one sense share that sense's words and merge, so one sense is a possible answer.
`SubstituteVectors` clusters by the words that a masked language model would put in the target's place.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.cluster import hierarchy

from ...analysis.features import DISTANCE_WEIGHTS, SIDE, ContextFeatures, local_vectors
from ...analysis.vectors import WordVectors
from ...core.arrays import Floats, Ints, Mask, softmax, unit_rows
from ...core.hashing import hash_text
from ...core.matrices import count_matrix, membership
from ...evidence.encoder.gpu_server import RemoteRuntime
from ...evidence.encoder.network import Network, Passage, PassageEmbeddings, Window
from ...evidence.encoder.runtimes import TorchRuntime
from ...storage import bundles, files
from ...storage.ownership import scratch_file
from .stored import Snippet

# All were chosen on the coarse corpus and on the lemmas a to l of SemEval-2013; those of `cluster` and its views also
# on the coarse corpus a sense at a time.
_SMALL_CLUSTERS = 24
_ROWS_PER_CLUSTER = 10  # a small sample starts with fewer clusters
_MERGE_SIMILARITY = 0.36  # the least similarity of two clusters that are one sense
_MERGE_SLOPE = 0.6  # it rises with coherence, since all contexts may be alike, as those of "bass" in music are
_USUAL_COHERENCE = 0.5
_MERGE_SMALL_SAMPLE = 0.16  # and by up to this for a small sample; but not for a noun, which that would split
_LARGE_SAMPLE = 250
_LINKAGE = 0.25  # between average linkage (0) and the cosine of the centroids (0.5)
_MIN_SHARE = 0.05  # of the contexts, in a cluster that is kept
_MIN_ROWS = 4
_INVERSE_TEMPERATURE = 15.0
_STARTS = 5
_ITERATIONS = 10

# The views. Their weights are relative to that of the nearby words' topic.
DOCUMENT_WEIGHT = 0.3
_ASSOCIATION_POWER = 0.7
_BASE_ASSOCIATION = 0.1
_ASSOCIATION_PSEUDOCOUNT = 2.0
_TOKEN_WEIGHT = 0.8
_ADJACENT_WORD_WEIGHT = 0.7
_SECOND_WORD_WEIGHT = 0.4  # relative to the adjacent word
_ENCODER_WEIGHT = 1.5
_COMMONEST_FEATURES = 400

SUBSTITUTES_SAMPLE = 800  # contexts of a word, since a model reads only about a dozen a second on a core
_TOP_PIECES = 200  # the likeliest word pieces in the target's place,
_TOP_SUBSTITUTES = 50  # of which so many whole words are kept
_SUBSTITUTES_MERGE_RATIO = 0.8  # the least similarity of two clusters of one sense, over the mean of any two contexts
_SUBSTITUTES_MIN_SHARE = 0.03
_SUBSTITUTES_MIN_ROWS = 2
_NAMING_SUBSTITUTES = 5  # that describe a sense


@dataclass(frozen=True)
class ClusteringViews:
    """Two views of one word's contexts, each as (contexts, dimensions) unit vectors."""

    topical: Floats  # centred on the whole language, so that cosines mean the same for every word
    fine: Floats  # the richest that there is, which assigns contexts to clusters


def _one_hot(labels: Ints) -> Floats:
    _, labels = np.unique(labels, return_inverse=True)
    return np.eye(labels.max() + 1, dtype=np.float32)[labels]


def _small_clusters(vectors: Floats, count: int, random: np.random.Generator) -> Floats:
    """Run spherical k-means, and return the (contexts, clusters) one-hot memberships."""
    centres = vectors[random.choice(len(vectors), count, replace=False)]
    for _ in range(_ITERATIONS):
        members = _one_hot((vectors @ centres.T).argmax(axis=1))
        centres = unit_rows(members.T @ vectors)
    return members


def _merged(vectors: Floats, members: Floats, senses: int | None, is_noun: bool) -> Floats:
    """Merge the most similar clusters until none are similar enough, or `senses` remain. Return the memberships."""
    sizes = members.sum(axis=0)
    sums = members.T @ vectors
    pair_cosine = (np.vecdot(sums, sums) - sizes) / np.maximum(sizes * (sizes - 1), 1)
    coherence = np.average(np.sqrt(np.maximum(pair_cosine, 0)), weights=sizes)
    threshold = _MERGE_SIMILARITY + _MERGE_SLOPE * (coherence - _USUAL_COHERENCE)
    if not is_noun:
        threshold += _MERGE_SMALL_SAMPLE * max(1 - len(vectors) / _LARGE_SAMPLE, 0)
    cosines = unit_rows(sums) @ sums.T
    parts = np.eye(len(sizes), dtype=np.float32)
    while len(parts) > 1:
        shares = parts * sizes / (parts @ sizes)[:, None]
        similarity = shares @ cosines @ shares.T
        scale = np.maximum(np.diag(similarity), 1e-6) ** _LINKAGE
        similarity /= np.outer(scale, scale)
        np.fill_diagonal(similarity, -np.inf)
        one, other = np.unravel_index(similarity.argmax(), similarity.shape)
        if senses is None and similarity[one, other] < threshold:
            break
        if senses is not None and len(parts) <= senses:
            break
        # Where the number is given, a few strays must not take up one of the senses.
        if senses is not None and (parts @ sizes >= _MIN_SHARE * len(vectors)).sum() <= senses:
            other = (parts @ sizes).argmin()
            one = similarity[other].argmax()
        parts[one] += parts[other]
        parts = np.delete(parts, other, axis=0)
    return members @ parts.T


def _refined(vectors: Floats, members: Floats, fixed: bool) -> Ints:
    """Refine soft memberships by EM, and return labels. Clusters that dwindle are dropped, unless `fixed`."""
    for _ in range(_ITERATIONS):
        sizes = members.sum(axis=0)
        if not fixed:
            members = members[:, sizes >= min(max(_MIN_SHARE * len(vectors), _MIN_ROWS), sizes.max())]
        scores = _INVERSE_TEMPERATURE * vectors @ unit_rows(members.T @ vectors).T + np.log(members.sum(axis=0) + 1e-6)
        if fixed and len(np.unique(scores.argmax(axis=1))) < members.shape[1]:
            break
        members = softmax(scores, axis=1)
    return members.argmax(axis=1)


def _rand_index(one: Ints, other: Ints) -> float:
    """Return the share of pairs that two labellings both put together, or both apart."""
    table = _one_hot(one).T.astype(np.float64) @ _one_hot(other)
    apart = (table.sum(axis=0) ** 2).sum() + (table.sum(axis=1) ** 2).sum() - 2 * (table**2).sum()
    return float(1 - apart / len(one) ** 2)


def cluster(views: ClusteringViews, senses: int | None = None, random_seed: int = 0, is_noun: bool = True) -> Ints:
    """Return each context's cluster, numbered by falling size. `senses` fixes the number of clusters.

    Of several random starts, it keeps the one that agrees most with the others.
    """
    rows = len(views.fine)
    random = np.random.default_rng(random_seed)
    count = min(max(min(_SMALL_CLUSTERS, rows // _ROWS_PER_CLUSTER), 2 * (senses or 1)), rows)
    starts = [_small_clusters(views.fine, count, random) for _ in range(_STARTS)]
    tries = [_refined(views.fine, _merged(views.topical, start, senses, is_noun), bool(senses)) for start in starts]
    members = _one_hot(max(tries, key=lambda one: sum(_rand_index(one, other) for other in tries)))
    return members[:, np.argsort(-members.sum(axis=0), kind="stable")].argmax(axis=1)


def topic_view(words: Ints, document: Floats, vectors: WordVectors) -> Floats:
    """Return each context's unit vector: its words' vectors, weighted by PMI with the target, plus its document's."""
    rows = np.repeat(np.arange(len(words)), words.shape[1])
    shape = (len(words), len(vectors.keys))
    observed = count_matrix(rows, words.ravel(), shape).sign().sum(axis=0)
    frequency = 10.0 ** -vectors.idf.astype(np.float64)
    expected = frequency * observed[1:].sum() / max(frequency[1:].sum(), 1e-9)
    association = np.maximum(np.log((observed + _ASSOCIATION_PSEUDOCOUNT) / (expected + _ASSOCIATION_PSEUDOCOUNT)), 0)
    weights = DISTANCE_WEIGHTS * ((_BASE_ASSOCIATION + association) ** _ASSOCIATION_POWER)[words]
    near = np.einsum("rw,rwd->rd", weights.astype(np.float32), vectors.vectors[words])
    return unit_rows(unit_rows(near) + DOCUMENT_WEIGHT * document)


def with_local_view(topical: Floats, contexts: ContextFeatures, vectors: WordVectors) -> Floats:
    """Append the tokens and words beside the target to the topic vectors: a verb's senses fit any topic."""
    features = local_vectors(contexts.local)
    rows_with = features.sign().sum(axis=0)
    shared = np.argsort(-rows_with, kind="stable")[: min(_COMMONEST_FEATURES, (rows_with > 1).sum())]
    tokens = unit_rows(features[:, shared].toarray().astype(np.float32))

    def word_at(position: int) -> Floats:
        return unit_rows(vectors.vectors[contexts.words[:, position]])

    nearest = np.hstack(
        [
            word_at(SIDE - 1) + _SECOND_WORD_WEIGHT * word_at(SIDE - 2),
            word_at(SIDE) + _SECOND_WORD_WEIGHT * word_at(SIDE + 1),
        ]
    )
    parts = topical, _TOKEN_WEIGHT * unit_rows(tokens - tokens.mean(axis=0)), _ADJACENT_WORD_WEIGHT * unit_rows(nearest)
    return unit_rows(np.hstack(parts))


def with_encoder_view(vectors: Floats, embedded: PassageEmbeddings) -> ClusteringViews:
    """Build views in which `vectors` decide the number of senses, and an encoder helps to assign contexts."""
    encoded = embedded.spans + embedded.passages / 2
    return ClusteringViews(
        vectors, unit_rows(np.hstack([vectors, _ENCODER_WEIGHT * unit_rows(encoded - encoded.mean(axis=0))]))
    )


def _window(network: Network, snippet: Snippet) -> Window:
    """Tokenise a snippet. The target is informative, so it is masked only if it has several word pieces."""
    (window,) = network.cutter.windows(Passage(snippet.text, [(snippet.start, snippet.end)]))
    (span,) = window.places
    if span.stop - span.start != 1:
        window.ids[span] = network.cutter.ids(network.files.mask)[-1:]
    return window


def _top_pieces(network: Network, snippets: Sequence[Snippet]) -> Ints:
    """Return the (snippets, `_TOP_PIECES`) word pieces predicted for each target, the likeliest first."""
    windows = [_window(network, snippet) for snippet in snippets]
    runtime = network.runtime
    assert isinstance(runtime, TorchRuntime | RemoteRuntime)
    pieces: dict[int, Ints] = {}

    def read(batch: Ints, ids: Ints) -> None:
        scores = runtime.predictions(ids, [windows[number].places[0].start for number in batch])
        pieces.update(zip(batch.tolist(), np.argsort(-scores, axis=1, kind="stable")[:, :_TOP_PIECES], strict=True))

    network.in_batches(windows, read)
    return np.array([pieces[number] for number in range(len(snippets))])


@dataclass(frozen=True)
class _StoredPieces:
    pieces: Ints


def _cached_top_pieces(network: Network, snippets: Sequence[Snippet], folder: str) -> Ints:
    """Predict the targets' word pieces, cached in the folder if there is one, so that interrupted work resumes."""
    if not folder:
        return _top_pieces(network, snippets)
    path = scratch_file(folder, f"{hash_text(f'{network.files.fingerprint} {snippets}'):016x}")
    if not files.exists(path):
        files.write(path, bundles.encode(_StoredPieces(_top_pieces(network, snippets).astype(np.int32))))
    return bundles.load(_StoredPieces, path).pieces


@dataclass(frozen=True)
class SubstituteVectors:
    """A word's contexts as bags of the substitutes that a masked language model predicts for it."""

    vectors: Floats  # (contexts, stems) L2-normalised, or zero
    spellings: list[str]  # the commonest of each stem

    @staticmethod
    def of(network: Network, snippets: Sequence[Snippet], lemma: str, readings: str) -> "SubstituteVectors":
        """Predict the substitutes for each snippet's target, caching them in the folder `readings`.

        They are stemmed, or clusters would follow tense and number. The target's own forms are left out.
        """
        from nltk.stem.porter import PorterStemmer  # slow to import

        stem = cache(PorterStemmer().stem)
        cutter = network.cutter
        target_stems = {stem(lemma), *(stem(snippet.text[snippet.start : snippet.end]) for snippet in snippets)}

        @cache
        def whole_word(piece: int) -> str:
            word = cutter.spelled([piece]).strip()
            is_word = word.isalpha() and cutter.ids(f" {word}") == [piece]
            return word.lower() if is_word and stem(word) not in target_stems else ""

        likeliest = _cached_top_pieces(network, snippets, readings).tolist()
        substitutes = [[*filter(None, map(whole_word, pieces))][:_TOP_SUBSTITUTES] for pieces in likeliest]
        spellings: dict[str, str] = {}
        for word, _ in Counter(word for words in substitutes for word in words).most_common():
            spellings.setdefault(stem(word), word)
        column = {word_stem: number for number, word_stem in enumerate(spellings)}
        cells = np.array(
            [(row, column[stem(word)]) for row, words in enumerate(substitutes) for word in words], np.int64
        )
        rows, columns = cells.reshape(-1, 2).T
        counts = count_matrix(rows, columns, (len(snippets), max(len(column), 1)))
        return SubstituteVectors(unit_rows(counts.toarray()), list(spellings.values()) or [""])

    def _without_strays(self, labels: Ints, kept: Ints) -> Ints:
        """Renumber cluster labels as indices into `kept`. Contexts of other clusters join the nearest kept centroid."""
        members = (labels == kept[:, None]).astype(np.float32)
        nearest = (self.vectors @ unit_rows(members @ self.vectors).T).argmax(axis=1)
        return np.where(members.any(axis=0), members.argmax(axis=0), nearest)

    def cluster(self, senses: int | None) -> Ints:
        """Return each context's cluster by average linkage, numbered by falling size."""
        rows = len(self.vectors)
        similarity = self.vectors @ self.vectors.T
        if rows < 2:
            return np.zeros(rows, np.int64)
        tree = hierarchy.linkage(np.maximum(1 - similarity[np.triu_indices(rows, 1)], 0), "average")
        min_size = max(_SUBSTITUTES_MIN_SHARE * rows, _SUBSTITUTES_MIN_ROWS)
        if senses is None:
            labels = hierarchy.fcluster(tree, 1 - _SUBSTITUTES_MERGE_RATIO * similarity.mean(), "distance")
        else:  # the first cut with so many clusters that are no strays; failing that, with so many at all
            cuts = (hierarchy.fcluster(tree, count, "maxclust") for count in range(senses, rows // 2 + 1))
            enough = (cut for cut in cuts if (np.bincount(cut) >= min_size).sum() >= senses)
            labels = next(enough, hierarchy.fcluster(tree, senses, "maxclust"))
        sizes = np.bincount(labels)
        count = min(senses, np.count_nonzero(sizes)) if senses else max((sizes >= min_size).sum(), 1)
        labels = self._without_strays(labels, np.argsort(-sizes, kind="stable")[:count])
        return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]

    def characteristic(self, labels: Ints, is_content: Mask) -> list[list[str]]:
        """List for each cluster the substitutes that are common in it and rare outside it, content words first."""
        members = membership(labels, labels.max() + 1)
        inside = members @ np.sign(self.vectors)
        sizes = members.sum(axis=1)[:, None]
        contrast = inside / sizes - (inside.sum(axis=0) - inside) / np.maximum(len(labels) - sizes, 1)
        best = np.argsort(-contrast * np.where(is_content, 1, 0.01), axis=1, kind="stable")[:, :_NAMING_SUBSTITUTES]
        return [
            [self.spellings[stem] for stem in stems if contrast[label, stem] > 0] for label, stems in enumerate(best)
        ]

"""Induce senses: cluster each word's sample, describe and name the clusters, and train a model to tell them apart."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ...analysis.features import ContextFeatures, context_vectors
from ...analysis.gloss_vectors import Similarity
from ...analysis.keywords import are_content_words, keywords_of_senses
from ...analysis.lexicon import Lexicon
from ...analysis.vectors import WordVectors
from ...analysis.written import Case
from ...core.arrays import Floats, Ints, offsets_of, rank_in_run, runs, unit_rows
from ...core.matrices import membership
from ...core.parts_of_speech import NOUN, POS
from ...evidence.adaptation import SUBSTITUTES, SampleVotes
from ...evidence.encoder.network import Network, Passage
from ...evidence.encoder.runtimes import ENCODER_FILES, EncoderFiles
from ...evidence.gloss_model import GLOSSES, PRIOR, GlossModel, Prior, fit_gloss_model
from ...evidence.model_parts import INVENTORY, LEXICON, WORD_STATISTICS, WORDNET
from ...evidence.training import NO_FOLD, Pruning, Recipe, TrainingRows, train_classifiers
from ...inventory.inventory import ANY_POS, from_wordnet
from ...inventory.table import SenseRow, from_senses
from ...knowledge.database import KnowledgeBase
from ...learners import calibration
from ...learners.classifiers import LogLinear
from ...storage import bundles, files
from ...storage.ownership import scratch_file
from ...storage.parts import column_matrix
from ...tagging.model import Model
from .clustering import (
    DOCUMENT_WEIGHT,
    SUBSTITUTES_SAMPLE,
    ClusteringViews,
    SubstituteVectors,
    cluster,
    topic_view,
    with_encoder_view,
    with_local_view,
)
from .stored import InducedSense, InducedWord, Nearest, Point, Snippet

_KEYWORDS = 12  # of each sense
_SENTENCES = 5  # typical ones of each sense
_POINTS = 200  # on a word's map
_READABLE = range(40, 220)  # the lengths, in characters, of the sentences that are preferred as typical
_MIN_WORDNET_COSINE = 0.42  # of a cluster with its nearest WordNet sense. Chosen on the senses of the coarse corpus.
_KEPT_CLUSTER_LOG_ODDS = 20.0  # for the cluster that substitutes gave a sampled context
_SIMILARITY = Similarity(9.0, 3.0)
_RECIPE = Recipe(LogLinear(iterations=30), Pruning(2, 30_000))


def typical_snippets(snippets: Sequence[Snippet], labels: Ints, contexts: Floats) -> list[list[Snippet]]:
    """Pick for each cluster a few distinct snippets of readable length, near its centroid and far from the others."""
    members = membership(labels, labels.max() + 1)
    cosines = contexts @ unit_rows(members @ contexts).T
    to_own_cluster = cosines[np.arange(len(labels)), labels]
    cosines[np.arange(len(labels)), labels] = 0
    is_readable = [len(snippet.text) in _READABLE for snippet in snippets]
    order = np.argsort(cosines.max(axis=1) / 2 - to_own_cluster - is_readable, kind="stable")
    typical = []
    for label in range(labels.max() + 1):
        best = order[labels[order] == label][: 4 * _SENTENCES]
        by_text = {snippets[index].text: snippets[index] for index in best}
        typical.append(list(by_text.values())[:_SENTENCES])
    return typical


def nearest_senses(
    centres: Floats, lemma: str, pos: int, wordnet: KnowledgeBase, lexicon: Lexicon, vectors: WordVectors
) -> list[Nearest | None]:
    """Return for each cluster's centroid the lemma's nearest WordNet sense, or None if none is close."""
    entries = [entry for entry in wordnet.entries(lemma) if pos in (ANY_POS, wordnet.pos[entry])]
    if not entries:
        return [None] * len(centres)
    inventory = from_wordnet(wordnet, np.array(entries))
    cosines = centres @ fit_gloss_model(wordnet, lexicon, vectors, inventory).vectors.T
    return [
        Nearest(str(wordnet.key[sense]), str(wordnet.definition[wordnet.synset[sense]]), round(cosine, 2))
        if cosine >= _MIN_WORDNET_COSINE
        else None
        for sense, cosine in zip(inventory.member[cosines.argmax(axis=1)], cosines.max(axis=1).tolist(), strict=True)
    ]


def map_points(snippets: Sequence[Snippet], labels: Ints, contexts: Floats) -> list[Point]:
    """Project some contexts onto their first two principal components. The clusters play no part in that.

    Both axes are scaled alike, so that the longer one runs from 0 to 1.
    """
    centred = contexts[:_POINTS] - contexts[:_POINTS].mean(axis=0)
    directions = np.linalg.svd(centred, full_matrices=False)[2][:2]
    plane = np.zeros((len(centred), 2))
    plane[:, : len(directions)] = centred @ directions.T
    plane -= plane.min(axis=0)
    plane = (plane / max(plane.max(), 1e-9)).round(3)
    return [
        Point(x, y, int(label), snippet)
        for (x, y), label, snippet in zip(plane.tolist(), labels, snippets, strict=False)
    ]


def name_senses(lemma: str, keywords: Sequence[Sequence[str]], earlier: Sequence[InducedSense] = ()) -> list[str]:
    """Name each sense by the lemma and a keyword. One that shares half an earlier sense's keywords keeps its name."""
    names: dict[int, str] = {}
    pairs = [
        (len({*words} & {*old.naming_words}), index, old) for index, words in enumerate(keywords) for old in earlier
    ]
    for shared, index, old in sorted(pairs, key=lambda pair: -pair[0]):
        is_same_sense = shared > 0 and 2 * shared >= len(old.naming_words)
        if is_same_sense and index not in names and old.name not in names.values():
            names[index] = old.name
    for index, words in enumerate(keywords):
        choices = (lemma + "_" + re.sub(r"\W", "", word) for word in [*words, *map(str, range(1, len(keywords) + 1))])
        names.setdefault(index, next(name for name in choices if name not in names.values()))
    return [names[index] for index in range(len(keywords))]


@dataclass(frozen=True)
class Clusters:
    """The clusters of one word."""

    group: int
    sizes: list[int]
    centres: list[list[float]]
    senses: list[InducedSense]  # with no names yet
    points: list[Point]
    kept: list[tuple[int, int]]  # the deduplication key and cluster of each context, if substitutes were clustered


@dataclass(frozen=True)
class Clustered:
    """The clusters of the words that one worker handled, and the file of their classifiers' weights."""

    words: list[Clusters]
    weights: str


def _is_noun(sample: pa.Table) -> bool:
    return bool(np.bincount(sample["pos"].to_numpy()).argmax() == NOUN)


def _contexts(sample: pa.Table) -> ContextFeatures:
    return ContextFeatures(column_matrix(sample["local"]), column_matrix(sample["words"]))


@dataclass(frozen=True)
class Inducer:
    """Clusters the sampled contexts of words, by substitutes if the model has a masked language model."""

    model: Model  # whose inventory has the words, with one sense each
    senses: int | None = None  # the number of clusters, or None to choose it for each word
    random_seed: int = 0
    progress: str = ""  # a folder that gets a file for each word that is done
    readings: str = ""  # a folder that caches a masked language model's predictions

    @cached_property
    def _files(self) -> EncoderFiles | None:
        return self.model.get(ENCODER_FILES)

    @cached_property
    def _network(self) -> Network:
        assert self._files is not None
        return Network(self._files, 1, self.model.device)

    @property
    def _by_substitutes(self) -> bool:
        return self._files is not None and bool(self._files.mask)

    def _views(self, sample: pa.Table, snippets: Sequence[Snippet]) -> ClusteringViews:
        vectors = self.model.load(WORD_STATISTICS).vectors
        contexts = _contexts(sample)
        view = topic_view(contexts.words, column_matrix(sample["document"]), vectors)
        if not _is_noun(sample):
            view = with_local_view(view, contexts, vectors)
        if self._files is None:
            return ClusteringViews(view, view)
        passages = [Passage(snippet.text, [(snippet.start, snippet.end)]) for snippet in snippets]
        return with_encoder_view(view, self._network.embed(passages))

    def _clustered(
        self, sample: pa.Table, snippets: Sequence[Snippet], lemma: str
    ) -> tuple[Ints, Floats, list[list[str]]]:
        """Return each context's cluster, the vectors that were clustered, and each cluster's substitutes."""
        if self._by_substitutes:
            substitutes = SubstituteVectors.of(self._network, snippets, lemma, self.readings)
            vectors = self.model.load(WORD_STATISTICS).vectors
            is_content = are_content_words(substitutes.spellings, self.model.load(LEXICON), vectors)
            labels = substitutes.cluster(self.senses)
            return labels, substitutes.vectors, substitutes.characteristic(labels, is_content)
        views = self._views(sample, snippets)
        labels = cluster(views, self.senses, self.random_seed, _is_noun(sample))
        return labels, views.fine, [[] for _ in range(labels.max() + 1)]

    def _induce_word(self, group: int, sample: pa.Table) -> tuple[Ints, Clusters]:
        model = self.model
        inventory = self.model.load(INVENTORY)
        lexicon = model.load(LEXICON)
        vectors = model.load(WORD_STATISTICS).vectors
        snippets = [Snippet(**row) for row in sample.select(["text", "start", "end"]).to_pylist()]
        words = column_matrix(sample["words"])
        document = column_matrix(sample["document"])
        lemma = str(inventory.lemma[group])
        pos = int(inventory.pos[group])
        labels, contexts, substitutes = self._clustered(sample, snippets, lemma)
        members = membership(labels, labels.max() + 1)
        centres = unit_rows(members @ (context_vectors(words, vectors) + DOCUMENT_WEIGHT * document))
        sides = [
            (snippet.text[: snippet.start], snippet.text[snippet.start : snippet.end], snippet.text[snippet.end :])
            for snippet in snippets
        ]
        described = zip(
            keywords_of_senses(sides, labels, np.zeros(len(centres), np.int32), lexicon, vectors, _KEYWORDS),
            typical_snippets(snippets, labels, contexts),
            nearest_senses(centres, lemma, pos, model.load(WORDNET), lexicon, vectors),
            strict=True,
        )
        senses = [
            InducedSense("", *description, substitutes=stand_ins)
            for description, stand_ins in zip(described, substitutes, strict=True)
        ]
        points = map_points(snippets, labels, contexts)
        kept = list(zip(sample["repeat"].to_pylist(), labels.tolist(), strict=True)) if self._by_substitutes else []
        if self.progress:
            files.write(scratch_file(self.progress, group, "txt"), b"")
        return labels, Clusters(group, np.bincount(labels).tolist(), centres.tolist(), senses, points, kept)

    def bucket(self, sample: pa.Table) -> Clustered:
        """Cluster the contexts of each word in `sample`, which is sorted by word, and train a classifier for each."""
        if self._by_substitutes:
            sample = sample.filter(rank_in_run(sample["group"].to_numpy()) < SUBSTITUTES_SAMPLE)
        group = sample["group"].to_numpy()
        inventory = self.model.load(INVENTORY)
        labels, words = zip(*(self._induce_word(number, sample[span]) for number, span in runs(group)), strict=True)
        sizes = np.ones(len(inventory.lemma), np.int64)
        sizes[[word.group for word in words]] = [len(word.sizes) for word in words]
        numbered = dataclasses.replace(inventory, sense_offsets=offsets_of(sizes))
        sense = numbered.sense_offsets[group] + np.concatenate(labels)
        rows = TrainingRows(sense, np.full(len(group), NO_FOLD, np.int8), _contexts(sample))
        (table,) = train_classifiers(rows, numbered, self.model.load(WORD_STATISTICS).vectors, _RECIPE, [NO_FOLD])
        return Clustered(list(words), bundles.store(table, self.model.folder, "weights"))


def _with_kept_clusters(model: Model, words: Sequence[Clusters]) -> Model:
    """Add log odds to the model that hold each sampled context in the cluster that its substitutes put it in.

    The classifier does not see the masked language model's substitutes, and might label those contexts otherwise.
    """
    votes = []
    for word in filter(lambda word: word.kept, words):
        dedup_keys, labels = zip(*word.kept, strict=True)
        log_odds = _KEPT_CLUSTER_LOG_ODDS * np.eye(len(word.sizes))[list(labels)]
        votes.append(SampleVotes.of(np.array(dedup_keys, np.uint64), word.group, log_odds))
    return model.with_part(SUBSTITUTES, SampleVotes.join(votes)) if votes else model.without(SUBSTITUTES)


def with_senses(
    model: Model, targets: Sequence[SenseRow], buckets: Sequence[Clustered], earlier: Sequence[InducedWord]
) -> tuple[Model, list[InducedWord]]:
    """Put the clusters into a model as named senses. Return the finished model and its induced words.

    `targets` has a row for each word; one that never occurs gets a single sense. Senses may keep `earlier` names.
    """
    by_group = {clusters.group: clusters for bucket in buckets for clusters in bucket.words}
    earlier_senses = {word.name: word.senses for word in earlier}
    zero_vector = [0.0] * model.load(WORD_STATISTICS).vectors.vectors.shape[1]
    words = []
    senses = []
    centres = []
    sizes = []
    for group, target in enumerate(targets):
        clusters = by_group.get(group) or Clusters(group, [1], [zero_vector], [InducedSense("")], [], [])
        pos = "" if target.pos == ANY_POS else POS[target.pos]
        word = InducedWord(target.lemma, pos, list(target.forms), [], clusters.points, has_true_map=True)
        keywords = [sense.naming_words for sense in clusters.senses]
        names = name_senses(word.lemma, keywords, earlier_senses.get(word.name, []))
        for sense, name in zip(clusters.senses, names, strict=True):
            word.senses.append(dataclasses.replace(sense, name=name))
            senses.append(dataclasses.replace(target, name=name, definition=sense.definition))
        words.append(word)
        centres += clusters.centres
        sizes += clusters.sizes

    by_case = np.zeros((len(Case), len(senses)), np.float32)
    glosses = GlossModel(_SIMILARITY, np.array(centres, np.float32), by_case, np.zeros(0, np.int8), calibration.COARSE)
    model = model.with_part(INVENTORY, from_senses(senses, model.load(WORDNET)))
    model = model.with_part(GLOSSES, glosses).with_part(PRIOR, Prior(np.log(sizes).astype(np.float32)))
    model = _with_kept_clusters(model, [by_group[group] for group in sorted(by_group)])
    weights = tuple(sorted({bucket.weights for bucket in buckets}))
    return dataclasses.replace(model.without_encoder(), weights=weights, has_named_senses=False, discourse=False), words

"""Say what a word's clusters are: their typical sentences, names and nearest WordNet senses.

From a bucket's sample to its words' senses, and to the models that tell them apart in any text.
"""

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
from ...core.arrays import Array, offsets_of, rank_in_run, runs, unit_rows
from ...core.matrices import membership
from ...core.parts_of_speech import NOUN, POS
from ...evidence.adaptation import SUBSTITUTES, SampleVotes
from ...evidence.encoder.network import Network
from ...evidence.encoder.pieces import Passage
from ...evidence.encoder.stored import ENCODER_FILES, EncoderFiles
from ...evidence.gloss_model import GLOSSES, GlossModel, fit_gloss_model
from ...evidence.model_parts import INVENTORY, LEXICON, WORD_STATISTICS, WORDNET
from ...evidence.priors import PRIOR, Prior
from ...evidence.training import NO_FOLD, Pruning, Recipe, TrainingRows, train
from ...inventory.inventory import ANY_POS, from_wordnet
from ...inventory.table import SenseRow, from_senses
from ...knowledge.database import KnowledgeBase
from ...learners import calibration
from ...learners.classifiers import LogLinear
from ...storage import bundles, files
from ...storage.ownership import scratch_file
from ...storage.parts import column_matrix
from ...tagging.model import Model
from . import clustering
from .clustering import SUBSTITUTES_SAMPLE, ClusteringViews, SubstituteVectors, cluster
from .stored import InducedSense, InducedWord, Nearest, Point, Snippet

_SENTENCES = 5
_POINTS = 200
_READABLE = range(40, 220)  # characters
# The least cosine of a cluster with a WordNet sense. Chosen on the senses of the coarse corpus.
_CLOSE = 0.42


def typical_snippets(snippets: Sequence[Snippet], labels: Array, contexts: Array) -> list[list[Snippet]]:
    """Each cluster's snippets that are nearest its centre and furthest from the others, and readable at a glance."""
    members = membership(labels, labels.max() + 1)
    cosines = contexts @ unit_rows(members @ contexts).T
    own = cosines[np.arange(len(labels)), labels]
    cosines[np.arange(len(labels)), labels] = 0
    order = np.argsort(
        cosines.max(axis=1) / 2 - own - [len(snippet.text) in _READABLE for snippet in snippets], kind="stable"
    )
    return [
        list({snippets[at].text: snippets[at] for at in order[labels[order] == label][: 4 * _SENTENCES]}.values())[
            :_SENTENCES
        ]
        for label in range(labels.max() + 1)
    ]


def nearest_senses(
    centres: Array, lemma: str, pos: int, wordnet: KnowledgeBase, lexicon: Lexicon, vectors: WordVectors
) -> list[Nearest | None]:
    """For each cluster's centre, the nearest of the word's own WordNet senses, or None if none is close."""
    entries = [entry for entry in wordnet.entries(lemma) if pos in (ANY_POS, wordnet.pos[entry])]
    if not entries:
        return [None] * len(centres)
    own = from_wordnet(wordnet, np.array(entries))
    cosines = centres @ fit_gloss_model(wordnet, lexicon, vectors, own).vectors.T
    return [
        Nearest(str(wordnet.key[sense]), str(wordnet.definition[wordnet.synset[sense]]), round(cosine, 2))
        if cosine >= _CLOSE
        else None
        for sense, cosine in zip(own.member[cosines.argmax(axis=1)], cosines.max(axis=1).tolist(), strict=True)
    ]


def map_points(snippets: Sequence[Snippet], labels: Array, contexts: Array) -> list[Point]:
    """Some contexts, on the two axes along which they and their clusters differ most."""
    members = membership(labels, labels.max() + 1)
    pulled = (contexts + unit_rows(members @ contexts)[labels])[:_POINTS]
    pulled -= pulled.mean(axis=0)
    plane = np.zeros((len(pulled), 2))
    plane[:, : min(pulled.shape)] = np.linalg.svd(pulled, full_matrices=False)[0][:, :2]
    plane = ((plane - plane.min(axis=0)) / np.maximum(np.ptp(plane, axis=0), 1e-9)).round(3)
    return [
        Point(x, y, int(label), each) for (x, y), label, each in zip(plane.tolist(), labels, snippets, strict=False)
    ]


def name_senses(lemma: str, keywords: Sequence[Sequence[str]], earlier: Sequence[InducedSense] = ()) -> list[str]:
    """Name each sense by the lemma and a keyword. One that shares half an earlier sense's keywords keeps its name."""
    names: dict[int, str] = {}
    shared = [(len({*words} & {*old.naming_words}), -at, old) for at, words in enumerate(keywords) for old in earlier]
    for count, at, old in sorted(shared, key=lambda each: each[:2], reverse=True):
        if count and 2 * count >= len(old.naming_words) and -at not in names and old.name not in names.values():
            names[-at] = old.name
    for at, words in enumerate(keywords):
        choices = (lemma + "_" + re.sub(r"\W", "", word) for word in [*words, *map(str, range(1, len(keywords) + 1))])
        names.setdefault(at, next(name for name in choices if name not in names.values()))
    return [names[at] for at in range(len(keywords))]


_KEYWORDS = 12
_KEPT_CLUSTER = 20.0  # the log odds that a sampled context keeps its cluster of substitutes by
_SIMILARITY = Similarity(9.0, 3.0)
_RECIPE = Recipe(LogLinear(iterations=30), Pruning(2, 30_000))


@dataclass(frozen=True)
class Clusters:
    """The clusters of one word."""

    group: int
    sizes: list[int]
    centres: list[list[float]]
    senses: list[InducedSense]  # with no names yet
    points: list[Point]
    kept: list[tuple[int, int]]  # the repeats of the contexts that substitutes have placed, with their clusters


@dataclass(frozen=True)
class Clustered:
    """The clusters of one bucket's words, and the file of their classifier."""

    words: list[Clusters]
    weights: str


def _is_noun(sample: pa.Table) -> bool:
    return bool(np.bincount(sample["pos"].to_numpy()).argmax() == NOUN)


def _contexts(sample: pa.Table) -> ContextFeatures:
    return ContextFeatures(column_matrix(sample["local"]), column_matrix(sample["words"]))


@dataclass(frozen=True)
class Inducer:
    model: Model  # whose inventory has the words, with one sense each
    senses: int | None = None
    random_seed: int = 0
    progress: str = ""  # a folder that gets a file for each word that is done
    readings: str = ""  # a folder that keeps what a masked language model made of each word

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
        own = clustering.topics(contexts.words, column_matrix(sample["document"]), vectors)
        if not _is_noun(sample):
            own = clustering.with_neighbours(own, contexts, vectors)
        if self._files is None:
            return ClusteringViews(own, own)
        return clustering.with_encoder(
            own, self._network.embed([Passage(snippet.text, [(snippet.start, snippet.end)]) for snippet in snippets])
        )

    def _clustered(
        self, sample: pa.Table, snippets: Sequence[Snippet], lemma: str
    ) -> tuple[Array, Array, list[list[str]]]:
        """Each context's label, the vectors that those were found by, and each cluster's substitutes."""
        if self._by_substitutes:
            found = SubstituteVectors.of(self._network, snippets, lemma, self.readings)
            vectors = self.model.load(WORD_STATISTICS).vectors
            is_content = are_content_words(found.spellings, self.model.load(LEXICON), vectors)
            labels = found.cluster(self.senses)
            return labels, found.vectors, found.characteristic(labels, is_content)
        seen = self._views(sample, snippets)
        labels = cluster(seen, self.senses, self.random_seed, _is_noun(sample))
        return labels, seen.fine, [[] for _ in range(labels.max() + 1)]

    def _word(self, group: int, sample: pa.Table) -> tuple[Array, Clusters]:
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
        centres = unit_rows(members @ (context_vectors(words, vectors) + clustering.DOCUMENT * document))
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
        senses = [InducedSense("", *each, substitutes=own) for each, own in zip(described, substitutes, strict=True)]
        points = map_points(snippets, labels, contexts)
        kept = list(zip(sample["repeat"].to_pylist(), labels.tolist(), strict=True)) if self._by_substitutes else []
        if self.progress:
            files.write(scratch_file(self.progress, group, "txt"), b"")
        return labels, Clusters(group, np.bincount(labels).tolist(), centres.tolist(), senses, points, kept)

    def bucket(self, sample: pa.Table) -> Clustered:
        """Cluster a bucket's words, and train their classifier. `sample` is sorted by group."""
        if self._by_substitutes:
            sample = sample.filter(rank_in_run(sample["group"].to_numpy()) < SUBSTITUTES_SAMPLE)
        group = sample["group"].to_numpy()
        inventory = self.model.load(INVENTORY)
        labels, words = zip(*(self._word(number, sample[place]) for number, place in runs(group)), strict=True)
        sizes = np.ones(len(inventory.lemma), np.int64)
        sizes[[word.group for word in words]] = [len(word.sizes) for word in words]
        numbered = dataclasses.replace(inventory, sense_offsets=offsets_of(sizes))
        sense = numbered.sense_offsets[group] + np.concatenate(labels)
        rows = TrainingRows(sense, np.full(len(group), NO_FOLD, np.int8), _contexts(sample))
        (table,) = train(rows, numbered, self.model.load(WORD_STATISTICS).vectors, _RECIPE, [NO_FOLD])
        return Clustered(list(words), bundles.store(table, self.model.folder, "weights"))


def _with_kept_clusters(model: Model, words: Sequence[Clusters]) -> Model:
    """The classifier cannot see all that substitutes show, so the contexts that they placed keep their clusters."""
    votes = []
    for each in filter(lambda word: word.kept, words):
        repeats, labels = zip(*each.kept, strict=True)
        log_odds = _KEPT_CLUSTER * np.eye(len(each.sizes))[list(labels)]
        votes.append(SampleVotes.of(np.array(repeats, np.uint64), each.group, log_odds))
    return model.with_part(SUBSTITUTES, SampleVotes.join(votes)) if votes else model.without(SUBSTITUTES)


def with_senses(
    model: Model, targets: Sequence[SenseRow], buckets: Sequence[Clustered], earlier: Sequence[InducedWord]
) -> tuple[Model, list[InducedWord]]:
    """The finished model, and its words. `targets` are its groups. One that never occurs gets a single sense."""
    found = {each.group: each for own in buckets for each in own.words}
    before = {each.name: each for each in earlier}
    nothing = [0.0] * model.load(WORD_STATISTICS).vectors.vectors.shape[1]
    words = []
    senses = []
    centres = []
    sizes = []
    for group, target in enumerate(targets):
        own = found.get(group) or Clusters(group, [1], [nothing], [InducedSense("")], [], [])
        word = InducedWord(
            target.lemma, "" if target.pos == ANY_POS else POS[target.pos], list(target.forms), [], own.points
        )
        old = before[word.name].senses if word.name in before else []
        for sense, name in zip(
            own.senses, name_senses(word.lemma, [each.naming_words for each in own.senses], old), strict=True
        ):
            word.senses.append(dataclasses.replace(sense, name=name))
            senses.append(dataclasses.replace(target, name=name, definition=sense.definition))
        words.append(word)
        centres += own.centres
        sizes += own.sizes
    by_case = np.zeros((len(Case), len(senses)), np.float32)
    model = (
        model.with_part(INVENTORY, from_senses(senses, model.load(WORDNET)))
        .with_part(
            GLOSSES,
            GlossModel(_SIMILARITY, np.array(centres, np.float32), by_case, np.zeros(0, np.int8), calibration.COARSE),
        )
        .with_part(PRIOR, Prior(np.log(sizes).astype(np.float32)))
    )
    model = _with_kept_clusters(model, [found[group] for group in sorted(found)])
    weights = tuple(sorted({bucket.weights for bucket in buckets}))
    return dataclasses.replace(model.without_encoder(), weights=weights, has_named_senses=False, discourse=False), words

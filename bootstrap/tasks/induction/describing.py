"""Say what a word's clusters are: their typical sentences, names and nearest WordNet senses."""

import re
from collections.abc import Sequence

import numpy as np

from ...analysis.lexicon import Lexicon
from ...analysis.vectors import WordVectors
from ...core.arrays import Array, unit_rows
from ...core.matrices import membership
from ...evidence.gloss_model import fit_gloss_model
from ...inventory.inventory import ANY_POS, from_wordnet
from ...knowledge.database import KnowledgeBase
from .senses import InducedSense, Nearest, Point, Snippet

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

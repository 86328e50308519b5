"""`index_sentences` and `Index`: index the texts of a corpus, and search them, from Python."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Unpack

from sensegrow.api import display
from sensegrow.api.frames import Corpus, Path, optional_path
from sensegrow.api.growing import ReadingKeywords, Representation, as_overrides, require_known_keywords
from sensegrow.api.indexing import Indexing
from sensegrow.api.sentences import representing_from
from sensegrow.api.spooling import corpus_files
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.corpus.documents import encodable
from sensegrow.bootstrap.tasks.sentences.retrieval.index import METHODS, Retriever


@dataclass(frozen=True)
class Hit:
    """A text that a search returned, with its relevance score and its source file."""

    id: str
    score: float
    text: str
    source: str


class Index:
    """A search index, opened from the folder that `sentences index` or `index_sentences` wrote."""

    def __init__(self, path: Path) -> None:
        self.path = os.fspath(path)
        self._retriever = Retriever.open(os.fspath(path))

    def search(
        self, query: str, *, method: Literal["bm25", "dense", "hybrid"] = "hybrid", top_k: int = 10
    ) -> list[Hit]:
        """Return the `top_k` texts that best match a query, by BM25, by dense vectors or by both."""
        if method not in METHODS or top_k < 1:
            raise InputError(f"method must be one of {', '.join(METHODS)}, and top_k at least 1")
        (ranking,) = self._retriever.search([encodable(query)], method, top_k)
        texts = self._retriever.collection
        return [
            Hit(texts.id[row].as_py(), round(score, 4), texts.text[row].as_py(), texts.source[row].as_py())
            for row, score in zip(ranking.rows[:top_k].tolist(), ranking.scores.tolist(), strict=False)
        ]


def index_sentences(
    corpus: Corpus,
    out: Path,
    *,
    encoder: Path | None = None,
    run: Path | None = None,
    network: Path | None = None,
    representation: Sequence[Representation] | None = None,
    unit: Literal["document", "sentence"] = "document",
    queries: Path | None = None,
    qrels: Path | None = None,
    random_seed: int = 0,
    workers: int | None = None,
    beam: Sequence[str] = (),
    wordnet: Path | None = None,
    offline: bool = False,
    quiet: bool = False,
    **reading: Unpack[ReadingKeywords],
) -> Index:
    """Index a corpus, as `sensegrow sentences index` does."""
    from sensegrow.transforms.runners.runner import Runner

    require_known_keywords(reading, ReadingKeywords, "index_sentences()")
    out = os.fspath(out)
    overrides = as_overrides(reading, "index_sentences()")
    representing = representing_from(encoder, run, network, representation, wordnet, offline)
    corpus_settings = Settings().updated(overrides).corpus
    indexing = Indexing(representing, unit, corpus_settings, optional_path(queries), optional_path(qrels), random_seed)
    with corpus_files(corpus, overrides, out) as paths:
        indexing.write(paths, out, Runner(beam, workers, display.reporter(quiet)))
    return Index(out)

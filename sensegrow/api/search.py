"""Index a corpus, and search it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Unpack

from sensegrow.api import progress
from sensegrow.api.frames import Corpus, Path
from sensegrow.api.keywords import Reading, Representation, as_overrides, require_known, text_of
from sensegrow.api.sentences import names_of
from sensegrow.api.spooling import corpus_files
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.corpus.documents import encodable
from sensegrow.bootstrap.tasks.sentences.retrieval.index import METHODS, Retriever
from sensegrow.sentences.indexing import Indexing
from sensegrow.sentences.representing import Representing


@dataclass(frozen=True)
class Hit:
    id: str
    score: float
    text: str
    source: str


class Index:
    """What `sentences index` wrote, opened."""

    def __init__(self, path: Path) -> None:
        self.path = os.fspath(path)
        self._retriever = Retriever.open(os.fspath(path))

    def search(
        self, query: str, *, method: Literal["bm25", "dense", "hybrid"] = "hybrid", top_k: int = 10
    ) -> list[Hit]:
        if method not in METHODS or top_k < 1:
            raise InputError(f"method must be one of {', '.join(METHODS)}, and top_k at least 1")
        (found,) = self._retriever.search([encodable(query)], method, top_k)
        texts = self._retriever.collection
        return [
            Hit(texts.id[row].as_py(), round(score, 4), texts.text[row].as_py(), texts.source[row].as_py())
            for row, score in zip(found.rows[:top_k].tolist(), found.scores.tolist(), strict=False)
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
    **reading: Unpack[Reading],
) -> Index:
    """Index a corpus, as `sensegrow sentences index` does."""
    from sensegrow.transforms.runners.runner import Runner

    require_known(reading, Reading, "index_sentences()")
    out = os.fspath(out)
    given = as_overrides(reading, "index_sentences()")
    representing = Representing(
        text_of(encoder), text_of(run), text_of(network), names_of(representation), text_of(wordnet), offline
    )
    indexing = Indexing(
        representing, unit, Settings().updated(given).corpus, text_of(queries), text_of(qrels), random_seed
    )
    with corpus_files(corpus, given, out) as paths:
        indexing.write(paths, out, Runner(beam, workers, progress.reporter(quiet)))
    return Index(out)

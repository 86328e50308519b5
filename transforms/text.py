"""From files to prepared text. Every element is a pair: a batch's name, and the batch in some form."""

import dataclasses
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import apache_beam as beam

from bootstrap.corpus.batches import MIN_BATCH_CHARACTERS, Intake, Task, plan_tasks, read_batches
from bootstrap.corpus.documents import Document, windows
from bootstrap.corpus.paths import CorpusFile, list_corpus
from bootstrap.hashing import hash_text
from bootstrap.settings import CorpusOptions
from bootstrap.storage import files
from bootstrap.storage.shards import read_prepared, write_prepared
from bootstrap.text.prepared import Prepared, prepare
from transforms.plumbing import Spread, Stage, write_receipt


def _read(task: Task, options: CorpusOptions, receipts: str | None) -> Iterator[tuple[str, list[Document]]]:
    intake = Intake()
    yield from read_batches(task, options, intake)
    if receipts is not None:
        write_receipt(receipts, f"{task.number:06}", dataclasses.asdict(intake))
    else:
        for loss in intake.losses:
            logging.getLogger(__name__).warning(loss)


def spread_tasks(pipeline: beam.Pipeline, corpus: Sequence[CorpusFile]) -> beam.PCollection:
    """The tasks, largest first, so that dealing them in turn is fair."""
    tasks = sorted(plan_tasks(corpus), key=lambda task: -sum(file.characters for file in task.files))
    return pipeline | beam.Create([(task.number, task) for task in tasks], reshuffle=False) | Spread() | beam.Values()


@dataclass(eq=False)
class ReadCorpus(Stage):
    """Read files, folders or globs as batches of documents.

    What each task read and lost is written as JSON under `receipts`; without that folder, losses are logged.
    """

    corpus: Sequence[str] | Sequence[CorpusFile]
    options: CorpusOptions = field(default_factory=CorpusOptions)
    receipts: str | None = None

    def expand(self, begin: beam.Pipeline) -> beam.PCollection:
        corpus = [self.corpus] if isinstance(self.corpus, str) else self.corpus
        listed = [each for each in corpus if isinstance(each, CorpusFile)]
        listed += list_corpus([each for each in corpus if isinstance(each, str)])
        return spread_tasks(begin, listed) | "Read" >> beam.FlatMap(_read, self.options, self.receipts)


def _named(documents: list[Document]) -> tuple[str, list[Document]]:
    return f"{hash_text(repr(documents)):016x}", documents


class BatchDocuments(beam.PTransform):
    """Gather your own `Document`s into batches, named by their content. Long ones are cut into windows."""

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        batch = beam.BatchElements(
            MIN_BATCH_CHARACTERS, MIN_BATCH_CHARACTERS, element_size_fn=lambda each: len(each.text) + 1
        )
        return documents | beam.FlatMap(lambda document: windows(document)) | batch | beam.Map(_named)


class Prepare(beam.PTransform):
    """Cut batches of documents into sentences and tokens."""

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return batches | "Tokenise" >> beam.MapTuple(lambda name, documents: (name, prepare(documents)))


def _store(batch: tuple[str, Prepared], folder: str) -> tuple[str, str]:
    name, text = batch
    write_prepared(text, path := files.join(folder, f"{name}.parquet"))
    return name, path


@dataclass(eq=False)
class StorePrepared(Stage):
    """Write each prepared batch as a Parquet shard, and give its path."""

    folder: str

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        return prepared | "Write" >> beam.Map(_store, files.absolute(self.folder))


class LoadPrepared(beam.PTransform):
    """Deal the paths of shards out to the workers, and read them."""

    def expand(self, paths: beam.PCollection) -> beam.PCollection:
        return paths | Spread() | "Read" >> beam.MapTuple(lambda name, path: (name, read_prepared(path)))

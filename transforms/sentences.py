"""The job of `sentences index`: read and encode a corpus on the workers, and join their parts into one collection."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import apache_beam as beam
import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount_is
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.core.threads import ONE_BLAS_THREAD
from sensegrow.bootstrap.corpus.batches import Counts, ReadTask, plan_tasks
from sensegrow.bootstrap.corpus.file_names import named_format
from sensegrow.bootstrap.corpus.paths import CorpusListing, list_corpus, require_files
from sensegrow.bootstrap.storage import bundles
from sensegrow.bootstrap.storage.ownership import scratch_file
from sensegrow.bootstrap.storage.parts import TablePart, list_whole_parts, read_parts, write_whole
from sensegrow.bootstrap.tasks.sentences.features import Representation
from sensegrow.bootstrap.tasks.sentences.folder import Output
from sensegrow.bootstrap.tasks.sentences.retrieval.index import (
    Collection,
    IndexManifest,
    Retriever,
    fit_query_map,
    read_texts,
)
from sensegrow.bootstrap.tasks.sentences.retrieval.judgements import Query
from sensegrow.bootstrap.tasks.sentences.sources import BAG, Sources
from sensegrow.bootstrap.tasks.sentences.units import Units, require_text

from .runners.runner import Runner
from .stages.plumbing import WithLoaded
from .stages.text import Prepare, ReadTasks, largest_first, total_read, warn_of_reading

_ENCODER_COST = 100  # an encoder is so many times slower, so worker processes pay off on a small corpus too
_BEIR_FIELDS = ("_id", "title")
_TEXT_COLUMNS = ("id", "text", "source", "doc_start")


@dataclass(frozen=True)
class TextReader:
    """Reads a corpus as tables of sentences or documents, for a Beam job that writes to the folder `output`."""

    patterns: Sequence[str]
    units: Units
    output: Output
    runner: Runner
    encoded: bool  # whether the job runs an encoder on the texts
    exclude: Sequence[str] = ()

    @cached_property
    def listing(self) -> CorpusListing:
        listing = list_corpus(self.patterns, [self.output.folder, *self.exclude])
        require_files(listing, self.patterns)
        Counts.of_listing(listing).raise_if_strict(self.units.options.strict)
        return listing

    @property
    def characters(self) -> int:
        return sum(file.characters for file in self.listing.files)

    @property
    def workers(self) -> int:
        return self.runner.workers_for(self.characters * (_ENCODER_COST if self.encoded else 1))

    @cached_property
    def _tasks(self) -> Sequence[ReadTask]:
        tasks = largest_first(plan_tasks(self.listing.files, self.runner.readers_for(self.characters)))
        return self.runner.listed(tasks, ReadTask, self.output.work("lists"))

    @property
    def progress(self) -> dict[str, int]:
        """Map the folder in which each finished read task leaves a file to the number of tasks, to show progress."""
        return {self.output.work("read"): len(self._tasks)}

    def texts(self, pipeline: beam.Pipeline) -> beam.PCollection:
        """Start a pipeline with pairs of a batch's name and the table of its texts, which is never empty."""
        units = self.units
        prepared = pipeline | ReadTasks(self._tasks, units.options, self.output.work("read")) | Prepare()
        tables = prepared | "Cut" >> beam.MapTuple(lambda name, text: (name, units(text)))
        return tables | "Not empty" >> beam.Filter(lambda batch: len(batch[1]) > 0)

    def counts(self, options: CorpusOptions | None = None) -> Counts:
        """Return the job's read counts. Warn of unreadable input, and of `options` fields that no record had."""
        total = total_read(self.output.work("read"), self.listing)
        require_text(total, self.patterns)
        warn_of_reading(total, options or self.units.options, self.runner.reporter)
        return total


@dataclass(frozen=True)
class _WithTitles(CorpusOptions):
    """Corpus options that read a record's title if it has no text, as in some records of the BEIR benchmarks."""

    def stand_in(self) -> str:
        return "title"


def _encode(
    representations: dict[str, Representation], batch: tuple[str, pa.Table], whole: bool, folder: str
) -> list[TablePart]:
    name, units = batch
    ids = []
    texts = []
    for row in units.select(["id", "doc_id", "kept", "source", "doc_start", "text"]).to_pylist():
        beir_id, title = row["kept"]
        unnamed = f"{row['source']}#{row['id']:016x}" if named_format(row["source"]) else row["source"]
        doc_id = row["doc_id"] or beir_id or unnamed
        ids.append(doc_id if whole else f"{doc_id}#{row['doc_start']}")
        needs_title = whole and title and not row["text"].startswith(title)
        texts.append(f"{title}\n{row['text']}" if needs_title else row["text"])
    read = read_texts(representations, texts)
    table = pa.table(
        [ids, texts, units["source"], units["doc_start"], *read.columns], [*_TEXT_COLUMNS, *read.column_names]
    )
    return [write_whole(table, scratch_file(folder, name))]


def _with_query_map(
    index: IndexManifest, retriever: Retriever, queries: Sequence[Query], random_seed: int, warn: Callable[[str], None]
) -> IndexManifest:
    """Learn a mapping of query vectors from the queries' relevance judgements, and return the index with it added."""
    collection = retriever.collection
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(collection.id.to_pylist()):
        rows.setdefault(name, []).append(row)
    relevant = {query.id: [row for name in query.grades for row in rows.get(name, [])] for query in queries}
    usable = [query for query in queries if relevant[query.id]]
    if not usable:
        raise InputError(
            f'--qrels names no document of the corpus, whose ids are like "{collection.id[0]}"; check corpus-id'
        )
    if len(usable) < len(queries):
        warn(f"{amount_is(len(queries) - len(usable), 'query')} left out: the corpus has no document that is relevant")
    vectors = collection.topics.dense(retriever.read([query.text for query in usable]))
    relevant_rows = [np.array(relevant[query.id]) for query in usable]
    learned = fit_query_map(vectors, collection.vectors, relevant_rows, random_seed)
    name = bundles.store(learned, index.sources.language.folder, "query-map")
    return replace(index, query_map=name, trained_queries=len(usable))


def build_index(reader: TextReader, sources: Sources, queries: Sequence[Query], random_seed: int) -> IndexManifest:
    """Build and commit a search index of a corpus. Any `queries` with relevance judgements train its dense score."""
    asked = reader.units.options
    output = reader.output
    units = Units(reader.units.unit, replace(_WithTitles(**vars(asked)), keep=_BEIR_FIELDS))
    reader = replace(reader, units=units)
    folder = output.work("texts")
    encode = WithLoaded(sources.load_dense, partial(_encode, whole=units.unit == "document", folder=folder))
    reader.runner.run(
        "Indexing", lambda pipeline: reader.texts(pipeline) | beam.ParDo(encode), reader.workers, reader.progress
    )
    reader.counts(asked)
    parts = list_whole_parts(folder)
    if not parts:
        raise InputError(f"{', '.join(reader.patterns)}: there is no word to index; give files that hold text")
    table = pa.concat_tables(read_parts(parts))
    with ONE_BLAS_THREAD:
        collection = Collection.of(table, table.drop_columns(_TEXT_COLUMNS), BAG in sources.used)
        repeated = collection.repeated_ids()
        if repeated:
            reader.runner.reporter.warn(
                f'different texts of one file have the same id, as with "{repeated[0]}" ({len(repeated):,} in all); '
                "each is indexed, and judgements cannot tell them apart"
            )
        index = IndexManifest(len(table), sources, bundles.store(collection, output.models, "collection"))
        if queries:
            retriever = Retriever(collection, sources)
            index = _with_query_map(index, retriever, queries, random_seed, reader.runner.reporter.warn)
    output.commit(index)
    return index

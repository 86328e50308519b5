"""Read a corpus into batches of prepared (tokenised) text, and tell the user what the readers found.

The elements that pass between these stages are pairs: a batch's name, and the batch in some form.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import apache_beam as beam

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.hashing import hash_text
from sensegrow.bootstrap.core.reporter import Reporter, amount
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.batches import MIN_BATCH_CHARACTERS, Counts, ReadTask, plan_tasks, read_batches
from sensegrow.bootstrap.corpus.documents import Document, window_groups
from sensegrow.bootstrap.corpus.paths import CorpusFile, CorpusListing, list_corpus, require_files
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.text.language import Language
from sensegrow.bootstrap.text.languages import ENGLISH, language_named
from sensegrow.bootstrap.text.prepared import Prepared, prepare
from sensegrow.bootstrap.text.shards import read_prepared, write_prepared

from .plumbing import (
    PREPARED_BATCH,
    UNREADABLE_COUNTER,
    Distribute,
    Enumerate,
    Stage,
    count_documents,
    read_receipts,
    write_receipt,
)

_WARNINGS_SHOWN = 20


def _read(
    task: ReadTask, options: CorpusOptions, receipts: str | None, language: str | None
) -> Iterator[tuple[str, list[Document]]]:
    counts = Counts()
    yield from read_batches(task, options, counts, language=language)
    UNREADABLE_COUNTER.inc(counts.lost if task.stripe == 0 else 0)
    if receipts is not None:
        write_receipt(receipts, task.receipt, counts if task.stripe == 0 else Counts(unopened=counts.unopened))
    elif task.stripe == 0 or counts.unopened:
        for warning in counts.warnings:
            logging.getLogger(__name__).warning(warning)


def total_read(receipts: str, listing: CorpusListing) -> Counts:
    """Sum the counts of read and unreadable input that the read tasks of `listing` left in the folder `receipts`.

    Tasks that share a file all meet its errors, so only the first counts, unless another could not open the file.
    """
    total = Counts.of_listing(listing)
    for counts in read_receipts(receipts, Counts):  # a file's first stripe comes first
        if counts.lost:
            total += counts
            continue
        missed = [source for source in counts.unopened if source not in total.unopened]
        warnings = [f"{source}: a part of it cannot be read; check that it is there" for source in missed]
        total += replace(counts, lost=len(missed), unopened=missed, warnings=counts.warnings + warnings)
    return total


def largest_first(tasks: Sequence[ReadTask]) -> list[ReadTask]:
    """Sort read tasks by falling size, so that assigning them round-robin balances the workers."""
    return sorted(tasks, key=lambda task: -sum(file.characters for file in task.files) / task.stripes)


@dataclass(eq=False)
class ReadTasks(Stage):
    """Start a pipeline with batches of documents, from files that `plan_tasks` has already split into tasks."""

    tasks: Sequence[ReadTask]
    options: CorpusOptions
    receipts: str | None
    language: str | None = None

    def expand(self, begin: beam.Pipeline) -> beam.PCollection:
        tasks = begin | Enumerate(self.tasks) | beam.Values()
        return tasks | "Read" >> beam.FlatMap(_read, self.options, self.receipts, self.language)


@dataclass(eq=False)
class ReadCorpus(Stage):
    """Read files, folders or globs as batches of documents.

    What each task read and lost is written as JSON under `receipts`; without that folder, losses are logged.
    A large file is shared among up to `workers` tasks. A file that is not in `language` gets a warning.
    """

    corpus: Sequence[str] | Sequence[CorpusFile]
    options: CorpusOptions = field(default_factory=CorpusOptions)
    receipts: str | None = None
    workers: int = 1
    language: str | None = None

    def expand(self, begin: beam.Pipeline) -> beam.PCollection:
        corpus = [self.corpus] if isinstance(self.corpus, str) else self.corpus
        listed = [file for file in corpus if isinstance(file, CorpusFile)]
        patterns = [pattern for pattern in corpus if isinstance(pattern, str)]
        if patterns:
            listing = list_corpus(patterns)
            require_files(listing, patterns)
            listed += listing.files
            for warning in Counts.of_listing(listing).raise_if_strict(self.options.strict).warnings:
                logging.getLogger(__name__).warning(warning)
        tasks = largest_first(plan_tasks(listed, self.workers))
        return begin | ReadTasks(tasks, self.options, self.receipts, self.language)


def _characters(group: list[Document]) -> int:
    return sum(len(window.text) + 1 for window in group)


def _named_batch(groups: list[list[Document]]) -> tuple[str, list[Document]]:
    documents = [window for group in groups for window in group]
    return f"{hash_text(repr(documents)):016x}", documents


class BatchDocuments(beam.PTransform):
    """Gather your own `Document`s into batches, named by their content. Long ones are cut into windows."""

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        batch = beam.BatchElements(MIN_BATCH_CHARACTERS, MIN_BATCH_CHARACTERS, element_size_fn=_characters)
        return documents | beam.FlatMap(window_groups) | batch | beam.Map(_named_batch)


def counted_and_prepared(documents: Sequence[Document], language: Language) -> Prepared:
    """Cut documents into sentences and tokens, and add them to Beam's counter of documents."""
    count_documents(documents)
    return prepare(documents, language)


class Prepare(beam.PTransform):
    """Cut batches of documents into sentences and tokens, in the `model`'s language or else in English."""

    def __init__(self, label: str | None = None, *, model: Model | None = None) -> None:
        super().__init__(label)
        self._language = ENGLISH.name if model is None else model.language_name

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        language = self._language
        tokenise = beam.MapTuple(
            lambda name, documents: (name, counted_and_prepared(documents, language_named(language)))
        )
        return batches | "Tokenise" >> tokenise.with_output_types(PREPARED_BATCH)


def _store(batch: tuple[str, Prepared], folder: str) -> tuple[str, str]:
    name, text = batch
    path = files.join(folder, f"{name}.parquet")
    write_prepared(text, path)
    return name, path


@dataclass(eq=False)
class StorePrepared(Stage):
    """Write each prepared batch as a Parquet shard, and give its path."""

    folder: str

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        return prepared | "Write" >> beam.Map(_store, files.absolute(self.folder))


class LoadPrepared(beam.PTransform):
    """Read shards of prepared text from `(name, path)` pairs, spread over the workers."""

    def expand(self, paths: beam.PCollection) -> beam.PCollection:
        read = beam.MapTuple(lambda name, path: (name, read_prepared(path)))
        return paths | Distribute() | "Read" >> read.with_output_types(PREPARED_BATCH)


def warn_of_reading(counts: Counts, options: CorpusOptions, reporter: Reporter) -> None:
    """Show the readers' first warnings, and warn of each `--keep` or `--id-field` field that no record had."""
    for warning in counts.warnings[:_WARNINGS_SHOWN]:
        reporter.warn(warning)
    has_more = len(counts.warnings) > _WARNINGS_SHOWN
    if counts.lost and (has_more or counts.lost > len(counts.warnings)):
        reporter.warn(f"{counts.lost:,} places in all could not be read; --strict stops at the first")
    elif has_more:
        reporter.warn(f"only the first {_WARNINGS_SHOWN} warnings are shown")
    asked = [("--keep", name) for name in options.keep]
    if options.id_field != CorpusOptions.id_field:
        asked.append(("--id-field", options.id_field))
    for option, name in asked:
        if counts.documents and name not in counts.fields_seen:
            reporter.warn(f'{option} {name}: no record has a field "{name}", so its column is empty')


def warn_of_ids(run: RunState, reporter: Reporter) -> None:
    """Warn if the latest update read record ids that the run already had: as repeats (once a run), or as edits."""
    *earlier, last = (intake.read for intake in run.intakes)
    id_field = run.settings.corpus.id_field
    if last.repeated_ids and not any(counts.repeated_ids for counts in earlier):
        records = amount(last.repeated_ids, "record")
        reporter.warn(
            f'ids repeat: {records} came with the "{id_field}" of an earlier one, and other '
            "text. Both are kept; if such a record is an edit, give --replace-by-id, and later ones will replace theirs"
        )
    if last.replaced_documents and run.settings.replace_by_id:
        reporter.warn(
            f"{last.replaced_documents:,} earlier documents, and their rows, are replaced by new ones with the same "
            f'"{id_field}"'
        )


def warn_of_foreign_labels(paths: Sequence[str], reporter: Reporter) -> None:
    """Warn of the first of these files, which lie in a folder of labels but were not written by sensegrow."""
    if paths:
        reporter.warn(
            f"{paths[0]} is not sensegrow's, and stays; a reader of the whole folder would take it for labels"
        )


def no_text_error(read: Counts) -> InputError:
    """Return the error for a corpus without readable text. It quotes the readers' first warning, if any."""
    cause = f" ({read.warnings[0]})" if read.warnings else "; give files that hold some"
    return InputError(f"the corpus has no text that could be read{cause}")

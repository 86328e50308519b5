"""`tag`: label a corpus with a finished model."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import apache_beam as beam

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.corpus.batches import Counts, ReadTask, plan_tasks
from sensegrow.bootstrap.corpus.paths import CorpusListing, list_corpus, require_files
from sensegrow.bootstrap.evidence.votes import failure_message
from sensegrow.bootstrap.run.tag_folder import TagFolder
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files, lock
from sensegrow.bootstrap.storage.lock import sole_writer
from sensegrow.bootstrap.storage.ownership import LABELS, TAG_OUTPUTS, WORK
from sensegrow.bootstrap.storage.retrying import best_effort
from sensegrow.bootstrap.tagging.labels import write_labels
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.text.languages import expected_code

from ..runners.runner import Runner
from ..stages.plumbing import read_receipt, read_receipts, write_receipt
from ..stages.tagging import Tag, WriteLabels
from ..stages.text import Prepare, ReadTasks, largest_first, total_read, warn_of_foreign_labels, warn_of_reading

_WORK_FOLDERS = LABELS, "read", "counts", "failed"


@dataclass(frozen=True)
class Tagged:
    """The totals of one `tag` command."""

    rows: int
    read: Counts
    rule_errors: dict[str, int]  # how often each rule raised an error


def _report_rule_errors(receipts: str, reporter: Reporter) -> dict[str, int]:
    counts: Counter[str] = Counter()
    errors: dict[str, str] = {}
    for receipt in read_receipts(receipts, dict[str, tuple[int, str]]):
        for rule, (count, error) in receipt.items():
            counts[rule] += count
            errors.setdefault(rule, error)
    for rule, count in counts.items():
        reporter.warn(failure_message(rule, count, errors[rule]))
    return dict(counts)


def build_tag(
    pipeline: beam.Pipeline, tasks: Sequence[ReadTask], model: Model, settings: Settings, work: str, threads: int = 1
) -> None:
    """Add to a pipeline the steps that read, tokenise and label a corpus. Labels and counts go in the folder `work`."""
    staged, read, counts, failed = (files.join(work, name) for name in _WORK_FOLDERS)
    language = expected_code(model.language_name)
    prepared = pipeline | ReadTasks(tasks, settings.corpus, read, language) | Prepare(model=model)
    written = (
        prepared | Tag(model, settings.corpus.keep, settings.min_confidence, failed, threads) | WriteLabels(staged)
    )
    rows = written | beam.Values() | beam.CombineGlobally(sum)
    _ = rows | "Count" >> beam.Map(lambda total: write_receipt(counts, "rows", total))


def tag(
    patterns: Sequence[str], out: str, model: Model, settings: Settings, runner: Runner, exclude: Sequence[str] = ()
) -> Tagged:
    """Label a corpus into the folder `out`. Earlier output there stays until the new is complete.

    Of the `settings`, only the corpus options and `min_confidence` apply.
    """
    folder = TagFolder(files.absolute(out))
    folder.check()
    with sole_writer(out):
        listing = list_corpus(patterns, [*map(folder.path, TAG_OUTPUTS), *exclude])
        require_files(listing, patterns)
        Counts.of_listing(listing).raise_if_strict(settings.corpus.strict)
        folder.clear_work(model.names())
        try:
            result = _label(listing, folder.path(WORK), model, settings, runner)
            folder.publish(dataclasses.asdict(result))
        except BaseException:
            with best_effort():
                lock.confirm_lease(folder.folder)  # if it is lost, the files are its successor's
                folder.clear_work(model.names())
            raise
        folder.clear_work(model.names())
        warn_of_foreign_labels(folder.foreign(), runner.reporter)
    return result


def _label(listing: CorpusListing, work: str, model: Model, settings: Settings, runner: Runner) -> Tagged:
    """Run the tagging job, which leaves the labels in the work folder."""
    options = settings.corpus
    empty = task_of(model).label_schema(settings.corpus.keep).empty_table()
    characters = sum(file.characters for file in listing.files)
    tasks = runner.listed(largest_first(plan_tasks(listing.files, runner.readers_for(characters))), ReadTask, work)
    staged, read, counts, failed = (files.join(work, name) for name in _WORK_FOLDERS)
    model = model.copied_to(files.join(work, "model"))
    build = partial(
        build_tag, tasks=tasks, model=model, settings=settings, work=work, threads=runner.threads_for(characters)
    )
    runner.run("Tagging", build, runner.workers_for(characters), {read: len(tasks)})
    total = total_read(read, listing)
    warn_of_reading(total, options, runner.reporter)
    if (total.lost or not total.files) and not total.documents:
        raise InputError(f"nothing in the corpus could be read ({total.warnings[0]})")
    rows = read_receipt(counts, "rows", int)
    if not rows:
        write_labels(empty, files.join(staged, "part-empty.parquet"))
    return Tagged(rows, total, _report_rule_errors(failed, runner.reporter))

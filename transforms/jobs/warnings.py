"""Tell the user what the readers found."""

from collections.abc import Sequence

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import Reporter, amount
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.batches import Counts
from sensegrow.bootstrap.run.state import RunState

_SHOWN = 20


def warn_of(counts: Counts, options: CorpusOptions, reporter: Reporter) -> None:
    for warning in counts.warnings[:_SHOWN]:
        reporter.warn(warning)
    has_more = len(counts.warnings) > _SHOWN
    if counts.lost and (has_more or counts.lost > len(counts.warnings)):
        reporter.warn(f"{counts.lost:,} places in all could not be read; --strict stops at the first")
    elif has_more:
        reporter.warn(f"only the first {_SHOWN} warnings are shown")
    asked = [("--keep", name) for name in options.keep]
    asked += [("--id-field", options.id_field)] if options.id_field != CorpusOptions.id_field else []
    for option, name in asked:
        if counts.documents and name not in counts.fields_seen:
            reporter.warn(f'{option} {name}: no record has a field "{name}", so its column is empty')


def warn_of_ids(run: RunState, reporter: Reporter) -> None:
    """Tell what the last intake did with records whose ids the run had. That ids repeat is said once in a run."""
    *earlier, last = (intake.read for intake in run.intakes)
    field = run.settings.corpus.id_field
    if last.repeated_ids and not any(counts.repeated_ids for counts in earlier):
        reporter.warn(
            f'ids repeat: {amount(last.repeated_ids, "record")} came with the "{field}" of an earlier one, and other '
            "text. Both are kept; if such a record is an edit, give --replace-by-id, and later ones will replace theirs"
        )
    if last.replaced_documents and run.settings.replace_by_id:
        reporter.warn(
            f"{last.replaced_documents:,} earlier documents, and their rows, are replaced by new ones with the same "
            f'"{field}"'
        )


def warn_of_foreign_labels(paths: Sequence[str], reporter: Reporter) -> None:
    if paths:
        reporter.warn(
            f"{paths[0]} is not sensegrow's, and stays; a reader of the whole folder would take it for labels"
        )


def no_text(read: Counts) -> InputError:
    cause = f" ({read.warnings[0]})" if read.warnings else "; give files that hold some"
    return InputError(f"the corpus has no text that could be read{cause}")

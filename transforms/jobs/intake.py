"""Tell the user what the readers found."""

from bootstrap.corpus.batches import Intake
from bootstrap.reporter import Reporter
from bootstrap.settings import CorpusOptions
from transforms.plumbing import read_receipts

_WARNINGS = 10
_LOSSES_KEPT = 1000


def read_intake(receipts: str, options: CorpusOptions, reporter: Reporter) -> Intake:
    intake = sum((Intake(**receipt) for receipt in read_receipts(receipts)), Intake())
    del intake.losses[_LOSSES_KEPT:]
    for loss in intake.losses[:_WARNINGS]:
        reporter.warn(loss)
    if intake.lost > _WARNINGS:
        reporter.warn(f"{intake.lost - _WARNINGS:,} more places could not be read; --strict stops at the first")
    asked = [("--keep", name) for name in options.keep]
    asked += [("--id-field", options.id_field)] if options.id_field != CorpusOptions.id_field else []
    for option, name in asked:
        if intake.documents and name not in intake.fields_seen:
            reporter.warn(f'{option} {name}: no record has a field "{name}", so its column is empty')
    return intake

"""The steps of a round that fit what words share. Each file of rows is counted by itself, and the counts are summed.

The rows are read twice: first to find the common features, and then to count those for each sense.
"""

from collections.abc import Iterator, Sequence

import pyarrow as pa
from scipy import sparse

from ...analysis.features import NEIGHBOURING
from ...core.arrays import Array
from ...evidence.model_parts import INVENTORY, WORDNET
from ...evidence.sharing import SHARED, Counted, fit_shared, frequencies
from ...storage import files
from ...storage.ownership import scratch_file
from ...storage.parts import TablePart, column_matrix, matrix_column, read_together, write_whole
from .plan import SensePlan
from .retraining import awaits_rescoring
from .rows import LOCAL, SENSE, Carried

Surveyed = tuple[TablePart, sparse.csr_array]  # a file of what is to be counted, and its `frequencies`


def _survey(plan: SensePlan, rows: pa.Table, name: str) -> Iterator[Surveyed]:
    if len(rows):
        neighbouring = column_matrix(rows[LOCAL])[:, :NEIGHBOURING].copy()
        narrow = pa.table({SENSE: rows[SENSE], LOCAL: matrix_column(neighbouring)})
        yield write_whole(narrow, scratch_file(files.join(plan.scratch, "sharing"), name)), frequencies(neighbouring)


def survey_chosen(plan: SensePlan, path: str, parts: Sequence[TablePart]) -> Iterator[Surveyed]:
    """Of one shard's rows, which are the `parts` of one file."""
    return _survey(plan, read_together(list(parts), [SENSE, LOCAL]), files.name_of(path).partition(".")[0])


def survey_carried(plan: SensePlan, carried: Carried, bucket: int) -> Iterator[Surveyed]:
    if rows := carried.rows(bucket, [LOCAL]):
        waiting = awaits_rescoring(plan, rows, plan.model.load(INVENTORY))
        yield from _survey(
            plan, rows.table.filter(~waiting) if plan.only_retrains else rows.settled, f"carried-{bucket}"
        )


def count(senses: int, surveyed: TablePart, features: Array) -> Counted:
    rows = surveyed.read()
    return Counted.of(rows[SENSE].to_numpy(), column_matrix(rows[LOCAL]), features, senses)


def share(plan: SensePlan, features: Array, counted: Counted | None) -> str:
    """Fit the shared model, and name its file; "" if there are no rows."""
    if counted is None:
        return ""
    model = plan.model
    return model.with_part(SHARED, fit_shared(model.load(WORDNET), model.load(INVENTORY), features, counted)).file(
        SHARED
    )

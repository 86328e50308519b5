"""The stages that fit the statistics shared between related senses, for a run over all words.

Each file of rows is counted by itself, and the counts are summed. The rows are read twice: a survey finds the common
features, and a second pass counts those for each sense.
"""

from collections.abc import Iterator, Sequence

import pyarrow as pa
from scipy import sparse

from ...analysis.features import NEIGHBOURING
from ...core.arrays import Ints
from ...evidence.model_parts import INVENTORY, WORDNET
from ...evidence.sharing import SHARED, SharedCounts, feature_frequencies, fit_shared
from ...storage import files
from ...storage.ownership import scratch_file
from ...storage.parts import TablePart, column_matrix, matrix_column, read_together, write_whole
from .plan import SensePlan
from .retraining import awaits_rescoring
from .rows import LOCAL, SENSE, Carried

Surveyed = tuple[TablePart, sparse.csr_array]  # a file of senses and features, and its `frequencies`


def _survey(plan: SensePlan, rows: pa.Table, name: str) -> Iterator[Surveyed]:
    if len(rows):
        neighbouring = column_matrix(rows[LOCAL])[:, :NEIGHBOURING].copy()
        narrow = pa.table({SENSE: rows[SENSE], LOCAL: matrix_column(neighbouring)})
        yield (
            write_whole(narrow, scratch_file(files.join(plan.scratch, "sharing"), name)),
            feature_frequencies(neighbouring),
        )


def survey_chosen(plan: SensePlan, path: str, parts: Sequence[TablePart]) -> Iterator[Surveyed]:
    """Store the senses and neighbouring tokens of a shard's selected rows, and count the tokens' frequencies."""
    return _survey(plan, read_together(list(parts), [SENSE, LOCAL]), files.name_of(path).partition(".")[0])


def survey_carried(plan: SensePlan, carried: Carried, bucket: int) -> Iterator[Surveyed]:
    """Store the senses and neighbouring tokens of a partition's rows from earlier updates, and count the tokens."""
    if rows := carried.rows(bucket, [LOCAL]):
        is_waiting = awaits_rescoring(plan, rows, plan.model.load(INVENTORY))
        training = rows.table.filter(~is_waiting) if plan.only_retrains else rows.fixed
        yield from _survey(plan, training, f"carried-{bucket}")


def count(senses: int, surveyed: TablePart, features: Ints) -> SharedCounts:
    """Count how often each of `features` occurs with each sense, in one file of senses and neighbouring tokens."""
    rows = surveyed.read()
    return SharedCounts.of(rows[SENSE].to_numpy(), column_matrix(rows[LOCAL]), features, senses)


def share(plan: SensePlan, features: Ints, counted: SharedCounts | None) -> str:
    """Fit and store the statistics that related senses share. Return the file's name, or "" if there are no rows."""
    if counted is None:
        return ""
    model = plan.model
    shared = fit_shared(model.load(WORDNET), model.load(INVENTORY), features, counted)
    return model.with_part(SHARED, shared).file(SHARED)

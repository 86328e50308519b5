"""The labels of a run of whole texts."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ...core.hashing import to_hex
from ...tagging.decisions import ORIGINS, REVIEW, SEED
from ..sentences.labelling import kept_columns
from ..sentences.tables import CLASSIFY, LabelScheme, text_columns
from .candidates import PARTNER
from .given import GivenTexts, Role


def label_table(
    task: LabelScheme, given: GivenTexts, rows: pa.Table | None, origins: Sequence[str], keep: Sequence[str]
) -> pa.Table:
    """A person's rows, then the chosen ones. It is a valid table for `train`."""
    names = pa.array(task.labels)
    columns = text_columns(task.name)
    count = len(given.label)
    partners = [] if task.name == CLASSIFY else [PARTNER["source"], PARTNER["doc_id"]]
    own = pa.table(
        {
            "id": given.id,
            **dict(zip(columns, (given.text, given.text_b), strict=False)),
            "label": names.take(given.label),
            "confidence": np.ones(count, np.float32),
            "round": np.zeros(count, np.int16),
            "origin": pa.array(ORIGINS).take(np.where(given.role == Role.SEED, SEED, REVIEW)),
            **{name: getattr(given, name) for name in ("source", "doc_id", "doc_start")},
            **{name: pa.nulls(count, pa.string()) for name in (*partners, *keep)},
            **({} if given.kept is None else kept_columns(pa.table({"kept": given.kept}), keep)),
        }
    ).filter(given.role <= Role.REVIEWED)
    if not rows:
        return own
    rows = rows.drop_columns("features").sort_by([("round", "ascending"), ("id", "ascending")])
    grown = {
        "id": to_hex(rows["id"].to_numpy()),
        **{name: rows[side] for name, side in zip(columns, ("text", PARTNER["text"]), strict=False)},
        "label": names.take(rows["sense"]),
        "origin": pa.array(origins).take(rows["origin"]),
    } | kept_columns(rows, keep)
    table = pa.table({name: grown[name] if name in grown else rows[name] for name in own.column_names})
    return pa.concat_tables([own, table.cast(own.schema)])

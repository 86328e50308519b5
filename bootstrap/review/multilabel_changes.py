"""Compare two versions of the labels of a multi-label run, which has a row for each text and class."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ..run.state import RunState
from ..tasks.sentences.label_sets import join_cell
from .lines import label_items, senses_by_id

_CLASSES_SHOWN = 20
_TEXTS_SHOWN = 20


class ClassChanges(NamedTuple):
    """How many texts gained one class, and how many lost it."""

    label: str
    added: int
    dropped: int


class ChangedText(NamedTuple):
    """A text with its label cells before and after."""

    text: str
    before: str
    after: str


@dataclass(frozen=True)
class SetChanges:
    """The difference between two versions of a multi-label run's labels."""

    added: int  # rows
    dropped: int
    texts: int  # that gained or lost a row
    classes: list[ClassChanges]  # those that changed most
    examples: list[ChangedText]  # of the changed texts that still have a row


def _changed_texts(ids: pa.Array, before: pa.Table, run: RunState) -> list[ChangedText]:
    """Quote the texts with these ids, which must have rows in the run's present labels."""
    after = pa.concat_tables(table.filter(pc.field("id").isin(ids)) for table in label_items(run))
    before = before.filter(pc.field("id").isin(ids))
    changed = []
    for text_id in ids.to_pylist():
        old = before.filter(pc.field("id") == text_id)
        new = after.filter(pc.field("id") == text_id)
        text = new["text"][0].as_py()
        changed.append(ChangedText(text, join_cell(old["sense"].to_pylist()), join_cell(new["sense"].to_pylist())))
    return changed


def set_changes(before: pa.Table, run: RunState) -> SetChanges:
    """Compare a run's present labels with an earlier snapshot of them from `senses_by_id`."""
    after = senses_by_id(run)
    added = after.join(before, ["id", "sense"], join_type="left anti")
    dropped = before.join(after, ["id", "sense"], join_type="left anti")
    gained = Counter(added["sense"].to_pylist())
    lost = Counter(dropped["sense"].to_pylist())
    most_changed = (gained + lost).most_common(_CLASSES_SHOWN)
    classes = [ClassChanges(label, gained[label], lost[label]) for label, _ in most_changed]

    changed = pa.concat_tables([added, dropped])["id"].unique()
    quotable = changed.filter(pc.is_in(changed, after["id"].combine_chunks()))
    examples = _changed_texts(quotable.sort()[:_TEXTS_SHOWN], before, run)
    return SetChanges(len(added), len(dropped), len(changed), classes, examples)

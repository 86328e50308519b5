"""What the report says of each class of whole texts: its share, keywords and lines."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.analysis.keywords import keywords_of_senses
from sensegrow.bootstrap.core.arrays import rank_in_run
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, LEXICON, WORD_STATISTICS
from sensegrow.bootstrap.inventory.verdicts import BETWEEN_SIDES
from sensegrow.bootstrap.review.lines import ITEMS, as_items, label_items
from sensegrow.bootstrap.rounds.asking.pool import IS_UNLISTED
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.classes.plan import published_doubts
from sensegrow.pages.lines import UNLISTED_LINES, Line, SenseDetail, WordDetail, whole

_LINES = 4  # of each kind for a class
_KEYWORDS = 8
_KEYWORD_ROWS = 300
_KEYWORD_CHARACTERS = 900


def _lines(rows: pa.Table, label: str, order: str, with_ids: bool) -> list[Line]:
    own = rows.filter(pc.equal(rows["sense"], label)).sort_by([("confidence", order), ("id", "ascending")])[:_LINES]
    return _as_lines(own, with_ids)


def _as_lines(rows: pa.Table, with_ids: bool) -> list[Line]:
    return [
        (*whole(row["text"].replace(BETWEEN_SIDES, " ‖ ")), round(row["confidence"], 2), row["id"] * with_ids)
        for row in rows.to_pylist()
    ]


def class_doubts(run: RunState) -> pa.Table:
    """The last round's doubts that are no rows."""
    doubts = published_doubts(run)
    return as_items(doubts.filter(pc.invert(doubts["is_row"]))) if doubts else ITEMS.empty_table()


def _unlisted(run: RunState, with_ids: bool) -> list[Line]:
    doubts = published_doubts(run)
    if doubts is None or IS_UNLISTED not in doubts.column_names:
        return []
    return _as_lines(as_items(doubts.filter(doubts[IS_UNLISTED])).sort_by("id")[:UNLISTED_LINES], with_ids)


def _keywords(rows: pa.Table, labels: list[str], model: Model) -> list[list[str]]:
    label = pc.index_in(rows["sense"], pa.array(labels)).to_numpy()
    order = np.lexsort((rows["id"].to_numpy(), label))
    order = order[rank_in_run(label[order]) < _KEYWORD_ROWS]
    if not len(order):
        return [[] for _ in labels]
    sides = [(text[:_KEYWORD_CHARACTERS], "", "") for text in rows["text"].take(order).to_pylist()]
    vectors = model.load(WORD_STATISTICS).vectors
    return keywords_of_senses(
        sides, label[order], np.zeros(len(labels), np.int64), model.load(LEXICON), vectors, _KEYWORDS
    )


def class_details(run: RunState, model: Model, with_ids: bool) -> WordDetail:
    """The least confident lines are the last round's doubts, which need not be rows."""
    rows = pa.concat_tables(label_items(run))
    inventory = model.load(INVENTORY)
    doubtful = pa.concat_tables([rows, class_doubts(run)])
    labels = inventory.sense.to_pylist()
    seen = {each.label: each.texts for each in run.findings.classes}
    details = []
    counts = Counter(rows["sense"].to_pylist())
    for label, description, words in zip(
        labels, inventory.description.to_pylist(), _keywords(rows, labels, model), strict=True
    ):
        high = _lines(rows, label, "descending", with_ids)
        count = counts[label]
        low = [each for each in _lines(doubtful, label, "ascending", with_ids) if each not in high]
        details.append(
            SenseDetail(label, description, count, seen.get(label, 0), words if count > 2 else [], high, low)
        )
    return WordDetail("", details, unlisted=_unlisted(run, with_ids))

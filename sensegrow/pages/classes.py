"""What the report says of each class of whole texts: its share, keywords and lines."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.analysis.keywords import keywords_of_senses
from sensegrow.bootstrap.core.arrays import rank_in_run
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.tagging.labels import BETWEEN_SIDES, SCHEMA, as_occurrences
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.sentences.growing.plan import published_doubts
from sensegrow.bootstrap.text.shards import read_parquet
from sensegrow.pages.words import Line, SenseDetail

_LINES, _WIDTH = 4, 300  # of each kind for a class; and their characters
_KEYWORDS, _KEYWORD_ROWS = 8, 300


def _shortened(text: str) -> str:
    return text if len(text) <= _WIDTH else text[:_WIDTH] + "…"


def _lines(rows: pa.Table, label: str, order: str) -> list[Line]:
    own = rows.filter(pc.equal(rows["sense"], label)).sort_by([("confidence", order), ("id", "ascending")])[:_LINES]
    texts = (_shortened(text.replace(BETWEEN_SIDES, " ‖ ")) for text in own["text"].to_pylist())
    return [(text, "", "", round(sure, 2)) for text, sure in zip(texts, own["confidence"].to_pylist(), strict=True)]


def _keywords(rows: pa.Table, labels: list[str], model: Model) -> list[list[str]]:
    label = pc.index_in(rows["sense"], pa.array(labels)).to_numpy()
    order = np.lexsort((rows["id"].to_numpy(), label))
    if not len(order := order[rank_in_run(label[order]) < _KEYWORD_ROWS]):
        return [[] for _ in labels]
    sides, vectors = (
        [(text[: 3 * _WIDTH], "", "") for text in rows["text"].take(order).to_pylist()],
        model.load_word_statistics().vectors,
    )
    return keywords_of_senses(
        sides, label[order], np.zeros(len(labels), np.int64), model.load_lexicon(), vectors, _KEYWORDS
    )


def class_details(run: RunFolder, model: Model) -> list[SenseDetail]:
    """The least confident lines are the last round's doubts, which need not be rows."""
    rows = pa.concat_tables([SCHEMA.empty_table(), *(as_occurrences(read_parquet(path)) for path in run.label_files())])
    inventory, columns, doubts = model.load_inventory(), ["id", "text", "sense", "confidence"], published_doubts(run)
    labels, seen = inventory.sense.to_pylist(), {each.label: each.texts for each in run.findings.classes}
    rows = rows.select(columns)
    doubtful = (
        pa.concat_tables([rows, doubts.filter(pc.invert(doubts["is_row"])).select(columns).cast(rows.schema)])
        if doubts
        else rows
    )
    details, counts = [], Counter(rows["sense"].to_pylist())
    for label, description, words in zip(
        labels, inventory.description.to_pylist(), _keywords(rows, labels, model), strict=True
    ):
        high, count = _lines(rows, label, "descending"), counts[label]
        low = [each for each in _lines(doubtful, label, "ascending") if each not in high]
        details.append(
            SenseDetail(label, description, count, seen.get(label, 0), words if count > 2 else [], high, low)
        )
    return details

"""The records that the HTML report holds for each word or class, and the code that builds them for classes.

The page's scripts read these records by the names or the order of their fields.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.analysis.keywords import keywords_of_senses
from sensegrow.bootstrap.core.arrays import rank_in_run
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, LEXICON, WORD_STATISTICS
from sensegrow.bootstrap.inventory.verdicts import BETWEEN_SIDES
from sensegrow.bootstrap.review.lines import ITEMS, as_items, label_items
from sensegrow.bootstrap.rounds.questions import IS_UNLISTED
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.classes.plan import published_doubts

UNLISTED_LINES = 8  # quoted for a word, of its occurrences that fit no listed sense
_SIDE = 44  # characters of context on each side of an occurrence
_WHOLE = 300  # characters of a text that has no marked word
_LINES = 4  # most confident, and least confident, that are quoted for a class
_KEYWORDS = 8
_KEYWORD_ROWS = 300  # of a class, from which its keywords are taken
_KEYWORD_CHARACTERS = 900

Sides = tuple[str, str, str]  # the text before an occurrence, the occurrence, and the text after it


class Line(NamedTuple):
    """A concordance line of the report. For a text with no target word, the text is in `before`."""

    before: str
    occurrence: str
    after: str
    confidence: float
    id: str  # of its row, if the page can correct it; otherwise ""


def sides(text: str, start: int, end: int, width: int = _SIDE) -> Sides:
    """Return (left context, `text[start:end]`, right context), each context cut between words to fit `width`."""
    before = text[max(start - width, 0) : start]
    after = text[end : end + width]
    if start > width and " " in before:
        before = before.partition(" ")[2]
    if end + width < len(text):
        after = after.rpartition(" ")[0] or after
    return before, text[start:end], after


def whole(text: str) -> Sides:
    """Return a text with no target word as a concordance triple: (the text, shortened if long, "", "")."""
    return text if len(text) <= _WHOLE else text[:_WHOLE] + "…", "", ""


@dataclass
class SenseDetail:
    """The counts, keywords and concordance lines of one sense or class."""

    name: str
    gloss: str
    rows: int
    seen: int  # occurrences in the scanned text
    keywords: list[str] = field(default_factory=list)
    high: list[Line] = field(default_factory=list)  # the most confident
    low: list[Line] = field(default_factory=list)  # the least confident


@dataclass
class Confused:
    """Two senses that the model confuses, for the report.

    With `by_gold`, `sense` was predicted where `rival` is right. Otherwise they are the best and the second best sense
    of occurrences that the model is unsure of.
    """

    sense: str
    rival: str
    count: int
    by_gold: bool
    lines: list[Line]


@dataclass
class WordDetail:
    """A word's section of the report. A text classification run has a single section, with an empty lemma."""

    lemma: str
    senses: list[SenseDetail]
    estimate: float | None = None  # of its accuracy: the mean confidence of the occurrences that were seen
    confused: list[Confused] = field(default_factory=list)
    forms: list[str] = field(default_factory=list)  # by which a search finds it too
    unlisted: list[Line] = field(default_factory=list)  # that fit none of a user's senses


def _lines(rows: pa.Table, label: str, order: str, with_ids: bool) -> list[Line]:
    of_class = rows.filter(pc.equal(rows["sense"], label))
    return _as_lines(of_class.sort_by([("confidence", order), ("id", "ascending")])[:_LINES], with_ids)


def _as_lines(rows: pa.Table, with_ids: bool) -> list[Line]:
    lines = []
    for row in rows.to_pylist():
        text = row["text"].replace(BETWEEN_SIDES, " ‖ ")
        lines.append(Line(*whole(text), round(row["confidence"], 2), row["id"] if with_ids else ""))
    return lines


def class_doubts(run: RunState) -> pa.Table:
    """Return the texts that the last round was unsure of and that are not among the labels."""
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
    contexts = [(text[:_KEYWORD_CHARACTERS], "", "") for text in rows["text"].take(order).to_pylist()]
    vectors = model.load(WORD_STATISTICS).vectors
    return keywords_of_senses(
        contexts, label[order], np.zeros(len(labels), np.int64), model.load(LEXICON), vectors, _KEYWORDS
    )


def class_details(run: RunState, model: Model, with_ids: bool) -> WordDetail:
    """Build the report's section with each class's counts, keywords, and most and least confident texts.

    The least confident need not be among the run's labels. `with_ids` adds the ids by which a user corrects texts.
    """
    rows = pa.concat_tables(label_items(run))
    inventory = model.load(INVENTORY)
    doubtful = pa.concat_tables([rows, class_doubts(run)])
    labels = inventory.sense.to_pylist()
    seen = {figures.label: figures.texts for figures in run.findings.classes}
    details = []
    counts = Counter(rows["sense"].to_pylist())
    for label, description, words in zip(
        labels, inventory.description.to_pylist(), _keywords(rows, labels, model), strict=True
    ):
        high = _lines(rows, label, "descending", with_ids)
        count = counts[label]
        low = [line for line in _lines(doubtful, label, "ascending", with_ids) if line not in high]
        details.append(
            SenseDetail(label, description, count, seen.get(label, 0), words if count > 2 else [], high, low)
        )
    return WordDetail("", details, unlisted=_unlisted(run, with_ids))

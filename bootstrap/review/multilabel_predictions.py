"""Predict the classes of a multi-label run's own texts, and list texts with all of their classes."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Floats, first_occurrence_indices
from ..core.hashing import from_hex
from ..run.state import RunState
from ..tagging.model import Model
from ..tasks.multilabel.prior import THRESHOLD
from ..tasks.sentences.label_sets import SEPARATOR
from ..tasks.sentences.model import SentenceModel
from .class_predictions import CorpusPredictions, candidate_columns, score_corpus
from .lines import ITEMS, label_items

# A row for each text and one of its classes, the `label`. `confidence` is of that, and `sense` has all its classes.
GIVEN_LABELS = ITEMS.append(pa.field("label", pa.string()))


@dataclass(frozen=True)
class PredictedSets(CorpusPredictions):
    """Predictions whose `table` has the columns of `Item`. Its `sense` and `confidence` are of a text's whole set."""

    labels: tuple[str, ...]
    probabilities: Floats  # (texts, classes)

    def given(self) -> pa.Table:
        """Return the labels that the model gives, with the schema `GIVEN_LABELS`."""
        text, label = np.nonzero(self.probabilities >= THRESHOLD)
        rows = self.table.take(text)
        columns = {name: rows[name] for name in ITEMS.names}
        columns["confidence"] = self.probabilities[text, label].astype(np.float64).round(4)
        columns["label"] = pa.array(self.labels).take(label)
        return pa.table(columns).cast(GIVEN_LABELS)


def predict_sets(run: RunState, model: Model) -> PredictedSets:
    """Predict the classes of all of a run's texts with its final model, or of a random sample of them."""
    classifier = SentenceModel.of_run(model)
    labels = classifier.task.labels
    scored = score_corpus(run, model)
    tables = [ITEMS.empty_table()]
    probabilities = [np.zeros((0, len(labels)), np.float32)]
    for candidates, scores in scored.batches:
        sets = classifier.decided(scores)
        assert sets.confidence is not None
        predicted = {"sense": sets.cells(), "confidence": sets.confidence.astype(np.float64).round(4)}
        tables.append(pa.table(candidate_columns(candidates) | predicted).cast(ITEMS))
        probabilities.append(sets.probabilities().astype(np.float32))
    table = pa.concat_tables(tables).combine_chunks()
    return PredictedSets(table, scored.is_sample, labels, np.concatenate(probabilities))


def published_labels(run: RunState, only: pa.Array | None = None) -> pa.Table:
    """Return the rows of `labels/` with the schema `GIVEN_LABELS`: all, or those of the classes in `only`."""
    rows = pa.concat_tables(label_items(run))
    wanted = rows if only is None else rows.filter(pc.field("sense").isin(only))
    siblings = rows.select(["id", "sense"]).filter(pc.field("id").isin(wanted["id"].unique()))
    by_text = siblings.sort_by("sense").group_by("id", use_threads=False).aggregate([("sense", "list")])
    cells = pc.binary_join(by_text["sense_list"], SEPARATOR).take(pc.index_in(wanted["id"], by_text["id"]))
    columns = {name: wanted[name] for name in ITEMS.names} | {"sense": cells, "label": wanted["sense"]}
    return pa.table(columns).cast(GIVEN_LABELS)


@dataclass(frozen=True)
class CorrectableSets:
    """What a reviewer can search and correct: the predicted texts, and any others that `labels/` has."""

    labels: pa.Table  # with the schema `GIVEN_LABELS`, the least confident first
    texts: pa.Table  # one row for each, with the columns of `Item`

    @staticmethod
    def of(run: RunState, predictions: PredictedSets) -> "CorrectableSets":
        others = published_labels(run).filter(~pc.field("id").isin(predictions.table["id"].combine_chunks()))
        labels = pa.concat_tables([predictions.given(), others])
        first_rows = first_occurrence_indices(from_hex(others["id"].combine_chunks()))
        texts = pa.concat_tables([predictions.table, others.take(first_rows).select(ITEMS.names)])
        return CorrectableSets(labels.sort_by([("confidence", "ascending"), ("id", "ascending")]), texts)

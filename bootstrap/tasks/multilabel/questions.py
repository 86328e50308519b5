"""Active learning for several classes: ask about texts with doubtful classes that are like many other such texts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.hashing import to_hex
from ...core.settings import Settings
from ...inventory.verdicts import ITEM_COLUMNS
from ...rounds.questions import greedy_coverage, sampling_keys
from ...rounds.teachers import function_budget
from ...tagging.model import Model
from ..sentences.sources import Scheme
from .labelling import LabelledTexts
from .model import ClassSets, confidence_of_sets

_CONSIDERED = 2000  # texts; the work grows with the square of this
_FEWEST_QUESTIONS = 400
# One question in so many is drawn at random, since the model has no doubt where it is blind to a class.
_AT_RANDOM = 3


def choose_questions(labelled: LabelledTexts, model: Model, settings: Settings) -> pa.Table:
    """Return a table of questions about some of a sample's texts, the best first."""
    probabilities = labelled.probabilities
    # The standard deviation of the number of classes. Its square would favour long texts too much.
    doubt = np.sqrt((probabilities * (1 - probabilities)).sum(axis=1)) * ~labelled.is_answered
    most = max(_FEWEST_QUESTIONS, function_budget(settings))
    open_rows = np.flatnonzero(~labelled.is_answered)
    lot = sampling_keys(labelled.texts["repeat"].to_numpy()[open_rows], settings.random_seed)
    drawn = open_rows[np.argsort(lot, kind="stable")[: most // _AT_RANDOM]]
    doubtful = np.argsort(-doubt, kind="stable")[: min(_CONSIDERED, np.count_nonzero(~labelled.is_answered))]
    rows = np.append(doubtful, np.flatnonzero(labelled.is_answered)[:_CONSIDERED])
    vectors = labelled.vectors[rows]
    chosen = rows[greedy_coverage(vectors @ vectors.T, doubt[rows], labelled.is_answered[rows], most)]
    places = np.minimum((_AT_RANDOM - 1) * np.arange(1, len(drawn) + 1), len(chosen))
    rows = np.array(list(dict.fromkeys(np.insert(chosen, places, drawn).tolist())), np.int64)

    texts = labelled.texts.take(rows)
    predicted = ClassSets.of(Scheme.of(model).task, probabilities[rows])
    nothing = pa.repeat("", len(rows))
    columns = {
        "id": to_hex(texts["id"].to_numpy()),
        "lemma": nothing,
        "pos": nothing,
        "start": np.zeros(len(rows), np.int32),
        "end": pc.utf8_length(texts["text"]),
        "sense": pa.array(predicted.cells(), pa.string()),
        "confidence": confidence_of_sets(probabilities[rows]).astype(np.float64).round(4),
        "repeat": texts["repeat"],
    }
    return pa.table({name: texts[name] for name in ITEM_COLUMNS if name not in columns} | columns)

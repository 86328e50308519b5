"""Predict the classes of a run's own texts with its final model: the one that `tag` and `sentences predict` use.

The texts are the run's stored candidates. They carry their features, so no encoder has to read them again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.hashing import hash_pair, to_hex
from ..inventory.verdicts import BETWEEN_SIDES
from ..run.folder import CANDIDATES
from ..run.manifest import CandidateFile
from ..run.state import RunState
from ..storage.parts import TablePart
from ..tagging.model import Model
from ..tasks.classes.candidates import PARTNER, CandidatePlan, features_of
from ..tasks.classes.parts import GIVEN
from ..tasks.sentences.model import SentenceModel
from ..tasks.sentences.predictions import ItemScores
from ..tasks.sentences.tables import Items
from .lines import ITEMS

MAX_TEXTS = 20_000  # of a larger run, a random sample of about this size is predicted
_MAX_FILES = 200  # of candidates, that the sample is drawn from
_BATCH_TEXTS = 2000  # bounds the memory of the vote of nearest neighbours
_SAMPLE_SALT = 32

NO_CLASS = ""  # the `sense` of a text that fits no class, and that `tag` abstains on
# The columns of `Item`, in which `sense` is the predicted class, and the second best class.
PREDICTIONS = ITEMS.append(pa.field("rival", pa.string()))


@dataclass(frozen=True)
class CorpusPredictions:
    """The final model's predictions for all of a run's texts or pairs, or for a random sample of them."""

    table: pa.Table  # with the schema `PREDICTIONS`
    is_sample: bool


@dataclass(frozen=True)
class ScoredCorpus:
    """The final model's scores for all of a run's candidates, or for a random sample of them."""

    batches: Iterable[tuple[pa.Table, ItemScores]]  # computed as they are read, and so only once
    is_sample: bool


def _sides(candidates: pa.Table) -> list[pa.ChunkedArray]:
    """Return the column of the texts, or the two columns of the pairs."""
    return [candidates[name] for name in ("text", PARTNER["text"]) if name in candidates.column_names]


def _load_scorer(run: RunState, model: Model) -> Callable[[pa.Table], ItemScores]:
    """Return a function that scores candidates, from their stored features if those are the model's."""
    features_hash = CandidatePlan.of(run, run.model(), scratch="").features
    if all(file.features == features_hash for file in run.candidates):
        score_features = SentenceModel.of_run(model).feature_scorer()
        return lambda candidates: score_features(features_of(candidates))
    # An unfinished `grow` has already stored the features of the next model.
    score_texts = SentenceModel.of_run(model).scorer()
    return lambda candidates: score_texts(Items(tuple(side.to_pylist() for side in _sides(candidates))))


def _sampled_batches(run: RunState, files: Sequence[CandidateFile], share: float) -> Iterator[pa.Table]:
    """Yield a random `share` of the candidates in these files, without the pairs that a rule wrote."""
    for file in files:
        candidates = TablePart(run.path(CANDIDATES, file.name)).read()
        lot = hash_pair(candidates["id"].to_numpy(), _SAMPLE_SALT) / 2.0**64
        is_from_corpus = candidates["made"].to_numpy() == 0
        sampled = candidates.filter(is_from_corpus & (lot <= share))
        for start in range(0, len(sampled), _BATCH_TEXTS):
            yield sampled.slice(start, _BATCH_TEXTS)


def score_corpus(run: RunState, model: Model) -> ScoredCorpus:
    """Score a run's texts, or a random sample of about `MAX_TEXTS`. A run that stores no texts gives no batches."""
    all_files = [file for file in run.candidates if file.shard != GIVEN]
    if not all_files:
        return ScoredCorpus((), is_sample=False)
    chosen = np.random.default_rng(_SAMPLE_SALT).permutation(len(all_files))[:_MAX_FILES]
    files = [all_files[index] for index in sorted(chosen)]
    share = MAX_TEXTS / max(sum(file.rows for file in files), 1)

    score = _load_scorer(run, model)
    batches = ((batch, score(batch)) for batch in _sampled_batches(run, files, share))
    return ScoredCorpus(batches, is_sample=share < 1 or len(files) < len(all_files))


def candidate_columns(candidates: pa.Table) -> dict[str, pa.Array | pa.ChunkedArray]:
    """Return the columns of `Item` for some candidates, all but `sense` and `confidence`."""
    blank = pa.repeat("", len(candidates))
    return {
        "id": to_hex(candidates["id"].to_numpy()),
        "source": candidates["source"],
        "doc_id": candidates["doc_id"],
        "text": pc.binary_join_element_wise(*_sides(candidates), BETWEEN_SIDES),
        "start": pa.repeat(0, len(candidates)),
        "end": pc.utf8_length(candidates["text"]),
        "doc_start": candidates["doc_start"],
        "lemma": blank,
        "pos": blank,
    }


def _as_predictions(candidates: pa.Table, scores: ItemScores, classifier: SentenceModel) -> pa.Table:
    """Turn the scores of some candidates into a table with the schema `PREDICTIONS`."""
    decided = classifier.decided(scores)
    assert decided.confidence is not None
    labels = pa.array(classifier.task.labels)
    other_scores = scores.values.copy()
    other_scores[np.arange(len(candidates)), decided.values] = -np.inf
    predicted = {
        "sense": pc.if_else(scores.unlisted > 0, NO_CLASS, labels.take(decided.values)),
        "confidence": decided.confidence.astype(np.float64).round(4),
        "rival": labels.take(other_scores.argmax(axis=1)),
    }
    return pa.table(candidate_columns(candidates) | predicted).cast(PREDICTIONS)


def predict_corpus(run: RunState, model: Model) -> CorpusPredictions:
    """Predict the class and the second best class of a run's texts. A run that stores no texts gives no rows."""
    classifier = SentenceModel.of_run(model)
    scored = score_corpus(run, model)
    tables = [_as_predictions(candidates, scores, classifier) for candidates, scores in scored.batches]
    table = pa.concat_tables([PREDICTIONS.empty_table(), *tables])
    return CorpusPredictions(table.combine_chunks(), scored.is_sample)

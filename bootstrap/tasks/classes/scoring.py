"""Score candidates in a round: by the descriptions, the other texts, a classifier that has not seen them, and votes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Array, find, softmax
from ...core.hashing import to_hex
from ...evidence.model_parts import INVENTORY
from ...evidence.teacher import TEACHER
from ...evidence.votes import LEARNED, Votes
from ...inventory.verdicts import BETWEEN_SIDES, ITEM_COLUMNS
from ...learners.calibration import probabilities, sigmoid
from ...rounds.asking.pool import CHANCES, IS_UNLISTED, POPULATION, lots, margin_doubt, pooled
from ...rounds.tally import Tally, rule_figures
from ...run.findings import RuleFigures
from ...storage import bundles
from ...storage.parts import matrix_column
from ...tagging.decisions import CLASSIFIER, FIRST_RULE, ORIGINS, Abstention, Decisions
from ...tagging.model import Model
from ...tagging.recalibration import RECALIBRATION
from ..sentences.heads import Head
from ..sentences.scheme import DESCRIPTIONS
from .adapting import answered
from .answers import SHARPNESS
from .candidates import PARTNER, features_of, votes_of
from .confidence import classifier_weight
from .given import GIVEN_TEXTS
from .parts import BELIEFS, SEED_HEAD, Voters

FOLDS = 2


def fold_of(candidates: pa.Table) -> Array:
    return candidates["repeat"].to_numpy() % np.uint64(FOLDS)


def _as_one(candidates: pa.Table) -> pa.ChunkedArray:
    if PARTNER["text"] not in candidates.column_names:
        return candidates["text"]
    return pc.binary_join_element_wise(candidates["text"], candidates[PARTNER["text"]], BETWEEN_SIDES)


@dataclass(frozen=True)
class ScoredTexts:
    candidates: pa.Table
    vectors: Array  # in the descriptions' space; pairs have none
    chances: Array  # (candidates, labels), before any adjustment
    votes: Sequence[Votes]
    decided: Decisions
    if_listed: Array  # (candidates,) the confidence, were it known that the text is of some class

    def calibrated(self) -> Array:
        """(candidates, labels): the best has its confidence, and the others share the rest by their scores."""
        count, labels = self.chances.shape
        offsets = np.arange(count + 1) * labels
        odds = self.chances.ravel() ** SHARPNESS
        shared = probabilities(odds, offsets, offsets[:-1] + self.decided.sense, self.if_listed)
        return shared.reshape(count, labels).astype(np.float32)


class ClassScorer:
    """All that scoring needs. `held_out` names, for each fold, the head that was trained without it."""

    def __init__(self, model: Model, held_out: Sequence[Sequence[str]]) -> None:
        self.inventory = model.load(INVENTORY)
        voters = Voters.of(model)
        given = model.load(GIVEN_TEXTS)
        names = [name for own in held_out for name in own] or [*filter(None, [model.file(SEED_HEAD)])]
        self._heads = [bundles.load(Head, model.path(name)) for name in names]
        self._descriptions = model.get(DESCRIPTIONS)
        self._beliefs = model.get(BELIEFS)
        self._head_weight = classifier_weight(len(self.inventory.sense)) if self._descriptions else 1
        self._settled = given.settled if given else np.zeros(0, np.uint64)
        self._asked, self._answer, trust = answered(model)
        learned = model.get(LEARNED)
        judged = model.get(RECALIBRATION)
        self._rules = len(voters.names)
        self.weights = dict(zip(voters.names, voters.weights.tolist(), strict=True)) | (
            learned.weight if learned else {}
        )
        self.weights |= {TEACHER.name: trust} if len(self._asked) else {}
        self._adjustments = [self._beliefs.signs.adjustment(self._head_weight * bool(names))] if self._beliefs else []
        self._adjustments += [judged.of_senses(self.inventory)] if judged else []

    @property
    def origins(self) -> list[str]:
        return [*ORIGINS, *(f"rule:{name}" for name in self.weights)]

    def _votes(self, candidates: pa.Table) -> list[Votes]:
        taught = np.append(self._answer, -1)[find(self._asked, candidates["repeat"].to_numpy())]
        return [*votes_of(candidates, self._rules), *[Votes.of(taught)] * bool(len(self._asked))]

    def _scores(self, candidates: pa.Table) -> tuple[Array, Array]:
        """The candidates' vectors, and their scores without the votes."""
        features = features_of(candidates)
        fold = fold_of(candidates)
        vectors, scores = (np.zeros((len(candidates), width), np.float32) for width in (1, len(self.inventory.sense)))
        if self._descriptions and self._beliefs:
            vectors = self._descriptions.space(features)
            scores += self._descriptions.of_vectors(vectors) + self._beliefs.of(
                candidates["repeat"].to_numpy(), vectors
            )
        for number, head in enumerate(self._heads):
            rows = np.flatnonzero((fold % len(self._heads) == number) & (candidates["made"].to_numpy() == 0))
            scores[rows] += self._head_weight * head.scores(features.take(rows))
        return vectors, scores

    def judge(self, candidates: pa.Table) -> ScoredTexts | None:
        """Decide the candidates that no person has. None if there are none."""
        candidates = candidates.filter(find(self._settled, candidates["repeat"].to_numpy()) < 0)
        if not len(candidates):
            return None
        (vectors, scores) = self._scores(candidates)
        votes = self._votes(candidates)
        made = candidates["made"].to_numpy()
        for own, weight in zip(votes, self.weights.values(), strict=True):
            scores[own.row, own.sense] += weight
        chances = softmax(scores, axis=1)
        label = chances.argmax(axis=1)
        confidence = chances.max(axis=1)
        for adjustment in self._adjustments:
            confidence = adjustment.applied(confidence, label)
        if_listed = np.where(made > 0, np.maximum(made, 1 / scores.shape[1]), confidence)
        unlisted = self._descriptions.unlisted.log_odds(vectors) if self._descriptions else np.full(len(label), -np.inf)
        for own, weight in zip(votes, self.weights.values(), strict=True):
            unlisted[own.row[own.sense == label[own.row]]] -= weight
        confidence = (if_listed * sigmoid(-unlisted)).astype(np.float32).round(4)
        origin = np.full(len(label), CLASSIFIER, np.int16)
        for number, (own, weight) in reversed(list(enumerate(zip(votes, self.weights.values(), strict=True)))):
            origin[own.row[(own.sense == label[own.row]) & (weight > 0)]] = FIRST_RULE + number
        decided = Decisions.of(label.astype(np.int32), confidence, origin)
        decided.abstention[unlisted > 0] = Abstention.NO_FIT
        return ScoredTexts(candidates, vectors, chances, votes, decided, if_listed)

    def tally(self, judged: ScoredTexts) -> Tally:
        return Tally.of(np.zeros(len(judged.candidates), np.int64), judged.decided, self.inventory)

    def rule_figures(self, judged: ScoredTexts) -> list[RuleFigures]:
        def quote(rows: Array) -> tuple[list[str], list[int], list[int]]:
            texts = _as_one(judged.candidates.drop_columns("features").take(rows)).to_pylist()
            return texts, [0] * len(rows), [0] * len(rows)

        ids = judged.candidates["id"].to_numpy()
        return rule_figures(self.weights, judged.votes, quote, ids, judged.decided, self.inventory)

    def doubted(self, judged: ScoredTexts, random_seed: int) -> pa.Table:
        """The pool of questions, in the columns of a word's. A pair that a rule wrote is not asked about."""
        decided = judged.decided
        group = np.zeros(len(judged.candidates), np.int32)
        chances = judged.calibrated()
        doubt = margin_doubt(chances) * (judged.candidates["made"].to_numpy() == 0)
        lot = lots(judged.candidates["repeat"].to_numpy(), random_seed)
        rows = pooled(group, doubt, lot, of_texts=True)
        texts = judged.candidates.drop_columns("features").take(rows)
        nothing = pa.repeat("", len(rows))
        own = {
            **{"id": to_hex(texts["id"].to_numpy()), "text": _as_one(texts), "lemma": nothing, "pos": nothing},
            **{"start": group[rows], "end": pc.utf8_length(texts["text"])},
            "sense": self.inventory.sense.take(decided.sense[rows]),
            "confidence": decided.confidence[rows].astype(np.float64).round(4),
            **{"group": group[rows], "number": decided.sense[rows], "doubt": doubt[rows], "repeat": texts["repeat"]},
            "topic": matrix_column(judged.vectors[rows].astype(np.float16)),
            CHANCES: matrix_column(chances[rows]),
            IS_UNLISTED: decided.abstention[rows] == Abstention.NO_FIT,
            "lot": lot[rows],
            POPULATION: np.full(len(rows), np.count_nonzero(doubt)),
        }
        return pa.table({name: texts[name] for name in ITEM_COLUMNS if name not in own} | own)

"""Find the pairs of classes that a text classifier confuses: by its own doubts, or by its known mistakes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from ..rounds.selection import SURE
from .class_examples import Example, distinct_examples, examples_of
from .class_measures import JudgedText
from .class_predictions import NO_CLASS

_EXAMPLES = 3  # of each side of a pair


@dataclass(frozen=True)
class PairSide:
    """The texts of a confused pair of classes that the model gave to one of the two."""

    label: str
    texts: int
    examples: list[Example]


@dataclass(frozen=True)
class ConfusedPair:
    """Two classes that the model confuses. The side with more texts is first."""

    sides: tuple[PairSide, PairSide]

    @property
    def texts(self) -> int:
        return sum(side.texts for side in self.sides)


def ranked_pairs(confusions: Iterable[tuple[str, str, Example]]) -> list[ConfusedPair]:
    """Group (predicted class, other class, text) by the unordered pair of classes, the commonest pair first."""
    by_direction = defaultdict(list)
    for predicted, other, example in confusions:
        by_direction[predicted, other].append(example)

    def side(predicted: str, other: str) -> PairSide:
        examples = by_direction.get((predicted, other), [])
        return PairSide(predicted, len(examples), distinct_examples(examples, _EXAMPLES))

    pairs = []
    for one, other in sorted({tuple(sorted(direction)) for direction in by_direction}):
        smaller, larger = sorted([side(other, one), side(one, other)], key=lambda pair_side: pair_side.texts)
        pairs.append(ConfusedPair((larger, smaller)))
    return sorted(pairs, key=lambda pair: -pair.texts)


def doubted_pairs(predictions: pa.Table) -> list[ConfusedPair]:
    """Count the doubtful predictions by their best and second best class. The least confident are the examples."""
    is_doubtful = (pc.field("confidence") < SURE) & (pc.field("sense") != NO_CLASS)
    doubtful = predictions.filter(is_doubtful).sort_by([("confidence", "ascending"), ("id", "ascending")])
    return ranked_pairs(
        zip(doubtful["sense"].to_pylist(), doubtful["rival"].to_pylist(), examples_of(doubtful), strict=True)
    )


def mistaken_pairs(judged: Sequence[JudgedText]) -> list[ConfusedPair]:
    """Count the wrong predictions by their predicted and their right class."""
    return ranked_pairs(
        (text.predicted, text.truth, Example.of(text.text, text.confidence))
        for text in judged
        if text.predicted != text.truth and NO_CLASS not in (text.predicted, text.truth)
    )


def pairs_by_class(pairs: Sequence[ConfusedPair]) -> dict[str, list[ConfusedPair]]:
    """List each pair under both of its classes, in the given order."""
    by_class = defaultdict(list)
    for pair in pairs:
        for side in pair.sides:
            by_class[side.label].append(pair)
    return by_class

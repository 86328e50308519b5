"""Choose the texts and the keywords that show what is in a class."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..analysis.keywords import keywords_of_senses
from ..core.arrays import rank_in_run
from ..evidence.model_parts import LEXICON, WORD_STATISTICS
from ..inventory.verdicts import BETWEEN_SIDES
from ..tagging.model import Model

_EXAMPLE_CHARACTERS = 300
_KEYWORDS = 8
_KEYWORD_TEXTS = 300  # of a class, from which its keywords are taken
_KEYWORD_CHARACTERS = 900
_MIN_KEYWORD_TEXTS = 3


class Example(NamedTuple):
    """A text or a pair of texts that is quoted, with the confidence of its class."""

    text: str
    confidence: float
    id: str  # by which it can be corrected; empty if it cannot
    classes: str  # in a multi-label run, all that the model gives it, as a label cell

    @staticmethod
    def of(text: str, confidence: float, row_id: str = "", classes: str = "") -> "Example":
        """Quote a text, shortened if it is long. Each text of a pair is shortened by itself."""
        first, separator, second = text.partition(BETWEEN_SIDES)
        shortened = [side[:_EXAMPLE_CHARACTERS] + "…" * (len(side) > _EXAMPLE_CHARACTERS) for side in (first, second)]
        return Example(separator.join(shortened), round(confidence, 2), row_id, classes)


def examples_of(rows: pa.Table) -> list[Example]:
    """Quote each row of a table that has the columns of `Item`."""
    return list(map(Example.of, *(rows[name].to_pylist() for name in ("text", "confidence", "id"))))


def distinct_examples(examples: Iterable[Example], most: int, shown: Sequence[Example] = ()) -> list[Example]:
    """Return the first `most` examples whose texts differ from each other, and from those already `shown`."""
    seen = {example.text for example in shown}
    chosen: list[Example] = []
    for example in examples:
        if len(chosen) == most:
            break
        if example.text not in seen:
            seen.add(example.text)
            chosen.append(example)
    return chosen


def _in_random_order(examples: Iterable[Example]) -> list[Example]:
    return sorted(examples, key=lambda example: example.id)  # an id is a hash


def typical_examples(examples: Sequence[Example], most: int) -> list[Example]:
    """Draw at random from the more confident half. The very most confident would be nearly all alike."""
    ranked = sorted(examples, key=lambda example: (-example.confidence, example.id))
    confident_half = ranked[: (len(ranked) + 1) // 2]
    return distinct_examples(_in_random_order(confident_half), most)


def doubtful_examples(examples: Sequence[Example], most: int, shown: Sequence[Example] = ()) -> list[Example]:
    """Return the least confident examples, without those already `shown`."""
    return distinct_examples(sorted(examples, key=lambda example: (example.confidence, example.id)), most, shown)


def random_examples(examples: Sequence[Example], most: int) -> list[Example]:
    """Draw some examples at random."""
    return distinct_examples(_in_random_order(examples), most)


def keywords_by_class(rows: pa.Table, model: Model) -> dict[str, list[str]]:
    """Return the words that set each class's texts apart from the others. `rows` has the columns of `Item`."""
    if not len(rows):
        return {}
    labels = rows["sense"].unique()
    label = pc.index_in(rows["sense"], labels).to_numpy()
    order = np.lexsort((rows["id"].to_numpy(), label))
    order = order[rank_in_run(label[order]) < _KEYWORD_TEXTS]
    contexts = [(text[:_KEYWORD_CHARACTERS], "", "") for text in rows["text"].take(order).to_pylist()]
    one_group = np.zeros(len(labels), np.int64)
    vectors = model.load(WORD_STATISTICS).vectors
    keywords = keywords_of_senses(contexts, label[order], one_group, model.load(LEXICON), vectors, _KEYWORDS)
    described = zip(labels.to_pylist(), keywords, np.bincount(label), strict=True)
    return {name: words for name, words, size in described if size >= _MIN_KEYWORD_TEXTS}

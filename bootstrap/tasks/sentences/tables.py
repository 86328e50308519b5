"""The tasks, and the tables of texts or pairs that people write for them."""

import dataclasses
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, runs
from ...core.errors import InputError
from ...corpus.delimited import looks_like_fasttext
from ...corpus.documents import CLASSIFIED_CHARACTERS
from ...corpus.tables import NoClass, Row, read_table, read_text
from .several_labels import joined_labels, with_one_label

CLASSIFY, PARAPHRASE, ENTAILMENT, SIMILARITY = TASKS = ("classify", "paraphrase", "entailment", "similarity")
_AGREEING = ("paraphrase", "1", "true", "yes", "same", "duplicate", "equivalent", "similar", "match", "positive")
MOST_LABELS = 1000
_NO_LABEL = "-"
_AT_ONCE = 1_000_000  # characters; each of their tokens gets a vector


def text_columns(task: str) -> tuple[str, ...]:
    return ("text",) if task == CLASSIFY else ("text_a", "text_b")


@dataclass(frozen=True)
class Items:
    """Texts, or pairs of texts."""

    sides: tuple[list[str], ...]  # one list, or two

    @staticmethod
    def of(rows: Sequence[Row], task: str) -> "Items":
        return Items(tuple([row.required(column) for row in rows] for column in text_columns(task)))

    def __len__(self) -> int:
        return len(self.sides[0])

    def __add__(self, other: "Items") -> "Items":
        return Items(tuple(one + more for one, more in zip(self.sides, other.sides, strict=True)))

    def chunks(self) -> Iterator["Items"]:
        """The items in portions that fit in memory, with each text cut to the length that a model reads."""
        sides = [[text[:CLASSIFIED_CHARACTERS] for text in side] for side in self.sides]
        sizes = np.sum([[len(text) + 1 for text in side] for side in sides], axis=0)
        return (Items(tuple(side[place] for side in sides)) for _, place in runs(np.cumsum(sizes) // _AT_ONCE))

    def distinct(self) -> tuple[list[str], Array]:
        """Each text once, and (sides, items) the place of every text among them."""
        number: dict[str, int] = {}
        places = np.array([[number.setdefault(text, len(number)) for text in side] for side in self.sides])
        return list(number), places


def _score(row: Row) -> float:
    written = row.required("score")
    try:
        score = float(written.replace(",", "."))
        if math.isfinite(score):
            return score
    except ValueError:
        pass
    raise row.error(f'the score "{written}" is no number; write one such as 3.5')


def _label(row: Row) -> str:
    is_list = isinstance(row.cells.get("label"), list)  # in the seeds that an earlier release stored
    return (with_one_label(row) if is_list else row).required("label")


def folded(label: str) -> str:
    """One spelling for "Good" and "good", and for "1.0" and "1"."""
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", label.casefold())


def _spellings(rows: Sequence[Row]) -> dict[str, str]:
    """How each label is first written; of "1.0" and "1", the latter."""
    written = sorted(dict.fromkeys(map(_label, rows)), key=len)
    return {folded(label): label for label in reversed(written)}


def _warn_of_joined(rows: Sequence[Row], known: Sequence[str], warn: Callable[[str], None]) -> None:
    """Warn of labels such as "billing|delivery". They stay, since only the user knows whether one names a class."""
    spelt = {label: folded(label) for label in {row.text("label") for row in rows}}
    classes = set(map(folded, known))
    joined = joined_labels({*spelt.values(), *classes}) - classes
    suspects = [row for row in rows if spelt[row.text("label")] in joined]
    if suspects:
        warn(
            f'{suspects[0].place}: "{suspects[0].text("label")}" looks like several labels, but a text takes one, so '
            f"it counts as a class of its own; rows like that: {len(suspects):,}. Keep one label in each, or train a "
            "model for each label; if it is one class, join its words with _"
        )


def read_labelled(path: str, warn: Callable[[str], None], known: Sequence[str] = ()) -> list[Row]:
    """A table's rows, each with one label. The `known` labels are taken as they are written."""
    classes = set(known)
    rows = [row if row.text("label") in classes else with_one_label(row) for row in read_table(path, labels=known)]
    _warn_of_joined(rows, known, warn)
    return _without_unlabelled(path, rows, warn, known)


def _without_unlabelled(path: str, rows: list[Row], warn: Callable[[str], None], known: Sequence[str]) -> list[Row]:
    """The rows but for those with "-" for no label. A typed one is a label beside "+", or if it is `known`."""
    labels = {row.text("label") for row in rows}
    is_a_label = _NO_LABEL in known or "+" in labels or (len(labels) < 3 and not known)

    def is_unlabelled(row: Row) -> bool:
        return isinstance(row.cells.get("label"), NoClass) or (row.text("label") == _NO_LABEL and not is_a_label)

    none = list(filter(is_unlabelled, rows))
    if not none:
        return rows
    if len(none) == len(rows):
        raise InputError(f'{path}: every label is "{_NO_LABEL}", which stands for none; fill some in')
    warn(f'{none[0].place}: "{_NO_LABEL}" stands for no label; rows left out for that: {len(none):,}')
    return [row for row in rows if not is_unlabelled(row)]


@dataclass(frozen=True)
class LabelScheme:
    """What is asked of a model, and the answers that it may give."""

    name: str
    labels: tuple[str, ...] = ()  # sorted; none for similarity
    positive: str | None = None  # the label whose F1 counts: for paraphrase, the one that says they agree
    low: float = 0.0  # the range of the scores
    high: float = 1.0

    @staticmethod
    def of(name: str, rows: Sequence[Row], positive: str | None = None) -> "LabelScheme":
        path = rows[0].path
        if name == SIMILARITY:
            scores = [_score(row) for row in rows]
            if min(scores) == max(scores):
                raise InputError(f"{path}: every score is {scores[0]:g}; add pairs that are more alike, and less")
            return LabelScheme(name, low=min(scores), high=max(scores))
        spelt = _spellings(rows)
        labels = tuple(sorted(spelt.values()))
        if len(labels) < 2:
            raise InputError(f'{path}: every label is "{labels[0]}"; add rows with another')
        if len(labels) > MOST_LABELS or (name == PARAPHRASE and len(labels) > 2):
            raise InputError(
                f"{path} has {len(labels):,} labels ({', '.join(labels[:5])}), and --task {name} takes at most "
                f"{2 if name == PARAPHRASE else MOST_LABELS:,}; mend the labels, or choose another task"
            )
        if positive is not None and folded(positive) not in spelt:
            raise InputError(f"--positive {positive}: {path} has the labels {', '.join(labels)}; name one of them")
        if positive is None and name == PARAPHRASE:
            positive = next((each for each in _AGREEING if each in spelt), None)
        return LabelScheme(name, labels, positive and spelt[folded(positive)])

    def with_positive(self, positive: str | None) -> "LabelScheme":
        named = [label for label in self.labels if positive is not None and folded(label) == folded(positive)]
        if positive is not None and not named:
            raise InputError(f"--positive {positive}: the labels are {', '.join(self.labels[:20])}; name one of them")
        return dataclasses.replace(self, positive=next(iter(named), None))

    def widened(self, gold: Sequence[Row]) -> "LabelScheme":
        """The scheme plus the gold labels that it lacks, unless it lacks them all: they are then another task's."""
        known = set(map(folded, self.labels))
        spelt = _spellings(gold) if known else {}
        more = sorted(label for plain, label in spelt.items() if plain not in known)
        return self if len(more) == len(spelt) else dataclasses.replace(self, labels=(*self.labels, *more))

    def targets(self, rows: Sequence[Row]) -> Array:
        """Each row's score, or the number of its label. The case of a label does not count."""
        if self.name == SIMILARITY:
            return np.array([_score(row) for row in rows])
        number = {spell(label): place for spell in (folded, str) for place, label in enumerate(self.labels)}
        targets = [number.get(label, number.get(folded(label), -1)) for label in map(_label, rows)]
        if -1 in targets:
            row = rows[targets.index(-1)]
            raise row.error(f'the model has no label "{_label(row)}"; write {", ".join(self.labels[:20])}')
        return np.array(targets, np.int64)


@dataclass(frozen=True)
class LabelledItems:
    items: Items
    targets: Array  # scores, or the numbers of labels

    @staticmethod
    def of(rows: Sequence[Row], task: LabelScheme) -> "LabelledItems":
        return LabelledItems(Items.of(rows, task.name), task.targets(rows))


def read_training(
    path: str, name: str, positive: str | None = None, warn: Callable[[str], None] = lambda _: None
) -> tuple[LabelScheme, LabelledItems]:
    rows = read_table(path) if name == SIMILARITY else read_labelled(path, warn)
    items = Items.of(rows, name)
    task = LabelScheme.of(name, rows, positive)
    return task, LabelledItems(items, task.targets(rows))


def read_unlabelled(path: str, name: str) -> list[Row]:
    """The rows of a table; or, for single texts, of a plain file with one on each line."""
    if name != CLASSIFY or not path.lower().endswith(".txt"):
        return read_table(path)
    text = read_text(path)
    if looks_like_fasttext(text):
        return read_table(path)
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    rows = [Row(path, number, {"text": line}) for number, line in lines if line.strip()]
    if not rows:
        raise InputError(f"{path} is empty; write a text on each line")
    return rows

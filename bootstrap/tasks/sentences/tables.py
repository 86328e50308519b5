"""The sentence tasks, and reading the user's tables of texts or pairs for them.

Here a text takes one label. A cell with a list of several is refused, and one like "billing|delivery" gets a warning.
"""

import dataclasses
import json
import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, Ints, runs
from ...core.errors import InputError
from ...corpus.documents import CLASSIFIED_CHARACTERS
from ...corpus.records import as_text
from ...corpus.tables import NoClass, Row, read_table

_QUOTED = r"""(?:"[^"]*"|'[^']*')"""
# As Python, NumPy or PostgreSQL print a list, a tuple or a set.
_PRINTED_LIST = re.compile(rf"[\[({{]\s*(?:{_QUOTED}[\s,]*)+[\])}}]")
_SEPARATORS = ("|", "#", ";", ",", "/", "+", "&", " and ", "\n", "\t", " ")

CLASSIFY, PARAPHRASE, ENTAILMENT, SIMILARITY = TASKS = ("classify", "paraphrase", "entailment", "similarity")
# The labels that are taken to mark a paraphrase, in order of preference.
_AGREEING = ("paraphrase", "1", "true", "yes", "same", "duplicate", "equivalent", "similar", "match", "positive")
MOST_LABELS = 1000
_NO_LABEL = "-"
_SEVERAL = "grow a run with --multi-label"
# These bound the memory, since every token of a pair gets a vector, and every item a score for each class.
_CHUNK_CHARACTERS = 1_000_000
_CHUNK_ITEMS = 4000


def listed_labels(row: Row) -> list[str] | None:
    """Return the labels in a row's label cell if it holds a list, or a JSON object with one list; otherwise None.

    Label Studio writes such objects: `{"choices": [...]}`.
    """
    written = row.text("label")
    if not written.startswith(("[", "(", "{")):
        return None
    try:
        value = json.loads(written)
    except (ValueError, RecursionError):
        return [item[1:-1] for item in re.findall(_QUOTED, written)] if _PRINTED_LIST.fullmatch(written) else None
    if isinstance(value, dict):
        inner = next(iter(value.values()), None)
        if len(value) != 1 or not isinstance(inner, list):
            raise row.error("the label is a JSON object, and a text takes one label; write only its name")
        value = inner
    return [as_text(item) or "" for item in value]


def with_one_label(row: Row) -> Row:
    """Unwrap a row's label if it is a list of one. Raise `InputError` for a list of any other length."""
    listed = listed_labels(row)
    if listed is None:
        return row
    if len(listed) != 1:
        problem = f"the label is a list of {len(listed)}, and a text takes one"
        raise row.error(f"{problem}; keep one, or {_SEVERAL}")
    return with_one_label(dataclasses.replace(row, cells=row.cells | {"label": listed[0]}))


def _parts(label: str, separator: str) -> list[str]:
    """Split a label at a separator. Return nothing if a part is empty, as in "C#", or if all parts are equal."""
    is_bracketed = label.startswith(("[", "{")) and label.endswith(("]", "}"))
    parts = [part.strip() for part in (label[1:-1] if is_bracketed else label).split(separator)]
    if separator in "|;," and not parts[-1]:  # "billing;delivery;"
        parts.pop()
    return parts if len(set(parts)) > 1 and all(parts) else []


def _names_needed(label: str, separator: str, parts: list[str]) -> int:
    """Return how many of a label's parts must be labels themselves for it to count as several labels.

    Class names seldom contain a bar, but "yes, partly" and "C# 12" are single names.
    """
    is_sharp = separator == "#" and (len(parts[0]) == 1 or "# " in label)
    if separator in "|#;" and not is_sharp:
        return 1
    return 2 if separator == "," else len(parts)


def joined_labels(labels: Collection[str]) -> set[str]:
    """Return the labels that seem to be other labels joined by a separator, such as "billing|delivery".

    A part counts as a label if it occurs alone, or stands first in one cell and later in another. So the levels of
    "food#price", "food#taste" and "drink#price" do not.
    """
    joined = set()
    for separator in _SEPARATORS:
        split = {label: parts for label in labels if (parts := _parts(label, separator))}
        names = set(labels)
        if separator in "|#;,":
            first = {parts[0] for parts in split.values()}
            names |= {part for parts in split.values() for part in parts[1:] if part in first}
        for label, parts in split.items():
            if sum(part in names for part in parts) >= _names_needed(label, separator, parts):
                joined.add(label)
    return joined


def text_columns(task: str) -> tuple[str, ...]:
    """Return the names of the text columns in a table for this task."""
    return ("text",) if task == CLASSIFY else ("text_a", "text_b")


@dataclass(frozen=True)
class Items:
    """The inputs of a sentence model: single texts, or pairs of texts."""

    sides: tuple[list[str], ...]  # one list of texts, or two parallel lists for pairs

    @staticmethod
    def of(rows: Sequence[Row], task: str) -> "Items":
        """Read the task's text columns from the rows of a table."""
        return Items(tuple([row.required(column) for row in rows] for column in text_columns(task)))

    def __len__(self) -> int:
        return len(self.sides[0])

    def __add__(self, other: "Items") -> "Items":
        return Items(tuple(one + more for one, more in zip(self.sides, other.sides, strict=True)))

    def chunks(self) -> Iterator["Items"]:
        """Yield the items in chunks that fit in memory, with each text truncated to the length that a model reads."""
        sides = [[text[:CLASSIFIED_CHARACTERS] for text in side] for side in self.sides]
        sizes = sum(np.fromiter(map(len, side), np.int64, len(side)) + 1 for side in sides)
        number = np.cumsum(sizes) // _CHUNK_CHARACTERS + np.arange(len(self)) // _CHUNK_ITEMS
        return (Items(tuple(side[chunk] for side in sides)) for _, chunk in runs(number))

    def distinct(self) -> tuple[list[str], Ints]:
        """Return the distinct texts, and the (sides, items) index of each item's texts among them."""
        index_of: dict[str, int] = {}
        indices = np.array([[index_of.setdefault(text, len(index_of)) for text in side] for side in self.sides])
        return list(index_of), indices


def _parse_score(row: Row) -> float:
    written = row.required("score")
    try:
        score = float(written.replace(",", "."))
        if math.isfinite(score):
            return score
    except ValueError:
        pass
    raise row.error(f'the score "{written}" is no number; write one such as 3.5')


def _label_of(row: Row) -> str:
    is_list = isinstance(row.cells.get("label"), list)  # in the seeds that an earlier release stored
    return (with_one_label(row) if is_list else row).required("label")


def normalise_label(label: str) -> str:
    """Normalise a label for comparison, so that "Good" equals "good" and "1.0" equals "1"."""
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", label.casefold())


def _spellings(rows: Sequence[Row]) -> dict[str, str]:
    """Map each normalised label to its shortest spelling in the rows, and of equally short ones to the first."""
    written = sorted(dict.fromkeys(map(_label_of, rows)), key=len)
    return {normalise_label(label): label for label in reversed(written)}


def _warn_of_joined(rows: Sequence[Row], known: Sequence[str], warn: Callable[[str], None]) -> None:
    """Warn of labels such as "billing|delivery". They stay, since only the user knows whether one names a class."""
    spelt = {label: normalise_label(label) for label in {row.text("label") for row in rows}}
    classes = set(map(normalise_label, known))
    joined = joined_labels({*spelt.values(), *classes}) - classes
    suspects = [row for row in rows if spelt[row.text("label")] in joined]
    if suspects:
        warn(
            f'{suspects[0].place}: "{suspects[0].text("label")}" looks like several labels, but a text takes one, so '
            f"it counts as a class of its own; rows like that: {len(suspects):,}. Keep one label in each, or "
            f"{_SEVERAL}; if it is one class, join its words with _"
        )


def _warn_of_row_for_each(rows: Sequence[Row], warn: Callable[[str], None]) -> None:
    """Warn if a text has a row for each of several labels, all with its id, as in the labels of a multi-label run."""
    first_labels: dict[tuple[str, str], str] = {}
    for row in rows:
        key = row.text("id"), row.text("text")
        if all(key) and first_labels.setdefault(key, row.text("label")) != row.text("label"):
            return warn(f"{row.place}: this id and text have several labels, but a text takes one; {_SEVERAL}")


def read_labelled(path: str, warn: Callable[[str], None], known: Sequence[str] = ()) -> list[Row]:
    """Read the rows of a table that have a label, and refuse lists of several labels.

    A cell that equals one of the `known` labels is taken literally, even if it looks like a list.
    """
    classes = set(known)
    rows = [row if row.text("label") in classes else with_one_label(row) for row in read_table(path, labels=known)]
    _warn_of_joined(rows, known, warn)
    _warn_of_row_for_each(rows, warn)
    return _without_unlabelled(path, rows, warn, known)


def _without_unlabelled(path: str, rows: list[Row], warn: Callable[[str], None], known: Sequence[str]) -> list[Row]:
    """Drop the rows whose label is "-", which stands for none.

    A "-" that the user typed is a real label if it is `known`, if "+" is a label too, or if no labels are known and the
    table has fewer than three.
    """
    labels = {row.text("label") for row in rows}
    is_a_label = _NO_LABEL in known or "+" in labels or (len(labels) < 3 and not known)

    def is_unlabelled(row: Row) -> bool:
        return isinstance(row.cells.get("label"), NoClass) or (row.text("label") == _NO_LABEL and not is_a_label)

    unlabelled = list(filter(is_unlabelled, rows))
    if not unlabelled:
        return rows
    if len(unlabelled) == len(rows):
        raise InputError(f'{path}: every label is "{_NO_LABEL}", which stands for none; fill some in')
    warn(f'{unlabelled[0].place}: "{_NO_LABEL}" stands for no label; rows left out for that: {len(unlabelled):,}')
    return [row for row in rows if not is_unlabelled(row)]


@dataclass(frozen=True)
class LabelScheme:
    """A sentence task with its possible outputs: a set of labels, or a range of similarity scores."""

    name: str  # one of `TASKS`
    labels: tuple[str, ...] = ()  # sorted; none for similarity
    positive: str | None = None  # the label whose F1 counts: for paraphrase, the one that says they agree
    low: float = 0.0  # the range of the scores
    high: float = 1.0

    @staticmethod
    def of(name: str, rows: Sequence[Row], positive: str | None = None) -> "LabelScheme":
        """Infer the labels or the range of scores from training rows, and check that they suit the task."""
        path = rows[0].path
        if name == SIMILARITY:
            scores = [_parse_score(row) for row in rows]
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
        if positive is not None and normalise_label(positive) not in spelt:
            raise InputError(f"--positive {positive}: {path} has the labels {', '.join(labels)}; name one of them")
        if positive is None and name == PARAPHRASE:
            positive = next((label for label in _AGREEING if label in spelt), None)
        return LabelScheme(name, labels, positive and spelt[normalise_label(positive)])

    def with_positive(self, positive: str | None) -> "LabelScheme":
        """Return a copy with the label that `--positive` names, or with no positive label for None."""
        named = [
            label
            for label in self.labels
            if positive is not None and normalise_label(label) == normalise_label(positive)
        ]
        if positive is not None and not named:
            raise InputError(f"--positive {positive}: the labels are {', '.join(self.labels[:20])}; name one of them")
        return dataclasses.replace(self, positive=next(iter(named), None))

    def widened(self, gold: Sequence[Row]) -> "LabelScheme":
        """Append the gold labels that the scheme lacks, unless it lacks them all: they are then another task's."""
        known = set(map(normalise_label, self.labels))
        spelt = _spellings(gold) if known else {}
        more = sorted(label for plain, label in spelt.items() if plain not in known)
        return self if len(more) == len(spelt) else dataclasses.replace(self, labels=(*self.labels, *more))

    def targets(self, rows: Sequence[Row]) -> Array:
        """Return each row's similarity score or label index. The case of a label is ignored."""
        if self.name == SIMILARITY:
            return np.array([_parse_score(row) for row in rows])
        index_of = {spell(label): index for spell in (normalise_label, str) for index, label in enumerate(self.labels)}
        targets = [index_of.get(label, index_of.get(normalise_label(label), -1)) for label in map(_label_of, rows)]
        if -1 in targets:
            row = rows[targets.index(-1)]
            label = _label_of(row)
            if normalise_label(label) in joined_labels(set(map(normalise_label, (label, *self.labels)))):
                raise row.error(f'"{label}" looks like several labels, but a text takes one; keep one, or {_SEVERAL}')
            raise row.error(f'the model has no label "{label}"; write {", ".join(self.labels[:20])}')
        return np.array(targets, np.int64)


def require_positive(task: LabelScheme) -> int:
    """Return the index of the label that marks a paraphrase, or raise `InputError` if it is not known."""
    if task.positive is None:
        raise InputError(
            f'which of "{task.labels[0]}" and "{task.labels[1]}" marks a paraphrase? Name it with --positive'
        )
    return task.labels.index(task.positive)


@dataclass(frozen=True)
class LabelledItems:
    """Texts or pairs with their gold targets."""

    items: Items
    targets: Array  # (items,) similarity scores, or label indices

    @staticmethod
    def of(rows: Sequence[Row], task: LabelScheme) -> "LabelledItems":
        return LabelledItems(Items.of(rows, task.name), task.targets(rows))


def read_training(
    path: str, name: str, positive: str | None = None, warn: Callable[[str], None] = lambda _: None
) -> tuple[LabelScheme, LabelledItems]:
    """Read a training table for the task `name`, and return its inferred label scheme and its items."""
    rows = read_table(path) if name == SIMILARITY else read_labelled(path, warn)
    items = Items.of(rows, name)
    task = LabelScheme.of(name, rows, positive)
    return task, LabelledItems(items, task.targets(rows))

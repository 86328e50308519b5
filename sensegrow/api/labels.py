"""What `Run.tag` gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from sensegrow.api import display

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, slots=True)
class Label:
    """An occurrence in a tagged text: `word == text[start:end]`. `sense` is None where the model abstains."""

    word: str
    start: int
    end: int
    lemma: str
    pos: str
    sense: str | None
    confidence: float
    origin: str
    definition: str | None = field(default=None, compare=False)
    synset: str | None = field(default=None, compare=False)
    probabilities: dict[str, float] = field(default_factory=dict, compare=False, repr=False)


_COLUMNS = pa.schema(
    {"word": pa.string(), "start": pa.int64(), "end": pa.int64()}
    | dict.fromkeys(("lemma", "pos", "sense"), pa.string())
    | {"confidence": pa.float64()}
    | dict.fromkeys(("origin", "definition", "synset"), pa.string())
)
_TEXTS_SHOWN = 20


def _table(labels: Sequence[Label]) -> pa.Table:
    return pa.table({name: [getattr(label, name) for label in labels] for name in _COLUMNS.names}, _COLUMNS)


class TaggedText(list[Label]):
    """The labels of a text: a list that shows itself in a notebook."""

    def __init__(self, labels: Iterable[Label] = (), text: str = "") -> None:
        super().__init__(labels)
        self.text = text

    def to_arrow(self) -> pa.Table:
        return _table(self)

    def to_pandas(self) -> "pandas.DataFrame":
        return self.to_arrow().to_pandas()

    def _repr_html_(self) -> str:
        marks = [
            display.Mark(
                each.start, each.end, each.sense or "?", f"{each.confidence:.0%}: {each.definition or 'no sense'}"
            )
            for each in self
        ]
        return display.marked(self.text, marks)


class TaggedTexts(list[TaggedText]):
    """The labels of each of many texts: a list of lists that is a table too."""

    def __init__(self, texts: Iterable[TaggedText] = (), index: Any = None) -> None:
        super().__init__(texts)
        self._index = index  # of a pandas column

    def _rows(self) -> list[int]:
        return [row for row, own in enumerate(self) for _ in own]

    def _labels(self) -> pa.Table:
        return _table([each for own in self for each in own])

    def to_arrow(self) -> pa.Table:
        """A row for each label. `row` is the number of its text."""
        return self._labels().add_column(0, "row", pa.array(self._rows(), pa.int64()))

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each label, with the index of its text, so that `frame.join` puts them side by side."""
        if self._index is None:
            return self.to_arrow().to_pandas().set_index("row")
        return self._labels().to_pandas().set_axis(self._index.take(self._rows()))

    def _repr_html_(self) -> str:
        more = display.note(f"and {len(self) - _TEXTS_SHOWN:,} more") if len(self) > _TEXTS_SHOWN else ""
        return "".join(each._repr_html_() for each in self[:_TEXTS_SHOWN]) + more

"""The results of `Run.tag`: labels, and lists of them that convert to tables and show themselves in a notebook."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from sensegrow.api import display

if TYPE_CHECKING:
    import pandas

_COLUMNS = pa.schema(
    {"word": pa.string(), "start": pa.int64(), "end": pa.int64()}
    | dict.fromkeys(("lemma", "pos", "sense"), pa.string())
    | {"confidence": pa.float64()}
    | dict.fromkeys(("origin", "definition", "synset"), pa.string())
)
_TEXTS_SHOWN = 20


@dataclass(frozen=True, slots=True)
class Label:
    """One word of a tagged text with its sense, which is None if the model abstains. `word == text[start:end]`."""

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


def _table(labels: Sequence[Label]) -> pa.Table:
    return pa.table({name: [getattr(label, name) for label in labels] for name in _COLUMNS.names}, _COLUMNS)


class TaggedText(list[Label]):
    """The list of one text's labels. A notebook shows it as the text with its words highlighted."""

    def __init__(self, labels: Iterable[Label] = (), text: str = "") -> None:
        super().__init__(labels)
        self.text = text

    def to_arrow(self) -> pa.Table:
        return _table(self)

    def to_pandas(self) -> "pandas.DataFrame":
        return self.to_arrow().to_pandas()

    def _repr_html_(self) -> str:
        highlights = []
        for label in self:
            tooltip = f"{label.confidence:.0%}: {label.definition or 'no sense'}"
            highlights.append(display.Highlight(label.start, label.end, label.sense or "?", tooltip))
        return display.highlighted(self.text, highlights)


class TaggedTexts(list[TaggedText]):
    """A list with the labels of each of many texts, which also converts to one table."""

    def __init__(self, texts: Iterable[TaggedText] = (), index: Any = None) -> None:
        super().__init__(texts)
        self._index = index  # the pandas index of the texts, if they had one

    def _rows(self) -> list[int]:
        return [row for row, tagged in enumerate(self) for _ in tagged]

    def _labels(self) -> pa.Table:
        return _table([label for tagged in self for label in tagged])

    def to_arrow(self) -> pa.Table:
        """Return a table with one row per label. Its column `row` is the position of the label's text in the input."""
        return self._labels().add_column(0, "row", pa.array(self._rows(), pa.int64()))

    def to_pandas(self) -> "pandas.DataFrame":
        """Return a DataFrame with one row per label, indexed like the input texts so that `frame.join` aligns them."""
        if self._index is None:
            return self.to_arrow().to_pandas().set_index("row")
        return self._labels().to_pandas().set_axis(self._index.take(self._rows()))

    def _repr_html_(self) -> str:
        more = display.note(f"and {len(self) - _TEXTS_SHOWN:,} more") if len(self) > _TEXTS_SHOWN else ""
        return "".join(tagged._repr_html_() for tagged in self[:_TEXTS_SHOWN]) + more

"""What a rule for whole texts is given, and what it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.tasks.sentences.tables import folded
from sensegrow.bootstrap.text.prepared import Prepared, prepare_texts


@dataclass(frozen=True)
class Texts:
    written: list[str]
    doc_ids: Sequence[str | None]

    @cached_property
    def prepared(self) -> Prepared:
        return prepare_texts(self.written)


class TextRule(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def weight(self) -> float: ...

    def votes(self, texts: Texts) -> Votes:
        """The rule's labels for some of the texts; `FAILED` for those that it failed on."""


def votes_for(label: int, rows: Array | Sequence[int]) -> Votes:
    return Votes(np.array(rows, np.int64), np.full(len(rows), label))


@dataclass(frozen=True)
class Labels:
    """The labels that rules may give."""

    names: tuple[str, ...]
    source: str  # "seeds" or "classes"

    def find(self, written: object) -> int | None:
        plain = folded(str(written).strip())
        return next((number for number, name in enumerate(self.names) if folded(name) == plain), None)

    def number(self, written: object, place: str) -> int:
        number = self.find(written)
        if number is None:
            raise InputError(
                f'{place}: the {self.source} have no label "{written}"; write {", ".join(self.names[:20])}'
            )
        return number

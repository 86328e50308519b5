"""Occurrences to which a person gave a sense, in their documents."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.errors import InputError
from ..corpus.documents import Document
from ..knowledge.keys import is_key, lemma_named, pos_of_key
from ..text.language import Language
from ..text.languages import ENGLISH
from ..text.prepared import Prepared, prepare

BETWEEN_SENTENCES = "\n\n"


@dataclass(frozen=True)
class Instance:
    id: str
    document: int
    start: int  # in the document
    end: int
    lemma: str | None
    pos: int | None
    senses: tuple[str, ...]  # any one of them is right
    place: str  # the file and the row, for messages
    label: tuple[str, int] | None = None  # its `source` and `doc_start`, if the row is one of our labels

    @property
    def is_row(self) -> bool:
        """Whether the instance is a row of a table, and not from XML or `review`."""
        return self.place.rpartition(", ")[2].startswith("row ")

    @property
    def word(self) -> tuple[str | None, int | None]:
        """The gold lemma and part of speech. A sense key states both."""
        key = self.senses[0]
        if not is_key(key) or self.lemma not in (None, lemma_named(key)):
            return self.lemma, self.pos
        return lemma_named(key), pos_of_key(key) if self.pos is None else self.pos


@dataclass(frozen=True)
class Gold:
    documents: list[str]
    doc_ids: list[str | None]
    instances: list[Instance]

    def target(self, instance: Instance) -> str:
        return self.documents[instance.document][instance.start : instance.end]

    def tokens(self, language: Language = ENGLISH) -> tuple[Prepared, Array, Array]:
        """The text, with the first token of each instance and one past its last."""
        text = prepare([Document(document) for document in self.documents], language)
        start, stop = text.token_spans(
            *np.array([(instance.document, instance.start, instance.end) for instance in self.instances]).T
        )
        wordless = np.flatnonzero(start >= stop)
        if len(wordless):
            raise InputError(f"{self.instances[wordless[0]].place}: the target holds no word; mark the word itself")
        return text, start, stop

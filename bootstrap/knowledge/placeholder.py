"""What stands in for the dictionary of a language that has none."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from .database import NO_VERSION, KnowledgeBase


@dataclass(frozen=True)
class NoDictionary:
    """A `KnowledgeSource`. Arrays may not be empty everywhere, so it has one word, which no text has."""

    language_name: str = ""

    def fingerprint(self) -> str:
        return f"{NO_VERSION}-{self.language_name}"

    def compile(self) -> KnowledgeBase:
        word = "sensegrowplaceholder"
        one = np.zeros(1, np.int32)
        none = np.zeros(0, np.int32)
        return KnowledgeBase(
            version=NO_VERSION,
            lemma=pa.array([word]),
            pos=one.astype(np.int8),
            sense_offsets=np.arange(2),
            key=pa.array([f"{word}%1:03:00::"]),
            synset=one,
            count=one,
            capitalised=one.astype(bool),
            name=pa.array([f"{word}.n.01"]),
            offset=one,
            words=pa.array([[word]]),
            definition=pa.array([word]),
            examples=pa.array([[f"{word} {word}"]]),
            link_source=none,
            link_target=none,
            link_relation=none.astype(np.int8),
            exception_form=pa.array([], pa.string()),
            exception_entry=none,
            language_name=self.language_name,
        )

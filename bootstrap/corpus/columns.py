"""The columns of a kind of table, and which of them a person meant by another name."""

import difflib
import re
from dataclasses import dataclass

_ALIKE = 0.8  # difflib's ratio: one wrong letter in five
_SHORTEST = 3  # of a name that can be misspelt: "idx" and "uid" are no slips for "id"
# Other words for a column, as their letters.
_SYNONYMS = {
    "lemma": ("word", "headword", "term"),
    "pos": ("partofspeech",),
    "definition": ("gloss", "description", "meaning"),
    "description": ("definition", "gloss", "meaning"),
    "label": ("class", "category"),
    "regex": ("pattern", "regexp"),
    "cues": ("keyword", "keywords"),
    "forms": ("spelling", "spellings", "variants", "aliases"),
    "wordnet": ("synset", "synsets", "sensekey", "sensekeys"),
    "doc_id": ("documentid",),
}


def _letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name)


@dataclass(frozen=True)
class Columns:
    read: tuple[str, ...]
    lists: tuple[str, ...] = ()  # those of `read` that hold items. A plural may be written in the singular
    passed_over: tuple[str, ...] = ()  # what sensegrow itself writes into such a table

    @property
    def singulars(self) -> dict[str, str]:
        """The column that each singular name stands for."""
        return {name.removesuffix("s"): name for name in self.lists if name.endswith("s")}

    def knows(self, name: str) -> bool:
        return name in (*self.read, *self.singulars, *self.passed_over)

    def likely(self, name: str) -> str | None:
        """The column that an unknown name is a near miss of."""
        written = _letters(name)
        known = {_letters(each): each for each in self.read if len(each) >= _SHORTEST}
        for letters, column in known.items():
            if sorted(written) == sorted(letters) or written in _SYNONYMS.get(column, ()):
                return column
        return next((known[match] for match in difflib.get_close_matches(written, known, 1, _ALIKE)), None)

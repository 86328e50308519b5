"""A simulated teacher for a terminology, which knows only some gold documents.

A name counts if most of its matches in those documents are gold. A single match is answered if it lies in one of them.
What it cannot answer costs nothing: it is offered many questions, and falls silent after its number of answers.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sensegrow
from sensegrow import Question

OFFERED = 3000  # questions, as the run's budget


def _name_key(written: str) -> str:
    """A name as the corpus writes it, up to case and a plural. An acronym keeps its case."""
    is_acronym = len(written) <= 8 and written[1:] != written[1:].lower()
    return " ".join((written if is_acronym else written.lower()).replace("-", " ").split()).removesuffix("s")


class GoldTeacher:
    def __init__(self, documents: Sequence[dict[str, Any]], untaught: Path, answers: int) -> None:
        """`untaught` is a run with no answers, whose matches in the documents are what the teacher judges."""
        self.left = answers
        self._gold: dict[tuple[str, int, int], list[str]] = defaultdict(list)
        for document in documents:
            for mention in document["mentions"]:
                self._gold[document["id"], mention["start"], mention["end"]] += mention["concept"].split("|")
        self._known = {document["id"] for document in documents}
        self._matches: dict[str, list[list[str]]] = defaultdict(list)
        tagged = sensegrow.load(untaught).tag([document["text"] for document in documents])
        for document, labels in zip(documents, tagged, strict=True):
            for label in labels:
                self._matches[_name_key(label.word)].append(
                    self._gold.get((document["id"], label.start, label.end), [])
                )

    def _answer(self, question: Question) -> str | None:
        written = question.text[question.start : question.end]
        if question.matches:
            matches = self._matches.get(_name_key(written), [])
        elif question.doc_id in self._known:
            matches = [
                self._gold.get((question.doc_id or "", question.doc_start, question.doc_start + len(written)), [])
            ]
        else:
            matches = []
        offered = [[concept for concept in concepts if concept in question.senses] for concepts in matches]
        if 2 * sum(map(bool, offered)) > len(matches):
            return Counter(concept for concepts in offered for concept in concepts).most_common(1)[0][0]
        return "other" if matches else None

    def __call__(self, questions: list[Question]) -> list[str | None]:
        answers = []
        for question in questions:
            answers.append(self._answer(question) if self.left else None)
            self.left -= answers[-1] is not None
        return answers

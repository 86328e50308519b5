"""The API for a teacher, a user's function that answers active learning's questions, and how one is loaded."""

import contextlib
import os
import sys
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.corpus.tables import read_text
from sensegrow.bootstrap.knowledge.database import as_lemma
from sensegrow.bootstrap.storage import files

from .api import kind_of_failure, run_file


@dataclass(frozen=True)
class Question:
    """Which sense does `text[start:end]` have? The fields are those of a row of `labels/`."""

    text: str
    start: int
    end: int
    lemma: str
    pos: str
    doc_id: str | None
    doc_start: int
    senses: dict[str, str]  # the definition of each sense, by name


Ask = Callable[[list[Question]], Sequence[str | None]]


@dataclass(frozen=True)
class Reply:
    """A teacher's reply to one question: a sense, a failure, or neither if it abstained."""

    sense: str | None = None
    failure: str = ""  # the kind of failure, which the run stores
    detail: str = ""  # shown but never stored, since it may quote an API key or a sentence


def _reply(question: Question, answer: object) -> Reply:
    if answer is None:
        return Reply()
    loose_matches = [name for name in question.senses if isinstance(answer, str) and as_lemma(name) == as_lemma(answer)]
    matches = [name for name in loose_matches if name == answer] or loose_matches
    if len(matches) == 1:
        return Reply(matches[0])
    detail = f"it answered {answer!r:.60} about {question.lemma}; give a key of question.senses, or None"
    return Reply(failure="an unknown sense", detail=detail)


@dataclass(frozen=True)
class Teacher:
    """A function that is marked with `@teacher`. It can still be called."""

    ask: Ask
    name: str  # its file, or else the function's name
    source: str = ""  # the file's text

    def __call__(self, questions: list[Question]) -> Sequence[str | None]:
        return self.ask(questions)

    def replies(self, questions: Sequence[Question]) -> list[Reply]:
        """Ask a batch of questions. If the user's function goes wrong, return failed replies instead of raising."""
        try:
            with contextlib.redirect_stdout(sys.stderr):  # standard output is for results
                given = self.ask([replace(question, senses=dict(question.senses)) for question in questions])
                if given is None or isinstance(given, str | dict | Set):
                    raise TypeError(f"it returned {given!r:.60}; return a list with an answer for each question")
                answers = list(given)
            if len(answers) != len(questions):
                raise ValueError(f"it gave {len(answers)} answers to {len(questions)} questions")
        except (Exception, SystemExit) as error:
            return [Reply(failure=kind_of_failure(error, self.name), detail=f"{error!s:.300}")] * len(questions)
        return list(map(_reply, questions, answers))


def teacher(ask: Ask, /) -> Teacher:
    """Mark the function that answers a batch of questions: a key of `question.senses` for each, or None."""
    if isinstance(ask, Teacher):
        return ask
    if not callable(ask):
        raise TypeError("a teacher is a function of a list of questions; write @teacher above it")
    return Teacher(ask, f"{getattr(ask, '__name__', type(ask).__name__)}()")


def load_teacher(path: str) -> Teacher:
    """Run a user's Python file, and return its one `@teacher` function. It may import files beside it."""
    if not path.lower().endswith(".py"):
        raise InputError(f"--teacher {path}: give a Python file (.py); a model's name goes with --encoder")
    source = read_text(path)
    path = files.absolute(path)
    if files.is_local(path) and os.path.dirname(path) not in sys.path:
        sys.path.append(os.path.dirname(path))
    with contextlib.redirect_stdout(sys.stderr):
        marked = {id(value): value for value in run_file(source, path).values() if isinstance(value, Teacher)}
    if len(marked) != 1:
        raise InputError(f"{path} has {len(marked) or 'no'} teachers; mark one function with @teacher, from sensegrow")
    return replace(*marked.values(), name=path, source=source)

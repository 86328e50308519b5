"""The API for a teacher, a user's function that answers active learning's questions, and how one is loaded."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence, Set, Sized
from dataclasses import dataclass, replace
from typing import Any, Protocol

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.corpus.tables import read_text
from sensegrow.bootstrap.inventory.inventory import OTHER
from sensegrow.bootstrap.knowledge.database import as_lemma
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tasks.sentences.label_sets import SEPARATOR, ClassNames, join_cell

from .api import kind_of_failure, run_file

BATCH = 10  # the most questions in one call of a user's function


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
    matches: int = 0  # if the question is whether a terminology's name counts at all: how often the corpus has it
    multi_label: bool = False  # whether to answer with all the classes that fit, between bars, and with "" for none


Ask = Callable[[list[Question]], Iterable[str | None]]


@dataclass(frozen=True)
class Reply:
    """A teacher's reply to one question: a sense, "none of them", a failure, or else "do not know"."""

    sense: str | None = None
    failure: str = ""  # the kind of failure, which the run stores
    detail: str = ""  # shown but never stored, since it may quote an API key or a sentence
    none_of_them: bool = False  # where the question offers the sense `other`, the reply is that sense instead
    arrived: bool = True  # False for a request that got no reply: it uses no budget, and is not to be stored


class Oracle(Protocol):
    """Whatever answers active learning's questions: a user's function, or an LLM."""

    @property
    def name(self) -> str: ...

    @property
    def source(self) -> str:
        """The code or description whose change makes this another teacher."""

    def ask_each(self, questions: Sequence[Question]) -> Iterator[tuple[int, Reply]]:
        """Yield each question's index and reply as soon as the reply is there, in any order."""


def catch_all(question: Question) -> str | None:
    """Return the name of the question's catch-all sense or class, `other`, if it offers one."""
    return next((name for name in question.senses if name.casefold() == OTHER), None)


def matching_sense(question: Question, answer: str) -> str | None:
    """Return the one sense of a question that `answer` names, ignoring case and spacing if need be; or None."""
    loose_matches = [name for name in question.senses if as_lemma(name) == as_lemma(answer)]
    matches = [name for name in loose_matches if name == answer] or loose_matches
    return matches[0] if len(matches) == 1 else None


def reply_with_classes(question: Question, names: Iterable[str]) -> Reply | None:
    """Return the reply that gives a text these classes, or None if one of them is not offered."""
    written = ClassNames(list(question.senses)).in_cell(join_cell(names))
    classes = list(filter(None, (matching_sense(question, name) for name in written)))
    if len(classes) < len(written):
        return None
    return Reply(join_cell(classes)) if classes else Reply(none_of_them=True)


def _multi_label_reply(question: Question, answer: object) -> Reply:
    names: Any = answer if isinstance(answer, list | tuple | Set) else [answer]
    reply = reply_with_classes(question, names) if all(isinstance(name, str) for name in names) else None
    detail = f'it answered {answer!r:.60}; give keys of question.senses with | between them, "" or None'
    return reply or Reply(failure="an unknown sense", detail=detail)


def _reply(question: Question, answer: object) -> Reply:
    if answer is None:
        return Reply()
    if question.multi_label:
        return _multi_label_reply(question, answer)
    sense = matching_sense(question, answer) if isinstance(answer, str) else None
    if sense is not None:
        return Reply(sense)
    if isinstance(answer, str) and as_lemma(answer) == OTHER:
        return Reply(none_of_them=True)
    about = question.lemma or "a text"
    detail = f'it answered {answer!r:.60} about {about}; give a key of question.senses, "{OTHER}" or None'
    if not question.lemma and (isinstance(answer, list) or SEPARATOR in str(answer)):
        detail += ". For several classes, grow a run with --multi-label"
    return Reply(failure="an unknown sense", detail=detail)


@dataclass(frozen=True)
class Teacher:
    """A function that is marked with `@teacher`. It can still be called."""

    ask: Ask
    name: str  # its file, or else the function's name
    source: str = ""  # the file's text

    def __call__(self, questions: list[Question]) -> Iterable[str | None]:
        return self.ask(questions)

    def ask_each(self, questions: Sequence[Question]) -> Iterator[tuple[int, Reply]]:
        """Call the function with batches of the questions, and yield each question's index and reply in order.

        If the function goes wrong, the questions of that batch that it has not answered get failed replies.
        """
        for first in range(0, len(questions), BATCH):
            yield from enumerate(self._replies(questions[first : first + BATCH]), first)

    def _replies(self, batch: Sequence[Question]) -> Iterator[Reply]:
        answers = self._answers(batch)
        for answered in range(len(batch) + 1):  # the last turn lets a generator run to its end
            try:
                with contextlib.redirect_stdout(sys.stderr):  # standard output is for results
                    answer = next(answers, None)
            except (Exception, SystemExit) as error:
                failed = Reply(failure=kind_of_failure(error, self.name), detail=f"{error!s:.300}")
                yield from [failed] * (len(batch) - answered)
                return
            if answered < len(batch):
                yield _reply(batch[answered], answer)

    def _answers(self, batch: Sequence[Question]) -> Iterator[object]:
        """Yield the function's answers. Raise if they are too few, or a list of the wrong length."""
        given = self.ask([replace(question, senses=dict(question.senses)) for question in batch])
        if given is None or isinstance(given, str | dict | Set):
            raise TypeError(f"it returned {given!r:.60}; return a list with an answer for each question")
        if isinstance(given, Sized) and len(given) != len(batch):
            raise ValueError(f"it gave {len(given)} answers to {len(batch)} questions")
        count = 0
        for answer in given:
            yield answer
            count += 1
        if count < len(batch):
            raise ValueError(f"it gave {count} answers to {len(batch)} questions")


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
        raise InputError(f"--teacher {path}: give a Python file (.py); a model's name goes with --encoder or --llm")
    source = read_text(path)
    path = files.absolute(path)
    if files.is_local(path) and os.path.dirname(path) not in sys.path:
        sys.path.append(os.path.dirname(path))
    with contextlib.redirect_stdout(sys.stderr):
        marked = {id(value): value for value in run_file(source, path).values() if isinstance(value, Teacher)}
    if len(marked) != 1:
        raise InputError(f"{path} has {len(marked) or 'no'} teachers; mark one function with @teacher, from sensegrow")
    return replace(*marked.values(), name=path, source=source)

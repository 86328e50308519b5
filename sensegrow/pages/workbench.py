"""What `review` serves: the questions, the report, the search for lines, and growing again."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import pyarrow as pa

from sensegrow.bootstrap.core.errors import InputError, SensegrowError
from sensegrow.bootstrap.core.reporter import Silent
from sensegrow.bootstrap.inventory.verdicts import Item
from sensegrow.bootstrap.review import lines
from sensegrow.bootstrap.review.session import Session
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.pages.report import Report, class_report, word_report
from sensegrow.rules import load_tagger


@dataclass(frozen=True)
class Found:
    total: int
    items: list[Item]


@dataclass(frozen=True)
class Growth:
    state: Literal["idle", "growing", "done", "failed"] = "idle"
    messages: Sequence[str] = ()  # the warnings of `grow`, and any error
    changes: lines.Changes | None = None


class Sitting:
    """One set of labels, with its questions and its report."""

    def __init__(self, folder: str, usable: Callable[[Model], Model], words: Sequence[str], auditing: bool) -> None:
        self.run, self._words = open_run(folder), words
        self._model = usable(self.run.model())
        tagger = None if self.run.traits.labels_texts else load_tagger(self._model)
        self.session, self._rows = Session(self.run, tagger, words, auditing), lru_cache(4)(self._read_rows)

    @cached_property
    def report(self) -> Report:
        if self.run.traits.labels_texts:
            return class_report(self.run, self._model, None, Silent(), live=True)
        return word_report(self.run, self._model, self._words, None, Silent(), live=True)

    def _read_rows(self, word: str) -> pa.Table:
        if (own := self.report.details.get(word)) is None:
            raise InputError(f'"{word:.80}" is no word of this report')
        return lines.word_rows(self.run, own.lemma, [each.name for each in own.senses], self.report.others)

    def search(self, word: str, sense: str, text: str, first: int) -> Found:
        return Found(*lines.search(self._rows(word), sense, text, first))

    def correct(self, word: str, occurrence: str, sense: str | None) -> None:
        if (item := lines.with_id(self._rows(word), occurrence)) is None:
            raise InputError("the labels no longer have that line; load the page again")
        self.session.correct(item, sense)


class Workbench:
    """Hold `turn` to use the sitting."""

    def __init__(self, sit: Callable[[], Sitting], grow_options: Sequence[str] = ()) -> None:
        self._sit, self._options, self.turn = sit, grow_options, threading.Lock()
        self.sitting, self.growth = sit(), Growth()
        self._job: subprocess.Popen[str] | None = None

    def renew(self) -> None:
        """Begin a new sitting if another command has changed the labels, and with them the files that it reads."""
        if self.growth.state != "growing" and open_run(self.sitting.run.folder).published != self.sitting.run.published:
            self.sitting = self._sit()

    def grow(self) -> None:
        """Start `grow` as a process of its own, unless it is running."""
        if self.growth.state != "growing":
            before = lines.senses_by_id(open_run(folder := self.sitting.run.folder))
            command = [sys.executable, "-P", "-m", "sensegrow", "grow", f"--out={folder}", "--quiet", *self._options]
            same_code = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
            self._job = subprocess.Popen(
                command, env=same_code, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
            )
            self.growth = Growth("growing")
            threading.Thread(target=self._await, args=(self._job, before), daemon=True).start()

    def _await(self, job: "subprocess.Popen[str]", before: pa.Table) -> None:
        messages, growth = job.communicate()[1].splitlines()[-10:], Growth("failed")
        try:
            if not job.returncode:
                with self.turn:
                    self.sitting = self._sit()
                growth = Growth("done", changes=lines.changes(before, self.sitting.run))
        except (OSError, SensegrowError) as error:
            messages.append(f"error: {error}")
        finally:
            self.growth = Growth(growth.state, messages, growth.changes)

    def close(self) -> None:
        """Stop any `grow`. The next one resumes its work."""
        if self._job and self._job.poll() is None:
            self._job.terminate()
            self._job.wait()

"""What `review` serves: the questions, the report, the search for lines, and growing again. It follows the run."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, TypeVar

import pyarrow as pa

from sensegrow.bootstrap.core.errors import InputError, SensegrowError
from sensegrow.bootstrap.core.reporter import Silent
from sensegrow.bootstrap.inventory.verdicts import Item, verdict_lock
from sensegrow.bootstrap.review import lines
from sensegrow.bootstrap.review.session import Session, View
from sensegrow.bootstrap.run.folder import despite_commits, open_run
from sensegrow.bootstrap.run.formats import MANIFEST
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.pages.report import Report, class_report, word_report
from sensegrow.rules import load_tagger

T = TypeVar("T")


@dataclass(frozen=True)
class Found:
    total: int
    items: list[Item]


@dataclass(frozen=True)
class Growth:
    state: Literal["idle", "growing", "done", "failed"] = "idle"
    messages: Sequence[str] = ()  # the warnings of `grow`, and any error
    changes: lines.LabelChanges | None = None


@dataclass(frozen=True)
class Forgetting:
    times: int  # that the run has forgotten text; a page that sees this change must be loaded again
    is_under_way: bool


@dataclass(frozen=True)
class ReviewOptions:
    usable: Callable[[Model], Model]  # gives the run's model as the user wants it to tag
    words: Sequence[str] = ()
    auditing: bool = False
    for_grow: Sequence[str] = ()  # its flags


class Snapshot:
    """One state of a run, with its report and its lines. They are read when they are first asked for."""

    def __init__(self, run: RunState, options: ReviewOptions) -> None:
        self.run = run
        self._options = options
        self._rows = lru_cache(4)(self._read_rows)

    @cached_property
    def _model(self) -> Model:
        return self._options.usable(self.run.model())

    def new_session(self) -> Session:
        tagger = None if task_of(self.run).labels_texts else load_tagger(self._model)
        return Session(self.run, tagger, self._options.words, self._options.auditing)

    @cached_property
    def report(self) -> Report:
        if task_of(self.run).labels_texts:
            return class_report(self.run, self._model, None, Silent(), live=True)
        return word_report(self.run, self._model, self._options.words, None, Silent(), live=True)

    def _read_rows(self, word: str) -> pa.Table:
        own = self.report.details.get(word)
        if own is None:
            raise InputError(f'"{word:.80}" is no word of this report')
        return lines.word_rows(self.run, own.lemma, [sense.name for sense in own.senses], self.report.others)

    def search(self, word: str, sense: str, text: str, first: int) -> Found:
        return Found(*lines.search(self._rows(word), sense, text, first))

    def line(self, word: str, occurrence: str) -> Item:
        item = lines.with_id(self._rows(word), occurrence)
        if item is None:
            raise InputError("the labels no longer have that line; load the page again")
        return item


def _stamps(folder: str) -> list[str]:
    """What changes when a command commits to the run, and when it then brings `labels/` up to date."""
    labels = files.join(folder, "labels")
    listed = [entry or files.entry(files.join(labels, name)) for name, entry in files.entries(labels).items()]
    return [entry.stamp for entry in (files.entry(files.join(folder, MANIFEST)), *listed)]


def _forgettings(run: RunState) -> int:
    return sum(bool(intake.forgotten) for intake in run.intakes)


class Workbench:
    """Use it through `work`, which brings it up to date first."""

    def __init__(self, folder: str, options: ReviewOptions) -> None:
        self._folder = files.absolute(folder)
        self._options = options
        self._turn = threading.Lock()
        self._job: subprocess.Popen[str] | None = None
        self.growth = Growth()
        despite_commits(self._folder, self._open)

    def _open(self) -> None:
        self._stamps = _stamps(self._folder)
        self._snapshot = Snapshot(open_run(self._folder), self._options)
        self._session = self.snapshot.new_session()
        self._is_session_outdated = False

    def _follow(self) -> None:
        """Let go of what was read from an earlier state of the run. Nothing new is read but its manifest."""
        stamps = _stamps(self._folder)
        if stamps == self._stamps:
            return
        before = self._snapshot.run
        run = open_run(self._folder)
        has_forgotten = _forgettings(run) != _forgettings(before)
        if has_forgotten:
            self._session.drop_forgotten(run)
            self.growth = Growth(self.growth.state)
        has_new_labels = stamps[1:] != self._stamps[1:]
        self._is_session_outdated |= has_forgotten or has_new_labels or run.kept != before.kept
        self._snapshot = Snapshot(run, self._options)
        self._stamps = stamps

    def work(self, act: Callable[[], T]) -> T:
        """Do something with the run as it is now. No other server, and no `forget`, changes its decisions meanwhile."""

        def followed() -> T:
            self._follow()
            return act()

        with self._turn, verdict_lock(self._folder):
            return despite_commits(self._folder, followed)

    @property
    def forgetting(self) -> Forgetting:
        return Forgetting(_forgettings(self._snapshot.run), self._snapshot.run.is_forgetting)

    @property
    def snapshot(self) -> Snapshot:
        if self._snapshot.run.is_forgetting:
            raise InputError("the run is forgetting some text; try again when sensegrow forget has ended")
        return self._snapshot

    @property
    def session(self) -> Session:
        """The questions. New ones wait until a `grow` has ended, since choosing them takes a while."""
        snapshot = self.snapshot
        if self._is_session_outdated and snapshot.run.pending is None:
            session = snapshot.new_session()
            session.take_over(self._session)
            self._session = session
            self._is_session_outdated = False
        return self._session

    def grow(self) -> None:
        """Start `grow` as a process of its own, unless it is running."""
        if self.growth.state != "growing":
            before = lines.senses_by_id(self.snapshot.run)
            command = [sys.executable, "-P", "-m", "sensegrow", "grow", f"--out={self._folder}", "--quiet"]
            same_code = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
            self._job = subprocess.Popen(
                [*command, *self._options.for_grow],
                env=same_code,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
            self.growth = Growth("growing")
            threading.Thread(target=self._await, args=(self._job, before), daemon=True).start()

    def _await(self, job: "subprocess.Popen[str]", before: pa.Table) -> None:
        messages = job.communicate()[1].splitlines()[-10:]

        def finish() -> None:
            self.growth = Growth("done", messages, lines.changes(before, self.snapshot.run))

        try:
            if not job.returncode:
                self.work(finish)
        except (OSError, SensegrowError) as error:
            messages.append(f"error: {error}")
        finally:
            if self.growth.state == "growing":
                self.growth = Growth("failed", messages)

    def stop_growing(self) -> None:
        """Stop any `grow`. The next one resumes its work."""
        if self._job and self._job.poll() is None:
            self._job.terminate()
            self._job.wait()

    def last_view(self) -> View:
        """The decisions as they are stored, with the questions as they were last served."""
        return self._session.view()

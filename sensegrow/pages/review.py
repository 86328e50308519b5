"""The state behind `sensegrow review`: the run as it changes on disk, its questions, its report and any `grow`."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, TypeVar

import pyarrow as pa

from sensegrow.bootstrap.audit.audit import Audit
from sensegrow.bootstrap.audit.results import AuditResult
from sensegrow.bootstrap.core.errors import InputError, SensegrowError
from sensegrow.bootstrap.core.reporter import Reporter, Silent
from sensegrow.bootstrap.inventory.verdicts import Item, verdict_lock
from sensegrow.bootstrap.review import lines
from sensegrow.bootstrap.review.session import Session, SessionView
from sensegrow.bootstrap.run.folder import despite_commits, open_run
from sensegrow.bootstrap.run.formats import MANIFEST
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.pages.assembly import page
from sensegrow.pages.report import ReportOptions, ReportPage

T = TypeVar("T")


@dataclass(frozen=True)
class _Hits:
    total: int  # of which `items` are one page
    items: list[Item]


@dataclass(frozen=True)
class Growth:
    """The progress and outcome of the `sensegrow grow` process that the review page has started."""

    state: Literal["idle", "growing", "done", "failed"] = "idle"
    messages: Sequence[str] = ()  # the warnings of `grow`, and any error
    changes: object = None  # what `ReviewKind.compare_labels` gave


@dataclass(frozen=True)
class Forgetting:
    """Tells an open page whether `sensegrow forget` has removed text that the page may still show."""

    times: int  # that the run has forgotten text; a page that sees this change must be loaded again
    is_under_way: bool


@dataclass(frozen=True)
class ReviewKind:
    """The parts of a review that depend on how many labels an item has. The defaults are for one."""

    session: type[Session] = Session
    compare_labels: Callable[[pa.Table, RunState], object] = lines.label_changes  # before and after a `grow`
    scripts: Sequence[str] = ("one_label.js", "one_choice.js")  # of the page of questions


@dataclass(frozen=True)
class ReviewOptions:
    """The options of `sensegrow review`, with the task's functions for loading the model and building the report."""

    kind: ReviewKind
    tagging_model: Callable[[Model], Model]  # gives the run's model as the user wants it to tag
    load_tagger: Callable[[Callable[[], Model]], Tagger | None]
    build_report: Callable[[RunState, Model, ReportOptions, Reporter], ReportPage]
    words: Sequence[str]
    start_audit: Callable[[RunState], Audit] | None  # gives the audit whose questions to ask, if any
    grow_flags: Sequence[str]


class Snapshot:
    """One state of a run, with its report and its searchable labels, each loaded on first use."""

    def __init__(self, run: RunState, options: ReviewOptions) -> None:
        self.run = run
        self._options = options
        self._rows = lru_cache(4)(self._read_rows)

    @cached_property
    def _model(self) -> Model:
        return self._options.tagging_model(self.run.model())

    def new_session(self) -> Session:
        session = self._options.kind.session
        if self._options.start_audit:
            return session(self.run, None, audit=self._options.start_audit(self.run))
        return session(self.run, self._options.load_tagger(lambda: self._model), self._options.words)

    @cached_property
    def report(self) -> ReportPage:
        wanted = ReportOptions(self._options.words, live=True)
        return self._options.build_report(self.run, self._model, wanted, Silent())

    def _read_rows(self, word: str) -> pa.Table:
        return self.report.rows_of(word)

    def search(self, word: str, sense: str, text: str, first: int) -> _Hits:
        return _Hits(*lines.search_rows(self._rows(word), sense, text, first))

    def line(self, word: str, occurrence: str) -> Item:
        item = lines.item_with_id(self._rows(word), occurrence)
        if item is None:
            raise InputError("the labels no longer have that line; load the page again")
        return item


def _stamps(folder: str) -> list[str]:
    """Return the change stamps of the run's manifest, and then of each file in `labels/`."""
    labels = files.join(folder, "labels")
    listed = [entry or files.entry(files.join(labels, name)) for name, entry in files.entries(labels).items()]
    return [entry.stamp for entry in (files.entry(files.join(folder, MANIFEST)), *listed)]


class Workbench:
    """The review server's state, which is refreshed as other commands change the run. Use it only inside `work`."""

    def __init__(self, folder: str, options: ReviewOptions) -> None:
        self._folder = files.absolute(folder)
        self._options = options
        self._lock = threading.Lock()
        self._job: subprocess.Popen[str] | None = None
        self.growth = Growth()
        despite_commits(self._folder, self._open)

    def _open(self) -> None:
        self._stamps = _stamps(self._folder)
        self._snapshot = Snapshot(open_run(self._folder), self._options)
        self._session = self.snapshot.new_session()
        self._is_session_outdated = False

    def _follow(self) -> None:
        """If the run has changed on disk, reload its manifest, and drop the cached report if it is outdated."""
        stamps = _stamps(self._folder)
        if stamps == self._stamps:
            return
        before = self._snapshot.run
        run = open_run(self._folder)
        has_forgotten = run.forgettings != before.forgettings
        if has_forgotten:
            self._session.drop_forgotten(run)
            self.growth = Growth(self.growth.state)
        has_new_labels = stamps[1:] != self._stamps[1:]
        has_changed = has_forgotten or has_new_labels or run.kept != before.kept
        self._is_session_outdated |= has_changed
        if run.pending is None:
            self._session.book.note_learned(run)
        if has_changed or run.pending is None:
            self._snapshot = Snapshot(run, self._options)
        else:  # `grow` commits after each step, and building the report anew each time would hold up corrections
            self._snapshot.run = run
        self._stamps = stamps

    def work(self, act: Callable[[], T]) -> T:
        """Refresh the run's state and call `act`, with review decisions locked against other servers and `forget`."""

        def followed() -> T:
            self._follow()
            return act()

        with self._lock, verdict_lock(self._folder):
            return despite_commits(self._folder, followed)

    @property
    def forgetting(self) -> Forgetting:
        return Forgetting(self._snapshot.run.forgettings, self._snapshot.run.is_forgetting)

    @property
    def snapshot(self) -> Snapshot:
        if self._snapshot.run.is_forgetting:
            raise InputError("the run is forgetting some text; try again when sensegrow forget has ended")
        return self._snapshot

    @property
    def session(self) -> Session:
        """The review session with its queue of questions, renewed if the run has changed.

        Renewal waits until any `grow` has ended, since choosing questions takes a while.
        """
        snapshot = self.snapshot
        if self._is_session_outdated and snapshot.run.pending is None:
            session = snapshot.new_session()
            session.take_over(self._session)
            self._session = session
            self._is_session_outdated = False
        return self._session

    def questions_page(self) -> str:
        """Return the HTML of the page that asks the questions."""
        return page("review", ("serving.js", *self._options.kind.scripts, "review.js"), connects=True)

    def grow(self) -> None:
        """Start `grow` as a process of its own, unless it is running."""
        if self.growth.state != "growing":
            before = lines.senses_by_id(self.snapshot.run)
            command = [sys.executable, "-P", "-m", "sensegrow", "grow", f"--out={self._folder}", "--quiet"]
            same_code = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
            self._job = subprocess.Popen(
                [*command, *self._options.grow_flags],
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
            self.growth = Growth("done", messages, self._options.kind.compare_labels(before, self.snapshot.run))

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

    def unlearned(self) -> list[str]:
        """Return the ids of the occurrences whose decisions wait for a `grow` that has yet to start or to end."""
        return self._session.book.unlearned()

    def last_view(self) -> SessionView:
        """Return the review session's state for the page, without refreshing the run or choosing new questions."""
        return self._session.view()

    def audit_result(self) -> AuditResult:
        """Store and return the result of the audit that the page last asked about."""
        result = self.work(lambda: self._session.store_audit_result())
        if result is None:
            raise InputError(f"{self._folder} has forgotten text during the audit; run the audit again")
        return result

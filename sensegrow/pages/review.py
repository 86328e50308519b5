"""The local web server of `sensegrow review`: it asks for labels, serves the report, searches and starts `grow`.

It answers only whoever started it: no other user of the machine, and no other site in their browser.
"""

import contextlib
import os
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Annotated, Literal, TypeVar
from urllib.parse import parse_qsl, urlsplit

import msgspec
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
from sensegrow.bootstrap.storage.retrying import without_retries
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.pages.assembly import page
from sensegrow.pages.report import ReportOptions, ReportPage

T = TypeVar("T")
_LONGEST_REQUEST = 10_000
_FOLLOW_SECONDS = 2.0  # between two looks at the run, when no page asks
_PAGES = "/", "/report"
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
}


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


@dataclass(frozen=True)
class _Action:
    action: Literal["decide", "skip", "undo", "correct", "grow"]
    id: str = ""
    word: str = ""  # of a line that is corrected
    sense: str | msgspec.UnsetType | None = msgspec.UNSET


@dataclass(frozen=True)
class _Search:
    word: str
    sense: str = ""
    text: str = ""
    first: Annotated[int, msgspec.Meta(ge=0)] = 0


class ReviewServer(ThreadingHTTPServer):
    """Serves a `Workbench` on 127.0.0.1. `url` holds the token that every request needs."""

    def __init__(self, bench: Workbench, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InputError(f"--port {port}: {error.strerror}; choose another, or leave it out") from error
        self.bench = bench
        self.hosts = {f"{name}:{self.server_address[1]}" for name in ("127.0.0.1", "localhost")}
        self.token = secrets.token_hex(24)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/?token={self.token}"
        self._followed = time.monotonic()

    def service_actions(self) -> None:
        """Periodically refresh the run's state, so that text removed by `forget` is dropped even if no page is open.

        Any error is left for the next request to report.
        """
        if time.monotonic() - self._followed >= _FOLLOW_SECONDS:
            with contextlib.suppress(OSError, SensegrowError), without_retries():
                self.bench.work(lambda: None)
            self._followed = time.monotonic()


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 30

    def log_message(self, format: str, *args: object) -> None:
        """Log no request, so that the terminal stays quiet."""

    def _send(self, status: HTTPStatus, body: object) -> None:
        content = body.encode() if isinstance(body, str) else msgspec.json.encode(body)
        kind = "text/html; charset=utf-8" if isinstance(body, str) else "application/json"
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": kind, "Content-Length": str(len(content))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def _authorise(self) -> bool:
        """Check the token, the origin and the host name (against DNS rebinding), and send a 403 if one is wrong."""
        host = self.headers.get("Host")
        address = urlsplit(self.path)
        is_navigation = self.command == "GET" and self.headers.get("Sec-Fetch-Mode") == "navigate"
        opens_page = is_navigation and address.path in _PAGES
        same_site = opens_page or self.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        same_origin = host in self.server.hosts and self.headers.get("Origin") in (None, f"http://{host}")
        # It is no cookie, since a browser would send that to the servers on every other port too.
        token = dict(parse_qsl(address.query)).get("token", "")
        if same_site and same_origin and secrets.compare_digest(token.encode(), self.server.token.encode()):
            return True
        self._send(HTTPStatus.FORBIDDEN, {"error": "open the address that sensegrow review printed, with its token"})
        return False

    def _answer(self, work: Callable[[], object], failure: str) -> None:
        """Send the result of `work` as the HTTP response, or else its error, after `failure` unless it is the user's.

        Storage errors are not retried, since a person is waiting.
        """
        try:
            with without_retries():
                status = HTTPStatus.OK
                body = self.server.bench.work(work)
        except InputError as error:
            status = HTTPStatus.CONFLICT
            body = {"error": str(error)}
        except (OSError, SensegrowError) as error:
            status = HTTPStatus.INTERNAL_SERVER_ERROR
            body = {"error": f"{failure} ({error})"}
        self._send(status, body)

    def _lines(self, query: str) -> object:
        try:
            asked = msgspec.convert(dict(parse_qsl(query)), _Search, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"that is no search ({error})") from error
        return self.server.bench.snapshot.search(asked.word, asked.sense, asked.text, asked.first)

    def do_GET(self) -> None:
        if not self._authorise():
            return
        bench = self.server.bench
        address = urlsplit(self.path)
        routes: dict[str, Callable[[], object]] = {
            "/": bench.questions_page,
            "/state": lambda: bench.session.view(),
            "/report": lambda: bench.snapshot.report.html(),
            "/lines": lambda: self._lines(address.query),
            "/decisions": lambda: bench.session.book.tell(),
            "/unlearned": bench.unlearned,
            "/growth": lambda: bench.growth,
            "/forgetting": lambda: bench.forgetting,
        }
        if address.path in routes:
            self._answer(routes[address.path], "the run could not be read")
        else:
            self._send(HTTPStatus.NOT_FOUND, {"error": "no such page"})

    def _action(self) -> _Action:
        length = self.headers.get("Content-Length", "")
        if urlsplit(self.path).path != "/state" or self.headers.get_content_type() != "application/json":
            raise ValueError("send JSON to /state")
        if not length.isdecimal() or int(length) > _LONGEST_REQUEST:
            raise ValueError("the request is too long")
        asked = msgspec.json.decode(self.rfile.read(int(length)), type=_Action)
        if asked.action in ("decide", "correct") and asked.sense is msgspec.UNSET:
            raise ValueError("a decision needs a sense, or null")
        return asked

    def _act(self, asked: _Action) -> object:
        bench = self.server.bench
        if asked.action == "undo":
            undone = bench.session.undo()
            return replace(bench.session.view(), undone=undone)
        sense = None if isinstance(asked.sense, msgspec.UnsetType) else asked.sense
        actions: dict[str, Callable[[], None]] = {
            "decide": lambda: bench.session.decide(asked.id, sense),
            "correct": lambda: bench.session.correct(bench.snapshot.line(asked.word, asked.id), sense),
            "skip": lambda: bench.session.skip(asked.id),
            "grow": bench.grow,
        }
        actions[asked.action]()
        return bench.session.view()

    def do_POST(self) -> None:
        if not self._authorise():
            return
        try:
            asked = self._action()
        except (ValueError, msgspec.DecodeError) as error:
            return self._send(HTTPStatus.BAD_REQUEST, {"error": str(error)})
        self._answer(lambda: self._act(asked), "it could not be saved")

"""The local web server of `sensegrow review`: it asks for labels, serves the report, searches and starts `grow`.

It answers only whoever started it: no other user of the machine, and no other site in their browser.
"""

import contextlib
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Annotated, Literal
from urllib.parse import parse_qsl, urlsplit

import msgspec

from sensegrow.bootstrap.core.errors import InputError, SensegrowError
from sensegrow.bootstrap.storage.retrying import without_retries
from sensegrow.pages.review import Workbench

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

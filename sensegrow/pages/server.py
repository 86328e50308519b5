"""Serve a review to this machine's browser, and to no other site that it has open."""

from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Annotated, Literal
from urllib.parse import parse_qsl, urlsplit

import msgspec

from sensegrow.bootstrap.core.errors import InputError, SensegrowError
from sensegrow.bootstrap.storage.retrying import impatient
from sensegrow.pages.assets import page
from sensegrow.pages.workbench import Workbench

_LONGEST_REQUEST = 10_000
_PAGES = "/", "/report"
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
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
    def __init__(self, bench: Workbench, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InputError(f"--port {port}: {error.strerror}; choose another, or leave it out") from error
        self.bench = bench
        self.hosts = {f"{name}:{self.server_address[1]}" for name in ("127.0.0.1", "localhost")}
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"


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

    def _is_ours(self) -> bool:
        """Refuse a request with another host name (DNS rebinding) or origin (a page acting in the user's name)."""
        host, own = self.headers.get("Host"), f"http://{self.headers.get('Host')}"
        opens_page = self.command == "GET" and self.path in _PAGES and self.headers.get("Sec-Fetch-Mode") == "navigate"
        same_site = opens_page or self.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if not (ours := host in self.server.hosts and self.headers.get("Origin", own) == own and same_site):
            self._send(HTTPStatus.FORBIDDEN, {"error": f"only the page at {self.server.url} may ask"})
        return ours

    def _answer(self, work: Callable[[], object], failure: str) -> None:
        """A person is waiting, and can ask again, so an error of the store is not outlasted."""
        try:
            with self.server.bench.turn, impatient():
                status, body = HTTPStatus.OK, work()
        except InputError as error:
            status, body = HTTPStatus.CONFLICT, {"error": str(error)}
        except (OSError, SensegrowError) as error:
            status, body = HTTPStatus.INTERNAL_SERVER_ERROR, {"error": f"{failure} ({error})"}
        self._send(status, body)

    def _report(self) -> str:
        self.server.bench.renew()
        return self.server.bench.sitting.report.html()

    def _lines(self, query: str) -> object:
        try:
            asked = msgspec.convert(dict(parse_qsl(query)), _Search, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"that is no search ({error})") from error
        return self.server.bench.sitting.search(asked.word, asked.sense, asked.text, asked.first)

    def do_GET(self) -> None:
        if not self._is_ours():
            return
        bench, address = self.server.bench, urlsplit(self.path)
        routes: dict[str, Callable[[], object]] = {
            "/": lambda: page("review", ("serving.js", "review.js"), connects=True),
            "/state": lambda: bench.sitting.session.view(),
            "/report": self._report,
            "/lines": lambda: self._lines(address.query),
            "/decisions": lambda: {name: each.sense for name, each in bench.sitting.session.verdicts.items()},
            "/growth": lambda: bench.growth,
        }
        if address.path in routes:
            self._answer(routes[address.path], "the run could not be read")
        else:
            self._send(HTTPStatus.NOT_FOUND, {"error": "no such page"})

    def _action(self) -> _Action:
        length = self.headers.get("Content-Length", "")
        if self.path != "/state" or self.headers.get_content_type() != "application/json":
            raise ValueError("send JSON to /state")
        if not length.isdecimal() or int(length) > _LONGEST_REQUEST:
            raise ValueError("the request is too long")
        asked = msgspec.json.decode(self.rfile.read(int(length)), type=_Action)
        if asked.action in ("decide", "correct") and asked.sense is msgspec.UNSET:
            raise ValueError("a decision needs a sense, or null")
        return asked

    def _act(self, asked: _Action) -> object:
        bench, sense = self.server.bench, None if isinstance(asked.sense, msgspec.UnsetType) else asked.sense
        actions: dict[str, Callable[[], None]] = {
            "decide": lambda: bench.sitting.session.decide(asked.id, sense),
            "correct": lambda: bench.sitting.correct(asked.word, asked.id, sense),
            "skip": lambda: bench.sitting.session.skip(asked.id),
            "undo": bench.sitting.session.undo,
            "grow": bench.grow,
        }
        actions[asked.action]()
        return bench.sitting.session.view()

    def do_POST(self) -> None:
        if not self._is_ours():
            return
        try:
            asked = self._action()
        except (ValueError, msgspec.DecodeError) as error:
            return self._send(HTTPStatus.BAD_REQUEST, {"error": str(error)})
        self._answer(lambda: self._act(asked), "it could not be saved")

"""An OpenAI-compatible server on loopback for tests and benchmarks, with delays and faults."""

import contextlib
import json
import random
import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self


@dataclass(frozen=True)
class Raw:
    """A whole response, for an `answer` function that wants more than a message's text. Status 0 cuts the line."""

    status: int
    body: Any = None  # sent as JSON, unless it is a string
    headers: dict[str, str] = field(default_factory=dict)


def error(status: int, message: str, **headers: str) -> Raw:
    return Raw(status, {"error": {"message": message}}, headers)


def completion(content: Any, finish_reason: str = "stop", **message: Any) -> Raw:
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    usage = {"prompt_tokens": 100, "completion_tokens": 5}
    return Raw(200, {"choices": [choice | {"finish_reason": finish_reason}], "usage": usage})


@dataclass
class Call:
    """One request to /chat/completions, in the server's log."""

    body: dict[str, Any]
    headers: dict[str, str]  # with names in lower case
    started: float
    ended: float = 0
    status: int | None = None

    @property
    def prompt(self) -> str:
        return self.body["messages"][-1]["content"]

    @property
    def is_question(self) -> bool:
        """Whether it asks a question, and not for examples."""
        return "\nOptions:\n" in self.prompt

    @property
    def options(self) -> list[str]:
        """The names that a question offers, with "none of them" and "do not know" last."""
        return re.findall(r"^- (.+?): ", self.prompt, re.MULTILINE)

    @property
    def marked(self) -> str:
        """A question's text, with any target word in double brackets."""
        return json.loads(re.findall(r'^Text(?: A)?: (".*")$', self.prompt, re.MULTILINE)[0])

    @property
    def text(self) -> str:
        """A question's text, without the marks."""
        return self.marked.replace("[[", "").replace("]]", "")


def first_option(call: Call) -> str:
    return json.dumps({"answer": call.options[0]} if call.is_question else {"examples": []})


class MockLlm(ThreadingHTTPServer):
    """Serves `answer(call)` at `url` inside a `with` block, and logs the requests in `calls`.

    `faults` is the share of requests that get a 429, and as many get a 500 and a cut connection, all after the delay.
    They depend on `seed`, the prompt and its attempt, and not on the order of arrival.
    """

    request_queue_size = 128

    def __init__(
        self,
        answer: Callable[[Call], str | Raw] = first_option,
        delay: float = 0,
        faults: float = 0,
        retry_after: float = 1,
        key: str | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.delay, self.faults, self.retry_after = answer, delay, faults, retry_after
        self.key, self.seed = key, seed
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls: list[Call] = []
        self.most_at_once = 0
        self._at_once = 0
        self._attempts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Say nothing of a client that was killed."""
        with contextlib.suppress(ConnectionError):
            raise

    @property
    def answered(self) -> list[Call]:
        """The questions that got a reply with status 200."""
        return [call for call in self.calls if call.status == 200 and call.is_question]

    def key_error(self, authorization: str | None) -> Raw | None:
        if self.key is None or authorization == f"Bearer {self.key}":
            return None
        return error(401, f"Incorrect API key provided: {authorization}")

    def respond(self, call: Call) -> Raw:
        with self._lock:
            self.calls.append(call)
            self._attempts[call.prompt] += 1
            draw = random.Random(f"{self.seed} {self._attempts[call.prompt]} {call.prompt}").random()
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        time.sleep(self.delay)
        faults = [error(429, "slow down", **{"Retry-After": f"{self.retry_after:g}"}), error(500, "oops"), Raw(0)]
        fault = faults[int(draw / self.faults)] if draw < 3 * self.faults else None
        given = self.key_error(call.headers.get("authorization")) or fault or self.answer(call)
        response = completion(given) if isinstance(given, str) else given
        with self._lock:
            self._at_once -= 1
            call.status, call.ended = response.status, time.monotonic()
        return response


class _Handler(BaseHTTPRequestHandler):
    server: MockLlm
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self._send(self.server.key_error(self.headers["Authorization"]) or Raw(200, {"object": "list", "data": []}))

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/chat/completions":
            return self._send(error(404, f"no route {self.path}"))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self._send(self.server.respond(Call(body, headers, time.monotonic())))

    def _send(self, response: Raw) -> None:
        if not response.status:
            self.close_connection = True
            return
        content = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        for name, value in ({"Content-Type": "application/json"} | response.headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: Any) -> None:
        pass

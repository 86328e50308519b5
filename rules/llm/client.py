"""Send prompts to an OpenAI-compatible server, several at once. Time limits and retries are the `openai` client's."""

import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any

import openai

from sensegrow.bootstrap.core.errors import LlmOutageError, LlmSetupError, SensegrowError

from .completions import REFUSED, Completion, Prompt, read_completion
from .endpoint import Endpoint

_RETRIES = 5  # the client waits some 15 seconds in all between them, or as long as Retry-After says
_MIN_OUTAGE = 8  # requests in a row with no reply; or as many as run at once, if that is more
_MAX_TOKENS = 4096  # room for a reasoning model's thoughts, and an end to a weak model's loop
_REASON_LENGTH = 300  # characters
_NOTHING_LOST = "No answer is lost, and the same command goes on from here"

# A request's optional fields, each with what a server says when it refuses that field. Ollama knows only the older name
# of the limit, and OpenAI's reasoning models only the newer; those also refuse a temperature.
_LIMIT_REFUSED = "max_tokens|max_completion_tokens|in the completion|output tokens"
_REFUSALS = {
    "temperature": "temperature",
    "response_format": "response.format|json.schema|structured.output|grammar",
    "max_tokens": _LIMIT_REFUSED,
    "max_completion_tokens": _LIMIT_REFUSED,
}
_ABOUT_THE_TEXT = re.compile("content.(filter|policy|management)|moderation|flagged|context.(length|size|window)", re.I)
_FIXES = {
    401: "set $OPENAI_API_KEY to this server's key",
    402: "check the account's credit",
    403: "check $OPENAI_API_KEY, and that it may use this model",
    404: "check the model's name, and the address, which mostly ends in /v1",
    405: "check the address, which mostly ends in /v1",
}


class ChatClient:
    """One model on one server. It learns which optional fields the server refuses, and stops sending them."""

    def __init__(self, endpoint: Endpoint, model: str, concurrency: int) -> None:
        self._endpoint = endpoint
        self._model = model
        self._concurrency = concurrency
        self._refused: set[str] = set()
        self._lock = threading.Lock()
        self._unanswered = 0  # requests in a row
        # The client would otherwise read an organisation, a project and other keys from the environment.
        self._headers: dict[str, Any] = {
            "Authorization": endpoint.authorization or openai.omit,
            "OpenAI-Organization": openai.omit,
            "OpenAI-Project": openai.omit,
        }
        # Neither a redirect nor, for a server on this machine, a proxy may take the text elsewhere.
        transport = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not endpoint.is_loopback)
        self._client = openai.OpenAI(
            base_url=endpoint.address,
            api_key="unused",
            default_query=endpoint.query,
            max_retries=_RETRIES,
            http_client=transport,
        )

    def close(self) -> None:
        self._client.close()

    def check_server(self) -> None:
        """Raise `LlmSetupError` if nothing listens at the address, or the key is refused. This costs no tokens."""
        try:
            self._client.with_options(max_retries=0, timeout=10).models.with_raw_response.list(
                extra_headers=self._headers
            )
        except openai.APIConnectionError as error:
            if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
                raise self._setup_error(self._reason(error), "check the address, and that the server runs") from None
        except openai.APIStatusError as error:
            # A server need not list its models, and a restricted key may lack only the permission to see them.
            if error.status_code == 401 and "permission" not in error.message.lower():
                raise self._setup_error(self._reason(error), _FIXES[401]) from None

    def complete_each(self, prompts: Sequence[Prompt]) -> Iterator[tuple[int, Completion]]:
        """Yield each prompt's index and completion as it arrives. The next request waits until one has been taken.

        On a wrong key, model or address, or in an outage, yield what is still under way and then raise.
        """
        waiting = enumerate(prompts)
        running: dict[Future[Completion], int] = {}
        stop: SensegrowError | None = None
        pool = ThreadPoolExecutor(self._concurrency)
        try:
            while True:
                for index, prompt in islice(waiting, 0 if stop else self._concurrency - len(running)):
                    running[pool.submit(self._complete, prompt)] = index
                if not running:
                    break
                future = wait(running, return_when=FIRST_COMPLETED).done.pop()
                index = running.pop(future)
                try:
                    completion = future.result()
                except LlmSetupError as error:
                    stop = error
                    continue
                self._unanswered = 0 if completion.arrived else self._unanswered + 1
                if self._unanswered >= max(self._concurrency, _MIN_OUTAGE):
                    stop = stop or self.outage(completion.detail)
                yield index, completion
        finally:
            pool.shutdown(wait=False)
        if stop:
            raise stop

    def outage(self, reason: str) -> LlmOutageError:
        """Return the error for a server that has stopped replying, for this last `reason`."""
        return LlmOutageError(f"the LLM at {self._endpoint.address} gives no answers: {reason}. {_NOTHING_LOST}")

    def _setup_error(self, reason: str, fix: str) -> LlmSetupError:
        return LlmSetupError(f"cannot ask {self._model} at {self._endpoint.address}: {reason}; {fix}")

    def _reason(self, error: openai.APIError) -> str:
        """Return the server's or the connection's own words for an error, without any secret."""
        if isinstance(error, openai.APIStatusError):
            body = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            reason = f"HTTP {error.status_code}, {body or error.response.reason_phrase}"
        else:
            reason = str(error.__cause__ or "") or error.message
        return " ".join(self._endpoint.redacted(reason).split())[:_REASON_LENGTH].rstrip(".")

    def _options(self, prompt: Prompt) -> dict[str, Any]:
        """Return a request's optional fields, without those that the server has refused."""
        schema = {"name": "reply", "strict": True, "schema": prompt.schema}
        options: dict[str, Any] = {"response_format": {"type": "json_schema", "json_schema": schema}}
        if prompt.is_greedy:
            options["temperature"] = 0
        with self._lock:
            options["max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"] = _MAX_TOKENS
            return {name: value for name, value in options.items() if name not in self._refused}

    def _complete(self, prompt: Prompt) -> Completion:
        options = self._options(prompt)
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._model,
                messages=[{"role": "user", "content": prompt.text}],  # some chat templates have no system role
                extra_headers=self._headers,
                **options,
            )
        except openai.APIStatusError as error:
            refused = _refused_option(error, options)
            if refused is None:
                return self._failed(error)
            with self._lock:
                self._refused.add(refused)
            return self._complete(prompt)
        except openai.APIError as error:
            return Completion(arrived=False, detail=self._reason(error))
        if "html" in response.headers.get("content-type", "") and response.text.lstrip().startswith("<"):
            raise self._setup_error("it sent a web page", _FIXES[405])
        return read_completion(response.text, self._endpoint.redacted)

    def _failed(self, error: openai.APIStatusError) -> Completion:
        """Return an error status as a refusal of this one text, or as no reply. Raise if no request could succeed."""
        status = error.status_code
        reason = self._reason(error)
        if status in (400, 403, 413, 422) and _ABOUT_THE_TEXT.search(error.message):
            return Completion(failure=REFUSED, detail=reason)
        if status < 400:
            raise self._setup_error(reason, "redirects are not followed, so give the final address") from None
        if status in _FIXES:
            raise self._setup_error(reason, _FIXES[status]) from None
        if status in (400, 422) and "model" in reason.lower():
            raise self._setup_error(reason, "check the model's name") from None
        if error.code == "insufficient_quota":
            raise self._setup_error(reason, _FIXES[402]) from None
        return Completion(arrived=False, detail=reason)


def _refused_option(error: openai.APIStatusError, options: dict[str, Any]) -> str | None:
    """Return the name of the request's optional field that an error complains of, if any."""
    if error.status_code not in (400, 422, 500, 501):
        return None
    return next((name for name in options if re.search(_REFUSALS[name], error.message, re.IGNORECASE)), None)

"""The teacher that `--llm` names, and the lines that tell the user what is sent where, and what it cost."""

import contextlib
import importlib.util
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from sensegrow.bootstrap.core.errors import InputError, LlmOutageError
from sensegrow.bootstrap.core.reporter import amount

from ..teachers import Question, Reply
from .completions import Completion, Prompt
from .endpoint import Endpoint, find_endpoint
from .prompts import question_prompt, read_reply

TWO_TEACHERS = "--llm and --teacher each name the teacher; give one"
DEFAULT_CONCURRENCY = 16
_MAX_CONCURRENCY = 512  # each request has a thread and a socket


@dataclass
class LlmUsage:
    """What one command has used of an LLM."""

    calls: int = 0  # that got a reply
    unanswered: int = 0  # requests that got none, even with retries
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def add(self, completion: Completion) -> None:
        self.calls += completion.arrived
        self.unanswered += not completion.arrived
        self.prompt_tokens += completion.prompt_tokens
        self.completion_tokens += completion.completion_tokens

    def describe(self) -> str:
        tokens = f"{self.prompt_tokens:,} tokens in, {self.completion_tokens:,} out"
        if self.calls and not (self.prompt_tokens or self.completion_tokens):
            tokens = "the server does not count tokens"
        unanswered = f"; {amount(self.unanswered, 'request')} got no reply" if self.unanswered else ""
        return f"LLM: {amount(self.calls, 'call')}; {tokens}{unanswered}."


class LlmTeacher:
    """An `Oracle` that puts each question to an LLM in a request of its own. `show` prints a line for the user."""

    def __init__(self, model: str, endpoint: Endpoint, concurrency: int, show: Callable[[str], None]) -> None:
        from .client import ChatClient  # it imports `openai`, which is an extra

        self.model = model
        self.endpoint = endpoint
        self.name = f"{model} (LLM)"
        self.source = self.name
        self.concurrency = concurrency
        self.usage = LlmUsage()
        self._client = ChatClient(endpoint, model, concurrency)
        self._show = show
        self._is_checked = False
        self._has_shown_calls = False
        self._has_shown_question = False

    def close(self) -> None:
        self._client.close()

    def check_server(self) -> None:
        """Raise `LlmSetupError` for a wrong address or key. Call it before long work; asking does so by itself."""
        if not self._is_checked:
            self._client.check_server()
            self._is_checked = True

    def preview(self, questions: int, examples: int = 0) -> None:
        """Show the most calls that the command will make, for questions and for examples, unless shown."""
        if not self._has_shown_calls:
            self._has_shown_calls = True
            for_examples = f"{amount(examples, 'request')} for examples, and " if examples else ""
            calls = amount(questions + examples, "call")
            purposes = for_examples + amount(questions, "question")
            self._show(f"LLM: at most {calls}, {self.concurrency} at once: {purposes}.")

    def show_prompt(self, title: str, prompt: Prompt) -> None:
        """Show a prompt, indented under a title."""
        self._show(title)
        for line in prompt.text.split("\n"):
            self._show(f"    {line}".rstrip())

    def show_question(self, question: Question) -> None:
        """Show the prompt of a question, unless one has been shown."""
        if not self._has_shown_question:
            self._has_shown_question = True
            self.show_prompt("The first question:", question_prompt(question))

    def complete_each(self, prompts: Sequence[Prompt]) -> Iterator[tuple[int, Completion]]:
        """Yield each prompt's index and completion as it arrives, and count the tokens."""
        self.check_server()
        for index, completion in self._client.complete_each(prompts):
            self.usage.add(completion)
            yield index, completion

    def ask_each(self, questions: Sequence[Question]) -> Iterator[tuple[int, Reply]]:
        """Yield each question's index and reply as it arrives. The first call shows the preview and one prompt.

        Raise `LlmSetupError` for a wrong key, model or address, and `LlmOutageError` if the replies stop.
        """
        if questions:
            self.preview(len(questions))
            self.show_question(questions[0])
        for index, completion in self.complete_each(list(map(question_prompt, questions))):
            reply = read_reply(questions[index], completion)
            yield index, replace(reply, detail=self.endpoint.redacted(reply.detail))

    def outage(self, reason: str) -> LlmOutageError:
        """Return the error for a caller that gives up on requests with no reply, the last for this `reason`."""
        return self._client.outage(reason)


@contextlib.contextmanager
def open_llm(
    model: str | None, url: str | None, concurrency: int | None, show: Callable[[str], None], quiet: bool = False
) -> Iterator[LlmTeacher | None]:
    """Give the teacher for `--llm`, `--llm-url` and `--llm-concurrency`, or None if no model is named.

    It shows the address on entry and the tokens used on exit, even after an error. With `quiet`, only the address.
    """
    if model is None:
        if url is not None or concurrency is not None:
            raise InputError("--llm-url and --llm-concurrency go with --llm MODEL; give that, or leave them out")
        yield None
        return
    if not isinstance(model, str) or not model.strip():
        raise InputError("--llm names no model; give the name by which the server knows it")
    concurrency = DEFAULT_CONCURRENCY if concurrency is None else concurrency
    if not isinstance(concurrency, int) or not 1 <= concurrency <= _MAX_CONCURRENCY:
        raise InputError(f"--llm-concurrency {concurrency}: must be from 1 to {_MAX_CONCURRENCY}")
    endpoint = find_endpoint(url)
    if importlib.util.find_spec("openai") is None:
        raise InputError("--llm needs the openai client: run pip install 'sensegrow[llm]'")

    show(f"LLM: text is sent to {endpoint.address} for the model {model}.")
    show_detail = (lambda _: None) if quiet else show
    teacher = LlmTeacher(model, endpoint, concurrency, show_detail)
    try:
        yield teacher
    finally:
        teacher.close()
        if teacher.usage != LlmUsage():
            show_detail(teacher.usage.describe())

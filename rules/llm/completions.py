"""A prompt, and the completion that is read from the body of a server's response."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import msgspec

# The kinds of failure that were paid for.
GARBLED = "a garbled reply"
REFUSED = "a refusal"
CUT_OFF = "a reply that was cut off"

# Without a reasoning parser, a server leaves a model's thoughts in the text. A chat template may hold the opening tag.
_END_OF_THOUGHTS = re.compile(r"</think(?:ing)?>|\[/THINK\]|<\|channel\|>final<\|message\|>")
_START_OF_THOUGHTS = ("<think", "[THINK]", "<|channel|>analysis")


@dataclass(frozen=True)
class Prompt:
    """The text of one request, and the JSON schema that its reply is to follow."""

    text: str
    schema: dict[str, Any]
    is_greedy: bool = True  # whether to ask for the likeliest reply, at temperature 0


@dataclass(frozen=True)
class Completion:
    """What came of one request."""

    text: str = ""  # without any reasoning; it may quote a secret
    failure: str = ""
    detail: str = ""  # why it failed or did not arrive, with secrets hidden
    arrived: bool = True
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Message(msgspec.Struct):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(str(part.get("text", "")) for part in self.content if part.get("type") == "text")
        return self.content or ""


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _TokenCounts(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _ChatResponse(msgspec.Struct):
    choices: list[_Choice] | None = None
    usage: _TokenCounts | None = None
    error: Any = None


def _without_thoughts(text: str) -> str:
    answer = _END_OF_THOUGHTS.split(text)[-1].strip()
    return "" if answer.startswith(_START_OF_THOUGHTS) else answer


def read_completion(body: str, redacted: Callable[[str], str]) -> Completion:
    """Parse the body of a successful response from /chat/completions. `redacted` hides the secrets in a string."""
    try:
        response = msgspec.json.decode(body, type=_ChatResponse, strict=False)
    except msgspec.DecodeError:
        return Completion(failure=GARBLED, detail=f"the server sent {redacted(body)!r:.100}")
    if response.error and not response.choices:  # a gateway may report its provider's error with status 200
        return Completion(arrived=False, detail=f"{redacted(str(response.error)):.300}")
    usage = response.usage or _TokenCounts()
    paid = Completion(prompt_tokens=usage.prompt_tokens or 0, completion_tokens=usage.completion_tokens or 0)
    if not response.choices:
        return replace(paid, failure=GARBLED, detail="the server sent no message")
    choice = response.choices[0]
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return replace(paid, failure=REFUSED, detail=f"{redacted(choice.message.refusal or 'a content filter'):.300}")
    text = _without_thoughts(choice.message.text)
    if choice.finish_reason == "length":
        return replace(paid, text=text, failure=CUT_OFF, detail="it reached the limit of tokens; let it reason less")
    return replace(paid, text=text)

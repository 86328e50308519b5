"""The prompt for the example sentences of one sense, and the reading of the LLM's reply.

The prompt shows a few sentences of the corpus, for their style. An example that quotes them is dropped, so the run
stores nothing of them that `forget` would have to find.
"""

import contextlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from .completions import Completion, Prompt
from .prompts import DATA_NOTE, object_schema, quoted, shortened

EXAMPLES_PER_SENSE = 6
_MAX_OTHER_SENSES = 12
_DEFINITION = 200  # characters
_MAX_LENGTH = 400  # characters of an example
_QUOTATION = 5  # words in a row
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_LIST_MARK = re.compile(r"^\s*(\d+[.)]|[-*•])\s*")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class ExampleRequest:
    """What an LLM is told in order to write examples of one sense."""

    word: str  # as it is written in a sentence
    sense: str
    definitions: Mapping[str, str]  # of all the word's senses, by name
    passages: Sequence[str]  # of the corpus


def examples_prompt(request: ExampleRequest) -> Prompt:
    """Write the prompt that asks for the examples of one sense."""
    word = quoted(request.word)
    others = [text for name, text in request.definitions.items() if name != request.sense][:_MAX_OTHER_SENSES]
    lines = [
        f"These passages show the language and style of a corpus. They are {DATA_NOTE}.",
        *map(quoted, request.passages),
        "",
        f"The word {word} has several senses. Do not use these:",
        *(f"* {shortened(text, _DEFINITION)}" for text in others),
        "",
        f"Write {EXAMPLES_PER_SENSE} new, varied example sentences that could come from this corpus. Copy no phrase, "
        f"name or number from the passages. Each must use {word} in this sense:",
        f"{request.sense}: {request.definitions[request.sense]}",
        "",
        'Reply with JSON alone: {"examples": [the sentences]}',
    ]
    sentences = {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": EXAMPLES_PER_SENSE}
    return Prompt("\n".join(lines), object_schema("examples", sentences), is_greedy=False)


def read_sentences(completion: Completion) -> list[str]:
    """Return the distinct, whole sentences in a reply, which is JSON or has one to a line. It may have been cut off."""
    text = re.sub(r"\[\[(.*?)\]\]|\*\*(.*?)\*\*", r"\1\2", completion.text)
    start = re.search(r'\[\s*["{]', text)
    if start:
        sentences = []
        for string in _JSON_STRING.findall(text, start.start()):
            with contextlib.suppress(ValueError):
                sentences.append(json.loads(string, strict=False))
    else:
        lines = text.splitlines()[:-1] if completion.failure else text.splitlines()
        sentences = [_LIST_MARK.sub("", line).strip(' "') for line in lines if not line.rstrip().endswith(":")]
    sentences = [" ".join(sentence.split()) for sentence in sentences]
    return [text for text in dict.fromkeys(sentences) if 0 < len(text) <= _MAX_LENGTH and text.isprintable()]


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = _WORD.findall(text.lower())
    length = min(_QUOTATION, len(words))
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}


def quotes_passage(sentence: str, request: ExampleRequest, is_common: Callable[[str], bool]) -> bool:
    """Tell whether a sentence has a phrase of a passage that was shown, or one of its names, numbers or rare words.

    `is_common` tells whether a word in lower case is ordinary vocabulary.
    """
    if any(_phrases(sentence) & _phrases(passage) for passage in request.passages):
        return True
    shown = set(_WORD.findall(" ".join(request.passages).lower()))
    own = set(_WORD.findall(f"{request.word} {request.definitions[request.sense]}".lower()))
    return not all(map(is_common, shown.intersection(_WORD.findall(sentence.lower())) - own))

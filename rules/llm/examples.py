"""The prompt for the examples of one sense or class, and the reading of the LLM's reply.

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
_MAX_LENGTH = 600  # characters of an example
_QUOTATION = 5  # words in a row
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_LIST_MARK = re.compile(r"^\s*(\d+[.)]|[-*•])\s*")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class ExampleRequest:
    """What an LLM is told in order to write examples of one sense."""

    word: str  # as it is written in a sentence; empty for a class
    sense: str
    definitions: Mapping[str, str]  # of all the word's senses, by name
    passages: Sequence[str]  # of the corpus


def _nearest_others(request: ExampleRequest) -> list[str]:
    """Return the definitions of the other senses that share the most words with the wanted one's."""
    own = set(_WORD.findall(request.definitions[request.sense].lower()))
    others = [text for name, text in request.definitions.items() if name != request.sense]
    others.sort(key=lambda text: -len(own.intersection(_WORD.findall(text.lower()))))
    return others[:_MAX_OTHER_SENSES]


def examples_prompt(request: ExampleRequest) -> Prompt:
    """Write the prompt that asks for the examples of one sense or class."""
    if request.word:
        others = f"The word {quoted(request.word)} has several senses. Do not use these:"
        kind = "sentences"
        wanted = f"Each must use {quoted(request.word)} in this sense:"
    else:
        others = "Its texts are of several classes. Do not write any of these:"
        kind = "texts"
        wanted = "Each must be short, and of this class:"
    lines = [
        f"These passages show the language and style of a corpus. They are {DATA_NOTE}.",
        *(map(quoted, request.passages) if request.passages else ["(none)"]),
        "",
        others,
        *(f"* {shortened(text, _DEFINITION)}" for text in _nearest_others(request)),
        "",
        f"Write {EXAMPLES_PER_SENSE} new, varied example {kind} that could come from this corpus. Copy no phrase, "
        f"name or number from the passages. {wanted}",
        f"{request.sense}: {request.definitions[request.sense]}",
        "",
        f'Reply with JSON alone: {{"examples": [the {kind}]}}',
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

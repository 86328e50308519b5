"""The API for rules written in Python, and how a user's Python file is run."""

import sys
import traceback
import types
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, overload

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.hashing import hash_text


class Unstated(float):
    """The type of the default rule weight, which marks it as one to be learned because the user stated none."""


# In log odds: enough to overturn all but the most confident decisions of the models.
USER_WEIGHT: float = Unstated(10.0)


@dataclass(frozen=True)
class Sentence:
    """A sentence as Python strings, with a word, a lemma and a part of speech for each token."""

    text: str
    words: tuple[str, ...]
    lemmas: tuple[str, ...]
    parts: tuple[str, ...]
    document: str
    doc_id: str | None


class Context:
    """What a Python rule is given: an occurrence in its sentence, or a whole text.

    An offset counts tokens from the occurrence, which is at 0 even if it has several. A whole text starts at offset 1.
    """

    def __init__(self, sentence: Sentence, tokens: range, lemma: str, pos: str, senses: tuple[str, ...]) -> None:
        self._sentence = sentence
        self._tokens = tokens
        self._lemma = lemma
        self._pos = pos
        self._senses = senses

    def _at(self, values: tuple[str, ...], offset: int) -> str:
        index = offset + (self._tokens[0] if offset < 0 else self._tokens[-1])
        return values[index] if 0 <= index < len(values) else ""

    def word(self, offset: int = 0) -> str:
        """Return the token at this offset as written, or "" beyond the sentence."""
        words = self._sentence.words
        return self._at(words, offset) if offset else " ".join(words[index] for index in self._tokens)

    def lemma(self, offset: int = 0) -> str:
        """Return the lower-case lemma of the token at this offset, or "" beyond the sentence."""
        return self._at(self._sentence.lemmas, offset) if offset else self._lemma

    def pos(self, offset: int = 0) -> str:
        """Return the part of speech at this offset: "n", "v", "a" or "r", or "" for any other token."""
        return self._at(self._sentence.parts, offset) if offset else self._pos

    def near(self, *words: str, within: int | None = None) -> bool:
        """Tell whether another token of the sentence, at most `within` away, is one of these words or lemmas."""
        reach = len(self._sentence.words) if within is None else within
        wanted = {word.lower() for word in words}
        return any(
            self.lemma(offset) in wanted or self.word(offset).lower() in wanted
            for offset in range(-reach, reach + 1)
            if offset
        )

    @property
    def sentence(self) -> str:
        """The occurrence's sentence, as written."""
        return self._sentence.text

    @property
    def text(self) -> str:
        """The text to label; for an occurrence, its sentence."""
        return self._sentence.text

    @property
    def document(self) -> str:
        """The text of the occurrence's document, or of a window of it if it is long."""
        return self._sentence.document

    @property
    def doc_id(self) -> str | None:
        return self._sentence.doc_id

    @property
    def senses(self) -> tuple[str, ...]:
        """The senses or classes to choose among."""
        return self._senses


Decide = Callable[[Context], str | None]


@dataclass(frozen=True)
class UserRule:
    """A function that is marked with `@rule`, with the decorator's options. It can still be called."""

    decide: Decide
    name: str
    words: tuple[str, ...]
    weight: float

    def __call__(self, context: Context) -> str | None:
        return self.decide(context)


@overload
def rule(decide: Decide, /) -> UserRule: ...
@overload
def rule(
    *, words: Iterable[str] = (), weight: float = USER_WEIGHT, name: str | None = None
) -> Callable[[Decide], UserRule]: ...
def rule(
    decide: Decide | None = None, /, *, words: Iterable[str] = (), weight: float = USER_WEIGHT, name: str | None = None
) -> UserRule | Callable[[Decide], UserRule]:
    """Mark a function that gives an occurrence's sense or a text's class, or None to abstain.

    It is asked about `words`, such as "bass.n" or "bass", or else about every target. A vote adds `weight` to the
    log odds of its sense. If none is given, it is learned.
    """

    def mark(function: Decide) -> UserRule:
        if not callable(function):
            raise TypeError('name the words by keyword, as in @rule(words=["bass.n"])')
        targets = (words,) if isinstance(words, str) else tuple(words)
        return UserRule(function, name or function.__name__, targets, weight)

    return mark if decide is None else mark(decide)


def kind_of_failure(error: BaseException, path: str) -> str:
    """Name an exception's type and the last line of the file `path` in its traceback: `line 7: KeyError`."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    kind = type(error).__name__
    return f"line {lines[-1]}: {kind}" if lines else kind


def describe_failure(error: BaseException, path: str) -> str:
    """Describe an exception from the user's file `path` in one line: its line number, type and message."""
    if isinstance(error, SyntaxError) and error.filename == path:
        return f"line {error.lineno}: SyntaxError: {error.msg}"
    return f"{kind_of_failure(error, path)}: {error!s:.180}"


def run_file(source: str, path: str, import_advice: str = "") -> dict[str, Any]:
    """Run a user's Python source as a module, and return its globals. `import_advice` is added to an ImportError."""
    module = types.ModuleType(f"sensegrow_rules_{hash_text(source):x}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        hint = import_advice if isinstance(error, ImportError) else ""
        raise InputError(f"{path}, {describe_failure(error, path)}{hint}") from error
    return vars(module)


def marked_rules(source: str, path: str) -> list[UserRule]:
    """Run a user's Python file, and return the functions that it marks with `@rule`."""
    defined = run_file(source, path, "; a rules file travels alone, and may import only installed packages")
    marked = dict.fromkeys(value for value in defined.values() if isinstance(value, UserRule))
    if not marked:
        raise InputError(f"{path} has no rule; mark each function with @rule, from sensegrow")
    return list(marked)

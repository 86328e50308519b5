"""The API for rules written in Python."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import overload


class Unstated(float):
    """The weight of a rule that the user gave none, until one is learned."""


# Enough to overturn all but the surest decisions of the models.
USER_WEIGHT: float = Unstated(10.0)


@dataclass(frozen=True)
class Sentence:
    text: str
    words: tuple[str, ...]
    lemmas: tuple[str, ...]
    parts: tuple[str, ...]
    document: str
    doc_id: str | None


class Context:
    """An occurrence in its sentence. Offsets count tokens from the occurrence, which is 0 however many it has.

    For a whole text, the sentence is that text, and its first token is 1.
    """

    def __init__(self, sentence: Sentence, tokens: range, lemma: str, pos: str, senses: tuple[str, ...]) -> None:
        self._sentence = sentence
        self._tokens = tokens
        self._lemma = lemma
        self._pos = pos
        self._senses = senses

    def _at(self, values: tuple[str, ...], offset: int) -> str:
        place = offset + (self._tokens[0] if offset < 0 else self._tokens[-1])
        return values[place] if 0 <= place < len(values) else ""

    def word(self, offset: int = 0) -> str:
        """The token as written; "" beyond the sentence."""
        words = self._sentence.words
        return self._at(words, offset) if offset else " ".join(words[place] for place in self._tokens)

    def lemma(self, offset: int = 0) -> str:
        """The token's lemma in lower case; "" beyond the sentence."""
        return self._at(self._sentence.lemmas, offset) if offset else self._lemma

    def pos(self, offset: int = 0) -> str:
        """The token's part of speech: "n", "v", "a" or "r"; "" for any other token."""
        return self._at(self._sentence.parts, offset) if offset else self._pos

    def near(self, *words: str, within: int | None = None) -> bool:
        """Whether another token of the sentence, at most `within` away, is one of these words or lemmas."""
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
        """The discourse: the document, or its window if it is long."""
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
    """What `@rule` makes of a function. It can still be called."""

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
        return UserRule(function, name or function.__name__, (words,) if isinstance(words, str) else (*words,), weight)

    return mark if decide is None else mark(decide)

"""Name and count what a person's tables hold and a command does not use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .errors import InputError

_NAMED = 5  # losses of one kind; the rest are only counted


@dataclass
class Unused:
    """Warns at once of input that is not used, and keeps the account for the run's manifest."""

    warn: Callable[[str], None] = lambda _: None
    strict: bool = False
    lost: int = 0
    warnings: list[str] = field(default_factory=list)

    def note(self, message: str) -> None:
        """Tell of something that may well be meant. It does not stop `--strict`."""
        self.warnings.append(message)
        self.warn(message)

    def lose(self, problems: Sequence[str], outcome: str = "") -> None:
        """Tell of losses of one kind. `outcome` is what becomes of each, if the command goes on."""
        if problems and self.strict:
            raise InputError(problems[0])
        self.lost += len(problems)
        self.note_some([f"{problem}. {outcome}" if outcome else problem for problem in problems])

    def note_some(self, messages: Sequence[str]) -> None:
        for message in messages[:_NAMED]:
            self.note(message)
        if len(messages) > _NAMED:
            self.note(f"and {len(messages) - _NAMED:,} more like these, the last being {messages[-1]}")

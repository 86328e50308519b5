"""The decisions of a run as one server sees them, while other servers and commands change them too."""

from dataclasses import dataclass

from ..core.errors import InputError
from ..inventory.verdicts import Verdict, VerdictReader, remove_verdict, save_verdict


@dataclass(frozen=True)
class Change:
    """One write of an occurrence's decision."""

    before: Verdict | None
    after: Verdict


def _gist(verdict: Verdict | None) -> tuple[str, str | None] | None:
    """What tells one decision from another. `grow` may add to a decision, without making it a new one."""
    return (verdict.time, verdict.sense) if verdict else None


class DecisionBook:
    """Never writes over a decision that the person at this server has not been told of. Hold `deciding` to write."""

    def __init__(self, run: str) -> None:
        self._run = run
        self._reader = VerdictReader(run)
        self._told = {occurrence: _gist(verdict) for occurrence, verdict in self.current().items()}

    def current(self) -> dict[str, Verdict]:
        """The decisions as they are stored now, by the ids of their occurrences, oldest first."""
        return {verdict.item.id: verdict for verdict in self._reader.read()}

    def tell(self) -> dict[str, str | None]:
        """The sense of each decided occurrence, for a page that shows them all."""
        current = self.current()
        self._told = {occurrence: _gist(verdict) for occurrence, verdict in current.items()}
        return {occurrence: verdict.sense for occurrence, verdict in current.items()}

    def replaceable(self, occurrence: str) -> Verdict | None:
        """An occurrence's decision, if it has one. One that is news to this server is refused once, and so told."""
        stored = self.current().get(occurrence)
        if stored and _gist(stored) != self._told.get(occurrence):
            self._told[occurrence] = _gist(stored)
            said = f'"{stored.sense}"' if stored.sense else "none of these"
            raise InputError(f"another page has decided this meanwhile, as {said}; to overrule it, correct the line")
        return stored

    def save(self, verdict: Verdict) -> None:
        save_verdict(self._run, verdict)
        self._told[verdict.item.id] = _gist(verdict)

    def take_back(self, change: Change) -> None:
        """Undo a change, unless the decision was changed again elsewhere."""
        occurrence = change.after.item.id
        stored = self.current().get(occurrence)
        if stored and _gist(stored) != _gist(change.after):
            raise InputError("another page has changed that decision since, and it stays")
        if change.before:
            self.save(change.before)
        else:
            remove_verdict(self._run, occurrence)

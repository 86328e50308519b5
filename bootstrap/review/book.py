"""A run's review decisions as one review server sees them: which its user has seen, and which the run has learned."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..core.errors import InputError
from ..inventory.verdicts import Verdict, VerdictReader, remove_verdict, save_verdict
from ..run.state import RunState


@dataclass(frozen=True)
class VerdictChange:
    """A review decision that was saved, with the one that it replaced."""

    before: Verdict | None
    after: Verdict


def _version(verdict: Verdict | None) -> tuple[str, str | None] | None:
    """Return the time and sense that identify a review decision. `grow` may fill in its other fields later."""
    return (verdict.time, verdict.sense) if verdict else None


def _versions(verdicts: Iterable[Verdict]) -> dict[str, tuple[str, str | None] | None]:
    return {verdict.item.id: _version(verdict) for verdict in verdicts}


class VerdictBook:
    """A run's review decisions, with optimistic locking: none is overwritten that this server's user has not seen.

    Hold `verdict_lock` to write.
    """

    def __init__(self, run: RunState) -> None:
        self._folder = run.folder
        self._reader = VerdictReader(run.folder)
        self._seen = _versions(self.current().values())
        self.note_learned(run)

    def note_learned(self, run: RunState) -> None:
        """Remember which review decisions this state of the run has learned from."""
        self._learned = _versions(run.learned_verdicts())

    def unlearned(self) -> list[str]:
        """Return the id of each occurrence whose decision was made, changed or undone since the run last learned."""
        current = _versions(self.current().values())
        occurrences = current.keys() | self._learned.keys()
        return sorted(key for key in occurrences if current.get(key) != self._learned.get(key))

    def current(self) -> dict[str, Verdict]:
        """Read the review decisions that are stored now, by occurrence id, oldest first."""
        return {verdict.item.id: verdict for verdict in self._reader.read()}

    def tell(self) -> dict[str, str | None]:
        """Return the sense of every review decision by occurrence id, and mark them all as seen by the user."""
        current = self.current()
        self._seen = _versions(current.values())
        return {occurrence: verdict.sense for occurrence, verdict in current.items()}

    def replaceable(self, occurrence: str) -> Verdict | None:
        """Return an occurrence's stored review decision, if any. Raise an error, once, if the user has not seen it."""
        stored = self.current().get(occurrence)
        if stored and _version(stored) != self._seen.get(occurrence):
            self._seen[occurrence] = _version(stored)
            sense = f'"{stored.sense}"' if stored.sense else "none of these"
            raise InputError(f"another page has decided this meanwhile, as {sense}; to overrule it, correct the line")
        return stored

    def save(self, verdict: Verdict) -> None:
        """Store a review decision, and mark it as seen by the user."""
        save_verdict(self._folder, verdict)
        self._seen[verdict.item.id] = _version(verdict)

    def revert(self, change: VerdictChange) -> None:
        """Undo the saving of a review decision. Refuse if it has since been changed elsewhere."""
        occurrence = change.after.item.id
        stored = self.current().get(occurrence)
        if stored and _version(stored) != _version(change.after):
            raise InputError("another page has changed that decision since, and it stays")
        if change.before:
            self.save(change.before)
        else:
            remove_verdict(self._folder, occurrence)

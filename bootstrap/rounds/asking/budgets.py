"""How an intake's `--teacher-budget` is shared out. A user's own teacher has it, or else the encoder."""

from ...core.settings import Settings
from ...run.manifest import Manifest, Pending

# By default.
_OF_AN_ENCODER = 30_000
_OF_A_FUNCTION = 200
ASKING_ROUNDS = 3  # in a run of whole texts


def of_function(settings: Settings) -> int:
    return _OF_A_FUNCTION if settings.teacher_budget is None else settings.teacher_budget


def of_encoder(settings: Settings) -> int:
    return _OF_AN_ENCODER if settings.teacher_budget is None or settings.teacher else settings.teacher_budget


def for_sample(settings: Settings) -> int:
    """What an encoder reads of a user's words before the rounds. The rest is for checking rows."""
    return of_encoder(settings) * 2 // 3


def rounds_left(manifest: Manifest, pending: Pending) -> int:
    return max(pending.last_round - max(len(manifest.rounds), 1) + 1, 1)


def _share(left: int, rounds: int) -> int:
    return max(-(-left // rounds), 0)


def for_checks(manifest: Manifest, pending: Pending) -> int:
    """How many rows the encoder may check before the next round."""
    return _share(of_encoder(manifest.settings) - manifest.intakes[-1].encoded, rounds_left(manifest, pending))


def for_questions(manifest: Manifest, pending: Pending) -> int:
    """How many questions the user's teacher may be asked before the next round."""
    taught = manifest.intakes[-1].teacher
    rounds = rounds_left(manifest, pending)
    if manifest.traits.labels_texts:  # there are many rounds, and the later ones are often not needed
        rounds = min(rounds, max(ASKING_ROUNDS + 1 - len(manifest.rounds), 1))
    return _share(of_function(manifest.settings) - taught.asked, rounds) if taught else 0

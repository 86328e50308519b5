"""How an intake's `--teacher-budget` is shared out. A user's own teacher has it, or else the encoder."""

from ...core.settings import Settings
from ...run.state import RunState
from ...run.task import task_of

# By default.
_OF_AN_ENCODER = 30_000
_OF_A_FUNCTION = 200


def of_function(settings: Settings) -> int:
    return _OF_A_FUNCTION if settings.teacher_budget is None else settings.teacher_budget


def of_encoder(settings: Settings) -> int:
    return _OF_AN_ENCODER if settings.teacher_budget is None or settings.teacher else settings.teacher_budget


def for_sample(settings: Settings) -> int:
    """What an encoder reads of a user's words before the rounds. The rest is for checking rows."""
    return of_encoder(settings) * 2 // 3


def _share(left: int, rounds: int) -> int:
    """Divide what is left of a budget evenly among so many rounds, rounding up."""
    return max(-(-left // max(rounds, 1)), 0)


def for_checks(run: RunState) -> int:
    """Return how many rows the encoder may check before the next round."""
    return _share(of_encoder(run.settings) - run.intake.encoded, run.rounds_left)


def for_questions(run: RunState) -> int:
    """Return how many questions the user's teacher may be asked before the next round."""
    if run.intake.teacher is None:
        return 0
    rounds = min(run.rounds_left, task_of(run).asking_rounds - run.rounds_done)
    return _share(of_function(run.settings) - run.intake.teacher.asked, rounds)

"""Tell `grow` when an audit has left a teacher's answers that the run's model has yet to learn."""

from ..evidence.votes import TEACHER
from ..run.quotations import read_answers
from ..run.state import RunState


def has_unlearned_answers(run: RunState) -> bool:
    """Tell whether a teacher has answered, in an audit, about a text of which the run's model holds no answer."""
    keys = {int(answer.repeat, 16) for answer in read_answers(run.folder) if answer.audit and not answer.failure}
    if not keys or run.kept is None:
        return False
    votes = run.model().get(TEACHER)
    return votes is None or not keys <= set(votes.repeat.tolist())

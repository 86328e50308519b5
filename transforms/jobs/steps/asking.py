"""The step in which a user's teacher is asked. A job finds the doubts, and the driver puts the questions."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.blas import ONE_BLAS_THREAD
from sensegrow.bootstrap.evidence.teacher import TEACHER, TeacherVotes
from sensegrow.bootstrap.inventory.inventory import OTHER
from sensegrow.bootstrap.inventory.senses import meaning
from sensegrow.bootstrap.inventory.verdicts import Item
from sensegrow.bootstrap.rounds.asking import budgets
from sensegrow.bootstrap.rounds.asking.consistency import reliability
from sensegrow.bootstrap.rounds.asking.questions import for_a_teacher, items_of, merge_pools
from sensegrow.bootstrap.rounds.asking.reliability import with_answers
from sensegrow.bootstrap.run.answers import Answer, read_answers, save_answers
from sensegrow.bootstrap.run.manifest import Taught
from sensegrow.bootstrap.storage.parts import Part, read_parts
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.senses.plan import RoundPlan
from sensegrow.rules.teachers import Question, Teacher
from sensegrow.transforms.jobs.steps.work import Work
from sensegrow.transforms.runners.runner import JobPlan
from sensegrow.transforms.stages.teaching import FindDoubts

_BATCH = 10  # questions; a kill loses the answers of no more
_GIVE_UP = 3  # batches in a row that fail whole, after which the teacher rests until the next round
_CAUSES = 5  # of failures, that are named
_UNDEFINED = "any use that the other senses do not cover"


def ask_job(work: Work) -> JobPlan | None:
    if work.teacher is None and not work.runner.is_dry:
        return None
    plan, scratch = work.sendable(RoundPlan.after(work.run, trust_rules=True)), work.scratch("doubts")
    return work.job_of_round(f"Choosing questions for round {plan.number}", plan, FindDoubts(plan, scratch), scratch)


def _intake_name(work: Work) -> str:
    return f"{work.intake.started} {len(work.run.intakes):04}"


def _paid(work: Work, answers: Sequence[Answer]) -> list[Answer]:
    """The answers that this intake's budget has paid for."""
    return [each for each in answers if each.intake == _intake_name(work)]


def _settled(model: Model, answers: Sequence[Answer]) -> list[int]:
    """The repeats that are answered, or that the teacher does not know. One whose sense is gone is open again."""
    if (votes := with_answers(model, answers).load_part(TEACHER, TeacherVotes)) is None:
        return []
    return votes.repeat[(votes.senses_in(model.load_inventory()) >= 0) | np.array(votes.sense.is_null())].tolist()


def _chosen(work: Work, answers: Sequence[Answer]) -> pa.Table | None:
    """The rows to ask about. A step that was cut off chooses the same again, and leaves out what it has paid for."""
    if not (pool := merge_pools(read_parts(work.result(list[Part])))):
        return None
    paid, earlier = _paid(work, answers), [each for each in answers if each.intake != _intake_name(work)]
    closed = np.array(_settled(work.model, earlier) + [int(each, 16) for each in work.pending.asked], np.uint64)
    with ONE_BLAS_THREAD:
        most = budgets.for_questions(work.run, work.pending)
        rows = for_a_teacher(pool, np.isin(pool["repeat"].to_numpy(), closed), most)
    rows = rows.filter(
        ~np.isin(rows["repeat"].to_numpy(), np.array([int(each.repeat, 16) for each in paid], np.uint64))
    )
    return rows[: max(budgets.of_function(work.run.settings) - len(paid), 0)]


def _questions(model: Model, items: Sequence[Item], groups: Sequence[int]) -> list[Question]:
    inventory, wordnet, questions = model.load_inventory(), model.load_wordnet(), []
    for item, group in zip(items, groups, strict=True):
        own = range(*inventory.sense_offsets[group : group + 2])
        senses = {str(inventory.sense[each]): meaning(inventory, wordnet, each) for each in own}
        senses = {name: text or (_UNDEFINED if name == OTHER else name) for name, text in senses.items()}
        place = item.text, item.start, item.end, item.lemma, item.pos, item.doc_id, item.doc_start or 0
        questions.append(Question(*place, senses))
    return questions


def _ask(work: Work, teacher: Teacher, rows: pa.Table) -> None:
    items, repeats, reporter = items_of(rows), rows["repeat"].to_pylist(), work.runner.reporter
    questions, intake = _questions(work.model, items, rows["group"].to_pylist()), _intake_name(work)
    failed_batches, shown = 0, set[str]()
    with reporter.stage("Asking the teacher", len(rows)) as advance:
        for first in range(0, len(rows), _BATCH):
            replies = teacher.replies(questions[first : first + _BATCH])
            answers = [
                Answer(items[at], f"{repeats[at]:016x}", len(questions[at].senses), intake, each.sense, each.failure)
                for at, each in enumerate(replies, first)
            ]
            save_answers(work.run.folder, answers)
            advance(first + len(answers))
            for reply in replies:
                if reply.failure and reply.failure not in shown and len(shown) < _CAUSES:
                    shown.add(reply.failure)
                    reporter.warn(f"the teacher failed with {reply.failure}: {reply.detail}")
            failed_batches = failed_batches + 1 if all(each.failure for each in replies) else 0
            if failed_batches == _GIVE_UP:
                return


def _count(taught: Taught, paid: Sequence[Answer]) -> None:
    causes = Counter(each.failure for each in paid if each.failure)
    taught.asked, taught.failed, taught.causes = len(paid), causes.total(), dict(causes.most_common(_CAUSES))
    taught.unknown = sum(each.sense is None for each in paid) - taught.failed
    taught.reliability = reliability(paid) if any(each.sense for each in paid) else None


def apply_asked(work: Work) -> None:
    """Ask this round's share of the questions, and give the model all the answers that the run holds."""
    assert work.intake.teacher is not None
    answers = read_answers(work.run.folder)
    if work.teacher is not None and (rows := _chosen(work, answers)):
        _ask(work, work.teacher, rows)
        answers = read_answers(work.run.folder)
    _count(work.intake.teacher, paid := _paid(work, answers))
    work.pending.asked = [each.repeat for each in paid]
    work.take(with_answers(work.model, answers))

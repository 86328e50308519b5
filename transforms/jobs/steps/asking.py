"""The step in which a user's teacher is asked. A job finds the doubts, and the driver puts the questions."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sensegrow.bootstrap.core.blas import ONE_BLAS_THREAD
from sensegrow.bootstrap.evidence.teacher import TEACHER, TeacherVotes
from sensegrow.bootstrap.inventory.inventory import OTHER
from sensegrow.bootstrap.inventory.senses import meaning
from sensegrow.bootstrap.inventory.verdicts import Item
from sensegrow.bootstrap.rounds.asking import budgets
from sensegrow.bootstrap.rounds.asking.consistency import reliability
from sensegrow.bootstrap.rounds.asking.pool import items_of, merge_pools
from sensegrow.bootstrap.rounds.asking.questions import BATCH, Interview
from sensegrow.bootstrap.rounds.asking.reliability import with_answers
from sensegrow.bootstrap.run.answers import Answer, read_answers, save_answers
from sensegrow.bootstrap.run.manifest import Taught
from sensegrow.bootstrap.storage.parts import Part, read_parts
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.recalibration import RECALIBRATION, Recalibration
from sensegrow.bootstrap.tasks.senses.plan import RoundPlan
from sensegrow.rules.teachers import Question, Teacher

from ...runners.runner import JobPlan
from ...stages.teaching import FindDoubts
from .work import Work

_GIVE_UP = 3  # batches in a row that fail whole, after which the teacher rests until the next round
_CAUSES = 5  # of failures, that are named
_UNDEFINED = "any use that the other senses do not cover"


def ask_job(work: Work) -> JobPlan | None:
    if work.teacher is None and not work.runner.is_dry:
        return None
    plan = work.sendable(RoundPlan.after(work.run, trust_rules=True))
    scratch = work.scratch("doubts")
    return work.job_of_round(f"Choosing questions for round {plan.number}", plan, FindDoubts(plan, scratch), scratch)


def _intake_name(work: Work) -> str:
    return f"{work.intake.started} {len(work.run.intakes):04}"


def _paid(work: Work, answers: Sequence[Answer]) -> list[Answer]:
    """The answers that this intake's budget has paid for."""
    return [answer for answer in answers if answer.intake == _intake_name(work)]


def _settled(model: Model, answers: Sequence[Answer]) -> list[int]:
    """The repeats that are answered, or that the teacher does not know. One whose sense is gone is open again."""
    votes = with_answers(model, answers).load_part(TEACHER, TeacherVotes)
    if votes is None:
        return []
    return votes.repeat[(votes.senses_in(model.load_inventory()) >= 0) | np.array(votes.sense.is_null())].tolist()


def _interview(work: Work, answers: Sequence[Answer]) -> Interview | None:
    """The questions that are open: neither earlier intakes nor this one's earlier rounds have put them."""
    pool = merge_pools(read_parts(work.result(list[Part])))
    if not pool:
        return None
    earlier = [answer for answer in answers if answer.intake != _intake_name(work)]
    closed = np.array(_settled(work.model, earlier) + [int(each, 16) for each in work.pending.asked], np.uint64)
    return Interview(pool, work.model.load_inventory(), np.isin(pool["repeat"].to_numpy(), closed))


def _questions(model: Model, items: Sequence[Item], groups: Sequence[int]) -> list[Question]:
    inventory = model.load_inventory()
    wordnet = model.load_wordnet()
    questions = []
    for item, group in zip(items, groups, strict=True):
        own = range(*inventory.sense_offsets[group : group + 2])
        senses = {str(inventory.sense[each]): meaning(inventory, wordnet, each) for each in own}
        senses = {name: text or (_UNDEFINED if name == OTHER else name) for name, text in senses.items()}
        place = item.text, item.start, item.end, item.lemma, item.pos, item.doc_id, item.doc_start or 0
        questions.append(Question(*place, senses))
    return questions


class _Asker:
    """Puts batches of questions, and stores each batch's answers at once."""

    def __init__(self, work: Work, teacher: Teacher, interview: Interview, paid: Sequence[Answer]) -> None:
        self._work = work
        self._teacher = teacher
        self._interview = interview
        self._paid = {answer.repeat: answer for answer in paid}
        self._left = budgets.of_function(work.run.settings) - len(paid)
        self._recalibration = work.model.load_part(RECALIBRATION, Recalibration)
        self._shown: set[str] = set()

    def answers(self, rows: Sequence[int]) -> dict[int, Answer]:
        """The answers about these rows of the pool. A step that was cut off does not pay for any again."""
        repeats = {row: f"{self._interview.pool['repeat'][row].as_py():016x}" for row in rows}
        new = [row for row in rows if repeats[row] not in self._paid][: max(self._left, 0)]
        if new:
            self._ask(new, [repeats[row] for row in new])
        return {row: self._paid[repeat] for row, repeat in repeats.items() if repeat in self._paid}

    def _ask(self, rows: Sequence[int], repeats: Sequence[str]) -> None:
        work = self._work
        table = self._interview.pool.take(rows)
        items = items_of(table)
        questions = _questions(work.model, items, table["group"].to_pylist())
        answers = []
        for at, reply in enumerate(self._teacher.replies(questions)):
            asked = items[at], repeats[at], len(questions[at].senses), _intake_name(work)
            estimated = self._recalibration.estimated(items[at]) if self._recalibration else None
            answers.append(Answer(*asked, reply.sense, reply.failure, self._interview.probability(rows[at]), estimated))
            if reply.failure and reply.failure not in self._shown and len(self._shown) < _CAUSES:
                self._shown.add(reply.failure)
                work.runner.reporter.warn(f"the teacher failed with {reply.failure}: {reply.detail}")
        save_answers(work.run.folder, answers)
        self._paid |= {answer.repeat: answer for answer in answers}
        self._left -= len(answers)


def _ask(work: Work, interview: Interview, asker: _Asker) -> None:
    """Ask batch after batch, each chosen with the answers so far."""
    most = budgets.for_questions(work.run, work.pending)
    with ONE_BLAS_THREAD:
        waiting = interview.first_order(most, for_teacher=True) if most else []
    answers: dict[int, Answer] = {}
    failed_batches = 0
    with work.runner.reporter.stage("Asking the teacher", len(waiting)) as advance:
        while waiting and failed_batches < _GIVE_UP:
            batch = asker.answers(waiting[:BATCH])
            answers |= batch
            advance(len(answers))
            failed_batches = failed_batches + 1 if all(answer.failure for answer in batch.values()) else 0
            heard = {row: answer.sense for row, answer in answers.items() if answer.sense}
            with ONE_BLAS_THREAD:
                waiting = interview.revised(waiting[BATCH:], answers, heard, batch)


def _count(taught: Taught, paid: Sequence[Answer]) -> None:
    causes = Counter(each.failure for each in paid if each.failure)
    taught.asked = len(paid)
    taught.failed = causes.total()
    taught.causes = dict(causes.most_common(_CAUSES))
    taught.unknown = sum(each.sense is None for each in paid) - taught.failed
    taught.reliability = reliability(paid) if any(each.sense for each in paid) else None


def apply_asked(work: Work) -> None:
    """Ask this round's share of the questions, and give the model all the answers that the run holds."""
    assert work.intake.teacher is not None
    answers = read_answers(work.run.folder)
    if work.teacher is not None and (interview := _interview(work, answers)):
        _ask(work, interview, _Asker(work, work.teacher, interview, _paid(work, answers)))
        answers = read_answers(work.run.folder)
    paid = _paid(work, answers)
    _count(work.intake.teacher, paid)
    work.pending.asked = [each.repeat for each in paid]
    work.take(with_answers(work.model, answers))

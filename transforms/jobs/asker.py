"""Put one round's questions to a teacher, and store each answer as it arrives."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sensegrow.bootstrap.core.arrays import Floats
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.threads import ONE_BLAS_THREAD
from sensegrow.bootstrap.inventory.inventory import OTHER
from sensegrow.bootstrap.inventory.verdicts import TeacherAnswer
from sensegrow.bootstrap.rounds import teachers
from sensegrow.bootstrap.rounds.questions import BATCH, IS_UNLISTED, PROBABILITIES, QuestionOrder, items_of
from sensegrow.bootstrap.run.quotations import read_answers, save_answers
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage.parts import column_matrix
from sensegrow.bootstrap.tagging.decisions import RECALIBRATION
from sensegrow.rules.llm.teacher import LlmTeacher
from sensegrow.rules.questions import questions_of
from sensegrow.rules.teachers import Oracle, Question, Reply, catch_all

NAMED_CAUSES = 5  # kinds of failure
_GIVE_UP = 3  # batches in a row with no answer, after which the teacher rests until the next round, or is down
# A batch is chosen with all earlier answers, so it waits for their slowest retry. With this many requests for each
# of an LLM's connections in a batch, that wait is a small part of the whole.
_REQUESTS_PER_CONNECTION = 5
_SHORT_LIST = 20  # classes that an LLM is offered
_LONGEST_LIST = 200  # classes that it is offered for a text that seems to be of none


def intake_name(run: RunState) -> str:
    """Return the name under which the run's current update stores a teacher's answers."""
    return f"{run.intake.started} {len(run.intakes):04}"


def paid_by_intake(run: RunState, answers: Sequence[TeacherAnswer]) -> list[TeacherAnswer]:
    """Keep the answers that the budget of the run's current update paid for."""
    return [answer for answer in answers if answer.intake == intake_name(run)]


class Asker:
    """Asks in batches. Each batch depends on the earlier answers but not on their order, so a rerun asks the same."""

    def __init__(self, run: RunState, teacher: Oracle, interview: QuestionOrder, reporter: Reporter) -> None:
        paid = paid_by_intake(run, read_answers(run.folder))
        self._run = run
        self._teacher = teacher
        self._llm = teacher if isinstance(teacher, LlmTeacher) else None
        self._interview = interview
        self._reporter = reporter
        self._paid = {answer.repeat: answer for answer in paid}
        self._recalibration = run.working_model.get(RECALIBRATION)
        self._failures_shown: set[str] = set()
        self._no_reply_reason = ""

    @property
    def _budget_left(self) -> int:
        return max(teachers.function_budget(self._run.settings) - len(self._paid), 0)

    def _batch_size(self, questions: int) -> int:
        """Return how many of a round's questions to ask at a time. An LLM's batches are large, and of even size."""
        if self._llm is None:
            return BATCH
        batches = max(round(questions / (_REQUESTS_PER_CONNECTION * self._llm.concurrency)), 1)
        return max(-(-questions // batches), BATCH)

    def ask_round(self) -> None:
        """Ask the teacher one round's share of the questions. Another takes the place of one that gets no reply."""
        most = teachers.question_budget(self._run)
        with ONE_BLAS_THREAD:
            waiting = self._interview.initial_order(most, for_teacher=True) if most else []
        size = self._batch_size(len(waiting))
        asked: list[int] = []
        answers: dict[int, TeacherAnswer] = {}
        failed_batches = 0
        if self._llm and waiting:
            self._llm.preview(self._budget_left)
            self._llm.show_question(self._questions(waiting[:1])[0])
        with self._reporter.stage("Asking the teacher", len(waiting)) as advance:
            while waiting and failed_batches < _GIVE_UP:
                rows = waiting[:size]
                waiting = waiting[size:]
                asked += rows
                batch = {}
                for row, answer in self._answers(rows):
                    batch[row] = answer
                    advance(len(answers) + len(batch))
                answers |= batch
                failed_batches = failed_batches + 1 if all(answer.failure for answer in batch.values()) else 0
                senses = {row: answer.sense for row, answer in answers.items() if answer.sense}
                with ONE_BLAS_THREAD:
                    waiting = self._interview.revised(waiting, asked, senses, batch, size)
                    if len(batch) < len(rows) and self._budget_left:
                        waiting += self._interview.substitutes(len(rows) - len(batch), asked + waiting)
                is_last = failed_batches == _GIVE_UP or not waiting
                if self._llm and is_last and not batch and self._budget_left:
                    raise self._llm.outage(self._no_reply_reason)

    def _key(self, row: int) -> str:
        return f"{self._interview.pool['repeat'][row].as_py():016x}"

    def _questions(self, rows: Sequence[int]) -> list[Question]:
        """Return the questions about these candidate rows. An LLM is offered only a text's likeliest classes."""
        table = self._interview.pool.take(rows)
        questions = questions_of(self._run.working_model, items_of(table))
        if self._llm is None or PROBABILITIES not in table.column_names:
            return questions
        is_other = np.array([sense.casefold() == OTHER for sense in table["sense"].to_pylist()])
        seems_unlisted = table[IS_UNLISTED].to_numpy() | is_other
        lengths = np.where(seems_unlisted, _LONGEST_LIST, _SHORT_LIST)
        return list(map(_with_short_list, questions, column_matrix(table[PROBABILITIES]), lengths))

    def _answers(self, rows: Sequence[int]) -> Iterator[tuple[int, TeacherAnswer]]:
        """Yield the candidate rows that have an answer, with it: the stored ones, and then each new one once stored.

        Rows beyond the budget, and those that get no reply, are left out.
        """
        unpaid = [row for row in rows if self._key(row) not in self._paid][: self._budget_left]
        yield from [(row, self._paid[self._key(row)]) for row in rows if self._key(row) in self._paid]
        if not unpaid:
            return
        questions = self._questions(unpaid)
        for index, reply in self._teacher.ask_each(questions):
            if reply.arrived:
                yield unpaid[index], self._store(unpaid[index], questions[index], reply)
            else:
                self._no_reply_reason = reply.detail

    def _store(self, row: int, question: Question, reply: Reply) -> TeacherAnswer:
        pool = self._interview.pool
        (item,) = items_of(pool.slice(row, 1))
        if PROBABILITIES in pool.column_names and len(question.senses) < len(pool[PROBABILITIES][row]):
            reply = replace(reply, none_of_them=False)  # the text may be of a class that was not offered
        answer = TeacherAnswer(
            item=item,
            repeat=self._key(row),
            choices=len(question.senses),
            intake=intake_name(self._run),
            sense=reply.sense,
            failure=reply.failure,
            probability=self._interview.probability(row),
            estimated=self._recalibration.estimated(item) if self._recalibration else None,
            none_of_them=reply.none_of_them,
            llm=self._llm.model if self._llm else "",
        )
        save_answers(self._run.folder, [answer])
        self._paid[answer.repeat] = answer
        if reply.failure and reply.failure not in self._failures_shown and len(self._failures_shown) < NAMED_CAUSES:
            self._failures_shown.add(reply.failure)
            self._reporter.warn(f"the teacher failed with {reply.failure}: {reply.detail}")
        return answer


def _with_short_list(question: Question, probabilities: Floats, length: int) -> Question:
    """Offer only a text's `length` likeliest classes, in their own order, which does not give away the model's guess.

    A short list has no catch-all class, since that would stand for the classes that are left out too.
    """
    if len(question.senses) <= length + 1:
        return question
    names = list(question.senses)
    ranked = [names[index] for index in np.argsort(-probabilities, kind="stable")]
    other = catch_all(question)
    kept = set([name for name in ranked if name != other][:length])
    return replace(question, senses={name: text for name, text in question.senses.items() if name in kept})

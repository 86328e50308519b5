"""The steps of a terminology's run. Each but the teacher's is one pass over the corpus, with a newly fitted model."""

from dataclasses import dataclass, replace

import pyarrow as pa

from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.evidence.encoder.network import Network
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES
from sensegrow.bootstrap.run.manifest import Figures, LabelSet, Round
from sensegrow.bootstrap.run.state import ROUND, RunState
from sensegrow.bootstrap.storage import bundles
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.terms.linking import GIVEN_MENTIONS, TERM_EVIDENCE, Linker
from sensegrow.bootstrap.tasks.terms.questions import choose_questions
from sensegrow.bootstrap.tasks.terms.similar import similar_wordings
from sensegrow.bootstrap.tasks.terms.statistics import CorpusStatistics
from sensegrow.bootstrap.tasks.terms.survey import QUESTIONS, SAMPLE, STATISTICS, store_table, stored_table
from sensegrow.bootstrap.tasks.terms.teaching import NETWORK, fitted, indexed, question_ids, told_to

from ..jobs.asking import AskTeacher
from ..jobs.steps import ModelStep, Step, StepContext
from ..runners.runner import JobPlan
from ..stages.terms import CountPhrases, Surveyed, SurveyMentions, TermPass


@dataclass(frozen=True)
class _Passed:
    model: Model  # that the pass labelled with
    figures: Figures
    stored: dict[str, str]  # the files that it left for the next step, by key
    seconds: float


def _statistics(run: RunState, name: str) -> CorpusStatistics:
    return bundles.load(CorpusStatistics, run.path("models", name))


class AddSimilarPhrases(ModelStep):
    """Index the names anew, with the phrases of the corpus that the encoder finds close to them."""

    name = "phrases"

    def needed(self, run: RunState) -> bool:
        return self.possible(run.settings)

    def possible(self, settings: Settings) -> bool:
        return settings.encoder is not None

    def job(self, run: RunState, context: StepContext) -> JobPlan | None:
        if not run.shards:
            return None
        model = run.working_model if context.runner.is_dry else indexed(run, run.working_model)
        return context.job_over_shards("Finding phrases", run, run.shards, CountPhrases(model))

    def result(self, run: RunState, context: StepContext) -> Model:
        model = indexed(run, run.working_model).without(TERM_EVIDENCE)
        phrases = context.job_result(list[str]) if run.shards else []
        network = Network(
            model.with_file(ENCODER_FILES, run.stored[NETWORK]).load(ENCODER_FILES), cores(), model.device
        )
        return indexed(
            run, model, similar_wordings(phrases, Linker.load(model).scorer, network, context.runner.reporter)
        )


class CountMatches(Step[_Passed]):
    """The first pass, with the default weights. It finds the common names, and whether they are proper names."""

    name = "survey"
    title = "Finding names"

    def needed(self, run: RunState) -> bool:
        return bool(run.shards)

    def model(self, run: RunState) -> Model:
        """Return the model to label with. Each update starts afresh, so the labels do not depend on the run's past."""
        return run.working_model.without(TERM_EVIDENCE, GIVEN_MENTIONS)

    def is_last(self, run: RunState) -> bool:
        """Tell whether this pass writes the labels."""
        return False

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        settings = run.settings
        is_dry = context.runner.is_dry
        model = run.working_model if is_dry else self.model(run)
        answered = [] if is_dry else question_ids(told_to(run, model)).tolist()
        plan = TermPass(
            model,
            context.listed(answered, int),
            settings.random_seed,
            settings.min_confidence,
            settings.corpus.keep,
            labels=run.path("rounds", _labels_name(run), "labels") if self.is_last(run) else "",
            progress=context.scratch("linked"),
        )
        title = self.title.format(len(run.rounds))
        return context.job_over_shards(title, run, run.shards, SurveyMentions(plan), plan.progress)

    def result(self, run: RunState, context: StepContext) -> _Passed:
        surveyed = context.job_result(Surveyed)
        run = run.with_stored_file(SAMPLE, surveyed.sample)
        told = told_to(run, surveyed.model)
        about_names = question_ids([answer for answer in told if answer.item.matches])
        about_matches = question_ids([answer for answer in told if not answer.item.matches])
        statistics = _statistics(run, surveyed.statistics)
        questions = choose_questions(stored_table(run, SAMPLE), statistics, about_names, about_matches)
        stored = {STATISTICS: surveyed.statistics, SAMPLE: surveyed.sample}
        stored[QUESTIONS] = store_table(questions, run.path("models"), QUESTIONS)
        return _Passed(surveyed.model, surveyed.figures, stored, context.lap())

    def apply(self, run: RunState, result: _Passed) -> RunState:
        run = replace(run, stored={**run.stored, **result.stored}).with_progress(model=result.model)
        if not self.is_last(run):
            return run
        names = tuple(f"bucket-{number:06}.parquet" for number in range(len(run.shards)))
        labels = LabelSet(_labels_name(run), result.model.round, names, result.figures)
        run = run.with_stored_file(SAMPLE, "").with_stored_file(STATISTICS, "")
        return run.with_published(labels, result.model)


def _labels_name(run: RunState) -> str:
    return f"{len(run.intakes):04}"


def _with_round(run: RunState, result: _Passed) -> RunState:
    """Add a pass to the run's rounds. Only the models of the current update are kept."""
    first = run.intake.first_round if len(run.intakes) > 1 else 0
    rounds = [record if record.round >= first else replace(record, model=None) for record in run.rounds]
    gained = result.figures.rows - (rounds[-1].figures.rows if rounds else 0)
    figures = replace(result.figures, added=max(gained, 0), dropped=max(-gained, 0))
    return replace(run, rounds=(*rounds, Round(len(rounds), figures, result.seconds, None, result.model)))


class StartTermRounds(CountMatches):
    """The pass with the seed model, which knows the corpus's names and all earlier answers."""

    name = "start"
    title = "Scoring matches"

    def model(self, run: RunState) -> Model:
        model = fitted(run, run.working_model, stored_table(run, SAMPLE), _statistics(run, run.stored[STATISTICS]))
        return replace(model, round=max(len(run.rounds) - 1, 0))

    def is_last(self, run: RunState) -> bool:
        return not run.rounds_left

    def apply(self, run: RunState, result: _Passed) -> RunState:
        if run.rounds:
            run = replace(run, rounds=tuple(replace(record, model=None) for record in run.rounds))
        else:
            run = _with_round(run, result)
        return super().apply(run, result)


class AskAboutNames(AskTeacher):
    """Ask the teacher the questions that the last pass has chosen."""

    def job(self, run: RunState, context: StepContext) -> JobPlan | None:
        return None

    def candidates(self, run: RunState, context: StepContext) -> pa.Table | None:
        return stored_table(run, QUESTIONS)


class TermRoundStep(StartTermRounds):
    """A round: fit a model to the last pass and the answers so far, and label the corpus with it."""

    name = ROUND
    title = "Round {}"

    def model(self, run: RunState) -> Model:
        return replace(super().model(run), round=len(run.rounds))

    def is_last(self, run: RunState) -> bool:
        return run.rounds_left == 1

    def apply(self, run: RunState, result: _Passed) -> RunState:
        return CountMatches.apply(self, _with_round(run, result), result)


class PublishNoMentions(Step[Model]):
    """Publish empty labels, once the run has forgotten all its text."""

    name = "empty"

    def needed(self, run: RunState) -> bool:
        return not run.shards

    def result(self, run: RunState, context: StepContext) -> Model:
        return run.working_model.without(TERM_EVIDENCE, GIVEN_MENTIONS)

    def apply(self, run: RunState, result: Model) -> RunState:
        run = replace(run, rounds=tuple(replace(record, model=None) for record in run.rounds))
        return run.with_published(LabelSet(_labels_name(run), result.round), result)

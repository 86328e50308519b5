"""The report of a multi-label run: the report of classes, with each precision counted over the given labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.api.evaluating_classes import GoldSets, answer_sets
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.evaluation.metrics import CalibrationBin, calibration_bins
from sensegrow.bootstrap.inventory.verdicts import Verdict
from sensegrow.bootstrap.review.class_measures import JudgedText
from sensegrow.bootstrap.review.cutoffs import Cutoff, cutoff_table
from sensegrow.bootstrap.review.multilabel_measures import (
    audited_sets,
    drawn_labels,
    given_labels,
    recall_in_sets,
    reviewed_sets,
    swapped_pairs,
)
from sensegrow.bootstrap.review.multilabel_predictions import CorrectableSets
from sensegrow.bootstrap.review.multilabel_survey import SetSurvey, survey_sets
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.multilabel.prior import THRESHOLD
from sensegrow.pages.assembly import report_page
from sensegrow.pages.classes import CLASS_SCRIPTS, ClassDetail, ClassReport, Mistakes
from sensegrow.pages.report import ReportOptions

_SCRIPTS = ("label_cells.js", "several_classes.js", *CLASS_SCRIPTS)


@dataclass(frozen=True)
class _SetGoldSummary:
    """The scores on gold. `accuracy` is of whole sets, and the others are micro averages over labels."""

    instances: int
    accuracy: float
    f1: float
    precision: float
    recall: float
    calibration_error: float | None
    ranges: list[CalibrationBin]


@dataclass(frozen=True)
class MultiLabelReport(ClassReport):
    """The gathered data of the report of a multi-label run. Its `gold` has an entry for each given label."""

    survey: SetSurvey
    model: Model
    gold_sets: GoldSets | None

    @staticmethod
    def of(run: RunState, model: Model, options: ReportOptions, reporter: Reporter) -> "MultiLabelReport":
        run.require_whole()
        gold_sets = answer_sets(model, options.gold, reporter) if options.gold else None
        return MultiLabelReport(
            run=run,
            survey=survey_sets(run, model),
            answers=gold_sets.answers if gold_sets else [],
            gold=given_labels(gold_sets.judged) if gold_sets else [],
            of_pairs=False,
            live=options.live,
            model=model,
            gold_sets=gold_sets,
        )

    @cached_property
    def _correctable_sets(self) -> CorrectableSets:
        return CorrectableSets.of(self.run, self.survey.predictions)

    def rows_of(self, word: str) -> pa.Table:
        """Return the texts of the class that `word` names, or every text if it is empty. Each has all its classes."""
        if not word:
            return self._correctable_sets.texts
        return self._correctable_sets.labels.filter(pc.field("label") == word)

    def _recall(self) -> dict[str, float]:
        return recall_in_sets(self.gold_sets.judged) if self.gold_sets else {}

    def _mistakes(self, audited: list[JudgedText], verdicts: Sequence[Verdict]) -> Mistakes:
        if self.gold_sets:
            return Mistakes("gold", len(self.gold_sets.judged), swapped_pairs(self.gold_sets.judged))
        reviewed = reviewed_sets(verdicts)
        if len(reviewed) > len(audited):
            return Mistakes("review", len(reviewed), swapped_pairs(reviewed))
        return Mistakes("audit", len(audited), swapped_pairs(audited_sets(audited, self.model)))

    def _cutoffs(self, audited: list[JudgedText]) -> list[Cutoff]:
        cutoffs = cutoff_table(self.survey.predictions.given(), drawn_labels(audited), self.gold)
        return [cutoff for cutoff in cutoffs if cutoff.confidence >= THRESHOLD]

    def _gold_summary(self) -> object:
        if self.gold_sets is None:
            return None
        scores = self.gold_sets.scores
        return _SetGoldSummary(
            instances=scores.instances,
            accuracy=scores.accuracy,
            f1=scores.f1,
            precision=scores.precision,
            recall=scores.recall,
            calibration_error=scores.calibration_error,
            ranges=calibration_bins(self.answers),
        )

    def _page(self, overview: dict[str, object], details: list[ClassDetail]) -> str:
        by_class = zip(details, self.survey.neighbourhoods, strict=True)
        full_details = [vars(detail) | vars(neighbourhood) for detail, neighbourhood in by_class]
        return report_page(_SCRIPTS, overview, full_details, self.live, label_script="label_sets.js")

"""The stage of a round that fits what words share."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import apache_beam as beam

from sensegrow.bootstrap.core.machine import release_memory
from sensegrow.bootstrap.core.threads import ONE_BLAS_THREAD
from sensegrow.bootstrap.evidence.model_parts import INVENTORY
from sensegrow.bootstrap.evidence.sharing import SHARED, Counted, common_features
from sensegrow.bootstrap.storage.parts import TablePart
from sensegrow.bootstrap.tasks.senses import sharing
from sensegrow.bootstrap.tasks.senses.plan import SensePlan

from .plumbing import Each, Spread, Stage, Total, WithLoaded


def _common(frequency: Any) -> Any:
    return None if frequency is None else common_features(frequency)


def _count(surveyed: TablePart, features: Any, plan: SensePlan) -> Counted:
    release_memory()  # what retraining freed
    return sharing.count(len(plan.model.load(INVENTORY).sense), surveyed, features)


def _fit(counted: Any, features: Any, plan: SensePlan) -> str:
    release_memory()
    with ONE_BLAS_THREAD:
        return sharing.share(plan, features, counted)


@dataclass(eq=False)
class ShareAcrossWords(Stage):
    """Fit, from all the rows, what related senses of different words have in common. Gives the file's name, or "".

    A few chosen words share nothing.
    """

    plan: SensePlan

    def _surveyed(self, rows: beam.PCollection) -> beam.PCollection:
        plan = self.plan
        by_file = rows | "By file" >> beam.MapTuple(lambda _, part: (part.path, part)) | beam.GroupByKey()
        chosen = by_file | "Survey" >> beam.FlatMapTuple(partial(sharing.survey_chosen, plan))
        if plan.source is None:
            return chosen
        survey = WithLoaded(plan.carried, lambda carried, bucket: sharing.survey_carried(plan, carried, bucket[0]))
        carried = rows.pipeline | Each(range(plan.source.buckets)) | "Survey carried" >> beam.ParDo(survey)
        return (chosen, carried) | beam.Flatten()

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        if not self.plan.settings.all_words:
            return rows.pipeline | beam.Create([self.plan.model.file(SHARED)], reshuffle=False)
        surveyed = self._surveyed(rows)
        frequency = surveyed | beam.Values() | "Sum frequencies" >> beam.CombineGlobally(Total())
        features = beam.pvalue.AsSingleton(frequency | "Common" >> beam.Map(_common))
        waiting = surveyed | "Names" >> beam.MapTuple(lambda part, _: (part.path, part)) | Spread()
        counted = waiting | "Files" >> beam.Values() | "Count" >> beam.Map(_count, features, self.plan)
        total = counted | "Sum counts" >> beam.CombineGlobally(Total())
        return total | "Fit" >> beam.Map(_fit, features, self.plan)

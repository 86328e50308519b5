"""How a multi-label run reads the labels that its user writes: in the table of classes, the seeds and the sheet."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import InputError
from ...core.reporter import UnusedInput, amount_is
from ...corpus.tables import Row
from ...run.sheet import text_key
from ...run.state import RunState
from ...tagging.model import Model
from ..classes.given import GIVEN_TEXTS, ClassEntry, ClassSupervision, Role, read_classes
from ..classes.supervision import OneClassEach
from ..sentences.label_sets import NO_CLASS, SEPARATOR, ClassNames, join_cell, split_cell
from ..sentences.sources import Scheme
from ..sentences.tables import CLASSIFY, MOST_LABELS, LabelScheme
from .answers import BY_PEOPLE, KnownClasses, with_class_times
from .cells import classes_in, names_in, read_sets, require_known


def _joined_by_text(seeds: Sequence[Row], classes: ClassNames) -> list[Row]:
    """Return one seed for each text, with the classes of all its rows, and with `NO_CLASS` for none."""
    by_text: dict[str, Row] = {}
    for row in seeds:
        require_known(row, classes)
        key = text_key([row.required("text")])
        first = by_text.get(key, row)
        cell = join_cell([*classes_in(first, classes), *classes_in(row, classes)])
        by_text[key] = replace(first, cells=first.cells | {"label": cell or NO_CLASS})
    return list(by_text.values())


class SeveralClassesEach(OneClassEach):
    """Reads the labels of a run in which a text has any number of classes."""

    def read_classes(self, path: str, unused: UnusedInput) -> list[ClassEntry]:
        classes = read_classes(path, unused)
        for entry in classes:
            if SEPARATOR in entry.label or entry.label == NO_CLASS:
                raise InputError(
                    f'{path}: with --multi-label, "{SEPARATOR}" stands between classes and "{NO_CLASS}" for none; '
                    f'rename "{entry.label}"'
                )
            if entry.is_rest:
                unused.note(f'{path}: "{entry.label}" is left out, since a text that fits no class gets none')
        return [entry for entry in classes if not entry.is_rest]

    def read_seeds(self, path: str, warn: Callable[[str], None], known: Sequence[str]) -> list[Row]:
        rows = read_sets(path, warn, known)
        empty = sum(not row.text("label") for row in rows)
        if empty > len(rows) / 2:
            warn(
                f"{path}: {empty:,} of {len(rows):,} seeds count as having no class; delete any that are only unfilled"
            )
        return rows

    def scheme_of_seeds(self, task: str, seeds: Sequence[Row], positive: str | None) -> LabelScheme:
        path = seeds[0].path
        if task != CLASSIFY:
            raise InputError(f"--multi-label is for single texts, and {path} has pairs; leave it out")
        names = names_in(seeds)
        if not names:
            raise InputError(f"{path}: no row has a class; fill some in, or give --classes")
        if len(names) > MOST_LABELS:
            raise InputError(f"{path} has {len(names):,} classes, and a run takes at most {MOST_LABELS:,}; merge some")
        return LabelScheme(CLASSIFY, tuple(names))

    def decision(self, row: Row, task: LabelScheme) -> str | None:
        classes = ClassNames(task.labels)
        require_known(row, classes)
        return join_cell(classes_in(row, classes)) or None

    def with_classes_noted(self, run: RunState, task: LabelScheme) -> RunState:
        return with_class_times(run, task.labels)

    def with_given(self, run: RunState, model: Model, supervision: ClassSupervision, unused: UnusedInput) -> Model:
        """Store the user's texts in the model, each with its classes. A class that the run has lost is passed over."""
        labels = Scheme.of(model).task.labels
        classes = ClassNames(labels)
        seeds = _joined_by_text(supervision.seeds, classes)
        lost = [classes.unknown(split_cell(verdict.sense or "")) for verdict in supervision.verdicts]
        if any(lost):
            unused.note(
                f"{amount_is(sum(map(bool, lost)), 'decision')} kept from review but not used for classes that the run "
                f'now lacks, such as "{max(lost)[0]}"'
            )
        verdicts = [
            replace(verdict, sense=join_cell(filter(None, map(classes.find, split_cell(verdict.sense or "")))) or None)
            for verdict in supervision.verdicts
        ]
        # Each set of classes is one label here, so that seeds and decisions that disagree are found as for one class.
        sets = {row.text("label") for row in seeds} | {verdict.sense for verdict in verdicts if verdict.sense}
        cells = (*labels, *sorted(sets - set(labels)))
        supervision = replace(supervision, seeds=seeds, verdicts=verdicts)
        given = supervision.texts(LabelScheme(CLASSIFY, cells), lambda name: False, unused)

        time_of = {verdict.item.id: verdict.time for verdict in verdicts}
        times = [time_of.get(text_id, "9999") for text_id in given.id.to_pylist()]  # the seeds are of every class
        stated = np.where(given.role == Role.REJECTED, "", np.array(cells, object)[given.label]).tolist()
        known = KnownClasses.of(run, labels, given.repeat, stated, times)
        # An example shows one class and says nothing of the others. A description is no text of its class.
        is_known = np.where((given.role == Role.EXAMPLE)[:, None], known.has, known.is_known)
        is_known[given.role == Role.DESCRIPTION] = False
        return model.with_part(GIVEN_TEXTS, given).with_part(BY_PEOPLE, replace(known, is_known=is_known))

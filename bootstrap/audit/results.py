"""The results of audits. Each is a JSON file in the run's `audits/`, which quotes no text.

The answers themselves are review decisions or a teacher's answers, and are stored as those.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import msgspec

from ..core.errors import DamageError
from ..core.hashing import hash_text
from ..inventory.verdicts import Verdict
from ..run.state import RunState
from ..storage import files

FOLDER = "audits"
_FILE_NAME = re.compile(r"[0-9a-f]{16}\.json")
_Z = 1.959964  # the z-score of a two-sided 95% interval
_SCALE = 10_000  # shares are rounded to four decimals


@dataclass(frozen=True)
class Interval:
    """An estimate and its 95% interval. A share of no rows at all has no estimate."""

    low: float
    estimate: float | None
    high: float

    UNDEFINED: ClassVar["Interval"]

    @staticmethod
    def rounded_outwards(low: float, estimate: float, high: float) -> "Interval":
        """Round to four decimals, so that the interval does not shrink."""
        rounded_low = math.floor(low * _SCALE + 1e-6) / _SCALE
        rounded_high = math.ceil(high * _SCALE - 1e-6) / _SCALE
        return Interval(rounded_low, round(estimate, 4), rounded_high)

    def whole(self) -> "Interval":
        """Round an interval of a count to whole numbers."""
        return Interval(math.floor(self.low), round(self.estimate or 0), math.ceil(self.high))


Interval.UNDEFINED = Interval(0.0, None, 1.0)


@dataclass(frozen=True)
class Precision:
    """How many audited labels were judged right, and the estimated share of all the labels that is."""

    judged: int
    right: int
    low: float  # Wilson's 95% interval, for the effective size of the sample
    high: float
    estimate: float | None  # each answer counts inversely to the probability of its draw

    @staticmethod
    def of(is_right: Sequence[bool], probabilities: Sequence[float]) -> "Precision":
        """Estimate a precision from the verdicts on some labels, and the probabilities with which they were drawn."""
        if not is_right:
            return Precision(0, 0, 0.0, 1.0, None)
        weights = [1 / probability for probability in probabilities]
        share = sum(weight for weight, right in zip(weights, is_right, strict=True) if right) / sum(weights)
        size = sum(weights) ** 2 / sum(weight**2 for weight in weights)
        centre = size * share + _Z**2 / 2
        spread = _Z * math.sqrt(size * share * (1 - share) + _Z**2 / 4)
        interval = Interval.rounded_outwards(
            (centre - spread) / (size + _Z**2), share, (centre + spread) / (size + _Z**2)
        )
        return Precision(len(is_right), sum(is_right), interval.low, interval.high, interval.estimate)

    def __str__(self) -> str:
        counted = f"{self.right:,} of {self.judged:,} random rows are right"
        if self.estimate is None:
            return counted
        is_weighted = abs(self.estimate - self.right / self.judged) > 1 / _SCALE
        share = f"{self.estimate:.1%}{' once weighted' if is_weighted else ''}"
        return f"{counted}: {share} (95% interval {self.low:.1%} to {self.high:.1%})"


@dataclass(frozen=True)
class AuditedSense:
    """The precision, recall and true count of one sense or class, in the whole population or in one group."""

    lemma: str | None  # None for a class
    pos: str | None  # None unless the inventory states one
    sense: str
    group: str | None  # a value of the field of `--by`, or None for the whole population
    labelled: int  # rows that have this label
    answers: int  # about those, without "do not know"
    precision: Interval
    recall: Interval | None  # None for a terminology's concept, since an audit cannot see what was never matched
    count: Interval | None  # of the true uses; likewise


@dataclass(frozen=True)
class AuditResult:
    """What an audit has measured. These are the fields of `sensegrow audit --json`."""

    name: str  # identifies the population, the sample and who answers; its answers are stored under it
    subject: str  # identifies the model and the text, or the labels
    labels: bool  # whether the population is the rows of `labels/`, and not what `tag` gives
    round: int  # of the model or the labels
    words: list[str]  # that it is limited to, if any
    precision: Precision  # of all the machine-made labels together
    answers: int = 0  # questions that got a reply
    not_known: int = 0  # of those, the ones whose reply was "do not know", or failed
    answered_by: str | None = None  # the teacher or the LLM; None for a person
    rows: int = 0  # in the population
    target: float | None = None  # of `--precision`
    min_confidence: float | None = None  # the lowest at which the target is certified
    kept: float | None = None  # the share of the machine-made rows that keep a label at that confidence
    by: str | None = None
    senses: tuple[AuditedSense, ...] = ()
    time: str = ""
    current: bool = True  # whether the run still has that model and text, or those labels

    def __str__(self) -> str:
        parts = [f"{', '.join(self.words)}: {self.precision}" if self.words else str(self.precision)]
        if self.answered_by:
            parts.append(f"by the answers of {self.answered_by}")
        if self.labels and not self.current:
            parts.append(f"of the earlier labels of round {self.round}")
        elif not self.labels:
            parts.append("of what tag gives" if self.current else f"of the earlier model of round {self.round}")
        if self.min_confidence is not None:
            parts.append(f"with a precision of {self.target} certified from a confidence of {self.min_confidence}")
        return ", ".join(parts)

    def without_groups(self) -> "AuditResult":
        return replace(self, by=None, senses=tuple(sense for sense in self.senses if sense.group is None))


def audit_subject(run: RunState, labels: bool) -> str:
    """Identify what an audit would now be of: the run's labels, or else its model together with its text."""
    model_files = run.kept.names() if run.kept else []
    if labels:
        parts = [run.published.name if run.published else "", str(run.published_rows), *model_files]
    else:
        parts = [*model_files, *(shard.name for shard in run.shards)]
    return f"{hash_text(' '.join(parts)):016x}"


def audited_words(name: str) -> list[str]:
    """Return the words that the audit of this name is limited to; none if it covers all words."""
    return name.split(" ")[1:]


def _path(folder: str, name: str) -> str:
    return files.join(folder, FOLDER, f"{hash_text(name):016x}.json")


def _read(path: str) -> AuditResult:
    try:
        return msgspec.json.decode(files.read(path).to_pybytes(), type=AuditResult)
    except msgspec.DecodeError as error:
        raise DamageError(f"{path} is damaged ({error}); delete it, which drops no answer") from error


def _stored(folder: str) -> list[AuditResult]:
    names = filter(_FILE_NAME.fullmatch, files.names(files.join(folder, FOLDER)))
    return [_read(files.join(folder, FOLDER, name)) for name in names]


def save_result(folder: str, result: AuditResult) -> None:
    """Store an audit's result in a run, or remove it if it has no answers.

    Any groups or certified threshold that an earlier command found in the same audit stay, unless this one has its own.
    """
    path = _path(folder, result.name)
    earlier = _read(path) if files.exists(path) else None
    if not result.answers:
        return files.remove(path) if earlier else None
    if earlier and result.by is None:
        in_groups = [sense for sense in earlier.senses if sense.group is not None]
        result = replace(result, by=earlier.by, senses=(*result.senses, *in_groups))
    if earlier and result.target is None:
        result = replace(result, target=earlier.target, min_confidence=earlier.min_confidence, kept=earlier.kept)
    return files.write(path, msgspec.json.encode(result))


def drop_groups(folder: str) -> None:
    """Remove the figures by group from a run's stored results. A group is a value of some document's field."""
    for result in _stored(folder):
        if result.by is not None:
            files.write(_path(folder, result.name), msgspec.json.encode(result.without_groups()))


def _from_decisions(run: RunState, verdicts: Sequence[Verdict], name: str) -> AuditResult:
    """Sum up an audit that has no stored result, as in formats 1 and 2. Its name starts with that of the labels."""
    draws = [(verdict, draw) for verdict in verdicts for draw in verdict.draws if draw.audit == name and draw.sense]
    is_right = [verdict.sense == draw.sense for verdict, draw in draws]
    probabilities = [draw.probability or 0.0 for _, draw in draws]
    precision = Precision.of(is_right, probabilities if all(probabilities) else [1.0] * len(draws))
    labels_name = name.partition(" ")[0]
    return AuditResult(
        name,
        subject="",
        labels=True,
        round=int(labels_name.partition("-")[0] or 0),
        words=audited_words(name),
        precision=precision,
        answers=len(draws),
        current=run.published is not None and labels_name == run.published.name,
    )


def audits_of(run: RunState, verdicts: Sequence[Verdict]) -> list[AuditResult]:
    """Return the result of each of a run's audits, sorted by audited words, then current ones and the newest first."""
    results = [
        replace(result, current=result.subject == audit_subject(run, result.labels)) for result in _stored(run.folder)
    ]
    unstored = {draw.audit for verdict in verdicts for draw in verdict.draws} - {result.name for result in results}
    results += [_from_decisions(run, verdicts, name) for name in unstored]
    results.sort(key=lambda result: (result.time, result.name), reverse=True)
    return sorted(results, key=lambda result: (result.words, not result.current))

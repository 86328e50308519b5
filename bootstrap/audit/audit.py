"""An audit in progress: its population, its sample, and the result that some answers give."""

import pkgutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Ints
from ..core.errors import InputError
from ..core.hashing import hash_text
from ..core.parts_of_speech import POS
from ..core.reporter import Reporter
from ..evidence.model_parts import INVENTORY
from ..inventory.inventory import ANY_POS, Inventory
from ..inventory.verdicts import Item, Verdict, verdict_time
from ..rounds.questions import items_of
from ..run.state import RunState
from ..run.task import LoadTagger, task_of
from ..tagging.model import Model
from ..tagging.targets import word_groups
from .groups import Grouping, grouping_by
from .intervals import SenseIntervals, sense_intervals
from .population import Population, label_tables, survey, tagged_tables
from .results import AuditedSense, AuditResult, Interval, Precision, audit_subject
from .sampling import MANY_LABELS, Draws, draw_rows
from .strata import CONFIDENCE_STEPS, NO_SENSE, NOT_KNOWN, AnsweredRows
from .threshold import certified_threshold

MAX_ANSWERS = 10_000


@dataclass(frozen=True)
class AuditOptions:
    """The options of `sensegrow audit` that say what is sampled, and what is estimated."""

    answers: int = 200
    labels: bool = False
    words: Sequence[str] = ()
    precision: float | None = None
    by: str | None = None
    random_seed: int = 0

    def __post_init__(self) -> None:
        if not (isinstance(self.answers, int) and 1 <= self.answers <= MAX_ANSWERS):
            raise InputError(f"--answers {self.answers}: must be a whole number from 1 to {MAX_ANSWERS:,}")
        if self.precision is not None and not 0 < self.precision < 1:
            raise InputError(f"--precision {self.precision}: must be above 0 and below 1, such as 0.95")
        if self.by is not None and not self.by.strip():
            raise InputError("--by names no field; give one of the corpus's records, such as year")


@dataclass(frozen=True)
class Judge:
    """Who answers an audit's questions. Each judge's answers make an audit of their own."""

    name: str | None = None  # None for a person
    version: str = ""  # such as a teacher's source code


@dataclass(frozen=True)
class Judgement:
    """The answer about one drawn row."""

    sense: str | None  # None for "none of them"
    is_known: bool = True  # False for "do not know", and for a failed reply


def person_judgements(verdicts: Iterable[Verdict], audit: str) -> dict[str, Judgement]:
    """Return, by row id, the review decisions about the rows that the audit of this name has drawn."""
    return {
        verdict.item.id: Judgement(verdict.sense)
        for verdict in verdicts
        if any(draw.audit == audit for draw in verdict.draws)
    }


@dataclass(frozen=True)
class Audit:
    """A population with its sample. The same run, options and seed give the same sample, whoever answers."""

    options: AuditOptions
    blank: AuditResult  # the result before any answer
    inventory: Inventory
    population: Population
    draws: Draws
    sees_misses: bool = True  # or else only precision is measured

    @classmethod
    def of_tables(
        cls,
        tables: Iterable[pa.Table],
        inventory: Inventory,
        words: Sequence[int],
        grouping: Grouping,
        options: AuditOptions,
        blank: AuditResult,
        seed: int,
    ) -> "Audit | None":
        """Survey tables of labels and draw the sample. Return None if they have no machine-made row of the `words`."""
        population = survey(tables, inventory, words, grouping, seed)
        return sampled_audit(population, inventory, options, blank, seed) if population else None

    @property
    def name(self) -> str:
        return self.blank.name

    @cached_property
    def _drawn(self) -> pa.Table:
        return self.population.subsample.take(self.draws.row)

    @cached_property
    def items(self) -> list[Item]:
        """The drawn rows in the order of asking. One that has no label has the sense ""."""
        return items_of(self._drawn)

    def _truth(self, word: int, label: int, judgement: Judgement) -> int:
        if not judgement.is_known:
            return NOT_KNOWN
        senses = self.inventory.senses(word)
        offset = -1 if judgement.sense is None else pc.index(self.inventory.sense[senses], judgement.sense).as_py()
        return NO_SENSE if offset < 0 else senses.start + offset

    def _answered(self, judgements: Mapping[str, Judgement]) -> tuple[AnsweredRows, Ints]:
        """Return the answers as arrays, and the index of each among the draws."""
        draws = np.flatnonzero([item.id in judgements for item in self.items])
        word, label, group, confidence = (
            self._drawn[name].to_numpy()[draws] for name in ("word", "label", "group", "confidence")
        )
        given = [judgements[self.items[draw].id] for draw in draws]
        truth = np.array(list(map(self._truth, word.tolist(), label.tolist(), given)), np.int64)
        weight = self.draws.weights(int(draws.max(initial=-1)) + 1)[draws]
        return AnsweredRows(word, label, group, confidence, weight, truth), draws

    def _audited_sense(self, intervals: SenseIntervals) -> AuditedSense:
        word = self.inventory.sense_group[intervals.sense]
        lemma = self.inventory.lemma[word].as_py() if self.items[0].lemma else None
        pos = self.inventory.pos[word]
        return AuditedSense(
            lemma,
            POS[pos] if lemma and pos != ANY_POS else None,
            self.inventory.sense[intervals.sense].as_py(),
            None if intervals.group is None else self.population.groups[intervals.group],
            intervals.labelled,
            intervals.answers,
            intervals.precision,
            intervals.recall,
            intervals.count,
        )

    def _senses(
        self, answers: AnsweredRows, draws: Ints, judgements: Mapping[str, Judgement]
    ) -> tuple[AuditedSense, ...]:
        """Estimate the senses of every word that occurs or, if those are many, of the words that have an answer."""
        strata = self.population.strata
        words = np.unique(strata.word)
        if self.inventory.sizes[words].sum() > MANY_LABELS:
            words = np.unique(answers.word)
        sense = np.flatnonzero(np.isin(self.inventory.sense_group, words))
        groups = None if self.options.by is None else len(self.population.groups)
        strata = strata[np.isin(strata.word, words)]
        intervals = sense_intervals(strata, answers, sense, self.inventory.sense_group[sense], groups)
        return tuple(map(self._audited_sense, intervals))

    def _precisions(self, answers: AnsweredRows, draws: Ints) -> tuple[AuditedSense, ...]:
        """Estimate only the precision of each label that has an answer. `draws` has each answer's index among those."""
        strata = self.population.strata
        senses = []
        for label in np.unique(answers.label).tolist():
            rows = (answers.label == label) & (answers.truth != NOT_KNOWN)
            found = Precision.of((answers.truth[rows] == label).tolist(), self.draws.probability[draws[rows]].tolist())
            labelled = int((strata.rows + strata.given)[strata.label == label].sum())
            precision = Interval(found.low, found.estimate, found.high)
            name = self.inventory.sense[label].as_py()
            senses.append(AuditedSense(None, None, name, None, labelled, found.judged, precision, None, None))
        return tuple(senses)

    def _with_threshold(self, result: AuditResult, answers: AnsweredRows, target: float) -> AuditResult:
        by_confidence = self.population.by_confidence
        threshold = certified_threshold(answers, by_confidence, target)
        if threshold is None:
            return result
        kept = by_confidence[round(threshold * CONFIDENCE_STEPS) :].sum() / self.population.strata.rows.sum()
        return replace(result, min_confidence=threshold, kept=round(float(kept), 4))

    def precision(self, judgements: Mapping[str, Judgement]) -> Precision:
        """Estimate the precision of all the labels together from the answers so far, which are by row id."""
        answers, draws = self._answered(judgements)
        counts = (answers.label != NO_SENSE) & (answers.truth != NOT_KNOWN)
        is_right = answers.truth == answers.label
        return Precision.of(is_right[counts].tolist(), self.draws.probability[draws[counts]].tolist())

    def result(self, judgements: Mapping[str, Judgement]) -> AuditResult:
        """Estimate all the figures from the answers so far, which are by row id."""
        answers, draws = self._answered(judgements)
        if not len(answers):
            return self.blank
        answered = {self.items[draw].id for draw in draws}
        result = replace(
            self.blank,
            precision=self.precision(judgements),
            answers=len(answered),
            not_known=sum(not judgements[row].is_known for row in answered),
            senses=self._senses(answers, draws, judgements) if self.sees_misses else self._precisions(answers, draws),
            time=verdict_time(),
        )
        target = self.options.precision
        return result if target is None else self._with_threshold(result, answers, target)


def sampled_audit(
    population: Population, inventory: Inventory, options: AuditOptions, blank: AuditResult, seed: int
) -> Audit:
    """Draw the sample of an audit from a surveyed population."""
    word, label, confidence = (population.subsample[name].to_numpy() for name in ("word", "label", "confidence"))
    draws = draw_rows(population.strata, word, label, confidence, options.answers, seed)
    rows = int(population.strata.rows.sum() + population.strata.given.sum())
    return Audit(options, replace(blank, rows=rows), inventory, population, draws)


def _check_prepared(run: RunState, reporter: Reporter) -> None:
    """Refuse a run that keeps no text to tag, and warn if `--max-prepared` has dropped a part."""
    if run.characters and not run.shards:
        raise InputError(f"{run.folder} keeps no prepared text to tag; --labels works without")
    share = sum(shard.characters for shard in run.shards) / max(run.characters, 1)
    if run.settings.max_prepared and share < 0.99:
        reporter.warn(
            f"the run keeps only the newest {share:.0%} of its text (--max-prepared); all figures are of that"
        )


def _tables(run: RunState, model: Model, load_tagger: LoadTagger, reporter: Reporter) -> Iterable[pa.Table]:
    _check_prepared(run, reporter)
    model = replace(model, corpus_documents=run.settings.corpus.documents)
    labeller = task_of(run).load_labeller(model, load_tagger)
    with reporter.stage("Tagging the corpus", len(run.shards)) as advance:
        yield from tagged_tables(run, labeller, advance)


def _word_names(inventory: Inventory, words: Sequence[int]) -> list[str]:
    """Name some of an inventory's words, with a part of speech only where another one of the lemma is left out."""
    names = set()
    for word in words:
        lemma = str(inventory.lemma[word])
        names.add(lemma if set(inventory.groups(lemma)) <= set(words) else inventory.name(word))
    return sorted(names)


def open_audit(
    run: RunState, model: Model, load_tagger: LoadTagger, options: AuditOptions, judge: Judge, reporter: Reporter
) -> Audit:
    """Survey what a run's `model` gives for its corpus, or else its labels, and draw the sample."""
    run.require_whole()
    if not model.has_named_senses:
        raise InputError(f"{run.folder} has clusters, not senses; grow from its inventory.csv, and audit that run")
    inventory = model.load(INVENTORY)
    words = word_groups(inventory, options.words)
    names = _word_names(inventory, words)
    subject = audit_subject(run, options.labels)
    runs_code = model.run_code and any(rule.is_code for rule in model.rules)
    tagging = [] if options.labels else [model.names(), runs_code]
    # Each update draws anew, since it may have learned from the last sample. The files' paths and times play no part.
    seed = hash_text(repr([len(run.intakes), options.labels, names, options.random_seed])) >> 1

    sees_misses = task_of(run).finds_every_item
    if options.by is not None and not sees_misses:
        raise InputError("--by: true counts need recall, which an audit of a terminology cannot measure; leave it out")
    grouping = grouping_by(run, options.by, reporter)
    tables = label_tables(run) if options.labels else _tables(run, model, load_tagger, reporter)
    if not sees_misses:
        tables = (table.filter(table["sense"].is_valid()) for table in tables)

    round_number = run.published.round if options.labels and run.published else model.round
    key = f"{round_number:04}-{hash_text(repr([subject, tagging, seed, judge.name, judge.version])):016x}"
    blank = AuditResult(
        " ".join([key, *names]),
        subject,
        options.labels,
        round_number,
        names,
        Precision.of([], []),
        answered_by=judge.name,
        target=options.precision,
        by=options.by,
    )
    auditor: type[Audit] = pkgutil.resolve_name(task_of(run).auditor)
    audit = auditor.of_tables(tables, inventory, words, grouping, options, blank, seed)
    if audit is None:
        of_words = f" of {', '.join(names)}" if names else ""
        raise InputError(f"{run.folder} has no machine-made row{of_words} to audit; grow it on more text first")
    if options.by is not None and "" in audit.population.groups:
        reporter.warn(f'some rows have no {options.by}, or their file has changed since; they are the group ""')
    return replace(audit, sees_misses=sees_misses)

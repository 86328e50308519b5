"""A round over whole texts: each task offers its best candidates, and one worker chooses and trains."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ....evidence.votes import LEARNED, LearnedWeights
from ....rounds.asking.pool import IS_UNLISTED, merge_pools
from ....rounds.selection import WIDE_SHARE
from ....rounds.tally import Tally, sum_of_figures
from ....rounds.unlisted import with_keywords
from ....rounds.weak_spots import Rivalry, find_weak_spots
from ....run.findings import ClassFigures, Findings, RuleFigures, Withheld
from ....run.folder import TEXT_LABELS
from ....run.manifest import WELL_COVERED, Figures, State
from ....storage import bundles, files
from ....storage.ownership import scratch_file, scratch_files
from ....storage.parts import Part, read_parts, wholes_in, write_whole
from ....tagging.model import Model
from ..scheme import Scheme
from ..tables import CLASSIFY
from .adapting import adapt
from .choosing import EARLIER, as_rows
from .given import GivenTexts
from .judge import Judge, Judged
from .labels import label_table
from .parts import BELIEFS, Beliefs
from .plan import DOUBTS, ROWS, ClassPlan, kept_path, read_kept

_SETTLED = 0.01  # the share of the rows that a round may change, and still be the last
# Folders in which the tasks leave what they noticed.
_TALLIES = "tallies"
_VOTES = "votes"
_POOLS = "pools"


@dataclass(frozen=True)
class Concluded:
    state: State
    by_class: dict[str, int]
    findings: Findings
    is_settled: bool


def adapted(plan: ClassPlan, sample: pa.Table | None) -> Model:
    """The model that the rounds score with. Nothing describes the classes of pairs."""
    learning = plan.learning()
    model = learning.first(sample)
    return adapt(model, learning.known, sample) if Scheme.of(model).name == CLASSIFY else model


def judged_files(judge: Judge, task: Sequence[Part]) -> Iterator[Judged]:
    return filter(None, map(judge.judge, read_parts(task)))


def offer(plan: ClassPlan, judge: Judge, number: int) -> pa.Table | None:
    """The best candidates of a task. Its tally, its rules' figures and its doubts are left in files."""
    earlier = read_kept(plan.earlier, ROWS, EARLIER)
    tallies = []
    votes = []
    pools = []

    def rows() -> Iterator[pa.Table]:
        for judged in judged_files(judge, plan.tasks[number]):
            tallies.append(judge.tally(judged))
            votes.append(judge.rule_figures(judged))
            pools.append(judge.doubted(judged, plan.random_seed))
            yield as_rows(judged, earlier, plan.chooser.quota.round)

    best = plan.chooser.merge(rows())
    if best is not None:
        path = {
            kind: scratch_file(files.join(plan.scratch, kind), f"{number:06}") for kind in (_TALLIES, _VOTES, _POOLS)
        }
        files.write(path[_TALLIES], bundles.encode(reduce(add, tallies)))
        files.write(path[_VOTES], msgspec.json.encode(sum_of_figures(votes, None)))
        _keep(merge_pools(pools), path[_POOLS])
    return best


def _keep(table: pa.Table | None, path: str) -> None:
    if table:
        write_whole(table, path)


def _labels(model: Model, rows: pa.Table | None, origins: Sequence[str], keep: Sequence[str]) -> pa.Table:
    given = model.load_part("examples", GivenTexts)
    assert given is not None
    return label_table(Scheme.of(model).task, given, rows, origins, keep)


def _keys(rows: pa.Table | None, label: str = "sense") -> set[tuple[object, object]]:
    return set(zip(rows["id"].to_pylist(), rows[label].to_pylist(), strict=True)) if rows else set()


def changes(before: pa.Table | None, after: pa.Table | None, label: str = "sense") -> tuple[int, int]:
    """How many rows are added, and how many dropped. One that changes its label is both."""
    old = _keys(before, label)
    new = _keys(after, label)
    return len(new - old), len(old - new)


def _counted(
    model: Model, labels: pa.Table, seen: int = 0, changed: tuple[int, int] = (0, 0)
) -> tuple[Figures, dict[str, int]]:
    counts = Counter(labels["label"].to_pylist())
    figures = Figures(
        seen,
        len(labels),
        *changed,
        senses=len(counts),
        senses_with_ten_rows=sum(count >= WELL_COVERED for count in counts.values()),
        confidence=int(np.rint(labels["confidence"].to_numpy() * 10_000.0).sum()),
        origins=dict(Counter(labels["origin"].to_pylist())),
    )
    return figures, {label: counts[label] for label in Scheme.of(model).task.labels}


def before_rounds(model: Model) -> tuple[Figures, dict[str, int]]:
    """The figures of a person's rows alone, and their number in each class."""
    return _counted(model, _labels(model, None, (), ()))


def _unlisted(model: Model, tally: Tally, pool: pa.Table | None) -> list[Withheld]:
    """How many texts fit no class, if many do, and what those of the pool are about."""
    withheld = tally.withheld(model.load_inventory())
    if not withheld or pool is None:
        return withheld
    zeros = np.zeros(len(pool), np.int64)
    lines = {"text": pool["text"], "start": zeros, "end": zeros, "word": zeros, "is_unlisted": pool[IS_UNLISTED]}
    return with_keywords(withheld, pa.table(lines), model)


def _findings(plan: ClassPlan, tally: Tally | None, by_class: dict[str, int], pool: pa.Table | None) -> Findings:
    model = plan.model
    number = plan.chooser.quota.round
    if tally is None:
        return Findings(number)
    voted = (files.read(path).to_pybytes() for path in scratch_files(files.join(plan.scratch, _VOTES)))
    by_task = (msgspec.json.decode(each, type=list[RuleFigures]) for each in voted)
    rules = sum_of_figures(by_task, model.load_part(LEARNED, LearnedWeights))
    beliefs = model.load_part(BELIEFS, Beliefs)
    rivalry = Rivalry(np.ones(len(by_class), bool), beliefs.signs.rival, beliefs.signs.likeness) if beliefs else None
    spots = find_weak_spots(model.load_inventory(), np.array([*by_class.values()]), tally, rivalry, ())
    sums = np.broadcast_to(tally.confidence, len(by_class)).tolist()
    classes = [
        ClassFigures(label, rows, texts, round(total / texts / 10_000, 2) if texts else None)
        for (label, rows), texts, total in zip(by_class.items(), tally.given.tolist(), sums, strict=True)
    ]
    return Findings(number, int(tally.outcomes.sum()), rules, _unlisted(model, tally, pool), spots, classes)


def conclude(plan: ClassPlan, offered: Sequence[Part]) -> Concluded:
    """Choose among what the tasks offer, keep that in the round's folder, and train the next round's heads."""
    tallies = [bundles.load(Tally, path) for path in scratch_files(files.join(plan.scratch, _TALLIES))]
    tally = reduce(add, tallies) if tallies else None
    rows = plan.chooser.merge(read_parts(offered))
    if rows and tally and plan.by_rank:
        rows = plan.chooser.choose(rows, np.rint(WIDE_SHARE * tally.given))
    rows = rows and rows.sort_by("id")
    _keep(rows, kept_path(plan.folder, ROWS))
    pool = merge_pools(read_parts(wholes_in(files.join(plan.scratch, _POOLS))))
    _keep(pool, kept_path(plan.folder, DOUBTS))
    earlier = read_kept(plan.earlier, ROWS, (*EARLIER, "confidence"))
    seen = int(tally.outcomes.sum()) if tally else 0
    labels = _labels(plan.model, plan.labelled(rows), plan.judge().origins, plan.keep)
    figures, by_class = _counted(plan.model, labels, seen, changes(plan.labelled(earlier), plan.labelled(rows)))
    is_settled = sum(changes(earlier, rows)) <= _SETTLED * len(rows or ())
    model = replace(plan.model, round=plan.chooser.quota.round)
    state = State(files.name_of(plan.folder), model, (), figures, plan.learning().held_out(rows))
    return Concluded(state, by_class, _findings(plan, tally, by_class, pool), is_settled)


def train(plan: ClassPlan, sample: pa.Table | None) -> Model:
    """Write the last round's labels and doubts in the plan's folder, and give the model that is to serve."""
    rows = read_kept(plan.earlier, ROWS)
    judge = plan.judge()
    learning = plan.learning()
    labelled = plan.labelled(rows)
    with files.create(files.join(plan.folder, "labels", TEXT_LABELS)) as stream:
        pq.write_table(_labels(plan.model, labelled, judge.origins, plan.keep), stream, compression="zstd")
    if doubts := read_kept(plan.earlier, DOUBTS):
        chosen = labelled["repeat"].to_numpy() if labelled else np.zeros(0, np.uint64)
        is_row = np.isin(doubts["repeat"].to_numpy(), chosen)
        _keep(doubts.append_column("is_row", pa.array(is_row)), kept_path(plan.folder, DOUBTS))
    judged = judge.judge(sample) if sample else None
    return learning.trained(rows, judged) if rows else learning.untrained(judged)

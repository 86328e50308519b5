"""The steps of a run that `induce` made: find the senses, and assign the occurrences."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import apache_beam as beam
import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.analysis.fitting import SAMPLE_CHARACTERS, least_characters
from sensegrow.bootstrap.core.blas import ONE_BLAS_THREAD
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.inventory.table import from_senses
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.run.manifest import WELL_COVERED, Figures, Induction, Round, State
from sensegrow.bootstrap.storage import files, ownership
from sensegrow.bootstrap.tagging.labelling import SenseLabeller
from sensegrow.bootstrap.tagging.labels import Places, label_table, schema, write_labels
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.tasks.induction import stored
from sensegrow.bootstrap.tasks.induction.senses import InducedWord
from sensegrow.bootstrap.tasks.induction.targets import Marked, choose_targets
from sensegrow.bootstrap.text.shards import read_prepared, write_prepared
from sensegrow.rules import load_tagger

from ...runners.runner import JobPlan
from ...stages import metrics
from ...stages.induction import InduceSenses, write_sample
from ...stages.plumbing import Each, WithLoaded, read_receipts, write_receipt
from ...stages.round_zero import FitSeedModel
from .work import Work

_MARKED_FILE = "bucket-examples.parquet"
_EMPTY_FILE = "bucket-empty.parquet"


@dataclass(frozen=True)
class _Assigned:
    name: str  # of the label file; empty if there were no rows
    rows: dict[str, int]  # by lemma, part of speech and sense
    confidence: int


def _write(table: pa.Table, folder: str, name: str) -> _Assigned:
    if len(table):
        write_labels(table, files.join(folder, name))
    counts = Counter(map("\t".join, zip(*(table[each].to_pylist() for each in ("lemma", "pos", "sense")), strict=True)))
    return _Assigned(name if len(table) else "", counts, int(np.rint(table["confidence"].to_numpy() * 10_000).sum()))


def _assign(tagger: Tagger, shard: tuple[int, str], keep: Sequence[str], folder: str, receipts: str) -> list[None]:
    table = SenseLabeller(tagger, 0).label(read_prepared(shard[1]), keep).table
    metrics.count_rows(table)
    write_receipt(receipts, f"{shard[0]:06}", _write(table, folder, f"bucket-{shard[0]:06}.parquet"))
    return []


def _build_assign(
    pipeline: beam.Pipeline,
    shards: Sequence[tuple[int, str]],
    model: Model,
    keep: Sequence[str],
    folder: str,
    receipts: str,
) -> None:
    assign = WithLoaded(partial(load_tagger, model), partial(_assign, keep=keep, folder=folder, receipts=receipts))
    _ = pipeline | Each(shards) | beam.Values() | "Assign" >> beam.ParDo(assign)


def _asked(run: RunFolder) -> Induction:
    assert run.induction is not None
    return run.induction


def _marked(work: Work) -> Marked | None:
    run = work.run
    model = work.model
    gold = stored.load_examples(run)
    if gold is None:
        return None
    return Marked.of(gold, _asked(run).examples or "", model, model.load_inventory(), len(run.settings.corpus.keep))


def _characters(run: RunFolder, marked: Marked | None) -> int:
    return run.characters + (len(marked.text.data) if marked else 0)


def choose(work: Work) -> None:
    """Make the target words the model's inventory, each with one sense."""
    run = work.run
    model = dataclasses.replace(work.model, network=run.stored.get(stored.NETWORK, ""), weights=())
    work.targets = choose_targets(_asked(run).words, stored.load_examples(run), model)
    work.pending.target = model.with_parts(inventory=from_senses(work.targets, model.load_wordnet()))


def vectors_job(work: Work) -> JobPlan | None:
    run = work.run
    marked = _marked(work)
    characters = _characters(run, marked)
    least = least_characters(run.language)
    if work.model.language and characters < max(2 * run.fitted_characters, least):
        return None
    paths = list(map(run.shard_path, run.shards))
    if marked:
        paths.append(ownership.scratch_file(work.scratch(), "examples", "parquet"))
        write_prepared(marked.text, paths[-1])
    bare = dataclasses.replace(work.model, language="", seeds="")
    share = SAMPLE_CHARACTERS / max(characters, 1)
    fit = FitSeedModel(bare, run.settings, work.scratch("sentences"), share)
    return work.job_over("Learning word vectors", paths, fit, run.characters, fit.scratch)


def apply_vectors(work: Work) -> None:
    if work.has_result():
        work.pending.target = work.result(Model)
        work.intake.refitted = True
        work.run.fitted_characters = _characters(work.run, _marked(work))


def cluster_job(work: Work) -> JobPlan:
    run = work.run
    model = work.model
    asked = _asked(work.run)
    seed = work.run.settings.random_seed
    paths = list(map(run.shard_path, run.shards)) if asked.words else []
    marked = _marked(work)
    sample = ownership.scratch_file(work.scratch(), "marked")
    own = write_sample(model, marked.text, marked.occurrences, seed, sample) if marked else []
    earlier = [dataclasses.replace(each, points=[]) for each in stored.load_words(run)]
    scratch = work.scratch("contexts")
    done = work.scratch("clustered")
    stage = InduceSenses(model, work.targets, scratch, len(paths), asked.senses, seed, own, earlier, done, work.encoded)
    job = work.job_over("Clustering", paths, stage, run.characters, scratch)
    if model.network:  # which is then nearly all the work, however little the text
        return job._replace(
            workers=min(work.runner.workers or cores(), len(work.targets)), outputs={done: len(work.targets)}
        )
    return job


def apply_clusters(work: Work) -> None:
    work.pending.target, words = work.result(tuple[Model, list[InducedWord]])
    if not any(word.points for word in words) and not work.intake.forgotten:
        names = ", ".join(word.name for word in words[:5])
        raise InputError(f"none of the words ({names}) occurs in the corpus; check the words, or add text")
    work.clustered = words


def _kept(work: Work) -> State | None:
    """The earlier labels, if they still hold."""
    return None if work.clustered is not None or work.pending.removes else work.run.published


def _state_name(run: RunFolder) -> str:
    return f"{len(run.intakes):04}"


def assign_job(work: Work) -> JobPlan | None:
    run = work.run
    receipts = work.scratch("assigned")
    shards = [shard for shard in run.shards if _kept(work) is None or shard.number in work.pending.new]
    if not (shards and _asked(run).words):
        return None
    build = partial(
        _build_assign,
        shards=work.listed([(shard.number, run.shard_path(shard)) for shard in shards], tuple[int, str]),
        model=work.model,
        keep=run.settings.corpus.keep,
        folder=run.path("rounds", _state_name(run), "labels"),
        receipts=receipts,
    )
    workers = min(work.runner.workers_for(run.characters), len(shards))
    return JobPlan("Assigning", build, workers, {receipts: len(shards)})


def _assign_marked(marked: Marked, model: Model, keep: Sequence[str], folder: str) -> _Assigned:
    with ONE_BLAS_THREAD:
        tagger = load_tagger(model)
        decisions = tagger.decide(tagger.read(marked.text), marked.occurrences)
    table = label_table(Places(marked.text, marked.occurrences), decisions, tagger.inventory, tagger.origins, 0, keep)
    return _write(table, folder, _MARKED_FILE)


def _counted(words: list[InducedWord], assigned: Sequence[_Assigned], add: bool) -> list[InducedWord]:
    rows: Counter[tuple[str, ...]] = Counter()
    for key, count in (pair for each in assigned for pair in each.rows.items()):
        lemma, pos, sense = key.split("\t")
        rows.update({(lemma, pos, sense): count, (lemma, "", sense): count})
    for word in words:
        word.senses[:] = [
            dataclasses.replace(each, rows=(each.rows if add else 0) + rows[word.lemma, word.pos, each.name])
            for each in word.senses
        ]
    return words


def _figures(words: Sequence[InducedWord], confidence: int) -> Figures:
    counts = [sense.rows for word in words for sense in word.senses if sense.rows]
    rows = sum(counts)
    return Figures(
        occurrences=rows,
        rows=rows,
        added=rows,
        words=sum(bool(word.rows) for word in words),
        senses=len(counts),
        senses_with_ten_rows=sum(each >= WELL_COVERED for each in counts),
        confidence=confidence,
        origins={"cluster": rows},
    )


def _warn_of_clusters(work: Work, words: Sequence[InducedWord], inventory_path: str) -> None:
    warn = work.runner.reporter.warn
    senses = _asked(work.run).senses or 0
    if not inventory_path.endswith("/inventory.csv"):
        warn(f"inventory.csv was edited, and stays as it is; the new senses are in {inventory_path}")
    for word in words:
        if not word.rows:
            warn(f'the word "{word.name}" never occurs in the corpus')
        elif len(word.senses) < senses:
            warn(f'the contexts of "{word.name}" are too few or too alike for --senses {senses}')


def apply_assigned(work: Work) -> None:
    """Publish the labels, the senses and their table."""
    run = work.run
    intake = work.intake
    model = work.model
    kept = _kept(work)
    keep = work.run.settings.corpus.keep
    folder = run.path("rounds", _state_name(run), "labels")
    assigned = list(read_receipts(work.scratch("assigned"), _Assigned))
    if kept is None and (marked := _marked(work)):
        assigned.append(_assign_marked(marked, model, keep, folder))
    labels = [each.name for each in assigned if each.name]
    if kept is not None:
        labels += kept.labels
        files.share_all({files.join(folder, old): run.path("rounds", kept.name, "labels", old) for old in kept.labels})
    if not labels:
        write_labels(schema(keep).empty_table(), files.join(folder, _EMPTY_FILE))

    earlier = stored.inventory_table(stored.load_words(run), run.has_dictionary)
    words = _counted(stored.load_words(run) if work.clustered is None else work.clustered, assigned, kept is not None)
    stored.store_words(run, words)
    figures = _figures(words, sum(each.confidence for each in assigned) + (kept.figures.confidence if kept else 0))
    gained = figures.rows - (run.published.figures.rows if run.published else 0)
    intake.admitted = max(gained, 0)
    intake.dropped = max(-gained, 0)
    intake.stopped = "rounds"
    run.published = State(_state_name(run), model, tuple(sorted(labels or [_EMPTY_FILE])), figures)
    run.kept = model
    run.pending = None
    run.rounds = [Round(0, figures, work.lap(), None, model)]
    path = stored.publish_inventory(run, earlier, stored.inventory_table(words, run.has_dictionary))
    if work.clustered is not None:
        _warn_of_clusters(work, words, path)

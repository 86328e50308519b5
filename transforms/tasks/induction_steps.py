"""The steps of word sense induction: find the senses by clustering, and assign the occurrences to them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import apache_beam as beam
import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.analysis.fitting import SAMPLE_CHARACTERS, min_sample_characters
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.threads import ONE_BLAS_THREAD
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES
from sensegrow.bootstrap.evidence.gloss_model import GLOSSES
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, WORD_STATISTICS, WORDNET
from sensegrow.bootstrap.inventory.table import SenseRow, from_senses
from sensegrow.bootstrap.run.manifest import WELL_COVERED, Figures, LabelSet, Round
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage import files, ownership
from sensegrow.bootstrap.tagging.labeller import SenseLabeller
from sensegrow.bootstrap.tagging.labels import OccurrencePositions, label_table, write_labels
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.tasks.induction import stored
from sensegrow.bootstrap.tasks.induction.stored import InducedWord
from sensegrow.bootstrap.tasks.induction.targets import MarkedInstances, choose_targets
from sensegrow.bootstrap.tasks.induction.task import options_of
from sensegrow.bootstrap.text.shards import read_prepared, write_prepared
from sensegrow.rules import load_tagger

from ..jobs.steps import ModelStep, Step, StepContext
from ..runners.runner import JobPlan
from ..stages import plumbing
from ..stages.induction import InduceSenses, write_sample
from ..stages.plumbing import Enumerate, WithLoaded, read_receipts, write_receipt
from ..stages.senses import FitSeedModel

_MARKED_FILE = "bucket-examples.parquet"


def _clusters_again(run: RunState) -> bool:
    """Tell whether the run's current update finds the senses anew, as it does under `induce` and `forget`."""
    return run.published is None or bool(run.progress.changed_groups or run.intake.forgotten)


def _targets(run: RunState) -> list[SenseRow]:
    return choose_targets(options_of(run).words, stored.load_examples(run), run.working_model)


def _marked(run: RunState) -> MarkedInstances | None:
    """Load the occurrences of `--examples`, if the run has any."""
    gold = stored.load_examples(run)
    if gold is None:
        return None
    model = run.working_model
    return MarkedInstances.of(
        gold, options_of(run).examples or "", model, model.load(INVENTORY), len(run.settings.corpus.keep)
    )


def _characters(run: RunState, marked: MarkedInstances | None) -> int:
    return run.characters + (len(marked.text.data) if marked else 0)


class ChooseTargets(ModelStep):
    """Set the model's inventory to the words to be clustered, each with one placeholder sense."""

    name = "targets"

    def needed(self, run: RunState) -> bool:
        return _clusters_again(run)

    def result(self, run: RunState, context: StepContext) -> Model:
        model = replace(run.working_model.with_file(ENCODER_FILES, run.stored.get(stored.NETWORK, "")), weights=())
        return model.with_part(INVENTORY, from_senses(_targets(run), model.load(WORDNET)))


class FitContextVectors(Step[tuple[Model, int] | None]):
    """Fit word vectors on the corpus and the examples, if the model has none or the text has doubled."""

    name = "vectors"

    def needed(self, run: RunState) -> bool:
        return _clusters_again(run)

    def job(self, run: RunState, context: StepContext) -> JobPlan | None:
        model = run.working_model
        marked = _marked(run)
        characters = _characters(run, marked)
        if model.has(WORD_STATISTICS) and characters < max(
            2 * run.fitted_characters, min_sample_characters(run.language)
        ):
            return None
        paths = list(map(run.shard_path, run.shards))
        if marked:
            paths.append(ownership.scratch_file(context.scratch(), "examples", "parquet"))
            write_prepared(marked.text, paths[-1])
        share = SAMPLE_CHARACTERS / max(characters, 1)
        fit = FitSeedModel(model.without(WORD_STATISTICS, GLOSSES), run.settings, context.scratch("sentences"), share)
        return context.job_over("Learning word vectors", paths, fit, run.characters, fit.scratch)

    def result(self, run: RunState, context: StepContext) -> tuple[Model, int] | None:
        """Return the new model and the number of characters that it was fitted on; None if no job ran."""
        return (context.job_result(Model), _characters(run, _marked(run))) if context.has_job_result() else None

    def apply(self, run: RunState, result: tuple[Model, int] | None) -> RunState:
        if result is None:
            return run
        model, characters = result
        return replace(run, fitted_characters=characters).with_progress(model=model).with_intake(refitted=True)


class ClusterContexts(Step[tuple[Model, str]]):
    """Cluster a sample of each word's contexts, and train a classifier that tells the clusters apart."""

    name = "cluster"

    def needed(self, run: RunState) -> bool:
        return _clusters_again(run)

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        model = run.working_model
        options = options_of(run)
        seed = run.settings.random_seed
        targets = [] if context.runner.is_dry else _targets(run)
        paths = list(map(run.shard_path, run.shards)) if options.words else []
        of_examples = []
        if marked := _marked(run):
            sample_file = ownership.scratch_file(context.scratch(), "marked")
            of_examples = write_sample(model, marked.text, marked.occurrences, seed, sample_file)
        earlier = [replace(word, points=[]) for word in stored.load_words(run)]
        scratch = context.scratch("contexts")
        done = context.scratch("clustered")
        stage = InduceSenses(
            model, targets, scratch, len(paths), options.senses, seed, of_examples, earlier, done, context.encoder_cache
        )
        job = context.job_over("Clustering", paths, stage, run.characters, scratch)
        if not model.has(ENCODER_FILES):
            return job
        # The encoder is nearly all the work, however little the text.
        return job._replace(workers=min(context.runner.workers or cores(), len(targets)), outputs={done: len(targets)})

    def result(self, run: RunState, context: StepContext) -> tuple[Model, str]:
        """Return the model, and the name of the file that describes its senses."""
        model, words = context.job_result(tuple[Model, list[InducedWord]])
        if not any(word.points for word in words) and not run.intake.forgotten:
            names = ", ".join(word.name for word in words[:5])
            raise InputError(f"none of the words ({names}) occurs in the corpus; check the words, or add text")
        return model, stored.store_words(run, words)

    def apply(self, run: RunState, result: tuple[Model, str]) -> RunState:
        model, senses = result
        return run.with_progress(model=model).with_stored_file(stored.NEW_SENSES, senses)


@dataclass(frozen=True)
class _LabelFile:
    """A worker's summary of one file of labels: its name, its rows per sense and their total confidence."""

    name: str  # empty if there were no rows, and so no file
    rows: dict[str, int]  # by lemma, part of speech and sense, with tabs between them
    confidence: int  # the sum, in ten-thousandths


def _write_label_file(table: pa.Table, folder: str, name: str) -> _LabelFile:
    if len(table):
        write_labels(table, files.join(folder, name))
    columns = (table[column].to_pylist() for column in ("lemma", "pos", "sense"))
    counts = Counter(map("\t".join, zip(*columns, strict=True)))
    return _LabelFile(name if len(table) else "", counts, int(np.rint(table["confidence"].to_numpy() * 10_000).sum()))


def _label_shard(tagger: Tagger, shard: tuple[int, str], keep: Sequence[str], folder: str, receipts: str) -> list[None]:
    number, path = shard
    table = SenseLabeller(tagger, 0).label(read_prepared(path), keep).table
    plumbing.count_rows(table)
    write_receipt(receipts, f"{number:06}", _write_label_file(table, folder, f"bucket-{number:06}.parquet"))
    return []


def _label_marked(marked: MarkedInstances, model: Model, keep: Sequence[str], folder: str) -> _LabelFile:
    with ONE_BLAS_THREAD:
        tagger = load_tagger(model)
        decisions = tagger.decide(tagger.read(marked.text), marked.occurrences)
    table = label_table(
        OccurrencePositions(marked.text, marked.occurrences), decisions, tagger.inventory, tagger.origins, 0, keep
    )
    return _write_label_file(table, folder, _MARKED_FILE)


def _with_row_counts(words: Sequence[InducedWord], written: Sequence[_LabelFile], adds: bool) -> list[InducedWord]:
    """Return the words with each sense's row count in the `written` files, plus its old count if `adds`."""
    rows: Counter[tuple[str, ...]] = Counter()
    for file in written:
        for key, count in file.rows.items():
            lemma, pos, sense = key.split("\t")
            rows.update({(lemma, pos, sense): count, (lemma, "", sense): count})
    counted = []
    for word in words:
        senses = [
            replace(sense, rows=(sense.rows if adds else 0) + rows[word.lemma, word.pos, sense.name])
            for sense in word.senses
        ]
        counted.append(replace(word, senses=senses))
    return counted


def _figures(words: Sequence[InducedWord], confidence: int) -> Figures:
    counts = [sense.rows for word in words for sense in word.senses if sense.rows]
    rows = sum(counts)
    return Figures(
        occurrences=rows,
        rows=rows,
        added=rows,
        words=sum(bool(word.rows) for word in words),
        senses=len(counts),
        senses_with_ten_rows=sum(count >= WELL_COVERED for count in counts),
        confidence=confidence,
        origins={"cluster": rows},
    )


def _warn_of_clusters(run: RunState, words: Sequence[InducedWord], inventory_path: str, reporter: Reporter) -> None:
    senses = options_of(run).senses or 0
    if not inventory_path.endswith("/inventory.csv"):
        reporter.warn(f"inventory.csv was edited, and stays as it is; the new senses are in {inventory_path}")
    for word in words:
        if not word.rows:
            reporter.warn(f'the word "{word.name}" never occurs in the corpus')
        elif len(word.senses) < senses:
            reporter.warn(f'the contexts of "{word.name}" are too few or too alike for --senses {senses}')


def _labels_that_hold(run: RunState) -> LabelSet | None:
    """Return the run's current output labels if reusable; None if the senses change or some rows must be removed."""
    return None if _clusters_again(run) or run.progress.removes_rows else run.published


def _round_name(run: RunState) -> str:
    return f"{len(run.intakes):04}"


@dataclass(frozen=True)
class _Assigned:
    labels: LabelSet
    senses: str  # the file that describes them, with their numbers of rows
    seconds: float


class AssignSenses(Step[_Assigned]):
    """Label every occurrence that has no label under the present senses. Publish the labels and `inventory.csv`."""

    name = "assign"

    def job(self, run: RunState, context: StepContext) -> JobPlan | None:
        keeps_labels = _labels_that_hold(run) is not None
        shards = [shard for shard in run.shards if not keeps_labels or shard.number in run.progress.new_shards]
        if not (shards and options_of(run).words):
            return None
        receipts = context.scratch("assigned")
        folder = run.path("rounds", _round_name(run), "labels")
        paths = context.listed([(shard.number, run.shard_path(shard)) for shard in shards], tuple[int, str])
        label = partial(_label_shard, keep=run.settings.corpus.keep, folder=folder, receipts=receipts)

        def build(pipeline: beam.Pipeline) -> None:
            assign = WithLoaded(partial(load_tagger, run.working_model), label)
            _ = pipeline | Enumerate(paths) | beam.Values() | "Assign" >> beam.ParDo(assign)

        workers = min(context.runner.workers_for(run.characters), len(shards))
        return JobPlan("Assigning", build, workers, {receipts: len(shards)})

    def result(self, run: RunState, context: StepContext) -> _Assigned:
        earlier = _labels_that_hold(run)
        keep = run.settings.corpus.keep
        folder = run.path("rounds", _round_name(run), "labels")
        written = list(read_receipts(context.scratch("assigned"), _LabelFile))
        marked = None if earlier else _marked(run)
        if marked:
            written.append(_label_marked(marked, run.working_model, keep, folder))
        names = [file.name for file in written if file.name]
        confidence = sum(file.confidence for file in written)
        if earlier:
            names += earlier.files
            confidence += earlier.figures.confidence
            old_folder = run.path("rounds", earlier.name, "labels")
            files.link_or_copy_all({files.join(folder, name): files.join(old_folder, name) for name in earlier.files})

        old_words = stored.load_words(run)
        words = run.load_stored(stored.NEW_SENSES, list[InducedWord]) if _clusters_again(run) else old_words
        words = _with_row_counts(words, written, adds=earlier is not None)
        old_table = stored.inventory_table(old_words, run.has_dictionary)
        path = stored.publish_inventory(run, old_table, stored.inventory_table(words, run.has_dictionary))
        if _clusters_again(run):
            _warn_of_clusters(run, words, path, context.runner.reporter)
        labels = LabelSet(_round_name(run), 0, tuple(sorted(names)), _figures(words, confidence))
        return _Assigned(labels, stored.store_words(run, words), context.lap())

    def apply(self, run: RunState, result: _Assigned) -> RunState:
        model = run.progress.model
        run = run.with_stored_file(stored.SENSES, result.senses).with_stored_file(stored.NEW_SENSES, "")
        run = replace(run, rounds=(Round(0, result.labels.figures, result.seconds, None, model),))
        return run.with_published(result.labels, model)

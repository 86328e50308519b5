"""Train a sentence model on labelled rows."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...core.errors import InputError
from ...storage import bundles
from ...text.prepared import Prepared
from .heads import HEADS, chosen_head, fit_head
from .model import Curve, SentenceModel
from .neural import require_torch
from .sources import NETWORK, Sources, corpus_vectors, word_source
from .tables import CLASSIFY, PARAPHRASE, SIMILARITY, TASKS, LabelledItems, LabelScheme, require_positive

CNN, MALSTM, SKIP_THOUGHT = NETWORKS = ("cnn", "malstm", "skip-thought")
SKIP_THOUGHT_MINUTES = 20.0
_NETWORK_TASKS = {CNN: (CLASSIFY,), MALSTM: (SIMILARITY, PARAPHRASE)}


def check_choice(task: str, model: str) -> None:
    """Raise `InputError` unless `--task` and `--model` exist and suit each other, and a network has PyTorch."""
    if task not in TASKS:
        raise InputError(f"--task {task}: must be one of {', '.join(TASKS)}")
    if model not in (*HEADS, *NETWORKS):
        raise InputError(f"--model {model}: must be one of {', '.join([*HEADS, *NETWORKS])}")
    tasks = _NETWORK_TASKS.get(model, TASKS)
    if task not in tasks:
        raise InputError(f"--model {model} is for --task {' or '.join(tasks)}; choose another model for {task}")
    if model in NETWORKS:
        require_torch(model)


@dataclass(frozen=True)
class SentenceTrainer:
    """Trains a sentence model, and stores it beside the files of its representations."""

    task: LabelScheme
    sources: Sources
    minutes: float | None  # the time limit of a network's training
    random_seed: int
    threads: int
    say: Callable[[str], None]

    def with_skip_thought(self, corpus: Prepared, used: tuple[str, ...] | None) -> "SentenceTrainer":
        """Train a skip-thought encoder on a corpus, and return a trainer that has it as a representation."""
        from .neural.fitting import fit_skip_thought

        words = self.sources.language.without_encoder()
        minutes = SKIP_THOUGHT_MINUTES if self.minutes is None else self.minutes
        self.say(f"Training skip-thought vectors for at most {minutes:g} minutes")
        network = fit_skip_thought(corpus, corpus_vectors(words), minutes, self.random_seed, self.say)
        return dataclasses.replace(self, sources=self.sources.with_network(network, words).using(used))

    def _supervised(self, kind: str, labelled: LabelledItems, dev: LabelledItems | None) -> SentenceModel:
        """Train the CNN, or the Manhattan LSTM with an isotonic regression from its output to the targets."""
        from sklearn.isotonic import IsotonicRegression

        from .neural.fitting import fit_network

        task = self.task
        words = self.sources.language
        classes = len(self.task.labels) if kind == CNN else 0

        def as_unit_range(rows: LabelledItems) -> LabelledItems:
            if classes:
                return rows
            targets = rows.targets == require_positive(task) if task.labels else rows.targets - task.low
            return LabelledItems(rows.items, targets / (task.high - task.low))

        labelled = as_unit_range(labelled)
        source = word_source(words, self.threads)
        network = fit_network(
            kind, labelled, dev and as_unit_range(dev), classes, source, self.minutes, self.random_seed, self.say
        )
        sources = self.sources.with_network(network, words).using((NETWORK,))
        model = SentenceModel(task, kind, len(labelled.items), sources, stopped=network.stopped)
        if classes:
            return model
        fitted = IsotonicRegression().fit(model.scores(labelled.items, self.threads)[:, 0], labelled.targets)
        outputs = task.low + (task.high - task.low) * np.asarray(fitted.y_thresholds_)
        return dataclasses.replace(model, curve=Curve((*fitted.X_thresholds_.tolist(),), (*outputs.tolist(),)))

    def train(self, model: str, labelled: LabelledItems, dev: LabelledItems | None = None) -> SentenceModel:
        """Train the model that `--model` names. For skip-thought, call `with_skip_thought` first."""
        if model in (CNN, MALSTM):
            return self._supervised(model, labelled, dev)
        rows = len(labelled.items)
        kind = chosen_head("auto" if model == SKIP_THOUGHT else model, rows)
        self.say(f"Reading {rows:,} rows")
        features = self.sources.featuriser(self.task.name, self.threads)(labelled.items)
        self.say(f"Fitting the {kind} model")
        fitted = fit_head(kind, features, labelled.targets, self.task)
        head = bundles.store(fitted, self.sources.language.folder, "head")
        if model == SKIP_THOUGHT:
            stopped = self.sources.load_trained().stopped
            return SentenceModel(self.task, model, rows, self.sources, head, stopped=stopped)
        return SentenceModel(self.task, kind, rows, self.sources, head)

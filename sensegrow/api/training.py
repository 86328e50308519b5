"""Train a model of sentences or pairs, for `sentences train` and for Python alike."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.settings import Overrides, Settings, option_name
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model
from sensegrow.bootstrap.tasks.sentences import folder
from sensegrow.bootstrap.tasks.sentences.heads import HEADS
from sensegrow.bootstrap.tasks.sentences.model import SentenceModel, SourceOptions
from sensegrow.bootstrap.tasks.sentences.sources import ENCODER, NETWORK, Sources
from sensegrow.bootstrap.tasks.sentences.tables import LabelledItems, LabelScheme, read_labelled, read_training
from sensegrow.bootstrap.tasks.sentences.training import (
    CNN,
    MALSTM,
    NETWORKS,
    SKIP_THOUGHT,
    SentenceTrainer,
    check_choice,
)
from sensegrow.bootstrap.tasks.sentences.units import read_sample
from sensegrow.terminal import TerminalReporter


@dataclass(frozen=True)
class Representing:
    """The options that choose how texts become vectors, which `train` and `index` share."""

    encoder: str | None
    run: str | None
    network: str | None
    used: tuple[str, ...] | None  # as `--representation` names them
    wordnet: str | None
    offline: bool

    def gather(self, folder: str) -> Sources:
        """Copy the dictionary, word vectors and any encoder or network into `folder`, and return their `Sources`."""
        if self.run is not None:
            words = open_run(self.run).model()
        else:
            words = dictionary_model(self.wordnet, self.offline, TerminalReporter().say)
        return SourceOptions(words, self.encoder, self.network, self.offline).gather(folder)


@dataclass(frozen=True)
class Training:
    """The options of `sentences train`."""

    task: str
    model: str
    representing: Representing
    positive: str | None
    dev: str | None
    corpus: Sequence[str]
    reading: Overrides  # of the options for reading the corpus
    minutes: float | None
    random_seed: int

    def _check(self) -> None:
        """Refuse an option that the chosen model would ignore."""
        check_choice(self.task, self.model)
        for option, value, models in (
            ("--corpus", self.corpus or None, (SKIP_THOUGHT,)),
            ("--minutes", self.minutes, NETWORKS),
            ("--dev", self.dev, (CNN, MALSTM)),
            ("--network", self.representing.network, HEADS),
            *((option_name(name), value or None, (SKIP_THOUGHT,)) for name, value in self.reading.given().items()),
            ("--representation", self.representing.used, (*HEADS, SKIP_THOUGHT)),
        ):
            if value is not None and self.model not in models:
                raise InputError(f"{option} is for --model {', '.join(models)}; leave it out with {self.model}")
        if self.model == SKIP_THOUGHT and not self.corpus:
            raise InputError("--model skip-thought learns from running text; name some with --corpus PATH")

    def _trainer(self, task: LabelScheme, sources: Sources, reporter: Reporter) -> SentenceTrainer:
        limits = self.minutes, self.random_seed, cores(), reporter.say
        if not self.corpus:
            return SentenceTrainer(task, sources.using(self.representing.used), *limits)
        from sensegrow.transforms.stages.text import warn_of_reading

        used = self.representing.used or ((NETWORK, ENCODER) if self.representing.encoder else (NETWORK,))
        dataclasses.replace(sources, trained="to come").using(used)  # a wrong name is refused before the wait
        reading = Settings().updated(self.reading).corpus
        text, counts = read_sample(self.corpus, reading)
        warn_of_reading(counts, reading, reporter)
        return SentenceTrainer(task, sources, *limits).with_skip_thought(text, used)

    def write(self, table: str, out: str, reporter: Reporter) -> SentenceModel:
        """Train on a labelled table, write the model to the folder `out`, and return it."""
        self._check()
        task, labelled = read_training(table, self.task, self.positive, reporter.warn)
        held_out = None
        if self.dev is not None:
            held_out = LabelledItems.of(read_labelled(self.dev, reporter.warn, task.labels), task)
        with folder.writing(out, folder.MODEL) as output:
            sources = self.representing.gather(output.models)
            trained = self._trainer(task, sources, reporter).train(self.model, labelled, held_out)
            output.commit(trained)
        return trained

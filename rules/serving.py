"""Load a run's model to label new text, and reload it while the run goes on growing."""

from dataclasses import dataclass, replace
from functools import partial

from sensegrow.bootstrap.corpus.documents import DocumentSet
from sensegrow.bootstrap.run.folder import despite_commits, open_run
from sensegrow.bootstrap.run.formats import MANIFEST
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.labeller import CorpusLabeller
from sensegrow.bootstrap.tagging.model import Model

from .loading import load_tagger


def load_labeller(model: Model, threads: int = 1) -> CorpusLabeller:
    """Load a finished model of any task, with its rules, to label new text. An encoder of senses uses `threads`."""
    return task_of(model).load_labeller(model, partial(load_tagger, threads=threads))


@dataclass(frozen=True)
class Serving:
    """A model loaded for labelling, with the documents that its run has forgotten or read with an earlier release."""

    model: Model
    labeller: CorpusLabeller
    forgotten: DocumentSet  # see `RunState.forgotten`
    known_from_earlier: DocumentSet  # see `RunState.known_from_earlier`

    @staticmethod
    def of(model: Model) -> "Serving":
        """Load a model that is used apart from its run, and so with no record of documents."""
        return Serving(model, load_labeller(model), DocumentSet(), DocumentSet())


@dataclass
class Follower:
    """Keeps the newest committed model of the run in `folder` loaded."""

    folder: str
    trust_rules: bool = False
    encoder: bool = True
    documents: str = "auto"  # the value of `--documents` for the text to label
    _stamp: str | None = None
    _serving: Serving | None = None

    def _load(self) -> Serving:
        run = open_run(self.folder)
        model = run.model().for_tagging(self.trust_rules, self.encoder)
        model = replace(model, corpus_documents=self.documents)
        if self._serving is not None and self._serving.model != model:
            self._serving = None  # so that two are never in memory
        labeller = load_labeller(model) if self._serving is None else self._serving.labeller
        return Serving(model, labeller, run.forgotten(), run.known_from_earlier())

    def latest(self) -> Serving:
        """Return the run's newest model, loading it first if the manifest has changed since the last call."""
        stamp = files.entry(files.join(self.folder, MANIFEST)).stamp
        if stamp != self._stamp or self._serving is None:
            self._serving = despite_commits(self.folder, self._load)
            self._stamp = stamp
        return self._serving

"""A model as a set of files. Only their names travel to the workers, which memory-map them."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import msgspec

from ..analysis.lexicon import Lexicon
from ..core.errors import InputError
from ..core.reporter import Reporter
from ..evidence.adaptation import ADAPTATION, NEIGHBOURS, UNLISTED, OpenWorld, Unlisted
from ..evidence.encoder.encoder import MEANINGS
from ..evidence.encoder.gate import ENCODER_GATE
from ..evidence.encoder.meanings import HEAD
from ..evidence.encoder.runtimes import ENCODER_FILES
from ..evidence.gloss_model import GLOSSES, PRIOR, Prior
from ..evidence.model_parts import INVENTORY, LEXICON, SEED_INDEX, SEEDS, WORD_STATISTICS, WORDNET, ModelPart
from ..evidence.registry import load_sources
from ..evidence.sharing import SHARED
from ..evidence.votes import ANSWERED, TRUST, Trust
from ..learners import calibration
from ..learners.linear import Classifier, WeightTable
from ..storage import bundles, files
from .decisions import RECALIBRATION
from .sample_scores import SAMPLE_SCORES
from .screening import target_forms
from .tagger import Tagger

T = TypeVar("T")
# These fields of `Model` are left out of a manifest at any depth, so no other stored field may have such a name.
NOT_STORED = ("folder", "run_code", "device", "corpus_documents")


@dataclass(frozen=True)
class RuleFile:
    """A run's copy of one file of the user's rules."""

    source: str  # the path that the user gave
    stored: str  # the name of the copy, among the model's files

    @property
    def is_code(self) -> bool:
        """Whether the file is Python, which runs only with the user's consent."""
        return self.stored.endswith(".py")


@dataclass(frozen=True)
class Model:
    """The names of a model's files in `folder`. A file is named by the hash of its content, and never changes."""

    folder: str = ""
    task: str = "senses"  # the name of the `Task` whose labels it gives
    parts: tuple[tuple[str, str], ...] = ()  # the name of each `ModelPart` that it has, and its file; sorted
    rules: tuple[RuleFile, ...] = ()
    weights: tuple[str, ...] = ()  # the classifier's files, one for each bucket of words
    round: int = 0  # that trained the classifier
    discourse: bool = True  # whether one sense per discourse applies
    closed: bool = False  # whether the user says that the senses or classes are all that there are
    has_named_senses: bool = True  # false for clusters, which no gold, rule or reviewer can refer to
    run_code: bool = False  # the user's consent to the Python rules, which no file can give
    device: str = "auto"  # where the encoder runs on this machine
    corpus_documents: str = "auto"  # `--documents` of the corpus being labelled: with "line", a line is one text

    def path(self, name: str) -> str:
        """Return the path of the model's file of this name."""
        return files.join(self.folder, name)

    def names(self) -> list[str]:
        """Return the names of all the model's files."""
        return [*dict(self.parts).values(), *(rule.stored for rule in self.rules), *self.weights]

    def file(self, part: ModelPart[Any]) -> str:
        """Return the file name of one stored component, such as the prior, or "" if the model lacks it."""
        return dict(self.parts).get(part.name, "")

    def part_path(self, part: ModelPart[Any]) -> str:
        """Return the path of the file of one stored component, such as the prior."""
        return self.path(self.file(part))

    def has(self, part: ModelPart[Any]) -> bool:
        """Tell whether the model has a stored component, such as an encoder, without loading it."""
        return bool(self.file(part))

    def load(self, part: ModelPart[T]) -> T:
        """Load a stored component that the model must have, such as its inventory."""
        value = bundles.load(part.kind, self.part_path(part))
        return part.upgrade(value, self) if part.upgrade else value

    def get(self, part: ModelPart[T]) -> T | None:
        """Load a stored component, such as an encoder, or return None if the model lacks it."""
        return self.load(part) if self.has(part) else None

    def with_part(self, part: ModelPart[T], value: T) -> "Model":
        """Write `value` to the model's folder, and return a model that has it as the component `part`."""
        return self.with_file(part, bundles.store(value, self.folder, part.name))

    def with_file(self, part: ModelPart[Any], name: str) -> "Model":
        """Return a model whose component `part` is the existing file `name`. An empty name removes the component."""
        parts = dict(self.parts) | {part.name: name}
        return replace(self, parts=tuple(sorted((key, file) for key, file in parts.items() if file)))

    def without(self, *parts: ModelPart[Any]) -> "Model":
        """Return a model that lacks these components. Their files stay until the run's unused files are deleted."""
        names = {part.name for part in parts}
        return replace(self, parts=tuple((key, file) for key, file in self.parts if key not in names))

    def without_encoder(self) -> "Model":
        """Return the model without its encoder, and without the parts that only an encoder reads."""
        return self.without(ENCODER_FILES, MEANINGS, HEAD, ENCODER_GATE)

    def without_samples(self) -> "Model":
        """Return the model without its stored scores of sampled occurrences, which only one update's rounds use."""
        return self.without(NEIGHBOURS, SAMPLE_SCORES)

    def without_classifier(self) -> "Model":
        """Return the model without the weights that the rounds have trained."""
        return replace(self.without(SHARED), weights=())

    def unadapted(self) -> "Model":
        """Return the model without what adapting the user's senses to the corpus has added."""
        return self.without(ADAPTATION, NEIGHBOURS, TRUST, UNLISTED)

    def for_tagging(self, run_code: bool, encoder: bool, device: str = "auto") -> "Model":
        """Return the model without what only training needs, and without its encoder unless `encoder` is true.

        `run_code` is the user's consent to running Python rules, and `device` is where the encoder runs.
        """
        if not encoder and self.has(ENCODER_FILES) and not self.has(GLOSSES):
            raise InputError("--no-encoder: this run's classifier reads the encoder's vectors; grow a run without one")
        model = self if encoder else self.without_encoder()
        return replace(model.without_samples().without(SEEDS, ANSWERED), run_code=run_code, device=device)

    def copied_to(self, folder: str) -> "Model":
        """Copy to `folder` the model's files that are missing or incomplete there, and return the model in `folder`."""
        for name in self.names():
            copy = files.join(folder, name)
            existing = files.entry(copy)
            if not existing.is_file or existing.size != files.entry(self.path(name)).size:
                files.link_or_copy(self.path(name), copy)
        return replace(self, folder=folder)

    def to_json(self) -> dict[str, Any]:
        """Return the model's fields without its folder, so that the folder may move."""
        return {name: value for name, value in dataclasses.asdict(self).items() if name not in NOT_STORED}

    @staticmethod
    def from_json(folder: str, values: dict[str, Any]) -> "Model":
        """Rebuild the model in `folder` from the values of `to_json`."""
        return msgspec.convert(values | {"folder": folder}, Model)

    @property
    def language_name(self) -> str:
        """The name of the `Language` in which the model reads text; "" for a dry run's model, which has no files."""
        return bundles.load(Lexicon, self.part_path(LEXICON)).language_name if self.has(LEXICON) else ""

    def load_classifier(self, weights: Sequence[str]) -> Classifier:
        """Load a classifier from files of weights: the model's own, or those of a held-out fold."""
        return Classifier([bundles.load(WeightTable, self.path(name)) for name in weights])

    def load_tagger(self, threads: int = 1, reporter: Reporter | None = None) -> Tagger:
        """Load a tagger with no rules; `rules.load_tagger` adds them. Only an encoder uses `threads` and `reporter`."""
        if not self.has(GLOSSES):
            raise InputError('this run labels whole texts, not words; use "sensegrow sentences predict" or "evaluate"')
        inventory = self.load(INVENTORY)
        glosses = self.load(GLOSSES)
        prior = self.load(PRIOR)
        reliability = None
        if adaptation := self.get(ADAPTATION):
            glosses = replace(glosses, vectors=adaptation.vectors, calibration=calibration.ADAPTED)
            prior = Prior(adaptation.prior)
            reliability = calibration.reliability_scaling(adaptation.agreement, adaptation.sampled, adaptation.likeness)
        recalibration = self.get(RECALIBRATION)
        unlisted = self.get(UNLISTED) or Unlisted()
        evidence = load_sources(self, threads, reporter or Reporter())
        lexicon = self.load(LEXICON)
        return Tagger(
            lexicon,
            self.load(WORD_STATISTICS),
            inventory,
            glosses,
            prior,
            self.load_classifier(self.weights),
            shared=self.get(SHARED),
            examples=self.get(SEED_INDEX),
            evidence=evidence,
            trust=(self.get(TRUST) or Trust()).factors(inventory),
            open_world=OpenWorld(unlisted, inventory) if len(unlisted.word) else None,
            discourse=self.discourse,
            has_named_senses=self.has_named_senses,
            reliability=reliability,
            recalibration=recalibration.of_senses(inventory) if recalibration else None,
            target_forms=target_forms(inventory, self.load(WORDNET), lexicon),
            gate=self.get(ENCODER_GATE),
        )

"""The files behind a sentence model's representations: loading them, and keeping them as parts of a run's `Model`."""

import dataclasses
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ...core.arrays import Ints
from ...core.errors import InputError
from ...evidence.encoder.network import Network
from ...evidence.encoder.runtimes import ENCODER_FILES
from ...evidence.model_parts import LEXICON, WORD_STATISTICS, WORDNET, ModelPart
from ...learners.calibration import PlattScaling
from ...storage import bundles, files
from ...tagging.model import Model
from .comparison import Relations
from .descriptions import Descriptions
from .features import CorpusVectors, EncoderVectors, Featuriser, Representation
from .heads import TaskHead
from .neural import StoredNetwork, require_torch
from .student import Student
from .tables import CLASSIFY, LabelScheme

if TYPE_CHECKING:
    from .neural.networks import LoadedNetwork

BAG, VECTORS, ENCODER, NETWORK = REPRESENTATIONS = ("bag", "vectors", "encoder", "network")
WORD_PARTS: tuple[ModelPart[Any], ...] = (WORDNET, LEXICON, WORD_STATISTICS, ENCODER_FILES)


@dataclass(frozen=True)
class TrainingTexts:
    """The texts that a self-trained model was fitted to. It is surer of those, so they have their own calibration."""

    digests: Ints  # sorted; see `term_digests`
    adjustment: PlattScaling


# The parts of a run's model that make its predictions.
FINAL_HEAD = ModelPart("classifier", TaskHead)
DESCRIPTIONS = ModelPart("descriptions", Descriptions)
ADJUSTMENT = ModelPart("adjustment", PlattScaling)
TRAINING_TEXTS = ModelPart("familiar", TrainingTexts)
STUDENT = ModelPart("student", Student)
_TRAINED = ModelPart("trained", StoredNetwork)


def language_of(model: Model) -> Model:
    """Return a model with only another's WordNet, lexicon and word statistics, and nothing of its senses."""
    language = Model(model.folder)
    for part in (WORDNET, LEXICON, WORD_STATISTICS):
        language = language.with_file(part, model.file(part))
    return language


def corpus_vectors(model: Model) -> CorpusVectors:
    """Load a model's static word vectors as a representation."""
    return CorpusVectors(model.load(LEXICON), model.load(WORD_STATISTICS).vectors)


def word_source(model: Model, threads: int = 1) -> Representation:
    """Load a model's encoder as a representation, or its static word vectors if it has no encoder."""
    if not model.has(ENCODER_FILES):
        return corpus_vectors(model)
    return EncoderVectors(Network(model.load(ENCODER_FILES), threads, model.device))


@dataclass(frozen=True)
class Sources:
    """The files of a sentence model's representations. It holds only their names, so it is cheap to send to workers."""

    language: Model  # WordNet, word vectors and perhaps an encoder
    trained: str = ""  # the file of a `StoredNetwork`, if any
    trained_on: Model = dataclasses.field(default_factory=Model)  # whose word vectors that network reads
    used: tuple[str, ...] = ()  # of REPRESENTATIONS

    def using(self, asked: tuple[str, ...] | None) -> "Sources":
        """Return a copy that uses the representations `asked`, or all the available ones if none are named."""
        available = {BAG: True, VECTORS: True, ENCODER: self.language.has(ENCODER_FILES), NETWORK: self.trained}
        for name in asked or ():
            if name not in available:
                raise InputError(f"--representation {name}: must be some of {', '.join(REPRESENTATIONS)}")
            if not available[name]:
                raise InputError(f"--representation {name} needs --{name}; give that too")
        return dataclasses.replace(
            self, used=tuple(name for name in available if available[name] and name in (asked or available))
        )

    def names(self) -> list[str]:
        """Return the names of the files. Stored features are known by a hash of this list, so its order must stay."""
        names = [model.file(part) for model in (self.language, self.trained_on) for part in WORD_PARTS]
        return [name for name in (*names, self.trained) if name]

    def located(self, folder: str) -> "Sources":
        """Return a copy that looks for its files in this folder."""
        language = dataclasses.replace(self.language, folder=folder)
        trained_on = dataclasses.replace(self.trained_on, folder=folder)
        return dataclasses.replace(self, language=language, trained_on=trained_on)

    def with_network(self, network: StoredNetwork, trained_on: Model) -> "Sources":
        """Store a trained network, and the word vectors that it reads, beside the other files."""
        folder = self.language.folder
        return dataclasses.replace(
            self, trained=bundles.store(network, folder, "trained"), trained_on=trained_on.copied_to(folder)
        )

    def load_trained(self) -> StoredNetwork:
        """Read the trained network's arrays, which does not need PyTorch."""
        return bundles.load(StoredNetwork, files.join(self.language.folder, self.trained))

    def load_network(self, threads: int = 1) -> "LoadedNetwork":
        """Load the trained network into PyTorch."""
        stored = self.load_trained()
        require_torch(stored.kind)
        from .neural.networks import LoadedNetwork

        return LoadedNetwork(stored, word_source(self.trained_on, threads))

    def _load(self, name: str, threads: int = 1) -> Representation:
        if name == NETWORK:
            return self.load_network(threads)
        return word_source(self.language, threads) if name == ENCODER else corpus_vectors(self.language)

    def load_dense(self, threads: int = 1) -> dict[str, Representation]:
        """Load each representation in use, by name, except the bag of words."""
        return {name: self._load(name, threads) for name in self.used if name != BAG}

    def featuriser(self, task: str, threads: int = 1, spells: bool = False) -> Featuriser:
        """Load a featuriser for this task. With `spells`, single texts also get character n-grams."""
        dense = self.load_dense(threads)
        vectors = corpus_vectors(self.language)
        relations = Relations(self.language.load(WORDNET), vectors.lexicon)
        return Featuriser(task, dense, BAG in self.used, vectors, relations, spells and task == CLASSIFY)


@dataclass(frozen=True)
class Scheme:
    """The stored setup of a text classification run: its task and labels, and how it cuts and represents texts."""

    name: str  # one of `TASKS`
    labels: pa.Array
    positive: str | None
    used: list[str]  # the representations
    unit: str  # as `--unit` names it
    options: str  # changes with the options that chose the representations' files

    @staticmethod
    def of(model: Model) -> "Scheme":
        return model.load(SCHEME)

    @property
    def task(self) -> LabelScheme:
        return LabelScheme(self.name, tuple(self.labels.to_pylist()), self.positive)


SCHEME = ModelPart("scheme", Scheme)


def _read_by_network(part: ModelPart[Any]) -> ModelPart[Any]:
    """Return the key of a trained network's own copy of a part, such as the word vectors that it was trained on."""
    return replace(part, name=f"{_TRAINED.name}.{part.name}")


def as_model(sources: Sources, task: LabelScheme, unit: str, options: str, kind: str) -> Model:
    """Build the `Model` of a run of classes from the files of its representations. `kind` names its `Task`."""
    model = replace(sources.language, task=kind).with_file(_TRAINED, sources.trained)
    for part in WORD_PARTS:
        model = model.with_file(_read_by_network(part), sources.trained_on.file(part))
    return model.with_part(
        SCHEME, Scheme(task.name, pa.array(task.labels), task.positive, list(sources.used), unit, options)
    )


def sources_of(model: Model) -> Sources:
    """Return the files of the representations that a run of classes uses."""
    language = Model(model.folder, device=model.device)
    trained_on = Model(model.folder)
    for part in WORD_PARTS:
        language = language.with_file(part, model.file(part))
        trained_on = trained_on.with_file(part, model.file(_read_by_network(part)))
    return Sources(language, model.file(_TRAINED), trained_on, tuple(Scheme.of(model).used))

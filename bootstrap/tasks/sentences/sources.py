"""The files that represent texts, and what is loaded from them. Only their names travel to the workers."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...core.errors import InputError
from ...evidence.encoder.network import Network
from ...evidence.encoder.stored import ENCODER_FILES
from ...evidence.model_parts import LEXICON, WORD_STATISTICS, WORDNET, ModelPart
from ...storage import bundles, files
from ...tagging.model import Model
from .features import Featuriser
from .neural import require_torch
from .neural.stored import StoredNetwork
from .relations import Relations
from .representations import CorpusVectors, EncoderVectors, Representation
from .tables import CLASSIFY

if TYPE_CHECKING:
    from .neural.running import Running

BAG, VECTORS, ENCODER, NETWORK = REPRESENTATIONS = ("bag", "vectors", "encoder", "network")
WORD_PARTS: tuple[ModelPart[Any], ...] = (WORDNET, LEXICON, WORD_STATISTICS, ENCODER_FILES)


def language_of(model: Model) -> Model:
    """Only what a run knows of words, and nothing of its senses."""
    language = Model(model.folder)
    for part in (WORDNET, LEXICON, WORD_STATISTICS):
        language = language.with_file(part, model.file(part))
    return language


def corpus_vectors(model: Model) -> CorpusVectors:
    return CorpusVectors(model.load(LEXICON), model.load(WORD_STATISTICS).vectors)


def word_source(model: Model, threads: int = 1) -> Representation:
    """The model's encoder, or without one its word vectors."""
    if not model.has(ENCODER_FILES):
        return corpus_vectors(model)
    return EncoderVectors(Network(model.load(ENCODER_FILES), threads, model.device))


@dataclass(frozen=True)
class Sources:
    language: Model  # WordNet, word vectors and perhaps an encoder
    trained: str = ""  # the file of one of our networks
    trained_on: Model = dataclasses.field(default_factory=Model)  # whose word vectors that network reads
    used: tuple[str, ...] = ()  # of REPRESENTATIONS

    def using(self, asked: tuple[str, ...] | None) -> "Sources":
        """The sources, using the representations that are asked for, or else all that there are."""
        held = {BAG: True, VECTORS: True, ENCODER: self.language.has(ENCODER_FILES), NETWORK: self.trained}
        for name in asked or ():
            if name not in held:
                raise InputError(f"--representation {name}: must be some of {', '.join(REPRESENTATIONS)}")
            if not held[name]:
                raise InputError(f"--representation {name} needs --{name}; give that too")
        return dataclasses.replace(self, used=tuple(name for name in held if held[name] and name in (asked or held)))

    def names(self) -> list[str]:
        """Return the names of the files. Stored features are known by a hash of this list, so its order must stay."""
        names = [model.file(part) for model in (self.language, self.trained_on) for part in WORD_PARTS]
        return [name for name in (*names, self.trained) if name]

    def located(self, folder: str) -> "Sources":
        language, trained_on = (dataclasses.replace(each, folder=folder) for each in (self.language, self.trained_on))
        return dataclasses.replace(self, language=language, trained_on=trained_on)

    def with_network(self, network: StoredNetwork, trained_on: Model) -> "Sources":
        folder = self.language.folder
        return dataclasses.replace(
            self, trained=bundles.store(network, folder, "trained"), trained_on=trained_on.copied_to(folder)
        )

    def load_trained(self) -> StoredNetwork:
        return bundles.load(StoredNetwork, files.join(self.language.folder, self.trained))

    def load_network(self, threads: int = 1) -> "Running":
        stored = self.load_trained()
        require_torch(stored.kind)
        from .neural.running import Running

        return Running(stored, word_source(self.trained_on, threads))

    def _load(self, name: str, threads: int = 1) -> Representation:
        if name == NETWORK:
            return self.load_network(threads)
        return word_source(self.language, threads) if name == ENCODER else corpus_vectors(self.language)

    def load_dense(self, threads: int = 1) -> dict[str, Representation]:
        return {name: self._load(name, threads) for name in self.used if name != BAG}

    def featuriser(self, task: str, threads: int = 1, spells: bool = False) -> Featuriser:
        dense = self.load_dense(threads)
        vectors = corpus_vectors(self.language)
        relations = Relations(self.language.load(WORDNET), vectors.lexicon)
        return Featuriser(task, dense, BAG in self.used, vectors, relations, spells and task == CLASSIFY)

"""A model as a set of files. Only their names travel to the workers."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bootstrap.inventory.inventory import Inventory
from bootstrap.language import Language
from bootstrap.models.table import Classifier, WeightTable
from bootstrap.priors import Prior
from bootstrap.seeds import SeedModel
from bootstrap.sharing import SharedModel
from bootstrap.storage import bundles, files
from bootstrap.tagger import Tagger
from bootstrap.text.lexicon import Lexicon
from bootstrap.wordnet.database import WordNet

_PARTS = ("wordnet", "lexicon", "language", "inventory", "seeds", "prior", "shared")


@dataclass(frozen=True)
class Model:
    """The names are those of content-addressed files in `folder`; an empty one is not made yet."""

    folder: str
    wordnet: str
    lexicon: str
    language: str = ""
    inventory: str = ""
    seeds: str = ""
    prior: str = ""
    shared: str = ""  # only after a round over every ambiguous word
    weights: tuple[str, ...] = ()  # the classifier, by bucket; none in round 0
    trust: float = 0.0
    discourse: bool = True
    round: int = 0

    def path(self, name: str) -> str:
        return files.join(self.folder, name)

    def names(self) -> list[str]:
        return [name for part in _PARTS if (name := getattr(self, part))] + list(self.weights)

    def to_json(self) -> dict[str, Any]:
        """Without the folder, so that it may move."""
        return {name: value for name, value in dataclasses.asdict(self).items() if name != "folder"}

    @staticmethod
    def from_json(folder: str, values: dict[str, Any]) -> "Model":
        return dataclasses.replace(Model(folder, **values), weights=tuple(values["weights"]))

    def copied_to(self, folder: str) -> "Model":
        for name in self.names():
            if not files.exists(files.join(folder, name)):
                files.share(self.path(name), files.join(folder, name))
        return dataclasses.replace(self, folder=folder)

    def with_parts(self, **parts: Any) -> "Model":
        """Store these parts, and name them."""
        stored: dict[str, Any] = {part: bundles.store(value, self.folder, part) for part, value in parts.items()}
        return dataclasses.replace(self, **stored)

    def load_wordnet(self) -> WordNet:
        return bundles.load(WordNet, self.path(self.wordnet))

    def load_lexicon(self) -> Lexicon:
        return bundles.load(Lexicon, self.path(self.lexicon))

    def load_language(self) -> Language:
        return bundles.load(Language, self.path(self.language))

    def load_inventory(self) -> Inventory:
        return bundles.load(Inventory, self.path(self.inventory))

    def load_classifier(self, weights: Sequence[str]) -> Classifier:
        return Classifier([bundles.load(WeightTable, self.path(name)) for name in weights])

    def load_tagger(self) -> Tagger:
        """Without rules: `rules.load_tagger` adds them."""
        seeds, prior = (bundles.load(SeedModel, self.path(self.seeds)), bundles.load(Prior, self.path(self.prior)))
        shared = bundles.load(SharedModel, self.path(self.shared)) if self.shared else None
        parts = self.load_lexicon(), self.load_language(), self.load_inventory(), seeds, prior
        return Tagger(*parts, self.load_classifier(self.weights), self.trust, shared, discourse=self.discourse)

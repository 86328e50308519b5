"""A model as a set of files. Only their names travel to the workers."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from ..analysis.entries import Entries, describe_entries
from ..analysis.lexicon import Lexicon
from ..analysis.word_statistics import WordStatistics
from ..core.errors import InputError
from ..core.reporter import Reporter
from ..core.traits import CLASSIFIED, GROWN, INDUCED, Traits
from ..evidence.adaptation import ADAPTATION, NEIGHBOURS, Adaptation
from ..evidence.encoder.head import HEAD
from ..evidence.encoder.stored_scores import Meanings
from ..evidence.gloss_model import GlossModel
from ..evidence.priors import Prior
from ..evidence.registry import KINDS
from ..evidence.sharing import SharedModel
from ..evidence.teacher import ANSWERED
from ..evidence.trust import TRUST, Trust
from ..evidence.unlisted import UNLISTED, OpenWorld, Unlisted
from ..inventory.examples import ExampleIndex, Examples
from ..inventory.inventory import Inventory
from ..knowledge.database import KnowledgeBase
from ..learners import calibration
from ..learners.table import Classifier, WeightTable
from ..storage import bundles, files
from .recalibration import RECALIBRATION, Recalibration
from .tagger import Tagger

T = TypeVar("T")
_PARTS = (
    *("wordnet", "lexicon", "language", "inventory", "seeds", "prior", "shared"),
    *("examples", "taught", "network", "meanings", "lessons", "alignments"),
)
SCHEME = "scheme"  # the part that makes a model one of whole texts
# Left out of a manifest at any depth, so no other stored field may have one of these names.
NOT_STORED = ("folder", "run_code", "device", "corpus_documents")


@lru_cache(2)
def _entries_of_format_1(wordnet: str) -> Entries:
    return describe_entries(bundles.load(KnowledgeBase, wordnet))


@dataclass(frozen=True)
class RuleFile:
    source: str  # as the user named it
    stored: str

    @property
    def is_code(self) -> bool:
        return self.stored.endswith(".py")


@dataclass(frozen=True)
class Model:
    """The names of a model's content-addressed files in `folder`. An empty one is not made yet, or not wanted."""

    folder: str = ""
    wordnet: str = ""
    lexicon: str = ""
    language: str = ""  # the `WordStatistics`
    inventory: str = ""
    seeds: str = ""  # the `GlossModel`
    prior: str = ""
    shared: str = ""  # only after a round over every ambiguous word
    examples: str = ""  # a person's seeds
    taught: str = ""  # the same without their text
    network: str = ""  # an encoder
    meanings: str = ""  # its vectors of a user's senses
    lessons: str = ""  # its scores on a sample of the corpus
    alignments: str = ""
    more: tuple[tuple[str, str], ...] = ()  # the parts of any other evidence: what each is, and its file
    rules: tuple[RuleFile, ...] = ()
    weights: tuple[str, ...] = ()  # the classifier, by bucket; in round 0 only with seeds
    discourse: bool = True
    closed: bool = False  # the user says that the senses or classes are all that there are
    induced: bool = False  # its senses are clusters
    round: int = 0
    run_code: bool = False  # the user's consent to the Python rules, which no file can give
    device: str = "auto"  # where the encoder runs on this machine
    corpus_documents: str = "auto"  # how the text in hand was cut into them: a line is labelled as one text

    @property
    def traits(self) -> Traits:
        return CLASSIFIED if SCHEME in dict(self.more) else INDUCED if self.induced else GROWN

    def path(self, name: str) -> str:
        return files.join(self.folder, name)

    def names(self) -> list[str]:
        parts = [name for part in _PARTS if (name := getattr(self, part))]
        return [*parts, *dict(self.more).values(), *(rule.stored for rule in self.rules), *self.weights]

    def to_json(self) -> dict[str, Any]:
        """The model's fields without its folder, so that the folder may move."""
        return {name: value for name, value in dataclasses.asdict(self).items() if name not in NOT_STORED}

    @staticmethod
    def from_json(folder: str, values: dict[str, Any], run_code: bool = False) -> "Model":
        return msgspec.convert(values | {"folder": folder, "run_code": run_code}, Model)

    def without_encoder(self) -> "Model":
        return dataclasses.replace(self.without(HEAD), network="", meanings="")

    def without(self, *parts: str) -> "Model":
        """This model without those of `more`."""
        return dataclasses.replace(self, more=tuple(each for each in self.more if each[0] not in parts))

    def without_samples(self) -> "Model":
        """This model without its scores of single occurrences, which serve the rounds of one intake."""
        return dataclasses.replace(self.without(NEIGHBOURS), lessons="")

    def unadapted(self) -> "Model":
        return self.without(ADAPTATION, NEIGHBOURS, TRUST, UNLISTED)

    def for_tagging(self, run_code: bool, encoder: bool, device: str = "auto") -> "Model":
        """This model without the parts that only rounds need."""
        if self.network and not encoder and self.traits.labels_texts:
            raise InputError("--no-encoder: this run's classifier reads the encoder's vectors; grow a run without one")
        model = (self if encoder else self.without_encoder()).without_samples().without(ANSWERED)
        return dataclasses.replace(model, examples="", run_code=run_code, device=device)

    def copied_to(self, folder: str) -> "Model":
        for name in self.names():
            copy = files.join(folder, name)
            found = files.entry(copy)
            if not found.is_file or found.size != files.entry(self.path(name)).size:
                files.share(self.path(name), copy)
        return dataclasses.replace(self, folder=folder)

    @property
    def is_adapted(self) -> bool:
        return ADAPTATION in dict(self.more)

    def with_parts(self, **parts: Any) -> "Model":
        """Store these parts, and name them."""
        stored: dict[str, Any] = {part: bundles.store(value, self.folder, part) for part, value in parts.items()}
        more = dict(self.more) | {part: stored.pop(part) for part in parts if part not in _PARTS}
        return dataclasses.replace(self, **stored, more=tuple(sorted(more.items())))

    def load_wordnet(self) -> KnowledgeBase:
        return bundles.load(KnowledgeBase, self.path(self.wordnet))

    def load_lexicon(self) -> Lexicon:
        lexicon = bundles.load(Lexicon, self.path(self.lexicon))
        if len(lexicon.entries.uses):
            return lexicon
        return dataclasses.replace(lexicon, entries=_entries_of_format_1(self.path(self.wordnet)))

    @property
    def language_name(self) -> str:
        """That of the `Language` in which the model reads text. A dry run's model has no files."""
        return bundles.load(Lexicon, self.path(self.lexicon)).language_name if self.lexicon else ""

    def load_word_statistics(self) -> WordStatistics:
        return bundles.load(WordStatistics, self.path(self.language))

    def load_inventory(self) -> Inventory:
        inventory = bundles.load(Inventory, self.path(self.inventory))
        return dataclasses.replace(inventory, exact=inventory.exact.rebuilt(), inflected=inventory.inflected.rebuilt())

    def load_classifier(self, weights: Sequence[str]) -> Classifier:
        return Classifier([bundles.load(WeightTable, self.path(name)) for name in weights])

    def load_part(self, part: str, kind: type[T]) -> T | None:
        name = getattr(self, part) if part in _PARTS else dict(self.more).get(part)
        return bundles.load(kind, self.path(name)) if name else None

    def load_examples(self) -> Examples | None:
        return self.load_part("examples", Examples)

    def load_example_index(self) -> ExampleIndex | None:
        return self.load_part("taught", ExampleIndex)

    def load_prior(self) -> Prior:
        return bundles.load(Prior, self.path(self.prior))

    def load_adaptation(self) -> Adaptation | None:
        return self.load_part(ADAPTATION, Adaptation)

    def load_trust(self) -> Trust:
        return self.load_part(TRUST, Trust) or Trust()

    def load_unlisted(self) -> Unlisted:
        return self.load_part(UNLISTED, Unlisted) or Unlisted()

    def load_meanings(self) -> Meanings:
        return bundles.load(Meanings, self.path(self.meanings))

    def load_tagger(self, threads: int = 1, reporter: Reporter | None = None) -> Tagger:
        """A tagger without rules: `rules.load_tagger` adds them. The threads and the reporter are an encoder's."""
        if self.traits.labels_texts:
            raise InputError('this run labels whole texts, not words; use "sensegrow sentences predict" or "evaluate"')
        inventory = self.load_inventory()
        glosses = bundles.load(GlossModel, self.path(self.seeds))
        prior = self.load_prior()
        reliability = None
        judged = self.load_part(RECALIBRATION, Recalibration)
        if adapted := self.load_adaptation():
            glosses = dataclasses.replace(glosses, vectors=adapted.vectors, calibration=calibration.ADAPTED)
            prior = Prior(adapted.prior)
            reliability = calibration.by_reliability(adapted.agreement, adapted.sampled, adapted.likeness)
        unlisted = self.load_unlisted()
        return Tagger(
            self.load_lexicon(),
            self.load_word_statistics(),
            inventory,
            glosses,
            prior,
            self.load_classifier(self.weights),
            shared=self.load_part("shared", SharedModel),
            examples=self.load_example_index(),
            evidence=[evidence for load in KINDS if (evidence := load(self, threads, reporter or Reporter()))],
            trust=self.load_trust().factors(inventory),
            open_world=OpenWorld(unlisted, inventory) if len(unlisted.word) else None,
            discourse=self.discourse,
            traits=self.traits,
            reliability=reliability,
            recalibration=judged.of_senses(inventory) if judged else None,
        )

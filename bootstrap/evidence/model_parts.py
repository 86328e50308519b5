"""Typed keys for the files of a model, and the keys of the files that nearly every model has.

Any other key stands beside the class that it stores: `PRIOR = ModelPart("prior", Prior)`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from ..analysis.analysis import WordStatistics
from ..analysis.lexicon import EntryTable, Lexicon, describe_entries
from ..core.hashing import hash_strings
from ..inventory.examples import ExampleIndex, Examples
from ..inventory.inventory import Inventory
from ..knowledge.database import KnowledgeBase
from ..storage import bundles

T = TypeVar("T")


@dataclass(frozen=True)
class ModelPart(Generic[T]):
    """The key of one file of a model: `model.load(PRIOR)` returns a `Prior`."""

    name: str  # in the manifest, and the start of the file's name
    kind: type[T]  # a dataclass that `bundles` can store
    upgrade: "Callable[[T, StoredParts], T] | None" = None  # completes a value that was stored old or packed


class StoredParts(Protocol):
    """What a source of evidence needs of the model that it is loaded from."""

    @property
    def device(self) -> str:
        """Where a neural network is to run on this machine."""

    def part_path(self, part: ModelPart[Any]) -> str:
        """Return the path of the file of one stored component of the model, such as the prior."""

    def load(self, part: ModelPart[T]) -> T:
        """Load a stored component that the model must have, such as its inventory."""

    def get(self, part: ModelPart[T]) -> T | None:
        """Load a stored component, such as an encoder, or return None if the model lacks it."""


@lru_cache(2)
def _entries_in(wordnet_path: str) -> EntryTable:
    return describe_entries(bundles.load(KnowledgeBase, wordnet_path))


def _completed_lexicon(lexicon: Lexicon, model: StoredParts) -> Lexicon:
    """Add what a file lacks: the per-entry WordNet data in model format 1, or the lemmas' hashes in an export."""
    if lexicon.word_reading is not None:
        entry = lexicon.entry[np.arange(len(lexicon.entry)), lexicon.word_reading]
        return replace(lexicon, word=hash_strings(model.load(WORDNET).lemma)[entry], word_reading=None)
    if len(lexicon.entries.uses):
        return lexicon
    return replace(lexicon, entries=_entries_in(model.part_path(WORDNET)))


def _unpacked_statistics(statistics: WordStatistics, _model: StoredParts) -> WordStatistics:
    return replace(statistics, vectors=statistics.vectors.unpacked())


def _upgrade_inventory(inventory: Inventory, _model: StoredParts) -> Inventory:
    """Re-index the spellings of an inventory saved in model format 1, which tokenised non-ASCII hyphens differently."""
    return replace(inventory, exact=inventory.exact.rebuilt(), inflected=inventory.inflected.rebuilt())


WORDNET = ModelPart("wordnet", KnowledgeBase)
LEXICON = ModelPart("lexicon", Lexicon, _completed_lexicon)
WORD_STATISTICS = ModelPart("word_statistics", WordStatistics, _unpacked_statistics)
INVENTORY = ModelPart("inventory", Inventory, _upgrade_inventory)
SEEDS = ModelPart("seeds", Examples)  # the occurrences that a person has labelled, with their sentences
SEED_INDEX = ModelPart("seed_index", ExampleIndex)  # finds those in any text, and quotes none

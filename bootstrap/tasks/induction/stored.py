"""A run's induced senses, and the `inventory.csv` that shows them."""

import itertools
from collections.abc import Sequence

import msgspec

from ...inventory.instances import Gold
from ...inventory.table import CLUSTER
from ...run.state import RunState
from ...storage import bundles, files
from ...storage.sheets import csv_bytes
from .senses import InducedWord

# Keys of `RunFolder.stored`.
SENSES = "induced_senses"
NEW_SENSES = "clustered_senses"  # between clustering and assigning, before they have rows
EXAMPLES = "induced_examples"
NETWORK = "induced_network"
INPUTS = (EXAMPLES, NETWORK)
_HEADER = "lemma", "pos", "sense", "share", "nearest_wordnet", "definition", "cues", "examples", "forms", CLUSTER
_CUES = 3


def load_words(run: RunState) -> list[InducedWord]:
    return run.load_stored(SENSES, list[InducedWord]) if SENSES in run.stored else []


def load_examples(run: RunState) -> Gold | None:
    return run.load_stored(EXAMPLES, Gold) if EXAMPLES in run.stored else None


def with_examples(run: RunState, examples: Gold) -> RunState:
    """Store the marked occurrences of `--examples` in the run."""
    name = bundles.store_file(msgspec.json.encode(examples), run.path("models"), "examples", "json")
    return run.with_stored_file(EXAMPLES, name)


def store_words(run: RunState, words: Sequence[InducedWord]) -> str:
    """Write induced senses to the run's `models/`, and return the name of their file."""
    return bundles.store_file(msgspec.json.encode(words), run.path("models"), "senses", "json")


def inventory_table(words: Sequence[InducedWord], has_dictionary: bool) -> bytes:
    unmatched = "new" if has_dictionary else ""
    rows = [
        (
            word.lemma,
            word.pos,
            sense.name,
            f"{sense.rows / word.rows:.3f}",
            f"{sense.nearest.key} {sense.nearest.definition}" if sense.nearest else unmatched,
            sense.definition,
            "|".join(sense.words[:_CUES]),
            "|".join(" ".join(each.text.replace("|", " ").split()) for each in sense.typical),
            "|".join(word.forms),
            number,
        )
        for word in words
        for number, sense in enumerate(word.senses if word.rows else (), 1)
    ]
    return csv_bytes([_HEADER, *rows])


def publish_inventory(run: RunState, earlier: bytes, table: bytes) -> str:
    """Write the inventory, and give its path. A table that the user has edited stays; the new one goes beside it."""
    names = itertools.chain(
        ["inventory.csv", "inventory.new.csv"], (f"inventory.new{at}.csv" for at in itertools.count(2))
    )
    paths = map(run.path, names)
    path = next(path for path in paths if not files.exists(path) or files.read(path).to_pybytes() in (earlier, table))
    files.write(path, table)
    return path

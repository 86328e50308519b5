"""Which files of candidates a run needs, and what it can reuse of those that it has."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.hashing import hash_pair, hash_text
from ...evidence.encoder.stored import ENCODER_FILES
from ...evidence.model_parts import INVENTORY, SEEDS, WORD_STATISTICS
from ...run.folder import CANDIDATES
from ...run.manifest import CandidateFile, Shard
from ...run.state import RunState
from ...storage import files
from ...storage.ownership import scratch_file
from ...storage.parts import TablePart, read_parts, write_parts
from ...tagging.model import Model
from ..sentences.scheme import Scheme, sources_of
from ..sentences.units import Units
from .candidates import PARTNER, with_columns, with_votes
from .given import GIVEN_TEXTS
from .parts import GIVEN, Voters

# Characters of a file.
_PIECE = 500_000
_ENCODED_PIECE = 120_000
_CUTTING = 2  # raise it when `Units` gives other texts: stored candidates are then cut again, and reuse their features


def short_hash(*values: object) -> str:
    return f"{hash_text(repr(values)):016x}"


def _text_keys(texts: pa.Table) -> pa.Array:
    """A hash of each candidate's place and content. Its `id` alone stands for no more than its first window."""
    return pa.array(hash_pair(texts["id"].to_numpy(), texts["repeat"].to_numpy()))


@dataclass(frozen=True)
class Waiting:
    """Candidates that lack their features or their votes, and the file that they are to be."""

    part: TablePart
    name: str
    shard: int


@dataclass(frozen=True)
class Featurising:
    model: Model
    units: Units
    features: str  # as in `CandidateFile`
    votes: str
    folder: str
    scratch: str

    @staticmethod
    def of(run: RunState, model: Model, scratch: str) -> "Featurising":
        scheme = Scheme.of(model)
        inventory = model.load(INVENTORY)
        features = short_hash(sources_of(model).names(), scheme.used, scheme.name, scheme.unit)
        rules = [rule.stored for rule in model.rules], inventory.cues.to_pylist(), Voters.of(model).names
        votes = short_hash(rules, scheme.task, model.file(WORD_STATISTICS))
        units = Units(scheme.unit, run.settings.corpus, joins_windows=True)
        return Featurising(model, units, features, votes, run.path(CANDIDATES), scratch)

    @property
    def piece_size(self) -> int:
        return _ENCODED_PIECE if self.model.has(ENCODER_FILES) else _PIECE

    def stem(self, texts: str) -> str:
        """How the files' names start. `texts` is a name that changes with their texts."""
        return f"{short_hash(self.features, self.votes, _CUTTING)}-{texts}-"

    @property
    def given_stem(self) -> str:
        return f"{self.features}-given-{short_hash(self.model.file(SEEDS))}-"

    def path(self, name: str) -> str:
        return files.join(self.folder, name)

    def pieces(self, texts: pa.Table, stem: str, shard: int) -> list[Waiting]:
        """Cut candidates into files' worth, and hand them over."""
        if "made" not in texts.column_names:
            texts = with_columns(texts, made=np.zeros(len(texts), np.float32))
        sizes = pc.utf8_length(texts["text"]).to_numpy().astype(np.int64)
        parts = write_parts(texts, (sizes.cumsum() - sizes) // self.piece_size, scratch_file(self.scratch, stem))
        return [Waiting(part, f"{stem}{number:06}.arrow", shard) for number, part in parts]

    def given(self) -> list[Waiting]:
        """A person's texts, on which no rule votes."""
        given = self.model.load(GIVEN_TEXTS)
        texts = pa.table(dict(zip(("text", PARTNER["text"]), given.items.sides, strict=False)))
        return self.pieces(with_votes(texts, {}), self.given_stem, GIVEN)

    def of_shard(self, shard: Shard, texts: pa.Table, earlier: Sequence[CandidateFile]) -> list[Waiting]:
        """A shard's texts, with whatever still holds of its `earlier` files."""
        if len(texts) and (earlier := [each for each in earlier if each.features == self.features]):
            columns = ["features", *["voter", "vote"] * (earlier[0].votes == self.votes)]
            parts = (TablePart(self.path(file.name)) for file in earlier)
            known = pa.concat_tables(read_parts(parts, ["id", "repeat", *columns]))
            place = pc.index_in(_text_keys(texts), _text_keys(known))
            if not place.null_count:
                texts = with_columns(texts, **{name: known[name].take(place) for name in columns})
        return self.pieces(texts, self.stem(shard.name), shard.number) if len(texts) else []

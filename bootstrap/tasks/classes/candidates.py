"""Candidates: the texts or pairs that wait for a label, stored in files with their features and the rules' votes.

They have the columns of `Units`. For a pair, `text` is the first text, and the columns in `PARTNER` describe the
second. `features` is a struct of the features' columns. `voter` and `vote` list the rules that voted, and their labels.
`made` is the confidence of the rule that wrote the pair, or else 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import offsets_of
from ...core.hashing import hash_pair, hash_text
from ...evidence.encoder.runtimes import ENCODER_FILES
from ...evidence.model_parts import INVENTORY, SEEDS, WORD_STATISTICS
from ...evidence.votes import Votes
from ...run.folder import CANDIDATES
from ...run.manifest import CandidateFile, Shard
from ...run.state import RunState
from ...storage import files
from ...storage.ownership import scratch_file
from ...storage.parts import TablePart, matrix_column, read_parts, write_parts
from ...tagging.model import Model
from ..sentences.features import Featuriser, block_names, block_of
from ..sentences.sources import Scheme, sources_of
from ..sentences.tables import CLASSIFY, Items
from ..sentences.units import Units
from .given import GIVEN_TEXTS, GivenTexts
from .parts import GIVEN, Voters

PARTNER = {"text": "text_b", "source": "source_b", "doc_id": "doc_id_b"}
FAILED = -1  # the vote of a rule that failed on a text

# The size of a file of candidates, without an encoder and with one.
_FILE_CHARACTERS = 500_000
_ENCODED_FILE_CHARACTERS = 120_000
_UNITS_VERSION = 2  # raise it when `Units` gives other texts: candidates are then cut again, and reuse their features


def with_columns(table: pa.Table, **columns: object) -> pa.Table:
    """Return the table with these columns added, or replaced if it has them."""
    return pa.table({name: table[name] for name in table.column_names} | columns)


def with_features(texts: pa.Table, featuriser: Featuriser) -> pa.Table:
    """Add the column `features` to candidates, with the dense blocks in half precision."""
    sides = ("text",) if featuriser.task == CLASSIFY else ("text", PARTNER["text"])
    features = featuriser(Items(tuple(texts[side].to_pylist() for side in sides)))
    narrow = {name: matrix_column(block_of(features, name).astype(np.float16)) for name in block_names(features)}
    return with_columns(texts, features=with_columns(features, **narrow).to_struct_array())


def features_of(candidates: pa.Table) -> pa.Table:
    """Unpack the candidates' column `features` into a table of features."""
    return pa.Table.from_struct_array(candidates["features"].combine_chunks())


def with_votes(texts: pa.Table, votes: dict[int, Votes]) -> pa.Table:
    """Add the columns `voter` and `vote` to candidates, from the votes of rules that are keyed by their index."""
    empty = [np.zeros(0, np.int64)]
    row = np.concatenate(empty + [cast.row for cast in votes.values()])
    voter = np.concatenate(empty + [np.full(len(cast.row), rule) for rule, cast in votes.items()])
    vote = np.concatenate(empty + [cast.sense for cast in votes.values()])
    order = np.argsort(row, kind="stable")
    offsets = offsets_of(np.bincount(row, minlength=len(texts)))
    voters = pa.LargeListArray.from_arrays(offsets, voter[order].astype(np.int32))
    labels = pa.LargeListArray.from_arrays(offsets, vote[order].astype(np.int32))
    return with_columns(texts, voter=voters, vote=labels)


def votes_of(candidates: pa.Table, rules: int) -> list[Votes]:
    """Unpack the candidates' stored votes into a `Votes` for each rule, with the count of texts that it failed on."""
    voters = candidates["voter"].combine_chunks()
    row = pc.list_parent_indices(voters).to_numpy()
    voter = voters.flatten().to_numpy()
    label = candidates["vote"].combine_chunks().flatten().to_numpy()
    order = np.argsort(voter, kind="stable")
    by_rule = np.split(order, np.searchsorted(voter[order], np.arange(1, rules)))[:rules]
    votes = []
    for attempts in by_rule:
        cast = attempts[label[attempts] != FAILED]
        votes.append(Votes(row[cast], label[cast], errors=len(attempts) - len(cast)))
    return votes


def short_hash(*values: object) -> str:
    """Hash the `repr` of some values to 16 hexadecimal digits. Results are stored, so those `repr`s must not change."""
    return f"{hash_text(repr(values)):016x}"


def _text_keys(texts: pa.Table) -> pa.Array:
    """Hash each candidate's location with its content, since its `id` alone identifies only its first window."""
    return pa.array(hash_pair(texts["id"].to_numpy(), texts["repeat"].to_numpy()))


@dataclass(frozen=True)
class GivenFeatures:
    """The user's texts (seeds, reviewed texts, class examples and descriptions), with a row of features for each."""

    texts: GivenTexts
    features: pa.Table

    @staticmethod
    def load(model: Model, parts: Sequence[TablePart]) -> "GivenFeatures":
        texts = model.load(GIVEN_TEXTS)
        return GivenFeatures(texts, features_of(pa.concat_tables(part.read() for part in parts)))


@dataclass(frozen=True)
class PendingCandidates:
    """Candidates in a scratch file that may still lack features or votes, with the name that their file will have."""

    part: TablePart
    name: str
    shard: int


@dataclass(frozen=True)
class CandidatePlan:
    """Plans a run's files of candidates: names them, cuts texts into them, and reuses stored features and votes."""

    model: Model
    units: Units
    features: str  # a hash of everything that the features depend on
    votes: str  # a hash of everything that the rules' votes depend on
    folder: str
    scratch: str

    @staticmethod
    def of(run: RunState, model: Model, scratch: str) -> "CandidatePlan":
        scheme = Scheme.of(model)
        inventory = model.load(INVENTORY)
        features = short_hash(sources_of(model).names(), scheme.used, scheme.name, scheme.unit)
        rules = [rule.stored for rule in model.rules], inventory.cues.to_pylist(), Voters.of(model).names
        votes = short_hash(rules, scheme.task, model.file(WORD_STATISTICS))
        units = Units(scheme.unit, run.settings.corpus, joins_windows=True)
        return CandidatePlan(model, units, features, votes, run.path(CANDIDATES), scratch)

    @property
    def piece_size(self) -> int:
        return _ENCODED_FILE_CHARACTERS if self.model.has(ENCODER_FILES) else _FILE_CHARACTERS

    def stem(self, texts: str) -> str:
        """Return the file name prefix for a set of candidates. `texts` names the set, and changes with its content."""
        return f"{short_hash(self.features, self.votes, _UNITS_VERSION)}-{texts}-"

    @property
    def given_stem(self) -> str:
        return f"{self.features}-given-{short_hash(self.model.file(SEEDS))}-"

    def path(self, name: str) -> str:
        return files.join(self.folder, name)

    def pieces(self, texts: pa.Table, stem: str, shard: int) -> list[PendingCandidates]:
        """Write candidates to scratch files of about `piece_size` characters each."""
        if "made" not in texts.column_names:
            texts = with_columns(texts, made=np.zeros(len(texts), np.float32))
        sizes = pc.utf8_length(texts["text"]).to_numpy().astype(np.int64)
        parts = write_parts(texts, (sizes.cumsum() - sizes) // self.piece_size, scratch_file(self.scratch, stem))
        return [PendingCandidates(part, f"{stem}{number:06}.arrow", shard) for number, part in parts]

    def given(self) -> list[PendingCandidates]:
        """Write the user's seeds, reviewed texts, examples and descriptions to scratch files, with no rule votes."""
        given = self.model.load(GIVEN_TEXTS)
        texts = pa.table(dict(zip(("text", PARTNER["text"]), given.items.sides, strict=False)))
        return self.pieces(with_votes(texts, {}), self.given_stem, GIVEN)

    def of_shard(self, shard: Shard, texts: pa.Table, earlier: Sequence[CandidateFile]) -> list[PendingCandidates]:
        """Write a shard's texts to scratch files, with any features and votes that `earlier` files still hold."""
        earlier = [file for file in earlier if file.features == self.features]
        if len(texts) and earlier:
            columns = ["features", "voter", "vote"] if earlier[0].votes == self.votes else ["features"]
            parts = (TablePart(self.path(file.name)) for file in earlier)
            stored = pa.concat_tables(read_parts(parts, ["id", "repeat", *columns]))
            index = pc.index_in(_text_keys(texts), _text_keys(stored))
            if not index.null_count:
                texts = with_columns(texts, **{name: stored[name].take(index) for name in columns})
        return self.pieces(texts, self.stem(shard.name), shard.number) if len(texts) else []

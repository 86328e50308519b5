"""The tables of texts or pairs that wait for a label.

They have the columns of `Units`; for a pair `text` is the first text, and `PARTNER`'s columns describe the second.
`features` is a struct of the blocks. `voter` and `vote` list the rules that voted, and their labels. `made` is the
confidence of the rule that wrote the pair, or else 0.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Array, offsets_of
from ...evidence.votes import Votes
from ...learners.rule_weights import Ballot
from ...storage.parts import matrix_column
from ..sentences.features import Featuriser, block_names, block_of
from ..sentences.tables import CLASSIFY, Items

PARTNER = {"text": "text_b", "source": "source_b", "doc_id": "doc_id_b"}
FAILED = -1  # the vote of a rule that failed on a text


def with_columns(table: pa.Table, **columns: object) -> pa.Table:
    return pa.table({name: table[name] for name in table.column_names} | columns)


def with_features(texts: pa.Table, featuriser: Featuriser) -> pa.Table:
    """The texts with their features, in half precision."""
    sides = ("text",) if featuriser.task == CLASSIFY else ("text", PARTNER["text"])
    features = featuriser(Items(tuple(texts[side].to_pylist() for side in sides)))
    narrow = {name: matrix_column(block_of(features, name).astype(np.float16)) for name in block_names(features)}
    return with_columns(texts, features=with_columns(features, **narrow).to_struct_array())


def features_of(candidates: pa.Table) -> pa.Table:
    return pa.Table.from_struct_array(candidates["features"].combine_chunks())


def with_votes(texts: pa.Table, votes: dict[int, Votes]) -> pa.Table:
    """The texts with the votes of these rules, by their numbers."""
    none = [np.zeros(0, np.int64)]
    row = np.concatenate(none + [each.row for each in votes.values()])
    voter = np.concatenate(none + [np.full(len(each.row), rule) for rule, each in votes.items()])
    vote = np.concatenate(none + [each.sense for each in votes.values()])
    order = np.argsort(row, kind="stable")
    offsets = offsets_of(np.bincount(row, minlength=len(texts)))
    voters, labels = (pa.LargeListArray.from_arrays(offsets, each[order].astype(np.int32)) for each in (voter, vote))
    return with_columns(texts, voter=voters, vote=labels)


def votes_of(candidates: pa.Table, rules: int) -> list[Votes]:
    """The votes of each rule, with the number of its failures."""
    voters = candidates["voter"].combine_chunks()
    row = pc.list_parent_indices(voters).to_numpy()
    voter = voters.flatten().to_numpy()
    label = candidates["vote"].combine_chunks().flatten().to_numpy()
    order = np.argsort(voter, kind="stable")
    by_rule = np.split(order, np.searchsorted(voter[order], np.arange(1, rules)))[:rules]
    cast = [own[label[own] != FAILED] for own in by_rule]
    return [Votes(row[own], label[own], errors=len(all_) - len(own)) for own, all_ in zip(cast, by_rule, strict=True)]


def as_ballot(votes: Sequence[Votes], texts: int, labels: int) -> Ballot:
    cell: Array = np.concatenate([np.zeros(0, np.int64), *(each.row * labels + each.sense for each in votes)])
    rule = np.repeat(np.arange(len(votes)), [len(each.row) for each in votes])
    return Ballot(np.repeat(np.arange(texts), labels), np.tile(np.arange(labels), texts), cell, rule, len(votes))

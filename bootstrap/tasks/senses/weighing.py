"""Learn the weights of the rules that a user gave none, on a sample of the words that they vote on."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import first_occurrence_indices, offsets_of, ranges, rank_in_run
from ...evidence.votes import Boosts, LearnedWeights
from ...learners.rule_weights import Ballot, learn_rule_weights
from ...storage.parts import list_column
from ...tagging.tagger import Tagger
from ...text.prepared import Prepared

MOST_SHARDS = 32
# Occurrences.
_OF_A_WORD = 3000
_IN_ALL = 200_000
_PASSES = 4
# Checked with `benchmarks.rule_weights`.
_SHARPNESS = 0.5  # of the scores, as log odds
_FEW_VOTES = 8  # with so few, a rule keeps a third of what its default weight has over the learned one
_LEAST = 0.1  # a rule with no weight at all would be off, and its votes not shown


def _thinned(sample: pa.Table) -> pa.Table:
    """By hash; a repeated sentence counts once."""
    sample = sample.take(np.argsort(sample["repeat"].to_numpy(), kind="stable"))
    sample = sample.take(first_occurrence_indices(sample["repeat"].to_numpy()))
    group = sample["group"].to_numpy()
    order = np.argsort(group, kind="stable")
    return sample.take(np.sort(order[rank_in_run(group[order]) < _OF_A_WORD])[:_IN_ALL])


def sample_votes(tagger: Tagger, rules: Sequence[int], text: Prepared) -> pa.Table:
    """Occurrences with the votes of these of the tagger's rules, and their senses' chances by all other evidence."""
    reading = tagger.read(text)
    found = tagger.find(reading)
    advice = tagger.advise(reading, found)
    is_wanted = np.isin(found.group, found.group[np.concatenate([advice.votes[rule].row for rule in rules])])
    found = found[is_wanted]
    advice = advice.among(is_wanted)
    others = [Boosts() if number - advice.first_rule in rules else each for number, each in enumerate(advice.boosts)]
    scores = tagger.with_discourse(tagger.weigh(reading, found, dataclasses.replace(advice, boosts=others)), found)
    odds, total, _ = scores.odds(_SHARPNESS)
    chances = dataclasses.replace(scores, values=odds / np.repeat(total, np.diff(scores.starts))).by_occurrence()
    row, sense = (np.concatenate([getattr(advice.votes[rule], name) for rule in rules]) for name in ("row", "sense"))
    voter = np.repeat(np.arange(len(rules)), [len(advice.votes[rule].row) for rule in rules])
    order = np.argsort(row, kind="stable")
    offsets = offsets_of(np.bincount(row, minlength=len(found)))
    own = {
        "repeat": text.repeats(found.start),
        "group": found.group.astype(np.int32),
        "chances": list_column(chances, tagger.inventory.sizes[found.group]),
        "voter": pa.LargeListArray.from_arrays(offsets, voter[order].astype(np.int32)),
        "vote": pa.LargeListArray.from_arrays(offsets, sense[order].astype(np.int32)),
    }
    return _thinned(pa.table(own))


def weigh(tagger: Tagger, rules: Sequence[int], samples: Iterable[pa.Table]) -> LearnedWeights:
    """No rule gets more than the weight that it has, which is the default."""
    tables = list(samples)
    if not tables:
        return LearnedWeights({}, {})
    sample = _thinned(pa.concat_tables(tables))
    inventory = tagger.inventory
    group = sample["group"].to_numpy()
    (chances, voter, vote) = (sample[name].combine_chunks() for name in ("chances", "voter", "vote"))
    sizes = inventory.sizes[group]
    first = inventory.sense_offsets[group]
    row = pc.list_parent_indices(vote).to_numpy()
    cell = offsets_of(sizes)[row] + vote.flatten().to_numpy() - first[row]
    ballot = Ballot(
        np.repeat(np.arange(len(group)), sizes), ranges(first, sizes), cell, voter.flatten().to_numpy(), len(rules)
    )
    weights = np.zeros(len(rules))
    for _ in range(_PASSES):
        learned = learn_rule_weights(ballot, chances.flatten().to_numpy().astype(np.float64), weights)
        weights = learned.weight
    default = np.array([tagger.rules[rule].weight for rule in rules])
    weights = np.clip(weights / _SHARPNESS, _LEAST, default)
    weights += (default - weights) * np.exp(-learned.votes / _FEW_VOTES)
    return LearnedWeights.of([tagger.rules[rule].name for rule in rules], weights, learned.right)

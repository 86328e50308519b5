"""Round 0: fit the word statistics on a sample of the corpus, then the gloss model and the prior.

Learn the weights of the rules that a user gave none, on a sample of the words that they vote on.
"""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...analysis.analysis import Analysis
from ...analysis.features import context_vectors
from ...analysis.fitting import fit_word_statistics
from ...core.arrays import (
    Array,
    first_occurrence_indices,
    offsets_of,
    ranges,
    rank_in_run,
    run_offsets,
    runs,
    stable_order,
)
from ...core.hashing import hash_pair
from ...evidence import priors
from ...evidence.gloss_model import GLOSSES, fit_gloss_model
from ...evidence.model_parts import INVENTORY, LEXICON, SEEDS, WORD_STATISTICS, WORDNET
from ...evidence.priors import PRIOR
from ...evidence.votes import Boosts, LearnedWeights
from ...inventory.examples import ExampleOrigin
from ...inventory.inventory import Inventory
from ...learners.rule_weights import Ballot, learn_rule_weights
from ...storage.parts import list_column
from ...tagging.labels import Places
from ...tagging.model import Model
from ...tagging.tagger import Tagger
from ...text.prepared import Prepared

# The occurrences of a word that its prior is estimated on.
_PRIOR_SAMPLE = 2000


def sample_sentences(text: Prepared, share: float, random_seed: int) -> pa.Table:
    """About this share of the sentences, chosen by their hash."""
    key = hash_pair(text.sentence_keys, random_seed)
    chosen = np.flatnonzero(key / 2.0**64 <= share)
    return pa.table({"key": key[chosen], "text": text.sentence_texts(chosen)})


def with_word_statistics(model: Model, samples: Iterable[pa.Table], random_seed: int) -> Model:
    sample = pa.concat_tables(samples)
    keys = sample["key"].to_numpy()
    order = stable_order(keys)
    sentences = sample["text"].take(order[run_offsets(keys[order])[:-1]]).combine_chunks()
    del sample
    return model.with_part(
        WORD_STATISTICS, fit_word_statistics(model.load(WORDNET), model.load(LEXICON), sentences, random_seed)
    )


def fit_seed_model(model: Model, samples: Iterable[pa.Table], prior: str, random_seed: int) -> Model:
    """Make the parts that the model lacks. The prior `corpus` starts uniform."""
    wordnet = model.load(WORDNET)
    lexicon = model.load(LEXICON)
    inventory = model.load(INVENTORY)
    model = model if model.has(WORD_STATISTICS) else with_word_statistics(model, samples, random_seed)
    examples = model.get(SEEDS)
    if not model.has(GLOSSES):
        statistics = model.load(WORD_STATISTICS)
        glosses = fit_gloss_model(wordnet, lexicon, statistics.vectors, inventory, statistics.frames)
        if examples is not None:
            text, found = examples.read(inventory, lexicon.language)
            words = Analysis(text, lexicon, statistics).reader.words(found.start, found.stop)
            typical = examples.origins == ExampleOrigin.SEED  # review asks about the borders, and not the centres
            glosses = glosses.with_examples(
                examples.sense[typical], context_vectors(words[typical], statistics.vectors), inventory.custom
            )
        model = model.with_part(GLOSSES, glosses)
    counted = priors.from_counts(wordnet, inventory, None if examples is None else examples.sense)
    return model.with_part(PRIOR, counted if prior == "counts" else priors.uniform(inventory))


def _lowest_ids(evidence: pa.Table) -> pa.Table:
    group = evidence["group"].to_numpy()
    order = np.lexsort((evidence["id"].to_numpy(), group))
    return evidence.take(order[rank_in_run(group[order]) < _PRIOR_SAMPLE])


def sample_evidence(tagger: Tagger, text: Prepared) -> pa.Table:
    """The base scores, with no prior, of a bounded sample of each group's occurrences."""
    reading = tagger.read(text)
    occurrences = tagger.find(reading)
    scores = tagger.base_scores(reading, occurrences, with_prior=False).by_occurrence()
    offsets = offsets_of(tagger.inventory.sizes[occurrences.group])
    columns = {"group": occurrences.group.astype(np.int32), "id": Places(text, occurrences).ids()}
    return _lowest_ids(pa.table({**columns, "scores": pa.LargeListArray.from_arrays(offsets, scores)}))


def merge_evidence(samples: Iterable[pa.Table]) -> pa.Table | None:
    sample = None
    for table in samples:
        sample = table if sample is None else _lowest_ids(pa.concat_tables([sample, table]))
    return sample


def counted_prior(model: Model) -> Array:
    return priors.from_counts(model.load(WORDNET), model.load(INVENTORY)).log_odds


def estimate_prior(samples: Iterable[pa.Table], inventory: Inventory, counted: Array) -> Array:
    """(senses,) log odds to add to the `counted` prior; zero for the groups that these samples lack."""
    sample = merge_evidence(samples)
    added = np.zeros_like(counted)
    if sample is not None:
        scores = sample["scores"].combine_chunks()
        for group, place in runs(sample["group"].to_numpy()):
            evidence = scores[place].flatten().to_numpy().reshape(-1, inventory.sizes[group])
            senses = inventory.senses(group)
            added[senses] = priors.from_corpus(evidence, counted[senses]) - counted[senses]
    return added


MAX_WEIGHING_SHARDS = 32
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


def learn_weights(tagger: Tagger, rules: Sequence[int], samples: Iterable[pa.Table]) -> LearnedWeights:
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

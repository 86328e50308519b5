"""Round 0: fit what needs no selected rows, each on a sample of the corpus.

That is the word statistics, the gloss model, the prior, and the weights of the rules that a user gave none.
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
    Floats,
    first_occurrence_indices,
    offsets_of,
    ranges,
    rank_in_run,
    run_offsets,
    runs,
    stable_order,
)
from ...core.hashing import hash_pair
from ...evidence import gloss_model
from ...evidence.gloss_model import GLOSSES, PRIOR, fit_gloss_model
from ...evidence.model_parts import INVENTORY, LEXICON, SEEDS, WORD_STATISTICS, WORDNET
from ...evidence.votes import Boosts, LearnedWeights
from ...inventory.examples import ExampleOrigin
from ...inventory.inventory import Inventory
from ...learners.rule_weights import Ballot, learn_rule_weights
from ...storage.parts import list_column
from ...tagging.labels import OccurrencePositions
from ...tagging.model import Model
from ...tagging.tagger import Tagger
from ...text.prepared import Prepared

_PRIOR_SAMPLE = 2000  # occurrences of a word that its prior is estimated on

# The sample on which rules' weights are learned.
MAX_WEIGHING_SHARDS = 32
_VOTES_PER_WORD = 3000  # occurrences
_VOTES_IN_ALL = 200_000
_PASSES = 4
# Checked with `benchmarks.rule_weights`.
_INVERSE_TEMPERATURE = 0.5  # turns scores into log odds
_FEW_VOTES = 8  # with so few, a rule keeps a third of what its default weight has over the learned one
_MIN_WEIGHT = 0.1  # a rule with no weight at all would be off, and its votes not shown


def sample_sentences(text: Prepared, share: float, random_seed: int) -> pa.Table:
    """Draw about this share of a text's sentences by hash, as a table of `key` and `text`."""
    key = hash_pair(text.sentence_keys, random_seed)
    chosen = np.flatnonzero(key / 2.0**64 <= share)
    return pa.table({"key": key[chosen], "text": text.sentence_texts(chosen)})


def with_word_statistics(model: Model, samples: Iterable[pa.Table], random_seed: int) -> Model:
    """Add to a model the word statistics fitted on the distinct sentences of these samples."""
    sample = pa.concat_tables(samples)
    keys = sample["key"].to_numpy()
    order = stable_order(keys)
    sentences = sample["text"].take(order[run_offsets(keys[order])[:-1]]).combine_chunks()
    del sample
    return model.with_part(
        WORD_STATISTICS, fit_word_statistics(model.load(WORDNET), model.load(LEXICON), sentences, random_seed)
    )


def fit_seed_model(model: Model, samples: Iterable[pa.Table], prior: str, random_seed: int) -> Model:
    """Fit the word statistics and gloss model if `model` lacks them, and set the sense prior.

    The prior comes from the counts in WordNet and the user's examples if `prior` is "counts", and is otherwise uniform.
    """
    wordnet = model.load(WORDNET)
    lexicon = model.load(LEXICON)
    inventory = model.load(INVENTORY)
    model = model if model.has(WORD_STATISTICS) else with_word_statistics(model, samples, random_seed)
    examples = model.get(SEEDS)
    if not model.has(GLOSSES):
        statistics = model.load(WORD_STATISTICS)
        glosses = fit_gloss_model(wordnet, lexicon, statistics.vectors, inventory, statistics.frames)
        if examples is not None:
            text, occurrences = examples.read(inventory, lexicon.language)
            words = Analysis(text, lexicon, statistics).reader.words(occurrences.start, occurrences.stop)
            is_seed = examples.origins == ExampleOrigin.SEED  # reviewed examples are borderline, and not typical
            glosses = glosses.with_examples(
                examples.sense[is_seed], context_vectors(words[is_seed], statistics.vectors), inventory.custom
            )
        model = model.with_part(GLOSSES, glosses)
    counted = gloss_model.prior_from_counts(wordnet, inventory, None if examples is None else examples.sense)
    return model.with_part(PRIOR, counted if prior == "counts" else gloss_model.uniform_prior(inventory))


def _lowest_ids(evidence: pa.Table) -> pa.Table:
    group = evidence["group"].to_numpy()
    order = np.lexsort((evidence["id"].to_numpy(), group))
    return evidence.take(order[rank_in_run(group[order]) < _PRIOR_SAMPLE])


def sample_evidence(tagger: Tagger, text: Prepared) -> pa.Table:
    """Score a bounded sample of each word's occurrences without the prior, for `estimate_prior`."""
    reading = tagger.read(text)
    occurrences = tagger.find(reading)
    scores = tagger.base_scores(reading, occurrences, with_prior=False).by_occurrence()
    offsets = offsets_of(tagger.inventory.sizes[occurrences.group])
    columns = {"group": occurrences.group.astype(np.int32), "id": OccurrencePositions(text, occurrences).ids()}
    return _lowest_ids(pa.table({**columns, "scores": pa.LargeListArray.from_arrays(offsets, scores)}))


def merge_evidence(samples: Iterable[pa.Table]) -> pa.Table | None:
    """Merge tables of `sample_evidence` into one bounded sample, sorted by group; None if there are none."""
    sample = None
    for table in samples:
        sample = table if sample is None else _lowest_ids(pa.concat_tables([sample, table]))
    return sample


def counted_prior(model: Model) -> Floats:
    """Return the (senses,) log odds of the prior from WordNet's counts."""
    return gloss_model.prior_from_counts(model.load(WORDNET), model.load(INVENTORY)).log_odds


def estimate_prior(samples: Iterable[pa.Table], inventory: Inventory, counted: Floats) -> Floats:
    """Estimate the corpus's prior by EM, as (senses,) log odds to add to `counted`; zero for unsampled words."""
    sample = merge_evidence(samples)
    added = np.zeros_like(counted)
    if sample is not None:
        scores = sample["scores"].combine_chunks()
        for group, rows in runs(sample["group"].to_numpy()):
            evidence = scores[rows].flatten().to_numpy().reshape(-1, inventory.sizes[group])
            senses = inventory.senses(group)
            added[senses] = gloss_model.prior_from_corpus(evidence, counted[senses]) - counted[senses]
    return added


def _bounded_votes(sample: pa.Table) -> pa.Table:
    """Deduplicate a sample of votes, and cut it down by hash to the limits for each word and in all."""
    sample = sample.take(np.argsort(sample["repeat"].to_numpy(), kind="stable"))
    sample = sample.take(first_occurrence_indices(sample["repeat"].to_numpy()))
    group = sample["group"].to_numpy()
    order = np.argsort(group, kind="stable")
    return sample.take(np.sort(order[rank_in_run(group[order]) < _VOTES_PER_WORD])[:_VOTES_IN_ALL])


def sample_votes(tagger: Tagger, rules: Sequence[int], text: Prepared) -> pa.Table:
    """Sample the words that these rules vote on, with the votes and the senses' probabilities by all other evidence."""
    reading = tagger.read(text)
    occurrences = tagger.find(reading)
    advice = tagger.advise(reading, occurrences)
    voted_on = np.concatenate([advice.votes[rule].row for rule in rules])
    is_wanted = np.isin(occurrences.group, occurrences.group[voted_on])
    occurrences = occurrences[is_wanted]
    advice = advice.among(is_wanted)

    others = [Boosts() if index - advice.first_rule in rules else boosts for index, boosts in enumerate(advice.boosts)]
    scores = tagger.weigh(reading, occurrences, dataclasses.replace(advice, boosts=others))
    scores = tagger.with_discourse(scores, occurrences)
    odds, total, _ = scores.odds(_INVERSE_TEMPERATURE)
    probabilities = dataclasses.replace(scores, values=odds / np.repeat(total, np.diff(scores.starts))).by_occurrence()

    rule_votes = [advice.votes[rule] for rule in rules]
    row = np.concatenate([votes.row for votes in rule_votes])
    sense = np.concatenate([votes.sense for votes in rule_votes])
    voter = np.repeat(np.arange(len(rules)), [len(votes.row) for votes in rule_votes])
    order = np.argsort(row, kind="stable")
    offsets = offsets_of(np.bincount(row, minlength=len(occurrences)))
    columns = {
        "repeat": text.dedup_keys(occurrences.start),
        "group": occurrences.group.astype(np.int32),
        "chances": list_column(probabilities, tagger.inventory.sizes[occurrences.group]),
        "voter": pa.LargeListArray.from_arrays(offsets, voter[order].astype(np.int32)),
        "vote": pa.LargeListArray.from_arrays(offsets, sense[order].astype(np.int32)),
    }
    return _bounded_votes(pa.table(columns))


def learn_weights(tagger: Tagger, rules: Sequence[int], samples: Iterable[pa.Table]) -> LearnedWeights:
    """Learn these rules' weights from tables of `sample_votes`. None gets more than its default weight."""
    tables = list(samples)
    if not tables:
        return LearnedWeights({}, {})
    sample = _bounded_votes(pa.concat_tables(tables))
    inventory = tagger.inventory
    group = sample["group"].to_numpy()
    (probabilities, voter, vote) = (sample[name].combine_chunks() for name in ("chances", "voter", "vote"))
    sizes = inventory.sizes[group]
    first_sense = inventory.sense_offsets[group]
    row = pc.list_parent_indices(vote).to_numpy()
    cell = offsets_of(sizes)[row] + vote.flatten().to_numpy() - first_sense[row]
    ballot = Ballot(
        np.repeat(np.arange(len(group)), sizes),
        ranges(first_sense, sizes),
        cell,
        voter.flatten().to_numpy(),
        len(rules),
    )
    weights = np.zeros(len(rules))
    for _ in range(_PASSES):
        learned = learn_rule_weights(ballot, probabilities.flatten().to_numpy().astype(np.float64), weights)
        weights = learned.weight
    default = np.array([tagger.rules[rule].weight for rule in rules])
    weights = np.clip(weights / _INVERSE_TEMPERATURE, _MIN_WEIGHT, default)
    weights += (default - weights) * np.exp(-learned.votes / _FEW_VOTES)
    return LearnedWeights.of([tagger.rules[rule].name for rule in rules], weights, learned.right)

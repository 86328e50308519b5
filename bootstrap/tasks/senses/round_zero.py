"""Round 0: fit the word statistics on a sample of the corpus, then the gloss model and the prior."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from ...analysis.analysis import Analysis
from ...analysis.features import context_vectors
from ...analysis.fitting import fit_word_statistics
from ...core.arrays import Array, offsets_of, rank_in_run, run_offsets, runs, stable_order
from ...core.hashing import hash_pair
from ...evidence import priors
from ...evidence.gloss_model import GLOSSES, fit_gloss_model
from ...evidence.model_parts import INVENTORY, LEXICON, SEEDS, WORD_STATISTICS, WORDNET
from ...evidence.priors import PRIOR
from ...inventory.examples import ExampleOrigin
from ...inventory.inventory import Inventory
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

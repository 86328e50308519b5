"""Fit the default weights of a terminology's features, on the dev and train files of the four sets together.

It prints them for `bootstrap/tasks/terms/weights.py`, and each set's F1 with weights that were fitted without that set.
The weights decide which matches are candidates, so fit again after a large change.
"""

import argparse
import json
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.optimize import minimize

from benchmarks.sets import read_records
from benchmarks.term_sets import TERM_SETS, TermSet
from sensegrow.bootstrap.core.arrays import Floats, Mask
from sensegrow.bootstrap.core.reporter import UnusedInput
from sensegrow.bootstrap.core.settings import MENTION_THRESHOLD
from sensegrow.bootstrap.corpus.documents import Document, windows
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model
from sensegrow.bootstrap.tasks.terms.candidates import Candidates
from sensegrow.bootstrap.tasks.terms.concepts import ConceptTraits
from sensegrow.bootstrap.tasks.terms.counting import count_statistics
from sensegrow.bootstrap.tasks.terms.evaluation import gold_places
from sensegrow.bootstrap.tasks.terms.gold import GoldDocument, GoldText, read_documents
from sensegrow.bootstrap.tasks.terms.index import build_index
from sensegrow.bootstrap.tasks.terms.linking import Linker
from sensegrow.bootstrap.tasks.terms.scoring import MatchScorer, TermEvidence
from sensegrow.bootstrap.tasks.terms.weights import DEFAULT_WEIGHTS
from sensegrow.bootstrap.terminology.reading import read_terminology
from sensegrow.bootstrap.terminology.terminology import NameScope, Terminology
from sensegrow.bootstrap.text.prepared import prepare

_PASSES = 4  # over the corpus, as in a run of three rounds
_PRIOR_PRECISION = 3.0
_MENTIONS = 1500  # each set weighs as much as so many
_SHARES = 0.2, 0.8, 0.15  # of round 0, which stands for a small corpus too; of the last round; and of a short list
_LISTED = 60  # concepts of the gold, in a short list
_MANY = 20  # a form with more matches weighs as their square root
_UNMARKED_NESTING = 0.25  # the weight of a nested match in gold that never marks one, where it may well be a mention
_LOOSE = -1.5  # the prior mean of the features below, which some sets lack; that of the others is 0
_LOOSE_FEATURES = (
    *("derived word", "derived verb", "dropped word", "swapped word", "wordnet synonym", "loose synonym"),
    *("across a mark", "function word or number", "near the root", "inside a match", "proper, in lower case"),
    *("proper, elsewhere in lower case", "proper, but changed", "proper, after a capital", "proper, before a capital"),
    *("proper, after capitals in the corpus", "capitalised, but reworded", "other function words", "one character"),
)


@dataclass(frozen=True)
class _Labelled:
    """The candidates in one set's gold."""

    name: str
    candidates: Candidates
    features: Floats  # (candidates, features)
    is_right: Mask  # (candidates,)
    weight: Floats  # (spans,)
    is_twin: Mask  # (spans,)
    mentions: int

    def loss(self, weights: Floats) -> tuple[float, Floats]:
        """The weighted negative log likelihood of the gold, and its gradient."""
        span = self.candidates.span
        odds = np.exp(np.clip(self.features @ weights, -40, 40))
        total = 1 + self.candidates.sums(odds)
        right = self.candidates.sums(odds * self.is_right)
        right[right == 0] = 1  # the odds of no mention
        errors = (odds / total[span] - odds * self.is_right / right[span]) * self.weight[span]
        return float(self.weight @ np.log(total / right)), errors @ self.features

    def f1(self, weights: Floats) -> float:
        probability = self.candidates.probabilities(self.features @ weights)
        best = self.candidates.best(probability)
        given = best[(probability[best] >= MENTION_THRESHOLD) & ~self.is_twin]
        return 200 * self.is_right[given].sum() / (len(given) + self.mentions)


def _documents(data: Path, terms: TermSet) -> list[GoldDocument]:
    return [document for path in terms.tuning_files(data) for document in read_documents(str(path), UnusedInput())]


def _short_list(terminology: Terminology, documents: list[GoldDocument]) -> Terminology:
    """A list such as a user would type: some concepts that the gold has and a few others, with their first names."""
    draw = np.random.default_rng(0)
    ids = sorted({mention.concepts[0] for document in documents for mention in document.mentions})
    mentioned = np.setdiff1d(terminology.concepts_of(pa.array(ids)), [-1])
    concepts = np.union1d(draw.permutation(mentioned)[:_LISTED], draw.integers(len(terminology), size=_LISTED // 2))
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        for concept in concepts:
            rows = range(*terminology.name_offsets[concept : concept + 2])
            name, *synonyms = (str(terminology.name[row]) for row in rows if terminology.scope[row] <= NameScope.EXACT)
            print(json.dumps({"id": str(terminology.id[concept]), "name": name, "synonyms": synonyms[:3]}), file=file)
        file.flush()
        return read_terminology(file.name, note=lambda _: None)


def _linkers(data: Path, terms: TermSet, terminology: Terminology) -> list[Linker]:
    """The linkers of round 0 and of the last round, in a run on the set's corpus."""
    index = build_index(terminology, dictionary_model().load(WORDNET))
    traits = ConceptTraits.of(terminology, index.vocabulary)
    records = read_records(terms.folder(data) / "corpus.jsonl")
    corpus = prepare([window for record in records for window in windows(Document(record["text"]))])
    evidence = TermEvidence()
    linkers = []
    for _ in range(_PASSES):
        scored = MatchScorer(terminology, index, traits, evidence).score(corpus)
        evidence = TermEvidence(statistics=count_statistics(scored, terminology, evidence.statistics))
        linkers.append(Linker(MatchScorer(terminology, index, traits, evidence)))
    return [linkers[0], linkers[-1]]


def _labelled(terms: TermSet, documents: list[GoldDocument], linker: Linker, share: float) -> _Labelled:
    gold = GoldText.of(documents, linker.terminology, linker.language)
    links = linker.link(gold.text)
    candidates = links.scored.candidates
    places = gold_places(gold, links, np.arange(len(candidates)))
    pairs = zip(candidates.span.tolist(), candidates.concept.tolist(), strict=True)
    is_right = np.array([concept in gold.concepts.get(places[span], ()) for span, concept in pairs])
    features = links.scored.features(np.arange(len(is_right)))

    counts = Counter(candidates.form.tolist())
    weight = np.sqrt([min(1, _MANY / counts[form]) for form in candidates.form.tolist()])
    if not terms.marks_nested:
        weight[links.scored.of_spans["inside a narrower concept"] > MENTION_THRESHOLD] *= _UNMARKED_NESTING
    weight *= share * _MENTIONS / weight[candidates.sums(is_right.astype(float)) > 0].sum()
    matrix = np.stack([features[name] for name in DEFAULT_WEIGHTS], axis=1, dtype=np.float64)
    mentions = sum(len(document.mentions) for document in documents)
    return _Labelled(terms.name, candidates, matrix, is_right, weight, links.is_twin, mentions)


def _fit(sets: list[_Labelled]) -> Floats:
    """A feature that no set has, such as the encoder's, keeps its weight."""
    current = np.array(list(DEFAULT_WEIGHTS.values()))
    mean = np.array([_LOOSE * (name in _LOOSE_FEATURES) for name in DEFAULT_WEIGHTS])
    is_unseen = ~np.any([labelled.features.any(axis=0) for labelled in sets], axis=0)
    mean[is_unseen & (mean == 0)] = current[is_unseen & (mean == 0)] * (len(sets) == len(_SHARES) * len(TERM_SETS))

    def loss(weights: Floats) -> tuple[float, Floats]:
        losses, gradients = zip(*(labelled.loss(weights) for labelled in sets), strict=True)
        prior = _PRIOR_PRECISION * (weights - mean)
        return sum(losses) + prior @ (weights - mean) / 2, sum(gradients) + prior

    return minimize(loss, current, jac=True, method="L-BFGS-B").x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark data")
    data = parser.parse_args().data
    sets = []
    for terms in TERM_SETS:
        documents = _documents(data, terms)
        terminology = read_terminology(str(terms.folder(data) / terms.file), terms.under, note=lambda _: None)
        linkers = [*_linkers(data, terms, terminology), _linkers(data, terms, _short_list(terminology, documents))[-1]]
        sets += [_labelled(terms, documents, linker, share) for linker, share in zip(linkers, _SHARES, strict=True)]
    weights = _fit(sets)
    print(json.dumps(dict(zip(DEFAULT_WEIGHTS, weights.round(2).tolist(), strict=True)), indent=4))
    for labelled in sets[1 :: len(_SHARES)]:
        without = _fit([other for other in sets if other.name != labelled.name])
        before, after, held_out = map(labelled.f1, (np.array(list(DEFAULT_WEIGHTS.values())), weights, without))
        print(f"{labelled.name}: F1 {before:.1f}; with the new weights {after:.1f}; fitted without it {held_out:.1f}")


if __name__ == "__main__":
    main()

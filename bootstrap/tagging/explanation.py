"""Explain a decision: what each context word, rule and prior adds to the best sense's margin over the runner-up."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..analysis.features import DISTANCE_WEIGHTS, LOCAL, NEIGHBOURING, template_names
from ..analysis.frames import frame_name
from ..analysis.written import Case
from ..core.arrays import Array, Floats, Ints
from ..evidence.scoring import Reading, cue_rows
from ..inventory.occurrences import Occurrences
from ..learners.decision_list import entry_class
from .decisions import Advice
from .tagger import COLLOCATION, Tagger


class _Term(NamedTuple):
    """One term of the sum that scores a word's senses."""

    kind: str
    name: str
    log_odds: Floats  # (the word's senses,)


@dataclass(frozen=True)
class Reason:
    """One contribution to the margin of the chosen sense over the runner-up."""

    kind: str  # prior, word, neighbours, document, spelling, frame, rule, discourse, bias, or another source's name
    name: str  # of the word, the rule or the frame; or empty
    log_odds: float  # for the sense, against its rival


@dataclass(frozen=True)
class Explanation:
    """Why an occurrence got its sense: the margin over the runner-up, split into reasons."""

    sense: str
    rival: str | None  # the next best sense, if the word has another
    lead: float  # in log odds: the sum of the reasons
    reasons: list[Reason]  # strongest first; none for a seed


def _context_terms(tagger: Tagger, reading: Reading, occurrence: Occurrences) -> Iterator[_Term]:
    """Yield the terms of the gloss model, the classifier and the shared model, for a single occurrence."""
    text = reading.analysis.text
    vectors = tagger.statistics.vectors
    glosses = tagger.glosses
    start = int(occurrence.start[0])
    stop = int(occurrence.stop[0])
    group = int(occurrence.group[0])
    senses = tagger.inventory.senses(group)
    contexts = reading.reader.contexts(occurrence.start, occurrence.stop)
    sense_vectors = glosses.vectors[senses]
    trained_features, matrix, _ = tagger.classifier.weights(group)
    document_weight = glosses.document_weights(len(tagger.inventory.lemma))[group]
    yield _Term("document", "", document_weight * sense_vectors @ glosses.topics(reading.reader)[text.document[start]])
    (cue,) = cue_rows(reading, occurrence, glosses).tolist()
    if cue < len(Case):
        yield _Term("spelling", "", glosses.by_cue[cue, senses])
    else:
        yield _Term("frame", frame_name(cue - len(Case)), glosses.by_cue[cue, senses])

    words = text.spelling.folded.take(text.tokens.type[reading.reader.word_tokens(start, stop)]).to_pylist()
    shares = DISTANCE_WEIGHTS[:, None] * vectors.vectors[contexts.words[0]]  # each word's part of the context vector
    shares /= np.sqrt(shares.sum(axis=0) @ shares.sum(axis=0) + 1e-20)
    dense = glosses.similarity.context * sense_vectors.T + (
        matrix[len(trained_features) + 1 : -1] if len(matrix) else 0
    )
    for word, share in zip(words, shares, strict=True):
        yield _Term("word", word, share @ dense)

    local = [("neighbours", name) if "_" in name else ("spelling", "") for name in template_names(text, start, stop)]
    features = contexts.features()[0].tolist()
    if len(matrix):
        feature_row = {feature: row for row, feature in enumerate(trained_features.tolist(), 1)}
        spelling = dict(zip(contexts.words[0].tolist(), words, strict=True))
        names = [*local, *(("word", spelling.get(word, "")) for word in features[LOCAL:])]
        values = contexts.values(vectors)[0] if tagger.classifier.weighted else np.ones(len(features))
        yield _Term("bias", "", matrix[-1])
        for (kind, name), feature, value in zip(names, features, values, strict=True):
            yield _Term(kind, name, value * matrix[feature_row.get(feature, 0)])
    shared = tagger.shared
    if shared is not None:
        for (kind, name), feature in zip(local, features[:NEIGHBOURING], strict=False):
            yield _Term(kind, name, shared.weights[senses] @ shared.embedding[shared.rows[feature]])


def _advice_terms(tagger: Tagger, advice: Advice, row: int, senses: Ints, entry: Ints) -> Iterator[_Term]:
    """Yield what the prior, the matched decision-list `entry`, each source and each rule add to occurrence `row`."""
    yield _Term("prior", "", tagger.prior.log_odds[senses])
    weight = tagger.collocation if entry else 0.0
    yield _Term("rule", COLLOCATION, np.where(senses - senses[0] == entry_class(entry), weight, 0.0))
    for index, (evidence, boosts) in enumerate(zip(tagger.all_evidence, advice.boosts, strict=True)):
        in_row = boosts.row == row
        log_odds: Array = np.bincount(boosts.sense[in_row] - senses[0], boosts.log_odds[in_row], len(senses))
        if index >= advice.first_rule:
            yield _Term("rule", evidence.name, log_odds)
        else:
            yield _Term(evidence.name, "", log_odds)


def _against_rival(terms: list[_Term], scores: Floats, names: list[str]) -> Explanation:
    best, rival = np.argsort(-scores, kind="stable")[[0, min(1, len(names) - 1)]]
    margins: dict[tuple[str, str], float] = defaultdict(float)
    for kind, name, log_odds in terms:
        margins[kind, name] += float(log_odds[best] - log_odds[rival])
    reasons = [Reason(kind, name, round(margin, 3)) for (kind, name), margin in margins.items() if round(margin, 3)]
    reasons.sort(key=lambda reason: -abs(reason.log_odds))
    lead = round(float(scores[best] - scores[rival]), 3)
    return Explanation(names[best], names[rival] if rival != best else None, lead, reasons)


def explain(tagger: Tagger, reading: Reading, occurrences: Occurrences, advice: Advice) -> list[Explanation]:
    """Explain the tagger's choice for each occurrence. This loops in Python, so it suits a page and not a corpus."""
    before = tagger.weigh(reading, occurrences, advice)
    after = tagger.with_discourse(before, occurrences)
    explanations = []
    for row, group in enumerate(occurrences.group.tolist()):
        senses = np.arange(*tagger.inventory.sense_offsets[group : group + 2])
        terms = [
            *_context_terms(tagger, reading, occurrences[row : row + 1]),
            *_advice_terms(tagger, advice, row, senses, before.entry[before.place[row]]),
            _Term("discourse", "", after.of(row) - before.of(row)),
        ]
        explanation = _against_rival(terms, after.of(row), tagger.inventory.sense.take(senses).to_pylist())
        explanations.append(Explanation(explanation.sense, None, 0, []) if row in advice.examples.row else explanation)
    return explanations

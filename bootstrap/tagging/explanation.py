"""Take a decision apart: what each word, rule and prior adds to the lead of its sense over the next best."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..analysis.features import DISTANCE_WEIGHTS, LOCAL, NEIGHBOURING, template_names
from ..analysis.frames import frame_name
from ..analysis.written import Case
from ..core.arrays import Array
from ..evidence.base_scores import cues
from ..evidence.reading import Reading
from ..inventory.occurrences import Occurrences
from ..learners.decision_list import entry_class
from .advice import Advice
from .tagger import COLLOCATION, Tagger

_Part = tuple[str, str, Array]  # a kind, a name, and log odds for each sense of the word


@dataclass(frozen=True)
class Reason:
    kind: (
        str  # prior, word, neighbours, document, spelling, frame, rule, discourse, bias, or the name of other evidence
    )
    name: str
    log_odds: float  # for the sense, against its rival


@dataclass(frozen=True)
class Explanation:
    sense: str
    rival: str | None  # the next best sense, if the word has another
    lead: float  # in log odds: the sum of the reasons
    reasons: list[Reason]  # strongest first; none for a seed


def _from_context(tagger: Tagger, reading: Reading, one: Occurrences) -> Iterator[_Part]:
    text = reading.analysis.text
    vectors = tagger.statistics.vectors
    glosses = tagger.glosses
    start = int(one.start[0])
    stop = int(one.stop[0])
    senses = tagger.inventory.senses(one.group[0])
    contexts = reading.reader.contexts(one.start, one.stop)
    meanings = glosses.vectors[senses]
    known, matrix, _ = tagger.classifier.weights(int(one.group[0]))
    of_document = glosses.document_weights(len(tagger.inventory.lemma))[one.group[0]]
    yield "document", "", of_document * meanings @ glosses.topics(reading.reader)[text.document[start]]
    (cue,) = cues(reading, one, glosses).tolist()
    kind, name = ("spelling", "") if cue < len(Case) else ("frame", frame_name(cue - len(Case)))
    yield kind, name, glosses.by_cue[cue, senses]

    written = text.spelling.folded.take(text.tokens.type[reading.reader.word_tokens(start, stop)]).to_pylist()
    shares = DISTANCE_WEIGHTS[:, None] * vectors.vectors[contexts.words[0]]
    shares /= np.sqrt(shares.sum(axis=0) @ shares.sum(axis=0) + 1e-20)
    dense = glosses.similarity.context * meanings.T + (matrix[len(known) + 1 : -1] if len(matrix) else 0)
    yield from (("word", word, share @ dense) for word, share in zip(written, shares, strict=True))

    local = [("neighbours", name) if "_" in name else ("spelling", "") for name in template_names(text, start, stop)]
    features = contexts.features()[0].tolist()
    if len(matrix):
        row = {feature: place for place, feature in enumerate(known.tolist(), 1)}
        spelled = dict(zip(contexts.words[0].tolist(), written, strict=True))
        names = [*local, *(("word", spelled.get(word, "")) for word in features[LOCAL:])]
        values = contexts.values(vectors)[0] if tagger.classifier.weighted else np.ones(len(features))
        yield "bias", "", matrix[-1]
        for (kind, name), feature, value in zip(names, features, values, strict=True):
            yield kind, name, value * matrix[row.get(feature, 0)]
    shared = tagger.shared
    if shared is not None:
        for (kind, name), feature in zip(local, features[:NEIGHBOURING], strict=False):
            yield kind, name, shared.weights[senses] @ shared.embedding[shared.rows[feature]]


def _from_advice(tagger: Tagger, advice: Advice, row: int, senses: Array, entry: Array) -> Iterator[_Part]:
    yield "prior", "", tagger.prior.log_odds[senses]
    yield "rule", COLLOCATION, tagger.collocation * bool(entry) * (senses - senses[0] == entry_class(entry))
    for number, (evidence, boosts) in enumerate(zip(tagger.all_evidence, advice.boosts, strict=True)):
        own = boosts.row == row
        log_odds = np.bincount(boosts.sense[own] - senses[0], boosts.log_odds[own], len(senses))
        yield ("rule", evidence.name, log_odds) if number >= advice.first_rule else (evidence.name, "", log_odds)


def _against_rival(parts: list[_Part], scores: Array, names: list[str]) -> Explanation:
    best, rival = np.argsort(-scores, kind="stable")[[0, min(1, len(names) - 1)]]
    sums: dict[tuple[str, str], float] = defaultdict(float)
    for kind, name, log_odds in parts:
        sums[kind, name] += float(log_odds[best] - log_odds[rival])
    reasons = [Reason(*key, round(value, 3)) for key, value in sums.items() if round(value, 3)]
    reasons.sort(key=lambda each: -abs(each.log_odds))
    return Explanation(
        names[best], names[rival] if rival != best else None, round(float(scores[best] - scores[rival]), 3), reasons
    )


def explain(tagger: Tagger, reading: Reading, occurrences: Occurrences, advice: Advice) -> list[Explanation]:
    """Explain each occurrence. This works an occurrence at a time, so it suits a page and not a corpus."""
    before = tagger.weigh(reading, occurrences, advice)
    explained = []
    after = tagger.with_discourse(before, occurrences)
    for row, group in enumerate(occurrences.group.tolist()):
        senses = np.arange(*tagger.inventory.sense_offsets[group : group + 2])
        parts = [
            *_from_context(tagger, reading, occurrences[row : row + 1]),
            *_from_advice(tagger, advice, row, senses, before.entry[before.place[row]]),
            ("discourse", "", after.of(row) - before.of(row)),
        ]
        whole = _against_rival(parts, after.of(row), tagger.inventory.sense.take(senses).to_pylist())
        explained.append(Explanation(whole.sense, None, 0, []) if row in advice.examples.row else whole)
    return explained

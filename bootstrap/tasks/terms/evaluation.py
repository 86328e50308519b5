"""Score a linker on gold documents: by mention, where span and concept must be exact, and by document."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Ints
from ...evaluation.metrics import CalibrationBin
from .gold import GoldText
from .linking import Linker, Links

_BINS = 10
_NAMED_ERRORS = 20


@dataclass(frozen=True)
class Retrieval:
    """Precision, recall and F1, with the counts that they are of."""

    precision: float
    recall: float
    f1: float
    gold: int
    predicted: int
    right: int  # of the predicted

    @staticmethod
    def of(gold: int, found: int, predicted: int, right: int) -> "Retrieval":
        """Compute the measures, where `found` of the gold items have a right prediction."""
        precision = right / max(predicted, 1)
        recall = found / max(gold, 1)
        return Retrieval(precision, recall, 2 * precision * recall / (precision + recall or 1), gold, predicted, right)


@dataclass(frozen=True)
class PredictedMention:
    """A mention that the model gives in a gold document."""

    id: str  # the document's
    start: int
    end: int
    text: str
    concept: str
    confidence: float
    is_right: bool


@dataclass(frozen=True)
class MentionScores:
    """The scores of a terminology's run on gold documents. These are the fields of `evaluate --json`."""

    documents: int
    precision: float  # by mention, as are the next two
    recall: float
    f1: float
    by_mention: Retrieval
    by_document: Retrieval  # of each document's set of concepts
    calibration_error: float  # of the predicted mentions, over ten equal ranges of confidence
    ranges: list[CalibrationBin]
    false_mentions: dict[str, int]  # the commonest, as they are written
    missed_mentions: dict[str, int]


def gold_places(gold: GoldText, links: Links, spans: Ints) -> list[tuple[int, int, int]]:
    """Return the gold document, the start and the end of each of the spans with these ascending indices."""
    places = links.positions(spans)
    ends = places.doc_start + places.ends() - places.start
    columns = gold.document_of_window[places.document], places.doc_start, ends
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _by_document(gold: GoldText, predicted: set[tuple[int, int]]) -> Retrieval:
    """Score pairs of a document and a concept. A gold mention with several concepts is found by any of them."""
    wanted: dict[int, set[frozenset[object]]] = defaultdict(set)
    for number, document in enumerate(gold.documents):
        for mention in document.mentions:
            wanted[number].add(frozenset(gold.concepts[number, mention.start, mention.end] or mention.concepts))
    pairs = [[(number, concept) for concept in concepts] for number, sets in wanted.items() for concepts in sets]
    found = sum(not predicted.isdisjoint(alternatives) for alternatives in pairs)
    right = predicted.intersection(pair for alternatives in pairs for pair in alternatives)
    return Retrieval.of(len(pairs), found, len(predicted), len(right))


def _ranges(mentions: list[PredictedMention]) -> list[CalibrationBin]:
    confidence = np.array([mention.confidence for mention in mentions])
    is_right = np.array([mention.is_right for mention in mentions])
    index = np.minimum(confidence * _BINS, _BINS - 1).astype(np.int64)
    bins = (index == number for number in np.unique(index))
    return [
        CalibrationBin(int(rows.sum()), float(confidence[rows].mean()), float(is_right[rows].mean())) for rows in bins
    ]


def score_mentions(linker: Linker, gold: GoldText) -> tuple[MentionScores, list[PredictedMention]]:
    """Label the gold's documents, and return the scores and the predicted mentions."""
    links = linker.link(gold.text)
    spans = np.flatnonzero(links.is_mention)
    places = gold_places(gold, links, spans)
    concepts = links.concept[spans].tolist()
    ids = linker.terminology.id.take(links.concept[spans]).to_pylist()
    mentions = []
    found = set()
    for place, concept, id_, confidence in zip(places, concepts, ids, links.confidence[spans].tolist(), strict=True):
        number, start, end = place
        document = gold.documents[number]
        is_right = concept in gold.concepts.get(place, ())
        written = document.text[start:end]
        mentions.append(PredictedMention(document.id, start, end, written, id_, round(confidence, 4), is_right))
        if is_right:
            found.add(place)

    total = sum(len(document.mentions) for document in gold.documents)
    by_mention = Retrieval.of(total, len(found), len(mentions), len(found))
    ranges = _ranges(mentions)
    error = sum(count * abs(confidence - accuracy) for count, confidence, accuracy in ranges) / max(len(mentions), 1)
    missed = Counter(
        gold.documents[number].text[start:end] for number, start, end in sorted(gold.concepts.keys() - found)
    )
    scores = MentionScores(
        documents=len(gold.documents),
        precision=by_mention.precision,
        recall=by_mention.recall,
        f1=by_mention.f1,
        by_mention=by_mention,
        by_document=_by_document(gold, {(place[0], concept) for place, concept in zip(places, concepts, strict=True)}),
        calibration_error=error,
        ranges=ranges,
        false_mentions=dict(Counter(given.text for given in mentions if not given.is_right).most_common(_NAMED_ERRORS)),
        missed_mentions=dict(missed.most_common(_NAMED_ERRORS)),
    )
    return scores, mentions

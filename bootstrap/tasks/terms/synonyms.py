"""Propose new synonyms: the phrases that a run labels as a concept, and that are not among its names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from ...inventory.verdicts import Verdict
from ...terminology.terminology import Terminology
from .candidates import MatchOrigin
from .linking import NO_CONCEPT, ORIGINS

_PROPOSING = [ORIGINS[origin] for origin in (MatchOrigin.VARIANT, MatchOrigin.ABBREVIATION, MatchOrigin.ENCODER)]


@dataclass(frozen=True)
class Synonym:
    """A phrase of the corpus that may be added to a concept's names. The fields are the columns of its export."""

    id: str
    name: str  # the concept's preferred one
    synonym: str  # its commonest spelling
    mentions: int
    confidence: float  # their mean
    origin: str
    accepted: bool  # whether a reviewer has said that it counts as a name of this concept


def _plain(written: str) -> str:
    return " ".join(written.split())


def _reviewed(verdicts: Sequence[Verdict], terminology: Terminology) -> dict[str, str | None]:
    """Map each name that a reviewer has judged, in lower case, to the current id of its concept, or to None."""
    of_names = [verdict for verdict in verdicts if verdict.item.matches]
    concepts = terminology.concepts_of(pa.array([verdict.sense or "" for verdict in of_names], pa.string()))
    reviewed = {}
    for verdict, concept in zip(of_names, concepts.tolist(), strict=True):
        written = _plain(verdict.item.text[verdict.item.start : verdict.item.end]).lower()
        reviewed[written] = None if concept == NO_CONCEPT else str(terminology.id[concept])
    return reviewed


def proposed_synonyms(
    labels: Iterable[pa.Table], verdicts: Sequence[Verdict], terminology: Terminology
) -> list[Synonym]:
    """List the unlisted phrases in tables of labels: the accepted, then the commonest. Rejected ones are left out."""
    spellings: dict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    confidences: dict[tuple[str, str], float] = defaultdict(float)
    for table in labels:
        rows = table.filter(pc.is_in(table["origin"], pa.array(_PROPOSING)))
        for row in rows.select(["text", "start", "end", "sense", "confidence", "origin"]).to_pylist():
            written = _plain(row["text"][row["start"] : row["end"]])
            spellings[row["sense"], written.lower()][written, row["origin"]] += 1
            confidences[row["sense"], written.lower()] += row["confidence"]

    reviewed = _reviewed(verdicts, terminology)
    names = terminology.preferred_name.take(
        terminology.concepts_of(pa.array([id_ for id_, _ in spellings], pa.string()))
    )
    synonyms = []
    for ((id_, lower), counts), name in zip(spellings.items(), names.to_pylist(), strict=True):
        if reviewed.get(lower, id_) == id_:
            (written, origin), _ = counts.most_common(1)[0]
            confidence = round(confidences[id_, lower] / counts.total(), 4)
            synonyms.append(Synonym(id_, name, written, counts.total(), confidence, origin, lower in reviewed))
    return sorted(synonyms, key=lambda synonym: (not synonym.accepted, -synonym.mentions, synonym.id, synonym.synonym))

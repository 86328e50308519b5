"""Beam's counters, in the namespace `sensegrow`."""

import logging
from collections import Counter
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
from apache_beam.metrics import Metrics, MetricsFilter

from sensegrow.bootstrap.corpus.documents import Document
from sensegrow.bootstrap.tagging.labels import is_of_texts

NAMESPACE = "sensegrow"
_LOG = logging.getLogger(NAMESPACE)
DOCUMENTS, UNREADABLE, OCCURRENCES, LABELS, REJECTS = (
    Metrics.counter(NAMESPACE, name) for name in ("documents", "unreadable", "occurrences", "labels", "rejects")
)


def count_documents(documents: Iterable[Document]) -> None:
    DOCUMENTS.inc(sum(not document.part for document in documents))


def count_rows(table: pa.Table) -> None:
    OCCURRENCES.inc(len(table))
    unanswered = table["label" if is_of_texts(table) else "sense"].null_count
    REJECTS.inc(unanswered)
    LABELS.inc(len(table) - unanswered)


def totals(result: Any) -> dict[str, int]:
    """The counters of a pipeline that has ended."""
    found: Counter[str] = Counter()
    for each in result.metrics().query(MetricsFilter().with_namespace(NAMESPACE))["counters"]:
        found[each.key.metric.name] += each.result
    return dict(sorted(found.items()))


def log_counters(title: str, result: Any) -> None:
    if _LOG.isEnabledFor(logging.INFO) and (found := totals(result)):
        _LOG.info("%s: %s", title, ", ".join(f"{name} {count}" for name, count in found.items()))

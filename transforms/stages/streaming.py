"""The unbounded pipeline of `stream`: one fused chain, because the local runner cannot stream across a shuffle."""

import logging
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import apache_beam as beam
from apache_beam.io.restriction_trackers import OffsetRange, OffsetRestrictionTracker
from apache_beam.utils.timestamp import Duration

from sensegrow.bootstrap.core.errors import SensegrowError
from sensegrow.bootstrap.corpus.documents import Document
from sensegrow.bootstrap.streaming.arrivals import Arrival
from sensegrow.bootstrap.streaming.tickets import ArrivalResult, StreamSettings, Ticket, TicketDesk, label_ticket
from sensegrow.bootstrap.tagging.labeller import LabelledBatch
from sensegrow.bootstrap.text.languages import expected_code
from sensegrow.rules.serving import Follower, Serving

from .plumbing import UNREADABLE_COUNTER, Distribute, WithLoaded, count_rows
from .text import counted_and_prepared

_TRIES_ALONE = 3  # at a single file that kills its worker
_Results = list[ArrivalResult] | None  # of each arrival; None if the desk closed first


class _UnsplittableTracker(OffsetRestrictionTracker):
    """Lets the runner defer the rest of a lane (a queue of work), but not split it between workers."""

    def try_split(self, fraction_of_remainder: float) -> Any:
        return None if fraction_of_remainder else super().try_split(0)

    def is_bounded(self) -> bool:
        return False


class _TicketNumbers(beam.RestrictionProvider):
    def initial_restriction(self, lane: int) -> OffsetRange:
        return OffsetRange(0, sys.maxsize)

    def create_tracker(self, restriction: OffsetRange) -> _UnsplittableTracker:
        return _UnsplittableTracker(restriction)

    def restriction_size(self, lane: int, restriction: OffsetRange) -> int:
        return 1

    def truncate(self, lane: int, restriction: OffsetRange) -> None:
        """Return no remaining work, so that a job that is being drained takes no more files."""


class _FollowLane(beam.DoFn):
    """Emit `(lane, number)` for each ticket (a batch of files) put in a lane (a work queue), until the stream stops.

    On a cluster an idle lane gives its worker back. The local runner would then wait for every other lane's bundle, so
    there the lane keeps its worker.
    """

    def __init__(self, desk: TicketDesk, keeps_worker: bool) -> None:
        self._desk = desk
        self._keeps_worker = keeps_worker

    @beam.DoFn.unbounded_per_element()
    def process(
        self,
        lane: int,
        tracker: Any = beam.DoFn.RestrictionParam(_TicketNumbers()),  # noqa: B008
    ) -> Iterator[tuple[int, int]]:
        desk = self._desk
        number = max(tracker.current_restriction().start, desk.done(lane))
        while desk.is_open():
            if desk.has_ticket(lane, number):
                if not tracker.try_claim(number):
                    return
                yield lane, number
                number += 1
            elif self._keeps_worker:
                time.sleep(desk.pause)
            else:
                tracker.defer_remainder(Duration(micros=int(desk.pause * 1e6)))
                return
        tracker.try_claim(sys.maxsize)


def _load_and_warm(settings: StreamSettings) -> Follower:
    """Load the model and label a sentence, so that the first file waits for neither the model nor the compiler."""
    follower = Follower(settings.run, settings.trust_rules, settings.encoder, settings.options.documents)
    follower.latest().labeller.warm()
    return follower


def _label(documents: list[Document], serving: Serving, settings: StreamSettings) -> LabelledBatch:
    text = counted_and_prepared(documents, serving.labeller.language)
    labelled = serving.labeller.label(text, settings.options.keep, settings.min_confidence)
    count_rows(labelled.table)
    return labelled


def _failure(arrival: Arrival, cause: str) -> ArrivalResult:
    warning = f"{arrival.source}: labelling failed ({cause}); it is tried again when the stream next starts"
    return ArrivalResult(warnings=[warning], failed=True)


def _label_files(ticket: Ticket, serving: Serving, desk: TicketDesk, settings: StreamSettings) -> _Results:
    """Label a batch of files, and return a result for each; None if the stream stopped first.

    A fault of the machine is raised and stops the stream; one that a file causes fails only that file.
    """
    try:
        return label_ticket(
            ticket,
            settings,
            serving.forgotten,
            serving.known_from_earlier,
            expected_code(serving.labeller.language.name),
            partial(_label, serving=serving, settings=settings),
            desk.is_open,
        )
    except (OSError, SensegrowError):
        raise
    except Exception as error:
        if len(ticket.arrivals) == 1:
            logging.getLogger(__name__).info("labelling %s failed", ticket.arrivals[0].source, exc_info=True)
            return [_failure(ticket.arrivals[0], f"{type(error).__name__}: {error}")]
    singly = [_label_files(Ticket([arrival]), serving, desk, settings) for arrival in ticket.arrivals]
    return [result[0] for result in singly if result] if all(singly) else None


def _label_with_retry_limit(
    ticket: Ticket, ticket_id: tuple[int, int], serving: Serving, desk: TicketDesk, settings: StreamSettings
) -> _Results:
    """Label a batch of files on a cluster, which retries failures (Dataflow for ever).

    A retry labels each file alone, and gives up on a file that keeps killing its worker.
    """
    with desk.counting_tries(*ticket_id) as earlier:
        if not earlier:
            return _label_files(ticket, serving, desk, settings)
        results = []
        for arrival in ticket.arrivals:
            with desk.counting_tries(*ticket_id, arrival.sha256) as failures:
                if failures >= _TRIES_ALONE:
                    results.append(_failure(arrival, "it stopped its worker each time"))
                    continue
                alone = _label_files(replace(ticket, arrivals=[arrival]), serving, desk, settings)
                if not alone:
                    return None
                results += alone
        return results


def _work(
    follower: Follower, ticket_id: tuple[int, int], desk: TicketDesk, settings: StreamSettings, local: bool
) -> list[None]:
    if not desk.has_ticket(*ticket_id):
        return []
    ticket = desk.ticket(*ticket_id)
    serving = follower.latest()
    if local:
        results = _label_files(ticket, serving, desk, settings)
    else:
        results = _label_with_retry_limit(ticket, ticket_id, serving, desk, settings)
    if results:
        UNREADABLE_COUNTER.inc(sum(result.lost for result in results))
        desk.answer(*ticket_id, results)
    return []


def build_stream(pipeline: beam.Pipeline, desk: TicketDesk, settings: StreamSettings, local: bool = False) -> None:
    """Add to a pipeline the steps that poll each work queue of `desk`, and label the files that are put there."""
    lanes = pipeline | "Lanes" >> beam.Create([(lane, lane) for lane in range(desk.lanes)], reshuffle=False)
    if local:
        lanes = lanes | Distribute()
    tickets = lanes | beam.Values() | "Tickets" >> beam.ParDo(_FollowLane(desk, local))
    work = partial(_work, desk=desk, settings=settings, local=local)
    _ = tickets | "Label" >> beam.ParDo(WithLoaded(partial(_load_and_warm, settings), work))

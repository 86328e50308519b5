"""The unbounded pipeline of `stream`. It is one fused chain, because the local runner streams through no shuffle."""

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
from sensegrow.bootstrap.tagging.labelling import Labelled
from sensegrow.bootstrap.text.languages import expected_code
from sensegrow.rules.serving import Follower, Serving

from . import plumbing
from .plumbing import Distribute, WithLoaded
from .text import counted_and_prepared

_TRIES_ALONE = 3
_Results = list[ArrivalResult] | None  # of each arrival; None if the desk closed first


class _InOrder(OffsetRestrictionTracker):
    """A tracker that lets the rest of a lane be put off, but not shared."""

    def try_split(self, fraction_of_remainder: float) -> Any:
        return None if fraction_of_remainder else super().try_split(0)

    def is_bounded(self) -> bool:
        return False


class _TicketNumbers(beam.RestrictionProvider):
    def initial_restriction(self, lane: int) -> OffsetRange:
        return OffsetRange(0, sys.maxsize)

    def create_tracker(self, restriction: OffsetRange) -> _InOrder:
        return _InOrder(restriction)

    def restriction_size(self, lane: int, restriction: OffsetRange) -> int:
        return 1

    def truncate(self, lane: int, restriction: OffsetRange) -> None:
        """A drained job takes no more tickets."""


class _FollowLane(beam.DoFn):
    """Give each ticket of a lane as it is issued, until the desk closes.

    A cluster gets its worker back whenever there is none. The local runner would then wait for every other lane's
    bundle, so there the lane keeps its worker.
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


def _warm(orders: StreamSettings) -> Follower:
    """Load the model and label a sentence, so that the first file waits for neither the model nor the compiler."""
    follower = Follower(orders.run, orders.trust_rules, orders.encoder, orders.options.documents)
    follower.latest().labeller.warm()
    return follower


def _label(documents: list[Document], serving: Serving, orders: StreamSettings) -> Labelled:
    text = counted_and_prepared(documents, serving.labeller.language)
    labelled = serving.labeller.label(text, orders.options.keep, orders.min_confidence)
    plumbing.count_rows(labelled.table)
    return labelled


def _failed(arrival: Arrival, cause: str) -> ArrivalResult:
    warning = f"{arrival.source}: labelling failed ({cause}); it is tried again when the stream next starts"
    return ArrivalResult(warnings=[warning], failed=True)


def _results(ticket: Ticket, serving: Serving, desk: TicketDesk, orders: StreamSettings) -> _Results:
    """Label a ticket's files. A fault of the machine stops the stream; one that a file causes costs it alone."""
    try:
        return label_ticket(
            ticket,
            orders,
            serving.forgotten,
            serving.known_from_earlier,
            expected_code(serving.labeller.language.name),
            partial(_label, serving=serving, orders=orders),
            desk.is_open,
        )
    except (OSError, SensegrowError):
        raise
    except Exception as error:
        if len(ticket.arrivals) == 1:
            logging.getLogger(__name__).info("labelling %s failed", ticket.arrivals[0].source, exc_info=True)
            return [_failed(ticket.arrivals[0], f"{type(error).__name__}: {error}")]
    singly = [_results(Ticket([arrival]), serving, desk, orders) for arrival in ticket.arrivals]
    return [each[0] for each in singly if each] if all(singly) else None


def _despite_retries(
    ticket: Ticket, place: tuple[int, int], serving: Serving, desk: TicketDesk, orders: StreamSettings
) -> _Results:
    """A cluster tries a failed ticket again, and Dataflow for ever. So its files are then done singly, a few times."""
    with desk.trying(*place) as earlier:
        if not earlier:
            return _results(ticket, serving, desk, orders)
        results = []
        for arrival in ticket.arrivals:
            with desk.trying(*place, arrival.sha256) as failures:
                if failures >= _TRIES_ALONE:
                    results.append(_failed(arrival, "it stopped its worker each time"))
                elif alone := _results(replace(ticket, arrivals=[arrival]), serving, desk, orders):
                    results += alone
                else:
                    return None
        return results


def _work(
    follower: Follower, place: tuple[int, int], desk: TicketDesk, orders: StreamSettings, local: bool
) -> list[None]:
    if not desk.has_ticket(*place):
        return []
    ticket = desk.ticket(*place)
    serving = follower.latest()
    results = (
        _results(ticket, serving, desk, orders) if local else _despite_retries(ticket, place, serving, desk, orders)
    )
    if results:
        plumbing.UNREADABLE_COUNTER.inc(sum(result.lost for result in results))
        desk.answer(*place, results)
    return []


def build_stream(pipeline: beam.Pipeline, desk: TicketDesk, orders: StreamSettings, local: bool = False) -> None:
    lanes = pipeline | "Lanes" >> beam.Create([(lane, lane) for lane in range(desk.lanes)], reshuffle=False)
    tickets = (
        (lanes | Distribute() if local else lanes) | beam.Values() | "Tickets" >> beam.ParDo(_FollowLane(desk, local))
    )
    work = partial(_work, desk=desk, orders=orders, local=local)
    _ = tickets | "Label" >> beam.ParDo(WithLoaded(partial(_warm, orders), work))

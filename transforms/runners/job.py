"""A pipeline that is running: wait for it, or cancel it."""

import queue
import re
import threading
import time
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam
import grpc

from sensegrow.bootstrap.core.errors import DamageError, InputError, SensegrowError, StoreError
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.storage import lock

from ..stages import metrics
from . import cancelling

_CANCEL_SECONDS = 120
# A worker's error reaches the driver as text.
_OUR_ERRORS = {kind.__name__: kind for kind in (InputError, DamageError, StoreError, SensegrowError)}
_WORKER_ERROR = re.compile(
    rf"\b{re.escape(InputError.__module__)}\.({'|'.join(_OUR_ERRORS)}): (.*?)(?: \[while running .*)?$", re.MULTILINE
)


@dataclass(frozen=True)
class Job:
    """A pipeline that is running."""

    title: str
    outcome: queue.Queue[Any] = field(default_factory=queue.Queue)  # Beam's result, or an error
    pipelines: list[beam.Pipeline] = field(default_factory=list)  # its own, once that is built
    ended: threading.Event = field(default_factory=threading.Event)
    given_up: threading.Event = field(default_factory=threading.Event)  # on cancelling it

    def ends_within(self, seconds: float) -> bool:
        """Whether the job ends in this time. If it fails, its error is raised."""
        lock.raise_if_lease_lost()
        try:
            outcome = self.outcome.get(timeout=seconds)
        except queue.Empty:
            return False
        if not isinstance(outcome, BaseException):
            metrics.log_counters(self.title, outcome)
            return True
        cause = _WORKER_ERROR.search(f"{type(outcome).__module__}.{type(outcome).__name__}: {outcome}")
        if cause:
            raise _OUR_ERRORS[cause[1]](cause[2]) from outcome
        if isinstance(outcome, grpc.FutureTimeoutError):
            raise SensegrowError("the job server does not answer; start it, or check --job_endpoint") from outcome
        raise outcome

    def _ask_to_cancel(self, reporter: Reporter) -> None:
        """Ask until the cluster has heard. A job that is still being submitted has no result yet."""
        while not self.ended.wait(0.2):
            for pipeline in self.pipelines:
                try:
                    if hasattr(pipeline, "result") and cancelling.try_to_cancel(pipeline.options, pipeline.result):
                        return
                except Exception as error:
                    reporter.warn(f"the cluster did not take the request ({type(error).__name__}: {error!s:.200})")
                    self.given_up.set()
                    return

    def cancel(self, reporter: Reporter) -> None:
        """Stop the job on its cluster, unless it has ended, and wait for that."""
        if self.ended.is_set():
            return
        reporter.say(f'Cancelling "{self.title}" on the cluster; a second Ctrl-C leaves it running')
        threading.Thread(target=self._ask_to_cancel, args=(reporter,), daemon=True).start()
        deadline = time.monotonic() + _CANCEL_SECONDS
        while not (self.ended.wait(0.1) or self.given_up.is_set()) and time.monotonic() < deadline:
            pass
        for options in (pipeline.options for pipeline in self.pipelines):
            advice = f"the job {cancelling.job_name(options)} may still be running; cancel it on the cluster"
            if cancelling.may_outlive_cancel(options):
                reporter.warn(f"{advice}. With --flink_master HOST:PORT, Ctrl-C does that")
            elif not self.ended.is_set():
                reporter.warn(advice)

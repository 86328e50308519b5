"""A local worker: Beam's own, in a process that was forked once all this had been imported."""

import threading

import grpc
from apache_beam.runners.worker import sdk_worker_main
from numba.core.registry import cpu_target

import sensegrow.transforms.jobs.tag
import sensegrow.transforms.tasks.classes
import sensegrow.transforms.tasks.induction  # noqa: F401

from .runners.patches import remember_signatures

cpu_target.target_context.refresh()  # loading any compiled loop does this first, and it is slow
remember_signatures()


def _unless_the_driver_is_gone(failure: threading.ExceptHookArgs) -> None:
    if not isinstance(failure.exc_value, grpc.RpcError):
        threading.__excepthook__(failure)


def main() -> None:
    threading.excepthook = _unless_the_driver_is_gone
    sdk_worker_main.main([])

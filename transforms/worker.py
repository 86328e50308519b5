"""The entry point of a local worker: Beam's SDK worker, in a process forked after these slow imports."""

import threading

import grpc
from apache_beam.runners.worker import sdk_worker_main
from numba.core.registry import cpu_target

import sensegrow.transforms.jobs.tag
import sensegrow.transforms.tasks.classes
import sensegrow.transforms.tasks.induction  # noqa: F401

from .runners.patches import remember_signatures

cpu_target.target_context.refresh()  # numba does this before it loads any kernel, and it is slow
remember_signatures()


def _report_unless_disconnected(failure: threading.ExceptHookArgs) -> None:
    if not isinstance(failure.exc_value, grpc.RpcError):
        threading.__excepthook__(failure)


def main() -> None:
    """Serve as a Beam worker until the driver closes the connection."""
    threading.excepthook = _report_unless_disconnected
    sdk_worker_main.main([])

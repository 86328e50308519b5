"""Temporary folders for a user's text: closed to other users, and removed however the process ends."""

import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from types import FrameType

from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.retrying import best_effort

# Nothing is written to its input, so `read` returns only once the process that started it has died.
_WATCHDOG = 'trap "" HUP INT TERM; read -r line; rm -rf -- "$1"'
_IN_USE: list[str] = []
os.register_at_fork(after_in_child=_IN_USE.clear)  # a child that is terminated leaves its parent's folders


def _remove(folder: str) -> None:
    with best_effort():
        files.clear(folder, lambda _: True)


def _terminate(number: int, _: FrameType | None) -> None:
    """Remove the folders in use, and then die of the signal as if there were no handler."""
    for folder in list(_IN_USE):
        _remove(folder)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


@contextlib.contextmanager
def _handling_sigterm() -> Iterator[None]:
    """Handle SIGTERM in the block, unless the program does so itself. Only the main thread can."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _terminate)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGTERM) is _terminate:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextlib.contextmanager
def _watched(folder: str) -> Iterator[None]:
    """Keep a process that removes a local folder if this one dies in the block, even by SIGKILL."""
    command = ["/bin/sh", "-c", _WATCHDOG, "sensegrow-watchdog", folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()


@contextlib.contextmanager
def private_folder(folder: str) -> Iterator[None]:
    """Make a folder for the time of the block. One in an object store has its bucket's permissions, and no watchdog."""
    with contextlib.ExitStack() as stack:
        if files.is_local(folder):
            os.makedirs(folder, 0o700, exist_ok=True)
            os.chmod(folder, 0o700)
            stack.enter_context(_watched(folder))
        stack.enter_context(_handling_sigterm())
        _IN_USE.append(folder)
        stack.callback(_IN_USE.remove, folder)
        stack.callback(_remove, folder)
        yield

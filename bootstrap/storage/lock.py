"""One writer for a folder at a time."""

import contextlib
import errno
import fcntl
import os
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass

from ..core.errors import InputError
from . import files, lease

_HELD = ContextVar[frozenset[str]]("the folders that this thread holds in `one_at_a_time`", default=frozenset())


@dataclass(frozen=True)
class Claim:
    """What a child process needs to write in the holder's place."""

    descriptors: tuple[int, ...] = ()  # the lock lasts while any process has them open
    lease: str = ""


def _take(folder: str, stack: contextlib.ExitStack, how: int = fcntl.LOCK_EX | fcntl.LOCK_NB) -> int:
    """Lock a local folder. The system drops the lock however its process ends, so there is never a stale one."""
    descriptor = os.open(folder, os.O_RDONLY)
    stack.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, how)
    except OSError as error:
        if error.errno != errno.EBADF:
            raise
        # NFS locks only what is open for writing.
        descriptor = stack.enter_context(open(os.path.join(folder, ".lock"), "a")).fileno()  # noqa: SIM115
        fcntl.flock(descriptor, how)
    return descriptor


def _remove_if_empty(path: str) -> None:
    with contextlib.suppress(OSError):
        os.rmdir(path)


def _claim(folder: str, stack: contextlib.ExitStack) -> Claim:
    path = files.absolute(folder)
    found = files.entry(path)
    if found.is_file:
        raise InputError(f"--out {folder} is a file, and not a run; give a folder")
    if not files.is_local(folder):
        return Claim(lease=stack.enter_context(lease.hold(path)))
    os.makedirs(path, exist_ok=True)
    claim = Claim((_take(path, stack),))
    if not found.is_folder:
        stack.callback(_remove_if_empty, path)
    return claim


@contextlib.contextmanager
def sole_writer(folder: str) -> Iterator[Claim]:
    """Lock a folder for writing. It is made if need be, and removed again if it stays empty."""
    with contextlib.ExitStack() as stack:
        try:
            claim = _claim(folder, stack)
        except BlockingIOError:
            raise InputError(
                f"{folder} is locked: another sensegrow is writing to it; wait for that one to end, or stop it"
            ) from None
        yield claim


@contextlib.contextmanager
def one_at_a_time(folder: str) -> Iterator[None]:
    """Wait until no other thread or process holds this folder. It may be nested. An object store has no such lock."""
    with contextlib.ExitStack() as stack:
        if files.is_local(folder) and folder not in _HELD.get() and files.is_folder(folder):
            descriptor = _take(folder, stack, fcntl.LOCK_EX)
            stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # or a forked worker would keep it
            stack.callback(_HELD.reset, _HELD.set(_HELD.get() | {folder}))
        yield

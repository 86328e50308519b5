"""One writer for a folder at a time.

One writer for a folder of an object store, which has no locks.

A writer puts an object of its own in the folder and then lists the folder, so of two that start together at least one
sees the other. It writes the object again and again. One that was not written for a lease's length, by the store's
clock, has lapsed and is removed by the next writer.
"""

import contextlib
import errno
import fcntl
import os
import re
import threading
import time
import uuid
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field

from ..core.errors import InputError, SensegrowError
from . import files
from .retrying import best_effort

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
        return Claim(lease=stack.enter_context(hold_lease(path)))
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
def waiting_lock(folder: str) -> Iterator[None]:
    """Wait until no other thread or process holds this folder. It may be nested. An object store has no such lock."""
    with contextlib.ExitStack() as stack:
        if files.is_local(folder) and folder not in _HELD.get() and files.is_folder(folder):
            descriptor = _take(folder, stack, fcntl.LOCK_EX)
            stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # or a forked worker would keep it
            stack.callback(_HELD.reset, _HELD.set(_HELD.get() | {folder}))
        yield


_NAME = re.compile(r"\.lease-[0-9a-f]{32}-\d+")
_NOTE = b"A sensegrow is writing to this folder.\n"
_RENEWALS = 6  # in a lease's length
_LEASES: dict[str, "_Lease"] = {}


def _length() -> int:
    written = os.environ.get("SENSEGROW_LEASE_SECONDS", "30")
    if not written.isdecimal() or int(written) < 3:
        raise InputError(f"SENSEGROW_LEASE_SECONDS={written}: must be a whole number, 3 or more")
    return int(written)


def _lasts(name: str) -> int:
    return int(name.rpartition("-")[2])


@dataclass
class _Lease:
    folder: str
    name: str  # ends in its length, which its rivals must respect
    lost: bool = False
    _renewing: threading.Lock = field(default_factory=threading.Lock)

    @property
    def path(self) -> str:
        return files.join(self.folder, self.name)

    def _written(self) -> dict[str, float]:
        inside = files.entries(self.folder)
        return {name: entry.written for name, entry in inside.items() if entry and _NAME.fullmatch(name)}

    def _rivals(self) -> dict[str, float]:
        """Announce this lease, and give the live others."""
        files.write(self.path, _NOTE)
        written = self._written()
        now = written.pop(self.name)
        for name in [name for name, then in written.items() if now - then > _lasts(name)]:
            files.remove(files.join(self.folder, name))
            del written[name]
        return written

    def take(self) -> bool:
        """Wait for a lease that is no longer renewed to lapse; give up on one that is."""
        while rivals := self._rivals():
            files.remove(self.path)
            deadline = time.monotonic() + max(map(_lasts, rivals))
            while time.monotonic() < deadline and (now := self._written()):
                if now != rivals:
                    return False
                time.sleep(0.5)
        return True

    def renew(self) -> None:
        with self._renewing:
            self.lost = self.lost or not files.exists(self.path)
            if not self.lost:
                files.write(self.path, _NOTE)


def _keep(lease: _Lease, ended: threading.Event) -> None:
    while not (lease.lost or ended.wait(_lasts(lease.name) / _RENEWALS)):
        with best_effort():  # the next try, or the next commit, finds out what came of it
            lease.renew()


@contextlib.contextmanager
def inherit_lease(folder: str, name: str) -> Iterator[None]:
    """Commit under a lease that this process, or its parent, renews."""
    _LEASES[folder] = _Lease(folder, name)
    try:
        yield
    finally:
        del _LEASES[folder]


@contextlib.contextmanager
def hold_lease(folder: str) -> Iterator[str]:
    """Hold a folder's lease, and give its name. Raises `BlockingIOError` if another writer is at work."""
    name = f".lease-{uuid.uuid4().hex}-{_length()}"
    if not _Lease(folder, name).take():
        raise BlockingIOError
    with inherit_lease(folder, name):
        keeper = threading.Thread(target=_keep, args=(_LEASES[folder], ended := threading.Event()), daemon=True)
        keeper.start()
        try:
            yield name
        finally:
            ended.set()
            keeper.join()
            with best_effort():  # it then lapses
                files.remove(_LEASES[folder].path)


def raise_if_lease_lost() -> None:
    """Raise if a lease of this process is known to be lost. The store is not asked."""
    for lease in list(_LEASES.values()):
        if lease.lost:
            raise SensegrowError(
                f"{lease.folder}: this writer was silent for over {_lasts(lease.name)} s, and another took its place; "
                "run the command again once that one has ended, or raise SENSEGROW_LEASE_SECONDS"
            )


def confirm_lease(folder: str) -> None:
    """Renew the folder's lease just before a commit, and raise if it is lost."""
    if lease := _LEASES.get(folder):
        lease.renew()
        raise_if_lease_lost()

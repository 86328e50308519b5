"""Allow one writer for a folder at a time: by `flock` on a local folder, and by a lease in an object store.

To take a lease, a writer puts an object of its own in the folder and then lists the folder, so of two writers that
start together at least one sees the other. It renews the lease by rewriting the object. A lease that has not been
renewed for its duration, by the store's clock, has expired and is removed by the next writer.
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

_LEASE_NAME = re.compile(r"\.lease-[0-9a-f]{32}-\d+")
_LEASE_CONTENT = b"A sensegrow is writing to this folder.\n"
_RENEWALS = 6  # within one lease duration
_LEASES: dict[str, "_Lease"] = {}  # those that this process holds, by folder
_LOCKED_FOLDERS = ContextVar[frozenset[str]]("what this thread holds in `waiting_lock`", default=frozenset())


@dataclass(frozen=True)
class Claim:
    """What a child process needs in order to write to a folder that its parent has locked."""

    descriptors: tuple[int, ...] = ()  # the lock lasts while any process has them open
    lease: str = ""  # the name of the lease object, for a folder in an object store


def _flock_folder(folder: str, stack: contextlib.ExitStack, how: int = fcntl.LOCK_EX | fcntl.LOCK_NB) -> int:
    """Lock a local folder until `stack` closes, and return the descriptor that holds the lock.

    The system drops the lock however the process ends, so it is never stale.
    """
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


def _claim_folder(folder: str, stack: contextlib.ExitStack) -> Claim:
    path = files.absolute(folder)
    before = files.entry(path)
    if before.is_file:
        raise InputError(f"--out {folder} is a file, and not a run; give a folder")
    if not files.is_local(folder):
        return Claim(lease=stack.enter_context(_hold_lease(path)))
    os.makedirs(path, exist_ok=True)
    claim = Claim((_flock_folder(path, stack),))
    if not before.is_folder:
        stack.callback(_remove_if_empty, path)
    return claim


@contextlib.contextmanager
def sole_writer(folder: str) -> Iterator[Claim]:
    """Lock a folder for writing, or raise `InputError` if another writer has it.

    A local folder is created if necessary, and then removed again if it stays empty.
    """
    with contextlib.ExitStack() as stack:
        try:
            claim = _claim_folder(folder, stack)
        except BlockingIOError:
            raise InputError(
                f"{folder} is locked: another sensegrow is writing to it; wait for that one to end, or stop it"
            ) from None
        yield claim


@contextlib.contextmanager
def waiting_lock(folder: str) -> Iterator[None]:
    """Lock a local folder, waiting until no other thread or process holds it. The lock is re-entrant.

    It does nothing for a missing folder or one in an object store.
    """
    with contextlib.ExitStack() as stack:
        if files.is_local(folder) and folder not in _LOCKED_FOLDERS.get() and files.is_folder(folder):
            descriptor = _flock_folder(folder, stack, fcntl.LOCK_EX)
            stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # or a forked worker would keep it
            stack.callback(_LOCKED_FOLDERS.reset, _LOCKED_FOLDERS.set(_LOCKED_FOLDERS.get() | {folder}))
        yield


def _configured_duration() -> int:
    value = os.environ.get("SENSEGROW_LEASE_SECONDS", "30")
    if not value.isdecimal() or int(value) < 3:
        raise InputError(f"SENSEGROW_LEASE_SECONDS={value}: must be a whole number, 3 or more")
    return int(value)


def _duration_of(name: str) -> int:
    return int(name.rpartition("-")[2])


@dataclass
class _Lease:
    """One writer's lease object in a folder of an object store."""

    folder: str
    name: str  # ends in the lease's duration in seconds, which other writers must respect
    lost: bool = False
    _renewed: float = field(default_factory=time.time)  # by the wall clock, which also runs while a machine sleeps
    _renewing: threading.Lock = field(default_factory=threading.Lock)

    @property
    def path(self) -> str:
        return files.join(self.folder, self.name)

    def _write_times(self) -> dict[str, float]:
        """Map each lease object in the folder to the time of its last write."""
        entries = files.entries(self.folder)
        return {name: entry.written for name, entry in entries.items() if entry and _LEASE_NAME.fullmatch(name)}

    def _announce(self) -> dict[str, float]:
        """Write this lease's object, remove the expired ones, and return the write times of the other live ones."""
        files.write(self.path, _LEASE_CONTENT)
        written = self._write_times()
        now = written.pop(self.name)
        expired = [name for name, then in written.items() if now - then > _duration_of(name)]
        for name in expired:
            files.remove(files.join(self.folder, name))
            del written[name]
        return written

    def take(self) -> bool:
        """Acquire the lease, waiting for abandoned ones to expire. Return False if another writer is active."""
        while rivals := self._announce():
            files.remove(self.path)
            deadline = time.monotonic() + max(map(_duration_of, rivals))
            while time.monotonic() < deadline:
                current = self._write_times()
                if not current:
                    break
                if current != rivals:
                    return False
                time.sleep(0.5)
        return True

    def renew(self) -> None:
        """Rewrite the lease's object, or mark the lease as lost if another writer has removed it."""
        with self._renewing:
            started = time.time()
            self.lost = self.lost or not files.exists(self.path)
            if self.lost:
                return
            files.write(self.path, _LEASE_CONTENT)
            if time.time() - self._renewed > _duration_of(self.name):
                # It had expired, so another writer may have removed it between the look and the write.
                self.lost = bool(self._announce())
            self._renewed = started


def _keep_renewing(lease: _Lease, ended: threading.Event) -> None:
    while not (lease.lost or ended.wait(_duration_of(lease.name) / _RENEWALS)):
        with best_effort():  # the next renewal or commit finds out whether the lease survived
            lease.renew()


@contextlib.contextmanager
def inherit_lease(folder: str, name: str) -> Iterator[None]:
    """Within the block, use the folder's existing write lease `name`, which this process or its parent renews."""
    _LEASES[folder] = _Lease(folder, name)
    try:
        yield
    finally:
        del _LEASES[folder]


@contextlib.contextmanager
def _hold_lease(folder: str) -> Iterator[str]:
    """Take a folder's lease, keep renewing it, and yield its name. Raise `BlockingIOError` if it is taken."""
    name = f".lease-{uuid.uuid4().hex}-{_configured_duration()}"
    if not _Lease(folder, name).take():
        raise BlockingIOError
    with inherit_lease(folder, name):
        ended = threading.Event()
        keeper = threading.Thread(target=_keep_renewing, args=(_LEASES[folder], ended), daemon=True)
        keeper.start()
        try:
            yield name
        finally:
            ended.set()
            keeper.join()
            with best_effort():  # if this fails, the lease expires
                files.remove(_LEASES[folder].path)


def raise_if_lease_lost() -> None:
    """Raise if any lease of this process is already known to be lost. The store is not contacted."""
    for lease in list(_LEASES.values()):
        if lease.lost:
            raise SensegrowError(
                f"{lease.folder}: this writer was silent for over {_duration_of(lease.name)} s, and another took its "
                "place; run the command again once that one has ended, or raise SENSEGROW_LEASE_SECONDS"
            )


def confirm_lease(folder: str) -> None:
    """Renew the folder's write lease, if it has one, and raise if it is lost. Call this just before a commit."""
    lease = _LEASES.get(folder)
    if lease:
        lease.renew()
        raise_if_lease_lost()

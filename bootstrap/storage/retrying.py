"""Outlast a store's passing errors."""

import contextlib
import errno
import logging
import os
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from ..core.errors import InputError, StoreError

T = TypeVar("T")
LOG = logging.getLogger("sensegrow.store")
# These say something of the path, or of the room on the disk. Waiting does not mend them.
_FINAL = (
    *(errno.ENOENT, errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG, errno.EILSEQ),
    *(errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EFBIG),
)
# Seconds.
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0
_SILENT = 5.0
_PATIENT: ContextVar[bool] = ContextVar("patient", default=True)


def retry_seconds() -> int:
    """For how many seconds an operation is tried again."""
    written = os.environ.get("SENSEGROW_RETRY_SECONDS", "60")
    if not written.isdecimal():
        raise InputError(f"SENSEGROW_RETRY_SECONDS={written}: must be a whole number of seconds")
    return int(written) if _PATIENT.get() else 0


@contextlib.contextmanager
def without_retries() -> Iterator[None]:
    """Within this block, each storage operation is tried only once."""
    token = _PATIENT.set(False)
    try:
        yield
    finally:
        _PATIENT.reset(token)


@contextlib.contextmanager
def best_effort() -> Iterator[None]:
    """A block that may be left undone, such as tidying up after a failure. It ends at the store's first error."""
    with without_retries(), contextlib.suppress(StoreError, OSError):
        yield


def retried(action: str, path: str, attempt: Callable[[], T]) -> T:
    """Attempt something, with growing pauses, until it works. Raises `StoreError` if it never does."""
    started = time.monotonic()
    pause = _FIRST_PAUSE
    warned = False
    while True:
        try:
            return attempt()
        except OSError as error:
            if error.errno in _FINAL:
                raise
            waited = time.monotonic() - started
            limit = retry_seconds()
            problem = f"cannot {action} {path} ({' '.join((error.strerror or str(error)).split())[:300]})"
            if waited >= limit:
                where = "the network, and the store's address and credentials" if "://" in path else "the disk"
                raise StoreError(f"{problem}; check {where}") from error
            if waited >= _SILENT and not warned:
                LOG.warning(f"{problem}; trying again, for {limit} s in all")
                warned = True
        time.sleep(min(pause, limit - waited))
        pause = min(2 * pause, _LONGEST_PAUSE)

"""Retry storage operations through transient errors."""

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
# These errors are about the path or the free space, so retrying does not help.
_PERMANENT = (
    *(errno.ENOENT, errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG, errno.EILSEQ),
    *(errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EFBIG),
)
# Seconds.
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0
_WARN_AFTER = 5.0
_RETRIES_ON: ContextVar[bool] = ContextVar("whether to retry", default=True)


def retry_seconds() -> int:
    """Return for how many seconds a failing storage operation is retried: zero within `without_retries`."""
    value = os.environ.get("SENSEGROW_RETRY_SECONDS", "60")
    if not value.isdecimal():
        raise InputError(f"SENSEGROW_RETRY_SECONDS={value}: must be a whole number of seconds")
    return int(value) if _RETRIES_ON.get() else 0


@contextlib.contextmanager
def without_retries() -> Iterator[None]:
    """Within this block, each storage operation is tried only once."""
    token = _RETRIES_ON.set(False)
    try:
        yield
    finally:
        _RETRIES_ON.reset(token)


@contextlib.contextmanager
def best_effort() -> Iterator[None]:
    """Run an optional block, such as clean-up after a failure. The first storage error silently ends it."""
    with without_retries(), contextlib.suppress(StoreError, OSError):
        yield


def retried(action: str, path: str, attempt: Callable[[], T]) -> T:
    """Call `attempt` with exponential backoff until it succeeds, or raise `StoreError` after `retry_seconds()`.

    Errors about the path or the free space are raised at once. `action` and `path` are for the messages.
    """
    started = time.monotonic()
    pause = _FIRST_PAUSE
    warned = False
    while True:
        try:
            return attempt()
        except OSError as error:
            if error.errno in _PERMANENT:
                raise
            waited = time.monotonic() - started
            limit = retry_seconds()
            reason = " ".join((error.strerror or str(error)).split())
            problem = f"cannot {action} {path} ({reason[:300]})"
            if waited >= limit:
                where = "the network, and the store's address and credentials" if "://" in path else "the disk"
                raise StoreError(f"{problem}; check {where}") from error
            if waited >= _WARN_AFTER and not warned:
                LOG.warning(f"{problem}; trying again, for {limit} s in all")
                warned = True
        time.sleep(min(pause, limit - waited))
        pause = min(2 * pause, _LONGEST_PAUSE)

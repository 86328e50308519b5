"""What this machine offers."""

import contextlib
import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from pathlib import Path

if sys.platform == "win32":  # workers are forked, and runs are locked with fcntl
    raise ImportError("sensegrow does not run on Windows itself; install it under WSL")

_LIBC = ctypes.CDLL(None)
# Glibc's numbers for its settings.
_TRIMMED_FROM = -1
_MAPPED_FROM = -3
_ARENAS = -8


def cores() -> int:
    """The number of cores that this process may use, within a container's CPU quota."""
    import joblib  # slow to import, since it imports NumPy

    return int(joblib.cpu_count())


def cache_folder() -> Path:
    if chosen := os.environ.get("SENSEGROW_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "sensegrow").absolute()


def reuse_memory() -> None:
    """Keep freed memory for the next batch's arrays: getting it from the system anew takes a fifth of tagging's time.

    This is for processes of our own. It must come before Arrow is imported, and does nothing without glibc.
    """
    if hasattr(_LIBC, "mallopt") and hasattr(_LIBC, "malloc_trim"):
        for setting, value in ((_ARENAS, 1), (_MAPPED_FROM, 1 << 28), (_TRIMMED_FROM, 1 << 30)):
            _LIBC.mallopt(setting, value)
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def release_memory() -> None:
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.malloc_trim(0)


@contextlib.contextmanager
def without_collector() -> Iterator[None]:
    """Pause the garbage collector during large imports, which make many objects that all stay."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

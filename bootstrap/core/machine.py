"""The machine's cores and cache folder, and this process's memory allocator."""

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
# Parameters of glibc's `mallopt`.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8


def cores() -> int:
    """Return the number of cores that this process may use, within a container's CPU quota."""
    import joblib  # slow to import, since it imports NumPy

    return int(joblib.cpu_count())


def cache_folder() -> Path:
    """Return sensegrow's cache folder: `SENSEGROW_CACHE`, or else `sensegrow` in the user's XDG cache."""
    chosen = os.environ.get("SENSEGROW_CACHE")
    if chosen:
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "sensegrow").absolute()


def reuse_memory() -> None:
    """Make malloc keep freed memory for later arrays: asking the system again takes a fifth of tagging's time.

    Call it only in sensegrow's own processes, and before Arrow is imported. It does nothing without glibc.
    """
    if hasattr(_LIBC, "mallopt") and hasattr(_LIBC, "malloc_trim"):
        for setting, value in ((_M_ARENA_MAX, 1), (_M_MMAP_THRESHOLD, 1 << 28), (_M_TRIM_THRESHOLD, 1 << 30)):
            _LIBC.mallopt(setting, value)
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def release_memory() -> None:
    """Hand the memory that malloc has kept back to the system. It does nothing without glibc."""
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.malloc_trim(0)


@contextlib.contextmanager
def without_collector() -> Iterator[None]:
    """Pause garbage collection during a large import, then freeze the objects made, since they all stay alive."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

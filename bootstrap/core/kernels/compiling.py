"""Decorators that compile the kernels, and helpers that prepare their arguments.

Numba's cache notices a change only in a kernel's own file. After editing a constant or an intrinsic that a kernel
imports, delete `__pycache__` here.
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numba import config, njit

from ..arrays import Array
from ..machine import cache_folder

U = np.uint64  # casts an index, so that Numba does not test it for being negative
_CACHE_LINE = 64  # bytes
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def _install_is_read_only() -> bool:
    pycache = Path(__file__).with_name("__pycache__")
    return not os.access(pycache if pycache.exists() else pycache.parent, os.W_OK)


def compiled(loop: Callable[..., Any], **options: Any) -> Any:
    """Compile a function with Numba, caching it in NUMBA_CACHE_DIR or `__pycache__`.

    A read-only install uses sensegrow's cache folder instead, or no cache if that cannot be written either.
    """
    previous_folder = config.CACHE_DIR
    try:
        if not previous_folder and _install_is_read_only():
            config.CACHE_DIR = str(cache_folder() / "numba")
        return njit(loop, cache=True, **_OPTIONS, **options)
    except RuntimeError:  # no folder can be written, or the user has no home
        return njit(loop, **_OPTIONS, **options)
    finally:
        config.CACHE_DIR = previous_folder  # so that the user's own Numba functions are cached as before


bounds_checked = partial(compiled, boundscheck=True)
# For a kernel that allocates no array. Numba would otherwise count references, atomically, at each call in it.
without_refcounts = partial(compiled, _nrt=False)
inlined = njit(inline="always", error_model="numpy")


def as_read_only(values: Array, kind: type) -> Array:
    """Return the values as a contiguous, read-only array of dtype `kind`, copying only if necessary.

    Memory-mapped arrays are read-only too, so Numba compiles one version of a kernel for both.
    """
    view: Array = np.ascontiguousarray(values, kind).view()
    view.flags.writeable = False
    return view


def flat(values: Array, kind: type) -> Array:
    """Return the values as a one-dimensional, contiguous, read-only array of dtype `kind`, to pass to a kernel."""
    view: Array = np.asarray(values, kind).ravel()  # always a new array object, and contiguous
    view.setflags(write=False)
    return view


def aligned_zeros(size: int, kind: type | str) -> Array:
    """Return an array of zeros that starts at a cache line, so that no vector load spans two lines."""
    raw = np.zeros(size * np.dtype(kind).itemsize + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + len(raw) - _CACHE_LINE].view(kind)

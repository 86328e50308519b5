"""How the loops are compiled and called.

Numba's cache notices a change only in a loop's own file. After editing a constant or an intrinsic that one imports,
delete `__pycache__` here.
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

_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def _install_is_read_only() -> bool:
    beside = Path(__file__).with_name("__pycache__")
    return not os.access(beside if beside.exists() else beside.parent, os.W_OK)


def compiled(loop: Callable[..., Any], **options: Any) -> Any:
    """Compile a loop, cached in NUMBA_CACHE_DIR or `__pycache__`. A read-only install has our cache folder, or none."""
    chosen = config.CACHE_DIR
    try:
        if not chosen and _install_is_read_only():
            config.CACHE_DIR = str(cache_folder() / "numba")
        return njit(loop, cache=True, **_OPTIONS, **options)
    except RuntimeError:  # no folder can be written, or the user has no home
        return njit(loop, **_OPTIONS, **options)
    finally:
        config.CACHE_DIR = chosen  # the caller's own loops are not ours to move


bounds_checked = partial(compiled, boundscheck=True)
# For a loop that makes no array. Numba would otherwise count references, atomically, at each call in it.
without_refcounts = partial(compiled, _nrt=False)
inlined = njit(inline="always", error_model="numpy")
U = np.uint64
_LINE = 64  # bytes


def as_read_only(values: Array, kind: type) -> Array:
    """A contiguous view that is read-only, as mapped files are, so that Numba compiles one loop for both."""
    view: Array = np.ascontiguousarray(values, kind).view()
    view.flags.writeable = False
    return view


def flat(values: Array, kind: type) -> Array:
    return as_read_only(values, kind).reshape(-1)


def aligned_zeros(size: int, kind: type | str) -> Array:
    """Zeros that start at a cache line, so that no wide read spans two."""
    raw = np.zeros(size * np.dtype(kind).itemsize + _LINE, np.uint8)
    return raw[-raw.ctypes.data % _LINE :][: len(raw) - _LINE].view(kind)

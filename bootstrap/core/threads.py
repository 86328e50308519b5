"""Two threads, for the fit on a sample: it is one element of its job, so the other workers wait for it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .blas import ONE_BLAS_THREAD

A = TypeVar("A")
B = TypeVar("B")


def side_by_side(one: Callable[[], A], other: Callable[[], B]) -> tuple[A, B]:
    """The results of two calls that change nothing that they share. It pays where they work in NumPy or our loops."""

    def aside() -> B:
        with ONE_BLAS_THREAD:
            return other()

    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(aside)
        return one(), second.result()

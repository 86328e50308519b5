"""One BLAS thread: the results then repeat on any machine's cores, and the workers do not fight for them.

Two threads, for the fit on a sample: it is one element of its job, so the other workers wait for it.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the limit reaches it)
from threadpoolctl import OpenBLASController, ThreadpoolController


class _OneBlasThread:
    """Limits BLAS to one thread. A runner may work on several elements in one process: the last lifts the limit."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._libraries = ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            limit = self._libraries.limit(limits=1)  # each time, since some libraries have a limit for each thread
            OpenBLASController.clear_controlling_thread()  # or every other thread's calls would be ignored
            if not self._users:
                self._first = limit
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._first.restore_original_limits()
                OpenBLASController.clear_controlling_thread()


ONE_BLAS_THREAD = _OneBlasThread()


A = TypeVar("A")
B = TypeVar("B")


def run_in_parallel(one: Callable[[], A], other: Callable[[], B]) -> tuple[A, B]:
    """The results of two calls that change nothing that they share. It pays where they work in NumPy or our loops."""

    def aside() -> B:
        with ONE_BLAS_THREAD:
            return other()

    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(aside)
        return one(), second.result()

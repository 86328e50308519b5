"""Limit BLAS to one thread, and run calls in parallel.

With one BLAS thread, results do not depend on the number of cores, and the workers do not compete for them.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the limit reaches it)
from threadpoolctl import OpenBLASController, ThreadpoolController

A = TypeVar("A")
B = TypeVar("B")


class _OneBlasThread:
    """A context manager that limits BLAS to one thread.

    A Beam runner may process several elements at once in one process, so the last to exit lifts the limit.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._libraries = ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            limit = self._libraries.limit(limits=1)  # on every entry: some libraries keep a limit per thread
            OpenBLASController.clear_controlling_thread()  # or every other thread's calls would be ignored
            if not self._users:
                self._first_limit = limit
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._first_limit.restore_original_limits()
                OpenBLASController.clear_controlling_thread()


ONE_BLAS_THREAD = _OneBlasThread()


def run_in_parallel(one: Callable[[], A], other: Callable[[], B]) -> tuple[A, B]:
    """Run two calls in two threads, and return both results. Neither may change data that the other uses.

    It pays when they release the GIL, as NumPy and the kernels do, and other workers are idle: fitting on the corpus
    sample, for example, is a single element of its Beam job.
    """

    def run_other() -> B:
        with ONE_BLAS_THREAD:
            return other()

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(run_other)
        return one(), future.result()


def map_ahead(function: Callable[[A], B], items: Iterable[A], threads: int = 2) -> Iterator[B]:
    """Yield `function(item)` for each item in order, while threads work on the next few. Few results are held."""
    with ThreadPoolExecutor(threads) as pool:
        pending = deque[Future[B]]()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

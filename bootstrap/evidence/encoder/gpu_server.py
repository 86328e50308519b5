"""Share one GPU among a job's local workers: the driver holds the encoder, and they send it batches over a socket.

A worker then neither imports PyTorch nor takes memory on the GPU, and it tokenises and scores while others wait.
"""

import contextlib
import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from multiprocessing.connection import Client, Connection, Listener
from typing import Any

from ...core.arrays import Floats, Ints
from ...core.errors import SensegrowError
from .pooling import PooledStates, WindowBatch
from .runtimes import GPU_BATCH_PIECES, EncoderFiles, Runtime, load_runtime

_ADDRESS = "SENSEGROW_GPU_SOCKET"  # the environment variable by which workers find the driver


class _GpuServer:
    """Runs the calls of workers, one at a time, on encoders that it loads once."""

    def __init__(self, load: Callable[[EncoderFiles], Runtime | None]) -> None:
        self._load = load
        self._runtimes: dict[str, Runtime | None] = {}  # by fingerprint
        self._lock = threading.Lock()

    def _runtime_for(self, worker: Connection) -> Runtime | None:
        fingerprint = worker.recv()
        with self._lock:
            worker.send(fingerprint in self._runtimes)
            if fingerprint not in self._runtimes:
                files = worker.recv()
                self._runtimes[fingerprint] = None
                # After a failure each worker loads the encoder itself, and reports any error as it always does.
                with contextlib.suppress(Exception):
                    self._runtimes[fingerprint] = self._load(files)
            return self._runtimes[fingerprint]

    def _answer(self, runtime: Runtime, method: str, arguments: tuple[Any, ...]) -> Any:
        try:
            with self._lock:
                return getattr(runtime, method)(*arguments)
        except Exception as error:
            return SensegrowError(f"the encoder failed on the GPU ({error!s:.200}); --device cpu does without it")

    def serve(self, worker: Connection) -> None:
        """Answer one worker until it hangs up."""
        with worker, contextlib.suppress(EOFError, OSError):
            runtime = self._runtime_for(worker)
            worker.send(runtime and runtime.precision)
            while runtime:
                worker.send(self._answer(runtime, *worker.recv()))


@contextlib.contextmanager
def sharing_gpu(load: Callable[[EncoderFiles], Runtime | None]) -> Iterator[None]:
    """Within the block, run the encoders of the processes that this one starts. `load` gives None to refuse one."""
    server = _GpuServer(load)
    has_ended = threading.Event()

    def accept(listener: Listener) -> None:
        while True:
            worker = listener.accept()
            if has_ended.is_set():
                return worker.close()
            threading.Thread(target=server.serve, args=(worker,), daemon=True).start()

    # Only this user can open the folder, and so reach the socket.
    with tempfile.TemporaryDirectory(prefix="sensegrow-") as folder:
        address = os.path.join(folder, "gpu")
        with Listener(address, backlog=256) as listener:
            acceptor = threading.Thread(target=accept, args=(listener,), daemon=True)
            acceptor.start()
            os.environ[_ADDRESS] = address
            try:
                yield
            finally:
                os.environ.pop(_ADDRESS, None)
                has_ended.set()
                with Client(address):  # wakes the acceptor
                    acceptor.join()


class RemoteRuntime:
    """A `Runtime` whose batches run on the GPU of the process that started this one."""

    on_gpu = True
    batch_pieces = GPU_BATCH_PIECES

    def __init__(self, driver: Connection, precision: str) -> None:
        self._driver = driver
        self._lock = threading.Lock()
        self.precision = precision

    def _call(self, method: str, *arguments: Any) -> Any:
        with self._lock:
            self._driver.send((method, arguments))
            answer = self._driver.recv()
        if isinstance(answer, SensegrowError):
            raise answer
        return answer

    def expect(self, pieces: float) -> None:
        pass  # it is on the GPU already

    def pooled(self, batch: WindowBatch) -> PooledStates:
        return self._call("pooled", batch)

    def predictions(self, ids: Ints, positions: list[int]) -> Floats:
        """Return a masked language model's (texts, vocabulary) logits at one position in each text."""
        return self._call("predictions", ids, positions)


def _remote_runtime(files: EncoderFiles, address: str) -> RemoteRuntime | None:
    try:
        driver = Client(address)
    except OSError:  # the job that this process was started for has ended
        return None
    driver.send(files.fingerprint)
    if not driver.recv():
        driver.send(files)
    precision = driver.recv()
    if precision is None:
        driver.close()
        return None
    return RemoteRuntime(driver, precision)


def open_runtime(files: EncoderFiles, device: str) -> Runtime:
    """Return the runtime of an encoder: on the driver's GPU if that is shared and `device` allows it, or else here."""
    address = os.environ.get(_ADDRESS)
    remote = _remote_runtime(files, address) if address and files.for_torch and device != "cpu" else None
    return remote or load_runtime(files, device)

"""A fork server for fast worker start-up: it imports the slow modules once, and forks a child for each request.

`multiprocessing` has a fork server too, but its children run the user's main script again.
"""

import importlib
import importlib.resources
import json
import logging
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from .machine import reuse_memory, without_collector

IMPORT_ROOT = str(Path(str(importlib.resources.files("sensegrow"))).absolute().parent)  # the folder above the package
_SCRIPT = f"import sys; sys.path.insert(0, sys.argv[1]); import {__name__} as parent; parent.serve(*sys.argv[2:])"
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # fewer page faults; glibc reads it only as a process starts
_SERVER_LOCK = threading.Lock()


@cache
def _start_server(module: str) -> tuple[subprocess.Popen[bytes], socket.socket]:
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _SCRIPT, IMPORT_ROOT, module, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=2,  # standard output is reserved for the driver's results
            pass_fds=[theirs.fileno()],
            env=_HUGE_PAGES | os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            process_group=0,  # only the driver handles Ctrl-C
        )
    return process, ours


def preload(module: str) -> socket.socket:
    """Start a fork server that imports `module`, unless one is running, and return its request socket."""
    with _SERVER_LOCK:
        process, requests = _start_server(module)
        if process.poll() is not None:
            _start_server.cache_clear()
            _, requests = _start_server(module)
        return requests


def call(module: str, variables: Mapping[str, str]) -> bool:
    """Run `module.main()` in a forked process with these environment variables. Return False if the process died."""
    ours, theirs = socket.socketpair()
    with ours:
        try:
            with theirs:
                socket.send_fds(preload(module), [b"."], [theirs.fileno()])
            ours.sendall(json.dumps([dict(variables), os.getcwd()]).encode() + b"\n")
            return ours.recv(1) == b"."
        except ConnectionError:
            return False


def _die_with_driver(channel: socket.socket) -> None:
    """Block until the driver, the process that asked for this worker, closes the channel; then end this process."""
    try:
        channel.recv(1)
    finally:
        os._exit(1)


def _run_child(module: str, channel: socket.socket) -> None:
    """Adopt the environment and working folder sent on `channel`, run `module.main()`, acknowledge, and exit."""
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        variables, folder = json.loads(channel.makefile("rb").readline())
        os.environ.clear()
        os.environ.update(variables)
        os.chdir(folder)
        threading.Thread(target=_die_with_driver, args=(channel,), daemon=True).start()
        sys.modules[module].main()
        sys.stdout.flush()
        channel.sendall(b".")
    except Exception:
        if not select.select([channel], [], [], 0.5)[0]:  # stay quiet if the cause is that the driver has exited
            traceback.print_exc()
    finally:
        os._exit(0)


def _exit_if_driver_ends(requests: socket.socket, imported: threading.Event) -> None:
    """Exit if the process that started this fork server ends before the event `imported` is set.

    Otherwise a reader of that process's standard error would wait for the server's import to finish.
    """
    while not imported.wait(0.02):
        if select.select([requests], [], [], 0)[0] and not requests.recv(1, socket.MSG_PEEK):
            os._exit(0)


def serve(module: str, descriptor: str) -> None:
    """Run the fork server: import `module`, then fork a child for each request on the socket `descriptor`.

    The server exits when the process that started it ends.
    """
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service manager signals every process; the driver handles it
    requests = socket.socket(fileno=int(descriptor))
    imported = threading.Event()
    watchdog = threading.Thread(target=_exit_if_driver_ends, args=(requests, imported))
    watchdog.start()
    reuse_memory()
    logging.getLogger().addHandler(logging.NullHandler())  # a worker's logs reach its driver through Beam
    try:
        with without_collector():
            importlib.import_module(module)
    finally:
        imported.set()
        watchdog.join()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that the children leave no zombies
    while descriptors := socket.recv_fds(requests, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as channel:
            if os.fork() == 0:
                requests.close()
                _run_child(module, channel)
    os._exit(0)

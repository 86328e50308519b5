"""Processes that start at once: one parent imports the slow modules, and forks a child for each request.

`multiprocessing` has such a server too, but its children run the user's main script again.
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

IMPORT_ROOT = str(Path(str(importlib.resources.files("sensegrow"))).absolute().parent)  # holds that package
_START = f"import sys; sys.path.insert(0, sys.argv[1]); import {__name__} as parent; parent.serve(*sys.argv[2:])"
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # fewer page faults; glibc reads it only as a process starts
_STARTING = threading.Lock()


@cache
def _parent(module: str) -> tuple[subprocess.Popen[bytes], socket.socket]:
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, IMPORT_ROOT, module, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=2,  # the driver's results have standard output to themselves
            pass_fds=[theirs.fileno()],
            env=_HUGE_PAGES | os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            process_group=0,  # Ctrl-C is the driver's to answer
        )
    return process, ours


def preload(module: str) -> socket.socket:
    """The socket of the parent process that imports `module`. The parent is started unless it is running."""
    with _STARTING:
        if _parent(module)[0].poll() is not None:
            _parent.cache_clear()
        return _parent(module)[1]


def call(module: str, variables: Mapping[str, str]) -> bool:
    """Run the module's `main` in a process of its own, with these variables. False if that process died."""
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
    try:
        channel.recv(1)
    finally:
        os._exit(1)


def _child(module: str, channel: socket.socket) -> None:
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
        if not select.select([channel], [], [], 0.5)[0]:  # it is no news that the driver has gone
            traceback.print_exc()
    finally:
        os._exit(0)


def _leave_if_unwanted(requests: socket.socket, imported: threading.Event) -> None:
    """Exit if the driver ends before the import does, or whoever reads its standard error would wait for us."""
    while not imported.wait(0.02):
        if select.select([requests], [], [], 0)[0] and not requests.recv(1, socket.MSG_PEEK):
            os._exit(0)


def serve(module: str, descriptor: str) -> None:
    """The parent process: import the module, then fork a child for each request, until the driver ends."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service manager sends it to all, and it too is the driver's
    requests = socket.socket(fileno=int(descriptor))
    imported = threading.Event()
    watch = threading.Thread(target=_leave_if_unwanted, args=(requests, imported))
    watch.start()
    reuse_memory()
    logging.getLogger().addHandler(logging.NullHandler())  # a worker's logs reach its driver through Beam
    try:
        with without_collector():
            importlib.import_module(module)
    finally:
        imported.set()
        watch.join()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that the children leave no zombies
    while descriptors := socket.recv_fds(requests, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as channel:
            if os.fork() == 0:
                requests.close()
                _child(module, channel)
    os._exit(0)

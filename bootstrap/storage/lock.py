"""One writer for a folder at a time."""

import contextlib
import errno
import fcntl
import os
from collections.abc import Iterator

from bootstrap.errors import InputError
from bootstrap.storage import files


def _take(folder: str, stack: contextlib.ExitStack) -> None:
    """The system drops the lock when its process ends, however it ends, so there is never a stale one."""
    descriptor = os.open(folder, os.O_RDONLY)
    stack.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno != errno.EBADF:
            raise
        # NFS locks only what is open for writing.
        fcntl.flock(stack.enter_context(open(os.path.join(folder, ".lock"), "a")), fcntl.LOCK_EX | fcntl.LOCK_NB)  # noqa: SIM115


@contextlib.contextmanager
def sole_writer(folder: str) -> Iterator[None]:
    """Make the folder if need be, and remove it again if it stays empty."""
    if not files.is_local(folder):
        yield
        return
    path = files.absolute(folder)
    if (existed := os.path.exists(path)) and not os.path.isdir(path):
        raise InputError(f"--out {folder} is a file, and not a run; give a folder")
    os.makedirs(path, exist_ok=True)
    with contextlib.ExitStack() as stack:
        try:
            _take(path, stack)
        except BlockingIOError:
            raise InputError(
                f"{folder} is locked: another sensegrow is writing to it; wait for that one to end, or stop it"
            ) from None
        try:
            yield
        finally:
            if not existed and not os.listdir(path):
                os.rmdir(path)

"""Writing to a folder: one process at a time, files that are whole or absent, and plain errors."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jointseg.errors import JointsegError

LOCK = ".lock"

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_RETRY_SECONDS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)


class DiskFullError(JointsegError):
    """The disk, a quota or a limit on file size left no room."""


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        move(partial, path)
    finally:
        with suppress(OSError):
            partial.unlink()


def move(source: Path, target: Path) -> None:
    """Windows refuses while a virus scanner, an indexer or a reader has either one open."""
    for seconds in _RETRY_SECONDS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The operating system holds the lock, so it ends with its process however that dies."""
    from filelock import FileLock, Timeout  # here, so that a mistyped key is answered sooner

    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise JointsegError(
            f"{folder} is in use by a jointseg that is still running. Wait for it, or stop it."
        ) from None
    with held:
        yield


def failure(folder: Path, error: OSError, next_step: str) -> JointsegError:
    """The error for a failed write. `next_step` says how to go on once it is put right."""
    if error.errno in _NO_SPACE:
        return DiskFullError(
            f"There is no room to write in {folder} ({error.strerror}).\n"
            f"Free some space, then {next_step}."
        )
    return JointsegError(f"Cannot write in {folder} ({error}).\nPut that right, then {next_step}.")

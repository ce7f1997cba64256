"""The input files in a folder."""

import os
from collections import deque
from collections.abc import Callable
from pathlib import Path

from jointseg.corpus.readers.files import existing
from jointseg.corpus.tidying import clean
from jointseg.errors import JointsegError
from jointseg.storage.folders import written_by_runs


def find_files(path: str | Path, is_wanted: Callable[[Path], bool], kind: str) -> dict[str, Path]:
    """One file, or a folder's files at any depth, in order, by their names within the folder.

    Links are followed, and a file that has several names is given once. Hidden files and folders,
    editors' backups and whatever jointseg wrote are passed over.
    """
    root = existing(path)
    if not root.is_dir():
        return {root.name: root}
    found, seen = {}, set()
    waiting = deque([root])
    while waiting:
        entry = waiting.popleft()
        is_folder = entry.is_dir()
        if not is_folder and not is_wanted(entry) and entry.exists():
            continue
        try:
            status = entry.stat()
            identity = (status.st_dev, status.st_ino or os.path.realpath(entry))
            children = _children(entry) if is_folder and identity not in seen else []
        except OSError as error:
            if entry.suffix and not is_folder and not is_wanted(entry):
                continue  # a broken link to a recording, say
            raise JointsegError(
                f"Cannot read {entry}: {error.strerror}. If it is a link, mend or remove it."
            ) from None
        if entry.is_file() and identity not in seen:
            found[clean(entry.relative_to(root).as_posix())] = entry
        seen.add(identity)
        # Links come last, so that a file is known by its own name.
        waiting.extendleft(child for child in reversed(children) if not child.is_symlink())
        waiting.extend(child for child in children if child.is_symlink())
    if not found:
        raise JointsegError(
            f"The folder {root} holds no {kind}, apart from any that are hidden or a run's output."
        )
    return dict(sorted(found.items()))


def with_suffix(path: str | Path, suffix: str) -> dict[str, Path]:
    return find_files(path, lambda file: file.suffix.lower() == suffix.lower(), f"{suffix} files")


def _children(folder: Path) -> list[Path]:
    return [
        child
        for child in sorted(folder.iterdir())
        if not child.name.startswith((".", "~$", "__MACOSX"))
        and not child.name.endswith("~")
        and not written_by_runs(child)
    ]

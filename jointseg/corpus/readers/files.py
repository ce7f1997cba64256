"""Turning input files into clean text."""

import io
import json
import re
from pathlib import Path

from jointseg.corpus.tidying import clean
from jointseg.errors import JointsegError

MAX_FILE_BYTES = 1_000_000_000

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x14\x16-\x1f]")  # \x15 is CHAT's time bullet


def existing(path: str | Path) -> Path:
    found = Path(path).expanduser() if str(path).startswith("~/") else Path(path)
    if not found.exists():
        raise JointsegError(f"{found} does not exist (the working folder is {Path.cwd()}).")
    return found


def check_size(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise JointsegError(
            f"{path} has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}. Use a part of it."
        )


def read_bytes(path: str | Path) -> bytes:
    file = existing(path)
    check_size(file)
    try:
        return file.read_bytes()
    except OSError as error:
        raise JointsegError(f"Cannot read {file}: {error.strerror}. Give a text file.") from None


def read_text(path: str | Path) -> str:
    return decode(read_bytes(path), path)


def decode(content: bytes, path: str | Path) -> str:
    """Clean text from UTF-8 or UTF-16, with any line ends."""
    try:
        text = io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise _not_text(path, line, "this is not UTF-8 or UTF-16 text") from None
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise _not_text(path, line, f"it has the control character {control[0]!r}")
    return clean(text)


def _not_text(path: str | Path, line: int, cause: str) -> JointsegError:
    return JointsegError(
        f"{path}, line {line}: {cause}. Save the file as plain text in UTF-8 "
        '(in a spreadsheet, "CSV UTF-8"; in Praat, under "Text writing settings").'
    )

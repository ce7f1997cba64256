"""Finding input files and turning them into clean text."""

import re
import unicodedata
from pathlib import Path

from jointseg.errors import JointsegError

MAX_FILE_BYTES = 1_000_000_000

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x14\x16-\x1f]")  # \x15 is CHAT's time bullet
_INVISIBLE = "\ufeff\u200b\u2060\u200e\u200f\u00ad"  # byte-order marks, and pasted-in layout marks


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


def find_files(path: str | Path, suffix: str) -> dict[str, Path]:
    """One file, or a folder's files at any depth, in order, by their names within the folder."""
    root = existing(path)
    if not root.is_dir():
        return {root.name: root}
    found = {
        clean(file.relative_to(root).as_posix()): file
        for file in root.rglob("*")
        if file.suffix.lower() == suffix.lower() and not file.name.startswith(".")
    }
    if not found:
        raise JointsegError(f"The folder {root} holds no {suffix} files.")
    return dict(sorted(found.items()))


def clean(text: str) -> str:
    """Make text that looks the same compare the same."""
    if text.isascii():
        return text
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return unicodedata.normalize("NFC", text.replace("\u00a0", " "))


def column_name(header: object) -> str:
    """`Word Index` is `word_index`, and `F1 (Hz)` is `f1`."""
    name = re.sub(r"\s*[(\[][^()\[\]]*[)\]]$", "", clean(str(header)).strip())
    return re.sub(r"[\s-]+", "_", name.strip('"')).lower()


def read_text(path: str | Path, encoding: str = "utf-8") -> str:
    file = existing(path)
    check_size(file)
    try:
        text = file.read_text(encoding=encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise _not_text(file, line, f"this is not {encoding.upper()} text") from None
    except OSError as error:
        raise JointsegError(f"Cannot read {file}: {error.strerror}. Give a text file.") from None
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise _not_text(file, line, f"it has the control character {control[0]!r}")
    return clean(text)


def _not_text(file: Path, line: int, cause: str) -> JointsegError:
    return JointsegError(
        f"{file}, line {line}: {cause}. Save the file as plain text in UTF-8 "
        '(in a spreadsheet, "CSV UTF-8").'
    )

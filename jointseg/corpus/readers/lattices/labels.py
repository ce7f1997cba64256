"""The labels in lattice files, which are names or numbers in a symbol table."""

import re

from jointseg.corpus.phones.non_phones import is_enclosed, is_pause_or_noise
from jointseg.corpus.readers.files import read_text
from jointseg.corpus.readers.lattices.raw import Origin
from jointseg.errors import JointsegError

# SLF writers add these even where the phones are numbers.
_STRUCTURE = re.compile(r"![A-Z_]{3,}|</?s>")
_EPSILON = "<eps>"
DELETION = "*DELETE*"  # SRILM's epsilon in a confusion network


class FileLabels:
    """One file's labels as they are written. Only all of them show whether `6` is an id."""

    def __init__(self, first_index: int) -> None:
        self.first_use: dict[str, tuple[Origin, int]] = {}
        self._first_index = first_index
        self._index: dict[str, int] = {}

    def index(self, label: str, origin: Origin, line: int) -> int:
        if label not in self._index:
            if "\0" in label:
                raise origin.error("has a zero byte in a label. Copy the file again.", line)
            self._index[label] = self.next_index
            self.first_use[label] = origin, line
        return self._index[label]

    @property
    def next_index(self) -> int:
        return self._first_index + len(self._index)

    def numbers(self) -> set[str]:
        return {label for label in self._index if label.isdecimal()}

    def has_names(self) -> bool:
        return not all(label.isdecimal() or _STRUCTURE.fullmatch(label) for label in self._index)


class Labels:
    """The labels of every file, numbered in the order in which they are met."""

    def __init__(self, table_path: str | None) -> None:
        self._table_path = table_path
        self._table = {} if table_path is None else _read_symbol_table(table_path)
        self._listed = set(self._table.values())
        self._files: list[FileLabels] = []

    def of_next_file(self) -> FileLabels:
        self._files.append(FileLabels(self._files[-1].next_index if self._files else 0))
        return self._files[-1]

    def names(self) -> list[str]:
        """What each label stands for."""
        named = {label for file in self._files if file.has_names() for label in file.first_use}
        names = []
        for file in self._files:
            spelt = self._numbers_that_are_names(file, named)
            for label, (origin, line) in file.first_use.items():
                if (name := label if label in spelt else self._name(label)) is None:
                    raise origin.error(self._unknown(label), line)
                names.append(name)
        return names

    def place(self, index: int) -> str:
        """Where a label first stands."""
        origin, line = [use for file in self._files for use in file.first_use.values()][index]
        return f"{origin.path}, line {line}"

    def _numbers_that_are_names(self, file: FileLabels, named: set[str]) -> set[str]:
        """`named` holds the labels of all the files that are written with names."""
        numbers = file.numbers()
        if self._table:
            are_ids = not named and all(self._name(number) for number in numbers)
            possible = set() if are_ids else numbers & self._listed
        else:  # 0 is epsilon, unless that is spelt out
            possible = numbers & named if _EPSILON in named else (numbers & named) - {"0"}
        # A short utterance may have no phone but SAMPA's 6.
        return possible if possible == numbers or file.has_names() else set()

    def _name(self, label: str) -> str | None:
        if label.isdecimal():
            return self._table.get(key) if (key := label.lstrip("0")) else _EPSILON
        is_silent = is_pause_or_noise(label) or is_enclosed(label)
        is_known = not self._table or label in self._listed or is_silent
        return label if is_known else None

    def _unknown(self, label: str) -> str:
        if self._table:
            return (
                f"has the label {label[:60]}, which the symbol table {self._table_path} lacks. "
                "Set corpus.symbols to the table that the recogniser used."
            )
        return (
            f"has the number {label[:60]} for a label. Set corpus.symbols to the recogniser's "
            "symbol table, such as Kaldi's phones.txt."
        )


def _read_symbol_table(path: str) -> dict[str, str]:
    """The names by their numbers, which have no leading zeros."""
    table: dict[str, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        match line.split():
            case []:
                pass
            case [name, key] if key.isdecimal() and table.get(key.lstrip("0"), name) == name:
                table[key.lstrip("0")] = name
            case _:
                raise JointsegError(
                    f"{path}, line {number}: expected a symbol and a number of its own, such as "
                    f"'AA 1', but found '{line[:60]}'. Set corpus.symbols to a symbol table."
                )
    if not table:
        raise JointsegError(f"The symbol table {path} is empty. It needs lines such as 'AA 1'.")
    return table

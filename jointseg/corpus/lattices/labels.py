"""From the labels in a file to phones: symbol tables, silences and decorations."""

import re
from collections.abc import Sequence

from jointseg.corpus.alphabets import unstressed
from jointseg.corpus.files import read_text
from jointseg.corpus.lattices.raw import SILENT
from jointseg.errors import JointsegError

# Kaldi's word-position tags, as in AA_B. Left on, they would give the word boundaries away.
_WORD_POSITION = "_[BIES]"
_SILENCES = (
    r"<(?:eps|epsilon|/?s|sil|unk|blk|noise|spoken_noise)>",
    r"!(?:null|sent_start|sent_end|enter|exit|sil)",
    r"sil|sp|spn|nsn|pau",
    r"\+\+?\w+\+\+?|\[\w{3,}\]",  # noises: +NSN+, [laughter]
    r"#\d+",  # Kaldi's disambiguation symbols
)
SILENCE = re.compile(rf"(?<!\S)(?i:{'|'.join(_SILENCES)})(?:{_WORD_POSITION})?(?!\S)")


class UnknownLabelError(Exception):
    """Readers add the lattice and the line to its message."""


class Labels(dict[str, int]):
    """Maps a label to its index in `names`, or to SILENT. Each is looked at only once."""

    def __init__(self, table_path: str | None) -> None:
        self.names: list[str] = []
        self._table_path = table_path
        self._table = {} if table_path is None else _read_symbol_table(table_path)
        self._listed = set(self._table.values())

    def __missing__(self, label: str) -> int:
        name = self._name(label)
        if SILENCE.match(name):
            self[label] = SILENT
        else:
            self[label] = len(self.names)
            self.names.append(name)
        return self[label]

    def _name(self, label: str) -> str:
        is_id = label.isdecimal()
        if is_id and int(label) == 0:
            return "<eps>"
        if is_id and int(label) in self._table:
            return self._table[int(label)]
        if not is_id and (not self._table or label in self._listed or SILENCE.match(label)):
            return label
        if self._table:
            raise UnknownLabelError(
                f"has the label {label}, which the symbol table {self._table_path} lacks. "
                "Set corpus.symbols to the table that the recogniser used."
            )
        raise UnknownLabelError(
            f"has the number {label} for a label. Set corpus.symbols to the recogniser's symbol "
            "table, such as Kaldi's phones.txt."
        )


def phone_names(names: Sequence[str], keep_stress: bool) -> list[str]:
    names = [re.sub(rf"(?<=.){_WORD_POSITION}$", "", name) for name in names]
    return names if keep_stress else unstressed(names)


def _read_symbol_table(path: str) -> dict[int, str]:
    table: dict[int, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        match line.split():
            case []:
                pass
            case [name, key] if key.isdecimal() and table.get(int(key), name) == name:
                table[int(key)] = name
            case _:
                raise JointsegError(
                    f"{path}, line {number}: expected a symbol and a number of its own, such as "
                    f"'AA 1', but found '{line[:60]}'. Set corpus.symbols to a symbol table."
                )
    if not table:
        raise JointsegError(f"The symbol table {path} is empty. It needs lines such as 'AA 1'.")
    return table

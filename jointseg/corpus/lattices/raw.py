"""A lattice as its file gives it: with silences and dead ends, and its states in any order."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import Shaped

from jointseg.corpus.files import clean
from jointseg.errors import JointsegError

SILENT = -1  # the phone of an epsilon, a silence or a sentence mark
END = -1  # the state that every final state leads to

ARC = np.dtype(
    [
        ("source", np.int64),
        ("target", np.int64),
        ("phone", np.int64),
        ("acoustic", float),
        ("graph", float),
        ("onset", float),  # seconds, or NaN
        ("offset", float),
    ]
)
Arcs = Shaped[np.ndarray, "arcs"]  # of dtype ARC
ArcRow = tuple[int, int, int, float, float, float, float]

_SUFFIXES = re.compile(r"(?<=.)(\.(gz|txt|fst|slf|lat|htk|wav|mfc|mfcc|plp))+$", re.IGNORECASE)


def key_of(file_name: str) -> str:
    """The key of a lattice that is named after a file. A key is one word."""
    return "_".join(_SUFFIXES.sub("", clean(file_name)).split())


@dataclass(frozen=True)
class Origin:
    """Which lattice this is, for messages."""

    key: str
    path: Path

    def error(self, problem: str, line: int | None = None) -> JointsegError:
        place = f"{self.path}" if line is None else f"{self.path}, line {line}"
        return JointsegError(f"Lattice {self.key} ({place}) {problem}")


@dataclass(frozen=True, eq=False)
class RawLattice:
    origin: Origin
    start: int
    arcs: Arcs

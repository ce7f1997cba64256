"""A lattice as its file gives it: with silences and dead ends, and its states in any order."""

from dataclasses import dataclass
from functools import lru_cache
from math import nan
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Shaped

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
Arcs = Shaped[np.ndarray, "_arcs"]  # of dtype ARC; two of them need not be equally long
ArcRow = tuple[int, int, int, float, float, float, float]

_STATE_DIGITS = 12  # so that a state and its lattice's number fit in one integer


@lru_cache(maxsize=1 << 16)
def state_number(field: str) -> int:
    if not field.isdecimal() or len(field) > _STATE_DIGITS:
        raise ValueError(f"'{field[:20]}' is not a node's number")
    return int(field)


class Scales(NamedTuple):
    """The weighting under which one path is better than another."""

    acoustic: float = 0.5
    graph: float = 1.0


@dataclass(frozen=True)
class Origin:
    """Which lattice this is."""

    name: tuple[str, ...]  # the folders that it lies in, then its own key
    path: Path

    def error(self, problem: str, line: int | None = None) -> JointsegError:
        place = f"{self.path}" if line is None else f"{self.path}, line {line}"
        return JointsegError(f"Lattice {self.name[-1]} ({place}) {problem}")


@dataclass(frozen=True, eq=False)
class RawLattice:
    origin: Origin
    start: int
    arcs: Arcs
    scales: Scales
    has_posteriors: bool = False  # the file says so

    @staticmethod
    def empty(origin: Origin) -> "RawLattice":
        """A decode that gave nothing is one silent path."""
        arcs = np.array([(0, END, SILENT, 0, 0, nan, nan)], dtype=ARC)
        return RawLattice(origin, 0, arcs, Scales())

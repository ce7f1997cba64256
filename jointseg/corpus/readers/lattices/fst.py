"""OpenFST's text format, and Kaldi's archives of it (Lattice and CompactLattice).

    arc, acceptor      from to label [weight]
    arc, transducer    from to input output [weight]
    final state        state [weight]

The first line leaves the start state. A Kaldi weight is `graph,acoustic[,alignment]`.
"""

from collections.abc import Iterable, Iterator
from math import nan

import numpy as np

from jointseg.corpus.readers.lattices.raw import (
    ARC,
    END,
    SILENT,
    ArcRow,
    Origin,
    RawLattice,
    Scales,
    state_number,
)
from jointseg.corpus.readers.lattices.source import Source
from jointseg.errors import JointsegError


def read_kaldi(lines: Iterable[str], source: Source) -> Iterator[RawLattice]:
    """Each lattice is a line with its key, then its own lines, then a blank line."""
    numbered = enumerate(lines, 1)
    for key_line, line in numbered:
        if not (fields := line.split()):
            continue
        if len(fields) > 1:
            raise JointsegError(
                f"{source.path}, line {key_line}: expected a lattice's key alone, but found "
                f"'{line.strip()[:60]}'. A blank line may come only between lattices."
            )
        origin, rows, closed = source.origin_of_key(fields[0]), [], False
        if not line.endswith("\n"):
            raise origin.error(
                "has no complete path: the file ends at its key. If it is truncated, copy it "
                "again. Lattices must be HTK SLF, Kaldi text or OpenFST text."
            )
        for _, line in numbered:
            if closed := not (row := line.split()):
                break
            rows.append(row)
        lattice = _parse(rows, origin, key_line + 1, source, in_archive=True)
        if not closed:
            _check_complete(lattice, "the blank line that closes a lattice")
        yield lattice


def read_openfst(lines: Iterable[str], source: Source) -> Iterator[RawLattice]:
    text = list(lines)
    rows = [line.split() for line in text]
    lattice = _parse(rows, source.origin(), 1, source, in_archive=False)
    if not text[-1].endswith("\n"):
        _check_complete(lattice, "a line end")
    yield lattice


def _parse(
    rows: list[list[str]], origin: Origin, first_line: int, source: Source, in_archive: bool
) -> RawLattice:
    label_column = 2 if _is_acceptor(rows, origin, in_archive) else 3
    arcs: list[ArcRow] = []
    index = source.labels.index
    for line, row in enumerate(rows, first_line):
        if not row:
            continue
        try:
            if len(row) > 2:
                target, phone = state_number(row[1]), index(row[label_column], origin, line)
                weights = row[label_column + 1 :]
            else:
                target, phone, weights = END, SILENT, row[1:]
            if not weights:
                graph = acoustic = "0"
            elif in_archive:
                graph, acoustic, *alignment = weights[0].split(",")
                if len(alignment) > 1:
                    raise ValueError
            else:
                graph, acoustic = "0", weights[0]
            if len(weights) > 1:
                raise ValueError
            state = state_number(row[0])
            arcs.append((state, target, phone, float(acoustic), float(graph), nan, nan))
        except (ValueError, IndexError):
            raise origin.error(
                f"has a line that is neither an arc nor a final state: '{' '.join(row)[:60]}'. "
                "If the file is truncated, copy it again. Lattices must be HTK SLF, Kaldi text "
                "or OpenFST text, with decimal points, and a Kaldi lattice needs its key line.",
                line,
            ) from None
    if all(arc[1] == END for arc in arcs):
        return RawLattice.empty(origin)
    return RawLattice(origin, arcs[0][0], np.array(arcs, dtype=ARC), source.scales or Scales())


def _is_acceptor(rows: list[list[str]], origin: Origin, in_archive: bool) -> bool:
    """Four columns can be either kind, so the answer comes from the first line that tells."""
    for row in rows:
        if len(row) in (3, 5):
            return len(row) == 3
        if len(row) == 4 and not row[3].isdecimal():
            return _is_weight(row[3])
    pairs = [row[2:] for row in rows if len(row) == 4]
    if in_archive or all(label == last for label, last in pairs):
        return False
    if not all(label.isdecimal() for label, _ in pairs):
        return True
    raise origin.error(
        "has whole numbers in its fourth column, which could be weights or output labels. "
        "Print it with symbols, or with `fstprint --show_weight_one` and no `--acceptor`."
    )


def _is_weight(field: str) -> bool:
    try:
        float(field.split(",")[0])
    except ValueError:
        return False
    return True


def _check_complete(lattice: RawLattice, terminator: str) -> None:
    """A cut can leave what looks like a final state, but also leaves states with no line."""
    arcs = lattice.arcs
    if not np.isin(arcs["target"], [END, *arcs["source"]]).all():
        raise lattice.origin.error(
            f"seems truncated: the file ends without {terminator}, before all its states are "
            f"listed. Copy it again or, if it is whole, add {terminator}."
        )

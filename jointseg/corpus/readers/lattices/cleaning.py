"""Turns raw lattices into the form that `Lattices` promises, many at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Bool, Int

from jointseg.corpus.data import Lattices, offsets_of
from jointseg.corpus.readers.lattices.graph import cheapest_paths
from jointseg.corpus.readers.lattices.nodes import Nodes, number_nodes
from jointseg.corpus.readers.lattices.raw import Arcs, RawLattice
from jointseg.corpus.readers.lattices.silence import remove_silence

_BATCH_ARCS = 200_000  # removing silence multiplies arcs, and this bounds its memory
_ROUNDING = 2.0**-24  # keeps paths that tie, whatever the order of summation


def clean_lattices(
    lattices: Iterable[RawLattice], beam: float
) -> tuple[Lattices, Bool[np.ndarray, "raw_lattices"]]:
    """The lattices without silence or paths outside the beam, and which ones had a phone left."""
    parts, are_posteriors = [], []
    for batch in _batches(lattices):
        nodes, arcs = number_nodes(batch)
        parts.append(_prune(nodes, arcs, beam))
        is_declared = np.array([lattice.has_posteriors for lattice in batch])
        are_posteriors.append((is_declared | _is_confusion_network(nodes, arcs)).all())
    node_counts = np.concatenate([part.node_counts for part in parts])
    spoken = node_counts > 0
    cleaned = _concatenate(parts, offsets_of(node_counts[spoken]))
    return replace(cleaned, are_posteriors=all(are_posteriors)), spoken


@dataclass(frozen=True, eq=False)
class _Part:
    node_counts: Int[np.ndarray, "lattices"]
    arcs: Arcs
    on_best_path: Bool[np.ndarray, "arcs"]


def _batches(lattices: Iterable[RawLattice]) -> Iterator[list[RawLattice]]:
    batch, size = [], 0
    for lattice in lattices:
        batch.append(lattice)
        size += len(lattice.arcs)
        if size >= _BATCH_ARCS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _is_confusion_network(nodes: Nodes, arcs: Arcs) -> Bool[np.ndarray, "lattices"]:
    """Whether each lattice is a row of slots, with only one cost for each choice."""
    is_other = (arcs["target"] != arcs["source"] + 1) | (arcs["graph"] != 0)
    return np.bincount(nodes.lattice_of(arcs), is_other, len(nodes.starts)) == 0


def _prune(nodes: Nodes, raw_arcs: Arcs, beam: float) -> _Part:
    # Silence goes first, so that a silent best path cannot push every phone out of the beam.
    arcs = remove_silence(raw_arcs, nodes)
    source, target, cost = arcs["source"], arcs["target"], nodes.cost(arcs)
    before, after = nodes.cost_from_start(arcs, cost), nodes.cost_to_end(arcs, cost)
    spoken = np.isfinite(after[nodes.starts])
    if not spoken.all():
        _check_paths_exist(nodes, raw_arcs)

    through = before[source] + cost + after[target]
    best = after[nodes.starts][nodes.lattice[source]]
    kept = np.isfinite(through) & (through <= best + beam + _ROUNDING)
    on_best_path = np.zeros(len(arcs), dtype=bool)
    on_best_path[cheapest_paths(nodes.starts[spoken], source, target, cost, after)] = True
    if beam < np.inf:  # with huge costs, rounding can keep a part of a path
        barrier = np.where(kept | on_best_path, 0, np.inf)
        before, after = nodes.cost_from_start(arcs, barrier), nodes.cost_to_end(arcs, barrier)
        kept = np.isfinite(before[source] + barrier + after[target])

    arcs = arcs.compress(kept)
    used = np.zeros(len(nodes), dtype=bool)
    used[arcs["source"]] = used[arcs["target"]] = True
    number = np.cumsum(used) - 1
    for end in ("source", "target"):
        renumbered = number.take(arcs[end])
        arcs[end] = renumbered
    node_counts = np.bincount(nodes.lattice[used], minlength=len(spoken))
    return _Part(node_counts, arcs, on_best_path[kept])


def _check_paths_exist(nodes: Nodes, raw_arcs: Arcs) -> None:
    cut_off = np.isinf(nodes.cost_from_start(raw_arcs, np.zeros(len(raw_arcs)))[nodes.ends])
    if cut_off.any():
        raise nodes.origins[cut_off.argmax()].error(
            "has no complete path from its start to a final state. If the file is truncated, copy "
            "it again. Otherwise decode that utterance with a wider beam, or remove it."
        )


def _concatenate(parts: list[_Part], node_offsets: Int[np.ndarray, "lattices+1"]) -> Lattices:
    def column(name: str) -> np.ndarray:
        return np.concatenate([part.arcs[name] for part in parts])

    first_nodes = np.cumsum([0, *(part.node_counts.sum() for part in parts[:-1])])
    shift = np.repeat(first_nodes, [len(part.arcs) for part in parts])
    times = np.stack([column("onset"), column("offset")], axis=1)
    return Lattices(
        node_offsets=node_offsets,
        source=column("source") + shift,
        target=column("target") + shift,
        phone=column("phone"),
        acoustic_cost=column("acoustic"),
        graph_cost=column("graph"),
        best_path=np.flatnonzero(np.concatenate([part.on_best_path for part in parts])),
        times=None if np.isnan(times).any() else times,
    )

"""Removes epsilons and silences, keeping both costs of the best route through them."""

import numpy as np

from jointseg.corpus.readers.lattices.graph import ArcsBySource
from jointseg.corpus.readers.lattices.nodes import Nodes
from jointseg.corpus.readers.lattices.raw import SILENT, Arcs
from jointseg.corpus.readers.lattices.routes import cheapest_of_parallel, joined, silent_routes


def remove_silence(arcs: Arcs, nodes: Nodes) -> Arcs:
    """Each phone absorbs the silence after it, and a first phone also the silence before it.

    The result is sorted by target, and may have dead ends. A path of silence alone is lost.
    """
    phones, routes = arcs.compress(arcs["phone"] != SILENT), silent_routes(arcs, nodes)
    spoken = np.concatenate([phones, _every_pair(phones, routes, nodes)])
    leading = routes.compress(np.isin(routes["source"], nodes.starts))
    opening = _every_pair(leading, spoken, nodes)
    return cheapest_of_parallel(np.concatenate([spoken, opening]), nodes)


def _every_pair(first: Arcs, second: Arcs, nodes: Nodes) -> Arcs:
    first_index, second_index = ArcsBySource(second["source"], len(nodes)).leaving(first["target"])
    return joined(first.take(first_index), second.take(second_index))

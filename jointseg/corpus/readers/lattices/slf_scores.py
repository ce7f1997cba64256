"""From the scores in an SLF file to an acoustic cost and a graph cost."""

import math

import numpy as np
from jaxtyping import Float

from jointseg.corpus.readers.lattices.labels import DELETION
from jointseg.corpus.readers.lattices.raw import Arcs, Scales

Fields = dict[str, str]

_WEIGHTS = ("acscale", "lmscale", "ngscale", "prscale", "wdpenalty")
_NO_WORD = (None, "!NULL", "<eps>", DELETION)
_LARGEST_WEIGHT = 1e30


class Scoring:
    """HTK scores a link as acscale * a + lmscale * l + prscale * r, plus wdpenalty for a word.

    The graph cost is all but the first term, over lmscale, so it stays in the units of `l`.
    """

    def __init__(self, header: Fields, follow_header: bool) -> None:
        base = float(header.get("base", 1))
        if not 0 <= base < math.inf:
            raise ValueError(f"base={base} cannot be the base of logarithms")
        self._log_base = None if base == 0 else math.log(base) or 1.0  # 1 is HTK's code for e
        given = {
            name: _weight(header, name) for name in _WEIGHTS if follow_header and name in header
        }
        language = given.get("lmscale", 1.0)
        unit = language or 1.0
        self.scales = Scales(given.get("acscale", 1.0), unit) if given else Scales()
        self._weights = {
            "l": language / unit,
            "n": given.get("ngscale", language) / unit,
            "r": given.get("prscale", 1.0) / unit,
        }
        self._adds_ngram = "ngscale" in given
        self._penalty = self._penalty_cost(given.get("wdpenalty", 0.0)) / unit

    def has_score(self, fields: Fields) -> bool:
        """Some writers fill the scores that they lack with zeros."""
        return any(self._cost(float(fields[name])) for name in "alnr" if name in fields)

    def acoustic_cost(self, fields: Fields) -> float:
        return self._cost(float(fields["a"])) if "a" in fields else 0.0

    def graph_cost(self, fields: Fields, label: str | None) -> float:
        cost = 0.0 if label in _NO_WORD else self._penalty
        for name, weight in self._weights.items():
            if name in fields and weight and (name != "n" or self._adds_ngram or "l" not in fields):
                cost += weight * self._cost(float(fields[name]))
        return cost

    def _cost(self, score: float) -> float:
        if self._log_base is None:
            return -math.log(score) if score else math.inf
        return -score * self._log_base

    def _penalty_cost(self, penalty: float) -> float:
        """SRILM writes it in the file's base. Under base=0, HTK still writes a logarithm."""
        return -penalty if self._log_base is None and penalty <= 0 else self._cost(penalty)


def _weight(header: Fields, name: str) -> float:
    weight = float(header[name])
    if not abs(weight) < _LARGEST_WEIGHT or (weight < 0 and name != "wdpenalty"):
        raise ValueError(f"{name}={header[name]} is out of range")
    return weight


def posterior_costs(links: Arcs, posteriors: list[float]) -> Float[np.ndarray, "links"]:
    """Minus the log probability of taking each link from its node. NaN stands for no `p=`.

    A product of posteriors would count a branch's probability once for each of its links. Divided
    by the posterior of the node that each leaves, they multiply to the path's own.
    """
    _, node = np.unique([links["source"], links["target"]], return_inverse=True)
    source, target = node.reshape(2, -1)
    is_given, mass = ~np.isnan(posteriors), np.nan_to_num(posteriors)
    if np.isin(source[~is_given], source[is_given]).any():
        raise ValueError("of the links that leave one node, some have p= and some do not")
    leaving, entering = (np.bincount(end, mass, node.size) for end in (source, target))
    # Pruning takes from either sum, so the larger is nearer the truth.
    at_node = np.maximum(leaving, np.minimum(entering, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        cost = np.where(mass > 0, np.log(at_node[source]) - np.log(mass), np.inf)
    return np.where(is_given, cost, 0.0)

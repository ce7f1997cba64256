"""The seating as flat named tensors, for checkpoints."""

from torch import Tensor

from jointseg.kernels.keys import KeyTable
from jointseg.model.restaurants.restaurant import Hyperparameters
from jointseg.model.restaurants.seating import Record, Seating


def under(prefix: str, state: dict[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}/{name}": value for name, value in state.items()}


def section(prefix: str, state: dict[str, Tensor]) -> dict[str, Tensor]:
    start = f"{prefix}/"
    return {name[len(start) :]: value for name, value in state.items() if name.startswith(start)}


def seating_state(seating: Seating) -> dict[str, Tensor]:
    state: dict[str, Tensor] = {}
    for name, record in seating.items():
        counts = {"chain": record.chain, "customers": record.customers, "tables": record.tables}
        counts |= vars(record.hyperparameters)
        state |= under(f"seating/{name}", {"keys": record.cells.keys, **counts})
    return state


def seating_from(state: dict[str, Tensor]) -> Seating:
    seating, state = {}, section("seating", state)
    for name in dict.fromkeys(key.rpartition("/")[0] for key in state):
        part = section(name, state)
        hyperparameters = Hyperparameters(part["strength"], part["discount_step"])
        counts = part["chain"], part["customers"], part["tables"]
        seating[name] = Record(KeyTable(part["keys"]), *counts, hyperparameters)
    return seating

"""What a sweep costs a GPU, counted on any device: operations launched, and waits for results."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch import Tag, Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from benchmarks.jobs import Job
from benchmarks.phases import read
from benchmarks.tables import Row
from jointseg.kernels.pairs import PAIRS_AT_A_TIME
from jointseg.sampler import Sampler
from jointseg.sampler.workspace import Workspace

_SWEEPS = 10  # enough for a schedule with every kind of sweep; counting is slow
_GPU_MEMORY_MB = 4096  # the default on a card of 16 GB
_INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
_UNTAGGED_WAITS = {"_linalg_check_errors"}
_READS_ON_THE_HOST = (Tensor.tolist, Tensor.numpy)


class OperationCounter(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.operations = 0
        self.waits: Counter[str] = Counter()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        # Inference mode hands over composites such as `item` whole, and only their parts have tags.
        if func.has_kernel_for_dispatch_key(torch.DispatchKey.CompositeImplicitAutograd):
            with self:
                return func.decompose(*args, **kwargs)
        self.operations += not func.is_view
        if wait := _wait(func, args, kwargs):
            self.waits[wait] += 1
        return func(*args, **kwargs)

    def run(self, work: Callable[[], object]) -> "OperationCounter":
        with _HostReads(self.waits), self:
            work()
        return self


class _HostReads(TorchFunctionMode):
    """On the CPU these reach no operator, but on a GPU each is a copy to wait for."""

    def __init__(self, waits: Counter[str]) -> None:
        super().__init__()
        self._waits = waits

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _READS_ON_THE_HOST:
            self._waits[func.__name__] += 1
        return func(*args, **(kwargs or {}))


def _wait(operator: Any, args: Any, kwargs: dict[str, Any]) -> str | None:
    """The kind of wait that an operator causes, if any."""
    name = operator.overloadpacket.__name__
    if name in _INDEXING:
        by_mask = any(index is not None and index.dtype == torch.bool for index in args[1])
        return "mask" if by_mask else None
    if name == "lift_fresh":  # a tensor made from host data; a scalar travels with its kernel
        return "upload" if args[0].dim() else None
    if name == "_local_scalar_dense":
        return "item"
    if kwargs.get("output_size") is not None:
        return None
    reads_values = {Tag.dynamic_output_shape, Tag.data_dependent_output} & set(operator.tags)
    return name.strip("_") if reads_values or name in _UNTAGGED_WAITS else None


def count_operations(job: Job) -> Row:
    """Of the median sweep without moves, and of the median sweep with them, in a GPU's chunks."""
    corpus, settings = read(replace(job, sweeps=job.sweeps or _SWEEPS))
    PAIRS_AT_A_TIME["cpu"] = PAIRS_AT_A_TIME["cuda"]
    sampler = Sampler(corpus, settings)
    if sampler.device.type == "cpu":
        sampler.chains.workspace = Workspace(_GPU_MEMORY_MB)
    counters: dict[bool, list[OperationCounter]] = {False: [], True: []}
    whole = [stage for stage in sampler.stages if not stage.is_pilot]
    has_moves = [sweep in stage.move_sweeps for stage in whole for sweep in range(len(stage))]
    while sampler.sweep < sampler.sweeps:
        counters[has_moves[sampler.sweep]].append(OperationCounter().run(sampler.step))
    plain = _median(counters[False])
    row: Row = {"operations": plain.operations, "waits": plain.waits.total()}
    if counters[True]:
        moving = _median(counters[True])
        row |= {
            "operations with moves": moving.operations,
            "waits with moves": moving.waits.total(),
        }
    return row | {"kinds of wait": ", ".join(f"{n} {k}" for k, n in plain.waits.most_common())}


def _median(counters: list[OperationCounter]) -> OperationCounter:
    return sorted(counters, key=lambda counter: counter.operations)[len(counters) // 2]

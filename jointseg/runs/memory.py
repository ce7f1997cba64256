"""Makes a run that outgrows its memory end in a message, where the system would kill it."""

import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import psutil
import torch

from jointseg.corpus.data import Corpus
from jointseg.errors import JointsegError
from jointseg.sampler.devices import choose_device
from jointseg.settings import Settings

# For each chain. The presets take from 450 to 1,600, and more on a corpus of a few lines.
_LEAST_BYTES_PER_NODE = 400
_FAR_FROM_FULL = 100  # free memory as a multiple of the least need
_USABLE_SHARE = 0.9
# On the CPU, torch raises a plain RuntimeError.
_NO_MEMORY = re.compile(r"can't allocate memory|not enough memory|bad.alloc")
_ADVICE = "Lower sampler.chains, or use less of the corpus with corpus.limit."

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUP_LIMITS = {
    "": (Path("/sys/fs/cgroup"), "memory.max"),
    "memory": (Path("/sys/fs/cgroup/memory"), "memory.limit_in_bytes"),
}


def check_fits(corpus: Corpus, settings: Settings) -> None:
    """Refuses chains that cannot fit. One chain may always try, since swap could carry it."""
    chains, device = settings.sampler.chains, choose_device(settings.device)
    if chains == 1:
        return
    need = _least_bytes(corpus, chains)
    free = torch.cuda.mem_get_info(device)[1] if device.type == "cuda" else free_bytes()
    if need > free:
        raise JointsegError(
            f"sampler.chains={chains} needs at least {need >> 20:,} MB of memory for this corpus, "
            f"and {device} has {free >> 20:,} MB to give.\n{_ADVICE}"
        )


@contextmanager
def guarded(corpus: Corpus, settings: Settings) -> Iterator[None]:
    """For work on a corpus whose true need shows only as it goes."""
    chains = settings.sampler.chains
    may_fill = (
        chains > 1
        and choose_device(settings.device).type == "cpu"
        and _least_bytes(corpus, chains) * _FAR_FROM_FULL > free_bytes()
    )
    try:
        with _capped() if may_fill else nullcontext():
            yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or _NO_MEMORY.search(str(error)):
            raise JointsegError(
                f"Memory ran out, with sampler.chains={chains} on {len(corpus):,} utterances.\n"
                f"{_ADVICE}"
            ) from None
        raise


def free_bytes() -> int:
    """What the machine has free, within the limit of a container or a Slurm job."""
    used = psutil.Process().memory_info().rss
    limits = (max(limit - used, 0) for limit in _group_limits())
    return min([psutil.virtual_memory().available, *limits])


def _least_bytes(corpus: Corpus, chains: int) -> int:
    lattices = corpus.lattices
    nodes = len(corpus.phones) + len(corpus) if lattices is None else lattices.node_offsets[-1]
    return chains * int(nodes) * _LEAST_BYTES_PER_NODE


def _group_limits() -> Iterator[int]:
    """Of this process's control groups and their parents, which psutil does not see."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller in _GROUP_LIMITS:
            root, name = _GROUP_LIMITS[controller]
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    yield int((root / folder / name).read_text())


@contextmanager
def _capped() -> Iterator[None]:
    """Linux grants memory that it lacks, and kills its user later. Under a limit, it refuses."""
    # The limit is the whole process's, so threads must not set and restore it across each other.
    if sys.platform != "linux" or threading.current_thread() is not threading.main_thread():
        yield
        return
    process = psutil.Process()
    soft, hard = process.rlimit(psutil.RLIMIT_DATA)
    cap = process.memory_info().data + int(free_bytes() * _USABLE_SHARE)
    cap = cap if soft == psutil.RLIM_INFINITY else min(cap, soft)
    process.rlimit(psutil.RLIMIT_DATA, (cap, hard))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_DATA, (soft, hard))

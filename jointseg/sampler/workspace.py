"""Work in chunks that fit a budget of memory."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import torch
from jaxtyping import Int
from torch import Tensor

from jointseg.kernels.ragged import blocks


@dataclass(eq=False)
class Workspace:
    """What lasts from one resampling to the next."""

    memory_mb: int = 192  # halved whenever the device runs out
    # Chunks at a time, which share the memory. On a CPU, torch gathers and scatters on one thread.
    lanes: int = 1

    def fitted[T](self, work: Callable[[], T]) -> T:
        while True:
            try:
                return work()
            except torch.OutOfMemoryError:
                if self.memory_mb == 1:
                    raise
                self.memory_mb //= 2

    def in_chunks[T](self, work: Callable[[slice], T], needed: Int[Tensor, "items"]) -> list[T]:
        """`needed` has each item's bytes. Small work stays whole, or it would wait for Python."""
        budget = self.memory_mb << 20
        if self.lanes == 1 or (total := int(needed.sum())) <= budget:
            return [*map(work, blocks(needed, budget))]
        chunks = blocks(needed, total // (self.lanes * (total // budget + 1)) + 1)
        threads, mode = torch.get_num_threads(), torch.is_inference_mode_enabled()

        def in_a_lane(chunk: slice) -> T:
            with torch.inference_mode(mode):
                return work(chunk)

        def take_a_share_of_threads() -> None:
            torch.get_num_threads()  # a thread's first call would undo an earlier setting
            torch.set_num_threads(max(threads // self.lanes, 1))

        try:
            with ThreadPoolExecutor(self.lanes, initializer=take_a_share_of_threads) as pool:
                return [*pool.map(in_a_lane, chunks)]
        finally:
            torch.set_num_threads(threads)  # the last setting is what any new thread gets

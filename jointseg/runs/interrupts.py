"""Holds back Ctrl-C and SIGTERM until a sweep is over, since only then can a run be saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

_DEFAULTS = (signal.SIG_DFL, signal.default_int_handler)


class Interrupted(KeyboardInterrupt):
    """A signal stopped a run, and its folder holds a checkpoint to resume."""

    def __init__(self, signal_number: int, folder: Path, sweep: int) -> None:
        super().__init__(signal_number, folder, sweep)
        self.signal_number, self.folder, self.sweep = signal_number, folder, sweep

    def __str__(self) -> str:
        return f"Stopped after sweep {self.sweep}, and saved in {self.folder}."


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Yields the signals received so far. A second signal acts at once."""
    received: list[int] = []
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    # Only the main thread may set handlers, and a launcher's own (Slurm's requeue) must stay.
    in_main_thread = threading.current_thread() is threading.main_thread()
    ours = [number for number in handlers if in_main_thread and handlers[number] in _DEFAULTS]

    def restore() -> None:
        for number in ours:
            signal.signal(number, handlers[number])

    def note(number: int, _frame: FrameType | None) -> None:
        received.append(number)
        restore()

    for number in ours:
        signal.signal(number, note)
    try:
        yield received
    finally:
        restore()

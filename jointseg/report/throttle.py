"""Keeps a recurring chore to a small share of a run's time."""

import time
from collections.abc import Callable


class Throttle:
    """Runs a chore when offered, unless it ran so recently that it would pass `share`."""

    def __init__(self, share: float, min_seconds: float = 0.0, start_due: bool = True) -> None:
        self._share = share
        self._min_seconds = min_seconds
        self._has_run = False
        self._due = time.monotonic() + (0.0 if start_due else min_seconds)

    def offer(self, chore: Callable[[], None]) -> None:
        started = time.monotonic()
        if started >= self._due:
            chore()
            finished = time.monotonic()
            # A first time also pays for imports and caches, so it says little about the next.
            cost = finished - started if self._has_run else 0.0
            self._due = finished + max(cost / self._share, self._min_seconds)
            self._has_run = True

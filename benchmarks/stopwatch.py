"""Times functions by wrapping them, so that the source needs no timers."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Stopwatch:
    """Each moment counts towards one name: that of the innermost section that is open."""

    def __init__(self, synchronise: Callable[[], None] = lambda: None) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._synchronise = synchronise
        self._open: list[str] = []
        self._since = 0.0

    @contextmanager
    def section(self, name: str) -> Iterator[None]:
        self._charge()
        self._open.append(name)
        try:
            yield
        finally:
            self._charge()
            self._open.pop()

    def wrap(self, owner: Any, function: str, name: str, unless_in: tuple[str, ...] = ()) -> None:
        """For the rest of the process, make every call of `owner.function` a section."""
        original = getattr(owner, function)

        def timed(*arguments: Any, **keywords: Any) -> Any:
            with self.section(next((each for each in self._open if each in unless_in), name)):
                return original(*arguments, **keywords)

        setattr(owner, function, timed)

    def take(self) -> dict[str, float]:
        """The seconds since the last time that they were taken."""
        taken, self.seconds = self.seconds, defaultdict(float)
        return taken

    def _charge(self) -> None:
        self._synchronise()
        now = time.perf_counter()
        if self._open:
            self.seconds[self._open[-1]] += now - self._since
        self._since = now

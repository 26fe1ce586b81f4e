"""Time by phase."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from time import process_time


class Clock:
    def __init__(self) -> None:
        self._seconds: dict[str, float] = defaultdict(float)
        self._turns: Counter[str] = Counter()

    @property
    def milliseconds(self) -> dict[str, float]:
        """The mean CPU time of each phase, over all threads."""
        return {name: 1000 * seconds / self._turns[name] for name, seconds in self._seconds.items()}

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        started = process_time()
        yield
        self._seconds[name] += process_time() - started
        self._turns[name] += 1

"""The hidden folder in which a file is written before it takes its name.

Its writer holds a lock in it. The system releases that when the process dies, which is how others tell a
folder that is in use from one that a kill left.
"""

import random
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

_NAME = re.compile(r"\.unfinished-(?P<destination>.+)-[0-9a-f]{8}", re.DOTALL)
_DAY = 24 * 60 * 60


class Scratch:
    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.destination = folder, folder.parent / name
        self.draft = folder / "draft" / name
        self.replaced = folder / "replaced"
        self._lock = folder / "lock"
        self._turn = folder / "turn"

    @classmethod
    @contextmanager
    def beside(cls, destination: Path) -> Iterator[Self]:
        """A new one for `destination`. Those that kills left in the same folder are removed first."""
        scratch = cls(
            destination.parent / f".unfinished-{destination.name}-{secrets.token_hex(4)}", destination.name
        )
        scratch.folder.mkdir(parents=True)
        try:
            with FileLock(scratch._lock):
                scratch.draft.parent.mkdir()
                for other in scratch._others():
                    other._remove_if_abandoned()
                yield scratch
        finally:
            scratch._remove()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Exclude other writers of this destination. Each raises a flag, and backs off if it sees another."""
        self._turn.touch()
        while any(other._has_turn() for other in self._others() if other.destination == self.destination):
            self._turn.unlink()
            time.sleep(random.uniform(0.01, 0.05))
            self._turn.touch()
        yield
        self._turn.unlink()

    def _others(self) -> Iterator["Scratch"]:
        for folder in self.folder.parent.glob(".unfinished-*"):
            if folder != self.folder and (match := _NAME.fullmatch(folder.name)):
                yield Scratch(folder, match["destination"])

    def _has_turn(self) -> bool:
        with suppress(OSError):
            return self._turn.exists() and self._is_locked()
        return False

    def _is_locked(self) -> bool:
        try:
            with FileLock(self._lock, blocking=False):
                return False
        except Timeout:
            return True

    def _remove_if_abandoned(self) -> None:
        with suppress(OSError):  # it has just been removed, or is another user's
            # Without the draft's folder, its writer may be about to lock it. Release 0.4 took no lock.
            started = self.draft.parent.exists() or time.time() - self.folder.stat().st_mtime > _DAY
            if started and not self._is_locked():
                self._remove()

    def _remove(self) -> None:
        # Once the draft is in place, a missing destination only means that the next writer is replacing it.
        if self.draft.exists() and self.replaced.exists() and not self.destination.exists():
            self.replaced.rename(self.destination)
        shutil.rmtree(self.folder, ignore_errors=True)

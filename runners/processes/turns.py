"""Lets builds run side by side, and gives each timed step a quiet machine or its own device."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class Turns:
    def __init__(self) -> None:
        self._change = threading.Condition()
        self._building = self._waiting = 0
        self._taken: set[str] = set()

    @contextmanager
    def building(self) -> Iterator[None]:
        with self._change:
            # A timed step that waits goes first, or a stream of builds would starve it.
            self._change.wait_for(lambda: not self._waiting and "" not in self._taken)
            self._building += 1
        try:
            yield
        finally:
            with self._change:
                self._building -= 1
                self._change.notify_all()

    @contextmanager
    def timing(self, devices: Sequence[str]) -> Iterator[str]:
        """Gives a free device. With none to choose from, it waits until nothing else runs."""
        alone = not devices

        def free() -> list[str]:
            if alone:
                return [] if self._building or self._taken else [""]
            return [device for device in devices if device not in self._taken]

        with self._change:
            self._waiting += alone
            try:
                device = self._change.wait_for(free)[0]
            finally:
                self._waiting -= alone
            self._taken.add(device)
        try:
            yield device
        finally:
            with self._change:
                self._taken.remove(device)
                self._change.notify_all()


TURNS = Turns()
"""One for the process, since a runner is copied to each of a cluster worker's threads."""

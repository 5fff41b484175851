"""Learns which parts of a runner's fingerprint are only its state, by seeing them change."""

from collections.abc import Callable

from autotune._core.records import Source
from autotune._core.warning import log
from autotune._evidence.versions import in_words
from autotune._store.sources import add_state
from autotune._store.store import Store
from runners.identity.files import is_source
from runners.identity.fingerprint import Fingerprint


class StateWatch:
    """Counters, caches and build products change as a runner runs, and must not identify it."""

    def __init__(
        self, source: Source, before: Fingerprint, fingerprint: Callable[[], Fingerprint | None]
    ) -> None:
        self._source, self._fingerprint = source, fingerprint
        self._before = self._last = before
        self._written_first: set[str] | None = None
        self._noted: set[str] = set()

    def look(self, store: Store) -> None:
        """Call it after the first evaluation, and whenever evaluations end."""
        before, now = self._before, self._fingerprint()
        assert now
        changed = before.changes(now)
        state = (changed - before.code.keys()) | self._outputs(now)
        edited = (changed - state - (self._written_first or set())) & before.written_at.keys()
        if new := sorted(edited - self._noted):
            message = "%s changed while it was being measured. Run again to measure it afresh."
            log.warning(message, in_words(new))
        add_state(store, self._source, state - self._noted)
        self._noted |= state | edited
        self._last = now

    def _outputs(self, now: Fingerprint) -> set[str]:
        """Files that the first evaluation wrote.

        A user may have been editing a source just then, so that must be written later as well.
        """
        written = {name for name, _ in self._last.written_at.items() - now.written_at.items()}
        if self._written_first is None:
            self._written_first = written
            return {name for name in written if not is_source(name)}
        outputs = (written & self._written_first) - self._noted
        if outputs:
            message = "%s is written as the configs run, so it is taken for an output."
            log.warning(f"{message} If it is not, list it in watch.", in_words(sorted(outputs)))
        return outputs

"""Opens a kernel's database. One that cannot be used must not stop the kernel."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from autotune._core.warning import warn_once
from autotune._store.connection import Location
from autotune._store.store import Store, open_store
from search_spaces.errors import InputError


@cache
def _scratch() -> TemporaryDirectory[str]:
    """It is removed when the process ends."""
    return TemporaryDirectory(prefix="autotune-")


@contextmanager
def reading(db: Location) -> Iterator[Store]:
    """An empty store stands in for one that cannot be read."""
    with ExitStack() as stack:
        try:
            store = stack.enter_context(open_store(db, create=False))
        except InputError as error:
            warn_once(str(db), f"{error} Kernels go on without it.")
            store = Store(None, str(db))
        yield store


@contextmanager
def writing(db: Location) -> Iterator[Store]:
    """One that lasts as long as the process stands in for one that cannot be written."""
    with ExitStack() as stack:
        try:
            store = stack.enter_context(open_store(db, create=True))
        except InputError as error:
            warn_once(str(db), f"{error} What this process tunes is lost when it ends.")
            scratch = Path(_scratch().name, "autotune.db")
            store = stack.enter_context(open_store(scratch, create=True))
        yield store

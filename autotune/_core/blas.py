"""Keeps our own linear algebra to one thread, and leaves the user's measured code its own.

Our matrices are small, so BLAS's threads only spin, and go on spinning while a timing runs.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module

from threadpoolctl import ThreadpoolController

_turn = threading.RLock()
"""The limit is the whole process's, so two threads must not each restore the other's."""


@cache
def _libraries() -> ThreadpoolController:
    # SciPy brings a BLAS of its own, which is found only once it is loaded.
    import_module("scipy.linalg")
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _turn, _libraries().limit(limits=1):
        yield

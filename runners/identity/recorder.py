"""Writes the data that a function holds into its fingerprint."""

import ctypes
import os
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from runners.identity import data
from runners.identity.files import Files
from runners.identity.fingerprint import INPUTS, VALUES, Fingerprint

LARGEST_TABLE = 256
"""A larger array is taken for input data, which may well be random."""
MOST_WORDS = 64


class Recorder:
    def __init__(self, folder: Path) -> None:
        """`folder` is that of the function's own file."""
        self.found = Fingerprint()
        self.files = Files(self.found, Path(), {})
        self._folder = folder
        self.is_unsure = False
        """Whether what comes now may have nothing to do with the measurement."""

    def add(self, kind: str, path: str, content: str | bytes) -> None:
        self.found.add(INPUTS if self.is_unsure else kind, path, content)

    def cannot_see(self, what: str) -> None:
        if not self.is_unsure:
            self.found.unseen.append(what)

    def plain(self, path: str, value: Any, kind: str = VALUES) -> None:
        """Raises NotPlainError for what holds more than scalars."""
        # The same project in another folder is the same code.
        self.add(kind, path, data.spelt(value).replace(str(self._folder), "."))
        self.text([value])

    def text(self, values: Iterable[Any]) -> None:
        """Any text among them may name a file, or a variable of the environment."""
        for value in () if self.is_unsure else values:
            if isinstance(value, str | PurePath):
                self.files.add_named(str(value), self._folder)
                if str(value).isupper() and str(value).isidentifier():
                    self.add(INPUTS, f"${value}", os.environ.get(str(value), ""))
            elif isinstance(value, list | tuple | frozenset) and len(value) <= MOST_WORDS:
                self.text(list(value))

    def array(self, path: str, array: Any) -> None:
        """Only numpy's is read, since another may lie on a device."""
        device = getattr(array, "device", "")
        self.add(VALUES, path, f"{type(array).__name__} {array.shape} {array.dtype} {device}")
        if isinstance(array, np.ndarray):
            kind = VALUES if array.size <= LARGEST_TABLE else INPUTS
            self.add(kind, f"{path}[:]", data.array_contents(array))

    def foreign(self, path: str, value: Any) -> None:
        """A library's object is known by how it describes itself, if it does."""
        if isinstance(value, ctypes.CDLL):
            self.plain(path, value._name)
        elif not data.is_stateful(value):
            kind, description = type(value).__qualname__, data.described(value)
            self.add(VALUES, path, description or kind)
            if description is None:
                self.cannot_see(f"{path} (a {kind})")

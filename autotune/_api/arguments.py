"""Reads the arguments that several verbs share."""

import os
from collections.abc import Sequence

from search_spaces.files.text import File


def as_list(given: File | Sequence[File] | None) -> list[File]:
    """One name or path, several, or none."""
    if given is None:
        return []
    return [given] if isinstance(given, str | os.PathLike) else list(given)

"""Reads the arguments that several verbs share."""

import os
from collections.abc import Sequence

from autotune._core.context import Ranking
from search_spaces.files.text import File


def as_list(given: File | Sequence[File] | None) -> list[File]:
    """One name or path, several, or none."""
    if given is None:
        return []
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def ranking_of(
    objective: str | None, direction: str | None, bounds: Sequence[str] | None
) -> Ranking:
    """A lone bound need not be in a list."""
    return Ranking(objective, direction, [bounds] if isinstance(bounds, str) else bounds)

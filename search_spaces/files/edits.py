"""Changes some spans of a text, and leaves the rest as it was."""

from collections.abc import Iterable

Edit = tuple[int, int, str]
"""A span of the text, and what replaces it."""


def edited(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """The text from `start` to `end`, after the edits, which must not overlap."""
    parts = []
    for begin, finish, new in sorted(edits):
        parts += [text[start:begin], new]
        start = finish
    return "".join([*parts, text[start:end]])

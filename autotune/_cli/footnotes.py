"""The notes on a study's rows, each said once."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from autotune._cli.screen import say


@dataclass
class Footnotes:
    brief: bool
    """Whether notes that differ only in their figures, or after a colon, count as one."""
    _alike: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each footnote: its texts, each with the first row that has it."""
    _unmarked: dict[str, None] = field(default_factory=dict)

    def add_unmarked(self, note: str) -> None:
        """For a note that says by itself which rows it is about."""
        self._unmarked[note] = None

    def marks(self, notes: Iterable[str], row: str) -> str:
        """Takes the row's notes, and gives the marks that point to them."""
        numbers = set()
        for note in notes:
            kind = re.sub(r"\d[\d,.]*", "", note.partition(": ")[0]) if self.brief else note
            self._alike.setdefault(kind, {}).setdefault(note, row)
            numbers.add(list(self._alike).index(kind) + 1)
        return "".join(f"[{number}]" for number in sorted(numbers))

    def print(self) -> None:
        for number, texts in enumerate(self._alike.values(), 1):
            note, row = next(iter(texts.items()))
            if len(texts) > 1:
                note = f"For {row}: {note} --all gives {len(texts) - 1} more like it."
            say(f"[{number}] {note}", hang=4)
        for note in self._unmarked:
            say(note)

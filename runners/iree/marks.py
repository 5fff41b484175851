"""A spec's rules as the parser lists them, and the marks that a probing copy leaves on ops."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

MARK = "autotune_matches_"
UNSET_MARK = "autotune_has_no_schedule"


@dataclass(frozen=True)
class ListedRule:
    name: str
    mark: str
    is_guarded: bool
    """Whether it passes over an op that already has a schedule."""
    expects: Mapping[str, Any] = field(compare=False)


@dataclass(frozen=True)
class ListedSpec:
    rules: Sequence[ListedRule]
    target: str | None
    flags: Sequence[str] | None
    """These two are what autotune tuned it for."""

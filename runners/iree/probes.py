"""Finds which of a spec's rules match which op, by compiling with a copy that leaves marks."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runners.iree import compiler
from runners.iree.flags import portable_flags
from runners.iree.marks import MARK, UNSET_MARK, ListedRule, ListedSpec
from runners.iree.parsing import ParseError, ask
from search_spaces.errors import InputError, NoResultError
from search_spaces.target import Target

log = logging.getLogger("autotune")


@dataclass(frozen=True)
class Matches:
    """In one function."""

    rules: Sequence[ListedRule]
    sets_schedule: bool
    """Whether any op has a schedule once the spec is applied, before the compiler gives its own."""


def matches_in(function: str, rules: Sequence[ListedRule]) -> Matches:
    marks = set(re.findall(rf"{MARK}\d+", function))
    scheduled = (line for line in function.splitlines() if "lowering_config =" in line)
    is_set = any(UNSET_MARK not in line for line in scheduled)
    return Matches([rule for rule in rules if rule.mark in marks], is_set)


def write_probe(spec: Path, probe: Path, target: Target) -> Sequence[ListedRule]:
    """Gives the spec's rules, and warns if it was written for another target or other flags."""

    def question(root: Any) -> ListedSpec:
        from runners.iree.child import specs

        return specs.listed(root, probe)

    try:
        found = ask(spec, question)
    except ParseError as error:
        stamped = re.search(rb'autotune\.compiler = "([\w.]+)"', spec.read_bytes())
        if not stamped or stamped[1].decode() == compiler.version():
            raise
        raise NoResultError(
            f"{spec} was verified with IREE {stamped[1].decode()}, and IREE {compiler.version()} "
            f"cannot parse it: {error.cause}. Write it again with `autotune run`."
        ) from None
    if not found.rules:
        raise InputError("it is no tuning spec: it has no transform.foreach_match.")
    if found.target not in (None, target.name):
        log.warning("%s was tuned for %s, not %s.", spec, found.target, target.name)
    if found.target and sorted(found.flags or ()) != sorted(portable_flags(target)):
        then, now = (" ".join(f or ["no flags"]) for f in (found.flags, portable_flags(target)))
        log.warning("%s was tuned with %s, and is verified with %s. See --flag.", spec, then, now)
    return found.rules

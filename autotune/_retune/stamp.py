"""A header's last line, from which `table --check` reads its constants back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from autotune._core.context import Context
from autotune._core.records import digest
from autotune._evidence.weighing import Case
from autotune._tables.scoring import TablePick, pick
from search_spaces.errors import InputError, unknown
from search_spaces.fields import Config, JsonObject, Problem
from search_spaces.files.text import parse_json, read_text
from search_spaces.heuristic import Parameters, in_words

MARK = "// For `autotune table --check`: "
SUFFIX = ".hpp"
LARGEST_BYTES = 2**24


@dataclass(frozen=True)
class Stamp:
    space: str
    heuristic: str
    options: JsonObject
    targets: Mapping[str, Parameters]


def _fingerprint(code: str, stamp: JsonObject) -> str:
    """Line ends and spacing may change."""
    return digest("".join(code.split()), stamp)[:12]


def stamped(code: str, stamp: Stamp) -> str:
    content = vars(stamp) | {"fingerprint": _fingerprint(code, vars(stamp))}
    return f"{code}{MARK}{json.dumps(content)}\n"


def read_stamp(path: Path) -> Stamp:
    code, mark, line = read_text(path, LARGEST_BYTES).rpartition(MARK)
    if not mark:
        raise InputError(
            "only a header that `retune` wrote can be read. For a table, give its JSON form."
        )
    content = parse_json(line)
    if not isinstance(content, dict) or content.pop("fingerprint", "") != _fingerprint(
        code, content
    ):
        raise InputError("it was edited after `retune` wrote it, so its constants are unknown.")
    return Stamp(**content)


class ConstantsChooser:
    """The context's heuristic, under retuned constants. The stock ones are its baseline."""

    configs: Sequence[Config] = ()

    def __init__(self, stamp: Stamp, context: Context) -> None:
        if (stamp.space, stamp.heuristic) != (
            context.space.name,
            getattr(context.heuristic, "name", ""),
        ):
            raise InputError(
                f'it holds constants for "{stamp.heuristic}" of space "{stamp.space}".'
            )
        if context.target.name not in stamp.targets:
            raise unknown("target", context.target.name, stamp.targets)
        self._context = context
        self._values = stamp.targets[context.target.name]
        self.lines = [f"{name} = {in_words(value)}" for name, value in self._values.items()]

    def choose(self, problem: Problem) -> Config | None:
        heuristic, target = self._context.heuristic, self._context.target
        assert heuristic
        return heuristic.rule(problem, target, {**heuristic.parameters(target), **self._values})

    def picks(self, cases: Sequence[Case]) -> list[TablePick]:
        return [pick(self._context, case, None, self.choose(case.entry.problem)) for case in cases]

"""Binds the RVV space to its model, runners, reader and writers."""

from typing import TYPE_CHECKING

from autotune._core.plugin import Plugin, lazy
from cost_models.rvv.model import RvvModel
from cost_models.rvv.trip_counts import spans
from runners.rvv.simulator import RvvSimulator
from search_spaces.errors import InputError
from search_spaces.rvv.space import RvvSpace

if TYPE_CHECKING:
    from pathlib import Path

    from autotune._tables.emit.outputs import Tuned
    from search_spaces.rvv.outputs import Answer


def _answers(tuned: "Tuned") -> list["Answer"]:
    from search_spaces.rvv.outputs import Answer

    results = (case.evidence.result(tuned.context, case.entry.problem) for case in tuned.cases)
    return [
        Answer(
            case.entry.name,
            result.problem,
            result.config,
            result.cost or 0,
            f"{result.evidence}{', unvalidated' * (not result.validated)}",
        )
        for case, result in zip(tuned.cases, results, strict=True)
    ]


def _loops_file(tuned: "Tuned") -> "Path | None":
    return tuned.workload if tuned.workload and tuned.workload.suffix.lower() == ".mlir" else None


def _write_loops(tuned: "Tuned") -> dict[str, str]:
    from search_spaces.rvv.outputs import rewritten

    if not (path := _loops_file(tuned)):
        raise InputError("format mlir rewrites loops, so it needs a study whose workload is .mlir.")
    text = rewritten(path, tuned.dims, tuned.context.target.name, _answers(tuned))
    return {f"{tuned.stem}.mlir": text}


def _write_intrinsics(tuned: "Tuned") -> dict[str, str]:
    from search_spaces.rvv.dialect.reader import read_loops
    from search_spaces.rvv.outputs import header

    path, context = _loops_file(tuned), tuned.context
    found = read_loops(path, tuned.dims)[1] if path else []
    text = header(
        tuned.stem, _answers(tuned), found, lambda p: spans(p, context.target, context.options)
    )
    return {f"{tuned.stem}_intrinsics.h": text}


PLUGIN = Plugin(
    RvvSpace(spans),
    RvvModel(),
    RvvSimulator(),
    runners={"llvm-mca": lazy("runners.rvv.mca:LlvmMca")},
    readers={"mlir": lazy("search_spaces.rvv.dialect.reader:read_workload")},
    writers={"mlir": _write_loops, "intrinsics": _write_intrinsics},
    formats={"mlir": ["mlir", "intrinsics"], "csv": ["intrinsics"]},
)

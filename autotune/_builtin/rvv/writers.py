"""The tuned attributes as rewritten loops, and as a header of C intrinsics."""

from functools import partial
from pathlib import Path

from autotune._evidence.weighing import Case
from autotune._tables.emit.outputs import Tuned
from cost_models.rvv.trip_counts import spans
from search_spaces.errors import InputError
from search_spaces.rvv.dialect.reader import read_loops
from search_spaces.rvv.outputs import Answer, header, rewritten


def _answer(tuned: Tuned, case: Case) -> Answer:
    result = case.evidence.result(tuned.context, case.entry.problem)
    evidence = result.evidence if result.validated else f"{result.evidence}, unvalidated"
    return Answer(case.entry.name, result.problem, result.config, result.cost or 0, evidence)


def _loops_file(tuned: Tuned) -> Path | None:
    return tuned.workload if tuned.workload and tuned.workload.suffix.lower() == ".mlir" else None


def write_loops(tuned: Tuned) -> dict[str, str]:
    path = _loops_file(tuned)
    if path is None:
        raise InputError("format mlir rewrites loops, so it needs a study whose workload is .mlir.")
    answers = [_answer(tuned, case) for case in tuned.cases]
    return {f"{tuned.stem}.mlir": rewritten(path, tuned.dims, tuned.context.target.name, answers)}


def write_intrinsics(tuned: Tuned) -> dict[str, str]:
    path = _loops_file(tuned)
    loops = read_loops(path, tuned.dims)[1] if path else []
    answers = [_answer(tuned, case) for case in tuned.cases]
    spans_of = partial(spans, target=tuned.context.target, options=tuned.context.options)
    return {f"{tuned.stem}_intrinsics.h": header(tuned.stem, answers, loops, spans_of)}

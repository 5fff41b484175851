"""The tuned attributes as rewritten loops, and as a header of C intrinsics."""

from autotune._evidence.weighing import Case
from autotune._tables.emit.outputs import Tuned
from cost_models.rvv.trip_counts import spans
from search_spaces.errors import InputError
from search_spaces.rvv.dialect.reader import read_loops_at
from search_spaces.rvv.outputs import Answer, header, rewritten


def _answer(tuned: Tuned, case: Case) -> Answer:
    result = case.evidence.result(tuned.context, case.entry.problem)
    evidence = result.evidence if result.validated else f"{result.evidence}, unvalidated"
    return Answer(case.entry.name, result.problem, result.config, result.cost or 0, evidence)


def write_loops(tuned: Tuned) -> dict[str, str]:
    paths = tuned.output_names(".mlir")
    if not paths:
        raise InputError("format mlir rewrites loops, so it needs a study whose workload is .mlir.")
    answers = [_answer(tuned, case) for case in tuned.cases]
    files = {}
    for path, name in paths.items():
        text, loops = read_loops_at(path, tuned.every_dims)
        files[name] = rewritten(text, loops, tuned.context.target.name, answers)
    return files


def write_intrinsics(tuned: Tuned) -> dict[str, str]:
    paths = tuned.output_names(".mlir")
    loops = [loop for path in paths for loop in read_loops_at(path, tuned.every_dims)[1]]
    answers = [_answer(tuned, case) for case in tuned.cases]
    winners = [(answer.problem, answer.config) for answer in answers]
    ranges = spans(winners, tuned.context.target, tuned.context.options)
    return {f"{tuned.stem}_intrinsics.h": header(tuned.stem, answers, loops, ranges)}

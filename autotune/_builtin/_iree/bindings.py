"""The parts of a plug-in that lead to IREE, each loaded on first use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from autotune._builtin._iree.kinds import FORMAT, RUNNER, op_kinds
from autotune._core import registry
from autotune._core.deferring import deferred
from autotune._core.plugin import Plugin, Writer
from runners.runner import Runner
from runners.verification import Verification, Workload
from search_spaces.fields import Config, Given, Problem
from search_spaces.heuristic import Heuristic, Parameters
from search_spaces.target import Target
from search_spaces.workloads import Found

_MLIR_SUFFIXES = ("mlir", "mlirbc")


@deferred
def _write_spec() -> Writer:
    from autotune._builtin._iree.build import write_spec

    return write_spec


@deferred
def _builder() -> Callable[[Any], Any]:
    from autotune._builtin._iree.build import begin_build

    return begin_build


@deferred
def _with_flags() -> Callable[[Target, Sequence[str], Path], Target]:
    from runners.iree.flags import with_flags

    return with_flags


def _check_spec(spec: Path, target: Target, workload: Workload, jobs: int) -> Verification:
    from runners.iree.checker import check_spec

    estimators = {kind: registry.load(name).runner() for name, kind in op_kinds().items()}
    return check_spec(spec, target, workload, jobs, estimators)


def through_iree(plugin: Plugin) -> Plugin:
    """The plug-in, with IREE's runners, baseline, readers, writer and checker."""
    name = plugin.space.name

    def runner(settings: Given, _folder: Path) -> Runner:
        from runners.iree.runner import make_runner

        return make_runner(op_kinds()[name], plugin.runner(), settings)

    def verifier() -> Runner:
        from runners.iree.runner import Verifier

        return Verifier(op_kinds()[name])

    def installed(problem: Problem, target: Target, _: Parameters) -> Config | None:
        from runners.iree.baseline import installed_default

        return installed_default(op_kinds()[name], problem, target)

    def read_mlir(path: Path, dims: Mapping[str, int]) -> Found:
        from runners.iree.listing import read_workload

        return read_workload(path, dims, op_kinds()[name], list(op_kinds().values()))

    return replace(
        plugin,
        runners={RUNNER: runner},
        verifier=verifier,
        heuristics=[Heuristic("iree_installed", lambda _: {}, installed)],
        readers={**dict.fromkeys(_MLIR_SUFFIXES, read_mlir), "onnx": read_mlir, **plugin.readers},
        writers={FORMAT: _write_spec},
        checkers=dict.fromkeys(_MLIR_SUFFIXES, _check_spec),
        with_flags=_with_flags,
        builder=_builder,
    )

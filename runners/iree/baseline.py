"""The schedule that the installed compiler chooses for itself."""

import json
from functools import lru_cache
from typing import Any

from runners.iree import compiler
from runners.iree.building import WITHOUT_DMA, configure, write_module
from runners.iree.kinds import OpKind
from search_spaces.errors import InputError
from search_spaces.fields import Config, Problem
from search_spaces.target import Target


def installed_default(kind: OpKind[Any], problem: Problem, target: Target) -> Config | None:
    """None where it uses no matrix instruction, a ukernel, or a schedule that the space lacks."""
    config = _default(kind, json.dumps(problem), target)
    return dict(config) if config else None


@lru_cache(maxsize=4096)
def _default(kind: OpKind[Any], problem_text: str, target: Target) -> Config | None:
    problem = json.loads(problem_text)
    with compiler.scratch() as folder:
        source = write_module(kind, problem, target, folder)
        done = configure(source, target)
        if done.returncode < 0:
            done = configure(source, target, WITHOUT_DMA)
    if not done.ok:
        shown = kind.space.summarize_problem(problem)
        raise InputError(f"IREE has no default for {shown}: {compiler.failure(done)}.")
    return kind.read_config(kind.canonical(problem, target.fields["arch"]), done.stdout)

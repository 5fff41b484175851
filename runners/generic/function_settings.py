"""Sets up a function's runner. It is apart so that a child, one a config, imports no pydantic."""

import inspect
import runpy
import sys
import threading
from pathlib import Path
from typing import Any

from runners.generic.function import FunctionRunner, Measure
from runners.generic.settings import Measuring
from runners.processes.isolated import Isolated
from runners.runner import Runner
from search_spaces.errors import InputError, unknown
from search_spaces.files.sections import validated
from search_spaces.space import SearchSpace

_loading = threading.RLock()
"""While a file runs, it is a module under one name that all threads share."""


class FunctionSettings(Measuring):
    function: str


def _require_two_arguments(measure: Measure) -> None:
    """Otherwise every config would be stored as a failure. A built-in has no signature to check."""
    try:
        inspect.signature(measure, follow_wrapped=False).bind({}, {})
    except ValueError:
        return
    except TypeError as error:
        raise InputError(f"measure must take a problem and a config: {error}.") from None


def function_runner(measure: Measure, given: Measuring, space: SearchSpace, folder: Path) -> Runner:
    """Only a child can be stopped, so a function with a timeout runs in one."""
    _require_two_arguments(measure)
    runner = FunctionRunner(
        measure,
        dict(space.originals),
        is_slow_to_start=bool(given.timeout),
        **given.common(space, folder),
    )
    return Isolated(runner, given.timeout) if given.timeout else runner


def function_file_runner(settings: dict[str, Any], space: SearchSpace, folder: Path) -> Runner:
    given = validated(FunctionSettings, settings)
    file, _, name = given.function.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(f'function "{given.function}" must be written as "file.py:name".')
    path = (folder / file).absolute()
    sys.path.append(str(path.parent))
    try:
        with _loading:
            defined = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise InputError(f"{folder / file} cannot be run: {error!r}.") from None
    if not callable(defined.get(name)):
        raise unknown("function", name, [n for n, value in defined.items() if callable(value)])
    with_file = given.model_copy(update={"watch": [*given.watch, file]})
    return function_runner(defined[name], with_file, space, folder)

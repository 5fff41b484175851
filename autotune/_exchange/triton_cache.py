"""Reads the `KERNEL.autotune.json` files of Triton's own tuner."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from autotune._exchange.results_file import Item, ResultsFile, failure, timed
from search_spaces.errors import InputError
from search_spaces.fields import Field, JsonObject, Problem
from search_spaces.values import as_stored

USUAL_OPTIONS = ("num_warps", "num_stages")
RARE_OPTIONS = {"num_ctas": 1, "maxnreg": None, "ir_override": None}
"""A config has these only where they differ from their defaults."""
DTYPE_COLUMNS = ("dtype", "tensor_dtype")
"""The first that the kernel has no other use for."""


def config_values(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """From those of a `triton.Config`."""
    options = {name: attributes.get(name) for name in USUAL_OPTIONS}
    options |= {
        name: attributes.get(name)
        for name, default in RARE_OPTIONS.items()
        if attributes.get(name, default) not in (default, str(default))
    }
    return {**attributes["kwargs"], **{n: v for n, v in options.items() if v is not None}}


def dtype_column(taken: Iterable[str]) -> str:
    return DTYPE_COLUMNS[DTYPE_COLUMNS[0] in taken]


def dtypes_in_words(dtypes: Iterable[object]) -> str:
    """One name if they are all the same, and otherwise each in turn."""
    names = [str(dtype).removeprefix("torch.") for dtype in dtypes]
    return "+".join(names if len(set(names)) > 1 else names[:1]) or "None"


def as_triton_keys_it(problem: Problem) -> Problem:
    """Its key has no trace of a tensor that is None."""
    column = [name for name in DTYPE_COLUMNS if name in problem][-1]
    dtypes = [each for each in str(problem[column]).split("+") if each != "None"]
    return {**problem, column: dtypes_in_words(dtypes)}


def read_triton_cache(
    path: Path, data: JsonObject, fields: Sequence[Field], named: Sequence[str]
) -> ResultsFile:
    """The file does not name its key's values. They are those `named`, or else a known space's."""
    configs = [config_values(config) for config, _ in data["configs_timings"]]
    parameters = list(dict.fromkeys(name for config in configs for name in config))
    known = [field.name for field in fields if field.default is None]
    problem = _problem(data["key"], named or known, parameters)
    # A known space may have parameters that none of these configs has.
    parameters += [f.name for f in fields if f.name not in (*known, *parameters)]
    items = []
    for number, (config, (_, timing)) in enumerate(
        zip(configs, data["configs_timings"], strict=True), 1
    ):
        values = {name: as_stored(_as_tuples(config.get(name, ""))) for name in parameters}
        median = timing[0] if isinstance(timing, list) else timing
        outcome = failure("compile_error") if median == math.inf else timed(median, {})
        items.append(Item(f"{path}, config {number}", problem | values, outcome))
    return ResultsFile(
        items=lambda: items,
        columns=[*problem, *parameters],
        problem=list(problem),
        unit="ms",
        source="triton.autotune",
    )


def _as_tuples(value: Any) -> Any:
    """A kernel takes no list, so JSON has made it of a tuple."""
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def _problem(key: Sequence[Any], names: Sequence[str], parameters: Sequence[str]) -> dict[str, Any]:
    """A key is the values of the decorator's `key`, and then the dtype of each tensor."""
    dtypes = [each for each in key if str(each).startswith("torch.")]
    values = [each for each in key if each not in dtypes]
    if len(names) == len(values) + 1 and names[-1] in DTYPE_COLUMNS:
        names = names[:-1]
    if len(names) != len(values):
        raise InputError(
            f"its key has the values {values}, and {len(names)} names were given for them. "
            "Repeat the decorator's key, as in --problem m,n,k."
        )
    plain = [each if isinstance(each, int | float) else str(_as_tuples(each)) for each in values]
    problem = dict(zip(names, plain, strict=True))
    return problem | {dtype_column([*names, *parameters]): dtypes_in_words(dtypes)}

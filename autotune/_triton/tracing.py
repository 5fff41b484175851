"""Gives `torch.compile` one config.

It never runs a tuner. It calls the tuner's `early_config_prune` while it traces, and then times
whatever is left, with no check of the outputs. So that function is where the choice is made, and
all of it but `_preferred` must be traceable.
"""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import torch
from triton.runtime.autotuner import Heuristics

from autotune._triton.calls import Dtyped
from autotune._triton.catalogue import names_in
from autotune._triton.choosing import FROZEN, Chooser
from autotune._triton.settings import Settings

TRACING = "nothing can be timed under torch.compile. Launch each once before compiling"


def _constant(value: Any, is_constrained: bool) -> Any:
    """A size that may vary goes by its value in this trace. A constraint on it fixes it."""
    if isinstance(value, torch.Tensor):
        return value.dtype
    if isinstance(value, tuple):
        return tuple([_constant(each, is_constrained) for each in value])
    shapes = torch.fx.experimental.symbolic_shapes
    if isinstance(value, bool | float | torch.SymBool | torch.SymFloat):
        return shapes.guard_scalar(value)
    if isinstance(value, int | torch.SymInt):
        if is_constrained or not hasattr(shapes, "optimization_hint"):
            return shapes.guard_scalar(value)
        return shapes.optimization_hint(value)
    return value


def _dtypes(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple([_dtypes(each) for each in value])
    if isinstance(value, torch.Tensor):
        return str(value.dtype)
    return None if value is None else 0


def _stand_in(dtypes: Any) -> Any:
    if isinstance(dtypes, tuple):
        return tuple(map(_stand_in, dtypes))
    return Dtyped(dtypes) if isinstance(dtypes, str) else dtypes


def pruner_for(
    kernel: Any, chooser: Chooser, settings: Settings, turn: AbstractContextManager[Any]
) -> Callable[..., Any]:
    """The user's own function, which under a trace is narrowed to one config."""
    users_prune = kernel.early_config_prune
    keys = tuple(kernel.keys)
    constrained = tuple(name for text in settings.constraints for name in names_in(text))
    # PyTorch goes on to keep the top share of what is left, which it rounds down.
    share = kernel.configs_top_k if kernel.perf_model else 1
    is_shared = isinstance(share, float) and not isinstance(kernel.fn, Heuristics)
    copies = math.ceil(1 / share + 1e-9) if is_shared and 0 < share < 1 else 1

    def _preferred(values: Any, dtypes: Any, kept: Any) -> int:
        named = {name: _stand_in(each) for name, each in dtypes} | dict(values)
        with turn, torch._subclasses.fake_tensor.unset_fake_temporarily():
            size = chooser.size(named, [kernel.configs[n] for n in kept] or kernel.configs)
            why = FROZEN if settings.is_frozen else TRACING
            config = chooser.without_timing(size, why).config
        return next(n for n, each in enumerate(kernel.configs) if each is config)

    # As `torch.compiler.assume_constant_result` does, which would take seconds to import.
    _preferred._dynamo_marked_constant = True  # type: ignore[attr-defined]

    def prune(configs: Any, named_args: Any, **kwargs: Any) -> Any:
        pruned = users_prune(configs, named_args, **kwargs) if users_prune else configs
        # Only the tuner itself passes the grid.
        if "grid" in kwargs or not _is_traced(named_args, kwargs) or len(configs) == 1:
            return pruned
        named = {**named_args, **kwargs}
        values = tuple([(k, _constant(named[k], k in constrained)) for k in keys if k in named])
        dtypes = tuple([(name, _dtypes(value)) for name, value in named.items()])
        kept: tuple[int, ...] = ()
        if users_prune:
            kept = tuple([n for n, each in enumerate(configs) if any(each is p for p in pruned)])
            if not kept:
                return [pruned[0]] * copies
        return [configs[_preferred(values, dtypes, kept)]] * copies

    return prune


def _is_traced(named_args: Any, kwargs: Any) -> bool:
    """`torch.library.wrap_triton` traces with stand-ins for the tensors."""
    if torch.compiler.is_compiling():
        return True
    return any(map(torch._subclasses.fake_tensor.is_fake, [*named_args.values(), *kwargs.values()]))

"""`@autotune.triton`. It loads Triton and PyTorch only once it is used."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from typing import Any, Protocol, runtime_checkable

from autotune._store.connection import Location
from autotune._tables.table import Table
from autotune._triton.settings import TUNE, Reference, Settings, Tolerance
from search_spaces.declared.declaration import Space
from search_spaces.errors import InputError, missing_extra
from search_spaces.files.text import File

DEFAULT_BUDGET = 12


@runtime_checkable
class Config(Protocol):
    """A `triton.Config`."""

    def all_kwargs(self) -> dict[str, Any]: ...


def _as_list(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def triton(
    configs: Sequence[Config] | None = None,
    key: Sequence[str] = (),
    prune_configs_by: Mapping[str, Any] | None = None,
    reset_to_zero: Sequence[str] | None = None,
    restore_value: Sequence[str] | None = None,
    pre_hook: Callable[..., Any] | None = None,
    post_hook: Callable[..., Any] | None = None,
    warmup: float | None = None,
    rep: float | None = None,
    use_cuda_graph: bool | None = False,
    do_bench: Callable[..., Any] | None = None,
    cache_results: bool | None = False,
    *,
    space: Mapping[str, Iterable[Any]] | Space | None = None,
    constraints: Sequence[str] = (),
    budget: int | None = DEFAULT_BUDGET,
    mode: str = TUNE,
    table: File | Table | Sequence[File | Table] | None = None,
    db: Location = None,
    target: str | None = None,
    name: str | None = None,
    reference: Reference | None = None,
    tolerance: Tolerance = None,
) -> Callable[[Any], Any]:
    """Stands in for `triton.autotune`, whose arguments come first.

    A `space` of values for each parameter may replace `configs`, and `constraints` limit either.
    At most `budget` configs are timed for each new key. The `frozen` mode times none: it takes the
    stored best, the `table`'s choice or the first config. Each config's outputs must agree within
    `tolerance` with those of `reference`, or else of the first config.
    """
    for library in ("torch", "triton"):
        try:
            import_module(library)
        except ModuleNotFoundError as error:
            raise missing_extra("triton", f"{error.name} is missing, so autotune.triton") from None
    from autotune._triton.catalogue import configs_of
    from autotune._triton.kernel import TunedKernel

    if (configs is None) == (space is None):
        raise InputError("autotune.triton needs either configs or a space, and not both.")
    rules = _as_list(constraints)
    if isinstance(space, Space):
        rules = [*space.constraints, *rules]
    settings = Settings(
        constraints=rules,
        budget=budget,
        mode=mode,
        tables=_as_list(table),
        db=db,
        target=target,
        name=name or (space.name if isinstance(space, Space) else None),
        reference=reference,
        tolerance=tolerance,
    )
    listed = configs if space is None else configs_of(space, rules)
    if isinstance(listed, Config):
        listed = [listed]

    def decorate(kernel: Any) -> TunedKernel:
        if not hasattr(kernel, "arg_names"):
            raise InputError("@autotune.triton must stand above @triton.jit.")
        return TunedKernel(
            kernel,
            settings,
            configs=listed,
            key=[key] if isinstance(key, str) else key,
            prune_configs_by=prune_configs_by,
            reset_to_zero=reset_to_zero,
            restore_value=restore_value,
            pre_hook=pre_hook,
            post_hook=post_hook,
            warmup=warmup,
            rep=rep,
            use_cuda_graph=use_cuda_graph,
            do_bench=do_bench,
            cache_results=cache_results,
        )

    return decorate

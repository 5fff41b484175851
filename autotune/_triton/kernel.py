"""The object that the decorator makes: Triton's own tuner, with another way of choosing."""

import sys
import threading
import time
from collections.abc import Hashable, Mapping
from typing import Any

import torch
import triton
from triton.runtime.autotuner import Autotuner

from autotune._triton.calls import Call, dtype_of
from autotune._triton.choosing import FROZEN, Choice, Chooser
from autotune._triton.device import device_finder, is_capturing
from autotune._triton.settings import Arguments, Settings
from autotune._triton.sizes import Size
from autotune._triton.tracing import pruner_for
from search_spaces.errors import at, unknown
from search_spaces.fields import Problem, describe

CAPTURING = "nothing can be timed while a graph is captured. Launch each once before that"

_turn = threading.RLock()
"""Held while any kernel meets a new size, since two timings at once would spoil each other."""


class TunedKernel(Autotuner):  # type: ignore[misc]
    def __init__(self, kernel: Any, settings: Settings, **arguments: Any) -> None:
        super().__init__(kernel, kernel.arg_names, **arguments)
        if isinstance(settings.tolerance, Mapping):
            for name in settings.tolerance.keys() - set(self.arg_names):
                with at("tolerance"):
                    raise unknown("argument", name, self.arg_names)
        self.nargs: Arguments | None = None
        self._settings = settings
        self._chooser = Chooser(self, settings)
        self._device_number = self._first_device_number
        self._owners: dict[Hashable, Hashable] = {}
        """The device and the problem that each of Triton's keys was first made for."""
        self._cache_keys: dict[Hashable, Hashable] = {}
        """Triton's keys are slow to make, so each is found by a quicker one."""
        self._provisional: dict[Hashable, Any] = {}
        """Configs for launches that could not be timed, by the quick key."""
        self.early_config_prune = pruner_for(self, self._chooser, settings, _turn)

    @property
    def missed(self) -> list[Problem]:
        """The sizes that were launched with no stored result, and could not be tuned."""
        return self._chooser.missed

    def _first_device_number(self) -> int:
        """Asking Triton for its driver starts the GPU, which must wait for a launch."""
        self._device_number = device_finder(self._chooser.jitted)
        return self._device_number()

    def run(self, *args: Any, **kwargs: Any) -> Any:
        named = dict(zip(self.arg_names, args))  # noqa: B905
        named.update(kwargs)
        if len(self.configs) == 1:
            config = self.configs[0]
        else:
            quick = [self._device_number()]
            for name in self.keys:
                quick.append(named.get(name, ...))
            for name in self.arg_names:
                value = named.get(name, 0)
                kind = type(value)
                if kind is not int:
                    quick.append(name)
                    quick.append(value.dtype if kind is torch.Tensor else dtype_of(value))
            config = self.cache.get(self._cache_keys.get(tuple(quick)))
            if config is None:
                config = _untraced(self._meet)(tuple(quick), Call(args, kwargs, named))
        self.best_config = config
        options = config.all_kwargs()
        if config.pre_hook is not None:
            config.pre_hook(named | options)
        return self.fn.run(*args, **kwargs, **options)

    def warmup(self, *args: Any, **kwargs: Any) -> list[Any]:
        """Compiles every config that is on offer for these arguments."""
        call = Call(args, kwargs, dict(zip(self.arg_names, args, strict=False)) | kwargs)
        with _turn:
            configs = list(self._chooser.size(call.named, self._pruned(call)).live.values())
        compiled = []
        for config in configs:
            if config.pre_hook is not None:
                config.pre_hook(call.named | config.all_kwargs())
            compiled.append(self.fn.warmup(*args, **kwargs, **config.all_kwargs()))
        return compiled

    def _pruned(self, call: Call) -> list[Any]:
        self.nargs = dict(zip(self.arg_names, call.args, strict=False))
        try:
            pruned = list(self.prune_configs(call.kwargs))
        finally:
            self.nargs = None
        # Triton 3.6 rounds a small top_k down to none.
        pruned = pruned or self.configs[:1]
        for config in pruned:
            if conflicts := call.kwargs.keys() & config.kwargs.keys():
                raise ValueError(
                    f"Conflicting meta-parameters: {', '.join(conflicts)}. "
                    "A launch cannot give what the configs give."
                )
        return pruned

    def _cache_key(self, named: Arguments) -> tuple[Any, ...]:
        """As Triton makes it."""
        given = {name: named[name] for name in self.arg_names if name in named}
        values = [given[name] for name in self.keys if name in given]
        return (*values, *(str(each.dtype) for each in given.values() if hasattr(each, "dtype")))

    def _has_empty_grid(self, call: Call) -> bool:
        """Such a launch can neither check nor time a config."""
        grid = call.kwargs.get("grid") or ()
        try:
            return 0 in (
                grid(call.named | self.configs[0].all_kwargs()) if callable(grid) else grid
            )
        except Exception:
            # It may need a heuristic's value. The launch itself raises any real error.
            return False

    def _meet(self, quick: Hashable, call: Call) -> Any:
        """A size that is not in the cache."""
        runs_nothing = call.kwargs.get("warmup", False) or self._has_empty_grid(call)
        why_untimed = FROZEN if self._settings.is_frozen else CAPTURING if is_capturing() else ""
        is_provisional = runs_nothing or why_untimed == CAPTURING
        if is_provisional and quick in self._provisional:
            return self._provisional[quick]
        with _turn:
            if config := self.cache.get(self._cache_keys.get(quick)):
                return config
            size = self._chooser.size(call.named, self._pruned(call))
            cache_key = self._distinct(self._cache_key(call.named), size)
            if cache_key in self.cache:
                config = self.cache[cache_key]
            elif len(size.live) == 1:
                (config,) = size.live.values()
            elif is_provisional:
                why = "" if runs_nothing else why_untimed
                self._provisional[quick] = self._chooser.for_launch(size, call, why).config
                return self._provisional[quick]
            else:
                config = self._choose(size, call, cache_key, why_untimed)
            self.cache[cache_key] = config
            self._cache_keys[quick] = cache_key
            return config

    def _distinct(self, cache_key: tuple[Any, ...], size: Size) -> tuple[Any, ...]:
        """Triton's key misses the device, a descriptor's dtype, and which tensor is None."""
        own = (size.device.name, describe(size.problem))
        return cache_key if self._owners.setdefault(cache_key, own) == own else (*cache_key, *own)

    def _choose(self, size: Size, call: Call, cache_key: Hashable, why_untimed: str) -> Any:
        start = time.perf_counter()
        if why_untimed:
            choice = self._chooser.for_launch(size, call, why_untimed)
        else:
            choice = self._chooser.tuned(size, call)
        if choice.was_timed:
            self.bench_time = time.perf_counter() - start
            if self.user_defined_pre_hook:
                self.pre_hook(call.named | choice.config.all_kwargs(), reset_only=True)
        if choice.timings:
            self.configs_timings = choice.timings
            self._announce(cache_key, choice)
        return choice.config

    def _announce(self, cache_key: Hashable, choice: Choice) -> None:
        knobs = triton.knobs.autotuning
        if listener := getattr(knobs, "listener", None):
            listener(
                fn=self._chooser.jitted,
                key=cache_key,
                best_config=choice.config,
                configs_timings=choice.timings,
                duration=self.bench_time if choice.was_timed else None,
                cache_hit=not choice.was_timed,
            )
        if knobs.print and choice.was_timed:
            # Scripts read these lines, so they are worded as Triton's.
            print(f"Triton autotuning for function {self.base_fn.__name__},")
            print(f"with key as {cache_key},")
            print(f"finished after {self.bench_time:.2f}s,")
            print(f"best config selected: {choice.config};")


def _untraced(function: Any) -> Any:
    """After a graph break, `torch.compile` would try to compile the search itself."""
    return torch.compiler.disable(function) if "torch._dynamo" in sys.modules else function

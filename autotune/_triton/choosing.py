"""Finds the config for a size that a kernel has not met in this process."""

import re
import statistics
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import torch

from autotune._core import registry
from autotune._core.warning import warn_once
from autotune._search.online.journal import Journal
from autotune._store.store import open_store
from autotune._triton import untimed
from autotune._triton.bench import build_outcome, compile_all
from autotune._triton.calls import Call, constexpr_names, pointers_in, problem_of
from autotune._triton.catalogue import Catalogue
from autotune._triton.device import Device, current_device
from autotune._triton.identity import Code, layers_of, source_of
from autotune._triton.settings import Arguments, Settings
from autotune._triton.sizes import Size
from autotune._triton.stores import reading, writing
from runners.runner import Status
from search_spaces.errors import InputError
from search_spaces.fields import Problem, describe
from search_spaces.target import Target

if TYPE_CHECKING:
    from autotune._search.online.recall import Shelf

FROZEN = "the mode is frozen"
_FAILED = [float("inf")] * 3


@dataclass(frozen=True)
class Choice:
    config: Any
    timings: dict[Any, Any] = field(default_factory=dict)
    """As Triton has them: each config's median, 20th and 80th percentiles, in ms."""
    was_timed: bool = False


class Chooser:
    def __init__(self, kernel: Any, settings: Settings) -> None:
        self._kernel, self._settings = kernel, settings
        own = kernel.base_fn.__name__
        self.name = settings.name or (f"triton_{own}" if registry.is_installed(own) else own)
        if registry.is_installed(self.name):
            raise InputError(f'"{self.name}" is a built-in space. Give the kernel another name.')
        self.jitted = list(layers_of(kernel.fn))[-1]
        self.missed: list[Problem] = []
        self._tables = untimed.load_tables(settings.tables)
        self._catalogue: Catalogue | None = None
        self._shelf: Shelf | None = None

    @cached_property
    def _code(self) -> Code:
        """Not before the first launch, since what a kernel calls may be defined after it."""
        return Code(self._kernel.fn)

    def _catalogue_with(self, pruned: Sequence[Any]) -> Catalogue:
        """A program may change `configs`, and a pruning function may edit them or make its own."""
        listed = set(map(id, self._kernel.configs))
        configs = [*self._kernel.configs, *(each for each in pruned if id(each) not in listed)]
        if self._catalogue is None or not self._catalogue.lists(configs):
            self._catalogue = Catalogue(self.name, configs, self._settings.constraints)
            self._shelf = None
        return self._catalogue

    def size(self, named: Arguments, pruned: Sequence[Any]) -> Size:
        kernel, settings = self._kernel, self._settings
        catalogue, device = self._catalogue_with(pruned), current_device(self.jitted)
        problem = problem_of(kernel.base_fn, kernel.keys, named, catalogue.parameters)
        context = catalogue.context(problem, self._target(device))
        problem = context.space.problem(problem)
        return Size(
            settings=settings,
            catalogue=catalogue,
            device=device,
            context=context,
            source=source_of(self._code, device.name, settings),
            problem=problem,
            live=catalogue.legal(context, problem, pruned),
        )

    def _target(self, device: Device) -> Target:
        name = self._settings.target or "-".join(re.findall(r"[a-z0-9]+", device.name.lower()))
        return Target(name, {"shared_bytes": device.shared_bytes} if device.shared_bytes else {})

    def without_timing(
        self, size: Size, why: str, fits: Callable[[Any], bool] = lambda config: True
    ) -> Choice:
        """A size that is not stored counts as missed, unless there is no reason `why`."""
        with reading(self._settings.db) as store:
            journal = size.journal(store)
            options = untimed.options(size, journal, self._tables)
            best = next(options)
            if best.origin == untimed.STORED:
                return self._stored(size, journal)
            every = [best, *options]
        best = next((each for each in every if fits(size.live[each.config])), best)
        if why and best.origin != untimed.IMPORTED and size.problem not in self.missed:
            self.missed.append(size.problem)
            untimed.record_miss(size)
            if (why, best.origin) != (FROZEN, untimed.TABLE):
                message = (
                    f"{self.name}: sizes that were never tuned get {best.origin}, since {why}."
                )
                warn_once(self.name, message)
        return Choice(size.live[best.config])

    def for_launch(self, size: Size, call: Call, why: str) -> Choice:
        """Without timing, but passing over a config that cannot be built."""

        def fits(config: Any) -> bool:
            (built,) = compile_all(self._kernel, call, [config])
            return build_outcome(built, size.device).status == Status.OK

        return self.without_timing(size, why, fits)

    def tuned(self, size: Size, call: Call) -> Choice:
        with reading(self._settings.db) as store:
            journal = size.journal(store)
            if not size.agenda(journal).untried:
                if journal.is_outdated:
                    self._bring_up_to_date(size)
                return self._stored(size, journal)
        if not all(isinstance(each, torch.Tensor) for each in pointers_in(call.named).values()):
            return self.for_launch(size, call, "only PyTorch's tensors can be kept safe")
        with suppress(torch.cuda.OutOfMemoryError):
            return self._tune(size, call)
        return self.for_launch(size, call, "there is no memory for copies of their tensors")

    def _bring_up_to_date(self, size: Size) -> None:
        with suppress(InputError), open_store(self._settings.db, create=True) as store:
            size.journal(store).bring_up_to_date()

    def _tune(self, size: Size, call: Call) -> Choice:
        # A process that finds all its sizes stored is spared the search's imports.
        from autotune._search.online.recall import Shelf
        from autotune._triton.tuning import tune

        if self._shelf is None:
            self._shelf = Shelf(size.catalogue.rows, self._shaping(size.problem))
        with writing(self._settings.db) as store:
            journal = size.journal(store)
            if not size.agenda(journal).untried:
                return self._stored(size, journal)
            quantiles = tune(
                self._kernel,
                call,
                size,
                journal,
                self._shelf,
                suggested=list(untimed.table_choices(size, journal, self._tables)),
                has_dot=self._code.has_dot,
            )
            choice = self._stored(size, journal)
        timings = choice.timings | {size.live[name]: each for name, each in quantiles.items()}
        return Choice(choice.config, timings, was_timed=True)

    def _shaping(self, problem: Problem) -> list[str]:
        """The columns that a build depends on. A heuristic may make a constant of any."""
        kernel = self._kernel
        plain = set() if self._code.has_heuristics else {*kernel.keys}
        plain -= constexpr_names(kernel.base_fn)
        return [name for name in problem if name not in plain]

    def _stored(self, size: Size, journal: Journal) -> Choice:
        evidence = journal.evidence(size.offered)
        self._warn_of_failures(size, journal)
        timings: dict[Any, Any] = {size.live[name]: _FAILED for name in evidence.failed}
        for name, tally in evidence.usable.items():
            samples = [*tally.values, tally.value]
            low, *_, high = statistics.quantiles(samples, n=5, method="inclusive")
            timings[size.live[name]] = [each / 1000 for each in (tally.value, low, high)]
        return Choice(size.live[untimed.winner_of(size, evidence)], timings)

    def _warn_of_failures(self, size: Size, journal: Journal) -> None:
        name = self.name
        latest = {record.config_key: record.outcome.status for record in journal.stored}
        if any(latest.get(config) == Status.WRONG_RESULT for config in size.live):
            against = "reference" if self._settings.reference else "first config"
            warn_once(
                name,
                f"{name}: some configs disagree with the {against}, and are not used. "
                "`autotune report` lists them. If that is only rounding, raise tolerance=.",
            )
        for config in sorted(journal.fatal_configs & size.live.keys()):
            warn_once(
                name,
                f"{name}: {describe(size.offered[config])} once ended its process, so it is not "
                f"tried again. `autotune prune --study {name} --delete` starts afresh.",
            )

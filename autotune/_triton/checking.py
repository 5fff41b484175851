"""Holds each config's outputs against the reference's."""

from collections.abc import Callable, Mapping

import torch

from autotune._triton.agreement import BY_DTYPE, Expected, tolerances
from autotune._triton.settings import Arguments, Reference, Tolerance
from autotune._triton.snapshot import Snapshot
from search_spaces.errors import InputError, at, unknown

Run = Callable[[Callable[[], None]], None]
"""Launches a config from the starting values, and calls its argument while the outputs stand."""


class Checker:
    def __init__(self, snapshot: Snapshot, tolerance: Tolerance, *, has_dot: bool) -> None:
        self._snapshot = snapshot
        self._tolerances = tolerances(snapshot.tensors, tolerance, has_dot=has_dot)
        self._expected: dict[str, Expected] | None = None
        self.sees_outputs = True
        self._odd: dict[str, Expected] = {}
        """The outputs of the first config that disagreed, where it did."""
        self.agree_with_odd = self.agree_with_reference = 0

    @property
    def has_reference(self) -> bool:
        return self._expected is not None

    def _as_it_stands(self, names: list[str]) -> dict[str, Expected]:
        snapshot = self._snapshot
        return {
            name: Expected(
                snapshot.now(name).clone(), self._tolerances[name], snapshot.at_start(name)
            )
            for name in names
            if name in snapshot.tensors
        }

    def _expect_as_it_stands(self) -> None:
        """A tensor that the reference left alone must stay so."""
        snapshot = self._snapshot
        written = self._as_it_stands(snapshot.changed())
        self.sees_outputs = bool(written) or not snapshot.tensors
        self._expected = {
            name: written.get(name) or Expected(snapshot.at_start(name), self._tolerances[name])
            for name in snapshot.tensors
        }

    def ask(self, reference: Reference, named: Arguments) -> None:
        """The user's function returns the outputs by name, or writes them and returns None."""
        snapshot = self._snapshot
        with torch.no_grad():
            outputs = reference(dict(named))
        if outputs is None:
            self._expect_as_it_stands()
        else:
            with at("reference"):
                self._expected = self._returned(outputs)
        snapshot.reset(snapshot.changed())

    def _returned(self, outputs: object) -> dict[str, Expected]:
        tensors = self._snapshot.tensors
        if not isinstance(outputs, Mapping):
            raise InputError("it must return the outputs by name, as in {'c': a @ b}, or None.")
        expected = {}
        for name, given in outputs.items():
            if name not in tensors:
                raise unknown("tensor", name, tensors)
            now = self._snapshot.now(name)
            values = torch.as_tensor(given).detach().to(now.device, copy=True)
            if values.numel() != now.numel():
                shapes = f"{tuple(values.shape)}, but the kernel's has {tuple(now.shape)}"
                raise InputError(f'its "{name}" has the shape {shapes}.')
            expected[name] = Expected(values, self._tolerances[name])
        return expected

    def adopt(self, run: Run) -> None:
        """Makes this config the reference."""
        run(self._expect_as_it_stands)
        if not self.sees_outputs:
            self._spoil_stale_outputs(run)

    def _spoil_stale_outputs(self, run: Run) -> None:
        """The outputs may hold the answer already, which would hide a config's missing writes.

        A tensor is an output if the reference puts it right again. Zeros and ones are tried,
        since they are the least likely to lead a kernel astray.
        """
        snapshot = self._snapshot
        for name, tensor in snapshot.tensors.items():
            if tensor.dtype in BY_DTYPE:
                answer = snapshot.at_start(name)
                snapshot.start_from(name, (answer == 0).to(tensor.dtype))
                objections: list[str] = []
                run(lambda: objections.append(self._objections()))  # noqa: B023
                if any(objections):
                    snapshot.start_from(name, None)
                else:
                    self.sees_outputs = True

    def _objections(self, expected: Mapping[str, Expected] | None = None) -> str:
        expected = expected or self._expected or {}
        found = {name: each.objection(self._snapshot.now(name)) for name, each in expected.items()}
        return "; ".join(f"{name}: {words}" for name, words in found.items() if words)

    def judge(self, run: Run) -> str:
        """What is wrong with the config's outputs; empty if nothing is."""
        verdicts: list[str] = []

        def look() -> None:
            verdicts.append(self._objections())
            if not verdicts[0]:
                self.agree_with_reference += 1
                return
            if not self._odd:
                self._odd = self._as_it_stands(list(self._expected or ()))
            self.agree_with_odd += not self._objections(self._odd)

        run(look)
        return verdicts[0]

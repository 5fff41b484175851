"""Holds each config's outputs against the reference's."""

import math
from collections.abc import Callable, Mapping

import torch

from autotune._triton.agreement import BY_DTYPE, Expected, given_for, tolerances
from autotune._triton.settings import Arguments, Reference, Tolerance
from autotune._triton.snapshot import Snapshot
from search_spaces.errors import InputError, at, unknown

Run = Callable[[Callable[[], None]], None]
"""Launches a config from the starting values, and calls its argument while the outputs stand."""

_BEYOND = "it writes outside the views that it is given"


class Checker:
    def __init__(self, snapshot: Snapshot, tolerance: Tolerance, *, has_dot: bool) -> None:
        self._snapshot, self._given = snapshot, tolerance
        self._tolerances = tolerances(snapshot.tensors, tolerance, has_dot=has_dot)
        self._expected: dict[str, Expected] | None = None
        self._outputs: list[str] = []
        self._may_write_beyond: bool | None = None
        """Whether the first config that agreed wrote outside its views. None until one has."""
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
        self._outputs = list(written)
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
            self._outputs = list(self._expected)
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

        def look() -> None:
            self._expect_as_it_stands()
            self._may_write_beyond = self._snapshot.is_written_beyond_views()

        run(look)
        self._expose_missing_writes(run)

    def _expose_missing_writes(self, run: Run) -> bool:
        """Deals with each output that would pass if it were never written. True if there is one.

        Either it holds the answer already, or it is updated in place by very little.
        """
        snapshot, expected = self._snapshot, self._expected or {}
        hidden = [
            name
            for name in self._outputs or expected
            if snapshot.tensors[name].dtype in BY_DTYPE
            and expected[name].tolerance < math.inf
            and not expected[name].objection(snapshot.at_start(name))
        ]
        for name in hidden:
            if self._spoil(name, run):
                self.sees_outputs = True
            elif given_for(name, self._given) is None:
                expected[name] = expected[name].as_update_of(snapshot.at_start(name))
        return bool(hidden)

    def _spoil(self, name: str, run: Run) -> bool:
        """Leaves wrong values for the candidates wherever this config puts them right again.

        Zeros and ones are used, since they are the least likely to lead a kernel astray.
        """
        snapshot = self._snapshot
        answer = snapshot.at_start(name)
        wrong = (answer == 0).to(answer.dtype)
        written: list[torch.Tensor] = []
        snapshot.start_from(name, wrong)
        run(lambda: written.append(snapshot.now(name) != wrong))
        if written[0].any():
            objections: list[str] = []
            snapshot.start_from(name, wrong.where(written[0], answer))
            run(lambda: objections.append(self._objections()))
            if not objections[0]:
                return True
        snapshot.start_from(name, answer)
        return False

    def _objections(self, expected: Mapping[str, Expected] | None = None) -> str:
        expected = expected or self._expected or {}
        found = {name: each.objection(self._snapshot.now(name)) for name, each in expected.items()}
        return "; ".join(f"{name}: {words}" for name, words in found.items() if words)

    def judge(self, run: Run) -> str:
        """What is wrong with the config's outputs; empty if nothing is."""
        is_first_to_agree = self._may_write_beyond is None
        verdict = self._verdict(run)
        if is_first_to_agree and not verdict and self._expose_missing_writes(run):
            return self._verdict(run)
        return verdict

    def _verdict(self, run: Run) -> str:
        verdicts: list[str] = []

        def look() -> None:
            objections = self._objections()
            if objections:
                self._odd = self._odd or self._as_it_stands(list(self._expected or ()))
                self.agree_with_odd += not self._objections(self._odd)
            else:
                self.agree_with_reference += 1
            verdicts.append(objections or self._objection_to_writes_beyond())

        run(look)
        return verdicts[0]

    def _objection_to_writes_beyond(self) -> str:
        """A missing mask leaves the outputs right, and ruins what lies beside them."""
        writes_beyond = self._snapshot.is_written_beyond_views()
        if self._may_write_beyond is None:
            self._may_write_beyond = writes_beyond
        return _BEYOND if writes_beyond and not self._may_write_beyond else ""

"""The legal candidates of one problem, as a search sees them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution

from search_spaces.configs import Configs, Floats, Ints
from search_spaces.fields import Value


class Pool:
    """Candidates by position, in the model's order if there is one, and which are still untried."""

    def __init__(self, configs: Configs, hints: Sequence[Floats] = ()) -> None:
        self.configs = configs
        self.hints = hints
        """Guesses at each candidate's merit; the best guess is first."""
        self.untried = np.ones(len(configs), dtype=np.bool_)
        self.levels: dict[str, list[Value]] = {}
        """The values of each parameter that varies; numbers are in rising order."""
        self.codes: dict[str, Ints] = {}
        """Each candidate's position in those values."""
        for name, column in configs.columns.items():
            present, codes = np.unique(column, return_inverse=True)
            labels = configs.labels.get(name)
            values = [labels[i] for i in present] if labels else present.tolist()
            if not any(isinstance(value, str) for value in values):
                order = np.argsort(values, kind="stable")
                values, codes = [values[i] for i in order], np.argsort(order)[codes]
            if len(values) > 1:
                self.levels[name], self.codes[name] = values, codes
        # Optuna cannot tell True from 1, so it is shown such values as text.
        self._choices = {
            name: values if len(set(values)) == len(values) else [repr(v) for v in values]
            for name, values in self.levels.items()
        }
        self.distributions: dict[str, BaseDistribution] = {
            name: CategoricalDistribution(choices) for name, choices in self._choices.items()
        }

    def __len__(self) -> int:
        return len(self.untried)

    def parameters(self, index: int) -> dict[str, Any]:
        """The candidate as an Optuna trial's parameters."""
        return {name: self._choices[name][codes[index]] for name, codes in self.codes.items()}

    def nearest_untried(self, parameters: Mapping[str, Any]) -> int:
        """The untried candidate that differs from a trial in the fewest and smallest steps."""
        distance = np.where(self.untried, 0.0, np.inf)
        for name, codes in self.codes.items():
            steps = np.abs(codes - self._choices[name].index(parameters[name]))
            distance += (steps > 0) + steps / len(self._choices[name])
        return int(distance.argmin())

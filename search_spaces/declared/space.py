"""The search space that a declaration stands for."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from search_spaces.configs import Configs
from search_spaces.declared.constraints import as_column, base_names, constraints_of, operand
from search_spaces.declared.declaration import spelling
from search_spaces.declared.definition import unpacked
from search_spaces.declared.enumeration import Column, Listing, list_legal
from search_spaces.declared.recorded import RecordedSpace, plain_value
from search_spaces.declared.targets import labelled_target
from search_spaces.errors import InputError, at, unknown
from search_spaces.expressions.tree import Expression, all_of, names
from search_spaces.fields import Config, Field, Given, JsonObject, Options, Problem, Value
from search_spaces.heuristic import Heuristic
from search_spaces.space import Candidates
from search_spaces.target import Target
from search_spaces.values import ABSENT, NONE, as_json, as_stored, shown, tree_of

STEPS_NEAR = (1, 2, 3, 5, 8, 16, 32, 64, 256, 1024, 4096)


def _aliases(values: Sequence[Value]) -> dict[tuple[bool, Value], Value]:
    """Each value by its spellings. A file may write a tuple as a list, and a dtype as its name."""
    written = [(each, v) for v in values if tree_of(v) for each in (str(as_json(v)), shown(v))]
    return {spelling(each): value for each, value in [*written, *((v, v) for v in values)]}


def _declared(aliases: Mapping[tuple[bool, Value], Value], given: Any) -> Value:
    if type(given) is int and spelling(given) in aliases:
        return aliases[spelling(given)]
    stored = as_stored(given)
    plain = plain_value(stored)
    spellings = (spelling(each) for each in (stored, plain, str(as_json(stored))))
    return next((aliases[each] for each in spellings if each in aliases), plain)


class DeclaredSpace(RecordedSpace):
    is_declared = True

    def __init__(self, name: str, definition: JsonObject) -> None:
        super().__init__(name, definition)
        self._values: Mapping[str, Sequence[Value]] = definition["parameters"]
        self._spellings = {p: set(map(spelling, each)) for p, each in self._values.items()}
        self._blanks = {
            name: [each for each in ("", ABSENT, NONE) if spelling(each) in own]
            for name, own in self._spellings.items()
        }
        self.config_fields = [
            Field(
                f.name, f.type, partial(_declared, _aliases(self._values[f.name])), "", sparse=True
            )
            for f in self.config_fields
        ]
        conditions = definition.get("only_if", {})
        self._constraints = constraints_of(definition["constraints"], conditions, self._values)
        self._baseline = self.config(definition["baseline"]) if definition["baseline"] else {}
        if self._baseline:
            self.heuristics = [Heuristic("baseline", lambda _: {}, lambda *_: self._baseline)]

    def config(self, values: Given) -> Config:
        """A blank is the empty text, no value or None: the first that its parameter may have."""
        for name in values.keys() - self._values.keys():
            raise unknown("config key", name, self._values)
        config = {}
        for field in self.config_fields:
            has = self._blanks[field.name]
            given = as_stored(values.get(field.name, ABSENT if ABSENT in has else ""))
            value = next(iter(has), ABSENT) if given == "" else field.parse(given)
            if value != ABSENT:
                config[field.name] = value
        return config

    def target(self, name_or_path: str) -> Target:
        return labelled_target(name_or_path)

    def fixed_values(
        self, expression: Expression, problem: Problem, target: Target
    ) -> dict[str, Any]:
        """The fields of the problem and the target that an expression names."""
        known = {"target": target.name} | target.figures | problem
        wanted = sorted(base_names(expression) - self._values.keys())
        for name in wanted:
            if name not in known:
                error = unknown("name", name, [*self._values, *known])
                is_metric = name in ("time", "energy", "power", "memory")
                raise InputError(f"{error} A metric is limited by bounds.") if is_metric else error
        return {name: known[name] for name in wanted}

    def _fixed(self, problem: Problem, target: Target) -> dict[str, Any]:
        fixed: dict[str, Any] = {}
        for constraint in self._constraints:
            with at(f'space "{self.name}", constraint "{constraint.text}"'):
                fixed |= self.fixed_values(constraint.expression, problem, target)
        return fixed

    def columns(self, configs: Configs) -> dict[str, Column]:
        """The values of each parameter, for an expression to be evaluated on."""
        columns = {}
        for name, own in self._spellings.items():
            blank = "" if spelling("") in own else ABSENT
            if name in configs.labels:
                labels = (blank if label == "" else label for label in configs.labels[name])
                columns[name] = as_column(labels)[configs.columns[name]]
            elif name in configs.columns:
                columns[name] = configs.columns[name]
            else:
                columns[name] = as_column([ABSENT]).repeat(len(configs))
        return columns

    @cached_property
    def _listed(self) -> Configs | None:
        definition = self._definition
        return Configs(unpacked(definition), self._values) if definition["listed"] else None

    def candidates(self, problem: Problem, target: Target, options: Options) -> Candidates:
        fixed = self._fixed(problem, target)
        if self._listed is None:
            values = {name: as_column(each) for name, each in self._values.items()}
            found = list_legal(values, self._constraints, fixed)
        else:
            found = self._legal_among(self._listed, fixed)
        configs, notes = Configs(found.codes, self._values), []
        if found.emptied_by:
            among = "in a sample of the space " * found.sampled
            notes.append(f'No config {among}is legal: "{found.emptied_by}" removed the last one.')
        elif found.sampled:
            notes.append(f"The space is too large to list, so {len(configs):,} configs were drawn.")
        return Candidates(configs, tuple(notes), found.sampled)

    def require_a_config(self, problem: Problem) -> None:
        known = {*self._values, *problem}
        constraints = [c for c in self._constraints if base_names(c.expression) <= known]
        if not any(names(c.expression) & problem.keys() for c in constraints):
            return
        named = {name for c in constraints for name in c.parameters} or {next(iter(self._values))}
        values = {name: as_column(each) for name, each in self._values.items() if name in named}
        found = list_legal(values, constraints, problem)
        if found.emptied_by and not found.sampled:
            raise InputError(f'"{found.emptied_by}" leaves no config.')

    def _legal_among(self, configs: Configs, fixed: Mapping[str, Any]) -> Listing:
        for constraint in self._constraints:
            values = self.columns(configs) | dict(fixed)
            configs = configs.take(constraint.holds(values, (len(configs),)))
            if not len(configs):
                return Listing({}, False, constraint.text)
        return Listing(dict(configs.columns), False)

    def reasons(
        self, problem: Problem, target: Target, options: Options, configs: Configs
    ) -> list[str]:
        if self._definition.get("is_open"):
            # These results were imported for a target that no study has declared it on.
            return [""] * len(configs)
        # An import leaves a blank where a parameter has no value.
        may_be_blank = {name for name, own in self._spellings.items() if spelling("") in own}
        rows = [
            {name: v for name, v in row.items() if v != "" or name in may_be_blank}
            for row in configs.rows()
        ]
        reasons = list(map(self._foreign, rows))
        own = [i for i, reason in enumerate(reasons) if not reason]
        rows = [self.config(rows[i]) for i in own]
        if self._listed is not None:
            for i, row, place in zip(own, rows, self._listed.positions(rows), strict=True):
                if place < 0 and row != self._baseline:
                    reasons[i] = "it is not one of the space's configs"
        values = self.columns(Configs.from_rows(rows, ABSENT)) | self._fixed(problem, target)
        for constraint in self._constraints if rows else ():
            for position in np.flatnonzero(~constraint.holds(values, (len(rows),))):
                reasons[own[position]] = reasons[own[position]] or f"it breaks {constraint.text}"
        return reasons

    def _foreign(self, config: Config) -> str:
        """Why a config, perhaps stored under an earlier declaration, has other values."""
        for name in config.keys() - self._values.keys():
            return f"{name} is not a parameter"
        for name, values in self._spellings.items():
            value = config.get(name, "" if "" in self._blanks[name] else ABSENT)
            if spelling(value) not in values and config != self._baseline:
                return (
                    f"{name} cannot be {shown(value)}" if name in config else f"{name} has no value"
                )
        return ""

    def near(
        self, problem: Problem, target: Target, options: Options, config: Config
    ) -> Sequence[Config]:
        moved = []
        for name, values in self._values.items():
            value = config.get(name, ABSENT)
            here = values.index(value) if value in values else 0
            places = {here + sign * step for step in STEPS_NEAR for sign in (1, -1)}
            moved += [config | {name: values[p]} for p in sorted(places) if 0 <= p < len(values)]
        moved = Configs.from_rows(moved, ABSENT).rows()
        reasons = self.reasons(problem, target, options, Configs.from_rows(moved, ABSENT))
        return [each for each, reason in zip(moved, reasons, strict=True) if not reason]

    def guard(
        self, config: Config, problem: Problem, target: Target, options: Options
    ) -> Expression:
        fixed = {k: v for k, v in self._fixed(problem, target).items() if k not in problem}
        own = self.config(config)
        values = fixed | {name: operand(own.get(name, ABSENT)) for name in self._values}
        return all_of(
            constraint.guard(values)
            for constraint in self._constraints
            if names(constraint.expression) & problem.keys()
        )

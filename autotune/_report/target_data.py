"""The results that one section of the report shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from autotune._core.context import Context
from autotune._core.records import Entry, Record
from autotune._evidence.weighing import Case
from autotune._store.listing import StoredRun
from autotune._store.store import Store
from autotune._tables.learn.learning import learn_table
from autotune._tables.scoring import TablePick, picks
from autotune._tables.table import Limits, Table
from search_spaces.fields import Config


@dataclass(frozen=True, kw_only=True)
class TargetData:
    store: Store
    context: Context
    entries: Sequence[Entry]
    cases: Sequence[Case]
    stored_table: Table | None = None
    """The one that was written from these results."""
    study: StoredRun | None = None
    """None for results that belong to no study's table."""

    @property
    def evidence(self) -> str:
        """The weakest kind that any problem rests on."""
        return min(case.evidence.source.trust for case in self.cases).evidence

    def records(self, entry: Entry) -> list[Record]:
        return self.store.records(self.context.space.name, self.context.target.name, entry.problem)

    @cached_property
    def table(self) -> Table:
        return self.stored_table or learn_table(self.context, self.cases, Limits())

    @cached_property
    def picks(self) -> list[TablePick]:
        return picks(self.context, self.table.rules, self.cases)

    def problem_text(self, entry: Entry) -> str:
        space = self.context.space
        known = entry.problem.keys() <= {field.name for field in space.problem_fields}
        ordered = {
            f.name: entry.problem[f.name] for f in space.problem_fields if f.name in entry.problem
        }
        text = space.summarize_problem(ordered if known else entry.problem)
        return f"{entry.name}  {text}".strip() or space.name

    def config_text(self, config: Config | None) -> str:
        if config is None:
            return "the compiler's choice"
        space = self.context.space
        ordered = {f.name: config[f.name] for f in space.config_fields if f.name in config}
        return space.summarize_config(ordered | config)

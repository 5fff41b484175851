"""What the store knows of one space on one target."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from autotune._core.context import Context
from autotune._core.records import Entry, Record
from autotune._evidence.reader import Reader
from autotune._evidence.weighing import Case
from autotune._retune.results import Retuned, recall
from autotune._store.store import Store
from autotune._tables.learn.learning import learn_table
from autotune._tables.scoring import TablePick, picks
from autotune._tables.table import Limits, Table
from search_spaces.fields import Config


@dataclass(frozen=True)
class TargetData:
    store: Store
    context: Context
    entries: Sequence[Entry]
    cases: Sequence[Case]
    retuned: Retuned | None

    @classmethod
    def read(cls, store: Store, context: Context, source: str | None) -> "TargetData":
        place = (context.space.name, context.target.name)
        entries = store.workload(*place)
        cases = Reader(store, context, source).cases(entries)
        return cls(store, context, entries, cases, recall(store, *place))

    @property
    def evidence(self) -> str:
        """The weakest kind that any problem rests on."""
        return min(case.evidence.source.trust for case in self.cases).evidence

    def records(self, entry: Entry) -> list[Record]:
        return self.store.records(self.context.space.name, self.context.target.name, entry.problem)

    @cached_property
    def stored_table(self) -> Table | None:
        """The latest that was written, if it rests on the same results as the report."""
        space = self.context.space
        stored = self.store.latest_table(
            space.name, self.context.target.name, self.context.objective
        )
        if not stored or not set(stored[0]) <= {case.evidence.source.id for case in self.cases}:
            return None
        table = Table.from_json(stored[1])
        then = [column.name for column in (*table.problem_columns, *table.config_columns)]
        now = [field.name for field in (*space.problem_fields, *space.config_fields)]
        return table if then == now and table.fitted_problems == len(self.cases) else None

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

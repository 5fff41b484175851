"""What a space knows of configs without running them, as rows."""

from typing import Any

from autotune._core.context import Context
from search_spaces.configs import Configs
from search_spaces.fields import Problem


def fact_rows(context: Context, problem: Problem, configs: Configs) -> list[dict[str, Any]]:
    facts = context.space.facts(problem, context.target, configs)
    columns = {f"est_{name}": column.tolist() for name, column in facts.items()}
    return [{name: column[i] for name, column in columns.items()} for i in range(len(configs))]

"""Adds metrics, objectives, series of timings, and a declaration for each problem."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from autotune._store.format_1 import IMPLIED_TABLES

revision = "0002"
down_revision = "0001"

ID = sa.String(32)


def _key(name: str, *definition: Any) -> sa.Column[Any]:
    return sa.Column(name, *definition, primary_key=True)


def _required(name: str, *definition: Any) -> sa.Column[Any]:
    return sa.Column(name, *definition, nullable=False)


def upgrade() -> None:
    op.add_column("results", sa.Column("metrics", sa.JSON))
    op.add_column("results", sa.Column("series", sa.BigInteger))
    op.add_column("runs", sa.Column("objective", sa.Text))
    op.add_column("rule_tables", sa.Column("objective", sa.Text))
    op.create_table(
        "source_metrics",
        _key("source_id", ID, sa.ForeignKey("sources.id")),
        _key("name", sa.Text),
        _required("unit", sa.Text),
    )
    op.create_table(
        "source_state", _key("source_id", ID, sa.ForeignKey("sources.id")), _key("part", sa.Text)
    )
    op.create_table("definitions", _key("id", ID), _required("definition", sa.JSON))
    op.create_table(
        "declarations",
        _key("problem_id", ID, sa.ForeignKey("problems.id")),
        _key("target", sa.Text),
        _key("run_id", ID),
        _required("space", sa.Text, sa.ForeignKey("spaces.name")),
        _required("definition_id", ID, sa.ForeignKey("definitions.id")),
        _required("target_id", ID, sa.ForeignKey("targets.id")),
        _required("precedence", sa.BigInteger),
    )
    op.create_index("declarations_by_target", "declarations", ["space", "target", "precedence"])
    for table, query in IMPLIED_TABLES.items():
        op.execute(f"INSERT INTO {table} {query.format(own='')}")

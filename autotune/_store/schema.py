"""The tables. Any change here needs a migration and a new REVISION.

Every id is a digest of content or a random UUID, so databases can be merged row by row.
Times are nanoseconds since 1970.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
)

REVISION = "0002"
VERSION_TABLE = "autotune_version"
ID = String(32)

metadata = MetaData()

# A user's space has its latest definition here. `declarations` says which holds for a problem.
spaces = Table(
    "spaces",
    metadata,
    Column("name", Text, primary_key=True),
    Column("definition", JSON, nullable=False),
)

targets = Table(
    "targets",
    metadata,
    Column("id", ID, primary_key=True),
    Column("name", Text, nullable=False),
    Column("fields", JSON, nullable=False),
)

sources = Table(
    "sources",
    metadata,
    Column("id", ID, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("trust", Integer, nullable=False),
    Column("identity", JSON, nullable=False),
)

source_metrics = Table(
    "source_metrics",
    metadata,
    Column("source_id", ID, ForeignKey("sources.id"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("unit", Text, nullable=False),
)

# The parts of a source's identity that were seen to change as it ran, such as a counter.
source_state = Table(
    "source_state",
    metadata,
    Column("source_id", ID, ForeignKey("sources.id"), primary_key=True),
    Column("part", Text, primary_key=True),
)

problems = Table(
    "problems",
    metadata,
    Column("id", ID, primary_key=True),
    Column("space", Text, ForeignKey("spaces.name"), nullable=False),
    Column("problem", Text, nullable=False),
    Index("problems_by_space", "space"),
)

runs = Table(
    "runs",
    metadata,
    Column("id", ID, primary_key=True),
    Column("space", Text, ForeignKey("spaces.name"), nullable=False),
    Column("target", Text, nullable=False),
    Column("target_id", ID, ForeignKey("targets.id"), nullable=False),
    Column("source_id", ID, ForeignKey("sources.id"), nullable=False),
    Column("name", Text, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("started_at", BigInteger, nullable=False),
    Column("finished_at", BigInteger),
    # Null for the one that its source implies.
    Column("objective", Text),
    Index("runs_by_target", "space", "target", "started_at"),
)

run_problems = Table(
    "run_problems",
    metadata,
    Column("run_id", ID, ForeignKey("runs.id"), primary_key=True),
    Column("problem_id", ID, ForeignKey("problems.id"), primary_key=True),
    Column("name", Text, nullable=False),
    Column("weight", Double, nullable=False),
)

results = Table(
    "results",
    metadata,
    Column("id", ID, primary_key=True),
    Column("problem_id", ID, ForeignKey("problems.id"), nullable=False),
    Column("target", Text, nullable=False),
    Column("config", Text, nullable=False),
    # A digest of the problem, the target and the config, which keeps their index small.
    Column("key_hash", BigInteger, nullable=False),
    Column("source_id", ID, ForeignKey("sources.id"), nullable=False),
    Column("run_id", ID, ForeignKey("runs.id"), nullable=False),
    Column("purpose", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("cost", Double),
    Column("samples", JSON(none_as_null=True)),
    Column("facts", JSON(none_as_null=True)),
    Column("log", Text),
    Column("created_at", BigInteger, nullable=False),
    Column("metrics", JSON(none_as_null=True)),
    Column("series", BigInteger),
    Index("results_by_key", "problem_id", "target", "source_id", "cost"),
    Index("results_by_hash", "key_hash"),
)

rule_tables = Table(
    "rule_tables",
    metadata,
    Column("id", ID, primary_key=True),
    Column("space", Text, ForeignKey("spaces.name"), nullable=False),
    Column("target", Text, nullable=False),
    Column("source_ids", JSON, nullable=False),
    Column("content", JSON, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("objective", Text),
    Index("rule_tables_by_target", "space", "target", "created_at"),
)

definitions = Table(
    "definitions",
    metadata,
    Column("id", ID, primary_key=True),
    Column("definition", JSON, nullable=False),
)

declarations = Table(
    "declarations",
    metadata,
    Column("problem_id", ID, ForeignKey("problems.id"), primary_key=True),
    Column("target", Text, primary_key=True),
    # No foreign key: a declaration outlives a run whose results were pruned as stale.
    Column("run_id", ID, primary_key=True),
    Column("space", Text, ForeignKey("spaces.name"), nullable=False),
    Column("definition_id", ID, ForeignKey("definitions.id"), nullable=False),
    Column("target_id", ID, ForeignKey("targets.id"), nullable=False),
    Column("precedence", BigInteger, nullable=False),
    Index("declarations_by_target", "space", "target", "precedence"),
)

"""Reads a database of format 1 as if it had been migrated, without writing to it.

So one that is read-only, or a colleague's that is being merged, stays as it is.
"""

from typing import Any

import sqlalchemy as sa

REVISION = "0001"

_LATEST_RUN = "FROM {own}runs later WHERE later.space = spaces.name"
_NEWEST = "ORDER BY later.started_at DESC, later.id LIMIT 1"
# Format 1 kept one definition of a space, which its latest run had set. That run's id names it.
_DEFINITION_ID = f"(SELECT later.id {_LATEST_RUN} {_NEWEST})"
_TARGET_ID = f"(SELECT later.target_id {_LATEST_RUN} AND later.target = runs.target {_NEWEST})"
_IS_USERS = "CAST(spaces.definition AS TEXT) <> '{{}}'"
_IS_IMPORT = "runs.started_at = COALESCE(runs.finished_at, 0)"
_USES = f"""
    SELECT runs.id, runs.target, runs.space, {_DEFINITION_ID} AS definition_id,
        {_TARGET_ID} AS target_id,
        CASE WHEN {_IS_IMPORT} THEN -runs.started_at ELSE runs.started_at END AS precedence
    FROM {{own}}runs runs JOIN spaces ON spaces.name = runs.space WHERE {_IS_USERS}
"""
_DECLARED = "uses.target, uses.id AS run_id, uses.space, definition_id, target_id, precedence"

IMPLIED_TABLES = {
    "definitions": f"""
        SELECT {_DEFINITION_ID} AS id, definition FROM spaces
        WHERE {_IS_USERS} AND EXISTS (SELECT 1 {_LATEST_RUN})
    """,
    "declarations": f"""
        SELECT problem_id, {_DECLARED}
        FROM ({_USES}) uses JOIN run_problems ON run_problems.run_id = uses.id
        WHERE precedence > 0
        UNION ALL
        SELECT problems.id, {_DECLARED}
        FROM ({_USES}) uses JOIN problems ON problems.space = uses.space
        WHERE precedence < 0 AND EXISTS (
            SELECT 1 FROM {{own}}results imported WHERE imported.problem_id = problems.id
                AND imported.target = uses.target AND imported.run_id = uses.id
        )
    """,
}
"""The rows that format 1 implies for the tables that it lacks. `{own}` marks its own tables."""

_NO_TEXT, _NO_JSON, _NO_NUMBER = (f"CAST(NULL AS {kind})" for kind in ("TEXT", "JSON", "BIGINT"))
_TABLES = IMPLIED_TABLES | {
    "source_metrics": "SELECT id AS source_id, name, name AS unit FROM sources WHERE 1 = 0",
    "source_state": "SELECT id AS source_id, name AS part FROM sources WHERE 1 = 0",
    "results": f"SELECT *, {_NO_JSON} AS metrics, {_NO_NUMBER} AS series FROM {{own}}results",
    "runs": f"SELECT *, {_NO_TEXT} AS objective FROM {{own}}runs",
    "rule_tables": f"SELECT *, {_NO_TEXT} AS objective FROM {{own}}rule_tables",
}


def read_as_current(connection: sa.Connection) -> None:
    """Puts today's tables before each query, as common table expressions over the old ones."""
    # In SQLite, an expression hides the table of its name even from itself.
    own = "main." if connection.dialect.name == "sqlite" else ""
    tables = ", ".join(f"{name} AS ({query.format(own=own)})" for name, query in _TABLES.items())

    @sa.event.listens_for(connection, "before_cursor_execute", retval=True, named=True)
    def prefixed(statement: str, parameters: Any, **_: Any) -> tuple[str, Any]:
        return f"WITH {tables} {statement}", parameters

"""The formats of a rule table, by file suffix."""

import json
from collections.abc import Callable
from functools import partial

from autotune._tables.emit.code import as_c, as_python
from autotune._tables.emit.documents import as_csv, as_markdown
from autotune._tables.table import Table

FORMATS: dict[str, Callable[[Table], str]] = {
    "json": lambda table: json.dumps(table.to_json(), indent=2) + "\n",
    "py": as_python,
    "hpp": partial(as_c, cpp=True),
    "h": partial(as_c, cpp=False),
    "md": as_markdown,
    "csv": as_csv,
}

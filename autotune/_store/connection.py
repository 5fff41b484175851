"""Opens a database, creating or upgrading it when needed, and explains its faults."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import sqlalchemy as sa

from autotune._store import format_1, schema
from search_spaces.errors import InputError, missing_extra

Location = str | os.PathLike[str] | None

DEFAULT_FILE = "autotune.db"
LOCK_TIMEOUT_S = 600
"""Long enough to wait out another process's import of millions of rows."""
CONNECT_TIMEOUT_S = 10
WRITER_CACHE_KIB = 2**17
MIGRATION_LOCK = 0x6175746F
MIGRATIONS = Path(__file__).with_name("migrations")

_migrating = threading.Lock()
"""Alembic keeps the migration in progress in module variables."""
_VERSION = sa.select(sa.column("version_num", sa.String)).select_from(
    sa.table(schema.VERSION_TABLE)
)
_FREE_SPACE = "Results committed so far are safe. Free some space, then run the command again."
_ADVICE = {
    "disk is full": _FREE_SPACE,
    "disk I/O error": f"The disk may be full. {_FREE_SPACE}",
    "No space left": _FREE_SPACE,
    "malformed": "It is corrupt. Restore a copy, or salvage it with sqlite3's .recover command.",
    "not a database": "It is corrupt or another kind of file. Choose another with --db.",
    "readonly": "It is read-only. Copy it, or choose another with --db.",
    "unable to open": "Check that its folder exists and can be written.",
}


def database_url(location: Location) -> sa.URL:
    text = os.fspath(location or os.environ.get("AUTOTUNE_DB") or DEFAULT_FILE)
    if "://" not in text:
        return sa.URL.create("sqlite", database=os.path.expanduser(text))  # noqa: PTH111
    try:
        url = sa.make_url(text.replace("postgres://", "postgresql://", 1))
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # With a second @, part of the password would be taken for the host, and printed.
    if url is None or (url.get_backend_name() != "sqlite" and text.count("@") > 1):
        raise InputError(
            "the database URL is malformed. Write postgresql://user:password@host/name, "
            "with any @ in the password as %40."
        )
    if url.get_backend_name() not in ("sqlite", "postgresql"):
        raise InputError(f"{url.get_backend_name()} is not supported. Use SQLite or PostgreSQL.")
    if url.drivername == "postgresql":
        if not find_spec("psycopg"):
            raise missing_extra("postgres", "PostgreSQL")
        return url.set(drivername="postgresql+psycopg")
    return url


def label_of(url: sa.URL) -> str:
    """The database's name in messages, with no password."""
    if url.get_backend_name() == "sqlite":
        return url.database or ":memory:"
    plain = url.set(drivername=url.get_backend_name(), query={})
    return plain.render_as_string(hide_password=True)


def place_of(url: sa.URL) -> str:
    """The same from any working folder."""
    label = label_of(url)
    return str(Path(label).absolute()) if url.get_backend_name() == "sqlite" else label


@lru_cache(maxsize=16)
def _engine(url: sa.URL) -> sa.Engine:
    """Holds no connection open. It is kept for its compiled statements."""
    arguments = {"connect_timeout": CONNECT_TIMEOUT_S}
    if url.get_backend_name() == "sqlite":
        arguments = {"timeout": LOCK_TIMEOUT_S}
    try:
        return sa.create_engine(url, connect_args=arguments, poolclass=sa.NullPool)
    except (ImportError, sa.exc.NoSuchModuleError) as error:
        raise InputError(f"database {label_of(url)}: it has no driver ({error}).") from None
    except (ValueError, sa.exc.ArgumentError):
        raise InputError(f"database {label_of(url)}: its URL has a wrong part or option.") from None


def _file_url(url: sa.URL, create: bool) -> sa.URL | None:
    """How to open an SQLite file; None if there is nothing to read."""
    path = Path(url.database or ":memory:")
    if url.database and url.database != ":memory:":
        # The engine is cached, and must not stay in the folder where it was first used.
        url = url.set(database=str(path.absolute()))
    if not os.access(path, os.F_OK):
        return url if create else None
    if os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
        return url
    if create:
        raise InputError(f"database {path} is read-only. Copy it, or choose another with --db.")
    if Path(f"{path}-wal").exists():
        return url
    # Otherwise SQLite would need to make its log beside the file, even to read it.
    return url.set(database=path.absolute().as_uri(), query={"immutable": "1", "uri": "true"})


@contextmanager
def connect(location: Location, *, create: bool) -> Iterator[sa.Connection | None]:
    """With `create`, the database is made or migrated. Without, it is left as it is, or is None."""
    given = database_url(location)
    url = _file_url(given, create) if given.get_backend_name() == "sqlite" else given
    if url is None:
        yield None
        return
    try:
        with _engine(url).connect() as connection:
            yield connection if _prepare(connection, label_of(given), create) else None
    except sa.exc.DBAPIError as error:
        cause = str(error.orig).strip().partition("\n")[0].rstrip(".")
        advice = next((text for sign, text in _ADVICE.items() if sign in cause), "")
        raise InputError(f"database {label_of(given)}: {cause}. {advice}".strip()) from None


def _revision(connection: sa.Connection, label: str) -> str | None:
    try:
        return connection.scalar(_VERSION)
    except (sa.exc.OperationalError, sa.exc.ProgrammingError):
        connection.rollback()
    tables = sa.inspect(connection).get_table_names()
    if schema.VERSION_TABLE in tables:
        return connection.scalar(_VERSION)
    if tables:
        raise InputError(
            f"database {label} belongs to another program (it has a table {tables[0]!r}). "
            "Choose another with --db."
        )
    return None


def _prepare(connection: sa.Connection, label: str, create: bool) -> bool:
    revision = _revision(connection, label)
    if revision is None and not create:
        return False
    if revision is not None and revision > schema.REVISION:
        raise InputError(f"database {label} was written by a newer autotune. Upgrade to open it.")
    if revision == format_1.REVISION and not create:
        format_1.read_as_current(connection)
    elif revision != schema.REVISION:
        with _migrating:
            _upgrade(connection, label)
    if connection.dialect.name == "sqlite" and create:
        # With a write-ahead log a commit survives a killed process without waiting for the disk.
        # The switch does not wait for a lock; whoever holds that lock is making the same switch.
        with suppress(sa.exc.OperationalError):
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
        connection.exec_driver_sql(f"PRAGMA cache_size = -{WRITER_CACHE_KIB}")
    return True


def _upgrade(connection: sa.Connection, label: str) -> None:
    """In one transaction, and one process at a time."""
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise InputError(f"database {label} has an unknown format: {error}.") from None
    connection.commit()

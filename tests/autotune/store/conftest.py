import os
import uuid

import pytest
import sqlalchemy as sa

from autotune._store.connection import database_url


@pytest.fixture
def server():
    if not (url := os.environ.get("AUTOTUNE_TEST_POSTGRES")):
        pytest.skip("AUTOTUNE_TEST_POSTGRES does not name a PostgreSQL server")
    engine, name = (
        sa.create_engine(database_url(url), isolation_level="AUTOCOMMIT"),
        f"t{uuid.uuid4().hex}",
    )
    with engine.connect() as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name}")
        yield admin, sa.make_url(url).set(database=name)
        admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request):
    if request.param == "sqlite":
        return "store.db"
    return request.getfixturevalue("server")[1].render_as_string(hide_password=False)

import csv
import gc
import io
import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from autotune._cli.main import main

ROOT = Path(__file__).parent.parent
REFERENCE_DATA = Path(os.environ.get("AUTOTUNE_DATA", ROOT.parent / "shared" / "data")).absolute()

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Every library is loaded by now, and the collector need not walk them again and again."""
    gc.freeze()


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("AUTOTUNE_DB", raising=False)
    monkeypatch.delenv("COLUMNS", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


@pytest.fixture(scope="session")
def reference():
    """Finds a file of other projects' measurements, which are not kept in this repository."""

    def find(name):
        if not (REFERENCE_DATA / name).exists():
            pytest.skip(f"the public data file {name} is absent; set AUTOTUNE_DATA to its root")
        return REFERENCE_DATA / name

    return find


@pytest.fixture(scope="session")
def data():
    return ROOT / "tests" / "data"


@dataclass
class Printed:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process. Text is split on spaces; a path stays whole."""

    def run(*parts):
        words = [w for p in parts for w in (p.split() if isinstance(p, str) else [str(p)])]
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main(words)
        return Printed(ended.value.code, *capsys.readouterr())

    return run

"""Tells the formats of results apart by their content."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from autotune._exchange.csv_results import read_csv
from autotune._exchange.kernel_tuner import mended_cache, read_cache
from autotune._exchange.results_file import ResultsFile
from autotune._exchange.t4 import read_t4
from autotune._exchange.triton_cache import read_triton_cache
from search_spaces.errors import InputError, at
from search_spaces.fields import Field
from search_spaces.files.text import parse_json, read_text

SQLITE_MAGIC = b"SQLite format 3"
JOURNAL_MAGIC = b'{"op_code"'


@contextmanager
def expected_shape(what: str) -> Iterator[None]:
    """Reports parsed JSON that is not laid out as its format says."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{what} lacks the key {error}.") from None
    except (TypeError, AttributeError, IndexError, ValueError) as error:
        raise InputError(f"{what} is not laid out as its format says ({error}).") from None


def magic(path: Path) -> bytes | None:
    """Which kind of Optuna storage a file could be."""
    try:
        with path.open("rb") as file:
            start = file.read(len(SQLITE_MAGIC)) if path.is_file() else b""
    except OSError:
        return None
    return next((each for each in (SQLITE_MAGIC, JOURNAL_MAGIC) if start.startswith(each)), None)


def read_results(
    path: Path,
    fields: Sequence[Field] = (),
    named: Sequence[str] = (),
    objective: str | None = None,
) -> ResultsFile:
    """`fields` are those of a known space, and `named` the columns that the user has named.

    The cost is the file's own objective, unless another metric is named.
    """
    with at(path), expected_shape("it"):
        if kind := magic(path):
            from autotune._exchange.optuna_storage import read_optuna

            return read_optuna(path, journal=kind == JOURNAL_MAGIC)
        text = read_text(path)
        if text.lstrip().startswith("{"):
            return _read_json(path, text, fields, named, objective)
    return read_csv(path, text, fields, named, objective)


def _read_json(
    path: Path, text: str, fields: Sequence[Field], named: Sequence[str], objective: str | None
) -> ResultsFile:
    try:
        data = parse_json(text)
    except InputError:
        if (data := mended_cache(path, text)) is None:
            raise
    if "cache" in data:
        return read_cache(path, data, objective)
    if "results" in data:
        return read_t4(path, data, objective)
    if "configs_timings" in data:
        return read_triton_cache(path, data, fields, named)
    if "ConfigurationSpace" in data:
        raise InputError(f'it is a T1 space, with no results. A study can say space = "{path}".')
    raise InputError('it is neither a Kernel Tuner cache nor T4: it has no "cache" or "results".')

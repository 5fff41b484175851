"""A wrong argument to a public function is an InputError."""

import inspect
import pickle
from pathlib import Path

import numpy as np
import pytest

import autotune
from autotune import InputError, NoResultError, Space

FUNCTIONS = [name for name in autotune.__all__ if inspect.isfunction(getattr(autotune, name))]
SPACE = Space("s", {"x": [1, 2]})
SOUND = {
    "space": "s",
    "measure": lambda p, c: 1,
    "problem": {},
    "values": {},
    "problems": [{"n": 1}],
    "target": "local",
    "total": 2,
    "file": "absent.csv",
    "study": "absent.toml",
    "out": "out.csv",
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_any_argument_of_the_wrong_kind_is_named(name):
    function = getattr(autotune, name)
    parameters = inspect.signature(function).parameters.values()
    named = [each for each in parameters if each.kind != each.VAR_POSITIONAL]
    required = {p.name: SOUND.get(p.name, "s") for p in named if p.default is p.empty}
    for parameter in (each for each in named if each.name != "version"):
        with pytest.raises(InputError, match=f"^{parameter.name} must be"):
            function(**required | {parameter.name: object()})
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "keys",
    [
        {"budget": "8"},
        {"budget": True},
        {"problem": [64]},
        {"problem": {1: 64}},
        {"target": ""},
        {"target": None},
        {"target": {"name": "g", "lanes": [4]}},
        {"sampler": ["guided"]},
        {"watch": [3]},
        {"unit": {"time": 3}},
        {"direction": "max"},
        {"bounds": ["energy <"]},
        {"bounds": ["enrgy < 2"]},
        {"time_limit": float("nan")},
        {"db": "."},
        {"measure": lambda config: 1},
        {"bugdet": 8},
    ],
)
def test_a_wrong_value_to_tune(keys):
    with pytest.raises(InputError):
        autotune.tune(**{"space": SPACE, "measure": lambda p, c: 1} | keys)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Space("s", [1, 2]),
        lambda: Space("s", {"x": 4}),
        lambda: Space("s", {"x": [print]}),
        lambda: Space("s", {"x": [{"a": 1}]}),
        lambda: Space("s", {"x": [1]}, 3),
        lambda: Space("s", {"x": [1]}, [lambda c: True]),
        lambda: Space("s", {"x": [1]}, baseline=[1]),
        lambda: Space("s", {"x": [1]}, baseline={"x": object()}),
        lambda: Space("s", {"x": [1]}, model=3),
        lambda: Space("s", {"x": [1], "y": [1]}, only_if={"z": "x"}),
        lambda: Space("s", {"x": [1], "y": [1], "z": [1]}, only_if={"x": "y", "y": "x"}),
        lambda: Space.from_configs("s", {"x": 1}),
        lambda: Space.from_configs("s", [1, 2]),
        lambda: Space.from_configs("s", [{}]),
        lambda: Space.from_t1(3),
    ],
)
def test_a_wrong_declaration(make):
    with pytest.raises(InputError):
        make()


def test_what_the_release_took_is_still_taken():
    Path("k.cu").touch()
    keys = {"budget": np.int64(2), "version": 1.5, "watch": Path("k.cu"), "retry_failed": 1}
    assert autotune.tune(SPACE, lambda p, c: c["x"], time_limit=60, **keys).evaluated == 2
    with pytest.raises(TypeError, match='Did you mean "target"'):
        autotune.best("s", traget="local")
    with pytest.raises(NoResultError):
        pickle.loads(pickle.dumps(autotune.best))("s", target=Path("elsewhere"))

import subprocess
import sys

import pytest

from runners.gather.opencl import OpenClSettings
from runners.iree.runner import IreeSettings
from runners.rvv.mca import McaSettings
from runners.vortex.simx import SimxSettings
from search_spaces.errors import InputError
from search_spaces.files.sections import validated


@pytest.mark.parametrize(
    ("section", "key", "given", "value"),
    [
        (OpenClSettings, "device", 7900, "7900"),
        (OpenClSettings, "repeats", "1,000", 1000),
        (OpenClSettings, "warmup", 0.0, 0),
        (IreeSettings, "device", "", "auto"),
        (McaSettings, "timeout", None, 60),
        (SimxSettings, "command", ("run", 4, 0.5), ["run", "4", "0.5"]),
    ],
)
def test_a_tools_setting_may_be_written_loosely(section, key, given, value):
    assert getattr(validated(section, {key: given}), key) == value


@pytest.mark.parametrize(
    ("section", "keys", "message"),
    [
        (OpenClSettings, {"repeats": 0}, "^repeats should be greater than or equal to 1, not 0.$"),
        (OpenClSettings, {"repeats": 2.5}, '^repeats "2.5" is not a whole number.$'),
        (McaSettings, {"timeout": float("nan")}, "^timeout should be"),
        (McaSettings, {"timeout": True}, "^timeout should be a valid number"),
        (McaSettings, {"progam": ""}, 'Did you mean "program"'),
        (SimxSettings, {}, '^key "command" is missing'),
        (SimxSettings, {"command": []}, "^command must be a list"),
        (SimxSettings, {"command": "run it"}, "^command must be a list"),
    ],
)
def test_a_bad_setting_is_named(section, keys, message):
    with pytest.raises(InputError, match=message):
        validated(section, keys)


def test_a_measuring_child_imports_no_pydantic():
    modules = "runners.processes.isolated, runners.generic.function"
    code = f"import sys, {modules}; print(*sys.modules)"
    assert (
        "pydantic" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )

"""Triton decides as it loads whether it interprets or compiles, so these need their own process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def run_child(name, tmp_path):
    env = {key: value for key, value in os.environ.items() if key != "TRITON_INTERPRET"}
    env["PYTHONPATH"] = os.pathsep.join([env["PYTHONPATH"], str(HERE), str(HERE / "children")])
    env["TRITON_CACHE_DIR"] = str(tmp_path / "cache")
    flags = ["--noconftest", "-q", "--tb=short", f"--basetemp={tmp_path / 'tests'}"]
    command = [sys.executable, "-m", "pytest", *flags, HERE / "children" / name]
    ended = subprocess.run(command, env=env, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr


@pytest.mark.usefixtures("triton")
def test_for_sm_90_and_gfx942_with_a_stand_in_device(tmp_path):
    run_child("compiled.py", tmp_path)


@pytest.mark.usefixtures("triton")
def test_on_a_gpu(torch, tmp_path):
    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    run_child("on_gpu.py", tmp_path)

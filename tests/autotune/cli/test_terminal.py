import fcntl
import os
import pty
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from autotune._cli.footnotes import Footnotes
from autotune._cli.screen import print_columns

LONG_NAME = "encoder/layer.11/attention/self/query/MatMul_with_a_very_long_suffix_of_its_own"
STUDY = """
space = "mma"
targets = ["mi300x"]
problems = [%s]
search.budget = 2
runner.kind = "model"
table.formats = []
"""


def write_study(count):
    problems = (
        f'{{name = "{LONG_NAME}{n}", m = {100 * n + 100}, n = 4096, k = 4096, dtype = "f16"}}'
        for n in range(count)
    )
    Path("s.toml").write_text(STUDY % ", ".join(problems))


def widest(text):
    return max(map(len, text.splitlines()))


def test_a_real_terminal_gets_lines_of_its_own_width():
    write_study(2)
    reader, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 70, 0, 0))
    command = [sys.executable, "-m", "autotune", "run", "s.toml"]
    subprocess.run(command, stdout=terminal, env=dict(os.environ), check=True, timeout=120)
    shown = os.read(reader, 2**16).decode()
    os.close(terminal)
    os.close(reader)
    assert 60 < widest(shown) <= 70
    assert shown.startswith("mi300x: 1.")


def test_a_long_study_is_summarised_unless_every_row_is_asked_for(cli, monkeypatch):
    write_study(22)
    piped = cli("run s.toml").out
    heading = ["name", "problem", "tuned", "us", "default", "us", "speed-up", "evidence"]
    assert piped.splitlines()[1].split()[:8] == heading
    assert piped.count(LONG_NAME) == 22
    monkeypatch.setenv("COLUMNS", "80")
    brief, whole = cli("run s.toml").out, cli("run s.toml --all").out
    assert "These 10 of 22 gain the most. --all shows every row." in brief
    assert (brief.count("\nencoder/"), whole.count("\nencoder/")) == (10, 22)
    assert all(f"{100 * n}x4096x4096" in whole for n in range(1, 23))
    assert max(widest(brief), widest(whole), widest(cli("studies s").out)) <= 80


@pytest.mark.parametrize(
    "command",
    [
        "explain mma --target mi355x m=2048 n=4096 k=4096 dtype=bf16",
        "best mma --target mi300x m=77 n=4096 k=4096 dtype=f16",
        "targets",
        "targets mma --target mi300x",
        "retune gather --target mi300x --target h100 --with model --workload w.csv",
        "run absent.toml",
        "run --help",
    ],
)
def test_every_command_fits_80_columns(cli, monkeypatch, command):
    Path("w.csv").write_text("data_shape,indices_shape\n777x64,5\n777x64,5000")
    monkeypatch.setenv("COLUMNS", "80")
    printed = cli(command)
    assert widest(printed.out + printed.err) <= 80


def test_columns_that_cannot_fit_become_paragraphs_and_lose_nothing(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    rows = [[f"column_{n}" for n in range(6)], [f"value_{n}" for n in range(6)]]
    print_columns(rows, headed=True)
    printed = capsys.readouterr().out
    assert widest(printed) <= 40
    assert all(f"column_{n} value_{n}" in " ".join(printed.split()) for n in range(1, 6))


def test_notes_that_differ_only_in_their_figures_are_one_footnote(capsys):
    footnotes = Footnotes(brief=True)
    marks = [footnotes.marks([f"It spills {n} registers.", "It pads."], f"row{n}") for n in (3, 40)]
    footnotes.print()
    assert marks == ["[1][2]", "[1][2]"]
    assert capsys.readouterr().out.splitlines() == [
        "[1] For row3: It spills 3 registers. --all gives 1 more like it.",
        "[2] It pads.",
    ]

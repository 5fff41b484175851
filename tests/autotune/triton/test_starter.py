import re
import runpy
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[3] / "docs" / "triton.md"


@pytest.mark.usefixtures("triton")
def test_the_manuals_walk_through_works(cli, torch, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    walk_through = PAGE.read_text().partition("\n## ")[0]
    commands = re.findall(r"^\$ (\w+) (.*)", walk_through, re.MULTILINE)
    assert len(commands) == 4
    for program, words in commands:
        if program == "python":
            runpy.run_path(words, run_name="__main__")
        else:
            assert cli(words).status == 0

import re
import subprocess
import sys
from pathlib import Path

STUDY = """
space = "unroll"
targets = ["cpu"]
problems = [{ trips = 12 }]
runner = { kind = "function", function = "cost.py:measure" }
"""


def test_another_package_adds_the_documented_space(data):
    page = (data.parent.parent / "docs" / "architecture.md").read_text()
    Path("my_package.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    (info := Path("my_package-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: my_package\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[autotune.spaces]\nunroll = my_package:PLUGIN\n")
    Path("cost.py").write_text("def measure(problem, config):\n    return 8 / config['factor']\n")
    Path("s.toml").write_text(STUDY)
    for words in ("run s.toml", "best unroll --target cpu trips=12"):
        command = [sys.executable, "-m", "autotune", *words.split()]
        assert "factor=4" in subprocess.run(command, capture_output=True, text=True).stdout

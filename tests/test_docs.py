"""Runs each page's `sh` and `python` blocks in order. A `toml` block under `# NAME` is a file."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def runnable(page):
    return [
        (kind, text)
        for kind, text in BLOCK.findall(page.read_text())
        if kind in ("sh", "python", "toml")
    ]


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.name)
def test_the_commands_work(page, cli):
    if "c_matmul" in str(runnable(page)) and not shutil.which("gcc"):
        pytest.skip("gcc is not installed")
    if page.name == "iree.md":
        pytest.importorskip("iree.compiler", reason='the "iree" extra is not installed')
    if page.name == "pytorch.md":
        pytest.importorskip("iree.turbine", reason="iree-turbine and torch are not installed")
    for kind, text in runnable(page):
        if named := kind == "toml" and re.match(r"# (\S+)\n", text):
            Path(named[1]).write_text(text[named.end() :])
        elif kind == "python":
            exec(text, {})
        elif kind == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                program, *words = shlex.split(line, comments=True)
                assert program == "autotune"
                printed = cli(*map(Word, words))
                assert (printed.status, line) == (0, line), printed.err


class Word:
    """An argument that is not to be split."""

    def __init__(self, text):
        self.text = text

    def __str__(self):
        return self.text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text()):
        file, _, anchor = link.partition("#")
        there = page.parent / file if file else page
        assert there.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", there.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", t.lower().replace(" ", "-")) for t in titles]

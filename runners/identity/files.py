"""Finds the files that a command's words name, and the user's files that those name in turn."""

import ast
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from string import Template

from runners.identity.fingerprint import CODE, INPUTS, VALUES, Fingerprint, is_library

LARGEST_READ_BYTES = 2**26
"""A larger file is known by its size and its time."""
LARGEST_SCRIPT_BYTES = 2**20
MOST_FILES = 500
LONGEST_PATH = 1000

_C_LIKE = {".c", ".cc", ".cpp", ".cxx", ".cu", ".cuh", ".h", ".hpp", ".hip", ".cl", ".inc"}
_SHELL_LIKE = {".sh", ".bash", ".zsh", ".mk"}
_OTHER_CODE = {
    *(".py", ".pyx", ".rs", ".go", ".jl", ".js", ".rb", ".pl", ".awk", ".lua", ".java", ".jar"),
    *(".f", ".f90", ".s", ".ll", ".mlir", ".ptx", ".metal", ".wgsl", ".comp", ".so", ".a"),
}
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec")
_INTERPRETER = re.compile(r"python[\d.]*|(ba|z|da)?sh|perl|ruby|node|julia|lua|Rscript")
_LAUNCHERS = {
    *("make", "cmake", "ninja", "meson", "bazel", "cargo", "gradle", "mvn", "npm"),
    *("docker", "podman", "apptainer", "singularity", "kubectl", "ssh", "adb"),
}
"""Programs that find their own files, or run them somewhere else."""
_PLACEHOLDER = re.compile(r"(?<!\$)\{[^{}\s]+\}")
_WORD = re.compile(r"""[^\s"'`;|&<>()=,:]+""")
_UNKNOWN_FOLDER = re.compile(r"^(\$\{?\w+\}?)?/")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', re.MULTILINE)


def is_source(name: str) -> bool:
    suffix = Path(name).suffix.lower()
    return suffix in (*_C_LIKE, *_SHELL_LIKE, *_OTHER_CODE) or Path(name).name in _MAKEFILES


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False


def command_fingerprint(
    folder: Path,
    steps: Iterable[Sequence[str]],
    env: Mapping[str, str],
    mentioned: Iterable[str] = (),
    *,
    is_vouched_for: bool,
) -> Fingerprint:
    """Of commands whose arguments may hold placeholders, for which `mentioned` may be filled in.

    It `is_vouched_for` if the user has listed the files that matter.
    """
    found = Fingerprint()
    files = Files(found, folder, env)
    for arguments in steps:
        files.add_command([_PLACEHOLDER.sub("*", argument) for argument in arguments])
    files.add_named(" ".join([*env.values(), *mentioned]))
    if is_vouched_for:
        found.unseen.clear()
    return found


class Files:
    """Adds to a fingerprint. Programs run in the `folder`, and files are named from there."""

    def __init__(self, fingerprint: Fingerprint, folder: Path, env: Mapping[str, str]) -> None:
        self._fingerprint, self._folder = fingerprint, folder.absolute()
        self._env = {**os.environ, **env, "PWD": str(self._folder)}
        self._added: set[Path] = set()
        self._header_folders = [self._folder]
        self._working_folders = [self._folder]
        self.has_code = False

    def add_command(self, arguments: Sequence[str]) -> None:
        """A `*` stands for a placeholder. An argument may be a shell's line, or Python's."""
        expanded = (Template(argument).safe_substitute(self._env) for argument in arguments)
        words = [word for argument in expanded for word in (argument, *_WORD.findall(argument))]
        after_flag = pairwise(["", *words])
        included = (
            word.removeprefix("-I") for last, word in after_flag if "-I" in (last, word[:2])
        )
        self._header_folders += [self._folder / name for name in included if name]
        self._add_programs(words)
        runs_next = False
        for word in words:
            for path in self._matches(word):
                self._add(path, CODE if runs_next else VALUES)
            is_interpreter = bool(_INTERPRETER.fullmatch(word.rpartition("/")[2]))
            runs_next = is_interpreter or (runs_next and word.startswith("-"))
        for flag, text in pairwise(arguments):
            if flag == "-c":
                self._follow_python(text, self._folder)

    def add_named(self, text: str, beside: Path | None = None) -> None:
        """Files that a script or a function only mentions. One that is no code is only an input."""
        for word in dict.fromkeys(_WORD.findall(text)):
            near = _UNKNOWN_FOLDER.sub("", word)
            paths = [*self._places(word), *([beside / near] if beside else [])]
            for path in filter(_is_file, paths if len(word) < LONGEST_PATH else ()):
                self._add(path, INPUTS)

    def add_module(self, name: str, folders: Iterable[Path]) -> None:
        """The user's own Python module, with the packages that it lies in."""
        for folder in folders if name.partition(".")[0] != "autotune" else ():
            place = folder
            for part in filter(None, name.split(".")):
                place = place / part
                for path in filter(_is_file, _module_files(place)):
                    self._add(path, CODE)

    def _places(self, word: str) -> list[Path]:
        """Where a file of this name may be. The name may be joined to an option: `-fFILE`."""
        name = re.sub(r"^-[a-np-zA-Z](?=.*[./])", "", word)
        if name.startswith("~/"):
            return [Path(name).expanduser()]
        return [folder / name for folder in self._working_folders]

    def _matches(self, word: str) -> list[Path]:
        if "*" not in word:
            return list(filter(_is_file, self._places(word)))
        # With nothing of its own name, it would match every file.
        if not word.rpartition("/")[2].strip("*") or word.startswith("*/"):
            return []
        root = Path("/") if word.startswith("/") else self._folder
        with suppress(OSError, ValueError):
            return sorted(filter(_is_file, root.glob(re.sub(r"\*+", "*", word.lstrip("/")))))
        return []

    def _add_programs(self, words: Sequence[str]) -> None:
        """Those on the PATH that are the user's own, and the modules that Python is told to run."""
        for last, word in dict.fromkeys(pairwise(["", *words])):
            if last in ("cd", "pushd", "-C", "--chdir"):
                self._working_folders += [self._folder / word, self._working_folders[-1] / word]
            if last == "-m":
                self.add_module(f"{word}.__main__", [self._folder, *self._python_path()])
            if word.rpartition("/")[2] in _LAUNCHERS:
                self._fingerprint.unseen.append(f"what {word} runs")
                makefiles = (path for name in _MAKEFILES for path in self._places(name))
                for path in filter(_is_file, makefiles):
                    self._add(path, CODE)
            elif re.fullmatch(r"[\w.+-]+", word) and (found := self._on_path(word)):
                self._add(Path(found), CODE)

    def _on_path(self, program: str) -> str | None:
        return shutil.which(program, path=self._env.get("PATH"))

    def _python_path(self) -> list[Path]:
        folders = self._env.get("PYTHONPATH", "").split(os.pathsep)
        return [self._folder / each for each in folders if each]

    def _add(self, path: Path, kind: str) -> None:
        """A source or a program is always code. Any other file is of the `kind` that is given."""
        real = path.resolve()
        is_system = any(map(real.is_relative_to, (*_SYSTEM_FOLDERS, "/proc", "/sys", "/dev")))
        if is_system or real in self._added or _INTERPRETER.fullmatch(real.name):
            return
        if len(self._added) == MOST_FILES:
            self._fingerprint.unseen.append(f"more than {MOST_FILES} files")
            return
        self._added.add(real)
        is_near = path.is_relative_to(self._folder)
        name = os.path.normpath(path.relative_to(self._folder) if is_near else path)
        try:
            status = path.stat()
            is_small = status.st_size <= LARGEST_READ_BYTES
            content = (
                path.read_bytes() if is_small else b"%d %d" % (status.st_size, status.st_mtime_ns)
            )
        except OSError:
            self._fingerprint.unseen.append(name)
            return
        is_program = os.access(path, os.X_OK) and (
            not path.suffix or content[:2] in (b"#!", b"\x7fE")
        )
        if not (kind == CODE or is_source(name) or is_program):
            self._fingerprint.add(kind, name, content)
            return
        self._fingerprint.add(CODE, name, content)
        self._fingerprint.written_at[name] = status.st_mtime_ns
        self.has_code = True
        if (
            len(content) <= LARGEST_SCRIPT_BYTES
            and b"\0" not in content
            and not is_library(str(real))
        ):
            self._follow(path, content.decode(errors="replace"))

    def _follow(self, path: Path, text: str) -> None:
        suffix = path.suffix.lower()
        if suffix == ".py" or re.match(r"#!.*python", text):
            self._follow_python(text, path.parent)
        elif suffix in _C_LIKE:
            for name in _INCLUDE.findall(text):
                headers = (folder / name for folder in (path.parent, *self._header_folders))
                if header := next(filter(_is_file, headers), None):
                    self._add(header, CODE)
        elif suffix not in _OTHER_CODE:
            commands = re.sub(r"(?m)(^|\s)#.*", "", text)
            if path.name not in _MAKEFILES:
                self._add_programs(_WORD.findall(commands))
            self.add_named(commands, path.parent)

    def _follow_python(self, text: str, folder: Path) -> None:
        try:
            nodes = list(ast.walk(ast.parse(text)))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return
        roots = [folder, self._folder, *self._python_path()]
        for node in nodes:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    self.add_module(alias.name, roots)
            elif isinstance(node, ast.ImportFrom):
                package = folder.joinpath(*[".."] * (node.level - 1))
                for alias in node.names:
                    name = f"{node.module or ''}.{alias.name}"
                    self.add_module(name, [package] if node.level else roots)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                self.add_named(node.value, folder)


def _module_files(place: Path) -> Iterator[Path]:
    yield place / "__init__.py"
    yield place.with_name(f"{place.name}.py")
    if place.parent.is_dir():
        yield from sorted(place.parent.glob(f"{place.name}.*so"))

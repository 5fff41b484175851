"""The targets and studies that ship with the package."""

from pathlib import Path
from typing import Any

from autotune._core import registry
from autotune._core.context import TargetName
from search_spaces.errors import InputError, unknown
from search_spaces.files.output import write_file
from search_spaces.files.text import File, read_toml

_PACKAGE = Path(__file__).parent
# A wheel carries the studies inside the package; a checkout has them beside it.
STUDIES = _PACKAGE / "studies" if (_PACKAGE / "studies").is_dir() else _PACKAGE.parent / "studies"
DEFAULT_STUDY = "llama3_gemms"


def targets(space: str | None = None, *, target: TargetName | None = None) -> list[dict[str, Any]]:
    """The built-in targets, or just `target`, each with its `space`, `name` and figures."""
    found, errors = [], []
    for name in [space] if space else registry.installed_names():
        known = registry.load(name).space
        try:
            loaded = list(map(known.target, [str(target)] if target else known.target_names()))
        except InputError as error:
            errors.append(error)
            continue
        found += [{"space": name, "name": each.name, **each.fields} for each in loaded]
    if errors and not found:
        raise max(errors, key=lambda error: "Did you mean" in str(error))
    return found


def init(name: str = DEFAULT_STUDY, *, out: File = ".") -> list[Path]:
    """Copies a starter study and its workload into a folder. `name` is the study's or a space's."""
    studies = {path.stem: read_toml(path) for path in sorted(STUDIES.glob("*.toml"))}
    names = {
        s["space"]: stem for stem, s in reversed(studies.items()) if isinstance(s["space"], str)
    }
    names |= {stem: stem for stem in studies}
    stem = names.get(name.removesuffix(".toml"))
    if stem is None:
        raise unknown("starter study", name, names)
    texts = {
        Path(out, path.name): path.read_text(encoding="utf-8")
        for path in sorted(STUDIES.glob(f"{stem}.*"), key=lambda path: path.suffix != ".toml")
    }
    for path, text in texts.items():
        if path.exists() and (path.is_dir() or path.read_bytes() != text.encode()):
            raise InputError(
                f"{path} exists already. Move it, or choose another folder with --out."
            )
    for path, text in texts.items():
        write_file(path, text)
    return list(texts)

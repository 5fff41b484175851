"""The flags of every compile: the target's chip, and the user's own.

The user's flags travel in the target, so that whatever compiles for a target gets them.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from runners.iree import compiler
from runners.settings import watched
from search_spaces.errors import InputError
from search_spaces.fields import JsonObject
from search_spaces.target import Target, built_in_names

DEVICE_FLAG = "--iree-hal-target-device=hip"
CHIP_FLAG = "--iree-rocm-target"
SPEC_FLAG = "--iree-codegen-tuning-spec-path"
PREPROCESSING_FLAG = "--iree-preprocessing-transform-spec-filename"
_OURS = re.compile(
    rf"-o$|--compile-(to|from|mode)$|--iree-hal-(dump-|target-device|target-backends)|{SPEC_FLAG}"
)
_SMALL_MODULE = """func.func @f(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = arith.addf %x, %x : tensor<8xf32>
  return %y : tensor<8xf32>
}"""


def user_flags(target: Target) -> list[str]:
    return list(target.fields.get("compiler_flags", ()))


def with_flags(target: Target, flags: Sequence[str], folder: Path = Path()) -> Target:
    """The target, as it is compiled with these flags too. Their files are relative to `folder`."""
    fields = dict(target.fields)
    kept = user_flags(target)
    for flag in flags:
        name, _, value = flag.partition("=")
        if flag == DEVICE_FLAG:
            continue
        if not flag.startswith("-") or re.search(r"\s", name) or " --" in value:
            raise InputError(f'"{flag}" is not one flag. Give each alone, as --name=value.')
        if _OURS.match(name):
            raise InputError(f"autotune sets {name} itself. Leave it out.")
        if name == CHIP_FLAG:
            fields["compiler_chip"] = value
        elif value and (folder / value).is_file():
            kept.append(f"{name}={(folder / value).absolute()}")
        else:
            kept.append(flag)
    flagged = replace(target, fields=fields | ({"compiler_flags": kept} if kept else {}))
    # A flag that IREE refuses would otherwise be held against every schedule.
    if flags:
        example_dispatch(flagged)
    return flagged


def chip(target: Target) -> str:
    """The compiler's defaults depend on the product, so it is told that where it knows it."""
    name, arch = target.name, str(target.fields["arch"])
    named = target.fields["compiler_chip"]
    if not named and name in built_in_names("gpu"):
        return name
    if not named:
        is_known = compiler.is_installed() and _arch_of(name) == arch
        return name if is_known else arch
    if not compiler.is_installed():
        return str(named)
    if not _arch_of(named):
        raise InputError(f'{name}: IREE {compiler.version()} knows no chip "{named}".')
    if _arch_of(named) != arch:
        raise InputError(f'{name} is a {arch}, but IREE\'s "{named}" is a {_arch_of(named)}.')
    return str(named)


def chip_flags(target: Target) -> list[str]:
    return [DEVICE_FLAG, f"{CHIP_FLAG}={chip(target)}"]


def target_flags(target: Target) -> list[str]:
    return [*chip_flags(target), *user_flags(target)]


def portable_flags(target: Target) -> list[str]:
    """The user's, with each file under its name alone."""
    return [re.sub(r"=/.*/", "=", flag) for flag in user_flags(target)]


def identity(target: Target) -> JsonObject:
    """The compiler, its flags, and the content of the files that those name."""
    values = (flag.partition("=")[2] for flag in user_flags(target))
    files = [value for value in values if Path(value).is_absolute() and Path(value).is_file()]
    known = {"compiler": compiler.version(), "flags": target_flags(target)}
    return known | ({"files": watched(Path(), files)} if files else {})


def example_dispatch(target: Target) -> str:
    """A small module, dispatched for the target."""
    text, failure = _dispatch_small_module(tuple(target_flags(target)))
    if failure:
        flags = " ".join(user_flags(target)) or "its default flags"
        raise InputError(f"IREE cannot compile for {target.name} with {flags}: {failure}.")
    return text


def _arch_of(name: str) -> str:
    text, _ = _dispatch_small_module((DEVICE_FLAG, f"{CHIP_FLAG}={name}"))
    found = re.search(r'arch = "(\w+)"', text)
    return found[1] if found else ""


@lru_cache(maxsize=64)
def _dispatch_small_module(flags: tuple[str, ...]) -> tuple[str, str]:
    """The IR, or else why there is none."""
    with compiler.scratch() as folder:
        (source := folder / "small.mlir").write_text(_SMALL_MODULE)
        done = compiler.compile_file(source, *flags, "--compile-to=executable-sources")
    return (done.stdout, "") if done.ok else ("", compiler.failure(done))

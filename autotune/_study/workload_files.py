"""Picks the reader for a file of problems: by its suffix, or else by its content."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from autotune._core.plugin import Plugin
from search_spaces.errors import InputError, at
from search_spaces.fields import Given
from search_spaces.files.text import NotTextError, read_text
from search_spaces.problem_sheets import header_of, open_sheet, plain_problems
from search_spaces.workloads import Found, TextFile


def read_file(plugin: Plugin, path: Path, dims: Mapping[str, int], defaults: Given) -> Found:
    reader = plugin.readers.get(path.suffix.lower().lstrip("."))
    if reader:
        return reader(path, dims)
    try:
        file = TextFile(path, read_text(path), dims, defaults)
    except NotTextError as error:
        raise InputError(f"{path}: {error} {_formats(plugin)}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    known = next((each for each in plugin.text_formats() if each.recognises(file)), None)
    found = known.read(file) if known else _read_csv(plugin, file)
    if known and known.has_open_sizes:
        return found
    unused = dict.fromkeys(dims, "a list of problems has no open sizes, so dims are ignored.")
    return replace(found, unused_dims=unused)


def _read_csv(plugin: Plugin, file: TextFile) -> Found:
    fields = plugin.space.problem_fields
    required = {f.name for f in fields if f.default is None and f.name not in file.defaults}
    present = required.intersection(header_of(file, [field.name for field in fields]))
    if 2 * len(present) < len(required) and (plugin.readers or plugin.text_formats()):
        with at(file.path):
            raise InputError(f"its format is not known. {_formats(plugin)}")
    return plain_problems(open_sheet(file, fields), fields, file.defaults)


def _formats(plugin: Plugin) -> str:
    required = [field.name for field in plugin.space.problem_fields if field.default is None]
    names = [f"CSV with the columns {', '.join(required)}"]
    if plugin.readers:
        names.append(f"files that end in .{', .'.join(plugin.readers)}")
    names += [each.name for each in plugin.text_formats() if each.name]
    return "\n  ".join([f'Space "{plugin.space.name}" reads:', *names])

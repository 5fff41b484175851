"""Reads a file line by line, for the products that AMD's libraries and their tools print.

One log may hold several tools' lines, among others that are no concern of ours.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from search_spaces.errors import InputError
from search_spaces.fields import whole_number
from search_spaces.mma.lists import blas, convolutions
from search_spaces.mma.lists.listing import Listing
from search_spaces.workloads import Found, TextFile

LONGEST_HEADER = 200
LONGEST_ROW = 2**16
TUNABLE_OP = re.compile(r"TunableOp_\S")
BENCH_COMMAND = re.compile(r"blas(?:lt)?-bench[\"']?\s+[-\\]")
BENCH_HEADER = re.compile(r"blas(?:lt)?-Gflops\b|grouped_gemm\W+batch_count\W+m\W", re.IGNORECASE)
PROFILE_LINE = re.compile(r"\{ *[\"']?(rocblas_)?function[\"']?: *\S")
DRIVER_COMMAND = re.compile(r"MIOpenDriver(?:\.exe)?[\"']?\s+(\w+)\s+[-\\]")
CONVOLUTION_ROW = re.compile(r"\d\W+conv_2d_\w+\W+\w")

_COMMAND = re.compile(r"((?:hipblaslt|rocblas|hipblas)-bench|MIOpenDriver)(?:\.exe)?[\"']?(?=\s)")
_LEADING_COUNT = re.compile(r"[\s\"]*([1-9]\d{0,17})[\s\",;|]+(?:[\w./~${}-]*/)?")
_END_OF_COMMAND = re.compile(r"\s#\s|[|;>`]|&&")
_FLAG = re.compile(r"--?([^\d\s.=-][\w-]*)(?:=(.*))?")
_PROFILE_VALUE = re.compile(r"(\w+)[\"']?: *[\"']?([^,}\"']*)")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_COUNTED_COMMANDS = re.compile(r"(?=.*\bcount\b)(?=.*(command|cmd))[\w\s\",;|]+", re.IGNORECASE)
_LINE = re.compile(r"(?:.*\\[ \t]*\n)*+.*\n?")


def holding(pattern: re.Pattern[str]) -> Callable[[TextFile], bool]:
    return lambda file: bool(pattern.search(_COLOUR.sub("", file.text)))


def is_bench_output(file: TextFile) -> bool:
    return "transA" in file.text and bool(BENCH_HEADER.search(file.text))


def read_log(file: TextFile) -> Found:
    log, text = _Log(), _COLOUR.sub("", file.text)
    # A library logs every call, so a few commands may stand a million times.
    repeats = Counter(line for _, line in _lines(text) if _COMMAND.search(line))
    for number, line in _lines(text):
        try:
            if line not in repeats:
                log.read(number, line)
            elif repeats[line]:
                log.read_commands(number, line, repeats[line])
                repeats[line] = 0
        except InputError as error:
            raise InputError(f"{file.path}, line {number}: {error}") from None
    return log.finished()


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Without blank lines and mere comments. One that ends in a backslash takes in the next."""
    number = 1
    for found in _LINE.finditer(text):
        line = found[0].strip()
        if line.strip(',;"\x1a') and (not line.startswith("#") or _COMMAND.search(line)):
            yield number, re.sub(r"\\\s*\n", " ", line) if "\n" in line else line
        number += found[0].count("\n")


def _cells(line: str) -> list[str]:
    """Also after a spreadsheet has saved it, with quotes or another delimiter."""
    delimiter = next((each for each in ";\t|" if line.count(each) > 1), ",")
    cells = next(csv.reader([line[:LONGEST_ROW].strip(f"{delimiter} ")], delimiter=delimiter))
    return [cell.strip(' "\u00a0').removesuffix(".0") for cell in cells]


def _flags(text: str) -> dict[str, str]:
    """A flag with no value is `true`."""
    flags: dict[str, str] = {}
    waiting = ""
    for word in _END_OF_COMMAND.split(text)[0].split():
        word = word.strip("\"',")
        if flag := _FLAG.fullmatch(word):
            flags[flag[1]] = flag[2] or "true"
            waiting = "" if flag[2] else flag[1]
        elif waiting:
            flags[waiting], waiting = word, ""
    return flags


@dataclass
class _Log:
    calls: Listing = field(default_factory=Listing)
    results: Listing = field(default_factory=Listing)
    """A bench prints a problem once for each solution that it times, so these are not counted."""
    header: list[str] = field(default_factory=list)
    awaits_row: bool = False
    count_column: tuple[str, int] | None = None
    """In a table of commands: its delimiter, and which cell holds a command's count."""

    def read(self, number: int, line: str) -> None:
        awaits_row, self.awaits_row = self.awaits_row, False
        if TUNABLE_OP.search(line):
            self._tunable_op(number, line)
        elif found := PROFILE_LINE.search(line):
            if "}" not in line:
                raise InputError("its brace is not closed. Is the line cut short?")
            values = {name: value.strip() for name, value in _PROFILE_VALUE.findall(line)}
            blas.add_call(self.calls, number, "rocblas" if found[1] else "hipblaslt", values, 1)
        elif BENCH_HEADER.search(line):
            self.header = [cell.lower() for cell in _cells(re.sub(r"\[\d+\]:?", "", line, count=1))]
            self.awaits_row = True
        elif "conv_2d_" in line and len(_cells(line)) > 2 and _cells(line)[1].isdigit():
            self._convolution(number, _cells(line))
        elif len(line) < LONGEST_HEADER and _COUNTED_COMMANDS.fullmatch(line):
            delimiter = next((each for each in "\t;|" if each in line), ",")
            titles = [cell.strip(' "').lower() for cell in line.split(delimiter)]
            self.count_column = (delimiter, titles.index("count")) if "count" in titles else None
        elif self.header:
            self._result(number, _cells(line), awaits_row)

    def _tunable_op(self, number: int, line: str) -> None:
        found = re.search(r"(\w*TunableOp_[\w:<>]+)[\s\"]*[,;\t|(][\s\"]*(\w*)", line)
        if not found:
            raise InputError("it names an op and no sizes. Is the line cut short?")
        blas.add_tunable_op(self.calls, number, found[1], found[2])

    def read_commands(self, number: int, line: str, repeats: int) -> None:
        self.awaits_row = False
        if line.startswith("#"):
            self.calls.skip("commands in comments")
            return
        before, *parts = _COMMAND.split(line)
        count = repeats * self._count(line, before)
        for tool, rest in zip(parts[::2], parts[1::2], strict=True):
            if tool == "MIOpenDriver" and (command := DRIVER_COMMAND.match(tool + rest)):
                convolutions.add_driver_command(self.calls, number, command[1], _flags(rest), count)
            elif tool != "MIOpenDriver" and rest.lstrip().startswith("-"):
                blas.add_call(self.calls, number, tool, _flags(rest), count)

    def _count(self, line: str, before_command: str) -> int:
        delimiter, position = self.count_column or ("", 0)
        cells = line.split(delimiter) if delimiter else []
        if len(cells) > max(position, 1):
            return whole_number("count", 1, 2**62, cells[position].strip(' "'))
        counted = _LEADING_COUNT.fullmatch(before_command)
        return int(counted[1]) if counted else 1

    def _convolution(self, number: int, cells: list[str]) -> None:
        if len(cells) != len(convolutions.BENCHMARK_SIZES) + 3:
            raise InputError("a convolution is N, H, W, C, P, Q, F, S, its op and two types.")
        *numbers, op, type_word, _ = cells
        sizes = dict(zip(convolutions.BENCHMARK_SIZES, numbers, strict=True))
        convolutions.add_benchmark_row(self.calls, number, sizes, op, type_word, {})

    def _result(self, number: int, cells: list[str], follows_header: bool) -> None:
        values = dict(zip(self.header, cells, strict=False))
        if not set(self.header) >= {"transa", "transb", "m", "n", "k"}:
            if follows_header:
                self.calls.skip("results of other functions than GEMM")
        elif values.get("transa", "").upper() in ("N", "T", "C") or follows_header:
            if len(cells) != len(self.header):
                raise InputError(f"{len(cells)} cells, but the header has {len(self.header)}.")
            blas.add_values(self.results, number, values, 1)

    def finished(self) -> Found:
        """A result is listed only if neither its command nor an earlier result is."""

        def identities(row: dict[str, object]) -> list[tuple[object, ...]]:
            """With its type, and without: rocblas-bench prints none."""
            sizes = tuple(str(row[name]) for name in ("m", "n", "k", "batch", "layout"))
            return [(*sizes, row["dtype"]), (*sizes, "")]

        listed = {each for row in self.calls.rows for each in identities(row)}
        for row, line in zip(self.results.rows, self.results.lines, strict=True):
            if identities(row)[0] not in listed:
                listed.add(identities(row)[0])
                self.calls.rows.append(row)
                self.calls.lines.append(line)
        self.calls.remarks |= self.results.remarks
        self.calls.skipped |= self.results.skipped
        return self.calls.found()

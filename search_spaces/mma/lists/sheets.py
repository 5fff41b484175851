"""Reads a CSV file of GEMMs, under this space's names for its columns or under other tools'."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from search_spaces.errors import InputError, at
from search_spaces.files.columns import squeezed
from search_spaces.files.csv_file import Row, Sheet
from search_spaces.mma.lists import aiter, blas, convolutions
from search_spaces.mma.lists.listing import (
    Listing,
    element_type,
    from_blas,
    storage_order,
    transposition,
)
from search_spaces.mma.problems import FIELDS
from search_spaces.problem_sheets import (
    LABELS,
    assumptions,
    distinct_rows,
    header_of,
    ignored_columns,
    labels_of,
    open_sheet,
    plain_problems,
)
from search_spaces.workloads import Assumption, Found, TextFile

_OWN = [field.name for field in FIELDS]
_TYPE = "(d|data|element|elem)?type"
_ROLES = {
    "batch": "batch(count|es|cnt)|n(um)?batch(es)?",
    "trans_a": "(t|op|trans|transposed?)a|a(t|op|trans|transposed?)|lhstransposed?",
    "trans_b": "(t|op|trans|transposed?)b|b(t|op|trans|transposed?)|rhstransposed?",
    "order_a": "(a|lhs)layout|layouta",
    "order_b": "(b|rhs)layout|layoutb",
    "layout": "trans|transposes?",
    "a_type": f"(a|lhs|in|input|operand){_TYPE}|q?{_TYPE}(a|in)|(data|element|elem)type",
    "b_type": f"(b|rhs|w|weight){_TYPE}|q?{_TYPE}[bw]",
    "scales": "scalea",
    "runtime_dim": "runtimedim",
}
_VAGUE_ROLES = {("batch", "batch"): "b|bs|batchsize", ("a_type", "dtype"): "precision|type|dtype"}
"""These could also mean something else, so they give way to any other column of the role. Old
releases of hipblaslt-bench give only `d_type`, the result's type."""
_RESULTS_ORDER = re.compile(r"(c|d|out|output)(layout|transposed?)|(transposed?|trans|layout)[cd]")
_DYNAMIC = re.compile(r"-\d+|[D?]")
_ROW_MAJOR = "In BLAS, which is column-major, TN is our nt, with m and n swapped."
_LINEAR = Assumption("nt", "it is a list of aiter's, whose linear layers have layout nt.")


def has_sizes(file: TextFile) -> bool:
    return {"m", "n", "k"} <= set(header_of(file, _OWN))


def has_convolution_sizes(file: TextFile) -> bool:
    return set("HWCPQFS") <= set(header_of(file, list(convolutions.BENCHMARK_SIZES)))


def read_gemms(file: TextFile) -> Found:
    sheet = open_sheet(file, FIELDS)
    roles = _roles(sheet, file.defaults)
    is_aiters = aiter.is_aiters(file.path, list(map(squeezed, sheet.columns)))
    if roles or is_aiters:
        found = _Foreign(sheet, roles, file.defaults, is_aiters).read()
    else:
        found = plain_problems(sheet, FIELDS, file.defaults)
    written = sheet.distinct("layout") if "layout" in sheet.columns else set()
    if {"NT", "TN"} & {*written, file.defaults.get("layout")}:
        note = f"its layouts are read as row-major: tn transposes A. {_ROW_MAJOR}"
        found = replace(found, notes=[*found.notes, note])
    return found


def _roles(sheet: Sheet, defaults: Mapping[str, Any]) -> dict[str, str]:
    """The other tool's column for each role that one has."""
    strays = {c: squeezed(c) for c in sheet.columns if c not in (*_OWN, *LABELS)}
    roles: dict[str, str] = {}
    for role, pattern in _ROLES.items():
        columns = [column for column, name in strays.items() if re.fullmatch(pattern, name)]
        if len(columns) > 1:
            raise InputError(f'{sheet.path}: "{columns[0]}" and "{columns[1]}" say the same thing.')
        if columns:
            roles[role] = columns[0]
    for (role, own), pattern in _VAGUE_ROLES.items():
        columns = [column for column, name in strays.items() if re.fullmatch(pattern, name)]
        if len(columns) == 1 and role not in roles and own not in sheet.columns:
            roles[role] = columns[0]
    if "dtype" in defaults and strays.get(roles.get("a_type", "")) == "dtype":
        del roles["a_type"]
    return roles


@dataclass
class _Foreign:
    sheet: Sheet
    roles: Mapping[str, str]
    defaults: Mapping[str, Any]
    is_aiters: bool

    @cached_property
    def _strays(self) -> dict[str, str]:
        return {squeezed(c): c for c in self.sheet.columns if c not in (*_OWN, *LABELS)}

    @cached_property
    def _named(self) -> aiter.Named:
        return aiter.from_name(self.sheet.path) if self.is_aiters else aiter.Named()

    @cached_property
    def _is_blas(self) -> bool:
        """Whether it has transposes, and either BLAS's leading dimensions or rocBLAS's types."""
        if not self.roles.keys() & {"trans_a", "trans_b"}:
            return False
        if "ldc" in self._strays:
            cells = (row.cells for row, _ in distinct_rows(self.sheet))
            sizes = [(each[self._strays["ldc"]], each["m"], each["n"]) for each in cells]
            return not (all(ldc == n for ldc, _, n in sizes) and any(m != n for _, m, n in sizes))
        column = self.roles.get("a_type", "dtype")
        words = self.sheet.distinct(column) if column in self.sheet.columns else ()
        return "lda" in self._strays or any(word.endswith("_r") for word in words)

    def read(self) -> Found:
        listing = Listing()
        unread = self._unread_columns()
        self._require_results_by_rows()
        # A tuned list has each shape once for each kind of GPU.
        is_counted = "count" in self.sheet.columns or not self._strays.keys() & {"gfx", "cunum"}
        seen = set()
        for row, repeats in distinct_rows(self.sheet):
            with at(row.place):
                values, types = self._values(row), self._types(row, listing)
                labels = labels_of(self.sheet, row, repeats if is_counted else 1)
                if is_counted or str((values, types)) not in seen:
                    listing.add(row.line, values | labels, types)
            seen.add(str((values, types)))
        found = listing.found()
        assumed = {"layout": _LINEAR} if self.is_aiters else assumptions(FIELDS)
        return replace(found, notes=[*self._remarks(), *found.notes, *unread], assumed=assumed)

    def _require_results_by_rows(self) -> None:
        for name, column in self._strays.items():
            words = self.sheet.distinct(column) if _RESULTS_ORDER.fullmatch(name) else ()
            if any(
                word.lower() not in ("n", "0", "false", "r", "row", "rowmajor") for word in words
            ):
                raise InputError(
                    f'{self.sheet.path}: by column "{column}", a result is stored by columns. '
                    "Write that product for its transpose: swap m with n, and A with B."
                )

    def _unread_columns(self) -> list[str]:
        gives = {"batch": ["batch"], "dtype": ["a_type", "b_type"]}
        gives["layout"] = ["layout", "trans_a", "trans_b", "order_a", "order_b"]
        given = [name for name, roles in gives.items() if self.roles.keys() & set(roles)]
        given += ["dtype"] if self._named.types else []
        return ignored_columns(self.sheet, FIELDS, [*self.defaults, *given], self.roles.values())

    def _remarks(self) -> list[str]:
        meanings = {"batch": "batch", "a_type": "dtype", "b_type": "dtype"}
        read = [f"{column} as {meanings[r]}" for r, column in self.roles.items() if r in meanings]
        remarks = [f"reading {', '.join(read)}."] if read else []
        transposes = [self.roles[r] for r in ("trans_a", "trans_b", "layout") if r in self.roles]
        if self._is_blas:
            remarks.append(blas.CONVENTION)
        elif transposes and "meanmicroseconds" not in self._strays:
            remarks.append(f"reading {' and '.join(transposes)} as row-major. {_ROW_MAJOR}")
        if self._named.has_wide_scales:
            remarks.append("its scales span 128 elements, so its products are listed as plain f8.")
        return remarks

    def _cell(self, row: Row, role: str) -> str:
        return row.cells[self.roles[role]].strip() if role in self.roles else ""

    def _values(self, row: Row) -> dict[str, Any]:
        values: dict[str, Any] = self.sheet.values(row, _OWN)
        for name in "mnk":
            if self._cell(row, "runtime_dim") and _DYNAMIC.fullmatch(values[name]):
                values[name] = self._cell(row, "runtime_dim")
        theirs = {"batch": self._cell(row, "batch"), "layout": self._layout(row)}
        for name, value in theirs.items():
            if value and values.get(name, "").lower() not in ("", value.lower()):
                raise InputError(f"its columns give {name} twice, as {values[name]} and {value}.")
            values[name] = value or values.get(name, "")
        if blas.has_block_scales(self._cell(row, "scales")) or self._named.kind:
            values["kind"] = values.get("kind") or "scaled"
        return from_blas(values) if self._is_blas and theirs["layout"] else values

    def _layout(self, row: Row) -> str:
        letters = []
        for operand in "ab":
            flag, order = f"trans_{operand}", f"order_{operand}"
            if self._cell(row, flag):
                letters.append(transposition(self.roles[flag], self._cell(row, flag)))
            elif self._cell(row, order):
                letters.append(storage_order(self.roles[order], self._cell(row, order)))
            else:
                letters.append("")
        return (
            "".join(each or "n" for each in letters) if any(letters) else self._cell(row, "layout")
        )

    def _types(self, row: Row, listing: Listing) -> list[str]:
        own = row.cells.get("dtype", "").strip()
        a, b = self._cell(row, "a_type"), self._cell(row, "b_type")
        if own and a and element_type(own) != element_type(a):
            listing.remark(
                f"{self.roles['a_type']} is read, and dtype taken for the result's type."
            )
        named = self._named.types
        if len(set(named)) > 1 and not (own or a):
            return list(named)
        if a or own or b or "dtype" in self.defaults:
            return [a or own, b]
        if named:
            listing.remark(f"by the file's name, its type is {named[0]}. Or give dtype=TYPE.")
        return list(named)


def read_convolutions(file: TextFile) -> Found:
    """iree-kernel-benchmark's results, which call the number of images B."""
    sheet = open_sheet(file, [], [*convolutions.BENCHMARK_SIZES, "B", "OP", "input_dtype"])
    images = "N" if "N" in sheet.columns else "B"
    if images not in sheet.columns:
        raise InputError(f'{file.path}: column "B", the number of images, is missing.')
    listing = Listing()
    for row, repeats in distinct_rows(sheet):
        cells = sheet.values(row, sheet.columns)
        op = cells.get("OP") or cells.get("name", "")
        type_word = cells.get("input_dtype") or cells.get("dtype", "")
        with at(row.place):
            sizes, labels = cells | {"N": cells[images]}, labels_of(sheet, row, repeats)
            convolutions.add_benchmark_row(listing, row.line, sizes, op, type_word, labels)
    return listing.found()

"""Finds the ops of each kind in a module, and splits the module into its dispatches."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from iree.compiler import ir

from runners.iree.child.calls import calls_of, function_name, function_of, host_of, slices
from runners.iree.child.sizes import axis_size
from runners.iree.child.trees import Op, descendants, discard, form_fields, producer, symbol
from runners.iree.kinds import Form, OpKind, UnsupportedError
from runners.iree.sites import Dispatch, Host, OpenSize, Site
from search_spaces.shapes import DYNAMIC

COMPUTING = ("linalg.", "iree_linalg_ext.", "tensor.pad", "tensor.e", "tensor.c")
Kinds = Sequence[OpKind[Any]]


def _is_alone(op: Op) -> bool:
    start = producer(op.operands[len(op.operands) - 1])
    names = [each.name for each in descendants(op.parent) if each.name.startswith(COMPUTING)]
    others = [name for name in names if name not in ("linalg.yield", "tensor.empty")]
    return start is not None and start.name == "linalg.fill" and len(others) == 2


def _loops(op: Op, form: Form) -> tuple[int | OpenSize, ...]:
    sizes: list[int | OpenSize] = []
    for loop, size in enumerate(form.loops):
        if size == DYNAMIC:
            operand, axis = form.place(loop)
            sizes.append(axis_size(op.operands[operand], axis))
        else:
            sizes.append(size)
    return tuple(sizes)


def _preset(op: Op) -> str:
    ukernel = re.search(r'"(\w+)"', str(op.attributes.get("iree_codegen.ukernel", "")))
    if ukernel:
        return f"the ukernel {ukernel[1]}"
    return "the model's own schedule" if "compilation_info" in op.attributes else ""


def _default(op: Op) -> dict[str, str]:
    function = function_of(op)
    if "lowering_config" not in op.attributes or function is None:
        return {}
    lowering = op.attributes["lowering_config"]
    translation = function.attributes.get("translation_info", "")
    info = f"lowering_config = {lowering},\n  translation_info = {translation}"
    default = {"compilation_info": f"#iree_codegen.compilation_info<\n  {info}>"}
    if "decomposition_config" in op.attributes:
        default["decomposition_config"] = str(op.attributes["decomposition_config"])
    return default


def _site(op: Op, kind: OpKind[Any], host: Host) -> Site | None:
    try:
        form, reason = kind.describe(op), ""
    except UnsupportedError as error:
        form, reason = None, str(error)
    if not (form or reason):
        return None
    return Site(
        name=function_name(op),
        function=function_name(op),
        op=op.name,
        location=str(op.location),
        kind=kind,
        form=form,
        loops=_loops(op, form or Form(roles="", **form_fields(op))),
        reason=reason,
        calls=calls_of(op, host),
        slices=slices(op),
        alone=bool(form) and _is_alone(op),
        preset=_preset(op),
        default=_default(op),
    )


def sites(root: Op, kinds: Kinds, host: Host | None = None) -> list[Site]:
    host = host or host_of(root)
    found = (_site(op, kind, host) for op in descendants(root) for kind in kinds)
    return [site for site in found if site]


def has_dispatches(root: Op) -> bool:
    return bool(descendants(root, "hal.executable"))


def retarget(root: Op, example: str) -> None:
    """Makes dumped dispatches fresh again, for the target of another module."""
    model = ir.Module.parse(example)
    target = descendants(model.operation, "hal.executable.variant")[0].attributes["target"]
    for op in descendants(root):
        discard(op, "lowering_config", "translation_info", "decomposition_config")
        discard(op, "__tuning_spec_applied__", "iree_codegen.ukernel")
        if op.name == "hal.executable.variant":
            op.attributes["target"] = target


def split(root: Op, kinds: Kinds, host: Host, folder: Path) -> list[Dispatch]:
    """Writes each `hal.executable` to a file, with the resources that it uses."""
    dispatches = []
    for number, executable in enumerate(descendants(root, "hal.executable")):
        executable.attributes["sym_visibility"] = ir.StringAttr.get("public")
        holder = ir.Module.create()
        executable.clone(ir.InsertionPoint(holder.body))
        path = folder / f"dispatch{number}.mlir"
        path.write_text(holder.operation.get_asm(assume_verified=True))
        # What a dispatch's source holds is the user's own, and no default.
        found = [replace(site, default={}) for site in sites(executable, kinds, host)]
        dispatches.append(Dispatch(found[0].function if found else symbol(executable), path, found))
    return dispatches

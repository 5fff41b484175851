"""Lists a tuning spec's rules, and writes a copy that marks what each rule matches."""

from pathlib import Path
from typing import Any

from iree.compiler import ir

from runners.iree.child.trees import Op, ancestors, descendants, discard, symbol
from runners.iree.marks import MARK, UNSET_MARK, ListedRule, ListedSpec

HANDLE = "!transform.any_op"
GUARD = "transform.iree.match.has_no_lowering_config"


def _plain(attribute: Any) -> Any:
    if isinstance(attribute, ir.DictAttr):
        return {each.name: _plain(each.attr) for each in attribute}
    if isinstance(attribute, ir.ArrayAttr):
        return [_plain(each) for each in attribute]
    is_simple = isinstance(attribute, ir.StringAttr | ir.IntegerAttr)
    return attribute.value if is_simple else str(attribute)


def _attribute(op: Op, name: str) -> Any:
    return _plain(op.attributes[name]) if name in op.attributes else None


def _add_sequence(text: str, beside: Op) -> None:
    holder = ir.Module.parse(f"module attributes {{transform.with_named_sequence}} {{ {text} }}")
    holder.body.operations[0].operation.clone(ir.InsertionPoint(beside))


def _add_marker(name: str, types: list[str], beside: Op) -> None:
    """An action that takes values of those types, and only marks the op's function.

    A mark on the op itself would keep a matcher that compares attributes from matching it again.
    """
    arguments = ", ".join(f"%x{i}: {each} {{transform.readonly}}" for i, each in enumerate(types))
    _add_sequence(
        f"""transform.named_sequence @{name}({arguments}) {{
          %function = transform.get_parent_op %x0 <isolated_from_above> : ({types[0]}) -> {HANDLE}
          transform.annotate %function "{name}" : {HANDLE}
          transform.yield
        }}""",
        beside,
    )


def _add_unguarded(matcher: Op, name: str) -> bool:
    """A copy that also matches an op which has a schedule. False if the matcher did so already."""
    copy = matcher.clone(ir.InsertionPoint(matcher)).operation
    copy.attributes["sym_name"] = ir.StringAttr.get(name)
    guards = descendants(copy, GUARD)
    for guard in guards:
        guard.erase()
    return bool(guards)


def _match_loop(root: Any, mark: str, place: Any) -> Any:
    """Tries the matcher `MARK_matcher` on every op, and gives a new handle to the root."""
    pair = {"matchers": f"{mark}_matcher", "actions": mark}
    names = {role: ir.ArrayAttr.get([ir.FlatSymbolRefAttr.get(n)]) for role, n in pair.items()}
    return ir.Operation.create(
        "transform.foreach_match", results=[root.type], operands=[root], attributes=names, ip=place
    )


def _mark_unset(loop: Op, mark: str, beside: Op) -> None:
    """After the loop, marks the ops that still have no schedule."""
    argument = f"%op: {HANDLE} {{transform.readonly}}"
    for text in (
        f"@{mark}_matcher({argument}) -> {HANDLE} {{ {GUARD} %op : {HANDLE}\n"
        f"transform.yield %op : {HANDLE} }}",
        f'@{mark}({argument}) {{ transform.annotate %op "{mark}" : {HANDLE}\ntransform.yield }}',
    ):
        _add_sequence(f"transform.named_sequence {text}", beside)
    after = _match_loop(loop.results[0], mark, ir.InsertionPoint.after(loop))
    loop.results[0].replace_all_uses_except(after.result, after)


def listed(root: Op, probe: Path) -> ListedSpec:
    rules: list[ListedRule] = []
    loops = descendants(root, "transform.foreach_match")
    for loop in loops:
        module = next(each for each in ancestors(loop) if each.name == "builtin.module")
        sequences = {symbol(op): op for op in descendants(module, "transform.named_sequence")}
        for pair in zip(loop.attributes["matchers"], loop.attributes["actions"], strict=True):
            matcher, action = (sequences[ir.SymbolRefAttr(each).value[-1]] for each in pair)
            mark = f"{MARK}{len(rules)}"
            types = [str(argument.type) for argument in action.regions[0].blocks[0].arguments]
            _add_marker(mark, types, action)
            is_guarded = _add_unguarded(matcher, f"{mark}_matcher")
            loop.operands[0] = _match_loop(loop.operands[0], mark, ir.InsertionPoint(loop)).result
            expects = _attribute(matcher, "autotune_expects") or {}
            rules.append(ListedRule(symbol(matcher), mark, is_guarded, expects))
        if loop is loops[-1]:
            _mark_unset(loop, UNSET_MARK, action)
    for module in descendants(root, "builtin.module"):
        # It promises a single `foreach_match`.
        discard(module, "iree_codegen.tuning_spec_with_default_entrypoint")
    probe.write_text(root.get_asm())
    return ListedSpec(
        rules, _attribute(root, "autotune.target"), _attribute(root, "autotune.flags")
    )

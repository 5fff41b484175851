"""Writes tuned attributes into a loop's text, in the spelling that it came in."""

from collections.abc import Iterator
from dataclasses import replace

from search_spaces.files.edits import Edit
from search_spaces.ir.mlir_tokens import Token
from search_spaces.rvv.dialect import pins
from search_spaces.rvv.dialect.editable_ops import EditableOp, TypedValue, editable
from search_spaces.rvv.dialect.graph import Node, Ssa
from search_spaces.rvv.dialect.kernels import Kernel
from search_spaces.rvv.dialect.lanes import Need
from search_spaces.rvv.dialect.operations import Operation, Setvl
from search_spaces.rvv.dialect.value_types import grown, is_rvv_type
from search_spaces.rvv.instructions import Instruction
from search_spaces.rvv.strips import Program, chosen_form
from search_spaces.rvv.vtype import LMULS, group_at, lmul_name

UNROLL = "autotune.unroll"


def policy(kernel: Kernel, op: Operation, built: Program) -> Need:
    """Dead lanes are relaxed, unless the loop could be agnostic and the config says not to be."""
    need, loop, chosen = kernel.needs[op], built.loop, built.attributes
    return replace(
        need,
        tail=need.tail or (op.keeps_tail and chosen.tail == "tu" and not loop.tail_is_live),
        masked=need.masked
        or (op.keeps_masked and chosen.mask == "mu" and not loop.masked_lanes_are_live),
    )


class Rewriter:
    def __init__(self, kernel: Kernel, built: Program, text: str) -> None:
        self._kernel, self._built, self._text = kernel, built, text
        self._factor = pins.written_ratio(kernel) / built.ratio
        self._values = set(kernel.values)
        self._shared = [
            (op, value)
            for op, value in kernel.shared_with_reductions
            if self._factor != 1 and value.maker
        ]

    def edits(self) -> list[Edit]:
        kernel, replacements = self._kernel, dict[Node, list[EditableOp | str]]()
        replacements |= {setvl.node: [self._setvl(setvl)] for setvl in kernel.setvls}
        replacements |= {op.node: list(self._op(op)) for op in kernel.ops}
        for value in dict.fromkeys(value for _, value in self._shared):
            assert value.maker
            replacements.setdefault(value.maker, [self._with_new_types(value.maker)])
            replacements[value.maker].append(self._single(value))
        edits = [
            self._edit(node, new)
            for node, new in replacements.items()
            if new != [self._as_written(node)]
        ]
        return edits + [
            (token.start, token.end, new)
            for token in kernel.graph.values
            if is_rvv_type(token)
            and (new := self._retyped(token)) != token.text
            and kernel.graph.values[token] in self._values
            and not any(start <= token.start < end for start, end, _ in edits)
        ]

    def _edit(self, node: Node, replacements: list[EditableOp | str]) -> Edit:
        start = node.statement.start
        before = self._text[self._text.rfind("\n", 0, start) + 1 : start]
        indent = before[: len(before) - len(before.lstrip())]
        return start, node.statement.end, f"\n{indent}".join(map(str, replacements))

    def _retyped(self, token: Token) -> str:
        value = self._kernel.graph.values.get(token)
        return (
            token.text
            if value and self._kernel.is_single(value)
            else grown(token.text, self._factor)
        )

    def _as_written(self, node: Node) -> EditableOp:
        return editable(node, self._text, self._kernel.graph.values, lambda token: token.text)

    def _with_new_types(self, node: Node) -> EditableOp:
        return editable(node, self._text, self._kernel.graph.values, self._retyped)

    def _single(self, value: Ssa) -> EditableOp:
        """A constant made a second time at m1, for the reductions that shared it."""
        assert value.maker
        copy = self._as_written(value.maker)
        copy.results[0].text += "_m1"
        return copy

    def _setvl(self, setvl: Setvl) -> EditableOp:
        kernel, chosen, new = self._kernel, self._built.attributes, self._with_new_types(setvl.node)
        users = [op for op in kernel.ops if kernel.operations.setvl_of(op.vl) is setvl]
        if not users or not all(map(kernel.on_singles, users)):
            lmul = lmul_name(group_at(setvl.sew, setvl.ratio) * self._factor)
            new.set("lmul", str(list(LMULS).index(lmul)) if new.is_numbered("lmul") else lmul)
        if any(op in kernel.body for op in users):
            bits = {"ta": chosen.tail == "ta", "ma": chosen.mask == "ma"}
            bits |= {"tail_agnostic": bits["ta"], "mask_agnostic": bits["ma"]}
            for name in bits.keys() & new.attributes.keys():
                new.set(name, str(bits[name]).lower())
        if setvl is pins.strip_setvl(kernel):
            new.attributes.pop(UNROLL, None)
            new.words.pop(UNROLL, None)
            if chosen.unroll > 1:
                new.set(UNROLL, str(chosen.unroll), "{} : i32")
        return new

    def _op(self, op: Operation) -> Iterator[EditableOp | str]:
        kernel, built = self._kernel, self._built
        new = self._as_written(op.node) if kernel.on_singles(op) else self._with_new_types(op.node)
        for at, part in enumerate(new.operands):
            if (op, part.value) in self._shared and part.value:
                old = self._as_written(op.node).operands[at]
                new.operands[at] = TypedValue(f"{part.text}_m1", old.type, part.value)
        if op.made:
            self._set_policy(new, op, policy(kernel, op, built))
        form = chosen_form(op.instruction, built.loop, built.attributes)
        if form is not op.instruction and (op in kernel.body or op in kernel.after):
            _set_order(new, op.instruction, form)
        if built.attributes.access == "strided" and form.one_field:
            yield from self._field_by_field(new, op, form.one_field)
        else:
            yield new

    def _set_policy(self, new: EditableOp, op: Operation, need: Need) -> None:
        is_code = self._kernel.operations.is_code(op.node.statement)
        before = (op.keeps_tail, op.keeps_masked)
        is_named = new.words.keys() & {"policy", "tail_policy", "mask_policy"}
        if not is_named and op in self._kernel.body:
            # An op that names no policy has its `setvl`'s, which is being rewritten too.
            chosen = self._built.attributes
            before = (chosen.tail == "tu", chosen.mask == "mu" and op.mask is not None)
        if (need.tail, need.masked) == before == (op.keeps_tail, op.keeps_masked):
            return
        if is_code:
            for name, kept in (("tail_policy", need.tail), ("mask_policy", need.masked)):
                new.set(name, _policy_word(new, name, kept), f"#rvv.{name}<{{}}>")
        else:
            new.set("policy", "tu" * need.tail + "mu" * need.masked or "none", "#rvv.policy<{}>")
            if op.mask:
                new.set("masked", "true")
        if not op.instruction.reads_destination:
            _set_merge(new, op, need, is_code)

    def _field_by_field(
        self, new: EditableOp, op: Operation, strided: Instruction
    ) -> Iterator[EditableOp | str]:
        is_code, fields = self._kernel.operations.is_code(op.node.statement), op.instruction.fields
        size, stem = op.width // 8, f"%segment{op.node.statement.line}"
        at = next(i for i, part in enumerate(new.operands) if part.value is op.pointer)
        new.attributes.pop("nf", None)
        new.name = ("rvv.store" if strided.is_store else "rvv.load") + ".stride" * (not is_code)
        if is_code:
            new.set("stride", str(size * fields), "{} : i32")
        else:
            yield f"{stem}_stride = arith.constant {size * fields} : i64"
            new.operands.insert(
                at + 1, TypedValue(f"{stem}_stride", "i64" * bool(new.operands[at].type))
            )
        data = [i for i, part in enumerate(new.operands) if part.value in op.sources]
        for field in range(fields):
            one = replace(new, operands=list(new.operands), results=new.results[field : field + 1])
            if field:
                base = new.operands[at]
                address = f"llvm.getelementptr {base.text}[{size * field}]"
                yield f"{stem}_field{field} = {address} : (!llvm.ptr) -> !llvm.ptr, i8"
                one.operands[at] = TypedValue(f"{stem}_field{field}", base.type)
            one.operands = [
                p for i, p in enumerate(one.operands) if i not in data or i == data[field]
            ]
            yield one


def _policy_word(new: EditableOp, name: str, kept: bool) -> str:
    if new.is_numbered(name):
        return str(int(kept))
    if len(new.words.get(name, "")) == 2:
        return name[0] + ("u" if kept else "a")
    return "undisturbed" if kept else "agnostic"


def _set_merge(new: EditableOp, op: Operation, need: Need, is_code: bool) -> None:
    """The code's spelling has a merge only where it is used; the design's always has one."""
    places = [at for at, part in enumerate(new.operands) if part.value is op.merge and op.merge]
    place = (places[-1] if is_code else places[0]) if places else None
    if not (need.tail or need.masked):
        if is_code and place is not None:
            del new.operands[place]
            new.count_merge(0)
    elif need.merge and need.merge is not op.merge:
        part = next(part for part in new.operands if part.value is need.merge)
        if place is not None:
            new.operands[place] = part
        else:
            new.operands.insert(len(new.operands) - bool(op.mask) if is_code else 0, part)
            new.count_merge(1)


def _set_order(new: EditableOp, written: Instruction, chosen: Instruction) -> None:
    old, wanted = (form.mnemonic.partition(".")[0][1:] for form in (written, chosen))
    if old in new.name:
        new.name = new.name.replace(old, wanted)
    else:
        new.set("ordered", str(chosen.ordered).lower())

"""The dialect's ops, with each operand in its role and each policy as written."""

from collections.abc import Sequence
from dataclasses import dataclass

from search_spaces.errors import InputError, at, unknown
from search_spaces.ir.mlir_ops import Op
from search_spaces.ir.mlir_tokens import Tokens, by_commas, fault, find
from search_spaces.rvv.dialect.graph import UNDEFINED, Graph, Node, Ssa, is_scalar, type_of
from search_spaces.rvv.dialect.naming import select
from search_spaces.rvv.dialect.roles import Roles, clues, roles
from search_spaces.rvv.dialect.value_types import ValueType
from search_spaces.rvv.instructions import Instruction, Kind
from search_spaces.rvv.intrinsics import fixed_element
from search_spaces.rvv.vtype import ELEN, LMULS, WIDTHS

SETVLS = ("rvv.setvl", "rvv.setvl_max", "rvv.setvlmax", "rvv.vsetvl", "rvv.vsetvli")
POLICIES = {
    "none": (False, False),
    "tu": (True, False),
    "tum": (True, False),
    "mu": (False, True),
    "tumu": (True, True),
}
_KEEPS = dict.fromkeys(("undisturbed", "tu", "mu", "1"), True)
_KEEPS |= dict.fromkeys(("agnostic", "ta", "ma", "0"), False)


@dataclass(frozen=True)
class Setvl:
    node: Node
    sew: int
    ratio: float


@dataclass(frozen=True, eq=False)
class Operation(Roles):
    node: Node
    instruction: Instruction
    width: int
    element: str
    """Empty where the text does not say."""
    vl: Ssa
    keeps_tail: bool
    keeps_masked: bool

    @property
    def is_at_vlmax(self) -> bool:
        maker = self.vl.maker
        return maker is not None and maker.statement.name in SETVLS and not maker.inputs

    @property
    def made(self) -> list[Ssa]:
        """Its results that are in vector registers."""
        form = self.instruction
        return [] if form.is_store or form.gives(Kind.SCALAR) else self.node.results[: form.fields]


def operand_tokens(statement: Op) -> list[Tokens]:
    head = statement.head[: find(statement.head, "{", "<", "loc")]
    return list(by_commas(head[0].inner if len(head) == 1 and head[0].text == "(" else head))


def read_setvl(node: Node) -> Setvl:
    statement = node.statement
    sew, lmul = (statement.word("sew") or "").removeprefix("e"), statement.word("lmul") or ""
    lmul = {str(number): name for number, name in enumerate(LMULS)}.get(lmul, lmul)
    if sew not in map(str, WIDTHS) or lmul not in LMULS or not node.results:
        raise fault(
            statement.line, f"{statement.name} needs a result, and {{sew = 32, lmul = m1}}."
        )
    if int(sew) / LMULS[lmul] > ELEN:
        raise fault(statement.line, f"e{sew} at {lmul} has SEW / LMUL over {ELEN}.")
    return Setvl(node, int(sew), int(sew) / LMULS[lmul])


def _policy(statement: Op, setvl: Setvl | None) -> tuple[bool, bool]:
    if (policy := statement.word("policy")) is not None:
        if policy not in POLICIES:
            raise unknown("policy", policy, POLICIES)
        return POLICIES[policy]
    kept = []
    for part in ("tail", "mask"):
        bit = setvl.node.statement.word(f"{part[0]}a", f"{part}_agnostic") if setvl else None
        word = statement.word(f"{part}_policy") or ("1" if bit == "false" else "0")
        if word not in _KEEPS:
            raise unknown(f"{part}_policy", word, ["agnostic", "undisturbed"])
        kept.append(_KEEPS[word])
    return kept[0], kept[1]


class Operations:
    """Reads a function's ops in order, filling in the types that its text leaves out."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.setvls: dict[Ssa, Setvl] = {}
        """By each value that holds a `vl`."""
        self.ops: dict[Node, Operation] = {}
        named = (name for node in graph.nodes for name in node.statement.attributes)
        self._mostly_code = any(name in ("tail_policy", "mask_policy") for name in named)
        for node in graph.nodes:
            name = node.statement.name
            if name in SETVLS:
                setvl = read_setvl(node)
                self.setvls[node.results[0]] = setvl
            elif name.startswith("rvv.") and name not in UNDEFINED:
                with at(f"line {node.statement.line}"):
                    self.ops[node] = self._read(node)
            elif name.startswith(
                ("arith.", "index.", "llvm.getelementptr", "llvm.load", "memref.")
            ):
                for result in node.results:
                    result.is_scalar = True

    def is_code(self, statement: Op) -> bool:
        """Whether it is spelt as the dialect's code has it, and not as its design does."""
        if statement.word("policy", "masked"):
            return False
        return self._mostly_code or statement.name.startswith("rvv.v")

    def setvl_of(self, value: Ssa) -> Setvl | None:
        return next((self.setvls[twin] for twin in value.twins if twin in self.setvls), None)

    def _operands(self, statement: Op) -> list[Ssa]:
        """A literal stands as a scalar."""
        firsts = (tokens[0] for tokens in operand_tokens(statement) if tokens[0].text != "...")
        return [self._graph.values.get(t) or Ssa(t.text, is_scalar=True) for t in firsts]

    def _take_vl(self, statement: Op, operands: list[Ssa]) -> tuple[Ssa, bool]:
        """Also whether a merge would come last, as in the code, and not first, as in the design."""
        if statement.name.endswith((".x.s", ".f.s")) and len(operands) == 1:
            return Ssa(""), True
        if not operands:
            raise InputError(f"{statement.name} has no operands.")
        at, is_code = len(operands) - 1, self.is_code(statement)
        if is_code or type_of(operands[at]):
            lengths = (i for i, v in enumerate(operands) if self.setvl_of(v) or is_scalar(v))
            at = max(lengths, default=at)
        return operands.pop(at), is_code or at < len(operands)

    def _read(self, node: Node) -> Operation:
        statement, operands = node.statement, self._operands(node.statement)
        vl, merges_last = self._take_vl(statement, operands)
        setvl = self.setvl_of(vl)
        form = select(statement, clues(node, operands, setvl.sew if setvl else 0))
        if not (form.is_store or node.results):
            raise InputError(f"{statement.name} has no result.")
        found = roles(statement, form, operands, merges_last=merges_last)
        width, element = _data_type(node, form, found.sources, setvl)
        tail, masked = _policy(statement, setvl)
        has_lanes = not (form.is_store or form.gives(Kind.SCALAR))
        op = Operation(
            **vars(found),
            node=node,
            instruction=form,
            width=width,
            element=element,
            vl=vl,
            keeps_tail=tail and has_lanes,
            keeps_masked=masked and has_lanes and bool(found.mask) and not form.is_reduction,
        )
        self._infer_results(op, setvl)
        return op

    def _infer_results(self, op: Operation, setvl: Setvl | None) -> None:
        result = op.instruction.result
        for value in op.made:
            if result and not type_of(value):
                width = 0 if result.kind == Kind.MASK else int(op.width * result.scale)
                value.type = ValueType(op.element * bool(width), width, setvl.ratio if setvl else 0)
        for value in op.node.results[len(op.made) :]:
            value.is_scalar = True
        if setvl and op.instruction.mnemonic.endswith("ff.v") and len(op.node.results) > 1:
            self.setvls[op.node.results[-1]] = setvl


def _data_type(
    node: Node, form: Instruction, sources: Sequence[Ssa], setvl: Setvl | None
) -> tuple[int, str]:
    """Its SEW and the type of its data, from its result or else its first source."""
    first = next((each for each in form.sources if each.kind != Kind.SCALAR), None)
    pairs = [*zip(node.results, [form.result], strict=False), *zip(sources, [first], strict=False)]
    for value, operand in pairs:
        if operand and (known := type_of(value)) and known.width:
            is_converted = "cvt" in form.mnemonic and value not in node.results
            element = fixed_element(form) if is_converted or not known.element else known.element
            return form.data_bits or int(known.width / operand.scale), element or ""
    if not (form.data_bits or setvl or form.cost_class in ("mask", "to_scalar")):
        raise InputError(f"{node.statement.name} has no types, and its vl is not from rvv.setvl.")
    return form.data_bits or (setvl.sew if setvl else 0), fixed_element(form) or ""

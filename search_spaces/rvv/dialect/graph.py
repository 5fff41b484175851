"""A function's SSA values: who makes each, who uses it, and which are one across a loop's edge."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, field

from search_spaces.errors import InputError
from search_spaces.ir.mlir_ops import Op
from search_spaces.ir.mlir_tokens import Token, Tokens, by_commas, fault, flattened
from search_spaces.rvv.dialect.value_types import ValueType, is_rvv_type, value_type

MOST_VALUES = 256
LOOPS = ("scf.for", "scf.while", "affine.for")
YIELDS = ("scf.yield", "affine.yield", "scf.condition")
RETURNS = ("return", "func.return", "llvm.return")
UNDEFINED = ("rvv.undef", "rvv.undefined", "llvm.mlir.undef", "llvm.mlir.poison", "ub.poison")
_BRANCHES = ("cf.br", "cf.cond_br", "llvm.br", "llvm.cond_br")


@dataclass(eq=False)
class Ssa:
    name: str
    maker: "Node | None" = field(default=None, repr=False)
    """None for an argument of the function, and for a name that is never defined."""
    is_argument: bool = False
    """Whether it is an argument of its maker's region, and no result."""
    start: "Ssa | None" = field(default=None, repr=False)
    """The value that an argument has on the first trip."""
    type: ValueType | None = None
    is_scalar: bool = False
    users: list["Node"] = field(default_factory=list, repr=False)
    twins: list["Ssa"] = field(default_factory=list, repr=False)
    """All that a loop or branch hands on as the same thing, itself included."""

    def __post_init__(self) -> None:
        self.twins.append(self)

    def join(self, other: "Ssa") -> None:
        if other.twins is not self.twins:
            if len(self.twins) + len(other.twins) > MOST_VALUES:
                raise InputError(f"{self.name} is handed on under more than {MOST_VALUES} names.")
            self.twins += other.twins
            for twin in list(other.twins):
                twin.twins = self.twins


@dataclass(eq=False)
class Node:
    statement: Op
    parent: "Node | None" = field(repr=False)
    inputs: list[Ssa]
    results: list[Ssa] = field(default_factory=list)
    arguments: list[Ssa] = field(default_factory=list)

    @property
    def loop(self) -> "Node | None":
        """The innermost around it."""
        parent = self.parent
        return parent if parent is None or parent.statement.name in LOOPS else parent.loop


Scope = ChainMap[str, Ssa]


def type_of(value: Ssa) -> ValueType | None:
    return value.type or next((twin.type for twin in value.twins if twin.type), None)


def is_mask(value: Ssa) -> bool:
    known = type_of(value)
    return known is not None and not known.width


def is_scalar(value: Ssa) -> bool:
    return any(twin.is_scalar for twin in value.twins) and not type_of(value)


def is_undefined(value: Ssa) -> bool:
    return value.maker.statement.name in UNDEFINED if value.maker else "undef" in value.name


class Graph:
    def __init__(self, header: Op | None, body: Sequence[Op]) -> None:
        self.nodes: list[Node] = []
        """In the order of the text."""
        self.values: dict[Token, Ssa] = {}
        """What each name in the text stands for, and the value that each type belongs to."""
        self._free: dict[str, Ssa] = {}
        scope: Scope = ChainMap()
        if header:
            self._declare(header, None, scope)
        self._read(body, None, scope)
        for node in self.nodes:
            if header and node.statement.name in RETURNS:
                self._type(node.inputs, header.types[1] or [])

    def _use(self, token: Token, scope: Scope) -> Ssa:
        name = token.text.removesuffix("#0")
        self.values[token] = scope.get(name) or self._free.setdefault(name, Ssa(name))
        return self.values[token]

    def _type(self, values: Sequence[Ssa], types: Sequence[Tokens]) -> None:
        for value, (token, *_) in zip(values, types, strict=False):
            if is_rvv_type(token):
                self.values[token], value.type = value, value_type(token)
            elif token.text != "...":
                value.is_scalar = True

    def _declare(self, statement: Op, owner: Node | None, scope: Scope) -> list[Ssa]:
        """The `%name: type` pairs of a function or a block."""
        brackets = next((token.inner for token in statement.tokens if token.text == "("), ())
        declared = []
        for name, *rest in by_commas(brackets):
            if name.is_value:
                declared.append(Ssa(name.text, owner, is_argument=True))
                scope[name.text] = declared[-1]
                self._type(declared[-1:], [rest[1:]] if rest[1:] else [])
        return declared

    def _read(self, region: Sequence[Op], parent: Node | None, scope: Scope) -> None:
        for statement in region:
            if statement.is_alias:
                continue
            if len(statement.results) > MOST_VALUES:
                raise fault(statement.line, f"an op may have {MOST_VALUES} results at most.")
            if sum(token.is_value for token in flattened(statement.tokens)) > MOST_VALUES:
                raise fault(statement.line, f"an op may name {MOST_VALUES} values at most.")
            if statement.name in _BRANCHES:
                raise fault(statement.line, "branches are not read. Write scf.for or scf.while.")
            if statement.is_label:
                self._label(self._declare(statement, parent, scope), parent)
                continue
            node, inner = self._node(statement, parent, scope)
            for each in statement.regions:
                self._read(each.ops, node, inner.new_child())
            for value in node.results:
                scope[value.name.removesuffix("#0")] = value

    def _label(self, arguments: Sequence[Ssa], owner: Node | None) -> None:
        if owner is None:
            return
        # In the second region of a `while`, the arguments are what its condition passed on.
        last = self.nodes[-1]
        is_second = last.statement.name == "scf.condition" and last.parent is owner
        sources = last.inputs if is_second else owner.inputs
        carried = arguments[owner.statement.name != "scf.while" :]
        for argument, source in zip(reversed(carried), reversed(sources), strict=False):
            argument.start = source
            argument.join(source)
        if not is_second:
            owner.arguments += carried

    def _node(self, statement: Op, parent: Node | None, scope: Scope) -> tuple[Node, Scope]:
        node, inner = Node(statement, parent, []), scope.new_child()
        tokens = list(flattened(statement.head))
        for at, token in enumerate(tokens):
            if not token.is_value:
                continue
            if [t.text for t in tokens[at + 1 : at + 2]] != ["="]:
                node.inputs.append(self._use(token, scope))
                node.inputs[-1].users.append(node)
            elif tokens[at + 2 :] and tokens[at + 2].is_value:
                start = self._use(tokens[at + 2], scope)
                inner[token.text] = Ssa(token.text, node, is_argument=True, start=start)
                if token not in statement.tokens:
                    node.arguments.append(inner[token.text])
                    node.arguments[-1].join(start)
        node.results = [Ssa(name, node) for name in statement.results]
        self._sign(node)
        self._hand_on(node)
        self.nodes.append(node)
        return node, inner

    def _sign(self, node: Node) -> None:
        before, after = node.statement.types
        if after is None and node.results and len(before) == len(node.results):
            before, after = [], before
        self._type(node.results, after or [])
        if len(before) == len(node.inputs) or not node.statement.name.startswith("rvv."):
            self._type(node.inputs[-len(before) :], before)

    def _hand_on(self, node: Node) -> None:
        name, parent = node.statement.name, node.parent
        if name not in YIELDS or parent is None:
            return
        passed = node.inputs[name == "scf.condition" :]
        takers = [parent.results, parent.arguments]
        if parent.statement.name == "scf.while":
            takers = takers[:1] if name == "scf.condition" else takers[1:]
        for taker in takers:
            for value, other in zip(passed, taker, strict=False):
                value.join(other)

"""An op of the dialect taken apart, so that it can be changed and printed again."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from search_spaces.files.edits import edited
from search_spaces.ir.mlir_tokens import Token, Tokens, find, flattened
from search_spaces.rvv.dialect.graph import Node, Ssa
from search_spaces.rvv.dialect.operations import operand_tokens
from search_spaces.rvv.dialect.value_types import is_rvv_type

_SEGMENT_SIZES = ("operandSegmentSizes", "operand_segment_sizes")


@dataclass
class TypedValue:
    """An operand or a result."""

    text: str
    type: str = ""
    value: Ssa | None = None


@dataclass
class EditableOp:
    name: str
    results: list[TypedValue]
    operands: list[TypedValue]
    attributes: dict[str, str]
    """Each whole entry, by its name."""
    words: dict[str, str]
    """The value of each entry as it is spelt, without its wrapper."""
    loose_signature: str
    """One that does not give a type to each operand. Else the parts hold their types."""
    location: str
    is_generic: bool

    def set(self, name: str, word: str, template: str = "{}") -> None:
        """Changes the value within its wrapper, or adds the attribute by the template."""
        if name in self.words:
            before, _, rest = self.attributes[name].partition("=")
            old = rf"(?<![\w.#]){re.escape(self.words[name])}(?![\w.])"
            self.attributes[name] = f"{before}={re.sub(old, word, rest, count=1)}"
        else:
            self.attributes[name] = f"{name} = {template.format(word)}"
        self.words[name] = word

    def is_numbered(self, name: str) -> bool:
        """MLIR prints these enums as their numbers."""
        return self.words.get(name, "").isdecimal()

    def count_merge(self, count: int) -> None:
        """The merge and the mask are the last two groups of operands."""
        for name in set(_SEGMENT_SIZES) & set(self.attributes):
            pattern = r"\d+(?=\s*,\s*\d+\s*[>\]])"
            self.attributes[name] = re.sub(pattern, str(count), self.attributes[name], count=1)

    def _signature(self) -> str:
        if not (self.operands and all(part.type for part in self.operands)):
            return self.loose_signature
        taken = ", ".join(part.type for part in self.operands)
        given = ", ".join(part.type for part in self.results)
        if not (self.results or self.is_generic):
            return f": {taken}"
        return f": ({taken}) -> " + (given if len(self.results) == 1 else f"({given})")

    def __str__(self) -> str:
        names = [part.text for part in self.results]
        packed = names and names[-1].endswith(f"#{len(names) - 1}")
        results = f"{names[0].partition('#')[0]}:{len(names)}" if packed else ", ".join(names)
        operands = ", ".join(part.text for part in self.operands)
        head = (
            f'"{self.name}"({operands})' if self.is_generic else f"{self.name} {operands}".strip()
        )
        attributes = "{" + ", ".join(self.attributes.values()) + "}" if self.attributes else ""
        pieces = (
            f"{results} =" * bool(results),
            head,
            attributes,
            self._signature(),
            self.location,
        )
        return " ".join(filter(None, pieces))


def editable(
    node: Node, text: str, values: Mapping[Token, Ssa], retyped: Callable[[Token], str]
) -> EditableOp:
    """`retyped` gives the new text of each of the dialect's types."""

    def source(tokens: Tokens) -> str:
        edits = [(t.start, t.end, retyped(t)) for t in flattened(tokens) if is_rvv_type(t)]
        return edited(text, edits, tokens[0].start, tokens[-1].end) if tokens else ""

    statement = node.statement
    operands = [
        TypedValue(source(each), value=values.get(each[0])) for each in operand_tokens(statement)
    ]
    results = [TypedValue(value.name, value=value) for value in node.results]
    taken, given = statement.types
    if len(taken) == len(operands) and len(given or ()) == len(results):
        for part, tokens in zip([*operands, *results], [*taken, *(given or ())], strict=True):
            part.type = source(tokens)
    return EditableOp(
        name=statement.name,
        results=results,
        operands=operands,
        attributes={name: source(each.tokens) for name, each in statement.attributes.items()},
        words={n: a.words[-1].text.strip('"') for n, a in statement.attributes.items() if a.words},
        loose_signature=source(statement.signature),
        location=source(statement.tokens[find(statement.tokens, "loc") :]),
        is_generic=statement.is_generic,
    )

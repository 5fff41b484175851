"""The dialect's vector and mask types, in each of their spellings."""

import re
from dataclasses import dataclass

from search_spaces.ir.mlir_tokens import Token, fault
from search_spaces.rvv.intrinsics import C_ELEMENTS
from search_spaces.rvv.vtype import ELEN, LMULS, lmul_name

_LMUL = r"(?P<lmul>mf[248]|m[1248])"
_VECTOR = re.compile(
    rf'!rvv\.vector\s*<\s*"?(?P<element>s?i|ui?|b?f|vu?int|vb?float)(?P<width>8|16|32|64)'
    rf'\s*,?\s*{_LMUL}(_t)?"?\s*>'
)
_MASK = re.compile(r"!rvv\.mask\s*<\s*(n|vbool)?(?P<ratio>1|2|4|8|16|32|64)(_t)?\s*>")
_ELEMENTS = {f"v{name}": letter for letter, name in C_ELEMENTS.items()} | {"si": "i", "ui": "u"}


@dataclass(frozen=True)
class ValueType:
    element: str
    """`i`, `u`, `f` or `bf`; empty for a mask."""
    width: int
    ratio: float


def is_rvv_type(token: Token) -> bool:
    return token.text.startswith(("!rvv.vector", "!rvv.mask"))


def value_type(token: Token) -> ValueType:
    if parts := _MASK.fullmatch(token.text):
        return ValueType("", 0, int(parts["ratio"]))
    if not (parts := _VECTOR.fullmatch(token.text)):
        raise fault(
            token.line,
            f"{token.text} is not a type such as !rvv.vector<f32, m1>, "
            "!rvv.vector<vfloat32m1_t> or !rvv.mask<n32>.",
        )
    width, element = int(parts["width"]), parts["element"]
    if (ratio := width / LMULS[parts["lmul"]]) > ELEN:
        raise fault(token.line, f"{token.text} has SEW / LMUL of {ratio:g}, over {ELEN}.")
    return ValueType(_ELEMENTS.get(element, element), width, ratio)


def grown(text: str, factor: float) -> str:
    """The type with `factor` times the LMUL, spelt as it was."""
    if parts := _MASK.fullmatch(text):
        group, new = "ratio", f"{int(parts['ratio']) / factor:g}"
    elif parts := _VECTOR.fullmatch(text):
        group, new = "lmul", lmul_name(LMULS[parts["lmul"]] * factor)
    else:
        return text
    return text[: parts.start(group)] + new + text[parts.end(group) :]

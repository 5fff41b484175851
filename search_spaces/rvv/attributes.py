"""What is tuned. By the dialect's rule, that is attributes, and never operands."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from search_spaces.errors import InputError, unknown
from search_spaces.fields import Config, Field, boolean, choice, integer, several
from search_spaces.rvv.columns import AUTO
from search_spaces.rvv.loops import Loop
from search_spaces.rvv.vtype import LMULS

MOST_UNROLL = 16
TUNED = ("lmul", "unroll", "tail", "mask", "access", "ordered")
_OPERANDS = (
    *("vl", "avl", "stride", "offset", "ptr", "pointer", "scalar", "index"),
    *("merge", "passthru", "op1", "op2", "src", "value"),
)
_COLUMN_HINTS = {
    **dict.fromkeys(("vl", "avl"), " The trip count is the problem's n."),
    "stride": " Give it as the problem's stride, in bytes.",
}
_FIX_THE_RESULT = ("sew", "frm", "kind", "masked", "nf")
_OTHER_NAMES = {"ta": "tail", "tail_policy": "tail", "ma": "mask", "mask_policy": "mask"}
_RULE = (
    "In the rvv dialect, what changes at run time is an operand and belongs to the problem; only "
    f"attributes, which select the instruction, are tuned: {', '.join(TUNED)}."
)


def refuse(name: str) -> None:
    """Raises for a name that the dialect has, but that cannot be tuned."""
    if name in _OPERANDS:
        hint = _COLUMN_HINTS.get(name, "")
        raise InputError(f"{name} is an operand, so it cannot be tuned. {_RULE}{hint}")
    if name in _FIX_THE_RESULT:
        raise InputError(
            f"{name} is an attribute that changes the result, so the problem fixes it. "
            f"These are tuned: {', '.join(TUNED)}."
        )


def _tuned(given: Any) -> str:
    name = str(given).strip().lower()
    refuse(name)
    if _OTHER_NAMES.get(name, name) not in TUNED:
        raise unknown("attribute", given, TUNED)
    return _OTHER_NAMES.get(name, name)


def _policy(name: str) -> Field:
    agnostic, undisturbed = f"{name[0]}a", f"{name[0]}u"
    aliases = {"agnostic": agnostic, "undisturbed": undisturbed, AUTO: AUTO}
    field = choice(name, (agnostic, undisturbed), AUTO, aliases=aliases)

    def parse(given: Any) -> Any:
        if name == "mask" and str(given).strip().lower() in ("true", "false", "v0", "v0.t"):
            raise InputError(
                f"mask is the policy, ma or mu. The mask itself is an operand. {_RULE}"
            )
        return field.parse(given)

    return Field(name, str, parse, AUTO)


def _ordered(given: Any) -> bool | str:
    words: dict[str, bool | str] = {"ordered": True, "unordered": False, AUTO: AUTO}
    word = str(given).strip().lower()
    return words[word] if word in words else bool(boolean("ordered", True).parse(given))


_BY_SIZE = {f"{size:g}": name for name, size in LMULS.items()}
_LMUL = choice("lmul", list(LMULS), aliases=_BY_SIZE | {f"1/{d}": f"mf{d}" for d in (2, 4, 8)})
_UNROLL = integer("unroll", 1, high=MOST_UNROLL)
FIELDS = (
    _LMUL,
    _UNROLL,
    _policy("tail"),
    _policy("mask"),
    choice("access", ("plain", "segment", "strided"), AUTO, aliases={"unit": "plain", AUTO: AUTO}),
    Field("ordered", bool, _ordered, AUTO),
)
OPTIONS = (several(Field("tune", str, _tuned)), several(_LMUL), several(_UNROLL))


@dataclass(frozen=True)
class Attributes:
    lmul: str
    unroll: int
    tail: str
    mask: str
    access: str
    """`plain` for a loop with no segments."""
    ordered: bool

    @classmethod
    def of(cls, loop: Loop, config: Mapping[str, Any]) -> "Attributes":
        """What the config leaves open is as written, with policy as loose as is safe."""
        given = {name: value for name, value in config.items() if value != AUTO}
        strided = given.get("access") == "strided"
        return cls(
            lmul=given["lmul"],
            unroll=given.get("unroll", 1),
            tail=given.get("tail", "tu" if loop.tail_is_live else "ta"),
            mask=given.get("mask", "mu" if loop.masked_lanes_are_live else "ma"),
            access="plain" if not loop.has_segments else "strided" if strided else "segment",
            ordered=given.get("ordered", True in loop.orders) if loop.orders else True,
        )

    @property
    def config(self) -> Config:
        return dict(vars(self))

    def ratio(self, loop: Loop) -> float:
        return loop.sew / LMULS[self.lmul]

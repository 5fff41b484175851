"""How much of a workload a file that was written for its compiler reaches."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from search_spaces.fields import JsonObject

TUNED, KEPT, MISSED = "tuned", "kept", "missed"


@dataclass(frozen=True, kw_only=True)
class CoveredOp:
    name: str
    state: str
    """`tuned` by a rule, knowingly `kept` as the compiler has it, or `missed`."""
    reason: str = ""
    """Why it has no rule."""
    flops: float | None = None
    """None while one of its sizes is open."""
    time_before: float | None = None
    time_after: float | None = None
    """In microseconds, for all its calls. None where there is no honest estimate."""
    gains_matrix_instructions: bool = False
    repeats_default: bool = False
    """Whether its rule gives the schedule that the compiler would have chosen."""


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """Over the ops that multiply matrices, in one run of the workload at each of its sizes."""

    target: str
    products: int
    reached: int
    flops_share: float | None
    kept_flops_share: float | None
    time_share: float | None
    """Of the time with the rules, among the ops that have an estimate."""
    time_before: float | None
    time_after: float | None
    """Of the reached ops that have both estimates."""
    evidence: str
    """The weakest that any time rests on."""
    ops: Sequence[CoveredOp]

    @classmethod
    def of(cls, target: str, ops: Sequence[CoveredOp], evidence: str) -> "Coverage":
        reached = [op for op in ops if op.state == TUNED]
        compared = [op for op in reached if op.time_before and op.time_after]
        flops = _total(op.flops for op in ops)
        return cls(
            target=target,
            products=len(ops),
            reached=len(reached),
            flops_share=_share((op.flops for op in reached), flops),
            kept_flops_share=_share((op.flops for op in ops if op.state == KEPT), flops),
            time_share=_share(
                (op.time_after for op in reached), _total(op.time_after for op in ops)
            ),
            time_before=_total(op.time_before for op in compared) or None,
            time_after=_total(op.time_after for op in compared) or None,
            evidence=evidence,
            ops=ops,
        )

    @classmethod
    def from_json(cls, stored: JsonObject) -> "Coverage":
        ops = [CoveredOp(**op) for op in stored["ops"]]
        return cls.of(stored["target"], ops, stored["evidence"])

    def summary(self) -> list[str]:
        """Sentences on what was reached, and what that is thought to gain."""
        shares = [f"{self.reached} of {self.products} products"]
        is_sized = all(op.flops is not None for op in self.ops)
        if self.flops_share is not None:
            shares.append(f"{self.flops_share:.1%} of {'FLOPs' if is_sized else 'known FLOPs'}")
        if self.time_share is not None and is_sized and not self._untimed:
            shares.append(f"{self.time_share:.1%} of {self.evidence} time")
        lines = [f"The spec reaches {', '.join(shares)}."]
        if kept := sum(op.state == KEPT for op in self.ops):
            share = f" ({self.kept_flops_share:.1%} of FLOPs)" if self.kept_flops_share else ""
            lines.append(f"Knowingly left to the compiler: {kept}{share}.")
        return [*lines, *self._gains(), *self._gaps()]

    def _gains(self) -> list[str]:
        lines = []
        if self.time_before and self.time_after:
            compared = [op for op in self.ops if op.state == TUNED and op.time_before]
            before, after = time_text(self.time_before), time_text(self.time_after)
            repeats = sum(op.repeats_default for op in compared)
            lines.append(
                f"Compared with the default: {len(compared)}, from {before} to {after} us, "
                f"{self.evidence}." + (f" The default is best for {repeats}." if repeats else "")
            )
        if gaining := [op for op in self.ops if op.gains_matrix_instructions]:
            time = _total(op.time_after for op in gaining)
            now = f" Now {time_text(time)} us, {self.evidence}." if time else ""
            lines.append(
                f"Given the matrix instructions that their default lacks: {len(gaining)}.{now}"
            )
        return lines

    @property
    def _untimed(self) -> int:
        return sum(op.time_after is None and bool(op.flops) for op in self.ops)

    def _gaps(self) -> list[str]:
        lines = []
        if self._untimed and self.time_share is not None:
            lines.append(
                f"With no estimate of time: {self._untimed}. "
                f"Of the others' {self.evidence} time, it reaches {self.time_share:.1%}."
            )
        if unsized := sum(op.flops is None for op in self.ops):
            lines.append(f"In no share of FLOPs or time, as a size is open: {unsized}. Give dims.")
        return lines

    def by_flops(self) -> list[tuple[CoveredOp, str]]:
        """Each op, the most FLOPs first, and its share of all FLOPs as text."""
        flops = _total(op.flops for op in self.ops)
        ops = sorted(self.ops, key=lambda op: -(op.flops or 0))
        return [(op, f"{op.flops / flops:.1%}" if op.flops else "") for op in ops]

    def left_out(self) -> list[tuple[CoveredOp, str]]:
        """Those of them that have no rule."""
        return [(op, share) for op, share in self.by_flops() if op.state != TUNED]


def time_text(time: float) -> str:
    return f"{time:,.0f}" if time >= 100 else f"{time:.3g}"


def _total(values: Iterable[float | None]) -> float:
    return sum(value or 0 for value in values)


def _share(values: Iterable[float | None], whole: float) -> float | None:
    return _total(values) / whole if whole else None

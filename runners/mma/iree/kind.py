"""Matrix products and convolutions, as a kind of op that is tuned through IREE."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runners.iree.kinds import Bytes, Operand, OpKind
from runners.iree.texts import total_text
from runners.mma.iree import lowering, products, texts
from runners.mma.iree.products import Product
from search_spaces.configs import Bools, Configs
from search_spaces.errors import InputError
from search_spaces.fields import Config, Facts, Problem
from search_spaces.mma.kernels import kernels
from search_spaces.mma.problems import DYNAMIC_K, ELEMENT_BITS, THIN, Gemm
from search_spaces.mma.space import MmaSpace
from search_spaces.shapes import DYNAMIC
from search_spaces.target import Target

# The bits of 0, 1 and -1. Sums of their products are exact in any order, so results must be equal.
_PATTERNS: dict[str, NDArray[np.unsignedinteger]] = {
    "f32": np.array([0, 0x3F800000, 0xBF800000], np.uint32),
    "f16": np.array([0, 0x3C00, 0xBC00], np.uint16),
    "bf16": np.array([0, 0x3F80, 0xBF80], np.uint16),
    "i8": np.array([0, 1, 0xFF], np.uint8),
    "f8E4M3FN": np.array([0, 0x38, 0xB8], np.uint8),
    "f8E4M3FNUZ": np.array([0, 0x40, 0xC0], np.uint8),
    "f4E2M1FN": np.array([low | high << 4 for low in (0, 2, 10) for high in (0, 2, 10)], np.uint8),
    "f8E8M0FNU": np.array([127, 128], np.uint8),  # Scales of 1 and 2.
}


class Products(OpKind[Product]):
    space = MmaSpace()
    role_names = products.ROLE_NAMES
    trusts_estimates = True

    def describe(self, op: Any) -> Product | None:
        from runners.mma.iree.linalg_ops import describe

        return describe(op)

    def problem(self, form: Product, loops: Sequence[int], slices: int = 1) -> Problem:
        a, b = form.elements[:2]
        if a != b or form.dtype not in ELEMENT_BITS:
            raise InputError(f"the space has no matrix instruction for {a} times {b}.")
        return self.space.problem(form.problem(loops, slices))

    def canonical(self, problem: Problem, arch: str) -> Product:
        return products.canonical(problem, arch)

    def loops_of(self, problem: Problem) -> tuple[int, ...]:
        return products.loops_of(problem)

    def why_vague(self, problem: Problem) -> str:
        is_vague = problem["kind"] == "conv" and "out_w" not in problem
        return "a matcher needs a convolution's out_h, out_w and taps" if is_vague else ""

    def obstacle(self, form: Product, arch: str) -> str:
        return products.obstacle(form, arch)

    def why_thin(self, form: Product) -> str:
        for role in "mn":
            size = math.prod(form.sizes(role))
            if DYNAMIC not in form.sizes(role) and size <= THIN:
                return f"its {role.upper()} is {size}, so IREE runs it as a matrix-vector product"
        return ""

    def function_text(self, name: str, problem: Problem, arch: str) -> str:
        return texts.function_text(name, problem, arch)

    def rule_name(self, form: Product) -> str:
        totals = (total_text(form.sizes(roles)) for roles in ("b", "m", "n", "ke"))
        sizes = "x".join(totals).removeprefix("1x")
        return f"{form.kind}_{sizes}_{form.dtype}_{form.layout}"

    def matcher_text(self, form: Product) -> str:
        return texts.matcher_text(form)

    def attributes(self, form: Product, config: Config, lanes: int) -> dict[str, str]:
        return {"compilation_info": lowering.compilation_info(form, config, lanes)}

    def read_config(self, form: Product, text: str) -> Config | None:
        return lowering.read_config(form, text)

    def objection(self, problem: Problem, target: Target, config: Config, facts: Facts) -> str:
        if Gemm(**problem).is_dynamic("k"):
            return DYNAMIC_K
        reason = super().objection(problem, target, config, facts)
        if reason or config["load"] == "copy":
            return reason
        if facts["dma_bits"] == "none":
            return "it loses its DMA"
        expected = kernels(problem, target, Configs.from_rows([config]))
        widths = expected.transfers.widths()[0]
        if facts["dma_bits"] not in (widths, "128"):
            return f"its DMA is {facts['dma_bits']}-bit, not {widths}-bit"
        is_buffered = facts["lds_bytes"] >= expected.lds_bytes[0] or "dynamic" not in problem
        return "" if is_buffered else "its dynamic operand has no bound, and loses its DMA"

    def are_safe(self, configs: Configs) -> Bools:
        copies: Bools = configs.lookup("load", lambda load: load == "copy")
        return copies

    def operands(self, problem: Problem, arch: str) -> list[Operand]:
        form, rng = products.canonical(problem, arch), np.random.default_rng(0)
        given = texts.argument_types(form, form.shapes_at(products.loops_of(problem)))
        operands = []
        for (shape, element), own_element in zip(given, form.elements, strict=False):
            patterns = _PATTERNS[own_element]
            picks = rng.integers(len(patterns), size=shape, dtype=np.uint8)
            operands.append(Operand(element, patterns[picks]))
        return operands

    def judge(
        self, problem: Problem, operands: Sequence[Operand], default: Callable[[], Bytes]
    ) -> Callable[[Bytes], str]:
        element = np.int32 if problem["dtype"] == "i8" else np.float32
        expected = default().view(element)

        def mistake(result: Bytes) -> str:
            wrong = np.count_nonzero(result.view(element) != expected)
            cause = f"{wrong} of {expected.size} results differ from the default schedule's"
            return cause if wrong else ""

        return mistake


PRODUCTS = Products()

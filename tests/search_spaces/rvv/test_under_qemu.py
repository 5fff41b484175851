"""What is generated must compile with clang, and compute the same with agnostic lanes poisoned."""

import re
from pathlib import Path

import pytest

import autotune
from autotune._core import registry
from search_spaces.rvv.dialect.graph import is_undefined, type_of
from search_spaces.rvv.dialect.kernels import read_kernels
from search_spaces.rvv.instructions import Kind
from search_spaces.rvv.intrinsics import intrinsic, setvl
from search_spaces.rvv.mnemonics import arithmetic_classes
from search_spaces.rvv.strips import Step

ACCESSES = (
    "vle32.v vse32.v vle32ff.v vlse32.v vsse32.v vluxei16.v vloxei32.v vsuxei32.v vsoxei16.v vlm.v "
    "vsm.v vlseg2e32.v vsseg3e32.v vlseg2e32ff.v vlsseg2e32.v vssseg4e32.v vluxseg2ei32.v"
)


def test_clang_knows_the_name_of_every_intrinsic_under_every_policy(clang):
    space = registry.load("rvv").space
    target, names = space.target("x60"), set()
    for mnemonic in [*arithmetic_classes(), *ACCESSES.split()]:
        row = {"ops": mnemonic, "sew": 8 if "ext.vf" in mnemonic else 32, "n": 9, "live_groups": 1}
        for masked in ("none", "all"):
            problem = space.problem(
                row | {"masked": masked, "masked_lanes": "dead", "carried": "none"}
            )
            options = space.options({"lmul": "mf2,m1", "unroll": 1})
            configs = space.candidates(problem, target, options).configs
            names |= {*" ".join(space.facts(problem, target, configs)["intrinsics"]).split()}
    calls = "".join(f"{name}();\n" for name in sorted(names))
    source = f"#include <riscv_vector.h>\nvoid f(void) {{\n{calls}__riscv_vadd_vi_i32m1();}}"
    printed = clang(source, "-fsyntax-only", "-ferror-limit=0", "-fno-spell-checking").stderr
    # A name that clang knows is refused for its missing arguments, and not as undeclared.
    assert re.findall(r"undeclared function '(\w+)'", printed) == ["__riscv_vadd_vi_i32m1"]
    assert printed.count("too few arguments") == len(names) > 3000


@pytest.mark.parametrize("target", ["x60", "x280"])
def test_a_tuned_axpy_and_dot_are_right_at_lengths_that_leave_a_tail(qemu, data, target):
    autotune.init("rvv")
    Path("study.toml").write_text('space = "rvv"\nworkload = "rvv_loops.mlir"\ndims = { n = 1021 }')
    autotune.run("study.toml", target=target, out=".")
    header = Path(f"study_{target}_intrinsics.h").read_text()
    kernels = (data / "rvv" / "kernels.c").read_text()
    assert "_f32m1\n#define AXPY_VFMACC" not in header
    assert qemu(header + kernels, [128, 256, 512]) == [0, 0, 0]
    # The poison must bite: with its accumulator agnostic, the dot product alone goes wrong.
    assert qemu(header.replace("_tu\n", "\n") + kernels, [256]) == [2]


class Lowering:
    """The dialect as C, each op with just the types and policy that its text gives it."""

    def __init__(self, kernel):
        self.kernel, self.names = kernel, {}
        self.nodes = {node.statement: node for node in kernel.graph.nodes}

    def name(self, value):
        return (
            self.names.setdefault(value, f"v{len(self.names)}") if value.maker else value.name[1:]
        )

    def function(self, name):
        body = self.region(self.kernel.header.regions[0])
        return f"static void {name}(long n, char *in, char *out) {{\n{body}}}\n"

    def region(self, region):
        return "".join(self.statement(self.nodes[s]) + ";\n" for s in region.ops if s in self.nodes)

    def statement(self, node):
        op, inputs = node.statement.name, [self.name(value) for value in node.inputs]
        words = [token.text for token in node.statement.tokens]
        if op == "scf.while":
            return self.loop(node)
        if node in self.kernel.operations.ops:
            return self.call(self.kernel.operations.ops[node])
        if op.startswith("rvv.setvl"):
            found = self.kernel.operations.setvls[node.results[0]]
            text = f"{setvl(found.sew, found.ratio, to_maximum=not inputs)}({', '.join(inputs)})"
        elif op == "llvm.getelementptr":
            index = inputs[1] if inputs[1:] else node.statement.tokens[1].inner[0].text
            text = f"{inputs[0]} + {index} * {int(words[-1][1:]) // 8}"
        elif op == "arith.constant":
            text = f"{words[0]}L"
        elif op.startswith("arith."):
            text = {"arith.addi": " + ", "arith.subi": " - ", "arith.cmpi": " < "}[op].join(inputs)
        else:
            return ""
        return f"__auto_type {self.name(node.results[0])} = {text}"

    def loop(self, node):
        """For a loop that passes its values on unchanged, so that one variable can hold each."""
        for argument in node.arguments:
            self.names |= {v: self.name(argument) for v in argument.twins if v.maker is node}
        test, body = node.statement.regions
        starts = (f"__auto_type {self.name(a)} = {self.name(a.start)};" for a in node.arguments)
        handed = zip(node.arguments, self.nodes[body.ops[-1]].inputs, strict=True)
        return (
            f"{' '.join(starts)} for (;;) {{ {self.region(test)}"
            f"if (!{self.name(self.nodes[test.ops[-1]].inputs[0])}) break; {self.region(body)}"
            f"{''.join(f'{self.name(a)} = {self.name(v)};' for a, v in handed)} }}"
        )

    def call(self, op):
        form, ratio = op.instruction, type_of([*op.sources, *op.made][0]).ratio
        step = Step(form, op.width, bool(op.mask), False, (), (), op.keeps_tail, op.keeps_masked)
        function, vector = intrinsic(step, "i", ratio), intrinsic(step, "i", ratio).split("_")[-1]
        known = [op.pointer, op.vl, op.mask, *op.sources]
        scalars = [self.name(v) for v in op.node.inputs if v not in known and not is_undefined(v)]
        scalars += [op.node.statement.word("stride")] * bool(op.node.statement.word("stride"))
        sources = [self.name(value) for value in op.sources]
        if form.fields > 1 and form.is_store:
            sources = [f"__riscv_vcreate_v_{vector}({', '.join(sources)})"]
        arguments = [self.name(v) for v in (op.mask, step.merges and op.merge) if v]
        arguments += [f"(void *){self.name(op.pointer)}", *scalars] if op.pointer else []
        arguments += [*sources, *scalars * (not op.pointer), self.name(op.vl)]
        text = f"{function}({', '.join(arguments)})"
        if form.is_store:
            return text
        if form.fields == 1 or not form.gives(Kind.VECTOR):
            return f"__auto_type {self.name(op.made[0])} = {text}"
        get = f"__riscv_vget_v_{vector}_{vector[:-2]}"
        fields = enumerate(map(self.name, op.made))
        return ";".join(f"__auto_type {name} = {get}({text}, {at})" for at, name in fields)


EXPECTED = {
    "select": "for (long i = 0; i < n; i++) want[i] = in[i] > 0 ? 3 * in[i] : in[i];",
    "masked_store": "for (long i = 0; i < n; i++) if (in[i] > 0) want[i] = 3 * in[i];",
    "butterfly": "for (long i = 0; i < 2 * n; i += 2) "
    "want[i] = in[i] + in[i + 1], want[i + 1] = in[i] - in[i + 1];",
    "careless_sum": "want[0] = 0; for (long i = 0; i < n; i++) want[0] += ((short *)in)[i];",
}
TRIAL = """
for (long n = 3; n < 400; n += 97) {{
  for (int i = 0; i < 800; i++) in[i] = i * 37 % 19 - 7, out[i] = want[i] = i;
  {expected}
  {name}(n, (char *)in, (char *)out);
  for (int i = 0; i < 800; i++) if (out[i] != want[i]) return {number};
}}"""


def program_of(texts):
    """Its `check` gives the number of the first loop that computes the wrong thing."""
    functions, trials = [], []
    for kernel in (kernel for text in texts for kernel in read_kernels(text, "")):
        name = f"loop{len(functions) + 1}"
        functions.append(Lowering(kernel).function(name))
        trials.append(TRIAL.format(expected=EXPECTED[kernel.name], name=name, number=name[4:]))
    return (
        f"#include <riscv_vector.h>\n{''.join(functions)}"
        f"static int in[800], out[800], want[800];\n"
        f"static int check(void) {{ {''.join(trials)} return 0; }}"
    )


def test_rewritten_loops_compute_what_plain_c_does(qemu, rewrite, data):
    text = (data / "rvv" / "loops.mlir").read_text()
    configs = [{"lmul": "mf2"}, {"lmul": "m1", "tail": "tu", "mask": "mu"}, {"lmul": "m4"}]
    configs += [{"lmul": "m4", "access": "strided"}]
    texts = [rewrite(text, config) for config in configs]
    assert qemu(program_of(texts), [128, 512]) == [0, 0]
    assert qemu(program_of([text]), [128]) == [4], "as written, the careless sum must be wrong"

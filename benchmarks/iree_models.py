"""Tunes whole models, and checks what autotune says of each spec against the compiler's own dumps.

python -m benchmarks.iree_models FOLDER [NAME...] [--target T] [--ukernels on|off]

`benchmarks.export_models` fills the folder. The check shares no code with the product: it calls
IREE's tools as a user would, and takes sizes from the dispatches' names.
"""

import argparse
import json
import math
import re
import resource
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

TOOLS = Path(sys.executable).parent
UKERNELS = "--iree-rocm-enable-tensor-ukernels"
HEAVY_SPILLS = 50
LENGTHS, TOKENS = [32, 128, 512], [128, 512, 2048]
DIMS = {
    "minilm.onnx": {"batch_size": [8], "sequence_length": LENGTHS},
    "resnet18.onnx": {},
    "resnet18.mlir": {},
    "smol.mlir": {},
    "smol_any.mlir": {"arg0_1": TOKENS},
    "smol_32.mlir": {"arg0_1": TOKENS},
    "whisper.mlir": {"arg1_1": [16, 128]},
}
# What each D of a dispatch's name stands for, where that is not simply the one open length:
# s is that length, b the batch, r their product, and h the batch times MiniLM's 12 heads.
MEANINGS = {
    "minilm.onnx": {"DxDx384x": "bs", "DxDx": "hss", "Dx": "r"},
    "whisper.mlir": {"Dx": "r"},
}
BATCHES = {"minilm.onnx": 8, "whisper.mlir": 4}
HEAD_DIM = 64
"""Of every fused attention here."""


@dataclass(frozen=True)
class Kernel:
    is_product: bool
    is_ruled: bool
    is_ukernel: bool
    matrix_ops: int
    spills: int


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def autotune(folder: Path, *words: object) -> dict:
    command = [sys.executable, "-m", "autotune", *map(str, words), "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        print(f"  autotune {words[0]} exits {done.returncode}: {done.stderr.strip()[-400:]}")
    return json.loads(done.stdout)


def calls_in(model: Path, flags: list[str]) -> Counter[str]:
    elided = [f"--mlir-elide-{what}-if-larger=64" for what in ("resource-strings", "elementsattrs")]
    command = [TOOLS / "iree-compile", model, "--compile-to=flow", *flags, *elided]
    host = subprocess.check_output(command, text=True)
    return Counter(re.findall(r"flow\.dispatch @[\w$]+::@([\w$]+)", host))


def compiled(model: Path, flags: list[str]) -> dict[str, Kernel]:
    """Each kernel of the whole model."""
    with TemporaryDirectory() as dump:
        kinds = ("configurations", "intermediates")
        dumps = [f"--iree-hal-dump-executable-{kind}-to={dump}" for kind in kinds]
        command = [TOOLS / "iree-compile", model, *flags]
        subprocess.run([*command, *dumps, "-o", f"{dump}/model.vmfb"], check=True)
        configured, assembly = (
            "".join(path.read_text() for path in Path(dump).glob(pattern))
            for pattern in ("*.mlir", "*.rocmasm")
        )
    kernels = {}
    for name, text in re.findall(r"func\.func @([\w$]+)(.*?)\n +return\n", configured, re.DOTALL):
        symbol = re.sub(r"\$", ".", name)
        code = re.search(rf"^{symbol}:.*?^\.Lfunc_end", assembly, re.DOTALL | re.MULTILINE)
        record = re.search(
            rf"\.name: +'?{symbol}'?\n.*?vgpr_spill_count: (\d+)", assembly, re.DOTALL
        )
        multiplies = "online_attention" in text or re.search(r"mulf.*\n.*addf %out,", text)
        kernels[name] = Kernel(
            is_product=bool(multiplies and re.search("_(conv|attention|.*mat(mul|vec))_", name)),
            is_ruled="__tuning_spec_applied__" in text,
            is_ukernel="ukernel_descriptor" in text,
            matrix_ops=len(re.findall(r"v_s?mfma", code[0])),
            spills=int(record[1]),
        )
    return kernels


def flops(model: str, name: str) -> float:
    """Of one call at each of the model's sizes."""
    sizes = re.search(r"_((?:[\dD]+x)+[\dD]+)(?:_|$)", name)[1]
    static = [int(size) for size in sizes.split("x") if size != "D"]
    fixed = 2 * math.prod(static)
    if "_attention_" in name:
        # Its name has the head size twice, and it is two products.
        fixed = 2 * fixed // HEAD_DIM
    known = (each for start, each in MEANINGS.get(model, {}).items() if sizes.startswith(start))
    letters, batch = next(known, "s" * sizes.count("D")), BATCHES.get(model, 1)
    total = 0
    for length in list(DIMS[model].values())[-1] if DIMS[model] else [1]:
        meaning = {"s": length, "b": batch, "r": batch * length, "h": batch * 12}
        total += fixed * math.prod(meaning[letter] for letter in letters)
    return total


def check(model: Path, target: str, ukernels: bool, folder: Path) -> None:
    flags = [UKERNELS] if ukernels else []
    dims = ", ".join(f"{name} = {sizes}" for name, sizes in DIMS[model.name].items())
    (folder / "study.toml").write_text(
        f"space = 'mma'\ntargets = ['{target}']\nworkload = '{model}'\ndims = {{ {dims} }}\n"
        f"runner = {{ verify = true, flags = {flags} }}\ntable = {{ formats = ['mlir'] }}\n"
    )
    print(f"{model.name} on {target}, ukernels {'on' if ukernels else 'off'}", flush=True)
    start, spec = cpu_seconds(), folder / f"autotune-out/study_{target}.mlir"
    (stated,) = autotune(folder, "run", "study.toml")["coverage"]
    tuned = cpu_seconds()
    verified = autotune(folder, "verify", spec, "--target", target, "--workload", "study.toml")
    (folder / "coverage.json").write_text(json.dumps({"run": stated, "verify": verified}))
    print(f"  CPU-seconds: run {tuned - start:.0f}, verify {cpu_seconds() - tuned:.0f}")

    source = model
    if model.suffix == ".onnx":
        source = folder / "model.mlir"
        importer = [TOOLS / "iree-import-onnx", model, "--opset-version=17", "-o", source]
        subprocess.run(importer, check=True)
    flags += ["--iree-hal-target-device=hip", f"--iree-rocm-target={target}"]
    flags.append("--mlir-disable-threading")
    calls = calls_in(source, flags)
    after = compiled(source, [*flags, f"--iree-codegen-tuning-spec-path={spec}"])
    products = {name: kernel for name, kernel in after.items() if kernel.is_product}
    work = {name: flops(model.name, name) * calls[name] for name in products}
    ruled = [name for name, kernel in products.items() if kernel.is_ruled]
    dumped = (len(ruled), len(products), sum(map(work.get, ruled)) / sum(work.values()))
    for who, coverage in (("run", stated), ("verify", verified["coverage"])):
        said = (coverage["reached"], coverage["products"], coverage["flops_share"])
        agrees = said[:2] == dumped[:2] and math.isclose(said[2], dumped[2], abs_tol=1e-6)
        print(
            f"  {who}: {said[0]} of {said[1]} products, {said[2]:.1%} of FLOPs, and "
            f"{coverage['kept_flops_share']:.1%} kept. The dump "
            + ("agrees." if agrees else f"DIFFERS: {dumped}.")
        )
    heavy = [name for name, kernel in after.items() if kernel.spills > HEAVY_SPILLS]
    before = compiled(source, flags) if heavy else {}
    worse = [name for name in heavy if after[name].spills > before[name].spills]
    with_matrix_ops = sum(kernel.matrix_ops > 0 for kernel in products.values())
    print(
        f"  verify passes: {verified['ok']}. With matrix instructions: {with_matrix_ops}. "
        f"Ukernels: {sum(kernel.is_ukernel for kernel in after.values())}. "
        f"Most spills: {max(k.spills for k in after.values())}. Newly over 50: {len(worse)}."
    )
    if stated["time_before"]:
        times = f"{stated['time_before']:,.0f} to {stated['time_after']:,.0f} us"
        print(f"  Where there is a default to compare with: {times}, {stated['evidence']}.")
    for op in stated["ops"]:
        if op["state"] == "missed":
            print(f"  missed {op['name']}: {op['reason']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(DIMS))
    parser.add_argument("--target", action="append")
    parser.add_argument("--ukernels", action="append", choices=["on", "off"])
    parser.add_argument("--keep", type=Path, help="A folder for the specs and the stores.")
    args = parser.parse_args()
    for name in args.names:
        for target in args.target or ("mi300x", "mi355x"):
            for ukernels in args.ukernels or ("off", "on"):
                with TemporaryDirectory() as temporary:
                    folder = Path(args.keep or temporary, f"{name}_{target}_{ukernels}").absolute()
                    folder.mkdir(parents=True)
                    check((args.folder / name).absolute(), target, ukernels == "on", folder)


if __name__ == "__main__":
    main()

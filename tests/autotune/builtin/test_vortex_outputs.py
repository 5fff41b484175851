import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import autotune
from tests import polygeist_ir as ir

OUT = Path("autotune-out")
ID = '+srcloc("+src+k.cu":1:1)add.func.{}'
KERNELS = "".join(ir.kernel("add", size) for size in ir.SIZES)


def study(text, target="vortex-c1w16t16", formats=None, more=""):
    Path("k.mlir").write_bytes(text.encode())
    table = f"table = {{ formats = {json.dumps(formats)} }}" if formats else ""
    Path("s.toml").write_text(
        f'space = "vortex"\ntargets = ["{target}"]\nworkload = "k.mlir"\n'
        f'runner = {{ kind = "model" }}\n{table}\n{more}'
    )
    return "run s.toml --json"


def polygeists_pick(path):
    """The lowest mean in single precision, and the first of a tie. Every index must have a time."""
    rows = [line.split() for line in path.read_text().splitlines()]
    assert [int(index) for index, _ in rows] == list(range(len(rows)))
    times = np.array([float(time) for _, time in rows], dtype=np.float32)
    assert np.isfinite(times).all()
    return int(times.argmin())


def sourced():
    (path,) = OUT.glob("*.env")
    shown = subprocess.check_output(["sh", "-ec", '. "./$0"; env -0', path], text=True)
    pairs = (entry.partition("=") for entry in shown.split("\0"))
    return {name: value for name, _, value in pairs if name.startswith("POLYGEIST")}


def parsed_by_mlir(path):
    if not shutil.which("mlir-opt-16"):
        pytest.skip("mlir-opt-16 is not installed")
    return subprocess.run(["mlir-opt-16", "--allow-unregistered-dialect", path]).returncode == 0


@pytest.mark.parametrize("target", ["vortex-c1w16t16", "vortex-c4w8t8", "vortex-c1w32t32"])
def test_the_profile_and_the_environment_lead_polygeist_to_the_winner(cli, target):
    (result,) = cli(study(ir.usual(), target)).json["results"]
    index, env = ir.SIZES.index(result["config"]["block_x"]), sourced()
    assert polygeists_pick(Path(env.pop("POLYGEIST_PGO_DATA_DIR"), ID.format(0))) == index
    assert env == {"POLYGEIST_CHOOSE_ALTERNATIVE": str(index)}
    assert result["alternatives"]["any block"]["cost"] <= result["cost"]


def test_where_no_variant_launches_the_output_is_a_size_to_generate(cli, data):
    report = cli(study((data / "vortex" / "scale_kernel.mlir").read_text(), "vortex")).json
    assert report["results"] == []
    assert "No variant can launch" in report["skipped"][0]["reason"]
    assert list(sourced()) == ["POLYGEIST_GPU_KERNEL_BLOCK_SIZE"]
    assert sourced()["POLYGEIST_GPU_KERNEL_BLOCK_SIZE"] in ("2", "4", "8", "16")
    assert len(report["files"]) == 1


def test_no_index_is_forced_on_kernels_that_disagree(cli):
    kernels = KERNELS + ir.kernel("sub", 32)
    hosts = ir.function("add", ir.usual_alternatives("add"))
    hosts += ir.function("sub", ir.usual_alternatives("sub", (32, 512)))
    assert len(cli(study(ir.module(kernels, hosts))).json["results"]) == 2
    assert list(sourced()) == ["POLYGEIST_PGO_DATA_DIR"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_stripped_ir_is_what_one_variant_alone_would_print(cli, newline):
    def written(text):
        return f"// caf\u00e9 {{\n{text}".replace("\n", newline)

    (result,) = cli(study(written(ir.usual()), formats=["mlir"])).json["results"]
    (path,) = OUT.glob("*.mlir")
    assert path.read_bytes() == written(ir.usual(sizes=[result["config"]["block_x"]])).encode()
    assert parsed_by_mlir(path)


@pytest.mark.parametrize(
    ("saved", "written"), [("cp1252", "cp1252"), ("utf-8-sig", "utf-8-sig"), ("utf-16", "utf-8")]
)
def test_the_stripped_ir_keeps_its_encoding_unless_mlir_cannot_read_it(cli, saved, written):
    command = study("", formats=["mlir"])
    (source,) = Path().glob("*.mlir")
    source.write_text(f"// caf\u00e9\n{ir.usual()}", encoding=saved)
    assert cli(command).status == 0
    (path,) = OUT.glob("*.mlir")
    assert path.read_bytes().startswith("// caf\u00e9\n".encode(written))


def test_a_kernel_that_another_launch_uses_is_kept(cli):
    hosts = ir.function("add", ir.usual_alternatives("add")) + ir.function(
        "o", ir.launch("add", 64)
    )
    assert cli(study(ir.module(KERNELS, hosts), formats=["mlir"])).status == 0
    (path,) = OUT.glob("*.mlir")
    assert path.read_text().count("gpu.func") == 2
    assert parsed_by_mlir(path)


def test_an_undefined_winner_is_an_error_and_writes_nothing(cli):
    printed = cli(study(ir.usual(sizes=(512, 64), defined=(512,)), formats=["pgo", "mlir"]))
    assert printed.status == 2
    assert "64x1, launches a kernel that the file does not define" in printed.err
    assert list(OUT.iterdir()) == []


@pytest.mark.parametrize("sizes", [(64, 512), (1024, 64, 512), (1024, 512, 64)])
def test_a_lowered_chain_is_stripped_to_one_branch(cli, sizes):
    text = ir.module(KERNELS, ir.function("add", ir.chain("add", sizes)))
    assert cli(study(text, formats=["mlir"])).status == 0
    (path,) = OUT.glob("*.mlir")
    assert [row["variants"] for row in autotune.workload("vortex", path)] == ["64x1"]
    assert "scf.if %is" not in path.read_text()
    assert parsed_by_mlir(path)


def test_nested_alternatives_each_get_a_profile(cli):
    inner = [
        ir.alternatives([ir.launch("add", s) for s in sizes], ["", ""], ir.profile_id("add", n))
        for n, sizes in enumerate([(512, 1024), (1024, 64)])
    ]
    outer = ir.alternatives(inner, ["a", "b"], ir.profile_id("add", 2))
    cli(study(ir.module(KERNELS, ir.function("add", outer)), formats=["pgo", "mlir"]))
    (folder,) = OUT.glob("*_pgo")
    assert [polygeists_pick(folder / ID.format(n)) for n in range(3)] == [0, 1, 1]
    (path,) = OUT.glob("*.mlir")
    assert path.read_text().count("gpu.launch_func") == 1
    assert parsed_by_mlir(path)


@pytest.mark.parametrize("name", ["../../escaped", "..", "{here}/escaped", "a\\00b\\0A", "x" * 300])
def test_an_id_never_writes_outside_the_folder(cli, name):
    text = ir.usual().replace(ir.profile_id("add"), name.format(here=Path.cwd()))
    files = [Path(each) for each in cli(study(text, formats=["pgo", "env"])).json["files"]]
    assert all(path.resolve().is_relative_to(OUT.resolve()) for path in files)
    assert len(files) == 1 + (len(name) < 256)
    assert not Path("escaped").exists()


@pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler is installed")
@pytest.mark.parametrize("language", ["c", "c++"])
def test_the_header_compiles_and_selects_by_size(cli, language):
    sizes = (4, 8, 16, 32, 512)
    (result,) = cli(study(ir.usual(sizes=sizes), more="dims = { items_x = 1024 }")).json["results"]
    Path("main.c").write_text("""
#include <stdio.h>
#include "autotune-out/s_vortex-c1w16t16_variants.h"
int main(void) {
  for (int power = 0; power < 64; power++) {
    autotune_vortex_variant v = s_vortex_c1w16t16_add((uint64_t)1 << power);
    printf("%d %d\\n", v.index, v.block_x);
  }
}
""")
    flags = ["-x", language, "-Wall", "-Wextra", "-pedantic", "-Werror"]
    subprocess.run(["cc", *flags, "main.c", "-o", "main"], check=True)
    picks = [
        tuple(map(int, line.split())) for line in subprocess.check_output("./main").splitlines()
    ]
    assert all(sizes[index] == block <= 256 for index, block in picks)
    assert picks[10][1] == result["config"]["block_x"] < 16 <= picks[-1][1]


def test_polygeists_formats_need_its_ir(cli):
    Path("s.toml").write_text(
        'space = "vortex"\ntargets = ["vortex"]\nproblems = [{ items_x = 64 }]\n'
        'runner = { kind = "model" }\ntable = { formats = ["pgo"] }'
    )
    printed = cli("run s.toml")
    assert (printed.status, ".mlir file as the workload" in printed.err) == (2, True)

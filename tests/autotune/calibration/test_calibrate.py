import contextlib
import csv
import random
import statistics
from pathlib import Path

import pytest

import autotune
from autotune._core import registry
from autotune._study.study_file import load_study

WRONG = """
base = "mi300x"
clock_ghz = 1.2
bandwidth_tbps = 12.0
peak_tflops = { f16 = 400.0, i8 = 800.0 }
[mma_model]
launch_us = 12.0
l2_bytes_per_cycle = 12.0
store_cycles = 400.0
"""


def write(path, rows):
    with Path(path).open("w") as file:
        writer = csv.DictWriter(
            file, [name for name in rows[0] if name != "target"], extrasaction="ignore"
        )
        writer.writeheader()
        writer.writerows(rows)


def error(target):
    rows = autotune.score("mma", "rest.csv", target=target)
    return statistics.median(abs(row["cost"] / float(row["time_us"]) - 1) for row in rows)


def test_fifty_timings_mend_a_wrong_description(reference):
    with reference("mma/timings.csv").open() as file:
        rows = [r for r in csv.DictReader(file) if (r["target"], r["status"]) == ("mi300x", "ok")]
    random.Random(0).shuffle(rows)
    write("few.csv", rows[:50])
    write("rest.csv", rows[50:])
    Path("mine.toml").write_text(WRONG)
    autotune.import_results("few.csv", space="mma", target="mine.toml")
    (report,) = autotune.calibrate("mma", target="mine.toml")
    print(f"median error on the rest: {error('mine.toml'):.1%}, then {error(report.file):.1%}")
    assert error("mine.toml") > 0.5
    assert error(report.file) < 0.2
    problem = {name: rows[0][name] for name in ("m", "n", "k", "dtype", "layout")}
    assert autotune.best("mma", problem, target=report.file).evidence == "measured"


def test_two_targets_share_a_fit_from_the_priors_but_not_their_l2(cli, reference):
    header, *rows = reference("mma/timings.csv").read_text().splitlines()
    cubes = [row for row in rows if ",4096,4096,4096," in row]
    Path("some.csv").write_text("\n".join([header, *cubes[::10]]))
    cli("import some.csv --space mma")
    fitted = cli("calibrate mma --target mi300x --target mi350x --from-priors --json").json
    first, second = (report["coefficients"] for report in fitted["targets"])
    assert [name for name in first if first[name]["new"] != second[name]["new"]] == [
        "l2_bytes_per_cycle"
    ]
    assert all(report["error_after"] < 0.2 for report in fitted["targets"])


@pytest.mark.parametrize("space", registry.installed_names())
def test_every_space_learns_that_its_hardware_is_slower(space):
    study = load_study(autotune.init(space)[0], [])
    context = study.contexts[-1]

    def slower(problem, config):
        return (
            1.5 * next(context.plugin.runner("model").run(problem, context.target, [config])).cost
        )

    for entry in study.entries[:3]:
        with contextlib.suppress(autotune.NoResultError):
            autotune.tune(
                space, slower, target=context.target.name, problem=entry.problem, budget=6
            )
    (report,) = autotune.calibrate(space, target=context.target.name)
    assert report.error_before == pytest.approx(1 / 3)
    assert report.error_after < 0.25
    (written,) = autotune.targets(space, target=report.file)
    assert written["name"] == context.target.name


def test_simulations_are_not_fitted_to(cli):
    study = autotune.init("llama3_gemms")[0]
    study.with_suffix(".csv").write_text("m,n,k,dtype\n256,256,256,f16")
    autotune.run(study, target="mi300x", budget=12)
    printed = cli("calibrate mma --target mi300x")
    assert (printed.status, "0 measurements" in printed.err) == (1, True)

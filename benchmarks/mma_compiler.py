"""Scores the MMA space's estimates and its `iree` heuristic against what the compiler did.

python -m benchmarks.mma_compiler
"""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import autotune
from search_spaces.files.csv_file import read_sheet

DATA = Path(__file__).parent.parent / "tests" / "data" / "mma"
HEAVY_SPILLS = 50
SCHEDULE = ("intrinsic", "subgroups_m", "subgroups_n", "tiles_m", "tiles_n", "tiles_k", "load")

Rows = Sequence[Mapping[str, Any]]
Shares = dict[str, tuple[int, int]]


def _share(hits: Sequence[bool]) -> tuple[int, int]:
    return sum(hits), len(hits)


def compiled_scores(path: Path) -> tuple[Shares, float]:
    """Hits and cases for each estimate, and the median error of the register count."""
    rows = autotune.score("mma", path)
    built = [row for row in rows if row["compiled"] == "ok"]
    judged = [row for row in rows if row["compiled"] in ("ok", "lds_limit")]
    heavy = [row for row in built if int(row["spills"]) > HEAVY_SPILLS]
    clean = [row for row in built if not int(row["spills"])]
    shares = {
        "LDS bytes": [r["est_lds_bytes"] == int(r["lds_bytes"]) for r in judged if r["lds_bytes"]],
        "LDS verdict": [("LDS" in r["reason"]) == (r["compiled"] != "ok") for r in judged],
        "DMA width": [row["est_dma_bits"] == row["dma_bits"] for row in built],
        "heavy spills flagged": [row["est_spills"] > 0 for row in heavy],
        "heavy spills put over 50": [row["est_spills"] > HEAVY_SPILLS for row in heavy],
        "spill-free flagged": [row["est_spills"] > 0 for row in clean],
    }
    errors = [abs(row["est_vgprs"] / int(row["vgprs"]) - 1) for row in built]
    return {name: _share(hits) for name, hits in shares.items()}, statistics.median(errors)


def default_score(path: Path) -> tuple[int, int]:
    actual = [row.cells for row in read_sheet(path, SCHEDULE).rows]
    pairs = zip(autotune.baseline("mma", path), actual, strict=True)
    return _share([all(str(a[name] or "") == b[name] for name in SCHEDULE) for a, b in pairs])


def main() -> None:
    for path in sorted(DATA.glob("compiled*.csv")):
        shares, error = compiled_scores(path)
        print(path.name)
        for name, (hits, cases) in shares.items():
            print(f"  {name:26}{hits}/{cases}  {hits / max(cases, 1):.1%}")
        print(f"  {'registers, median error':26}{error:.1%}")
    for path in sorted(DATA.glob("defaults*.csv")):
        print(f"{path.name}: the same schedule in %d of %d" % default_score(path))


if __name__ == "__main__":
    main()

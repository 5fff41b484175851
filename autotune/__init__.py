"""Replaces the guessed constants in a compiler's heuristics with tuned ones.

Names load when first used, so a query does not pay for the search's imports.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_MODULES = {
    "autotune._best": ["best"],
    "autotune._calibration.calibrate": ["calibrate"],
    "autotune._exchange.exporting": ["export"],
    "autotune._exchange.importing": ["import_results"],
    "autotune._explain": ["Explanation", "explain"],
    "autotune._housekeeping.listing": ["studies"],
    "autotune._housekeeping.merging": ["merge"],
    "autotune._housekeeping.pruning": ["prune"],
    "autotune._core.plugin": ["Plugin"],
    "autotune._report.page": ["report"],
    "autotune._core.results": ["ImportReport", "Interrupted", "Result", "RunReport", "TuneResult"],
    "autotune._retune.results": ["RetuneReport"],
    "autotune._retune.retuning": ["retune"],
    "autotune._run": ["run"],
    "autotune._scoring": ["baseline", "candidates", "score"],
    "autotune._starters": ["init", "targets"],
    "autotune._tables.checking": ["TableCheck", "check_table"],
    "autotune._tables.from_store": ["table"],
    "autotune._tables.table": ["Table"],
    "autotune._tune": ["tune"],
    "autotune._verify": ["verify"],
    "autotune._workload": ["workload"],
    "cost_models.model": ["Breakdown", "CostModel"],
    "runners.runner": ["Outcome", "Runner", "Status", "Trust"],
    "runners.verification": ["Verification"],
    "search_spaces.configs": ["Configs"],
    "search_spaces.declared.declaration": ["Space"],
    "search_spaces.errors": ["InputError", "NoResultError"],
    "search_spaces.fields": ["Field"],
    "search_spaces.heuristic": ["Heuristic"],
    "search_spaces.space": ["Candidates", "SearchSpace"],
    "search_spaces.target": ["Target"],
    "search_spaces.workloads": ["Found"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __dir__() -> list[str]:
    return __all__


if TYPE_CHECKING:
    from autotune._best import best as best
    from autotune._calibration.calibrate import calibrate as calibrate
    from autotune._core.plugin import Plugin as Plugin
    from autotune._core.results import ImportReport as ImportReport
    from autotune._core.results import Interrupted as Interrupted
    from autotune._core.results import Result as Result
    from autotune._core.results import RunReport as RunReport
    from autotune._core.results import TuneResult as TuneResult
    from autotune._exchange.exporting import export as export
    from autotune._exchange.importing import import_results as import_results
    from autotune._explain import Explanation as Explanation
    from autotune._explain import explain as explain
    from autotune._housekeeping.listing import studies as studies
    from autotune._housekeeping.merging import merge as merge
    from autotune._housekeeping.pruning import prune as prune
    from autotune._report.page import report as report
    from autotune._retune.results import RetuneReport as RetuneReport
    from autotune._retune.retuning import retune as retune
    from autotune._run import run as run
    from autotune._scoring import baseline as baseline
    from autotune._scoring import candidates as candidates
    from autotune._scoring import score as score
    from autotune._starters import init as init
    from autotune._starters import targets as targets
    from autotune._tables.checking import TableCheck as TableCheck
    from autotune._tables.checking import check_table as check_table
    from autotune._tables.from_store import table as table
    from autotune._tables.table import Table as Table
    from autotune._tune import tune as tune
    from autotune._verify import verify as verify
    from autotune._workload import workload as workload
    from cost_models.model import Breakdown as Breakdown
    from cost_models.model import CostModel as CostModel
    from runners.runner import Outcome as Outcome
    from runners.runner import Runner as Runner
    from runners.runner import Status as Status
    from runners.runner import Trust as Trust
    from runners.verification import Verification as Verification
    from search_spaces.configs import Configs as Configs
    from search_spaces.declared.declaration import Space as Space
    from search_spaces.errors import InputError as InputError
    from search_spaces.errors import NoResultError as NoResultError
    from search_spaces.fields import Field as Field
    from search_spaces.heuristic import Heuristic as Heuristic
    from search_spaces.space import Candidates as Candidates
    from search_spaces.space import SearchSpace as SearchSpace
    from search_spaces.target import Target as Target
    from search_spaces.workloads import Found as Found
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'autotune' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

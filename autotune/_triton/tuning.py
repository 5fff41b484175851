"""Tunes one size of a kernel on the caller's own arguments, and says what is in doubt."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from autotune._core.warning import warn_once
from autotune._evidence.failures import commonest_in_words
from autotune._search.online.journal import Journal
from autotune._search.online.recall import Recall, Shelf
from autotune._search.online.session import Session, SpoiledError
from autotune._triton.bench import KernelBench
from autotune._triton.calls import Call
from autotune._triton.sizes import Size
from runners.runner import Status
from search_spaces.errors import NoResultError

_ODD_ONE_OUT = (
    "{name}: {count} configs agree with each other but not with the first, which is still taken "
    "to be right. If it is the wrong one, remove it or give reference=."
)
_NO_OUTPUT = (
    "{name}: no tensor argument was written, so its configs go unchecked. If it writes through "
    "addresses, undo that in pre_hook and post_hook."
)
_NOT_ZEROED = (
    "{name}: {tensors} was not zero. reset_to_zero zeroes it only for the candidates, and the "
    "launch itself finds it as you left it."
)


def tune(
    kernel: Any,
    call: Call,
    size: Size,
    journal: Journal,
    shelf: Shelf,
    *,
    suggested: Sequence[str],
    has_dot: bool,
) -> dict[str, Any]:
    """The journal then has a winner. It gives what `do_bench` returned, by each config's key."""
    guide = Recall(journal, shelf, size.budget, suggested)
    bench = KernelBench(kernel, call, size.live, size.device, size.settings, has_dot=has_dot)
    session = Session(journal, size.offered, bench, guide)
    try:
        bench.begin()
        session.tune(size.agenda(journal), size.budget, lambda: not size.agenda(journal).untried)
    except BaseException as error:
        _restore_after(error, bench, size)
        raise
    bench.restore()
    if not journal.evidence(size.offered).usable:
        raise _nothing_worked(size, session, bench)
    _warn_of_doubts(size, bench)
    return bench.quantiles


def _restore_after(error: BaseException, bench: KernelBench, size: Size) -> None:
    """A spoiled device may take no more copies, and its own error says the most."""
    if not isinstance(error, SpoiledError):
        bench.restore()
        return
    with suppress(RuntimeError):
        bench.restore()
    cause = error.__cause__
    assert cause is not None
    cause.add_note(f"autotune: a config of {size} did this. The next process will skip it.")
    raise cause from None


def _nothing_worked(size: Size, session: Session, bench: KernelBench) -> Exception:
    """The first config's own error, as Triton would have raised it."""
    failures = [each.outcome for each in session.records if each.outcome.status != Status.OK]
    summary = f"no config of {size} works: {commonest_in_words(failures)}"
    first = next(iter(bench.errors.values()), None)
    if first is None or any(each.status == Status.WRONG_RESULT for each in failures):
        return NoResultError(summary)
    first.add_note(f"autotune: {summary}")
    return first


def _warn_of_doubts(size: Size, bench: KernelBench) -> None:
    name, checker = size.context.space.name, bench.checker
    if bench.first_is_reference and checker.agree_with_odd > max(checker.agree_with_reference, 1):
        warn_once(name, _ODD_ONE_OUT.format(name=name, count=checker.agree_with_odd))
    if not checker.sees_outputs:
        warn_once(name, _NO_OUTPUT.format(name=name))
    if bench.skipped_zeroing:
        warn_once(name, _NOT_ZEROED.format(name=name, tensors=", ".join(bench.skipped_zeroing)))

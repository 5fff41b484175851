"""It stands in for `triton.autotune`."""

import inspect
import subprocess
import sys
import threading

import pytest

import autotune


def test_it_takes_tritons_arguments_in_tritons_order(triton):
    theirs = inspect.signature(triton.autotune).parameters
    ours = inspect.signature(autotune.triton).parameters
    assert list(ours)[: len(theirs)] == list(theirs)
    assert all(ours[name].default == each.default for name, each in list(theirs.items())[2:])


def test_it_chooses_prints_and_records_as_tritons_tuner_does(
    triton, kernels, clock, launch, capsys, monkeypatch
):
    monkeypatch.setenv("TRITON_PRINT_AUTOTUNING", "1")
    configs = [triton.Config({"block": block}, pre_hook=clock.note) for block in (64, 16, 8)]
    found = []
    for decorator in (triton.autotune, autotune.triton):
        kernel = decorator(configs, ["n"], do_bench=clock)(kernels.bump)
        launch(kernel)
        lines = [line for line in capsys.readouterr().out.splitlines() if "finished" not in line]
        found.append((kernel.best_config, kernel.cache, kernel.configs_timings, lines, kernel))
    theirs, ours = found
    assert ours[:4] == theirs[:4]
    assert ours[0] is configs[1]
    assert set(vars(theirs[4])) - {"do_bench"} <= set(vars(ours[4]))
    assert isinstance(ours[4], triton.runtime.Autotuner)


def test_the_users_hooks_surround_each_trial(tuned, kernels, launch):
    calls = []
    kernel = tuned(
        kernels.bump,
        pre_hook=lambda args, reset_only=False: calls.append("reset" if reset_only else "pre"),
        post_hook=lambda args, exception: calls.append(f"post {exception}"),
    )
    launch(kernel)
    assert calls == ["pre", "post None"] * (len(calls) // 2) + ["reset"]
    calls.clear()
    launch(kernel)
    assert calls == []


def test_pruning_limits_what_is_timed_and_may_make_new_configs(
    triton, tuned, kernels, clock, launch
):
    def early(configs, args, **kwargs):
        assert args["n"] == 256
        return [*configs[:2], triton.Config({"block": 4}, pre_hook=clock.note)]

    pruning = {"early_config_prune": early, "perf_model": lambda block, **_: block, "top_k": 2}
    for _ in range(2):
        kernel = tuned(kernels.bump, prune_configs_by=pruning)
        launch(kernel)
        assert (clock.blocks, kernel.best_config.kwargs) == ([32, 4], {"block": 32})


def test_heuristics_stack_above_and_below(triton, tuned, kernels, launch):
    below = triton.heuristics({"step": lambda args: 1 + args["block"] // 1000})(kernels.bump)
    kernel = tuned(below, key=["n", "skip"])
    above = triton.heuristics({"skip": lambda args: args["n"] % 2})(kernel)
    assert launch(above, 65).tolist() == [1] * 64 + [0]
    assert list(kernel.cache) == [(65, 1, "torch.float32")]


def test_keywords_dtypes_and_a_cleared_cache_are_told_apart(tuned, kernels, clock, torch):
    kernel = tuned(kernels.bump, (64, 32))
    for dtype in (torch.float32, torch.float16, torch.float32):
        kernel[(1,)](n=8, x=torch.zeros(8, dtype=dtype))
    assert len(clock.timed) == 4
    kernel.cache.clear()
    kernel.configs = kernel.configs[:1]
    kernel[(1,)](torch.zeros(8), 8)
    assert (len(clock.timed), kernel.best_config.kwargs) == (4, {"block": 64})


def test_descriptors_are_shaped_by_the_hook_and_kept_safe(triton, kernels, torch):
    from triton.tools.tensor_descriptor import TensorDescriptor

    def shape(args):
        args["source"].block_shape = args["target"].block_shape = [args["block"]]

    space = {"block": [16, 32], "pre_hook": shape}
    kernel = autotune.triton(space=space, key=["n"], restore_value=["target"])(kernels.copy_tiles)
    for dtype in (torch.float32, torch.float16):
        source, target = torch.arange(64, dtype=dtype), torch.ones(64, dtype=dtype)
        descriptors = [TensorDescriptor.from_tensor(each, [8]) for each in (source, target)]
        kernel[lambda meta: (64 // meta["block"],)](*descriptors, 64)
        assert target.equal(source + 1)
    stored = autotune.studies("copy_tiles")[0].results
    assert [result.problem["dtype"] for result in stored] == ["float16", "float32"]


def test_a_space_is_searched_within_its_constraints_and_budget(kernels, clock, launch):
    kernel = autotune.triton(
        space={"block": [128, 64, 32, 16], "num_warps": [1, 2, 4, 8], "pre_hook": clock.note},
        constraints=["block >= 8 * num_warps", "block <= n"],
        key=["n"],
        budget=5,
        do_bench=clock,
    )(kernels.bump)
    assert len(kernel.configs) == 13
    assert launch(kernel, 64).eq(1).all()
    assert len(clock.timed) == 5
    assert all(8 * args["num_warps"] <= args["block"] <= 64 for args in clock.timed)
    with pytest.raises(autotune.InputError, match="no config is legal for n=8"):
        launch(kernel, 8)


def test_threads_that_meet_new_sizes_tune_each_once(tuned, kernels, clock, torch):
    """Their tensors are rows of one, and the interpreter can only run one launch at a time."""
    one_at_a_time, run = threading.RLock(), kernels.bump.run

    def locked(*args, **kwargs):
        with one_at_a_time:
            return run(*args, **kwargs)

    kernels.bump.run = locked
    kernel, rows = tuned(kernels.bump, (64, 32)), torch.zeros(6, 32)

    def work(row):
        for _ in range(3):
            kernel[(1,)](rows[row], 30 + row % 2)

    threads = [threading.Thread(target=work, args=(row,)) for row in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert rows[:, :30].eq(3).all()
    assert len(clock.timed) == 4


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"mode": "frosen"}, 'Did you mean "frozen"'),
        ({"budget": 0}, "budget must be"),
        ({"space": {"block": [8]}}, "not both"),
        ({"tolerance": {"y": 0.1}}, 'argument "y" is unknown'),
        ({"table": "absent.json"}, "absent.json"),
        ({"name": "mma"}, "built-in space"),
        ({"constraints": ["block >"]}, "constraint"),
    ],
)
def test_a_wrong_argument_is_named(tuned, kernels, arguments, words):
    with pytest.raises(autotune.InputError, match=words):
        tuned(kernels.bump, **arguments)


def test_a_missing_library_gets_the_install_line():
    program = (
        "import sys; sys.modules['torch'] = sys.modules['triton'] = None\n"
        "import autotune; autotune.triton([], key=[])"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install ".[triton]"' in ended.stderr

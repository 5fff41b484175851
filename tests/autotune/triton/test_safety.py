"""Tuning changes no tensor, and no wrong config wins."""

import math

import pytest

import autotune

FAST_AND_WRONG = [{"block": 64}, {"block": 16, "step": 1.001}, {"block": 32}]


def grid(meta):
    return (256 // meta["block"],)


def failures(name="bump"):
    autotune.export(name, out="all.csv")
    with open("all.csv") as file:  # noqa: PTH123
        return [line for line in file if ",ok," not in line][1:]


def test_a_kernel_that_works_in_place_seems_to_run_once(tuned, kernels, launch, torch):
    starts = []
    x = torch.randn(256)
    before = x.clone()
    kernel = tuned(kernels.bump, pre_hook=lambda args, **_: starts.append(args["x"].clone()))
    assert launch(kernel, x=x).equal(before + 1)
    assert all(start.equal(before) or start.equal(before + 1) for start in starts)
    assert sum(start.equal(before) for start in starts) >= 0.5 * len(starts)


def test_views_aliases_and_writes_beyond_a_view_are_undone(tuned, kernels, launch, torch):
    whole = torch.zeros(300)
    launch(tuned(kernels.bump), x=whole[10:11])
    assert whole.tolist() == [0] * 10 + [1] * 256 + [0] * 34
    x = torch.ones(256)
    tuned(kernels.double)[(1,)](x, x, 256)
    assert x.eq(2).all()


def test_autograd_sees_no_write_and_inference_tensors_are_taken(tuned, kernels, torch):
    x, y = torch.ones(256, requires_grad=True), torch.empty(256)
    loss = (x * x).sum()
    tuned(kernels.double)[(1,)](x, y, 256)
    loss.backward()
    with torch.inference_mode():
        frozen = torch.ones(256, dtype=torch.float16)
    tuned(kernels.double)[(1,)](frozen, frozen, 256)
    assert frozen.eq(2).all()


def test_sums_in_another_order_agree(tuned, kernels, torch, caplog):
    x, out = torch.randn(256), torch.zeros(1)
    kernel = tuned(kernels.total, (256, 64), reset_to_zero=["out"])
    kernel[grid](x, out, 256)
    assert float(out) == pytest.approx(float(x.sum()), abs=1e-4)
    assert (kernel.best_config.kwargs, caplog.text) == ({"block": 64}, "")
    kernel[grid](x, out.fill_(100), 200)
    assert float(out) == pytest.approx(100 + float(x[:200].sum()), abs=1e-3)
    assert "out was not zero" in caplog.text


def test_products_in_half_precision_agree(tuned, kernels, torch, caplog, clock):
    clock.cost = lambda args: args["depth"]
    configs = [{"block": 64, "depth": depth} for depth in (64, 16)]
    a, b, c = (torch.randn(64, 64).half() for _ in range(3))
    kernel = tuned(kernels.product, configs, reference=lambda args: {"c": args["a"] @ args["b"]})
    kernel[(1, 1)](a, b, c, 64)
    assert (kernel.best_config.kwargs["depth"], caplog.text) == (16, "")


def test_a_wrong_config_is_stored_as_such_and_never_timed(tuned, kernels, launch, clock, caplog):
    kernel = tuned(kernels.bump, FAST_AND_WRONG)
    assert launch(kernel).eq(1).all()
    assert (clock.blocks, kernel.best_config.kwargs) == ([64, 32], {"block": 32})
    assert "disagree with the first config" in caplog.text
    assert ["x: 256 of 256 values are off" in line for line in failures()] == [True]
    for tolerance in (0.01, {"x": math.inf}):
        kernel = tuned(kernels.bump, FAST_AND_WRONG, tolerance=tolerance)
        launch(kernel)
        assert kernel.best_config.kwargs["block"] == 16


def test_tensors_of_any_kind_may_be_among_the_arguments(tuned, kernels, torch, caplog):
    others = (
        torch.ones(1).expand(4, 3),
        torch.tensor(2.0).expand(1),
        torch.tensor(float("nan")),
        torch.empty(0, 3),
        torch.ones(3, 5, dtype=torch.bool).T,
        torch.ones(4).to(torch.float8_e4m3fn),
        torch.arange(6)[::2],
    )
    x = torch.zeros(8)
    kernel = tuned(kernels.bump_beside, (32, 16))
    kernel[(1,)](x, others, None, 8)
    assert (x.eq(1).all(), kernel.best_config.kwargs, caplog.text) == (True, {"block": 16}, "")


@pytest.mark.parametrize("stale", [False, True], ids=["garbage", "the answer already"])
def test_a_missing_write_is_not_hidden_by_what_the_output_held(tuned, kernels, torch, stale):
    x = torch.randn(256)
    y = torch.full((300,), 3e38)[:256]
    if stale:
        y.copy_(2 * x)
    kernel = tuned(kernels.double, [{"block": 64}, {"block": 16, "skip": 1}, {"block": 32}])
    kernel[(1,)](x, y, 256)
    assert (kernel.best_config.kwargs, y.equal(2 * x)) == ({"block": 32}, True)


@pytest.mark.parametrize("n", [256, 200], ids=["whole", "padded"])
@pytest.mark.parametrize("has_reference", [False, True])
def test_a_missing_write_is_not_hidden_by_nearly_the_answer(
    tuned, kernels, torch, has_reference, n
):
    x = torch.randn(256)
    x[n:] = 0
    reference = (lambda args: {"y": 2 * args["x"]}) if has_reference else None
    configs = [{"block": 64}, {"block": 16, "skip": 100}, {"block": 32}]
    kernel = tuned(kernels.double, configs, reference=reference)
    kernel[(1,)](x, 2.00001 * x, n)
    assert kernel.best_config.kwargs == {"block": 32}


@pytest.mark.parametrize("reference", [None, lambda args: {"x": args["x"].double() + 1}])
def test_a_small_update_in_place_may_not_be_left_out(tuned, kernels, launch, torch, reference):
    x = torch.full((256,), 1e5)
    configs = [{"block": 64}, {"block": 16, "skip": 1}, {"block": 32, "step": 1.01}]
    kernel = tuned(kernels.bump, configs, reference=reference)
    assert launch(kernel, x=x).gt(1e5).all()
    assert kernel.best_config is kernel.configs[2]


def test_a_config_that_writes_beside_its_output_is_wrong(tuned, kernels, torch):
    rows = torch.ones(2, 256)
    kernel = tuned(kernels.double, [{"block": 64}, {"block": 16, "skip": -1}, {"block": 32}])
    kernel[(1,)](torch.ones(256), rows[0], 256)
    assert (rows[0].eq(2).all(), rows[1].eq(1).all()) == (True, True)
    assert ["outside the views" in line for line in failures("double")] == [True]


def test_an_empty_grid_settles_nothing(tuned, kernels, clock, launch):
    kernel = tuned(kernels.bump, FAST_AND_WRONG, key=[])
    for n in (0, 256):
        launch(kernel, n)
    assert (clock.blocks, kernel.best_config.kwargs) == ([64, 32], {"block": 32})


def test_a_first_config_that_is_the_odd_one_out_is_named(tuned, kernels, launch, caplog):
    odd = {"block": 64, "step": 2}
    assert launch(tuned(kernels.bump, [odd, 32, 16])).eq(2).all()
    assert "2 configs agree with each other but not with the first" in caplog.text
    reordered = tuned(kernels.bump, [32, odd, 16])
    assert (launch(reordered).eq(1).all(), reordered.best_config.kwargs) == (True, {"block": 16})


@pytest.mark.parametrize(
    "reference", [lambda args: {"x": args["x"] + 1}, lambda args: [args["x"].add_(1), None][1]]
)
def test_the_users_reference_overrules_the_first_config(tuned, kernels, launch, reference):
    kernel = tuned(kernels.bump, [{"block": 16, "step": 2}, 64, 32], reference=reference)
    assert (launch(kernel).eq(1).all(), kernel.best_config.kwargs) == (True, {"block": 32})


def test_a_reference_that_nothing_meets_is_an_error(tuned, kernels, launch, torch):
    x = torch.zeros(256)
    with pytest.raises(autotune.NoResultError, match=r"values are off, by up to 4 \(4 of 4\)"):
        launch(tuned(kernels.bump, reference=lambda args: {"x": args["x"] + 5}), x=x)
    with pytest.raises(autotune.InputError, match="must return the outputs by name"):
        launch(tuned(kernels.bump, reference=lambda args: args["x"].add_(1)), x=x)
    assert not x.any()


def test_a_config_that_cannot_run_is_a_stored_failure(tuned, kernels, launch, clock):
    for _ in range(2):
        kernel = tuned(kernels.bump, (48, 64, 16))
        assert launch(kernel).eq(1).all()
        assert kernel.configs_timings[kernel.configs[0]][0] == math.inf
    assert clock.blocks == [64, 16]
    assert ["power of 2" in line for line in failures()] == [True]


def test_the_callers_mistake_is_raised_and_held_against_no_config(tuned, kernels, launch):
    kernel = tuned(kernels.bump)
    with pytest.raises(ZeroDivisionError):
        launch(type("Wrong", (), {"__getitem__": lambda *_: kernel[lambda meta: 1 / 0]})())
    launch(kernel)
    assert kernel.best_config.kwargs == {"block": 16}


def test_an_interrupt_gives_the_tensors_back_and_blames_no_one(
    tuned, kernels, launch, clock, torch
):
    def interrupt(args):
        raise KeyboardInterrupt

    x, usual = torch.zeros(256), clock.cost
    clock.cost = interrupt
    with pytest.raises(KeyboardInterrupt):
        launch(tuned(kernels.bump), x=x)
    clock.cost = usual
    assert launch(tuned(kernels.bump), x=x).eq(1).all()
    assert failures() == []


def test_a_config_that_spoils_the_context_is_skipped_by_the_next_process(
    tuned, kernels, launch, clock, caplog
):
    usual = clock.cost

    def spoiling(args):
        if 32 in clock.blocks:
            raise RuntimeError("CUDA error: an illegal memory access was encountered")
        return usual(args)

    clock.cost = spoiling
    with pytest.raises(RuntimeError, match="illegal memory access"):
        launch(tuned(kernels.bump))
    clock.timed.clear()
    kernel = tuned(kernels.bump)
    launch(kernel)
    launch(kernel, 128)
    assert clock.blocks == [64, 16, 8] * 2
    assert ["illegal memory access" in line for line in failures()] == [True]
    assert "block=32 num_warps=4 num_stages=3 once ended its process" in caplog.text


def test_nothing_is_timed_during_a_capture(tuned, kernels, launch, clock, torch, monkeypatch):
    kernel = tuned(kernels.bump)
    with monkeypatch.context() as patch:
        patch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
        assert launch(kernel).eq(1).all()
    assert (clock.timed, kernel.missed) == ([], [{"n": 256, "dtype": "float32"}])
    launch(kernel)
    assert kernel.best_config.kwargs == {"block": 16}


def test_memory_that_runs_out_after_a_trial_leaves_no_trace(
    tuned, kernels, launch, torch, monkeypatch
):
    def refuse(*tensors):
        raise torch.cuda.OutOfMemoryError

    x = torch.zeros(256)
    kernel = tuned(
        kernels.bump, pre_hook=lambda args: monkeypatch.setattr(torch.Tensor, "equal", refuse)
    )
    assert launch(kernel, x=x).eq(1).all()


def test_with_no_memory_for_copies_nothing_is_timed(
    tuned, kernels, launch, clock, torch, monkeypatch, caplog
):
    def refuse(tensor):
        raise torch.cuda.OutOfMemoryError

    monkeypatch.setattr(torch.Tensor, "clone", refuse)
    assert (launch(tuned(kernels.bump)).eq(1).all(), clock.timed) == (True, [])
    assert "no memory for copies" in caplog.text

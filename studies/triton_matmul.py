"""A Triton matmul that tunes itself. With no GPU it runs small sizes under Triton's interpreter."""

import os

import torch

ON_GPU = torch.cuda.is_available()
if not ON_GPU:
    os.environ["TRITON_INTERPRET"] = "1"

import triton  # noqa: E402  It reads that variable as it loads.
import triton.language as tl  # noqa: E402

import autotune  # noqa: E402


@autotune.triton(
    space={
        "block_m": [64, 16, 32, 128, 256],
        "block_n": [64, 32, 128, 256],
        "block_k": [32, 64, 128],
        "num_warps": [4, 8],
        "num_stages": [3, 2, 4, 5],
    },
    constraints=["block_m * block_n <= 4096 * num_warps"],
    key=["m", "n", "k"],
)
@triton.jit(do_not_specialize=["m"])
def matmul(a, w, c, m, n, k, block_m: tl.constexpr, block_n: tl.constexpr, block_k: tl.constexpr):
    """c[m, n] = a[m, k] @ w[n, k].T"""
    rows = tl.program_id(0) * block_m + tl.arange(0, block_m)
    columns = tl.program_id(1) * block_n + tl.arange(0, block_n)
    total = tl.zeros((block_m, block_n), tl.float32)
    for start in range(0, k, block_k):
        depth = start + tl.arange(0, block_k)
        left = tl.load(a + (rows % m)[:, None] * k + depth[None, :], depth[None, :] < k, 0.0)
        right = tl.load(w + (columns % n)[None, :] * k + depth[:, None], depth[:, None] < k, 0.0)
        total = tl.dot(left, right, total)
    inside = (rows < m)[:, None] & (columns < n)[None, :]
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(c.dtype.element_ty), inside)


def linear(a, w):
    (m, k), n = a.shape, len(w)
    c = a.new_empty(m, n)

    def grid(config):
        return triton.cdiv(m, config["block_m"]), triton.cdiv(n, config["block_n"])

    matmul[grid](a, w, c, m, n, k)
    return c


if __name__ == "__main__":
    device, width = ("cuda", 4096) if ON_GPU else ("cpu", 64)
    w = torch.randn(width, width, dtype=torch.float16, device=device) / width**0.5
    for m in (1, 16, 128, 1024, 4096) if ON_GPU else (1, 24, 48):
        a = torch.randn(m, width, dtype=torch.float16, device=device)
        torch.testing.assert_close(linear(a, w), a @ w.T, atol=0.02, rtol=0.02)
        best = matmul.best_config
        tile = "x".join(map(str, best.kwargs.values()))
        print(f"m={m}: {tile}, {best.num_warps} warps, {best.num_stages} stages")

"""The interpreter is slow to start a program, so the first two take 32 blocks in each."""

import triton
import triton.language as tl


@triton.jit
def bump(x, n, block: tl.constexpr, step: tl.constexpr = 1, skip: tl.constexpr = 0):
    at = tl.program_id(0) * 32 * block + tl.arange(0, 32 * block)
    tl.store(x + at, tl.load(x + at, at < n) + step, at < n - skip)


@triton.jit
def double(x, y, n, block: tl.constexpr, skip: tl.constexpr = 0):
    at = tl.program_id(0) * 32 * block + tl.arange(0, 32 * block)
    tl.store(y + at, 2 * tl.load(x + at, at < n), at < n - skip)


@triton.jit
def bump_beside(x, others, absent, n, block: tl.constexpr):
    at = tl.arange(0, block)
    tl.store(x + at, tl.load(x + at, at < n) + 1, at < n)


@triton.jit
def total(x, out, n, block: tl.constexpr):
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.atomic_add(out, tl.sum(tl.load(x + at, at < n, 0.0)))


@triton.jit
def copy_tiles(source, target, n, block: tl.constexpr):
    at = tl.program_id(0) * block
    target.store([at], target.load([at]) + source.load([at]))


@triton.jit
def product(a, b, c, n, block: tl.constexpr, depth: tl.constexpr):
    rows = tl.program_id(0) * block + tl.arange(0, block)
    columns = tl.program_id(1) * block + tl.arange(0, block)
    along = tl.arange(0, depth)
    sums = tl.zeros((block, block), tl.float32)
    for start in range(0, n, depth):
        left = tl.load(a + rows[:, None] * n + (start + along)[None, :])
        right = tl.load(b + (start + along)[:, None] * n + columns[None, :])
        sums = tl.dot(left, right, sums)
    tl.store(c + rows[:, None] * n + columns[None, :], sums.to(c.dtype.element_ty))

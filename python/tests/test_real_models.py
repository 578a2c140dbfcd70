"""Holds the simulator, and our models of CUDA's functions and libraries, against a real GPU."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pytest

import guard_kernels
from faial_rs import Kernel, driver
from guard_kernels import Array, Case
from guard_time import DeviceArray, agree
from real_gpu import needs_gpu

pytestmark = needs_gpu

BLOCK, GRID = 64, 8
WORDS = [0, 1, 31, 32, 33, 0x7F80, 0x8000, 0xFFFFFF, 0x7FFFFFFF, 0x80000000, 0x807F80FF, 0xFFFFFFFF]
REALS = [0.0, -0.0, 0.5, -1.5, 2.5, 1e-40, 6e-8, 65520, 3e9, -3e9, 1e19, 3e38, np.inf, -np.inf, np.nan]

# Each row is a statement or an expression over these variables. Every NaN counts as the same.
TEMPLATE = """\
#include <cuda_bf16.h>
#include <cuda_fp16.h>
{headers}
typedef unsigned long long u64;
template <class T> __device__ u64 bits(T value) {{ return (u64)value; }}
__device__ u64 bits(double value) {{ return value != value ? ~0ull : __double_as_longlong(value); }}
__device__ u64 bits(float value) {{ return bits((double)value); }}
__device__ u64 bits(__half value) {{ return bits(__half2float(value)); }}
__device__ u64 bits(__nv_bfloat16 value) {{ return bits(__bfloat162float(value)); }}

__global__ void rows(const unsigned* words, const float* reals, u64* out) {{
  const unsigned all = ~0u, t = threadIdx.x, id = blockIdx.x * blockDim.x + t;
  const unsigned a = words[3 * id], b = words[3 * id + 1], c = words[3 * id + 2];
  const int i = a, j = b, small = (int)(c % 200) - 100;
  const u64 p = (u64)a << 32 | c, q = (u64)b << 32 | a;
  const float x = reals[3 * id], y = reals[3 * id + 1], z = reals[3 * id + 2];
  const double d = x * 1.000000001;
{body}
}}
"""


def calls(names: str, arguments: str) -> list[str]:
    return [f"{name}({arguments})" for name in names.split()]


def each(pattern: str, *choices: str) -> list[str]:
    return [pattern.format(*chosen) for chosen in product(*(words.split() for words in choices))]


def atomic(kind: str, first: str, call: str) -> str:
    """One thread's update of its own cell: what it returns and what it leaves."""
    return (
        f"__shared__ {kind} cells[{BLOCK}]; {kind}* cell = cells + t; cells[t] = {first}; "
        f"u64 old = bits({call}); r = old * 31 + bits(cells[t]);"
    )


def collective(kind: str, statements: str) -> str:
    return (
        f"typedef cub::{kind} C; __shared__ C::TempStorage storage[{BLOCK}{'' if 'Warp' in kind else ' / 64'}]; "
        f"int v = 0, w = 0, items[2] = {{small, (int)(a % 50)}}; {statements}; r = bits(v) * 1000003 + bits(w); "
        "__syncthreads();"
    )


BOTH_ITEMS = "v = items[0]; w = items[1]"
ROUNDINGS = "rn rz ru rd"
GROUPS = {
    "integers": [
        *calls("__popc __clz __ffs __brev", "a"),
        *calls("__popcll __clzll __ffsll __brevll", "p"),
        *calls("__mulhi __hadd __rhadd min max", "i, j"),
        *calls("__umulhi __umul24 __uhadd __urhadd umin umax", "a, b"),
        *calls("__mul64hi __umul64hi", "p, q"),
        *calls("__funnelshift_l __funnelshift_lc __funnelshift_r __funnelshift_rc __byte_perm __usad", "a, b, c"),
        *calls("__dp4a __dp2a_lo __dp2a_hi", "a, b, c"),
        *calls("__dp4a __dp2a_lo __dp2a_hi", "i, j, small"),
        *["__sad(i, j, c)", "__mul24(i, small)", "min(i, b)", "i >> c % 32", "i / (small | 1 | 128)", "i % 7"],
    ],
    "simd": [
        *each("__v{}{}(a)", "neg abs negss absss", "2 4"),
        *each("__v{}{}(a, b)", "add sub addss addus subss subus haddu cmpeq cmpne seteq setne", "2 4"),
        *each("__v{}{}{}(a, b)", "avg min max absdiff sad cmplt cmpge setle setgt", "s u", "2 4"),
    ],
    "conversions": [
        *each("__float2{}_{}(x)", "int uint ll ull half bfloat16", ROUNDINGS),
        *each("__double2{}_{}(d)", "int uint ll ull", ROUNDINGS),
        *each("__half2{}_{}(__float2half(x))", "short ushort int uint ll ull", "rn rd"),
        *each("__bfloat162{}_{}(__float2bfloat16(x))", "short int uint ll", "rz ru"),
        *each("__int2{}_{}(i)", "half bfloat16", ROUNDINGS),
        *["(float)i", "(float)a", "(float)p", "(double)p", "(float)d", "__double2half(d)", "__double2bfloat16(d)"],
        *["__saturatef(x)", "__int_as_float(i)", "__hiloint2double(i, j)"],
    ],
    "floats": [
        *each("__f{}_rn(x, y)", "add sub mul div"),
        *calls("sqrtf __frcp_rn __frsqrt_rn rintf roundf truncf floorf ceilf fabsf isnan isinf isfinite", "x"),
        *calls("fminf fmaxf fmodf remainderf fdimf", "x, y"),
        "fmaf(x, y, z)",
        *each("__h{0}(__float2{1}(x), __float2{1}(y))", "add sub mul min max min_nan add_sat lt geu", "half bfloat16"),
        *each("__h{0}(__float2{1}(x), __float2{1}(y), __float2{1}(z))", "fma fma_relu", "half bfloat16"),
    ],
    "warps": [
        *each("__shfl{}_sync(all, a, b % 32, {})", "_up _down _xor", "32 8 1"),
        *each("__shfl{}_sync(all, p, b)", "_up _down _xor"),
        *each("__shfl_sync(all, {}, j, {})", "a x d", "32 4"),
        *each("__{}_sync(all, {})", "ballot any all uni", "a&1 t<40"),
        *each("__match_any_sync(all, {})", "a%4 p%3 (float)(a%3)"),
        "int same; r = __match_all_sync(all, t < 40, &same); r = r * 2 + same;",
        *each("__reduce_{}_sync(all, a)", "add min max and or xor"),
        *each("__reduce_{}_sync(all, small)", "add min max"),
        "if (t % 2) r = __reduce_add_sync(0xaaaaaaaa, a) + __ballot_sync(0xaaaaaaaa, a & 1);",
        *each("__syncthreads_{}({})", "count and or", "a&1 id<100"),
    ],
    "atomics": [
        *(atomic("unsigned", "a", call) for call in each("atomic{}(cell, b)", "Add Sub Min Max And Or Xor Inc Dec")),
        *(atomic("int", "i", call) for call in each("atomic{}(cell, j)", "Min Max Exch")),
        *(atomic("u64", "p", call) for call in each("atomic{}(cell, q)", "Add Min Max")),
        atomic("unsigned", "a", "atomicCAS(cell, b, c)"),
        atomic("float", "x", "atomicAdd(cell, y)"),
        atomic("double", "d", "atomicAdd(cell, (double)y)"),
        "__shared__ unsigned sum; if (t == 0) sum = 0; __syncthreads(); atomicAdd(&sum, a); __syncthreads(); r = sum;",
    ],
    "cooperative_groups": [
        f"auto g = cg::tiled_partition<{size}>(cg::this_thread_block()); r = bits({call});"
        for size in (32, 8)
        for call in [
            *calls("g.thread_rank g.meta_group_rank g.meta_group_size", ""),
            *calls("g.shfl g.shfl_up g.shfl_down g.shfl_xor", "a, 3"),
            *calls("g.any g.all g.ballot g.match_any", "a % 3"),
            *each("cg::reduce(g, small, cg::{}<int>())", "plus less greater bit_xor"),
            *calls("cg::inclusive_scan cg::exclusive_scan", "g, small"),
        ]
    ],
    "cub": [
        *(
            collective(
                f"BlockReduce<int, 64, cub::BLOCK_REDUCE_{algorithm}>", f"v = C(storage[0]).{call}; if (t) v = 0"
            )
            for algorithm in ("RAKING_COMMUTATIVE_ONLY", "RAKING", "WARP_REDUCTIONS")
            for call in ("Sum(small)", "Sum(small, 37)", "Sum(items)")
        ),
        *(
            collective(f"BlockScan<int, 64, cub::BLOCK_SCAN_{algorithm}>", f"C(storage[0]).{call}")
            for algorithm in ("RAKING", "WARP_SCANS")
            for call in (
                *calls("InclusiveSum ExclusiveSum", "small, v, w"),
                f"ExclusiveSum(items, items); {BOTH_ITEMS}",
                "ExclusiveScan(small, v, 7, cuda::std::plus<int>(), w)",
            )
        ),
        *(
            collective("BlockExchange<int, 64, 2>", f"C(storage[0]).{name}(items, items); {BOTH_ITEMS}")
            for name in ("StripedToBlocked", "BlockedToStriped", "WarpStripedToBlocked", "BlockedToWarpStriped")
        ),
        *(
            collective(
                f"BlockLoad<int, 64, 2, cub::BLOCK_LOAD_{algorithm}>",
                f"C(storage[0]).Load((const int*)words, items, 101, -1); {BOTH_ITEMS}",
            )
            for algorithm in ("DIRECT", "STRIPED", "VECTORIZE", "TRANSPOSE", "WARP_TRANSPOSE")
        ),
        *(
            collective("BlockRadixSort<int, 64, 2>", f"C(storage[0]).{call}; {BOTH_ITEMS}")
            for call in ("Sort(items)", "SortDescendingBlockedToStriped(items, 1, 4)")
        ),
        collective("WarpReduce<int, 8>", "v = C(storage[t / 8]).Sum(small); if (t % 8) v = 0"),
        collective("WarpReduce<int>", "v = C(storage[t / 32]).Sum(small, 20); if (t % 32) v = 0"),
        collective("WarpScan<int, 16>", "C(storage[t / 16]).ExclusiveSum(small, v, w)"),
        collective("WarpScan<int>", "C(storage[t / 32]).InclusiveSum(small, v, w)"),
    ],
}
HEADERS = {
    "cooperative_groups": "#include <cooperative_groups/reduce.h>\n#include <cooperative_groups/scan.h>\n"
    "namespace cg = cooperative_groups;",
    "cub": "\n".join(
        each("#include <cub/block/block_{}.cuh>", "reduce scan exchange load radix_sort")
        + each("#include <cub/warp/warp_{}.cuh>", "reduce scan")
    ),
}

WMMA = """\
#include <mma.h>
using namespace nvcuda::wmma;
__global__ void places(const float* in, float* held, float* out) {
  fragment<accumulator, M, N, 16, float> tile;
  load_matrix_sync(tile, in, 32, mem_row_major);
  for (int i = 0; i < tile.num_elements; i++) held[threadIdx.x * 8 + i] = tile.x[i];
  store_matrix_sync(out, tile, 32, mem_col_major);
}
"""


@pytest.fixture(autouse=True)
def on_first_gpu() -> Iterator[None]:
    with driver.device(0):
        yield


def run_both(
    kernel: Kernel, grid: Sequence[int], block: Sequence[int], arguments: Sequence[Array | np.generic]
) -> tuple[list[Array], list[Array]]:
    """The arrays after a launch in the simulator, and after one on the GPU."""
    copies = [DeviceArray(value) if isinstance(value, np.ndarray) else value for value in arguments]
    kernel.launch(grid, block, *copies)
    kernel.launch(grid, block, *arguments)
    simulated = [value.ravel() for value in arguments if isinstance(value, np.ndarray)]
    return simulated, [copy.read() for copy in copies if isinstance(copy, DeviceArray)]


def build_rows(group: str) -> Kernel:
    rows = GROUPS[group]
    statements = (row if row.endswith(";") else f"r = bits({row});" for row in rows)
    body = "\n".join(
        f"  {{ u64 r = 0; {text} out[id * {len(rows)} + {at}] = r; }}" for at, text in enumerate(statements)
    )
    source = TEMPLATE.format(headers=HEADERS.get(group, ""), body=body)
    return Kernel.from_source(source, allow_races=True, allow_unguarded=True, block_dim=BLOCK)


def operands() -> tuple[Array, Array]:
    """Three of each kind for a thread. The first two run through all pairs of corner values, and then are random."""
    random, shape = np.random.default_rng(0), (GRID * BLOCK, 3)
    words = random.integers(0, 2**32, shape, np.uint32)
    reals = (random.normal(size=shape) * 10 ** random.uniform(-3, 5, shape)).astype(np.float32)
    words[: len(WORDS) ** 2, :2] = list(product(WORDS, WORDS))
    reals[: len(REALS) ** 2, :2] = list(product(REALS, REALS))
    return words, reals


@pytest.mark.parametrize("group", GROUPS)
def test_functions_give_the_same_bits(group: str) -> None:
    if int(driver.architecture(0).removeprefix("sm_")) < 80:
        pytest.skip("some of these functions need sm_80")
    rows, (words, reals) = GROUPS[group], operands()
    out = np.zeros((GRID * BLOCK, len(rows)), np.uint64)
    _, (*_, on_gpu) = run_both(build_rows(group), [GRID], [BLOCK], [words, reals, out])
    differences = [
        f"{row}: {len(threads)} differ; with {words[at]} and {reals[at]} it is {real[at]:#x}, not {simulated[at]:#x}"
        for row, simulated, real in zip(rows, out.T, on_gpu.reshape(out.shape).T, strict=True)
        for threads in [np.flatnonzero(simulated != real)]
        for at in threads[:1]
    ]
    assert not differences, "\n".join(differences)


@pytest.mark.parametrize(("height", "width"), [(16, 16), (32, 8), (8, 32)])
def test_an_accumulator_is_dealt_out_to_the_same_lanes(height: int, width: int) -> None:
    kernel = Kernel.from_source(WMMA, defines={"M": height, "N": width}, allow_unguarded=True, block_dim=32, grid_dim=1)
    arrays = [np.arange(1024, dtype=np.float32), np.zeros(256, np.float32), np.zeros(1024, np.float32)]
    simulated, real = run_both(kernel, [1], [32], arrays)
    assert [array.tolist() for array in simulated] == [array.tolist() for array in real]


@pytest.mark.parametrize("case", guard_kernels.load(), ids=lambda case: case.kernel)
def test_the_guard_kernels_give_the_same_results(case: Case) -> None:
    assert agree(*run_both(case.harden("prevent"), case.launches["valid"].grid, case.block, case.arguments("valid")))

"""Holds guards and verdicts against NVIDIA's compute-sanitizer, and runs the C++ launch helper on a real GPU."""

import os
import re
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

import faial_rs
import guard_kernels
import real_gpu
from faial_rs import Mode, command, driver
from guard_cost import HOST_PROGRAM
from guard_kernels import MODES, Case

pytestmark = [
    real_gpu.needs_gpu,
    pytest.mark.skipif(not all(map(shutil.which, ["nvcc", "compute-sanitizer"])), reason="there is no CUDA toolkit"),
]

MEMCHECK = ("compute-sanitizer", "--tool=memcheck", "--padding=65536", "--report-api-errors=no")
RACECHECK = ("compute-sanitizer", "--tool=racecheck", "--print-limit=0")
CLEAN = "ERROR SUMMARY: 0 errors"

# A type of CUB over `N` threads, and a call of it.
COLLECTIVES = [
    *(
        (f"BlockReduce<int, N, cub::BLOCK_REDUCE_{algorithm}>", "Sum(v[0])")
        for algorithm in ("RAKING_COMMUTATIVE_ONLY", "RAKING", "WARP_REDUCTIONS")
    ),
    *(
        (f"BlockScan<int, N, cub::BLOCK_SCAN_{algorithm}>", call)
        for algorithm in ("RAKING", "WARP_SCANS")
        for call in ("InclusiveSum(v[0], v[0])", "ExclusiveSum(v[0], v[0], w)", "ExclusiveSum(v[0], v[0], prefix)")
    ),
    *(
        ("BlockExchange<int, N, ITEMS>", f"{name}(v, v)")
        for name in ("StripedToBlocked", "BlockedToStriped", "WarpStripedToBlocked", "BlockedToWarpStriped")
    ),
    *(
        (f"Block{verb}<int, N, ITEMS, cub::BLOCK_{verb.upper()}_{algorithm}>", f"{verb}({tile}, v{guard})")
        for verb, tile in (("Load", "in"), ("Store", "(tile += 256)"))
        for algorithm in ("DIRECT", "TRANSPOSE", "WARP_TRANSPOSE")
        for guard in ("", ", count--")
    ),
    ("BlockRadixSort<int, N, ITEMS>", "Sort(v)"),
]
IN_UNIONS = [
    (kind, call)
    for kind, call in COLLECTIVES
    if not re.search("DIRECT|COMMUTATIVE|Exchange", kind) and not re.search("Exclusive|count", call)
]
# What a kernel does around the call, with no block barrier of its own.
USES = {
    "lanes": "own[t] = t; CALL; w += own[t ^ 1];",
    "warps": "own[t] = t; CALL; w += own[N - 1 - t];",
    "again": "CALL; CALL;",
    "again_in_step": "CALL; __syncwarp(); CALL;",
}


def run(*words: str | Path) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.run(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment, check=False
    )


def build(source: Path, *flags: str) -> Path:
    driver.initialize()
    done = run("nvcc", f"-arch={driver.architecture(0)}", *flags, source, "-o", source.with_suffix(""))
    assert done.returncode == 0, done.stdout
    return source.with_suffix("")


@pytest.mark.parametrize("case", guard_kernels.load(), ids=lambda case: case.kernel)
def test_memcheck_faults_the_original_and_not_the_hardened_kernel(case: Case) -> None:
    original, hardened = (
        run(*MEMCHECK, sys.executable, real_gpu.__file__, case.kernel, version) for version in ("original", "hardened")
    )
    assert hardened.returncode == 0, hardened.stdout
    assert CLEAN in hardened.stdout
    assert re.search(r"Invalid __(global|shared)__", original.stdout), original.stdout


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("floats", [256, 255])
def test_a_host_program_gets_its_sizes_from_the_driver(tmp_path: Path, mode: Mode, floats: int) -> None:
    source, hardened = tmp_path / "host.cu", tmp_path / "hardened.cu"
    source.write_text(HOST_PROGRAM.read_text().replace("256 *", f"{floats} *"))
    command.run(["harden", f"--mode={mode}", "-o", str(hardened), str(source)], accepted=[0])
    # With the macro the program asks for its faults; without, they are reported at exit.
    for flags in (["-DHARDENED"], []):
        program = build(hardened, *flags)
        done, faults = run(program), mode == "detect" and floats < 256
        assert done.returncode == faults, done.stdout
        assert ("kernel scale left x: index 255, size 255, in block (1, 0, 0), thread (127" in done.stdout) == faults
        assert CLEAN in run(*MEMCHECK, program).stdout


def declare(name: str, kind: str) -> str:
    return f"typedef cub::{kind} {name}; "


def invoke(name: str, kind: str, storage: str, call: str) -> str:
    return ("v[0] = " if "Reduce" in kind else "") + f"{name}({storage}).{call}"


def program_of(bodies: list[str], threads: int, items: int) -> str:
    return "\n".join(
        [
            f"#include <cub/cub.cuh>\nconstexpr int N = {threads}, ITEMS = {items};",
            "struct Prefix { __device__ int operator()(int total) { return total; } };",
            *(
                f'extern "C" __global__ void k{at}(const int* in, int* tile, int* out, int count) {{\n'
                "  __shared__ int own[N]; int t = threadIdx.x, v[ITEMS] = {in[t]}, w = 0; Prefix prefix;\n"
                f"  {body}\n  out[t] = v[0] + v[ITEMS - 1] + w;\n}}"
                for at, body in enumerate(bodies)
            ),
            "int main() {\n  int *in, *tile, *out;",
            *(f"  cudaMalloc(&{name}, 4096);" for name in ("in", "tile", "out")),
            *(f"  k{at}<<<1, N>>>(in, tile, out, 50);" for at in range(len(bodies))),
            "  return cudaDeviceSynchronize();\n}",
        ]
    )


def assert_no_race_is_proved_absent(folder: Path, bodies: list[str], threads: int, items: int) -> None:
    source = folder / "collectives.cu"
    source.write_text(program_of(bodies, threads, items))
    log = run(*RACECHECK, build(source, "-w")).stdout
    assert "RACECHECK SUMMARY" in log
    racy = set(re.findall(r"(?:access at|in) (k\d+)\b", log))
    proved = {kernel.name for kernel in faial_rs.check(source, checks=["race"]).kernels if kernel.verdict == "proved"}
    print(f"{len(bodies)} kernels, {len(proved)} proved, {len(racy)} racy")
    assert proved
    assert racy
    wrong = [bodies[int(name[1:])] for name in sorted(proved & racy)]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(("threads", "use"), list(product([32, 96], USES)))
def test_cub_has_the_barriers_that_proofs_rely_on(tmp_path: Path, threads: int, use: str) -> None:
    bodies = [
        f"{declare('C', kind)}__shared__ C::TempStorage storage; "
        + USES[use].replace("CALL", invoke("C", kind, "storage", call))
        for kind, call in COLLECTIVES
    ]
    assert_no_race_is_proved_absent(tmp_path, bodies, threads, 2)


@pytest.mark.parametrize("items", [1, 2])
def test_collectives_in_a_union_are_proved_only_where_cub_is_safe(tmp_path: Path, items: int) -> None:
    bodies = [
        f"{declare('A', first)}{declare('B', second)}__shared__ union {{ A::TempStorage a; B::TempStorage b; }} u; "
        f"{invoke('A', first, 'u.a', before)}; w += v[0] + v[ITEMS - 1]; {invoke('B', second, 'u.b', after)};"
        for (first, before), (second, after) in product(IN_UNIONS, repeat=2)
    ]
    assert_no_race_is_proved_absent(tmp_path, bodies, 128, items)

"""Measures how the time of `faial-rs check` grows with a kernel, at a usual size and at ten times it.

Exit status: 1 if a kernel is not proved, or its time after the parse grows by more than is allowed for its kind.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from evaluation_page import table

# Times under this are mostly the solver's start.
FLOOR_SECONDS = 0.02


def kernel(body: Iterable[str], name: str = "k") -> str:
    return f"__global__ void {name}(int *a, const int *b, int n) {{\n  int t = threadIdx.x;\n{''.join(body)}}}\n"


def accesses(size: int) -> str:
    return kernel(f"  a[t * {size} + {i}] += b[{i}];\n" for i in range(size))


def strided_accesses(size: int) -> str:
    return kernel(f"  a[t + {i} * blockDim.x] += b[{i}];\n" for i in range(size))


def barriers(size: int) -> str:
    step = "  s[t] = x;\n  __syncthreads();\n  x += s[(t + {}) % 256];\n  __syncthreads();\n"
    return kernel(["  __shared__ int s[256];\n  int x = 0;\n", *map(step.format, range(size // 2)), "  a[t] = x;\n"])


def call_depth(size: int) -> str:
    calls = (f"__device__ void f{i + 1}(int *a, int t) {{ f{i}(a + 1, t); }}\n" for i in range(size))
    return "".join(["__device__ void f0(int *a, int t) { a[t]++; }\n", *calls, kernel([f"  f{size}(a, t);\n"])])


def loop_nesting(size: int) -> str:
    loops = (f"  for (int i{i} = 0; i{i} < n; i{i}++)\n" for i in range(size))
    return kernel([*loops, f"  a[t] += b[i0 + i{size - 1}];\n"])


def kernels(size: int) -> str:
    return "".join(kernel([f"  for (int i = t; i < n; i += 256) a[i * {i + 1}]++;\n"], f"k{i}") for i in range(size))


def launch_size(size: int) -> str:
    launch = f"void host(int *a, int n) {{ k<<<{size}, 256>>>(a, nullptr, n); }}\n"
    return kernel(["  for (int i = blockIdx.x * 256 + t; i < n; i += gridDim.x * 256) a[i]++;\n"]) + launch


def loop_bounds(size: int) -> str:
    return kernel([f"  for (int i = 0; i < {size}; i++) a[i * 256 + t] += b[i];\n"])


@dataclass(frozen=True)
class Family:
    name: str
    source: Callable[[int], str]
    usual: int
    allowed: float
    """The factor in time for ten times the size: 2 where size should cost nothing, 20 for linear, 100 for pairs."""


FAMILIES = (
    Family("accesses in a phase, side by side", accesses, 100, 100),
    Family("accesses in a phase, a block apart", strided_accesses, 100, 100),
    Family("barriers", barriers, 20, 20),
    Family("call depth", call_depth, 10, 20),
    Family("loop nesting", loop_nesting, 3, 100),
    Family("kernels in a file", kernels, 30, 20),
    Family("blocks in the launch", launch_size, 10_000, 2),
    Family("a loop's bound", loop_bounds, 10_000, 2),
)


def seconds_to_prove(program: str, source: str) -> float | None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.cu").write_text(source)
        command = [program, "check", f"{folder}/k.cu", "--block-dim=256", "--jobs=1", "--timings", "--format=json"]
        done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        return None
    timings = json.loads(done.stdout)["files"][0]["timings"]
    return float(sum(timings.values()) - timings["parse"])


def main() -> int:
    release = Path(__file__).resolve().parents[1] / "target" / "release" / "faial-rs"
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", default=os.environ.get("FAIAL_RS") or str(release), help="the program")
    program, rows, has_miss = parser.parse_args().bin, [], False
    for family in FAMILIES:
        usual, large = (seconds_to_prove(program, family.source(size * family.usual)) for size in (1, 10))
        is_met = usual is not None and large is not None and large <= family.allowed * max(usual, FLOOR_SECONDS)
        times = ["not proved" if each is None else f"{each:.3f}" for each in (usual, large)]
        rows.append([family.name, f"{family.usual:,}", *times, "" if is_met else "MISSED"])
        has_miss |= not is_met
    print(table(["what grows", "usual size", "seconds", "at ten times it", ""], rows))
    return int(has_miss)


if __name__ == "__main__":
    sys.exit(main())

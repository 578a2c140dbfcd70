"""Measures how `faial-rs scan` scales with its workers and with its corpus. Needs Linux, and two idle cores."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

LEAST_SPEEDUP = 1.7
GROWTH, MOST_COST = 10, 11
FILES_IN_A_FOLDER = 50

KERNELS = (
    """__global__ void reverse{n}(int* a) {{
  __shared__ int tile[256];
  tile[threadIdx.x] = a[blockIdx.x * 256 + threadIdx.x] + {n};
  __syncthreads();
  a[blockIdx.x * 256 + threadIdx.x] = tile[255 - threadIdx.x];
}}
void launch(int* a) {{ reverse{n}<<<4, 256>>>(a); }}
""",
    """__global__ void sum{n}(const int* in, int* out) {{
  __shared__ int part[128];
  part[threadIdx.x] = in[blockIdx.x * 128 + threadIdx.x] * {n};
  for (int step = 64; step > 0; step /= 2) {{
    __syncthreads();
    if (threadIdx.x < step) part[threadIdx.x] += part[threadIdx.x + step];
  }}
  if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}}
void launch(const int* in, int* out) {{ sum{n}<<<4, 128>>>(in, out); }}
""",
    """__global__ void scale{n}(float* a, int count) {{
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) a[i] *= {n};
}}
void launch(float* a, int count) {{ scale{n}<<<8, 64>>>(a, count); }}
""",
    """__global__ void racy_shift{n}(int* a) {{ a[threadIdx.x] = a[threadIdx.x + 1] + {n}; }}
void launch(int* a) {{ racy_shift{n}<<<1, 64>>>(a); }}
""",
)


@dataclass(frozen=True)
class Run:
    files: int
    jobs: int
    seconds: float
    peak_megabytes: float


def generate(folder: Path, files: int) -> None:
    """No two are the same, since a scan analyses identical files once."""
    for number in range(files):
        path = folder / str(number // FILES_IN_A_FOLDER) / f"{number}.cu"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(KERNELS[number % len(KERNELS)].format(n=number + 2))


def peak_kilobytes(pid: int) -> int:
    """Of that process alone. `wait4` would give the largest of its workers."""
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1])
    return 0


def measure(program: str, files: int, jobs: int) -> Run:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as log:
        corpus, output = Path(scratch, "corpus"), Path(scratch, "scan")
        generate(corpus, files)
        command = [program, "scan", str(corpus), "-o", str(output), "--jobs", str(jobs)]
        began, peak = time.perf_counter(), 0
        with subprocess.Popen(command, stdout=log, stderr=log, env={**os.environ, "FAIAL_NO_CACHE": "1"}) as scan:
            while scan.poll() is None:
                peak = max(peak, peak_kilobytes(scan.pid))
                time.sleep(0.01)
        seconds = time.perf_counter() - began
        if scan.returncode or analysed(output) != files:
            log.seek(0)
            print(f"the scan did not analyse all {files} files:\n{log.read()}", file=sys.stderr)
            sys.exit(2)
    return Run(files, jobs, seconds, peak / 1024)


def analysed(output: Path) -> int:
    with (output / "results.jsonl").open("rb") as lines:
        return sum(bool(record["kernels"]) and not record["error"] for record in map(json.loads, lines))


def main() -> int:
    release = Path(__file__).resolve().parents[1] / "target" / "release" / "faial-rs"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default=os.environ.get("FAIAL_RS") or str(release), help="the program")
    parser.add_argument("--files", type=int, default=250, help="in the smaller corpus (default: %(default)s)")
    parser.add_argument("--repeats", type=int, default=3, help="of the smaller scans, of which the median counts")
    given = parser.parse_args()
    if min(given.files, given.repeats) < 1:
        parser.error("--files and --repeats must be at least 1")
    if shutil.which(given.bin) is None:
        parser.error(f"there is no program {given.bin}")

    # Brings libclang and the headers into the page cache.
    measure(given.bin, len(KERNELS), 2)
    # In turns, so that a drift in the machine's speed falls on both alike.
    runs = [measure(given.bin, given.files, jobs) for _ in range(given.repeats) for jobs in (1, 2)]
    one, two = (sorted(runs[first::2], key=lambda run: run.seconds)[given.repeats // 2] for first in (0, 1))
    large = measure(given.bin, GROWTH * given.files, 2)

    print("| files | workers | seconds | the scanner's peak memory |\n|---|---|---|---|")
    for run in (one, two, large):
        print(f"| {run.files:,} | {run.jobs} | {run.seconds:.2f} | {run.peak_megabytes:.1f} MB |")
    speedup, cost = one.seconds / two.seconds, large.seconds / two.seconds
    bars = {
        f"two workers are {speedup:.2f} times as fast as one (at least {LEAST_SPEEDUP})": speedup >= LEAST_SPEEDUP,
        f"{GROWTH} times the files take {cost:.2f} times as long (at most {MOST_COST})": cost <= MOST_COST,
    }
    print("", *(f"{'met' if is_met else 'MISSED'}: {bar}" for bar, is_met in bars.items()), sep="\n")
    return int(not all(bars.values()))


if __name__ == "__main__":
    sys.exit(main())

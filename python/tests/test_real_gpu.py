"""What `docs/python.md` promises, on a real GPU and on arrays of CuPy and PyTorch themselves."""

import functools
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest

import guard_time
from faial_rs import DriverError, Kernel, Mode, OutOfBoundsError
from guard_kernels import MODES
from real_gpu import needs_gpu

pytestmark = needs_gpu

SOURCE = """\
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__global__ void axpy(float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] += a * x[i];
}

__global__ void late_fill(float* x, float value, long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {}
  x[threadIdx.x] = value;
}

__global__ void reverse(float* x, int last) {
  extern __shared__ float stage[];
  stage[last - threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = stage[last - (blockDim.x - 1 - threadIdx.x)];
}

__global__ void widen(const __half* a, const __nv_bfloat16* b, const bool* keep, float* out) {
  int i = threadIdx.x;
  out[i] = keep[i] ? __half2float(a[i]) + __bfloat162float(b[i]) : 0;
}

__global__ void mark(unsigned char* bytes, long long at) { bytes[at + threadIdx.x] = 1; }
"""
SLOW = 500_000_000
"""Cycles: long enough for the host to get well ahead."""


@functools.cache
def build(name: str, mode: Mode = "detect") -> Kernel:
    return Kernel.from_source(SOURCE, name, mode=mode, allow_races=True)


class CuPy:
    def __init__(self) -> None:
        self.module = pytest.importorskip("cupy")

    def array(self, values: object, dtype: str = "float32") -> Any:
        return self.module.asarray(np.array(values, dtype))

    def stream(self) -> Any:
        """One that the default stream does not wait for; `with` makes it current."""
        return self.module.cuda.Stream(non_blocking=True)

    def handle(self, stream: Any) -> int:
        return int(stream.ptr)

    def is_idle(self, stream: Any) -> bool:
        return bool(stream.done)


class Torch:
    def __init__(self) -> None:
        self.module = pytest.importorskip("torch")
        if not self.module.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")

    def array(self, values: object, dtype: str = "float32") -> Any:
        return self.module.from_numpy(np.array(values, dtype)).cuda()

    def stream(self) -> Any:
        return self.module.cuda.Stream()

    def handle(self, stream: Any) -> int:
        return int(stream.cuda_stream)

    def is_idle(self, stream: Any) -> bool:
        return bool(stream.query())


Library = CuPy | Torch


@pytest.fixture(params=[CuPy, Torch])
def library(request: pytest.FixtureRequest) -> Library:
    made: Library = request.param()
    return made


@pytest.mark.parametrize("mode", ["prevent", "detect"])
def test_a_launch_in_bounds_gives_the_plain_result(library: Library, mode: Mode) -> None:
    values = np.arange(1 << 16)
    x, y = library.array(values), library.array(values % 7)
    build("axpy", mode).launch(256, 256, 2.0, x, y)
    assert y.tolist() == (2 * values + values % 7).tolist()


def test_detect_names_the_fault_and_the_next_launch_is_clean(library: Library) -> None:
    x, y = library.array([1] * 127), library.array([0] * 128)
    with pytest.raises(OutOfBoundsError) as raised:
        build("axpy").launch(2, 64, 2.0, x, y)
    assert str(raised.value) == (
        "axpy (source.cu:6): read of `x` at index 127, but its size is 127; thread (63, 0, 0) of block (1, 0, 0)"
    )
    build("axpy").launch(1, 127, 1.0, x, y)
    assert y.tolist() == [3] * 127 + [0]


def test_prevent_leaves_the_neighbours_of_a_slice_untouched(library: Library) -> None:
    x, y = library.array([1] * 256), library.array([5] * 256)
    build("axpy", "prevent").launch(1, 128, 1.0, x[:10], y[50:70])
    assert y.tolist() == [5] * 50 + [6] * 10 + [5] * 196


def test_a_view_ends_at_its_last_element(library: Library) -> None:
    table, y = library.array(np.ones((4, 8))), library.array([0] * 64)
    views = [(table[1], 8), (table[1:3, 2:5], 11), (table.T, 32), (table[:, 3], 25), (table[2, 2], 1), (table[:0], 0)]
    for view, size in views:
        with pytest.raises(OutOfBoundsError, match=f"`x` at index {size}, but its size is {size};"):
            build("axpy").launch(1, size + 1, 1.0, view, y)


def test_sizes_and_indices_pass_four_gigabytes() -> None:
    size = 2**32 + 8
    array = CuPy().module.zeros(size, "uint8")
    with pytest.raises(OutOfBoundsError, match=f"at index {size}, but its size is {size};"):
        build("mark").launch(1, 3, array, size - 2)
    assert array[-3:].tolist() == [0, 1, 1]


def test_prevent_is_queued_on_the_stream_and_detect_waits(library: Library) -> None:
    x, stream = library.array([0]), library.stream()
    for mode in MODES:
        build("late_fill", mode).launch(1, 1, x, 1.0, SLOW, stream=library.handle(stream))
        assert library.is_idle(stream) == (mode == "detect")


def test_a_stream_may_be_the_librarys_own_object(library: Library) -> None:
    x, stream = library.array([0]), library.stream()
    build("late_fill", "prevent").launch(1, 1, x, 4.0, SLOW, stream=stream)
    assert not library.is_idle(stream)
    stream.synchronize()
    assert x.tolist() == [4]


@pytest.mark.parametrize("on_default", [False, True])
def test_a_launch_waits_for_the_librarys_current_stream(library: Library, on_default: bool) -> None:
    x, y = library.array([0]), library.array([0])
    fill, axpy = build("late_fill", "prevent"), build("axpy")
    # Loading a kernel can wait for the whole GPU, which would hide a missing wait.
    axpy.launch(1, 1, 1.0, x, y)
    producer, consumer = library.stream(), library.stream()
    with producer:
        fill.launch(1, 1, x, 3.0, SLOW, stream=library.handle(producer))
        axpy.launch(1, 1, 1.0, x, y, stream=0 if on_default else library.handle(consumer))
    assert y.tolist() == [3]


def test_a_launch_waits_for_the_default_stream(library: Library) -> None:
    x, y, consumer = library.array([0]), library.array([0]), library.stream()
    build("axpy").launch(1, 1, 1.0, x, y)
    build("late_fill", "prevent").launch(1, 1, x, 3.0, SLOW)
    build("axpy").launch(1, 1, 1.0, x, y, stream=library.handle(consumer))
    assert y.tolist() == [3]


def test_threads_each_get_their_own_fault(library: Library) -> None:
    axpy = build("axpy")

    def overrun(size: int) -> int:
        with pytest.raises(OutOfBoundsError) as raised:
            axpy.launch(1, size + 1, 1.0, library.array([1] * size), library.array([0] * 64))
        return raised.value.fault.size

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(overrun, range(1, 33))) == list(range(1, 33))


def test_dynamic_shared_memory_has_the_size_of_the_launch(library: Library) -> None:
    x, cells = library.array([1, 2, 3]), 15_000
    build("reverse").launch(1, 3, x, cells - 1, shared_bytes=4 * cells)
    assert x.tolist() == [3, 2, 1]
    with pytest.raises(OutOfBoundsError, match="`stage` at index 25, but its size is 25"):
        build("reverse").launch(1, 3, x, 25, shared_bytes=100)
    with pytest.raises(DriverError, match="CUDA_ERROR_INVALID_VALUE"):
        build("reverse").launch(1, 3, x, 2, shared_bytes=1 << 24)


def test_wrong_arrays_are_refused_by_name(library: Library) -> None:
    y = library.array([0])
    with pytest.raises(TypeError, match=r"`x`.*array of float32, not of float64"):
        build("axpy").launch(1, 1, 1.0, library.array([0], "float64"), y)
    with pytest.raises(TypeError, match=r"`x`.*expected an array on the GPU"):
        build("axpy").launch(1, 1, 1.0, np.zeros(1, np.float32), y)


def test_a_reversed_array_is_refused() -> None:
    x = CuPy().array([1, 2])
    with pytest.raises(ValueError, match=r"`x`.*negative stride"):
        build("axpy").launch(1, 1, 1.0, x[::-1], x)


def test_the_libraries_mix_in_one_launch() -> None:
    x, y = CuPy().array([1, 2]), Torch().array([10, 20])
    build("axpy").launch(1, 2, 2.0, x, y)
    assert y.tolist() == [12, 24]


def test_narrow_floats_and_bools() -> None:
    torch = Torch()
    a, b, out = torch.array([1.5, 2], "float16"), torch.array([0.25, 8]).bfloat16(), torch.array([9, 9])
    build("widen").launch(1, 2, a, b.view(torch.module.int16), torch.array([True, False], "bool"), out)
    assert out.tolist() == [1.75, 0]


@pytest.mark.parametrize("pinned", [False, True])
def test_tensors_on_the_host_run_in_the_simulator(pinned: bool) -> None:
    x, y = (Torch().module.ones(2, pin_memory=pinned) for _ in range(2))
    build("axpy").launch(1, 2, 2.0, x, y)
    assert y.tolist() == [3, 3]


def test_managed_memory_runs_on_the_gpu() -> None:
    cupy = CuPy().module
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
        x, y = cupy.ones(2, "float32"), cupy.ones(2, "float32")
    build("axpy").launch(1, 2, 2.0, x, y)
    assert y.tolist() == [3, 3]


def test_the_timing_benchmark_finds_every_result_right() -> None:
    assert guard_time.main(["--small", "--runs=1"]) == 0

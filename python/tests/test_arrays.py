"""Where an array's memory counts as being."""

from typing import Any

import numpy as np

from faial_rs import Kernel


class Pinned:
    """Host memory that CUDA has locked, which DLPack gives a device type of its own."""

    def __init__(self) -> None:
        self.array = np.zeros(2, np.int32)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 3, 0

    def __dlpack__(self, **options: Any) -> object:
        return self.array.__dlpack__(**options)


def test_pinned_memory_runs_in_the_simulator() -> None:
    pinned = Pinned()
    Kernel.from_source("__global__ void fill(int* a) { a[threadIdx.x] = 7; }").launch(1, 2, pinned)
    assert pinned.array.tolist() == [7, 7]

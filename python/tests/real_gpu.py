"""What the tests that need a real GPU share. As a script, it runs a `faulting` launch for compute-sanitizer."""

import ctypes.util
import sys

import pytest

import guard_kernels
from faial_rs import driver, nvrtc
from guard_time import Operands, fault_of

needs_gpu = pytest.mark.skipif(ctypes.util.find_library("cuda") is None, reason="there is no GPU")


def launch_faulting(name: str, version: str) -> None:
    (case,) = guard_kernels.load([name])
    with driver.device(0):
        operands = Operands(case, "faulting")
        if version == "original":
            binary = nvrtc.compile_kernel(case.source("original"), name, driver.architecture(0))
            function = driver.Function(binary)
            function.launch(operands.geometry, operands.parameters(), driver.LEGACY_STREAM)
        else:
            for mode in guard_kernels.MODES:
                operands.reset()
                fault_of(case.harden(mode), operands)
        driver.call("cuStreamSynchronize", driver.LEGACY_STREAM)


if __name__ == "__main__":
    launch_faulting(*sys.argv[1:])

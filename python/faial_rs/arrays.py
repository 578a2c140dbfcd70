"""Finds the memory behind an array of NumPy, CuPy, PyTorch or another library that speaks their protocols."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .nvidia import load

_DLPACK_HOST = (1, 3)
"""Ordinary and pinned memory."""
_NO_STREAM = -1


@dataclass(frozen=True)
class Buffer:
    address: int
    length: int
    """In bytes, from the first element to the end of the last, with any gaps that the strides leave."""
    dtype: np.dtype[Any]
    read_only: bool
    owner: object
    """Keeps the memory alive."""


def is_on_device(value: object) -> bool:
    if hasattr(value, "__dlpack_device__"):
        return bool(value.__dlpack_device__()[0] not in _DLPACK_HOST)
    return hasattr(value, "__cuda_array_interface__")


def host_buffer(value: Any) -> Buffer:
    if not hasattr(value, "__dlpack__"):
        raise TypeError(f"expected an array, not {type(value).__name__}")
    array = value if isinstance(value, np.ndarray) else np.from_dlpack(value)
    length = extent(array.shape, array.strides, array.itemsize)
    return Buffer(array.ctypes.data, length, array.dtype, not array.flags.writeable, array)


def device_of(value: object) -> int:
    return int(load("cuda.core.utils").StridedMemoryView.from_any_interface(value, _NO_STREAM).device_id)


def device_buffer(value: object, stream: int, device: int) -> Buffer:
    """Makes `stream` wait for whatever work the array's library has queued on it."""
    if not is_on_device(value):
        raise TypeError(f"expected an array on the GPU, as others of this launch are, not {type(value).__name__}")
    view = load("cuda.core.utils").StridedMemoryView.from_any_interface(value, stream)
    if view.device_id != device:
        raise ValueError(f"it is on GPU {view.device_id}, and the first array is on GPU {device}")
    itemsize = view.dtype.itemsize
    if view.strides is None:
        length = view.size * itemsize
    else:
        length = extent(view.shape, [stride * itemsize for stride in view.strides], itemsize)
    return Buffer(view.ptr, length, view.dtype, view.readonly, view)


def extent(shape: Sequence[int], byte_strides: Sequence[int], itemsize: int) -> int:
    if 0 in shape:
        return 0
    reaches = [(count - 1) * stride for count, stride in zip(shape, byte_strides, strict=True)]
    if any(reach < 0 for reach in reaches):
        raise ValueError("it has a negative stride, and guards refuse whatever lies before a pointer; pass a copy")
    return sum(reaches) + itemsize

// Asynchronous copies from global to shared memory.
#pragma once

__constant__ const char __faial_zeros[16] = {};

__FAIAL_WEAK void __faial_aligned_for_copy(const void *address, size_t bytes) {
  if (bytes == 8) __faial_aligned(address, 8);
  if (bytes == 16) __faial_aligned(address, 16);
}

// The last `zeros` bytes are filled, not copied.
__FAIAL_WEAK void __pipeline_memcpy_async(void *to, const void *from, size_t bytes, size_t zeros = 0) {
  __faial_aligned_for_copy(to, bytes);
  if (zeros != bytes) {
    __faial_aligned_for_copy(from, bytes);
    __faial_async_copy(to, from, bytes - zeros);
  }
  if (zeros != 0) __faial_async_copy((char *)to + (bytes - zeros), __faial_zeros, zeros);
}
__FAIAL_WEAK void __pipeline_commit() { __faial_async_commit(); }
__FAIAL_WEAK void __pipeline_wait_prior(size_t pending) { __faial_async_wait(pending); }

// The less common integer intrinsics, and queries that device code makes of the machine.
#pragma once

#include <faial/integers.h>

__FAIAL_WEAK long long __mul64hi(long long x, long long y) { return __faial_mul_high(x, y); }
__FAIAL_WEAK unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return __faial_mul_high(x, y);
}
__FAIAL_WEAK unsigned __sad(int x, int y, unsigned z) { return z + (unsigned)__faial_abs((long)x - y); }
__FAIAL_WEAK unsigned __usad(unsigned x, unsigned y, unsigned z) { return z + (x < y ? y - x : x - y); }
__FAIAL_WEAK int __hadd(int x, int y) { return ((long)x + y) >> 1; }
__FAIAL_WEAK int __rhadd(int x, int y) { return ((long)x + y + 1) >> 1; }
__FAIAL_WEAK unsigned __uhadd(unsigned x, unsigned y) { return ((unsigned long)x + y) >> 1; }
__FAIAL_WEAK unsigned __urhadd(unsigned x, unsigned y) { return ((unsigned long)x + y + 1) >> 1; }

__device__ inline unsigned long __faial_join(unsigned low, unsigned high) { return (unsigned long)high << 32 | low; }
__FAIAL_WEAK unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __faial_join(low, high) >> shift % 32 & 0xffffffff;
}
__FAIAL_WEAK unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return __faial_join(low, high) >> __faial_minimum(shift, 32u) & 0xffffffff;
}
__FAIAL_WEAK unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __faial_join(low, high) >> (32 - shift % 32) & 0xffffffff;
}
__FAIAL_WEAK unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return __faial_join(low, high) >> (32 - __faial_minimum(shift, 32u)) & 0xffffffff;
}

__device__ inline unsigned __faial_byte(unsigned long bytes, unsigned which) { return bytes >> which % 8 * 8 & 0xff; }
__FAIAL_WEAK unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned long bytes = __faial_join(low, high);
  return __faial_byte(bytes, selector) | __faial_byte(bytes, selector >> 4) << 8 |
         __faial_byte(bytes, selector >> 8) << 16 | __faial_byte(bytes, selector >> 12) << 24;
}
__FAIAL_WEAK unsigned __fns(unsigned, unsigned, int) { return __faial_havoc<unsigned>("the result of `__fns`"); }

__FAIAL_WEAK unsigned __isGlobal(const void *) { return __faial_havoc<bool>("the result of `__isGlobal`"); }
__FAIAL_WEAK unsigned __isShared(const void *) { return __faial_havoc<bool>("the result of `__isShared`"); }
__FAIAL_WEAK unsigned __isConstant(const void *) { return __faial_havoc<bool>("the result of `__isConstant`"); }
__FAIAL_WEAK unsigned __isLocal(const void *) { return __faial_havoc<bool>("the result of `__isLocal`"); }
__FAIAL_WEAK void __prof_trigger(int) {}

// These order one kernel against another, which is not checked.
__FAIAL_WEAK void cudaGridDependencySynchronize() {}
__FAIAL_WEAK void cudaTriggerProgrammaticLaunchCompletion() {}

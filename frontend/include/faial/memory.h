// Loads and stores with cache hints, byte ranges, address spaces, the device heap and `printf`.
#pragma once

#ifndef NULL
#define NULL __null
#endif

#define __FAIAL_LOAD(name) template <class Value> __device__ Value name(const Value *address) { return *address; }
__FAIAL_LOAD(__ldg)
__FAIAL_LOAD(__ldca)
__FAIAL_LOAD(__ldcg)
__FAIAL_LOAD(__ldcs)
__FAIAL_LOAD(__ldlu)
__FAIAL_LOAD(__ldcv)
#define __FAIAL_STORE(name)                                                                                            \
  template <class Value> __device__ void name(Value *address, __faial_same<Value> value) { *address = value; }
__FAIAL_STORE(__stwb)
__FAIAL_STORE(__stcg)
__FAIAL_STORE(__stcs)
__FAIAL_STORE(__stwt)

__FAIAL_WEAK void *memcpy(void *to, const void *from, size_t bytes) {
  __faial_copy(to, from, bytes);
  return to;
}
__FAIAL_WEAK void *memset(void *to, int value, size_t bytes) {
  __faial_fill(to, value, bytes);
  return to;
}

// Every address space has the same addresses here.
__FAIAL_WEAK size_t __cvta_generic_to_shared(const void *pointer) { return (size_t)pointer; }
__FAIAL_WEAK size_t __cvta_generic_to_global(const void *pointer) { return (size_t)pointer; }
__FAIAL_WEAK void *__cvta_shared_to_generic(size_t address) { return (void *)address; }
__FAIAL_WEAK void *__cvta_global_to_generic(size_t address) { return (void *)address; }

__FAIAL_WEAK void *malloc(size_t) { return __faial_havoc<void *>("the result of `malloc`"); }
__FAIAL_WEAK void free(void *) {}

// The arguments are evaluated. A string that `%s` prints is not read.
template <class... Values> __device__ int printf(const char *, Values...) {
  return __faial_havoc<int>("the result of `printf`");
}

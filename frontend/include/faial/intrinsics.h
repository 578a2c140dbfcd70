// The intrinsics: functions with no body, which the frontend knows by name and lowers to one IR node each.
// Every other built-in header is plain CUDA written over these. `T` is always a scalar type.
#pragma once

#define __FAIAL_INTRINSIC __attribute__((host)) __attribute__((device))

// Scopes and operations are passed as constants.
enum __faial_scope { __faial_block, __faial_grid };
enum __faial_op {
  __faial_add, __faial_sub, __faial_min, __faial_max, __faial_and, __faial_or, __faial_xor,
  __faial_exchange, __faial_increment, __faial_decrement
};

// Barriers and fences.
__FAIAL_INTRINSIC void __faial_barrier(__faial_scope);
__FAIAL_INTRINSIC int __faial_barrier_count(bool);
__FAIAL_INTRINSIC void __faial_warp_barrier(unsigned mask);
__FAIAL_INTRINSIC void __faial_fence(__faial_scope);

// Exchanges in a warp. `lane` is the source lane itself, below 32. The `_active` forms have no mask.
template <class T> __FAIAL_INTRINSIC T __faial_shuffle(unsigned mask, T value, unsigned lane);
template <class T> __FAIAL_INTRINSIC T __faial_shuffle_active(T value, unsigned lane);
__FAIAL_INTRINSIC unsigned __faial_ballot(unsigned mask, bool);
__FAIAL_INTRINSIC unsigned __faial_ballot_active(bool);
template <class T> __FAIAL_INTRINSIC unsigned __faial_match(unsigned mask, T value);
template <class T> __FAIAL_INTRINSIC T __faial_reduce(__faial_op, unsigned mask, T value);

// Relaxed atomics; each returns the old value.
template <class T> __FAIAL_INTRINSIC T __faial_atomic(__faial_op, __faial_scope, T *address, T operand);
template <class T> __FAIAL_INTRINSIC T __faial_atomic_cas(__faial_scope, T *address, T expected, T desired);
template <class T> __FAIAL_INTRINSIC T __faial_atomic_load(__faial_scope, const T *address);

// Byte ranges.
__FAIAL_INTRINSIC void __faial_copy(void *to, const void *from, unsigned long bytes);
__FAIAL_INTRINSIC void __faial_fill(void *to, unsigned char value, unsigned long bytes);
__FAIAL_INTRINSIC void __faial_async_copy(void *to, const void *from, unsigned long bytes);
__FAIAL_INTRINSIC void __faial_async_commit();
__FAIAL_INTRINSIC void __faial_async_wait(unsigned pending);

// Pure operations. The name passed to `__faial_math` is a string literal that `MathFn::named` knows.
template <class T> __FAIAL_INTRINSIC T __faial_math(const char *name, T);
template <class T> __FAIAL_INTRINSIC T __faial_math(const char *name, T, T);
template <class T> __FAIAL_INTRINSIC T __faial_math(const char *name, T, T, T);
template <class T> __FAIAL_INTRINSIC T __faial_minimum(T, T);
template <class T> __FAIAL_INTRINSIC T __faial_maximum(T, T);
template <class T> __FAIAL_INTRINSIC T __faial_mul_high(T, T);
template <class T> __FAIAL_INTRINSIC T __faial_popcount(T);
template <class T> __FAIAL_INTRINSIC T __faial_leading_zeros(T);
template <class T> __FAIAL_INTRINSIC T __faial_trailing_zeros(T);
template <class T> __FAIAL_INTRINSIC T __faial_reverse_bits(T);
template <class To, class From> __FAIAL_INTRINSIC To __faial_reinterpret(From);

// The contract.
__FAIAL_INTRINSIC void __faial_requires(bool);
__FAIAL_INTRINSIC void __faial_assert(bool);
// Stands for a value that no IR can express. An assumption whose condition calls it is dropped whole.
template <class T> __FAIAL_INTRINSIC T __faial_inexpressible();

// What is not modelled. `what` is a string literal for the report.
template <class T> __FAIAL_INTRINSIC T __faial_havoc(const char *what);
__FAIAL_INTRINSIC void __faial_gap(const char *what);
__FAIAL_INTRINSIC void __faial_halt();

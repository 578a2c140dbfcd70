// The intrinsics: functions with no body, which the frontend knows by name and lowers to one IR node each.
// Every other built-in header is plain CUDA written over these. `Scalar` is always a scalar type.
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
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_shuffle(unsigned mask, Scalar value, unsigned lane);
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_shuffle_active(Scalar value, unsigned lane);
__FAIAL_INTRINSIC unsigned __faial_ballot(unsigned mask, bool);
__FAIAL_INTRINSIC unsigned __faial_ballot_active(bool);
template <class Scalar> __FAIAL_INTRINSIC unsigned __faial_match(unsigned mask, Scalar value);
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_reduce(__faial_op, unsigned mask, Scalar value);

// Relaxed atomics; each returns the old value.
template <class Scalar>
__FAIAL_INTRINSIC Scalar __faial_atomic(__faial_op, __faial_scope, Scalar *address, Scalar operand);
template <class Scalar>
__FAIAL_INTRINSIC Scalar __faial_atomic_cas(__faial_scope, Scalar *address, Scalar expected, Scalar desired);
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_atomic_load(__faial_scope, const Scalar *address);

// Byte ranges.
__FAIAL_INTRINSIC void __faial_copy(void *to, const void *from, unsigned long bytes);
__FAIAL_INTRINSIC void __faial_fill(void *to, unsigned char value, unsigned long bytes);
__FAIAL_INTRINSIC void __faial_aligned(const void *address, unsigned long constant_bytes);
__FAIAL_INTRINSIC void __faial_async_copy(void *to, const void *from, unsigned long bytes);
__FAIAL_INTRINSIC void __faial_async_commit();
__FAIAL_INTRINSIC void __faial_async_wait(unsigned pending);

// Pure operations. The name passed to `__faial_math` is a string literal that `MathFn::named` knows.
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_math(const char *name, Scalar);
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_math(const char *name, Scalar, Scalar);
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_math(const char *name, Scalar, Scalar, Scalar);
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_minimum(Scalar, Scalar);
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_maximum(Scalar, Scalar);
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_mul_high(Scalar, Scalar);
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_popcount(Scalar);
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_leading_zeros(Scalar);
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_trailing_zeros(Scalar);
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_reverse_bits(Scalar);
template <class To, class From> __FAIAL_INTRINSIC To __faial_reinterpret(From);

// The contract.
__FAIAL_INTRINSIC void __faial_requires(bool);
__FAIAL_INTRINSIC void __faial_assert(bool);
// Stands for a value that no IR can express. An assumption whose condition calls it is dropped whole.
template <class Scalar> __FAIAL_INTRINSIC Scalar __faial_inexpressible();

// What is not modelled. `what` is a string literal for the report. A havoc may be of a class type.
template <class Value> __FAIAL_INTRINSIC Value __faial_havoc(const char *what);
__FAIAL_INTRINSIC void __faial_gap(const char *what);
__FAIAL_INTRINSIC void __faial_halt();

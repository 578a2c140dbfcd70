// Assumptions, and the annotations of GPUVerify, Faial and GKLEE.
#pragma once

#define __requires(...) __faial_requires(static_cast<bool>(__VA_ARGS__))
#define __assert(...) __faial_assert(static_cast<bool>(__VA_ARGS__))
#define __assume(...) __faial_assert(static_cast<bool>(__VA_ARGS__))
#define klee_assume(...) __faial_assert(static_cast<bool>(__VA_ARGS__))
#define __trap() __faial_assert(false)
#define __brkpt() ((void)0)

#define __implies(premise, conclusion) (!(premise) || (conclusion))
#define __is_pow2(number) (((number) & ((number) - 1)) == 0)
#define __mod_pow2(number, modulus) ((number) & ((modulus) - 1))
#define __add_noovfl(left, right) ((unsigned long)(unsigned)(left) + (unsigned)(right) <= 0xffffffffUL)

// Hints for other provers. Their operands are never parsed.
#define __invariant(...) ((void)0)
#define __global_invariant(...) ((void)0)
#define __candidate_invariant(...) ((void)0)
#define __candidate_global_invariant(...) ((void)0)
#define __function_wide_invariant(...) ((void)0)
#define __ensures(...) ((void)0)
#define __global_ensures(...) ((void)0)
// Pointers inside a kernel's arguments alias nothing by default.
#define __requires_fresh_array(...) ((void)0)

// Predicates over GPUVerify's second thread and its log of accesses.
#define __enabled() __faial_inexpressible<bool>()
#define __uniform_int(...) __faial_inexpressible<bool>()
#define __uniform_bool(...) __faial_inexpressible<bool>()
#define __distinct_int(...) __faial_inexpressible<bool>()
#define __distinct_bool(...) __faial_inexpressible<bool>()
#define __other_int(...) __faial_inexpressible<int>()
#define __other_bool(...) __faial_inexpressible<bool>()
#define __no_read(...) __faial_inexpressible<bool>()
#define __no_write(...) __faial_inexpressible<bool>()
#define __read_implies(...) __faial_inexpressible<bool>()
#define __write_implies(...) __faial_inexpressible<bool>()
#define __read_offset_bytes(...) __faial_inexpressible<size_t>()
#define __write_offset_bytes(...) __faial_inexpressible<size_t>()
#define __ptr_offset_bytes(...) __faial_inexpressible<size_t>()
#define __read(...) __faial_inexpressible<bool>()
// libstdc++ has a function `__write` with three parameters, which must come through unchanged.
#define __FAIAL_FOURTH(first, second, third, fourth, ...) fourth
#define __write(...) __FAIAL_FOURTH(__VA_ARGS__, __write(__VA_ARGS__), , __faial_inexpressible<bool>(), )

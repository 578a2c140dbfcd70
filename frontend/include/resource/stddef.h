// Stands in for clang's header. The C library includes it many times, so it has no guard and defines all each time.
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __WINT_TYPE__ wint_t;
#undef NULL
#define NULL __null
#undef offsetof
#define offsetof(type, member) __builtin_offsetof(type, member)
#ifndef __FAIAL_MAX_ALIGN
#define __FAIAL_MAX_ALIGN
typedef struct { alignas(16) char bytes[32]; } max_align_t;
typedef decltype(nullptr) nullptr_t;
#endif
#undef __need_size_t
#undef __need_ptrdiff_t
#undef __need_wchar_t
#undef __need_wint_t
#undef __need_NULL

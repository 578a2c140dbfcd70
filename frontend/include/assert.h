// An assertion is an assumption. As in C, each inclusion looks at `NDEBUG` again.
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
// The test is for `constexpr` functions. The frontend folds it away.
#define assert(...) (__builtin_is_constant_evaluated() ? (void)0 : __faial_assert(static_cast<bool>(__VA_ARGS__)))
#endif

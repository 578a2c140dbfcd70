// An assertion is an assumption. As in C, each inclusion looks at `NDEBUG` again.
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) __faial_assert(static_cast<bool>(__VA_ARGS__))
#endif

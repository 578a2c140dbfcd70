// PyTorch's checks, which are assumptions, and its dispatch macros, which instantiate a body for each scalar type.
#pragma once

#include <faial/torch/tensor.h>

#define TORCH_CHECK(condition, ...) __faial_assert(static_cast<bool>(condition))
#define TORCH_CHECK_VALUE TORCH_CHECK
#define TORCH_CHECK_TYPE TORCH_CHECK
#define TORCH_CHECK_INDEX TORCH_CHECK
#define TORCH_CHECK_ARG TORCH_CHECK
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define AT_ASSERT TORCH_CHECK
#define AT_ASSERTM TORCH_CHECK
#define TORCH_CHECK_EQ(a, b) TORCH_CHECK((a) == (b))
#define TORCH_CHECK_NE(a, b) TORCH_CHECK((a) != (b))
#define TORCH_CHECK_LE(a, b) TORCH_CHECK((a) <= (b))
#define TORCH_CHECK_LT(a, b) TORCH_CHECK((a) < (b))
#define TORCH_CHECK_GE(a, b) TORCH_CHECK((a) >= (b))
#define TORCH_CHECK_GT(a, b) TORCH_CHECK((a) > (b))
#define AT_ERROR(...) __faial_assert(false)
#define TORCH_WARN(...) ((void)0)
#define TORCH_WARN_ONCE(...) ((void)0)
#define AT_CUDA_CHECK(...) ((void)(__VA_ARGS__))
#define C10_CUDA_CHECK AT_CUDA_CHECK
#define C10_CUDA_CHECK_WARN AT_CUDA_CHECK
#define THCudaCheck AT_CUDA_CHECK
#define C10_CUDA_KERNEL_LAUNCH_CHECK() ((void)0)

// Bindings become templates that nothing instantiates.
#define __FAIAL_PASTE(a, b) a##b
#define __FAIAL_BINDING(line, module) template <class Module> void __FAIAL_PASTE(__faial_binding, line)(Module &module)
#define PYBIND11_MODULE(name, module) __FAIAL_BINDING(__LINE__, module)
#define TORCH_LIBRARY(name, module) __FAIAL_BINDING(__LINE__, module)
#define TORCH_LIBRARY_FRAGMENT(name, module) __FAIAL_BINDING(__LINE__, module)
#define TORCH_LIBRARY_IMPL(name, key, module) __FAIAL_BINDING(__LINE__, module)

#define AT_DISPATCH_SWITCH(type, name, ...)                                                                            \
  [&] {                                                                                                                \
    switch (at::ScalarType(type)) {                                                                                    \
      __VA_ARGS__                                                                                                      \
    default:                                                                                                           \
      __faial_assert(false);                                                                                           \
    }                                                                                                                  \
  }()
#define AT_PRIVATE_CASE_TYPE_USING_HINT(kind, alias, ...)                                                              \
  case kind: {                                                                                                         \
    using alias = c10::impl::ScalarTypeToCPPTypeT<kind>;                                                               \
    return __VA_ARGS__();                                                                                              \
  }
#define AT_DISPATCH_CASE(kind, ...) AT_PRIVATE_CASE_TYPE_USING_HINT(kind, scalar_t, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES(...)                                                                           \
  AT_DISPATCH_CASE(at::kFloat, __VA_ARGS__) AT_DISPATCH_CASE(at::kDouble, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...)                                                                   \
  AT_DISPATCH_CASE(at::kHalf, __VA_ARGS__) AT_DISPATCH_CASE(at::kBFloat16, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...)                                                                           \
  AT_DISPATCH_CASE(at::kByte, __VA_ARGS__)                                                                             \
  AT_DISPATCH_CASE(at::kChar, __VA_ARGS__) AT_DISPATCH_CASE(at::kShort, __VA_ARGS__)                                   \
  AT_DISPATCH_CASE(at::kInt, __VA_ARGS__) AT_DISPATCH_CASE(at::kLong, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...)                                                                                \
  AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__)

// A family of types, and up to three more.
#define __FAIAL_DISPATCH0(family, type, name, ...) AT_DISPATCH_SWITCH(type, name, family(__VA_ARGS__))
#define __FAIAL_DISPATCH1(family, a, type, name, ...)                                                                  \
  AT_DISPATCH_SWITCH(type, name, family(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__))
#define __FAIAL_DISPATCH2(family, a, b, type, name, ...)                                                               \
  AT_DISPATCH_SWITCH(type, name, family(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__) AT_DISPATCH_CASE(b, __VA_ARGS__))
#define __FAIAL_DISPATCH3(family, a, b, c, type, name, ...)                                                            \
  AT_DISPATCH_SWITCH(type, name, family(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__) AT_DISPATCH_CASE(b, __VA_ARGS__) \
                                     AT_DISPATCH_CASE(c, __VA_ARGS__))

#define AT_DISPATCH_FLOATING_TYPES(...) __FAIAL_DISPATCH0(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(...) __FAIAL_DISPATCH1(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(...) __FAIAL_DISPATCH2(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND3(...) __FAIAL_DISPATCH3(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(...) __FAIAL_DISPATCH0(AT_DISPATCH_CASE_INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND(...) __FAIAL_DISPATCH1(AT_DISPATCH_CASE_INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND2(...) __FAIAL_DISPATCH2(AT_DISPATCH_CASE_INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND3(...) __FAIAL_DISPATCH3(AT_DISPATCH_CASE_INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(...) __FAIAL_DISPATCH0(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(...) __FAIAL_DISPATCH1(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(...) __FAIAL_DISPATCH2(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(...) __FAIAL_DISPATCH3(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(...) __FAIAL_DISPATCH0(AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...) AT_DISPATCH_FLOATING_TYPES_AND(at::kHalf, __VA_ARGS__)
#define AT_DISPATCH_INDEX_TYPES(type, name, ...)                                                                       \
  AT_DISPATCH_SWITCH(type, name, AT_PRIVATE_CASE_TYPE_USING_HINT(at::kInt, index_t, __VA_ARGS__)                       \
                                     AT_PRIVATE_CASE_TYPE_USING_HINT(at::kLong, index_t, __VA_ARGS__))

// The second version lists its types, up to eight, after the body.
#define AT_WRAP(...) __VA_ARGS__
#define AT_EXPAND(...) __VA_ARGS__
#define AT_FLOATING_TYPES at::kFloat, at::kDouble
#define AT_INTEGRAL_TYPES at::kByte, at::kChar, at::kShort, at::kInt, at::kLong
#define AT_ALL_TYPES AT_FLOATING_TYPES, AT_INTEGRAL_TYPES
#define AT_DISPATCH_V2(type, name, body, ...) AT_DISPATCH_SWITCH(type, name, __FAIAL_CASES8((body), __VA_ARGS__))
#define __FAIAL_CASES8(body, kind, ...) AT_DISPATCH_CASE(kind, body) __VA_OPT__(__FAIAL_CASES7(body, __VA_ARGS__))
#define __FAIAL_CASES7(body, kind, ...) AT_DISPATCH_CASE(kind, body) __VA_OPT__(__FAIAL_CASES6(body, __VA_ARGS__))
#define __FAIAL_CASES6(body, kind, ...) AT_DISPATCH_CASE(kind, body) __VA_OPT__(__FAIAL_CASES5(body, __VA_ARGS__))
#define __FAIAL_CASES5(body, kind, ...) AT_DISPATCH_CASE(kind, body) __VA_OPT__(__FAIAL_CASES4(body, __VA_ARGS__))
#define __FAIAL_CASES4(body, kind, ...) AT_DISPATCH_CASE(kind, body) __VA_OPT__(__FAIAL_CASES3(body, __VA_ARGS__))
#define __FAIAL_CASES3(body, kind, ...) AT_DISPATCH_CASE(kind, body) __VA_OPT__(__FAIAL_CASES2(body, __VA_ARGS__))
#define __FAIAL_CASES2(body, kind, ...) AT_DISPATCH_CASE(kind, body) __VA_OPT__(__FAIAL_CASES1(body, __VA_ARGS__))
#define __FAIAL_CASES1(body, kind) AT_DISPATCH_CASE(kind, body)

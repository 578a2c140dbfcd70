// Thrust's containers, declared only, so that the host code around a launch compiles.
#pragma once

#include <cuda_runtime.h>
#include <vector>

namespace thrust {

template <class Value> struct device_ptr {
  Value *pointer;

  device_ptr();
  explicit device_ptr(Value *);
  Value *get() const;
  Value &operator*() const;
  Value &operator[](ptrdiff_t) const;
  device_ptr operator+(ptrdiff_t) const;
  ptrdiff_t operator-(device_ptr) const;
};
template <class Value> device_ptr<Value> device_pointer_cast(Value *);
template <class Value> Value *raw_pointer_cast(device_ptr<Value>);
template <class Value> Value *raw_pointer_cast(Value *);

template <class Value, class Pointer> struct __vector {
  template <class... Arguments> __vector(const Arguments &...);
  size_t size() const;
  bool empty() const;
  Pointer data() const;
  Pointer begin() const;
  Pointer end() const;
  Value &operator[](size_t) const;
  Value &back() const;
  __FAIAL_HOST_API(void, resize)
  __FAIAL_HOST_API(void, push_back)
  __FAIAL_HOST_API(void, clear)
};
template <class Value> using device_vector = __vector<Value, device_ptr<Value>>;
template <class Value> using host_vector = __vector<Value, Value *>;

__FAIAL_HOST_API(void, copy)
__FAIAL_HOST_API(void, fill)
__FAIAL_HOST_API(void, generate)
__FAIAL_HOST_API(void, sequence)
__FAIAL_HOST_API(void, sort)
__FAIAL_HOST_API(void, sort_by_key)
__FAIAL_HOST_API(void, transform)
__FAIAL_HOST_API(void, for_each)
__FAIAL_HOST_API(void, inclusive_scan)
__FAIAL_HOST_API(void, exclusive_scan)

} // namespace thrust

// PyTorch's accessors: a pointer with sizes and strides, indexed one dimension at a time.
#pragma once

#include <faial/torch/scalars.h>

namespace at {

template <class Value> struct DefaultPtrTraits { typedef Value *PtrType; };
template <class Value> struct RestrictPtrTraits { typedef Value *PtrType; };

#define __FAIAL_ACCESSOR_MEMBERS                                                                                       \
  __FAIAL_BOTH Index size(Index dimension) const { return sizes_[dimension]; }                                         \
  __FAIAL_BOTH Index stride(Index dimension) const { return strides_[dimension]; }                                     \
  __FAIAL_BOTH Value *data() const { return data_; }                                                                   \
  __FAIAL_BOTH decltype(auto) operator[](Index i) const {                                                              \
    if constexpr (Rank == 1) return data_[strides_[0] * i];                                                            \
    else return TensorAccessor<Value, Rank - 1, Traits, Index>{data_ + strides_[0] * i, sizes_ + 1, strides_ + 1};     \
  }

template <class Value, size_t Rank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
struct TensorAccessor {
  Value *data_;
  const Index *sizes_, *strides_;
  __FAIAL_ACCESSOR_MEMBERS
};

template <class Value, size_t Rank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
struct GenericPackedTensorAccessor {
  Value *data_;
  Index sizes_[Rank], strides_[Rank];
  __FAIAL_ACCESSOR_MEMBERS
};

template <class Value, size_t Rank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<Value, Rank, Traits, Index>;
template <class Value, size_t Rank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<Value, Rank, Traits, int32_t>;
template <class Value, size_t Rank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<Value, Rank, Traits, int64_t>;

} // namespace at

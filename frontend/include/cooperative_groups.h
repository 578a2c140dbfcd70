// Cooperative groups: the block, the grid and tiles of a warp. Other groups are unknown, and waiting for one is a gap.
#pragma once
#define _COOPERATIVE_GROUPS_H_

#include <faial/shuffle_any.h>

namespace cooperative_groups {

// Any group, for code that takes one of several kinds. It has no other state, so a group may be sliced to it.
class thread_group {
public:
  enum __kind { __block, __grid, __tile, __other };
  __kind __which;
  unsigned __width;

  __device__ thread_group(__kind which, unsigned width) : __which(which), __width(width) {}
  __device__ void sync() const {
    if (__which == __block) __faial_barrier(__faial_block);
    else if (__which == __grid) __faial_barrier(__faial_grid);
    else if ((__which == __tile) & (__width <= 32)) __faial_warp_barrier(__faial_segment_mask(__width));
    else __faial_gap("a barrier of a group that is not a block, a grid or a tile of a warp");
  }
  __device__ unsigned long long size() const { return num_threads(); }
  __device__ inline unsigned long long num_threads() const;
  __device__ inline unsigned long long thread_rank() const;
};

class thread_block : public thread_group {
public:
  __device__ thread_block() : thread_group(__block, 0) {}
  static __device__ void sync() { __faial_barrier(__faial_block); }
  static __device__ unsigned thread_rank() { return __faial_thread_rank(); }
  static __device__ unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  static __device__ unsigned size() { return num_threads(); }
  static __device__ dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
  static __device__ dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
  static __device__ dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
  static __device__ dim3 group_dim() { return dim_threads(); }
};

class grid_group : public thread_group {
public:
  __device__ grid_group() : thread_group(__grid, 0) {}
  static __device__ bool is_valid() { return true; }
  static __device__ void sync() { __faial_barrier(__faial_grid); }
  static __device__ unsigned long long block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + (unsigned long long)gridDim.y * blockIdx.z);
  }
  static __device__ unsigned long long num_blocks() { return (unsigned long long)gridDim.x * gridDim.y * gridDim.z; }
  static __device__ unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + __faial_thread_rank();
  }
  static __device__ unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
  static __device__ unsigned long long size() { return num_threads(); }
  static __device__ dim3 block_index() { return thread_block::group_index(); }
  static __device__ dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
  static __device__ dim3 group_dim() { return dim_blocks(); }
};

__device__ inline unsigned long long thread_group::num_threads() const {
  return __which == __block ? thread_block::size() : __which == __grid ? grid_group::size() : __width;
}
__device__ inline unsigned long long thread_group::thread_rank() const {
  if (__which == __other) return __faial_havoc<unsigned>("a rank in a coalesced group");
  if (__which == __tile) return __faial_thread_rank() % __width;
  return __which == __block ? __faial_thread_rank() : grid_group::thread_rank();
}

template <unsigned Size, class Parent = void> class thread_block_tile : public thread_group {
public:
  unsigned __parent_size;

  __device__ explicit thread_block_tile(unsigned parent_size)
      : thread_group(__tile, Size), __parent_size(parent_size) {}
  template <class Other>
  __device__ thread_block_tile(const thread_block_tile<Size, Other> &other)
      : thread_group(__tile, Size), __parent_size(other.__parent_size) {}

  static __device__ unsigned __mask() {
    if constexpr (Size > 32) __faial_gap("a collective of a tile that is wider than a warp");
    return __faial_segment_mask(Size);
  }
  static __device__ void sync() { __faial_warp_barrier(__mask()); }
  static __device__ unsigned thread_rank() { return __faial_thread_rank() % Size; }
  static __device__ constexpr unsigned num_threads() { return Size; }
  static __device__ constexpr unsigned size() { return Size; }
  __device__ unsigned meta_group_size() const {
    return ((__parent_size ? __parent_size : thread_block::size()) + Size - 1) / Size;
  }
  __device__ unsigned meta_group_rank() const {
    return (__parent_size ? __faial_thread_rank() % __parent_size : __faial_thread_rank()) / Size;
  }

  template <class Value> __device__ Value shfl(Value value, int source) const {
    return __faial_shuffle_any(__mask(), value, __faial_lane_at(source, Size));
  }
  template <class Value> __device__ Value shfl_up(Value value, unsigned delta) const {
    return __faial_shuffle_any(__mask(), value, __faial_lane_up(delta, Size));
  }
  template <class Value> __device__ Value shfl_down(Value value, unsigned delta) const {
    return __faial_shuffle_any(__mask(), value, __faial_lane_down(delta, Size));
  }
  template <class Value> __device__ Value shfl_xor(Value value, unsigned bits) const {
    return __faial_shuffle_any(__mask(), value, __faial_lane_xor(bits, Size));
  }
  __device__ int any(int vote) const { return __faial_ballot(__mask(), vote != 0) != 0; }
  __device__ int all(int vote) const { return __faial_ballot(__mask(), vote == 0) == 0; }
  __device__ unsigned ballot(int vote) const { return __faial_ballot(__mask(), vote != 0) >> __first_lane(); }
  template <class Value> __device__ unsigned match_any(Value value) const {
    return __faial_match(__mask(), value) >> __first_lane();
  }
  template <class Value> __device__ unsigned match_all(Value value, int &agreed) const {
    return __match_all_sync(__mask(), value, &agreed) >> __first_lane();
  }

private:
  static __device__ unsigned __first_lane() { return Size >= 32 ? 0 : __faial_lane() / Size * Size; }
};

// Its members are whichever threads the hardware has together, so all that it tells them is unknown.
class coalesced_group : public thread_group {
public:
  unsigned __rank;

  __device__ coalesced_group()
      : thread_group(__other, __faial_havoc<unsigned>("the size of a coalesced group") % 32 + 1),
        __rank(__faial_havoc<unsigned>("a rank in a coalesced group") % __width) {}
  __device__ unsigned thread_rank() const { return __rank; }
  __device__ unsigned num_threads() const { return __width; }
  __device__ unsigned size() const { return __width; }
  __device__ unsigned meta_group_rank() const { return __unknown(0u); }
  __device__ unsigned meta_group_size() const { return __unknown(0u); }
  template <class Value> __device__ Value shfl(Value value, unsigned) const { return __unknown(value); }
  template <class Value> __device__ Value shfl_up(Value value, int) const { return __unknown(value); }
  template <class Value> __device__ Value shfl_down(Value value, int) const { return __unknown(value); }
  __device__ int any(int) const { return __unknown(false); }
  __device__ int all(int) const { return __unknown(false); }
  __device__ unsigned ballot(int) const { return __unknown(0u); }
  template <class Value> __device__ unsigned match_any(Value) const { return __unknown(0u); }

  template <class Value> static __device__ Value __unknown(Value) {
    return __faial_havoc<Value>("a value from a coalesced group");
  }
};

template <unsigned MaxBlockSize = 1024> struct block_tile_memory { char unused; };

__device__ inline thread_block this_thread_block() { return thread_block(); }
template <unsigned MaxBlockSize> __device__ thread_block this_thread_block(block_tile_memory<MaxBlockSize> &) {
  return thread_block();
}
__device__ inline grid_group this_grid() { return grid_group(); }
__FAIAL_WEAK thread_block_tile<1> this_thread() { return thread_block_tile<1>(1); }
__device__ inline coalesced_group coalesced_threads() { return coalesced_group(); }

// A parent size of 0 stands for the block.
template <unsigned Size> __device__ thread_block_tile<Size, thread_block> tiled_partition(const thread_block &) {
  return thread_block_tile<Size, thread_block>(0);
}
template <unsigned Size, unsigned Outer, class Parent>
__device__ thread_block_tile<Size, thread_block_tile<Outer, Parent>>
tiled_partition(const thread_block_tile<Outer, Parent> &) {
  return thread_block_tile<Size, thread_block_tile<Outer, Parent>>(Outer);
}
__device__ inline thread_group tiled_partition(const thread_group &parent, unsigned size) {
  return thread_group(parent.__which == thread_group::__other ? thread_group::__other : thread_group::__tile, size);
}
__device__ inline coalesced_group tiled_partition(const coalesced_group &, unsigned) { return coalesced_group(); }
template <class Group> __device__ coalesced_group binary_partition(const Group &, bool) { return coalesced_group(); }
template <class Group, class Label> __device__ coalesced_group labeled_partition(const Group &, Label) {
  return coalesced_group();
}

template <class Group> __device__ void sync(const Group &group) { group.sync(); }
template <class Group> __device__ void synchronize(const Group &group) { group.sync(); }
template <class Group> __device__ auto thread_rank(const Group &group) -> decltype(group.thread_rank()) {
  return group.thread_rank();
}
template <class Group> __device__ auto group_size(const Group &group) -> decltype(group.size()) { return group.size(); }

} // namespace cooperative_groups

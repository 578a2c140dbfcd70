// A copy that a group shares. Which thread copies which byte is not specified; here they take turns by element.
#pragma once

#include <cooperative_groups.h>

template <class Group, class Element>
__device__ void __faial_group_copy(const Group &group, Element *to, const Element *from, size_t bytes) {
  typedef typename __faial_choose<__is_void(Element), char, Element>::type Unit;
  for (size_t at = group.thread_rank() * sizeof(Unit); at < bytes; at += group.size() * sizeof(Unit)) {
    __faial_async_copy((char *)to + at, (const char *)from + at, __faial_minimum(sizeof(Unit), bytes - at));
  }
}

namespace cooperative_groups {

template <class Group, class Element>
__device__ void memcpy_async(const Group &group, Element *to, const Element *from, size_t bytes) {
  __faial_group_copy(group, to, from, bytes);
  __faial_async_commit();
}
template <class Group, class Element>
__device__ void memcpy_async(const Group &group, Element *to, size_t room, const Element *from, size_t count) {
  memcpy_async(group, to, from, __faial_minimum(room, count) * sizeof(Element));
}
template <unsigned Pending, class Group> __device__ void wait_prior(const Group &group) {
  __faial_async_wait(Pending);
  group.sync();
}
template <class Group> __device__ void wait(const Group &group) { wait_prior<0>(group); }

} // namespace cooperative_groups

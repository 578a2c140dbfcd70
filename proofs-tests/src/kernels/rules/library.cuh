struct Pair { unsigned first, second; };
struct Steps { int at[3]; };
struct Guard { unsigned *target, value; __device__ ~Guard() { *target = value; } };
template <class T> struct View { T *data; int step; __device__ T &operator[](int i) const { return data[i * step]; } };
struct Cursor {
  unsigned *next;
  int step;
  __device__ Cursor(unsigned *start, int by) : next(start), step(by) {}
  __device__ void push(unsigned value) { *next = value; next += step; }
};
__device__ void wait_for_block() { __syncthreads(); }
__device__ void put(unsigned *array, long long index, unsigned value) { array[index] = value; }
__device__ void bump(unsigned &word, unsigned by) { word += by; }
__device__ void advance(int *index, int by) { *index += by; }
__device__ unsigned &at(unsigned *array, int index) { return *(array + index); }
__device__ int mirrored(int index, int count) { if (index >= count) return 0; return count - 1 - index; }
__device__ int first_multiple(int count, int of) { for (int i = 1; i < count; i++) if (i % of == 0) return i; return 0; }
template <class T> __device__ void exchange(T &a, T &b) { T old = a; a = b; b = old; }
template <int Count, class F> __device__ void repeat(F f) { for (int i = 0; i < Count; i++) f(i); }
template <int N> __device__ void fill(unsigned *p, unsigned x) { if constexpr (N > 0) { *p = x; fill<N - 1>(p + 1, x); } }

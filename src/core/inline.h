// For headers that both gcc and nvcc compile.
#pragma once

#ifdef __CUDACC__
#define FW_INLINE static __host__ __device__ __forceinline__
#define FW_KERNEL_INLINE static __device__ __forceinline__ // for functions over `lanes`
#define FW_UNROLL _Pragma("unroll")
#define FW_UNROLL_ON_GPU FW_UNROLL // for arrays that are registers there and memory on the CPU
#else
#define FW_INLINE static inline __attribute__((always_inline, unused))
#define FW_KERNEL_INLINE FW_INLINE
#define FW_UNROLL _Pragma("GCC unroll 32")
#define FW_UNROLL_ON_GPU
#endif

#define FW_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

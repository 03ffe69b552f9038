// `real` and `lanes`, the types that formulas are written in. For kernel sources only: FW_BITS is 32 or 64.
//
// Under gcc `lanes` is a vector of FW_LANES reals; under nvcc it is one real. Arithmetic and comparisons are
// C's operators, with any operand a `real`; a comparison gives a `lane_mask`, and masks combine with & and |.
// A lane's result never depends on the other lanes. Intrinsics stand only here, in lanes_stream.h and in
// lanes_hints.h.
#pragma once

#include "core/inline.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if FW_BITS == 64
typedef double real;
typedef int64_t real_bits;
#define FW_BY_PRECISION(single, double_) double_
#else
typedef float real;
typedef int32_t real_bits;
#define FW_BY_PRECISION(single, double_) single
#endif

#define REAL(literal) ((real)(literal))

#ifdef __CUDACC__

#define FW_LANES 1
#define LANES_NO_UNROLL _Pragma("unroll 1")
typedef real lanes;
typedef double double_lanes;
typedef float float_lanes;
typedef int int_lanes;
typedef real_bits lane_bits;
typedef bool lane_mask;

#define LANES_CONVERT(value, type) ((type)(value))

FW_KERNEL_INLINE lanes lanes_of(real value) {
  return value;
}

FW_KERNEL_INLINE lane_bits lanes_to_bits(lanes value) {
  return FW_BY_PRECISION(__float_as_int, __double_as_longlong)(value);
}

FW_KERNEL_INLINE lanes lanes_from_bits(lane_bits bits) {
  return FW_BY_PRECISION(__int_as_float, __longlong_as_double)(bits);
}

FW_KERNEL_INLINE lanes lanes_select(lane_mask mask, lanes if_true, lanes if_false) {
  return mask ? if_true : if_false;
}

FW_KERNEL_INLINE bool lanes_any(lane_mask mask) {
  return mask;
}

FW_KERNEL_INLINE lanes lanes_abs(lanes value) {
  return FW_BY_PRECISION(fabsf, fabs)(value);
}

FW_KERNEL_INLINE lanes lanes_sqrt(lanes value) {
  return FW_BY_PRECISION(sqrtf, sqrt)(value);
}

FW_KERNEL_INLINE lanes lanes_floor(lanes value) {
  return FW_BY_PRECISION(floorf, floor)(value);
}

FW_KERNEL_INLINE lanes lanes_indices(void) {
  return 0;
}

FW_KERNEL_INLINE real lanes_get(lanes value, int lane) {
  return value;
}

FW_KERNEL_INLINE lanes lanes_gather(const real *from, int_lanes indices) {
  return from[indices];
}

#define FW_ESTIMATE_BITS FW_BY_PRECISION(23, 20)
#define FW_PTX_(operation, result, value)                                                                    \
  FW_BY_PRECISION(asm(operation ".approx.ftz.f32 %0, %1;"                                                    \
                      : "=f"(result)                                                                         \
                      : "f"(value)),                                                                         \
                  asm(operation ".approx.ftz.f64 %0, %1;"                                                    \
                      : "=d"(result)                                                                         \
                      : "d"(value)))

FW_KERNEL_INLINE lanes lanes_estimate_rsqrt(lanes value) {
  lanes result;
  FW_PTX_("rsqrt", result, value);
  return result;
}

FW_KERNEL_INLINE lanes lanes_estimate_inverse(lanes value) {
  lanes result;
  FW_PTX_("rcp", result, value);
  return result;
}

#else

#if defined(__AVX512F__)
#define FW_VECTOR_BYTES 64
#define FW_X86_(operation) FW_BY_PRECISION(_mm512_##operation##_ps, _mm512_##operation##_pd)
#elif defined(__AVX2__)
#define FW_VECTOR_BYTES 32
#define FW_X86_(operation) FW_BY_PRECISION(_mm256_##operation##_ps, _mm256_##operation##_pd)
#else
#define FW_VECTOR_BYTES 16
#endif
#ifdef FW_X86_
#include <immintrin.h>
#endif

#define LANES_NO_UNROLL
#define FW_LANES (FW_VECTOR_BYTES * 8 / FW_BITS)
typedef real lanes __attribute__((vector_size(FW_VECTOR_BYTES)));
typedef double double_lanes __attribute__((vector_size(FW_LANES * 8)));
typedef float float_lanes __attribute__((vector_size(FW_LANES * 4)));
typedef int int_lanes __attribute__((vector_size(FW_LANES * 4)));
typedef real_bits lane_bits __attribute__((vector_size(FW_VECTOR_BYTES)));
typedef lane_bits lane_mask;

#define LANES_CONVERT(value, type) __builtin_convertvector(value, type)

FW_INLINE lanes lanes_of(real value) {
  return value - (lanes){0};
}

FW_INLINE lane_bits lanes_to_bits(lanes value) {
  return (lane_bits)value;
}

FW_INLINE lanes lanes_from_bits(lane_bits bits) {
  return (lanes)bits;
}

FW_INLINE lanes lanes_select(lane_mask mask, lanes if_true, lanes if_false) {
  return (lanes)((mask & (lane_bits)if_true) | (~mask & (lane_bits)if_false));
}

FW_INLINE bool lanes_any(lane_mask mask) {
#if defined(__AVX512F__)
  return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
#elif defined(__AVX2__)
  return !_mm256_testz_si256((__m256i)mask, (__m256i)mask);
#else
  real_bits any = 0;
  for (int lane = 0; lane < FW_LANES; lane++)
    any |= mask[lane];
  return any != 0;
#endif
}

FW_INLINE lanes lanes_abs(lanes value) {
  return (lanes)((lane_bits)value & FW_BY_PRECISION(INT32_MAX, INT64_MAX));
}

FW_INLINE lanes lanes_sqrt(lanes value) {
#ifdef FW_X86_
  return FW_X86_(sqrt)(value);
#else
  for (int lane = 0; lane < FW_LANES; lane++)
    value[lane] = FW_BY_PRECISION(sqrtf, sqrt)(value[lane]);
  return value;
#endif
}

FW_INLINE lanes lanes_floor(lanes value) {
#ifdef FW_X86_
  return FW_X86_(floor)(value);
#else
  for (int lane = 0; lane < FW_LANES; lane++)
    value[lane] = FW_BY_PRECISION(floorf, floor)(value[lane]);
  return value;
#endif
}

// 0, 1, 2, ...
FW_INLINE lanes lanes_indices(void) {
  lanes indices;
  FW_UNROLL
  for (int lane = 0; lane < FW_LANES; lane++)
    indices[lane] = (real)lane;
  return indices;
}

FW_INLINE real lanes_get(lanes value, int lane) {
  return value[lane];
}

// The FW_LANES values from lane `first` on, of two vectors laid end to end. For the CPU only.
FW_INLINE lanes lanes_shifted(lanes low, lanes high, int first) {
#ifdef __clang__
  const lanes both[2] = {low, high};
  memcpy(&low, (const real *)both + first, sizeof low);
  return low;
#else
  return __builtin_shuffle(low, high, LANES_CONVERT(lanes_indices(), lane_bits) + first);
#endif
}

FW_INLINE lanes lanes_gather(const real *from, int_lanes indices) {
  lanes value;
  FW_UNROLL
  for (int lane = 0; lane < FW_LANES; lane++)
    value[lane] = from[indices[lane]];
  return value;
}

#ifdef __AVX512F__
#define FW_ESTIMATE_BITS 14
#define lanes_estimate_rsqrt(value) FW_X86_(rsqrt14)(value)
#define lanes_estimate_inverse(value) FW_X86_(rcp14)(value)
#else
#define FW_ESTIMATE_BITS FW_BITS
#define lanes_estimate_rsqrt(value) (1 / lanes_sqrt(value))
#define lanes_estimate_inverse(value) (1 / (value))
#endif

#endif

// FW_LANES values from or to memory of any alignment.
FW_KERNEL_INLINE lanes lanes_load(const real *from) {
#ifdef __CUDACC__
  return *from;
#else
  lanes value;
  memcpy(&value, from, sizeof value);
  return value;
#endif
}

FW_KERNEL_INLINE lanes lanes_load_doubles(const double *from) {
#ifdef __CUDACC__
  return (real)*from;
#else
  double_lanes value;
  memcpy(&value, from, sizeof value);
  return LANES_CONVERT(value, lanes);
#endif
}

// Stores the first `count` lanes, as doubles, floats, ints or reals.
#ifdef __CUDACC__
#define LANES_STORE_AS_(type, to, value, count) *(to) = (type)(value)
#else
#define LANES_STORE_AS_(type, to, value, count)                                                              \
  const type##_lanes converted = LANES_CONVERT(value, type##_lanes);                                         \
  if ((count) >= FW_LANES)                                                                                   \
    memcpy(to, &converted, sizeof converted);                                                                \
  else                                                                                                       \
    memcpy(to, &converted, (size_t)(count) * sizeof(type))
#endif

FW_KERNEL_INLINE void lanes_store_doubles(double *to, lanes value, int count) {
  LANES_STORE_AS_(double, to, value, count);
}

FW_KERNEL_INLINE void lanes_store_floats(float *to, lanes value, int count) {
  LANES_STORE_AS_(float, to, value, count);
}

FW_KERNEL_INLINE void lanes_store_ints(int *to, lanes value, int count) {
  LANES_STORE_AS_(int, to, value, count);
}

FW_KERNEL_INLINE void lanes_store(real *to, lanes value, int count) {
  FW_BY_PRECISION(lanes_store_floats, lanes_store_doubles)(to, value, count);
}

// Where either is NaN, these two give `other`.
FW_KERNEL_INLINE lanes lanes_min(lanes value, lanes other) {
  return lanes_select(value < other, value, other);
}

FW_KERNEL_INLINE lanes lanes_max(lanes value, lanes other) {
  return lanes_select(value > other, value, other);
}

#define FW_MANTISSA_BITS FW_BY_PRECISION(23, 52)

// 1/sqrt and 1/x of finite, normal numbers, good to about two roundings: the hardware's estimate, and as many
// terms of the series in its residual as the precision needs.
FW_KERNEL_INLINE lanes lanes_rsqrt(lanes value) {
  const lanes y = lanes_estimate_rsqrt(value);
  if (FW_ESTIMATE_BITS >= FW_MANTISSA_BITS)
    return y;
  const lanes e = 1 - value * y * y;
  if (2 * FW_ESTIMATE_BITS >= FW_MANTISSA_BITS)
    return y + y * e * REAL(0.5);
  if (3 * FW_ESTIMATE_BITS >= FW_MANTISSA_BITS)
    return y + y * e * (REAL(0.5) + e * REAL(0.375));
  return y + y * e * (REAL(0.5) + e * (REAL(0.375) + e * REAL(0.3125)));
}

FW_KERNEL_INLINE lanes lanes_inverse(lanes value) {
  const lanes y = lanes_estimate_inverse(value);
  if (FW_ESTIMATE_BITS >= FW_MANTISSA_BITS)
    return y;
  const lanes e = 1 - value * y;
  if (2 * FW_ESTIMATE_BITS >= FW_MANTISSA_BITS)
    return y + y * e;
  if (3 * FW_ESTIMATE_BITS >= FW_MANTISSA_BITS)
    return y + y * (e + e * e);
  const lanes closer = y + y * e;
  return closer + closer * (e * e);
}

// The square root of a positive, finite, normal number, by the faster of the two ways.
FW_KERNEL_INLINE lanes lanes_normal_sqrt(lanes value) {
  return FW_ESTIMATE_BITS < FW_BITS ? value * lanes_rsqrt(value) : lanes_sqrt(value);
}

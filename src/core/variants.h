// Kernel sources are compiled once for each instruction set and precision, and one copy is picked at run
// time.
//
//   kernels.h       struct x_kernels {...};  FW_DECLARE_KERNELS(x_kernels);
//   kernel source   FW_DEFINE_KERNELS(x_kernels) = {...};
//   solver          FW_PICK_KERNELS(x_kernels, device->instructions, FW_DOUBLE)
#pragma once

enum fw_instructions { FW_BASELINE, FW_AVX2, FW_AVX512, FW_CUDA };
enum fw_precision { FW_SINGLE, FW_DOUBLE };

#ifdef __cplusplus
#define FW_EXTERN extern "C"
#define FW_EXPORT extern "C"
#else
#define FW_EXTERN extern
#define FW_EXPORT
#endif

// Weak, since a build may leave variants out; no device is ever chosen for one of those.
#define FW_DECLARE_PRECISIONS_(table, set)                                                                   \
  FW_EXTERN const struct table table##_##set##_32 __attribute__((weak));                                     \
  FW_EXTERN const struct table table##_##set##_64 __attribute__((weak))
#define FW_DECLARE_KERNELS(table)                                                                            \
  FW_DECLARE_PRECISIONS_(table, baseline);                                                                   \
  FW_DECLARE_PRECISIONS_(table, avx2);                                                                       \
  FW_DECLARE_PRECISIONS_(table, avx512);                                                                     \
  FW_DECLARE_PRECISIONS_(table, cuda)

#define FW_PICK_KERNELS(table, instructions, precision)                                                      \
  ((const struct table *const[][2]){{&table##_baseline_32, &table##_baseline_64},                            \
                                    {&table##_avx2_32, &table##_avx2_64},                                    \
                                    {&table##_avx512_32, &table##_avx512_64},                                \
                                    {&table##_cuda_32, &table##_cuda_64}}[instructions][precision])

// FW_VARIANT is set by the build, to avx2_64 for example.
#define FW_JOIN_(name, variant) name##_##variant
#define FW_JOIN(name, variant) FW_JOIN_(name, variant)
#define FW_DEFINE_KERNELS(table) FW_EXPORT const struct table FW_JOIN(table, FW_VARIANT)

// The GPU's kernel table. Halos are read through the cache, since all threads of a warp read the same one.
#include "cuda/lens/pixels.cuh"
#include "cuda/lens/refine.cuh"

#if FW_BITS == 64
#include "cuda/lens/lists.cuh"

FW_DEFINE_KERNELS(lens_kernels) = {refine, fill_pixels, redo_pixels, fill_points};
#else
FW_DEFINE_KERNELS(lens_kernels) = {refine, fill_pixels};
#endif

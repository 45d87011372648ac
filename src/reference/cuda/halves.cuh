#pragma once

// Prepares float32 values for the tensor cores, as a high and a low float16 that together hold 22 bits.
// Values are first scaled by a power of two that puts the largest near the top of float16's range, so an
// outlier costs its neighbours no precision until they are 2^17 times smaller.

#include "reference/cuda/warp.cuh"

#include <cuda/std/array>
#include <cuda_fp16.h>

namespace assay::reference::cuda {

/// Kernels use CUDA's array, because the assertions of std::array call host code.
template <typename T, std::size_t Count>
using Array = ::cuda::std::array<T, Count>;

/// After scaling, the largest value lies between 2 to this power and twice that.
constexpr int k_top_exponent = 14;

/// The halves of two values. Each word has the first value's in its lower 16 bits.
struct SplitPair {
  unsigned high;
  unsigned low;
};

__device__ inline SplitPair split_pair(float first, float second) {
  const __half2 high = __floats2half2_rn(first, second);
  const __half2 low = __floats2half2_rn(first - __low2float(high), second - __high2float(high));
  return {model::same_bits<unsigned, __half2_raw>(high), model::same_bits<unsigned, __half2_raw>(low)};
}

/// Returns the power of two by which to multiply values whose largest magnitude is `most`.
__device__ inline float scale_for(float most) {
  return ldexpf(1, most > 0 ? max(-100, min(100, k_top_exponent - ilogbf(most))) : 0);
}

/// Returns the largest of the threads' values. Every thread of the block must call it, once in a kernel.
__device__ inline float largest_in_block(float own) {
  __shared__ float of_warps[k_lanes];
  const Warp team{static_cast<int>(threadIdx.x % k_lanes)};
  const float most = team.largest(k_lanes, [=](Index) { return own; });
  team.once([&] { of_warps[threadIdx.x / k_lanes] = most; });
  __syncthreads();
  return team.largest(blockDim.x / k_lanes, [&](Index warp) { return of_warps[warp]; });
}

} // namespace assay::reference::cuda

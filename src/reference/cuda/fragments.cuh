#pragma once

// Multiplies small float32 matrices within one warp, as three products of their halves on the tensor cores.
// Each lane holds the parts of a matrix that the instruction mma.m16n8k16 gives it. With g = lane / 4 and
// t = 2 (lane % 4), they are given at each type below.

#include "reference/cuda/halves.cuh"

namespace assay::reference::cuda {

constexpr int k_fragment_rows = 16;
constexpr int k_fragment_depth = 16;
constexpr int k_fragment_columns = 8;

/// 16 rows by a depth of 16. The pairs start at (g, t), (g + 8, t), (g, t + 8) and (g + 8, t + 8).
using LeftFragment = Array<SplitPair, 4>;

/// A depth of 16 by 8 columns. The pairs run down column g, from depths t and t + 8. Their halves are stored
/// in the order in which the instruction wants its registers.
struct alignas(16) RightFragment {
  uint2 high;
  uint2 low;
};

/// 16 rows by 8 columns. The values are at (g, t), (g, t + 1), (g + 8, t) and (g + 8, t + 1).
using ResultFragment = Array<float, 4>;

__device__ __forceinline__ void multiply_add(ResultFragment& sum, uint4 left, uint2 right) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y));
#elif defined(__CUDA_ARCH__)
  // Turing's instruction has half the depth.
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};"
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y));
#endif
}

/// Multiplies a row of `Steps` fragments by `Columns` columns of them. `right` points to this lane's part of
/// the first, and is ordered by column, then step, then lane. The cores truncate as they add, so the small
/// terms are summed apart from the large ones.
template <std::size_t Columns, std::size_t Steps>
__device__ __forceinline__ Array<ResultFragment, Columns>
multiply_fragments(const Array<LeftFragment, Steps>& left, const RightFragment* right) {
  Array<ResultFragment, Columns> large{};
  Array<ResultFragment, Columns> small{};
#pragma unroll
  for (std::size_t step = 0; step < Steps; ++step) {
    const LeftFragment& own = left[step];
    const uint4 high{own[0].high, own[1].high, own[2].high, own[3].high};
    const uint4 low{own[0].low, own[1].low, own[2].low, own[3].low};
#pragma unroll
    for (std::size_t column = 0; column < Columns; ++column) {
      const RightFragment other = right[((column * Steps) + step) * k_lanes];
      multiply_add(small[column], low, other.high);
      multiply_add(large[column], high, other.high);
      multiply_add(small[column], high, other.low);
    }
  }
#pragma unroll
  for (std::size_t i = 0; i < 4 * Columns; ++i) {
    large[i / 4][i % 4] += small[i / 4][i % 4];
  }
  return large;
}

/// These two combine the values of the four lanes that share a row.
__device__ __forceinline__ float largest_in_row(float own) {
  own = fmaxf(own, __shfl_xor_sync(k_all_lanes, own, 1));
  return fmaxf(own, __shfl_xor_sync(k_all_lanes, own, 2));
}

__device__ __forceinline__ float sum_of_row(float own) {
  own += __shfl_xor_sync(k_all_lanes, own, 1);
  return own + __shfl_xor_sync(k_all_lanes, own, 2);
}

} // namespace assay::reference::cuda

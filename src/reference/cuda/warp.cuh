#pragma once

// Implements the kernels' team as one warp.

#include "reference/cuda/context.cuh"
#include "reference/kernels.hpp"

namespace assay::reference::cuda {

constexpr int k_lanes = 32;
constexpr int k_block_threads = 256;
constexpr unsigned k_all_lanes = 0xffffffffU;

/// Hands each lane its own weight of a run.
template <typename Take>
struct LaneWriter {
  int lane;
  Take take;

  template <typename F>
  __device__ void first(int count, F weight) const {
    if (lane < count) {
      take(weight(lane));
    }
  }

  template <typename F>
  __device__ void operator()(F weight) const {
    take(weight(lane));
  }

  template <typename F>
  __device__ void halves(F weight) const {
    take(weight(lane / 16, lane % 16));
  }

  template <typename F>
  __device__ void pairs(F weight) const {
    take(weight(lane / 2, lane % 2));
  }
};

template <typename Take>
__device__ LaneWriter<Take> lane_writer(int lane, Take take) {
  return {lane, take};
}

struct Warp {
  int lane;

  template <typename F>
  __device__ void each(Index count, F f) const {
#pragma unroll 4
    for (Index i = lane; i < count; i += k_lanes) {
      f(i);
    }
    __syncwarp();
  }

  /// The compiler cannot move a load above a store that may alias it, so this loads several values before it
  /// stores any. One load at a time would leave much of the memory's bandwidth unused.
  template <typename Real, typename F>
  __device__ void combine(Real* out, const Real* a, const Real* b, Index count, F f) const {
    constexpr Index at_once = 4;
    Index first = lane;
#pragma unroll 1
    for (; first + ((at_once - 1) * k_lanes) < count; first += at_once * k_lanes) {
      Real from_a[at_once];
      Real from_b[at_once];
#pragma unroll
      for (Index i = 0; i < at_once; ++i) {
        from_a[i] = a[first + (i * k_lanes)];
        from_b[i] = b[first + (i * k_lanes)];
      }
#pragma unroll
      for (Index i = 0; i < at_once; ++i) {
        out[first + (i * k_lanes)] = f(from_a[i], from_b[i]);
      }
    }
#pragma unroll 1
    for (; first < count; first += k_lanes) {
      out[first] = f(a[first], b[first]);
    }
    __syncwarp();
  }

  template <typename F>
  __device__ auto sum(Index count, F f) const {
    decltype(f(0)) total = 0;
    each(count, [&](Index i) { total += f(i); });
    for (int distance = k_lanes / 2; distance > 0; distance /= 2) {
      total += __shfl_xor_sync(k_all_lanes, total, distance);
    }
    return total;
  }

  template <typename F>
  __device__ auto largest(Index count, F f) const {
    auto most = kernels::k_lowest<decltype(f(0))>;
    each(count, [&](Index i) { most = fmax(most, f(i)); });
    for (int distance = k_lanes / 2; distance > 0; distance /= 2) {
      most = fmax(most, __shfl_xor_sync(k_all_lanes, most, distance));
    }
    return most;
  }

  template <typename F>
  __device__ void once(F f) const {
    __syncwarp();
    if (lane == 0) {
      f();
    }
    __syncwarp();
  }

  template <typename Real>
  __device__ auto writer(Real* out) const {
    return lane_writer(lane, [to = out + lane](float weight) { *to = weight; });
  }
};

template <typename Kernel>
__global__ void run_warps(Index items, Kernel kernel) {
  const Index item = ((Index{blockIdx.x} * k_block_threads) + threadIdx.x) / k_lanes;
  if (item < items) {
    kernel(item, Warp{static_cast<int>(threadIdx.x % k_lanes)});
  }
}

template <typename Kernel>
void launch(const Context& context, Index items, const Kernel& kernel) {
  const auto blocks = static_cast<unsigned>(((items * k_lanes) + k_block_threads - 1) / k_block_threads);
  if (blocks > 0) {
    run_warps<<<blocks, k_block_threads, 0, context.stream()>>>(items, kernel);
    check(cudaGetLastError());
  }
}

} // namespace assay::reference::cuda

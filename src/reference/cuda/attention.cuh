#pragma once

// Declares the two ways to compute causal attention within one sequence.

#include "reference/cuda/context.cuh"
#include "reference/kernels.hpp"

namespace assay::reference::cuda {

template <typename Real>
struct SequenceRows {
  kernels::Rows<Real> queries;
  kernels::Rows<Real> keys;
  kernels::Rows<Real> values;
  kernels::Rows<Real> out;
  int length;
};

/// A warp holds its queries and their results in registers, where larger heads do not fit.
constexpr int k_largest_tiled_head = 128;

/// Runs on the tensor cores. The heads must be no larger than `k_largest_tiled_head`.
void attend_in_tiles(const Context& context, const SequenceRows<float>& sequence, const Attending& how);

/// This is slower, but takes float64 and heads of any size. It stores about `most_scores` scores at a time.
template <typename Real>
void attend_by_blas(const Context& context, const SequenceRows<Real>& sequence, const Attending& how,
                    Index most_scores);

} // namespace assay::reference::cuda

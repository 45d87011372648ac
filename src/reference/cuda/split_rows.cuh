#pragma once

#include "reference/cuda/context.cuh"

#include <cuda_fp16.h>

namespace assay::reference::cuda {

/// A matrix in float16 halves. Each row is a series of zero-padded stretches, and each stretch is stored
/// `terms` times: once as its low halves, and otherwise as its high ones.
struct SplitRows {
  __half* data;
  float* scales; ///< The factors that undo each row's scaling.
  int stretches;
  int runs; ///< The number of runs in one stretch.
  int terms;
  int low_term; ///< The term that holds the low halves, or -1 for none.
};

/// Decodes `matrix`, whose bytes are on the GPU, and scales and splits each of its rows.
void split_rows(const Context& context, const Matrix& matrix, const SplitRows& out);

} // namespace assay::reference::cuda

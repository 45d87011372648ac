#pragma once

#include "reference/cuda/context.cuh"
#include "reference/kernels.hpp"

namespace assay::reference::cuda {

/// Sets `out` to `x` times the transpose of `weights`, whose bytes are on the GPU. No more than about
/// `most_weights` of them are decoded at a time.
void multiply(const Context& context, kernels::Rows<float> x, Index rows, const Matrix& weights,
              Index most_weights, kernels::Rows<float> out);
void multiply(const Context& context, kernels::Rows<double> x, Index rows, const Matrix& weights,
              Index most_weights, kernels::Rows<double> out);

} // namespace assay::reference::cuda

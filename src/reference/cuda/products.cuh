#pragma once

#include "reference/cuda/context.cuh"
#include "reference/kernels.hpp"

#include <cuda_fp16.h>

namespace assay::reference::cuda {

class Products {
public:
  explicit Products(const Context& context) : m_context(context) {}

  /// Sets `out` to `x` times the transpose of `weights`, whose bytes are on the GPU. No more than about
  /// `most_weights` of them are decoded at a time.
  void multiply(kernels::Rows<float> x, Index rows, const Matrix& weights, Index most_weights,
                kernels::Rows<float> out);
  void multiply(kernels::Rows<double> x, Index rows, const Matrix& weights, Index most_weights,
                kernels::Rows<double> out) const;

  /// Consecutive products of one `x`, such as a layer's queries, keys and values, split it only once. Call
  /// this whenever anything but a product writes to the GPU's values.
  void forget_input() { m_input = {}; }

private:
  struct SplitInput {
    const float* source = nullptr;
    Index rows = 0;
    Index columns = 0;
    int terms = 0;
    std::shared_ptr<__half> halves;
    std::shared_ptr<float> scales;
  };

  const Context& m_context;
  SplitInput m_input;
};

} // namespace assay::reference::cuda

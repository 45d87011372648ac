// Computes matrix products at full precision on the tensor cores.
// Each row is scaled and split into high and low halves (halves.cuh), and the three larger of the four
// partial products are summed in float32. They form one product of three times the depth:
//     [x.low, x.high, x.high] [w.high, w.low, w.high]
// The small terms come first, because the cores truncate as they add. That error grows with the depth, so
// deep products are computed in stretches, whose sums are added with proper rounding.

#include "reference/cuda/products.cuh"
#include "reference/cuda/split_rows.cuh"
#include "reference/cuda/warp.cuh"

namespace assay::reference::cuda {

namespace {

using kernels::Rows;
using model::Format;

constexpr Index k_most_runs_in_stretch = 4096 / model::k_run;

/// Weights of 11 bits or fewer have no low half, and need only two products.
bool fits_a_half(const Matrix& weights) {
  const Format format = weights.format;
  const bool is_narrow = format == Format::f16 || format == Format::bf16 || format == Format::mxfp4 ||
                         format == Format::nvfp4 || (format > Format::mlx_affine && format <= Format::fp8);
  return is_narrow && weights.factors.data == nullptr;
}

struct Unscale {
  Rows<float> out;
  const float* row_scales;
  const float* column_scales;

  __device__ void operator()(Index row, Warp team) const {
    team.combine(out[row], out[row], column_scales, out.columns,
                 [own = row_scales[row]](float x, float other) { return x * (own * other); });
  }
};

/// Returns the row count that splits the weights into equal slabs of whole tiles.
Index slab_rows(const Matrix& weights, Index most_weights) {
  constexpr Index tile = 256;
  const Index slabs = ((weights.rows * weights.columns) + most_weights - 1) / most_weights;
  return std::min(weights.rows,
                  ((weights.rows / slabs) + tile - 1) / tile * tile + (weights.rows < slabs ? tile : 0));
}

} // namespace

void Products::multiply(Rows<float> x, Index rows, const Matrix& weights, Index most_weights,
                        Rows<float> out) {
  const auto stretches =
      static_cast<int>((model::runs_in(x.columns) + k_most_runs_in_stretch - 1) / k_most_runs_in_stretch);
  const auto runs = static_cast<int>((model::runs_in(x.columns) + stretches - 1) / stretches);
  const int terms = fits_a_half(weights) ? 2 : 3;
  const int stretch = runs * model::k_run * terms;
  const int depth = stretches * stretch;
  const Index slab = slab_rows(weights, most_weights);
  if (m_input.source != x.data || m_input.rows != rows || m_input.columns != x.columns ||
      m_input.terms != terms) {
    forget_input();
    m_input = {x.data,
               rows,
               x.columns,
               terms,
               m_context.allocate_array<__half>(rows * depth),
               m_context.allocate_array<float>(rows)};
    const Matrix activations{Format::f32, rows, x.columns, reinterpret_cast<const model::Byte*>(x.data),
                             4 * x.columns};
    split_rows(m_context, activations,
               {m_input.halves.get(), m_input.scales.get(), stretches, runs, terms, 0});
  }
  const auto weight_halves = m_context.allocate_array<__half>(slab * depth);
  const auto column_scales = m_context.allocate_array<float>(weights.rows);
  for (Index first = 0; first < weights.rows; first += slab) {
    const Matrix part = weights.some_rows(first, std::min(slab, weights.rows - first));
    split_rows(
        m_context, part,
        {weight_halves.get(), column_scales.get() + first, stretches, runs, terms, terms == 3 ? 1 : -1});
    for (int done = 0; done < depth; done += stretch) {
      const float one = 1;
      const float kept = done == 0 ? 0 : 1;
      check(cublasGemmEx(m_context.blas(), CUBLAS_OP_T, CUBLAS_OP_N, static_cast<int>(part.rows),
                         static_cast<int>(rows), stretch, &one, weight_halves.get() + done, CUDA_R_16F, depth,
                         m_input.halves.get() + done, CUDA_R_16F, depth, &kept, out.data + first, CUDA_R_32F,
                         static_cast<int>(out.columns), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    }
  }
  launch(m_context, rows, Unscale{out, m_input.scales.get(), column_scales.get()});
}

void Products::multiply(Rows<double> x, Index rows, const Matrix& weights, Index most_weights,
                        Rows<double> out) const {
  const Index slab = slab_rows(weights, most_weights);
  const auto decoded = m_context.allocate_array<double>(slab * x.columns);
  const auto depth = static_cast<int>(x.columns);
  for (Index first = 0; first < weights.rows; first += slab) {
    const Matrix part = weights.some_rows(first, std::min(slab, weights.rows - first));
    const kernels::Decode<double> decode{part, {decoded.get(), x.columns}};
    launch(m_context, decode.items(), decode);
    const double one = 1;
    const double zero = 0;
    check(cublasDgemm(m_context.blas(), CUBLAS_OP_T, CUBLAS_OP_N, static_cast<int>(part.rows),
                      static_cast<int>(rows), depth, &one, decoded.get(), depth, x.data, depth, &zero,
                      out.data + first, static_cast<int>(out.columns)));
  }
}

} // namespace assay::reference::cuda

#pragma once

// Describes weights as they are stored in a file. This header and decoding.hpp are also compiled for GPUs.

#include <cstdint>

#ifdef __CUDACC__
#define ASSAY_PORTABLE __device__ __forceinline__
#else
#define ASSAY_PORTABLE [[gnu::always_inline]] inline
#endif

namespace assay::model {

using Index = std::int64_t;
using Byte = std::uint8_t;

enum class Format : std::uint8_t {
  f32,
  f16,
  bf16,

  // GGUF formats store blocks of 32 or 256 weights, each with its own scales.
  q4_0,
  q4_1,
  q5_0,
  q5_1,
  q8_0,
  iq4_nl,
  mxfp4,
  q2_k,
  q3_k,
  q4_k,
  q5_k,
  q6_k,
  iq4_xs,

  // MLX formats store packed weights, with the scales in separate tensors.
  mlx_affine,
  mlx_mxfp4,
  mlx_mxfp8,
  mlx_nvfp4,
};

/// A view of rows of weights. A matrix with no rows stands for a tensor that the model does not have.
struct Matrix {
  Format format = Format::f32;
  Index rows = 0;
  Index columns = 0;
  const Byte* data = nullptr;
  Index row_bytes = 0;
  Index column_step = 1; ///< This exceeds 1 only in a strided view of unquantized weights.

  const Byte* scales = nullptr;
  const Byte* biases = nullptr;
  Index scale_row_bytes = 0;
  Format scale_format = Format::f32;
  int bits = 0;
  int group = 0;

  explicit operator bool() const { return rows > 0; }

  bool is_plain() const { return format <= Format::bf16; }
  Index plain_bytes() const { return format == Format::f32 ? 4 : 2; }

  Matrix some_rows(Index first, Index count, Index step = 1) const {
    Matrix view = *this;
    view.rows = count;
    view.data += first * row_bytes;
    view.scales += scales == nullptr ? 0 : first * scale_row_bytes;
    view.biases += biases == nullptr ? 0 : first * scale_row_bytes;
    view.row_bytes *= step;
    view.scale_row_bytes *= step;
    return view;
  }

  /// The weights must be unquantized and contiguous.
  Matrix transposed() const {
    return {.format = format,
            .rows = columns,
            .columns = rows,
            .data = data,
            .row_bytes = plain_bytes(),
            .column_step = columns};
  }

  /// Returns the even or the odd columns. The weights must be unquantized.
  Matrix alternate_columns(Index first) const {
    Matrix view = *this;
    view.columns /= 2;
    view.data += first * column_step * plain_bytes();
    view.column_step *= 2;
    return view;
  }
};

} // namespace assay::model

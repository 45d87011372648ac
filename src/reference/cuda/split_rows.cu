#include "reference/cuda/split_rows.cuh"

#include "reference/cuda/halves.cuh"

#include <algorithm>

namespace assay::reference::cuda {

namespace {

using model::Format;

/// A thread decodes a piece of 8 neighbouring values. They share the work of reading their run's scales, and
/// their halves fill one 16-byte store.
constexpr int k_piece = 8;
constexpr int k_pieces_in_run = model::k_run / k_piece;

/// With these, two blocks fit a multiprocessor, and each holds a row of up to 12,288 values in its registers.
constexpr int k_pieces_in_thread = 3;
constexpr int k_most_threads = 512;

using Piece = Array<float, k_piece>;

/// Takes one piece of a run from model::decode_run.
struct PieceWriter {
  Piece& piece;
  int start;

  template <typename F>
  __device__ void fill(F weight) const {
#pragma unroll
    for (int i = 0; i < k_piece; ++i) {
      piece[i] = weight(i);
    }
  }

  template <typename F>
  __device__ void first(int count, F weight) const {
    fill([&](int i) { return start + i < count ? weight(start + i) : 0.0F; });
  }

  template <typename F>
  __device__ void operator()(F weight) const {
    fill([&](int i) { return weight(start + i); });
  }

  template <typename F>
  __device__ void halves(F weight) const {
    fill([&](int i) { return weight(start / 16, (start % 16) + i); });
  }

  template <typename F>
  __device__ void pairs(F weight) const {
    fill([&](int i) { return weight((start / 2) + (i / 2), i % 2); });
  }
};

/// Returns zeros past the end of the row.
__device__ __forceinline__ Piece decode_piece(const Matrix& matrix, Index row, unsigned index) {
  Piece piece{};
  if (const Index run = index / k_pieces_in_run; run < model::runs_in(matrix.columns)) {
    model::decode_run(matrix, row, run,
                      PieceWriter{piece, static_cast<int>(index % k_pieces_in_run * k_piece)});
  }
  return piece;
}

__device__ __forceinline__ float largest_in(const Piece& piece) {
  float most = 0;
#pragma unroll
  for (int i = 0; i < k_piece; ++i) {
    most = fmaxf(most, fabsf(piece[i]));
  }
  return most;
}

/// Does nothing past the end of the last stretch.
__device__ __forceinline__ void write_piece(const Piece& piece, float scale, Index row, unsigned index,
                                            const SplitRows& out) {
  const unsigned width = out.runs * k_pieces_in_run;
  const Index stretch = index / width;
  if (stretch >= out.stretches) {
    return;
  }
  const auto pair = [&](int i) { return split_pair(piece[i] * scale, piece[i + 1] * scale); };
  const SplitPair a = pair(0);
  const SplitPair b = pair(2);
  const SplitPair c = pair(4);
  const SplitPair d = pair(6);
  uint4* to = reinterpret_cast<uint4*>(out.data) + (((row * out.stretches) + stretch) * out.terms * width) +
              (index % width);
  for (int term = 0; term < out.terms; ++term, to += width) {
    *to = term == out.low_term ? uint4{a.low, b.low, c.low, d.low} : uint4{a.high, b.high, c.high, d.high};
  }
}

/// Each thread block handles one row in two passes: one finds its largest value, and one writes it. Only a
/// row that does not fit the registers is decoded twice. The passes share a loop so that the decoder is
/// compiled once.
template <Format F>
__global__ void __launch_bounds__(k_most_threads, 2) split_each_row(Matrix matrix, SplitRows out) {
  matrix.format = F;
  const Index row = blockIdx.x;
  const unsigned pieces = out.stretches * out.runs * k_pieces_in_run;
  const unsigned step = blockDim.x * k_pieces_in_thread;
  Array<Piece, k_pieces_in_thread> held{};
  float most = 0;
  float scale = 0;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    for (unsigned first = threadIdx.x; first < pieces; first += step) {
      if (pass == 0 || pieces > step) {
#pragma unroll
        for (unsigned i = 0; i < k_pieces_in_thread; ++i) {
          held[i] = decode_piece(matrix, row, first + (i * blockDim.x));
        }
      }
#pragma unroll
      for (unsigned i = 0; i < k_pieces_in_thread; ++i) {
        if (pass == 0) {
          most = fmaxf(most, largest_in(held[i]));
        } else {
          write_piece(held[i], scale, row, first + (i * blockDim.x), out);
        }
      }
    }
    if (pass == 0) {
      scale = scale_for(largest_in_block(most));
    }
  }
  if (threadIdx.x == 0) {
    out.scales[row] = 1 / scale;
  }
}

/// The format is a template constant, so that no kernel contains the branches for other formats.
template <int F = 0>
void launch_for_format(const Context& context, unsigned threads, const Matrix& matrix, const SplitRows& out) {
  if (matrix.format == static_cast<Format>(F)) {
    split_each_row<static_cast<Format>(F)>
        <<<static_cast<unsigned>(matrix.rows), threads, 0, context.stream()>>>(matrix, out);
    check(cudaGetLastError());
  } else if constexpr (static_cast<Format>(F) < Format::packed_rows) {
    launch_for_format<F + 1>(context, threads, matrix, out);
  }
}

} // namespace

void split_rows(const Context& context, const Matrix& matrix, const SplitRows& out) {
  constexpr int runs_in_warp = k_lanes * k_pieces_in_thread / k_pieces_in_run;
  const int warps = ((out.stretches * out.runs) + runs_in_warp - 1) / runs_in_warp;
  launch_for_format(context, std::min(warps * k_lanes, k_most_threads), matrix, out);
}

} // namespace assay::reference::cuda

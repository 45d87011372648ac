// Computes attention without storing its scores. Each warp takes 16 queries of one head through the keys, a
// tile at a time, and keeps a running softmax. Both products have split operands, as in products.cu. The
// tiles' results are added outside the tensor cores, with proper rounding, so that their truncation does not
// grow with the length. `Size` is the head size after padding with zeros.

#include "reference/cuda/attention.cuh"
#include "reference/cuda/fragments.cuh"

#include <cuda_pipeline.h>

#include <numbers>

namespace assay::reference::cuda {

namespace {

using kernels::Rows;

/// Two blocks of this size fit a multiprocessor, so that one can work while the other waits at a barrier.
constexpr int k_threads = 128;
constexpr int k_tile_keys = 32;
constexpr int k_block_queries = k_threads / k_lanes * k_fragment_rows;
constexpr int k_score_fragments = k_tile_keys / k_fragment_columns;
constexpr int k_result_fragments_at_once = 4;

/// The softmax's weights are at most 1, so this scales them for splitting.
constexpr float k_weight_scale = 1 << k_top_exponent;

/// One head's keys or values at `k_tile_keys` positions, as the right side of a product.
template <int Size>
struct Tile {
  static constexpr int k_parts = k_tile_keys * Size / 4;
  static constexpr int k_parts_in_thread = k_parts / k_threads;

  RightFragment parts[k_parts];
  float unscale;
};

/// One head of some rows. It reads as zero past the last row and past the head's end.
struct Head {
  const float* data;
  Index row_step;
  int rows;
  int size;

  __device__ float at(int row, int column) const {
    return row < rows && column < size ? data[(row * row_step) + column] : 0.0F;
  }
};

struct Problem {
  Rows<float> queries;
  Rows<float> keys;
  Rows<float> values;
  Rows<float> out;
  int length;
  int head_size;
  int group; ///< How many heads of queries share one of keys.
  int tiles; ///< How many tiles each head of keys has.
  int window;
  float scale;
  const float* sinks;

  __device__ Head head_of(Rows<float> x, Index head, int first_row) const {
    return {x[first_row] + (head * head_size), x.columns, length - first_row, head_size};
  }
};

/// The thread block fills `tile` with the matrix whose elements are `at(depth, column)`.
template <int Depth, int Size, typename At>
__device__ void split_tile(At at, Tile<Size>& tile) {
  constexpr int steps = Depth / k_fragment_depth;
  Array<float4, Tile<Size>::k_parts_in_thread> held;
  float most = 0;
#pragma unroll
  for (int i = 0; i < Tile<Size>::k_parts_in_thread; ++i) {
    const int part = (i * k_threads) + static_cast<int>(threadIdx.x);
    const int depth = (part / k_lanes % steps * k_fragment_depth) + (2 * (part % 4));
    const int column = (part / k_lanes / steps * k_fragment_columns) + (part % k_lanes / 4);
    const float4 own{at(depth, column), at(depth + 1, column), at(depth + 8, column), at(depth + 9, column)};
    most = fmaxf(most, fmaxf(fmaxf(fabsf(own.x), fabsf(own.y)), fmaxf(fabsf(own.z), fabsf(own.w))));
    held[i] = own;
  }
  const float scale = scale_for(largest_in_block(most));
#pragma unroll
  for (int i = 0; i < Tile<Size>::k_parts_in_thread; ++i) {
    const SplitPair first = split_pair(held[i].x * scale, held[i].y * scale);
    const SplitPair second = split_pair(held[i].z * scale, held[i].w * scale);
    tile.parts[(i * k_threads) + threadIdx.x] = {{first.high, second.high}, {first.low, second.low}};
  }
  if (threadIdx.x == 0) {
    tile.unscale = 1 / scale;
  }
}

/// The grid runs over tiles, then heads, then keys and values.
template <int Size>
__global__ void split_keys_and_values(Problem problem, Tile<Size>* keys, Tile<Size>* values) {
  const Index tile = (Index{blockIdx.y} * problem.tiles) + blockIdx.x;
  const int first_row = static_cast<int>(blockIdx.x) * k_tile_keys;
  if (blockIdx.z == 0) {
    const Head head = problem.head_of(problem.keys, blockIdx.y, first_row);
    split_tile<Size>([=](int depth, int key) { return head.at(key, depth); }, keys[tile]);
  } else {
    const Head head = problem.head_of(problem.values, blockIdx.y, first_row);
    split_tile<k_tile_keys>([=](int key, int column) { return head.at(key, column); }, values[tile]);
  }
}

/// Computes exp(x) by the GPU's own base-2 instruction. Subnormal results become zero.
__device__ float fast_exponential(float x) {
  float result = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x * std::numbers::log2e_v<float>));
  return result;
}

/// One warp's queries, with their softmax and results so far. A lane has a part of two of the rows, and each
/// array of two has an entry for each.
template <int Size>
class WarpAttention {
public:
  __device__ __forceinline__ WarpAttention(const Problem& problem, int head, int first_query)
      : m_problem(problem), m_head(head), m_first_query(first_query) {
    const Head queries = problem.head_of(problem.queries, head, 0);
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      load_query(queries, row);
      // A sink is a first key that has no value. One lane of the row counts its weight.
      m_most[row] = problem.sinks == nullptr ? kernels::k_lowest<float> : problem.sinks[head];
      m_sum[row] = problem.sinks != nullptr && first_column() == 0 ? k_weight_scale : 0;
    }
  }

  /// Returns whether any of the queries sees a key of this tile.
  __device__ __forceinline__ bool sees(int first_key) const {
    return m_first_query < m_problem.length && first_key < m_first_query + k_fragment_rows &&
           m_first_query - (first_key + k_tile_keys - 1) < m_problem.window;
  }

  /// Computes the weights of a tile's keys, for the next call of `add_values`.
  __device__ __forceinline__ void weigh_keys(const RightFragment* keys, float unscale, int first_key) {
    auto scores = multiply_fragments<k_score_fragments>(m_queries, keys + lane());
#pragma unroll
    for (int i = 0; i < 4 * k_score_fragments; ++i) {
      scores[i / 4][i % 4] *= unscale * m_score_scale[i % 4 / 2];
    }
    if (!all_see_all(first_key)) {
      hide_unseen(scores, first_key);
    }
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const auto score = [&](int i) { return scores[i / 2][(2 * row) + (i % 2)]; };
      float most = m_most[row];
#pragma unroll
      for (int i = 0; i < 2 * k_score_fragments; ++i) {
        most = fmaxf(most, score(i));
      }
      most = largest_in_row(most);
      m_decay[row] = fast_exponential(m_most[row] - most);
      m_most[row] = most;
      float sum = 0;
#pragma unroll
      for (int i = 0; i < k_score_fragments; ++i) {
        const float first = k_weight_scale * fast_exponential(score(2 * i) - most);
        const float second = k_weight_scale * fast_exponential(score((2 * i) + 1) - most);
        m_weights[i / 2][(2 * (i % 2)) + row] = split_pair(first, second);
        sum += first + second;
      }
      m_sum[row] = (m_sum[row] * m_decay[row]) + sum;
    }
  }

  __device__ __forceinline__ void add_values(const RightFragment* values, float unscale) {
    constexpr int parts_in_column = k_tile_keys / k_fragment_depth * k_lanes;
#pragma unroll
    for (int first = 0; first < Size / k_fragment_columns; first += k_result_fragments_at_once) {
      const auto added = multiply_fragments<k_result_fragments_at_once>(
          m_weights, &values[(first * parts_in_column) + lane()]);
#pragma unroll
      for (int i = 0; i < 4 * k_result_fragments_at_once; ++i) {
        float& result = m_results[first + (i / 4)][i % 4];
        result = (result * m_decay[i % 4 / 2]) + (added[i / 4][i % 4] * unscale);
      }
    }
  }

  __device__ __forceinline__ void write_results() const {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const float share = 1 / sum_of_row(m_sum[row]);
      float* to = m_problem.out[position(row)] + (Index{m_head} * m_problem.head_size);
#pragma unroll
      for (int i = 0; i < 2 * Size / k_fragment_columns; ++i) {
        const int column = (i / 2 * k_fragment_columns) + first_column() + (i % 2);
        if (position(row) < m_problem.length && column < m_problem.head_size) {
          to[column] = m_results[i / 2][(2 * row) + (i % 2)] * share;
        }
      }
    }
  }

private:
  __device__ static int lane() { return static_cast<int>(threadIdx.x % k_lanes); }
  __device__ static int first_column() { return 2 * (lane() % 4); }
  __device__ int position(int row) const { return m_first_query + (lane() / 4) + (8 * row); }

  __device__ bool all_see_all(int first_key) const {
    return first_key + k_tile_keys - 1 <= m_first_query &&
           m_first_query + k_fragment_rows - 1 - first_key < m_problem.window;
  }

  __device__ __forceinline__ void hide_unseen(Array<ResultFragment, k_score_fragments>& scores,
                                              int first_key) const {
#pragma unroll
    for (int i = 0; i < 4 * k_score_fragments; ++i) {
      const int key = first_key + (i / 4 * k_fragment_columns) + first_column() + (i % 2);
      if (const int distance = position(i % 4 / 2) - key; distance < 0 || distance >= m_problem.window) {
        scores[i / 4][i % 4] = -INFINITY;
      }
    }
  }

  __device__ __forceinline__ void load_query(const Head& queries, int row) {
    Array<float2, Size / 8> pairs;
    float most = 0;
#pragma unroll
    for (int i = 0; i < Size / 8; ++i) {
      const int column = (8 * i) + first_column();
      pairs[i] = {queries.at(position(row), column), queries.at(position(row), column + 1)};
      most = fmaxf(most, fmaxf(fabsf(pairs[i].x), fabsf(pairs[i].y)));
    }
    const float scale = scale_for(largest_in_row(most));
    m_score_scale[row] = m_problem.scale / scale;
#pragma unroll
    for (int i = 0; i < Size / 8; ++i) {
      m_queries[i / 2][(2 * (i % 2)) + row] = split_pair(pairs[i].x * scale, pairs[i].y * scale);
    }
  }

  Problem m_problem;
  int m_head;
  int m_first_query;
  Array<LeftFragment, Size / k_fragment_depth> m_queries;
  Array<LeftFragment, k_tile_keys / k_fragment_depth> m_weights{};
  Array<ResultFragment, Size / k_fragment_columns> m_results{};
  Array<float, 2> m_score_scale;
  Array<float, 2> m_most;    ///< The largest score so far, to which the weights are relative.
  Array<float, 2> m_sum;     ///< The sum of this lane's weights.
  Array<float, 2> m_decay{}; ///< The factor by which the last tile lowered the earlier weights.
};

template <int Size>
__device__ void start_copy(Tile<Size>& to, const Tile<Size>& from) {
#pragma unroll
  for (int i = 0; i < Tile<Size>::k_parts_in_thread; ++i) {
    const unsigned part = (i * k_threads) + threadIdx.x;
    __pipeline_memcpy_async(&to.parts[part], &from.parts[part], sizeof(RightFragment));
  }
  if (threadIdx.x == 0) {
    __pipeline_memcpy_async(&to.unscale, &from.unscale, sizeof(float));
  }
  __pipeline_commit();
}

/// Afterwards the copy is complete, and no warp is still reading the other tile.
__device__ void finish_copy() {
  __pipeline_wait_prior(0);
  __syncthreads();
}

/// The grid runs over heads, then blocks of queries. The last queries have the most keys, so they go first.
/// A tile's values arrive while its keys are in use, and the next keys while the values are.
template <int Size>
__global__ void __launch_bounds__(k_threads)
    attend_block(Problem problem, const Tile<Size>* all_keys, const Tile<Size>* all_values) {
  __shared__ Tile<Size> keys;
  __shared__ Tile<Size> values;
  const auto head = static_cast<int>(blockIdx.x);
  const int first_query = static_cast<int>(gridDim.y - 1 - blockIdx.y) * k_block_queries;
  const int first_tile = max(0, first_query + 1 - problem.window) / k_tile_keys;
  const int end_tile = min(problem.tiles, (first_query + k_block_queries) / k_tile_keys);
  const Index tiles_before = Index{head / problem.group} * problem.tiles;

  start_copy(keys, all_keys[tiles_before + first_tile]);
  WarpAttention<Size> warp(problem, head,
                           first_query + static_cast<int>(threadIdx.x / k_lanes * k_fragment_rows));
  for (int tile = first_tile; tile < end_tile; ++tile) {
    const bool is_seen = warp.sees(tile * k_tile_keys);
    finish_copy();
    start_copy(values, all_values[tiles_before + tile]);
    if (is_seen) {
      warp.weigh_keys(keys.parts, keys.unscale, tile * k_tile_keys);
    }
    finish_copy();
    if (tile + 1 < end_tile) {
      start_copy(keys, all_keys[tiles_before + tile + 1]);
    }
    if (is_seen) {
      warp.add_values(values.parts, values.unscale);
    }
  }
  warp.write_results();
}

template <int Size>
void attend_padded(const Context& context, const Problem& problem) {
  const auto tiles = static_cast<unsigned>(problem.tiles);
  const auto key_heads = static_cast<unsigned>(problem.keys.columns / problem.head_size);
  const auto keys = context.allocate_array<Tile<Size>>(std::size_t{key_heads} * tiles);
  const auto values = context.allocate_array<Tile<Size>>(std::size_t{key_heads} * tiles);
  split_keys_and_values<Size>
      <<<dim3(tiles, key_heads, 2), k_threads, 0, context.stream()>>>(problem, keys.get(), values.get());
  check(cudaGetLastError());
  const dim3 grid(key_heads * problem.group, (problem.length + k_block_queries - 1) / k_block_queries);
  attend_block<Size><<<grid, k_threads, 0, context.stream()>>>(problem, keys.get(), values.get());
  check(cudaGetLastError());
}

} // namespace

void attend_in_tiles(const Context& context, const SequenceRows<float>& sequence, const Attending& how) {
  const auto [queries, keys, values, out, length] = sequence;
  const Problem problem{.queries = queries,
                        .keys = keys,
                        .values = values,
                        .out = out,
                        .length = length,
                        .head_size = how.head_size,
                        .group = static_cast<int>(queries.columns / keys.columns),
                        .tiles = (length + k_tile_keys - 1) / k_tile_keys,
                        .window = how.window > 0 ? how.window : length,
                        .scale = static_cast<float>(how.scale),
                        .sinks = static_cast<const float*>(how.sinks.data.get())};
  if (how.head_size <= k_largest_tiled_head / 2) {
    attend_padded<k_largest_tiled_head / 2>(context, problem);
  } else {
    attend_padded<k_largest_tiled_head>(context, problem);
  }
}

} // namespace assay::reference::cuda

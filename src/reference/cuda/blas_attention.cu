// Computes attention as cuBLAS's products and a softmax, for all heads of one block of queries at a time.

#include "reference/cuda/attention.cuh"
#include "reference/cuda/warp.cuh"

#include <algorithm>

namespace assay::reference::cuda {

namespace {

constexpr Index k_block_queries = 256;

/// Writes pointers to each head's queries, keys, values, scores and results, for one block of queries.
template <typename Real>
struct PointAtHeads {
  Real** pointers;
  Index heads;
  Index group;
  Index size;
  Index scores_of_a_head;
  Real* queries;
  Real* keys;
  Real* values;
  Real* scores;
  Real* out;

  __device__ void operator()(Index /*item*/, Warp team) const {
    team.each(heads, [&](Index head) {
      pointers[head] = queries + (head * size);
      pointers[heads + head] = keys + (head / group * size);
      pointers[(2 * heads) + head] = values + (head / group * size);
      pointers[(3 * heads) + head] = scores + (head * scores_of_a_head);
      pointers[(4 * heads) + head] = out + (head * size);
    });
  }
};

struct Sizes {
  Index rows;
  Index columns;
  Index depth;
  Index products;
};

/// The arguments follow cuBLAS's column-major convention.
template <typename Real>
void multiply_each(const Context& context, cublasOperation_t first, Sizes sizes, Real** a, Index a_step,
                   Real** b, Index b_step, Real** c, Index c_step) {
  const Real one = 1;
  const Real zero = 0;
  const auto gemm = [](auto... arguments) {
    if constexpr (std::is_same_v<Real, float>) {
      return cublasSgemmBatched_64(arguments...);
    } else {
      return cublasDgemmBatched_64(arguments...);
    }
  };
  check(gemm(context.blas(), first, CUBLAS_OP_N, sizes.rows, sizes.columns, sizes.depth, &one, a, a_step, b,
             b_step, &zero, c, c_step, sizes.products));
}

} // namespace

template <typename Real>
void attend_by_blas(const Context& context, const SequenceRows<Real>& sequence, const Attending& how,
                    Index most_scores) {
  const auto [queries, keys, values, out, length] = sequence;
  const Index size = how.head_size;
  const Index heads = queries.columns / size;
  const Index block = std::clamp<Index>(most_scores / (heads * length), 1, k_block_queries);
  const auto scores = context.allocate_array<Real>(heads * std::min<Index>(block, length) * length);
  const auto pointers = context.allocate_array<Real*>(5 * heads);
  const auto list = [&](Index which) { return pointers.get() + (which * heads); };
  for (Index position = 0; position < length; position += block) {
    const Index count = std::min(block, length - position);
    const Index first = how.window > 0 ? std::max<Index>(0, position + 1 - how.window) : 0;
    const Index width = position + count - first;
    const Index own = position * queries.columns;
    const Index seen = first * keys.columns;
    launch(context, 1,
           PointAtHeads<Real>{pointers.get(), heads, queries.columns / keys.columns, size, count * width,
                              queries.data + own, keys.data + seen, values.data + seen, scores.get(),
                              out.data + own});
    multiply_each(context, CUBLAS_OP_T, {width, count, size, heads}, list(1), keys.columns, list(0),
                  queries.columns, list(3), width);
    launch(context, heads * count,
           kernels::Softmax<Real>{{scores.get(), width},
                                  count,
                                  position - first,
                                  how.window,
                                  static_cast<Real>(how.scale),
                                  static_cast<const Real*>(how.sinks.data.get())});
    multiply_each(context, CUBLAS_OP_N, {size, count, width, heads}, list(2), keys.columns, list(3), width,
                  list(4), out.columns);
  }
}

template void attend_by_blas(const Context&, const SequenceRows<float>&, const Attending&, Index);
template void attend_by_blas(const Context&, const SequenceRows<double>&, const Attending&, Index);

} // namespace assay::reference::cuda

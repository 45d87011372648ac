// Implements the GPU device, and the entry point of this library.

#include "reference/cuda/device_weights.cuh"
#include "reference/cuda/products.cuh"
#include "reference/cuda/warp.cuh"
#include "reference/device_operations.hpp"

#include <algorithm>
#include <bit>

namespace assay::reference::cuda {

namespace {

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

template <typename Real>
class Gpu {
public:
  using Rows = kernels::Rows<Real>;

  std::string name() const { return "GPU (" + m_context.name() + ")"; }

  /// A row needs less than a mebibyte in the widest layers of known models.
  Index rows_at_once() const {
    const auto rows = static_cast<Index>(std::bit_floor(m_context.free_bytes() / (sizeof(Real) << 18U)));
    return std::clamp<Index>(rows, 128, 8192);
  }

  void expect(const Bytes& next) { m_weights_on_device.expect(next); }
  Matrix place(const Matrix& matrix) { return m_weights_on_device.place(matrix); }
  std::shared_ptr<void> allocate(std::size_t bytes) const { return m_context.allocate(bytes); }

  std::shared_ptr<const void> upload(const void* data, std::size_t bytes) const {
    const auto memory = allocate(bytes);
    check(cudaMemcpyAsync(memory.get(), data, bytes, cudaMemcpyHostToDevice, m_context.stream()));
    return memory;
  }

  void download(void* to, const void* from, std::size_t bytes) const {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, m_context.stream()));
    check(cudaStreamSynchronize(m_context.stream()));
  }

  template <typename Kernel>
  void run(Index items, const Kernel& kernel) const {
    launch(m_context, items, kernel);
  }

  void product(Rows x, Index rows, const Matrix& weights, Rows out) const {
    multiply(m_context, x, rows, weights, scratch_numbers(), out);
  }

  /// Handles all heads of one block of queries at a time. It does not split values for the tensor cores,
  /// because attention is a small part of the work.
  void attend(Rows queries, Rows keys, Rows values, const Starts& starts, const Attending& how,
              Rows out) const {
    const Index size = how.head_size;
    const Index heads = queries.columns / size;
    const auto pointers = m_context.allocate_array<Real*>(5 * heads);
    const auto list = [&](Index which) { return pointers.get() + (which * heads); };
    for (std::size_t sequence = 0; sequence + 1 < starts.size(); ++sequence) {
      const Index start = starts[sequence];
      const Index length = starts[sequence + 1] - start;
      const Index block = std::clamp<Index>(scratch_numbers() / (heads * length), 1, k_block_queries);
      const auto scores = m_context.allocate_array<Real>(heads * std::min(block, length) * length);
      for (Index position = 0; position < length; position += block) {
        const Index count = std::min(block, length - position);
        const Index first = how.window > 0 ? std::max<Index>(0, position + 1 - how.window) : 0;
        const Index width = position + count - first;
        const Index own = (start + position) * queries.columns;
        const Index seen = (start + first) * keys.columns;
        run(1, PointAtHeads<Real>{pointers.get(), heads, queries.columns / keys.columns, size, count * width,
                                  queries.data + own, keys.data + seen, values.data + seen, scores.get(),
                                  out.data + own});
        multiply_each(CUBLAS_OP_T, {width, count, size, heads}, list(1), keys.columns, list(0),
                      queries.columns, list(3), width);
        run(heads * count, kernels::Softmax<Real>{{scores.get(), width},
                                                  count,
                                                  position - first,
                                                  how.window,
                                                  static_cast<Real>(how.scale),
                                                  static_cast<const Real*>(how.sinks.data.get())});
        multiply_each(CUBLAS_OP_N, {size, count, width, heads}, list(2), keys.columns, list(3), width,
                      list(4), out.columns);
      }
    }
  }

private:
  static constexpr Index k_block_queries = 256;

  struct Sizes {
    Index rows;
    Index columns;
    Index depth;
    Index products;
  };

  Index scratch_numbers() const { return rows_at_once() << 13U; }

  /// The arguments follow cuBLAS's column-major convention.
  void multiply_each(cublasOperation_t first, Sizes sizes, Real** a, Index a_step, Real** b, Index b_step,
                     Real** c, Index c_step) const {
    const Real one = 1;
    const Real zero = 0;
    const auto gemm = [](auto... arguments) {
      if constexpr (std::is_same_v<Real, float>) {
        return cublasSgemmBatched_64(arguments...);
      } else {
        return cublasDgemmBatched_64(arguments...);
      }
    };
    check(gemm(m_context.blas(), first, CUBLAS_OP_N, sizes.rows, sizes.columns, sizes.depth, &one, a, a_step,
               b, b_step, &zero, c, c_step, sizes.products));
  }

  Context m_context;
  DeviceWeights m_weights_on_device{m_context};
};

} // namespace

} // namespace assay::reference::cuda

/// The caller owns the result. Throws DeviceError.
extern "C" [[gnu::visibility("default")]] assay::reference::Operations*
assay_cuda_operations(bool in_float64) {
  using namespace assay::reference;
  if (in_float64) {
    return new DeviceOperations<double, cuda::Gpu<double>>();
  }
  return new DeviceOperations<float, cuda::Gpu<float>>();
}

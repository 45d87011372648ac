// Implements the GPU device, and the entry point of this library.

#include "reference/cuda/attention.cuh"
#include "reference/cuda/device_weights.cuh"
#include "reference/cuda/products.cuh"
#include "reference/cuda/warp.cuh"
#include "reference/device_operations.hpp"

#include <algorithm>
#include <bit>

namespace assay::reference::cuda {

namespace {

template <typename Real>
class Gpu {
public:
  using Rows = kernels::Rows<Real>;

  Gpu() {
    if constexpr (std::is_same_v<Real, float>) {
      m_context.start_loading_products();
    }
  }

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
  void run(Index items, const Kernel& kernel) {
    m_products.forget_input();
    launch(m_context, items, kernel);
  }

  void product(Rows x, Index rows, const Matrix& weights, Rows out) {
    m_products.multiply(x, rows, weights, scratch_numbers(), out);
  }

  void attend(Rows queries, Rows keys, Rows values, const Starts& starts, const Attending& how, Rows out) {
    m_products.forget_input();
    for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
      const auto own = [&](Rows x) { return Rows{x.data + (starts[i] * x.columns), x.columns}; };
      const SequenceRows<Real> sequence{own(queries), own(keys), own(values), own(out),
                                        starts[i + 1] - starts[i]};
      if constexpr (std::is_same_v<Real, float>) {
        if (how.head_size <= k_largest_tiled_head) {
          attend_in_tiles(m_context, sequence, how);
          continue;
        }
      }
      attend_by_blas(m_context, sequence, how, scratch_numbers());
    }
  }

private:
  Index scratch_numbers() const { return rows_at_once() << 13U; }

  Context m_context;
  DeviceWeights m_weights_on_device{m_context};
  Products m_products{m_context};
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

#pragma once

#include "reference/operations.hpp"

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime.h>

#include <future>

namespace assay::reference::cuda {

/// These throw DeviceError unless the status is a success.
void check(cudaError_t status);
void check(CUresult status);
void check(cublasStatus_t status);

/// Opens the GPU with the most free memory, and one stream on it. It creates its own CUDA context instead of
/// using the process's, so that an engine started afterwards gets all the memory back.
class Context {
public:
  Context();

  /// Makes this the calling thread's current context.
  void enter() const { check(cuCtxSetCurrent(m_context.get())); }

  const std::string& name() const { return m_name; }
  std::size_t free_bytes() const { return m_free_bytes; }
  cudaStream_t stream() const { return m_stream; }

  /// cuBLAS takes tens of milliseconds to load its kernels at the first float16 product. This makes it do so
  /// on another thread, while the caller embeds the tokens and copies the first weights.
  void start_loading_products();

  /// Waits for that loading, if it was started.
  cublasHandle_t blas() const;

  /// Allocates a block, and later frees it, in stream order. The block must not outlive the context.
  std::shared_ptr<void> allocate(std::size_t bytes) const;

  template <typename T>
  std::shared_ptr<T> allocate_array(std::size_t count) const {
    return std::static_pointer_cast<T>(allocate(count * sizeof(T)));
  }

private:
  std::string m_name;
  std::size_t m_free_bytes = 0;
  std::shared_ptr<CUctx_st> m_context;
  cudaStream_t m_stream = nullptr;
  std::shared_ptr<CUmemPoolHandle_st> m_pool;
  std::shared_ptr<cublasContext> m_blas;
  /// This is last so that it is destroyed first, which waits for the thread.
  std::shared_future<void> m_loading;
};

} // namespace assay::reference::cuda

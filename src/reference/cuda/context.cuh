#pragma once

#include "reference/operations.hpp"

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime.h>

namespace assay::reference::cuda {

/// Each throws DeviceError.
void check(cudaError_t status);
void check(CUresult status);
void check(cublasStatus_t status);

/// The GPU with the most free memory, and one stream on it. The context is its own and not the process's, so
/// that an engine which is started afterwards gets all the memory back.
class Context {
public:
  Context();

  /// Makes it the calling thread's.
  void enter() const { check(cuCtxSetCurrent(m_context.get())); }

  const std::string& name() const { return m_name; }
  std::size_t free_bytes() const { return m_free_bytes; }
  cudaStream_t stream() const { return m_stream; }
  cublasHandle_t blas() const { return m_blas.get(); }

  /// Made and freed in the stream's order. The block must not outlive the context.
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
};

} // namespace assay::reference::cuda

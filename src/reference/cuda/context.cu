#include "reference/cuda/context.cuh"

#include <array>
#include <limits>

namespace assay::reference::cuda {

namespace {

constexpr const char* k_full = "the GPU has too little free memory";

struct Candidate {
  CUdevice device = 0;
  std::shared_ptr<CUctx_st> context;
  std::size_t free_bytes = 0;
};

Candidate open(int index) {
  Candidate own;
  CUcontext context = nullptr;
  std::size_t total = 0;
  check(cuDeviceGet(&own.device, index));
  check(cuCtxCreate(&context, nullptr, 0, own.device));
  own.context.reset(context, cuCtxDestroy);
  check(cuMemGetInfo(&own.free_bytes, &total));
  return own;
}

Candidate with_most_free_memory() {
  int count = 0;
  check(cuInit(0));
  check(cuDeviceGetCount(&count));
  Candidate best;
  std::string trouble = "there is no GPU";
  for (int index = 0; index < count; ++index) {
    try {
      const Candidate own = open(index);
      best = own.free_bytes > best.free_bytes ? own : best;
    } catch (const DeviceError& error) {
      trouble = error.what();
    }
  }
  if (!best.context) {
    throw DeviceError(trouble);
  }
  return best;
}

} // namespace

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    cudaGetLastError();
    throw DeviceError(status == cudaErrorMemoryAllocation ? k_full : cudaGetErrorString(status));
  }
}

void check(CUresult status) {
  if (status != CUDA_SUCCESS) {
    const char* text = "the driver fails";
    cuGetErrorString(status, &text);
    throw DeviceError(status == CUDA_ERROR_OUT_OF_MEMORY ? k_full : text);
  }
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw DeviceError(status == CUBLAS_STATUS_ALLOC_FAILED ? k_full : cublasGetStatusString(status));
  }
}

Context::Context() {
  const Candidate chosen = with_most_free_memory();
  std::array<char, 256> name{};
  check(cuDeviceGetName(name.data(), name.size(), chosen.device));
  m_name = name.data();
  m_free_bytes = chosen.free_bytes;
  m_context = chosen.context;
  enter();
  check(cudaStreamCreateWithFlags(&m_stream, cudaStreamNonBlocking));

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, chosen.device};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties));
  m_pool.reset(pool, [stream = m_stream](cudaMemPool_t own) {
    cudaStreamSynchronize(stream);
    cudaMemPoolDestroy(own);
  });
  auto kept = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));

  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas));
  m_blas.reset(blas, cublasDestroy);
  check(cublasSetStream(blas, m_stream));
}

void Context::start_loading_products() {
  m_loading = std::async(std::launch::async, [this] {
    constexpr int size = 256;
    constexpr std::size_t bytes = sizeof(float) * size * size;
    enter();
    const auto zeros = allocate(bytes);
    const auto out = allocate(bytes);
    const float one = 1;
    const float zero = 0;
    check(cudaMemsetAsync(zeros.get(), 0, bytes, m_stream));
    check(cublasGemmEx(m_blas.get(), CUBLAS_OP_T, CUBLAS_OP_N, size, size, size, &one, zeros.get(),
                       CUDA_R_16F, size, zeros.get(), CUDA_R_16F, size, &zero, out.get(), CUDA_R_32F, size,
                       CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  });
}

cublasHandle_t Context::blas() const {
  if (m_loading.valid()) {
    m_loading.get();
  }
  return m_blas.get();
}

std::shared_ptr<void> Context::allocate(std::size_t bytes) const {
  void* block = nullptr;
  check(cudaMallocFromPoolAsync(&block, std::max<std::size_t>(bytes, 1), m_pool.get(), m_stream));
  return {block, [stream = m_stream](void* own) { cudaFreeAsync(own, stream); }};
}

} // namespace assay::reference::cuda

#pragma once

#include "reference/cuda/context.cuh"

#include <deque>
#include <future>
#include <map>

namespace assay::reference::cuda {

/// Keeps the weights of one step on the GPU, still packed, while those of the next are on their way.
class DeviceWeights {
public:
  explicit DeviceWeights(const Context& context);

  /// As Operations::expect.
  void expect(const Bytes& next);

  /// The matrix with its bytes on the GPU. One that was not expected is copied now, and stays until the next
  /// call.
  Matrix place(const Matrix& matrix);

private:
  struct Copy {
    std::size_t size = 0;
    std::size_t offset = 0;
  };

  struct Step {
    std::map<const char*, Copy> copies;
    std::shared_ptr<char> memory;
    std::shared_future<void> arrival; ///< Destroyed first, which waits for the copying.
  };

  /// A mapped file cannot be read by the GPU, so each of several threads copies pieces through a pinned
  /// buffer.
  struct Lane {
    cudaStream_t stream = nullptr;
    char* buffer = nullptr;
  };

  void carry(const std::map<const char*, Copy>& copies, char* memory, cudaEvent_t allocated) const;
  const model::Byte* find(const model::Byte* start, std::size_t size);

  const Context& m_context;
  std::vector<Lane> m_lanes;
  std::deque<Step> m_steps;
  std::vector<std::shared_ptr<void>> m_unexpected;
};

} // namespace assay::reference::cuda

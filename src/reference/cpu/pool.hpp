#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace assay::reference {

/// Keeps freed blocks for reuse, since fresh pages cost more than most operations on them. Thread-safe.
class Pool {
public:
  /// Returns a block that is aligned for any vector. It must not outlive the pool.
  std::shared_ptr<void> allocate(std::size_t bytes);

private:
  struct Free {
    void operator()(void* block) const;
  };

  std::mutex m_mutex;
  std::multimap<std::size_t, std::unique_ptr<void, Free>> m_idle;
};

} // namespace assay::reference

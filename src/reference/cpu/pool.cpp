#include "reference/cpu/pool.hpp"

#include <bit>

namespace assay::reference {

namespace {

constexpr std::align_val_t k_alignment{64};

} // namespace

void Pool::Free::operator()(void* block) const {
  ::operator delete(block, k_alignment);
}

std::shared_ptr<void> Pool::allocate(std::size_t bytes) {
  // Rounding up to a power of two is cheap, because untouched pages use no memory.
  const std::size_t size = std::bit_ceil(bytes);
  std::unique_lock lock(m_mutex);
  void* block = nullptr;
  if (const auto after = m_idle.upper_bound(size);
      after != m_idle.begin() && std::prev(after)->first == size) {
    block = m_idle.extract(std::prev(after)).mapped().release();
  }
  lock.unlock();
  return {block != nullptr ? block : ::operator new(size, k_alignment), [this, size](void* freed) {
            const std::scoped_lock held(m_mutex);
            m_idle.emplace(size, freed);
          }};
}

} // namespace assay::reference

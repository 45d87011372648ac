#include "runner/gpu_ledger.hpp"

#include "base/interrupt.hpp"
#include "system/gpus.hpp"
#include "system/host.hpp"

namespace assay::runner {

namespace {

/// Engines grow after loading, and some size themselves by the memory that they find free.
constexpr double k_usable_gpu_share = 0.7;

/// A driver frees a process's context, which is several times this size, a while after the process has ended.
constexpr std::int64_t k_settled_bytes = 128 << 20;
constexpr Seconds k_first_settling{2};
constexpr Seconds k_longest_settling{5};
constexpr Seconds k_settling_step{0.05};

} // namespace

GpuLedger::GpuLedger() {
  for (const host::Gpu& gpu : host::has_discrete_gpu() ? host::read_gpus() : std::vector<host::Gpu>()) {
    const double unused = gpu.memory_bytes.value_or(0) - gpu.used_bytes.value_or(0);
    m_room.push_back(static_cast<std::int64_t>(k_usable_gpu_share * unused));
  }
  if (std::ranges::none_of(m_room, [](std::int64_t bytes) { return bytes > 0; })) {
    m_room.clear();
  }
}

GpuLedger::Bytes GpuLedger::in_use() const {
  Bytes used;
  for (const host::Gpu& gpu : has_gpus() ? host::read_gpus() : std::vector<host::Gpu>()) {
    used.push_back(static_cast<std::int64_t>(gpu.used_bytes.value_or(0)));
  }
  used.resize(m_room.size());
  return used;
}

GpuLedger::Bytes GpuLedger::open(const std::string& arm, const std::vector<std::string>& loaded) {
  m_held.erase(arm);
  const Instant deadline = Clock::now() + (m_foreign.empty() ? k_first_settling : k_longest_settling);
  for (;; pause_for(k_settling_step)) {
    Bytes used = in_use();
    Bytes foreign = used;
    for (const std::string& other : loaded) {
      std::ranges::transform(foreign, held_by(other), foreign.begin(), std::minus());
    }
    const auto is_back = [](std::int64_t now, std::int64_t before) { return now < before + k_settled_bytes; };
    if (std::ranges::equal(foreign, m_foreign, is_back) || Clock::now() >= deadline) {
      m_foreign = foreign;
      return used;
    }
  }
}

void GpuLedger::charge(const std::string& arm, const Bytes& before) {
  const Bytes now = in_use();
  Bytes& held = m_held.try_emplace(arm, now.size()).first->second;
  Bytes& most = m_most.try_emplace(arm, now.size()).first->second;
  for (std::size_t gpu = 0; gpu < now.size(); ++gpu) {
    held[gpu] = std::max<std::int64_t>(0, held[gpu] + now[gpu] - before.at(gpu));
    most[gpu] = std::max(most[gpu], held[gpu]);
  }
}

GpuLedger::Bytes GpuLedger::held_by(const std::string& arm) const {
  return m_held.contains(arm) ? m_held.at(arm) : Bytes();
}

bool GpuLedger::fit_together(const std::vector<std::string>& arms) const {
  Bytes left = m_room;
  for (const std::string& arm : arms) {
    if (!has_gpus() || !m_most.contains(arm)) {
      return false;
    }
    std::ranges::transform(left, m_most.at(arm), left.begin(), std::minus());
  }
  return std::ranges::all_of(left, [](std::int64_t bytes) { return bytes >= 0; });
}

} // namespace assay::runner

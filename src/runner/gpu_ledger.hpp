#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace assay::runner {

/// Counts each arm's memory on the discrete GPUs. A driver does not always say which process holds what, as
/// in a container, so an arm is charged with what changes while it alone is at work.
class GpuLedger {
public:
  using Bytes = std::vector<std::int64_t>; ///< It has one entry for each GPU.

  GpuLedger();

  /// True if some GPU's memory can be read.
  bool has_gpus() const { return !m_room.empty(); }

  Bytes in_use() const;

  /// Starts the arm's count again, for a new launch beside the `loaded` arms. Returns the memory in use, once
  /// the driver has taken back that of the processes that have ended.
  Bytes open(const std::string& arm, const std::vector<std::string>& loaded);

  /// Charges the arm with the change since `before`.
  void charge(const std::string& arm, const Bytes& before);

  Bytes held_by(const std::string& arm) const;

  /// True if each arm has been launched before, and the most that each has held fits at once. A name may
  /// repeat.
  bool fit_together(const std::vector<std::string>& arms) const;

private:
  Bytes m_room;
  Bytes m_foreign; ///< Other programs held this much at the last launch.
  std::map<std::string, Bytes> m_held;
  std::map<std::string, Bytes> m_most;
};

} // namespace assay::runner

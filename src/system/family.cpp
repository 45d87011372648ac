#include "system/family.hpp"

#include <set>

namespace assay::host {

std::vector<pid_t> family_of(const std::vector<ProcessEntry>& table, pid_t root, pid_t group) {
  std::set<pid_t> family;
  for (bool grew = true; grew;) {
    grew = false;
    for (const ProcessEntry& entry : table) {
      const bool belongs = entry.parent == root || family.contains(entry.parent) ||
                           family.contains(entry.group) || (group != 0 && entry.group == group);
      grew |= belongs && entry.pid != root && family.insert(entry.pid).second;
    }
  }
  return {family.begin(), family.end()};
}

ProcessMemory family_memory(pid_t root) {
  ProcessMemory total;
  for (const pid_t pid : family_of(processes(), root)) {
    const ProcessMemory memory = process_memory(pid);
    total.resident += memory.resident;
    total.own += memory.own;
  }
  return total;
}

} // namespace assay::host

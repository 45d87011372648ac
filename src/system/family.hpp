#pragma once

#include "system/host.hpp"

#include <vector>

namespace assay::host {

/// Returns the descendants of `root`, and every process in `group` or in a group that a descendant leads.
/// `root` itself is left out.
std::vector<pid_t> family_of(const std::vector<ProcessEntry>& table, pid_t root, pid_t group = 0);

/// Returns the total memory of the family of `root`.
ProcessMemory family_memory(pid_t root);

} // namespace assay::host

#pragma once

#include "system/host.hpp"

#include <vector>

namespace assay::host {

/// The descendants of `root` in `table`, with every process that shares a group that one of them leads or
/// that is `group`. `root` itself is left out.
std::vector<pid_t> family_of(const std::vector<ProcessEntry>& table, pid_t root, pid_t group = 0);

/// The sum over the family of `root`.
ProcessMemory family_memory(pid_t root);

} // namespace assay::host

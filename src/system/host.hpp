#pragma once

// What differs between operating systems. linux.cpp and macos.cpp each define all of it, in thin system
// calls.

#include "base/file.hpp"
#include "base/time.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <sys/types.h>
#include <vector>

namespace assay::host {

struct ProcessEntry {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
};

struct ProcessMemory {
  std::int64_t resident = 0; ///< Mapped files included.
  std::int64_t own = 0;      ///< What no file backs, swapped out or not.
};

/// Such as "macOS 26.2" or "Ubuntu 24.04, Linux 6.8".
std::string system_name();
/// Those that engines have kernels for, in lower case.
std::vector<std::string> vector_instructions();

/// What all the cores have been busy for, or were denied by a hypervisor, since some fixed time.
std::optional<double> busy_cpu_seconds();

std::int64_t total_memory();

/// What new processes can take without pushing anything out, within any limit on this one's container.
std::int64_t available_memory();

/// Whether models may be loaded into memory that `available_memory` does not count.
bool has_discrete_gpu();

fs::path own_executable();

/// Every live process.
std::vector<ProcessEntry> processes();

/// Zero for a process that has gone.
ProcessMemory process_memory(pid_t pid);

/// What it has used of the processor; zero for a process that has gone.
Seconds process_cpu_time(pid_t pid);

/// Makes this process the parent of its orphaned descendants, where the system can.
void adopt_orphans();

/// A command that keeps the machine awake until its standard input ends.
std::vector<std::string> stay_awake_command();

} // namespace assay::host

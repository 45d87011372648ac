#pragma once

// These functions differ between operating systems. linux/host.cpp and macos/host.cpp each define them all,
// as thin wrappers of system calls.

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
  std::int64_t resident = 0; ///< It includes mapped files.
  std::int64_t own = 0;      ///< It counts memory that no file backs, swapped out or not.
};

/// Returns a name such as "macOS 26.2" or "Ubuntu 24.04, Linux 6.8".
std::string system_name();
/// Returns, in lower case, this processor's instruction sets that engines have kernels for.
std::vector<std::string> vector_instructions();

/// Returns how long all the cores have been busy, or withheld by a hypervisor, since some fixed time.
std::optional<double> busy_cpu_seconds();

std::int64_t total_memory();

/// Returns the memory that new processes can take without pushing anything out, within any limit on this
/// container.
std::int64_t available_memory();

/// Returns whether models may be loaded into memory that `available_memory` does not count.
bool has_discrete_gpu();

fs::path own_executable();

/// Returns every live process.
std::vector<ProcessEntry> processes();

/// Returns zero for a process that has gone.
ProcessMemory process_memory(pid_t pid);

/// Returns the process's share of the memory that no file backs, or zero if the system does not say. It is
/// slower than `process_memory`, as it walks the process's pages.
std::int64_t proportional_memory(pid_t pid);

/// Returns the processor time that a process has used, or zero if it has gone.
Seconds process_cpu_time(pid_t pid);

/// Makes this process the parent of its orphaned descendants, where the system can.
void adopt_orphans();

/// Returns a command that keeps the machine awake until its standard input ends.
std::vector<std::string> stay_awake_command();

} // namespace assay::host

#pragma once

#include "base/file.hpp"
#include "base/time.hpp"

namespace assay::engine {

/// How a sandboxed command ended.
struct Confined {
  std::optional<int> status; ///< Absent if it was stopped.
  std::string stopped;       ///< The limit that it passed, in words.
  std::string output;        ///< Of both streams; the middle of a long one is left out.
};

/// Why commands cannot be confined on this machine, if they cannot. It is found by trying.
const std::optional<std::string>& why_no_sandbox();

/// Whether a command's folder may be called /workspace. Under macOS's sandbox it has only its real path.
bool has_workspace_mount();

/// Runs a shell command in `folder`, with no network, nothing else to write to but a temporary home, nothing
/// else to read but the system's programs, and bounded time, memory, processes, output and disk. Throws
/// Interrupted.
Confined run_confined(const std::string& script, const fs::path& folder, Seconds timeout);

} // namespace assay::engine

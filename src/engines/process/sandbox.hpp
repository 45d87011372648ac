#pragma once

#include "base/file.hpp"
#include "base/time.hpp"

namespace assay::engine {

/// This says how a sandboxed command ended.
struct SandboxResult {
  std::optional<int> status; ///< It is absent if the command was stopped.
  std::string stopped;       ///< This names the limit that the command passed.
  std::string output;        ///< It holds both streams, without the middle if they are long.
};

/// Tries the sandbox once, and returns why it does not work on this machine, if it does not.
const std::optional<std::string>& why_no_sandbox();

/// Returns whether a command sees its folder as /workspace. Under macOS's sandbox the folder has only its
/// real path.
bool has_workspace_mount();

/// Runs a shell command in `folder`, with no network, nothing else to write to but a temporary home, nothing
/// else to read but the system's programs, and bounded time, memory, processes, output and disk. Throws
/// Interrupted.
SandboxResult run_sandboxed(const std::string& script, const fs::path& folder, Seconds timeout);

} // namespace assay::engine

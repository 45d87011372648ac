#pragma once

#include "config/secrets.hpp"
#include "protocol/reply.hpp"

namespace assay::engine {

/// A Command is run once, until it ends.
struct Command {
  ArmSpec command; ///< Its secrets are already filled in.
  fs::path directory;
  Seconds timeout{};
  std::string input;
  bool errors_apart = false;        ///< Standard error goes to the reply's `log`, and not into its `text`.
  fs::path log;                     ///< If given, this file gets the output as it comes.
  std::vector<std::string> secrets; ///< They are masked in its output.
};

/// Runs it under a supervisor, so that nothing it starts outlives it or assay. The reply has its exit status
/// and its output, or the last 16 MiB of that. It is `hung` past the time-out, `broken` past 1 GiB of output,
/// and `unsupported` if there is no such program. Throws Interrupted.
Reply run_command(const Command& run);

/// Runs a step's command, and keeps its output in `log` with the secrets masked.
Reply run_step(const ArmSpec& command, Seconds timeout, const fs::path& directory, const Environment& secrets,
               const fs::path& log);

} // namespace assay::engine

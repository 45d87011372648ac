#pragma once

// Every engine and command runs under a supervisor: a second assay process whose standard input is a pipe
// from the first. When that pipe ends, as it does even on SIGKILL, the supervisor ends the command and all
// its descendants. It also masks secrets in the command's output, before that reaches a file.

#include "system/process.hpp"

namespace assay::engine {

/// A process that has this as its first argument acts as a supervisor.
constexpr std::string_view k_supervisor_flag = "--supervise";

/// Runs a command under a supervisor, which exits with the command's status.
class Supervised : public Process {
public:
  /// `stop` is run before the command is signalled to end. Both run in `directory`, or here if it is empty,
  /// and `secrets` are masked in their output.
  Supervised(const fs::path& directory, const ProcessSpec& command, const std::vector<std::string>& stop = {},
             const std::vector<std::string>& secrets = {});
  Supervised(const Supervised&) = delete;
  Supervised& operator=(const Supervised&) = delete;
  /// Ends it, and waits until it has gone.
  ~Supervised();
};

/// Runs the supervisor. `arguments` are those after its flag.
int supervise(const std::vector<std::string>& arguments);

} // namespace assay::engine

#pragma once

// Every engine and command runs under a supervisor: a second assay process whose standard input is a pipe
// from the first. When that pipe ends, as it does even on SIGKILL, the supervisor ends the command and all
// its descendants. It also masks secrets in the command's output, before that reaches a file.

#include "system/process.hpp"

namespace assay::engine {

/// The first argument of a process that is to be a supervisor.
constexpr std::string_view k_supervisor_flag = "--supervise";

/// A command under a supervisor, which exits as the command does.
class Supervised : public Process {
public:
  /// `stop` is run first when it must end. `secrets` are masked in the output of both.
  explicit Supervised(const ProcessSpec& command, const std::vector<std::string>& stop = {},
                      const std::vector<std::string>& secrets = {});
  Supervised(const Supervised&) = delete;
  Supervised& operator=(const Supervised&) = delete;
  /// Ends it, and waits until it has gone.
  ~Supervised();
};

/// The supervisor's main function, given the arguments after its flag.
int supervise(const std::vector<std::string>& arguments);

} // namespace assay::engine

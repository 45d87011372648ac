#pragma once

#include "base/environment.hpp"
#include "base/file.hpp"
#include "base/time.hpp"

#include <map>
#include <optional>
#include <string>
#include <sys/types.h>
#include <vector>

namespace assay {

/// Returns the executable that a shell with this environment would run for `name`.
std::optional<fs::path> find_program(const std::string& name, const Environment& environment);

/// Returns a TCP port that is free on loopback now, and that this process has not been given before.
int free_port();

struct ProcessSpec {
  std::vector<std::string> words;
  Environment environment;
  fs::path log;    ///< Both outputs are appended to it. If it is empty, they are inherited.
  fs::path errors; ///< If given, this file takes standard error instead.
  fs::path input;  ///< If given, this file is standard input in place of the lifeline.
};

/// A Process is a child in a process group of its own. Its standard input is a pipe, the lifeline, on which
/// nothing is written. The child reads the end of that pipe when this process closes it or dies.
class Process {
public:
  /// Throws Error if the command cannot be run.
  explicit Process(const ProcessSpec& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  /// Cuts the lifeline; it neither signals nor waits.
  ~Process();

  pid_t pid() const { return m_pid; }

  void cut_lifeline();

  /// Lets every later child hold the lifeline too, so that it ends only when they all have.
  void share_lifeline() const;

  /// Returns the exit code, or 128 plus the signal that ended it. Returns nothing if it still runs after
  /// `timeout`.
  std::optional<int> wait_for(Seconds timeout);

private:
  pid_t m_pid = 0;
  int m_lifeline = -1;
  std::optional<int> m_status;
};

/// Returns a text such as "exit code 1" or "signal 11 (Segmentation fault)".
std::string describe_exit(int status);

} // namespace assay

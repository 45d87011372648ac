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

/// The executable that a shell with this environment would run for `name`.
std::optional<fs::path> find_program(const std::string& name, const Environment& environment);

/// A TCP port that is free on loopback now, and that this process has not been given before.
int free_port();

struct ProcessSpec {
  std::vector<std::string> words;
  Environment environment;
  fs::path directory; ///< Empty to stay in this one.
  fs::path log;       ///< Both outputs are appended to it; empty to share this process's.
  fs::path errors;    ///< Takes standard error instead, if given.
  fs::path input;     ///< Standard input, in place of the lifeline.
};

/// A child in a process group of its own. Its standard input is a pipe, the lifeline, on which nothing is
/// written: it reads the end of that file when this process lets go of it or dies.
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

  /// Once it has ended, its exit code, or 128 plus the signal that ended it.
  std::optional<int> wait_for(Seconds patience);

private:
  pid_t m_pid = 0;
  int m_lifeline = -1;
  std::optional<int> m_status;
};

/// "exit code 1", "signal 11 (Segmentation fault)".
std::string describe_exit(int status);

} // namespace assay

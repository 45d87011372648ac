#pragma once

#include "protocol/reply.hpp"
#include "system/inspection.hpp"

#include <memory>

namespace assay::engine {

/// This is the machine or container that a server runs in. Every path and process id is as seen from inside
/// it.
class Machine {
public:
  Machine() = default;
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  virtual ~Machine() = default;

  virtual bool is_native() const { return false; }
  /// Returns "linux" or "darwin", or an empty string if the machine cannot be reached.
  virtual std::string system() = 0;

  virtual std::vector<pid_t> listeners_on(int port) = 0;
  virtual std::vector<host::ProcessEntry> processes() = 0;
  virtual host::ProcessView view(pid_t pid) = 0;

  /// Returns the names in a folder, with a slash after each subfolder, or nothing if it is no folder.
  virtual std::optional<std::vector<std::string>> list(const fs::path& folder) = 0;
  virtual std::optional<std::string> read_end(const fs::path& file) = 0;
  virtual std::optional<bool> holds(const fs::path& file, const std::string& marker) = 0;

  /// Returns the SHA-256 of each file, which is empty for one that cannot be read.
  virtual std::vector<std::string> digests(const std::vector<fs::path>& files) = 0;
  /// Returns one SHA-256 of the files' joined contents, which may be large.
  virtual std::string digest(const std::vector<fs::path>& files) = 0;

  /// Runs a command with these variables added to the machine's own. No shell interprets the words.
  virtual Reply run(const std::vector<std::string>& words, const Environment& variables) = 0;
};

std::shared_ptr<Machine> local_machine();

/// Returns the machine on which `prefix` runs a command, as `ssh studio` or `docker exec -i NAME` does. It
/// must have `sh`, and either /proc or `lsof`.
std::shared_ptr<Machine> machine_behind(std::vector<std::string> prefix);

} // namespace assay::engine

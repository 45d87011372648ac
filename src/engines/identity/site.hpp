#pragma once

#include "protocol/reply.hpp"
#include "system/inspection.hpp"

#include <memory>

namespace assay::engine {

/// The machine or container that a server runs in. Every path and process id is one of that place.
class Site {
public:
  Site() = default;
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  virtual ~Site() = default;

  virtual bool is_native() const { return false; }
  /// "linux" or "darwin"; empty if the place cannot be reached.
  virtual std::string system() = 0;

  virtual std::vector<pid_t> listeners_on(int port) = 0;
  virtual std::vector<host::ProcessEntry> processes() = 0;
  virtual host::ProcessView view(pid_t pid) = 0;

  /// The names in a folder, with a slash after those of folders; absent if it is none.
  virtual std::optional<std::vector<std::string>> list(const fs::path& folder) = 0;
  virtual std::optional<std::string> read_end(const fs::path& file) = 0;
  virtual std::optional<bool> holds(const fs::path& file, const std::string& marker) = 0;

  /// The SHA-256 of each file; empty for one that cannot be read.
  virtual std::vector<std::string> digests(const std::vector<fs::path>& files) = 0;
  /// That of the files one after another. They may be large.
  virtual std::string digest(const std::vector<fs::path>& files) = 0;

  /// With these variables over the place's own. No shell reads the words.
  virtual Reply run(const std::vector<std::string>& words, const Environment& variables) = 0;
};

std::shared_ptr<Site> native_site();

/// The place in which `prefix` runs a command, as `ssh studio` or `docker exec -i NAME` does. It needs `sh`
/// there, and either /proc or `lsof`.
std::shared_ptr<Site> site_behind(std::vector<std::string> prefix);

} // namespace assay::engine

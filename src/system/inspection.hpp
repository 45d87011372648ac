#pragma once

// Looking into another process. linux.cpp and macos.cpp each define all of it, in thin system calls.

#include "system/host.hpp"
#include "system/process.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace assay::host {

/// What cannot be read is empty.
struct ProcessView {
  pid_t pid = 0;
  fs::path executable;
  fs::path directory;
  std::vector<std::string> arguments;
  Environment environment;
  std::vector<fs::path> mapped;
  std::vector<fs::path>
      replaced; ///< Of those and the executable, the ones that are no longer at their paths.
  std::vector<fs::path> open;
  fs::path standard_error;
  bool shares_files = true;            ///< False in a container, where its paths mean other files.
  std::optional<std::int64_t> started; ///< In seconds since 1970.
};

ProcessView view_process(pid_t pid);

/// The processes that take loopback's connections to a TCP port, of those that this user may look into.
std::vector<pid_t> listeners_on(int port);

/// How many connections to it are open.
int connections_to(int port);

/// What changes whenever a file does.
struct FileStamp {
  std::string text;
  std::int64_t changed = 0; ///< In seconds since 1970.
  std::int64_t bytes = 0;
  bool is_trusted = false; ///< It belongs to this user or to root.
};

std::optional<FileStamp> stamp_of(const fs::path& file);

/// What both systems make one of. They name the two times differently.
inline FileStamp stamp_from(const struct stat& status, timespec modified, timespec changed) {
  return {fmt::format("{} {} {} {}.{} {}.{}", status.st_dev, status.st_ino, status.st_size, modified.tv_sec,
                      modified.tv_nsec, changed.tv_sec, changed.tv_nsec),
          changed.tv_sec, status.st_size, status.st_uid == 0 || status.st_uid == geteuid()};
}

} // namespace assay::host

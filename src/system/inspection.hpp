#pragma once

// These functions inspect another process. linux/host.cpp and macos/host.cpp each define them all, as thin
// wrappers of system calls.

#include "system/host.hpp"
#include "system/process.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace assay::host {

/// This describes a running process. A field that cannot be read is empty.
struct ProcessView {
  pid_t pid = 0;
  fs::path executable;
  fs::path directory;
  std::vector<std::string> arguments;
  Environment environment;
  std::vector<fs::path> mapped;
  std::vector<fs::path> replaced; ///< These mapped files or executables are no longer at their paths.
  std::vector<fs::path> open;
  fs::path standard_error;
  bool shares_files = true;            ///< It is false in a container, whose paths mean other files.
  std::optional<std::int64_t> started; ///< It is in seconds since 1970.
};

ProcessView view_process(pid_t pid);

/// Returns the processes that accept loopback connections to a TCP port, among those that this user may
/// inspect.
std::vector<pid_t> listeners_on(int port);

/// Returns how many connections to the port are open.
int connections_to(int port);

/// A FileStamp changes whenever its file does.
struct FileStamp {
  std::string text;
  std::int64_t changed = 0; ///< It is in seconds since 1970.
  std::int64_t bytes = 0;
  bool is_trusted = false; ///< It belongs to this user or to root.
};

std::optional<FileStamp> stamp_of(const fs::path& file);

/// Builds a FileStamp. The caller passes the two times, because Linux and macOS name them differently.
inline FileStamp stamp_from(const struct stat& status, timespec modified, timespec changed) {
  return {fmt::format("{} {} {} {}.{} {}.{}", status.st_dev, status.st_ino, status.st_size, modified.tv_sec,
                      modified.tv_nsec, changed.tv_sec, changed.tv_nsec),
          changed.tv_sec, status.st_size, status.st_uid == 0 || status.st_uid == geteuid()};
}

} // namespace assay::host

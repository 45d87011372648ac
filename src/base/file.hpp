#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

namespace fs = std::filesystem;

/// A file that the user wrote, without its byte order mark. Throws UsageError, naming the file and the line,
/// if it cannot be read, is larger than `max_bytes` or is not UTF-8.
std::string read_user_file(const fs::path& path, std::size_t max_bytes);

/// The whole file, or nothing if it cannot be read.
std::string read_file_or_empty(const fs::path& path);

/// The last `count` lines that are not blank.
std::string last_lines(const fs::path& path, std::size_t count);

/// Replaces the file in one step, making its folder if need be. Throws Error.
void write_file(const fs::path& path, std::string_view content);

/// Its last `max_bytes` bytes; absent if it is no regular file that can be read.
std::optional<std::string> read_end_of_file(const fs::path& path, std::size_t max_bytes);

/// `folder`/STEM-N`ending`, for the first N from 1 at which nothing exists.
fs::path unused_path(const fs::path& folder, const std::string& stem, std::string_view ending);

/// A new folder that only this user can read, removed with all that it holds.
class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return m_path; }

private:
  fs::path m_path;
};

/// An exclusive lock on a file that exists, which ends with this object or its process.
class FileLock {
public:
  /// Waits for it, calling `waiting` now and then. Throws Error and Interrupted.
  explicit FileLock(const fs::path& path, const std::function<void()>& waiting = {});
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

private:
  int m_descriptor;
};

} // namespace assay

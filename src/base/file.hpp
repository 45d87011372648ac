#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

namespace fs = std::filesystem;

/// Reads a file that the user wrote, and drops its byte order mark. Throws UsageError, naming the file and
/// the line, if it cannot be read, is larger than `max_bytes` or is not UTF-8.
std::string read_user_file(const fs::path& path, std::size_t max_bytes);

/// Returns the whole file, or an empty string if it cannot be read.
std::string read_file_or_empty(const fs::path& path);

/// Returns the file's last `count` lines that are not blank.
std::string last_lines(const fs::path& path, std::size_t count);

/// Replaces the file atomically, creating its folder if needed. Throws Error.
void write_file(const fs::path& path, std::string_view content);

/// Returns the file's last `max_bytes` bytes, or nothing if it is not a readable regular file.
std::optional<std::string> read_end_of_file(const fs::path& path, std::size_t max_bytes);

/// Returns the first unused path `folder`/`stem`-N`ending`, counting N from 1.
fs::path unused_path(const fs::path& folder, const std::string& stem, std::string_view ending);

/// Creates a folder that only this user can read. The destructor removes it with its contents.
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

/// Holds an exclusive lock on an existing file until this object is destroyed or the process ends.
class FileLock {
public:
  /// Blocks until the lock is free, calling `waiting` periodically. Throws Error and Interrupted.
  explicit FileLock(const fs::path& path, const std::function<void()>& waiting = {});
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

private:
  int m_descriptor;
};

} // namespace assay

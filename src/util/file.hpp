#pragma once

#include <filesystem>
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

} // namespace assay

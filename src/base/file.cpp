#include "base/file.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "base/utf8.hpp"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <sstream>
#include <sys/file.h>
#include <unistd.h>

namespace assay {

std::string read_user_file(const fs::path& path, std::size_t max_bytes) {
  std::ifstream file(path, std::ios::binary);
  if (!file || fs::is_directory(path)) {
    throw UsageError("{}: cannot read it: {}", path.string(), std::strerror(file ? EISDIR : errno));
  }
  std::string text(max_bytes + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (text.size() > max_bytes) {
    throw UsageError("{}: larger than the limit of {}", path.string(),
                     format_bytes(static_cast<std::int64_t>(max_bytes)));
  }
  if (const std::size_t bad = std::min(find_invalid_utf8(text).value_or(text.size()), text.find('\0'));
      bad < text.size()) {
    throw UsageError("{}:{}: not UTF-8 text; save the file as UTF-8", path.string(),
                     1 + std::ranges::count(text.substr(0, bad), '\n'));
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

std::string read_file_or_empty(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(content).str();
}

std::optional<std::string> read_end_of_file(const fs::path& path, std::size_t max_bytes) {
  std::error_code failure;
  const std::uintmax_t size = fs::file_size(path, failure);
  std::ifstream file;
  if (!failure) {
    file.open(path, std::ios::binary);
  }
  if (!file.is_open()) {
    return std::nullopt;
  }
  std::string text(std::min<std::uintmax_t>(size, max_bytes), '\0');
  file.seekg(static_cast<std::streamoff>(size - text.size()));
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  text.resize(static_cast<std::size_t>(file.gcount()));
  return text;
}

std::string last_lines(const fs::path& path, std::size_t count) {
  constexpr std::size_t window = 8192;
  return last_lines_of(read_end_of_file(path, window).value_or(""), count);
}

fs::path unused_path(const fs::path& folder, const std::string& stem, std::string_view ending) {
  fs::path path;
  for (int n = 1; path.empty() || fs::exists(path); ++n) {
    path = folder / fmt::format("{}-{}{}", stem, n, ending);
  }
  return path;
}

void write_file(const fs::path& path, std::string_view content) {
  fs::create_directories(fs::absolute(path).parent_path());
  const fs::path staged = fmt::format("{}.{}.part", path.string(), getpid());
  std::ofstream file(staged, std::ios::binary);
  file << content;
  file.close();
  if (!file) {
    throw Error("{}: cannot write it: {}", path.string(), std::strerror(errno));
  }
  fs::rename(staged, path);
}

TemporaryFolder::TemporaryFolder() {
  std::string name = (fs::absolute(fs::temp_directory_path()) / "assay-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) {
    throw Error("{}: cannot make it: {}", name, std::strerror(errno));
  }
  m_path = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(m_path, ignored);
}

FileLock::FileLock(const fs::path& path, const std::function<void()>& waiting)
    : m_descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (m_descriptor < 0) {
    throw Error("{}: cannot lock it: {}", path.string(), std::strerror(errno));
  }
  try {
    while (flock(m_descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      if (waiting) {
        waiting();
      }
      pause_for(Seconds(0.05));
    }
  } catch (...) {
    close(m_descriptor);
    throw;
  }
}

FileLock::~FileLock() {
  close(m_descriptor);
}

} // namespace assay

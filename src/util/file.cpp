#include "util/file.hpp"

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"
#include "util/utf8.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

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

std::string last_lines(const fs::path& path, std::size_t count) {
  constexpr std::streamoff window = 8192;
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, file.tellg() - window));
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    if (!trim(line).empty()) {
      lines.push_back(line);
    }
  }
  lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(std::min(count, lines.size())));
  return join(lines, "\n");
}

void write_file(const fs::path& path, std::string_view content) {
  fs::create_directories(fs::absolute(path).parent_path());
  const fs::path staged = path.string() + ".part";
  std::ofstream file(staged, std::ios::binary);
  file << content;
  file.close();
  if (!file) {
    throw Error("{}: cannot write it: {}", path.string(), std::strerror(errno));
  }
  fs::rename(staged, path);
}

} // namespace assay

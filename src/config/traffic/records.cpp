#include "config/traffic/records.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

#include <cstring>
#include <fstream>

namespace assay {

namespace {

constexpr std::int64_t k_largest_log = std::int64_t{4} << 30U;
constexpr std::int64_t k_largest_record = std::int64_t{32} << 20U;
constexpr std::size_t k_block_bytes = std::size_t{1} << 16U;

/// Finds where records begin and end by their brackets. Parsing them is left to the JSON library.
class RecordSplitter {
public:
  RecordSplitter(const fs::path& path, const std::function<void(const LogRecord&)>& visit)
      : m_path(path), m_visit(visit) {}

  void feed(std::string_view block) {
    for (std::size_t at = 0; at < block.size();) {
      // Nearly all of a log is the inside of strings.
      std::size_t end = at;
      while (m_in_string && !m_escaped && end < block.size() && block[end] != '"' && block[end] != '\\' &&
             block[end] != '\n') {
        ++end;
      }
      m_text.append(block.substr(at, end - at));
      m_offset += static_cast<std::int64_t>(end - at);
      if (end < block.size()) {
        take(block[end]);
        m_line += block[end] == '\n' ? 1 : 0;
        ++m_offset;
      }
      at = end + 1;
    }
    if (std::ssize(m_text) > k_largest_record) {
      throw refusal(m_first_line,
                    "this request is larger than the limit of " + format_bytes(k_largest_record));
    }
  }

  bool finish() const {
    if (m_in_list || (m_depth > 0 && (m_records == 0 || m_first_line != m_line))) {
      throw refusal(m_depth > 0 ? m_first_line : m_line, "not JSON: the file ends before this does");
    }
    return m_depth == 0;
  }

private:
  UsageError refusal(int line, const std::string& cause) const {
    return UsageError("{}:{}: {}", m_path.string(), line, cause);
  }

  void take(char byte) {
    if (m_depth == 0) {
      take_between_records(byte);
      return;
    }
    const bool starts_anew = byte == '{' && m_text.back() == '\n' &&
                             !contains("[,:", trim(m_text).substr(trim(m_text).size() - 1));
    if (m_in_string ? byte == '\n' : starts_anew) {
      throw refusal(m_in_string ? m_line : m_first_line,
                    fmt::format("not JSON: {} is not closed", m_in_string ? "a string" : "a bracket"));
    }
    m_text += byte;
    if (m_in_string) {
      m_in_string = std::exchange(m_escaped, !m_escaped && byte == '\\') || byte != '"';
    } else if (byte == '"') {
      m_in_string = true;
      m_string_start = m_text.size() - 1;
    } else if (byte == '[' && opens_a_list_of_records()) {
      m_in_list = m_is_wrapped = true;
      m_depth = 0;
      m_text.clear();
    } else if (byte == '{' || byte == '[') {
      ++m_depth;
    } else if ((byte == '}' || byte == ']') && --m_depth == 0) {
      ++m_records;
      m_visit({m_text, m_offset + 1 - std::ssize(m_text), m_first_line});
      m_text.clear();
    }
  }

  bool opens_a_list_of_records() const {
    const std::string_view key = std::string_view(m_text).substr(m_string_start);
    return m_records == 0 && !m_in_list &&
           key.starts_with(m_depth == 1 ? "\"requests\"" : (m_depth == 2 ? "\"entries\"" : "}"));
  }

  void take_between_records(char byte) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    m_in_comment = byte != '\n' && (m_in_comment || byte == '#' || byte == '/');
    const std::string_view own(&byte, 1);
    if (m_in_comment || (m_is_wrapped && !m_in_list) || contains(" \t\r\n,", own) ||
        contains(byte_order_mark, own)) {
      return;
    }
    if (byte == '{') {
      m_depth = 1;
      m_text = own;
      m_string_start = 0;
      m_first_line = m_line;
    } else if (byte == (m_in_list ? ']' : '[')) {
      m_in_list = !m_in_list;
    } else if (byte == '\0' || byte == '\xff' || byte == '\xfe' || byte == '\x1f') {
      throw refusal(m_line, "not UTF-8 text; unpack the file, or save it as UTF-8");
    } else {
      throw refusal(m_line, "not JSON: expected a request in braces, and found " + in_quotes(own));
    }
  }

  const fs::path& m_path;
  const std::function<void(const LogRecord&)>& m_visit;
  std::string m_text;
  std::int64_t m_offset = 0;
  std::size_t m_string_start = 0;
  int m_line = 1;
  int m_first_line = 1;
  int m_depth = 0;
  int m_records = 0;
  bool m_in_string = false;
  bool m_escaped = false;
  bool m_in_comment = false;
  bool m_in_list = false;
  bool m_is_wrapped = false; ///< The list is inside an object, whose rest is of no interest.
};

} // namespace

bool for_each_record(const fs::path& path, const std::function<void(const LogRecord&)>& visit) {
  if (fs::exists(path) && !fs::is_regular_file(path)) {
    throw UsageError("{}: it is read more than once, so it must be a plain file", path.string());
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw UsageError("{}: cannot read it: {}", path.string(), std::strerror(errno));
  }
  if (std::cmp_greater(fs::file_size(path), k_largest_log)) {
    throw UsageError("{}: larger than the limit of {}", path.string(), format_bytes(k_largest_log));
  }
  RecordSplitter splitter(path, visit);
  std::string block(k_block_bytes, '\0');
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    splitter.feed({block.data(), static_cast<std::size_t>(file.gcount())});
  }
  return splitter.finish();
}

} // namespace assay

#include "base/text.hpp"

#include "base/utf8.hpp"

#include <fmt/ranges.h>

#include <cctype>
#include <cmath>
#include <cstdlib>
#include <numeric>

namespace assay {

namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

/// True for control characters, and for the marks that reorder the text around them.
bool is_unsafe(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

} // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const std::size_t first = text.find_first_not_of(space);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), [](unsigned char c) { return std::tolower(c); });
  return result;
}

std::string upper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), [](unsigned char c) { return std::toupper(c); });
  return result;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); !from.empty() && at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::optional<double> parse_number(std::string_view text) {
  const std::string copy(text);
  char* end = nullptr;
  const double value = std::strtod(copy.c_str(), &end);
  if (copy.empty() || end != copy.c_str() + copy.size() || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string_view head(std::string_view text, std::size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (static_cast<unsigned char>(text[bytes]) & 0xc0U) == 0x80U) {
    --bytes;
  }
  return text.substr(0, bytes);
}

std::string printable(std::string_view text) {
  std::string result;
  for (const Character& character : characters(text)) {
    if (character.bytes == "\n") {
      result += "\\n";
    } else if (character.bytes == "\t") {
      result += "\\t";
    } else if (!character.code || is_unsafe(*character.code)) {
      for (const char byte : character.bytes) {
        result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
      }
    } else {
      result += character.bytes;
    }
  }
  return result;
}

std::string in_quotes(std::string_view text, std::size_t limit) {
  return fmt::format("\"{}{}\"", printable(head(text, limit)), text.size() > limit ? "..." : "");
}

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string wanted = lower(head(word, 64));
  const auto distance = [&](const std::string& candidate) { return edit_distance(wanted, candidate); };
  const auto nearest = std::ranges::min_element(candidates, {}, distance);
  if (nearest != candidates.end() && distance(*nearest) <= std::max<std::size_t>(2, wanted.size() / 3)) {
    return fmt::format("; did you mean \"{}\"?", *nearest);
  }
  return "; the choices are " + join(candidates, ", ");
}

std::string last_lines_of(std::string_view text, std::size_t count) {
  constexpr std::size_t window = 8192;
  std::vector<std::string> lines = split(text.substr(text.size() - std::min(text.size(), window)), '\n');
  std::erase_if(lines, [](const std::string& line) { return trim(line).empty(); });
  lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(std::min(count, lines.size())));
  return join(lines, "\n");
}

std::string slug(std::string_view text) {
  std::string result;
  for (const char c : lower(text)) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '_') {
      result += c;
    } else if (!result.empty() && result.back() != '-') {
      result += '-';
    }
  }
  return result.substr(0, std::min<std::size_t>(120, result.find_last_not_of('-') + 1));
}

} // namespace assay

#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

template <typename Range, typename Value>
bool has(const Range& range, const Value& value) {
  return std::ranges::find(range, value) != std::ranges::end(range);
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string upper(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// Returns nothing unless the whole of `text` is a finite number.
std::optional<double> parse_number(std::string_view text);

/// Formats a count with its noun, such as "1 prompt" or "2 prompts".
std::string count_of(std::size_t count, std::string_view noun);

/// Returns the longest prefix of `text` that has at most `bytes` bytes and splits no character.
std::string_view head(std::string_view text, std::size_t bytes);

/// Makes `text` one line that is safe for a terminal, by escaping control characters and invalid UTF-8.
std::string printable(std::string_view text);

/// Returns `printable(text)` in double quotes, truncated with "..." after `limit` bytes.
std::string in_quotes(std::string_view text, std::size_t limit = 80);

/// Returns `; did you mean "x"?` if a candidate is close to the misspelt word, or else lists the candidates.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

/// Returns the last `count` lines that are not blank, looking only at the last 8 KiB.
std::string last_lines_of(std::string_view text, std::size_t count);

/// Converts `text` to a lower-case file name of at most 120 bytes.
std::string slug(std::string_view text);

} // namespace assay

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

/// The whole of `text` as a finite number.
std::optional<double> parse_number(std::string_view text);

/// "1 prompt", "2 prompts".
std::string count_of(std::size_t count, std::string_view noun);

/// The longest start of `text` that has at most `bytes` bytes and cuts no character in two.
std::string_view head(std::string_view text, std::size_t bytes);

/// `text` on one line and safe for a terminal: controls and invalid UTF-8 become backslash escapes.
std::string printable(std::string_view text);

/// `text` as printable, between double quotes, and cut with "..." past `limit` bytes.
std::string in_quotes(std::string_view text, std::size_t limit = 80);

/// `; did you mean "x"?` for the candidate nearest to a misspelt word, or else the list of candidates.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

/// The last `count` lines that are not blank, within the last 8 KiB.
std::string last_lines_of(std::string_view text, std::size_t count);

/// `text` in lower case and fit for a file's name, with at most 120 bytes.
std::string slug(std::string_view text);

} // namespace assay
